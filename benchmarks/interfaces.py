"""Every command's time and peak memory, through the CLI, Python and a deployment.

    python benchmarks/interfaces.py SHARED [--sizes small large tenfold] [--home DIRECTORY]
        [--interfaces cli python deployment] [--jobs trend ...] [--skip index ...]

Small is the sample, or 3,000 reviews. Large is the encyclopedia, the headlines or the car reviews,
and tenfold is ten perturbed copies of each.

The CLI is timed as a whole process, Python as the first call in a new process, and a deployment
from its submission to `relsets serve` until it has completed. `in_tasks` is the share of a flow
run, from its start to its end, during which a task run was active.
Memory is that of the largest process; on Linux a child's figure is at least this script's own.
Corpora and sentiment lexicons are built before the timing.
With `--home`, that home's corpora are reused, and missing ones are added to it. Needs Linux.
"""

import json
import os
import re
import resource
import socket
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl
import psutil
import requests
from interface_jobs import PREREQUISITES, SIZES, Inputs, Job, generate_jobs
from measuring import create_argument_parser, measure_command

from relsets.cli.output import print_rows
from relsets.corpus.generations import list_corpus_names
from relsets.option_names import DEPLOYMENT_RUN_VARIABLE
from relsets.server_access import get_credential_path

INTERFACES = ("cli", "python", "deployment")
SHARED_HOME_DIRECTORIES = ("corpora", "cache/term_spaces", "cache/lexicons")
POLL_SECONDS = 0.25
TASK_EVENT_DELAY_SECONDS = 6  # the server records task runs from events, in batches
SENTIMENT_COMMANDS = ("lexicon", "aspects", "sentiment", "evaluate-sentiment")
PYTHON_FUNCTIONS = {
    "sql": "query",
    "concordance": "get_concordance",
    "trend": "compute_trend",
    "keyness": "compute_keyness",
    "aspects": "score_aspects",
    "suggest": "suggest_terms",
    "export": "export_terms",
}
PYTHON_PROGRAM = """
import json, resource, sys, time
import relsets
name, arguments, options = json.loads(sys.argv[1])
started = time.perf_counter()
getattr(relsets, name)(*arguments, **options)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
"""
# For each command that has a deployment, the form's fields for its arguments.
FORM_FIELDS = {
    "index": lambda name, *inputs: {"name": name, "inputs": inputs},
    "expand": lambda *seeds: {"seeds": seeds},
    "suggest": lambda path: {"term_list": path},
    "evaluate": lambda sets: {"gold": sets},
    "sentiment": lambda *files: {"files": files},
    "evaluate-sentiment": lambda path: {"file": path},
    "lexicon": dict,
    "track": lambda watchlist: {"watchlist": watchlist},
} | dict.fromkeys(["concordance", "trend", "keyness", "aspects"], lambda *terms: {"terms": terms})


class Measurement(NamedTuple):
    seconds: float
    gigabytes: float
    flow_run: dict | None = None


def measure_cli_command(job: Job) -> Measurement:
    command = ["expand", "--batch"] if job.command == "expand-batch" else [job.command]
    options = [
        f"--{name}={item}"
        for name, value in job.options.items()
        for item in (value if isinstance(value, list) else [value])
    ]
    measurement = measure_command(*command, *job.arguments, *options)
    return Measurement(measurement.seconds, measurement.gigabytes)


def measure_python_call(job: Job) -> Measurement:
    name = PYTHON_FUNCTIONS.get(job.command, job.command.replace("-", "_"))
    call = json.dumps([name, job.arguments, job.options], default=str)
    command = [sys.executable, "-c", PYTHON_PROGRAM, call]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode:
        sys.exit(f"relsets.{name} failed: {process.stderr}")
    return Measurement(*map(float, process.stdout.split()[-2:]))


def send_api_request(method: str, url: str, body: object = None):
    """Return the response's JSON. Retries on 503, which Prefect returns while SQLite is locked."""
    auth = tuple(get_credential_path().read_text().strip().split(":", 1))
    while (response := requests.request(method, url, json=body, auth=auth)).status_code == 503:
        time.sleep(0.25)
    if not response.ok:
        sys.exit(f"{url} failed: {response.text}")
    return response.json()


def read_peak_gigabytes(run_id: str) -> float:
    """Return the peak memory so far of the largest live process of a deployment's run."""
    kilobytes = [0]
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, OSError):
            if process.environ().get(DEPLOYMENT_RUN_VARIABLE) == run_id:
                status = Path(f"/proc/{process.pid}/status").read_text()
                kilobytes += map(int, re.findall(r"VmHWM:\s*(\d+)", status))
    return max(kilobytes) / 1e6


def measure_deployment_run(api_url: str, job: Job) -> Measurement:
    name = f"{job.command}/{'nightly' if job.command == 'track' else 'ad-hoc'}"
    deployment = send_api_request("GET", f"{api_url}/deployments/name/{name}")["id"]
    options = FORM_FIELDS[job.command](*map(str, job.arguments)) | job.options
    body = {"parameters": {"options": options}}
    started, gigabytes = time.perf_counter(), 0.0
    run = send_api_request("POST", f"{api_url}/deployments/{deployment}/create_flow_run", body)
    while run["state_type"] != "COMPLETED":
        if run["state_type"] in ("FAILED", "CRASHED"):
            sys.exit(f"{name} failed: {run['state']['message']}")
        time.sleep(POLL_SECONDS)
        gigabytes = max(gigabytes, read_peak_gigabytes(run["id"]))
        run = send_api_request("GET", f"{api_url}/flow_runs/{run['id']}")
    return Measurement(time.perf_counter() - started, gigabytes, run)


def get_time_range(run: dict) -> tuple[float, float]:
    start, end = (datetime.fromisoformat(run[name]) for name in ("start_time", "end_time"))
    return start.timestamp(), end.timestamp()


def measure_task_coverage(api_url: str, flow_run: dict) -> float:
    body = {"flow_runs": {"id": {"any_": [flow_run["id"]]}}}
    task_runs: list[dict] = []
    while page := send_api_request(
        "POST", f"{api_url}/task_runs/filter", body | {"offset": len(task_runs)}
    ):
        task_runs += page
    flow_start, flow_end = get_time_range(flow_run)
    covered_seconds, covered_until = 0.0, flow_start
    for start, end in sorted(get_time_range(run) for run in task_runs if run["end_time"]):
        covered_seconds += max(end - max(start, covered_until), 0)
        covered_until = max(covered_until, end)
    return covered_seconds / (flow_end - flow_start)


@contextmanager
def start_server() -> Iterator[str]:
    """Yield the API's URL, once every deployment exists."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    api_url, devnull = f"http://127.0.0.1:{port}/api", subprocess.DEVNULL
    serve = [sys.executable, "-m", "relsets", "serve", "--port", str(port)]
    with subprocess.Popen(serve, stdout=devnull, stderr=devnull) as process:
        try:
            while process.poll() is None:
                with suppress(requests.ConnectionError, FileNotFoundError):
                    if send_api_request("POST", f"{api_url}/deployments/count") >= len(FORM_FIELDS):
                        break
                time.sleep(POLL_SECONDS)
            else:
                sys.exit("relsets serve failed")
            yield api_url
        finally:
            process.terminate()


def select_jobs(inputs: Inputs, interface: str, arguments: Namespace) -> list[Job]:
    jobs = list(generate_jobs(inputs, interface))
    all_names = {job.name for job in jobs}
    if unknown_names := {*arguments.jobs, *arguments.skip} - all_names:
        sys.exit(f"there is no job {min(unknown_names)}: choose from {' '.join(sorted(all_names))}")
    names = set(arguments.jobs or all_names)
    names |= {PREREQUISITES.get(name, name) for name in names}
    return [
        job
        for job in jobs
        if job.name in names
        and {job.name, PREREQUISITES.get(job.name)}.isdisjoint(arguments.skip)
        and (interface != "deployment" or job.command in FORM_FIELDS)
    ]


def prepare_inputs(jobs: list[Job], inputs: Inputs) -> list[Job]:
    """Build what `jobs` read, and return them with all of their arguments."""
    for job in jobs:
        if job.name in ("track", "sources"):
            inputs.ensure_corpus(inputs.get_corpus_name("news" if job.name == "track" else "wiki"))
        elif job.corpus_name:
            inputs.ensure_corpus(job.corpus_name)
    if any(job.command in SENTIMENT_COMMANDS for job in jobs):
        measure_command("lexicon", "--source", inputs.get_corpus_name("reviews"), "--top=1")
    return [
        replace(job, arguments=[*job.arguments, inputs.ensure_documents("wiki")])
        if job.name == "index"
        else job
        for job in jobs
    ]


def measure_jobs(jobs: list[Job], measure: Callable[[Job], Measurement]) -> Iterator[dict]:
    for job in jobs:
        cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        seconds, gigabytes, flow_run = measure(job)
        cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_seconds
        cpu_note = f", {cpu_seconds:.1f} s of CPU" if cpu_seconds else ""  # none for a deployment
        print(f"{job.name}: {seconds:.1f} s, {gigabytes:.2f} GB{cpu_note}", file=sys.stderr)
        row = {"job": job.name, "s": round(seconds, 1), "GB": round(gigabytes, 2)}
        yield row | ({"flow_run": flow_run} if flow_run else {})


def link_home(home: Path, shared_home: Path) -> None:
    """Create a home that has a history of its own, and the corpora of `shared_home`."""
    for name in SHARED_HOME_DIRECTORIES:
        for directory in (shared_home / name, (home / name).parent):
            directory.mkdir(parents=True, exist_ok=True)
        (home / name).symlink_to(shared_home.resolve() / name)
    os.environ["RELSETS_HOME"] = str(home)


def measure_interface(inputs: Inputs, interface: str, arguments: Namespace) -> list[dict]:
    print(f"# {inputs.size}, {interface}", file=sys.stderr)
    jobs = prepare_inputs(select_jobs(inputs, interface, arguments), inputs)
    with ExitStack() as stack:
        measure = measure_cli_command if interface == "cli" else measure_python_call
        if interface == "deployment":
            api_url = stack.enter_context(start_server())
            measure = partial(measure_deployment_run, api_url)
        for job in jobs:
            if job.name == "index":
                stack.callback(remove_corpus, job.arguments[0])
        rows = [row | {"interface": interface} for row in measure_jobs(jobs, measure)]
        if interface == "deployment":
            time.sleep(TASK_EVENT_DELAY_SECONDS)
            for row in rows:
                row["in_tasks"] = round(measure_task_coverage(api_url, row.pop("flow_run")), 2)
        return rows


def remove_corpus(name: str) -> None:
    if name in list_corpus_names():
        measure_command("remove", name)


def main(arguments: Namespace, work_directory: Path) -> None:
    link_home(work_directory / "home", arguments.home or work_directory / "shared-home")
    for size in arguments.sizes:
        (work_directory / size).mkdir()
        inputs = Inputs(size, arguments.shared.resolve() / "data", work_directory / size)
        rows = [
            row
            for interface in arguments.interfaces
            for row in measure_interface(inputs, interface, arguments)
        ]
        table = pl.DataFrame(rows, infer_schema_length=None).pivot("interface", index="job")
        table = table.select(column for column in table if column.count())
        print_rows(table.rename({"job": size}), "table")


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES[:2])
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--jobs", nargs="+", default=[], help="run only these")
    parser.add_argument("--skip", nargs="+", default=[], help="run all but these")
    parser.add_argument("--home", type=Path, help="a home with the corpora wiki, news and reviews")
    arguments = parser.parse_args()
    # Staged files are renamed into the linked directories, so both need one file system.
    with tempfile.TemporaryDirectory(dir=arguments.home and arguments.home.parent) as temporary:
        main(arguments, Path(temporary).resolve())
