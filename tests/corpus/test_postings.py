import numpy as np
import pytest

from relsets.corpus.postings import MIN_COUNTING_SORT_SIZE, Postings


@pytest.mark.parametrize("size", [0, 50, MIN_COUNTING_SORT_SIZE])
def test_each_id_gets_its_positions_in_order(size):
    ids = np.array([3, 5, 8, 13], np.uint64)
    rows = np.random.default_rng(0).choice([0, 2], size)  # two ids never occur
    postings = Postings.from_occurrences(
        ids, np.bincount(rows, minlength=len(ids)), rows, np.arange(size, dtype=np.uint32)
    )

    indexes, positions = postings.take(ids, np.full(len(ids), size))

    expected = sorted(zip(rows, range(size), strict=True))
    assert list(zip(indexes, positions, strict=True)) == expected
