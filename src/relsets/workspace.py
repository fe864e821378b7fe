"""In-memory DuckDB connections that run the queries in `sql/` on polars frames."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any
from uuid import uuid4

import duckdb
import polars as pl

from relsets import sql
from relsets.settings import get_home_path

CREATE_TABLE = "create or replace temporary table"
DISABLE_PROGRESS_BAR = "set enable_progress_bar = false"
_database_lock = Lock()


class _ArrowStream:
    """Exposes only a frame's Arrow stream. Given a polars frame, DuckDB would import pyarrow."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__(requested_schema)


def connect_duckdb(read_only_path: Path | None = None) -> duckdb.DuckDBPyConnection:
    """Open an in-memory database, or the file `read_only_path`. It writes only in the home."""
    config: dict[str, Any] = {"autoinstall_known_extensions": False}
    if read_only_path:
        connection = duckdb.connect(read_only_path, read_only=True, config=config)
    else:
        # By default an in-memory database spills to `.tmp` in the working directory.
        spill_directory = get_home_path() / "scratch" / uuid4().hex
        with suppress(OSError):  # without a writable home, only a query that spills fails
            spill_directory.parent.mkdir(exist_ok=True)
        config["temp_directory"] = str(spill_directory)
        connection = duckdb.connect(config=config | {"enable_external_file_cache": False})
    return connection.execute(DISABLE_PROGRESS_BAR)


def load_frame(connection: duckdb.DuckDBPyConnection, name: str, frame: pl.DataFrame) -> None:
    """Copy `frame` into the temporary table `name`, which only `connection` sees."""
    # DuckDB rejects Arrow's null type, and casts a null string to any type.
    connection.register("incoming_frame", _ArrowStream(frame.cast({pl.Null: pl.String})))
    connection.execute(f"{CREATE_TABLE} {quote_identifier(name)} as from incoming_frame")
    connection.unregister("incoming_frame")


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Workspace:
    """One task's private tables, with the macros of `sql/macros` defined."""

    def __init__(self) -> None:
        self.connection = _open_cursor().execute(DISABLE_PROGRESS_BAR)

    def load(self, **frames: pl.DataFrame) -> None:
        """Copy each frame into a table named after its keyword."""
        for name, frame in frames.items():
            load_frame(self.connection, name, frame)

    def build(self, query: str, **values: Any) -> None:
        """Store the rows of `sql/QUERY.sql` in a table named after the file."""
        table = query.rpartition("/")[2]
        self.connection.execute(f"{CREATE_TABLE} {table} as {sql.read(query)}", values)

    def select(self, query: str, **values: Any) -> pl.DataFrame:
        """Return the rows of `sql/QUERY.sql`, with `values` bound to its parameters."""
        return pl.DataFrame(self.connection.sql(sql.read(query), params=values or None))

    def read_table(self, name: str) -> pl.DataFrame:
        """Return the rows of the table `name`."""
        return pl.DataFrame(self.connection.table(name))


def compute_stable_hashes(texts: pl.Series) -> pl.Series:
    """Return 64 bits of each text's MD5. Unlike polars' hashes, these never change by version."""
    with _open_cursor() as cursor:
        cursor.register("texts", _ArrowStream(texts.to_frame("text")))
        return pl.DataFrame(cursor.sql("select md5_number_lower(text) from texts")).to_series()


def _open_cursor() -> duckdb.DuckDBPyConnection:
    with _database_lock:
        return _open_shared_database(get_home_path()).cursor()


@lru_cache(maxsize=2)
def _open_shared_database(home: Path) -> duckdb.DuckDBPyConnection:
    """Opening a database takes 25 ms, so a process has one, which spills to `home`."""
    return connect_duckdb().execute(sql.read_all("macros"))
