"""Correlate a template with windows of a picture, letting its parts slip in time and pitch."""

from __future__ import annotations

import numba
import numpy as np

PART_ROWS, MOST_PARTS = 5, 12
"""Each part may lie a row and a bin off its neighbour, which covers a fifth in tempo."""
SHIFT, SHIFT_COST = 4, 0.015
"""The bins that a part may lie off the template's own, and the share that each of them costs."""
SHIFTS = 2 * SHIFT + 1
FLOOR = 0.7  # Added to the mean square of a contrast, so that faint flicker matches nothing well.


def parts_of(rows: int) -> int:
    return int(np.clip(rows // PART_ROWS, 1, MOST_PARTS))


def align(
    windows: np.ndarray, template: np.ndarray, low: int, high: int, play: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each window's best correlation, and the rows by which its first and last part then slip.

    `template` is as wide as the `windows` and lies in their middle, give or take `play` rows. Only
    its bins `low` up to `high` count, and they must leave `SHIFT` bins free on either side.
    """
    masked = np.zeros_like(template)
    masked[:, low:high] = template[:, low:high]
    return _align(windows, masked, low, high, parts_of(len(template)), play)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _align(
    windows: np.ndarray, template: np.ndarray, low: int, high: int, parts: int, play: int
) -> tuple[np.ndarray, np.ndarray]:
    (count, height, width), rows = windows.shape, len(template)
    middle, flat = parts // 2, template.ravel()
    reach, edges = play + middle, np.arange(parts + 1) * rows // parts
    norms = np.empty(parts, np.float32)
    for part in range(parts):
        norms[part] = np.sqrt(np.sum(template[edges[part] : edges[part + 1]] ** 2)) + 1e-6
    weights = np.sqrt(norms) / np.sum(np.sqrt(norms)) / norms  # A faint part has less to say.
    shares = (1 - SHIFT_COST * np.abs(np.arange(SHIFTS) - SHIFT)).astype(np.float32)
    scores, slips = np.empty(count, np.float32), np.empty((count, 2), np.int64)
    # A border of -inf stands for the places that a part may not take.
    table = np.full((parts, 2 * reach + 3, SHIFTS + 2), np.float32(-1e9))
    origins = np.empty((parts, 2 * reach + 3, SHIFTS + 2, 2), np.int64)
    energy, top = np.zeros(height + 1, np.float32), height // 2 - rows // 2
    for at in range(count):
        window = windows[at].ravel()
        for row in range(top - reach, top + rows + reach):
            values, total = window[row * width + low : row * width + high], np.float32(0)
            for i in range(len(values)):
                total += values[i] * values[i]
            energy[row + 1] = energy[row] + total
        for part in range(parts):
            first, stop, free = edges[part], edges[part + 1], play + abs(part - middle)
            piece = flat[first * width + low : (stop - 1) * width + high]
            floor = np.float32(FLOOR * (stop - first) * (high - low))
            for slip in range(-free, free + 1):
                row = top + first + slip
                heard = max(energy[row + stop - first] - energy[row], np.float32(0))
                scale = weights[part] / np.sqrt(heard + floor)
                below = _shifted_dots(window[row * width + low - SHIFT :], piece)
                dots = below[:SHIFT] + _shifted_dots(window[row * width + low :], piece)
                for shift in range(SHIFTS):
                    table[part, reach + 1 + slip, shift + 1] = dots[shift] * scale * shares[shift]
                    origins[part, reach + 1 + slip, shift + 1, 0] = slip
                    origins[part, reach + 1 + slip, shift + 1, 1] = slip
        for part in range(middle):
            _chain(table, origins, part, part + 1, 0, reach, play + middle - part - 1)
        for part in range(parts - 1, middle, -1):
            _chain(table, origins, part, part - 1, 1, reach, play + part - 1 - middle)
        scores[at] = -1e9
        for place in range(reach + 1 - play, reach + 2 + play):
            for shift in range(1, SHIFTS + 1):
                if table[middle, place, shift] > scores[at]:
                    scores[at] = table[middle, place, shift]
                    slips[at, 0] = origins[middle, place, shift, 0]
                    slips[at, 1] = origins[middle, place, shift, 1]
    return scores, slips


@numba.njit(cache=True, nogil=True, fastmath=True)
def _shifted_dots(window: np.ndarray, piece: np.ndarray) -> tuple[np.float32, ...]:
    """Five shifts in one pass, which reads the piece only once."""
    a = b = c = d = e = np.float32(0)
    for i in range(len(piece)):
        value = piece[i]
        a += value * window[i]
        b += value * window[i + 1]
        c += value * window[i + 2]
        d += value * window[i + 3]
        e += value * window[i + 4]
    return a, b, c, d, e


@numba.njit(cache=True, nogil=True)
def _chain(
    table: np.ndarray, origins: np.ndarray, outer: int, inner: int, end: int, reach: int, free: int
) -> None:
    """Add to each place of the `inner` part the best of the `outer` part's places beside it."""
    for place in range(reach + 1 - free, reach + 2 + free):
        for shift in range(1, SHIFTS + 1):
            row, column = place, shift
            for other in range(place - 1, place + 2):
                for beside in range(shift - 1, shift + 2):
                    if table[outer, other, beside] > table[outer, row, column]:
                        row, column = other, beside
            table[inner, place, shift] += table[outer, row, column]
            origins[inner, place, shift, end] = origins[outer, row, column, end]
