"""Templated text, follow-ups of an event, and the counts and quotations of an alert."""

from datetime import date, timedelta

import pytest
from support.news import (
    BACKGROUND_WORDS,
    FIRST_DAY,
    MERGER,
    RECALL,
    get_statuses,
    index_news,
    make_background_news,
    make_stories,
    write_watchlist,
)

import relsets

pytestmark = pytest.mark.usefixtures("without_report")

MAY = {"since": "2020-05-01", "until": "2020-05-31", "every": "month"}


def make_releases(host, first_day, count):
    return [
        {
            "date": first_day + timedelta(number),
            "text": f"Firm{number} to Present at {host} Robotics Conference",
        }
        for number in range(count)
    ]


@pytest.mark.parametrize(("is_common", "expected"), [(True, "normal"), (False, "alert")])
def test_a_phrase_that_is_common_with_other_names_is_no_event(tmp_path, is_common, expected):
    others = make_releases("Initech", FIRST_DAY, 100) if is_common else []
    releases = make_releases("Acme", date(2020, 5, 1), 30)
    index_news(tmp_path, make_background_news() + others + releases)
    assert relsets.track(write_watchlist(tmp_path, "acme"), **MAY)["status"].item() == expected


def test_one_new_word_is_an_event_unless_it_is_a_calendar_word(tmp_path):
    rows = make_background_news()
    for name, word in [("acme", "Initrode"), ("globex", "Jun")]:
        stories = make_stories(name, BACKGROUND_WORDS[name], date(2020, 5, 2), 14)
        rows += [row | {"text": row["text"].replace(".", f" with {word}.")} for row in stories]
    index_news(tmp_path, rows)
    results = relsets.track(write_watchlist(tmp_path, "acme", "globex"), **MAY)
    assert results["status", "surging"].rows() == [("alert", ["Initrode"]), ("normal", [])]


def test_templated_text_does_not_hide_an_event(tmp_path):
    releases = make_releases("Initech", FIRST_DAY, 100) + make_releases(
        "Acme", date(2020, 5, 1), 30
    )
    event = make_stories("acme", RECALL, date(2020, 5, 5), 25, 2)
    index_news(tmp_path, make_background_news() + releases + event)
    row = relsets.track(write_watchlist(tmp_path, "acme"), **MAY).row(0, named=True)
    assert (row["status"], sorted(row["surging"])) == ("alert", sorted(RECALL))


@pytest.mark.parametrize(("recalls_per_day", "expected"), [(8, "ongoing"), (1, "alert")])
def test_new_words_alert_only_when_they_overtake_a_current_event(
    tmp_path, recalls_per_day, expected
):
    rows = make_background_news() + make_stories("acme", RECALL, date(2020, 4, 1), 30, 30)
    rows += make_stories("acme", RECALL, date(2020, 5, 1), 31, recalls_per_day)
    index_news(tmp_path, rows + make_stories("acme", MERGER, date(2020, 5, 1), 31, 3))
    relsets.track(write_watchlist(tmp_path, "acme"), **{**MAY, "since": "2020-04-01"})
    assert list(get_statuses("acme").values()) == ["alert", expected]


def test_the_counts_and_quotations_of_a_surge_are_those_of_its_period(tmp_path):
    earlier = make_stories("acme", RECALL, date(2020, 5, 2), 1)
    rows = make_background_news() + earlier + make_stories("acme", RECALL, date(2020, 5, 25), 7, 3)
    rows = [dict(items) for items in dict.fromkeys(tuple(row.items()) for row in rows)]
    index_news(tmp_path, rows)
    relsets.track(write_watchlist(tmp_path, "acme"), **MAY)

    def count_stories(word, since, until):
        texts = [row["text"] for row in rows if since <= row["date"] <= until]
        return sum("Acme" in text and word in text for text in texts)

    surges = relsets.query("from surges").to_dicts()
    assert sorted(surge["term"] for surge in surges) == sorted(RECALL)
    for surge in surges:
        recent = surge["surge_since"], surge["as_of"]
        reference = surge["reference_since"], surge["surge_since"] - timedelta(1)
        assert recent[0] == date(2020, 5, 25)
        assert surge["story_count"] == count_stories(surge["term"], *recent)
        assert surge["surge_story_count"] == count_stories("", *recent)
        assert surge["earlier_story_count"] == count_stories(surge["term"], *reference)
        assert surge["reference_story_count"] == count_stories("", *reference)
        assert {"date": surge["published_on"], "text": surge["passage"]} in rows
        assert surge["published_on"] >= recent[0]
        assert surge["term"] in surge["passage"]
    shares = dict(relsets.query("select term, story_count from term_shares").rows())
    assert shares["recall"] == count_stories("recall", date(2020, 5, 1), date(2020, 5, 31))
