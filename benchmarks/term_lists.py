"""Five rounds of feedback: show 20 terms, accept those in the gold, and reject the rest.

    python benchmarks/term_lists.py news=NEWS.jsonl reviews=REVIEWS.jsonl [--model]
        [--vectors news=NEWS.npz reviews=REVIEWS.npz]

Each argument pairs an indexed corpus with a gold file. The first query of each category with 40
members or more is run. `--vectors` adds word2vec with feedback, from `peer.train_vectors`.
"""

import argparse
import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from peer import WordVectors, load_vectors

import relsets
from relsets.flows.term_lists import find_suggestions
from relsets.options.term_lists import SuggestSettings
from relsets.readers.term_lists import Decision, TermList
from relsets.request_context import RequestContext
from relsets.tasks.evaluation.matching import build_relevance_judgments, normalize_term
from relsets.tasks.term_lists.storage import accept_seeds

ROUND_COUNT, ROUND_SIZE, MIN_MEMBER_COUNT = 5, 20, 40
REJECTED_WEIGHT = 0.3

type Suggester = Callable[[TermList], list[dict[str, object]]]


@dataclass(frozen=True)
class Category:
    source: str
    name: str
    seeds: Sequence[str]
    members: Sequence[Sequence[str]]


def read_categories(argument: str, min_member_count: int) -> list[Category]:
    """Return the first query of each large category of `argument`, which is SOURCE=GOLD.jsonl."""
    source, _, path = argument.partition("=")
    categories: dict[str, Category] = {}
    for query in map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()):
        if len(query["members"]) >= min_member_count:
            category = Category(source, query["name"], query["seeds"], query["members"])
            categories.setdefault(category.name, category)
    return list(categories.values())


def simulate_session(
    category: Category, suggest: Suggester, round_count: int = ROUND_COUNT
) -> list[int]:
    """Return the number of distinct members found after each round, besides the seeds."""
    judgments = build_relevance_judgments(category.seeds, category.members, "folded")
    term_list, found, found_counts = accept_seeds(TermList("list"), category.seeds), set(), []
    for _ in range(round_count):
        records = suggest(term_list)
        for record in records:
            member = judgments.members.get(normalize_term(str(record["term"]), "folded"))
            record["decision"] = Decision.REJECT if member is None else Decision.ACCEPT
            found.add(member)
        term_list = term_list.upsert_rows(records)
        found_counts.append(len(found - {None, *judgments.seeds}))
    return found_counts


def make_relsets_suggester(source: str, model: bool = False) -> Suggester:
    options = SuggestSettings(source=source, top=ROUND_SIZE, model=model)
    context = RequestContext.create(options.max_requests)
    return lambda term_list: find_suggestions(term_list, options, context)[0].to_dicts()


def make_expansion_suggester(category: Category) -> Suggester:
    """No feedback: one long list from the seeds, read a round at a time."""
    expansion = relsets.expand(category.seeds, source=category.source, top=ROUND_COUNT * ROUND_SIZE)
    pages = expansion.select("term").iter_slices(ROUND_SIZE)
    return lambda _: next(pages, pl.DataFrame()).to_dicts()


def make_word2vec_suggester(word_vectors: WordVectors) -> Suggester:
    """The mean of the accepted vectors less 0.3 of the rejected, much as `terms.teach` works."""
    terms, vectors = word_vectors.terms, word_vectors.vectors
    row_by_term = {term: row for row, term in enumerate(terms)}

    def get_rows(term_list: TermList, decision: Decision) -> list[int]:
        texts = [entry.term for entry in term_list.select_entries(decision)]
        return [
            row
            for text in texts
            for row in (
                [row_by_term[text]] if text in row_by_term else word_vectors.find_rows([text])
            )
        ]

    def suggest(term_list: TermList) -> list[dict[str, object]]:
        accepted, rejected = (get_rows(term_list, d) for d in (Decision.ACCEPT, Decision.REJECT))
        if not accepted:
            return []
        query = vectors[accepted].mean(axis=0)
        if rejected:
            query -= REJECTED_WEIGHT * vectors[rejected].mean(axis=0)
        scores = vectors @ query
        scores[accepted + rejected] = -np.inf
        return [{"term": terms[row]} for row in np.argsort(-scores)[:ROUND_SIZE]]

    return suggest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", nargs="+", help="SOURCE=GOLD.jsonl")
    parser.add_argument("--model", action="store_true", help="also run `suggest --model`")
    parser.add_argument("--only", nargs="*", help="the names of the methods to run")
    parser.add_argument("--vectors", nargs="*", default=[], help="SOURCE=VECTORS.npz")
    arguments = parser.parse_args()
    logging.getLogger("relsets").disabled = True
    vector_paths = dict(argument.split("=", 1) for argument in arguments.vectors)
    methods: dict[str, Callable[[Category], Suggester]] = {
        "expand --top 100": make_expansion_suggester,
        "suggest": lambda category: make_relsets_suggester(category.source),
    }
    if arguments.model:
        methods["suggest --model"] = lambda category: make_relsets_suggester(category.source, True)
    if vector_paths:
        methods["word2vec"] = lambda category: make_word2vec_suggester(
            load_vectors(Path(vector_paths[category.source]))
        )
    categories = [c for gold in arguments.gold for c in read_categories(gold, MIN_MEMBER_COUNT)]
    columns: dict[str, list[object]] = {
        "category": [category.name for category in categories],
        "members": [
            build_relevance_judgments(category.seeds, category.members, "folded").relevant_count
            for category in categories
        ],
    }
    for name, make_suggester in methods.items():
        if arguments.only and name not in arguments.only:
            continue
        started = time.process_time()
        columns[name] = [simulate_session(c, make_suggester(c))[-1] for c in categories]
        print(f"{name}: {time.process_time() - started:.0f} s of CPU", flush=True)
    table = pl.DataFrame(columns)
    total = table.sum().with_columns(category=pl.lit("total"))
    print(pl.concat([table, total]).write_csv(separator="\t"))


if __name__ == "__main__":
    main()
