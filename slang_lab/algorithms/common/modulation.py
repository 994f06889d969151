"""How a picture ripples in time and in frequency, zone by zone: whistles, sweeps, trills, buzzes.

These are the energies of two-dimensional Gabor filters. They are whole numbers, so their sums are
exact, and a stretch is described alike whatever block it came in.
"""

from __future__ import annotations

from functools import cache

import numba
import numpy as np

RATES, SCALES = (0.0, 0.06, 0.14, 0.33), (0.0, 0.05, 0.12, 0.3)
"""Cycles per frame and per bin. Fewer named calls worse, and more named them no better."""
REACH, BINS = 7, 12
"""The frames and the bins on either side that a filter covers."""
BANDWIDTH = 0.4  # Of a filter's own frequency.
ZONE, STEP = 8, 2  # Bins in a zone, and from one filter to the next.
COMPRESSION = 0.75  # Loud and faint renditions then differ less.
CHANNELS = len(RATES) + (len(SCALES) - 1) * (2 * len(RATES) - 1)
ENERGY_STEPS, ROWS_AT_ONCE = 1 << 16, 128
FAINT_EVENT, FAINT_AROUND = 0.015, 0.003
"""Floors for the energy of one sound, and of a stretch that is mostly pauses."""
LEVEL = 0.6  # The share of a zone's loudness that is taken off, to leave its kind of ripple.


class Modulation:
    """Of a picture that has `REACH` more rows at either end than will be asked about."""

    def __init__(self, picture: np.ndarray) -> None:
        columns = np.pad(picture.T ** np.float32(COMPRESSION), [(BINS, BINS), (0, 0)])
        filters = _filters(SCALES, BINS), _filters(RATES, REACH)
        self._totals = _totals(np.ascontiguousarray(columns), *filters)

    def __call__(self, stretches: np.ndarray, floor: float) -> np.ndarray:
        """A row for each (first, stop) row of the picture. Energies under `floor` count little."""
        first, stop = (stretches - REACH).T
        totals = (self._totals[..., stop] - self._totals[..., first]).transpose(2, 0, 1).copy()
        logs = np.log(totals / (ENERGY_STEPS * (stop - first))[:, None, None] + floor)
        return (logs - LEVEL * logs.mean(axis=1, keepdims=True)).reshape(len(logs), -1)


@cache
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


@numba.njit(cache=True, nogil=True)
def _totals(columns: np.ndarray, in_pitch: np.ndarray, in_time: np.ndarray) -> np.ndarray:
    """Running totals, of shape (channels, zones, rows + 1), from a picture on its side."""
    count, zones = columns.shape[1] - 2 * REACH, (len(columns) - 2 * BINS) // ZONE
    totals = np.zeros((CHANNELS, zones, count + 1), np.int64)
    rippled = np.empty((len(in_pitch), ROWS_AT_ONCE + 2 * REACH), np.float32)
    both = np.zeros((len(in_time) + 1, len(in_pitch) + 1, ROWS_AT_ONCE), np.float32)
    energies = np.empty((CHANNELS, ROWS_AT_ONCE), np.float32)
    for first in range(0, count, ROWS_AT_ONCE):
        rows = min(ROWS_AT_ONCE, count - first)
        for zone in range(zones):
            energies[:] = 0
            for place in range(zone * ZONE, (zone + 1) * ZONE, STEP):
                for scale in range(len(in_pitch)):
                    target = rippled[scale, : rows + 2 * REACH]
                    target[:] = 0
                    for tap in range(2 * BINS + 1):
                        weight, source = in_pitch[scale, tap], columns[place + tap, first:]
                        for i in range(len(target)):
                            target[i] += weight * source[i]
                    for rate in range(len(in_time)):
                        _correlate(target, in_time[rate], both[rate + 1, scale + 1, :rows])
                _add_energies(both, energies)
            for channel in range(CHANNELS):
                running, added = totals[channel, zone, first:], energies[channel]
                for i in range(rows):
                    steps = np.int64(added[i] * np.float32(ENERGY_STEPS * STEP / ZONE))
                    running[i + 1] = running[i] + steps
    return totals


@numba.njit(cache=True, nogil=True)
def _correlate(values: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        total = np.float32(0)
        for tap in range(2 * REACH + 1):
            total += weights[tap] * values[np.uint64(i + tap)]
        out[i] = total


@numba.njit(cache=True, nogil=True)
def _add_energies(both: np.ndarray, energies: np.ndarray) -> None:
    """On each axis of `both` lie zeros, which are the sine of frequency 0, and then the filters.
    A rate and a scale above 0 have two channels: a falling sweep and a rising one."""
    channel = 0
    for rate in range(len(RATES)):
        for scale in range(len(SCALES)):
            cosine, sine = both[max(2 * rate, 1)], both[2 * rate + (rate > 0)]
            even, odd = max(2 * scale, 1), 2 * scale + (scale > 0)
            a, b, c, d = cosine[even], cosine[odd], sine[even], sine[odd]
            for turn in range(2 if rate and scale else 1):
                sign, energy = np.float32(1 - 2 * turn), energies[channel]
                for i in range(len(energy)):
                    real, imaginary = a[i] - sign * d[i], b[i] + sign * c[i]
                    energy[i] += real * real + imaginary * imaginary
                channel += 1
