"""A positional index of distinct sentences: the mentions of a term, and their contexts.

No statistic is precomputed, so a corpus, a filtered view of one and a few fetched pages all
support the same queries. Frequent terms are sampled, which keeps the cost of a query
nearly constant as a corpus grows.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import polars as pl

from relsets.corpus.arrays import Array, prefetch
from relsets.corpus.builder import SegmentBuilder, SentencePostings
from relsets.corpus.postings import Postings
from relsets.corpus.sampling import ensure_nonempty_samples, sample_key_postings
from relsets.corpus.schemas import (
    CITATIONS,
    LIST_NEIGHBOURS,
    MENTIONS,
    SENTENCE_COPIES,
    SENTENCES,
    TERM_SPANS,
)
from relsets.corpus.segment import Segment
from relsets.corpus.segment_filter import filter_segment
from relsets.corpus.segment_queries import (
    find_segment_list_neighbours,
    read_term_spans,
    select_phrase_mentions,
)
from relsets.corpus.token_window import POSITION_BITS, SegmentedPositions, TokenWindow
from relsets.parallel import map_in_threads
from relsets.text.names import CASE_BITS, JOINED, has_flag
from relsets.text.tokens import join_surfaces
from relsets.text.vocabulary import MAX_TERM_WORDS, compute_term_ids

# A phrase is found through its rarest word, whose sample is this many times larger.
PHRASE_OVERSAMPLING = 12


class SentenceIndex:
    def __init__(
        self,
        segments: list[Segment],
        sentence_postings: list[SentencePostings],
        pages: pl.DataFrame,
    ) -> None:
        """`pages` has the `url`, `date`, `size` and `is_visible` of each page number."""
        self.segments = segments
        self.sentence_postings = sentence_postings
        self.pages = pages
        self.cache: dict[str, Any] = {}  # results that every query on this index would recompute

    @classmethod
    def from_pages(cls, pages: pl.DataFrame) -> Self:
        """Index a `PAGES` frame in memory."""
        return cls([], [], pl.DataFrame()).extend_with_pages(pages)

    def extend_with_pages(self, pages: pl.DataFrame) -> Self:
        pending = SegmentBuilder(self.segments, self.pages.height).prepare_segment(pages)
        page_rows = pages.select(
            "url", "date", size=pl.col("text").str.len_bytes(), is_visible=pl.repeat(True, pl.len())
        )
        return type(self)(
            [*self.segments, pending.build_segment()],
            [*self.sentence_postings, pending.sentence_postings],
            pl.concat([self.pages, page_rows], how="diagonal"),
        )

    def restrict_to_pages(self, is_visible: pl.Series | pl.Expr) -> SentenceIndex:
        """Return the equivalent of an index of only the visible pages where `is_visible`."""
        restricted = SentenceIndex(
            [], self.sentence_postings, self.pages.with_columns(pl.col("is_visible") & is_visible)
        )
        is_sentence_visible = restricted._mark_visible_sentences()
        segments = [s for s in self.segments if s.select_own(is_sentence_visible).any()]
        restricted.segments = map_in_threads(
            partial(filter_segment, sentence_mask=is_sentence_visible),
            segments or self.segments[:1],
        )
        return restricted

    def prefetch_tables(self) -> None:
        """Prefetch, once, the arrays that every expansion accesses at random."""
        if "has_prefetched" in self.cache:
            return
        self.cache["has_prefetched"] = True
        tables = [table for segment in self.segments for table in segment.list_lookup_arrays()]
        for table in [*tables, *(postings.sentences for postings in self.sentence_postings)]:
            prefetch(table, 0, len(table))

    @cached_property
    def token_count(self) -> int:
        return sum(segment.count_all_tokens() for segment in self.segments)

    @cached_property
    def list_entry_count(self) -> int:
        return sum(int(segment.list_postings.counts.sum()) for segment in self.segments)

    @cached_property
    def sentence_counts(self) -> Array:
        """The number of occurrences of each sentence in the visible pages, by sentence number."""
        is_visible = self.pages["is_visible"].to_numpy().astype(np.int32)
        is_unfiltered = is_visible.all()
        copies = np.zeros(self._sentence_count, np.int32)
        for postings in self.sentence_postings:
            np.add.at(
                copies,
                postings.sentences,
                np.int32(1) if is_unfiltered else is_visible[postings.pages],
            )
        return copies

    def count_keys(self, keys: Array) -> Array:
        """Return the number of occurrences of each key id."""
        return self._count_postings(lambda segment: segment.key_postings, keys.ravel()).reshape(
            keys.shape
        )

    def count_lists(self, terms: Array) -> Array:
        """Return the number of lists that contain each term id."""
        return self._count_postings(lambda segment: segment.list_postings, terms)

    def find_mentions(self, keys: Array, limit: float) -> pl.DataFrame:
        """Return `MENTIONS`: a sample of about `limit` for each term, a row of `keys`."""
        lengths = np.count_nonzero(keys, axis=1)
        counts = np.where(keys != 0, self.count_keys(keys), np.inf)
        anchors = counts.argmin(axis=1)
        sample_sizes = np.where(lengths > 1, limit * PHRASE_OVERSAMPLING, limit)
        rates = np.minimum(1, sample_sizes / np.maximum(counts.min(axis=1), 1))
        anchor_keys = keys[np.arange(len(keys)), anchors]
        rates, samples = sample_key_postings(self.segments, anchor_keys, rates)
        results = []
        for segment_number, segment in enumerate(self.segments):
            rows, starts = samples[segment_number]
            starts -= anchors[rows]
            rows, starts = select_phrase_mentions(segment, keys, rows, starts)
            draws, in_phrase = np.zeros(len(rows)), lengths[rows] > 1
            hashes = segment.sentences.hashes[segment.get_sentence_rows(starts[in_phrase])]
            draws[in_phrase] = hashes / 2.0**64
            prefetch(segment.marks, starts, MAX_TERM_WORDS + 1)
            first, following = segment.marks[starts], segment.marks[starts + lengths[rows]]
            results.append(
                (rows, starts + (segment_number << POSITION_BITS), draws, first, following)
            )
        rows, global_positions, draws, first, following = map(
            np.concatenate, zip(*results, strict=True)
        )
        excess = np.bincount(rows, minlength=len(keys)) / limit
        rates = np.where(lengths > 1, rates / np.maximum(excess, 1), rates)
        rates = ensure_nonempty_samples(rates, rows, draws)
        return pl.DataFrame(
            {
                "term_id": compute_term_ids(keys)[rows],
                "position": global_positions,
                "length": lengths[rows],
                "case": first & CASE_BITS,
                "is_whole": ~has_flag(first | following, JOINED),
                "rate": rates[rows],
            },
            MENTIONS,
        ).filter(draws < rates[rows])

    def find_list_neighbours(
        self, terms: Array, cases: Array, limit: float, window_size: int
    ) -> pl.DataFrame:
        """Return `LIST_NEIGHBOURS` within `window_size` entries, in about `limit` lists per term.

        Lists in which the term's case disagrees with `cases` are excluded.
        """
        rates = np.minimum(1, limit / np.maximum(self.count_lists(terms), 1))
        results = [
            find_segment_list_neighbours(
                segment, number << POSITION_BITS, terms, cases, rates, window_size
            )
            for number, segment in enumerate(self.segments)
        ]
        columns = {
            name: np.concatenate([result[name] for result in results]) for name in results[0]
        }
        return pl.DataFrame(columns, LIST_NEIGHBOURS)

    def get_term_spans(self, global_positions: Array, is_name_suffix: bool = False) -> pl.DataFrame:
        """Return `TERM_SPANS` for the words and names that start at `global_positions`.

        With `is_name_suffix`, return instead the suffixes of names that started earlier.
        """
        read_segment = partial(read_term_spans, is_name_suffix=is_name_suffix)
        ids, lengths, cases = self._map_segments(global_positions, read_segment).T
        columns = [np.arange(len(ids)), global_positions, ids, lengths, cases]
        return pl.DataFrame(columns, TERM_SPANS, orient="col").filter(pl.col("length") > 0)

    def get_token_window(
        self, global_positions: Array | pl.Series, offsets: Array | int = 0
    ) -> TokenWindow:
        return TokenWindow(SegmentedPositions(self.segments, np.asarray(global_positions)), offsets)

    def get_context_windows(
        self, mentions: pl.DataFrame, window_size: int
    ) -> tuple[TokenWindow, TokenWindow]:
        """Return the tokens before and after each mention, nearest first."""
        offsets = np.arange(1, window_size + 1)
        before = self.get_token_window(mentions["position"], -offsets)
        return before, self.get_token_window(get_end_positions(mentions), offsets)

    def get_keys_at(self, global_positions: Array, lengths: Array) -> Array:
        """Return the key ids of each span, one zero-padded row each, as `find_mentions` takes."""
        offsets = np.arange(lengths.max(initial=1))
        keys: Array = self.get_token_window(global_positions, offsets).keys * (
            offsets < lengths[:, None]
        )
        return keys

    def get_surface_forms(self, mentions: pl.DataFrame) -> pl.Series:
        """Return the `length` words at each `position`, as written."""
        global_positions, lengths = mentions["position"].to_numpy(), mentions["length"].to_numpy()

        def read_segment(segment: Segment, positions: Array) -> Array:
            tokens = segment.tokens[positions[:, None] + np.arange(lengths.max(initial=1))]
            distinct, rows = np.unique(tokens, return_inverse=True)
            surfaces: Array = np.array(segment.vocabulary.surfaces.take(distinct), object)[rows]
            return surfaces

        spans = zip(
            self._map_segments(global_positions, read_segment).tolist(),
            lengths.tolist(),
            strict=True,
        )
        joined = [join_surfaces(words[:length]) for words, length in spans]
        return pl.Series(joined, dtype=pl.String)

    def get_sentences(self, global_positions: Array) -> pl.DataFrame:
        """Return `SENTENCES`, one row per position."""

        def read_segment(segment: Segment, positions: Array) -> Array:
            sentences, rows = segment.sentences, segment.get_sentence_rows(positions)
            return np.column_stack(
                [sentences.numbers[rows], sentences.hashes[rows], sentences.is_list[rows]]
            )

        numbers, hashes, is_list = self._map_segments(global_positions, read_segment).T
        return pl.DataFrame([numbers, hashes, is_list > 0], SENTENCES, orient="col")

    def get_sentence_texts(self, global_positions: Array) -> list[str]:
        """Return the text of the sentence at each position."""

        def read_segment(segment: Segment, positions: Array) -> Array:
            rows, boundaries = segment.get_sentence_rows(positions), segment.boundaries
            return segment.decode_texts(boundaries[rows] + 1, boundaries[rows + 1]).to_numpy()

        return list(self._map_segments(global_positions, read_segment))

    def find_copies(self, sentences: Array) -> pl.DataFrame:
        """Return `SENTENCE_COPIES`: each occurrence in a visible page of each sentence number."""
        is_requested = np.zeros(self._sentence_count, bool)
        is_requested[sentences] = True
        numbers, pages = map(np.concatenate, zip(*self._find_pages(is_requested), strict=True))
        copies = pl.DataFrame([numbers, pages], SENTENCE_COPIES, orient="col")
        return copies.filter(self.pages["is_visible"].gather(pages))

    def get_citations(self, sentences: Array) -> pl.DataFrame:
        """Return `CITATIONS`: the earliest visible page that contains each sentence number."""
        copies = self.find_copies(sentences)
        return (
            copies.hstack(self.pages.select("url", "date")[copies["page"]])
            .sort("date", "url", nulls_last=True)
            .unique("sentence", keep="first")
            .select(*CITATIONS)
        )

    @cached_property
    def _sentence_count(self) -> int:
        return 1 + max(int(p.sentences[-1:].max(initial=0)) for p in self.sentence_postings)

    def _find_pages(self, is_requested: Array) -> Iterator[tuple[Array, Array]]:
        numbers = np.flatnonzero(is_requested).astype(np.uint32)
        return (postings.find_pages(numbers, is_requested) for postings in self.sentence_postings)

    def _mark_visible_sentences(self) -> Array:
        """Return which sentences a visible page has. Few hidden pages make it quick."""
        is_page_visible = self.pages["is_visible"].to_numpy()
        is_hidden = np.zeros(self._sentence_count, bool)
        for postings in self.sentence_postings:
            is_hidden[postings.find_hidden_sentences(is_page_visible)] = True
        for sentences, pages in self._find_pages(is_hidden):
            is_hidden[sentences[is_page_visible.take(pages)]] = False
        return ~is_hidden

    def _count_postings(self, postings: Callable[[Segment], Postings], ids: Array) -> Array:
        distinct, rows = np.unique(ids, return_inverse=True)  # sorted ids are found much faster
        counts: Array = np.sum(
            [postings(segment).count_occurrences(distinct) for segment in self.segments], 0
        )
        return counts[rows]

    def _map_segments(
        self, global_positions: Array, read_segment: Callable[[Segment, Array], Array]
    ) -> Array:
        return SegmentedPositions(self.segments, global_positions).map_segments(read_segment)


def get_end_positions(mentions: pl.DataFrame) -> Array:
    """Return the position of the last token of each mention."""
    end_positions: Array = mentions["position"].to_numpy() + mentions["length"].to_numpy() - 1
    return end_positions
