"""Spectra of labelled sounds and of everything else, and how they share out new sound."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...audio import Source
from ...features import Frames, Grid
from ...features.frames import filter_bank
from ...features.stft import Stft
from ...snips import FeatureEncoder
from .factorization import decompose, shapes

SEPARATED_FRAMES = 1024


def finer(grid: Grid) -> Grid:
    """A project's grid with frames close enough to time a hit, and bands to tell notes apart."""
    bands = min(grid.bands * 3 // 16 * 8, 256)
    return replace(grid, hop=min(grid.hop, grid.window / 4), bands=bands)


class ActivationEncoder(FeatureEncoder):
    """Rows of activations: how strongly each source sounds.

    `spectra` has a row per template, and `owners` gives each one's source, in rising order: a
    label or, last, the rest. Bands are divided by `usual`, so that faint ones have an equal say.
    """

    def __init__(
        self, grid: Grid, beta: float, usual: np.ndarray, spectra: np.ndarray, owners: np.ndarray
    ) -> None:
        if spectra.shape != (len(owners), grid.bands):  # The compiled loops would not notice.
            raise ValueError("The templates do not fit the bands.")
        self.grid, self.width = grid, len(np.unique(owners))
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

    def features(self, frames: Frames) -> np.ndarray:
        return self.activations(frames.mel)

    def separate(self, source: Source) -> np.ndarray:
        """Shape (sources, samples), which add up to `source`: each gets its share of every bin."""
        rate = source.sample_rate
        bank, hop = filter_bank(self.grid, rate), max(self.grid.width(rate) // 4, 1)
        stft = Stft(bank.taper, hop, len(bank.taper) // 2, bank.size)
        bands_of_bin, step, margin = shapes(bank.weights.T), SEPARATED_FRAMES * hop, 8 * hop
        whole = np.pad(source.read(), margin)
        parts = np.empty((len(self.ownership), source.length), np.float32)
        for first in range(0, source.length, step):
            samples = whole[first : first + step + 2 * margin]
            spectra = stft(samples)
            amounts = self.amounts(np.abs(spectra) ** 2 @ bank.weights.T)
            powers = np.array([amounts[:, own] @ self.spectra[own] for own in self.ownership]) ** 2
            shares = powers / np.maximum(powers.sum(axis=0), np.finfo(np.float32).tiny)
            for part, share in zip(parts, shares[:-1], strict=False):
                alone = stft.inverse(spectra * (share @ bands_of_bin.T), len(samples) - margin)
                part[first : first + step] = alone[margin:]
        parts[-1] = whole[margin:-margin] - parts[:-1].sum(axis=0)
        return parts
