"""From a held key to the sounds that it meant."""

from __future__ import annotations

import numpy as np

from ..features import Grid, chunk
from ..features.background import DEEPEST, TINY, background
from ..features.grid import COARSE_BANDS
from ..features.kernels import group_means
from ..spans import intervals
from .events import Clip

SALIENT, NOISE_RISE, MOST_FLICKER = 2.5, 4.0, 10.0  # dB
CLEAR = 3.75  # dB, at the peak of a sound. Steady noise stays under it.
PAUSE, PAUSE_FRAMES = 0.12, 30
"""A pause that is longer than either parts two examples."""
FAINTER = 15.0  # dB below a hold's strongest sound, where the others stop being examples.
KEY_CLICK = 0.12
SLACK = 0.5  # How far an example may reach beyond its hold.
EDGE, DEEPEST_EDGE = 0.25, 24.0
"""Sounds begin and end at this share of a hold's greatest rise, and at most so many dB below."""


def sounds_in(clip: Clip, grid: Grid, start: float, end: float) -> list[tuple[float, float]]:
    """The sounds that a hold touches, each whole, in seconds of the stream. Hands are not exact."""
    mel = np.concatenate([frames.mel for frames in chunk(clip.sound, grid, 0)])
    rise = _salience(mel)
    held = slice(*grid.frame_at([start - clip.start, end - clip.start + grid.hop]))
    greatest = rise[held].max(initial=0)
    edge = max(SALIENT, EDGE * greatest, greatest - DEEPEST_EDGE)
    runs = intervals.cut(rise, edge, gap=min(PAUSE / grid.hop, PAUSE_FRAMES))
    peaks = intervals.peaks(rise, runs)
    starts, ends = (clip.start + grid.seconds(runs).T).clip(start - SLACK, end + SLACK)
    wanted = (starts <= end) & (ends >= start) & (peaks > CLEAR)
    at_an_edge = np.minimum(abs(starts - start), abs(starts - end)) < KEY_CLICK
    others = wanted & ~(at_an_edge & (ends - starts < KEY_CLICK))
    wanted = others if others.any() else wanted
    wanted &= peaks >= peaks[wanted].max(initial=0) - FAINTER
    return list(zip(starts[wanted].tolist(), ends[wanted].tolist(), strict=True))


def _salience(mel: np.ndarray) -> np.ndarray:
    """How far a wide or a narrow part of the spectrum stands out further than noise does, in dB."""
    deepest = DEEPEST * mel.mean(axis=1, keepdims=True) + TINY
    above = 10 * np.log10(1 + mel / (background(mel) + deepest))
    wide = np.sort(group_means(above, COARSE_BANDS))[:, -2:].mean(axis=1)
    narrow = np.sort(above)[:, -3:].mean(axis=1)
    flicker = min(float(np.quantile(narrow, 0.25)), MOST_FLICKER)  # Some band is always high.
    return np.maximum(wide - NOISE_RISE, (narrow - flicker) / 2)
