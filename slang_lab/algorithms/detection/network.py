"""Learn the ledger and the scorer together, by gradient descent on single frames."""

from __future__ import annotations

from collections.abc import Sequence

import numba
import numpy as np
from scipy.special import expit

from ...snips import Snipper
from .scorer import Scorer
from .training_set import DOUBTFUL, PRESENT, UNKNOWN

EDGES = np.array([-80, -32, -10, -3, 0, 1, 4, 11, 25, 49])
KINDS, HIDDEN = 32, 64
BATCH = 128
DRAWN = 4  # Frames that stand for a window while learning. The noise keeps it from memorising.
RATE, WARM_UP, DECAY, DROPPED = 0.006, 30, 0.1, 0.15
SILENCED = 0.22  # The share of steps that an alphabet sits out, so that none is leaned on alone.
OWN_RATE = 0.3  # A snip's own entry learns more slowly than what it shares with similar snips.
LABELLED_SHARE = 0.8
"""An unlabelled frame says only that it was not labelled, as this share of true ones is."""

COUNTS = np.minimum(np.diff(EDGES), DRAWN)
# For each drawn frame: its window, its turn there, and its share of the window's mean.
WINDOW = np.repeat(np.arange(len(COUNTS)), COUNTS)
PLACE = np.concatenate([np.arange(each) for each in COUNTS])
SHARES = (1 / COUNTS[WINDOW]).astype(np.float32)


class ScorerNetwork:
    """A snip's entry is a linear function of its centroid, which halos share, plus its own part."""

    def __init__(self, snipper: Snipper, classes: int, rng: np.random.Generator) -> None:
        alphabets, size = len(snipper.codebooks), max(map(len, snipper.codebooks))
        width = max(each.quantizer.centroids.shape[1] for each in snipper.codebooks)
        self._centroids = np.zeros((alphabets, size, width), np.float32)
        for target, codebook in zip(self._centroids, snipper.codebooks, strict=True):
            centroids = codebook.quantizer.centroids
            target[1 : len(codebook), : centroids.shape[1]] = centroids
        inputs = (len(EDGES) - 1) * KINDS
        weights = (
            rng.normal(0, 0.02, (alphabets, size, KINDS)),
            rng.normal(0, (0.7 * width * alphabets) ** -0.5, (alphabets, width, KINDS)),
            rng.normal(0, inputs**-0.5, (inputs, HIDDEN)),
            np.zeros(HIDDEN),
            rng.normal(0, 0.05, (HIDDEN, classes)),
            np.full(classes, -2.0),
        )
        self.weights = [each.astype(np.float32) for each in weights]

    def table(self) -> np.ndarray:
        return self.weights[0] + self._centroids @ self.weights[1]

    def scorer(self, codes: np.ndarray) -> Scorer:
        """The rounded form, with the ledger's range fitted to `codes`."""
        table, sample = self.table(), codes[:: len(codes) // 4096 + 1]
        largest = table[np.arange(len(table)), sample].sum(axis=1).max()
        return Scorer.rounded(table, EDGES, self.weights[2:], max(float(largest), 1.0))

    def train(
        self,
        codes: np.ndarray,
        known: np.ndarray,
        odds: np.ndarray,
        steps: int,
        rng: np.random.Generator,
    ) -> None:
        """Frames are drawn in proportion to `odds`, which is 0 within `EDGES` of either end."""
        draws = np.searchsorted(np.cumsum(odds), rng.random((steps, BATCH)) * odds.sum(), "right")
        chances = rng.random((16 * BATCH, len(self.weights[2])), np.float32)
        kept = (chances > DROPPED) / np.float32(1 - DROPPED)
        moments = [np.zeros((2, each.size), np.float32) for each in self.weights]
        for step, frames in enumerate(draws):
            mask = kept[rng.integers(len(kept) - BATCH) :][:BATCH]
            slopes = self.slopes(codes, frames, known[frames], mask, rng)
            rate = RATE * min((step + 1) / WARM_UP, 1 - step / steps)
            for at, (weights, slope) in enumerate(zip(self.weights, slopes, strict=True)):
                pace = np.float32(rate * (1 if at else OWN_RATE))
                decay = np.float32(DECAY * (weights.ndim > 1))
                _adam(weights.ravel(), slope.ravel(), moments[at], pace, decay)

    def judged(
        self, codes: np.ndarray, frames: np.ndarray, mask: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, ...]:
        """The chances of `frames` under the noise of learning, and then the steps to them."""
        _, _, first, first_bias, second, second_bias = self.weights
        spread = (PLACE + rng.random((len(frames), len(PLACE)))) * (np.diff(EDGES) / COUNTS)[WINDOW]
        drawn = codes[frames[:, None] + EDGES[WINDOW] + spread.astype(np.intp)]
        heard = (rng.random((codes.shape[1], 1, 1)) >= SILENCED) / np.float32(1 - SILENCED)
        means, entries = _forward(self.table() * heard, drawn, WINDOW, SHARES)
        means *= mask
        hidden = np.maximum(means @ first + first_bias, 0)
        return expit(hidden @ second + second_bias), hidden, means, entries, heard, drawn

    def slopes(
        self,
        codes: np.ndarray,
        frames: np.ndarray,
        known: np.ndarray,
        mask: np.ndarray,
        rng: np.random.Generator,
    ) -> Sequence[np.ndarray]:
        """The gradient of the mean loss on `frames`, for each of `weights`."""
        chances, hidden, means, entries, heard, drawn = self.judged(codes, frames, mask, rng)
        errors = _errors(chances, known) / np.float32(len(frames))
        back = (errors @ self.weights[4].T) * (hidden > 0)
        table = np.zeros_like(self.weights[0])
        _backward(table, (back @ self.weights[2].T) * mask, entries, drawn, WINDOW, SHARES)
        table *= heard
        layers = means.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)
        return table, self._centroids.transpose(0, 2, 1) @ table, *layers


def _errors(chances: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The slope of the loss in each log-odds. Unlabelled time cannot outvote a strong likeness."""
    errors = chances - (known == PRESENT)
    unlabelled = LABELLED_SHARE * chances * (1 - chances) / (1 - LABELLED_SHARE * chances)
    errors = np.where(known == UNKNOWN, unlabelled, errors)
    errors = np.where(known == DOUBTFUL, 0, errors)
    return np.where(np.abs(errors) < 1e-9, 0, errors)  # Denormal numbers are slow.


@numba.njit(cache=True, nogil=True, fastmath=True)
def _forward(
    table: np.ndarray, drawn: np.ndarray, window: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rows, places, alphabets = drawn.shape
    kinds = table.shape[2]
    means = np.zeros((rows, window[-1] + 1, kinds), np.float32)
    entries = np.zeros((rows, places, kinds), np.float32)
    for row in range(rows):
        for place in range(places):
            entry, mean = entries[row, place], means[row, window[place]]
            for alphabet in range(alphabets):
                evidence = table[alphabet, drawn[row, place, alphabet]]
                for kind in range(kinds):
                    entry[kind] += evidence[kind]
            share = shares[place]
            for kind in range(kinds):
                mean[kind] += max(entry[kind], np.float32(0)) * share
    return means.reshape(rows, -1), entries


@numba.njit(cache=True, nogil=True, fastmath=True)
def _backward(
    table: np.ndarray,
    slopes: np.ndarray,
    entries: np.ndarray,
    drawn: np.ndarray,
    window: np.ndarray,
    shares: np.ndarray,
) -> None:
    rows, places, alphabets = drawn.shape
    kinds = table.shape[2]
    passed = np.empty(kinds, np.float32)
    for row in range(rows):
        for place in range(places):
            slope, entry = slopes[row, window[place] * kinds :], entries[row, place]
            share = shares[place]
            for kind in range(kinds):
                passed[kind] = slope[kind] * share * np.float32(entry[kind] > 0)
            for alphabet in range(alphabets):
                target = table[alphabet, drawn[row, place, alphabet]]
                for kind in range(kinds):
                    target[kind] += passed[kind]


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _adam(
    weights: np.ndarray, slope: np.ndarray, moments: np.ndarray, rate: np.float32, decay: np.float32
) -> None:
    mean, square = moments[0], moments[1]
    for i in range(len(weights)):
        # The small terms keep an unused snip's moments from becoming denormal, which is slow.
        mean[i] += np.float32(0.1) * (slope[i] - mean[i]) + np.float32(1e-20)
        square[i] += np.float32(0.01) * (slope[i] * slope[i] - square[i]) + np.float32(1e-18)
        weights[i] -= rate * (mean[i] / np.sqrt(square[i]) + decay * weights[i])
