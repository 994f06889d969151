"""Which of a series of sounds are odd, by their shape or by coming early."""

from __future__ import annotations

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from ..audio import Source
from ..features import Grid
from ..spans.frames import to_frames
from .events.background import background
from .events.scanning import MARGIN_FRAMES, PIECE_FRAMES, band_power
from .units.shapes import COLUMNS, patches, shapes

FEWEST = 10  # Sounds of one kind. Fewer say nothing of what is usual.
SERIES = 50  # With this many, a recording is judged alone, as one patient's beats must be.
REFERENCES, USUAL_SHARE = 256, 0.25
"""A shape's distance is that to this share of a sample, so that an odd one may also recur."""
NEIGHBOURS = 17  # A sound is judged among this many in a row, so that a noisy stretch is not odd.
LEAST_DISTANCE, LEAST_JITTER = 0.03, 0.03  # Shapes and intervals this alike are the same.
FAINTER = 6.0  # Decibels.
SOONEST = 0.4  # Of the usual interval. What comes sooner still is more often a part of the last.
PACE = 21  # The intervals whose median is the usual one there.


def shapes_of(source: Source, grid: Grid, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shape of each start and end, as that of a unit, and the decibels by which it rises. Of a
    very long span, the beginning."""
    frames = to_frames(grid, seconds, grid.count(source.length, source.sample_rate), least=1)
    frames[:, 1] = np.minimum(frames[:, 1], frames[:, 0] + PIECE_FRAMES)
    found = np.empty((len(frames), COLUMNS * grid.bands + 1), np.float16)
    levels, piece = np.empty(len(frames)), frames[:, 0] // PIECE_FRAMES
    for each in np.unique(piece):
        cuts = frames[piece == each]
        origin, stop = max(int(cuts.min()) - MARGIN_FRAMES, 0), int(cuts.max()) + MARGIN_FRAMES
        power = band_power(source, grid, origin, stop)
        patch = patches(power, steady := background(power), cuts - origin)
        rises = (patch / steady[cuts[:, :1] - origin]).max(axis=(1, 2))
        levels[piece == each] = 10 * np.log10(np.maximum(rises, 1))
        found[piece == each] = shapes(patch, np.diff(cuts)[:, 0])
    return found, levels


def clarity(levels: np.ndarray) -> np.ndarray:
    """From 0 to 1. What is much fainter than its neighbours is more often noise than odd."""
    return 10 ** (np.minimum(levels - _around(levels, 50) + FAINTER, 0) / 20)


def odd_shapes(points: np.ndarray) -> np.ndarray:
    """For shapes in order: how much further each lies from the rest than its neighbours do."""
    sample = points[:: -(-len(points) // REFERENCES)]
    parts = np.array_split(points, -(-len(points) // 4096))
    far = np.concatenate([np.quantile(cdist(each, sample), USUAL_SHARE, axis=1) for each in parts])
    usual = np.maximum(_around(far, 75), max(np.median(far), LEAST_DISTANCE))
    return np.maximum(far / usual - 1, 0)


def early(middles: np.ndarray) -> np.ndarray:
    """For rising times: by how many deviations of its neighbours each comes sooner than usual."""
    if len(middles) < FEWEST:
        return np.zeros(len(middles))
    logs = np.log(np.maximum(np.diff(middles), 1e-6))
    sooner = ndimage.median_filter(logs, PACE, mode="mirror") - logs
    jitter = np.maximum(_around(abs(sooner), 50), np.median(abs(sooner))) + LEAST_JITTER
    # A stray event cuts an interval in two, so a short one lies beside another. A beat does not.
    short = np.pad(np.maximum(sooner, 0), 1)
    alone = np.exp(-2 * (short[:-2] + short[2:]))
    whole = np.minimum(np.exp(-sooner) / SOONEST, 1) ** 3
    return np.r_[0, short[1:-1] / jitter * alone * whole]


def _around(values: np.ndarray, percentile: int) -> np.ndarray:
    return ndimage.percentile_filter(values, percentile, NEIGHBOURS, mode="mirror")
