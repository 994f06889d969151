"""The time axis of all that an oracle has heard, in equal cells."""

from __future__ import annotations

import numpy as np

from .._base import checks
from ..models._oracle import Oracle

MOST_REPEATS = 30


def checked_oracle(oracle: Oracle) -> Oracle:
    return checks.instance("oracle", oracle, Oracle, "an oracle, as from `sl.Oracle().fit(...)`")


def cells(oracle: Oracle, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The frames that bound up to `most` equal cells, and the seconds at their middles."""
    frames = len(oracle.memory.shares)
    count = min(most, frames)
    bounds = np.arange(count + 1) * frames // count
    return bounds, (np.arange(count) + 0.5) * frames / count * oracle.grid.hop


def cell_means(rows: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return (np.add.reduceat(rows, bounds[:-1]) / np.diff(bounds)[:, None]).astype(np.float32)


def axis_title(oracle: Oracle) -> str:
    return "seconds heard" + (", end to end" if len(oracle.memory.bounds) > 2 else "")
