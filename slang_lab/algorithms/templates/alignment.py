"""Correlate a template with windows of a picture, letting its parts slip in time and pitch."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numba
import numpy as np

PART_ROWS, MOST_PARTS = 5, 12
"""Each part may lie a row and a bin off its neighbour, which covers a fifth in tempo."""
SHIFT, SHIFT_COST = 4, 0.015
"""The bins that a part may lie off the template's own, and the share that each of them costs."""
SHIFTS = 2 * SHIFT + 1
SHARES = (1 - SHIFT_COST * np.abs(np.arange(SHIFTS) - SHIFT)).astype(np.float32)
FLOOR = 0.7  # Added to the mean square of a contrast, so that faint flicker matches nothing well.
LANES = 16

Aligner = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def parts_of(rows: int) -> int:
    return int(min(max(rows // PART_ROWS, 1), MOST_PARTS))


def aligner(template: np.ndarray, low: int, high: int, play: int) -> Aligner:
    """A function that gives each window's best correlation, and the rows by which its first and
    last part then slip.

    `template` is as wide as the windows and lies in their middle, give or take `play` rows. Only
    its bins `low` up to `high` count, and they must leave `SHIFT` bins free on either side. The
    windows have three rows more at their end than any part can reach.
    """
    parts, width = parts_of(len(template)), template.shape[1]
    edges = np.arange(parts + 1) * len(template) // parts
    masked = np.zeros_like(template)
    masked[:, low:high] = template[:, low:high]
    # Each part is one run of values, padded so that a vectorised loop leaves no remainder.
    pieces = np.zeros((parts, -(-np.diff(edges).max() * width // LANES) * LANES), np.float32)
    for piece, (first, stop) in zip(pieces, pairwise(edges), strict=True):
        values = masked[first:stop].ravel()[low:]
        piece[: len(values)] = values
    norms = np.linalg.norm(pieces, axis=1) + np.float32(1e-6)
    weights = np.sqrt(norms) / np.sqrt(norms).sum() / norms  # A faint part has less to say.
    return partial(_align, pieces, weights, edges, low, high, play)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _align(
    pieces: np.ndarray,
    weights: np.ndarray,
    edges: np.ndarray,
    low: int,
    high: int,
    play: int,
    windows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    (count, height, width), parts = windows.shape, len(pieces)
    middle, top = parts // 2, height // 2 - edges[-1] // 2
    centre = play + middle + 1
    scores, slips = np.empty(count, np.float32), np.empty((count, 2), np.int64)
    # By part, slip and shift. A border of -inf stands for the places that a part may not take.
    table = np.full((parts, 2 * centre + 1, SHIFTS + 2), np.float32(-1e9))
    # In float32, a difference of these totals would depend on the first rows, and so on the
    # window that lay before this one when their contrasts were taken.
    energy, spare = np.zeros(height + 1), np.empty(SHIFTS + 2, np.float32)
    for at in range(count):
        window = windows[at].ravel()
        for row in range(height):
            values, total = window[row * width + low : row * width + high], np.float32(0)
            for i in range(len(values)):
                total += values[i] * values[i]
            energy[row + 1] = energy[row] + total
        for part in range(parts):
            rows, free = edges[part + 1] - edges[part], play + abs(part - middle)
            piece, floor = pieces[part], np.float32(FLOOR * rows * (high - low))
            for slip in range(-free, free + 1):
                row = top + edges[part] + slip
                heard = np.float32(max(energy[row + rows] - energy[row], 0))
                scale, target = weights[part] / np.sqrt(heard + floor), table[part, centre + slip]
                dots = _shifted_dots(window[row * width + low - SHIFT :], piece)
                for shift in range(SHIFTS):
                    target[shift + 1] = dots[shift] * scale * SHARES[shift]
        for part in range(middle):
            _chain(table[part], table[part + 1], play + middle - part - 1, spare)
        for part in range(parts - 1, middle, -1):
            _chain(table[part], table[part - 1], play + part - 1 - middle, spare)
        best = _best(table[middle], centre, SHIFT + 1, play, SHIFT)
        scores[at], first, last = table[middle][best], best, best
        for part in range(middle - 1, -1, -1):
            first = _best(table[part], first[0], first[1], 1, 1)
        for part in range(middle + 1, parts):
            last = _best(table[part], last[0], last[1], 1, 1)
        slips[at, 0], slips[at, 1] = first[0] - centre, last[0] - centre
    return scores, slips


@numba.njit(cache=True, nogil=True, fastmath=True, inline="always")
def _shifted_dots(window: np.ndarray, piece: np.ndarray) -> tuple[np.float32, ...]:
    """All nine shifts in one pass, which reads the piece only once."""
    a = b = c = d = e = f = g = h = k = np.float32(0)
    for i in range(len(piece)):
        value = piece[i]
        a += value * window[i]
        b += value * window[i + 1]
        c += value * window[i + 2]
        d += value * window[i + 3]
        e += value * window[i + 4]
        f += value * window[i + 5]
        g += value * window[i + 6]
        h += value * window[i + 7]
        k += value * window[i + 8]
    return a, b, c, d, e, f, g, h, k


@numba.njit(cache=True, nogil=True, fastmath=True, inline="always")
def _chain(outer: np.ndarray, inner: np.ndarray, free: int, spare: np.ndarray) -> None:
    """Add to each place of the `inner` part the best of the `outer` part's places beside it."""
    centre = len(inner) // 2
    for row in range(centre - free, centre + free + 1):
        before, here, after, target = outer[row - 1], outer[row], outer[row + 1], inner[row]
        for i in range(SHIFTS + 2):
            spare[i] = max(before[i], here[i], after[i])
        for i in range(SHIFTS):
            target[i + 1] += max(spare[i], spare[i + 1], spare[i + 2])


@numba.njit(cache=True, nogil=True)
def _best(table: np.ndarray, row: int, column: int, rows: int, columns: int) -> tuple[int, int]:
    """The place of the highest value up to `rows` and `columns` away."""
    best = row, column
    for other in range(row - rows, row + rows + 1):
        for beside in range(column - columns, column + columns + 1):
            if table[other, beside] > table[best]:
                best = other, beside
    return best
