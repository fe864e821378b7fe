"""The page cache."""

import zlib
from datetime import date, timedelta

import pytest
from support.fetching import as_text, fetch_outcomes
from support.site import StubResponse, build_page, build_redirect

from relsets.errors import BudgetExceededError
from relsets.request_context import RequestContext
from relsets.web.downloads import delete_cached_downloads

pytestmark = pytest.mark.usefixtures("quick_retries")


def test_a_cached_page_is_reused_today_and_revalidated_tomorrow(serve):
    etag = ["first"]

    def handle_request(request):
        is_same = request.headers["If-None-Match"] == etag[0]
        return (
            StubResponse(status=304)
            if is_same
            else StubResponse(etag[0], headers={"ETag": etag[0]})
        )

    def fetch_on_day(number):
        context = RequestContext.create(10, date(2024, 1, 1) + timedelta(number))
        return fetch_outcomes(site, "/", context=context)[0], context.budget.request_count

    site = serve({"/": handle_request})
    assert [fetch_on_day(0), fetch_on_day(0), fetch_on_day(1)] == [
        ("first", 2),
        ("first", 0),
        ("first", 2),
    ]
    assert site.requests[-1].headers["If-None-Match"] == "first"
    etag[0] = "second"
    assert fetch_on_day(2) == ("second", 2)
    site.routes["/"] = StubResponse(status=503)
    assert fetch_on_day(3)[0] == "failed: HTTP 503"


def test_an_exhausted_budget_stops_the_run_and_a_rerun_repeats_no_request(serve):
    site = serve({"/robots.txt": as_text(""), "/0": as_text("No page"), "*": build_page("Hi")})
    paths = [f"/{n}" for n in range(10)]
    for _ in range(2):
        with pytest.raises(BudgetExceededError):
            fetch_outcomes(site, *paths, context=RequestContext.create(4))
    assert (
        fetch_outcomes(site, *paths, context=RequestContext.create(4))
        == ["skipped: not HTML (text/plain)"] + ["Hi"] * 9
    )
    assert sorted(site.paths) == [*paths, "/robots.txt"]


def test_the_cache_is_bounded_and_tolerates_corruption(serve, home, monkeypatch):
    monkeypatch.setenv("RELSETS_CACHE_MEGABYTES", "0.002")
    site = serve({"*": lambda request: build_page(request.path)})
    paths = [f"/{n}" for n in range(40)]
    assert fetch_outcomes(site, *paths) == paths
    assert 1000 < sum(path.stat().st_size for path in home.glob("cache/pages/*")) <= 2000
    for path in home.glob("cache/*/*"):
        path.write_bytes(path.read_bytes()[:-5])
    assert fetch_outcomes(site, *paths) == paths


def test_deleting_cached_downloads_removes_bodies_and_parsed_text(serve, home):
    site = serve(
        {
            "/old": build_redirect("/new"),
            "/new": build_page("Secret"),
            "/other": build_page("Public"),
        }
    )
    fetch_outcomes(site, "/old", "/other")

    def count_entries_with(text):
        return sum(text in zlib.decompress(p.read_bytes()) for p in home.glob("cache/pages/*"))

    assert (count_entries_with(b"Secret"), count_entries_with(b"Public")) == (2, 2)
    delete_cached_downloads([f"{site.url}/old", f"{site.url}/uncached", "notes.txt"])
    assert (count_entries_with(b"Secret"), count_entries_with(b"Public")) == (0, 2)
