"""Sparse context vectors for a text's whole vocabulary, from which candidates are retrieved.

It is computed from a bounded sample of the visible sentences only, so its cost does not grow with
the corpus, and a date window or a filter sees no statistic from outside it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.sparse import csr_array, vstack

from relsets.corpus.arrays import Array, ArrayRecord, find_sorted
from relsets.corpus.sentence_index import SentenceIndex
from relsets.methods import TERM_SPACE
from relsets.parallel import map_in_threads
from relsets.similarity.context_features import (
    SparseMatrix,
    build_matrix,
    compute_background,
    compute_unit_weights,
    count_pairs,
    generalize_keys,
    get_buckets,
    hash_positional_features,
    shorten_hashes,
)
from relsets.similarity.phrases import compute_bigram_ids, compute_span_ids, segment_phrases
from relsets.similarity.token_sample import TokenSample, sample_tokens
from relsets.text.names import CASE_BITS, Case, has_flag
from relsets.text.vocabulary import MAX_TERM_WORDS, WORD_FACTORS, TokenClass, TokenFlag

TERMS_PER_BLOCK = 4000  # a block's arrays fit in the processor's cache


@dataclass(frozen=True)
class VectorTable(ArrayRecord):
    """An inverted index of term vectors by feature bucket, and each bucket's probability."""

    offsets: Array
    rows: Array
    weights: Array
    background: Array

    @classmethod
    def from_counts(cls, blocks: Sequence[SparseMatrix]) -> Self:
        """`blocks` are consecutive rows of the counts of terms by bucket, as CSR matrices."""
        bucket_count = blocks[0].shape[1]
        totals = sum(np.bincount(block.indices, block.data, bucket_count) for block in blocks)
        background = compute_background(np.asarray(totals))

        def weigh_block(block: SparseMatrix) -> SparseMatrix:
            rows = np.arange(block.shape[0]).repeat(np.diff(block.indptr))
            weights = compute_unit_weights(rows, block.data, background[block.indices])
            kept = np.flatnonzero(weights >= TERM_SPACE.min_stored_weight)
            return build_matrix(rows[kept], block.indices[kept], weights[kept], block.shape)

        inverted = vstack(map_in_threads(weigh_block, blocks)).tocsc()
        return cls(inverted.indptr, inverted.indices, inverted.data, background)

    def compute_cosines(self, queries: SparseMatrix, term_count: int) -> Array:
        """Return the cosine of each row of `queries` with each term."""
        shape = len(self.background), term_count
        inverted = csr_array((self.weights, self.rows, self.offsets), shape=shape)
        cosines: Array = (queries @ inverted).toarray()
        return cosines


@dataclass(frozen=True)
class TermSpace(ArrayRecord):
    term_ids: Array
    term_keys: Array  # `MAX_TERM_WORDS` key ids per term, flattened
    # A term's true case: its ratio of mentions as a name, where capitalisation is informative.
    name_ratios: Array
    plural_ratios: Array
    bigram_ids: Array  # see `Segmentation`
    fixed_bigram_ids: Array
    topics: VectorTable  # the content words of a term's sentences
    neighbours: VectorTable  # the tokens at offsets -2, -1, 1 and 2
    pattern_background: Array  # of pairs of those tokens

    def are_linked(self, first_key_ids: Array, second_key_ids: Array) -> Array:
        """Return whether each pair of adjacent words belongs to one phrase."""
        return find_sorted(self.bigram_ids, compute_bigram_ids(first_key_ids, second_key_ids)) >= 0

    def are_fixed(self, first_key_ids: Array, second_key_ids: Array) -> Array:
        """Return whether each pair is linked, and its second word is not a term on its own."""
        bigram_ids = compute_bigram_ids(first_key_ids, second_key_ids)
        return find_sorted(self.fixed_bigram_ids, bigram_ids) >= 0


def build_term_space(index: SentenceIndex) -> TermSpace:
    sample = sample_tokens(index, TERM_SPACE.max_token_count)
    spans = segment_phrases(sample)
    starts, lengths = spans.starts, spans.lengths
    rows, term_ids, counts = _number_terms(sample, starts, lengths)
    sentence_numbers = np.cumsum(sample.token_classes == TokenClass.BOUNDARY.value, dtype=np.int32)
    kept = _sample_mentions(sample, starts, rows, counts)
    starts, lengths, rows = starts[kept], lengths[kept], rows[kept]
    ends = starts + lengths - 1

    bucket_count = 1 << min(len(sample.codes).bit_length() + 2, TERM_SPACE.max_bucket_bits)
    shape = len(term_ids), bucket_count
    keys = generalize_keys(sample.key_ids[sample.codes], sample.token_classes, sample.marks)
    distances = np.array([[1], [2]])
    neighbours, patterns = hash_positional_features(
        keys[starts - distances], keys[ends + distances]
    )
    neighbour_counts = build_matrix(
        *count_pairs(rows, get_buckets(neighbours, bucket_count)), shape
    )
    pattern_buckets = get_buckets(patterns.ravel(), bucket_count)
    examples = np.zeros(len(term_ids), np.intp)
    examples[rows] = np.arange(len(rows))
    offsets = np.arange(MAX_TERM_WORDS)
    term_keys = sample.key_ids[sample.codes[starts[examples, None] + offsets]]

    def count_by_term(mask: Array) -> Array:
        return np.bincount(rows, mask, len(term_ids))

    cases = sample.marks[starts] & CASE_BITS
    mention_counts = np.maximum(np.bincount(rows, minlength=len(term_ids)), 1)
    return TermSpace(
        term_ids,
        (term_keys * (offsets < lengths[examples, None])).ravel(),
        estimate_name_ratios(
            count_by_term(cases == Case.NAME.value),
            count_by_term(cases == Case.COMMON.value),
            count_by_term(has_flag(sample.flags[ends], TokenFlag.COMMON)) / mention_counts,
        ),
        count_by_term(has_flag(sample.flags[ends], TokenFlag.PLURAL)) / mention_counts,
        spans.bigram_ids,
        spans.fixed_bigram_ids,
        _build_topic_vectors(sample, sentence_numbers, starts, rows, shape),
        VectorTable.from_counts([neighbour_counts[block] for block in _list_blocks(shape[0])]),
        compute_background(np.bincount(pattern_buckets, minlength=bucket_count)),
    )


def estimate_name_ratios(name_counts: Array, common_counts: Array, in_lexicon: Array) -> Array:
    """With no informative mention, a word that the general lexicon lacks is probably a name."""
    prior = np.interp(in_lexicon, [0, 1], TERM_SPACE.name_priors)
    weight = TERM_SPACE.name_prior_weight
    ratios: Array = (name_counts + weight * prior) / (name_counts + common_counts + weight)
    return ratios


def _number_terms(sample: TokenSample, starts: Array, lengths: Array) -> tuple[Array, Array, Array]:
    """Return each span's row, or -1 if its term is rare, and each row's term id and count."""
    phrases = np.flatnonzero(lengths > 1)
    phrase_ids, phrase_codes = np.unique(
        compute_span_ids(sample, starts[phrases], lengths[phrases]), return_inverse=True
    )
    codes = sample.codes[starts]
    codes[phrases] = len(sample.key_ids) + phrase_codes
    term_ids = np.concatenate([sample.key_ids, phrase_ids])
    counts = np.bincount(codes, minlength=len(term_ids))
    is_small = len(sample.codes) < TERM_SPACE.small_text_token_count
    is_kept = counts >= (1 if is_small else TERM_SPACE.min_term_count)
    rows = np.where(is_kept, np.cumsum(is_kept) - 1, -1).astype(np.int32)
    return rows[codes], term_ids[is_kept], counts[is_kept]


def _sample_mentions(sample: TokenSample, starts: Array, rows: Array, counts: Array) -> Array:
    """Keep about `mentions_per_term` spans per term, by a hash of their surroundings."""
    rates = np.append(TERM_SPACE.mentions_per_term / counts, 0).astype(np.float32)
    hashes = np.zeros(len(starts), np.uint32)
    for factor, offset in zip(shorten_hashes(WORD_FACTORS[1:]), (-2, -1, 0, 1, 2, 3), strict=False):
        hashes = (hashes + sample.codes[starts + offset].view(np.uint32)) * (factor | np.uint32(1))
    return np.flatnonzero(hashes < rates[rows] * np.float32(2**32))


def _build_topic_vectors(
    sample: TokenSample, sentence_numbers: Array, starts: Array, rows: Array, shape: tuple[int, int]
) -> VectorTable:
    sentence_count = sentence_numbers[-1] + 1
    # A slug is a topic word here: "FOREX-" says what its headline is about.
    words = np.flatnonzero(sample.token_classes >= TokenClass.VERB.value)
    word_offsets = sentence_numbers[words].searchsorted(
        np.arange(sentence_count + 1, dtype=np.int32)
    )
    sentence_words = csr_array(
        (np.ones(len(words), np.float32), sample.codes[words], word_offsets.astype(np.int32)),
        shape=(sentence_count, len(sample.key_ids)),
    )
    term_sentences = csr_array(
        (np.ones(len(rows), np.float32), (rows, sentence_numbers[starts])),
        shape=(shape[0], sentence_count),
    )
    own_codes = np.zeros(shape[0], np.int32)
    own_codes[rows] = sample.codes[starts]
    buckets = get_buckets(shorten_hashes(sample.key_ids), shape[1]).astype(np.int32)

    def count_block(block_rows: slice) -> SparseMatrix:
        counts = term_sentences[block_rows] @ sentence_words
        counts.data[counts.indices == own_codes[block_rows].repeat(np.diff(counts.indptr))] = 0
        counts.eliminate_zeros()
        matrix = counts.data, buckets[counts.indices], counts.indptr
        return csr_array(matrix, shape=(counts.shape[0], shape[1]))

    return VectorTable.from_counts(map_in_threads(count_block, _list_blocks(shape[0])))


def _list_blocks(row_count: int) -> list[slice]:
    first_rows = range(0, max(row_count, 1), TERMS_PER_BLOCK)
    return [slice(row, row + TERMS_PER_BLOCK) for row in first_rows]
