"""Whole expansions on remote sources."""

import math
import zlib
from datetime import date

import polars as pl
import pytest
from support import fake_services, servers
from support.documents import DOCUMENTS, configure_source, write_documents
from support.site import (
    StubResponse,
    build_json_response,
    build_page,
    inject_transient_faults,
    proxy_to,
)

import relsets
from relsets.errors import BudgetExceededError, SourceError

pytestmark = pytest.mark.usefixtures("quick_retries")

SET_METHODS = ["siblings", "frequency", "relatedness", "collocation"]
SEEDS = ["badger", "otter"]
FEW_PAGES = {"frequency_cutoff": 2, "bigram_cutoff": 2}


def expand_seeds(source, method="siblings", **options):
    terms = relsets.expand(SEEDS, source=source, method=method, **FEW_PAGES, **options)
    return terms.select("term", pl.col("score").round(9)).rows()


def get_lowercase_terms(terms):
    return [term.lower() for term, _ in terms]


def get_last_run(columns):
    return relsets.query(f"select {columns} from runs order by started_at desc").row(0)


@pytest.fixture
def embedded(tmp_path):
    relsets.index("embedded", write_documents(tmp_path / "pages.jsonl"))
    return "embedded"


@pytest.fixture
def wiki(serve, monkeypatch):
    site = serve({"*": proxy_to(servers.start_mediawiki())})
    monkeypatch.setenv("RELSETS_SOURCES__WIKIPEDIA__URL", f"{site.url}/api.php")
    return site


@pytest.fixture
def searx(monkeypatch):
    configure_source("searxng", url=servers.start_searx())
    monkeypatch.setenv("RELSETS_PRIVATE_HOSTS", "127.0.0.2")


@pytest.mark.parametrize("method", SET_METHODS)
def test_sets_are_expanded_on_mediawiki(method):
    terms = get_lowercase_terms(
        expand_seeds(servers.start_mediawiki(), method, top=5, max_candidates=6)
    )
    assert {"fox", "stoat"} <= set(terms)
    assert get_last_run("error") == (None,)


def test_associates_are_found_on_mediawiki_and_searx(searx):
    for source in [servers.start_mediawiki(), "searxng"]:
        assert relsets.expand("kestrel", source=source, method="associates")["term"][0] == "voles"


@pytest.mark.parametrize("seeds", [SEEDS, [*SEEDS, "fox", "heron", "river", "dusk"]])
def test_a_default_expansion_stays_within_the_anonymous_rate_limit(wiki, seeds, caplog):
    assert "stoat" in relsets.expand(seeds)["term"]
    assert 2 < wiki.paths.count("/api.php") <= 10
    assert "waiting" not in caplog.text


def test_every_method_gives_on_opensearch_what_it_gives_on_the_embedded_index(embedded, tmp_path):
    servers.configure_opensearch()
    relsets.index("loaded", tmp_path / "pages.jsonl", into="cluster")
    for method in SET_METHODS:
        terms = expand_seeds("cluster", method, pages=20)
        assert "fox" in get_lowercase_terms(terms)
        assert terms == expand_seeds(embedded, method, pages=20), method


def test_associates_on_opensearch_are_found_in_headlines_too(tmp_path):
    headlines = [f"Kestrel {verb} voles" for verb in ["takes", "eats", "seeks", "follows"]]
    headlines += [f"Council meets over plan x{n}" for n in range(100)]
    pl.DataFrame({"text": headlines}).write_csv(tmp_path / "news.csv")
    servers.configure_opensearch()
    relsets.index("loaded", tmp_path / "news.csv", into="cluster")
    assert relsets.expand("kestrel", source="cluster", method="associates")["term"][0] == "voles"


def test_sentiment_is_learned_from_opensearch_as_from_the_embedded_index(tmp_path):
    reviews = [
        f"This {thing} x{n} is {adjective}. The lid is {detail}."
        for adjective, detail in [("excellent", "snug"), ("terrible", "wobbly")]
        for thing in ["kettle", "teapot"]
        for n in range(40)
    ]
    pl.DataFrame({"text": reviews}).write_csv(tmp_path / "reviews.csv")
    servers.configure_opensearch()
    relsets.index("embedded", tmp_path / "reviews.csv")
    relsets.index("loaded", tmp_path / "reviews.csv", into="cluster")
    local_scores, remote_scores = (
        relsets.sentiment(texts=["So snug.", "Very wobbly."], source=source).select(
            "label", "score"
        )
        for source in ["embedded", "cluster"]
    )
    assert remote_scores["label"].to_list() == ["pos", "neg"]
    assert remote_scores.rows() == [
        (label, pytest.approx(score)) for label, score in local_scores.rows()
    ]


def test_the_thesis_sentiment_is_the_same_on_every_source_of_page_counts(embedded, serve, tmp_path):
    servers.configure_opensearch()
    relsets.index("loaded", tmp_path / "pages.jsonl", into="cluster")
    fake_services.serve_mojeek(serve)
    anchors = {
        "positive": ["grey", "dusk", "mammals", "watches"],
        "negative": ["night", "walkers", "engineers", "swims"],
    }
    for source in [embedded, "cluster", servers.start_mediawiki(), "mojeek"]:
        scored = relsets.sentiment(texts="A red fox.", source=source, method="thesis", **anchors)
        expected = ("pos", pytest.approx(math.log2(1.01 / 0.01), abs=1e-3))
        assert scored.select("label", "score").row(0) == expected, source


def test_pages_come_from_searx_and_counts_from_another_source(embedded, searx, serve):
    for method in ["siblings", "frequency"]:
        assert {"fox", "stoat"} <= set(get_lowercase_terms(expand_seeds("searxng", method)))

    with pytest.raises(SourceError, match="searxng cannot count hits"):
        expand_seeds("searxng", "relatedness")
    assert get_last_run("request_count") == (0,)
    terms = expand_seeds("searxng", "relatedness", count_source=embedded)
    assert terms == expand_seeds(embedded, "relatedness")

    fake_services.serve_infinigram(serve)
    assert "fox" in get_lowercase_terms(
        expand_seeds("searxng", "collocation", count_source="infinigram", joint="near")
    )
    counted_by = relsets.query("select distinct source from hit_counts order by all")["source"]
    assert counted_by.to_list() == [embedded, "infinigram"]


def test_merged_sources_are_both_read_and_a_site_filter_selects_one(embedded, serve):
    fake_services.serve_mojeek(serve)

    def get_fetched_hosts(**options):
        run_id = relsets.expand(SEEDS, source="embedded,mojeek", **options)["run_id"][0]
        urls = relsets.query("select url from pages where run_id = ?", run_id)["url"]
        return set(urls.str.extract("//([^:/]+)"))

    assert get_fetched_hosts() == {"pages.test", "127.0.0.1"}
    assert get_fetched_hosts(site="pages.test") == {"pages.test"}


def test_estimates_that_contradict_each_other_do_not_win(serve):
    site = fake_services.serve_mojeek(serve)
    baseline = get_lowercase_terms(expand_seeds("mojeek", "relatedness"))

    def inflate_joint_count(request):
        is_joint = (
            '" "' in request.values.get("q", "") and f'"{baseline[-1]}"' in request.values["q"]
        )
        return is_joint and build_json_response(
            {"response": {"status": "OK", "head": {"results": 10**6}}}
        )

    site.fault = inflate_joint_count
    terms = expand_seeds("mojeek", "relatedness", until=date(2030, 1, 1))
    assert all(math.isfinite(score) for _, score in terms)
    assert get_lowercase_terms(terms)[0] == baseline[0]


def test_a_paid_run_stops_at_its_budget_and_resumes_and_never_stores_its_key(serve, home):
    site = fake_services.serve_mojeek(serve)
    with pytest.raises(BudgetExceededError):
        expand_seeds("mojeek", "relatedness", max_requests=15)
    assert (get_last_run("status, request_count"), len(site.requests)) == (("failed", 15), 15)
    assert "fox" in get_lowercase_terms(expand_seeds("mojeek", "relatedness"))
    assert len({asked.target for asked in site.requests}) == len(site.requests)

    files = [path for path in home.rglob("*") if path.is_file()]
    stored = [path.read_bytes() for path in files if path.name != "settings.toml"]
    stored += [zlib.decompress(path.read_bytes()) for path in home.glob("cache/answers/*")]
    stored += [str(pl.read_parquet(path).rows()).encode() for path in home.rglob("*.parquet")]
    assert not any(b"stays" in data for data in stored)


def test_a_fifth_of_requests_failing_once_changes_nothing(serve, monkeypatch):
    monkeypatch.setenv("RELSETS_CACHE_HOURS", "0")
    site = fake_services.serve_mojeek(serve)
    site.routes["/Otter"] = build_page(DOCUMENTS["Otter"], "/Mink", "/Polecat")
    site.routes |= dict.fromkeys(["/Mink", "/Polecat"], build_page("A mink, a weasel and a stoat."))
    expected = expand_seeds("mojeek", "relatedness", follow_links=True)
    [fault_free] = get_last_run("request_count")

    site.fault = inject_transient_faults()
    assert expand_seeds("mojeek", "relatedness", follow_links=True) == expected
    status, requests = get_last_run("status, request_count")
    assert (status, requests > 1.15 * fault_free) == ("ok", True)


def test_failed_pages_degrade_a_run_and_no_readable_page_fails_it(serve, monkeypatch):
    monkeypatch.setenv("RELSETS_CACHE_HOURS", "0")
    site = fake_services.serve_mojeek(serve)
    site.routes |= dict.fromkeys(["/Fox", "/Stoat"], StubResponse(status=500))
    expand_seeds("mojeek")
    assert get_last_run("status") == ("degraded",)
    problems = relsets.query("select distinct url, problem from pages where problem is not null")
    assert sorted(problems.rows()) == [
        (f"{site.url}/{title}", "HTTP 500") for title in ["Fox", "Stoat"]
    ]

    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /"
    for method in ["siblings", "frequency"]:
        with pytest.raises(SourceError, match="forbidden by robots"):
            expand_seeds("mojeek", method)
