"""Measure how quickly commands refuse input over a stated limit, under a memory limit.

    python benchmarks/limits.py [PATTERN]

PATTERN is a regular expression that selects inputs by name.
Needs Linux, and the project's test extra.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.oversized import EXPECTED_MESSAGES, write_oversized_files, write_sparse_file

MEMORY_LIMIT_BYTES = 2_000_000_000  # RLIMIT_DATA, which includes idle threads' stacks
EXPAND_COMMAND = ["expand", "--source", "sample"]
OVERSIZED_OPTIONS = {
    "10,000 seeds": ([*EXPAND_COMMAND, *(f"w{n}" for n in range(10_000))], "at most 100 items"),
    "a seed of 100,000 letters": ([*EXPAND_COMMAND, "a" * 100_000], "at most 100 characters"),
    "1,000 iterations": (
        [*EXPAND_COMMAND, "march", "--method", "frequency", "--iterations", "1000"],
        "less than or equal to 5",
    ),
    "51 conditions": ([*EXPAND_COMMAND, "march", *["--where=date>2020-01-01"] * 51], "at most 50"),
    "2,001 terms": (["trend", "--source=sample", *map(str, range(2_001))], "at most 2000"),
}
TERM_LIST_MESSAGES = {
    "many-terms.csv": "over the limit of 5,000",
    "huge-list.csv": "huge-list.csv is over the limit of 16 MB",
    "bomb.csv.gz": "bomb.csv.gz is not a term list",
}


def measure_refusal(arguments: list[str]) -> tuple[str, float, float]:
    """Return a failing command's stderr, CPU seconds and peak megabytes."""
    with subprocess.Popen(
        [sys.executable, "-m", "relsets", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        stderr = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    is_refused = os.waitstatus_to_exitcode(status) in (1, 2) and "Traceback" not in stderr
    return stderr if is_refused else "", usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def write_inputs(directory: Path) -> None:
    write_oversized_files(directory)
    rows = "".join(f"w{number},accept\n" for number in range(1_000_000))
    (directory / "many-terms.csv").write_text(f"term,decision\n{rows}")
    write_sparse_file(directory / "huge-list.csv", b"term,decision\n")


def list_term_list_cases(directory: Path) -> dict[str, tuple[list[str], str]]:
    commands = [["suggest", "--source=sample"], ["export"], ["trend", "--source=sample", "--terms"]]
    return {
        f"{name} to {command[0]}": ([*command, str(directory / name)], expected)
        for name, expected in TERM_LIST_MESSAGES.items()
        for command in commands
    }


def main(pattern: str = "") -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    print("| input | refused by name | CPU seconds | peak MB |\n|---|---|---|---|")
    failure_count = 0
    with tempfile.TemporaryDirectory() as directory:
        os.environ["RELSETS_HOME"] = f"{directory}/home"
        with ProcessPoolExecutor(1) as executor:  # a child's peak memory starts at its parent's
            executor.submit(write_inputs, Path(directory)).result()
        files = {
            name: (["index", "a", f"{directory}/{name}"], expected)
            for name, expected in EXPECTED_MESSAGES.items()
        }
        cases = OVERSIZED_OPTIONS | files | list_term_list_cases(Path(directory))
        for name, (arguments, expected) in cases.items():
            if not re.search(pattern, name):
                continue
            stderr, seconds, megabytes = measure_refusal(arguments)
            failure_count += expected not in stderr
            verdict = "yes" if expected in stderr else "no"
            print(f"| {name} | {verdict} | {seconds:.1f} | {megabytes:.0f} |", flush=True)
    sys.exit(failure_count > 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
