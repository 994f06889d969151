"""From voiced moments to stretches of speech."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from .periodicity import FRAMES_PER_SECOND


def spoken(voicing: np.ndarray) -> np.ndarray:
    """Rows of start, end (seconds) and score."""
    strength = voicing.astype(np.float32)
    level = ndimage.minimum_filter1d(ndimage.maximum_filter1d(strength, 85), 75)
    edges = np.flatnonzero(np.diff(level > 2.4, prepend=False, append=False)).reshape(-1, 2)
    scores = [1 - 1.2 / strength[start:stop].max() for start, stop in edges]
    return np.c_[edges / FRAMES_PER_SECOND, scores]
