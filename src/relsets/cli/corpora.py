"""Commands that manage corpora."""

import sys
from typing import Annotated

import relsets
from relsets.cli.output import FLATTEN_OPTIONS, Format, get_given_options, print_rows
lazy from relsets.options.index import UpdateOptions


def index(
    name: str,
    /,
    *inputs: str,
    options: Annotated[UpdateOptions | None, FLATTEN_OPTIONS] = None,
    format: Format = "table",
) -> None:
    """Build or update a local corpus.

    Example: `relsets index notes ~/Documents/notes`

    Parameters
    ----------
    name
        The corpus.
    inputs
        Files, directories, sites or feeds to add or read again. With none, all are read again.
    """
    print_rows(relsets.index(name, *inputs, **get_given_options(options)), format)


def corpora(name: str | None = None, /, *, format: Format = "table") -> None:
    """List the corpora, or the inputs of one.

    Example: `relsets corpora notes`
    """
    print_rows(relsets.corpora(name), format)


def remove(name: str, /) -> None:
    """Delete a corpus. Its input files and the history of its runs stay.

    Example: `relsets remove notes`
    """
    relsets.remove(name)
    print(f"Removed the corpus {name}.", file=sys.stderr)
