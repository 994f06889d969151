"""Train the network by gradient descent, on varied and mixed crops of the stored staves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np
from scipy.special import expit

from ....snips import Snipper, Snips
from ..training_set import ABSENT, PRESENT, REJECTED, UNKNOWN, TrainingExcerpt
from . import network
from .augmentation import STRETCH, surge, varied
from .network import DILATIONS, FILTERS, PATCH, WEIGHT_STEPS, WIDTH, Layers, Network

CROPS, CROP, GAP = 6, 128, 16
RATE, WARM_UP, DECAY, DROPPED = 0.004, 30, 0.1, 0.15
ON_EVENTS = 0.75  # The share of crops that lie around an event or a rejection.
MIXED = 0.6  # The share that have other sound laid over them, so that no place stands for a class.
SURGES = 0.08  # The share in which the background suddenly grows louder.
SILENCED = 0.4  # The share of crops that each whole-frame alphabet sits out.
GROUP_WEIGHT, EDGE_WEIGHT = 2.0, 2.0  # That something sounds, and from when, matters most.
LABELLED_RARITY = 0.5  # An event is drawn by its class's count to the power of minus this.


@dataclass(frozen=True, eq=False)
class FrameSet:
    """Excerpts end to end, with silence between them. Arrays have a row per frame."""

    snipper: Snipper
    tiles: np.ndarray
    codes: np.ndarray
    truth: np.ndarray
    weight: np.ndarray
    """Shape (frames, outputs), the classes and then their groups. Weight 0 is unknown."""
    starts: np.ndarray
    """Of each excerpt."""
    marks: np.ndarray
    """Rows of (first, stop, class) to draw crops around. Rejections are a class of their own."""

    @classmethod
    def of(
        cls, corpus: Sequence[Snips], excerpts: Sequence[TrainingExcerpt], groups: np.ndarray
    ) -> FrameSet:
        def joined(parts: Sequence[np.ndarray], gap: int = 0) -> np.ndarray:
            between = np.full((GAP, *parts[0].shape[1:]), gap, parts[0].dtype)
            return np.concatenate([between, *(part for each in parts for part in (each, between))])

        snips = [each.snips(corpus) for each in excerpts]
        known = joined([each.known for each in excerpts], UNKNOWN)
        present = known == PRESENT
        is_known = present | (known == ABSENT) | (known == REJECTED)
        members = [groups == group for group in range(groups.max() + 1)]
        anything = np.column_stack([present[:, each].any(axis=1) for each in members])
        shares = np.column_stack([is_known[:, each].mean(axis=1) for each in members])
        at_edge = (anything != np.roll(anything, 1, 0)) | (anything != np.roll(anything, -1, 0))
        weights = GROUP_WEIGHT * np.maximum(shares, anything) * np.where(at_edge, EDGE_WEIGHT, 1)
        starts = GAP + np.cumsum([0, *(len(each) + GAP for each in excerpts[:-1])])
        marks = [
            np.add(rows, [at, at, 0])
            for each, at in zip(excerpts, starts, strict=True)
            for rows in (each.events, np.insert(each.rejections[:, :2], 2, len(groups), axis=1))
        ]
        return cls(
            corpus[0].snipper,
            joined([np.asarray(each.tiles) for each in snips]),
            joined([each.codes for each in snips]),
            np.hstack([present, anything]),
            np.hstack([is_known, weights], dtype=np.float16),
            starts,
            np.vstack(marks),
        )


def centroid_rows(snipper: Snipper) -> list[np.ndarray]:
    """For each whole-frame alphabet, each snip's standardised features. Silence has zeros."""
    tables = []
    for codebook in snipper.codebooks:
        centroids = codebook.quantizer.centroids - codebook.quantizer.centroids.mean(axis=0)
        centroids = centroids / (np.sqrt(np.mean(centroids**2)) + 1e-9)
        tables.append(np.vstack([0 * centroids[:1], centroids]).astype(np.float32))
    return tables


def train(
    frames: FrameSet,
    usable: np.ndarray,
    band: np.ndarray,
    hears_frames: bool,
    steps: int,
    rng: np.random.Generator,
) -> Network:
    """On the `usable` frames. Unless it `hears_frames`, whole-frame alphabets count for nothing.

    A snip's entry in the ledger is a linear function of its centroid, so a halo shares evidence.
    """
    crops, tables = _Crops(frames, usable, band, rng), centroid_rows(frames.snipper)
    tables = [each * np.float32(hears_frames / 2) for each in tables]
    layers = _initial(crops.bins, frames.truth.shape[1], rng)
    features = sum(each.shape[1] for each in tables)
    projection = rng.normal(0, 0.06, (features, WIDTH)).astype(np.float32)
    moments = [np.zeros((2, each.size), np.float32) for each in (*layers, projection)]
    columns = max(len(layers.mixing), len(DILATIONS) * WIDTH)
    kept = rng.random((4 * CROPS * CROP, columns), np.float32) > DROPPED
    dropout = kept / np.float32(1 - DROPPED)
    for step in range(steps):
        picture, codes, truth, weight = crops.draw()
        heard = (rng.random((len(tables), CROPS)) > SILENCED) / np.float32(1 - SILENCED)
        heard = heard.repeat(CROP, axis=1)[..., None]
        rows = np.hstack([t[c] * h for t, c, h in zip(tables, codes.T, heard, strict=True)])
        masks = dropout[rng.integers(len(dropout) - len(rows)) :][: len(rows)]
        trace = network.forward(layers, picture, rows @ projection, masks)
        errors = (expit(trace.logits.clip(-20, 20)) - truth) * weight / np.float32(len(rows))
        gradients, entries = network.backward(layers, trace, errors, masks)
        rate = np.float32(RATE * min((step + 1) / WARM_UP, 1 - step / steps))
        pairs = zip((*layers, projection), (*gradients, rows.T @ entries), moments, strict=True)
        for weights, gradient, moment in pairs:
            decay = np.float32(DECAY * (weights.ndim > 1))
            _adam(weights.ravel(), gradient.ravel(), moment, rate, decay)
    ledger = np.zeros((len(tables), max(map(len, tables)), WIDTH), np.float32)
    parts = np.split(projection, np.cumsum([each.shape[1] for each in tables])[:-1])
    for target, table, part in zip(ledger, tables, parts, strict=True):
        target[: len(table)] = table @ part
    rounded = [np.rint(each * WEIGHT_STEPS) / WEIGHT_STEPS for each in (*layers, ledger)]
    return Network(tuple(rounded[:-1]), rounded[-1], band)


def _initial(bins: int, outputs: int, rng: np.random.Generator) -> Layers:
    def drawn(gain: float, *shape: int) -> np.ndarray:
        return rng.normal(0, gain / np.sqrt(shape[-2]), shape).astype(np.float32)

    return Layers(
        drawn(1.4, PATCH, FILTERS),
        drawn(0.75, network.zones(bins) * FILTERS, WIDTH),
        np.zeros(WIDTH, np.float32),
        drawn(0.6, len(DILATIONS), 3 * WIDTH, WIDTH),
        np.zeros((len(DILATIONS), WIDTH), np.float32),
        drawn(0.3, WIDTH, outputs),
        np.full(outputs, -3, np.float32),
    )


class _Crops:
    """Sounds at once hide each other in the picture, so a mix is the greater of two crops."""

    def __init__(
        self, frames: FrameSet, usable: np.ndarray, band: np.ndarray, rng: np.random.Generator
    ) -> None:
        assert frames.snipper.staves is not None
        self._frames, self._usable, self._band, self._rng = frames, usable, band, rng
        self._staves, self.bins = frames.snipper.staves, frames.snipper.staves.grid.bands
        self._known = np.flatnonzero(usable & frames.weight.any(axis=1))
        marks = frames.marks[usable[frames.marks[:, :2].sum(axis=1) // 2]]
        self._marks = marks if len(marks) else np.array([[0, len(usable), 0]])
        odds = np.bincount(self._marks[:, 2])[self._marks[:, 2]] ** -LABELLED_RARITY
        self._odds = np.cumsum(odds) / odds.sum()
        # A surge could be taken for a class whose own sound outlasts a crop.
        self._surges = SURGES * (np.diff(frames.marks[:, :2]).max(initial=0) < 2 * CROP)
        # Near its ends a crop lacks the context that the network will have.
        fade = np.minimum((CROP / 2 - abs(np.arange(CROP) + 0.5 - CROP / 2)) / 16, 1)
        self._fade = np.tile(fade, CROPS).astype(np.float32)[:, None]

    def draw(self) -> tuple[np.ndarray, ...]:
        """A picture, whole-frame snips, the truth and its weight, each with a row per frame."""
        frames, alone = self._frames, self._rng.random(CROPS) > MIXED
        (picture, rows), (other, others) = self._varied(ON_EVENTS), self._varied(0.15)
        other[alone], others[alone] = picture[alone], rows[alone]
        for at in np.flatnonzero(self._rng.random(CROPS) < self._surges):
            np.maximum(picture[at], surge(picture[at].shape, self._rng), out=picture[at])
        rows, others = rows.ravel(), others.ravel()
        first, second = frames.truth[rows], frames.truth[others]
        weights = [
            frames.weight[at].astype(np.float32) * self._usable[at, None] for at in (rows, others)
        ]
        truth = (first & (weights[0] > 0)) | (second & (weights[1] > 0))
        weight = np.maximum(*weights) * (truth | (np.minimum(*weights) > 0)) * self._fade
        louder = (other.sum(axis=2) > picture.sum(axis=2)).ravel()
        first, second = first.any(axis=1), second.any(axis=1)
        codes = frames.codes[np.where(np.where(first == second, louder, second), others, rows)]
        mixed = np.maximum(picture, other).reshape(len(rows), -1)
        mixed[:, : self._band[0]] = mixed[:, self._band[1] :] = 0
        return mixed, codes, truth, weight

    def _varied(self, on_events: float) -> tuple[np.ndarray, np.ndarray]:
        rng, count = self._rng, len(self._usable)
        first, stop, _ = self._marks[np.searchsorted(self._odds, rng.random(CROPS) * 0.999999)].T
        near = rng.integers(first, stop) + rng.integers(-CROP // 3, CROP // 3, CROPS)
        anywhere = self._known[rng.integers(len(self._known), size=CROPS)]
        middles = np.where(rng.random(CROPS) < on_events, near, anywhere)
        steps = (np.arange(CROP) - CROP // 2) * rng.lognormal(0, STRETCH, (CROPS, 1))
        rows = np.rint(middles[:, None] + steps).astype(int).clip(0, count - 1)
        plain = self._staves.picture(self._frames.tiles[rows.ravel()]).reshape(CROPS, CROP, -1)
        return varied(plain, self._staves, rng), rows


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _adam(
    weights: np.ndarray,
    gradient: np.ndarray,
    moments: np.ndarray,
    rate: np.float32,
    decay: np.float32,
) -> None:
    mean, square = moments[0], moments[1]
    for i in range(len(weights)):
        # The small terms keep an unused weight's moments from becoming denormal, which is slow.
        mean[i] += np.float32(0.1) * (gradient[i] - mean[i]) + np.float32(1e-20)
        square[i] += np.float32(0.01) * (gradient[i] * gradient[i] - square[i]) + np.float32(1e-18)
        weights[i] -= rate * (mean[i] / np.sqrt(square[i]) + decay * weights[i])
