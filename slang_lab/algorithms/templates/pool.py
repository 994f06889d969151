"""Windows of a corpus, from which a matcher takes its exemplars one role after another."""

from __future__ import annotations

import numpy as np

from ..._base.parallel import ordered_map
from ...snips.staves import Staves
from ..common.standardiser import Standardiser
from .exemplars import Exemplars, Templates, WindowLayout, textures
from .matcher import EXAMPLE, FOUND, REJECTED, USUAL, Comparer, Comparison, TemplateMatcher, shares

LIKE_THE_BEST = 0.55  # A hit is taken only with this share of the examples' own evidence.
PLAINLY_OTHER = 0.7  # Of the way from the least to the examples' own similarity.
LEAST_SCALE = 0.02


class Pool:
    """Windows, and the exemplars among them with their similarity to all."""

    def __init__(
        self, staves: Staves, layout: WindowLayout, band: np.ndarray, tiles: np.ndarray
    ) -> None:
        parts = ordered_map(lambda at: textures(staves, layout, band, tiles[at]), shares(tiles))
        plain = np.vstack(list(parts))
        self._comparer, self._tiles = Comparer(staves, layout, band, Standardiser.of(plain)), tiles
        self.textures = self._comparer.standardiser(plain, 2)
        self._exemplars = Exemplars(tiles[:0], np.empty(0, int), np.empty((0, 2), int))
        self._rows, self._roles = np.empty(0, int), np.empty(0, int)
        self.comparison = Comparison(np.empty((0, len(tiles))), np.empty((0, len(tiles), 2), int))
        self.references = np.empty(0, int)

    def add(self, role: int, rows: np.ndarray, exemplars: Exemplars) -> None:
        if not len(rows):
            return
        comparer, tiles, textures = self._comparer, self._tiles, self.textures
        own = Templates(comparer.staves, comparer.layout, exemplars), textures[rows]
        parts = ordered_map(lambda at: comparer(*own, tiles[at], textures[at]), shares(tiles))
        new = [np.concatenate(each, axis=1) for each in zip(*parts, strict=True)]
        self.comparison = Comparison(*map(np.concatenate, zip(self.comparison, new, strict=True)))
        self._exemplars += exemplars
        self._rows, self._roles = np.r_[self._rows, rows], np.r_[self._roles, [role] * len(rows)]

    def use_references(self, is_reference: np.ndarray, moments: np.ndarray) -> None:
        """Those that are plainly another sound, and no part of the wanted one, which may be very
        common. Both arrays have a value for each of the corpus's windows, which come first."""
        similarities, count = self._left_out(), len(moments)
        nearest = similarities.max(axis=0, initial=-1, where=~np.isnan(similarities))
        own, nearest = np.median(nearest[self._rows]), nearest[:count]
        own, least = own if own > -1 else nearest.max(initial=0), nearest.min(initial=0)
        is_like = nearest > least + PLAINLY_OTHER * max(own - least, 0)
        likes = np.sort(moments[is_like])
        reach = self._comparer.layout.typical
        before, after = np.searchsorted(likes, [moments - reach, moments + reach])
        self.references = np.flatnonzero(is_reference & (before == after))

    def best(
        self, total: int, count: int, given: int, part: np.ndarray, middle: np.ndarray
    ) -> np.ndarray:
        """The next hits to take for examples, so that there are at most `total`."""
        evidence, taken = self.evidence(), self._rows[self._roles == FOUND].tolist()
        before, own = len(taken), evidence[count : count + given]
        level = np.nanmedian(own) if given > 1 else evidence[:count].max(initial=0)
        for row in np.argsort(-evidence[:count], stable=True).tolist():
            if len(taken) == total or evidence[row] <= max(LIKE_THE_BEST * level, 0):
                break
            near = abs(middle[taken] - middle[row]) < self._comparer.layout.typical
            if not (near & (part[taken] == part[row])).any():
                taken.append(row)
        return np.array(taken[before:], int)

    def matcher(self) -> TemplateMatcher:
        others = self._left_out()
        centres, scales = np.zeros(len(others)), np.full(len(others), 5 * LEAST_SCALE)
        if len(self.references) > 2:
            low, centres, high = np.nanquantile(others[:, self.references], [0.2, 0.5, 0.8], axis=1)
            # Halfway to a common scale, since a few references measure each one's poorly.
            scales = np.sqrt((high - low) * np.mean(high - low)).clip(LEAST_SCALE)
        best = others.max(axis=1, initial=0, where=~np.isnan(others))
        ceilings = np.where(np.isin(self._roles, (FOUND, USUAL)), best, 1)
        return TemplateMatcher(
            self._comparer, self._exemplars, self._roles, centres, scales, ceilings
        )

    def evidence(self) -> np.ndarray:
        """Of every window. A person's exemplar does not judge itself."""
        is_given = np.isin(self._roles, (EXAMPLE, REJECTED))[:, None]
        similarities = np.where(is_given, self._left_out(), self.comparison.similarities)
        return self.matcher().evidence(similarities)

    def _left_out(self) -> np.ndarray:
        similarities = self.comparison.similarities.copy()
        similarities[np.arange(len(self._rows)), self._rows] = np.nan
        return similarities
