"""A segment's token codes, in little more than two bytes each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from relsets.corpus.arrays import Array, ArrayRecord

ESCAPE_CODE = np.iinfo(np.uint16).max


@dataclass(frozen=True)
class TokenArray(ArrayRecord):
    """Codes ascend as frequency falls, so few reach `ESCAPE_CODE` and are stored separately."""

    short_codes: Array
    escaped_positions: Array
    escaped_codes: Array

    @classmethod
    def from_codes(cls, codes: Array) -> Self:
        positions = np.flatnonzero(codes >= ESCAPE_CODE)
        short_codes = codes.astype(np.uint16)
        short_codes[positions] = ESCAPE_CODE
        return cls(short_codes, positions.astype(np.uint32), codes[positions])

    def __len__(self) -> int:
        return len(self.short_codes)

    def __getitem__(self, positions: Array) -> Array:
        """Return the codes at `positions`. One that is out of range gives the boundary token."""
        short_codes = self.short_codes.take(positions, mode="clip").ravel()
        codes = short_codes.astype(np.intp)
        if len(escaped := np.flatnonzero(short_codes == ESCAPE_CODE)):
            rows = self.escaped_positions.searchsorted(positions.flat[escaped].astype(np.uint32))
            codes[escaped] = self.escaped_codes[rows]
        return codes.reshape(positions.shape)

    def decode(self) -> Array:
        codes = self.short_codes.astype(np.uint32)
        codes[self.escaped_positions] = self.escaped_codes
        return codes

    def count_codes(self, is_counted: Array, code_count: int) -> Array:
        """Count each code at the positions that are set in the mask `is_counted`."""
        counts = np.bincount(self.short_codes[is_counted], minlength=code_count)
        escaped_codes = self.escaped_codes[is_counted[self.escaped_positions]]
        counts[ESCAPE_CODE:] = np.bincount(escaped_codes, minlength=code_count)[ESCAPE_CODE:]
        return counts

    def find_code(self, code: int, end: int) -> Array:
        """Return the positions before `end` of a `code` below `ESCAPE_CODE`."""
        return np.flatnonzero(self.short_codes[:end] == code)
