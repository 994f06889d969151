"""What the background sounds like in each second, from snips alone."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse
from scipy.special import entr, expit

from ..._base.parallel import in_groups, ordered_map
from ...features.grid import COARSE_BANDS
from ...snips import Snipper, Snips

BANDS, TEXTURES = 16, 12
"""Features are averaged down to this many, so that a short piece can give a covariance."""
ENTROPY_SCALE, TEXTURE_SCALE = 20, 10  # So that a unit of each is about as telling as a decibel.
SMOOTHING_SECONDS = 0.1
"""Levels are averaged over this long, so that the flicker of noise is not foreground."""
LONGEST_EVENT = 15
"""Seconds. What is louder than its surroundings for less than this is foreground."""
FOREGROUND_DECIBELS = 3
"""A frame this far above the floor counts half."""
LEAST_WEIGHT = 0.01
"""A second that is all foreground still counts a little, so that no piece is empty."""
CHUNK_FRAMES = 1 << 18

Chunk = tuple[Snips, np.ndarray]
"""A part of a recording, with the frames at which its seconds meet."""


class Background(NamedTuple):
    """A row for each second, or as near to a second as fits its recording."""

    features: np.ndarray
    weights: np.ndarray
    """The share of each second in which nothing stands out from the background."""

    @classmethod
    def joined(cls, parts: Sequence[Background]) -> Background:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def mean(self) -> np.ndarray:
        return np.einsum("i,ij->j", self.weights, self.features, dtype=float) / self.weights.sum()

    def cut(self, first: int, stop: int) -> Background:
        return Background(self.features[first:stop], self.weights[first:stop])

    def split(self, edges: np.ndarray) -> list[Background]:
        return [self.cut(*each) for each in pairwise(edges.tolist())]


def seconds_in(snips: Snips) -> int:
    """How many rows of a `Background` a recording has."""
    return min(max(round(len(snips) * snips.snipper.grid.hop), 1), len(snips))


def background(timelines: Sequence[Sequence[Snips]]) -> tuple[Background, np.ndarray]:
    """The mean and deviation of band levels and of spectral entropy, over the quieter frames, for
    all timelines end to end. Then the rows at which the timelines meet.

    Band levels are relative to their frame's mean, so a change of gain changes nothing.
    """
    chunks = (chunk for timeline in timelines for snips in timeline for chunk in _chunks(snips))
    groups = list(in_groups(chunks, lambda chunk: chunk[1][-1] - chunk[1][0], CHUNK_FRAMES))
    lows = list(ordered_map(lambda group: np.minimum.reduceat(*_levels(group)), groups))
    edges = np.cumsum([0, *(sum(map(seconds_in, each)) for each in timelines)])
    # An opening removes peaks and keeps steps, so a louder place is not taken for an event.
    by_timeline = np.split(np.concatenate(lows), edges[1:-1])
    floors = np.concatenate([ndimage.grey_opening(each, LONGEST_EVENT) for each in by_timeline])
    tasks = zip(groups, np.split(floors, np.cumsum([len(each) for each in lows])[:-1]), strict=True)
    return Background.joined(list(ordered_map(lambda task: _described(*task), tasks))), edges


def _chunks(snips: Snips) -> list[Chunk]:
    edges = _second_edges(len(snips), count := seconds_in(snips))
    step = max(CHUNK_FRAMES * count // len(snips), 1)
    return [(snips, edges[at : at + step + 1]) for at in range(0, count, step)]


@lru_cache(maxsize=16)
def _second_edges(frames: int, seconds: int) -> np.ndarray:
    return np.linspace(0, frames, seconds + 1).round().astype(np.int64)


def _levels(group: list[Chunk]) -> tuple[np.ndarray, np.ndarray]:
    """The chunks' smoothed levels end to end, and the frame at which each second starts there."""
    width = max(round(SMOOTHING_SECONDS / group[0][0].snipper.grid.hop), 1)
    levels = [
        ndimage.uniform_filter1d(snips.levels[edges[0] : edges[-1]].astype(np.float32), width)
        for snips, edges in group
    ]
    lengths = np.concatenate([edges[1:] - edges[:-1] for _, edges in group])
    return np.concatenate(levels), lengths.cumsum() - lengths


def _described(group: list[Chunk], floor: np.ndarray) -> Background:
    levels, starts = _levels(group)
    lengths = np.diff(rows := np.r_[starts, len(levels)])
    weights = expit(FOREGROUND_DECIBELS - (levels - np.repeat(floor, lengths))) + np.float32(1e-6)
    totals = np.add.reduceat(weights, starts)
    weights /= np.repeat(totals, lengths)
    codes = np.concatenate([snips.codes[edges[0] : edges[-1]] for snips, edges in group])

    def mean(alphabet: int, table: np.ndarray) -> np.ndarray:
        shape = len(lengths), len(table)
        return sparse.csr_array((weights, codes[:, alphabet], rows), shape) @ table

    (alphabet, spectral), *others = _tables(group[0][0].snipper)
    means, squares = np.hsplit(mean(alphabet, np.hstack([spectral, spectral**2])), 2)
    deviations = _grouped(np.sqrt(np.maximum(squares - means**2, 0)), means.shape[1] // 2)
    features = np.hstack([means, deviations, *(mean(*each) for each in others)])
    shares = np.maximum(totals / lengths, LEAST_WEIGHT)
    return Background(features.astype(np.float16), shares.astype(np.float32))


@lru_cache(maxsize=2)
def _tables(snipper: Snipper) -> list[tuple[int, np.ndarray]]:
    """Alphabets, each with a row of features per snip. The first has band levels and entropy."""
    first = snipper.column("timbre") if "timbre" in snipper.alphabets else 0
    spectra = snipper.codebooks[first].spectrum.astype(float)
    spectra -= spectra.mean(axis=1, keepdims=True)
    amplitudes = 10 ** (spectra.reshape(len(spectra), COARSE_BANDS, -1) / 20)
    entropy = entr(amplitudes / amplitudes.sum(axis=2, keepdims=True)).sum(axis=2)
    entropy -= np.log(amplitudes.shape[2])
    tables = [(first, np.hstack([_grouped(spectra, BANDS), ENTROPY_SCALE * entropy]))]
    if "texture" in snipper.alphabets:  # It knows the fine grain that a mean spectrum has lost.
        quantizer = snipper.codebook("texture").quantizer
        roughness = np.vstack([quantizer.mean, quantizer.features(quantizer.centroids)])
        tables.append((snipper.column("texture"), TEXTURE_SCALE * _grouped(roughness, TEXTURES)))
    return [(alphabet, table.astype(np.float32)) for alphabet, table in tables]


def _grouped(rows: np.ndarray, groups: int) -> np.ndarray:
    """The means of neighbouring columns."""
    edges = np.linspace(0, rows.shape[1], groups + 1).astype(int)
    return np.add.reduceat(rows, edges[:-1], axis=1) / np.diff(edges)
