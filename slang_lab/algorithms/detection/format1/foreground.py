"""A stored detector's own alphabets, of what stands out from the recent background."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import cast

import numba
import numpy as np

from ....features import FEATURIZERS, Featurizer, Frames, alphabets
from ....features.background import DEEPEST, TINY, RunningBackground, background
from ....features.grid import COARSE_BANDS
from ....features.kernels import filter_in_time, group_means
from ....snips import Codebook, Snipper, Snips
from ....snips.encoder import LEVEL_TYPE, Writer
from ..stages import Surroundings

CONTEXT = FEATURIZERS["texture"].context
SMOOTH = np.full((1, 5), 0.2, np.float32)


class Spectra:
    """Levels in dB, with the attributes of `Frames` that the built-in alphabets read."""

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
    "voice": lambda sound: sound.alone.described(alphabets.timbre),
    "mixture": lambda sound: sound.whole.described(alphabets.timbre),
    "rise": _rise,
    "motion": lambda sound: sound.above.described(alphabets.flutter),
    "grain": lambda sound: sound.alone.described(alphabets.texture),
    "partials": _partials,
}


def _over_own_background(name: str) -> Featurizer:
    def describe(frames: Frames) -> np.ndarray:
        return ALPHABETS[name](Foreground(frames.mel, background(frames.mel)))

    return Featurizer(name, describe, CONTEXT)


OWN_FEATURIZERS = [_over_own_background(name) for name in ALPHABETS]


class ForegroundSnipper(Snipper):
    """Its alphabets look around a frame only once the background is known."""

    def __init__(self, codebooks: Sequence[Codebook]) -> None:
        super().__init__(codebooks, OWN_FEATURIZERS)
        self.has_memory = True

    def writer(self, first: int) -> Writer[Snips]:
        return _ForegroundWriter(self, first)

    def write(self, sound: Foreground, rows: slice = slice(None), first: int = 0) -> Snips:
        level = sound.level[rows]
        codes = np.empty((len(level), len(self.codebooks)), self.dtype)
        for column, codebook in enumerate(self.codebooks):
            codes[:, column] = codebook.quantize(ALPHABETS[codebook.name](sound)[rows], level)
        return Snips(self, codes, level.astype(LEVEL_TYPE), first=first)


class _ForegroundWriter:
    def __init__(self, snipper: ForegroundSnipper, first: int) -> None:
        self._snipper, self._next = snipper, first
        self._background = RunningBackground(snipper.grid.bands)
        self._around = Surroundings(CONTEXT, CONTEXT), Surroundings(CONTEXT, CONTEXT)

    def __call__(self, blocks: Iterable[Frames], last: bool) -> Iterator[Snips]:
        for frames in blocks:
            yield from self._settled(frames.trim(frames.mel), last=False)
        if last:
            yield from self._settled(np.empty((0, self._snipper.grid.bands), np.float32), last=True)

    def _settled(self, mel: np.ndarray, *, last: bool) -> Iterator[Snips]:
        fresh = self._background.push(mel, last=last)
        mel, floor = (a.push(rows, last=last) for a, rows in zip(self._around, fresh, strict=True))
        if len(mel):
            sound, first = Foreground(mel, floor), self._next
            self._next += len(mel) - 2 * CONTEXT
            yield self._snipper.write(sound, slice(CONTEXT, -CONTEXT), first)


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
