"""Which accepted terms describe a term list, and which rare names are mentioned near them."""

import numpy as np
import polars as pl

from relsets.corpus.arrays import Array
from relsets.corpus.sentence_index import SentenceIndex
from relsets.corpus.terms import INDEXED_TERMS, add_term_keys, get_term_keys, select_top_k
from relsets.methods import TERM_SPACE
from relsets.similarity.context_features import shorten_hashes
from relsets.similarity.term_vectors import TermVectors
from relsets.tasks.expansion.list_overlap import find_term_pages
from relsets.tasks.expansion.list_parameters import LIST_PARAMETERS
from relsets.tasks.expansion.list_support import weigh_shared_topics
from relsets.tasks.expansion.profiles import IS_MEMBER
from relsets.text.names import CASE_BITS, Case


def find_ambiguous_seeds(
    seeds: pl.DataFrame, entries: pl.DataFrame, mentions: pl.DataFrame, topic_cosines: Array
) -> Array:
    """Return which seeds are mostly used in another sense, such as Curry among languages.

    Such a term is listed with the others, unlike a separate subgroup, but lacks their topics. A
    single letter always counts, since it is also an initial, a note and a variable.
    """
    is_letter = (seeds["text"].str.count_matches(r"\w") == 1).to_numpy()
    if seeds.height < LIST_PARAMETERS.min_disambiguated_count or is_letter.mean() >= 0.5:
        return np.zeros(seeds.height, bool)
    # A rare term has low cosines in any sense.
    mention_counts = np.bincount(mentions["row"].to_numpy(), minlength=seeds.height)
    is_frequent = ~is_letter & (mention_counts >= LIST_PARAMETERS.min_ambiguous_mention_count)
    if not is_frequent.any():
        return np.array(is_letter)
    nearest = np.sort(topic_cosines[:, ~is_letter], axis=1)
    coherences = nearest[:, -LIST_PARAMETERS.coherence_neighbour_count :].mean(axis=1).round(5)
    min_coherence = LIST_PARAMETERS.min_coherence_ratio * np.quantile(coherences[is_frequent], 0.75)
    is_outlier = is_frequent & (coherences < min_coherence)
    typical_ids = seeds["term_id"].filter(~is_outlier & ~is_letter).implode()
    # A frequent word's own sample of lists may miss the few in the intended sense.
    members = entries.filter(IS_MEMBER)
    colisted_ids = pl.concat(
        [
            members.filter(pl.col("item").is_in(typical_ids))["term_id"],
            members.filter(pl.col("term_id").is_in(typical_ids))["item"],
        ]
    )
    is_colisted = seeds["term_id"].is_in(colisted_ids.implode()).to_numpy()
    is_ambiguous: Array = is_letter | is_outlier & is_colisted
    return is_ambiguous


def remove_other_senses(
    index: SentenceIndex, seed_count: int, entries: pl.DataFrame, mentions: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the seeds' list entries and mentions, without those that seem to be in another sense.

    A page uses a word in one sense. If most seeds share their pages but one seldom does, as Algol
    (also a star) among languages, only its pages with other seeds are kept.
    """
    if seed_count < LIST_PARAMETERS.min_disambiguated_count:
        return entries, mentions
    targets = mentions.filter("is_target_usage")
    support = pl.col("relevance") - pl.col("own_relevance")
    pages = find_term_pages(index, targets, seed_count).with_columns(
        is_on_topic=support > LIST_PARAMETERS.min_page_relevance
    )
    shares = pages.group_by("row").agg(share=pl.mean("is_on_topic"))
    share, typical_share = pl.col("share"), pl.col("share").median()
    ambiguous = shares.filter(
        typical_share >= LIST_PARAMETERS.min_typical_share,
        share.is_between(0, LIST_PARAMETERS.min_share_ratio * typical_share, closed="none"),
    )
    if ambiguous.is_empty():
        return entries, mentions
    is_ambiguous = pl.col("term_id").is_in(targets.join(ambiguous, on="row")["term_id"].implode())
    topical_pages = pages.filter("is_on_topic")["page"].implode()

    def filter_rows(rows: pl.DataFrame, position_column: str) -> pl.DataFrame:
        positions = rows.filter(is_ambiguous)[position_column].unique()
        sentences = index.get_sentences(positions.to_numpy())["sentence"]
        copies = index.find_copies(sentences.to_numpy()).filter(pl.col("page").is_in(topical_pages))
        kept_positions = positions.filter(sentences.is_in(copies["sentence"].implode()))
        return rows.filter(~is_ambiguous | pl.col(position_column).is_in(kept_positions.implode()))

    return filter_rows(entries, "own_position"), filter_rows(mentions, "position")


def find_nearby_names(
    index: SentenceIndex,
    entries: pl.DataFrame,
    mentions: pl.DataFrame,
    topics: TermVectors,
    top_k: int,
) -> pl.DataFrame:
    """Return `INDEXED_TERMS`: the names that occur mostly near the seeds, or their lists' label.

    This finds a name that is in no list, and too rare for the vocabulary's context vectors.
    A mention counts by how typical its words are of the seeds' `topics`.
    """
    anchors = pl.concat([mentions["position"], _find_label_positions(index, entries)]).to_numpy()
    names = _collect_names(index, anchors, topics)
    keys = get_term_keys(names)
    frequencies = np.where(keys != 0, index.count_keys(keys), np.inf).min(axis=1)
    discounts = (
        frequencies + LIST_PARAMETERS.frequency_smoothing
    ) ** LIST_PARAMETERS.frequency_exponent
    scored = names.with_columns(score=pl.col("affinity") / discounts)
    return select_top_k(scored, top_k).select(*INDEXED_TERMS)


def find_topical_phrases(
    index: SentenceIndex,
    seeds: pl.DataFrame,
    mentions: pl.DataFrame,
    topics: TermVectors,
    top_k: int,
) -> pl.DataFrame:
    """Return `INDEXED_TERMS`: the names of several words, at or near the seeds' typical words.

    The vocabulary lacks a name that is made of frequent words, such as "Air India".
    """
    windows = index.get_context_windows(mentions, TERM_SPACE.topic_window_size)
    context_keys = np.unique(np.hstack([window.keys for window in windows]))
    weights = weigh_shared_topics(topics, topics.row_count, shorten_hashes(context_keys))
    top_rows = np.argsort(-weights, kind="stable")[: LIST_PARAMETERS.topic_word_count]
    name_keys, counts = np.unique(get_term_keys(seeds), return_counts=True)
    shared_name_keys = name_keys[(counts > 1) & (name_keys != 0)]
    keys = np.union1d(context_keys[top_rows[weights[top_rows] > 0]], shared_name_keys)
    anchors = index.find_mentions(keys[:, None], LIST_PARAMETERS.topic_word_mention_count)
    names = _collect_names(index, anchors["position"].to_numpy(), topics)
    phrases = names.filter(pl.col("length") > 1, pl.col("count") > 1)
    return select_top_k(phrases, top_k, by="affinity").select(*INDEXED_TERMS)


def _collect_names(index: SentenceIndex, anchors: Array, topics: TermVectors) -> pl.DataFrame:
    """Return the names at and near `anchors`, with their `count` and their total `affinity`."""
    distances = np.arange(TERM_SPACE.topic_window_size + 1)
    sides = -distances[1:], distances
    windows = [index.get_token_window(anchors, offsets) for offsets in sides]
    features = shorten_hashes(np.hstack([window.keys for window in windows]))
    affinities = np.sqrt(weigh_shared_topics(topics, topics.row_count, features).sum(axis=1))
    marks = np.hstack([window.marks for window in windows])
    rows, columns = np.nonzero(marks & CASE_BITS == Case.NAME.value)
    positions = anchors[rows] + np.concatenate(sides)[columns]
    tokens = (
        pl.DataFrame({"position": positions, "affinity": affinities[rows]})
        .group_by("position")
        .max()
    )
    names = (
        index.get_term_spans(tokens["position"].to_numpy())
        .join(tokens, on="position")
        .group_by("term_id")
        .agg(pl.first("position", "length"), pl.sum("affinity"), count=pl.len())
    )
    return add_term_keys(index, names.with_columns(case=pl.lit(Case.NAME.value, pl.UInt8)))


def _find_label_positions(index: SentenceIndex, entries: pl.DataFrame) -> pl.Series:
    """Return mentions of the phrase that introduces most lists, such as "programming language"."""
    labels = (
        entries.filter(~IS_MEMBER, pl.col("length") > 1)
        .group_by(term_id="item")
        .agg(pl.first("position", "length"), score=pl.n_unique("list").cast(pl.Float64))
        .filter(pl.col("score") > 1)
    )
    if labels.is_empty():
        return labels["position"]
    keys = get_term_keys(add_term_keys(index, select_top_k(labels, 1)))
    return index.find_mentions(keys, LIST_PARAMETERS.label_mention_count)["position"]
