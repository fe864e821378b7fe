"""A local corpus as a source."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import polars as pl

from relsets.backends.protocol import Capability, SourceCapabilities
from relsets.corpus import archive
from relsets.corpus.fields import decode_fields
from relsets.corpus.generations import (
    CORPUS_NAME_PATTERN,
    SAMPLE_CORPUS,
    Generation,
    get_current_generation,
    list_corpus_names,
    require_current_generation,
)
from relsets.corpus.indexes import (
    INDEX_READ_ERRORS,
    has_current_indexes,
    is_on_site,
    open_search_index,
    open_sentence_index,
    rebuild_outdated_indexes,
)
from relsets.corpus.page_ranking import PageRanker
from relsets.corpus.search import SearchIndex
from relsets.corpus.sentence_index import SentenceIndex
from relsets.errors import SourceError, StorageError
from relsets.filters import evaluate_conditions
from relsets.option_names import format_option_name
from relsets.parallel import map_in_threads
from relsets.records import PAGES, Query, Scope
from relsets.request_context import RequestContext
lazy from relsets.corpus.sample import ensure_sample_corpus

PAGES_PER_BATCH = 20_000


class LocalCorpus:
    capabilities = SourceCapabilities(
        frozenset(
            [
                Capability.SEARCH,
                Capability.COUNT,
                Capability.AND,
                Capability.NEAR,
                Capability.DATES,
                Capability.SITE,
                Capability.FIELDS,
                Capability.SENTENCE_INDEX,
            ]
        )
    )

    def __init__(
        self, name: str, generation: Generation, scope: Scope, context: RequestContext
    ) -> None:
        self.name = name
        self.generation = generation
        self.scope = scope
        self.context = context
        self.version = f"{generation.manifest.content_digest} {scope}"
        self._paths = generation.index_directory, generation.archive_directory

    @property
    def sentence_index(self) -> SentenceIndex:
        """The index of the text within the scope."""
        return _load_scoped_index(*self._paths, self.scope)

    @cached_property
    def pages(self) -> pl.DataFrame:
        """The `url` and `date` of the pages within the scope."""
        return _load_index(self.generation.index_directory).pages.filter(self._is_visible)

    @cached_property
    def fields(self) -> pl.DataFrame:
        """One typed column per field, and one row per page number, as in `sentence_index.pages`.

        The values of a page outside the scope are null.
        """
        fields = _load_fields(*self._paths)
        page_numbers = pl.select(pl.when(self._is_visible).then(pl.int_range(fields.height)))
        return fields.select(pl.all().gather(page_numbers.to_series())) if fields.width else fields

    def search(self, queries: Sequence[Query], limit: int) -> list[list[str]]:
        terms = dict.fromkeys(term for query in queries for term in query.terms)
        if not terms:
            return []
        ranker = PageRanker(self.sentence_index, list(terms))

        def rank_urls(query: Query) -> list[str]:
            is_near = query.near is not None
            allowed_pages = self._search_index.find_pages(query, self.scope) if is_near else None
            return ranker.find_top_urls(query.terms, limit, allowed_pages)

        return list(map(rank_urls, queries))

    def fetch(self, urls: Sequence[str]) -> pl.DataFrame:
        rows = self.pages.filter(pl.col("url").is_in(pl.Series(urls, dtype=pl.String).implode()))
        for url in set(urls) - set(rows["url"]):
            self.context.diagnostics.skipped_pages[url] = "not in the corpus"
        self.context.diagnostics.read_page_count += rows.height
        return self._read_pages(rows)

    def count(self, queries: Sequence[Query]) -> list[int]:
        search_index, page_mask = self._search_index, self._is_visible.to_numpy()

        def count_pages(query: Query) -> int:
            if self.scope.where:
                return int(page_mask[search_index.find_pages(query, self.scope)].sum())
            return search_index.count_pages(query, self.scope)

        return map_in_threads(count_pages, queries)

    def get_size(self) -> int:
        return self.pages.height

    def iter_documents(self) -> Iterator[pl.DataFrame]:
        """Yield every page within the scope, in batches."""
        return map(self._read_pages, self.pages.iter_slices(PAGES_PER_BATCH))

    def _read_pages(self, rows: pl.DataFrame) -> pl.DataFrame:
        return archive.read_rows(self.generation.archive_directory, rows, PAGES).select(*PAGES)

    @cached_property
    def _is_visible(self) -> pl.Series:
        return _compute_page_mask(*self._paths, self.scope)

    @cached_property
    def _search_index(self) -> SearchIndex:
        return open_search_index(self.generation)


def open_corpus(name: str, scope: Scope, context: RequestContext) -> LocalCorpus:
    generation = _open_indexed_generation(name)
    try:
        dates = _load_index(generation.index_directory).pages["date"]
    except INDEX_READ_ERRORS as error:
        raise StorageError(
            f"the index of {name} is damaged ({error}); `relsets index {name}` rebuilds it"
        ) from error
    if scope.is_dated and dates.null_count() == len(dates):
        raise SourceError(
            f"the corpus {name} has no dates; index it with {format_option_name('date_column')}"
        )
    if scope.where:
        needs_fields = any(condition.field.lower() != "date" for condition in scope.where)
        if needs_fields and generation.manifest.archive_version == 1:
            raise SourceError(f"the corpus {name} has no fields until `relsets index {name}` runs")
        # An unknown field or value fails here, before any work.
        _compute_page_mask(generation.index_directory, generation.archive_directory, scope)
    context.diagnostics.extend(generation.manifest.warnings)
    return LocalCorpus(name, generation, scope, context)


def _open_indexed_generation(name: str) -> Generation:
    generation = (
        ensure_sample_corpus()
        if name == SAMPLE_CORPUS
        else CORPUS_NAME_PATTERN.fullmatch(name) and get_current_generation(name)
    )
    if not generation:
        names = ", ".join(dict.fromkeys([SAMPLE_CORPUS, *list_corpus_names()]))
        raise SourceError(
            f"unknown source {name!r}: the corpora are {names}, and `relsets sources` has the rest"
        )
    if into := generation.manifest.into:
        raise SourceError(
            f"{name} is loaded into OpenSearch: use {format_option_name('source')} {into}, "
            f"or index it with {format_option_name('into')} ''"
        )
    if not generation.manifest.document_count:
        raise SourceError(f"the corpus {name} has no documents")
    if has_current_indexes(generation):
        return generation
    rebuild_outdated_indexes(name)
    return require_current_generation(name)


@lru_cache(maxsize=4)
def _load_index(index_directory: Path) -> SentenceIndex:
    return open_sentence_index(index_directory)


@lru_cache(maxsize=3)
def _load_scoped_index(
    index_directory: Path, archive_directory: Path, scope: Scope
) -> SentenceIndex:
    sentence_index = _load_index(index_directory)
    page_mask = _compute_page_mask(index_directory, archive_directory, scope)
    return sentence_index if page_mask.all() else sentence_index.restrict_to_pages(page_mask)


@lru_cache(maxsize=2)
def _load_fields(index_directory: Path, archive_directory: Path) -> pl.DataFrame:
    pages = _load_index(index_directory).pages
    objects = archive.read_rows(archive_directory, pages.filter("is_visible"), ["fields"])["fields"]
    is_visible = pl.col("is_visible")
    rows = pages.select(pl.when(is_visible).then(is_visible.cum_sum() - 1)).to_series()
    return decode_fields(objects.gather(rows))


@lru_cache(maxsize=4)
def _compute_page_mask(index_directory: Path, archive_directory: Path, scope: Scope) -> pl.Series:
    """Return whether each page number is within `scope`."""
    pages = _load_index(index_directory).pages
    predicates = [pl.col("is_visible")]
    if scope.since:
        predicates.append(pl.col("date") >= scope.since)
    if scope.until:
        predicates.append(pl.col("date") <= scope.until)
    if scope.site:
        predicates.append(is_on_site(scope.site))
    if scope.where:
        fields = _load_fields(index_directory, archive_directory).with_columns(pages["date"])
        predicates.append(pl.lit(evaluate_conditions(scope.where, fields)))
    return pages.select(pl.all_horizontal(predicates).fill_null(False)).to_series()
