"""The options of a single measurement: hits, relatedness or collocation."""

from typing import Self

from pydantic import Field, model_validator

from relsets.options.expand import Joint, Term
from relsets.options.source import SourceOptions

MAX_TERMS = 100


class HitsSettings(SourceOptions):
    near: int | None = Field(None, ge=1, le=1000)
    """Two terms must be within this many words of each other, in either order."""


class HitsOptions(HitsSettings):
    terms: list[Term] = Field(max_length=MAX_TERMS)
    """Words or phrases that a page must all have."""

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        if not self.terms:
            raise ValueError("give a word or a phrase to count")
        if self.near and len(self.terms) != 2:
            raise ValueError(f"near takes two terms, not {len(self.terms)}")
        return self


class RelatednessSettings(SourceOptions):
    joint: Joint | None = None
    """Count the two on one page (the default), near each other, or as the phrase "a and b"."""

    near: int | None = Field(None, ge=1, le=1000)
    """The distance in words for `--joint near`, which it implies; by default 10."""


class RelatednessOptions(RelatednessSettings):
    terms: list[Term] = Field(max_length=MAX_TERMS)
    """A word or phrase, and one or more to compare it with."""

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        if len(self.terms) < 2:
            raise ValueError("give two words or phrases to compare")
        return self


class CollocationSettings(SourceOptions):
    min_g2: float = Field(0, ge=0)
    """The log-likelihood that a collocation needs; 10.83 is p = 0.001."""

    page_counts: bool = False
    """Count pages, as the thesis did, not occurrences."""

    pages: int = Field(10, ge=1, le=5000)
    """Pages to read for each word and for the pair, if the source cannot count occurrences."""


class CollocationOptions(CollocationSettings):
    bigrams: list[Term] = Field(max_length=MAX_TERMS)
    """Phrases of two words."""

    @model_validator(mode="after")
    def _check_bigrams(self) -> Self:
        if not self.bigrams:
            raise ValueError('give two words in quotes, as in "nuclear power"')
        return self
