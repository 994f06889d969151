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


@numba.njit(cache=True, nogil=True, fastmath=True)
def sum_bands(
    spectra: np.ndarray, first: np.ndarray, bounds: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Band power from `spectra` (real and imaginary parts interleaved) and sparse weights."""
    used = (first + np.diff(bounds)).max()
    power = np.empty(used, np.float32)
    for row in range(len(spectra)):
        parts = spectra[row]
        for k in range(used):
            power[k] = parts[2 * k] * parts[2 * k] + parts[2 * k + 1] * parts[2 * k + 1]
        for band in range(len(first)):
            total = np.float32(0)
            # Unsigned indices spare numba the check for negative ones.
            at, weight = np.uint64(first[band]), np.uint64(bounds[band])
            for k in range(np.uint64(bounds[band + 1] - bounds[band])):
                total += power[at + k] * weights[weight + k]
            out[row, band] = total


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
