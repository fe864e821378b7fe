"""The commands, and the translation of their errors to exit statuses."""

import inspect
import logging
import os
import sys
from collections.abc import Callable

from cyclopts import App, CycloptsError, Parameter
lazy from pydantic import ValidationError

from relsets.cli import (
    analyze,
    aspects,
    corpora,
    evaluate,
    expand,
    history,
    measure,
    sentiment,
    serve,
    sources,
    term_lists,
    track,
)
from relsets.errors import RelsetsError
from relsets.option_names import format_option_name
lazy from relsets.options.base import format_validation_error

EXIT_FAILURE = 1
EXIT_USAGE = 2

COMMANDS: list[Callable[..., int | None]] = [
    expand.expand,
    term_lists.suggest,
    term_lists.export,
    analyze.concordance,
    analyze.trend,
    analyze.keyness,
    aspects.aspects,
    measure.hits,
    measure.relatedness,
    measure.collocation,
    sentiment.sentiment,
    sentiment.lexicon,
    evaluate.evaluate,
    sentiment.evaluate_sentiment,
    corpora.index,
    corpora.corpora,
    corpora.remove,
    track.track,
    track.drift,
    track.report,
    serve.serve,
    history.sql,
    sources.sources,
    history.repair,
]

app = App(
    name="relsets",
    help="Find sets of related words, track their drift, and score sentiment without labels.",
    # A list option takes every word up to the next option, and may also be repeated.
    default_parameter=Parameter(negative=(), consume_multiple=1),
    result_action="return_value",
)
for sort_key, command in enumerate(COMMANDS):
    # By import path, so that a run imports only its own command's options.
    app.command(
        f"{command.__module__}:{command.__name__}", help=inspect.getdoc(command), sort_key=sort_key
    )


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status. An error is one line on standard error."""
    for number, argument in enumerate(arguments, 1):
        if any(0xD800 <= ord(character) <= 0xDFFF for character in argument):  # undecodable bytes
            return _print_error(f"argument {number} is not UTF-8: {argument!a}", EXIT_USAGE)
    try:
        status: int | None = app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        if isinstance(cause := error.__cause__, ValidationError):
            return _print_error(format_validation_error(cause, format_option_name), EXIT_USAGE)
        return _print_error(str(error), EXIT_USAGE)
    except BrokenPipeError:  # the reader, such as `head`, has closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (RelsetsError, OSError) as error:
        return _print_error(str(error), EXIT_FAILURE)
    return status or 0


def configure_logging() -> None:
    """Print warnings on standard error, each prefixed with `note:`."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("note: %(message)s"))
    logger = logging.getLogger("relsets")
    logger.addHandler(handler)
    logger.propagate = False


def _print_error(message: str, exit_status: int) -> int:
    print("error:", " ".join(message.split()), file=sys.stderr)
    return exit_status
