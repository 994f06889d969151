"""Divide a picture of the rise above the background into regions, one for each hill in it."""

from __future__ import annotations

import numba
import numpy as np

OUTSIDE = -1
COARSE = 19  # A float's bits above these rise in steps of 0.2 dB, and can be sorted by counting.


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
    heights, (edge, peak, dip) = ratios.ravel(), 10 ** (np.array([edge, peak, dip]) / 10)
    parent, cells = _uphill(ratios, np.float32(edge))
    passes, sides = _passes(heights, parent, cells, ratios.shape[1])
    order = np.argsort(~(passes.view(np.uint32) >> COARSE).astype(np.uint16), stable=True)
    return _flooded(heights, parent, cells, passes, sides, order, peak, dip, share)


@numba.njit(cache=True, nogil=True)
def _uphill(ratios: np.ndarray, edge: np.float32) -> tuple[np.ndarray, np.ndarray]:
    """For each cell the top that the steepest way leads to, and the cells that lie above `edge`."""
    count, bands = ratios.shape
    parent, beside = (
        np.full((count + 1) * bands, OUTSIDE, np.int32),
        np.zeros(bands + 2, np.float32),
    )
    cells, used = np.empty(count * bands + 1, np.uint32), np.uint32(0)
    for row in range(count):
        before, here, after = ratios[max(row - 1, 0)], ratios[row], ratios[min(row + 1, count - 1)]
        target, origin = parent[row * bands :], np.int32(row * bands)
        for i in range(bands):
            beside[i + 1] = here[i]
        for i in range(bands):
            best, step = max(here[i], before[i]), -bands if before[i] > here[i] else 0
            best, step = max(best, after[i]), bands if after[i] > best else step
            best, step = max(best, beside[i]), -1 if beside[i] > best else step
            step = 1 if beside[i + 2] > best else step
            target[i] = origin + i + step if here[i] > edge else OUTSIDE
        for i in range(bands):
            cells[used] = origin + i
            used += np.uint32(target[i] != OUTSIDE)
    cells = cells[:used]
    for cell in cells[::-1]:  # Shortens the ways that lead forwards, with no branch to mispredict.
        parent[cell] = parent[np.uint32(parent[cell])]
    for cell in cells:
        parent[cell] = _top(parent, parent[np.uint32(parent[cell])])
    return parent, cells


@numba.njit(cache=True, nogil=True)
def _passes(
    heights: np.ndarray, parent: np.ndarray, cells: np.ndarray, bands: int
) -> tuple[np.ndarray, np.ndarray]:
    """Where the slopes of two tops touch: the height there, and the two tops."""
    passes, sides = (
        np.empty(2 * len(cells) + 1, np.float32),
        np.empty((2 * len(cells) + 1, 2), np.int32),
    )
    used, width, last = np.uint32(0), np.uint32(bands), np.uint32(len(heights) - 1)
    for cell in cells:
        beside = np.uint32(cell + ((cell + 1) % width > 0))
        for other in (beside, np.uint32(cell + width)):
            passes[used] = min(heights[cell], heights[min(other, last)])
            sides[used, 0], sides[used, 1] = parent[cell], parent[other]
            used += np.uint32((parent[other] != OUTSIDE) & (parent[other] != parent[cell]))
    return passes[:used], sides[:used]


@numba.njit(cache=True, nogil=True)
def _flooded(
    heights: np.ndarray,
    parent: np.ndarray,
    cells: np.ndarray,
    passes: np.ndarray,
    sides: np.ndarray,
    order: np.ndarray,
    peak: float,
    dip: float,
    share: float,
) -> tuple[np.ndarray, np.ndarray]:
    """A watershed: from the highest pass down, the lower of two tops joins the higher."""
    for at in order:
        lower, higher = _top(parent, sides[at, 0]), _top(parent, sides[at, 1])
        if lower == higher:
            continue
        if heights[lower] > heights[higher]:
            lower, higher = higher, lower
        top = heights[lower]
        if top < peak or passes[at] * dip > top or passes[at] > top ** (1 - share):
            parent[lower] = higher
    places = np.zeros(len(heights), np.int32)
    for cell in cells:
        parent[cell] = _top(parent, parent[np.uint32(parent[cell])])
        places[np.uint32(parent[cell])] += 1
    starts, hills = np.zeros(len(cells) + 1, np.int64), 0
    for cell in cells:
        if (places[cell] > 0) & (heights[cell] >= peak):
            starts[hills + 1], places[cell] = starts[hills] + places[cell], starts[hills]
            hills += 1
    out = np.empty(starts[hills], np.int64)
    for cell in cells:
        own = np.uint32(parent[cell])
        if heights[own] >= peak:
            out[places[own]] = cell
            places[own] += 1
    return out, starts[: hills + 1]


@numba.njit(cache=True, nogil=True)
def _top(parent: np.ndarray, cell: int) -> np.uint32:
    at = np.uint32(cell)
    while parent[at] != at:
        parent[at] = parent[np.uint32(parent[at])]
        at = np.uint32(parent[at])
    return np.uint32(at)
