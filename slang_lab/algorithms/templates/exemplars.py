"""Sounds to compare others with, each kept as the staves around it."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ...snips import Snips
from ...snips.staves import Staves
from ..common.modulation import FAINT_EVENT, REACH, ZONE, Modulation
from ..common.pictures import CONTRAST_BINS, CONTRAST_ROWS, contrast, tiles_of
from .alignment import SHIFT, Aligner, aligner, parts_of

MOST_ROWS = 96  # A longer sound is pooled in time, which bounds the cost of a comparison.
SWEPT_ROWS = 26
LONGEST = 2.0  # Times the typical length. Of a longer example, the middle is used.
APART = 0.7
PARTS, MARGIN = 3, 4  # Of a texture: its parts in time, and the least bins that it adds to a band.
BORDER = 2  # Rows on either side: that a sound begins and ends is part of its shape.


@dataclass(frozen=True)
class WindowLayout:
    """The windows in which one kind of sound is looked at. Lengths are in frames."""

    typical: int
    longest: int
    low: int
    high: int
    """The bins that any exemplar uses."""

    @classmethod
    def of(cls, lengths: np.ndarray, bands: np.ndarray) -> WindowLayout:
        typical = int(np.median(lengths))
        longest = int(min(lengths.max(), LONGEST * typical))
        return cls(typical, longest, int(bands.min()), int(bands.max()))

    @property
    def pool(self) -> int:
        """Frames in a row of a window."""
        return -(-self.typical // MOST_ROWS)

    @property
    def stride(self) -> int:
        """Frames in a row of a sweep."""
        return -(-self.typical // SWEPT_ROWS)

    @property
    def play(self) -> int:
        """The rows by which a sound may lie off the middle that a sweep gave it."""
        return self.stride // self.pool // 2 + 2

    @property
    def apart(self) -> int:
        """Matches whose middles are this near are one sound."""
        return max(int(APART * self.typical), 1)

    @property
    def rows(self) -> int:
        own = self.template_rows(self.longest)
        return 2 * (own // 2 + 1 + self.play + parts_of(own) // 2 + CONTRAST_ROWS)

    @property
    def frames(self) -> int:
        return self.rows * self.pool

    def template_rows(self, length: int) -> int:
        return -(-min(length, self.longest) // self.pool) + 2 * BORDER

    def tiles(self, snips: Snips, middles: np.ndarray) -> np.ndarray:
        """A window around each of these frames."""
        return tiles_of(snips, middles - self.frames // 2, self.frames)


class PictureWindows:
    """The pictures in windows of staves, with room around the layout's band."""

    def __init__(self, staves: Staves, layout: WindowLayout, tiles: np.ndarray) -> None:
        margin = SHIFT + CONTRAST_BINS
        self.layout, self.lowest = layout, layout.low - margin
        joined = tiles.reshape(-1, *tiles.shape[2:])
        rise = staves.picture(joined, self.lowest, layout.high + margin, pool=layout.pool)
        self.contrasts = contrast(np.ascontiguousarray(rise)).reshape(len(tiles), layout.rows, -1)


def textures(
    staves: Staves, layout: WindowLayout, band: np.ndarray, tiles: np.ndarray
) -> np.ndarray:
    """A row for each window: the modulation in each third of a typical length in its middle."""
    count, zones = -(-layout.typical // layout.pool), -(-(band[1] - band[0] + MARGIN) // ZONE)
    first, rows = layout.rows // 2 - count // 2 - REACH, count + 2 * REACH
    middles = tiles[:, first * layout.pool : (first + rows) * layout.pool]
    low = (band[0] + band[1] - zones * ZONE) // 2
    joined = middles.reshape(-1, *tiles.shape[2:])
    modulation = Modulation(staves.picture(joined, low, low + zones * ZONE, pool=layout.pool))
    edges = np.linspace(0, count, PARTS + 1)
    parts = np.c_[np.floor(edges[:-1]), np.ceil(edges[1:])].astype(int)
    stretches = (REACH + rows * np.arange(len(tiles)))[:, None, None] + parts
    return modulation(stretches.reshape(-1, 2), FAINT_EVENT).reshape(len(tiles), -1)


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Parallel arrays with a row per sound."""

    tiles: np.ndarray
    lengths: np.ndarray
    """In frames."""
    bands: np.ndarray
    """The first and stop bin."""

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, rows: np.ndarray | slice) -> Exemplars:
        return Exemplars(self.tiles[rows], self.lengths[rows], self.bands[rows])

    def __add__(self, other: Exemplars) -> Exemplars:
        pairs = ((getattr(self, each.name), getattr(other, each.name)) for each in fields(self))
        return Exemplars(*map(np.concatenate, pairs))


@dataclass(frozen=True, eq=False)
class Templates:
    staves: Staves
    layout: WindowLayout
    exemplars: Exemplars

    @cached_property
    def windows(self) -> PictureWindows:
        return PictureWindows(self.staves, self.layout, self.exemplars.tiles)

    @cached_property
    def _aligners(self) -> list[Aligner]:
        layout, own = self.layout, self.windows
        bands, aligners = (self.exemplars.bands - own.lowest).tolist(), []
        for at, length in enumerate(self.exemplars.lengths.tolist()):
            rows = layout.template_rows(length)
            first, (low, high) = layout.rows // 2 - rows // 2, bands[at]
            aligners.append(
                aligner(own.contrasts[at, first : first + rows], low, high, layout.play)
            )
        return aligners

    def match(self, windows: PictureWindows) -> tuple[np.ndarray, np.ndarray]:
        """Shape (templates, windows): the correlations, and then on a further axis the first and
        stop frame of each match, counted from the window's middle."""
        scores = np.empty((len(self.exemplars), len(windows.contrasts)), np.float32)
        slips, lengths = np.empty((*scores.shape, 2), int), self.exemplars.lengths
        for at, align in enumerate(self._aligners):
            scores[at], slips[at] = align(windows.contrasts)
        ends = np.column_stack([-(lengths // 2), lengths - lengths // 2])
        return scores, slips * self.layout.pool + ends[:, None]
