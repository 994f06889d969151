"""The picture of a reel, drawn once for all the sounds that are looked for in it."""

from __future__ import annotations

from functools import reduce

import numba
import numpy as np

from ...snips.staves import Staves
from ..common.pictures import contrast
from ..events import scale_of

EDGE = 12  # Empty bins below and above the staves, so that any band has room around it.
FLOOR = 1.5  # Added to the mean square of a contrast, so that flicker matches nothing well.


class Sheet:
    def __init__(self, staves: Staves, tiles: np.ndarray) -> None:
        self.staves, self.tiles, self.scale = staves, tiles, scale_of(staves.grid)
        self._contrasts: dict[int, np.ndarray] = {}
        self._sketches: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}

    def contrasts(self, pool: int) -> np.ndarray:
        """A row for each `pool` frames, and a column for each bin, from `-EDGE`."""
        if pool not in self._contrasts:
            rise = self.staves.picture(self.tiles, -EDGE, self.staves.grid.bands + EDGE, pool=pool)
            self._contrasts[pool] = contrast(np.ascontiguousarray(rise))
        return self._contrasts[pool]

    def band(self, pool: int, low: int, high: int) -> np.ndarray:
        return self.contrasts(pool)[:, low + EDGE : high + EDGE]

    def strength(self, staves: slice) -> np.ndarray:
        """In each frame, the most decibels on any of these staves."""
        return reduce(np.maximum, self.tiles[:, 1, staves].T)

    def windows(self, pool: int, rows: np.ndarray, low: int, high: int) -> np.ndarray:
        """These `rows` of the contrasts, from bin `low` up to `high`."""
        picture = self.band(pool, low, high)
        return picture[rows.clip(0, len(picture) - 1)]

    def sweep(self, template: np.ndarray, pool: int, step: int, low: int) -> np.ndarray:
        """The correlation of a template whose bins begin at the even `low`, and whose first row
        lies on every `step`-th row. It is coarse, so tempo and pitch may differ a little."""
        if (pool, step) not in self._sketches:
            self._sketches[pool, step] = _sketched(self.contrasts(pool), step)
        (sketch, energy), own = self._sketches[pool, step], _sketched(template, step)[0]
        first = (low + EDGE) // 2
        stop = first + len(own)
        own /= np.linalg.norm(own) + np.float32(1e-6)
        return _correlations(sketch[first:stop], own, energy[first], energy[stop])


@numba.njit(cache=True, nogil=True)
def _sketched(picture: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    """Shape (pairs of bins, groups of `step` rows): the means, and the squares below each."""
    count, width = len(picture) // step, picture.shape[1] // 2
    sketch, energy = np.empty((width, count), np.float32), np.zeros((width + 1, count), np.float32)
    total, share = np.empty(picture.shape[1], np.float32), np.float32(0.5 / step)
    for row in range(count):
        total[:] = 0
        for other in range(row * step, (row + 1) * step):
            source = picture[other]
            for i in range(len(total)):
                total[i] += source[i]
        for i in range(width):
            sketch[i, row] = (total[2 * i] + total[2 * i + 1]) * share
    for i in range(width):
        values, below, target = sketch[i], energy[i], energy[i + 1]
        for row in range(count):
            target[row] = below[row] + values[row] * values[row]
    return sketch, energy


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _correlations(
    sketch: np.ndarray, template: np.ndarray, below: np.ndarray, above: np.ndarray
) -> np.ndarray:
    """Time runs along the rows, so the loops are long even for a small template."""
    width, rows = template.shape
    out = np.zeros(max(sketch.shape[1] - rows - 3, 0), np.float32)
    weights, heard = np.zeros(rows + 3, np.float32), np.empty(1024, np.float32)
    for first in range(0, len(out), len(heard)):
        dots = out[first : first + len(heard)]
        for column in range(width):
            for row in range(rows):
                weights[row] = template[column, row]
            for row in range(0, rows, 4):
                a, b, c, d = weights[row], weights[row + 1], weights[row + 2], weights[row + 3]
                x = sketch[column, first + row :]
                for i in range(len(dots)):
                    dots[i] += a * x[i] + b * x[i + 1] + c * x[i + 2] + d * x[i + 3]
        heard[:] = FLOOR * template.size
        for row in range(rows):
            more, less = above[first + row :], below[first + row :]
            for i in range(len(dots)):
                heard[i] += more[i] - less[i]
        for i in range(len(dots)):
            dots[i] /= np.sqrt(heard[i])
    return out
