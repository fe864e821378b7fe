"""Loading and querying a real OpenSearch from a Dask cluster of two worker processes."""

import json
import os
import signal
from base64 import b64encode
from contextlib import contextmanager

import pytest
from support import servers
from support.corpora import write_file
from support.documents import configure_source, open_test_source
from support.headlines import AIRLINES, CLASSES, CROPS, CURRENCIES, make_headlines
from support.news import make_background_news, write_watchlist
from support.site import StubResponse, StubServer, proxy_to

import relsets
from relsets import dask_pool
from relsets.backends.cluster_access import may_use_cluster
from relsets.errors import SourceError
from relsets.options.expand import ExpandOptions
from relsets.parallel import SINGLE_THREAD_ENVIRONMENT, map_batches_in_parallel
from relsets.settings import Settings
from relsets.tasks.parallel_expansion import Placement, select_placements

PASSWORD = "correct-horse"
AUTHORIZATION = f"Basic {b64encode(f'reader:{PASSWORD}'.encode()).decode()}"
VARIABLE_COLUMNS = ["run_id", "previous_run_id", "evaluation_id", "evaluated_at"]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Workers whose own home is unusable, and whose own settings are invalid."""
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=tmp_path_factory.mktemp("workers"),
            env={"RELSETS_HOME": f"{os.devnull}/home", "RELSETS_MAX_CONNECTIONS": "0"}
            | SINGLE_THREAD_ENVIRONMENT,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def proxy():
    """The source `cluster`, behind a proxy that requires a password."""
    forward = proxy_to(servers.start_opensearch())

    def handle_request(request):
        is_authorized = request.headers["Authorization"] == AUTHORIZATION
        return forward(request) if is_authorized else StubResponse("{}", 401)

    with StubServer({"*": handle_request}) as site:
        servers.configure_opensearch(url=site.url, username="reader", password=PASSWORD)
        yield site


@pytest.fixture
def use_cluster(client, proxy, monkeypatch):
    @contextmanager
    def use_cluster(*, kills_worker):
        """Fail unless a worker is busy while a request for documents is in progress."""
        client.wait_for_workers(2, timeout=120)
        process_ids, busy_workers = client.run(os.getpid), []

        def record_busy_worker(request):
            if request.path.endswith(("_bulk", "_msearch")) and not busy_workers:
                busy_workers.extend(worker for worker, keys in client.processing().items() if keys)
                if kills_worker:
                    os.kill(process_ids[busy_workers[0]], signal.SIGKILL)

        with monkeypatch.context() as patch:
            patch.setenv("RELSETS_DASK_ADDRESS", client.scheduler.address)
            patch.setattr(proxy, "fault", record_busy_worker)
            yield
        assert busy_workers

    return use_cluster


def drop_variable_columns(frame):
    return frame.drop(VARIABLE_COLUMNS, strict=False)


def test_a_batch_and_an_evaluation_survive_a_killed_worker_with_equal_results(
    use_cluster, tmp_path, cli, caplog, monkeypatch
):
    monkeypatch.setattr("relsets.backends.opensearch_load.BATCH_BYTES", 10_000)
    rows = [{"text": text} for text in make_headlines(count_per_term=10)]
    with use_cluster(kills_worker=True):
        relsets.index("news", write_file(tmp_path / "news.jsonl", rows), into="cluster")
    assert open_test_source("cluster").get_size() == len(rows)
    seeds = [CURRENCIES[:2], AIRLINES[:2], [*CROPS[:2], "unobtainium"], ["unobtainium"]]
    batch = write_file(tmp_path / "batch.jsonl", [{"seeds": terms} for terms in seeds])
    gold = write_file(
        tmp_path / "gold.jsonl",
        [
            {"name": name, "seeds": terms[start : start + 2], "members": terms}
            for name, terms in list(CLASSES.items())[:2]
            for start in (0, 2)
        ],
    )

    def run_batch(*options):
        caplog.clear()
        result = cli(
            "expand", "--batch", batch, "--source=cluster", "--format=json", "--top=5", *options
        )
        warnings = [record.getMessage() for record in caplog.records if record.name == "relsets"]
        return [record | {"run_id": None} for record in result.records], warnings

    records, warnings = run_batch()
    assert [record["status"] == "failed" for record in records] == [False, False, False, True]
    assert any(record["terms"] for record in records)
    assert any("unobtainium" in warning for warning in warnings)
    scores = drop_variable_columns(relsets.evaluate(gold, source="cluster", top=5))
    with use_cluster(kills_worker=True):
        assert run_batch() == (records, warnings)
    with use_cluster(kills_worker=False):
        assert drop_variable_columns(relsets.evaluate(gold, source="cluster", top=5)).equals(scores)
        run_batch("--max-requests=2")
    latest = relsets.query("select error, request_count from runs order by started_at desc limit 4")
    assert all("cap of 2 requests" in error and count == 2 for error, count in latest.rows())


def test_a_backfill_gives_equal_results(use_cluster, tmp_path):
    relsets.index("news", write_file(tmp_path / "n.jsonl", make_background_news()), into="cluster")
    watchlist = write_watchlist(
        tmp_path, {"seeds": ["acme"], "window": 30, "pages": 30}, source="cluster"
    )
    months = {"since": "2020-02-01", "until": "2020-06-30", "every": "month"}
    expected = drop_variable_columns(relsets.track(watchlist, **months))
    assert expected.height > 3
    assert {"failed", "thin"}.isdisjoint(expected["status"])
    with use_cluster(kills_worker=False):
        assert drop_variable_columns(relsets.track(watchlist, **months)).equals(expected)


def test_a_worker_gets_only_the_credentials_that_it_needs_and_logs_none(client, monkeypatch):
    for name, password in [("used", PASSWORD), ("unused", "other")]:
        configure_source(
            name, kind="opensearch", url="http://127.0.0.1", index="a", password=password
        )
    monkeypatch.setenv("RELSETS_DASK_ADDRESS", client.scheduler.address)
    monkeypatch.setenv("RELSETS_REQUEST_SECONDS", "7")
    settings, *_ = map_batches_in_parallel(lambda _: Settings(), range(4), source_names=["used"])
    assert (settings.request_seconds, set(settings.sources)) == (7, {"used", "wikipedia"})
    assert settings.sources["used"].password.get_secret_value() == PASSWORD

    monkeypatch.setattr(dask_pool, "_get_version", lambda: "0.0.1")
    with pytest.raises(SourceError, match=r"this machine has 0\.0\.1: install the same version"):
        list(map_batches_in_parallel(PASSWORD.count, "abcd", source_names=["used"]))
    logs = json.dumps(client.get_worker_logs())
    assert "Compute Failed" in logs
    assert PASSWORD not in logs


@pytest.mark.parametrize(
    ("dask_address", "fields", "reason"),
    [
        ("tcp://scheduler.test:8786", {}, None),
        ("tls://scheduler.test:8786", {"key": "secret"}, None),
        ("127.0.0.1:8786", {"url": "http://localhost:9200", "username": "reader"}, None),
        ("tcp://scheduler.test:8786", {"key": "secret"}, "would be sent unencrypted"),
        ("scheduler.test:8786", {"username": "reader"}, "would be sent unencrypted"),
        ("tls://scheduler.test:8786", {"url": "http://localhost:9200"}, "a loopback address"),
        ("tcp://127.0.0.1:8786", {"requests_per_minute": 60}, "requests_per_minute"),
    ],
)
def test_a_source_stays_on_this_machine_if_workers_cannot_use_it_safely(
    monkeypatch, caplog, dask_address, fields, reason
):
    configure_source("big", **{"kind": "opensearch", "url": "http://a.test", "index": "a"} | fields)
    monkeypatch.setenv("RELSETS_DASK_ADDRESS", dask_address)
    assert may_use_cluster(["big"]) == (reason is None)
    assert reason in caplog.text if reason else not caplog.text


def test_only_requests_that_read_nothing_but_opensearch_use_the_cluster(monkeypatch):
    configure_source("big", kind="opensearch", url="http://a.test", index="a")
    variants = [{}, {"count_source": "wikipedia"}, {"source": "big,sample"}, {"model": True}]
    requests = [ExpandOptions(**{"seeds": ["tin"], "source": "big"} | item) for item in variants]
    assert select_placements(requests) == [Placement.CALLER] * 4
    monkeypatch.setenv("RELSETS_DASK_ADDRESS", "tcp://scheduler.test:8786")
    assert select_placements(requests) == [Placement.CLUSTER, *[Placement.CALLER] * 3]
