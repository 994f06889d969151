"""Where sound is loud, tonal or within limits, judged from its snips and their levels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from .. import spans
from ..snips import SILENCE, Codebook, Snips

Limits = tuple[float, float]

CLEAR_DECIBELS = 6.0
SAMPLED_FRAMES = 200_000
TONAL_DECIBELS = 9.0
TONAL_REACH = 5
"""A tone stands out of this many bands on each side."""
BRIDGED_FRAMES = 4
FEWEST_FRAMES = 3


def stretches(
    corpus: Sequence[Snips],
    searched: Sequence[Snips],
    *,
    loud: bool | None = None,
    tonal: bool | None = None,
    level: Limits | None = None,
    frequency: Limits | None = None,
) -> pd.DataFrame:
    """Where the conditions hold in `searched`, short breaks aside. `corpus` sets what is loud."""
    if not searched:
        return spans.table()
    codebook = corpus[0].snipper.codebook()
    levels = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(float)
    by_level, by_snip = np.ones(len(levels), bool), np.ones(len(codebook), bool)
    if loud is not None:
        by_level &= (levels >= loud_level(corpus)) == loud
    if level is not None:
        by_level &= (level[0] <= levels) & (levels <= level[1])
    if tonal is not None:
        by_snip &= (prominence(codebook) >= TONAL_DECIBELS) == tonal
    if frequency is not None:
        hertz = main_frequency(codebook)
        by_snip &= (frequency[0] <= hertz) & (hertz <= frequency[1])
    by_snip[SILENCE] = tonal is None and frequency is None
    held = (by_level.take(each.levels.view(np.uint16)) & by_snip.take(each[0]) for each in searched)
    return as_spans(searched, [_lasting(each) for each in held])


def as_spans(corpus: Sequence[Snips], frames: Sequence[np.ndarray], **more: object) -> pd.DataFrame:
    """Spans from rows of (first frame, stop frame) in each of `corpus`."""
    if not corpus:
        return spans.table(**more)  # type: ignore[arg-type]
    names = np.repeat(np.array([each.recording for each in corpus], object), list(map(len, frames)))
    edges = np.concatenate([rows + each.first for each, rows in zip(corpus, frames, strict=True)])
    return spans.table(names, *corpus[0].snipper.grid.seconds(edges).T, **more)  # type: ignore[arg-type]


def loud_level(corpus: Sequence[Snips]) -> float:
    """The level from which a frame is loud, in dB of full scale."""
    step = sum(map(len, corpus)) // SAMPLED_FRAMES + 1
    levels = np.concatenate([each.levels[::step][each[0][::step] != SILENCE] for each in corpus])
    if not len(levels):
        return np.inf
    median, upper = np.quantile(levels.astype(float), [0.5, 0.75])
    return max(upper, median + CLEAR_DECIBELS)


def main_frequency(codebook: Codebook) -> np.ndarray:
    """Hertz: where each snip rises most above the background, or else where it is strongest.

    Outdoors the strongest band is nearly always wind or traffic, whatever one hears.
    """
    spectrum = _spectrum(codebook)
    weights = codebook.count[1:] + 1e-9
    rise = spectrum - np.quantile(spectrum[1:], 0.25, 0, weights=weights, method="inverted_cdf")
    clear = rise.max(axis=1) - np.median(rise, axis=1) >= CLEAR_DECIBELS
    return codebook.grid.frequencies[np.where(clear, rise.argmax(axis=1), spectrum.argmax(axis=1))]


def _spectrum(codebook: Codebook) -> np.ndarray:
    return np.nan_to_num(codebook.spectrum.astype(float), nan=-200, neginf=-200)


def prominence(codebook: Codebook) -> np.ndarray:
    """How many dB each snip's clearest peak stands above the bands on both sides of it."""
    spectrum = _spectrum(codebook)
    # Peaks far below the strongest band are not what one hears.
    spectrum = np.maximum(spectrum, spectrum.max(axis=1, keepdims=True) - 30)
    padded = np.pad(spectrum, ((0, 0), (TONAL_REACH, TONAL_REACH)), "edge")
    lowest = sliding_window_view(padded, TONAL_REACH, axis=1).min(axis=2)
    below, above = lowest[:, : -TONAL_REACH - 1], lowest[:, TONAL_REACH + 1 :]
    return (spectrum - np.maximum(below, above)).max(axis=1)


def _lasting(holds: np.ndarray) -> np.ndarray:
    edges = np.flatnonzero(np.diff(holds, prepend=False, append=False))
    kept = np.ones(len(edges), bool)
    kept[1:-1] = np.repeat(edges[2::2] - edges[1:-1:2] > BRIDGED_FRAMES, 2)
    rows = edges[kept].reshape(-1, 2)
    return rows[rows[:, 1] - rows[:, 0] >= FEWEST_FRAMES]
