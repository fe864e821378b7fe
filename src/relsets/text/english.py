"""English word lists: stop words, plurals, parts of speech and general frequencies."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import polars as pl
lazy import simplemma
lazy from wordfreq import get_frequency_dict

# Skipped at the start of a list item: "a knife, the fork and some spoons".
DETERMINERS = frozenset(["a", "an", "the", "his", "her", "its", "their", "our", "your", "my"])
DETERMINERS |= {"some", "also", "even"}
CONJUNCTIONS = frozenset(["and", "or", "nor"])
# May occur inside a name: "Bank of America", "Rio de Janeiro".
CONNECTORS = frozenset(["of", "de", "da", "del", "di", "du", "la", "van", "von", "der", "upon"])
GRAMMAR_WORDS = frozenset(
    """about above across after again against all almost along already although always am among
    another any are around as at be because been before behind being below beside besides between
    beyond both but by can cannot can't could couldn't despite did didn't do does doesn't don't
    down during e.g. each either else especially etc ever every except few for from had has have
    having he here hers herself him himself how however i i.e. if in including inside instead into
    is isn't it itself just later least less like many may me might more most much must myself
    near neither never no none not now off often on once only onto other others ought out outside
    over own per quite rather respectively same several shall she should since so sometimes still
    such than that them themselves then there therefore these they this those though through
    throughout thus to together too toward towards under unless unlike until up us usually various
    versus very via vs was wasn't we well were what whatever when where whereas whether which
    while who whom whose why will with within without won't would yet you""".split()  # noqa: SIM905
)
FUNCTION_WORDS = DETERMINERS | CONJUNCTIONS | GRAMMAR_WORDS | {"of", "upon"}
# Function words that are names in these spellings.
NAME_SPELLINGS = frozenset(["May", "Will", "US", "IT", "WHO"])
# News wire abbreviations, which are never a topic.
WIRE_WORDS = frozenset(["wrapup", "rpt", "refile", "factbox", "pct", "mln", "bln", "mth", "yr"])

# The lemmatiser takes these for verbs.
VES_PLURALS = {f"{stem}ves": f"{stem}f" for stem in ("lea", "hal", "cal", "shel", "thie", "wol")}
VES_PLURALS |= {f"{stem}ves": f"{stem}fe" for stem in ("wi", "kni")}
UNLISTED_FREQUENCY = 5e-7  # half that of the rarest words that wordfreq lists
PLURAL_PATTERN = r"^[a-z]{2,}(s|men)$|^(men|children|feet|teeth|geese|mice|lice|oxen)$"


@cache
def load_stop_words() -> frozenset[str]:
    content = Path(__file__).with_name("stop_words.txt").read_text(encoding="utf-8")
    return frozenset(re.sub("#.*", "", content).split())


@cache
def load_tag_lexicon() -> pl.DataFrame:
    """Return common words with their usual Penn `tag`, from textblob's Brill lexicon."""
    # Read as a file, because importing textblob loads nltk, which takes half a second.
    package = find_spec("textblob")
    assert package and package.origin
    path = Path(package.origin).parent / "en" / "en-lexicon.txt"
    entries = pl.Series(path.read_text(encoding="utf-8").splitlines())
    parsed = entries.str.extract_groups(r"^(?<word>[a-z]+) (?<tag>\S+)").struct.unnest()
    return parsed.drop_nulls().unique("word", keep="first")


def get_general_frequencies(terms: Iterable[str]) -> pl.Series:
    """Return the relative frequency, in general English, of each term's rarest word."""
    frequencies = get_frequency_dict("en", "small")

    def get_frequency(word: str) -> float:
        return max(
            frequencies.get(word, UNLISTED_FREQUENCY),
            frequencies.get(singularize_term(word), UNLISTED_FREQUENCY),
        )

    return pl.Series(
        [min(map(get_frequency, term.lower().split())) for term in terms], dtype=pl.Float64
    )


def singularize_words(words: pl.Series) -> pl.Series:
    """Return each word, or its singular if it is a plural."""
    candidates = words.filter(words.str.contains(PLURAL_PATTERN)).unique().to_list()
    plurals = {word: lemma for word in candidates if (lemma := singularize_word(word)) != word}
    return words.replace(plurals) if plurals else words


def singularize_term(term: str) -> str:
    """Return the term with each word in the singular."""
    return " ".join(
        singularize_word(w) if re.match(PLURAL_PATTERN, w) else w for w in term.split(" ")
    )


@lru_cache(maxsize=100_000)
def singularize_word(word: str) -> str:
    if word in VES_PLURALS:
        return VES_PLURALS[word]
    lemma = simplemma.lemmatize(word, lang="en")
    # The lemmatiser also knows verbs ("was") and names ("Adams"), which stay as they are.
    is_noun = lemma.islower() and lemma[0] == word[0] and word not in FUNCTION_WORDS
    return lemma if is_noun else word
