"""The task runs of an expansion on a Prefect server. test_task_graph.py runs this file."""

import time

import pytest
from prefect import flow, get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.context import get_run_context
from prefect.testing.utilities import prefect_test_harness

from relsets.backends.local import LocalCorpus
from relsets.errors import SourceError
from relsets.flows import retrieve
from relsets.flows.expand import run_expansion, run_expansions
from relsets.options.expand import ExpandOptions
from relsets.tasks.base import task
from relsets.web.errors import TransientSourceError


def make_options(*seeds, **options):
    return ExpandOptions(seeds=list(seeds), source="sample", **options)


@pytest.fixture(scope="module")
def run_in_flow():
    """Return a function that gives a callable's result and its task runs' (name, state) pairs."""

    def read_task_runs(flow_run_id):
        deadline = time.monotonic() + 120  # the server stores task runs asynchronously, in order
        with get_client(sync_client=True) as client:
            while time.monotonic() < deadline:
                runs = client.read_task_runs(
                    flow_run_filter=FlowRunFilter(id={"any_": [flow_run_id]})
                )
                if any(run.name == "last" for run in runs) and all(
                    run.state.is_final() for run in runs
                ):
                    return [
                        (run.name, run.state_name)
                        for run in sorted(runs, key=lambda run: run.start_time)
                    ]
                time.sleep(0.2)
        raise TimeoutError(f"the task runs of {flow_run_id} were not stored")

    def run_in_flow(function):
        outputs = []

        @flow
        def call_function():
            outputs.append(function())
            task(lambda: None).with_run_name("last")()
            return get_run_context().flow_run.id

        task_runs = read_task_runs(call_function())
        return outputs[0], task_runs[:-1]

    with prefect_test_harness(server_startup_timeout=180):
        yield run_in_flow


def test_each_step_is_a_task_run_and_only_transient_errors_are_retried(run_in_flow, monkeypatch):
    errors, fetch = [TransientSourceError("HTTP 503")], LocalCorpus.fetch

    def fetch_after_errors(source, urls):
        if errors:
            raise errors.pop()
        return fetch(source, urls)

    monkeypatch.setattr(LocalCorpus, "fetch", fetch_after_errors)
    fetch_task = retrieve.fetch_and_parse_pages.with_options(retry_delay_seconds=0)
    monkeypatch.setattr(retrieve, "fetch_and_parse_pages", fetch_task)
    options = make_options("toyota", "ford", pages=10)
    expansion, task_runs = run_in_flow(lambda: run_expansion(options))
    assert "Honda" in expansion.terms["term"]
    assert {state for _, state in task_runs} == {"Completed"}
    assert [name.rpartition("-")[0] for name, _ in task_runs][2:9] == [
        "build_seed_queries",
        "search_pages",
        "fetch_and_parse_pages",
        "tokenize_pages",
        "generate_sibling_candidates",
        "compute_sibling_features",
        "score_siblings",
    ]

    errors.append(SourceError("HTTP 403"))
    expansion, _ = run_in_flow(lambda: run_expansion(options))
    assert str(expansion.error) == "HTTP 403"


def test_a_batch_has_a_named_task_run_per_line_and_a_failed_line_is_failed(run_in_flow):
    requests = [make_options("zzyzx"), make_options("toyota", "ford", name="{cars}")]
    expansions, task_runs = run_in_flow(lambda: list(run_expansions(requests)))
    assert [expansion.status for expansion in expansions] == ["failed", "ok"]
    assert task_runs == [("expand zzyzx", "Failed"), ("expand {cars}", "Completed")]
