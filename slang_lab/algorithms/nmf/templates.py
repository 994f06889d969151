"""Spectra of labelled sounds and of everything else, and how they share out new sound."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...audio import Source
from ...features import Frames, Grid
from ...features.frames import filter_bank
from ...snips import Snipper, Snips
from ...snips.snipper import LEVEL_TYPE
from .factorization import decompose, shapes

SEPARATED_FRAMES = 1024


def finer(grid: Grid) -> Grid:
    """A project's grid with frames close enough to time a hit, and bands to tell notes apart."""
    bands = min(grid.bands * 3 // 16 * 8, 256)
    return replace(grid, hop=min(grid.hop, grid.window / 4), bands=bands)


class Templates(Snipper):
    """A snipper that does not quantize: the `codes` of its `Snips` are activations.

    `spectra` has a row per template, and `owners` gives each one's source, in rising order: a
    label or, last, the rest. Bands are divided by `usual`, so that faint ones have an equal say.
    """

    context = 0

    def __init__(
        self, grid: Grid, beta: float, usual: np.ndarray, spectra: np.ndarray, owners: np.ndarray
    ) -> None:
        if spectra.shape != (len(owners), grid.bands):  # The compiled loops would not notice.
            raise ValueError("The templates do not fit the bands.")
        self.grid, self.codebooks, self.alphabets = grid, (), ()
        self.beta, self.usual, self.spectra, self.owners = beta, usual, spectra, owners
        self.ownership = owners == np.unique(owners)[:, None]
        """Shape (sources, templates)."""

    def amounts(self, mel: np.ndarray) -> np.ndarray:
        """From band powers to shape (frames, templates). A silent frame holds nothing."""
        audible = mel.sum(axis=1, keepdims=True) > 10 ** (self.grid.silence / 10)
        return decompose(np.sqrt(mel) * audible / self.usual, self.spectra, self.beta)

    def activations(self, mel: np.ndarray) -> np.ndarray:
        """From band powers to shape (frames, sources)."""
        firsts = self.ownership.argmax(axis=1)
        return np.add.reduceat(self.amounts(mel), firsts, axis=1) / self.grid.bands

    def quantize(self, frames: Frames) -> Snips:
        levels = frames.level.astype(LEVEL_TYPE)
        return Snips(self, self.activations(frames.mel), levels, first=frames.first)

    def join(self, blocks: Iterable[Snips], *, recording: str = "", first: int = 0) -> Snips:
        parts = list(blocks)
        rows = [np.empty((0, len(self.ownership)), np.float32), *(each.codes for each in parts)]
        levels = [np.empty(0, LEVEL_TYPE), *(each.levels for each in parts)]
        first = parts[0].first if parts else first
        return Snips(self, np.concatenate(rows), np.concatenate(levels), recording, first)

    def separate(self, source: Source) -> np.ndarray:
        """Shape (sources, samples), which add up to `source`: each gets its share of every bin."""
        from scipy.signal import ShortTimeFFT

        rate = source.sample_rate
        bank, hop = filter_bank(self.grid, rate), max(self.grid.width(rate) // 4, 1)
        transform = ShortTimeFFT(bank.taper, hop, rate, mfft=bank.size)
        bands_of_bin, step, margin = shapes(bank.weights.T), SEPARATED_FRAMES * hop, 8 * hop
        whole = np.pad(source.read(), margin)
        parts = np.empty((len(self.ownership), source.length), np.float32)
        for first in range(0, source.length, step):
            samples = whole[first : first + step + 2 * margin]
            spectra = transform.stft(samples)
            amounts = self.amounts((bank.weights @ np.abs(spectra) ** 2).T.astype(np.float32))
            powers = np.array([amounts[:, own] @ self.spectra[own] for own in self.ownership]) ** 2
            shares = powers / np.maximum(powers.sum(axis=0), np.finfo(np.float32).tiny)
            for part, share in zip(parts, shares[:-1], strict=False):
                alone = transform.istft(spectra * (bands_of_bin @ share.T), k1=len(samples))
                part[first : first + step] = alone[margin:-margin]
        parts[-1] = whole[margin:-margin] - parts[:-1].sum(axis=0)
        return parts
