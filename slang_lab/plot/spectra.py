"""Spectrograms at the size of a picture, as levels in dB per hertz."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from ..audio import AudioFile, Source
from ..features.band import SLOW_RATE
from ..features.grid import MEL_KNEE
from ..features.stft import grouped_spectra, hann

STEP = 0.5  # The decibels in one step of a picture's bytes.
NOTHING = -300.0
DECODED_SAMPLES = 1 << 21  # The most that one picture reads.
SHORTEST_WINDOW, LONGEST_WINDOW = 32, 16_384
PROBES, LOSSY_PROBES = 400, 24
SIGNAL_CONTEXT = 400  # Samples. A heartbeat is judged with the one before it and the one after.
LEAST_RANGE, MOST_RANGE = 30, 75


class FrequencyAxis(NamedTuple):
    """A picture's frequency axis."""

    low: float
    high: float
    size: int
    mel: bool = False

    @property
    def frequencies(self) -> np.ndarray:
        """The middle of each row, the highest first."""
        places = (np.arange(self.size)[::-1] + 0.5) / self.size
        if not self.mel:
            return self.low + places * (self.high - self.low)
        low, high = self.low + MEL_KNEE, self.high + MEL_KNEE
        return low * (high / low) ** places - MEL_KNEE


def balanced_window(column_seconds: float, rows: FrequencyAxis, sample_rate: int) -> int:
    """The window, in samples, that blurs as many pixels across as it does up and down."""
    seconds = 1.5 * math.sqrt(column_seconds * rows.size / (rows.high - rows.low))
    samples = 2 ** round(math.log2(seconds * sample_rate))
    return min(max(samples, SHORTEST_WINDOW), LONGEST_WINDOW)


def spectrogram(
    source: Source, start: float, end: float, columns: int, rows: FrequencyAxis, window: int
) -> tuple[np.ndarray, np.ndarray]:
    """Levels of shape (rows, columns), and each column's lowest and highest sample (2, columns).

    Every sample counts: a column that is longer than a window is the mean of several.
    """
    first, stop = start * source.sample_rate, end * source.sample_rate
    # Close up, neighbouring windows are nearly the same, so a few are spread over the columns.
    measured = min(columns, math.ceil(16 * (stop - first) / window) + 1)
    each = math.ceil(1.5 * (stop - first) / measured / window)
    middles = first + (np.arange(measured * each) + 0.5) * (stop - first) / (measured * each)
    origin = math.floor(first) - window
    samples = _padded(source, origin, math.ceil(stop) + window)
    starts = np.rint(middles).astype(int) - window // 2 - origin
    levels = _levels(samples, starts, window, each, source.sample_rate, rows)
    bounds = (np.linspace(first, stop, columns + 1) - origin).astype(int)
    wave = [way.reduceat(samples, bounds)[:-1] for way in (np.minimum, np.maximum)]
    return stretched(levels, columns), np.array(wave)


def probed(
    source: Source, start: float, end: float, columns: int, rows: FrequencyAxis, share: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """As `spectrogram`, from evenly spread excerpts of a stretch that is too long to read.

    `share` is the part of a whole picture that this stretch takes up.
    """
    is_lossy = isinstance(source, AudioFile) and source.layout.is_lossy
    count = min(columns, math.ceil(share * (LOSSY_PROBES if is_lossy else PROBES)))
    window, each = 512, 4
    middles = (start + (np.arange(count) + 0.5) * (end - start) / count) * source.sample_rate
    firsts = np.clip(middles.astype(int), 0, max(source.length - each * window, 0))
    excerpts = np.zeros((count, each * window), np.float32)
    ranges = (range(first, first + each * window) for first in firsts.tolist())
    for row, excerpt in zip(excerpts, source.excerpts(ranges), strict=True):
        row[: len(excerpt)] = excerpt
    starts = np.arange(0, excerpts.size, window)
    levels = _levels(excerpts.ravel(), starts, window, each, source.sample_rate, rows)
    nearest = np.arange(columns) * count // columns
    return levels[:, nearest], np.array([excerpts.min(axis=1), excerpts.max(axis=1)])[:, nearest]


def stretched(levels: np.ndarray, columns: int) -> np.ndarray:
    """`levels` interpolated to more columns."""
    count = levels.shape[1]
    if count == columns:
        return levels
    places = np.clip((np.arange(columns) + 0.5) * count / columns - 0.5, 0, count - 1)
    left = places.astype(int)
    part = (places - left).astype(np.float32)
    return levels[:, left] * (1 - part) + levels[:, np.minimum(left + 1, count - 1)] * part


def picture(levels: np.ndarray) -> dict[str, Any]:
    """Levels as bytes, with the `floor` and `ceiling` that show sounds against their background.

    Byte `b` stands for `zero + b / 2` dB.
    """
    # The lowest rows often hold rumble, which would dim everything else.
    sample = levels[: len(levels) - len(levels) // 16 : 2, :: max(levels.shape[1] // 300, 1)]
    heard = sample[sample > NOTHING + 1]
    floor, ceiling = np.percentile(heard, [35, 99.9]) if heard.size else (-100, -40)
    floor = max(floor, ceiling - MOST_RANGE)
    ceiling = max(ceiling, floor + LEAST_RANGE)
    zero = round(ceiling) + 20 - 255 * STEP
    scaled = np.clip((levels - np.float32(zero)) * np.float32(1 / STEP) + 0.5, 0, 255)
    limits = {"floor": (floor - zero) / STEP, "ceiling": (ceiling - zero) / STEP}
    return {"levels": scaled.astype(np.uint8), "zero": zero, **limits}


def thumbnail(
    source: Source,
    start: float,
    end: float,
    shape: tuple[int, int],
    context: float | None = None,
    duration: float | None = None,
    band: Sequence[float] | None = None,
) -> dict[str, Any]:
    """A `picture` of a span and its context, with its `wave`. `inside` is where the span lies, from
    0 to 1. A slow signal `is_signal`, and is best judged by its wave."""
    length = max(end - start if duration is None else duration, 64 / source.sample_rate)
    is_signal = source.sample_rate < SLOW_RATE
    if context is None:
        context = max(length / 4, is_signal * min(SIGNAL_CONTEXT / source.sample_rate, 8 * length))
    first, last = start - context, start + length + context
    highest = source.sample_rate / 2
    low, high = band if band and band[0] < highest else (0, highest)
    rows, columns = FrequencyAxis(low, min(high, highest), shape[0]), shape[1]
    if (last - first) * source.sample_rate > DECODED_SAMPLES:
        levels, wave = probed(source, first, last, columns, rows)
    else:
        window = balanced_window((last - first) / columns, rows, source.sample_rate)
        levels, wave = spectrogram(source, first, last, columns, rows, window)
    inside = [min((each - first) / (last - first), 1) for each in (start, end)]
    place = {"start": first, "end": last, "low": rows.low, "high": rows.high, "inside": inside}
    edges = np.linspace(first, last, columns + 1)
    wave[:, (edges[:-1] < 0) | (edges[1:] > source.duration)] = np.nan
    return picture(levels) | place | {"wave": wave, "is_signal": is_signal}


def _padded(source: Source, first: int, stop: int) -> np.ndarray:
    samples = np.zeros(stop - first, np.float32)
    if stop > 0:
        found = source.read(max(first, 0), stop)
        samples[max(-first, 0) :][: len(found)] = found
    return samples


def _levels(
    samples: np.ndarray,
    starts: np.ndarray,
    window: int,
    each: int,
    sample_rate: int,
    rows: FrequencyAxis,
) -> np.ndarray:
    """The mean spectrum of every `each` consecutive windows among those at `starts`."""
    taper, size, weights = _analysis(window, sample_rate, rows)
    power = np.empty((len(starts), size // 2 + 1), np.float32)
    for group, spectra in grouped_spectra(samples, starts, taper, size):
        power[group] = spectra.real**2 + spectra.imag**2
    return decibels(weights @ power.reshape(-1, each, power.shape[1]).mean(axis=1).T)


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, np.float32(10 ** (NOTHING / 10))))


@lru_cache(maxsize=16)
def _analysis(window: int, sample_rate: int, rows: FrequencyAxis) -> tuple[np.ndarray, int, Any]:
    """The taper, the FFT's size, and the weights that take its bins to rows."""
    taper = hann(window)
    taper = (taper * np.sqrt(2 / (sample_rate * np.sum(taper**2)))).astype(np.float32)
    size = max(window, min(4 * window, 512))
    return taper, size, row_weights(np.fft.rfftfreq(size, 1 / sample_rate), rows)


def row_weights(frequencies: np.ndarray, rows: FrequencyAxis) -> Any:
    """A sparse matrix that averages or interpolates values at `frequencies` onto rows."""
    count, middles = len(frequencies), rows.frequencies
    places = np.interp(middles, frequencies, np.arange(count))
    reach = np.maximum(np.abs(np.gradient(places)) if rows.size > 1 else count, 1)
    near = np.floor(places)[:, None] + np.arange(-(most := math.ceil(np.max(reach))), most + 1)
    weights = np.maximum(1 - np.abs(near - places[:, None]) / np.reshape(reach, (-1, 1)), 0)
    weights *= (near >= 0) & (near < count)
    weights /= weights.sum(axis=1, keepdims=True)
    below, above = 2 * frequencies[[0, -1]] - frequencies[[1, -2]]
    weights[(middles < below) | (middles > above)] = 0
    row, column = weights.nonzero()
    entries = (weights[row, column].astype(np.float32), (row, near[row, column].astype(int)))
    return scipy.sparse.csr_array(entries, shape=(rows.size, count))
