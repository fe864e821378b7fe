"""Named arrays in one memory-mapped file, so that a query reads only the ranges that it uses."""

import json
import mmap
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from relsets.text.ranges import concatenate_ranges

Array = NDArray[Any]

ALIGNMENT = 64
PAGES_PER_REQUEST = 32  # Linux may truncate a longer `madvise` request
# Once this fraction of a file has been requested, the kernel's readahead is faster.
MAX_PREFETCH_RATIO = 0.7


class ArrayRecord:
    """A dataclass of arrays, and of other such classes, that flattens for saving."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def flatten(self, prefix: str = "") -> dict[str, Array]:
        flat: dict[str, Array] = {}
        for name, value in vars(self).items():
            is_nested = isinstance(value, ArrayRecord)
            flat |= value.flatten(f"{prefix}{name}.") if is_nested else {prefix + name: value}
        return flat

    @classmethod
    def unflatten(cls, flat: Mapping[str, Array], prefix: str = "") -> Self:
        def load_field(name: str, record_type: Any) -> Any:
            return flat[name] if name in flat else record_type.unflatten(flat, f"{name}.")

        return cls(*(load_field(prefix + field.name, field.type) for field in fields(cls)))


class MappedFile(mmap.mmap):
    def __init__(self, *_: Any, **__: Any) -> None:
        self.is_prefetch_enabled = hasattr(mmap, "MADV_WILLNEED")
        self._address = np.frombuffer(self, np.uint8).ctypes.data
        self._is_requested = np.zeros(len(self) // mmap.PAGESIZE + 1, bool)

    def prefetch_ranges(self, array: Array, starts: Array, ends: Array) -> None:
        """Request the memory pages of `array[starts:ends]` that were not requested before."""
        offset = array.ctypes.data - self._address
        first_pages = (offset + starts * array.itemsize) // mmap.PAGESIZE
        last_pages = (offset + ends * array.itemsize - 1) // mmap.PAGESIZE
        was_requested = self._is_requested.copy()
        self._is_requested[concatenate_ranges(first_pages, last_pages - first_pages + 1)] = True
        new_pages = np.flatnonzero(self._is_requested != was_requested)
        run_starts = np.flatnonzero(
            (np.diff(new_pages, prepend=-2) > 1) | (new_pages % PAGES_PER_REQUEST == 0)
        )
        requests = (
            np.column_stack([new_pages[run_starts], np.diff(run_starts, append=len(new_pages))])
            * mmap.PAGESIZE
        )
        for start, size in requests.tolist():
            self.madvise(mmap.MADV_WILLNEED, start, size)
        requested_ratio = int(np.count_nonzero(self._is_requested)) / len(self._is_requested)
        self.is_prefetch_enabled = requested_ratio < MAX_PREFETCH_RATIO


def find_sorted(sorted_ids: Array, ids: Array) -> Array:
    """Return the index in `sorted_ids` of each of `ids`, or -1."""
    if not len(sorted_ids):
        return np.full(ids.shape, -1)
    rows = sorted_ids[:-1].searchsorted(ids)
    return np.where(sorted_ids[rows] == ids, rows, -1)


def prefetch(array: Array, starts: Array | int, lengths: Array | int) -> None:
    """Advise the kernel that `lengths` elements from each of `starts` will be read next.

    Without it, page faults are served one at a time, each with a large readahead.
    """
    file = getattr(array.base, "obj", None)
    if isinstance(file, MappedFile) and file.is_prefetch_enabled:
        starts = np.array(starts, np.intp, ndmin=1)
        starts, ends = np.maximum(starts, 0), np.minimum(starts + lengths, len(array))
        if (is_nonempty := starts < ends).any():
            file.prefetch_ranges(array, starts[is_nonempty], ends[is_nonempty])


def save_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """Write a line of JSON with each array's type and length, and then their bytes."""
    header = {name: (array.dtype.str, len(array)) for name, array in arrays.items()}
    with path.open("wb") as file:
        file.write(f"{json.dumps(header)}\n".encode())
        for array in arrays.values():
            file.write(bytes(-file.tell() % ALIGNMENT))
            file.write(np.ascontiguousarray(array).data)


def map_arrays(path: Path) -> dict[str, Array]:
    with path.open("rb") as file:
        header, end = json.loads(file.readline()), file.tell()
        mapped_file = MappedFile(file.fileno(), 0, access=mmap.ACCESS_READ)
    arrays = {}
    for name, (dtype, length) in header.items():
        start = end + -end % ALIGNMENT
        arrays[name] = np.frombuffer(mapped_file, dtype, length, start)
        end = start + arrays[name].nbytes
    return arrays
