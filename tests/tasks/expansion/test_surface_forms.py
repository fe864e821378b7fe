"""Aliases, fragments, possessives and case in the lists, on made-up text."""

import itertools

import pytest
from support.texts import index_texts

from relsets.flows.expand import run_expansion
from relsets.options.expand import ExpandOptions
from relsets.tasks.expansion.aliases import AliasForm, Name, classify_alias
from relsets.tasks.expansion.true_case import restore_case

FILLERS = [f"Shares of firm {number} moved as markets opened" for number in range(80)]
CITIES = ["Chicago", "Boston", "Denver", "New York", "San Diego"]


def make_lists(members, template="They compared {}, {} and {} in the report."):
    return [template.format(*three) for three in itertools.permutations(members, 3)]


def expand_seeds(*seeds, **options):
    return run_expansion(ExpandOptions(seeds=list(seeds), source="tiny", **options))


def expand_terms(*seeds, **options):
    return expand_seeds(*seeds, **options).terms["term"].to_list()


@pytest.mark.parametrize(
    ("first", "second", "form"),
    [
        ("diarrhea", "diarrhoea", AliasForm.VARIANT),
        ("U.N.", "UN", AliasForm.VARIANT),
        ("JP Morgan", "JPMorgan", AliasForm.VARIANT),
        ("JPM", "JPMorgan", AliasForm.ACRONYM),
        ("JPM", "JP Morgan", AliasForm.ACRONYM),
        ("BofA", "Bank of America", AliasForm.ACRONYM),
        ("RBS", "Royal Bank of Scotland", AliasForm.ACRONYM),
        ("SocGen", "Société Générale", AliasForm.ACRONYM),
        ("Fit", "Honda Fit", AliasForm.SUFFIX),
        ("JP Morgan", "JPMorgan Chase", AliasForm.PREFIX),
        ("Citi", "Citigroup", AliasForm.TRUNCATION),
        ("VW", "Volkswagen", AliasForm.TRUNCATION),
        ("TB", "tuberculosis", AliasForm.TRUNCATION),
        ("nav", "navigation", AliasForm.TRUNCATION),
        ("Chevy", "Chevrolet", AliasForm.NAME_TRUNCATION),
        ("dlr", "dollar", AliasForm.CONTRACTION),
        ("M. Stanley", "Morgan Stanley", AliasForm.CONTRACTION),
        ("Scorcese", "Scorsese", AliasForm.MISSPELLING),
        ("keyless", "keyless entry", AliasForm.ELLIPSIS),
        ("U.S. Senate", "US Senate", AliasForm.VARIANT),
        ("Iceland", "Ireland", None),
        ("eye", "eyebrow", None),
        ("EU", "Eurogroup", None),
        ("Niger", "Nigeria", None),
        ("BASIC", "Visual Basic", None),
        ("C", "Objective-C", None),
        ("Perl", "Perl 6", None),
        ("GM", "General Electric", None),
    ],
)
def test_classify_alias(first, second, form):
    assert classify_alias(Name(first), Name(second)) is form
    assert classify_alias(Name(second), Name(first)) is form


def index_firms(first, second, *extra_texts):
    """Index lists that have `first` or `second`, and sentences that give both the same topics."""
    firms = ["Norbank", "Quilco", "Marnex", "Torvin"]
    index_texts(
        *make_lists([*firms, first]),
        *make_lists([*firms, second]),
        *(
            f"Reports say {name} {event}."
            for name in (first, second)
            for event in ("opened a harbour office", "hired a chief chemist", "sold its glue unit")
        ),
        *FILLERS,
        *extra_texts,
    )


@pytest.mark.parametrize(
    "names", [("Zephi", "Zephigroup"), ("BofW", "Bank of Wobble"), ("Vexa", "Hondor Vexa")]
)
def test_aliases_merge_and_are_returned_as_data(names):
    index_firms(*names)
    expansion = expand_seeds("norbank", "quilco", top=10)
    assert len(set(expansion.terms["term"]) & set(names)) == 1
    assert [sorted(pair) for pair in expansion.aliases.rows()] == [sorted(names)]


def test_a_contraction_is_shown_in_its_long_form():
    index_firms("dlr", "dollar", *make_lists(["Norbank", "Quilco", "dlr"], "See {}, {} or {}."))
    expansion = expand_seeds("norbank", "quilco", top=10)
    assert expansion.aliases.rows() == [("dollar", "dlr")]
    assert "dlr" not in expansion.terms["term"]


def test_a_heading_is_no_label():
    firms = ["Norbank", "Quilco", "Marnex", "Torvin"]
    index_texts(
        *make_lists(firms, "Highlights: {}, {} and {} fell."),
        *make_lists(firms, "It seems like {}, {} and {} fell."),
        *make_lists(firms, "They sued lenders such as {}, {} and {}.")[::8],
    )
    assert expand_seeds("norbank", "quilco").terms["label"][0] == "lenders"


def test_colisted_names_are_not_aliases():
    index_firms("Zephi", "Zephigroup", *make_lists(["Zephi", "Zephigroup", "Norbank"]))
    assert {"Zephi", "Zephigroup"} <= set(expand_terms("norbank", "quilco", top=10))


def test_a_truncation_with_other_topics_is_not_an_alias():
    firms = ["Norbank", "Quilco", "Marnex", "Torvin"]
    topics = {"Zephi": "mines copper ore in the desert", "Zephigroup": "bakes bread for schools"}
    index_texts(
        *make_lists([*firms, "Zephi"], "Miners met {}, {} and {} at a quarry."),
        *make_lists([*firms, "Zephigroup"], "Teachers thanked {}, {} and {} at a party."),
        *(f"So {name} {topic} on day {n}." for name, topic in topics.items() for n in range(9)),
        *(f"So {name} {topic} on day 1." for name in firms for topic in topics.values()),
        *FILLERS,
    )
    assert set(topics) <= set(expand_terms("norbank", "quilco", top=10))


def test_a_lower_case_acronym_seed_matches_its_long_form():
    index_firms("WM", "Wobble Motors")
    expansion = expand_seeds("wm", "norbank", top=10)
    assert "Wobble Motors" not in expansion.terms["term"]
    assert expansion.aliases.rows() == [("wm", "Wobble Motors")]


def test_parts_of_list_items_are_not_terms():
    diseases = ["malaria", "cholera", "measles", "yellow fever", "whooping cough", "hepatitis B"]
    diseases += ["foot-and-mouth disease", "Wobbleson's"]
    colours = [f"The door {number} is yellow, like the wall." for number in range(40)]
    others = [f"Doctors thanked Wobbleson for {number} cures." for number in range(200)]
    others += [f"Hepatitis B, cholera and malaria killed {number}." for number in range(150)]
    index_texts(*make_lists(diseases, "They died of {}, {} and {}."), *colours, *others, *FILLERS)
    terms = expand_terms("malaria", "cholera", top=20)
    assert set(diseases[2:]) <= set(terms)
    assert not {"yellow", "fever", "whooping", "cough", "B"} & set(terms)


def test_a_term_is_not_extended_into_a_headline_slug():
    texts = [f"EURO GOVT-Bunds follow Norbank on day {number} of trade" for number in range(12)]
    index_texts(*texts, *FILLERS)
    assert "GOVT-" not in " ".join(terms := expand_terms("norbank", method="associates"))
    assert any(term.lower().startswith("bunds") for term in terms)


@pytest.mark.parametrize("convert_case", [str, str.title, str.lower])
def test_the_rest_of_a_seeds_name_is_not_its_associate(convert_case):
    texts = [
        f"Regulators have opened fraud case {number} as {name} was silent"
        for number, name in enumerate(["Wobblewick Zarnes", "Wobblewick"] * 8)
    ]
    index_texts(*map(convert_case, texts + FILLERS))
    terms = " ".join(expand_terms("wobblewick", method="associates")).lower()
    assert "fraud" in terms
    assert "zarnes" not in terms


def test_a_fixed_possessive_stays_and_any_other_is_removed():
    chains = ["Norburger", "Quilco", "Torvin", "McWobble's"]
    possessives = [f"They liked Torvin's menu {number}." for number in range(60)]
    index_texts(*make_lists(chains), *possessives, "They met Quilco and Torvin's boss.")
    assert sorted(expand_terms("norburger", "quilco", top=2)) == ["McWobble's", "Torvin"]


@pytest.mark.parametrize("convert_case", [str, str.upper, str.title, str.lower])
def test_the_case_of_the_text_does_not_change_the_list(convert_case):
    texts = make_lists(CITIES, "We have compared {}, {} and {} in the lab.")
    index_texts(*map(convert_case, [*texts, "There are new figures.", *FILLERS]))
    assert sorted(expand_terms("chicago", "boston")) == sorted(CITIES[2:])


def test_the_true_case_comes_from_sentence_case_text():
    headlines = make_lists(["Dell", "Intel", "Apple"], "Why {}, {} And {} Are Rising This Week")
    index_texts(*headlines, "Shares of Apple rose.", *FILLERS)
    assert expand_terms("dell", "intel", top=1) == ["Apple"]


@pytest.mark.parametrize(
    ("spelling", "is_upper_case_text", "expected"),
    [
        ("COPPER", True, "copper"),
        ("IBM", True, "IBM"),
        ("ZQX", True, "ZQX"),
        ("BANK OF AMERICA", True, "Bank of America"),
        ("SAP", False, "SAP"),
        ("Copper", False, "copper"),
        ("General Motors", False, "General Motors"),
        ("wobblewick", False, "wobblewick"),
    ],
)
def test_restore_case(spelling, is_upper_case_text, expected):
    assert restore_case(spelling, is_upper_case_text) == expected


@pytest.mark.parametrize(
    "members",
    [
        ["React", "Angular", "Node.js", "ASP.NET"],
        ["Docker", "Linux", "CI/CD", "TCP/IP"],
        ["#hiking", "#camping", "#climbing", "#cycling"],
        ["$WOBL", "$ZEPH", "$QUIL", "$MARN"],
    ],
)
def test_punctuated_names_stay_whole(members):
    index_texts(*make_lists(members))
    assert sorted(expand_terms(*members[:2])) == sorted(members[2:])


def test_a_url_yields_no_term():
    texts = [f"My kettle leaks https://forum.example/small-appliances/{n}" for n in range(8)]
    index_texts(*texts, *FILLERS)
    assert expand_terms("kettle", method="associates") == ["leaks"]


def test_an_associate_must_cooccur_with_every_seed():
    index_texts(
        *(f"Norbank is with Egg for {number}" for number in range(30)),
        *(f"{name} raises fees on day {n}" for name in ("Norbank", "Quilco") for n in range(4)),
        *FILLERS,
    )
    assert "Egg" in expand_terms("norbank", method="associates")
    terms = " ".join(expand_terms("norbank", "quilco", method="associates"))
    assert "fees" in terms
    assert "Egg" not in terms


LANGUAGES = ["Pyra", "Perlo", "Java", "Rubix", "Haskol", "Fortrix"]
ISLANDS = ["Java", "Sumatra", "Bali", "Borneo", "Timor"]


def index_two_senses(*extra_texts):
    index_texts(
        *make_lists(LANGUAGES, "The compiler runs code in {}, {} and {} on any computer."),
        *make_lists(ISLANDS, "The ferry sails to {}, {} and {} on any calm morning."),
        *extra_texts,
        *FILLERS,
    )


@pytest.mark.parametrize(
    ("seeds", "exclude"), [(["java"], ["Sumatra"]), (["pyra", "java", "perlo"], [])]
)
def test_not_or_the_other_seeds_remove_the_whole_other_sense(seeds, exclude):
    index_two_senses()
    terms = expand_terms(*seeds, exclude=exclude, top=60)
    assert set(LANGUAGES[3:]) <= set(terms)
    assert not set(ISLANDS) & set(terms)


def test_a_passage_in_another_sense_is_no_evidence_for_a_seed():
    index_two_senses("They compared Bali and Rubix.")
    evidence = expand_seeds("pyra", "java", "perlo", top=60).evidence
    passages = dict(evidence.filter(term="Bali").select("seed", "passage").rows())
    assert (passages["pyra"], passages["perlo"]) == (None, None)
    assert all("compiler" in text for text in evidence.filter(term="Rubix")["passage"])
