"""The burst test: which context words of the seeds are far more frequent than before.

docs/tracking.md explains the rule, and benchmarks/drift.py measures the effect of its thresholds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any

import numpy as np
import polars as pl
lazy from scipy.stats import fisher_exact

from relsets.corpus.arrays import Array
from relsets.stats.log_likelihood import compute_g2
from relsets.tasks.tracking.seed_contexts import hash_content_words

# A word surges if this many stories have it, and its share of stories has grown by this factor.
MIN_WORD_STORY_COUNT = 3
MIN_SHARE_RATIO = 2.0
# The weights of the top words in the score. A takeover may have only one new word, the other
# party's name, and an ordinary month has several of similar surprise.
LEADING_WORD_WEIGHTS = (1.5, 1.0, 0.5)
LEADING_WORD_COUNT = len(LEADING_WORD_WEIGHTS)
# A term is reported if its surprise is at least this fraction of the leading term's.
MIN_RELATIVE_SURPRISE = 0.2
MIN_USUAL_SCORE = 7.0

FALSE_DISCOVERY_RATE = 0.01
MIN_SCORE_RATIO = 2.25  # of the score to the usual score
MIN_EFFECT = 0.05
MIN_LEADING_STORY_COUNT = 4  # of a leading term; one article has up to three versions
# A lower ratio suffices if a leading term has gained this share, in at least this many stories.
MIN_LARGE_GAIN_SCORE_RATIO = 1.5
MIN_LARGE_GAIN = 0.3
MIN_LARGE_GAIN_STORY_COUNT = 7

RISING_TERM = pl.Struct(
    {
        "term": pl.String(),
        "term_key": pl.String(),
        "surprise": pl.Float64(),
        "is_surging": pl.Boolean(),
        "story_count": pl.Int32(),
        "share": pl.Float64(),
        "earlier_share": pl.Float64(),
    }
)


@dataclass(frozen=True)
class Sample:
    """The counts of one period. `counts` and `weights` have one entry per word."""

    word_ids: Array  # sorted
    page_count: int
    story_count: int
    counts: Array  # stories with the word
    weights: Array  # `counts`, with repetitions within a day discounted

    @cached_property
    def shares(self) -> Array:
        return self.counts / max(self.story_count, 1)

    def find_rarest_words(self, term_keys: pl.Series) -> Array:
        """Return the index of each term's rarest word, whose story count bounds the term's.

        The index is -1 if the sample lacks a word of the term.
        """
        word_ids = hash_content_words(term_keys)
        if not len(self.word_ids):
            return np.full(len(word_ids), -1)
        indexes = self.word_ids.searchsorted(word_ids).clip(max=len(self.word_ids) - 1)
        is_word = word_ids != 0
        is_known = ((self.word_ids[indexes] == word_ids) == is_word).all(axis=1)
        rarest = np.where(is_word, self.counts[indexes], np.inf).argmin(axis=1)
        return np.where(is_known & is_word.any(axis=1), indexes[range(len(rarest)), rarest], -1)


@dataclass(frozen=True)
class BurstTest:
    """A comparison of a recent sample with an earlier one, which has the same `word_ids`."""

    recent: Sample
    earlier: Sample
    comparison_count: int = 1  # the number of splits from which this one was selected
    ignored_word_ids: frozenset[int] = frozenset()

    @cached_property
    def log_likelihood_ratios(self) -> Array:
        """Half of each word's G², or 0 if its rate per page has not increased."""
        recent, earlier = self.recent, self.earlier
        is_rising = recent.weights * earlier.page_count > earlier.weights * recent.page_count
        is_rising &= recent.counts >= MIN_WORD_STORY_COUNT
        if self.ignored_word_ids:
            is_rising &= ~np.isin(recent.word_ids, np.fromiter(self.ignored_word_ids, np.uint64))
        g2 = compute_g2(
            recent.weights[is_rising],
            recent.page_count,
            earlier.weights[is_rising],
            earlier.page_count,
        )
        ratios = np.zeros(len(recent.word_ids))
        ratios[is_rising] = g2 / 2
        return ratios

    @cached_property
    def surprises(self) -> Array:
        """The log-likelihood ratio of each surging word. Growth in volume alone gives 0."""
        is_surging = self.recent.shares >= MIN_SHARE_RATIO * self.earlier.shares
        return np.where(is_surging, self.log_likelihood_ratios, 0)

    @cached_property
    def score(self) -> float:
        leaders = np.sort(self.surprises[self.surprises > 0])[::-1][:LEADING_WORD_COUNT]
        return float(leaders @ LEADING_WORD_WEIGHTS[: len(leaders)])

    def test_terms(self, terms: pl.DataFrame) -> tuple[float, list[dict[str, Any]]]:
        """Return the p-value of a burst among `terms`, and the `RISING_TERM`s by surprise."""
        ratios = self.log_likelihood_ratios
        indexes = self.recent.find_rarest_words(terms["term_key"])
        candidates = [
            (index, term, key)
            for index, term, key in zip(indexes, terms["term"], terms["term_key"], strict=True)
            if index >= 0 and ratios[index] > 0
        ]
        candidates.sort(key=lambda candidate: -round(ratios[candidate[0]], 6))
        leaders = [index for index, _, _ in candidates if self.surprises[index]]
        if not leaders:
            return 1.0, []
        min_ratio = MIN_RELATIVE_SURPRISE * self.surprises[leaders[0]]
        rising_terms = [
            self._describe_term(index, term, key)
            for index, term, key in candidates
            if ratios[index] >= min_ratio
        ]
        total_counts = self.recent.counts + self.earlier.counts
        word_count = int(np.count_nonzero(total_counts >= MIN_WORD_STORY_COUNT))
        p_value = min(map(self._compute_word_p_value, leaders[:LEADING_WORD_COUNT]))
        return min(1.0, p_value * word_count * self.comparison_count), rising_terms

    def _compute_word_p_value(self, index: int) -> float:
        """Return the one-sided p-value of Fisher's exact test on the word's page counts."""
        table = [
            [count := round(sample.counts[index]), max(sample.page_count - count, 0)]
            for sample in (self.recent, self.earlier)
        ]
        return float(fisher_exact(table, alternative="greater").pvalue)

    def _describe_term(self, index: int, term: str, term_key: str) -> dict[str, object]:
        return {
            "term": term,
            "term_key": term_key,
            "surprise": round(float(self.log_likelihood_ratios[index]), 6),
            "is_surging": bool(self.surprises[index]),
            "story_count": int(self.recent.counts[index]),
            "share": float(self.recent.shares[index]),
            "earlier_share": float(self.earlier.shares[index]),
        }


def compute_effect(rising_terms: Sequence[dict[str, Any]]) -> float:
    """Return the mean gain in share of stories of the leading surging terms."""
    leaders = [term for term in rising_terms if term["is_surging"]][:LEADING_WORD_COUNT]
    gain = sum(term["share"] - term["earlier_share"] for term in leaders)
    return float(gain) / LEADING_WORD_COUNT


def compute_usual_score(earlier_scores: Sequence[float]) -> float:
    return max(MIN_USUAL_SCORE, median(earlier_scores or [0]))
