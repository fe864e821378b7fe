"""Fits tasks/expansion/list_ranker.npz on simulated feedback sessions over the gold sets.

    python benchmarks/fit_list_ranker.py DIRECTORY news=gold/news_sets.jsonl \\
        reviews=gold/review_sets.jsonl wiki=gold/long_tail_sets.jsonl

Sessions follow the current weights. Their examples are added to those of earlier runs in DIRECTORY,
and the fit uses all of them. The committed weights are from two runs.
Some sessions join two categories, since a real list can have unrelated subgroups.
"""

import argparse
import hashlib
from dataclasses import replace
from itertools import batched, count
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from ranker_training import average_networks
from sklearn.neural_network import MLPClassifier
from term_lists import Category, make_relsets_suggester, read_categories, simulate_session

from relsets.flows import term_lists as flow_module
from relsets.tasks.expansion.list_ranker import (
    CANDIDATE_COLUMNS,
    WEIGHTS_PATH,
    rank_list_candidates,
)
from relsets.tasks.expansion.ranker import Network
from relsets.text.tokens import parse_terms
from relsets.text.vocabulary import MAX_TERM_WORDS, compute_term_ids, hash_term_words

MIN_MEMBER_COUNT = 40
ROUND_COUNTS = {"news": 5, "reviews": 5, "wiki": 8}
PAIR_STEP = 5  # every fifth pair of categories is also joined
# The accuracy of term lists is measured on these, so they are never in the fit.
HELD_OUT_CATEGORIES = ("diseases",)
ENSEMBLE_SIZE = 4
HIDDEN_SIZE = 24
BATCH_SIZE = 2048
EPOCH_COUNT = 25
LEARNING_RATE = 0.004
L2_PENALTY = 0.5


def collect_examples(category: Category) -> pl.DataFrame:
    """Return every round's candidates, with the model's inputs and `is_member`."""
    spellings = parse_terms([spelling for member in category.members for spelling in member])
    member_ids = compute_term_ids(
        hash_term_words([words for words in spellings if words.count(" ") < MAX_TERM_WORDS])
    )
    rounds, round_numbers = [], count()

    def record_candidates(candidates: pl.DataFrame, top_k: int) -> pl.DataFrame:
        rounds.append(candidates.with_columns(round=next(round_numbers)))
        return rank_list_candidates(candidates, top_k)

    with patch.object(flow_module, "rank_list_candidates", record_candidates):
        suggest = make_relsets_suggester(category.source)
        found_counts = simulate_session(category, suggest, ROUND_COUNTS[category.source])
    print(category.source, category.name, found_counts, len(category.members), flush=True)
    return pl.concat(rounds).with_columns(
        session=pl.lit(f"{category.source} {category.name}"),
        is_member=pl.col("term_id").is_in(pl.Series(member_ids).implode()),
    )


def join_categories(first: Category, second: Category) -> Category:
    return replace(
        first,
        name=f"{first.name} and {second.name}",
        seeds=[*first.seeds, *second.seeds],
        members=[*first.members, *second.members],
    )


def fit_network(examples: pl.DataFrame, seed: int) -> Network:
    """Return a network whose scores are log odds of membership."""
    columns = examples.drop(*CANDIDATE_COLUMNS, "session", "round", "is_member")
    inputs = columns.to_numpy().astype(np.float32)
    means, scales = inputs.mean(axis=0), inputs.std(axis=0) + 0.01
    classifier = MLPClassifier(
        [HIDDEN_SIZE],
        "tanh",
        alpha=L2_PENALTY,
        batch_size=BATCH_SIZE,
        learning_rate_init=LEARNING_RATE,
        max_iter=EPOCH_COUNT,
        random_state=seed,
    ).fit((inputs - means) / scales, examples["is_member"].to_numpy())
    hidden_weights = classifier.coefs_[0] / scales[:, None]
    return Network(
        hidden_weights,
        classifier.intercepts_[0] - means @ hidden_weights,
        classifier.coefs_[1][:, 0],
        (np.array(columns.columns) == "intercept") * classifier.intercepts_[1],
    )


def list_sessions(gold_argument: str) -> list[Category]:
    categories = read_categories(gold_argument, MIN_MEMBER_COUNT)
    categories = [category for category in categories if category.name not in HELD_OUT_CATEGORIES]
    pairs = list(batched(categories[1:], 2, strict=False))[:-1:PAIR_STEP]
    return [*categories, *(join_categories(*pair) for pair in pairs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("gold", nargs="+", help="SOURCE=GOLD.jsonl")
    arguments = parser.parse_args()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    weights_digest = hashlib.sha256(WEIGHTS_PATH.read_bytes()).hexdigest()[:8]
    for gold_argument in arguments.gold:
        for category in list_sessions(gold_argument):
            name = f"{category.source} {category.name} {weights_digest}.parquet"
            if not (path := arguments.directory / name).exists():
                collect_examples(category).write_parquet(path)
    examples = pl.read_parquet(sorted(arguments.directory.glob("*.parquet")))
    network = average_networks([fit_network(examples, seed) for seed in range(ENSEMBLE_SIZE)])
    np.savez(WEIGHTS_PATH, **network.flatten())


if __name__ == "__main__":
    main()
