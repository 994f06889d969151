"""A sound as a point, so that two renditions of it lie close whatever their gain or background."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter1d

COLUMNS = 16
"""Every sound is stretched to this many, so that tempo does not change its shape."""
SUBTRACTED = 2
"""The background is a low quantile, so its mean and its flicker take twice as much to remove."""
BLUR = 0.7  # In bands. A slightly different pitch should not make a different sound.
LENGTH_WEIGHT = 0.3
"""Of the log duration, which stretching has taken out: twice as long is 0.2 apart."""
BAND_SHARE = 0.01
"""20 dB below a sound's strongest band."""
RISE_SHARE, SURE_RISE = 0.1, 30.0
"""A band rises with a sound at this share of the greatest rise, or this many times in any case."""


def patches(power: np.ndarray, steady: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """The power above the background, stretched to shape (sounds, COLUMNS, bands)."""
    edges = np.linspace(cuts[:, 0], cuts[:, 1], COLUMNS + 1, axis=1)
    frames = np.minimum(edges.astype(int), len(power) - 1)
    before = np.cumsum(power, axis=0, dtype=np.float64)[frames] - power[frames]
    sums = np.diff(before + (edges - frames)[..., None] * power[frames], axis=1)
    means = sums / np.diff(edges, axis=1)[..., None]
    return np.maximum(means - SUBTRACTED * steady[cuts[:, :1]], 1e-30).astype(np.float32)


def shapes(patch: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A row per sound: the fourth root of its patch, at unit length, and its log duration."""
    blurred = gaussian_filter1d(patch, BLUR, axis=2).reshape(len(patch), COLUMNS * patch.shape[2])
    roots = np.sqrt(np.sqrt(blurred))
    roots /= np.linalg.norm(roots, axis=1, keepdims=True)
    return np.c_[roots, LENGTH_WEIGHT * np.log(lengths)].astype(np.float32)


def bands(patch: np.ndarray, steady: np.ndarray) -> np.ndarray:
    """The lowest and the highest band of each sound that is within 20 dB of its strongest.

    Only bands that rise over `steady` with it count, as a gust of rumble can outweigh a far call.
    """
    spectrum = patch.mean(axis=1)
    rise = spectrum / steady
    spectrum *= rise >= np.minimum(RISE_SHARE * rise.max(axis=1, keepdims=True), SURE_RISE)
    strong = spectrum >= BAND_SHARE * spectrum.max(axis=1, keepdims=True)
    return np.c_[strong.argmax(axis=1), strong.shape[1] - 1 - strong[:, ::-1].argmax(axis=1)]
