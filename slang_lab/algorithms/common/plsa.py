"""Probabilistic latent semantic analysis, by expectation-maximisation.

p(snip | window) is the sum over topics of p(snip | topic) p(topic | window). `counts` is a sparse
table with a row per window. `topics` has a row per snip, and a column per topic.
"""

from __future__ import annotations

import numba
import numpy as np
from scipy.sparse import csr_array

from ..._base.parallel import ordered_map

STARTS = 8
"""EM finds only a local optimum, so several starts are tried."""
TRIAL_STEPS, MOST_STEPS, FOLDING_STEPS = 12, 100, 15
"""Of EM: for each start, for the best of them, and for a new window."""
SETTLED = 1e-4  # In nats per snip and step.
UNSEEN = 0.01  # Added to each count, so that no snip is impossible in any topic.


def fit(counts: csr_array, k: int) -> np.ndarray:
    """The topics, by EM from the most promising of several seeded starts."""

    def trial(seed: int) -> tuple[float, np.ndarray, np.ndarray]:
        topics = _spread_out(counts, k, np.random.default_rng(seed))
        return _improved(counts, topics, np.full((counts.shape[0], k), 1 / k), TRIAL_STEPS)

    _, topics, mixtures = max(ordered_map(trial, range(STARTS)), key=lambda each: each[0])
    return _improved(counts, topics, mixtures, MOST_STEPS)[1]


def fold_in(counts: csr_array, topics: np.ndarray) -> np.ndarray:
    """Each window's mixture of fixed topics. It depends on no other window."""
    mixtures = np.full((counts.shape[0], topics.shape[1]), 1 / topics.shape[1])
    for _ in range(FOLDING_STEPS):
        _expect(counts.indptr, counts.indices, counts.data, topics, mixtures, np.empty((0, 0)))
    return mixtures


def step(counts: csr_array, topics: np.ndarray, mixtures: np.ndarray) -> tuple[float, np.ndarray]:
    """Update `mixtures` in place. Gives the log-likelihood before the step, and the new topics."""
    tallies = np.full(topics.shape, UNSEEN)
    likelihood = _expect(counts.indptr, counts.indices, counts.data, topics, mixtures, tallies)
    return likelihood, tallies / tallies.sum(axis=0)


def _improved(
    counts: csr_array, topics: np.ndarray, mixtures: np.ndarray, steps: int
) -> tuple[float, np.ndarray, np.ndarray]:
    likelihood, enough = -np.inf, SETTLED * counts.sum()
    for _ in range(steps):
        before, (likelihood, topics) = likelihood, step(counts, topics, mixtures)
        if likelihood - before < enough:
            break
    return likelihood, topics, mixtures


def _spread_out(counts: csr_array, k: int, rng: np.random.Generator) -> np.ndarray:
    """Topics from windows that are unlike each other, picked as k-means++ picks them."""
    roots = csr_array(counts / counts.sum(axis=1)[:, None]).sqrt()
    apart, picked = np.ones(counts.shape[0]), []
    for _ in range(k):
        tried = roots[rng.choice(len(apart), 4, p=apart / apart.sum())].toarray()
        nearer = np.minimum(apart[:, None], (1 - roots @ tried.T).clip(1e-4) ** 2)
        best = nearer.sum(axis=0).argmin()
        apart = nearer[:, best]
        picked.append(tried[best] ** 2)
    topics = np.transpose(picked) + 0.2 * (counts.sum(axis=0)[:, None] + UNSEEN) / counts.sum()
    return np.ascontiguousarray(topics / topics.sum(axis=0), float)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _expect(
    bounds: np.ndarray,
    snips: np.ndarray,
    counts: np.ndarray,
    topics: np.ndarray,
    mixtures: np.ndarray,
    tallies: np.ndarray,
) -> float:
    """Share each count among the topics. With no room in `tallies`, only `mixtures` change."""
    k, likelihood = topics.shape[1], 0.0
    taken = np.empty(k)
    for window in range(len(mixtures)):
        taken[:] = 1e-12
        for at in range(bounds[window], bounds[window + 1]):
            snip, probability = snips[at], 0.0
            for topic in range(k):
                probability += topics[snip, topic] * mixtures[window, topic]
            weight = counts[at] / probability
            for topic in range(k):
                taken[topic] += weight * topics[snip, topic] * mixtures[window, topic]
            if len(tallies):
                likelihood += counts[at] * np.log(probability)
                for topic in range(k):
                    tallies[snip, topic] += weight * topics[snip, topic] * mixtures[window, topic]
        total = taken.sum()
        for topic in range(k):
            mixtures[window, topic] = taken[topic] / total
    return likelihood
