"""Tasks outside a flow run. tests/deployments/test_serve.py runs them on a server."""

import threading

import pytest

from relsets.tasks.base import configure_task, task


def test_map_streams_results_and_exceptions_in_order():
    calls = []

    @task
    def compute_quotient(divisor, *, dividend):
        calls.append(divisor)
        return dividend // divisor

    results = compute_quotient.map([1, 0, 3], dividend=6)
    assert (next(results), calls) == (6, [1])
    assert [type(next(results)), *results] == [ZeroDivisionError, 2]


def test_map_runs_max_concurrency_items_at_once():
    barrier = threading.Barrier(3, timeout=60)

    @configure_task(max_concurrency=3)
    def wait_for_others(item):
        barrier.wait()
        return item

    items = iter(range(9))
    results = wait_for_others.with_run_name("wait").map(items)
    assert [next(results) for _ in range(6)] == [0, 1, 2, 3, 4, 5]
    assert list(items) == [6, 7, 8]


def test_map_rejects_iterables_of_different_lengths():
    with pytest.raises(ValueError, match="shorter"):
        list(task(pow).map([1, 2], [1]))
