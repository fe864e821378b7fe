"""The attributes of each distinct token: its word, its key, its class and its flags."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from relsets.text import english
from relsets.text.tokens import EMOJI, TAG_START, normalize_surfaces
from relsets.workspace import compute_stable_hashes

BOUNDARY = "\n"  # the token between sentences
MAX_TERM_WORDS = 6
# A term's id is the sum of its keys' ids, each times the factor for its position.
WORD_FACTORS = np.uint64(0x9E3779B97F4A7C15) ** np.arange(100, dtype=np.uint64)


class TokenClass(IntEnum):
    BOUNDARY = 0
    TAB = 1
    COMMA = 2
    OPENING = 3
    CLOSING = 4
    QUOTE = 5
    MARK = 6
    CONJUNCTION = 7  # words start here
    DETERMINER = 8
    GRAMMAR = 9
    CONNECTOR = 10
    NUMBER = 11
    VERB = 12  # words that can be a term start here; adverbs count as verbs
    ADJECTIVE = 13
    NOUN = 14


class TokenFlag(IntEnum):
    CAPITALISED = 1
    HYPHENATED = 2
    POSSESSIVE = 4
    PLURAL = 8
    COMMON = 16  # the lexicon has it in lower case
    YEAR = 32
    PREFIX = 64  # always continued by the next token: "X-" in "X-ray", "CI/" in "CI/CD"
    TAG = 128  # a hashtag, cashtag, mention or emoji, which is never part of a longer term
    UPPER_CASE = 256  # two letters or more, all capitals


def describe_surfaces(surfaces: pl.Series) -> pl.DataFrame:
    """Return one row per surface: `word`, `token_class`, `flags`, and its word's and key's ids.

    The *key* is the word with its plural folded; punctuation is its own key. `size` is its length.
    """
    rows = surfaces.to_frame("surface").with_columns(normalize_surfaces(surfaces))
    rows = rows.join(english.load_tag_lexicon(), on="word", how="left", maintain_order="left")
    words = rows.select(pl.coalesce("word", "surface")).to_series()
    keys = english.singularize_words(words)
    word_ids, plural_rows = compute_stable_hashes(words), (words != keys).arg_true()
    return rows.with_columns(is_tag=_is_tag()).select(
        "surface",
        "word",
        word_id=word_ids,
        key_id=word_ids.clone().scatter(plural_rows, compute_stable_hashes(keys[plural_rows])),
        token_class=_classify_token().cast(pl.UInt8),
        flags=_compute_flags(words != keys).cast(pl.UInt16),
        size=keys.str.len_chars().clip(1, 255).cast(pl.UInt8),
    )


def hash_term_words(terms: Sequence[str]) -> NDArray[np.uint64]:
    """Return the key ids of each term's words: one row a term, padded with zeros."""
    words = pl.Series(terms, dtype=pl.String).str.split(" ")
    lengths = words.list.len().to_numpy()
    keys = np.zeros((len(terms), max(lengths, default=1)), np.uint64)
    is_word = np.arange(keys.shape[1]) < lengths[:, None]
    keys[is_word] = compute_stable_hashes(english.singularize_words(words.explode())).to_numpy()
    return keys


def singularize_terms(terms: pl.Series) -> pl.Series:
    """Return the terms with each word replaced by its key."""
    return pl.Series("word", map(english.singularize_term, terms), pl.String)


def compute_term_ids(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Return one id for each row of key ids. Padding adds nothing, so a word's id is its key's."""
    ids: NDArray[np.uint64] = (keys * WORD_FACTORS[: keys.shape[1]]).sum(axis=1, dtype=np.uint64)
    return ids


def _classify_token() -> pl.Expr:
    surface, word, tag = pl.col("surface"), pl.col("word"), pl.col("tag")
    is_name = surface.is_in(english.NAME_SPELLINGS) | surface.str.contains(r"^\p{Lu}[./'-]$")
    rules = [
        (surface == BOUNDARY, TokenClass.BOUNDARY),
        (surface == "\t", TokenClass.TAB),
        (surface.is_in([",", ";", "/", "、", "，"]), TokenClass.COMMA),
        (surface.is_in(["(", "["]), TokenClass.OPENING),
        (surface.is_in([")", "]"]), TokenClass.CLOSING),
        (surface.is_in(list("\"'“”‘’«»`")), TokenClass.QUOTE),
        (surface == "&", TokenClass.CONNECTOR),
        (word.is_null(), TokenClass.MARK),
        (is_name | pl.col("is_tag"), TokenClass.NOUN),
        (word.is_in(english.CONJUNCTIONS), TokenClass.CONJUNCTION),
        (surface.str.ends_with("'"), TokenClass.DETERMINER),  # an elided article: l'
        (word.is_in(english.DETERMINERS), TokenClass.DETERMINER),
        ((word == "of") | surface.is_in(english.CONNECTORS), TokenClass.CONNECTOR),
        (word.is_in(english.FUNCTION_WORDS), TokenClass.GRAMMAR),
        (word.str.contains(r"^[\d.,]+(s|st|nd|rd|th)?$"), TokenClass.NUMBER),
        (tag.str.contains("^(VB[DNPZ]?|RB.?)$"), TokenClass.VERB),
        (tag.str.contains("^(JJ|CD)"), TokenClass.ADJECTIVE),
    ]
    return pl.coalesce(
        *(pl.when(rule).then(int(value)) for rule, value in rules), int(TokenClass.NOUN)
    )


def _compute_flags(is_plural: pl.Series) -> pl.Expr:
    surface = pl.col("surface")
    rules = {
        TokenFlag.CAPITALISED: surface.str.contains(r"\p{Lu}"),
        TokenFlag.HYPHENATED: surface.str.contains("[^_]-$"),
        TokenFlag.POSSESSIVE: surface.str.contains("'[sS]$"),
        TokenFlag.PLURAL: pl.lit(is_plural),
        TokenFlag.COMMON: pl.col("tag").is_not_null(),
        TokenFlag.PREFIX: surface.str.contains(r"^\p{Lu}-$|\w/$|^[DL]'$"),
        TokenFlag.TAG: pl.col("is_tag"),
        TokenFlag.UPPER_CASE: surface.str.contains(r"^\p{Lu}[\p{Lu}&]+[-/]?$"),
        TokenFlag.YEAR: surface.str.contains(r"^(1\d|20)\d\d$"),
    }
    return pl.sum_horizontal(rule.cast(pl.UInt16) * int(flag) for flag, rule in rules.items())


def _is_tag() -> pl.Expr:
    return pl.col("surface").str.contains(rf"^{TAG_START}|^(?:{EMOJI})$")
