"""The command that counts the opinions of aspects."""

from typing import Annotated

lazy import polars as pl

import relsets
from relsets.cli.output import (
    FLATTEN_OPTIONS,
    Format,
    TermListFile,
    format_value,
    get_given_options,
    print_passage,
    print_rows,
)
lazy from relsets.options.aspects import AspectSettings


def aspects(
    *terms: str,
    term_list: TermListFile = None,
    options: Annotated[AspectSettings, FLATTEN_OPTIONS],
    format: Format = "table",
) -> None:
    """Count each term's positive, neutral and negative mentions, or find the complaints.

    Example: `relsets aspects brakes seats --source cars --by make --explain`

    Parameters
    ----------
    terms
        Words, or phrases in quotes. With none, the aspects with the most negative mentions.
    """
    rows = relsets.score_aspects(*terms, term_list=term_list, **get_given_options(options))
    if not options.explain or format == "json":
        print_rows(rows, format)
    elif format == "csv":
        fields = (pl.element().struct[name] for name in ("label", "sentence", "url"))
        quotations = pl.col("quotations").list.eval(pl.format('{}: "{}" ({})', *fields))
        print_rows(rows.with_columns(quotations), format)
    else:
        print_rows(rows.drop("quotations"), format)
        _print_quotations(rows, is_grouped=bool(options.by))


def _print_quotations(rows: pl.DataFrame, is_grouped: bool) -> None:
    for term, group, quotations in rows.select("term", "group", "quotations").iter_rows():
        if quotations:
            print(f"\n{format_value([term, group] if is_grouped else term)}")
        previous_label = None
        for quotation in quotations:
            if quotation["label"] != previous_label:
                print(f"  {(previous_label := quotation['label'])}")
            print_passage(quotation["sentence"], quotation["url"])
