"""The contexts from which a term list takes its candidates."""

import random

import pytest
from support.texts import index_texts

from relsets.backends.local import open_corpus
from relsets.corpus.terms import resolve_typed_terms
from relsets.records import Scope
from relsets.request_context import RequestContext
from relsets.similarity.cache import get_term_space
from relsets.similarity.term_vectors import build_context_vectors
from relsets.similarity.usage import sample_usage
from relsets.tasks.expansion.list_contexts import find_topical_phrases, remove_other_senses
from relsets.tasks.expansion.profiles import find_list_entries

LANGUAGES = ["Pyra", "Perlo", "Rubix", "Haskol", "Fortrix", "Adalo", "Lispa", "Vemba"]
FILLER_TEXTS = [f"The weather was mild and the harvest was late on day {n}." for n in range(2000)]


def sample_seeds(texts, typed_seeds):
    index_texts(*texts, *FILLER_TEXTS)
    index = open_corpus("tiny", Scope(), RequestContext.create(0)).sentence_index
    seeds = resolve_typed_terms(index, typed_seeds)
    return index, seeds, sample_usage(index, get_term_space(index), seeds, 200)


def get_sentence_texts(index, positions):
    return set(index.get_sentence_texts(positions.to_numpy()))


@pytest.mark.parametrize("shared_page_count", [1, 0])
def test_a_seed_keeps_only_its_pages_with_other_seeds_if_it_has_any(shared_page_count):
    generator = random.Random(0)
    language_texts = [
        "Programs in {}, {} and {} ran on host {}.".format(*generator.sample(LANGUAGES, 3), n)
        for n in range(20)
    ]
    shared_texts = ["Programs in Pyra, Algor, Lispa and Rubix ran there."] * shared_page_count
    star_texts = [f"On night {n}, Algor, Vega and Deneb were bright." for n in range(10)]
    index, seeds, mentions = sample_seeds(
        [*language_texts, *shared_texts, *star_texts], [*LANGUAGES, "Algor"]
    )
    entries = find_list_entries(index, seeds, 200, 20)

    entries, mentions = remove_other_senses(index, seeds.height, entries, mentions)

    expected = {*language_texts, *(shared_texts or star_texts)}
    assert get_sentence_texts(index, mentions["position"]) == expected
    assert get_sentence_texts(index, entries["own_position"]) == expected


def test_a_name_of_frequent_words_is_found_by_the_seeds_typical_words():
    airlines = ["Lufta", "Qanto", "Ryanor"]
    texts = [
        f"Last month {name} carried more passengers on route {n}."
        for name in [*airlines, "Air Island"]
        for n in range(3)
    ]
    other_texts = [f"Last month Green Garden sold fewer shovels in shop {n}." for n in range(3)]
    index, seeds, mentions = sample_seeds([*texts, *other_texts], airlines)
    topics = build_context_vectors(index, get_term_space(index), mentions, seeds.height).topics

    phrases = find_topical_phrases(index, seeds, mentions, topics, top_k=1)

    expected = resolve_typed_terms(index, ["Air Island"])
    assert phrases["term_id"].to_list() == expected["term_id"].to_list()
