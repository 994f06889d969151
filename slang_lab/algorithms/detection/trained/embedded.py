"""Which labels a pretrained model hears around an event. Its windows are too long to say more."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....snips import Snips
from ...common.embedded import APART
from ...common.event_ridge import Ridge, fit_ridge
from ...common.standardiser import Standardiser
from .description import last_frames

RIDGE, SPREAD = 0.2, 0.7


@dataclass(frozen=True, eq=False)
class EmbeddedRidge:
    standardiser: Standardiser
    ridge: Ridge

    @classmethod
    def fit(
        cls, corpus: Sequence[Snips], rows: np.ndarray, targets: np.ndarray
    ) -> tuple[EmbeddedRidge, np.ndarray]:
        """On the first of the rows of (part, first, stop), which have `targets`. Also gives each
        row's outputs from a fit without its minute."""
        vectors = np.vstack([corpus[row[0]].vectors(last_frames(row[None, 1:3])) for row in rows])
        standardiser = Standardiser.of(vectors[: len(targets)])
        minute = (corpus[0].snipper.grid.seconds(rows[:, 1]) // APART).astype(int)
        keys = rows[:, 0] << 32 | minute
        ridge, outputs, _ = fit_ridge(standardiser(vectors, SPREAD), targets, keys, RIDGE)
        return cls(standardiser, ridge), outputs

    def __call__(self, snips: Snips, frames: np.ndarray) -> np.ndarray:
        return self.ridge(self.standardiser(snips.vectors(last_frames(frames)), SPREAD))[0]
