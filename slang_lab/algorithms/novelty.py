"""How far a pretrained model puts each moment from the nearest normal sound."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..embedding import Embedding
from ..snips import Snips
from .common.embedded import usual_windows
from .common.standardiser import Standardiser

REFERENCES, NEIGHBOURS, WINDOWS_AT_ONCE = 512, 3, 2048
NEARBY = 3  # Windows' lengths. Closer sound does not count as normal, since it may be the same.


class Novelty:
    def __init__(self, normal: Sequence[Snips]) -> None:
        windows, self._recordings = usual_windows(normal, REFERENCES)
        self._starts, self._standardiser = windows.times[:, 0], Standardiser.of(windows.vectors)
        self._points = self._standardiser(windows.vectors, 2)
        self.usual = self._distances(windows, self._recordings[:, None] == self._recordings)
        """That of normal windows."""

    def __call__(self, snips: Snips) -> np.ndarray:
        """For each frame, between those of the windows on either side."""
        windows, own = snips.windows, self._recordings == snips.recording
        if not len(windows):
            return np.full(len(snips), np.median(self.usual))
        starts = range(0, len(windows), WINDOWS_AT_ONCE)
        parts = (Embedding(windows.rows[at : at + WINDOWS_AT_ONCE]) for at in starts)
        distances = np.concatenate([self._distances(each, own) for each in parts])
        return np.interp(snips.times, windows.times.mean(axis=1), distances)

    def _distances(self, windows: Embedding, same_recording: np.ndarray) -> np.ndarray:
        start, end = windows.times.T[..., None]
        distances = 1 - self._standardiser(windows.vectors, 2) @ self._points.T
        distances[same_recording & (abs(start - self._starts) < NEARBY * (end - start))] = 2
        count = min(NEIGHBOURS, len(self._points))
        return np.partition(distances, count - 1, axis=1)[:, :count].mean(axis=1)
