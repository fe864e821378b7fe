"""The three algorithms when pages and counts come from servers, or from two sources."""

import json

import pytest
from support import fake_services, servers
from support.documents import DOCUMENTS, configure_source
from support.site import StubResponse, build_json_response
from support.texts import index_texts
from support.thesis import expand_scores, expand_terms, expand_tiny, get_rejection_reasons

import relsets
from relsets.errors import SourceError

pytestmark = pytest.mark.usefixtures("quick_retries")

BIGRAMS = {"method": "collocation", "frequency_cutoff": 99, "bigram_cutoff": 1}


def test_a_real_wiki_gives_what_a_corpus_of_its_pages_does():
    configure_source("wiki", kind="mediawiki", url=f"{servers.start_mediawiki()}/api.php")
    index_texts(*DOCUMENTS.values())
    options = {"method": "relatedness", "joint": "and", "frequency_cutoff": 3}
    assert expand_terms("badger", "stoat", **options) == ["otter", "fox"]
    assert expand_scores("badger", "stoat", source="wiki", **options) == expand_scores(
        "badger", "stoat", **options
    )


def test_pages_from_one_corpus_and_counts_from_another():
    index_texts("gun, ammo, belt, air rifle")
    index_texts("gun belt rifle", "gun belt air", "gun ammo", "ammo", name="big")
    counted = expand_tiny("gun", method="relatedness", count_source="big")
    assert counted.terms["term"].to_list() == ["belt", "air", "rifle", "ammo"]
    assert set(counted.rows["hit_counts"]["source"]) == {"big"}
    assert (
        get_rejection_reasons("gun", **BIGRAMS, count_source="big")["air rifle"] == "never adjacent"
    )


def test_a_seed_that_the_counts_lack_is_unknown():
    index_texts("gun ammo")
    index_texts("ammo", name="big")
    error = expand_tiny("gun", method="relatedness", count_source="big").error
    assert str(error) == "big has no text with 'gun'"


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"source": "mojeek", "joint": "near"}, "mojeek cannot count terms near each other"),
        ({"source": "infinigram"}, "infinigram cannot search for pages"),
        ({"source": "mojeek,sample"}, "mojeek,sample cannot count hits"),
        (
            {"source": "mojeek", "count_source": "infinigram", "joint": "and"},
            "infinigram cannot count pages that hold two terms",
        ),
        (
            {"source": "mojeek", "count_source": "infinigram", "page_counts": True},
            "infinigram counts occurrences, not pages",
        ),
    ],
)
def test_a_missing_capability_fails_before_any_request(serve, options, problem):
    sites = [fake_services.serve_mojeek(serve), fake_services.serve_infinigram(serve)]
    error = expand_tiny("fox", method="collocation", **options).error
    assert str(error).startswith(f"the source {problem}")
    assert [site.requests for site in sites] == [[], []]


def test_a_web_engine_is_asked_for_pairs_in_both_orders(serve):
    fake_services.serve_mojeek(serve)
    result = expand_tiny("fox", "heron", source="mojeek")
    assert set(result.rows["pages"]["query"]) == {"fox", "heron", "fox AND heron", "heron AND fox"}
    index_texts(*DOCUMENTS.values())
    assert result.terms["term", "score"].rows() == expand_scores("fox", "heron")


def test_bigrams_are_counted_in_fetched_text_or_by_a_source_of_occurrences(serve):
    fake_services.serve_mojeek(serve)
    fake_services.serve_infinigram(serve)
    options = {**BIGRAMS, "source": "mojeek", "min_g2": 20}
    assert expand_terms("heron", **options) == []
    assert "grey heron" in expand_terms("heron", **options | {"min_g2": 0})
    assert "red fox" in expand_terms("heron", **options, count_source="infinigram")


def test_collocation_reports_its_counting_unit(serve):
    fake_services.serve_mojeek(serve)
    fake_services.serve_infinigram(serve)

    def get_table(**options):
        return relsets.collocation("red fox", **options)["counts", "n11", "n1p", "np1", "npp"].row(
            0
        )

    assert get_table(source="infinigram") == ("occurrences", 2, 3, 6, fake_services.TOTAL_TOKENS)
    assert get_table(source="mojeek") == ("fetched text", 2, 3, 6, 80)
    # Mojeek does not tell its size, and no page has the thesis's proxy for it, "of the".
    assert get_table(source="mojeek", page_counts=True) == ("pages", 2, 3, 5, 0)


def test_collocation_does_not_treat_failed_pages_as_absent_words(serve):
    site = fake_services.serve_mojeek(serve)
    site.routes.update({f"/{title}": StubResponse(status=503) for title in DOCUMENTS})
    with pytest.raises(SourceError, match="5 pages could not be fetched"):
        relsets.collocation("red fox", source="mojeek")


def test_contradictory_estimates_give_no_score(serve):
    def estimate_count(request):
        is_joint, is_inflated = b" AND " in request.body, b"ammo" in request.body
        # A term's count is the sum over its case variants.
        term_count = 100 if json.loads(request.body)["query"].islower() else 0
        return build_json_response(
            {"count": (900 if is_inflated else 10) if is_joint else term_count, "approx": True}
        )

    configure_source("infinigram", url=serve({"/": estimate_count}).url)
    index_texts("gun ammo belt")
    options = {"method": "relatedness", "count_source": "infinigram"}
    assert expand_scores("gun", **options) == [("belt", 6.644)]
    assert get_rejection_reasons("gun", **options)["ammo"] == "contradictory counts"


def test_a_failed_count_fails_the_run(serve):
    configure_source("infinigram", url=serve({"/": StubResponse(status=500)}).url)
    index_texts("gun ammo")
    result = expand_tiny("gun", method="relatedness", count_source="infinigram")
    assert result.status == "failed"
    assert isinstance(result.error, SourceError)
