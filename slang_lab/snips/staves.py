"""Staves: alphabets for what rises above the background, each in a band of its own.

Two sounds at once are written on two staves. All staves share their shapes, so a call is spelled
alike at every site. Stored snips depend on these numbers.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numba
import numpy as np

from ..features import Grid
from .codebook import Codebook

HEIGHT = 16  # Bins in a stave.
MOST_STAVES = 8
SHAPES = 128  # With silence. Twice as many matched calls no better.
FAINTEST = 4.0  # dB, as a tile's norm. Weaker tiles are the flicker of the background.
CLEAR = 12  # A weaker tile helps a match, but reads as silence: its shape is mostly chance.
KNEE = 0.27  # Of the top frequency: fine enough for low harmonics, and for whistles too.
RISE_STEPS, SHAPE_STEPS = 2, 128  # Whole numbers make the nearest shape exact.
STRONGEST = 255


def stave_grid(grid: Grid) -> Grid:
    """The bins of all staves: `grid` with finer bands, none narrower than the window resolves."""
    resolved = (grid.high - grid.low) * grid.window
    bins = HEIGHT * int(np.clip(resolved // HEIGHT, 1, MOST_STAVES))
    warped = replace(grid, bands=bins, knee=KNEE * grid.high)
    is_resolved = np.diff(warped.edges)[0] * grid.window >= 1
    return warped if is_resolved else replace(warped, knee=1000 * grid.high)


def spelled(tiles: np.ndarray) -> np.ndarray:
    """The snips of tiles as they are read, mined and shown."""
    return tiles[:, 0] * (tiles[:, 1] >= CLEAR)


def stave_name(index: int) -> str:
    return f"stave{index + 1}"


class Staves:
    """A codebook for each stave, from the lowest up. Its centroids are the shapes, of norm 1."""

    def __init__(self, codebooks: Sequence[Codebook]) -> None:
        self.codebooks = tuple(codebooks)
        self.names = tuple(each.name for each in self.codebooks)
        self.grid = stave_grid(self.codebooks[0].grid)
        centroids = self.codebooks[0].quantizer.centroids
        self.shapes = np.vstack([np.zeros(HEIGHT), centroids]).astype(np.float32)
        """Shape (snips, 16). Silence is all zeros."""
        if len(self.codebooks) * HEIGHT != self.grid.bands or len(self.shapes) > SHAPES:
            raise ValueError("These staves do not fit their grid.")

    def __len__(self) -> int:
        return len(self.codebooks)

    @property
    def bands(self) -> np.ndarray:
        """The lowest and the highest frequency of each stave, in hertz."""
        first = HEIGHT * np.arange(len(self))
        return self.hertz(np.column_stack([first, first + HEIGHT]))

    def hertz(self, bins: np.ndarray) -> np.ndarray:
        """The frequencies of boundaries between bins, from 0 up to their number."""
        edges = self.grid.edges
        return ((edges[:-1] + edges[1:]) / 2)[np.clip(bins, 0, self.grid.bands)]

    def bins(self, low: float, high: float) -> tuple[int, int]:
        """The first and stop bin of a band in hertz. It gets one bin, however narrow it is."""
        first, stop = np.searchsorted(self.grid.frequencies, [low, high]).tolist()
        first = min(first, self.grid.bands - 1)
        return first, max(stop, first + 1)

    def write(self, rise: np.ndarray) -> np.ndarray:
        """Shape (frames, 2, staves): each stave's snip, and its strength in dB."""
        return write_tiles(rise, self.shapes)

    def picture(
        self, tiles: np.ndarray, first: int = 0, stop: int | None = None, *, pool: int = 1
    ) -> np.ndarray:
        """The rise in dB that `tiles` spell, for bins `first` up to `stop`: shape (rows, bins).

        A row is the mean of `pool` frames. Bins outside the staves are 0.
        """
        stop = self.grid.bands if stop is None else stop
        lowest, highest = first // HEIGHT, -(-stop // HEIGHT)
        whole = _picture(np.ascontiguousarray(tiles), self.shapes, lowest, highest, pool)
        return whole[:, first - lowest * HEIGHT : stop - lowest * HEIGHT]


def write_tiles(rise: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """The nearest of `shapes` for each tile of `rise`, which has shape (frames, bins)."""
    steps = np.zeros((HEIGHT, SHAPES), np.float32)
    steps[:, : len(shapes)] = np.rint(shapes.T * SHAPE_STEPS)
    return _nearest(rise, steps)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _nearest(rise: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    count, staves = len(rise), rise.shape[1] // HEIGHT
    out = np.zeros((count, 2, staves), np.uint8)
    steps, dots = np.empty(rise.shape[1], np.float32), np.empty(SHAPES, np.float32)
    raised, values = np.zeros(HEIGHT + 4, np.uint64), np.zeros(HEIGHT + 4, np.float32)
    for row in range(count):
        for i in range(len(steps)):
            steps[i] = np.rint(rise[row, i] * np.float32(RISE_STEPS))
        for stave in range(staves):
            # Unsigned indices spare numba the check for negative ones.
            first, energy, used = np.uint64(stave * HEIGHT), np.float32(0), np.uint64(0)
            for i in range(np.uint64(HEIGHT)):
                energy += steps[first + i] * steps[first + i]
            if energy < (FAINTEST * RISE_STEPS) ** 2:
                continue
            for i in range(np.uint64(HEIGHT)):
                raised[used], values[used] = i, steps[first + i]
                used += np.uint64(steps[first + i] > 0)
            for i in range(np.uint64(4)):
                values[used + i] = 0
            dots[:] = 0
            for at in range(0, used, 4):  # Only the bins that rise count, four at a time.
                i, j, k, m = raised[at], raised[at + 1], raised[at + 2], raised[at + 3]
                a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
                for snip in range(SHAPES):
                    pair = a * shapes[i, snip] + b * shapes[j, snip]
                    dots[snip] += pair + c * shapes[k, snip] + d * shapes[m, snip]
            # The snip rides in the low bits, so one vectorised maximum also says which it was.
            best = np.int32(0)
            for snip in range(SHAPES):
                best = max(best, np.int32(np.int32(dots[snip]) * SHAPES + (SHAPES - 1 - snip)))
            unit = RISE_STEPS * SHAPE_STEPS
            out[row, 0, stave] = SHAPES - 1 - best % SHAPES
            out[row, 1, stave] = min((best // SHAPES + unit // 2) // unit, STRONGEST)
    return out


@numba.njit(cache=True, nogil=True)
def _picture(
    tiles: np.ndarray, shapes: np.ndarray, lowest: int, highest: int, pool: int
) -> np.ndarray:
    out = np.zeros((-(-len(tiles) // pool), highest - lowest, HEIGHT), np.float32)
    share, last = np.float32(1 / pool), np.uint64(len(shapes) - 1)
    for row in range(len(out)):
        for frame in range(row * pool, min((row + 1) * pool, len(tiles))):
            for stave in range(max(lowest, 0), min(highest, tiles.shape[2])):
                strength = np.float32(tiles[frame, 1, stave]) * share
                snip, target = min(np.uint64(tiles[frame, 0, stave]), last), stave - lowest
                for i in range(HEIGHT):
                    out[row, np.uint64(target), i] += strength * shapes[snip, i]
    return out.reshape(len(out), (highest - lowest) * HEIGHT)
