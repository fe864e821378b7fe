"""The queries of sql/thesis as functions from frames to a frame."""

from collections.abc import Mapping

import polars as pl

from relsets.workspace import Workspace


def run_thesis_query(
    name: str, tables: Mapping[str, pl.DataFrame], **values: object
) -> pl.DataFrame:
    """Return the rows of `sql/thesis/{name}.sql` on `tables`, with `values` bound."""
    workspace = Workspace()
    workspace.load(**tables)
    return workspace.select(f"thesis/{name}", **values)
