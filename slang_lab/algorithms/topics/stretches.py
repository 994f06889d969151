"""From mixtures that flicker to stretches with one leading topic."""

from __future__ import annotations

import numba
import numpy as np


@numba.njit(cache=True, nogil=True)
def leading(mixtures: np.ndarray, switch: float) -> np.ndarray:
    """A topic per row, for the greatest sum of shares less `switch` for each change."""
    rows, k = mixtures.shape
    totals, leaders = np.zeros(k), np.empty(rows, np.int64)
    switched = np.empty((rows, k), np.bool_)
    for row in range(rows):
        leaders[row] = totals.argmax()
        changing = totals[leaders[row]] - switch
        for topic in range(k):
            switched[row, topic] = changing > totals[topic]
            totals[topic] = max(changing, totals[topic]) + mixtures[row, topic]
    path, topic = np.empty(rows, np.int64), int(totals.argmax())
    for row in range(rows - 1, -1, -1):
        path[row] = topic
        if switched[row, topic]:
            topic = leaders[row]
    return path
