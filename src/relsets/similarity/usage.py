"""Samples of terms' mentions, and how each term is written in them."""

import numpy as np
import polars as pl

from relsets.corpus.arrays import Array, find_sorted
from relsets.corpus.sentence_index import SentenceIndex, get_end_positions
from relsets.corpus.terms import get_term_keys, sample_term_mentions
from relsets.methods import TERM_SPACE
from relsets.similarity.term_space import TermSpace, estimate_name_ratios
from relsets.text.names import COMPOUND, JOINED, SLUG, Case, has_flag
from relsets.text.vocabulary import TokenClass, TokenFlag


def sample_usage(
    index: SentenceIndex, space: TermSpace, terms: pl.DataFrame, limit: float, first_row: int = 0
) -> pl.DataFrame:
    """Return `sample_term_mentions`, with each term's `row` and how each mention is written.

    A mention inside a longer phrase is no target usage, unless the term has too few others.
    """
    mentions = sample_term_mentions(index, terms, limit)
    end_positions = get_end_positions(mentions)
    before = index.get_token_window(mentions["position"], np.array([0, -1]))
    after = index.get_token_window(end_positions, np.array([0, 1]))
    is_fragment = space.are_fixed(before.keys[:, 1], before.keys[:, 0])
    is_continued = space.are_linked(after.keys[:, 0], after.keys[:, 1])
    is_fragment |= is_continued
    is_continued |= has_flag(after.marks[:, 1], JOINED)
    is_fragment |= has_flag(before.marks[:, 0], SLUG)
    rows = get_rows(terms["term_id"].to_numpy(), mentions["term_id"].to_numpy())
    is_target = mentions["is_target_usage"].to_numpy() & ~is_fragment
    target_counts = np.bincount(rows, is_target, terms.height)
    is_target |= (target_counts == 0)[rows]
    flags, token_classes = after.flags[:, 0], after.token_classes[:, 0]
    return mentions.with_columns(
        row=rows + first_row,
        is_target_usage=is_target,
        is_fragment=is_fragment,
        # The word that says what a name is: "Steel", in "Nippon Steel" and after "Tata".
        name_key=np.where(is_continued, after.keys[:, 1], after.keys[:, 0]),
        is_plural=has_flag(flags, TokenFlag.PLURAL),
        is_possessive=has_flag(flags, TokenFlag.POSSESSIVE),
        is_upper_case=has_flag(flags, TokenFlag.UPPER_CASE),
        in_lexicon=has_flag(flags, TokenFlag.COMMON),
        is_verb=token_classes == TokenClass.VERB.value,
        is_adjective=token_classes == TokenClass.ADJECTIVE.value,
        is_modifier=has_flag(after.marks[:, 1], COMPOUND),
        is_modified=has_flag(before.marks[:, 0], COMPOUND),
        letter_count=after.sizes[:, 0],
    )


def summarize_usage(terms: pl.DataFrame, mentions: pl.DataFrame) -> dict[str, Array]:
    """Return statistics of `sample_usage`, each with one value per row of `terms`."""
    rows, is_target = mentions["row"].to_numpy(), mentions["is_target_usage"].to_numpy()
    cases = mentions["case"].to_numpy()

    def sum_by_term(values: Array) -> Array:
        return np.bincount(rows, values, terms.height)

    target_counts = sum_by_term(is_target)
    sample_sizes = np.maximum(np.bincount(rows, minlength=terms.height), 1)

    def average_by_term(column: str) -> Array:
        totals = sum_by_term(mentions[column].to_numpy() * is_target)
        means: Array = totals / np.maximum(target_counts, 1)
        return means

    def estimate_name_ratio(is_counted: Array | bool) -> Array:
        name_counts, common_counts = (
            sum_by_term((cases == case.value) & is_counted) for case in (Case.NAME, Case.COMMON)
        )
        return estimate_name_ratios(name_counts, common_counts, average_by_term("in_lexicon"))

    # A name that is nearly always possessive, such as "Macy's", is not used as a possessor.
    possessive_ratios = average_by_term("is_possessive")
    return {
        "name_ratio": estimate_name_ratio(is_target),
        "overall_name_ratio": estimate_name_ratio(True),
        "plural_ratio": np.sqrt(average_by_term("is_plural")),
        "possessive_ratio": np.sqrt(
            possessive_ratios * (possessive_ratios < TERM_SPACE.min_fixed_share)
        ),
        "upper_case_ratio": average_by_term("is_upper_case"),
        "lexicon_ratio": average_by_term("in_lexicon"),
        "verb_ratio": average_by_term("is_verb"),
        "adjective_ratio": average_by_term("is_adjective"),
        "modifier_ratio": average_by_term("is_modifier"),
        "modified_ratio": average_by_term("is_modified"),
        "uncased_ratio": sum_by_term(cases == Case.UNSURE.value) / sample_sizes,
        "fragment_ratio": sum_by_term(mentions["is_fragment"].to_numpy()) / sample_sizes,
        "target_ratio": target_counts / sample_sizes,
        "is_phrase": (np.count_nonzero(get_term_keys(terms), axis=1) > 1).astype(float),
        "log_letter_count": np.log1p(average_by_term("letter_count")),
        "log_sample_size": np.log1p(np.minimum(target_counts, TERM_SPACE.mentions_per_term)),
        "log_frequency": np.log1p(sum_by_term(is_target / mentions["rate"].to_numpy())),
    }


def get_rows(term_ids: Array, requested_ids: Array) -> Array:
    """Return the index in `term_ids` of each requested id, or -1."""
    order = np.argsort(term_ids)
    rows: Array = np.append(order, -1)[find_sorted(term_ids[order], requested_ids)]
    return rows
