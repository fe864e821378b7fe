"""Nightly tracking through every kind of interruption, with a real server."""

import json
import os
import signal
import sqlite3
import threading
from contextlib import closing, suppress
from datetime import UTC, date, datetime, time, timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo

import psutil
import pytest
import requests
from prefect.client.schemas.objects import DeploymentSchedule
from support.corpora import write_file
from support.news import MERGER, RECALL, make_background_news, make_stories, write_watchlist
from support.serving import SHUTDOWN_LIMIT_SECONDS, ServeProcess, wait_for_exit
from support.site import StubResponse

import relsets
from relsets.deployments.recovery import iterate_past_slots

FIRST_NIGHT, SECOND_NIGHT = date(2020, 5, 20), date(2020, 6, 15)
LAST_NIGHT = date(2020, 6, 16)
STOPPED_DAY_COUNT = 2
FEED = """<rss version="2.0"><channel><title>News</title><item>
<guid isPermaLink="false">1</guid><title>Fog</title>
<description>The fog is by the harbour.</description>
<pubDate>Wed, 01 Jan 2020 08:00:00 GMT</pubDate></item></channel></rss>"""


class BlockingFeed:
    """A feed that can hold a run in the middle of its corpus refresh."""

    def __init__(self):
        self.is_requested, self.is_open = threading.Event(), threading.Event()
        self.is_open.set()

    def __call__(self, request):
        self.is_requested.set()
        self.is_open.wait()
        return StubResponse(FEED, headers={"Content-Type": "application/rss+xml"})

    def block_requests(self):
        self.is_open.clear()
        self.is_requested.clear()


def interrupt_server(server, feed, signal_number):
    server.wait_until(feed.is_requested.is_set)
    processes = server.list_processes()
    assert len(processes) >= 4  # serve, the server, the runner and the flow run
    # A signal to the process group, as from Ctrl-C, therefore equals one to `serve` alone.
    assert [item for item in processes if os.getpgid(item.pid) == server.process.pid] == [
        processes[0]
    ]
    # systemd sends SIGTERM to the whole cgroup. `ServeProcess.stop` sends it to `serve` alone.
    for process in processes if signal_number == signal.SIGTERM else processes[:1]:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal_number)
    assert wait_for_exit(processes, SHUTDOWN_LIMIT_SECONDS) == []
    assert server.process.wait() == (-signal.SIGKILL if signal_number == signal.SIGKILL else 0)
    feed.is_requested.clear()


def assert_generated_credential_is_refused(server):
    generated = (server.home / "prefect" / "credential").read_text().strip()
    assert server.request("GET", "admin/version").status_code == 200
    response = requests.get(f"{server.url}/api/admin/version", auth=tuple(generated.split(":")))
    assert response.status_code == 401


def assert_dead_server_stops_serve(server):
    processes = server.list_processes()
    next(item for item in processes if "relsets.deployments.server_app" in item.cmdline()).kill()
    assert wait_for_exit(processes, timeout_seconds=30) == []
    assert server.process.wait() == 1
    assert "error: the Prefect server (see " in server.read_log()


def simulate_long_stop(server):
    """Also hold the slot with no run, as a server that lost its leases leaves it."""
    stop_time = datetime.now(UTC) - timedelta(STOPPED_DAY_COUNT)
    with closing(sqlite3.connect(server.home / "prefect" / "prefect.db")) as database, database:
        timestamp = f"{stop_time:%Y-%m-%d %H:%M:%S.%f}"
        database.execute("update deployment_schedule set created = ?1, updated = ?1", [timestamp])
        assert database.execute("update concurrency_limit_v2 set active_slots = 2").rowcount == 1


@pytest.fixture
def feed():
    feed = BlockingFeed()
    yield feed
    feed.is_open.set()


def test_every_night_is_stored_once_through_interruptions(tmp_path, serve, feed):
    site, webhook = serve({"/feed.xml": feed}), serve({"/": ""})
    rows = make_background_news() + make_stories("acme", RECALL, date(2020, 5, 10), 30, 2)
    rows += make_stories("globex", MERGER, date(2020, 6, 5), 20, 2)
    relsets.index("news", write_file(tmp_path / "news.jsonl", rows), f"{site.url}/feed.xml")
    sets = [{"seeds": ["acme"], "refresh": True}, "globex"]
    path = write_watchlist(tmp_path, *sets, text=f'[alerts]\nwebhook = "{webhook.url}"')
    last_slot = datetime.now(UTC) - timedelta(hours=12)  # so that no slot falls within the test
    cron = f"0 {last_slot.hour} * * *"
    server = ServeProcess(tmp_path, str(path), "--cron", cron, "--timezone", "UTC")
    server.environment["PREFECT_SERVER_REGISTER_BLOCKS_ON_START"] = "false"  # saves seconds

    def schedule_night(day):
        return server.create_run("track/nightly", datetime.combine(day, time(3), UTC))

    def wait_for_completed_runs(run_count):
        server.wait_until(lambda: len(server.list_runs("COMPLETED", "FAILED")) >= run_count)
        assert server.list_runs("FAILED") == []

    try:
        server.start()
        feed.block_requests()
        schedule_night(FIRST_NIGHT)
        interrupt_server(server, feed, signal.SIGKILL)
        server.start()
        interrupt_server(server, feed, signal.SIGTERM)  # the night's rerun
        feed.is_open.set()
        # A shell that exports the server's URL for other commands can restart it too.
        server.start(PREFECT_API_URL=f"{server.url}/api")
        wait_for_completed_runs(1)

        feed.block_requests()
        schedule_night(SECOND_NIGHT)
        interrupt_server(server, feed, signal.SIGINT)
        feed.is_open.set()
        simulate_long_stop(server)
        server.start(PREFECT_SERVER_API_AUTH_STRING="user:configured")
        assert_generated_credential_is_refused(server)
        schedule_night(LAST_NIGHT)
        wait_for_completed_runs(3 + STOPPED_DAY_COUNT)
        assert len(server.list_runs("CRASHED")) == 3
        assert server.list_runs("PENDING", "RUNNING", "CANCELLED") == []
        run_days = [run["expected_start_time"][:10] for run in server.list_runs("COMPLETED")]
        assert_dead_server_stops_serve(server)
    finally:
        server.stop()

    missed_days = [last_slot.date() - timedelta(age) for age in range(STOPPED_DAY_COUNT)]
    expected_days = sorted([FIRST_NIGHT, SECOND_NIGHT, LAST_NIGHT, *missed_days])
    assert sorted(run_days) == [str(day) for day in expected_days]
    assert run_days[-2:] == sorted(run_days)[-2:]  # oldest first
    stored = relsets.query("select as_of, set_name from stored.observations order by all")
    assert stored.rows() == [(day, name) for day in expected_days for name in ("acme", "globex")]
    posts = [json.loads(request.body)["alerts"] for request in webhook.requests]
    assert [[(alert["set_name"], alert["as_of"]) for alert in post] for post in posts] == [
        [("acme", "2020-05-20")],
        [("globex", "2020-06-15")],
    ]
    assert list(server.user_directory.iterdir()) == []


@pytest.mark.parametrize(
    ("cron", "is_active", "expected_count"),
    [
        ("0 3 * * *", True, 365),
        ("30 2 * * *", True, 365),  # 02:30 is skipped once and repeated once in this zone
        ("0 0 * * *", True, 365),
        ("* * * * *", True, 366),
        ("0 3 * * mon", True, 52),
        ("0 3 * * *", False, 0),
    ],
)
def test_a_stop_of_a_year_has_one_slot_per_scheduled_day(cron, is_active, expected_count):
    zone = ZoneInfo("Europe/Paris")
    schedule = DeploymentSchedule(
        id=uuid4(),
        schedule={"cron": cron, "timezone": zone.key},
        active=is_active,
        updated=datetime(2024, 12, 31, 12, tzinfo=zone),
    )
    slots = list(iterate_past_slots(schedule, datetime(2025, 12, 31, 12, tzinfo=zone)))
    assert len({slot.astimezone(zone).date() for slot in slots}) == len(slots) == expected_count
