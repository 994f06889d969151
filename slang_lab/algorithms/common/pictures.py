"""The picture that staves spell, a row per frame and a column per bin, and what is read from it.

Sums run in a fixed order, so a row never depends on the block that it came in.
"""

from __future__ import annotations

import numba
import numpy as np

from ...snips import Snips

CONTRAST_ROWS, CONTRAST_BINS = 5, 4
"""Half the size of the surroundings that a contrast is taken against."""
OUTER_SHARE = 0.05  # Of a sound's energy, on either side of its band.
BAND_MARGIN = 1 / 24  # Of all bins: the edges of a sound are part of its shape.


def tiles_of(snips: Snips, first: np.ndarray | int, length: int) -> np.ndarray:
    """`length` frames of staves from each `first` frame of the recording. Beyond it is silence."""
    assert snips.tiles is not None
    return frames_of(snips.tiles, first - snips.first, length)


def frames_of(array: np.ndarray, first: np.ndarray | int, length: int) -> np.ndarray:
    """`length` rows from each `first` row, with zeros beyond the array."""
    if isinstance(first, int) and 0 <= first <= len(array) - length:
        return array[first : first + length]
    rows = np.asarray(first)[..., None] + np.arange(length)
    if not len(array):
        return np.zeros((*rows.shape, *array.shape[1:]), array.dtype)
    taken = array.take(rows, axis=0, mode="clip")
    taken[(rows < 0) | (rows >= len(array))] = 0
    return taken


def band_of(rise: np.ndarray) -> tuple[int, int]:
    """The first and stop bin of the sound in a picture. An empty one gets all bins."""
    energy, bins = np.cumsum(np.square(rise.mean(axis=0, dtype=float))), rise.shape[1]
    if not energy[-1]:
        return 0, bins
    first, last = np.searchsorted(energy / energy[-1], [OUTER_SHARE, 1 - OUTER_SHARE]).tolist()
    margin = round(BAND_MARGIN * bins)
    return max(first - margin, 0), min(last + 1 + margin, bins)


def background(snips: Snips) -> np.ndarray:
    """What the picture leaves out: the spectrum's shape in dB where little rises above it."""
    assert snips.tiles is not None
    spectrum, rise = snips.snipper.codebook().spectrum, snips.tiles[:, 1].sum(axis=1, dtype=int)
    weights = 1 / (1 + (rise / (np.median(rise) + 1)) ** 4)
    shares = np.bincount(snips.codes[:, 0], weights, len(spectrum)) / weights.sum()
    mean = (shares[:, None] * spectrum).sum(axis=0)
    return mean - mean.mean()


@numba.njit(cache=True, nogil=True)
def contrast(rise: np.ndarray, rows: int = CONTRAST_ROWS, bins: int = CONTRAST_BINS) -> np.ndarray:
    """Each value less the mean of those up to `rows` and `bins` away. Beyond the ends lie zeros.

    This takes out what every loud sound shares, and leaves its shape.
    """
    count, width = rise.shape
    out, column = np.empty((count, width), np.float32), np.zeros(width + 2 * bins, np.float32)
    share, middle = np.float32(1 / ((2 * rows + 1) * (2 * bins + 1))), column[bins : bins + width]
    for row in range(count):
        here, target = rise[row], out[row]
        for i in range(width):
            middle[i], target[i] = 0, 0
        for other in range(max(row - rows, 0), min(row + rows + 1, count)):
            source = rise[other]
            for i in range(width):
                middle[i] += source[i]
        for step in range(2 * bins + 1):
            source = column[step:]
            for i in range(width):
                target[i] += source[i]
        for i in range(width):
            target[i] = here[i] - target[i] * share
    return out
