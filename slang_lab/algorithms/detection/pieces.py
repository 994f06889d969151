"""Cut lessons into separate sounds, and judge each by the others: the tools of weak labels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ..classification.vectors import Vectors
from ..common.kernel_ridge import GroupRidge, gaussian_kernel, nystrom
from .foreground import ForegroundSnipper, foreground
from .training_set import TrainingExcerpt

SALIENT, NOISE_RISE, MOST_FLICKER = 2.5, 4.0, 10.0  # dB
MOST_PIECES, LANDMARKS = 4000, 500
RIDGE = 1.0


def salience(mel: np.ndarray, smoothing: int) -> np.ndarray:
    """How far a wide or a narrow part of the spectrum stands out further than noise does, in dB."""
    above = foreground(mel).above
    wide, narrow = (
        np.sort(ndimage.uniform_filter1d(levels, smoothing, axis=0))[:, -bands:].mean(axis=1)
        for levels, bands in ((above.coarse, 2), (above.log_mel, 3))
    )
    chance = min(float(np.quantile(narrow, 0.25)), MOST_FLICKER)  # Some band is always high.
    return np.maximum(wide - NOISE_RISE, (narrow - chance) / 2)


def solid(flags: np.ndarray, width: int) -> np.ndarray:
    """`flags` without gaps, and then without runs, that are shorter than `width`."""
    return ndimage.grey_opening(ndimage.grey_closing(flags, width), width)


class PieceRidge(GroupRidge):
    """Kernel ridge regression on pieces' counts of snips, in which no group judges itself.

    `pieces` has rows of (lesson, first, stop), and `groups` a number for each.
    """

    def __init__(
        self,
        snipper: ForegroundSnipper,
        lessons: Sequence[TrainingExcerpt],
        pieces: np.ndarray,
        groups: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        whole = [snipper.write(foreground(each.mel)) for each in lessons]
        clips = [whole[at].part(first, stop) for at, first, stop in pieces.tolist()]
        _, vectors = Vectors.fit(clips, None, parts=1, ngram=1)
        self._vectors = vectors
        chosen = rng.permutation(len(vectors))[:LANDMARKS]
        kernel = gaussian_kernel(vectors, vectors[chosen])
        super().__init__(kernel @ nystrom(kernel[chosen], 1e-5), groups, RIDGE)

    def nearest(self, rows: np.ndarray) -> np.ndarray:
        """Each piece's likeness to the nearest other piece among `rows`. One alone has 1."""
        table = gaussian_kernel(self._vectors, self._vectors[rows])
        table[rows, np.arange(len(rows))] = len(rows) == 1
        return table.max(axis=1)
