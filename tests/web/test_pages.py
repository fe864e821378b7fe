"""Fetching pages from servers on loopback: redirects, retries, limits and rate limits."""

import gzip
import itertools
import ssl
import subprocess
import threading
import time
from datetime import date

import pytest
from support.fetching import as_text, fetch_outcomes, get_intervals
from support.site import RESET, StubResponse, build_page, build_redirect, respond_in_sequence

from relsets.request_context import RequestContext
from relsets.web.client import HttpClient
from relsets.web.downloads import Downloader
from relsets.web.pages import fetch_pages

pytestmark = pytest.mark.usefixtures("quick_retries")


def test_a_redirected_page_keeps_the_requested_url_and_resolves_links_from_the_final_url(serve):
    site = serve(
        {
            "/old": build_redirect("/new/café".encode().decode("latin-1")),
            "*": build_page("Hi", "next"),
        }
    )
    downloader = Downloader(
        HttpClient(RequestContext.create(10), [site.url]), reuses_fresh_pages=True
    )
    pages = fetch_pages(downloader, [f"{site.url}/old"])
    assert pages.select("url", "text", "links").rows() == [
        (f"{site.url}/old", "Hi", [f"{site.url}/new/next"])
    ]
    assert site.paths == ["/robots.txt", "/old", "/new/café"]
    assert downloader.client.context.budget.request_count == 3


def test_pages_are_equal_from_workers_and_from_the_cache(serve, monkeypatch):
    monkeypatch.setattr("relsets.web.pages.BATCH_BYTES", 1)
    dated = '<meta name="date" content="2024-03-0{0}"><p>Day {0}</p>'
    site = serve({f"/{n}": dated.format(n) for n in range(1, 6)} | {"/0": "<div>" * 3000})
    for requests in [7, 0]:
        context = RequestContext.create(requests)
        downloader = Downloader(HttpClient(context, [site.url]), reuses_fresh_pages=True)
        pages = fetch_pages(downloader, [f"{site.url}/{n}" for n in range(6)])
        expected = [(f"Day {n}", date(2024, 3, n)) for n in range(1, 6)]
        assert pages.select("text", "date").rows() == expected
        assert (context.diagnostics.read_page_count, list(context.diagnostics.skipped_pages)) == (
            5,
            [f"{site.url}/0"],
        )


def test_the_charset_of_the_header_is_used(serve):
    headers = {"Content-Type": "text/html; charset=koi8-r"}
    assert fetch_outcomes(
        serve({"/": StubResponse("<p>мир".encode("koi8-r"), headers=headers)}), "/"
    ) == ["мир"]


def test_requests_have_a_user_agent_and_no_cookie_or_netrc_password(serve, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("RELSETS_CONTACT", "zoë@example.org\r\nX-Extra: 1")
    site = serve({"*": StubResponse(build_page("Hi"), headers={"Set-Cookie": "a=b"})})
    fetch_outcomes(site, "/")
    headers = site.requests[-1].headers
    assert sorted(headers) == ["Accept-Encoding", "Host", "User-Agent"]
    assert headers["User-Agent"].startswith("relsets/")
    assert " (zo%C3%AB@example.org%0D%0AX-Extra: 1) requests/" in headers["User-Agent"]


def test_hosts_are_fetched_concurrently_with_one_request_per_host(serve):
    barrier, active_hosts, concurrency_levels = threading.Barrier(3, timeout=30), [], []

    def handle_request(request):
        active_hosts.append(request.headers["Host"])
        concurrency_levels.append(active_hosts.count(request.headers["Host"]))
        barrier.wait()  # only passes when all three hosts have a request
        active_hosts.remove(request.headers["Host"])
        return build_page("Hi")

    sites = [
        serve({"/robots.txt": as_text(""), "*": handle_request}, f"127.0.0.{n}") for n in (1, 2, 3)
    ]
    urls = [f"{site.url}/{n}" for site in sites for n in range(4)]
    assert fetch_outcomes(sites[0], *urls, other_allowed_urls=urls) == ["Hi"] * 12
    assert concurrency_levels == [1] * 12


def test_transient_failures_are_retried_and_retry_after_is_obeyed(serve):
    busy = StubResponse(status=429, headers={"Retry-After": "1"})
    site = serve(
        {"/a": respond_in_sequence(RESET, StubResponse(status=503), busy, build_page("Hi"))}
    )
    context = RequestContext.create(10)
    assert fetch_outcomes(site, "/a", context=context) == ["Hi"]
    assert get_intervals(site.requests)[-1] >= 1
    assert context.budget.request_count == len(site.requests) == 5


def test_a_long_retry_after_also_blocks_later_runs(serve):
    site = serve(
        {"/a": StubResponse(status=503, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})}
    )
    for path in ["/a", "/b"]:
        assert fetch_outcomes(site, path)[0].startswith("failed: the server asks for a wait of 2")
    assert site.paths == ["/robots.txt", "/a"]


def test_a_host_with_consecutive_failures_is_abandoned_and_the_run_is_degraded(serve):
    site, context = (
        serve({"/robots.txt": as_text(""), "*": StubResponse(status=500)}),
        RequestContext.create(1000),
    )
    outcomes = fetch_outcomes(site, *(f"/{n}" for n in range(100)), context=context)
    assert "failed: the host keeps failing" in outcomes
    assert context.diagnostics.is_degraded
    assert len(site.requests) < 100


def stream_slowly(start=b""):
    yield start
    while True:
        time.sleep(0.05)
        yield b"x"


@pytest.mark.parametrize(
    ("response", "outcome"),
    [
        (StubResponse(itertools.repeat(b"x" * 2**16)), "skipped: larger than 10 MB"),
        (
            StubResponse(
                gzip.compress(gzip.compress(bytes(50_000_000), 1)),
                headers={"Content-Encoding": "gzip, gzip"},
            ),
            "skipped: larger than 10 MB",
        ),
        (
            StubResponse(b"<p>", headers={"Content-Encoding": "gzip"}),
            "failed: corrupt compressed body",
        ),
        (
            StubResponse(stream_slowly(), headers={"Content-Type": "image/png"}),
            "skipped: not HTML (image/png)",
        ),
        (StubResponse(stream_slowly(), 302, {"Location": "/fine"}), "Hi"),
        (StubResponse("<div>" * 3000), "skipped: nested deeper than the limit of 2,000 elements"),
        (
            StubResponse("<p>Cut", headers={"Content-Length": 99, "Connection": "close"}),
            "failed: connection broken",
        ),
        (StubResponse(status=404), "failed: HTTP 404"),
        (build_redirect("/odd"), "skipped: too many redirects"),
        (build_redirect("file:///no/such/file"), "skipped: not an http or https URL"),
        (build_redirect("http://[broken/"), "skipped: malformed URL"),
    ],
)
def test_an_unusable_response_is_recorded_with_its_reason(serve, response, outcome):
    assert fetch_outcomes(
        serve({"/odd": response, "/fine": build_page("Hi")}), "/odd", "/fine"
    ) == [
        outcome,
        "Hi",
    ]


@pytest.mark.parametrize(
    "response",
    [StubResponse(stream_slowly()), StubResponse(stream_slowly(b"HTTP/1.1 200 OK\r\nX: "), None)],
)
def test_a_slow_body_or_header_times_out(serve, monkeypatch, response):
    site = serve({"/slow": response})
    fetch_outcomes(site, "/robots.txt")
    monkeypatch.setenv("RELSETS_REQUEST_SECONDS", "0.3")
    assert fetch_outcomes(site, "/slow") == ["failed: timed out after 0.3 s"]


def test_tls_is_verified(serve, tmp_path, monkeypatch):
    pem = tmp_path / "site.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    site = serve({"/": build_page("Hi")}, tls=context)
    assert "TLS failed" in fetch_outcomes(site, "/")[0]
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(pem))
    assert fetch_outcomes(site, "/") == ["Hi"]


def test_a_proxy_is_used_and_private_addresses_stay_refused(serve, monkeypatch):
    site, hidden, proxy = serve(), serve(host="127.0.0.2"), serve({"*": build_page("By proxy")})
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    assert fetch_outcomes(site, "/a", hidden.url) == ["By proxy", "skipped: private address"]
    assert [request.target for request in proxy.requests] == [
        f"{site.url}/robots.txt",
        f"{site.url}/a",
    ]
