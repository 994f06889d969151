"""The one form of an embedding, on disk and in memory: a row for each window of a recording."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numba
import numpy as np
from numpy.typing import ArrayLike

STEPS = 127
KEPT_CLASSES = 8  # Of thousands, all but a few score next to nothing in any one window.


@lru_cache
def row_type(width: int) -> np.dtype:
    fields = [
        ("start", "<f8"),
        ("end", "<f8"),
        ("classes", "<u2", KEPT_CLASSES),
        ("scores", "<f2", KEPT_CLASSES),
        ("gain", "<f4"),
        ("vector", "i1", (width,)),
    ]
    return np.dtype(fields, align=True)


def packed(times: np.ndarray, vectors: np.ndarray, scores: np.ndarray | None = None) -> np.ndarray:
    """Rows that keep each vector's direction, at a byte a number, and the best class scores."""
    rows = np.zeros(len(vectors), row_type(vectors.shape[1]))
    rows["start"], rows["end"] = times.T
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    steps = np.rint(vectors / np.where(largest > 0, largest, 1) * STEPS).astype(float)
    rows["vector"], rows["gain"] = steps, np.square(steps).sum(axis=1).clip(1) ** -0.5
    if scores is not None:
        count = min(KEPT_CLASSES, scores.shape[1])
        best = np.argpartition(-scores, count - 1, axis=1)[:, :count]
        rows["classes"][:, :count] = best
        rows["scores"][:, :count] = np.take_along_axis(scores, best, axis=1)
    return rows


@dataclass(frozen=True, eq=False)
class Embedding:
    """Windows of one recording, in order. Times are in seconds, and vectors have a norm of 1."""

    rows: np.ndarray

    @classmethod
    def empty(cls, width: int) -> Embedding:
        return cls(np.empty(0, row_type(width)))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def times(self) -> np.ndarray:
        """Each window's start and end."""
        return np.column_stack([self.rows["start"], self.rows["end"]])

    @property
    def vectors(self) -> np.ndarray:
        """Shape (windows, width), as float32."""
        return self.rows["vector"] * self.rows["gain"][:, None]

    def touching(self, start: float, end: float) -> Embedding:
        first = self.rows["end"].searchsorted(start, "right")
        return Embedding(self.rows[first : self.rows["start"].searchsorted(end)])

    def joined(self, later: Iterable[Embedding]) -> Embedding:
        """With those that follow. A window that two of them hold is kept once."""
        parts, last = [self.rows], self.rows["start"][-1] if len(self) else -np.inf
        for each in filter(len, later):
            parts.append(each.rows[each.rows["start"].searchsorted(last, "right") :])
            last = max(last, each.rows["start"][-1])
        return Embedding(np.concatenate(parts))

    def over(self, times: ArrayLike) -> np.ndarray:
        """A vector for each row of start and end: the mean of the windows, by the time that each
        shares with it. It is zero where there is no window."""
        spans = np.array(times, float).reshape(-1, 2)
        spans[:, 1] = np.maximum(spans[:, 1], spans[:, 0] + 1e-6)
        starts, ends, gains = (self.rows[name] for name in ("start", "end", "gain"))
        first, stop = ends.searchsorted(spans[:, 0], "right"), starts.searchsorted(spans[:, 1])
        return _means(self.rows["vector"], gains, starts, ends, spans, first, stop)

    def dot(self, direction: np.ndarray) -> np.ndarray:
        """Each window's product with one vector, without unpacking them."""
        return _dots(self.rows["vector"], direction.astype(np.float32)) * self.rows["gain"]

    def nearest(self, seconds: np.ndarray) -> np.ndarray:
        """The window whose middle is nearest to each moment, or -1 if the moment is not in it."""
        if not len(self):
            return np.full(len(seconds), -1)
        times = self.times
        middles = times.mean(axis=1)
        at = np.searchsorted((middles[1:] + middles[:-1]) / 2, seconds)
        return np.where((times[at, 0] <= seconds) & (seconds <= times[at, 1]), at, -1)


@numba.njit(cache=True, nogil=True)
def _means(
    vectors: np.ndarray,
    gains: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    spans: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
) -> np.ndarray:
    out = np.zeros((len(spans), vectors.shape[1]), np.float32)
    for span in range(len(spans)):
        mean, squares = out[span], 1e-30
        for row in range(first[span], stop[span]):
            shared = min(ends[row], spans[span, 1]) - max(starts[row], spans[span, 0])
            weight, vector = np.float32(shared * gains[row]), vectors[row]
            for i in range(len(mean)):
                mean[i] += weight * np.float32(vector[i])
        for value in mean:
            squares += value * value
        mean *= np.float32(squares**-0.5)
    return out


@numba.njit(cache=True, nogil=True, fastmath=True)
def _dots(vectors: np.ndarray, direction: np.ndarray) -> np.ndarray:
    out = np.empty(len(vectors), np.float32)
    for row in range(len(vectors)):
        total, vector = np.float32(0), vectors[row]
        for i in range(len(direction)):
            total += np.float32(vector[i]) * direction[i]
        out[row] = total
    return out
