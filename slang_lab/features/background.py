"""What rises above the recent background, band by band.

Stored snips and detectors depend on these numbers.
"""

from __future__ import annotations

import numba
import numpy as np

BLOCK, BLOCKS = 16, 16
MEMORY = BLOCK * BLOCKS
"""The background is each band's lower quartile over this many past frames."""
DEEPEST = np.float32(1e-5)  # Of the frame's mean. Digital silence counts as this quiet.
FLICKER = np.float32(2.5)  # dB. Steady noise seldom rises further than this.
TINY = np.float32(1e-30)


class RunningBackground:
    """The background of band powers that arrive in blocks of any size.

    The first of them must lie at the start of a `BLOCK` of their recording.
    """

    def __init__(self, bands: int) -> None:
        self._power, self._done = np.empty((0, bands), np.float32), 0

    def push(self, power: np.ndarray, *, last: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have a background now, and that. The first wait for `MEMORY` frames."""
        self._power = known = np.concatenate([self._power, power])
        if len(known) < MEMORY and not last:
            return known[:0], known[:0]
        fresh = known[self._done :], background(known, self._done)
        self._power = known[max(len(known) // BLOCK * BLOCK - MEMORY, 0) :]
        self._done = len(self._power)
        return fresh


def frames_needed(first: int, stop: int, count: int) -> tuple[int, int]:
    """The frames, among `count`, that the background of frames `first` up to `stop` rests on."""
    return max(first // BLOCK * BLOCK - MEMORY, 0), min(max(stop, MEMORY), count)


def rise(power: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Decibels by which each band stands clear of its `usual` power, or 0. Gain cancels out."""
    ratios = _ratios(power, usual, np.float32(10 ** (-FLICKER / 10)))
    np.log(ratios, out=ratios)
    ratios *= np.float32(10 / np.log(10))
    return ratios


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"}, error_model="numpy")
def _ratios(power: np.ndarray, usual: np.ndarray, gain: np.float32) -> np.ndarray:
    count, bands = power.shape
    out = np.empty_like(power)
    for row in range(count):
        here, under, target, total = power[row], usual[row], out[row], TINY
        for band in range(bands):
            total += here[band]
        deepest = total * DEEPEST / np.float32(bands)
        for band in range(bands):
            target[band] = max(here[band] * gain / (under[band] + deepest), np.float32(1))
    return out


def background(mel: np.ndarray, first: int = 0) -> np.ndarray:
    """For rows from `first`: each band's lower quartile among the means of the blocks before.

    The earliest rows have no past, and use the first blocks instead.
    """
    return backgrounds(mel, np.array([0, len(mel)]), first)


def backgrounds(mel: np.ndarray, bounds: np.ndarray, first: int = 0) -> np.ndarray:
    """The `background` of the rows between each two `bounds`, taken by themselves."""
    out, bands = np.empty(mel.shape, np.float32), mel.shape[1]
    means = np.zeros((len(mel) // BLOCK + len(bounds), bands), np.float32)
    _quartiles(mel, bounds, first, means, np.empty((BLOCKS // 4, bands), np.float32), out)
    return out[first:]


@numba.njit(cache=True, nogil=True)
def _quartiles(
    mel: np.ndarray,
    bounds: np.ndarray,
    first: int,
    means: np.ndarray,
    lowest: np.ndarray,
    out: np.ndarray,
) -> None:
    one, two, three, four = lowest[0], lowest[1], lowest[2], lowest[3]
    bands, spent = mel.shape[1], 0
    for stretch in range(len(bounds) - 1):
        start, count = bounds[stretch], bounds[stretch + 1] - bounds[stretch]
        blocks = -(-count // BLOCK)
        for row in range(count):
            share = np.float32(1 / min(BLOCK, count - row // BLOCK * BLOCK))
            source, target = mel[start + row], means[spent + row // BLOCK]
            for band in range(bands):
                target[band] += source[band] * share
        quartile = lowest[max(min(blocks, BLOCKS) // 4, 1) - 1]
        for block in range(max(first - start, 0) // BLOCK, blocks):
            for band in range(bands):
                one[band] = two[band] = three[band] = four[band] = np.inf
            for earlier in range(max(block - BLOCKS, 0), min(max(block, BLOCKS), blocks)):
                mean = means[spent + earlier]
                for band in range(bands):  # With its ranks written out, this is vectorised.
                    new, a, b, c, d = mean[band], one[band], two[band], three[band], four[band]
                    one[band], two[band] = min(a, new), min(b, max(a, new))
                    three[band], four[band] = min(c, max(b, new)), min(d, max(c, new))
            for row in range(block * BLOCK, min((block + 1) * BLOCK, count)):
                target = out[start + row]
                for band in range(bands):
                    target[band] = quartile[band]
        spent += blocks
