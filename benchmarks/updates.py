"""What an update costs beside a full index, and what a year of updates does to a corpus.

    python benchmarks/updates.py SHARED [--only edits year]

`edits` changes one row of the largest input file, and then drops one, three times each.
`year` keeps a rolling window
of the headlines, one file a day, and compares the result with a fresh index of the same files.
"""

import logging
import os
import shutil
import tempfile
from pathlib import Path
from statistics import median

import polars as pl
from measuring import create_argument_parser, measure_command, measure_corpus_bytes, print_row

import relsets

EDITED_ROWS = (1000, 2000, 3000)
NIGHT_COUNT = 365
WINDOW_DAYS = 90
QUERIES = ["toyota ford", "gold silver", "japan china", "rises falls", "goldman citigroup"]
REPEAT_COUNT = 2


def measure_edits(name: str, source: Path, work_directory: Path) -> None:
    directory = shutil.copytree(source, work_directory / name, copy_function=shutil.copyfile)
    full_seconds = measure_command("index", name, directory).seconds
    path = max(directory.iterdir(), key=lambda file: file.stat().st_size)
    rows = pl.read_parquet(path.read_bytes())
    text_bytes = relsets.corpora().filter(corpus=name)["megabytes"].item() * 1e6
    print_row(corpus=name, seconds=full_seconds, disk_ratio=measure_corpus_bytes(name) / text_bytes)
    for change in ("edit", "drop"):
        durations = []
        for row in EDITED_ROWS:
            if change == "edit":
                rows = rows.with_columns(rows["text"].scatter(row, f"These {row} words are new."))
            else:
                rows = rows.with_row_index().remove(index=row).drop("index")
            rows.write_parquet(path)
            durations.append(measure_command("index", name).seconds)
        seconds = median(durations)
        print_row(corpus=name, change=change, seconds=seconds, share=seconds / full_seconds)


def measure_year(headlines: Path, work_directory: Path) -> None:
    directory = work_directory / "days"
    directory.mkdir()
    days = pl.read_parquet(headlines).sort("date").partition_by("date")
    for number, rows in enumerate(days[: WINDOW_DAYS + NIGHT_COUNT]):
        rows.write_parquet(directory / f"{number}.parquet")
        (directory / f"{number - WINDOW_DAYS}.parquet").unlink(missing_ok=True)
        if number >= WINDOW_DAYS - 1:
            relsets.index("updated", directory)
    relsets.index("fresh", directory)
    seconds: dict[str, list[float]] = {"updated": [], "fresh": []}
    measure_command("expand", *QUERIES[0].split(), "--source", "fresh")  # both use its term space
    for seeds in QUERIES * REPEAT_COUNT:
        outputs = set()
        for name, values in seconds.items():
            result = measure_command("expand", *seeds.split(), "--source", name)
            values.append(result.seconds)
            outputs.add(result.stdout)
        assert len(outputs) == 1, f"the updated corpus gives another list for {seeds}"
    print_row(
        nights=NIGHT_COUNT,
        query_ratio=median(seconds["updated"]) / median(seconds["fresh"]),
        disk_ratio=measure_corpus_bytes("updated") / measure_corpus_bytes("fresh"),
    )


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=["edits", "year"], default=["edits", "year"])
    arguments = parser.parse_args()
    data_directory = arguments.shared / "data"
    logging.getLogger("relsets").disabled = True
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["RELSETS_HOME"] = f"{temporary}/home"
        if "edits" in arguments.only:
            measure_edits("wiki", data_directory / "encyclopedia", Path(temporary))
            measure_edits("news", data_directory / "news", Path(temporary))
        if "year" in arguments.only:
            measure_year(data_directory / "news" / "headlines.parquet", Path(temporary))
