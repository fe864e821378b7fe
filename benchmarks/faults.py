"""Fault injection: checks that no data is lost or partly visible after a kill or a full disk.

    python benchmarks/faults.py [--kills 50] [--small-disk DIRECTORY]

Each command is killed at random points of its work. DIRECTORY is on a file system of 30 to 100 MB
that nothing else uses, such as a tmpfs: it is filled until little or nothing is left.
"""

import argparse
import io
import logging
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import duckdb
import polars as pl

import relsets
from relsets.backends.local import open_corpus
from relsets.cli import run
from relsets.records import Query, Scope
from relsets.request_context import RequestContext

# Children are forked from a server that has done the imports, so that no kill is wasted on those.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    ["__main__", *(f"relsets.api.{name}" for name in ("corpora", "expand", "track"))]
)

MAX_DISK_BYTES = 200_000_000
EXPAND = ["expand", "january", "february", "--source", "sample"]
WATCHLIST = "".join(
    f'[[set]]\nname = "{seed}"\nseeds = ["{seed}"]\nmethod = "associates"\nsource = "sample"\n'
    for seed in ("wobblewick", "dozymoor")
)


class IndexJob:
    """Updates of a rolling export, which hide documents, add others and merge segments."""

    def __init__(self, inputs: Path) -> None:
        self.table, self.revision = inputs / "rows.csv", 0
        self.arguments = ["index", "rows", str(self.table)]

    def prepare_home(self) -> None:
        self.revision += 1
        numbers = range(self.revision * 500, self.revision * 500 + 12_000)
        self.texts = [f"row {n} of an export that has enough text for a segment" for n in numbers]
        pl.DataFrame({"id": numbers, "text": self.texts}).write_csv(self.table)

    def read_state(self) -> tuple[list[str], int]:
        if relsets.corpora().is_empty():
            return [], 0
        corpus = open_corpus("rows", Scope(), RequestContext.create(0))
        (match_count,) = corpus.count([Query(("row",))])
        return sorted(pl.concat(corpus.iter_documents())["text"]), match_count

    def has_committed(self, before: object) -> bool:
        return self.read_state() == (sorted(self.texts), len(self.texts))


class PublishingJob:
    """A command that adds as many rows to each table of the history every time."""

    def __init__(self, *arguments: str) -> None:
        self.arguments, self.expected = list(arguments), None

    def prepare_home(self) -> None:
        pass

    def read_state(self) -> Counter[tuple[str, int]]:
        """Every stored row, as its table and a hash."""
        tables = relsets.query("select view_name from duckdb_views where schema_name = 'stored'")
        rows = (f"select '{name}', hash(t) from stored.{name} as t" for (name,) in tables.rows())
        return Counter(relsets.query(" union all ".join(rows)).rows())

    def has_committed(self, before: Counter[tuple[str, int]]) -> bool:
        current = self.read_state()
        added = Counter(table for table, _ in (current - before).elements())
        self.expected = self.expected or added
        repeats = relsets.query(
            "select 1 from runs where is_tracked group by set_name, as_of having count(*) > 1"
        )
        is_whole = added["terms"] > 0 and added == self.expected
        return is_whole and before <= current and repeats.is_empty()


def run_command(arguments: list[str], home: str) -> None:
    os.environ["RELSETS_HOME"] = home
    sys.stdout = sys.stderr = io.StringIO()
    logging.disable()
    try:
        status = run(arguments)
    finally:
        sys.stderr = sys.__stderr__
    sys.exit(2 if status else 0)  # an uncaught exception gives 1


def run_job(job: IndexJob | PublishingJob, seconds: float | None = None) -> int:
    child = PROCESSES.Process(target=run_command, args=(job.arguments, os.environ["RELSETS_HOME"]))
    child.start()
    child.join(seconds)
    child.kill()
    child.join()
    return child.exitcode


def time_clean_run(job: IndexJob | PublishingJob) -> float | None:
    """Return the duration of a run without faults, or None if it did not commit."""
    before, started = job.read_state(), time.perf_counter()
    status, seconds = run_job(job), time.perf_counter() - started
    return seconds if status == 0 and job.has_committed(before) else None


def inject_kill(job: IndexJob | PublishingJob, generator: random.Random, seconds: float) -> int:
    return run_job(job, generator.uniform(0, seconds))


def inject_full_disk(job: IndexJob | PublishingJob, generator: random.Random, _: float) -> int:
    filler_path = Path(os.environ["RELSETS_HOME"]).with_name("ballast")
    free_bytes = int(2 ** generator.uniform(11, 21))
    filler_path.write_bytes(bytes(max(shutil.disk_usage(filler_path.parent).free - free_bytes, 0)))
    status = run_job(job)
    filler_path.unlink()
    return status


def run_trials(job: IndexJob | PublishingJob, fault, count: int) -> Counter[str]:
    """Inject `fault` until `count` runs have been stopped, checking the home after each."""
    outcome_counts, generator = Counter(), random.Random(0)
    job.prepare_home()
    run_job(job)  # the first run also sets the home up
    job.prepare_home()
    if not (seconds := time_clean_run(job)):
        sys.exit(f"relsets {' '.join(job.arguments)} fails with no fault")
    while outcome_counts["stopped"] < count:
        job.prepare_home()
        before = job.read_state()
        status = fault(job, generator, seconds)
        has_committed = job.has_committed(before)
        outcome_counts["stopped"] += status != 0
        outcome_counts["committed first"] += status != 0 and has_committed
        outcome_counts["lost or half visible"] += not (
            has_committed or (status and job.read_state() == before)
        )
        outcome_counts["crashed"] += status not in (0, 2, -9)
        duration = time_clean_run(job)
        outcome_counts["next run failed"] += duration is None
        seconds = duration or seconds
    return outcome_counts


def run_concurrent_writers(home: Path) -> tuple[int, int]:
    """Of eight concurrent runs, count those that finish and those that a reader sees."""
    os.environ["RELSETS_HOME"] = str(home)
    relsets.query("from runs")
    with duckdb.connect(home / "relsets.duckdb") as analyst:
        writers = [
            PROCESSES.Process(target=run_command, args=(EXPAND, str(home))) for _ in range(8)
        ]
        for writer in writers:
            writer.start()
        for writer in writers:
            writer.join()
        [(visible_count,)] = analyst.sql("select count(distinct run_id) from terms").fetchall()
    return sum(writer.exitcode == 0 for writer in writers), visible_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--small-disk", type=Path)
    parser.add_argument("--only", choices=["index", "expand", "track"])
    options = parser.parse_args()
    faults = [("kill", inject_kill, None, options.kills)]
    if options.small_disk:
        if shutil.disk_usage(options.small_disk).total > MAX_DISK_BYTES:
            parser.error(f"{options.small_disk} is on a disk too large to fill safely")
        faults.append(("full disk", inject_full_disk, options.small_disk, options.kills // 5))

    columns = ["stopped", "committed first", "lost or half visible", "crashed", "next run failed"]
    print("| command | fault |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 2) + "|")
    problem_count = 0
    with tempfile.TemporaryDirectory() as inputs:
        watchlist = Path(inputs, "watchlist.toml")
        watchlist.write_text(WATCHLIST)
        months = ["--since", "2024-02-01", "--until", "2024-03-31", "--every", "month"]
        for name, fault, disk, count in faults:
            for job in [
                IndexJob(Path(inputs)),
                PublishingJob(*EXPAND),
                PublishingJob("track", str(watchlist), *months),
            ]:
                if options.only not in (None, job.arguments[0]):
                    continue
                with tempfile.TemporaryDirectory(dir=disk) as directory:
                    os.environ["RELSETS_HOME"] = f"{directory}/home"
                    outcome_counts = run_trials(job, fault, count)
                cells = [
                    job.arguments[0],
                    name,
                    *(str(outcome_counts[column]) for column in columns),
                ]
                print("|", " | ".join(cells), "|", flush=True)
                problem_count += sum(outcome_counts[column] for column in columns[2:])
        finished_count, visible_count = run_concurrent_writers(Path(inputs, "home"))
    print(f"\nOf 8 concurrent runs, {finished_count} finished and {visible_count} were visible.")
    sys.exit(problem_count > 0 or (finished_count, visible_count) != (8, 8))


if __name__ == "__main__":
    main()
