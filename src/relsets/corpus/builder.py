"""Builds segments from batches of pages, for a corpus and for a remote source's pages alike."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from relsets.corpus.arrays import Array, ArrayRecord, find_sorted, prefetch
from relsets.corpus.segment import Segment
from relsets.text.ranges import concatenate_ranges
from relsets.text.sentences import split_sentences
from relsets.text.stream import TokenStream
from relsets.workspace import compute_stable_hashes

RUN_MERGE_RATIO = 1.5
BINARY_SEARCH_COST = 30  # relative to one step of a scan


@dataclass(frozen=True)
class SentencePostings(ArrayRecord):
    """The (sentence number, page number) pairs of one batch of pages, sorted by sentence."""

    sentences: Array
    pages: Array

    def find_pages(self, numbers: Array, is_requested: Array) -> tuple[Array, Array]:
        """Return the pairs of the sorted, distinct sentence `numbers`, also given as a mask."""
        if len(numbers) * BINARY_SEARCH_COST < len(self.sentences):
            starts = self.sentences.searchsorted(numbers, "left")
            ends = self.sentences.searchsorted(numbers, "right")
            rows = concatenate_ranges(starts, ends - starts)
            prefetch(self.pages, starts, ends - starts)
        else:
            rows = np.flatnonzero(is_requested.take(self.sentences))
        return self.sentences[rows], self.pages[rows]

    def find_hidden_sentences(self, is_page_visible: Array) -> Array:
        """Return the sentence of each pair whose page is hidden."""
        first, last = self.pages.min(initial=len(is_page_visible)), self.pages.max(initial=0)
        if is_page_visible[first : last + 1].all():
            return self.sentences[:0]
        hidden: Array = self.sentences[~is_page_visible.take(self.pages)]
        return hidden


@dataclass(frozen=True)
class PageSentences(ArrayRecord):
    """The prose of one batch of pages, in reading order, from which its word lines are restored."""

    numbers: Array
    page_ends: Array  # into `numbers`


@dataclass(frozen=True)
class PendingSegment:
    """A batch whose sentences are numbered. Its segment can be built concurrently with others."""

    new_sentences: pl.DataFrame
    first_sentence_number: int
    sentence_postings: SentencePostings
    page_sentences: PageSentences

    def build_segment(self) -> Segment:
        stream = TokenStream.from_sentences(self.new_sentences["text"])
        return Segment.from_stream(stream, self.new_sentences, self.first_sentence_number)


class SegmentBuilder:
    """Numbers pages and sentences across batches, so that a repeated sentence is stored once."""

    def __init__(self, segments: list[Segment], page_count: int) -> None:
        self._stored_runs = [
            (segment.sentences.hashes, segment.sentences.numbers) for segment in segments
        ]
        self._added_runs: list[tuple[Array, Array]] = []
        self.page_count = page_count

    def prepare_segment(self, pages: pl.DataFrame) -> PendingSegment:
        rows = split_sentences(pages)
        hashes, first_rows, hash_indexes = np.unique(
            compute_stable_hashes(rows["text"]).to_numpy(), return_index=True, return_inverse=True
        )
        first_sentence_number = sum(
            len(known_hashes) for known_hashes, _ in self._stored_runs + self._added_runs
        )
        numbers = self._find_sentence_numbers(hashes)
        is_new = numbers < 0
        numbers[is_new] = first_sentence_number + np.arange(is_new.sum())
        self._add_run(hashes[is_new], numbers[is_new].astype(np.uint32))

        rows = rows.with_columns(sentence=numbers[hash_indexes].astype(np.uint32))
        postings = rows.select("sentence", pl.col("page") + self.page_count).sort("sentence")
        prose = rows.select("sentence", "page").filter(~rows["is_list"])
        page_ends = np.bincount(prose["page"].to_numpy(), minlength=pages.height).cumsum()
        self.page_count += pages.height
        return PendingSegment(
            rows[first_rows[is_new]].with_columns(hash=hashes[is_new]),
            first_sentence_number,
            SentencePostings(postings["sentence"].to_numpy(), postings["page"].to_numpy()),
            PageSentences(prose["sentence"].to_numpy(), page_ends.astype(np.uint32)),
        )

    def _find_sentence_numbers(self, hashes: Array) -> Array:
        """Return each sentence's number, or -1 if it is new."""
        sentence_numbers = np.full(len(hashes), -1)
        for known_hashes, numbers in self._stored_runs + self._added_runs:
            indexes = find_sorted(known_hashes, hashes)
            sentence_numbers[indexes >= 0] = numbers[indexes[indexes >= 0]]
        return sentence_numbers

    def _add_run(self, hashes: Array, numbers: Array) -> None:
        """Add a sorted run, merging runs of similar size so that a lookup searches few of them."""
        while self._added_runs and len(self._added_runs[-1][0]) < RUN_MERGE_RATIO * len(hashes):
            known_hashes, known_numbers = self._added_runs.pop()
            indexes = known_hashes.searchsorted(hashes)
            hashes, numbers = (
                np.insert(known_hashes, indexes, hashes),
                np.insert(known_numbers, indexes, numbers),
            )
        self._added_runs.append((hashes, numbers))
