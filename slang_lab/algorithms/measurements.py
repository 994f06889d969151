"""Measure a sound from its samples, inside a box in time and frequency."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.fft

from ..audio import Source
from ..features import Grid
from ..features.stft import grouped_spectra, hann
from .events.scales import finer

FEWEST_WINDOWS, FEWEST_SAMPLES = 3, 8  # Windows that fit in a box, and samples in a window.
BAND_BINS = 16  # A narrow box gets a window that resolves this many bins in it.
FINE_WINDOWS, LONGEST_WINDOW = 32, 4
"""A long box is cut into this many windows, of up to this many times the usual length."""
CONTEXT_WINDOWS = 12  # On either side of a box, from which its background is judged.
QUIET_SHARE = 0.25  # The background is this quantile of them, so that neighbours do not count.
CLEAR_RISE, RISE_SHARE, SURE_RISE = 8.0, 0.1, 30.0
"""Ratios of power. Without a band, a sound that rises clearly is measured where it rises by this
share of its most, or surely. A gust of rumble could otherwise outweigh a far call."""
RIDGE_SHARE = 0.03  # The contour is the frames within 15 dB of the peak.
CYCLES, CYCLE_SAMPLES = 48, 1024
"""The fundamental is sought in this many cycles of the peak, which are resampled to one length."""
PERIODIC = 0.8  # The least correlation of a sound that has a fundamental with its next cycle.
SAMPLES_AT_ONCE, LONGEST_SAMPLES = 1 << 20, 1 << 15  # That are held, and in one window.
TINY = 1e-30

COLUMNS = (
    *("peak_frequency", "start_frequency", "end_frequency", "frequency_5", "frequency_95"),
    *("bandwidth", "slope", "time_5", "time_95", "level", "snr", "fundamental"),
)


class _SampleBox(NamedTuple):
    """In samples, and in hertz. An end of the band that is not stated is NaN."""

    first: int
    stop: int
    low: float
    high: float
    window: int

    @property
    def surroundings(self) -> range:
        margin = (CONTEXT_WINDOWS + 1) * self.window
        return range(max(self.first - margin, 0), self.stop + margin)


SampleReader = Callable[[int, int], np.ndarray]
"""The samples from a first up to a stop, with zeros beyond the recording."""


def measure_boxes(source: Source, boxes: np.ndarray, grid: Grid) -> np.ndarray:
    """A row of `COLUMNS` for each start, end, low and high. NaN stands for an end of `grid`'s band.

    Boxes are read quickest in order of their starts.
    """
    usual = finer(grid).window
    placed = [_placed(source, usual, *each) for each in boxes.tolist()]
    is_short = [len(each.surroundings) <= SAMPLES_AT_ONCE for each in placed]
    ranges = [
        each.surroundings if s else range(0) for each, s in zip(placed, is_short, strict=True)
    ]
    rows, cycles = (
        np.full((len(boxes), len(COLUMNS)), np.nan),
        np.zeros((len(boxes), CYCLE_SAMPLES)),
    )
    for at, samples in enumerate(source.excerpts(ranges)):
        read = _reader(source, ranges[at].start, samples if is_short[at] else None)
        if measured := _measured(read, source, placed[at], grid):
            rows[at], cycles[at] = measured
    rows[:, -1] *= _repeats(cycles)
    return rows


def _placed(
    source: Source, usual: float, start: float, end: float, low: float, high: float
) -> _SampleBox:
    rate = source.sample_rate
    first, stop = (min(max(round(each * rate), 0), source.length) for each in (start, end))
    seconds = min(max(usual, (stop - first) / rate / FINE_WINDOWS), LONGEST_WINDOW * usual)
    if high > low:
        seconds = max(seconds, BAND_BINS / (high - low))
    window = min(seconds * rate, (stop - first) / FEWEST_WINDOWS, LONGEST_SAMPLES)
    return _SampleBox(
        first,
        stop,
        low,
        high,
        4 * scipy.fft.next_fast_len(int(max(window, FEWEST_SAMPLES) / 4), real=True),
    )


def _reader(source: Source, origin: int, held: np.ndarray | None) -> SampleReader:
    def read(first: int, stop: int) -> np.ndarray:
        since, out = max(first, 0), np.zeros(stop - first, np.float32)
        samples = source.read(since, stop) if held is None else held[since - origin : stop - origin]
        out[since - first :][: len(samples)] = samples
        return out

    return read


@lru_cache(maxsize=256)
def _taper(width: int) -> np.ndarray:
    """Scaled so that the bins of a spectrum add up to the mean square of the samples."""
    return (hann(width) * np.sqrt(2 / (width * np.sum(hann(width) ** 2)))).astype(np.float32)


def _powers(read: SampleReader, starts: np.ndarray, width: int) -> Iterator[np.ndarray]:
    """The power spectra of the windows at the rising `starts`, a few at a time."""
    step = SAMPLES_AT_ONCE // width
    for at in range(0, len(starts), step):
        some = starts[at : at + step]
        samples = read(int(some[0]), int(some[-1]) + width)
        for _, spectra in grouped_spectra(samples, some - some[0], _taper(width), width):
            yield spectra.real**2 + spectra.imag**2


def _background(read: SampleReader, length: int, box: _SampleBox) -> np.ndarray:
    """The mean power in each bin around the box. It is NaN if the box fills its recording."""
    steps = box.window * np.arange(CONTEXT_WINDOWS)
    sides = box.first - box.window - steps[::-1], box.stop + steps
    rows = [
        power
        for starts in sides
        for power in _powers(
            read, starts[(starts >= 0) & (starts + box.window <= length)], box.window
        )
    ]
    if sum(map(len, rows)) < 1 / QUIET_SHARE:
        return np.full(box.window // 2 + 1, np.nan)
    ordered = np.sort(np.concatenate(rows), axis=0)
    rank = int(QUIET_SHARE * len(ordered))
    # The power of noise in a bin is exponential, so this is what its mean is to that rank.
    return ordered[rank] / np.sum(1 / (len(ordered) - np.arange(rank + 1)))


def _rising(spectrum: np.ndarray, noise: np.ndarray) -> slice:
    """The bins of a sound that has no stated band."""
    spread = np.ones(min(5, len(noise)))
    rise = np.convolve(spectrum, spread, "same") / (np.convolve(noise, spread, "same") + TINY)
    if not rise.max() >= CLEAR_RISE:
        return slice(0, len(spectrum))
    bins = np.flatnonzero(rise >= min(max(RISE_SHARE * rise.max(), CLEAR_RISE / 2), SURE_RISE))
    return slice(bins[0], bins[-1] + 1)


def _measured(
    read: SampleReader, source: Source, box: _SampleBox, grid: Grid
) -> tuple[list[float], np.ndarray] | None:
    """The row, with the excerpt's own frequency for the fundamental, and that excerpt."""
    rate, width, length = source.sample_rate, box.window, box.stop - box.first
    low = box.low if box.low >= 0 else grid.low * (not box.high <= grid.low)
    high = min(box.high if box.high >= 0 else np.inf if low >= grid.high else grid.high, rate / 2)
    if length < FEWEST_SAMPLES or low > high:
        return None
    step, count = (
        rate / width,
        -(-4 * length // width) if length < 64 * width else 2 * length // width,
    )
    edges = np.linspace(box.first, box.stop, count + 1)
    starts = ((edges[:-1] + edges[1:] - width) / 2).astype(int)
    held = list(_powers(read, starts, width)) if length <= SAMPLES_AT_ONCE else None
    noise = _background(read, source.length, box)
    band = slice(round(low / step), round(high / step) + 1)
    if not (box.low >= 0 or box.high >= 0):
        sums = [each.sum(axis=0) for each in held or _powers(read, starts, width)]
        own = _rising(np.sum(sums, axis=0)[band] / count, noise[band])
        band = slice(band.start + own.start, band.start + own.stop)
    parts = [_frames(each, band) for each in held or _powers(read, starts, width)]
    energy, tops, ridge = (np.concatenate([each[at] for each in parts]) for at in range(3))
    if not energy.sum() > TINY:
        return None
    spectrum, ridge = np.sum([each[3] for each in parts], axis=0), np.clip(ridge * step, low, high)
    borders = np.clip((np.arange(band.start, band.stop + 1) - 0.5) * step, low, high)
    bottom, top = _percentiles(spectrum, borders)
    contour, loudest = np.flatnonzero(tops >= RIDGE_SHARE * tops.max()), tops.argmax()
    power, peak = float(energy.mean()), float(ridge[loudest])
    span = int(min(CYCLES * rate / max(peak, step), length, SAMPLES_AT_ONCE))
    first = min(max(starts[loudest] + (width - span) // 2, box.first), box.stop - span)
    row = [
        *(peak, ridge[contour[0]], ridge[contour[-1]], bottom, top, top - bottom),
        _slope(starts[contour] / rate, ridge[contour], tops[contour]),
        *_percentiles(energy, edges / rate),
        10 * np.log10(power),
        10 * np.log10(power / (noise[band].sum() + 1e-12 * power)),
        rate / span,
    ]
    return row, _resampled(read(first, first + span), *borders[[0, -1]] * span / rate)


def _frames(power: np.ndarray, band: slice) -> tuple[np.ndarray, ...]:
    """Within `band`: each frame's energy, its peak and where that lies, and their sum."""
    inside, rows = power[:, band], np.arange(len(power))[:, None]
    bins = band.start + inside.argmax(axis=1)
    near = power[rows, np.clip(bins[:, None] + [-1, 0, 1], 0, power.shape[1] - 1)]
    before, here, after = np.log(near.T + np.float32(TINY))
    shift = (after - before) / (2 * np.maximum(2 * here - before - after, 1e-6))
    return inside.sum(axis=1), near[:, 1], bins + shift.clip(-0.5, 0.5), inside.sum(axis=0)


def _percentiles(energy: np.ndarray, borders: np.ndarray) -> np.ndarray:
    """Where 5% and 95% of the energy have passed."""
    passed = np.concatenate([[0], np.cumsum(energy, dtype=float)])
    return np.interp([0.05 * passed[-1], 0.95 * passed[-1]], passed, borders)


def _slope(seconds: np.ndarray, hertz: np.ndarray, weights: np.ndarray) -> float:
    centred = seconds - weights @ seconds / weights.sum(dtype=float)
    return (weights * centred) @ hertz / (weights @ centred**2) if len(seconds) > 1 else np.nan


def _resampled(samples: np.ndarray, low: float, high: float) -> np.ndarray:
    """Only what makes from `low` to `high` cycles in `samples`, at a fixed length and level."""
    spectrum = scipy.fft.rfft(samples)[: min(int(high) + 2, CYCLE_SAMPLES // 4)]
    spectrum[: max(int(low), 1)] = 0
    return scipy.fft.irfft(
        spectrum / (np.abs(spectrum).max() + TINY), CYCLE_SAMPLES, norm="forward"
    )


def _repeats(cycles: np.ndarray) -> np.ndarray:
    """How often each row repeats itself within its length, or NaN if it does not."""
    from librosa import yin

    size = CYCLE_SAMPLES
    found = yin(cycles, fmin=3, fmax=size / 8, sr=size, frame_length=size, center=False)[:, 0]
    later = np.arange(size // 2) + np.rint(size / found).astype(int)[:, None]
    one, other = cycles[:, : size // 2], np.take_along_axis(cycles, later, axis=1)
    norms = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    return np.where((one * other).sum(axis=1) > PERIODIC * norms, found, np.nan)
