"""How much the sound at a moment is like one kind of sound, and unlike its neighbours."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numba
import numpy as np

from ...snips.staves import HEIGHT, Staves
from ..common.standardiser import Standardiser
from .exemplars import Exemplars, PictureWindows, Templates, WindowLayout, textures

EXAMPLE, FOUND, USUAL, REJECTED = range(4)
"""An exemplar is a person's example, a hit that was taken for one, other sound in the same band,
or a person's rejection."""

TEXTURE_WEIGHT = 0.25  # Texture finds renditions whose shapes differ, such as barks.
FOUND_WEIGHT = 3.0  # The hits that were taken for examples count as this many real ones.
USUAL_WEIGHT = 0.4  # Some sounds match every template a little. This much of that is taken off.
REJECTED_WEIGHT = 1.0
SHARPNESS = 0.5  # Of the soft maximum over exemplars, in deviations.
FEWEST_TO_SECOND, ALONE = 3, 1.8  # Examples, and the deviations by which the best may lead.
WINDOWS_AT_ONCE = 128
GOES_ON, ENDED = 0.75, 0.3  # Shares of a match's mean level.
LONGER = 0.5  # The most that either end may move out, as a share of the typical length.


class Comparison(NamedTuple):
    """Shape (exemplars, windows)."""

    similarities: np.ndarray
    edges: np.ndarray
    """On a further axis, each match's first and stop frame from the window's middle."""


class Judgement(NamedTuple):
    """Of some windows."""

    evidence: np.ndarray
    edges: np.ndarray
    """Rows of the first and stop frame, from the window's middle."""
    textures: np.ndarray
    likeness: np.ndarray
    """Shape (examples, windows)."""


@dataclass(frozen=True, eq=False)
class Comparer:
    """Similarity by shape and by texture."""

    staves: Staves
    layout: WindowLayout
    band: np.ndarray
    """The first and stop bin that the sound typically has."""
    standardiser: Standardiser

    def textures(self, tiles: np.ndarray) -> np.ndarray:
        """A row of norm 1 for each window."""
        parts = (textures(self.staves, self.layout, self.band, tiles[at]) for at in shares(tiles))
        return self.standardiser(np.vstack(list(parts)), 2)

    def __call__(
        self, templates: Templates, own: np.ndarray, tiles: np.ndarray, others: np.ndarray
    ) -> Comparison:
        """`own` has the textures of the `templates`, and `others` those of the windows."""
        windows = (PictureWindows(self.staves, self.layout, tiles[at]) for at in shares(tiles))
        scores, edges = (np.hstack(e) for e in zip(*map(templates.match, windows), strict=True))
        cosines = (own @ others.T).round(6)  # The last bits depend on the product's shape.
        return Comparison((scores + TEXTURE_WEIGHT * cosines) / (1 + TEXTURE_WEIGHT), edges)


def shares(tiles: np.ndarray) -> list[slice]:
    """Parts of the windows that are small enough to be spelled out at once."""
    return [slice(at, at + WINDOWS_AT_ONCE) for at in range(0, len(tiles), WINDOWS_AT_ONCE)]


@dataclass(frozen=True, eq=False)
class TemplateMatcher:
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
    def layout(self) -> WindowLayout:
        return self.comparer.layout

    @property
    def copy_evidence(self) -> float:
        """The deviation of an exact copy of an example."""
        return float(np.mean(((1 - self.centres) / self.scales)[self.roles == EXAMPLE]))

    @cached_property
    def _templates(self) -> tuple[Templates, np.ndarray]:
        templates = Templates(self.comparer.staves, self.layout, self.exemplars)
        return templates, self.comparer.textures(self.exemplars.tiles)

    def __call__(self, tiles: np.ndarray) -> Judgement:
        textures = self.comparer.textures(tiles)
        similarities, edges = self.comparer(*self._templates, tiles, textures)
        likeness = similarities[self.roles == EXAMPLE]
        return Judgement(
            self.evidence(similarities), self.edges(similarities, edges, tiles), textures, likeness
        )

    def deviations(self, similarities: np.ndarray) -> np.ndarray:
        """Shape (windows, exemplars): how far above other sound each window matches."""
        capped = np.minimum(np.ascontiguousarray(similarities.T, float), self.ceilings)
        return (capped - self.centres) / self.scales

    def evidence(self, similarities: np.ndarray) -> np.ndarray:
        """In deviations above other sound. NaN leaves a similarity out."""
        deviations, roles = self.deviations(similarities), self.roles
        given = _soft_maximum(_seconded(deviations[:, roles == EXAMPLE]))
        found, rejected = (_soft_maximum(deviations[:, roles == e]) for e in (FOUND, REJECTED))
        share = FOUND_WEIGHT / (FOUND_WEIGHT + 1 + (roles == EXAMPLE).sum())
        liked = np.where(np.isnan(given), found, given + share * np.nan_to_num(found - given))
        usual = np.nan_to_num(deviations[:, roles == USUAL]).sum(axis=1)
        usual /= max((roles == USUAL).sum(), 1)
        return liked - USUAL_WEIGHT * usual - REJECTED_WEIGHT * np.fmax(rejected - liked, 0)

    def edges(self, similarities: np.ndarray, edges: np.ndarray, tiles: np.ndarray) -> np.ndarray:
        """Where the examples that match each window best say that the sound begins and ends, or
        where a longer rendition plainly does."""
        given = self.roles == EXAMPLE
        weights = _weights(2 * self.deviations(similarities)[:, given])
        means = (weights[:, None] * edges[given].transpose(1, 2, 0)).sum(axis=2)
        first, stop = np.rint(means).astype(int).T
        middle, (low, high) = self.layout.frames // 2, self.comparer.band
        levels = tiles[:, :, 1, low // HEIGHT : -(-high // HEIGHT)].max(axis=2).astype(np.float32)
        matched = np.column_stack([first, np.maximum(stop, first + 1)])
        return _drawn_out(levels, matched + middle, int(LONGER * self.layout.typical)) - middle


@numba.njit(cache=True, nogil=True)
def _drawn_out(levels: np.ndarray, edges: np.ndarray, most: int) -> np.ndarray:
    """An end moves out while the level holds, but only if quiet follows, which other sound in the
    same band seldom leaves."""
    out, frames = edges.copy(), levels.shape[1]
    for row in range(len(levels)):
        first, stop = max(edges[row, 0], 0), min(edges[row, 1], frames)
        level = levels[row, first:stop].sum() / max(stop - first, 1)
        for side, step, start in (0, -1, first - 1), (1, 1, stop):
            at = start
            while 2 <= at < frames - 2 and levels[row, at] > GOES_ON * level:
                at += step
            moved = abs(at - start)
            if (
                2 <= at < frames - 2
                and moved <= most
                and levels[row, at + 2 * step] < ENDED * level
            ):
                out[row, side] += step * moved
    return out


def _seconded(deviations: np.ndarray) -> np.ndarray:
    """What matches only one of several examples is most likely another sound in that one's box."""
    if deviations.shape[1] < FEWEST_TO_SECOND:
        return deviations
    second = np.sort(np.nan_to_num(deviations, nan=-1e3), axis=1)[:, -2:-1]
    return np.minimum(deviations, second + ALONE)


def _weights(deviations: np.ndarray) -> np.ndarray:
    known = np.nan_to_num(deviations, nan=-1e3)
    weights = np.exp(SHARPNESS * (known - known.max(axis=1, keepdims=True, initial=-1e3)))
    return weights / weights.sum(axis=1, keepdims=True)


def _soft_maximum(deviations: np.ndarray) -> np.ndarray:
    """Between each row's mean and its maximum, or NaN if it has no values."""
    means = (_weights(deviations) * np.nan_to_num(deviations)).sum(axis=1)
    return np.where(np.isnan(deviations).all(axis=1), np.nan, means)
