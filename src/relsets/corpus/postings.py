"""An inverted index from 64-bit ids to positions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.sparse import csr_array

from relsets.corpus.arrays import Array, ArrayRecord, find_sorted, prefetch
from relsets.text.ranges import concatenate_ranges

MIN_COUNTING_SORT_SIZE = 100_000  # a smaller sort takes far less time than importing SciPy


@dataclass(frozen=True)
class Postings(ArrayRecord):
    ids: Array  # sorted
    counts: Array  # of each id's visible occurrences, whether or not `positions` has them
    starts: Array  # of each id's slice of `positions`, and the end of the last
    positions: Array  # ascending within an id

    @classmethod
    def from_occurrences(cls, ids: Array, counts: Array, rows: Array, positions: Array) -> Self:
        """Invert the occurrences of `ids[rows]` at the ascending `positions`."""
        if len(rows) < MIN_COUNTING_SORT_SIZE:
            starts = np.bincount(rows + 1, minlength=len(ids) + 1).cumsum()
            by_id = positions[np.argsort(rows, kind="stable")]
        else:  # transposing is a counting sort, and four times as fast as numpy's
            matrix = positions, rows.astype(np.int32), np.arange(len(rows) + 1, dtype=np.int32)
            transposed = csr_array(matrix, shape=(len(rows), len(ids))).tocsc()
            starts, by_id = transposed.indptr, transposed.data
        return cls(ids, *(a.astype(np.uint32) for a in (counts, starts, by_id)))

    def count_occurrences(self, ids: Array) -> Array:
        rows = find_sorted(self.ids, ids)
        counts = np.zeros(len(ids), np.intp)
        counts[rows >= 0] = self.counts[rows[rows >= 0]]
        return counts

    def take(self, ids: Array, limits: Array) -> tuple[Array, Array]:
        """Return (index into `ids`, position) for each id's stored positions below its limit."""
        rows = find_sorted(self.ids, ids)
        indexes = np.flatnonzero(rows >= 0)
        indexes = indexes[self.counts[rows[indexes]] > 0]
        rows, limits = rows[indexes], limits[indexes].astype(np.uint32)
        starts = self.starts[rows].astype(np.intp)
        lengths = self.starts[rows + 1] - starts
        prefetch(self.positions, starts, lengths)
        is_truncated = lengths > 0
        last_positions = self.positions[(starts + lengths - 1)[is_truncated]]
        is_truncated[is_truncated] = last_positions >= limits[is_truncated]
        for row in np.flatnonzero(is_truncated):
            id_positions = self.positions[starts[row] : starts[row] + lengths[row]]
            lengths[row] = id_positions.searchsorted(limits[row])
        positions = self.positions[concatenate_ranges(starts, lengths)].astype(np.intp)
        return indexes.repeat(lengths), positions
