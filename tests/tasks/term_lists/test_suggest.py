import csv
import random

import pandas as pd
import polars as pl
import pytest
from support.documents import configure_source
from support.list_model import save_tiny_llama
from support.site import build_json_response
from support.texts import index_texts

import relsets
from relsets.errors import InputError
from relsets.tasks.expansion.suggestions import SuggestionCode

GROUPS = {
    "birds": [
        "robin", "sparrow", "finch", "heron", "wren", "swallow", "thrush", "magpie", "falcon",
        "pigeon", "crow", "owl",
    ],
    "metals": ["copper", "zinc", "nickel", "tin", "cobalt", "silver", "platinum", "titanium"],
    "fruit": ["apple", "pear", "plum", "cherry", "peach", "mango", "lemon", "melon"],
    "firms": ["Zorbex", "Quillon", "Vantor Mills", "Harbex", "Global Widget Works", "Dunmore"],
}  # fmt: skip
TEMPLATES = {
    "birds": "The {} built a nest beside the {} and the {} in the hedge",
    "metals": "The foundry melts {}, {} and {} in a furnace",
    "fruit": "She baked a pie of {}, {} and {} from the orchard",
    "firms": "Shares of {}, {} and {} rose after earnings",
}


@pytest.fixture
def source(tmp_path):
    generator, rows = random.Random(0), []
    for group, members in GROUPS.items():
        for number in range(40):
            text = TEMPLATES[group].format(*generator.sample(members, 3))
            if number % 2:
                text = text.replace("Global Widget Works", "GWW")
            day = "2024-01-15" if "platinum" in text else "2024-02-15"
            rows.append({"text": f"{text} on day {number}.", "date": day, "group": group})
    pl.DataFrame(rows).write_csv(tmp_path / "texts.csv")
    relsets.index("texts", tmp_path / "texts.csv")
    return "texts"


def read_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def make_frame(accepted, rejected=()):
    decisions = ["accept"] * len(accepted) + ["reject"] * len(rejected)
    return pl.DataFrame({"term": [*accepted, *rejected], "decision": decisions})


def get_new_terms(frame, **options):
    return relsets.suggest_terms(frame, **options)["term"][frame.height :].to_list()


def test_rounds_append_new_terms_with_counts_and_examples(cli, tmp_path, source):
    path = tmp_path / "metals.csv"
    options = ["--source", source, "--top", 3, "--format", "json"]
    printed = cli("suggest", path, "copper", "zinc", *options).records
    printed += cli("suggest", path, *options).records

    rows = read_rows(path)
    assert [row["decision"] for row in rows] == ["accept"] * 2 + [""] * 6
    terms = {row["term"] for row in rows}
    assert terms == set(GROUPS["metals"])
    assert [record["term"] for record in printed] == [row["term"] for row in rows[2:]]
    for row in rows[2:]:
        assert row["term"] in row["example"]
        lines = relsets.get_concordance(row["term"], source=source, limit=0)
        assert int(row["document_count"]) == lines["url"].n_unique()


def test_row_order_and_letter_case_do_not_change_the_suggestions(source):
    frame = make_frame(["copper", "zinc", "tin"], ["apple", "robin"])
    edited = frame.reverse().select(pl.all().str.to_uppercase())
    assert get_new_terms(edited, source=source) == get_new_terms(frame, source=source)


def test_rejections_demote_similar_terms(source):
    def count_fruit(rejected):
        terms = get_new_terms(make_frame(["robin", "apple"], rejected), source=source, top=5)
        return len(set(terms) & set(GROUPS["fruit"]))

    assert count_fruit(["pear", "plum", "peach"]) < count_fruit(["finch", "wren", "owl"])


def test_a_small_subgroup_gets_suggestions(source):
    terms = get_new_terms(make_frame([*GROUPS["birds"][:7], "copper"]), source=source, top=6)
    assert set(terms) & set(GROUPS["metals"])
    assert set(terms) & set(GROUPS["birds"])


def test_an_alias_is_merged_and_never_suggested_later(source):
    frame = relsets.suggest_terms(None, "Zorbex", "Quillon", source=source, top=4)
    ((term, alias),) = frame.drop_nulls("aliases").select("term", "aliases").rows()
    assert {term, alias} == {"GWW", "Global Widget Works"}
    for listed_name in (term, alias, term.lower()):
        terms = get_new_terms(make_frame(["Zorbex", listed_name]), source=source)
        assert not {term, alias} & set(terms)


def test_a_new_seed_gets_its_aliases_and_an_existing_row_does_not(tmp_path, source):
    path = tmp_path / "firms.csv"
    relsets.suggest_terms(path, "Zorbex", "GWW", source=source, top=2)
    assert "GWW, Global Widget Works\n" in relsets.export_terms(path, to="solr")
    path.write_text("term,decision,aliases\nZorbex,y,\nGWW,y,\n")
    relsets.suggest_terms(path, "GWW", source=source, top=2)
    assert relsets.export_terms(path) == "Zorbex\nGWW\n"


def test_ambiguous_terms_do_not_lead_the_list_into_their_other_senses():
    generator = random.Random(0)
    languages = ["Pyra", "Perlo", "Rubix", "Haskol", "Fortrix", "Adalo", "Lispa", "Cobra", "Zed"]
    snakes, letters = ["Cobra", "Viper", "Mamba", "Adder"], list("BCDEFG")
    rare_languages = ["Quorl", "Vemba", "Tarnex"]

    def make_texts(template, members, count):
        return [template.format(*generator.sample(members, 3), n) for n in range(count)]

    index_texts(
        *make_texts("The compiler runs code in {}, {} and {} on host {}.", languages[:7], 60),
        *make_texts("A venomous {}, {} or {} bit {} hikers.", snakes, 60),
        *make_texts("She sang the notes {}, {} and {} in bar {}.", letters, 60),
        "The compiler runs code in Pyra, Cobra, D and Zed.",
        "Its syntax is from Rubix, Perlo Influenced: many tools.",
        *(f"Engineers ported Pyra code to {name} for its compiler." for name in rare_languages),
    )
    frame = make_frame([*languages[:8], "D"])
    terms = get_new_terms(frame, source="tiny", top=8)
    assert set(terms[:4]) == {"Zed", *rare_languages}
    assert not {*letters, "Perlo Influenced"} & set(terms)


def test_filters_and_dates_restrict_the_text(source):
    frame = make_frame(["copper", "zinc"])
    assert "platinum" in get_new_terms(frame, source=source)
    assert "platinum" not in get_new_terms(frame, source=source, since="2024-02-01")
    terms = get_new_terms(make_frame(["copper", "pear"]), source=source, where="group=metals")
    assert "zinc" in terms
    assert not set(terms) & set(GROUPS["fruit"])


def test_exhaustion_is_reported_only_when_no_member_is_left(source, caplog):
    get_new_terms(make_frame(GROUPS["birds"][:3]), source=source, top=8)
    assert SuggestionCode.EXHAUSTED not in caplog.text
    rejected = ["nest", "hedge", "apple", "copper", "day", "pie"]
    get_new_terms(make_frame(GROUPS["birds"], rejected), source=source, top=8)
    assert "the list looks exhausted" in caplog.text


def test_a_pandas_frame_keeps_its_rows_and_columns(source):
    frame = pd.DataFrame({"Term": ["tin", "pear"], "Decision": [True, False], "rank": [7, 8]})
    result = relsets.suggest_terms(frame, "zinc", source=source, top=2)
    assert result["rank"].to_list() == [7, 8, None, None, None]
    assert result["Decision"].to_list() == ["True", "False", "accept", None, None]
    assert set(result["Term"][3:]) < set(GROUPS["metals"])


def test_unsearchable_and_absent_terms_do_not_stop_a_round(source, caplog):
    frame = make_frame(["zinc", "unobtainium", "???", "a b c d e f g h i"], ["+++", "kryptonite"])
    assert set(get_new_terms(frame, source=source, top=3)) < set(GROUPS["metals"])
    assert "no mention of 'unobtainium'" in caplog.text


@pytest.mark.parametrize(
    ("seeds", "message"),
    [([], "give seeds"), (["unobtainium"], "unobtainium"), (["???"], "no accepted term")],
)
def test_a_failed_round_writes_no_file(tmp_path, source, seeds, message):
    with pytest.raises(InputError, match=message):
        relsets.suggest_terms(tmp_path / "new.csv", seeds, source=source)
    assert not (tmp_path / "new.csv").exists()


def test_a_model_reorders_the_suggestions_and_adds_none_outside_the_text(tmp_path, source):
    frame = make_frame(["robin", "wren"], ["apple"])
    terms = get_new_terms(frame, source=source, model_name=save_tiny_llama(tmp_path / "model"))
    assert terms != get_new_terms(frame, source=source)
    assert not set(terms) & set(frame["term"])
    text = (tmp_path / "texts.csv").read_text().lower()
    assert all(term.lower() in text for term in terms)


def test_a_searched_source_gives_suggestions_from_its_pages(serve, monkeypatch):
    monkeypatch.setenv("RELSETS_PRIVATE_HOSTS", "127.0.0.1")
    site = serve({"*": "<p>The foundry melts copper, zinc, nickel and cobalt in a furnace.</p>"})
    search = {"results": [{"url": f"{site.url}/foundry"}]}
    site.routes["/search"] = build_json_response(search)
    configure_source("web", kind="searxng", url=site.url)
    terms = get_new_terms(make_frame(["copper", "zinc", "unobtainium"]), source="web", top=2)
    assert sorted(terms) == ["cobalt", "nickel"]
