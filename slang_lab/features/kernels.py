"""The tight loops of feature extraction. A row's result never depends on its place in a block."""

from __future__ import annotations

import numba
import numpy as np


@numba.njit(cache=True, nogil=True, fastmath=True)
def cut_windows(
    samples: np.ndarray, starts: np.ndarray, taper: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` with tapered windows, less their mean, so that an offset is not a sound."""
    width = len(taper)
    for row in range(len(starts)):
        window, target = samples[starts[row] : starts[row] + width], out[row]
        base, total = window[0], np.float32(0)
        for i in range(width):
            total += window[i] - base
        mean = base + total / np.float32(width)
        for i in range(width):
            target[i] = (window[i] - mean) * taper[i]


@numba.njit(cache=True, nogil=True)
def bin_power(halves: np.ndarray, places: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Four times the power of the first bins, with a column per window.

    `halves` has the spectra of the windows' even samples plus i times those of their odd ones,
    with real and imaginary parts interleaved. `places` has the row of each bin and of its mirror
    image, and `turns` delays the odd samples by one.
    """
    power = np.empty((len(places), halves.shape[1] // 2), np.float32)
    for k in range(len(power)):
        here, mirror, target = halves[places[k, 0]], halves[places[k, 1]], power[k]
        cosine, sine = turns[k].real, turns[k].imag
        for i in range(len(here) // 2):
            a, b, c, d = here[2 * i], here[2 * i + 1], mirror[2 * i], mirror[2 * i + 1]
            real = (a + c) + (cosine * (b + d) + sine * (c - a))
            imaginary = (b - d) + (cosine * (c - a) - sine * (b + d))
            target[i] = real * real + imaginary * imaginary
    return power


@numba.njit(cache=True, nogil=True)
def sum_bands(
    power: np.ndarray, first: np.ndarray, bounds: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Fill a row of `out` for each column of `power`, by sparse weights."""
    total = np.zeros(len(out), np.float32)
    for band in range(len(first)):
        for k in range(bounds[band + 1] - bounds[band]):
            # Unsigned indices spare numba the check for negative ones.
            weight, source = weights[bounds[band] + k], np.uint64(first[band] + k)
            for i in range(len(total)):
                total[i] += weight * power[source, i]
        for i in range(len(total)):
            out[i, band], total[i] = total[i], 0


@numba.njit(cache=True, nogil=True)
def filter_in_time(rows: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Each column through each row of centred `taps`, side by side. Past the ends lie zeros."""
    count, width = rows.shape
    flat, reach = rows.ravel(), taps.shape[1] // 2
    out, total = np.empty((count, len(taps) * width), np.float32), np.empty_like(flat)
    for which in range(len(taps)):
        total[:] = 0
        for tap in range(taps.shape[1]):
            weight, offset = taps[which, tap], (tap - reach) * width
            source, target = flat[max(offset, 0) :], total[max(-offset, 0) :]
            if weight != 0:
                for i in range(min(len(source), len(target))):
                    target[i] += weight * source[i]
        for row in range(count):
            source, target = total[row * width :], out[row, which * width :]
            for i in range(width):
                target[i] = source[i]
    return out


@numba.njit(cache=True, nogil=True)
def group_means(rows: np.ndarray, groups: int) -> np.ndarray:
    """The mean of each of `groups` equal runs of columns."""
    flat, size = rows.ravel(), np.uint64(rows.shape[1] // groups)
    out = np.empty(len(rows) * groups, np.float32)
    for group in range(np.uint64(len(out))):
        total = np.float32(0)
        for i in range(size):
            total += flat[group * size + i]
        out[group] = total / np.float32(size)
    return out.reshape(len(rows), groups)


@numba.njit(cache=True, nogil=True)
def steps(rows: np.ndarray) -> np.ndarray:
    """The size of each value's step from the row before, beside its step from the next column."""
    count, width = rows.shape
    out = np.empty((count, 2 * width), np.float32)
    for row in range(count):
        here, before, target = rows[row], rows[max(row - 1, 0)], out[row]
        for i in range(width):
            target[i] = abs(here[i] - before[i])
        for i in range(width - 1):
            target[width + i] = abs(here[i + 1] - here[i])
        target[-1] = target[-2]
    return out
