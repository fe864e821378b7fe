"""The command that expands seeds."""

from typing import Annotated, Any

from cyclopts import Parameter
lazy import polars as pl

from relsets.cli.output import (
    FLATTEN_OPTIONS,
    Format,
    format_value,
    get_given_options,
    print_json,
    print_passage,
    print_rows,
)
from relsets.errors import InputError
lazy from relsets.api.expand import run_batch_flow, run_expand_flow, tabulate_batch
lazy from relsets.expansions import Expansion
lazy from relsets.options.expand import SetOptions
lazy from relsets.tasks.expansion.display import select_display_columns


def expand(
    *seeds: str,
    exclude: Annotated[list[str] | None, Parameter(name="--not")] = None,
    batch: str | None = None,
    explain: bool = False,
    options: Annotated[SetOptions | None, FLATTEN_OPTIONS] = None,
    format: Format = "table",
) -> None:
    """Find the rest of a set, or what its seeds are associated with.

    Example: `relsets expand january february --source sample --explain`

    Parameters
    ----------
    seeds
        Words, or phrases in quotes.
    exclude
        Negative seeds: these terms, and terms similar to them, are left out.
    batch
        A file with `seeds` on each line, in place of seeds. Results come in the same order.
    explain
        Show each term's support from each seed, with passages and their URLs.
    """
    if bool(seeds) == bool(batch):
        raise InputError("give either seeds or --batch FILE")
    values = get_given_options(options) | {"exclude": exclude or []}
    results = run_batch_flow(batch, values) if batch else [run_expand_flow(list(seeds), values)]
    if format == "json":
        for result in results:
            print_json(_build_json_record(result, explain))
    elif batch:
        print_rows(
            _flatten_evidence(tabulate_batch(results, explain)).drop("run_id", strict=False), format
        )
    else:
        assert not isinstance(results[0], InputError)
        _print_terms(results[0], explain, format)
    errors = [error for result in results if (error := _get_error(result))]
    if len(errors) == len(results):
        raise InputError(f"every line failed; the first: {errors[0]}")


def _get_error(result: Expansion | InputError) -> Exception | None:
    return result if isinstance(result, InputError) else result.error


def _build_json_record(result: Expansion | InputError, explain: bool) -> dict[str, Any]:
    failure = {"error": str(error)} if (error := _get_error(result)) else {}
    if isinstance(result, InputError):
        return {"run_id": None, "seeds": [], "status": "failed", "terms": [], **failure}
    terms = select_display_columns(result, explain)
    return {
        "run_id": result.run_id,
        "seeds": result.options.seeds,
        "label": result.terms["label"].first(),
        "status": result.status,
        "notes": result.notes,
        "terms": (terms if result.options.senses else terms.drop("label", strict=False)).to_dicts(),
        **failure,
    }


def _print_terms(expansion: Expansion, explain: bool, format: Format) -> None:
    terms = select_display_columns(expansion, explain)
    if format == "csv":
        print_rows(_flatten_evidence(terms), format)
        return
    for sense_index, sense_terms in enumerate(_split_by_sense(terms)):
        first_row = sense_terms.row(0, named=True)
        title = [f"Sense {first_row['sense']}"] if "sense" in first_row else []
        if title := title + ([format_value(first_row["label"])] if first_row.get("label") else []):
            print("\n" * bool(sense_index) + ": ".join(title))
        if explain:
            _print_evidence(sense_terms)
        else:
            print_rows(sense_terms.drop("sense", "label", strict=False), format)


def _split_by_sense(terms: pl.DataFrame) -> list[pl.DataFrame]:
    if "sense" in terms.columns:
        return terms.partition_by("sense")
    return [terms] if terms.height else []


def _print_evidence(terms: pl.DataFrame) -> None:
    for row in terms.iter_rows(named=True):
        print(f"{row['rank']}. {format_value(row['term'])} ({format_value(row['score'])})")
        printed_passages = set()
        for evidence in row["evidence"]:
            seed, support = format_value(evidence["seed"]), format_value(evidence["support"])
            print(f"   {seed}: {support}, {evidence['kind']}")
            if evidence["passage"] and evidence["passage"] not in printed_passages:
                printed_passages.add(evidence["passage"])
                print_passage(evidence["passage"], evidence["url"])


def _flatten_evidence(terms: pl.DataFrame) -> pl.DataFrame:
    """Return one row for each piece of evidence."""
    if "evidence" not in terms.columns:
        return terms
    return terms.explode("evidence", empty_as_null=True).unnest("evidence")
