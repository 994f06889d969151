"""How much the sound at a moment is like one kind of sound, and unlike its neighbours."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...snips.staves import Staves
from .exemplars import Exemplars, Layout, Templates, Windows

EXAMPLE, FOUND, USUAL, REJECTED = range(4)
"""An exemplar is a person's example, a hit that was taken for one, other sound in the same band,
or a person's rejection."""

TEXTURE_WEIGHT = 0.15  # Texture finds renditions whose shapes differ, such as barks.
FOUND_WEIGHT = 3.0  # The hits that were taken for examples count as this many real ones.
USUAL_WEIGHT = 0.4  # Some sounds match every template a little. This much of that is taken off.
REJECTED_WEIGHT = 1.0
SHARPNESS = 0.5  # Of the soft maximum over exemplars, in deviations.
WINDOWS_AT_ONCE = 128


class Comparison(NamedTuple):
    """Shape (exemplars, windows)."""

    similarities: np.ndarray
    edges: np.ndarray
    """On a further axis, each match's first and stop frame from the window's middle."""


@dataclass(frozen=True, eq=False)
class Comparer:
    """Similarity by shape and by texture."""

    staves: Staves
    layout: Layout
    band: np.ndarray
    """The first and stop bin that the sound typically has."""
    texture_mean: np.ndarray
    texture_scale: np.ndarray

    def windows(self, tiles: np.ndarray) -> Windows:
        return Windows(self.staves, self.layout, tiles)

    def templates(self, exemplars: Exemplars) -> Templates:
        return Templates(self.staves, self.layout, exemplars)

    def __call__(self, templates: Templates, tiles: np.ndarray) -> Comparison:
        own, parts = self._textures(templates.windows), []
        for at in range(0, len(tiles), WINDOWS_AT_ONCE):
            windows = self.windows(tiles[at : at + WINDOWS_AT_ONCE])
            scores, edges = templates.match(windows)
            cosines = (own[:, None] * self._textures(windows)).sum(axis=2)
            parts.append(((scores + TEXTURE_WEIGHT * cosines) / (1 + TEXTURE_WEIGHT), edges))
        return Comparison(*(np.concatenate(each, axis=1) for each in zip(*parts, strict=True)))

    def _textures(self, windows: Windows) -> np.ndarray:
        rows = (windows.textures(*self.band) - self.texture_mean) / self.texture_scale
        return rows / np.sqrt(np.square(rows).sum(axis=1, keepdims=True) + 1e-9)


@dataclass(frozen=True, eq=False)
class Matcher:
    """Arrays have a value per exemplar."""

    comparer: Comparer
    exemplars: Exemplars
    roles: np.ndarray
    centres: np.ndarray
    scales: np.ndarray
    """The usual similarity of other sound to it, and how far that varies."""
    ceilings: np.ndarray
    """The most that a similarity to it counts, so that a hit does not vouch for itself."""

    @property
    def layout(self) -> Layout:
        return self.comparer.layout

    @property
    def copy_evidence(self) -> float:
        """The deviation of an exact copy of an example."""
        return float(np.mean(((1 - self.centres) / self.scales)[self.roles == EXAMPLE]))

    @cached_property
    def templates(self) -> Templates:
        return self.comparer.templates(self.exemplars)

    def __call__(self, tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The evidence in each window, and the first and stop frame from its middle."""
        similarities, edges = self.comparer(self.templates, tiles)
        return self.evidence(similarities), self.edges(similarities, edges)

    def deviations(self, similarities: np.ndarray) -> np.ndarray:
        """Shape (windows, exemplars): how far above other sound each window matches."""
        capped = np.minimum(np.ascontiguousarray(similarities.T, float), self.ceilings)
        return (capped - self.centres) / self.scales

    def evidence(self, similarities: np.ndarray) -> np.ndarray:
        """In deviations above other sound. NaN leaves a similarity out."""
        deviations, roles = self.deviations(similarities), self.roles
        given, found, rejected = (
            _soft_maximum(deviations[:, roles == role]) for role in (EXAMPLE, FOUND, REJECTED)
        )
        share = FOUND_WEIGHT / (FOUND_WEIGHT + 1 + (roles == EXAMPLE).sum())
        liked = np.where(np.isnan(given), found, given + share * np.nan_to_num(found - given))
        usual = np.nan_to_num(deviations[:, roles == USUAL]).sum(axis=1)
        usual /= max((roles == USUAL).sum(), 1)
        return liked - USUAL_WEIGHT * usual - REJECTED_WEIGHT * np.fmax(rejected - liked, 0)

    def edges(self, similarities: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """Where the examples that match each window best say that the sound begins and ends."""
        given = self.roles == EXAMPLE
        weights = _weights(2 * self.deviations(similarities)[:, given])
        means = (weights[:, None] * edges[given].transpose(1, 2, 0)).sum(axis=2)
        first, stop = np.rint(means).astype(int).T
        return np.column_stack([first, np.maximum(stop, first + 1)])


def _weights(deviations: np.ndarray) -> np.ndarray:
    known = np.nan_to_num(deviations, nan=-1e3)
    weights = np.exp(SHARPNESS * (known - known.max(axis=1, keepdims=True, initial=-1e3)))
    return weights / weights.sum(axis=1, keepdims=True)


def _soft_maximum(deviations: np.ndarray) -> np.ndarray:
    """Between each row's mean and its maximum, or NaN if it has no values."""
    means = (_weights(deviations) * np.nan_to_num(deviations)).sum(axis=1)
    return np.where(np.isnan(deviations).all(axis=1), np.nan, means)
