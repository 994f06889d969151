"""Divide a picture of the rise above the background into regions, one for each hill in it."""

from __future__ import annotations

import numba
import numpy as np

STEPS = 2  # Per decibel. Whole numbers can be sorted by counting.
HIGHEST = 255


@numba.njit(cache=True, nogil=True, fastmath=True)
def smoothed(ratios: np.ndarray) -> np.ndarray:
    """Each cell with its eight neighbours, weighted 1-2-1, which calms the flicker of noise."""
    count, bands = ratios.shape
    out, column = np.empty_like(ratios), np.empty(bands + 2, np.float32)
    for row in range(count):
        before, here, after = ratios[max(row - 1, 0)], ratios[row], ratios[min(row + 1, count - 1)]
        target = out[row]
        for i in range(bands):
            column[i + 1] = before[i] + np.float32(2) * here[i] + after[i]
        column[0], column[bands + 1] = column[1], column[bands]
        for i in range(bands):
            total = column[i] + np.float32(2) * column[i + 1] + column[i + 2]
            target[i] = total * np.float32(1 / 16)
    return out


def regions(
    ratios: np.ndarray, edge: float, peak: float, dip: float, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """The flat indices of the cells of all hills, hill by hill and rising, and where each begins.

    A hill's cells lie `edge` dB above the background, and its top `peak` dB. Two tops are one
    hill unless the pass between them is `dip` dB deep, and `share` of the lower one's height.
    """
    cells = np.flatnonzero(ratios > np.float32(10 ** (edge / 10)))
    heights = np.minimum(STEPS * 10 * np.log10(ratios.ravel()[cells]), HIGHEST).astype(np.uint8)
    order = np.argsort(~heights, stable=True)
    frames, bands = ratios.shape
    return _flooded(cells, heights, order, frames, bands, STEPS * peak, STEPS * dip, share)


@numba.njit(cache=True, nogil=True)
def _flooded(
    cells: np.ndarray,
    heights: np.ndarray,
    order: np.ndarray,
    frames: int,
    bands: int,
    peak: float,
    dip: float,
    share: float,
) -> tuple[np.ndarray, np.ndarray]:
    """A watershed from the top down, in which each cell points towards the top of its hill."""
    width = bands + 1  # An empty column and two empty rows stand for the outside.
    seen, parent = np.full((frames + 2) * width, -1), np.arange(len(cells))
    for cell in order:
        place = cells[cell] + cells[cell] // bands + width
        steepest = -1
        for step in (-width, width, -1, 1):
            other = seen[place + step]
            if other >= 0 and (steepest < 0 or heights[other] > heights[steepest]):
                steepest = other
        seen[place] = cell
        if steepest < 0:
            continue
        own = _top(parent, steepest)
        parent[cell] = own
        for step in (-width, width, -1, 1):
            top = own if seen[place + step] < 0 else _top(parent, seen[place + step])
            if top != own:
                lower, higher = (top, own) if heights[top] <= heights[own] else (own, top)
                depth = float(heights[lower]) - heights[cell]
                if heights[lower] < peak or depth < max(dip, share * heights[lower]):
                    own, parent[lower] = higher, higher
    sizes = np.zeros(len(cells), np.int64)
    for cell in range(len(cells)):
        top = _top(parent, cell)
        parent[cell] = top
        sizes[top] += heights[top] >= peak
    places = np.cumsum(sizes) - sizes
    starts, out = np.append(places[sizes > 0], sizes.sum()), np.empty(sizes.sum(), np.int64)
    for cell in range(len(cells)):
        top = parent[cell]
        if sizes[top]:
            out[places[top]] = cells[cell]
            places[top] += 1
    return out, starts


@numba.njit(cache=True, nogil=True)
def _top(parent: np.ndarray, cell: int) -> int:
    while parent[cell] != cell:
        parent[cell] = parent[parent[cell]]
        cell = parent[cell]
    return cell
