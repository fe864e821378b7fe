"""Saved arrays are read back intact, and prefetching requests only the ranges given."""

import mmap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relsets.corpus import arrays
from relsets.corpus.arrays import map_arrays, prefetch, save_arrays
from relsets.corpus.token_array import ESCAPE_CODE, TokenArray

LENGTH = 1000 * mmap.PAGESIZE // 4
RANGES = st.tuples(st.integers(-50, LENGTH + 50), st.integers(0, LENGTH // 25))


@pytest.fixture
def arrays_path(tmp_path):
    numbers = np.arange(LENGTH, dtype=np.uint32)
    save_arrays(tmp_path / "arrays", {"odd": np.ones(3, bool), "numbers": numbers})
    return tmp_path / "arrays"


@pytest.fixture
def requests(monkeypatch):
    """Record the memory pages of each `madvise` call, and forward it."""
    recorded = []

    def madvise(file, option, start, size):
        recorded.append(range(start // mmap.PAGESIZE, (start + size) // mmap.PAGESIZE))
        mmap.mmap.madvise(file, option, start, size)

    monkeypatch.setattr(arrays.MappedFile, "madvise", madvise)
    return recorded


@given(st.lists(st.lists(RANGES, min_size=1, max_size=3), min_size=1, max_size=2))
def test_each_page_under_the_ranges_is_requested_once(arrays_path, requests, calls):
    requests.clear()
    numbers, offset = map_arrays(arrays_path)["numbers"], arrays_path.stat().st_size - 4 * LENGTH
    expected = set()
    for ranges in calls:
        prefetch(numbers, *np.array(ranges).T)
        for start, length in ranges:
            rows = np.arange(max(start, 0), min(start + length, LENGTH))
            expected.update(((offset + 4 * rows) // mmap.PAGESIZE).tolist())
    assert sorted(page for request in requests for page in request) == sorted(expected)
    assert all(len(request) <= arrays.PAGES_PER_REQUEST for request in requests)


def test_prefetching_stops_past_the_maximum_ratio(arrays_path, requests):
    numbers = map_arrays(arrays_path)["numbers"]
    prefetch(numbers, 0, LENGTH * 3 // 4)
    recorded = len(requests)
    prefetch(numbers, LENGTH - 1, 1)
    assert len(requests) == recorded > 0


def test_a_truncated_file_is_rejected(arrays_path):
    arrays_path.write_bytes(arrays_path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="smaller"):
        map_arrays(arrays_path)


def test_a_mask_counts_escaped_and_short_codes():
    generator, code_count = np.random.default_rng(0), ESCAPE_CODE + 5
    codes = generator.integers(ESCAPE_CODE - 5, code_count - 1, 200).astype(np.uint32)
    is_counted = generator.random(len(codes)) < 0.5

    counts = TokenArray.from_codes(codes).count_codes(is_counted, code_count)

    assert counts.tolist() == np.bincount(codes[is_counted], minlength=code_count).tolist()
