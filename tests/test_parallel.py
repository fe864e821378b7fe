"""Parsing on several processes, and on a Dask cluster of two on loopback."""

import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest
from loky.reusable_executor import _ReusablePoolExecutor
from support import warc
from support.corpora import read_corpus_documents, write_file
from support.serving import wait_for_exit

import relsets
from relsets import dask_pool, parallel
from relsets.errors import RelsetsError, SourceError
from relsets.readers import markup


@pytest.fixture
def check_parallel_index(tmp_path, monkeypatch):
    """Index a directory and a WARC file serially, to compare with many small batches."""
    pages = [f"<h1>Page {n}</h1><ul><li>oak {n}<li><a href={n + 1}.html>elm</a>" for n in range(60)]
    for n, page in enumerate(pages[:30]):
        write_file(tmp_path / "in" / f"{n}.html", page)
    records = (
        warc.build_response(f"http://a.test/{n}", page.encode()) for n, page in enumerate(pages)
    )
    write_file(tmp_path / "in" / "crawl.warc", b"".join(records))
    relsets.index("serial", tmp_path / "in")

    def check_workers():
        monkeypatch.setattr(markup, "BATCH_BYTES", 2_500)
        assert relsets.index("parallel", tmp_path / "in")["documents"].item() == 90
        assert read_corpus_documents("parallel").equals(read_corpus_documents("serial"))

    return check_workers


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A client of a scheduler that has no workers yet."""
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with (
        distributed.LocalCluster(n_workers=0, **local) as scheduler,
        distributed.Client(scheduler, set_as_default=False) as client,
    ):
        monkeypatch.setenv("RELSETS_DASK_ADDRESS", scheduler.scheduler_address)
        yield client


def test_processes_give_the_same_documents(check_parallel_index, monkeypatch):
    futures, submit = [], _ReusablePoolExecutor.submit

    def record_submission(*arguments):
        futures.append(submit(*arguments))
        return futures[-1]

    monkeypatch.setattr(_ReusablePoolExecutor, "submit", record_submission)
    check_parallel_index()
    assert len(futures) >= parallel.MIN_PARALLEL_BATCHES


def test_only_enough_batches_start_worker_processes():
    def get_process_ids(batch_count):
        results = list(
            parallel.map_batches_in_parallel(lambda batch: (batch, os.getpid()), range(batch_count))
        )
        assert [batch for batch, _ in results] == list(range(batch_count))
        return {process_id for _, process_id in results}

    assert get_process_ids(parallel.MIN_PARALLEL_BATCHES - 1) == {os.getpid()}
    assert os.getpid() not in get_process_ids(20)


def test_workers_name_form_fields_and_exit_with_a_killed_parent():
    script = """
import sys
from relsets.option_names import format_option_name
from relsets.parallel import map_batches_in_parallel
print(*set(map_batches_in_parallel(format_option_name, ["date_column"] * 4)), flush=True)
sys.stdin.read()
"""
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env=os.environ | {"PREFECT__FLOW_RUN_ID": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as parent:
        assert parent.stdout.readline() == "Date Column\n"
        children = psutil.Process(parent.pid).children()
        assert any("LokyProcess" in " ".join(child.cmdline()) for child in children)
        parent.kill()
    assert wait_for_exit(children, timeout_seconds=30) == []


def test_a_killed_process_gives_a_one_line_error():
    with pytest.raises(RelsetsError, match="a worker process was killed"):
        list(parallel.map_batches_in_parallel(signal.raise_signal, [signal.SIGKILL] * 4))


def test_a_cluster_that_loses_a_worker_gives_the_same_documents(
    cluster, check_parallel_index, tmp_path
):
    from distributed import WorkerPlugin

    class DieOnThirdBatch(WorkerPlugin):
        started_count = 0

        def transition(self, key, start, finish, **_):
            self.started_count += finish == "executing"
            if self.started_count == 3:
                (tmp_path / "killed").open("x").close()  # only the first to get here dies
                os.kill(os.getpid(), signal.SIGKILL)

    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler.address]
    command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
    processes = [subprocess.Popen([*command, f"--local-directory={tmp_path}"]) for _ in range(2)]
    try:
        cluster.wait_for_workers(2, timeout=120)
        cluster.register_plugin(DieOnThirdBatch())
        check_parallel_index()
        assert {process.poll() for process in processes} == {None, -signal.SIGKILL}
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_with_no_workers_gives_a_one_line_error(cluster, monkeypatch):
    monkeypatch.setattr(dask_pool, "WORKER_WAIT_SECONDS", 0.2)
    with pytest.raises(SourceError, match="has no workers"):
        list(parallel.map_batches_in_parallel(str, range(9)))


def test_a_cluster_that_stops_gives_a_one_line_error(cluster, monkeypatch):
    monkeypatch.setattr(dask_pool, "CLUSTER_TIMEOUT_SECONDS", 2)
    monkeypatch.setattr(parallel, "WORKER_POLL_SECONDS", 2)
    cluster.cluster.scale(1)

    def generate_batches():
        yield from range(5)
        cluster.cluster.close()
        yield from range(5)

    with pytest.raises(SourceError, match="stopped answering"):
        list(parallel.map_batches_in_parallel(str, generate_batches()))


def test_a_cluster_that_does_not_answer_gives_a_one_line_error(monkeypatch):
    pytest.importorskip("distributed", reason="needs the dask extra")
    monkeypatch.setattr(dask_pool, "CLUSTER_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RELSETS_DASK_ADDRESS", f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(SourceError, match="does not answer"):
            list(parallel.map_batches_in_parallel(str, range(9)))
