"""The candidate pool of a term list: its decided terms, and candidates from every subgroup."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from relsets.corpus.arrays import Array
from relsets.corpus.sentence_index import SentenceIndex
from relsets.corpus.terms import INDEXED_TERMS, resolve_typed_terms
from relsets.errors import InputError
from relsets.methods import SIBLINGS
from relsets.readers.term_lists import Decision, TermList
from relsets.similarity.cache import get_term_space
from relsets.similarity.nearest_terms import find_nearest_terms
from relsets.similarity.term_vectors import build_context_vectors
from relsets.similarity.usage import sample_usage, summarize_usage
from relsets.tasks.base import task
from relsets.tasks.expansion.candidate_pool import CandidatePool, extend_pool
from relsets.tasks.expansion.candidates import find_list_candidates, resolve_seed_case
from relsets.tasks.expansion.list_contexts import (
    find_ambiguous_seeds,
    find_nearby_names,
    find_topical_phrases,
    remove_other_senses,
)
from relsets.tasks.expansion.list_parameters import LIST_PARAMETERS
from relsets.tasks.expansion.profiles import find_list_entries
from relsets.text.tokens import to_word_lines
from relsets.text.vocabulary import MAX_TERM_WORDS, compute_term_ids, hash_term_words

SAMPLING = SIBLINGS.candidates


@dataclass(frozen=True, eq=False)
class ListPool:
    pool: CandidatePool  # its seeds are accepted terms, and its excluded terms are rejected ones
    subgroups: Array  # the subgroup of each seed, from 0
    list_terms: pl.DataFrame  # `index_list_terms`


@task
def index_list_terms(term_list: TermList) -> pl.DataFrame:
    """Return each searchable term and alias: `text`, `words`, `term_id`, `decision`, `is_alias`.

    The order is pseudo-random. It is independent of the rows' order and letter case, and changes
    with the number of rows, so that successive rounds sample different terms of a long list.
    """
    term_list.get_accepted_entries()  # raises if there is none
    terms = pl.DataFrame(
        [
            (spelling, entry.decision.value, spelling != entry.term)
            for entry in term_list.entries.values()
            for spelling in entry.spellings
        ],
        {"text": pl.String, "decision": pl.String, "is_alias": pl.Boolean},
        orient="row",
    )
    words = to_word_lines(terms["text"]).str.strip_prefix("the ")
    terms = terms.with_columns(words=words).filter(
        pl.col("words") != "", pl.col("words").str.count_matches(" ") < MAX_TERM_WORDS
    )
    if not select_texts(terms, Decision.ACCEPT):
        raise InputError(
            f"{term_list.name} has no accepted term of 1 to {MAX_TERM_WORDS} words to search for"
        )
    lines, salt = terms["words"].to_list(), len(term_list.entries)
    sort_keys = [hashlib.sha256(f"{salt} {line}".encode()).digest() for line in lines]
    term_ids = compute_term_ids(hash_term_words(lines))
    return (
        terms.with_columns(
            term_id=pl.Series(term_ids, dtype=pl.UInt64),
            sort_key=pl.Series(sort_keys, dtype=pl.Binary),
        )
        .sort("is_alias", "sort_key")
        .drop("sort_key")
    )


def select_texts(list_terms: pl.DataFrame, decision: Decision) -> list[str]:
    return list_terms.filter(decision=decision.value, is_alias=False)["text"].to_list()


@task
def resolve_accepted_terms(
    index: SentenceIndex, list_terms: pl.DataFrame
) -> tuple[pl.DataFrame, list[str]]:
    """Return a sample of the accepted terms as `TYPED_TERMS`, and those that the index lacks."""
    texts = select_texts(list_terms, Decision.ACCEPT)
    resolved_parts, missing_texts, size = [], [], LIST_PARAMETERS.max_accepted_count
    for start in range(0, len(texts), size):
        batch = texts[start : start + size]
        resolved_parts.append(resolve_typed_terms(index, batch))
        missing_texts += sorted(set(batch) - set(resolved_parts[-1]["text"]))
        if 2 * sum(map(len, resolved_parts)) >= size:
            break
    seeds = pl.concat(resolved_parts).unique("term_id", keep="first", maintain_order=True)
    return seeds.head(size), missing_texts


@task
def generate_list_candidates(
    index: SentenceIndex, seeds: pl.DataFrame, list_terms: pl.DataFrame, top_k: int
) -> ListPool:
    """Take candidates that are not on the list yet, and the rejected terms nearest to them."""
    space = get_term_space(index)
    sample_ratio = min(1, SAMPLING.fully_sampled_seed_count / seeds.height)
    list_limit = max(SAMPLING.lists_per_seed * sample_ratio, SAMPLING.lists_per_term)
    mention_limit = max(SAMPLING.mentions_per_seed * sample_ratio, SAMPLING.mentions_per_term)
    entries = find_list_entries(index, seeds, list_limit, SAMPLING.feedback_list_window_size)
    seeds, entries, _ = resolve_seed_case(index, seeds, entries)
    mentions = sample_usage(index, space, seeds, mention_limit)
    entries, mentions = remove_other_senses(index, seeds.height, entries, mentions)
    vectors = build_context_vectors(index, space, mentions.filter("is_target_usage"), seeds.height)
    topic_cosines = vectors.topics.compute_cosines()
    is_kept = ~find_ambiguous_seeds(
        seeds, entries, mentions.filter("is_target_usage"), topic_cosines
    )
    similarities = (topic_cosines + vectors.neighbours.compute_cosines())[np.ix_(is_kept, is_kept)]
    subgroups = cluster_terms(similarities, LIST_PARAMETERS.subgroup_count)
    is_dropped = pl.col("term_id").is_in(seeds["term_id"].filter(~is_kept).implode())
    if not is_kept.all():
        seeds, entries, mentions = (rows.filter(~is_dropped) for rows in (seeds, entries, mentions))
    feedback_terms = resolve_seed_case(index, seeds, entries)[2].filter(~is_dropped)
    mentions = mentions.with_columns(row=(np.cumsum(is_kept) - 1)[mentions["row"].to_numpy()])

    candidate_count = max(LIST_PARAMETERS.min_candidate_count, 2 * top_k)
    depth = candidate_count + list_terms.height
    rankings = [
        find_list_candidates(index, seeds, entries, feedback_terms, depth),
        *_retrieve_by_subgroup(index, seeds, mentions, subgroups, depth),
    ]
    is_listed = pl.col("term_id").is_in(list_terms["term_id"].implode())
    from_lists, from_contexts, *from_subgroups = (terms.filter(~is_listed) for terms in rankings)
    candidates = [from_lists.head(candidate_count), from_contexts.head(candidate_count)]
    is_new = ~pl.col("term_id").is_in(pl.concat(part["term_id"] for part in candidates).implode())
    quota = candidate_count // len(from_subgroups)
    candidates += [terms.filter(is_new).head(quota) for terms in from_subgroups]
    if summarize_usage(seeds, mentions)["name_ratio"].mean() > 0.5:
        targets = mentions.filter("is_target_usage")
        names = find_nearby_names(index, entries, targets, vectors.topics, depth)
        candidates.append(names.filter(~is_listed, is_new).head(LIST_PARAMETERS.nearby_name_count))
        phrases = find_topical_phrases(index, seeds, targets, vectors.topics, depth)
        candidates.append(
            phrases.filter(~is_listed, is_new).head(LIST_PARAMETERS.topical_phrase_count)
        )

    rejected = _select_rejected_terms(index, list_terms, rankings)
    seed_terms = seeds.select(*INDEXED_TERMS, list_vote=0.0, is_excluded=False)
    pool = CandidatePool(seeds, seed_terms, mentions, entries)
    pool = extend_pool(index, pool, pl.concat([rejected, *candidates], how="diagonal"))
    return ListPool(pool, subgroups, list_terms)


def cluster_terms(similarities: Array, max_cluster_count: int) -> Array:
    """Return each term's cluster by kernel k-means, started from mutually distant terms."""
    if len(similarities) <= max_cluster_count:
        return np.arange(len(similarities))
    kernel = similarities.round(5) + np.diag(similarities.max(axis=1).round(5) + 1e-3)
    kernel /= np.sqrt(np.outer(kernel.diagonal(), kernel.diagonal()))
    centres = [int(kernel.sum(axis=1).argmax())]
    while len(centres) < max_cluster_count:
        centres.append(int(kernel[:, centres].max(axis=1).argmin()))
    clusters: Array = kernel[:, centres].argmax(axis=1)
    for _ in range(LIST_PARAMETERS.clustering_iteration_count):
        membership = clusters[:, None] == np.unique(clusters)
        products = kernel @ membership
        clusters = (products / np.sqrt((products * membership).sum(axis=0))).argmax(axis=1)
    return np.unique(clusters, return_inverse=True)[1]


def _retrieve_by_subgroup(
    index: SentenceIndex, seeds: pl.DataFrame, mentions: pl.DataFrame, subgroups: Array, depth: int
) -> list[pl.DataFrame]:
    """Return the terms nearest to all subgroups together, and then those nearest to each."""
    space, usage = get_term_space(index), summarize_usage(seeds, mentions)
    targets = mentions.filter("is_target_usage")
    mention_subgroups, subgroup_count = subgroups[targets["row"].to_numpy()], subgroups.max() + 1
    # A subgroup's mentions are pooled into one query vector.
    vectors = build_context_vectors(
        index, space, targets.with_columns(row=mention_subgroups), subgroup_count
    )
    rankings = [find_nearest_terms(space, vectors, usage, depth)]
    for subgroup in range(subgroup_count):
        members = targets.filter(mention_subgroups == subgroup).with_columns(
            row=pl.lit(0, pl.Int64)
        )
        member_usage = {name: values[subgroups == subgroup] for name, values in usage.items()}
        vectors = build_context_vectors(index, space, members, 1)
        rankings.append(find_nearest_terms(space, vectors, member_usage, depth))
    return rankings


def _select_rejected_terms(
    index: SentenceIndex, list_terms: pl.DataFrame, rankings: Sequence[pl.DataFrame]
) -> pl.DataFrame:
    """Return the rejected terms that retrieval ranks highest, and then any others."""
    limit = LIST_PARAMETERS.max_rejected_count
    rejected = list_terms.filter(decision=Decision.REJECT.value, is_alias=False)
    retrieved = (
        pl.concat((terms.with_row_index("rank") for terms in rankings), how="diagonal")
        .filter(pl.col("term_id").is_in(rejected["term_id"].implode()))
        .sort("rank", maintain_order=True)
        .unique("term_id", keep="first", maintain_order=True)
        .head(limit)
        .drop("rank")
    )
    others = rejected.join(retrieved, on="term_id", how="anti", maintain_order="left")
    if texts := others["text"].head(limit - retrieved.height).to_list():
        retrieved = pl.concat([retrieved, resolve_typed_terms(index, texts)], how="diagonal")
    return retrieved.select(*INDEXED_TERMS, "list_vote", is_excluded=True)
