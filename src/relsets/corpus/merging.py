"""Merging staged inputs into a draft's archive."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from relsets.corpus import archive
from relsets.corpus.archive import has_origin_in
from relsets.corpus.catalog import deduplicate_catalog
from relsets.corpus.diagnostics import CorpusWarning
from relsets.corpus.fields import validate_field_selection
from relsets.corpus.generations import Generation
from relsets.corpus.ingestion import READ_DOCUMENTS, StagedInput
from relsets.corpus.manifest import Input
from relsets.corpus.planning import ReadRequest, UpdatePlan
from relsets.corpus.retention import RetentionPolicy
from relsets.diagnostics import Diagnostic
from relsets.errors import InputError, RelsetsError, SourceError
from relsets.option_names import format_option_name
lazy from relsets.text.language import build_language_warning

LANGUAGE_SAMPLE_SIZE = 60


@dataclass(frozen=True)
class FailedInput:
    request: ReadRequest
    error: RelsetsError


@dataclass(frozen=True)
class ArchiveUpdate:
    draft: Generation
    visible_catalog: pl.DataFrame
    warnings: tuple[Diagnostic, ...]
    # Set if no requested input was readable. It is raised once the manifest has recorded why.
    error: RelsetsError | None


def collect_results(
    requests: Iterable[ReadRequest], results: Iterable[StagedInput | Exception]
) -> list[StagedInput | FailedInput]:
    """Raise the first error that must stop the update. One unreadable known input does not."""
    collected: list[StagedInput | FailedInput] = []
    for request, result in zip(requests, results, strict=True):
        if isinstance(result, StagedInput):
            collected.append(result)
        elif isinstance(result, InputError | SourceError) and not request.is_strict:
            collected.append(FailedInput(request, result))
        else:
            raise result
    return collected


def merge_inputs(
    draft: Generation,
    catalog: pl.DataFrame,
    plan: UpdatePlan,
    results: Sequence[StagedInput | FailedInput],
    prune: bool = False,
) -> ArchiveUpdate:
    """Add, replace and remove documents. `catalog` is that of the archive before the update."""
    staged_inputs = [result for result in results if isinstance(result, StagedInput)]
    _validate_fields(draft, staged_inputs)
    read_documents = _concatenate_documents(staged_inputs)
    latest = _deduplicate_within_origins(read_documents)
    inputs = _reconcile_inputs(draft, catalog, plan, results, latest, prune)
    merged_catalog = _update_parts(draft, catalog, inputs, staged_inputs, latest)

    archived_origins = set(merged_catalog["origin"].unique())
    for staged in staged_inputs:
        location = staged.request.location
        is_new = location not in draft.manifest.inputs
        if is_new and archived_origins.isdisjoint(inputs[location].origins):
            raise InputError(f"{location} holds no text")
    draft = draft.replace_manifest(inputs=inputs)
    visible_catalog = deduplicate_catalog(merged_catalog, draft.manifest)
    draft = _describe_content(draft, visible_catalog)
    warnings = _build_duplicate_warnings(
        repeat_count=read_documents.height - latest.height,
        copy_count=merged_catalog.height - visible_catalog.height if latest.height else 0,
    )
    error = _find_total_failure(results, inputs)
    return ArchiveUpdate(draft, visible_catalog, tuple(warnings), error)


def _validate_fields(draft: Generation, staged_inputs: list[StagedInput]) -> None:
    """Check the `fields` that were just chosen against the tables that were read with them."""
    selected, available = set[str](), set[str]()
    for staged in staged_inputs:
        stored = draft.manifest.inputs.get(staged.request.location)
        if staged.request.options.fields != (stored.options.fields if stored else []):
            selected.update(staged.request.options.fields)
            available.update(staged.field_names)
    validate_field_selection(selected, available)


def _concatenate_documents(staged_inputs: list[StagedInput]) -> pl.DataFrame:
    """Where inputs overlap, the last one to read a file decides what it holds."""
    frames, later_origins = [READ_DOCUMENTS.to_frame()], set[str]()
    for staged in reversed(staged_inputs):
        frames.append(staged.documents.filter(~has_origin_in(later_origins)))
        later_origins |= staged.complete_origins
    return pl.concat(frames)


def _deduplicate_within_origins(documents: pl.DataFrame) -> pl.DataFrame:
    """Keep the last document of each key. Table rows must also agree in text and date, and rows
    without a key in all their content."""
    content = pl.when("has_key").then("text_hash").otherwise("digest")
    identities = documents.select(
        "key_hash",
        row_content=pl.when("is_table_row").then(content),
        row_date=pl.when("is_table_row").then("date"),
    )
    is_last = archive.mark_first_occurrences(identities.hash_rows().reverse()).reverse()
    return documents.filter(is_last)


def _reconcile_inputs(
    draft: Generation,
    catalog: pl.DataFrame,
    plan: UpdatePlan,
    results: Sequence[StagedInput | FailedInput],
    latest: pl.DataFrame,
    prune: bool,
) -> dict[str, Input]:
    inputs = {
        location: corpus_input
        for location, corpus_input in draft.manifest.inputs.items()
        if location not in plan.forgotten_locations
    }
    read_origins = set(latest["origin"].unique())
    unchanged_origins = {
        origin
        for result in results
        if isinstance(result, StagedInput)
        for origin in result.fingerprints
    } - read_origins
    available = pl.concat(
        [latest, catalog.filter(has_origin_in(unchanged_origins))], how="diagonal"
    )
    policy = RetentionPolicy(catalog, available, read_origins - set(catalog["origin"].unique()))
    for result in results:
        request = result.request
        stored = inputs.get(request.location) or Input(options=request.options)
        if isinstance(result, FailedInput):
            problem = f"{result.error}; its documents are kept"
            inputs[request.location] = stored.model_copy(update={"problems": (problem,)})
        else:
            is_pruned = prune and not request.is_implicit
            inputs[request.location] = policy.reconcile_input(stored, result, is_pruned)
    return inputs


def _update_parts(
    draft: Generation,
    catalog: pl.DataFrame,
    inputs: dict[str, Input],
    staged_inputs: list[StagedInput],
    latest: pl.DataFrame,
) -> pl.DataFrame:
    """Move the staged parts into the archive, remove outdated rows, and return its catalog."""
    directory = draft.archive_directory
    for staged in staged_inputs:
        for path in list(staged.directory.iterdir()):
            path.rename(directory / path.name)
        staged.directory.rmdir()
    combined = pl.concat([catalog, *(staged.catalog for staged in staged_inputs)])
    if combined.height == latest.height:  # it has every row of `latest`, so it has no other
        return archive.retain_rows(directory, combined, pl.repeat(True, latest.height, eager=True))

    kept_origins = {origin for entry in inputs.values() for origin in entry.origins}
    kept_origins.difference_update(*(staged.complete_origins for staged in staged_inputs))
    is_kept = has_origin_in(kept_origins)
    unread = catalog.filter(is_kept).join(latest.filter(is_kept), on=["origin", "key"], how="anti")
    for staged in staged_inputs:
        stored = draft.manifest.inputs.get(staged.request.location)
        if staged.is_feed and stored:
            unread = _remove_rekeyed_entries(unread, staged.documents, stored.is_feed is None)
    current = combined.select(archive.IDENTITY_HASH).to_series()
    retained = pl.concat(
        [unread.select(archive.IDENTITY_HASH), latest.select(archive.IDENTITY_HASH)]
    )
    is_retained = current.is_in(retained.to_series().implode()) & archive.mark_first_occurrences(
        current
    )
    return archive.retain_rows(directory, combined, is_retained)


def _remove_rekeyed_entries(
    stored: pl.DataFrame, entries: pl.DataFrame, is_first_upgrade: bool
) -> pl.DataFrame:
    """Version 1 keyed a feed entry by its link or content, where `entries` are keyed by `guid`."""
    by_link = entries.select("origin", "date", key="url")
    stored = stored.join(by_link, on=by_link.columns, how="anti", nulls_equal=True)
    return stored.join(entries, on=["origin", "digest"], how="anti") if is_first_upgrade else stored


def _describe_content(draft: Generation, catalog: pl.DataFrame) -> Generation:
    draft = draft.replace_manifest(
        document_count=catalog.height, content_digest=_compute_digest(catalog)
    )
    sample_rows = catalog.bottom_k(LANGUAGE_SAMPLE_SIZE, by="digest")
    if (sample_digest := _compute_digest(sample_rows)) == draft.manifest.language_sample_digest:
        return draft
    texts = archive.read_rows(draft.archive_directory, sample_rows, ["text"])["text"]
    return draft.replace_manifest(
        language_warning=build_language_warning(texts) if len(texts) else None,
        language_sample_digest=sample_digest,
    )


def _compute_digest(rows: pl.DataFrame) -> str:
    return hashlib.sha256(np.sort(rows["digest"].to_numpy()).data).hexdigest()


def _build_duplicate_warnings(repeat_count: int, copy_count: int) -> Iterable[Diagnostic]:
    if repeat_count:
        yield Diagnostic(
            CorpusWarning.DUPLICATE_DOCUMENTS,
            f"documents that repeat another in the same file: {repeat_count:,}; each counts once "
            f"({format_option_name('id_column')} tells equal rows apart)",
        )
    if copy_count:
        yield Diagnostic(
            CorpusWarning.DUPLICATE_DOCUMENTS,
            f"documents that another file or input also has: {copy_count:,}; each counts once",
        )


def _find_total_failure(
    results: Sequence[StagedInput | FailedInput], inputs: dict[str, Input]
) -> RelsetsError | None:
    errors: list[RelsetsError] = []
    for result in results:
        problems = inputs[result.request.location].problems
        if result.request.is_implicit:
            continue
        if isinstance(result, FailedInput):
            errors.append(type(result.error)(problems[0]))
        elif result.fingerprints.keys() - result.errors.keys():
            return None
        elif problems:
            errors.append(InputError(problems[0]))
    return errors[0] if errors else None
