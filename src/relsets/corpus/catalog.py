"""The visible catalog: each document once, under a unique URL.

The archive keeps what every origin holds, so that removing one input never removes a document
that another also has.
"""

import polars as pl

from relsets.corpus import archive
from relsets.corpus.generations import Generation
from relsets.corpus.manifest import Manifest


def read_visible_catalog(generation: Generation) -> pl.DataFrame:
    catalog = archive.read_catalog(generation.archive_directory)
    return deduplicate_catalog(catalog, generation.manifest)


def deduplicate_catalog(catalog: pl.DataFrame, manifest: Manifest) -> pl.DataFrame:
    """Return the visible rows of `catalog`, in order. They do not depend on the update history."""
    if manifest.archive_version == 1:  # its indexes were built with one document per key
        return _remove_rows(catalog, _find_superseded_versions(catalog, ["key"]))
    pages = catalog.filter(~pl.col("is_table_row"))
    latest = _remove_rows(catalog, _find_superseded_versions(pages, ["key", "url"]))
    return _make_urls_unique(_remove_rows(latest, _find_copies(latest, manifest)))


def list_document_origins(manifest: Manifest) -> pl.DataFrame:
    """Return one row per `input` and `origin`."""
    pairs = [
        (location, origin)
        for location, corpus_input in sorted(manifest.inputs.items())
        for origin in corpus_input.origins
    ]
    return pl.DataFrame(pairs, {"input": pl.String, "origin": pl.String}, orient="row")


def _find_superseded_versions(rows: pl.DataFrame, identity: list[str]) -> pl.DataFrame:
    """Of the rows with one `identity`, return all but the one with the latest date."""
    repeated = rows.filter(pl.col("key").is_duplicated()).sort("date", "origin")
    return repeated.filter(~pl.struct(identity).is_last_distinct())


def _find_copies(catalog: pl.DataFrame, manifest: Manifest) -> pl.DataFrame:
    """Return the rows that repeat a document of another table, or a file of another input.

    Copies have the same text, date and name: a web URL, a file name, or a row's id. Equal
    documents within one table or directory are distinct, so they are matched by occurrence.
    """
    candidates = catalog.filter(archive.find_repeated_hashes(catalog["text_hash"]))
    if candidates.is_empty():
        return candidates
    inputs = list_document_origins(manifest).unique("origin", keep="first")
    url, is_table_row = pl.col("url"), pl.col("is_table_row")
    identity = ["name", "text_hash", "date"]
    return (
        candidates.join(inputs, on="origin", how="left")
        .with_columns(
            name=pl.when(is_table_row)
            .then(url.str.replace("^file:[^#]*", ""))
            .otherwise(url.str.replace("^file:[^#]*/", "")),
            container=pl.when(is_table_row).then("origin").otherwise("input"),
        )
        .sort("origin", "key", "digest")
        .with_columns(occurrence=pl.int_range(pl.len()).over("container", *identity))
        .filter(~pl.struct(*identity, "occurrence").is_last_distinct())
    )


def _make_urls_unique(catalog: pl.DataFrame) -> pl.DataFrame:
    """Extend the fragment of each shared URL, so that each document can be fetched and cited."""
    url = pl.col("url")
    shared = catalog.filter(archive.find_repeated_hashes(catalog["url_hash"])).filter(
        url.is_duplicated()
    )
    if shared.is_empty():
        return catalog
    separator = pl.when(url.str.contains("#", literal=True)).then(pl.lit("-"))
    occurrence = pl.int_range(pl.len()).over("url")
    renamed = (
        shared.sort("origin", "key", "digest")
        .with_columns(url + separator.otherwise(pl.lit("#")) + archive.build_content_key())
        .with_columns(
            url=pl.when(occurrence > 0).then(pl.format("{}-{}", url, occurrence)).otherwise(url)
        )
    )
    changes = renamed.select(*archive.ADDRESS_COLUMNS, url, archive.URL_HASH)
    return catalog.update(changes, on=archive.ADDRESS_COLUMNS)


def _remove_rows(catalog: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    if rows.is_empty():
        return catalog
    return catalog.join(rows, on=archive.ADDRESS_COLUMNS, how="anti", maintain_order="left")
