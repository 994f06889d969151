"""The picture of one kind of sound: that of one rendition, or the mean of several."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from ...snips.staves import HEIGHT
from ..templates.alignment import FLOOR, SHIFT, aligner, parts_of
from .sheet import Sheet

MOST_ROWS, SWEPT_ROWS = 80, 20  # A longer sound is pooled in time, which bounds the cost.
BORDER = 3  # Rows on either side: that a sound begins and ends is part of its shape.
NARROWEST, CLEARANCE = 32, 4
"""The bins in which a sound is matched, and those that lie on either side of it at least. Without
the quiet around it, a small box fits any loud sound."""
CHANCE, CHANCE_CELLS = 0.17, 5.5
WINDOWS_AT_ONCE = 256


class Box(NamedTuple):
    """Frames of a reel, and bins of its staves."""

    first: int
    stop: int
    low: int
    high: int

    @property
    def length(self) -> int:
        return self.stop - self.first

    @property
    def staves(self) -> slice:
        return slice(self.low // HEIGHT, -(-self.high // HEIGHT))


@dataclass(frozen=True, eq=False)
class Matches:
    """Parallel arrays."""

    first: np.ndarray
    """The frame at which the template was laid."""
    frames: np.ndarray
    """The first and stop frame, once its parts have slipped."""
    score: np.ndarray
    swept: np.ndarray

    @classmethod
    def joined(cls, parts: list[Matches]) -> Matches:
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, rows: np.ndarray | slice) -> Matches:
        return Matches(*(each[rows] for each in vars(self).values()))

    def in_order(self) -> Matches:
        return self[np.argsort(self.frames[:, 0], stable=True)]

    def distinct(self, apart: float) -> Matches:
        """The best first, without those that lie within `apart` frames of a better one."""
        order, middles = np.argsort(-self.score, stable=True), self.frames.sum(axis=1) // 2
        taken, kept = np.zeros(middles.max(initial=0) + 1, bool), []
        for at, middle in zip(order.tolist(), middles[order].clip(0).tolist(), strict=True):
            if not taken[middle]:
                taken[max(middle - int(apart), 0) : middle + int(apart) + 1] = True
                kept.append(at)
        return self[np.array(kept, int)]


@dataclass(frozen=True, eq=False)
class Template:
    picture: np.ndarray
    """Contrasts, from `BORDER` rows before the sound, and from `SHIFT` bins below `low`."""
    length: int
    """Of the sound, in frames."""
    pool: int
    low: int
    high: int
    """The bins that are matched."""

    @classmethod
    def of(cls, sheet: Sheet, box: Box) -> Template:
        pool, margin = _halvings(box.length, MOST_ROWS), (NARROWEST - box.high + box.low) // 4 * 2
        margin, bins = max(margin, CLEARANCE), sheet.staves.grid.bands
        low, high = max(box.low - margin, 0), min(box.high + margin, bins)
        rows = box.first // pool + np.arange(-BORDER, -(-box.length // pool) + BORDER)
        picture = sheet.windows(pool, rows, low - SHIFT, high + SHIFT)
        return cls(picture, box.length, pool, low, high)

    @property
    def chance(self) -> float:
        """The score that unrelated sound reaches. A small template is matched easily."""
        return CHANCE + CHANCE_CELLS / np.sqrt(self.picture[:, SHIFT:-SHIFT].size + 200)

    @cached_property
    def spectrum(self) -> np.ndarray:
        """The mean contrast in each bin of the sound's rows, at unit length."""
        own = self.picture[BORDER:-BORDER, SHIFT:-SHIFT]
        total = own.clip(0).sum(axis=1) ** 2 @ own
        return total / (np.linalg.norm(total) + np.float32(1e-9))

    @cached_property
    def plainness(self) -> float:
        """The share of its energy that one spectrum and one envelope explain. It is near 1 for a
        click, a flat whistle or a rhythm of one note, which many different sounds fit well."""
        powers = np.linalg.eigvalsh(self.picture.T @ self.picture)
        return float(powers[-1] / (powers.sum() + 1e-9))

    @property
    def _step(self) -> int:
        return _halvings(len(self.picture), SWEPT_ROWS)

    def peaks(self, sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
        """The frames at which the sound may begin, and the sweep's score there."""
        own = np.ascontiguousarray(self.picture[:, SHIFT:-SHIFT])
        curve = sheet.sweep(own, self.pool, self._step, self.low)
        found = np.flatnonzero((curve > 0.1) & (curve == maximum_filter1d(curve, 5)))
        return (found * self._step + BORDER) * self.pool, curve[found]

    def match(self, sheet: Sheet, first: np.ndarray, swept: np.ndarray) -> Matches:
        """A closer look at the sounds that begin about these frames, as in a search."""
        (rows, width), play = self.picture.shape, self._step // 2 + 1
        height = rows + 2 * (play + parts_of(rows) // 2 + 4)
        around = np.arange(height) - (height // 2 - rows // 2) - BORDER
        scores, slips = np.empty(len(first), np.float32), np.empty((len(first), 2), int)
        align = aligner(self.picture, SHIFT, width - SHIFT, play)
        for at in range(0, len(first), WINDOWS_AT_ONCE):
            part = slice(at, at + WINDOWS_AT_ONCE)
            places = first[part, None] // self.pool + around
            windows = sheet.windows(self.pool, places, self.low - SHIFT, self.high + SHIFT)
            scores[part], slips[part] = align(windows)
        frames = first[:, None] + slips * self.pool + [0, self.length]
        return Matches(first, frames, scores, swept)

    def renditions(self, sheet: Sheet, matches: Matches) -> np.ndarray:
        """The picture of each match, brought to the template's tempo, pitch and level."""
        rows, width = self.picture.shape
        slips = (matches.frames - matches.first[:, None] - [0, self.length]) / self.pool
        warp = np.linspace(slips[:, 0], slips[:, 1], rows, axis=1).round().astype(int)
        places = matches.first[:, None] // self.pool + np.arange(rows) - BORDER + warp
        wide = sheet.windows(self.pool, places, self.low - 2 * SHIFT, self.high + 2 * SHIFT)
        shifted = np.lib.stride_tricks.sliding_window_view(wide, width, axis=2)
        best = np.einsum("nrsw,rw->ns", shifted, self.picture).argmax(axis=1)
        pictures = shifted[np.arange(len(wide)), :, best]
        return pictures / np.sqrt(np.square(pictures).mean(axis=(1, 2), keepdims=True) + FLOOR)


def _halvings(count: int, most: int) -> int:
    """The least power of two by which `count` is divided to at most `most`."""
    return 1 << ((count - 1) // most).bit_length()
