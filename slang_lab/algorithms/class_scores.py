"""The class scores that a pretrained model's windows keep."""

from __future__ import annotations

import numpy as np

from ..embedding import Embedding
from .search.stretches import apart, places

TICKS = 1000  # To a second. Windows that merely touch then do not overlap by rounding.


def detections(windows: Embedding, wanted: np.ndarray, threshold: float) -> np.ndarray:
    """Rows of (start, end, class, score), in order of time. None of a class overlap."""
    classes, scores = windows.rows["classes"], windows.rows["scores"].astype(float).round(3)
    at, place = np.nonzero((scores >= threshold) & wanted[classes])
    times, classes, scores = windows.times[at], classes[at, place], scores[at, place]
    rows = places(classes, *np.rint(times * TICKS).T)
    return np.column_stack([times, classes, scores])[np.sort(apart(rows, scores, len(rows)))]


def summed_scores(rows: np.ndarray, classes: int) -> np.ndarray:
    return np.bincount(rows["classes"].ravel(), rows["scores"].ravel(), classes)
