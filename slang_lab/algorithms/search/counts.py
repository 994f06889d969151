"""Counts of snips, weighted by loudness and spread over halos."""

from __future__ import annotations

from collections.abc import Sequence

import numba
import numpy as np

from ...snips import Snipper, Snips

# A frame counts half as much for every 9 dB that it is quieter, so that an event outweighs the
# pauses round it. Only differences of level matter, so gain does not.
HALVING_DECIBELS = 9.0
_ALL_LEVELS = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
LOUDNESS = np.exp2(
    np.where(np.isfinite(_ALL_LEVELS), _ALL_LEVELS, 0).clip(-200, 200).astype(np.float32)
    / np.float32(HALVING_DECIBELS)
)
"""A frame's weight, by the bits of its level."""
RARE = 0.15
"""The share of a true match's frames that may be any sound at all."""


def arrays(snips: Snips) -> tuple[np.ndarray, np.ndarray]:
    """The codes and the bits of the levels. All are read-only, so numba compiles only once."""
    codes, levels = snips.codes.view(), snips.levels.view(np.uint16)
    codes.flags.writeable = levels.flags.writeable = False
    return codes, levels


class HaloCounter:
    """Every alphabet of a snipper, padded to the size of the largest."""

    def __init__(self, snipper: Snipper) -> None:
        self.snipper, size = snipper, max(map(len, snipper.codebooks))
        self.confusion = np.zeros((len(snipper.codebooks), size, size), np.float32)
        self.usual = np.ones(self.confusion.shape[:2], np.float32)
        for at, codebook in enumerate(snipper.codebooks):
            own, counts = slice(len(codebook)), codebook.count + 0.02 * codebook.count.mean()
            self.confusion[at, own, own] = codebook.confusion
            self.usual[at, own] = counts / counts.sum()

    def shares(self, stretches: Sequence[Snips], *, tapered: bool = False) -> np.ndarray:
        """Shape (stretches, alphabets, snips). If `tapered`, the middle counts most."""
        shares = np.zeros((len(stretches), *self.usual.shape), np.float32)
        for row, snips in zip(shares, stretches, strict=True):
            _spread(*arrays(snips), LOUDNESS, tapered, self.confusion, row)
        return shares


def evidence(shares: np.ndarray, against: np.ndarray) -> np.ndarray:
    """How much each snip speaks for `shares` and not for the shares `against`, in nats."""
    return np.log(RARE + (1 - RARE) * shares / against, dtype=np.float32)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _spread(
    codes: np.ndarray,
    levels: np.ndarray,
    loudness: np.ndarray,
    tapered: bool,
    confusion: np.ndarray,
    shares: np.ndarray,
) -> None:
    length, alphabets = codes.shape
    counts, total = np.zeros(shares.shape), 0.0
    for frame in range(length):
        inward = min(frame + 0.5, length - frame - 0.5) if tapered else 1.0
        weight = loudness[levels[frame]] * inward
        total += weight
        for alphabet in range(alphabets):
            counts[alphabet, codes[frame, alphabet]] += weight
    for alphabet in range(alphabets):
        row = shares[alphabet]
        for snip in range(len(row)):
            if counts[alphabet, snip]:
                share, halo = np.float32(counts[alphabet, snip] / total), confusion[alphabet, snip]
                for other in range(len(row)):
                    row[other] += share * halo[other]
