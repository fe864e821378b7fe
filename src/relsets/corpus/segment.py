"""A segment: distinct sentences, tokenized, with their lists and an index of both.

Sentences are stored in the order of their hashes. A prefix of a term's postings is therefore a
uniform sample of its sentences, and the same however the corpus is divided into segments.

Field names are keys in index files: renaming one requires a higher `INDEX_VERSION`.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from relsets.corpus.arrays import Array, ArrayRecord, prefetch
from relsets.corpus.postings import Postings
from relsets.corpus.token_array import TokenArray
from relsets.text.lists import ListRole, find_lists
from relsets.text.names import SPACE_COUNT_SHIFT, mark_tokens
from relsets.text.ranges import concatenate_ranges
from relsets.text.stream import TokenStream
from relsets.text.vocabulary import BOUNDARY, MAX_TERM_WORDS, compute_term_ids

# A token with this count, and this share of its segment, has no postings. Such tokens are half of
# all text, and a scan finds a sample of them as quickly.
MIN_SCANNED_TOKEN_COUNT = 1000
MIN_SCANNED_TOKEN_RATIO = 0.001
# Decoding needs an index for each byte. In chunks, their memory is reused without page faults.
DECODED_TOKENS_PER_CHUNK = 100_000
MIN_MASKED_ROW_RATIO = 0.15  # of the sentences, past which a mask is faster than their positions


@dataclass(frozen=True)
class Strings(ArrayRecord):
    content: Array
    bounds: Array

    @classmethod
    def from_series(cls, texts: pl.Series) -> Self:
        bounds = np.cumsum(np.insert(texts.str.len_bytes().to_numpy(), 0, 0), dtype=np.uint32)
        content = texts.str.join("").cast(pl.Binary).item()
        return cls(np.frombuffer(content, np.uint8), bounds)

    def take(self, rows: Array) -> list[str]:
        prefetch(self.bounds, rows, 2)
        starts, ends = self.bounds[rows], self.bounds[rows + 1]
        prefetch(self.content, starts, ends - starts)
        content, ranges = self.content.data, zip(starts.tolist(), ends.tolist(), strict=True)
        return [str(content[start:end], "utf-8") for start, end in ranges]


@dataclass(frozen=True)
class Vocabulary(ArrayRecord):
    """The columns of `describe_surfaces`, by token number."""

    surfaces: Strings
    word_ids: Array
    key_ids: Array
    token_classes: Array
    flags: Array
    sizes: Array


@dataclass(frozen=True)
class ListItems(ArrayRecord):
    """The rows of `find_lists`, with the term id of each entry."""

    lists: Array
    starts: Array
    lengths: Array
    roles: Array
    sizes: Array
    terms: Array

    def find_neighbours(self, entry_rows: Array, window_size: int) -> tuple[Array, Array]:
        """Return (index into `entry_rows`, row) for other terms within `window_size` entries."""
        first_indexes = np.maximum(
            self.lists.searchsorted(self.lists[entry_rows], "left"), entry_rows - window_size
        )
        end = np.minimum(
            self.lists.searchsorted(self.lists[entry_rows], "right"), entry_rows + window_size + 1
        )
        entry_indexes, rows = (
            np.arange(len(entry_rows)).repeat(end - first_indexes),
            concatenate_ranges(first_indexes, end - first_indexes),
        )
        entry_rows = entry_rows[entry_indexes]
        gaps = self.starts[rows].astype(np.intp) - self.starts[entry_rows]
        is_disjoint = (gaps >= self.lengths[entry_rows]) | (-gaps >= self.lengths[rows])
        neighbour_indexes = np.flatnonzero(
            is_disjoint & (self.terms[rows] != self.terms[entry_rows])
        )
        return entry_indexes[neighbour_indexes], rows[neighbour_indexes]


@dataclass(frozen=True)
class Sentences(ArrayRecord):
    hashes: Array
    numbers: Array  # unique in the corpus; `SentencePostings` maps them to pages
    is_list: Array


@dataclass(frozen=True)
class Segment(ArrayRecord):
    vocabulary: Vocabulary
    sentences: Sentences
    boundaries: Array  # the position before each sentence, and after the last
    tokens: TokenArray
    token_counts: Array
    marks: Array  # those of `mark_tokens`, below the number of spaces before the token
    items: ListItems
    key_postings: Postings  # key id -> token positions
    scanned_key_ids: Array  # by code, of the most frequent tokens, which `key_postings` only counts
    list_postings: Postings  # term id -> rows of `items`

    @classmethod
    def from_stream(
        cls, stream: TokenStream, sentences: pl.DataFrame, first_sentence_number: int
    ) -> Segment:
        """Index the `stream` of `sentences` (`is_list`, `hash`), sorted by hash."""
        words = stream.vocabulary
        surfaces = Strings.from_series(words["surface"])
        vocabulary = Vocabulary(
            surfaces, *(column.to_numpy() for column in words.drop("surface", "word"))
        )
        tokens = stream.tokens
        token_classes, keys = vocabulary.token_classes[tokens], vocabulary.key_ids[tokens]
        marks = mark_tokens(token_classes, vocabulary.flags[tokens])
        items = _build_list_items(find_lists(token_classes, marks, keys), keys)
        token_counts = stream.token_counts
        min_count = max(MIN_SCANNED_TOKEN_COUNT, MIN_SCANNED_TOKEN_RATIO * len(tokens))
        scanned_count = 1 + np.count_nonzero(token_counts[1:] >= min_count)
        key_ids, key_rows = np.unique(vocabulary.key_ids, return_inverse=True)
        indexed = np.flatnonzero(tokens >= scanned_count)
        members = np.flatnonzero(items.roles != ListRole.LABEL.value)
        term_ids, term_rows = np.unique(items.terms[members], return_inverse=True)
        return cls(
            vocabulary,
            Sentences(
                sentences["hash"].to_numpy(),
                np.arange(
                    first_sentence_number, first_sentence_number + sentences.height, dtype=np.uint32
                ),
                sentences["is_list"].to_numpy(),
            ),
            np.flatnonzero(tokens == 0).astype(np.uint32),
            TokenArray.from_codes(tokens),
            token_counts.astype(np.uint32),
            marks | stream.space_counts << SPACE_COUNT_SHIFT,
            items,
            Postings.from_occurrences(
                key_ids,
                np.bincount(key_rows, token_counts),
                key_rows.astype(np.int32)[tokens[indexed]],
                indexed.astype(np.uint32),
            ),
            vocabulary.key_ids[:scanned_count],
            Postings.from_occurrences(term_ids, np.bincount(term_rows), term_rows, members),
        )

    def get_unfiltered(self) -> Segment:
        return self

    def select_own(self, by_sentence_number: Array) -> Array:
        """Return the values of this segment's sentences, whose numbers are consecutive."""
        numbers = self.sentences.numbers
        return by_sentence_number[int(numbers[0]) if len(numbers) else 0 :][: len(numbers)]

    def count_all_tokens(self) -> int:
        """Count the tokens of the visible sentences, with their leading boundaries."""
        return int(self.token_counts.sum()) - 1

    def find_keys(self, key_ids: Array, limits: Array) -> tuple[Array, Array]:
        """Return the sorted (index into `key_ids`, position) of each key below its limit."""
        rows, positions = self.key_postings.take(key_ids, limits)
        scanned = np.argwhere(key_ids[:, None] == self.scanned_key_ids).tolist()
        if not scanned:
            return rows, positions
        parts = [row << 32 | self.tokens.find_code(code, limits[row]) for row, code in scanned]
        packed = np.sort(np.concatenate([rows << 32 | positions, *parts]), kind="stable")
        return packed >> 32, packed & 0xFFFFFFFF

    def find_list_entries(self, term_ids: Array, limits: Array) -> tuple[Array, Array]:
        """Return (index into `term_ids`, row of `items`) for each term's rows below its limit."""
        return self.list_postings.take(term_ids, limits)

    def decode_texts(self, starts: Array, ends: Array) -> pl.Series:
        """Return the text of each range of tokens, with the spaces before its first token.

        A boundary inside a range is a space.
        """
        starts = starts.astype(np.intp) - 1  # the token before a range becomes its separator
        lengths = ends - starts
        for array in (self.tokens.short_codes, self.marks):
            prefetch(array, starts, lengths)
        splits = np.flatnonzero(np.diff(np.cumsum(lengths) // DECODED_TOKENS_PER_CHUNK)) + 1
        chunks = map(
            self._decode_bytes, np.split(starts, splits), np.split(lengths, splits), strict=True
        )
        texts = pl.Series(list(chunks)).cast(pl.String).str.split(BOUNDARY)
        return texts.list.slice(1).explode(empty_as_null=False)

    def _decode_bytes(self, starts: Array, lengths: Array) -> bytes:
        """Return the UTF-8 of the ranges, with `BOUNDARY` for the first token of each."""
        positions = concatenate_ranges(starts, lengths)
        tokens, surfaces = self.tokens[positions], self.vocabulary.surfaces
        is_boundary = tokens == 0
        space_counts = self.marks[positions] >> SPACE_COUNT_SHIFT | is_boundary
        separators = np.cumsum(lengths) - lengths
        tokens[separators] = space_counts[separators] = is_boundary[separators] = 0
        offsets = surfaces.bounds[tokens].astype(np.intp)
        byte_counts = (surfaces.bounds[1:][tokens] - offsets) * ~is_boundary + space_counts
        content = surfaces.content[concatenate_ranges(offsets - space_counts, byte_counts)]
        token_starts = np.cumsum(byte_counts) - byte_counts
        for index in range(space_counts.max(initial=0)):
            content[token_starts[space_counts > index] + index] = ord(" ")
        return bytes(content)

    def get_visible_rows(self, end: int) -> Array:
        """Return the rows of the sentences before position `end`; see `FilteredSegment`."""
        return np.arange(self.boundaries.searchsorted(np.uint32(end)))

    def get_token_positions(self, rows: Array) -> Array:
        """Return the token positions of the sentences in `rows`, with their leading boundaries."""
        starts = self.boundaries[rows]
        return concatenate_ranges(starts, self.boundaries[rows + 1] - starts)

    def count_tokens(self, rows: Array, copies: Array | None = None) -> Array:
        """Count each token in the sentences in `rows`, weighting each sentence by `copies`."""
        if copies is None and len(rows) > MIN_MASKED_ROW_RATIO * len(self.boundaries):
            is_selected = np.zeros(len(self.boundaries), bool)
            is_selected[rows] = True
            is_counted = is_selected.repeat(np.diff(self.boundaries, append=len(self.tokens)))
            return self.tokens.count_codes(is_counted, len(self.token_counts))
        weights = None if copies is None else copies.repeat(np.diff(self.boundaries)[rows])
        tokens = self.tokens[self.get_token_positions(rows)]
        return np.bincount(tokens, weights, len(self.token_counts)).astype(np.int64)

    def list_lookup_arrays(self) -> list[Array]:
        """Return the arrays that are accessed at random: about a third of the bytes."""
        words, sentences = self.vocabulary, self.sentences
        keys, lists = self.key_postings, self.list_postings
        return [
            *(words.key_ids, words.token_classes, words.flags, words.sizes),
            *(sentences.hashes, sentences.numbers, sentences.is_list, self.boundaries),
            *self.items.flatten().values(),
            *(self.tokens.escaped_positions, self.tokens.escaped_codes),
            *(keys.ids, keys.counts, keys.starts, lists.ids, lists.counts, lists.starts),
        ]

    def compute_sample_ends(self, rates: Array) -> Array:
        """Return, for each sampling rate, the position where the sampled sentences end."""
        thresholds = (np.minimum(rates, 1) * 2.0**63).astype(np.uint64) << np.uint64(1)
        rows = np.searchsorted(self.sentences.hashes, thresholds)
        sample_ends: Array = self.boundaries[np.where(rates >= 1, -1, rows)]
        return sample_ends

    def get_sentence_rows(self, positions: Array) -> Array:
        return np.searchsorted(self.boundaries, positions.astype(np.uint32), side="right") - 1


def _build_list_items(entries: pl.DataFrame, keys: Array) -> ListItems:
    starts, lengths = entries["start"].to_numpy(), entries["length"].to_numpy()
    terms = keys[starts]
    phrase_rows = np.flatnonzero(lengths > 1)
    offsets = np.arange(MAX_TERM_WORDS)
    words = keys.take(starts[phrase_rows, None] + offsets, mode="clip")
    terms[phrase_rows] = compute_term_ids(words * (offsets < lengths[phrase_rows, None]))
    return ListItems(
        entries["list"].to_numpy().astype(np.uint32),
        starts.astype(np.uint32),
        lengths.astype(np.uint8),
        entries["role"].to_numpy().astype(np.uint8),
        entries["size"].to_numpy().astype(np.uint32),
        terms,
    )
