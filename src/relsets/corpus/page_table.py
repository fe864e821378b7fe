"""The pages of a stored index, and which segments an update must merge.

An edited or removed document stays in its segment as a hidden page. A batch's sentences may be
stored in earlier segments but never in later ones, so any trailing run of segments can be replaced.
"""

from pathlib import Path

import numpy as np
import polars as pl

from relsets.corpus import archive
from relsets.parallel import map_in_threads

# One row per page number. A hidden page has only its `size` and the `segment` of its batch.
INDEXED_PAGES = pl.Schema(
    {name: archive.CATALOG[name] for name in ("url", "date", "digest", "size", "part", "row")}
    | {"segment": pl.UInt16(), "is_visible": pl.Boolean()}
)
# These never change, so they are stored with each segment, and the others in `PAGES_FILE`.
_CONSTANT_COLUMNS = ("url", "date", "digest")
PAGES_FILE = "pages.arrow"
SEGMENT_BYTES = 42_000_000
# A segment is merged with the later ones if it is not this many times their size, or is tiny.
MERGE_SIZE_RATIO = 4
MIN_SEGMENT_BYTES = 500_000
FULL_SEGMENT_RATIO = 0.9  # of `SEGMENT_BYTES`, past which a segment grows no further
MAX_HIDDEN_RATIO = 0.1  # of the bytes in any trailing run of segments

PAGE_IDENTITY = (pl.col("url_hash") ^ pl.col("digest")).alias("identity")


def read_pages(index_directory: Path) -> pl.DataFrame:
    pages = _read_frame(index_directory / PAGES_FILE)
    paths = [get_segment_pages_path(index_directory, n) for n in range(count_segments(pages))]
    empty = INDEXED_PAGES.to_frame().select(_CONSTANT_COLUMNS)
    pages = pages.hstack(pl.concat([empty, *map_in_threads(_read_frame, paths)], rechunk=True))
    return _clear_hidden_pages(pages).select(*INDEXED_PAGES)


def write_pages(index_directory: Path, pages: pl.DataFrame) -> None:
    _write_frame(index_directory / PAGES_FILE, pages.drop(_CONSTANT_COLUMNS))


def write_segment_pages(index_directory: Path, rows: pl.DataFrame, segment_number: int) -> None:
    path = get_segment_pages_path(index_directory, segment_number)
    _write_frame(path, rows.select(_CONSTANT_COLUMNS))


def get_segment_pages_path(index_directory: Path, segment_number: int) -> Path:
    return index_directory / f"{segment_number:05}.{PAGES_FILE}"


def count_segments(pages: pl.DataFrame) -> int:
    return int(pages["segment"][-1]) + 1 if pages.height else 0


def build_pages(catalog_rows: pl.DataFrame, segment_number: int) -> pl.DataFrame:
    rows = catalog_rows.with_columns(segment=pl.lit(segment_number, pl.UInt16), is_visible=True)
    return rows.select(*INDEXED_PAGES)


def synchronize_pages(
    pages: pl.DataFrame, visible_catalog: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return `pages` with their current addresses and visibility, and the catalog's other rows."""
    catalog_rows = (
        pages.with_columns(archive.URL_HASH)
        .select(PAGE_IDENTITY)
        .join(
            visible_catalog.select(PAGE_IDENTITY).with_row_index(),
            on="identity",
            how="left",
            maintain_order="left",
        )["index"]
    )
    current = visible_catalog.select(pl.col(archive.ADDRESS_COLUMNS).gather(catalog_rows))
    is_new = np.ones(visible_catalog.height, bool)
    is_new[catalog_rows.drop_nulls().to_numpy()] = False
    synchronized = pages.with_columns(*current, is_visible=catalog_rows.is_not_null())
    return synchronized, visible_catalog.filter(is_new)


def count_retained_segments(pages: pl.DataFrame, new_bytes: int) -> int:
    """Return how many leading segments to keep. The others' visible pages are indexed again.

    Each byte is then indexed a bounded number of times on average, and few segments are small.
    """
    segments, sizes = pages["segment"].to_numpy(), pages["size"].to_numpy()
    stored_bytes = np.bincount(segments, sizes)
    visible_bytes = np.bincount(segments, sizes * pages["is_visible"].to_numpy())
    stored_suffixes, visible_suffixes = (
        np.cumsum(b[::-1])[::-1] for b in (stored_bytes, visible_bytes)
    )
    is_wasteful = visible_suffixes < (1 - MAX_HIDDEN_RATIO) * stored_suffixes
    count = int(np.append(is_wasteful, True).argmax())
    while count and (merged_bytes := new_bytes + visible_bytes[count:].sum()):
        max_bytes = max(MERGE_SIZE_RATIO * merged_bytes, MIN_SEGMENT_BYTES)
        if visible_bytes[count - 1] >= min(max_bytes, FULL_SEGMENT_RATIO * SEGMENT_BYTES):
            break
        count -= 1
    return count


def _clear_hidden_pages(pages: pl.DataFrame) -> pl.DataFrame:
    return pages.with_columns(pl.when("is_visible").then(pl.col(_CONSTANT_COLUMNS)))


def _read_frame(path: Path) -> pl.DataFrame:
    return pl.read_ipc(path.read_bytes())


def _write_frame(path: Path, rows: pl.DataFrame) -> None:
    path.unlink(missing_ok=True)  # it is a hard link to the current generation's file
    with path.open("xb") as file:
        rows.write_ipc(file, compression="lz4")
