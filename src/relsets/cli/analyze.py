"""The commands that analyze the mentions of terms."""

import shutil
import sys
from typing import Annotated

import relsets
from relsets.cli.output import FLATTEN_OPTIONS, Format, TermListFile, get_given_options, print_rows
lazy from relsets.cli.concordance_lines import format_concordance
lazy from relsets.options.analyze import ConcordanceSettings, KeynessSettings, TrendSettings


def concordance(
    *terms: str,
    term_list: TermListFile = None,
    options: Annotated[ConcordanceSettings, FLATTEN_OPTIONS],
    format: Format = "table",
) -> None:
    """Show each mention of the terms in its sentence, with its date, fields and URL.

    Example: `relsets concordance toyota honda --source sample`

    Parameters
    ----------
    terms
        Words, or phrases in quotes.
    """
    lines = relsets.get_concordance(*terms, term_list=term_list, **get_given_options(options))
    if format != "table":
        print_rows(lines, format)
        return
    line_width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    sys.stdout.writelines(f"{line}\n" for line in format_concordance(lines, line_width))


def trend(
    *terms: str,
    term_list: TermListFile = None,
    options: Annotated[TrendSettings, FLATTEN_OPTIONS],
    format: Format = "table",
) -> None:
    """Count the documents that mention each term, by month or by another period or field.

    Example: `relsets trend toyota honda --source sample --by quarter --chart trend.html`

    Parameters
    ----------
    terms
        Words, or phrases in quotes.
    """
    print_rows(
        relsets.compute_trend(*terms, term_list=term_list, **get_given_options(options)), format
    )


def keyness(
    *seeds: str,
    term_list: TermListFile = None,
    options: Annotated[KeynessSettings, FLATTEN_OPTIONS],
    format: Format = "table",
) -> None:
    """Find the words and phrases that are typical of some documents against others.

    Example: `relsets keyness --source sample --where "date>=2024-06-01"`

    Parameters
    ----------
    seeds
        Words, or phrases in quotes. If given, only sentences that mention one are compared.
    """
    print_rows(
        relsets.compute_keyness(*seeds, term_list=term_list, **get_given_options(options)), format
    )
