"""Corpora from sites."""

import pytest
from support.documents import open_test_source
from support.site import StubResponse, build_page, build_redirect

import relsets
from relsets.errors import InputError, SourceError
from relsets.records import DOCUMENTS
from relsets.web.crawler import crawl_site_or_feed
from relsets.web.warning_codes import WebWarning

pytestmark = pytest.mark.usefixtures("quick_retries")


@pytest.fixture
def site(serve):
    links = ["a", "b#part", "/outside", "logo.png", "moved", "away", "broken", "mailto:me"]
    return serve(
        {
            "/docs": build_redirect("/docs/"),
            "/docs/": build_page("Start", *links),
            "/docs/a": build_page("Alder", "deep/c", "./"),
            "/docs/b": build_page("Birch", "a"),
            "/docs/deep/c": build_page("Cedar"),
            "/docs/moved": build_redirect("/docs/b"),
            "/docs/away": build_redirect("/outside"),
            "/outside": build_page("Outside"),
        }
    )


def read_texts(corpus):
    return sorted(
        text for pages in open_test_source(corpus).iter_documents() for text in pages["text"]
    )


def select_crawls(columns):
    return relsets.query(f"select {columns} from crawls order by crawl_id").rows()


def test_a_crawl_stays_in_its_directory_and_reads_each_page_once(site):
    result = crawl_site_or_feed(f"{site.url}/docs", 100)
    assert result.documents.schema == DOCUMENTS
    assert result.documents.select("origin", "key", "text").rows() == [
        (f"{site.url}/docs", f"{site.url}/docs/{path}", text)
        for path, text in [("", "Start"), ("a", "Alder"), ("b", "Birch"), ("deep/c", "Cedar")]
    ]
    assert result.is_complete
    assert relsets.query("select url, problem, is_lost from crawl_problems").rows() == [
        (f"{site.url}/docs/away", "outside the crawled directory", False),
        (f"{site.url}/docs/broken", "HTTP 404", True),
    ]
    assert not {"/outside", "/docs/logo.png"} & set(site.paths)


def test_an_infinite_site_stops_at_max_pages_with_a_warning(serve):
    site = serve({"/robots.txt": "", "*": build_page("Again", "x/", "y/")})
    result = crawl_site_or_feed(site.url, 7)
    assert not result.is_complete
    assert [warning.code for warning in result.warnings] == [WebWarning.MAX_PAGES_REACHED]
    assert select_crawls("document_count, request_count") == [(7, 8)]
    assert "reached its limit of 7 pages" in select_crawls("notes[1]")[0][0]


def test_reindexing_drops_deleted_pages_and_keeps_failed_pages(site):
    relsets.index("trees", f"{site.url}/docs/")
    site.routes |= {"/docs/a": StubResponse(status=503), "/docs/b": build_page("Beech")}
    relsets.index("trees")
    assert read_texts("trees") == ["Alder", "Beech", "Cedar", "Start"]
    assert "degraded: could not read 2 page(s) of" in select_crawls("notes[1]")[1][0]
    assert select_crawls("status") == [("ok",), ("degraded",)]
    site.routes["/docs/a"] = StubResponse(status=410)
    relsets.index("trees")
    assert read_texts("trees") == ["Beech", "Start"]


def test_a_crawl_revalidates_every_page(serve):
    timestamp = "Mon, 01 Jan 2024 00:00:00 GMT"

    def handle_request(request):
        is_same = request.headers["If-Modified-Since"] == timestamp
        return (
            StubResponse(status=304)
            if is_same
            else StubResponse("Hi", headers={"Last-Modified": timestamp})
        )

    site = serve({"/": handle_request})
    assert [crawl_site_or_feed(site.url, 5).documents["text"][0] for _ in "12"] == ["Hi", "Hi"]
    assert [a.headers["If-Modified-Since"] for a in site.requests if a.path == "/"] == [
        None,
        timestamp,
    ]


@pytest.mark.parametrize(
    ("routes", "message"),
    [
        ({}, "HTTP 404"),
        ({"/robots.txt": "User-agent: *\nDisallow: /", "/": "Hi"}, "forbidden by robots.txt"),
        (
            {"/": StubResponse("{}", headers={"Content-Type": "application/json"})},
            "neither a web page",
        ),
    ],
)
def test_an_unreadable_start_page_is_an_error(serve, routes, message):
    with pytest.raises(SourceError, match=message):
        crawl_site_or_feed(serve(routes).url, 5)
    [(status, error)] = select_crawls("status, error")
    assert (status, message in error) == ("failed", True)


def test_a_password_in_the_url_is_refused_and_redacted(serve):
    with pytest.raises(InputError, match="user name or password") as caught:
        crawl_site_or_feed(serve().url.replace("//", "//me:hunter2@"), 5)
    assert "hunter2" not in str(caught.value)
