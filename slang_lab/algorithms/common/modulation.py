"""How a picture ripples in time and in frequency, zone by zone: whistles, sweeps, trills, buzzes.

These are the energies of two-dimensional Gabor filters. They are whole numbers, so their sums are
exact, and a stretch is described alike whatever block it came in.
"""

from __future__ import annotations

import numba
import numpy as np

RATES, SCALES = (0.0, 0.06, 0.14, 0.33), (0.0, 0.05, 0.12, 0.3)
"""Cycles per frame and per bin. Fewer named calls worse, and more named them no better."""
REACH, BINS = 7, 12
"""The frames and the bins on either side that a filter covers."""
BANDWIDTH = 0.4  # Of a filter's own frequency.
ZONE, STEP = 8, 2  # Bins in a zone, and from one filter to the next.
COMPRESSION = 0.75  # Loud and faint renditions then differ less.
ENERGY_STEPS = 1 << 16
FAINT_EVENT, FAINT_AROUND = 0.015, 0.003
"""Floors for the energy of one sound, and of a stretch that is mostly pauses."""
LEVEL = 0.6  # The share of a zone's loudness that is taken off, to leave its kind of ripple.


class Modulation:
    """Of a picture that has `REACH` more rows at either end than will be asked about."""

    def __init__(self, picture: np.ndarray) -> None:
        columns = np.pad(picture.T ** np.float32(COMPRESSION), [(BINS, BINS), (0, 0)])
        rippled = _filtered(np.ascontiguousarray(columns), _filters(SCALES, BINS), STEP)
        rows = np.ascontiguousarray(rippled.transpose(2, 1, 0))
        self._totals = _totals(rows, _filters(RATES, REACH))

    def __call__(self, stretches: np.ndarray, floor: float) -> np.ndarray:
        """A row for each (first, stop) row of the picture. Energies under `floor` count little."""
        first, stop = (stretches - REACH).T
        totals = self._totals[stop] - self._totals[first]
        logs = np.log(totals / (ENERGY_STEPS * (stop - first))[:, None, None] + floor)
        return (logs - LEVEL * logs.mean(axis=1, keepdims=True)).reshape(len(logs), -1)


def _filters(frequencies: tuple[float, ...], half: int) -> np.ndarray:
    """A smoothing window, and then a cosine and a sine for each frequency above 0."""
    at, filters = np.arange(-half, half + 1), []
    for each in frequencies:
        window = np.exp(-2 * (np.pi * BANDWIDTH * max(each, frequencies[1]) * at) ** 2)
        window *= np.sqrt(np.cos(np.pi * at / (2 * half + 2)))
        window /= window.sum()
        wave = np.exp(2j * np.pi * each * at)
        wave = window * (wave - window @ wave)
        filters += [wave.real, wave.imag] if each else [window]
    return np.array(filters, np.float32)


@numba.njit(cache=True, nogil=True, inline="always")
def _apply(filters: np.ndarray, rows: np.ndarray, first: int, out: np.ndarray) -> None:
    out[:] = 0
    for at in range(len(filters)):
        target = out[at]
        for tap in range(filters.shape[1]):
            weight, source = filters[at, tap], rows[first + tap]
            for i in range(len(target)):
                target[i] += weight * source[i]


@numba.njit(cache=True, nogil=True)
def _filtered(rows: np.ndarray, filters: np.ndarray, step: int) -> np.ndarray:
    """Shape (rows / step, filters, columns), less the rows that the filters overhang."""
    count = (len(rows) - filters.shape[1] + 1) // step
    out = np.empty((count, len(filters), rows.shape[1]), np.float32)
    for row in range(count):
        _apply(filters, rows, row * step, out[row])
    return out


@numba.njit(cache=True, nogil=True)
def _totals(rippled: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """Running totals, of shape (rows + 1, channels, zones).

    A rate and a scale that are both above 0 have two channels: a falling sweep and a rising one.
    """
    (count, kinds, places), rates, scales = rippled.shape, len(RATES), len(SCALES)
    count, per_zone = count - 2 * REACH, ZONE // STEP
    channels = rates + (scales - 1) * (2 * rates - 1)
    totals = np.zeros((count + 1, channels, places // per_zone), np.int64)
    flat, energy = rippled.reshape(len(rippled), -1), np.empty(places, np.float32)
    both, nothing = (
        np.empty((len(filters), kinds * places), np.float32),
        np.zeros(places, np.float32),
    )
    parts = both.reshape(len(filters), kinds, places)
    for row in range(count):
        _apply(filters, flat, row, both)
        channel = 0
        for rate in range(rates):
            for scale in range(scales):
                cosine, sine = parts[max(2 * rate - 1, 0)], parts[2 * rate]
                a, b = cosine[max(2 * scale - 1, 0)], cosine[2 * scale] if scale else nothing
                c = sine[max(2 * scale - 1, 0)] if rate else nothing
                d = sine[2 * scale] if rate and scale else nothing
                for turn in range(2 if rate and scale else 1):
                    sign = np.float32(1 - 2 * turn)
                    for i in range(places):
                        real, imaginary = a[i] - sign * d[i], b[i] + sign * c[i]
                        energy[i] = real * real + imaginary * imaginary
                    for zone in range(totals.shape[2]):
                        total = np.float32(0)
                        for i in range(per_zone):
                            total += energy[np.uint64(zone * per_zone + i)]
                        steps = np.int64(total * np.float32(ENERGY_STEPS / per_zone))
                        totals[row + 1, channel, zone] = totals[row, channel, zone] + steps
                    channel += 1
    return totals
