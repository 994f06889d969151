"""Where sound is loud, tonal or within limits, judged from its snips and their levels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from .. import spans
from ..annotations import aggregates
from ..snips import SILENCE, Codebook, Snips

Limits = tuple[float, float]

TONAL_DECIBELS = 9.0
TONAL_REACH = 5
"""A tone stands out of this many bands on each side."""
BRIDGED_FRAMES = 4
FEWEST_FRAMES = 3


def stretches(
    corpus: Sequence[Snips],
    *,
    loud: bool | None = None,
    tonal: bool | None = None,
    level: Limits | None = None,
    frequency: Limits | None = None,
) -> pd.DataFrame:
    """The spans in which every condition holds, but for short breaks."""
    if not corpus:
        return spans.table()
    codebook = corpus[0].snipper.codebook()
    levels = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(float)
    by_level, by_snip = np.ones(len(levels), bool), np.ones(len(codebook), bool)
    if loud is not None:
        by_level &= (levels >= loud_level(codebook)) == loud
    if level is not None:
        by_level &= (level[0] <= levels) & (levels <= level[1])
    if tonal is not None:
        by_snip &= (prominence(codebook) >= TONAL_DECIBELS) == tonal
    if frequency is not None:
        hertz = 2 ** aggregates.centroids(codebook.spectrum, codebook.grid.frequencies)
        by_snip &= (frequency[0] <= hertz) & (hertz <= frequency[1])
    by_snip[SILENCE] = tonal is None and frequency is None
    held = (by_level.take(each.levels.view(np.uint16)) & by_snip.take(each[0]) for each in corpus)
    return as_spans(corpus, [_lasting(each) for each in held])


def as_spans(corpus: Sequence[Snips], frames: Sequence[np.ndarray], **more: object) -> pd.DataFrame:
    """Spans from rows of (first frame, stop frame) in each of `corpus`."""
    if not corpus:
        return spans.table(**more)  # type: ignore[arg-type]
    names = np.repeat(np.array([each.recording for each in corpus], object), list(map(len, frames)))
    edges = np.concatenate([rows + each.first for each, rows in zip(corpus, frames, strict=True)])
    return spans.table(names, *corpus[0].snipper.grid.seconds(edges).T, **more)  # type: ignore[arg-type]


def loud_level(codebook: Codebook) -> float:
    """The level from which a frame is loud, in dB of full scale."""
    usual, deviation = aggregates.usual_level(
        codebook.count, codebook.level_mean, codebook.level_deviation
    )
    return usual + max(aggregates.UNUSUAL_DEVIATIONS * deviation, aggregates.CLEAR_DB)


def prominence(codebook: Codebook) -> np.ndarray:
    """How many dB each snip's clearest peak stands above the bands on both sides of it."""
    spectrum = np.nan_to_num(codebook.spectrum.astype(float), nan=-200, neginf=-200)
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
