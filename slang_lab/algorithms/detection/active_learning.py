"""Active learning: rank candidate clips from a few verdicts, and choose which to ask about next."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ...snips import Snips
from ..classification.vectors import Vectors
from ..common.kernel_ridge import gaussian_kernel
from .candidates import Sweep

CANDIDATES = 1500
MOST_VERDICTS = 400  # Of each kind. The latest are kept.
UNLABELLED = 100
NOISE, UNLABELLED_NOISE = 0.05, 2.0
PRIOR = -0.5
LENGTH_WEIGHT = 0.15


@dataclass(frozen=True, eq=False)
class Ranking:
    """Rows follow `places`. A `margin` above 0 means more likely right than wrong."""

    places: np.ndarray
    margin: np.ndarray
    _vectors: np.ndarray
    _explained: np.ndarray
    """What the verdicts have settled: the prior covariance less the product of this with itself."""

    @property
    def variance(self) -> np.ndarray:
        return np.maximum(1 - np.square(self._explained).sum(axis=0), 0)

    @property
    def scores(self) -> np.ndarray:
        return ndtr(self.margin / np.sqrt(self.variance + NOISE) * 2)

    def informative(self, count: int, allowed: np.ndarray) -> list[int]:
        """The clips nearest to the decision for their uncertainty.

        Each choice makes those like it less uncertain, so one batch does not ask twice.
        """
        variance, allowed, chosen = self.variance, allowed.copy(), []
        explained = self._explained
        for _ in range(min(count, int(allowed.sum()))):
            doubt = np.abs(self.margin) / np.sqrt(variance + 1e-6)
            at = int(np.argmin(np.where(allowed, doubt, np.inf)))
            shared = (
                gaussian_kernel(self._vectors[[at]], self._vectors)[0]
                - explained[:, at] @ explained
            )
            shared /= np.sqrt(variance[at] + NOISE)
            explained, variance = np.vstack([explained, shared]), (variance - shared**2).clip(0)
            allowed[at] = False
            chosen.append(at)
        return chosen


class Ranker:
    """Gaussian process regression on clips' counts of snips, where right is 1 and wrong is -1.

    A sample of the unlabelled candidates counts faintly as wrong, so that a start needs only a few
    right examples.
    """

    def __init__(
        self,
        sweep: Sweep,
        right: np.ndarray,
        wrong: np.ndarray,
        is_false: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        """`is_false` marks the places that are known to be wrong without a verdict of their own."""
        right, wrong = right[-MOST_VERDICTS:], wrong[-MOST_VERDICTS:]
        self._table, self._lengths = sweep.ledger(right), right[:, 2] - right[:, 1]
        candidates = sweep.places(self._table, self._lengths, CANDIDATES)
        if is_false is not None:
            wrong = np.vstack([wrong, candidates[is_false(candidates)]])[:MOST_VERDICTS]
        unlabelled = np.random.default_rng(0).permutation(candidates)[:UNLABELLED]
        places = np.vstack([right, wrong, unlabelled])
        self._space, _ = Vectors.fit(_clips(sweep, places), None, parts=2, ngram=1)
        self._known = self._vectors(sweep, places)
        sizes = [len(right), len(wrong), len(unlabelled)]
        truth = np.repeat([1.0, -1.0, -1.0], sizes)
        noise = np.repeat([NOISE, NOISE, UNLABELLED_NOISE], sizes)
        covariance = gaussian_kernel(self._known, self._known) + np.diag(noise)
        self._whitening = np.linalg.inv(np.linalg.cholesky(covariance))
        self._weights = self._whitening.T @ (self._whitening @ (truth - PRIOR))
        precision = np.square(self._whitening).sum(axis=0)
        judged = slice(len(right) + len(wrong))
        left_out = (truth - self._weights / precision)[judged]
        hits = truth[judged][np.argsort(-left_out, stable=True)] > 0
        precisions = (hits.cumsum() / np.arange(1, len(hits) + 1))[hits]
        self.average_precision = float(precisions.mean()) if len(wrong) else np.nan
        """Of the verdicts, each ranked by the margin that it gets when it is left out."""
        self.ranking = self._ranked(sweep, candidates)

    def rank(self, sweep: Sweep) -> Ranking:
        """The candidates of another corpus in the same alphabets."""
        return self._ranked(sweep, sweep.places(self._table, self._lengths, CANDIDATES))

    def _ranked(self, sweep: Sweep, places: np.ndarray) -> Ranking:
        vectors = self._vectors(sweep, places) if len(places) else self._known[:0]
        shared = gaussian_kernel(self._known, vectors)
        margin = self._weights @ shared + PRIOR
        return Ranking(places, margin, vectors, self._whitening @ shared)

    def _vectors(self, sweep: Sweep, places: np.ndarray) -> np.ndarray:
        lengths = LENGTH_WEIGHT * np.log(places[:, 2] - places[:, 1], dtype=np.float32)
        return np.column_stack([self._space(_clips(sweep, places)), lengths])


def _clips(sweep: Sweep, places: np.ndarray) -> list[Snips]:
    return [sweep.corpus[part].part(first, stop) for part, first, stop in places.tolist()]
