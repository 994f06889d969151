"""Talk in segments of a second or two, and a first grouping of those that errs towards too many.

Lengths are in voiced frames.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..common.mixtures import DiagonalMixture
from .cepstra import PER_SECOND

SYLLABLE, SEGMENT = 12, 60
PAUSE = 15
"""A gap of this many frames of time, 0.3 s, is a pause."""

FLOOR = 0.3
"""Added to each variance, so that whitening does not blow up a steady feature."""
BETWEEN_SYLLABLES = 0.75
"""The weight of the variation between syllables, beside that within one."""
SOUNDS, FRAMES_PER_SOUND, SOUND_SAMPLE = 16, 100, 5000
"""The components of a mixture for all the talk, which sorts frames by what is said."""
RELEVANCE = 8  # Frames. A segment that holds fewer of a sound says little about it.
AXES, SHRINKAGE, FEW = 40, 0.3, 120
"""Fewer segments than `FEW` say little about how they change, so that is shrunk further."""
NEIGHBOURS, FEWEST_NEIGHBOURS = 0.06, 5
LOOSE, MOST_GROUPS = 0.55, 12
"""There is a group for each eigenvalue of the graph of neighbours that is above `LOOSE`."""
UNRELATED_SECONDS = (
    10  # Segments this far apart share no window of an embedding, and seldom a turn.
)
AGREEMENT = (0.3, 0.8), (0.0, 1.5)
"""By how many deviations an embedding finds neighbours alike, and the weight that it then gets."""

Embed = Callable[[np.ndarray], np.ndarray]
"""A vector for each row of start and end, in seconds."""


class Segments(NamedTuple):
    edges: np.ndarray
    products: np.ndarray
    """Of the mean rows of each two segments."""
    groups: np.ndarray


def normalised(features: np.ndarray) -> np.ndarray:
    """Centred, and whitened by how one voice varies within a syllable and between two."""
    smooth = uniform_filter1d(features, SYLLABLE, axis=0)
    within, between = features - smooth, smooth[SYLLABLE:] - smooth[:-SYLLABLE]
    covariance = (
        np.cov(within.T) + BETWEEN_SYLLABLES * np.cov(between.T) + FLOOR * np.eye(features.shape[1])
    )
    whitened = (features - features.mean(axis=0)) @ np.linalg.cholesky(np.linalg.inv(covariance))
    return whitened.astype(np.float32)


def standardised(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(rows.std(axis=0), 1e-3)


def segments(frames: np.ndarray, rows: np.ndarray, embed: Embed | None) -> Segments:
    """`rows` are `normalised`, and `frames` are their places in time."""
    edges = _edges(frames)
    means, vectors = (
        np.add.reduceat(rows, edges[:-1]) / np.diff(edges)[:, None],
        _vectors(rows, edges),
    )
    products, likeness = means @ means.T, vectors @ vectors.T
    if embed:
        seconds = frames[np.c_[edges[:-1], edges[1:] - 1]] / PER_SECOND
        embedded = embed(seconds)
        embedded = _unit(embedded - embedded.mean(axis=0))
        theirs = embedded @ embedded.T
        if weight := _weight(theirs, _graph(likeness), seconds[:, 0]):
            products, likeness = (
                (each + weight * theirs * each.std() / theirs.std()) / (1 + weight)
                for each in (products, likeness)
            )
    return Segments(edges, products, _groups(_graph(likeness)))


def _edges(frames: np.ndarray) -> np.ndarray:
    """At pauses, and evenly between those."""
    edges = [0]
    for pause in [*np.flatnonzero(np.diff(frames) > PAUSE) + 1, len(frames)]:
        if count := round((pause - edges[-1]) / SEGMENT):
            edges += np.linspace(edges[-1], pause, count + 1)[1:].astype(int).tolist()
    return np.r_[edges[:-1], len(frames)]


def _vectors(rows: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How each segment departs from all the talk: as a whole, and in each kind of sound."""
    scaled, parts = standardised(rows), []
    for count in 1, min(SOUNDS, len(rows) // FRAMES_PER_SOUND):
        shares = DiagonalMixture.of(scaled[:: max(len(rows) // SOUND_SAMPLE, 1)], count).shares(
            scaled
        )
        usual = shares @ rows / shares.sum(axis=1, keepdims=True)
        counts = np.add.reduceat(shares, edges[:-1], axis=1).T[..., None]
        sums = np.array([shares[:, a:b] @ rows[a:b] for a, b in pairwise(edges)])
        departures = ((sums - counts * usual) / np.sqrt(counts + RELEVANCE)).reshape(len(sums), -1)
        parts.append(_unit(departures - departures.mean(axis=0)))
    vectors = np.hstack(parts)
    powers, axes = np.linalg.eigh(vectors @ vectors.T)
    vectors = (axes * np.sqrt(powers.clip(0)))[:, -AXES:]
    # What changes from one segment to the next is mostly the words.
    steps = np.diff(vectors, axis=0)
    changing = steps.T @ steps
    shrinkage = SHRINKAGE + (FEW / len(steps)) ** 2
    changing += (shrinkage * np.diag(changing).mean() + 1e-9) * np.eye(len(changing))
    return _unit(vectors @ np.linalg.cholesky(np.linalg.inv(changing)))


def _graph(likeness: np.ndarray) -> np.ndarray:
    """The likeness of each segment to its nearest others, and 0 elsewhere."""
    count = len(likeness)
    nearest = max(min(max(int(NEIGHBOURS * count), FEWEST_NEIGHBOURS), count // 3), 1)
    others = np.where(np.eye(count, dtype=bool), -np.inf, likeness)
    links = (others >= np.sort(others, axis=1)[:, [-nearest]]) * likeness.clip(1e-3)
    return links + links.T


def _weight(theirs: np.ndarray, graph: np.ndarray, starts: np.ndarray) -> float:
    """An embedding that knows voices finds the same neighbours, even far apart in time."""
    is_far = abs(starts[:, None] - starts) > UNRELATED_SECONDS
    near = theirs[is_far & (graph > 0)]
    if len(near) < 2 * FEWEST_NEIGHBOURS or not (spread := theirs[is_far].std()):
        return 0
    return float(np.interp((near.mean() - theirs[is_far].mean()) / spread, *AGREEMENT))


def _groups(graph: np.ndarray) -> np.ndarray:
    """By spectral clustering."""
    from scipy.cluster.hierarchy import fcluster, ward

    scales = graph.sum(axis=1) ** -0.5
    values, vectors = np.linalg.eigh(scales[:, None] * graph * scales)
    count = min((values > LOOSE).sum(), MOST_GROUPS)
    return fcluster(ward(_unit(vectors[:, -count:])), count, "maxclust") - 1


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
