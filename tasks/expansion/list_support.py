"""Evidence that holds for a rare or ambiguous candidate: its best lists, its topics, its pages.

Cosines average over a term's mentions, so they miss Eiffel, which is a language in one list only.
"""

import numpy as np
import polars as pl

from relsets.corpus.arrays import Array
from relsets.readers.term_lists import Decision
from relsets.similarity.term_vectors import TermVectors
from relsets.tasks.expansion.candidate_pool import CandidatePool
from relsets.tasks.expansion.profiles import IS_MEMBER
from relsets.text.lists import ListRole

SMOOTHING = 0.02  # added to a ratio before its logarithm
MIN_RICH_PAGE_SEED_COUNT = 3


def compute_list_support(pool: CandidatePool, list_terms: pl.DataFrame) -> dict[str, Array]:
    """Describe the decisions in the lists that each term of the pool shares with a seed."""
    accepted_ids, rejected_ids = (
        list_terms.filter(decision=decision.value)["term_id"].implode()
        for decision in (Decision.ACCEPT, Decision.REJECT)
    )
    entries = pool.list_entries.filter(
        IS_MEMBER, pl.col("term_id").is_in(pool.seeds["term_id"].implode())
    )
    items = pl.concat(
        [
            entries.select("list", "item", "role"),
            entries.select("list", item="term_id", role="own_role"),
        ]
    )
    is_whole = pl.col("role") == ListRole.ITEM.value
    accepted, rejected, purity = pl.col("accepted"), pl.col("rejected"), pl.col("purity")
    support = (
        items.group_by("list", "item")
        .agg(pl.col("role").min())
        .with_columns(
            accepted=pl.col("item").is_in(accepted_ids).sum().over("list"),
            rejected=(pl.col("item").is_in(rejected_ids) & is_whole).sum().over("list"),
            size=is_whole.sum().over("list"),
        )
        .with_columns(purity=accepted / (pl.max_horizontal("size", accepted) + 1))
        .group_by(term_id="item")
        .agg(
            max_list_purity=purity.max(),
            mean_list_purity=purity.mean(),
            log_list_purity_sum=purity.pow(2).sum().log1p(),
            max_list_acceptance=(accepted / (accepted + rejected + 2)).max(),
            log_list_accepted_count=accepted.max().log1p(),
            whole_item_ratio=is_whole.mean(),
        )
    )
    rows = pool.terms.select("term_id").join(
        support, on="term_id", how="left", maintain_order="left"
    )
    return {column.name: column.to_numpy().round(6) for column in rows.drop("term_id").fill_null(0)}


def weigh_shared_topics(topics: TermVectors, seed_count: int, features: Array) -> Array:
    """Return how characteristic each of `features` is of the first `seed_count` rows together."""
    weight = pl.col("weight").cast(pl.Float64)
    # Without its highest weight, a topic of only one seed counts for nothing.
    shared = (
        pl.DataFrame({"feature": topics.features, "weight": topics.weights})
        .filter(topics.rows < seed_count)
        .group_by("feature")
        .agg((weight.sum() - weight.max()).pow(3).round(9))
        .filter(weight > 0)
    )
    weights = pl.Series(features.ravel()).replace_strict(
        shared["feature"], shared["weight"], default=0.0, return_dtype=pl.Float64
    )
    return weights.to_numpy().reshape(features.shape)


def compute_topic_support(pool: CandidatePool, topics: TermVectors) -> dict[str, Array]:
    """Return the weight of the seeds' shared topics per mention, relative to the seeds' own."""
    weights = weigh_shared_topics(topics, pool.seeds.height, topics.features)
    totals = np.bincount(topics.rows, weights * topics.counts, topics.row_count)
    means = totals / (np.bincount(topics.rows, topics.counts, topics.row_count) + 1)
    ratios = means / max(means[: pool.seeds.height].mean(), np.finfo(float).tiny)
    return {"log_topic_affinity": np.log(ratios + SMOOTHING)}


def compute_page_support(pool: CandidatePool, term_pages: pl.DataFrame) -> dict[str, Array]:
    """Describe how many seeds the pages of each term's mentions have: one sense per discourse."""
    is_seed = pl.col("row") < pool.seeds.height
    seed_count, seed_share = pl.col("seed_count"), pl.col("seed_share")
    relevance = pl.col("relevance")
    is_rejected = pl.col("row").is_in(pool.terms["is_excluded"].arg_true().cast(int).implode())
    support = (
        term_pages.with_columns(seed_count=is_seed.sum().over("page"))
        .with_columns(seed_share=seed_count / (seed_count + is_rejected.sum().over("page") + 2))
        .group_by("row")
        .agg(
            seed_page_ratio=(seed_count > 0).sum() / (pl.len() + 1),
            log_page_seed_mean=(seed_count.log1p().mean() + SMOOTHING).log(),
            log_page_seed_max=seed_count.max().log1p(),
            rich_page_ratio=(seed_count >= MIN_RICH_PAGE_SEED_COUNT).sum() / (pl.len() + 1),
            mean_page_acceptance=seed_share.mean(),
            max_page_acceptance=seed_share.max(),
            log_max_page_relevance=relevance.max().log1p(),
            log_mean_page_relevance=relevance.mean().log1p(),
            mean_log_page_relevance=relevance.log1p().mean(),
            log_page_count=pl.len().log1p(),
        )
    )
    rows = pl.DataFrame({"row": np.arange(pool.terms.height)})
    rows = rows.join(support, on="row", how="left", maintain_order="left")
    return {column.name: column.to_numpy().round(6) for column in rows.drop("row").fill_null(0)}
