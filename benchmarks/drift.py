"""How often tracking alerts on real, shuffled and planted news, and how fast it runs.

    python benchmarks/drift.py SHARED [--only months night days events planted shuffled]

SHARED holds data/news/headlines.parquet. drift_events.jsonl is model-labelled: events of those
months, written down before any was run. The thresholds were chosen without its held-out half.
"""

import argparse
import json
import logging
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import polars as pl

import relsets
from relsets.flows.expand import run_expansion
from relsets.options.track import NightOptions
from relsets.tasks.tracking.drift import detect_drift, read_observation_history
from relsets.tasks.tracking.observation_tasks import observe_sets
from relsets.tasks.tracking.planning import plan_observations
from relsets.tasks.tracking.run_dates import LogicalDate, list_period_ends
from relsets.tasks.tracking.watchlist import read_watchlist
from relsets.tasks.tracking.window_expansion import expand_windows

FIRST_DAY, LAST_DAY = date(2009, 10, 1), date(2011, 4, 30)
SETS = [
    *("japan", "china", "greece", "egypt", "india", "obama", "oil", "gold", "wheat", "tennis"),
    *("bp", "toyota", "apple", "google", "ford", "boeing", "microsoft", "nokia", "goldman"),
    "pfizer",
]
NAMED_EVENTS = [
    ("japan", date(2011, 3, 1), date(2011, 3, 31), ["quake", "nuclear"]),
    ("bp", date(2010, 4, 1), date(2010, 5, 31), ["spill"]),
    ("toyota", date(2010, 1, 1), date(2010, 2, 28), ["recall"]),
]
DAILY_EVENTS = [
    ("japan", date(2011, 3, 11)),
    ("bp", date(2010, 4, 20)),
    ("toyota", date(2010, 1, 21)),
]
EVENTS = pl.read_ndjson(Path(__file__).with_name("drift_events.jsonl")).with_columns(
    pl.col("day").str.to_date()
)
EVENT_DAYS = 14  # an alert is on time in the month of any of an event's first days
NIGHT, NIGHT_SET_COUNT = date(2011, 3, 15), 100
PLANTED_MONTHS = [date(2010, 3, 1), date(2010, 9, 1), date(2011, 2, 1)]
PLANTED_SIZES = [10, 30, 100]


class Benchmark:
    def __init__(self, headlines: Path, directory: Path) -> None:
        self.headlines, self.directory = pl.read_parquet(headlines), directory
        self.watchlist = directory / "watchlist.toml"
        self.empty_history = None
        os.environ["RELSETS_HOME"] = str(directory / "home")

    def index(self, name: str, rows: pl.DataFrame, file: str) -> None:
        rows.write_parquet(self.directory / f"{file}.parquet")
        relsets.index(name, self.directory / f"{file}.parquet")

    def reset_watchlist(self, seeds: list[str], source: str = "news") -> None:
        """Write the watchlist, and delete the counts of earlier runs."""
        shutil.rmtree(self.directory / "home" / "daily_counts", ignore_errors=True)
        sets = "".join(f"[[set]]\nseeds = {json.dumps([seed])}\n" for seed in seeds)
        self.watchlist.write_text(f'method = "associates"\nsource = "{source}"\n{sets}')

    def time_track(self, *arguments: str) -> tuple[float, float]:
        """Return the elapsed and CPU seconds of `relsets track`, with its worker processes."""
        started, before = time.perf_counter(), os.times()
        command = [sys.executable, "-m", "relsets", "track", self.watchlist, *arguments]
        subprocess.run(command, check=True, capture_output=True)
        after = os.times()
        user_seconds = after.children_user - before.children_user
        system_seconds = after.children_system - before.children_system
        return time.perf_counter() - started, user_seconds + system_seconds

    def detect_alerts(self, seeds: list[str], source: str = "news", **options) -> pl.DataFrame:
        """Return the statuses that `track` would store, without its history and its report."""
        self.reset_watchlist(seeds, source)
        watchlist, night = read_watchlist(str(self.watchlist)), NightOptions(**options)
        if self.empty_history is None:
            self.empty_history = read_observation_history([])
        plans = plan_observations(watchlist, self.empty_history, {}, night, LogicalDate(LAST_DAY))
        batch = observe_sets(plans, expand_windows(run_expansion, plans), self.empty_history)
        tables = detect_drift(batch, self.empty_history, watchlist)
        rows = tables["observations"].join(tables["comparisons"], on="run_id")
        return rows.with_columns(is_alert=pl.col("status") == "alert").sort("as_of")


def print_result(measure: str, result: str) -> None:
    print(f"| {measure} | {result} |", flush=True)


def format_alert_rate(rows: pl.DataFrame) -> str:
    tested = rows.filter(pl.col("status").is_in(["alert", "ongoing", "normal"]))
    alerts = tested["is_alert"].sum()
    return f"{alerts} of {tested.height} compared observations ({alerts / tested.height:.1%})"


def has_word(terms: list[str], word: str) -> bool:
    return any(re.search(rf"\b{re.escape(word)}", term.lower()) for term in terms)


def measure_months(benchmark: Benchmark) -> None:
    benchmark.reset_watchlist(SETS)
    days = ["--since", str(FIRST_DAY), "--until", str(LAST_DAY), "--every", "month"]
    seconds, cpu_seconds = benchmark.time_track(*days)
    print_result(
        "Backfill of 20 sets over 19 months", f"{seconds:.0f} s, {cpu_seconds:.0f} s of CPU"
    )
    rows = relsets.drift(since=FIRST_DAY)
    print_result("Alerts by month", format_alert_rate(rows))
    for seed, since, until, words in NAMED_EVENTS:
        alerts = rows.filter("is_alert", pl.col("as_of").is_between(since, until), set_name=seed)
        descriptions = [
            f"{day:%B %Y}, entered: {', '.join(w for w in words if has_word(entered, w)) or 'none'}"
            for day, entered in alerts.select("as_of", "entered").rows()
        ]
        print_result(f"`{seed}` by month", "; ".join(descriptions) or "no alert")


def list_frequent_names(headlines: pl.DataFrame, count: int) -> list[str]:
    """Return the words most often capitalised between two lower-case words."""
    names = headlines["text"].str.extract(r" [a-z]{4,} ([A-Z][a-z]{3,}) [a-z]{3,}").drop_nulls()
    counts = names.str.to_lowercase().value_counts().sort("count", "text", descending=True)
    return counts["text"].head(count).to_list()


def measure_night(benchmark: Benchmark) -> None:
    """Time the second of two nights: a first night also expands the window before it."""
    benchmark.reset_watchlist(list_frequent_names(benchmark.headlines, NIGHT_SET_COUNT))
    for label, day in [("First night", NIGHT - timedelta(1)), ("Next night", NIGHT)]:
        seconds, cpu_seconds = benchmark.time_track("--until", str(day))
        print_result(
            f"{label} of {NIGHT_SET_COUNT} windowed sets",
            f"{seconds:.1f} s, {seconds / NIGHT_SET_COUNT:.2f} s a set, "
            f"{cpu_seconds:.0f} s of CPU on {os.process_cpu_count()} cores",
        )


def measure_days(benchmark: Benchmark) -> None:
    for seed, day in DAILY_EVENTS:
        rows = benchmark.detect_alerts([seed], since=day - timedelta(40), until=day + timedelta(40))
        descriptions = [
            f"{on} ({', '.join(terms[:2])})"
            for on, terms in rows.filter("is_alert").select("as_of", "surging").rows()
        ]
        print_result(
            f"`{seed}` by day, 40 days either side of {day}", "; ".join(descriptions) or "no alert"
        )


def measure_events(benchmark: Benchmark) -> None:
    """Each event is tracked from two months before, so that an earlier alert could hide it."""
    for (is_held_out,), group in EVENTS.group_by("is_held_out", maintain_order=True):
        missed, named = [], 0
        for seed, day, words in group.select("seed", "day", "words").rows():
            until = list_period_ends(day + timedelta(EVENT_DAYS), LAST_DAY, "month")[0]
            rows = benchmark.detect_alerts(
                [seed], since=day - timedelta(60), until=until, every="month"
            )
            alerts = rows.filter("is_alert", pl.col("as_of") >= day)
            entered = alerts["entered"].explode().drop_nulls().to_list()
            missed += [seed] * alerts.is_empty()
            named += any(has_word(entered, word) for word in words)
        print_result(
            f"Other events by month, {'held out' if is_held_out else 'seen in tuning'}",
            f"{group.height - len(missed)} of {group.height} alert, {named} with an expected word "
            f"among the entrants; missed: {', '.join(missed) or 'none'}",
        )


def measure_planted(benchmark: Benchmark) -> None:
    """Inject a real event's headlines over ten days, with a set's seed substituted."""
    generator, donors, added, plants = random.Random(0), [], [], []
    for seed, day, words in EVENTS.select("seed", "day", "words").rows():
        texts = benchmark.headlines.filter(
            pl.col("date").is_between(day, day + timedelta(30)),
            pl.col("text").str.contains(rf"(?i)\b{seed}\b"),
            pl.col("text").str.contains(rf"(?i)\b({'|'.join(words)})\b"),
        )
        donors += [(seed, texts["text"].to_list())] * (seed not in SETS)
    for month_index, month in enumerate(PLANTED_MONTHS):
        for set_index, seed in enumerate(SETS):
            size = PLANTED_SIZES[(month_index + set_index) % len(PLANTED_SIZES)]
            donor, texts = generator.choice([pair for pair in donors if len(pair[1]) >= size])
            texts = [
                re.sub(rf"(?i)\b{donor}\b", seed.title(), text)
                for text in generator.sample(texts, size)
            ]
            start = month + timedelta(generator.randrange(18))
            added += [(start + timedelta(generator.randrange(10)), text) for text in texts]
            plants.append((seed, month, size, " ".join(texts)))
    benchmark.index("news", pl.DataFrame(added, ["date", "text"], orient="row"), "planted")
    outcomes = []
    for month in PLANTED_MONTHS:
        until = list_period_ends(month, LAST_DAY, "month")[0]
        rows = benchmark.detect_alerts(SETS, since=month, until=until, every="month")
        for seed, _, size, text in (plant for plant in plants if plant[1] == month):
            row = rows.filter(set_name=seed).row(0, named=True)
            is_named = any(has_word([text], term.lower()) for term in row["surging"][:3])
            outcomes.append((size, size / row["story_count"], row["is_alert"] and is_named))
    groups = {
        f"of {n} headlines": [outcome for outcome in outcomes if outcome[0] == n]
        for n in PLANTED_SIZES
    }
    groups["that are a quarter or more of the set's month"] = [
        outcome for outcome in outcomes if outcome[1] >= 0.25
    ]
    for name, group in groups.items():
        print_result(
            f"Planted events {name}",
            f"{sum(outcome[2] for outcome in group)} of {len(group)} found",
        )


def measure_shuffled(benchmark: Benchmark) -> None:
    benchmark.index(
        "shuffled", benchmark.headlines.with_columns(pl.col("date").shuffle(0)), "shuffled"
    )
    rows = benchmark.detect_alerts(SETS, "shuffled", since=FIRST_DAY, until=LAST_DAY, every="month")
    print_result("Alerts by month, dates shuffled", format_alert_rate(rows))


def main() -> None:
    functions = (
        *(measure_months, measure_night, measure_days),
        *(measure_events, measure_planted, measure_shuffled),
    )
    parts = {function.__name__.removeprefix("measure_"): function for function in functions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    logging.getLogger("relsets").setLevel(logging.ERROR)
    print("| Measure | Result |\n|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        benchmark = Benchmark(options.shared / "data/news/headlines.parquet", Path(directory))
        if options.only != ["shuffled"]:
            benchmark.index("news", benchmark.headlines, "news")
        for name, part in parts.items():
            if name in options.only:
                part(benchmark)


if __name__ == "__main__":
    main()
