"""The archive: a corpus's documents as Parquet parts, from which its indexes can be rebuilt."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from relsets.corpus.generations import make_corruption_error
from relsets.history.store import generate_id
from relsets.parallel import map_in_threads
from relsets.records import DOCUMENTS
from relsets.text.factorization import factorize_hashes
from relsets.workspace import compute_stable_hashes

# Parts of version 1 lack `fields`, `text_hash` and `is_table_row`, which then read as null.
ARCHIVE_VERSION = 2
# `digest` hashes all of a document's content, and `size` is the length of its text in bytes.
STORED_DOCUMENTS = pl.Schema(
    {
        **DOCUMENTS,
        "digest": pl.UInt64(),
        "size": pl.UInt32(),
        "text_hash": pl.UInt64(),
        "is_table_row": pl.Boolean(),
    }
)
# Polars' hashes may change by version, so these are computed once per run and never stored.
# `identity` identifies one version of a document.
URL_HASH = pl.col("url").hash().alias("url_hash")
_KEY_HASH = pl.col("origin").hash(1) ^ pl.col("key").hash(2)
_RUN_HASHES = [_KEY_HASH.alias("key_hash"), URL_HASH]
IDENTITY_HASH = (pl.col("key_hash") ^ pl.col("digest")).alias("identity")
ADDRESS_COLUMNS = ["part", "row"]  # a part's file name, and a row index in it
_METADATA_COLUMNS = ["origin", "key", "digest", "url", "date", "size", "text_hash", "is_table_row"]
CATALOG = pl.Schema(
    {name: STORED_DOCUMENTS[name] for name in _METADATA_COLUMNS}
    | {"key_hash": pl.UInt64(), "url_hash": pl.UInt64(), "part": pl.String(), "row": pl.UInt32()}
)
# Small row groups let a run read a few pages without decompressing a whole part.
ROW_GROUP_BYTES = 500_000
COMPRESSION_LEVEL = 3
# An edit rewrites its document's part. A part's weight is its text and this much for each row.
MAX_PART_WEIGHT = 8_000_000
ROW_WEIGHT = 200
# Each update adds a part. Past this many parts under a quarter of the maximum, they are merged.
MAX_SMALL_PART_COUNT = 16
_WEIGHT = pl.col("size").cast(pl.Int64) + ROW_WEIGHT


def read_catalog(directory: Path) -> pl.DataFrame:
    """Return one `CATALOG` row per stored document."""
    paths = sorted(directory.glob("*.parquet"))
    scans = [_scan_part(path).with_columns(_RUN_HASHES).select(*CATALOG) for path in paths]
    return pl.concat([CATALOG.to_frame(), *_collect_scans(directory, scans)])


def read_rows(
    directory: Path, rows: pl.DataFrame, columns: Iterable[str] = STORED_DOCUMENTS
) -> pl.DataFrame:
    """Return the `part`, `row` and `columns` of the documents at the addresses in `rows`.

    They are in the order of `rows`, and have its `url`, which may have been made unique.
    """
    stored_columns = [name for name in columns if name != "url"]
    scans = [
        _scan_rows(directory / str(part), part_rows["row"]).select(
            *ADDRESS_COLUMNS, *stored_columns
        )
        for (part,), part_rows in rows.select(ADDRESS_COLUMNS).group_by("part", maintain_order=True)
    ]
    empty = pl.DataFrame(schema={**STORED_DOCUMENTS, **CATALOG})
    stored = pl.concat(
        [empty.select(*ADDRESS_COLUMNS, *stored_columns), *_collect_scans(directory, scans)]
    )
    addressed = rows.select(*ADDRESS_COLUMNS, "url")
    if addressed.drop("url").equals(stored.select(ADDRESS_COLUMNS)):
        return addressed.hstack(stored.select(stored_columns))
    return addressed.join(stored, on=ADDRESS_COLUMNS, maintain_order="left")


def identify_documents(documents: pl.DataFrame, table_origins: Collection[str]) -> pl.DataFrame:
    """Convert `DOCUMENTS` to `STORED_DOCUMENTS`, with the hashes of `CATALOG` and `has_key`.

    A document without a key gets one from its text and date, which also becomes its URL fragment.
    """
    documents = documents.with_columns(size=pl.col("text").str.len_bytes())
    slices = _partition_by_weight(documents, _WEIGHT, MAX_PART_WEIGHT)
    identify = partial(_identify_slice, table_origins=table_origins)
    return pl.concat(map_in_threads(identify, slices or [documents]))


def _identify_slice(documents: pl.DataFrame, table_origins: Collection[str]) -> pl.DataFrame:
    # Rows often share their metadata, such as a date, and MD5 is slow.
    metadata = documents.select("title", "date", "lists", "links", "fields")
    codes, distinct_rows = factorize_hashes(metadata.hash_rows().to_numpy())
    encoded = pl.struct(pl.exclude("fields")).struct.json_encode() + pl.col("fields").fill_null("")
    metadata_hashes = compute_stable_hashes(metadata[distinct_rows].select(encoded).to_series())
    hashed = documents.with_columns(
        text_hash=compute_stable_hashes(documents["text"]),
        metadata_hash=metadata_hashes.gather(codes),
        has_key=pl.col("key").is_not_null(),
    )
    content_key = pl.col("content_key")
    return (
        hashed.with_columns(content_key=build_content_key())
        .with_columns(
            key=pl.coalesce("key", content_key),
            url=pl.when("has_key")
            .then("url")
            .otherwise(pl.col("url").fill_null("") + "#" + content_key),
            digest=pl.col("text_hash") ^ pl.col("metadata_hash"),
            is_table_row=has_origin_in(table_origins) | pl.col("fields").is_not_null(),
        )
        .select(*STORED_DOCUMENTS, "has_key", *_RUN_HASHES)
    )


def find_repeated_hashes(hashes: pl.Series) -> pl.Series:
    """Return whether each hash occurs more than once: a fast filter before comparing strings."""
    ordered = np.sort(hashes.to_numpy())
    repeated = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]])
    if repeated.is_empty():
        return pl.repeat(False, len(hashes), eager=True)
    return hashes.is_in(repeated.implode())


def mark_first_occurrences(hashes: pl.Series) -> pl.Series:
    """Return `hashes.is_first_distinct()`, faster where few hashes repeat."""
    is_repeated = find_repeated_hashes(hashes)
    rows = is_repeated.arg_true()
    return (~is_repeated).scatter(rows, hashes.gather(rows).is_first_distinct())


def build_content_key() -> pl.Expr:
    dates = pl.col("date").unique(maintain_order=True)  # formatting a date is slow
    date_texts = pl.col("date").replace_strict(dates, dates.cast(pl.String).fill_null("undated"))
    return pl.format("{}-{}", "text_hash", date_texts)


def has_origin_in(origins: Collection[str]) -> pl.Expr:
    return pl.col("origin").is_in(pl.Series(list(origins), dtype=pl.String).implode())


def write_parts(directory: Path, documents: pl.DataFrame) -> pl.DataFrame:
    """Write `STORED_DOCUMENTS` as new parts, and return their `CATALOG` rows."""
    batches = _partition_by_weight(documents, _WEIGHT, MAX_PART_WEIGHT)
    batch_id = generate_id()
    paths = [directory / f"{batch_id}-{index:03}.parquet" for index in range(len(batches))]
    catalogs = map_in_threads(lambda pair: _write_part(*pair), zip(paths, batches, strict=True))
    return pl.concat([CATALOG.to_frame(), *catalogs])


def retain_rows(directory: Path, catalog: pl.DataFrame, is_retained: pl.Series) -> pl.DataFrame:
    """Remove the other rows of `catalog`, merge small parts, and return the new catalog."""
    is_small = pl.col("weight") < MAX_PART_WEIGHT // 4
    parts = catalog.group_by("part").agg(weight=_WEIGHT.sum())
    small_parts = parts.filter(is_small, is_small.sum() > MAX_SMALL_PART_COUNT)["part"]
    names = pl.concat([small_parts, catalog["part"].filter(~is_retained)]).unique()
    if names.is_empty():
        return catalog
    is_rewritten = catalog["part"].is_in(names.implode())
    catalogs = [catalog.filter(~is_rewritten)]
    for rows in _partition_by_weight(
        catalog.filter(is_rewritten & is_retained), _WEIGHT, MAX_PART_WEIGHT
    ):
        catalogs.append(write_parts(directory, read_rows(directory, rows)))
    for name in names:
        (directory / name).unlink()
    return pl.concat(catalogs)


def upgrade_parts(directory: Path, table_origins: Collection[str]) -> None:
    """Add the columns that version 1 lacks. Addresses are unchanged, so the indexes stay valid."""
    for path in sorted(directory.glob("*.parquet")):
        (documents,) = _collect_scans(directory, [_scan_part(path)])
        upgraded = documents.with_columns(
            text_hash=compute_stable_hashes(documents["text"]),
            is_table_row=has_origin_in(table_origins),
        )
        path.unlink()  # it is a hard link to the current generation's file
        _write_part(path, upgraded)


def partition_by_size(rows: pl.DataFrame, batch_bytes: int) -> Sequence[pl.DataFrame]:
    """Split catalog rows into consecutive batches of about `batch_bytes` of text."""
    return _partition_by_weight(rows, pl.col("size").cast(pl.Int64), batch_bytes)


def _partition_by_weight(
    rows: pl.DataFrame, weight: pl.Expr, batch_weight: int
) -> list[pl.DataFrame]:
    batch_numbers = rows.select((weight.cum_sum() - weight) // batch_weight).to_series()
    ends = batch_numbers.rle().struct["len"].cum_sum()
    return [rows[start:end] for start, end in pairwise([0, *ends])]


def _write_part(path: Path, documents: pl.DataFrame) -> pl.DataFrame:
    """Return the part's `CATALOG` rows."""
    byte_count = int(documents["size"].cast(pl.Int64).sum())
    with path.open("xb") as file:
        documents.select(*STORED_DOCUMENTS).write_parquet(
            file,
            compression="zstd",
            compression_level=COMPRESSION_LEVEL,
            statistics=False,
            row_group_size=max(ROW_GROUP_BYTES * documents.height // (byte_count + 1), 1),
        )
    return documents.select(
        *_METADATA_COLUMNS, *_RUN_HASHES, part=pl.lit(path.name), row=pl.row_index()
    )


def _scan_part(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(
        path,
        glob=False,
        hive_partitioning=False,
        schema=STORED_DOCUMENTS,
        missing_columns="insert",
        row_index_name="row",
    ).with_columns(part=pl.lit(path.name))


def _scan_rows(path: Path, row_indexes: pl.Series) -> pl.LazyFrame:
    """Scan at least the rows at `row_indexes`. A slice is much faster than a filter."""
    first, last = int(row_indexes.to_numpy().min()), int(row_indexes.to_numpy().max())
    if len(row_indexes) > last - first:
        return _scan_part(path).slice(first, last - first + 1)
    return _scan_part(path).filter(pl.col("row").is_in(row_indexes.implode()))


def _collect_scans(directory: Path, scans: list[pl.LazyFrame]) -> list[pl.DataFrame]:
    try:
        return pl.collect_all(scans)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise make_corruption_error(directory) from error
