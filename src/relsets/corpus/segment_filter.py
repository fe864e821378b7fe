"""A view of a segment that excludes some sentences, as for a date window. Nothing is copied."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from relsets.corpus.arrays import Array
from relsets.corpus.postings import Postings
from relsets.corpus.segment import Segment
from relsets.text.ranges import concatenate_ranges


@dataclass(frozen=True)
class FilteredSegment(Segment):
    unfiltered: Segment
    rows: Array  # of the visible sentences
    token_visibility: Array  # one bit per position
    item_visibility: Array  # by row of `items`

    def get_unfiltered(self) -> Segment:
        return self.unfiltered

    def get_visible_rows(self, end: int) -> Array:
        return self.rows[: self.rows.searchsorted(self.boundaries.searchsorted(np.uint32(end)))]

    def find_keys(self, key_ids: Array, limits: Array) -> tuple[Array, Array]:
        rows, positions = super().find_keys(key_ids, limits)
        bits = self.token_visibility[positions >> 3] >> (positions & 7).astype(np.uint8)
        visible = np.flatnonzero((bits & 1).view(bool))
        return rows[visible], positions[visible]

    def find_list_entries(self, term_ids: Array, limits: Array) -> tuple[Array, Array]:
        rows, item_rows = super().find_list_entries(term_ids, limits)
        visible = np.flatnonzero(self.item_visibility[item_rows])
        return rows[visible], item_rows[visible]


def filter_segment(segment: Segment, sentence_mask: Array) -> Segment:
    """Return the equivalent of a segment of the sentence numbers set in `sentence_mask`."""
    segment = segment.get_unfiltered()
    is_visible = segment.select_own(sentence_mask)
    if is_visible.all():
        return segment
    rows = np.flatnonzero(is_visible)
    if 2 * len(rows) < len(is_visible):
        token_counts = segment.count_tokens(rows)
        token_counts[0] += 1  # the boundary after the last sentence
        key_counts = _sum_by_key(segment, token_counts)
    else:
        hidden_counts = segment.count_tokens(np.flatnonzero(~is_visible))
        token_counts = segment.token_counts - hidden_counts
        key_counts = segment.key_postings.counts - _sum_by_key(segment, hidden_counts)
    # The start and end of each run of visible sentences, alternating.
    bounds = segment.boundaries[np.flatnonzero(np.diff(is_visible, prepend=False, append=False))]
    run_lengths = np.diff(bounds, prepend=0, append=len(segment.tokens))
    is_token_visible = (np.arange(len(run_lengths)) % 2 == 1).repeat(run_lengths)
    item_bounds = segment.items.lists.searchsorted(bounds)
    item_visibility = np.zeros(len(segment.items.lists), bool)
    item_visibility[concatenate_ranges(item_bounds[::2], np.diff(item_bounds)[::2])] = True
    overrides: dict[str, Any] = {
        "token_counts": token_counts,
        "key_postings": replace(segment.key_postings, counts=key_counts),
        "list_postings": _count_visible_positions(segment.list_postings, item_visibility),
    }
    return FilteredSegment(
        **vars(segment) | overrides,
        unfiltered=segment,
        rows=rows,
        token_visibility=np.packbits(is_token_visible, bitorder="little"),
        item_visibility=item_visibility,
    )


def _sum_by_key(segment: Segment, token_counts: Array) -> Array:
    key_ids, tokens = segment.key_postings.ids, np.flatnonzero(token_counts)
    rows = key_ids.searchsorted(segment.vocabulary.key_ids[tokens])
    return np.bincount(rows, token_counts[tokens], len(key_ids)).astype(np.uint32)


def _count_visible_positions(postings: Postings, is_visible: Array) -> Postings:
    totals = np.zeros(len(postings.positions) + 1, np.uint32)
    np.cumsum(is_visible[postings.positions], dtype=np.uint32, out=totals[1:])
    return replace(postings, counts=np.diff(totals[postings.starts]))
