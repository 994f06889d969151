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
PACE = 21  # The intervals whose median is the usual one there.


def shapes_of(source: Source, grid: Grid, seconds: np.ndarray) -> np.ndarray:
    """The shape of each start and end, as that of a unit. Of a very long span, its beginning."""
    frames = to_frames(grid, seconds, grid.count(source.length, source.sample_rate), least=1)
    frames[:, 1] = np.minimum(frames[:, 1], frames[:, 0] + PIECE_FRAMES)
    found, piece = (
        np.empty((len(frames), COLUMNS * grid.bands + 1), np.float16),
        frames[:, 0] // PIECE_FRAMES,
    )
    for each in np.unique(piece):
        cuts = frames[piece == each]
        origin, stop = max(int(cuts.min()) - MARGIN_FRAMES, 0), int(cuts.max()) + MARGIN_FRAMES
        power = band_power(source, grid, origin, stop)
        patch = patches(power, background(power), cuts - origin)
        found[piece == each] = shapes(patch, np.diff(cuts)[:, 0])
    return found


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
    # A stray event cuts an interval in two, so the next one is short too. After a beat it is not.
    followed = np.exp(-2 * np.maximum(np.r_[sooner[1:], 0], 0))
    return np.r_[0, np.maximum(sooner / jitter, 0) * followed]


def _around(values: np.ndarray, percentile: int) -> np.ndarray:
    return ndimage.percentile_filter(values, percentile, NEIGHBOURS, mode="mirror")
