"""The combination of the corpus's ranking with a language model's scores."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from relsets.corpus.arrays import Array
from relsets.corpus.sentence_index import SentenceIndex
from relsets.models.list_continuation import LOG_PROBABILITY_COLUMNS
from relsets.models.parameters import LIST_MODEL
from relsets.similarity.usage import get_rows
from relsets.tasks.base import task
from relsets.tasks.expansion.candidate_pool import CandidatePool
from relsets.tasks.expansion.evidence_mentions import select_evidence_mentions
from relsets.tasks.expansion.features import PoolFeatures
from relsets.tasks.expansion.model_proposals import standardize_corpus_score
from relsets.tasks.expansion.ranker import load_network
from relsets.tasks.expansion.ranking import (
    EVIDENCE_MENTIONS,
    Ranking,
    select_shortlist,
    sort_by_score,
)

MODEL_EVIDENCE = "similar by the model"
WEIGHTS_PATH = Path(__file__).with_suffix(".npz")  # written by benchmarks/fit_model.py
DIRECT_INPUTS = (
    "corpus_score", "log_frequency", "first_token_after_seeds", "first_token_prior", "later_tokens",
    "end", "token_count", "embedding_cosine",
)  # fmt: skip


@task
def compute_model_features(
    pool: CandidatePool, features: PoolFeatures, ranking: Ranking, items: pl.DataFrame
) -> pl.DataFrame:
    """Return `term_id` and the features of each ranked term that the model scored."""
    terms = (
        ranking.terms.select(
            "term_id",
            raw_corpus_score="score",
            corpus_score=standardize_corpus_score(pl.col("score")),
        )
        .join(ranking.seeds, on="term_id", how="anti", maintain_order="left")
        .join(items, on="term_id", maintain_order="left")
    )
    preliminary = (
        terms["corpus_score"] + terms["log_probability"] * LIST_MODEL.log_probability_weight
    )
    ranks = preliminary.round(3).rank("ordinal", descending=True).to_numpy()
    # Each term is compared with a committee of the best other terms by both sources.
    votes = 1 / (1 + (ranks / LIST_MODEL.half_vote_rank) ** LIST_MODEL.vote_decay_exponent)
    voters = votes * (1 - np.eye(terms.height))
    voters /= np.maximum(voters.sum(axis=1, keepdims=True), 1)
    rows = get_rows(pool.terms["term_id"].to_numpy(), terms["term_id"].to_numpy())
    return terms.select(
        "term_id",
        "raw_corpus_score",
        "corpus_score",
        "log_probability",
        *LOG_PROBABILITY_COLUMNS,
        "token_count",
        pl.col("text").alias("model_text"),
        log_frequency=features.usage["log_frequency"][rows],
        embedding_cosine=(_compute_cosines(terms["embedding"]) * voters).sum(axis=1),
    )


def build_model_inputs(model_features: pl.DataFrame) -> Array:
    """Where the model doubts the corpus's top terms, it has probably misread the seeds."""
    raw_score, log_probability = pl.col("raw_corpus_score"), pl.col("log_probability")
    top_probabilities = log_probability.top_k_by(raw_score, LIST_MODEL.confidence_term_count).exp()
    confidence = top_probabilities.sum().log() - LIST_MODEL.median_log_confidence
    return model_features.select(
        *DIRECT_INPUTS,
        margin=raw_score - raw_score.top_k(LIST_MODEL.reference_term_count).mean(),
        log_rank=(raw_score.rank(descending=True) + 2).log(),
        gated_corpus_score=confidence * pl.col("corpus_score"),
        gated_probability=confidence * log_probability.clip(LIST_MODEL.min_log_probability),
    ).to_numpy()


def score_model_features(model_features: pl.DataFrame) -> Array:
    return load_network(WEIGHTS_PATH).compute_scores(build_model_inputs(model_features))


@task
def rerank_with_model(
    index: SentenceIndex,
    pool: CandidatePool,
    features: PoolFeatures,
    ranking: Ranking,
    model_features: pl.DataFrame,
    top_k: int,
) -> Ranking:
    """Rank the terms that the model scored, and a sense's guides before them."""
    scores = model_features.with_columns(score=score_model_features(model_features))
    is_guide = pl.col("term_id").is_in(ranking.seeds["term_id"].implode())
    score = pl.col("score")
    terms = (
        ranking.terms.drop("score")
        .join(scores, on="term_id", how="left")
        .filter(is_guide | score.is_not_null())
        .with_columns(score.fill_null(score.max()).fill_null(0))
        .pipe(sort_by_score)
    )
    # The corpus's calibrated probabilities are assigned by the new ranks, for the cutoff.
    probabilities = ranking.terms["probability"].sort(descending=True).head(terms.height)
    terms = terms.with_columns(probabilities)
    shortlist = select_shortlist(terms, top_k)
    mentions = select_evidence_mentions(index, pool, features.vectors, shortlist)
    attestations = _select_attestations(pool, shortlist.join(mentions, on="term_id", how="anti"))
    return replace(ranking, terms=terms, evidence_mentions=pl.concat([mentions, attestations]))


def _select_attestations(pool: CandidatePool, terms: pl.DataFrame) -> pl.DataFrame:
    """Return `EVIDENCE_MENTIONS` for `terms`, which share no list or context with a seed."""
    return (
        pool.mentions.filter("is_target_usage")
        .join(terms, on="term_id", how="semi")
        .sort("position")
        .join(pool.seeds.select(seed="term_id"), how="cross", maintain_order="left_right")
        .with_columns(pl.col("length").cast(pl.UInt8), kind=pl.lit(MODEL_EVIDENCE))
        .select(*EVIDENCE_MENTIONS)
    )


def _compute_cosines(embeddings: pl.Series) -> Array:
    """Standardize each dimension first, since a few have much larger values than the others."""
    if embeddings.is_empty():
        return np.zeros((0, 0))
    vectors = np.stack(list(embeddings.to_numpy())).astype(float)
    vectors = (vectors - vectors.mean(axis=0)) / (vectors.std(axis=0) + np.finfo(np.float32).eps)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1)
    cosines: Array = vectors @ vectors.T
    return cosines
