"""Exposes corpora to a user's SQL, as views in a database named `corpus`."""

from collections.abc import Iterable, Mapping

import duckdb

from relsets.corpus.document_table import DocumentQuery, build_document_query
from relsets.corpus.generations import SAMPLE_CORPUS, list_corpus_names
from relsets.workspace import load_frame, quote_identifier
lazy from relsets.corpus.sample import ensure_sample_corpus


def build_corpus_queries(identifiers: Iterable[str]) -> dict[str, DocumentQuery]:
    """Return the query of each identifier that names a corpus. DuckDB reports any other."""
    requested = {identifier.strip('"').casefold() for identifier in identifiers}
    if SAMPLE_CORPUS in requested:
        ensure_sample_corpus()
    names = [name for name in list_corpus_names() if name.casefold() in requested]
    return {name: build_document_query(name) for name in names}


def attach_corpora(
    queries: Mapping[str, DocumentQuery], connection: duckdb.DuckDBPyConnection
) -> None:
    """Create a view per corpus, so that a statement reads only the columns that it selects."""
    connection.execute("attach if not exists ':memory:' as corpus (read_write)")
    for name, query in queries.items():
        aliases, statement = [], query.statement
        for table, frame in query.tables.items():
            load_frame(connection, f"{name}/{table}", frame)
            aliases.append(f"{table} as (from {quote_identifier(f'{name}/{table}')})")
        # A view cannot have parameters, so their values are bound to variables.
        for index, (parameter, value) in enumerate(query.parameters.items()):
            variable = f"corpus_{name.encode().hex()}_{index}"
            connection.execute(f"set variable {variable} = ?", [value])
            statement = statement.replace(f"${parameter}", f"getvariable('{variable}')")
        view = f"corpus.{quote_identifier(name)}"
        connection.execute(
            f"create or replace view {view} as with {','.join(aliases)}\n{statement}"
        )
