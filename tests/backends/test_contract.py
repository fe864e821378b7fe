"""The contract of all_urls source. All of them contain the pages of `support.documents`."""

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
from support.site import RESET, StubResponse, build_json_response

import relsets
from relsets.errors import SourceError
from relsets.filters import parse_conditions
from relsets.records import PAGES
from relsets.web.errors import TransientSourceError

pytestmark = pytest.mark.usefixtures("quick_retries")

REMOTE_SETTINGS = {
    "mediawiki": {},
    "opensearch": {"index": "pages"},
    "searxng": {},
    "mojeek": {"key": "secret"},
    "infinigram": {},
}
# From docs/sources.md, so that a source cannot skip a test by not declaring a capability.
EXPECTED_CAPABILITIES = {
    "local": "search count and near dates site fields",
    "mediawiki": "search count and",
    "opensearch": "search count and near dates site fields",
    "searxng": "search site",
    "mojeek": "search count and dates site",
    "infinigram": "count near",
}


@pytest.fixture(params=["local", *REMOTE_SETTINGS])
def name(request, tmp_path, serve, monkeypatch):
    kind = request.param
    if kind == "local":
        relsets.index(kind, write_documents(tmp_path / "pages.jsonl", "http://127.0.0.1"))
    elif kind == "opensearch":
        servers.configure_opensearch(kind)
        relsets.index("copy", write_documents(tmp_path / "p.jsonl", "http://127.0.0.1"), into=kind)
    elif kind == "mediawiki":
        configure_source(kind, url=servers.start_mediawiki())
    elif kind == "searxng":
        configure_source(kind, url=servers.start_searx())
        monkeypatch.setenv("RELSETS_PRIVATE_HOSTS", "127.0.0.2")
    else:
        getattr(fake_services, f"serve_{kind}")(serve)
    return kind


def has_capability(name, capability):
    return capability in EXPECTED_CAPABILITIES[name].split()


def test_a_source_declares_the_documented_capabilities(name):
    declared = open_test_source(name).capabilities.features - {"sentence_index", "full_text"}
    assert declared == set(EXPECTED_CAPABILITIES[name].split())


def test_search_returns_urls_that_fetch_can_read(name):
    source = open_test_source(name)
    queries = [
        build_query("red fox"),
        build_query("otter", "river"),
        build_query("unheard"),
        build_query("red fox"),
    ]
    if not has_capability(name, "search"):
        with pytest.raises(SourceError, match="cannot search"):
            source.search(queries, 10)
        return
    results = source.search(queries, 10)
    assert list(map(extract_titles, results)) == [["Fox", "Heron"], ["Otter"], [], ["Fox", "Heron"]]

    all_urls, top_urls = (source.search([build_query("fox")], limit)[0] for limit in (100, 3))
    assert extract_titles(all_urls) == ["Badger", "Fox", "Heron", "Otter", "Stoat"]
    assert top_urls == all_urls[:3]

    missing_urls = [results[1][0] + "less", "mailto:nobody"]
    pages = source.fetch([*results[0], *missing_urls, *results[0]])
    assert pages.schema == PAGES
    assert sorted(pages["url"]) == sorted(results[0])
    expected_texts = INDEXED_TEXTS if name in {"local", "opensearch"} else DOCUMENTS
    assert sorted(pages["text"]) == sorted([expected_texts["Fox"], expected_texts["Heron"]])
    assert (
        sorted(source.context.diagnostics.failed_pages | source.context.diagnostics.skipped_pages)
        == missing_urls
    )
    assert source.context.diagnostics.read_page_count == 2
    assert source.fetch([]).schema == PAGES
    assert source.search([], 10) == []


def test_counts_are_in_query_order(name):
    source = open_test_source(name)
    queries = [
        build_query("heron"),
        build_query("red fox"),
        build_query("unheard"),
        build_query("fox red"),
        build_query("heron"),
    ]
    if not has_capability(name, "count"):
        with pytest.raises(SourceError, match="cannot count"):
            source.count(queries)
        return
    heron_count = {"infinigram": 2, "mediawiki": 2}.get(name, 1)  # occurrences; a link in "Trees"
    assert source.count(queries) == [heron_count, 2, 0, 0, heron_count]
    assert source.count([]) == []
    expected_sizes = {
        "mediawiki": len(servers.WIKI_PAGES) + 1,  # with the main page
        "mojeek": None,
        "infinigram": fake_services.TOTAL_TOKENS,
    }
    assert source.get_size() == expected_sizes.get(name, len(DOCUMENTS))


@pytest.mark.parametrize(
    ("capability", "near", "expected"), [("and", None, [1, 1, 0]), ("near", 5, [1, 1, 0])]
)
def test_joint_counts_are_correct_or_refused(name, capability, near, expected):
    source = open_test_source(name)
    pairs = [("dusk", "red fox"), ("red fox", "dusk"), ("dusk", "river")]
    queries = [build_query(*pair, near=near) for pair in pairs]
    if has_capability(name, capability):
        assert source.count(queries) == expected
    else:
        with pytest.raises(SourceError, match="cannot count"):
            source.count(queries)


def test_operators_in_terms_are_not_interpreted(name):
    source = open_test_source(name)
    typed_terms = ["AT&T", "C++", "U.S.", "don't", "São Paulo", "OR NOT", '-"near* AND~ far"']
    if has_capability(name, "search"):
        results = source.search([build_query(term) for term in typed_terms], 10)
        assert list(map(extract_titles, results)) == [["Telephones"]] * 5 + [["Logic"]] * 2
    else:
        assert source.count([build_query(term) for term in typed_terms]) == [1] * 7


def test_a_date_window_is_applied_or_refused(name):
    window = {"since": date(2024, 2, 15), "until": date(2024, 4, 15)}
    if not has_capability(name, "dates"):
        with pytest.raises(SourceError, match="cannot filter by date"):
            open_test_source(name, **window)
        return
    source = open_test_source(name, **window)
    assert extract_titles(source.search([build_query("fox")], 10)[0]) == ["Badger", "Fox", "Otter"]
    assert source.count([build_query("fox"), build_query("heron")]) == [3, 0]


def test_a_condition_is_applied_or_refused(name):
    where = parse_conditions(["date<2024-03-01"])
    if has_capability(name, "fields"):
        assert extract_titles(
            open_test_source(name, where=where).search([build_query("fox")], 10)[0]
        ) == ["Fox", "Heron"]
    else:
        with pytest.raises(SourceError, match="cannot filter by field"):
            open_test_source(name, max_requests=0, where=where)


def test_a_site_filter_is_applied_or_refused(name):
    if not has_capability(name, "site"):
        with pytest.raises(SourceError, match="cannot filter by site"):
            open_test_source(name, site="127.0.0.1")
        return
    host = "127.0.0.2" if name == "searxng" else "127.0.0.1"
    urls = open_test_source(name, site=host).search([build_query("red fox")], 10)[0]
    assert extract_titles(urls) == ["Fox", "Heron"]

    other_site = open_test_source(
        name, site=host[1:]
    )  # the end of the name, but not a parent of it
    assert other_site.search([build_query("red fox")], 10) == [[]]
    assert other_site.fetch(urls).is_empty()
    assert sorted(other_site.context.diagnostics.skipped_pages) == sorted(urls)


def test_the_health_check_passes(name, cli):
    printed = cli("sources", name, "--format", "json")
    assert printed.status == 0
    assert [(row["source"], row["is_answering"]) for row in printed.records] == [(name, True)]


@pytest.mark.parametrize("kind", REMOTE_SETTINGS)
@pytest.mark.parametrize(
    ("failure", "is_transient"),
    [
        (StubResponse(status=500), True),
        (StubResponse(status=401), False),
        (StubResponse("<h1>Sign in</h1>"), True),
        (build_json_response({}), False),
        (build_json_response([]), False),
        (RESET, True),
    ],
    ids=["500", "401", "html", "empty", "list", "reset"],
)
def test_a_failure_is_never_an_empty_result(kind, failure, is_transient, serve):
    configure_source(kind, url=serve({"*": failure}).url, **REMOTE_SETTINGS[kind])
    source = open_test_source(kind)
    assert source.context.budget.request_count == 0
    with pytest.raises(SourceError, match=f"^{kind} ") as caught:
        source.count([build_query("fox")]) if has_capability(kind, "count") else source.search(
            [build_query("fox")], 5
        )
    assert source.context.budget.request_count > 0
    assert isinstance(caught.value, TransientSourceError) == is_transient
