"""A clip as a mixture of topics, which pLSA finds in the clips' GMM histograms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ....snips import Rows
from ...common import plsa
from ...common.kernel_ridge import balanced_rows
from .gmm_histogram import Histograms

TOPICS = 64
"""The most topics: a quarter as many as the histogram has components."""
SAMPLED_CLIPS = 2000
"""Topics are fitted to this many, which bounds the time of EM."""
WORDS = 1000
"""Each clip counts as this many, whatever its length."""


@dataclass(frozen=True, eq=False)
class Topics(Histograms):
    """Rows are square roots of p(topic | clip)."""

    topics: np.ndarray

    @classmethod
    def fit(cls, clips: Sequence[Rows], truth: np.ndarray) -> tuple[Topics, np.ndarray]:
        histograms, roots = Histograms.fit(clips, truth)
        sample = _counts(roots[balanced_rows(truth, SAMPLED_CLIPS)])
        topics = plsa.fit(sample, min(TOPICS, *sample.shape))
        return cls(**vars(histograms), topics=topics), _mixtures(roots, topics)

    def __call__(self, clips: Sequence[Rows]) -> np.ndarray:
        return _mixtures(super().__call__(clips), self.topics)


def _counts(roots: np.ndarray) -> csr_array:
    return csr_array(np.rint(WORDS * roots**2))


def _mixtures(roots: np.ndarray, topics: np.ndarray) -> np.ndarray:
    if len(topics) != roots.shape[1]:
        raise ValueError("The topics are of other histograms.")
    return np.sqrt(plsa.fold_in(_counts(roots), topics))
