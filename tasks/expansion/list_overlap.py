"""Similarities that need no contexts: shared pages, and shared parts of a spelling."""

import polars as pl

from relsets.corpus.arrays import Array
from relsets.corpus.sentence_index import SentenceIndex
from relsets.similarity.term_vectors import TermVectors

NGRAM_LENGTH = 4
NORM_SMOOTHING = 1.0
MIN_EXPECTED_COUNT = 1e-5
BYTES_PER_TOKEN = 5
CHANCE_SURPRISAL = 2.0  # some seed of a long list is this surprising on any page


def find_term_pages(index: SentenceIndex, mentions: pl.DataFrame, seed_count: int) -> pl.DataFrame:
    """Return each distinct `row` and `page` of `mentions`, whose first rows are the seeds.

    A page's `relevance` sums the surprisal of its seeds: minus the log of the number of mentions
    that chance gives a page of its size. `own_relevance` is the part that the row's term adds.
    """
    sentences = index.get_sentences(mentions["position"].to_numpy())["sentence"]
    pairs = (
        mentions.select("row", sentence=sentences, frequency=(1 / pl.col("rate")).sum().over("row"))
        .join(index.find_copies(sentences.to_numpy()), on="sentence")
        .unique(["row", "page"])
    )
    token_counts = index.pages["size"].gather(pairs["page"]) / BYTES_PER_TOKEN
    expected_counts = pl.col("frequency") * token_counts / index.token_count
    surprisal = -expected_counts.clip(MIN_EXPECTED_COUNT).log()
    own_relevance = (pl.col("row") < seed_count) * (surprisal - CHANCE_SURPRISAL).clip(0)
    return pairs.select("row", "page", own_relevance=own_relevance).with_columns(
        relevance=pl.col("own_relevance").sum().over("page").round(6)
    )


def compute_page_overlap(term_pages: pl.DataFrame, term_count: int) -> Array:
    return _compute_overlap(term_pages.select("row", feature="page"), term_count)


def compute_spelling_overlap(
    index: SentenceIndex, mentions: pl.DataFrame, term_count: int
) -> Array:
    """Compare character n-grams, such as "itis" and "air ", and patterns of case and digits."""
    # By sentence hash, so that the choice is the same after any update.
    hashes = index.get_sentences(mentions["position"].to_numpy())["hash"]
    examples = mentions.with_columns(hashes).sort("hash", "position").unique("row", keep="first")
    surfaces = index.get_surface_forms(examples)
    shapes = (
        surfaces.str.replace_all(r"\p{Ll}+", "a")
        .str.replace_all(r"\p{Lu}+", "A")
        .str.replace_all(r"\d+", "9")
    )
    pairs = [
        (row, feature)
        for row, surface, shape in zip(examples["row"], surfaces, shapes, strict=True)
        for feature in {f"\t{shape}", *_list_ngrams(f" {surface.lower()} ")}
    ]
    features = pl.DataFrame(pairs, {"row": pl.Int64, "feature": pl.String}, orient="row")
    return _compute_overlap(features.with_columns(pl.col("feature").rank("dense")), term_count)


def _list_ngrams(text: str) -> list[str]:
    return [text[start : start + NGRAM_LENGTH] for start in range(len(text) - NGRAM_LENGTH + 1)]


def _compute_overlap(pairs: pl.DataFrame, term_count: int) -> Array:
    """Return the cosines of rows by their features, of which the common ones weigh less."""
    weight = pl.col("weight")
    weighted = (
        pairs.with_columns(weight=(term_count / pl.len().over("feature")).log1p())
        .with_columns(weight / (weight.pow(2).sum().over("row") + NORM_SMOOTHING).sqrt())
        .sort("row")
    )
    rows, features, weights = (column.to_numpy() for column in weighted)
    cosines = TermVectors(term_count, rows, features, weights > 0, weights).compute_cosines()
    return cosines.round(5)
