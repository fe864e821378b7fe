"""The history: immutable Parquet files, published in one rename and read through views.

`sql/tables` defines what is stored, and `sql/views` what users see. Views match columns by name, so
a column is null in the rows that were published before it was added. DuckDB locks its files, so no
run depends on `relsets.duckdb`; that file is updated whenever it is not locked.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb
import polars as pl

from relsets import sql
from relsets.errors import InputError, StorageError
from relsets.history.compaction import (
    SCHEMA_BATCH,
    compact_history,
    delete_packed_batches,
    get_table_query_builder,
    is_readable_parquet,
)
from relsets.history.data_directory import (
    create_staging_directory,
    ensure_data_directory,
    fsync_file,
    write_atomically,
)
from relsets.workspace import CREATE_TABLE, Workspace, connect_duckdb, load_frame

# The oldest DuckDB file format, so that clients from 1.1 on can open the views.
PORTABLE_FILE_CONFIG: dict[str, Any] = {"storage_compatibility_version": "v1.0.0"}
# Types that polars rejects, or reads as decimals, which JSON output would show as text.
POLARS_CASTS = {
    "interval": "epoch_us({})",
    "union": "{}::varchar",
    "hugeint": "{}::bigint",
    "decimal": "{}::double",
}
# Outdated view files are kept for readers that are about to open them.
CACHED_VIEW_FILE_COUNT = 4
STATEMENT_ERRORS = (duckdb.ParserException, duckdb.CatalogException, duckdb.BinderException)
READ_ERRORS = (duckdb.Error, pl.exceptions.ComputeError, UnicodeDecodeError)

type ConnectionHook = Callable[[duckdb.DuckDBPyConnection], None]
type QueryParameters = Sequence[Any] | Mapping[str, Any]


def get_utc_now() -> datetime:
    """Return the current time as the history stores it: in UTC, without a time zone."""
    return datetime.now(UTC).replace(tzinfo=None)


def generate_id() -> str:
    """Return a unique identifier that sorts by creation time."""
    return f"{get_utc_now():%Y%m%dT%H%M%S%f}-{uuid4().hex[:8]}"


def publish_rows(*row_sets: Mapping[str, pl.DataFrame]) -> None:
    """Atomically append `row_sets`, which map table names to rows, to the history."""
    frames_by_table: dict[str, list[pl.DataFrame]] = {}
    for row_set in row_sets:
        for table, rows in row_set.items():
            if rows.height:
                frames_by_table.setdefault(table, []).append(rows)
    with create_staging_directory() as batch:
        _write_tables(batch, frames_by_table)
        batch.rename(ensure_data_directory("history") / generate_id())
    compact_history()
    if refresh_analyst_views():
        delete_packed_batches()


def query_history(
    statement: str,
    values: QueryParameters = (),
    frames: Mapping[str, pl.DataFrame] = frozendict(),
    prepare: ConnectionHook | None = None,
) -> pl.DataFrame:
    """Run `statement` on the history's views, and on `frames` as tables, with `values` bound.

    `prepare` receives the connection first, to attach other relations.
    """
    try:
        try:
            return _execute_query(statement, values, frames, prepare)
        except duckdb.IOException:  # a concurrent run may have deleted a packed batch
            return _execute_query(statement, values, frames, prepare)
    except READ_ERRORS as error:
        if not isinstance(error, STATEMENT_ERRORS) and (damaged_files := find_damaged_files()):
            raise StorageError(
                f"{damaged_files[0]} is damaged; `relsets repair` sets it aside and keeps the rest"
            ) from error
        raise InputError(" ".join(str(error).partition("\nLINE ")[0].split())) from error


def open_views() -> duckdb.DuckDBPyConnection:
    """Connect to the history's views. While one connection is open, others open much faster."""
    views_path = _ensure_views_file()
    try:
        return connect_duckdb(views_path)
    except duckdb.Error as error:
        raise StorageError(f"{views_path} is damaged; `relsets repair` makes it again") from error


def find_damaged_files() -> list[Path]:
    """Return the history's Parquet files that cannot be read."""
    paths = sorted(ensure_data_directory("history").rglob("*.parquet"))
    with connect_duckdb() as connection:
        return [
            path for path in paths if not is_readable_parquet(path, connection) and path.exists()
        ]


def repair_history() -> dict[Path, Path]:
    """Move damaged files to `damaged/` and rebuild the views. Returns each file's new path."""
    new_paths = {
        path: path.rename(ensure_data_directory("damaged", path.parent.name) / path.name)
        for path in find_damaged_files()
    }
    shutil.rmtree(ensure_data_directory("cache", "views"))
    if not refresh_analyst_views():
        raise StorageError(
            f"{ensure_data_directory() / 'relsets.duckdb'} is open elsewhere or damaged: "
            "close it, or move it away, and run `relsets repair` again"
        )
    return new_paths


def refresh_analyst_views() -> bool:
    """Update the views in `relsets.duckdb`, keeping users' tables. Returns False on failure."""
    database_path = ensure_data_directory() / "relsets.duckdb"
    try:
        views_path = _ensure_views_file()
        marker = views_path.with_name("installed")
        if not database_path.exists():
            with create_staging_directory() as staging:
                Path(shutil.copy(views_path, staging)).rename(database_path)
        elif marker.exists() and marker.read_bytes() == views_path.name.encode():
            return True
        else:
            with duckdb.connect(database_path, config=PORTABLE_FILE_CONFIG) as connection:
                connection.execute(f"begin; {_build_view_statements()} commit;")
        write_atomically(marker, views_path.name)
    except (*READ_ERRORS, OSError, StorageError):
        return False
    return True


def _execute_query(
    statement: str,
    values: QueryParameters,
    frames: Mapping[str, pl.DataFrame],
    prepare: ConnectionHook | None,
) -> pl.DataFrame:
    with open_views() as connection:
        for name, frame in frames.items():
            load_frame(connection, name, frame)
        if prepare:
            prepare(connection)
        relation = connection.sql(statement, params=values or None)
        return pl.DataFrame() if relation is None else _convert_relation(relation)


def _convert_relation(relation: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    rows = relation.project("*")  # renames duplicate columns, which polars rejects
    type_ids = [column_type.id for column_type in rows.types]
    expressions = (
        POLARS_CASTS.get(type_id, "{}").format(f"#{number}")
        for number, type_id in enumerate(type_ids, 1)
    )
    frame = pl.DataFrame(rows.project(", ".join(expressions)))
    frame.columns = rows.columns
    intervals = pl.nth([index for index, type_id in enumerate(type_ids) if type_id == "interval"])
    return frame.with_columns(intervals.cast(pl.Duration("us")))


def _ensure_views_file() -> Path:
    """Return a private database of the views. It is opened read-only, so no lock blocks a run."""
    statements = _build_view_statements()
    digest = hashlib.sha256((sql.read_all("tables") + statements).encode()).hexdigest()[:16]
    path = ensure_data_directory("cache", "views") / f"views_{digest}.duckdb"
    if path.exists():
        return path
    with create_staging_directory() as staging:
        _write_tables(staging, {table: [] for table in _list_table_names()})
        for empty_file in staging.iterdir():
            empty_file.replace(ensure_data_directory("history", SCHEMA_BATCH) / empty_file.name)
        with duckdb.connect(staging / path.name, config=PORTABLE_FILE_CONFIG) as connection:
            connection.execute(f"begin; {statements} commit;")
        fsync_file(staging / path.name)
        with suppress(FileExistsError):
            (staging / path.name).rename(path)
    with suppress(OSError):
        view_files = sorted(path.parent.glob("views_*.duckdb"), key=os.path.getmtime)
        for outdated_file in view_files[:-CACHED_VIEW_FILE_COUNT]:
            outdated_file.unlink()
    return path


def _build_view_statements() -> str:
    build_table_query = get_table_query_builder()
    stored_views = "".join(
        f"create or replace view stored.{table} as {build_table_query(table)};\n"
        for table in _list_table_names()
    )
    return f"create schema if not exists stored;\n{stored_views}{sql.read_all('views')}"


def _list_table_names() -> list[str]:
    return re.findall(r"^create table (\w+)", sql.read_all("tables"), flags=re.MULTILINE)


def _write_tables(directory: Path, frames_by_table: Mapping[str, list[pl.DataFrame]]) -> None:
    """Write each table as one file, with the columns and types of its definition."""
    workspace = Workspace()
    workspace.connection.execute(sql.read_all("tables").replace("create table", CREATE_TABLE))
    for table, frames in frames_by_table.items():
        if frames:
            workspace.load(new_rows=pl.concat(frames, how="diagonal_relaxed"))
            workspace.connection.execute(f"insert into {table} by name from new_rows")
        path = directory / f"{table}.parquet"
        try:
            workspace.connection.table(table).write_parquet(str(path), compression="zstd")
        except duckdb.IOException as error:
            raise StorageError(f"could not write the history: {error}") from error
        fsync_file(path)
