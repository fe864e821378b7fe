"""Ranks candidates for a term list, by fitting to its accepted and rejected terms.

A small neural network combines the score of `siblings`, each candidate's nearest decided terms, and
kernel ridge regressions on the decisions. benchmarks/fit_list_ranker.py fits the
weights in list_ranker.npz.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from relsets.corpus.arrays import Array
from relsets.corpus.sentence_index import SentenceIndex
from relsets.corpus.terms import INDEXED_TERMS
from relsets.methods import SIBLINGS
from relsets.tasks.base import task
from relsets.tasks.expansion.features import PoolFeatures, compute_relations
from relsets.tasks.expansion.list_overlap import (
    compute_page_overlap,
    compute_spelling_overlap,
    find_term_pages,
)
from relsets.tasks.expansion.list_parameters import LIST_PARAMETERS
from relsets.tasks.expansion.list_pool import ListPool
from relsets.tasks.expansion.list_support import (
    compute_list_support,
    compute_page_support,
    compute_topic_support,
)
from relsets.tasks.expansion.ranker import COMPARED_USAGE, QUERY_USAGE, load_network, load_ranker

WEIGHTS_PATH = Path(__file__).with_suffix(".npz")
# The columns of `compute_feedback_features` that are not inputs of the network.
CANDIDATE_COLUMNS = (*INDEXED_TERMS, "row", "subgroup", "is_promotable")
KERNELS = ("topics", "neighbours", "patterns", "lists")
NEAREST_RELATIONS = (
    "log_topics", "log_neighbours", "log_patterns", "log_lists", "log_cooccurrence",
    "all_rank", "reverse_rank", "mutual_rank", "list_coverage", "is_hyponym",
)  # fmt: skip


@task
def compute_feedback_features(
    index: SentenceIndex, list_pool: ListPool, features: PoolFeatures
) -> pl.DataFrame:
    """Return a row per candidate: `INDEXED_TERMS`, its `row`, `subgroup` and the model's inputs."""
    pool, usage, similarities = list_pool.pool, features.usage, features.similarities
    is_accepted = np.arange(pool.terms.height) < pool.seeds.height
    is_rejected = pool.terms["is_excluded"].to_numpy()
    is_decided = is_accepted | is_rejected
    is_candidate = ~is_decided & (usage["fragment_ratio"] <= SIBLINGS.max_fragment_ratio)
    is_letter = (usage["log_letter_count"] < np.log(2.5)) & (usage["is_phrase"] == 0)
    if not is_letter[is_accepted].any():
        # A letter's contexts are those of initials, notes and variables, so only lists count.
        is_candidate &= ~is_letter | similarities["list_count"][:, is_accepted].any(axis=1)
    relations = compute_relations(similarities)
    kernels = {name: _normalize_kernel(similarities[name]) for name in KERNELS}
    kernels["all"] = np.mean(list(kernels.values()), axis=0)
    kernels["usage"] = _build_usage_kernel(usage)
    mentions = pool.mentions.filter("is_target_usage")
    term_pages = find_term_pages(index, mentions, pool.seeds.height)
    support = compute_list_support(pool, list_pool.list_terms) | compute_page_support(
        pool, term_pages
    )
    overlaps = {
        "pages": compute_page_overlap(term_pages, pool.terms.height),
        "spelling": compute_spelling_overlap(index, mentions, pool.terms.height),
        "name_words": similarities["name_words"],
    }
    kernels |= {name: overlap + np.eye(len(overlap)) for name, overlap in overlaps.items()}
    scores, probabilities = load_ranker().score_terms(usage, relations, is_accepted, is_candidate)

    # Against the whole list, the members of a small subgroup look like outliers.
    to_accepted = kernels["all"][:, is_accepted]
    subgroups = list_pool.subgroups[to_accepted.argmax(axis=1)]
    subgroups[is_accepted] = list_pool.subgroups
    subgroup_scores, subgroup_probabilities = np.zeros((2, len(scores)))
    for subgroup in np.unique(list_pool.subgroups):
        rows = subgroups == subgroup
        subgroup_scores[rows], subgroup_probabilities[rows] = (
            values[rows]
            for values in load_ranker().score_terms(
                usage, relations, is_accepted & rows, is_candidate & rows
            )
        )
    accepted_counts, rejected_counts = (
        np.bincount(subgroups, columns)[subgroups] for columns in (is_accepted, is_rejected)
    )
    inputs: dict[str, Array | float] = {
        "intercept": 1.0,
        "log_accepted_count": np.log(is_accepted.sum()),
        "log_rejected_count": np.log1p(is_rejected.sum()),
        "sibling_score": scores,
        "sibling_probability": probabilities,
        "subgroup_score": subgroup_scores,
        "subgroup_probability": subgroup_probabilities,
        "log_subgroup_accepted_count": np.log(accepted_counts),
        "log_subgroup_rejected_count": np.log1p(rejected_counts),
        "pool_sibling_score": scores.mean(),
        "accepted_sibling_score": scores[is_accepted].mean(),
        # The fraction of the decided terms with a similar score that were accepted.
        "local_acceptance": _estimate_acceptance(scores, is_accepted, is_rejected),
        **usage,
        **{f"accepted_{name}": usage[name][is_accepted].mean() for name in QUERY_USAGE},
        **{
            f"{name}_difference": np.abs(usage[name] - usage[name][is_accepted].mean())
            for name in COMPARED_USAGE
        },
        "is_letter": is_letter,
        **support,
        # How much evidence of each kind a member of this list has.
        **{f"accepted_{name}": values[is_accepted].mean() for name, values in support.items()},
        **compute_topic_support(pool, features.vectors.topics),
    }
    for name, relation in (
        {name: relations[name] for name in NEAREST_RELATIONS} | overlaps
    ).items():
        for decision, columns in (("accepted", is_accepted), ("rejected", is_rejected)):
            inputs[f"{name}_to_{decision}"] = _average_largest(relation[:, columns])
    labels = is_accepted.astype(np.float32)
    penalties = np.where(
        is_decided, LIST_PARAMETERS.ridge_penalty, LIST_PARAMETERS.undecided_ridge_penalty
    )
    for name, kernel in kernels.items():
        inputs[f"{name}_ridge"] = _regress_on_decisions(kernel, labels, is_decided)
    for name in ("all", "usage"):
        inputs[f"{name}_pool_ridge"] = _regress_leaving_one_out(kernels[name], labels, penalties)

    to_rejected = kernels["all"][:, is_rejected].max(axis=1, initial=0)
    # Rejections close a subgroup once they outnumber its accepted terms by a margin.
    is_promotable = (to_accepted.max(axis=1) > to_rejected) & (
        rejected_counts <= accepted_counts + LIST_PARAMETERS.subgroup_rejection_margin
    )
    is_promotable &= _find_separate_subgroups(list_pool, features)[subgroups]
    return (
        pool.terms.select(*INDEXED_TERMS, subgroup=subgroups, is_promotable=is_promotable)
        .with_row_index("row")
        .with_columns(
            pl.Series(name, np.broadcast_to(values, len(scores)), pl.Float64)
            for name, values in inputs.items()
        )
        .filter(is_candidate)
    )


@task
def rank_list_candidates(candidates: pl.DataFrame, top_k: int) -> pl.DataFrame:
    """Add the `score`, in log odds, and the `probability` of acceptance. Best first."""
    inputs = candidates.drop(CANDIDATE_COLUMNS).to_numpy()
    log_odds = pl.lit(load_network(WEIGHTS_PATH).compute_scores(inputs))
    return sort_by_priority(candidates.with_columns(score=log_odds.round(3)), top_k)


def sort_by_priority(candidates: pl.DataFrame, top_k: int) -> pl.DataFrame:
    """Sort by `score`, but move each subgroup's best term into the first half of `top_k`."""
    score = pl.col("score")
    subgroup_rank = score.rank("ordinal", descending=True).over("subgroup")
    priority = score - LIST_PARAMETERS.subgroup_rank_penalty * subgroup_rank.log()
    local_score = pl.when("is_promotable").then(pl.col("subgroup_score").round(3))
    is_promoted = local_score == local_score.max().over("subgroup")
    floor = priority.top_k(max(top_k // 2, 1)).min()
    priority = pl.when(is_promoted).then(pl.max_horizontal(priority, floor)).otherwise(priority)
    return candidates.with_columns(probability=1 / (1 + (-score).exp())).sort(
        priority, score, "term_id", descending=[True, True, False]
    )


def _find_separate_subgroups(list_pool: ListPool, features: PoolFeatures) -> Array:
    """Return which subgroups are rarely listed with the others, unlike Java among languages."""
    subgroups, seed_count = list_pool.subgroups, list_pool.pool.seeds.height
    list_counts = features.similarities["list_count"][:seed_count, :seed_count]
    shared_counts = (list_counts * (subgroups[:, None] != subgroups)).max(axis=1)
    totals = np.bincount(subgroups, np.expm1(features.usage["log_list_count"][:seed_count]))
    max_counts = LIST_PARAMETERS.max_subgroup_colisting_ratio * totals
    return np.bincount(subgroups, shared_counts) <= max_counts


def _average_largest(values: Array) -> Array:
    largest = np.sort(values, axis=1)[:, -LIST_PARAMETERS.nearest_decision_count :]
    means: Array = largest.sum(axis=1) / max(largest.shape[1], 1)
    return means


def _estimate_acceptance(scores: Array, is_accepted: Array, is_rejected: Array) -> Array:
    """Return smoothed log odds, weighting each decision by the closeness of its term's score."""
    accepted, rejected = (
        np.exp(-np.abs(scores[:, None] - scores[columns])).sum(axis=1)
        for columns in (is_accepted, is_rejected)
    )
    log_odds: Array = np.log1p(accepted) - np.log1p(rejected)
    return log_odds


def _normalize_kernel(cosines: Array) -> Array:
    """Scale by each term's nearest neighbours, which corrects for hubs and for rare terms."""
    scales = np.sqrt(_average_largest(cosines) + SIBLINGS.features.cosine_offset)
    kernel = cosines / np.outer(scales, scales)
    # Diagonal dominance over the nearest neighbours keeps the regression well conditioned.
    np.fill_diagonal(kernel, 2)
    normalized: Array = kernel / 2
    return normalized


def _build_usage_kernel(usage: Mapping[str, Array]) -> Array:
    values = np.column_stack([values for name, values in usage.items() if name != "list_vote"])
    values = (values - values.mean(axis=0)) / (values.std(axis=0) + 0.1)
    norms = (values**2).sum(axis=1)
    kernel: Array = np.exp((2 * values @ values.T - norms - norms[:, None]) / values.shape[1])
    return kernel


def _regress_on_decisions(kernel: Array, labels: Array, is_decided: Array) -> Array:
    """Return the ridge regression's prediction for each term, relative to the mean decision."""
    gram = kernel[np.ix_(is_decided, is_decided)]
    residuals = labels[is_decided] - labels[is_decided].mean()
    penalty = LIST_PARAMETERS.ridge_penalty * np.eye(len(gram))
    predictions: Array = kernel[:, is_decided] @ np.linalg.solve(gram + penalty, residuals)
    return predictions


def _regress_leaving_one_out(kernel: Array, labels: Array, penalties: Array) -> Array:
    """Return each term's predicted label from every other term of the pool."""
    inverse = np.linalg.inv((kernel + np.diag(penalties)).astype(np.float32))
    predictions: Array = labels - inverse @ labels / inverse.diagonal()
    return predictions
