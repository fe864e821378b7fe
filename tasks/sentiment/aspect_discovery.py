"""Find the aspects of the reviewed things: the noun phrases that opinion words occur near."""

import numpy as np
import polars as pl

from relsets.backends.protocol import Source
from relsets.diagnostics import Diagnostic
from relsets.tasks.base import configure_task, task
from relsets.tasks.retrieval.retries import RETRY_OPTIONS
from relsets.tasks.sentiment.codes import SentimentCode
from relsets.tasks.sentiment.negation import SENTENCE_ENDS, tokenize_reviews
from relsets.tasks.sentiment.opinion_words import load_opinion_words
from relsets.text.english import FUNCTION_WORDS, load_tag_lexicon, singularize_words
from relsets.workspace import Workspace, compute_stable_hashes

MAX_SAMPLE_DOCUMENTS = 10_000
MAX_SAMPLE_BYTES = 6_000_000
OPINION_WINDOW = 3  # tokens on each side of a phrase
MIN_OPINION_DOCUMENTS = 2
# The reviewed thing itself is "this car", and its parts are "the brakes".
MAX_DEMONSTRATIVE_RATIO = 0.15
MIN_DEFINITE_RATIO = 0.1
# "Gas" mostly modifies another noun, and "the road" mostly follows "on" or "in".
MAX_MODIFIER_RATIO = 0.4
MAX_LOCATIVE_RATIO = 0.6
# A name, such as a competitor's, is usually capitalised inside a sentence.
MAX_CAPITALISED_RATIO = 0.6
# Nouns that name no aspect in any domain.
GENERIC_NOUNS = """amount anyone anything bit case choice couple day deal decision end everyone
everything experience fact feature first guy hour idea item job kind lot man matter minute money
month name need nothing number one part past people person place point purchase reason rest review
second someone something sort stuff thing time type use way week while work world year
back bottom front left rear right side top""".split()  # noqa: SIM905


@configure_task(**RETRY_OPTIONS)
def sample_texts(source: Source, documents: pl.DataFrame) -> pl.Series:
    """Return the text of a sample of `documents`, selected by the hash of the URL."""
    url_hash = pl.col("url").map_batches(compute_stable_hashes, pl.UInt64)
    urls = documents.select("url").sort(url_hash).head(MAX_SAMPLE_DOCUMENTS)
    pages = urls.join(source.fetch(urls["url"].to_list()), on="url", maintain_order="left")
    byte_counts = pl.col("text").str.len_bytes().cast(pl.Int64)
    return pages.filter(byte_counts.cum_sum() - byte_counts < MAX_SAMPLE_BYTES)["text"]


@task
def discover_aspects(texts: pl.Series, limit: int) -> tuple[list[str], list[Diagnostic]]:
    """Return up to `limit` aspects, by decreasing number of texts with an opinion word near one."""
    workspace = Workspace()
    workspace.load(phrases=_extract_noun_phrases(texts))
    aspects = workspace.select(
        "sentiment/aspect_candidates",
        min_documents=MIN_OPINION_DOCUMENTS,
        min_definite_ratio=MIN_DEFINITE_RATIO,
        max_modifier_ratio=MAX_MODIFIER_RATIO,
        max_locative_ratio=MAX_LOCATIVE_RATIO,
        max_demonstrative_ratio=MAX_DEMONSTRATIVE_RATIO,
        max_capitalised_ratio=MAX_CAPITALISED_RATIO,
    )
    if aspects.height:
        return aspects["term"].head(limit).to_list(), []
    message = (
        f"no aspect has opinions in {MIN_OPINION_DOCUMENTS} or more of the selected documents: "
        "give the terms to score"
    )
    return [], [Diagnostic(SentimentCode.NO_ASPECTS, message)]


def _extract_noun_phrases(texts: pl.Series) -> pl.DataFrame:
    """Return each maximal sequence of one or two nouns, with its context."""
    tokens = tokenize_reviews(texts).join_types(load_tag_lexicon()).join_types(load_opinion_words())
    word, tag, prior = pl.col("word"), pl.col("tag"), pl.col("prior").fill_null(0)
    is_content = word.str.contains(r"^\p{L}{3}") & ~word.is_in(FUNCTION_WORDS) & (prior.abs() < 1)
    types = tokens.types.with_columns(lemma=singularize_words(tokens.types["word"])).select(
        "word",
        "lemma",
        is_noun=(is_content & tag.str.starts_with("NN").fill_null(True)).fill_null(False),
        # The lexicon has one tag per word, and "ride" and "handling" are verbs in it.
        is_nominal_verb=(is_content & tag.is_in(["VB", "VBG"])).fill_null(False),
        is_modifier=(word.is_in(["the", "this"]) | tag.str.starts_with("JJ")).fill_null(False),
        is_capitalised=pl.col("surface").str.contains(r"^\p{Lu}\p{Ll}"),
        is_opinion=prior != 0,
    )

    def shift_column(column: str, offset: int) -> pl.Expr:
        return pl.when(pl.col("clause").shift(offset) == pl.col("clause")).then(
            pl.col(column).shift(offset)
        )

    def is_set(column: str, offset: int) -> pl.Expr:
        return shift_column(column, offset).fill_null(False)

    is_boundary = tokens.evaluate(word.is_null()) | tokens.match(SENTENCE_ENDS)
    # A verb's base form does not follow a singular subject, so "rain cover" is two nouns.
    follows_singular = is_set("is_noun", 1) & (shift_column("word", 1) == shift_column("lemma", 1))
    is_nominal_position = is_set("is_modifier", 1) | (follows_singular & ~word.str.ends_with("ing"))
    is_noun, is_pair = pl.col("is_noun"), pl.col("is_pair")
    opinion_offsets = [*range(1, OPINION_WINDOW + 1), *range(-OPINION_WINDOW - 1, 0)]
    return (
        types[tokens.codes]
        .with_columns(row=tokens.rows, clause=np.cumsum(tokens.is_first | is_boundary))
        .with_columns(is_noun | (pl.col("is_nominal_verb") & is_nominal_position))
        .with_columns(is_pair=is_set("is_noun", -1))
        .select(
            "row",
            term=pl.when(is_pair).then(word + " " + word.shift(-1)).otherwise(word),
            modifier=pl.when(is_pair).then("lemma"),
            head=pl.when(is_pair).then(shift_column("lemma", -1)).otherwise("lemma"),
            determiner=shift_column("word", 1),
            is_capitalised="is_capitalised",
            is_locative=shift_column("word", 2).is_in(["on", "in"]).fill_null(False),
            is_definite=pl.any_horizontal(
                shift_column("word", n) == "the" for n in (1, 2)
            ).fill_null(False),
            lemma_count=pl.len().over("lemma"),
            modifier_count=(is_noun & is_pair).sum().over("lemma"),
            has_opinion=pl.any_horizontal(is_set("is_opinion", n) for n in opinion_offsets),
            is_phrase=is_noun & ~is_set("is_noun", 1) & ~(is_pair & is_set("is_noun", -2)),
        )
        .filter("is_phrase", ~pl.col("head").is_in(GENERIC_NOUNS))
    )
