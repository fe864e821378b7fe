"""Exact counts of words, and of pairs of adjacent words, in a sentence index."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from relsets.corpus.arrays import Array
from relsets.corpus.segment import Segment
from relsets.corpus.sentence_index import SentenceIndex
from relsets.parallel import map_in_threads
from relsets.text.vocabulary import TokenClass
from relsets.workspace import compute_stable_hashes


def count_adjacent_words(
    sentence_index: SentenceIndex, bigrams: Sequence[str]
) -> tuple[Array, int]:
    """Return a row per bigram (its count, and its two words' counts), and the total word count."""
    words = [word for bigram in bigrams for word in bigram.split(" ")]
    hashes = compute_stable_hashes(pl.Series([*words, "&"], dtype=pl.String)).to_numpy()
    word_ids, pairs = np.unique(hashes[:-1], return_inverse=True)
    ampersand_id, all_copy_counts = hashes[-1], sentence_index.sentence_counts

    def count_in_segment(segment: Segment) -> tuple[Array, int]:
        vocabulary = segment.vocabulary
        # A list repeats text of its page. Any other sentence is stored once for all its copies.
        copy_counts = segment.select_own(all_copy_counts) * ~segment.sentences.is_list
        token_counts = _count_tokens(segment, copy_counts)
        is_word = (vocabulary.token_classes >= TokenClass.CONJUNCTION.value) & (
            vocabulary.word_ids != ampersand_id
        )
        counts = _count_pairs(segment, copy_counts, token_counts, word_ids, pairs.reshape(-1, 2))
        return counts, int(token_counts[is_word].sum())

    counts, totals = zip(*map_in_threads(count_in_segment, sentence_index.segments), strict=True)
    return np.sum(counts, axis=0), sum(totals)


def _count_tokens(segment: Segment, copy_counts: Array) -> Array:
    """Return the segment's token counts, corrected for sentences whose copy count is not 1."""
    rows = segment.get_visible_rows(segment.boundaries[-1])
    rows = rows[copy_counts[rows] != 1]
    counts: Array = segment.token_counts + segment.count_tokens(rows, copy_counts[rows] - 1.0)
    return counts


def _count_pairs(
    segment: Segment, copy_counts: Array, token_counts: Array, word_ids: Array, pairs: Array
) -> Array:
    """`pairs` are indices into `word_ids`. Each is matched at the postings of its rarer word."""
    vocabulary = segment.vocabulary
    tokens = np.flatnonzero(pl.Series(vocabulary.word_ids).is_in(pl.Series(word_ids).implode()))
    word_by_token = np.full(len(token_counts), -1)
    word_by_token[tokens] = np.searchsorted(word_ids, vocabulary.word_ids[tokens])
    word_counts = np.bincount(word_by_token[tokens], token_counts[tokens], len(word_ids))[pairs]
    keys = np.zeros(len(word_ids), np.uint64)
    keys[word_by_token[tokens]] = vocabulary.key_ids[tokens]

    rarer = word_counts.argmin(axis=1)
    rarer_keys = keys[pairs[np.arange(len(pairs)), rarer]]
    end_positions = segment.boundaries[-1:].repeat(len(rarer_keys))
    rows, positions = segment.find_keys(rarer_keys, end_positions)
    # Test the other word first, since it eliminates most positions.
    adjacent_words = word_by_token[segment.tokens[positions + (1 - 2 * rarer)[rows]]]
    has_other_word = adjacent_words == pairs[rows, 1 - rarer[rows]]
    rows, positions = rows[has_other_word], positions[has_other_word]
    # A key's postings include the word's plural.
    is_exact = word_by_token[segment.tokens[positions]] == pairs[rows, rarer[rows]]
    weights = copy_counts[segment.get_sentence_rows(positions)] * is_exact
    return np.column_stack([np.bincount(rows, weights, len(pairs)), word_counts]).astype(np.int64)
