"""The commands that track sets and show their drift."""

import sys
from typing import Annotated

from cyclopts import Parameter
lazy import polars as pl

import relsets
from relsets.cli.output import (
    FLATTEN_OPTIONS,
    Format,
    format_value,
    get_given_options,
    print_passage,
    print_rows,
)
lazy from relsets.api.track import run_track_flow
lazy from relsets.options.track import DriftOptions, NightOptions
lazy from relsets.reporting.drift_queries import select_summary_columns
lazy from relsets.reporting.page import get_report_path


def track(
    watchlist: str,
    /,
    *,
    options: Annotated[NightOptions | None, FLATTEN_OPTIONS] = None,
    format: Format = "table",
) -> None:
    """Observe the sets of a watchlist tonight, or backfill them, and test them for drift.

    Example: `relsets track sample --since 2024-01-01 --every month`

    Parameters
    ----------
    watchlist
        A TOML file or a table of sets, or `sample` for the example.
    """
    rows, error = run_track_flow(watchlist, get_given_options(options))
    _print_drift(rows, format)
    print(f"The report is in {get_report_path()}", file=sys.stderr)
    if error:
        raise error


def drift(
    set_name: str | None = None,
    /,
    *,
    options: Annotated[DriftOptions | None, FLATTEN_OPTIONS] = None,
    explain: bool = False,
    format: Format = "table",
) -> None:
    """Show how one tracked set has changed over time, or each set's latest status.

    Example: `relsets drift --alerts --explain`

    Parameters
    ----------
    set_name
        A set's name in its watchlist.
    explain
        Show the passages behind the terms that surged and moved.
    """
    rows = relsets.drift(set_name, explain=explain, **get_given_options(options))
    if rows.is_empty():
        print("Nothing to show: `relsets track` adds observations.", file=sys.stderr)
    elif explain and format == "table":
        _print_evidence(rows)
    elif explain and format == "csv":
        evidence = rows.select("set_name", "as_of", "status", "evidence")
        print_rows(evidence.explode("evidence", empty_as_null=True).unnest("evidence"), format)
    else:
        _print_drift(rows, format)


def report(*set_names: str, output: Annotated[str | None, Parameter(alias="-o")] = None) -> None:
    """Write one HTML page on the tracked sets, and print its path.

    Example: `relsets report --output drift.html`

    Parameters
    ----------
    set_names
        The sets to show. By default, all of them.
    output
        The file to write. By default, report.html in the home directory.
    """
    print(relsets.report(*set_names, output=output))


def _print_drift(rows: pl.DataFrame, format: Format) -> None:
    print_rows(select_summary_columns(rows) if format == "table" else rows, format)


def _print_evidence(rows: pl.DataFrame) -> None:
    for row in rows.iter_rows(named=True):
        overlap = "" if row["overlap"] is None else f", overlap {format_value(row['overlap'])}"
        note = f" ({format_value(row['note'])})" if row["note"] else ""
        print(f"{format_value(row['set_name'])} {row['as_of']}: {row['status']}{overlap}{note}")
        for evidence in row["evidence"]:
            print(
                f"  {evidence['change']}: {format_value(evidence['term'])} ({evidence['detail']})"
            )
            if evidence["passage"]:
                print_passage(evidence["passage"], evidence["url"])
