"""The stages between snips and scores. They count in whole numbers, so blocks change nothing."""

from __future__ import annotations

from collections.abc import Sequence

import numba
import numpy as np

from ..._base.errors import InputError


class Surroundings:
    """Hands rows on once the `before` and `after` rows around them are known.

    Each result begins and ends with those extra rows, or is empty. The first and last rows of a
    recording stand in for what lies beyond them.
    """

    def __init__(self, before: int, after: int) -> None:
        self.before, self.after = before, after
        self._kept: np.ndarray | None = None

    def push(self, rows: np.ndarray, *, last: bool = False) -> np.ndarray:
        if self._kept is None:
            if not len(rows):
                return rows
            self._kept = np.repeat(rows[:1], self.before, axis=0)
        end = np.repeat((rows if len(rows) else self._kept)[-1:], self.after * last, axis=0)
        known = np.concatenate([self._kept, rows, end])
        settled = max(len(known) - self.before - self.after, 0)
        self._kept = known[settled:]
        return known if settled else known[:0]


class Aggregator:
    """Means of whole-numbered rows over windows around each frame, rounded to whole numbers.

    Window `w` covers the frames from `edges[w]` up to `edges[w + 1]`, counted from the present
    one. So `Aggregator([-9, 1])` is the mean of the last ten frames, and never waits.
    """

    def __init__(self, edges: Sequence[int]) -> None:
        self.edges = np.array(edges, np.int64)
        if len(edges) < 2 or (np.diff(self.edges) <= 0).any() or not edges[0] <= 0 < edges[-1]:
            raise InputError(f"Window edges must rise, and enclose frame 0, unlike {edges}.")
        self._around = Surroundings(-edges[0], edges[-1] - 1)

    def push(self, rows: np.ndarray, *, last: bool = False) -> np.ndarray:
        """Float32 of shape (settled frames, windows * columns). `last` ends the recording."""
        known = self._around.push(np.ascontiguousarray(rows, np.int16), last=last)
        return _window_means(known, self.edges - self.edges[0])


@numba.njit(cache=True, nogil=True)
def _window_means(rows: np.ndarray, edges: np.ndarray) -> np.ndarray:
    columns, windows = rows.shape[1], len(edges) - 1
    totals = np.zeros((len(rows) + 1, columns), np.int32)  # Differences survive an overflow.
    for row in range(len(rows)):
        for i in range(columns):
            totals[row + 1, i] = totals[row, i] + rows[row, i]
    count = max(len(rows) - edges[-1] + 1, 0)
    out = np.empty((count, windows, columns), np.float32)
    shares = (1 / np.diff(edges)).astype(np.float32)
    for frame in range(count):
        for window in range(windows):
            first, stop = np.uint64(frame + edges[window]), np.uint64(frame + edges[window + 1])
            share = shares[window]
            for i in range(columns):
                total = np.int32(totals[stop, i] - totals[first, i])
                out[frame, window, i] = np.rint(np.float32(total) * share)
    return out.reshape(count, windows * columns)
