"""Commands that score reviews."""

import sys
from typing import Annotated

lazy import polars as pl

import relsets
from relsets.cli.output import FLATTEN_OPTIONS, Format, get_given_options, print_rows
from relsets.errors import InputError
lazy from relsets.options.sentiment import ExplainOptions, LabelOptions, SelectionOptions


def sentiment(
    *files: str,
    options: Annotated[ExplainOptions | None, FLATTEN_OPTIONS] = None,
    format: Format = "table",
) -> None:
    """Label reviews pos or neg, or their opinions of a term, with no labelled examples.

    Example: `relsets sentiment reviews.csv --explain`

    Parameters
    ----------
    files
        Text files, directories of them, or tables with one review a row. With none, standard input.
    """
    if not files and sys.stdin.isatty():
        raise InputError("name a file of reviews, or pipe them in")
    rows = relsets.sentiment(*(files or ["-"]), **get_given_options(options))
    if "phrases" in rows and format != "json":
        phrase, score = (pl.element().struct[name] for name in ("phrase", "score"))
        rows = rows.with_columns(
            pl.col("phrases").list.eval(pl.format("{} {}", phrase, score.round(2)))
        )
    print_rows(rows, format)


def lexicon(
    *files: str,
    options: Annotated[SelectionOptions | None, FLATTEN_OPTIONS] = None,
    format: Format = "table",
) -> None:
    """Export the orientation of words and phrases, learned from reviews.

    Example: `relsets lexicon reviews.csv --affect --top 20`

    Parameters
    ----------
    files
        Reviews to learn from, when there is no --source.
    """
    print_rows(relsets.lexicon(*files, **get_given_options(options)), format)


def evaluate_sentiment(
    file: str,
    /,
    *,
    options: Annotated[LabelOptions | None, FLATTEN_OPTIONS] = None,
    format: Format = "table",
) -> None:
    """Score sentiment labels against those of a table.

    Example: `relsets evaluate-sentiment labelled.csv --source reviews`

    Parameters
    ----------
    file
        A table with a text and a label column, and optionally a domain column.
    """
    print_evaluation(relsets.evaluate_sentiment(file, **get_given_options(options)), format)


def print_evaluation(scores: pl.DataFrame, format: Format) -> None:
    """Print `scores`. The table format puts the confusion matrix in a second table."""
    if format == "table":
        confusion_columns = [name for name in scores.columns if "_as_" in name]
        print_rows(scores.drop(confusion_columns), format)
        print()
        scores = scores.select("domain", *confusion_columns)
    print_rows(scores, format)
