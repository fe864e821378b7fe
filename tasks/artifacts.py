"""Results on a flow run's page in the Prefect UI. Outside a flow run these do nothing."""

from typing import Any

import polars as pl
lazy from prefect.artifacts import create_markdown_artifact, create_table_artifact

from relsets.markdown_text import escape_markdown
from relsets.orchestration import get_flow_run
from relsets.tasks.base import task
lazy from relsets.server_access import get_report_url as get_own_report_url

__all__ = [
    "escape_markdown",
    "get_report_url",
    "publish_markdown_artifact",
    "publish_table_artifact",
]

MAX_ROWS = 1000
DECIMAL_PLACES = 3


@task
def publish_table_artifact(rows: pl.DataFrame, description: str, query: str | None = None) -> None:
    """Publish the first `MAX_ROWS` of `rows`, so sort the most important ones first.

    A truncated table says so, and shows `query`: the SQL or the command that returns every row.
    """
    if not get_flow_run():
        return
    if rows.height > MAX_ROWS:
        description += f": first {MAX_ROWS:,} of {rows.height:,} rows"
        description += f". For all rows: {query}" if query else ""
    records = [
        {column: _format_cell(value) for column, value in row.items()}
        for row in rows.head(MAX_ROWS).with_columns(pl.selectors.float().fill_nan(None)).to_dicts()
    ]
    create_table_artifact(records, description=escape_markdown(description))


def publish_markdown_artifact(markdown: str, description: str) -> None:
    """Pass any user's or page's text in `markdown` through `escape_markdown`."""
    if get_flow_run():
        create_markdown_artifact(markdown, description=escape_markdown(description))


def get_report_url() -> str | None:
    """Return the URL of the home's report, if this flow run is on the home's own server."""
    return get_own_report_url() if get_flow_run() else None


def _format_cell(value: Any) -> str | int | float | None:
    """Return a JSON scalar. The UI renders a nested value as `[object Object]`."""
    match value:
        case None | str() | int():
            return value
        case float() if abs(value) < float("inf"):
            # A p-value of 1e-6 must not be shown as 0.
            return round(value, DECIMAL_PLACES) or float(f"{value:.2g}")
        case list():
            separator = "; " if any(isinstance(item, dict | list) for item in value) else ", "
            return separator.join(str(_format_cell(item)) for item in value if item is not None)
        case dict():
            fields = ((name, item) for name, item in value.items() if item is not None)
            return ", ".join(f"{name}: {_format_cell(item)}" for name, item in fields)
        case _:
            return str(value)
