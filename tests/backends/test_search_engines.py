"""SearXNG on a real searx; Mojeek and infini-gram on fakes; and merged sources."""

import json
import logging
import time
from datetime import date

import pytest
from support import fake_services, servers
from support.documents import (
    DOCUMENTS,
    INDEXED_TEXTS,
    build_query,
    configure_source,
    extract_titles,
    open_test_source,
    write_documents,
)
from support.site import RESET, StubResponse, build_json_response, respond_in_sequence

import relsets
from relsets.backends.warning_codes import SourceWarning
from relsets.errors import BudgetExceededError, SourceError
from relsets.records import Query

pytestmark = pytest.mark.usefixtures("quick_retries")

FOX = [build_query("fox")]


def build_results(*urls, unresponsive=()):
    blocked = [[engine, "CAPTCHA"] for engine in unresponsive]
    return build_json_response(
        {"results": [{"url": url} for url in urls], "unresponsive_engines": blocked}
    )


def test_searx_is_paginated_only_up_to_the_limit():
    configure_source("searxng", url=f"{servers.start_searx()}/search")
    source = open_test_source("searxng")
    assert (len(source.search(FOX, 3)[0]), source.context.budget.request_count) == (
        3,
        2,
    )  # two results a page


def test_results_on_private_addresses_are_not_fetched():
    configure_source("searxng", url=servers.start_searx())
    source = open_test_source("searxng")
    assert source.fetch(source.search(FOX, 2)[0]).is_empty()
    assert list(source.context.diagnostics.skipped_pages.values()) == ["private address"] * 2


@pytest.mark.parametrize(
    ("responses", "message"),
    [
        ([StubResponse(status=403)], r"HTTP 403 \(add json to search.formats"),
        ([StubResponse(status=429)], "use an instance of your own"),
        ([build_json_response({"error": "bad language"}, 400)], "bad language"),
        ([build_results(unresponsive=["one"])], r"its engines did not respond: one \(CAPTCHA\)"),
    ],
)
def test_searxng_errors_name_their_cause(serve, responses, message):
    configure_source("searxng", url=serve({"/search": respond_in_sequence(*responses)}).url)
    with pytest.raises(SourceError, match=message):
        open_test_source("searxng").search(FOX, 5)


def test_a_permanently_unresponsive_engine_does_not_degrade_the_run(serve):
    pages = respond_in_sequence(
        build_results("http://a.test/", unresponsive=["one"]), build_results(unresponsive=["one"])
    )
    configure_source("searxng", url=serve({"/search": pages}).url)
    source = open_test_source("searxng")
    assert source.search(FOX, 5) == [["http://a.test/"]]
    assert not source.context.diagnostics.is_degraded


def test_a_throttled_later_page_keeps_earlier_results_and_is_not_cached(serve):
    pages = respond_in_sequence(
        build_results("http://a.test/"),
        build_results(unresponsive=["one"]),
        build_results("http://b.test/"),
    )
    site = serve({"/search": pages})
    configure_source("searxng", url=site.url)
    source = open_test_source("searxng")
    assert source.search(FOX, 2) == [["http://a.test/"]]
    diagnostics = source.context.diagnostics
    diagnostics.read_page_count = 100
    assert diagnostics.is_degraded
    assert [warning.code for warning in diagnostics.warnings] == [SourceWarning.INCOMPLETE_SEARCH]
    assert open_test_source("searxng").search(FOX, 2) == [["http://a.test/", "http://b.test/"]]
    assert [request.values["pageno"] for request in site.requests] == ["1", "2", "2"]


def test_searxng_requests_pass_its_limiter(serve):
    def handle_request(request):
        accepts_html = "text/html" in request.headers.get("Accept", "")
        is_allowed = accepts_html and "Accept-Language" in request.headers
        return build_results("http://a.test/") if is_allowed else StubResponse(status=429)

    configure_source("searxng", url=serve({"/search": handle_request}).url)
    assert open_test_source("searxng").search(FOX, 1) == [["http://a.test/"]]


@pytest.mark.parametrize(
    ("term", "spelling", "expected"),
    [
        ("fox", None, 3),
        ("iphone", "iPhone", 2),
        ("bank of america", None, 1),
        ("bank of america", "Bank of America", 1),
        ("alzheimer disease", "Alzheimer\u2019s disease", 1),
        ("coca cola", "coca-cola", 1),
        ("or not", '"OR NOT"', 1),
    ],
)
def test_infinigram_sums_the_counts_of_a_terms_spellings(serve, term, spelling, expected):
    texts = [
        "Fox, fox, FOX or not. An iPhone is no iphone.",
        "Bank of America, Coca-Cola and Alzheimer's disease.",
    ]
    fake_services.serve_infinigram(serve, texts)
    spellings = (spelling,) if spelling else ()
    assert open_test_source("infinigram").count([Query((term,), spellings=spellings)]) == [expected]


def test_mojeek_stops_at_the_budget_and_repeats_no_request(serve):
    site = fake_services.serve_mojeek(serve)
    queries = [build_query(word) for word in ["fox", "otter", "stoat", "river", "heron"]]
    for _ in range(2):
        with pytest.raises(BudgetExceededError):
            open_test_source("mojeek", max_requests=2).count(queries)
    assert open_test_source("mojeek", max_requests=2).count(queries) == [5, 4, 3, 2, 1]
    assert extract_titles(open_test_source("mojeek", max_requests=0).search(queries[3:], 9)[0]) == [
        "Heron",
        "Otter",
    ]
    assert len({request.target for request in site.requests}) == len(site.requests) == 5


def test_mojeek_responses_expire_after_an_hour_unless_may_store_is_set(serve, home, monkeypatch):
    fake_services.serve_mojeek(serve)
    day, start = date(2024, 1, 1), time.time()

    def count_requests_after(minutes):
        monkeypatch.setattr(time, "time", lambda: start + 60 * minutes)
        source = open_test_source("mojeek", day=day)
        entry_count = len(list(home.glob("cache/answers/*")))
        assert source.count(FOX) == [5]
        return entry_count, source.context.budget.request_count

    assert [count_requests_after(minutes) for minutes in (0, 59, 61)] == [(0, 1), (1, 0), (0, 1)]
    monkeypatch.setenv("RELSETS_SOURCES__MOJEEK__MAY_STORE", "true")
    assert [count_requests_after(minutes) for minutes in (200, 400)] == [(0, 1), (1, 0)]


def test_an_invalid_key_is_an_error_and_not_a_count_of_zero(serve):
    fake_services.serve_mojeek(serve, key="wrong")
    with pytest.raises(SourceError, match=r"^mojeek failed: ERROR: invalid key \*\*\*$"):
        open_test_source("mojeek").count(FOX)


@pytest.mark.parametrize(
    "failure",
    [
        lambda request: RESET,
        lambda request: build_json_response({"error": f"cannot serve {request.target}"}, 400),
        lambda request: StubResponse(status=301, headers={"Location": f"/new{request.target}"}),
        lambda request: StubResponse(
            b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nno colon\r\n\r\n", None
        ),
    ],
    ids=["reset", "echo", "moved", "bad header"],
)
def test_the_key_is_in_no_error_or_log(serve, caplog, failure):
    caplog.set_level(logging.DEBUG)
    fake_services.serve_mojeek(serve).fault = failure
    with pytest.raises(SourceError) as caught:
        open_test_source("mojeek").count(FOX)
    assert caught.value.__context__ is None
    assert "stays" in fake_services.MOJEEK_KEY
    assert "stays" not in caplog.text + str(caught.value)


def test_infinigram_near_queries_use_its_syntax(serve):
    site = fake_services.serve_infinigram(serve)
    source = open_test_source("infinigram")
    assert source.count([build_query("red fox", "and", near=10)]) == [1]
    assert json.loads(site.requests[0].body) == {
        "index": "v4_dolma-v1_7_llama",
        "query_type": "count",
        "query": "red fox OR Red fox OR Red Fox OR RED FOX AND and OR And",
        "max_clause_freq": 500_000,
        "max_diff_tokens": 16,
    }
    assert source.get_size() == fake_services.TOTAL_TOKENS


def test_infinigram_retries_when_busy_and_reports_errors_and_sampling(serve):
    site = fake_services.serve_infinigram(serve)
    site.fault = respond_in_sequence(StubResponse(status=403), StubResponse(status=429), None)
    source = open_test_source("infinigram")
    assert source.count([build_query("heron")]) == [2]

    site.fault = lambda request: build_json_response({"error": "no such index"})
    with pytest.raises(SourceError, match="infinigram failed: no such index"):
        source.count(FOX)

    site.fault = lambda request: build_json_response({"count": 0, "approx": True})
    assert source.count([build_query("the", "of", near=5)]) == [0]
    assert source.context.diagnostics.warnings[-1].code == SourceWarning.SAMPLED_ZERO_COUNTS


def test_merged_sources_are_interleaved_and_each_fetches_its_own_pages(serve, tmp_path):
    site = fake_services.serve_mojeek(serve)
    relsets.index("notes", write_documents(tmp_path / "pages.jsonl"))
    source, rivers = open_test_source("notes, mojeek"), [build_query("river")]
    [urls] = source.search(rivers, 3)
    local, remote = (open_test_source(name).search(rivers, 3)[0] for name in ("notes", "mojeek"))
    assert urls == [local[0], remote[0], local[1]]
    assert dict(source.fetch(urls).select("url", "text").rows()) == {
        url: (INDEXED_TEXTS if url in local else DOCUMENTS)[url.rpartition("/")[2]] for url in urls
    }
    assert [path for path in site.paths if path != "/search"] == ["/robots.txt", "/Heron"]

    with pytest.raises(SourceError, match="--count-source"):
        source.count(FOX)
    fake_services.serve_infinigram(serve)
    with pytest.raises(SourceError, match="infinigram cannot search"):
        open_test_source("notes,infinigram")
