"""A detector's own alphabets, which describe what stands out from the recent background.

Stored detectors depend on these numbers: a changed definition needs a new name.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import cast

import numba
import numpy as np
from numpy.typing import ArrayLike

from ...audio import Source, as_samples
from ...audio.sound import checked_rate
from ...features import FEATURIZERS, Chunker, Featurizer, Frames, chunk, descriptors
from ...features.grid import COARSE_BANDS
from ...features.kernels import filter_in_time, group_means
from ...snips import Codebook, Snipper, Snips
from ...snips.snipper import LEVEL_TYPE
from .stages import Surroundings

BLOCK, BLOCKS = 16, 16
MEMORY = BLOCK * BLOCKS
"""The background is each band's lower quartile over this many past frames."""
CONTEXT = FEATURIZERS["texture"].context
DEEPEST = np.float32(1e-5)  # A quieter background, such as digital silence, counts as this quiet.
TINY = np.float32(1e-30)
SMOOTH = np.full((1, 5), 0.2, np.float32)


class Spectra:
    """Levels in dB, with the attributes of `Frames` that the built-in descriptors read."""

    def __init__(self, power: np.ndarray) -> None:
        self.log_mel = np.log(power, out=power)
        self.log_mel *= np.float32(10 / np.log(10))
        self.coarse = group_means(self.log_mel, COARSE_BANDS)

    def described(self, descriptor: Callable[[Frames], np.ndarray]) -> np.ndarray:
        return descriptor(cast(Frames, self))


class Foreground:
    """Three views of band powers over a background. None of them changes with the gain."""

    whole: Spectra
    """The sound as it is."""
    above: Spectra
    """Relative to the background."""
    alone: Spectra
    """With the background taken out."""

    def __init__(self, mel: np.ndarray, background: np.ndarray) -> None:
        total, *views = _views(mel, background)
        self.level = 10 * np.log10(total)
        self.whole, self.above, self.alone = map(Spectra, views)


def _rise(sound: Foreground) -> np.ndarray:
    groups = 2 * COARSE_BANDS if sound.above.log_mel.shape[1] % 16 == 0 else COARSE_BANDS
    return np.sqrt(group_means(sound.above.log_mel, groups))


def _partials(sound: Foreground) -> np.ndarray:
    """How strong the peaks along frequency are, and how fast they move."""
    peaks, moves = _peaks(sound.above.log_mel)
    both = np.hstack([group_means(peaks, COARSE_BANDS), group_means(moves, COARSE_BANDS)])
    return np.log(filter_in_time(both, SMOOTH) + np.float32(1))


ALPHABETS: dict[str, Callable[[Foreground], np.ndarray]] = {
    "voice": lambda sound: sound.alone.described(descriptors.timbre),
    "mixture": lambda sound: sound.whole.described(descriptors.timbre),
    "rise": _rise,
    "motion": lambda sound: sound.above.described(descriptors.flutter),
    "grain": lambda sound: sound.alone.described(descriptors.texture),
    "partials": _partials,
}


def _over_own_background(name: str) -> Featurizer:
    def describe(frames: Frames) -> np.ndarray:
        return ALPHABETS[name](Foreground(frames.mel, background(frames.mel)))

    return Featurizer(name, describe, CONTEXT)


OWN_FEATURIZERS = [_over_own_background(name) for name in ALPHABETS]


class ForegroundSnipper(Snipper):
    """A snipper that carries the background from block to block."""

    def __init__(self, codebooks: Sequence[Codebook]) -> None:
        super().__init__(codebooks, OWN_FEATURIZERS)

    def blocks(self, source: Source, first: int = 0, stop: int | None = None) -> Iterator[Snips]:
        self.check_rate(source.sample_rate)
        count = self.grid.count(source.length, source.sample_rate)
        stop = count if stop is None else min(stop, count)
        start = max((first - CONTEXT) // BLOCK * BLOCK - MEMORY, 0)
        until = min(max(stop + CONTEXT, MEMORY), count)
        writer = _Writer(self, start)
        for frames in chunk(source, self.grid, 0, start, until):
            snips = writer.push(frames.mel, last=frames.first + len(frames) == until)
            begins = max(first, snips.first)
            kept = slice(begins - snips.first, max(stop - snips.first, 0))
            if len(snips.codes[kept]):
                yield Snips(self, snips.codes[kept], snips.levels[kept], first=begins)

    def stream(self, sample_rate: int) -> ForegroundStream:  # type: ignore[override]
        return ForegroundStream(self, checked_rate(sample_rate))

    def write(self, sound: Foreground, rows: slice = slice(None), first: int = 0) -> Snips:
        level = sound.level[rows]
        codes = np.empty((len(level), len(self.codebooks)), self.dtype)
        for column, codebook in enumerate(self.codebooks):
            codes[:, column] = codebook.quantize(ALPHABETS[codebook.name](sound)[rows], level)
        return Snips(self, codes, level.astype(LEVEL_TYPE), first=first)


class ForegroundStream:
    """As `SnipStream`. The first snips wait until there is a background to hear them against."""

    def __init__(self, snipper: ForegroundSnipper, sample_rate: int) -> None:
        snipper.check_rate(sample_rate)
        self._chunker, self._writer = Chunker(snipper.grid, sample_rate, 0), _Writer(snipper, 0)
        self._nothing = np.empty((0, snipper.grid.bands), np.float32)

    def push(self, samples: ArrayLike) -> Snips:
        return self._writer.push(self._mel(self._chunker.push(as_samples(samples))))

    def close(self) -> Snips:
        return self._writer.push(self._mel(self._chunker.close()), last=True)

    def _mel(self, blocks: Iterator[Frames]) -> np.ndarray:
        return np.concatenate([self._nothing, *(frames.mel for frames in blocks)])


class _Writer:
    """From blocks of band powers to snips. `first` must lie at the start of a `BLOCK`."""

    def __init__(self, snipper: ForegroundSnipper, first: int) -> None:
        self._snipper, self._next = snipper, first
        self._mel, self._done = np.empty((0, snipper.grid.bands), np.float32), 0
        self._around = Surroundings(CONTEXT, CONTEXT), Surroundings(CONTEXT, CONTEXT)

    def push(self, mel: np.ndarray, *, last: bool = False) -> Snips:
        self._mel = known = np.concatenate([self._mel, mel])
        if len(known) < MEMORY and not last:
            return self._snipper.join([], first=self._next)
        fresh = known[self._done :], background(known, self._done)
        self._mel = known[max(len(known) // BLOCK * BLOCK - MEMORY, 0) :]
        self._done = len(self._mel)
        mel, floor = (a.push(rows, last=last) for a, rows in zip(self._around, fresh, strict=True))
        if not len(mel):
            return self._snipper.join([], first=self._next)
        snips = self._snipper.write(Foreground(mel, floor), slice(CONTEXT, -CONTEXT), self._next)
        self._next += len(snips)
        return snips


def foreground(mel: np.ndarray) -> Foreground:
    """A whole stretch at once, for learning."""
    return Foreground(mel, background(mel))


@numba.njit(cache=True, nogil=True)
def background(mel: np.ndarray, first: int = 0) -> np.ndarray:
    """For rows from `first`: each band's lower quartile among the means of the blocks before.

    The earliest rows have no past, and use the first blocks instead.
    """
    count, bands = mel.shape
    blocks = -(-count // BLOCK)
    means = np.zeros((blocks, bands), np.float32)
    for row in range(count):
        block = row // BLOCK
        share = np.float32(1 / min(BLOCK, count - block * BLOCK))
        for band in range(bands):
            means[block, band] += mel[row, band] * share
    out = np.empty((count - first, bands), np.float32)
    lowest = np.empty((max(min(blocks, BLOCKS) // 4, 1), bands), np.float32)
    carried = np.empty(bands, np.float32)
    for block in range(first // BLOCK, blocks):
        lowest[:] = np.inf
        for earlier in range(max(block - BLOCKS, 0), min(max(block, BLOCKS), blocks)):
            for band in range(bands):
                carried[band] = means[earlier, band]
            for rank in range(len(lowest)):
                for band in range(bands):
                    held, new = lowest[rank, band], carried[band]
                    lowest[rank, band], carried[band] = min(held, new), max(held, new)
        quartile = lowest[-1]
        for row in range(max(block * BLOCK, first), min((block + 1) * BLOCK, count)):
            target = out[row - first]
            for band in range(bands):
                target[band] = quartile[band]
    return out


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"}, error_model="numpy")
def _views(mel: np.ndarray, floor: np.ndarray) -> tuple[np.ndarray, ...]:
    count, bands = mel.shape
    totals = np.empty(count, np.float32)
    whole, above, alone = np.empty_like(mel), np.empty_like(mel), np.empty_like(mel)
    for row in range(count):
        total, rest, usual = TINY, TINY, np.float32(0)
        for band in range(bands):
            power, under = mel[row, band], floor[row, band]
            excess = max(power - np.float32(2) * under, np.float32(0))
            alone[row, band] = excess
            total, rest, usual = total + power, rest + excess, usual + under
        totals[row] = total
        deepest = total * DEEPEST / np.float32(bands)
        of_total = np.float32(1) / total
        of_rest = np.float32(1) / (rest + np.float32(0.3) * usual)
        for band in range(bands):
            whole[row, band] = mel[row, band] * of_total + np.float32(1e-7)
        for band in range(bands):
            above[row, band] = np.float32(1) + mel[row, band] / (floor[row, band] + deepest)
        for band in range(bands):
            alone[row, band] = alone[row, band] * of_rest + np.float32(3e-4)
    return totals, whole, above, alone


@numba.njit(cache=True, nogil=True)
def _peaks(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Squared: each level less the mean of seven around it, and its change over two frames."""
    count, bands = levels.shape
    ripple, padded = np.empty_like(levels), np.empty(bands + 6, np.float32)
    peaks, moves = np.empty_like(levels), np.empty_like(levels)
    for row in range(count):
        here, target = levels[row], ripple[row]
        for i in range(3):
            padded[i], padded[bands + 3 + i] = here[0], here[bands - 1]
        for band in range(bands):
            padded[band + 3] = here[band]
        for b in range(bands):
            around = padded[b] + padded[b + 1] + padded[b + 2] + padded[b + 3]
            around += padded[b + 4] + padded[b + 5] + padded[b + 6]
            target[b] = here[b] - around * np.float32(1 / 7)
        before = ripple[max(row - 2, 0)]
        for band in range(bands):
            peaks[row, band] = target[band] * target[band]
            moves[row, band] = (target[band] - before[band]) * (target[band] - before[band])
    return peaks, moves
