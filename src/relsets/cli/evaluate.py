"""The command that scores against gold sets."""

from typing import Annotated

import relsets
from relsets.cli.output import FLATTEN_OPTIONS, Format, get_given_options, print_rows
from relsets.cli.sentiment import print_evaluation
from relsets.errors import SourceError
lazy from relsets.options.evaluate import CommandOptions
lazy from relsets.tasks.evaluation.results import select_summary_columns


def evaluate(
    gold: str = "thesis",
    /,
    *,
    options: Annotated[CommandOptions | None, FLATTEN_OPTIONS] = None,
    format: Format = "table",
) -> None:
    """Score a method and a source against gold sets: precision, recall, F and MAP@20.

    Example: `relsets evaluate closed_sets --source sample --long-list 50`

    Parameters
    ----------
    gold
        A table with name, seeds and members columns, or one of `thesis`, `google_sets`,
        `human_subjects`, `closed_sets` and `open_sets`. A table with text and label columns is
        scored as by `evaluate-sentiment`.
    """
    scores = relsets.evaluate(gold, **get_given_options(options))
    if "set_name" not in scores.columns:  # reviews, not sets
        print_evaluation(scores, format)
        return
    print_rows(select_summary_columns(scores) if format == "table" else scores, format)
    set_scores = scores.filter(~scores["is_overall"])
    if (unscored_sets := set_scores.filter(set_scores["f"].is_null())).height:
        raise SourceError(
            f"sets with no score: {unscored_sets.height}; first: {unscored_sets['note'][0]}"
        )
    if (set_scores["status"] == "failed").all():
        raise SourceError(f"every set failed; the first: {set_scores['note'][0]}")
