"""Summaries of corpora and of an update."""

import polars as pl

from relsets.corpus import archive
from relsets.corpus.catalog import deduplicate_catalog, list_document_origins, read_visible_catalog
from relsets.corpus.generations import Generation, list_corpus_names, require_current_generation
from relsets.corpus.page_table import PAGE_IDENTITY
from relsets.tasks.artifacts import publish_table_artifact
from relsets.tasks.base import task

_TOTALS = {
    "documents": pl.len(),
    "megabytes": (pl.col("size").cast(pl.Int64).sum() / 1e6).round(3),
    "first_date": pl.col("date").min(),
    "last_date": pl.col("date").max(),
}


@task
def summarize_update(
    previous: Generation, previous_catalog: pl.DataFrame, visible_catalog: pl.DataFrame
) -> pl.DataFrame:
    """Return the corpus's totals, with the numbers of documents added, replaced and dropped."""
    name = previous.corpus_name
    old, new = deduplicate_catalog(previous_catalog, previous.manifest), visible_catalog
    # Most rows are unchanged, and hashes find them quickly.
    ids = pl.concat([old, new]).select(PAGE_IDENTITY).to_series()
    is_changed = ~archive.find_repeated_hashes(ids)
    old, new = old.filter(is_changed[: old.height]), new.filter(is_changed[old.height :])
    for unchanged_identity in (["key", "digest"], ["digest"]):
        old, new = _remove_matches(old, new, unchanged_identity)
    changed_count = new.height
    for replaced_identity in (["key"], ["text_hash", "date"]):
        old, new = _remove_matches(old, new, replaced_identity)
    counts = {"added": new.height, "replaced": changed_count - new.height, "dropped": old.height}
    summary = _compute_totals(name, visible_catalog).with_columns(
        pl.lit(count, pl.UInt32).alias(column) for column, count in counts.items()
    )
    publish_table_artifact(summary, f"Corpus {name}")
    return summary


def summarize_corpora() -> pl.DataFrame:
    rows = [_compute_totals("", archive.CATALOG.to_frame()).clear()]
    for name in list_corpus_names():
        rows.append(_compute_totals(name, read_visible_catalog(require_current_generation(name))))
    return pl.concat(rows)


def summarize_inputs(name: str) -> pl.DataFrame:
    generation = require_current_generation(name)
    return (
        list_document_origins(generation.manifest)
        .join(read_visible_catalog(generation), on="origin")
        .group_by("input")
        .agg(files=pl.col("origin").n_unique(), **_TOTALS)
        .sort("input")
    )


def _compute_totals(name: str, catalog: pl.DataFrame) -> pl.DataFrame:
    return catalog.select(corpus=pl.lit(name), **_TOTALS)


def _remove_matches(
    old: pl.DataFrame, new: pl.DataFrame, identity: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Pair rows that agree in `identity` one to one, and return the unpaired rows of each side."""
    if old.is_empty() or new.is_empty():
        return old, new
    occurrence = pl.col("size").cum_count().over(identity)
    old, new = (rows.with_columns(occurrence=occurrence) for rows in (old, new))
    columns = [*identity, "occurrence"]
    return (
        old.join(new, on=columns, how="anti", nulls_equal=True),
        new.join(old, on=columns, how="anti", nulls_equal=True),
    )
