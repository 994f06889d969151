"""How much say a pretrained model's vectors get beside the snips. Held-out labels decide that.

Sounds that lie close together share windows, and so have one vector whatever they are. So a sound
is always held out with all others of its minute.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...embedding import Embedding
from ...snips import Snips
from ...snips.runs import spread_windows
from .kernel_ridge import GroupRidge, gaussian_kernel, nystrom
from .standardiser import Standardiser

APART = 60.0  # Seconds.
SHARES, USUAL_SHARE = (0.0, 0.25, 0.5, 0.75), 0.5
"""Of the squared distance between clips."""
SHARE_RIDGE, LEAST_GAIN = 0.1, 0.02  # The embedding must take this much off the held-out error.
REFERENCES, WHITENING_RIDGE = 300, 10.0
REPULSION = 0.5
WEIGHTS, USUAL_WEIGHT, DOUBT = np.array([0, 0.15, 0.3, 0.6, 1.2, 2.4]), 2, 0.5
"""Beside a score that is 1 for a copy. The usual one is by its place, and each step away from it
must gain `DOUBT` in the examples' summed log rank."""


def minutes(sounds: Sequence[Snips]) -> np.ndarray:
    """A number for each sound, which those of one recording and minute share."""
    keys = [(each.recording, each.extent[0] // APART) for each in sounds]
    return pd.factorize(pd.Series(keys))[0]


def vectors_of(sounds: Sequence[Snips]) -> np.ndarray:
    return np.vstack([each.vectors() for each in sounds])


def usual_windows(corpus: Sequence[Snips], count: int) -> tuple[Embedding, np.ndarray]:
    """Up to `count` windows that are spread evenly through a corpus, and each one's recording."""
    spread = spread_windows(corpus, count)
    windows = Embedding(np.concatenate([each.windows.rows[at : at + 1] for each, at in spread]))
    return windows, np.array([each.recording for each, _ in spread])


def best_share(own: np.ndarray, embedded: np.ndarray, truth: np.ndarray, keys: np.ndarray) -> float:
    """The share at which a kernel ridge best predicts `truth` for the rows of each key from the
    others. In both blocks, rows lie about 1 apart. `truth` has NaN where it is unknown."""
    if len(np.unique(keys)) < 2:
        return 0.0
    known = ~np.isnan(truth)
    targets = np.where(known, truth, np.nansum(truth, axis=0) / known.sum(axis=0).clip(1))
    ours, theirs = (gaussian_kernel(each, each) ** 0.5 for each in (own, embedded))
    errors = []
    for share in SHARES:
        kernel = ours ** (1 - share) * theirs**share
        predicted = GroupRidge(kernel @ nystrom(kernel), keys, SHARE_RIDGE)(targets)
        errors.append(np.square(predicted - targets)[known].sum())
    return SHARES[np.argmin(errors)] if min(errors) < (1 - LEAST_GAIN) * errors[0] else 0.0


@dataclass(frozen=True, eq=False)
class ExampleSimilarity:
    """How like some examples a vector is: 1 for them, and about 0 for the usual sound."""

    standardiser: Standardiser
    direction: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return (self.standardiser(vectors, 2) * self.direction).sum(axis=1)


class Likenesses:
    """A linear discriminant between examples and the corpus's usual sound, so that what varies
    anyway, such as the background, counts for little."""

    def __init__(
        self, corpus: Sequence[Snips], right: Sequence[Snips], wrong: Sequence[Snips]
    ) -> None:
        self.usual = usual = usual_windows(corpus, REFERENCES)[0].vectors
        self._standardiser, self._vectors = Standardiser.of(usual), vectors_of([*right, *wrong])
        usual, self._rows = (self._standardiser(each, 2) for each in (usual, self._vectors))
        among = usual @ usual.T + WHITENING_RIDGE * np.eye(len(usual))
        self._whitened = self._rows - np.linalg.solve(among, usual @ self._rows.T).T @ usual
        self._is_right = np.arange(len(self._rows)) < len(right)
        self._minutes = minutes([*right, *wrong])

    def of(self, used: np.ndarray | bool = True) -> ExampleSimilarity:
        """From all the marked sounds, or those that are `used`."""
        right, wrong = self._is_right & used, ~self._is_right & used
        direction = self._whitened[right].mean(axis=0)
        if wrong.any():
            direction = direction - REPULSION * self._whitened[wrong].mean(axis=0)
        own = self._rows[right].mean(axis=0)
        # Where rejections sound like the examples, the direction fades and is not blown up.
        size = max(own @ self._whitened[right].mean(axis=0), own @ direction, 1e-6)
        return ExampleSimilarity(self._standardiser, direction / size)

    def held_out(self) -> np.ndarray:
        """Of each right and then each wrong sound, or NaN if no example lies apart from it."""
        values = np.full(len(self._rows), np.nan)
        for key in np.unique(self._minutes):
            own = self._minutes == key
            if (self._is_right & ~own).any():
                values[own] = self.of(~own)(self._vectors[own])
        return values


def weighed(
    right: tuple[np.ndarray, np.ndarray], others: tuple[np.ndarray, np.ndarray]
) -> tuple[float, float]:
    """The weight of the likeness that ranks right sounds best among the other hits, and by how
    much it lowers their summed log rank. Each pair is of scores and of likenesses."""
    is_known = ~np.isnan(right[1])

    def cost(weight: float) -> float:
        ranked = np.sort(others[0] + weight * others[1])
        above = len(ranked) - ranked.searchsorted((right[0] + weight * right[1])[is_known])
        return np.log(2 + above).sum()

    costs = np.array(list(map(cost, WEIGHTS))) + DOUBT * abs(np.arange(len(WEIGHTS)) - USUAL_WEIGHT)
    odds = np.exp(costs.min() - costs)
    weight = odds @ WEIGHTS / odds.sum() if is_known.any() else WEIGHTS[USUAL_WEIGHT]
    return float(weight), cost(0) - cost(weight)
