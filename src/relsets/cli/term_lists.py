"""The commands that build a term list and export it."""

import sys
from typing import Annotated

import relsets
from relsets.cli.output import FLATTEN_OPTIONS, Format, get_given_options, print_rows
lazy from relsets.cli.interactive_suggestions import run_interactive_session
lazy from relsets.options.term_lists import ExportSettings, SuggestOptions, SuggestSettings


def suggest(
    term_list: str,
    /,
    *seeds: str,
    options: Annotated[SuggestSettings | None, FLATTEN_OPTIONS] = None,
    interactive: bool = False,
    format: Format = "table",
) -> None:
    """Append suggestions to a term list, learning from its accepted and rejected terms.

    Example: `relsets suggest makes.csv toyota honda --source sample`

    Parameters
    ----------
    term_list
        The list's CSV file. Write accept or reject in its `decision` column, and run this again.
    seeds
        Terms to accept first. A new list needs at least one.
    interactive
        Decide in the terminal, with one key for each term.
    """
    values = get_given_options(options)
    if interactive:
        values |= {"term_list": term_list, "seeds": seeds}
        run_interactive_session(SuggestOptions.validate_options(values))
        return
    rows = relsets.suggest_terms(term_list, *seeds, **values)
    print_rows(rows.drop("example", "url") if format == "table" else rows, format)


def export(
    term_list: str, /, *, options: Annotated[ExportSettings | None, FLATTEN_OPTIONS] = None
) -> None:
    """Print a list's accepted terms and aliases for spaCy, Solr or OpenSearch, or as plain text.

    Example: `relsets export makes.csv --to spacy`

    Parameters
    ----------
    term_list
        The list's CSV file.
    """
    sys.stdout.write(relsets.export_terms(term_list, **get_given_options(options)))
