"""A corpus's sentence index, built from the archive, and its search index, built on first use."""

import os
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import polars as pl
from filelock import FileLock

from relsets.corpus import archive, page_table
from relsets.corpus.arrays import Array, map_arrays, save_arrays
from relsets.corpus.builder import PageSentences, PendingSegment, SegmentBuilder, SentencePostings
from relsets.corpus.catalog import read_visible_catalog
from relsets.corpus.generations import PARTIAL_SUFFIX, Generation, commit_draft, create_draft
from relsets.corpus.search import SearchIndex, SearchPage
from relsets.corpus.segment import Segment
from relsets.corpus.sentence_index import SentenceIndex
from relsets.corpus.word_lines import restore_word_lines
from relsets.history.data_directory import fsync_file, translate_write_errors
from relsets.progress import report_progress
from relsets.text.tokens import TOKENIZER_VERSION

# Increase it when the layout of index files changes: corpora then reindex themselves.
INDEX_VERSION = 6
# Each worker needs about 0.8 GB.
WORKER_COUNT = min(os.process_cpu_count() or 1, 3)

_BEFORE_HOST = "^(?i)https?://(?:[^/@]*@)?"
HOST = pl.col("url").str.extract(f"{_BEFORE_HOST}([^/:?#]+)").str.to_lowercase()
SEARCH_DIRECTORY = "search"
_POSTINGS_PREFIX = "appearances."  # of the `SentencePostings` arrays in a segment's file
_PROSE_PREFIX = "prose."  # of its `PageSentences` arrays
INDEX_READ_ERRORS = (OSError, ValueError, pl.exceptions.PolarsError)


def open_sentence_index(index_directory: Path) -> SentenceIndex:
    """Map the stored index, whose `pages` are `INDEXED_PAGES`.

    It includes the sentences of hidden pages until `restrict_to_pages` is applied.
    """
    pages = page_table.read_pages(index_directory)
    stored_arrays = _map_segment_files(index_directory, pages)
    return SentenceIndex(
        [Segment.unflatten(arrays) for arrays in stored_arrays],
        [SentencePostings.unflatten(arrays, _POSTINGS_PREFIX) for arrays in stored_arrays],
        pages,
    )


def is_on_site(site: str) -> pl.Expr:
    """Whether `HOST` is `site` or a subdomain. Without a capture, the match is much faster."""
    host = rf"(?:[^/:?#@]*\.)?{pl.escape_regex(site)}"
    return pl.col("url").str.contains(rf"{_BEFORE_HOST}{host}(?::\d*)?(?:[/?#]|$)")


def has_current_indexes(generation: Generation) -> bool:
    versions = generation.manifest.index_version, generation.manifest.tokenizer_version
    return versions == (INDEX_VERSION, TOKENIZER_VERSION)


def update_indexes(
    draft: Generation, visible_catalog: pl.DataFrame, is_rebuild: bool = False
) -> Generation:
    """Hide the pages that have left `visible_catalog`, index its new ones, and merge segments.

    Only a rebuild is certain to remove the words of hidden pages from disk.
    """
    directory = draft.index_directory
    stored = None if is_rebuild else _read_valid_pages(draft)
    if stored is None:
        shutil.rmtree(directory, ignore_errors=True)
        stored, new_rows = page_table.INDEXED_PAGES.to_frame(), visible_catalog
        pages = stored
    else:
        pages, new_rows = page_table.synchronize_pages(stored, visible_catalog)
    directory.mkdir(exist_ok=True)
    new_bytes = int(new_rows["size"].cast(pl.Int64).sum())
    segment_count = page_table.count_retained_segments(pages, new_bytes)
    retained = pages.filter(pl.col("segment") < segment_count)
    merged_rows = pages[retained.height :].filter("is_visible")
    for number in pages["segment"][retained.height :].unique():
        _get_segment_path(directory, number).unlink()
        page_table.get_segment_pages_path(directory, number).unlink()
    rows = pl.concat([merged_rows, new_rows], how="diagonal")
    batches = archive.partition_by_size(rows, page_table.SEGMENT_BYTES)
    added = _build_segments(draft, retained, batches)
    pages = pl.concat([retained, *report_progress(added, "Batches indexed", len(batches))])
    if (
        batches
        or not stored.height
        or not pages[archive.ADDRESS_COLUMNS].equals(stored[archive.ADDRESS_COLUMNS])
    ):
        page_table.write_pages(directory, pages)
        if (directory / SEARCH_DIRECTORY).exists():
            is_retained = retained["is_visible"].extend_constant(
                False, stored.height - retained.height
            )
            SearchIndex(directory / SEARCH_DIRECTORY).add_pages(
                _iter_search_pages(directory, pages, segment_count),
                (stored["is_visible"] & ~is_retained).arg_true().to_list(),
            )
    return draft.replace_manifest(
        index_version=INDEX_VERSION, tokenizer_version=TOKENIZER_VERSION, into=None
    )


def open_search_index(generation: Generation) -> SearchIndex:
    """Return the search index, which is built on first use because the default methods need none.

    It appears in one rename, so a concurrent update copies all of it or none. Later generations
    inherit it, and extend it.
    """
    directory = generation.index_directory / SEARCH_DIRECTORY
    if not directory.exists():
        with translate_write_errors(), FileLock(generation.directory / "search.lock"):
            if not directory.exists():
                _build_search_index(generation).rename(directory)
    return SearchIndex(directory)


def rebuild_outdated_indexes(corpus_name: str) -> None:
    """Index a corpus with outdated indexes again, from its archive alone."""
    with create_draft(corpus_name) as draft:
        commit_draft(update_indexes(draft, read_visible_catalog(draft)))


def _get_segment_path(index_directory: Path, number: int) -> Path:
    return index_directory / f"{number:05}.arrays"


def _map_segment_files(index_directory: Path, pages: pl.DataFrame) -> list[dict[str, Array]]:
    numbers = range(page_table.count_segments(pages))
    return [map_arrays(_get_segment_path(index_directory, number)) for number in numbers]


def _read_valid_pages(draft: Generation) -> pl.DataFrame | None:
    """Return the indexed pages, or None if the indexes are outdated or damaged."""
    if not has_current_indexes(draft):
        return None
    try:
        if (draft.index_directory / SEARCH_DIRECTORY).exists():
            SearchIndex(draft.index_directory / SEARCH_DIRECTORY)
        return open_sentence_index(draft.index_directory).pages
    except INDEX_READ_ERRORS:
        return None


def _build_segments(
    draft: Generation, pages: pl.DataFrame, batches: Sequence[pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    """Save one segment per batch after those of `pages`, and yield its `INDEXED_PAGES`."""
    segments = list(map(Segment.unflatten, _map_segment_files(draft.index_directory, pages)))
    builder = SegmentBuilder(segments, pages.height)
    futures: deque[Future[pl.DataFrame]] = deque()

    def save_segment(pending: PendingSegment, rows: pl.DataFrame, number: int) -> pl.DataFrame:
        save_arrays(
            _get_segment_path(draft.index_directory, number),
            pending.build_segment().flatten()
            | pending.sentence_postings.flatten(_POSTINGS_PREFIX)
            | pending.page_sentences.flatten(_PROSE_PREFIX),
        )
        page_table.write_segment_pages(draft.index_directory, rows, number)
        return page_table.build_pages(rows, number)

    with ThreadPoolExecutor(WORKER_COUNT) as executor:
        for number, rows in enumerate(batches, len(segments)):
            documents = archive.read_rows(draft.archive_directory, rows, ["text", "lists"])
            pending = builder.prepare_segment(documents)
            futures.append(executor.submit(save_segment, pending, rows, number))
            if len(futures) >= WORKER_COUNT:
                yield futures.popleft().result()
        yield from (future.result() for future in futures)


def _build_search_index(generation: Generation) -> Path:
    """Build it in a temporary directory, and return that. Needs the generation's search lock."""
    directory = generation.directory / f"{SEARCH_DIRECTORY}{PARTIAL_SUFFIX}"
    shutil.rmtree(directory, ignore_errors=True)  # left by a killed run
    directory.mkdir()
    pages = page_table.read_pages(generation.index_directory)
    SearchIndex(directory).add_pages(_iter_search_pages(generation.index_directory, pages, 0))
    for path in directory.iterdir():
        fsync_file(path)
    return directory


def _iter_search_pages(
    index_directory: Path, pages: pl.DataFrame, first_segment_number: int
) -> Iterator[SearchPage]:
    """Yield the visible pages of the batches from `first_segment_number` on."""
    stored_arrays = _map_segment_files(index_directory, pages)
    segments = list(map(Segment.unflatten, stored_arrays))
    numbers = range(first_segment_number, len(segments))
    for number in report_progress(numbers, "Batches indexed for search", len(numbers)):
        prose = PageSentences.unflatten(stored_arrays[number], _PROSE_PREFIX)
        batch = pages.with_row_index("page").filter(segment=number)
        batch = batch.with_columns(words=pl.Series(restore_word_lines(segments, prose)))
        yield from batch.filter("is_visible").select("page", "words", "date", HOST).iter_rows()
