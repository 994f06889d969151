"""A left-to-right hidden Markov model per label, with a Gaussian mixture in each state."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

import numba
import numpy as np
from scipy.special import softmax

from ....snips import Rows
from ...common.calibration import USUAL_SLOPE, calibrated, probabilities
from ...common.mixtures import log_joint
from .gmm import evenly, in_blocks

MOST_STATES = 12
"""Of one label's model. Short sounds get fewer."""
FRAMES_PER_STATE = 2
"""Of a label's shorter examples."""
MOST_FRAMES = 20_000
"""Of one label's examples, which bounds the time of training."""
COMPONENTS_BY_STEP = (1, 1, 1, 2, 2, 2, 4, 4, 4)
"""Gaussians in a state at each step. They are split only once the alignment has settled."""
PRIOR_FRAMES = 5.0
"""How much of its whole state a component is given besides its own frames."""
LEAST_VARIANCE = 0.3
"""As a share of each feature's variance over all labels."""


@dataclass(frozen=True, eq=False)
class GmmHmm:
    """Model `m` has states `bounds[m]` up to `bounds[m + 1]`. The last is for what has no label."""

    bounds: np.ndarray
    stay: np.ndarray
    """Each state's probability of lasting another frame."""
    weights: np.ndarray
    """Shape (components, states). `means` and `variances` add an axis of features."""
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def trained(cls, examples: list[list[np.ndarray]], rest: list[np.ndarray]) -> GmmHmm:
        """From each label's examples, and frames for a last model of one state."""
        examples = [evenly(each, MOST_FRAMES) for each in (*examples, rest)]
        shorter = [np.quantile(list(map(len, each)), 0.1) for each in examples[:-1]]
        states = [*np.clip(np.array(shorter, int) // FRAMES_PER_STATE, 1, MOST_STATES), 1]
        spread = np.mean([np.vstack(each).var(axis=0) for each in examples], axis=0)
        floor = LEAST_VARIANCE * spread + 1e-3
        models = [_train(each, count, floor) for each, count in zip(examples, states, strict=True)]
        stay, *mixtures = zip(*models, strict=True)
        joined = (np.concatenate(each, axis=1) for each in mixtures)
        return cls(np.cumsum([0, *states]), np.concatenate(stay), *joined)

    @classmethod
    def fit(cls, clips: Sequence[Rows], truth: np.ndarray) -> tuple[GmmHmm, np.ndarray]:
        frames = [clip.codes for clip in clips]
        examples = [list(compress(frames, each == 1)) for each in truth.T]
        fitted = cls.trained(examples, frames)
        return fitted, fitted(clips)

    def __call__(self, clips: Sequence[Rows]) -> np.ndarray:
        """Per frame, how much likelier each clip's best path is under each label than the rest."""
        rows, longest = np.empty((len(clips), len(self.bounds) - 1)), np.diff(self.bounds).max()
        for row, clip in zip(rows, clips, strict=True):
            emissions = self.emissions(_stretched(clip.codes, longest))
            for at, (first, stop) in enumerate(pairwise(self.bounds)):
                states = np.ascontiguousarray(emissions[:, first:stop])
                row[at] = align(states, self.stay[first:stop])[0] / len(states)
        return rows[:, :-1] - rows[:, -1:]

    def emissions(self, rows: np.ndarray) -> np.ndarray:
        """log p(frame | state)."""
        mixtures = self.weights, self.means, self.variances
        return np.vstack([_log_sum(log_joint(block, *mixtures)) for block in in_blocks(rows)])


@dataclass(frozen=True, eq=False)
class LikelihoodScorer:
    """Scores from log-likelihood ratios."""

    slopes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray, truth: np.ndarray, multi_label: bool) -> LikelihoodScorer:
        slopes, offsets = calibrated(rows / USUAL_SLOPE + 0.5, truth, multi_label)
        return cls(np.array(slopes / USUAL_SLOPE), offsets + slopes / 2)

    def scores(self, rows: np.ndarray, multi_label: bool) -> np.ndarray:
        return probabilities(rows * self.slopes + self.offsets, multi_label)


@numba.njit(cache=True, nogil=True)
def align(emissions: np.ndarray, stay: np.ndarray) -> tuple[float, np.ndarray]:
    """The log-likelihood and the states of the best path from the first state to the last."""
    frames, states = emissions.shape
    stays, leaves = np.log(stay), np.log(1 - stay)
    best, moved = np.full(states, -np.inf), np.zeros((frames, states), np.bool_)
    best[0] = emissions[0, 0]
    for frame in range(1, frames):
        for state in range(states - 1, -1, -1):
            best[state] += stays[state]
            if state and best[state - 1] + leaves[state - 1] > best[state]:
                best[state], moved[frame, state] = best[state - 1] + leaves[state - 1], True
            best[state] += emissions[frame, state]
    path, state = np.empty(frames, np.int64), states - 1
    for frame in range(frames - 1, -1, -1):
        path[frame] = state
        state -= moved[frame, state]
    return best[-1] + leaves[-1], path


def _train(examples: list[np.ndarray], states: int, floor: np.ndarray) -> tuple[np.ndarray, ...]:
    """Viterbi training from equal parts: align, take an EM step, and now and then split."""
    examples = [_stretched(each, states) for each in examples]
    rows, ends = np.vstack(examples).astype(float), np.cumsum(list(map(len, examples)))[:-1]
    path = np.concatenate([np.arange(len(each)) * states // len(each) for each in examples])
    shares = np.ones((len(rows), 1))
    for components in COMPONENTS_BY_STEP[1:]:
        stay, *mixture = _estimated(rows, path, shares, len(examples), floor)
        joint = log_joint(rows, *(mixture if components == shares.shape[1] else _split(*mixture)))
        path = np.concatenate([align(each, stay)[1] for each in np.split(_log_sum(joint), ends)])
        shares = softmax(joint[np.arange(len(rows)), :, path], axis=1)
    return _estimated(rows, path, shares, len(examples), floor)


def _estimated(
    rows: np.ndarray, path: np.ndarray, shares: np.ndarray, examples: int, floor: np.ndarray
) -> tuple[np.ndarray, ...]:
    """A few frames' worth of its whole state keep a component sane when it has few of its own."""
    moments, frames = np.hstack([np.ones((len(rows), 1)), rows, rows**2]), np.bincount(path)
    sums = np.stack([shares[path == at].T @ moments[path == at] for at in range(len(frames))], 1)
    sums += PRIOR_FRAMES * sums.sum(axis=0) / frames[:, None]
    counts = sums[..., 0]
    means, squares = np.split(sums[..., 1:] / counts[..., None], 2, axis=-1)
    stay = (frames - examples + 1) / (frames + 2)
    return stay, counts / counts.sum(axis=0), means, np.maximum(squares - means**2, floor)


def _split(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> list[np.ndarray]:
    step = 0.2 * np.sqrt(variances)
    halves = [(weights / 2, weights / 2), (means - step, means + step), (variances, variances)]
    return list(map(np.concatenate, halves))


def _log_sum(joint: np.ndarray) -> np.ndarray:
    """Over the components. scipy's `logsumexp` takes several times as long."""
    top = joint.max(axis=1)
    return top + np.log(np.exp(joint - top[:, None]).sum(axis=1))


def _stretched(rows: np.ndarray, least: int) -> np.ndarray:
    """With frames repeated, if there are too few to visit every state."""
    return rows if len(rows) >= least else rows[np.arange(least) * len(rows) // least]
