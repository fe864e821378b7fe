"""`siblings` and `associates` beside word2vec, on news, reviews and the encyclopedia.

    GENSIM_PYTHON=... python benchmarks/expansion.py SHARED [CORPUS...] [--pages 200]
        [--home DIRECTORY]

For each corpus it builds the index in a temporary home, trains word2vec on the same tokens, and
scores both on every query with SHARED/benchmark/score.py. `--home` names a new directory that
keeps the corpora, and word2vec's vectors as CORPUS.npz.
"""

import json
import os
import runpy
import tempfile
from pathlib import Path
from statistics import mean, median

import peer
import polars as pl
from measuring import create_argument_parser, measure_command, print_row

import relsets
from relsets.backends.local import open_corpus
from relsets.records import Scope
from relsets.request_context import RequestContext

TOP_K = 50
FIRST_SEEDS = ["toyota", "ford"]
REPEAT_COUNT = 3
INPUTS = {
    "news": ["news/headlines.parquet"],
    "reviews": ["reviews/cars_unlabelled.parquet", "reviews/movies_unlabelled.parquet"],
    "wiki": ["encyclopedia"],
}
METHOD_BY_QUERY_FILE = {
    "news": {"news.jsonl": "siblings"},
    "reviews": {"reviews.jsonl": "siblings"},
    "wiki": {"siblings.jsonl": "siblings", "associates.jsonl": "associates"},
}


def read_queries(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def compute_map(path: Path, lists: list[list[str]]) -> float:
    average_precision = runpy.run_path(str(path.with_name("score.py")))["average_precision"]
    return mean(map(average_precision, read_queries(path), lists, strict=True))


def measure_batch(path: Path, corpus: str, method: str, *options: object) -> dict[str, float]:
    arguments = ["--batch", path, "--method", method, "--top", TOP_K, "--format", "json"]
    batch = measure_command("expand", *arguments, "--source", corpus, *options)
    results = [json.loads(line) for line in batch.stdout.splitlines()]
    runs = relsets.query("select run_id, epoch(finished_at - started_at) as seconds from runs")
    runs = runs.filter(pl.col("run_id").is_in([result["run_id"] for result in results]))
    return {
        "map20": compute_map(
            path, [[row["term"] for row in result["terms"]] for result in results]
        ),
        "median_query_seconds": runs["seconds"].median(),
        "batch_seconds_per_query": batch.seconds / len(results),
    }


def measure_corpus(shared: Path, home: Path, corpus: str, page_count: int | None) -> None:
    indexing = measure_command(
        "index", corpus, *(shared / "data" / name for name in INPUTS[corpus])
    )
    first, *repeats = (
        measure_command("expand", *FIRST_SEEDS, "--source", corpus) for _ in range(REPEAT_COUNT + 1)
    )
    index = open_corpus(corpus, Scope(), RequestContext.create(0)).sentence_index
    vectors = peer.train_vectors(index, home / f"{corpus}.npz")
    print_row(
        corpus=corpus,
        index_seconds=indexing.seconds,
        first_answer_seconds=first.seconds,
        word2vec_seconds=vectors.training_seconds,
        speedup=vectors.training_seconds / (indexing.seconds + first.seconds),
        gigabytes=max(indexing.gigabytes, first.gigabytes),
        later_process_seconds=median(repeat.seconds for repeat in repeats),
    )
    for name, method in METHOD_BY_QUERY_FILE[corpus].items():
        path = shared / "benchmark" / name
        lists = [vectors.find_most_similar(query["seeds"], TOP_K) for query in read_queries(path)]
        print_row(queries=name, method="word2vec", map20=compute_map(path, lists))
        print_row(queries=name, method=method, **measure_batch(path, corpus, method))
        if page_count:
            scores = measure_batch(path, corpus, method, "--pages", page_count)
            print_row(queries=name, method=f"{method} --pages {page_count}", **scores)


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument("corpora", nargs="*", choices=INPUTS, help="by default, all three")
    parser.add_argument("--pages", type=int, help="also expand from this many retrieved pages")
    parser.add_argument("--home")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        directory = arguments.home or temporary
        os.environ["RELSETS_HOME"] = directory
        for corpus_name in arguments.corpora or INPUTS:
            measure_corpus(arguments.shared, Path(directory), corpus_name, arguments.pages)
