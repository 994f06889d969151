"""A quick pass over any amount of staves for the moments that deserve a closer look."""

from __future__ import annotations

from functools import reduce

import numba
import numpy as np

from ...snips import Snips
from ...snips.staves import Staves
from ..common.pictures import CONTRAST_BINS, contrast, tiles_of
from .exemplars import Exemplars, WindowLayout

PART_ROWS, MOST_PARTS = 4, 6
APART = 0.25  # Of the typical length: a peak is the highest this far to either side.
FLOOR = 1.5  # Added to the mean square of a contrast, so that flicker does not fill a shortlist.
AROUND = 10  # Frames on either side that a contrast is taken against.
BINS = CONTRAST_BINS // 2


class Sweep:
    """Correlates a few templates with a picture that is coarse in time and in frequency."""

    def __init__(self, staves: Staves, layout: WindowLayout, exemplars: Exemplars) -> None:
        self._staves, self._layout, self.stride = staves, layout, layout.stride
        self._around = max(AROUND * layout.pool // self.stride, 1)
        self._apart = max(round(APART * layout.typical / self.stride), 1)
        self._lowest = layout.low - 2 * BINS
        self._highest = layout.high + 2 * BINS + (layout.high - layout.low) % 2
        self._templates = [
            self._template(tiles, min(length, layout.longest), band)
            for tiles, length, band in zip(
                exemplars.tiles, exemplars.lengths.tolist(), exemplars.bands, strict=True
            )
        ]
        longest = max(len(template) for template, _, _ in self._templates)
        self._margin = longest // 2 + 2 + self._around + self._apart

    @property
    def reach(self) -> int:
        """How many frames away the sound can lie that a peak depends on."""
        return (self._margin + 1) * self.stride

    def peaks(self, snips: Snips, first: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """The frames from `first` up to `stop` at which a sound may be centred, with scores."""
        start = first // self.stride - self._margin
        rows = -(-stop // self.stride) + self._margin - start
        curves = self._curves(tiles_of(snips, start * self.stride, rows * self.stride))
        curve = _blended(curves)
        found = _peaks(curve, self._apart)
        frames = (start + found) * self.stride
        inside = (first <= frames) & (frames < stop)
        return frames[inside], curve[found[inside]]

    def scores(self, windows: np.ndarray) -> np.ndarray:
        """For the windows of its own exemplars, and then of others. None scores itself."""
        scores = []
        for at, tiles in enumerate(windows):
            curves = self._curves(np.pad(tiles, [(self.reach, self.reach), (0, 0), (0, 0)]))
            others = curves[:at] + curves[at + 1 :]
            # A lone example can only say how well a copy would score.
            scores.append(_blended(others).max() if others else curves[0].max() / 3)
        return np.array(scores)

    def _curves(self, tiles: np.ndarray) -> list[np.ndarray]:
        picture = self._picture(tiles)
        return [
            _correlations(picture, each, low, high, min(max(len(each) // PART_ROWS, 1), MOST_PARTS))
            for each, low, high in self._templates
        ]

    def _picture(self, tiles: np.ndarray) -> np.ndarray:
        rise = self._staves.picture(tiles, self._lowest, self._highest, pool=self.stride)
        return contrast(_halved(rise), self._around, BINS)

    def _template(
        self, tiles: np.ndarray, length: int, band: np.ndarray
    ) -> tuple[np.ndarray, int, int]:
        middle = len(tiles) // 2 // self.stride
        picture = self._picture(tiles[len(tiles) // 2 % self.stride :])
        half = min(-(-length // (2 * self.stride)) + (self.stride == 1), middle)
        low, high = (band[0] - self._lowest) // 2, -(-(band[1] - self._lowest) // 2)
        template = np.zeros_like(picture[middle - half : middle + half])
        template[:, low:high] = picture[middle - half : middle + half, low:high]
        return template, int(low), int(high)


def _blended(curves: list[np.ndarray]) -> np.ndarray:
    """Halfway between the best template and the mean of all."""
    return (reduce(np.maximum, curves).clip(0) + reduce(np.add, curves) / len(curves)) / 2


@numba.njit(cache=True, nogil=True)
def _halved(rise: np.ndarray) -> np.ndarray:
    out = np.empty((len(rise), rise.shape[1] // 2), np.float32)
    for row in range(len(out)):
        for i in range(out.shape[1]):
            out[row, i] = (rise[row, 2 * i] + rise[row, 2 * i + 1]) * np.float32(0.5)
    return out


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "nsz", "contract"}, error_model="numpy")
def _correlations(
    picture: np.ndarray, template: np.ndarray, low: int, high: int, parts: int
) -> np.ndarray:
    """With the template centred on each row. Its parts may slip by a row."""
    (count, width), rows = picture.shape, len(template)
    flat, energy = picture.ravel(), np.empty(count, np.float32)
    for row in range(count):
        values, heard = picture[row, low:high], np.float32(0)
        for i in range(len(values)):
            heard += values[i] * values[i]
        energy[row] = heard
    total, scores = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for part in range(parts):
        first, stop = rows * part // parts, rows * (part + 1) // parts
        piece = template.ravel()[first * width : stop * width]
        weight = np.float32(1 / (parts * (np.sqrt(np.sum(piece * piece)) + 1e-6)))
        floor = np.float32(FLOOR * (stop - first) * (high - low))
        for row in range(count - (stop - first)):
            window, dot, heard = flat[row * width :], np.float32(0), floor
            for i in range(len(piece)):
                dot += piece[i] * window[i]
            for i in range(stop - first):
                heard += energy[row + i]
            scores[row] = dot * weight / np.sqrt(heard)
        slip = int(parts > 1)
        for row in range(rows // 2 + 1, count - rows // 2 - 2):
            at = row - rows // 2 + first
            total[row] += max(scores[at - slip], scores[at], scores[at + slip])
    return total


@numba.njit(cache=True, nogil=True)
def _peaks(curve: np.ndarray, apart: int) -> np.ndarray:
    """Rows above 0, and above all others up to `apart` rows away. Of equals the first wins."""
    found, count = np.empty(len(curve), np.int64), 0
    for row in range(apart, len(curve) - apart):
        value, step = curve[row], 1
        while step <= apart and curve[row - step] < value and curve[row + step] <= value:
            step += 1
        if step > apart:
            found[count] = row
            count += 1
    return found[:count]
