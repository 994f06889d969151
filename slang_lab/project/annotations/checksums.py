"""A number for each stored row that any damage to one of its cells would change."""

from __future__ import annotations

import zlib
from collections.abc import Iterable

import numpy as np

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
"""It is odd, so no change to a single cell is lost in the product."""
EMPTY = np.uint64(0x7FF8 << 48)


def checksums(columns: Iterable[np.ndarray]) -> np.ndarray:
    """From columns of numbers or of text. The method is part of the project's format."""
    total = np.zeros(1, np.uint64)
    for column in columns:
        if column.dtype == object:
            cells = column.tolist()
            sums = {x: zlib.crc32(x.encode()) if isinstance(x, str) else EMPTY for x in set(cells)}
            words = np.fromiter(map(sums.__getitem__, cells), np.uint64, len(cells))
        else:
            numbers = column.astype(float) + 0.0  # SQLite drops the sign of a zero.
            words = np.where(np.isnan(numbers), EMPTY, numbers.view(np.uint64))
        total = (total + words) * MULTIPLIER
        total ^= total >> np.uint64(32)
    return total.view(np.int64)
