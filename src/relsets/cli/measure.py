"""The commands that measure given terms."""

from typing import Annotated

import relsets
from relsets.cli.output import FLATTEN_OPTIONS, Format, get_given_options, print_rows
lazy from relsets.options.measure import CollocationSettings, HitsSettings, RelatednessSettings


def hits(
    *terms: str,
    options: Annotated[HitsSettings | None, FLATTEN_OPTIONS] = None,
    format: Format = "table",
) -> None:
    """Count the pages that have all of the terms.

    Example: `relsets hits toyota honda --near 10 --source sample`

    Parameters
    ----------
    terms
        Words, or phrases in quotes.
    """
    print_rows(relsets.hits(*terms, **get_given_options(options)), format)


def relatedness(
    *terms: str,
    options: Annotated[RelatednessSettings | None, FLATTEN_OPTIONS] = None,
    format: Format = "table",
) -> None:
    """Measure how closely terms are related, from hit counts. Lower is closer.

    Example: `relsets relatedness toyota honda january --source sample`

    Parameters
    ----------
    terms
        A word or a phrase in quotes, and one or more to compare it with.
    """
    print_rows(relsets.relatedness(*terms, **get_given_options(options)), format)


def collocation(
    *bigrams: str,
    options: Annotated[CollocationSettings | None, FLATTEN_OPTIONS] = None,
    format: Format = "table",
) -> None:
    """Test whether two words are adjacent more often than by chance.

    Example: `relsets collocation "natural language" "the of" --source sample`

    Parameters
    ----------
    bigrams
        Phrases of two words, each in quotes.
    """
    print_rows(relsets.collocation(*bigrams, **get_given_options(options)), format)
