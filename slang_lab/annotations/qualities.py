"""What "loud", "tonal" and a sound's frequency mean, to aggregate features and search alike.

Spectra are a codebook's: a row in dB for each snip, of which the first is silence.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

CLEAR_DECIBELS = 6.0
SAMPLED_FRAMES = 200_000
TONAL_DECIBELS = 9.0
TONAL_REACH = 5
"""A tone stands out of this many bands on each side."""


def quiet_and_loud(levels: Sequence[np.ndarray], silence: float) -> tuple[float, float]:
    """The level up to which a frame is quiet and that from which it is loud, given every
    recording's `levels`. Both are in dB of full scale, and frames below `silence` do not count."""
    step = sum(map(len, levels)) // SAMPLED_FRAMES + 1
    sample = np.concatenate([np.empty(0), *(each[::step] for each in levels)])
    sample = sample[sample > silence]
    if not len(sample):
        return -math.inf, math.inf
    lower, median, upper = np.quantile(sample, [0.25, 0.5, 0.75])
    return min(lower, median - CLEAR_DECIBELS), max(upper, median + CLEAR_DECIBELS)


def main_frequency(spectra: np.ndarray, count: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Hertz: where each snip rises most above the background, or else where it is strongest.

    Outdoors the strongest band is nearly always wind or traffic, whatever one hears.
    """
    spectra = _finite(spectra)
    rise = spectra - np.quantile(
        spectra[1:], 0.25, 0, weights=count[1:] + 1e-9, method="inverted_cdf"
    )
    clear = rise.max(axis=1) - np.median(rise, axis=1) >= CLEAR_DECIBELS
    return frequencies[np.where(clear, rise.argmax(axis=1), spectra.argmax(axis=1))]


def is_tonal(spectra: np.ndarray) -> np.ndarray:
    """Whether each snip has a peak that stands clearly above the bands on both sides of it."""
    spectra = _finite(spectra)
    # Peaks far below the strongest band are not what one hears.
    spectra = np.maximum(spectra, spectra.max(axis=1, keepdims=True) - 30)
    padded = np.pad(spectra, ((0, 0), (TONAL_REACH, TONAL_REACH)), "edge")
    lowest = sliding_window_view(padded, TONAL_REACH, axis=1).min(axis=2)
    below, above = lowest[:, : -TONAL_REACH - 1], lowest[:, TONAL_REACH + 1 :]
    return (spectra - np.maximum(below, above)).max(axis=1) >= TONAL_DECIBELS


def band_shares(spectra: np.ndarray) -> np.ndarray:
    """The share of each snip's power that lies in each band."""
    spectra = _finite(spectra)
    power = 10 ** ((spectra - spectra.max(axis=1, keepdims=True)) / 10)
    return power / power.sum(axis=1, keepdims=True)


def _finite(spectra: np.ndarray) -> np.ndarray:
    return np.nan_to_num(spectra.astype(float), nan=-200, neginf=-200)
