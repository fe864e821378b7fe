"""The learned scoring function of `siblings`.

A stage scores each candidate with a small neural network. The first stage relates it to the seeds.
Each later one also relates it to committees of the seeds and the previous stage's best candidates.
benchmarks/fit_ranker.py fits the weights in ranker.npz.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from relsets.corpus.arrays import Array, ArrayRecord
from relsets.methods import SIBLINGS

PARAMETERS = SIBLINGS.committee
STAGE_COUNT = 2
WEIGHTS_PATH = Path(__file__).with_suffix(".npz")
# A candidate's usage is compared with the seeds' mean on these statistics.
COMPARED_USAGE = (
    "name_ratio", "overall_name_ratio", "plural_ratio", "possessive_ratio", "upper_case_ratio",
    "lexicon_ratio", "verb_ratio", "adjective_ratio", "modifier_ratio", "uncased_ratio",
    "is_phrase", "log_frequency", "log_list_rate", "zipf_frequency",
)  # fmt: skip
# These describe the query, so that weights can follow the amount of list evidence, for example.
QUERY_USAGE = ("name_ratio", "log_list_count", "log_list_rate", "log_sample_size", "uncased_ratio")
MEMBERSHIP_RELATIONS = (
    "list_coverage",
    "log_lists",
    "log_topics",
    "log_neighbours",
    "mutual_rank",
)
TYPICALITY_USAGE = (
    "lexicon_ratio",
    "log_letter_count",
    "is_phrase",
    "log_frequency",
    "zipf_frequency",
)
WEAKEST_SEED_RELATIONS = ("topics", "neighbours", "lists", "all_rank")


@dataclass(frozen=True)
class Network(ArrayRecord):
    """One hidden layer beside a linear term."""

    hidden_weights: Array
    hidden_biases: Array
    output_weights: Array
    linear_weights: Array

    def compute_scores(self, inputs: Array) -> Array:
        hidden = np.tanh(inputs @ self.hidden_weights + self.hidden_biases)
        scores: Array = hidden @ self.output_weights + inputs @ self.linear_weights
        return scores


@dataclass(frozen=True)
class Ranker:
    stages: Sequence[Network]
    calibration_weights: Array  # of a logistic model over `build_calibration_inputs`
    cutoff: Network  # scores each length, from `cutoff.build_cutoff_inputs`

    def save_weights(self, path: Path) -> None:
        arrays = {"calibration_weights": self.calibration_weights} | self.cutoff.flatten("cutoff.")
        for index, stage in enumerate(self.stages):
            arrays |= stage.flatten(f"{index}.")
        np.savez(path, allow_pickle=False, **arrays)

    def score_terms(
        self,
        usage: Mapping[str, Array],
        relations: Mapping[str, Array],
        is_seed: Array,
        is_candidate: Array,
    ) -> tuple[Array, Array]:
        """Return each term's score, and its probability of being a member.

        Only terms that are `is_candidate` can join a committee.
        """
        seed_inputs = build_seed_inputs(usage, relations, is_seed)
        scores = None
        for stage in self.stages:
            inputs = add_committee_inputs(seed_inputs, relations, is_seed, is_candidate, scores)
            scores = stage.compute_scores(inputs)
        assert scores is not None
        inputs = build_calibration_inputs(relations, is_seed, is_candidate, scores)
        return scores, (1 + np.tanh(inputs @ self.calibration_weights / 2)) / 2


@cache
def load_network(path: Path) -> Network:
    with np.load(path) as file:
        return Network.unflatten(file)


@cache
def load_ranker() -> Ranker:
    with np.load(WEIGHTS_PATH) as file:
        stages = [Network.unflatten(file, f"{index}.") for index in range(STAGE_COUNT)]
        return Ranker(stages, file["calibration_weights"], Network.unflatten(file, "cutoff."))


def build_seed_inputs(
    usage: Mapping[str, Array], relations: Mapping[str, Array], is_seed: Array
) -> Array:
    """Return one row per term. The last column, from -0.5 to 0.5, is the seeds' list evidence."""
    seed_means = {name: values[is_seed].mean() for name, values in usage.items()}
    query_values = [*(seed_means[name] for name in QUERY_USAGE), 1 / is_seed.sum()]
    columns = [
        *usage.values(),
        *(np.abs(usage[name] - seed_means[name]) for name in COMPARED_USAGE),
        *(usage[name] - seed_means[name] for name in ("log_frequency", "log_list_count")),
        # The best-known members of a class of things have short, everyday names.
        *((1 - seed_means["name_ratio"]) * usage[name] for name in TYPICALITY_USAGE),
        np.log(_run_random_walk(relations["mutual_rank"] ** 2, is_seed)),
        *(np.full(len(is_seed), value) for value in query_values),
        *_average_relations(relations, is_seed[:, None].astype(np.float32)),
        *(
            np.quantile(relations[name][:, is_seed], PARAMETERS.weakest_seed_quantile, axis=1)
            for name in WEAKEST_SEED_RELATIONS
        ),
    ]
    list_evidence = np.tanh(seed_means["log_list_rate"] - PARAMETERS.median_log_list_rate) / 2
    columns.append(np.full(len(is_seed), list_evidence))
    return np.column_stack(columns).astype(np.float32)


def add_committee_inputs(
    seed_inputs: Array,
    relations: Mapping[str, Array],
    is_seed: Array,
    is_candidate: Array,
    previous_scores: Array | None,
) -> Array:
    """Append the relations to each committee, which are zero in the first stage.

    Every input is repeated times the list evidence, so that its weight can follow that.
    """
    votes = np.zeros((len(is_seed), len(PARAMETERS.half_vote_ranks)), np.float32)
    if previous_scores is not None:
        votes = _assign_votes(is_seed, _compute_ranks(previous_scores, is_candidate))
    inputs = np.column_stack([seed_inputs, *_average_relations(relations, votes)])
    return np.hstack([inputs, inputs * seed_inputs[:, -1:]])


def compute_membership_signals(
    relations: Mapping[str, Array], is_seed: Array, is_candidate: Array, scores: Array
) -> Array:
    """Return each term's score, and then its `MEMBERSHIP_RELATIONS` to the smallest committee."""
    votes = _assign_votes(is_seed, _compute_ranks(scores, is_candidate))[:, :1]
    selected = {name: relations[name] for name in MEMBERSHIP_RELATIONS}
    return np.column_stack([scores, *_average_relations(selected, votes)])


def compute_query_signals(usage: Mapping[str, Array], is_seed: Array, signals: Array) -> Array:
    """Return the seeds' count, and their mean usage and membership `signals`."""
    usage_means = [usage[name][is_seed].mean() for name in (*QUERY_USAGE, "log_frequency")]
    return np.array([np.log(is_seed.sum()), *usage_means, *signals[is_seed].mean(axis=0)])


def build_calibration_inputs(
    relations: Mapping[str, Array], is_seed: Array, is_candidate: Array, scores: Array
) -> Array:
    ranks = _compute_ranks(scores, is_candidate)
    is_leader = (ranks < SIBLINGS.cutoff.reference_term_count) | is_seed & ~is_candidate.any()
    values = compute_membership_signals(relations, is_seed, is_candidate, scores)
    return np.column_stack(
        [
            np.ones(len(scores)),
            np.full(len(scores), np.log(is_seed.sum())),
            np.log1p(np.minimum(ranks, len(scores))),
            values,
            values - values[is_leader].mean(axis=0),
            values - values[is_seed].mean(axis=0),
        ]
    )


def _run_random_walk(affinities: Array, is_seed: Array) -> Array:
    """Return smoothed personalized PageRank, which favours the seeds' own cluster."""
    transitions = affinities / np.maximum(affinities.sum(axis=1, keepdims=True), np.float32(1e-6))
    restart = mass = (is_seed / is_seed.sum()).astype(np.float32)
    for _ in range(PARAMETERS.walk_step_count):
        mass = restart + (1 - PARAMETERS.restart_probability) * (mass @ transitions - restart)
    smoothed: Array = (
        np.where(is_seed, mass[~is_seed].max(initial=0), mass) + PARAMETERS.walk_smoothing
    )
    return smoothed


def _compute_ranks(scores: Array, is_candidate: Array) -> Array:
    """Return each candidate's rank from 0, and infinity for the other terms."""
    candidates = np.flatnonzero(is_candidate)
    ranks = np.full(len(scores), np.inf)
    order = np.argsort(-scores[candidates].round(4), kind="stable")
    ranks[candidates[order]] = np.arange(len(candidates))
    return ranks


def _assign_votes(is_seed: Array, ranks: Array) -> Array:
    relative_ranks = ranks[:, None] / PARAMETERS.half_vote_ranks
    votes: Array = 1 / (1 + relative_ranks**PARAMETERS.vote_decay_exponent)
    votes[is_seed] = PARAMETERS.seed_vote
    return votes.astype(np.float32)


def _average_relations(relations: Mapping[str, Array], votes: Array) -> list[Array]:
    """Return each term's mean relation to the other voters, for each column of `votes`."""
    other_votes = np.maximum(votes.sum(axis=0) - votes, np.float32(1))
    return [matrix @ votes / other_votes for matrix in relations.values()]
