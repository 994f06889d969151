"""A sound as a point, so that two renditions of it lie close whatever their gain or background."""

from __future__ import annotations

from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...audio import Source
from ...features import Grid
from ..events import scale_of, scan
from ..events.cutting import Cuts

COLUMNS = 16
"""Every sound is stretched to this many, so that tempo does not change its shape."""
SUBTRACTED = 4
"""The background is a low quantile, so its mean and its flicker take this much more to remove."""
BLUR = 0.7  # In bands. A slightly different pitch should not make a different sound.
LENGTH_WEIGHT = 0.3
"""Of the log duration, which stretching has taken out: twice as long is 0.2 apart."""
OVERLAPPED = 0.4  # Of a sound's time. A briefer neighbour is more often a part of it.
FAINTEST = 16.0  # dB above the background. The shape of a fainter event is mostly noise.


class EventShapes(NamedTuple):
    """A row per event."""

    boxes: np.ndarray
    """Start and end in seconds, then low and high in hertz."""
    shapes: np.ndarray
    is_shapeless: np.ndarray
    """Whether it is too brief or too faint to have a shape."""


def described(source: Source, grid: Grid, first: int) -> EventShapes:
    """The events that begin in the piece that starts at frame `first`."""
    boxes, cuts, power, steady = scan(source, grid, first)
    patch, lengths = patches(power, steady, cuts.frames), np.diff(cuts.frames)[:, 0]
    is_shapeless = (lengths < scale_of(grid).briefest_unit) | (cuts.rise < FAINTEST)
    return EventShapes(
        boxes, shapes(patch * ~_taken(cuts, grid.bands)[:, None], lengths), is_shapeless
    )


def _taken(cuts: Cuts, count: int) -> np.ndarray:
    """For each event, the bands that only others have, which sound for a good part of its time."""
    (first, stop), bands = cuts.frames.T, np.arange(count)
    own = (cuts.extents[:, :1] <= bands) & (bands < cuts.extents[:, 1:])
    taken = np.zeros_like(own)
    for step in range(1, len(own)):
        shared = np.minimum(stop[:-step], stop[step:]) - first[step:]
        if not (shared > 0).any():
            break
        for one, other in permutations([np.s_[:-step], np.s_[step:]]):
            taken[one] |= own[other] & (shared > OVERLAPPED * (stop - first)[one])[:, None]
    return taken & ~own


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
