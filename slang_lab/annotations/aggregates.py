"""Features that only a stretch of sound has, estimated from its snips without its samples."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.fft

from .. import spans as span_tables
from .qualities import CLEAR_DECIBELS, band_shares

ORIGIN = "feature"
FEATURES = ("level", "trend", "periodicity", "period", "frequency")
FEWEST_FRAMES = 8
FEWEST_CYCLES = 3
DB_PER_OCTAVE = 6.0
"""How much a change of frequency counts beside one of level, in the search for a period."""
CLEAR_PERIODICITY = 0.5
CLEAR_STANDARD_ERRORS = 4.0


class Measures(NamedTuple):
    level: float
    """The mean power, in dB of full scale."""
    trend: float
    """The slope of the level, in dB a second."""
    periodicity: float
    """The autocorrelation at `period` seconds, from 0 to 1."""
    period: float
    median_level: float
    trend_certainty: float
    period_certainty: float
    """Both in standard errors, allowing for the likeness of neighbouring frames."""


def centroids(spectrum: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Each snip's spectral centroid in octaves above 1 Hz, from its mean spectrum in dB."""
    return band_shares(spectrum) @ np.log2(frequencies)


def measure(levels: np.ndarray, octaves: np.ndarray, hop: float) -> Measures:
    """From each frame's level in dB and spectral centroid, one every `hop` seconds."""
    levels = levels.astype(float)
    power, count = 10 ** (levels / 10), len(levels)
    level, median = 10 * np.log10(power.mean()), float(np.median(levels))
    if count < FEWEST_FRAMES:
        return Measures(level, np.nan, np.nan, np.nan, median, 0, 0)
    times = (np.arange(count) - (count - 1) / 2) * hop
    contours = np.stack([levels, DB_PER_OCTAVE * octaves])
    slopes = contours @ times / (times @ times)
    rest = contours - contours.mean(axis=1, keepdims=True) - np.outer(slopes, times)
    variance = rest[0] @ rest[0] / count + 1e-9
    likeness = np.clip(rest[0, 1:] @ rest[0, :-1] / count / variance, 0, 0.999)
    error = np.sqrt(variance / (times @ times) * (1 + likeness) / (1 - likeness))
    periodicity, lag, certainty = _repetition(rest)
    return Measures(level, slopes[0], periodicity, lag * hop, median, slopes[0] / error, certainty)


def _repetition(contours: np.ndarray) -> tuple[float, float, float]:
    """The autocorrelation's peak after it has fallen through zero: height, lag and certainty."""
    count = contours.shape[1]
    size = scipy.fft.next_fast_len(2 * count, real=True)
    power = (np.abs(scipy.fft.rfft(contours, size)) ** 2).sum(axis=0)
    sums = scipy.fft.irfft(power, size)[: count // 2 + 2]
    fallen = np.flatnonzero(sums[:-2] < 0)
    if sums[0] < 1e-6 or not len(fallen):
        return 0.0, np.nan, 0.0
    curve = sums / sums[0]
    lags = np.arange(fallen[0] + 1, len(curve) - 1)
    before, here, after = curve[lags - 1], curve[lags], curve[lags + 1]
    peaks = (here > 0) & (here >= before) & (here > after)
    if not peaks.any():
        return 0.0, np.nan, 0.0
    # A period that falls between frames can score below its multiples, so take the first close one.
    best = np.flatnonzero(peaks & (here >= 0.8 * here[peaks].max()))[0]
    shift = (before - after)[best] / (2 * (before - 2 * here + after)[best])
    height = min(here[best] * count / (count - lags[best]), 1.0)
    error = np.sqrt((2 * (curve[: fallen[0]] ** 2).sum() - 1) / count)  # Bartlett's formula.
    return float(height), float(lags[best] + shift), float(here[best] / error)


def notable(spans: pd.DataFrame, measures: pd.DataFrame, quiet: float, loud: float) -> pd.DataFrame:
    """A span for each clear feature, with its `value` and the `shortest` part that shows it."""
    length, trend = spans["end"] - spans["start"], measures["trend"]
    slopes = (trend.abs() * length >= CLEAR_DECIBELS) & (
        measures["trend_certainty"].abs() >= CLEAR_STANDARD_ERRORS
    )
    repeats = (
        (measures["periodicity"] >= CLEAR_PERIODICITY)
        & (measures["period_certainty"] >= CLEAR_STANDARD_ERRORS)
        & (FEWEST_CYCLES * measures["period"] <= length)
    )
    kinds = {
        "loud": (measures["median_level"] >= loud, measures["level"], length / 2),
        "quiet": (measures["median_level"] <= quiet, measures["level"], length / 2),
        "rising": (slopes & (trend > 0), trend, CLEAR_DECIBELS / trend.abs()),
        "falling": (slopes & (trend < 0), trend, CLEAR_DECIBELS / trend.abs()),
        "periodic": (repeats, measures["period"], FEWEST_CYCLES * measures["period"]),
    }
    found = [
        span_tables.table(
            **{name: spans[name][clear].to_numpy() for name in ("recording", "start", "end")},
            label=label,
            origin=ORIGIN,
            value=value[clear].to_numpy(),
            shortest=shortest[clear].to_numpy(),
        )
        for label, (clear, value, shortest) in kinds.items()
    ]
    return pd.concat(found).sort_values(["recording", "start"], kind="stable", ignore_index=True)
