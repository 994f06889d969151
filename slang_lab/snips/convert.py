"""Merge two codebooks, or translate one into another, and say what that loses."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse

from .._base import checks
from .._base.errors import InputError
from .codebook import EXEMPLARS, Codebook
from .kmeans import similarity_order
from .letters import SILENCE
from .quantizer import Quantizer


@dataclass(frozen=True, eq=False)
class Translation:
    """Call it on snips of one codebook to get snips of the other."""

    mapping: np.ndarray
    loss: float
    """The divergence from each snip to its translation, as a share of the features' variation.
    0 loses nothing, and 1 is as bad as one snip for everything."""

    def __call__(self, snips: ArrayLike) -> np.ndarray:
        return self.mapping[np.asarray(snips)]

    def __repr__(self) -> str:
        into = len(np.unique(self.mapping))
        return f"<Translation of {len(self.mapping)} snips into {into}, loss {self.loss:.1%}>"


@dataclass(frozen=True)
class Merged:
    codebook: Codebook
    first: Translation
    second: Translation


def translate(source: Codebook, target: Codebook) -> Translation:
    """Send each snip to the target snip that its centroid would be given.

    Parameters
    ----------
    source, target : Codebook
        As from `project.codebook`. They must have the same features, frames and band.

    Returns
    -------
    callable
        It takes an array of the source's snips, and gives the target's. Its `loss` is the
        divergence from each snip to its translation, as a share of the features' variation.

    Examples
    --------
    >>> codebook = project.codebook()
    >>> small = sl.snips.merge(codebook, codebook, size=16).codebook
    >>> to_small = sl.snips.translate(codebook, small)
    >>> to_small(project.snips("dawn.wav", 0, 1)[codebook.name]), to_small.loss
    """
    _check_comparable(source, target)
    nearest = target.quantizer(_centroids(source).astype(np.float32))
    return _translation(source, target, np.r_[SILENCE, nearest + 1])


def merge(first: Codebook, second: Codebook, *, size: int | None = None) -> Merged:
    """One codebook for the sounds of both: all their snips, or the closest joined to `size`.

    Parameters
    ----------
    first, second : Codebook
        As from `project.codebook`. They must have the same features, frames and band.
    size : int, optional
        The number of snips to keep, with silence, from 2. By default none are joined.

    Returns
    -------
    Merged
        `codebook` is the new one. `first` and `second` translate each old one's snips into it, as
        what `translate` returns does.

    Examples
    --------
    >>> merged = sl.snips.merge(project.codebook(), project.codebook(), size=16)
    >>> merged.codebook, merged.first.loss
    """
    _check_comparable(first, second)
    if size is not None:
        checks.whole("size", size, 2)
    both = (first, second)
    weights = np.concatenate([each.count[1:] for each in both]) + 1e-9
    quantizer = _pooled_scale(first, second)
    points = quantizer.points(np.vstack([_centroids(each) for each in both]))
    groups = _join_closest(quantizer, points, weights, len(points) if size is None else size - 1)
    quantizer = replace(quantizer, centroids=_means(points, weights, groups))
    order = similarity_order(quantizer)
    quantizer = replace(quantizer, centroids=quantizer.centroids[order])
    groups = np.argsort(order)[groups]
    moved = quantizer.divergences(points, quantizer.centroids[groups])
    split = len(first) - 1
    mappings = np.r_[SILENCE, groups[:split] + 1], np.r_[SILENCE, groups[split:] + 1]
    codebook = _pooled(both, quantizer, np.concatenate(mappings), np.insert(moved, [0, split], 0))
    return Merged(
        codebook,
        _translation(first, codebook, mappings[0]),
        _translation(second, codebook, mappings[1]),
    )


def _check_comparable(first: Codebook, second: Codebook) -> None:
    same_grid = (
        replace(first.grid, name=second.grid.name, silence=second.grid.silence) == second.grid
    )
    if first.name != second.name or not same_grid:
        raise InputError(f"{first!r} and {second!r} differ in their features, band or frames.")


def _centroids(codebook: Codebook) -> np.ndarray:
    return codebook.quantizer.features(codebook.quantizer.centroids)


def _translation(source: Codebook, target: Codebook, mapping: np.ndarray) -> Translation:
    quantizer, weights = source.quantizer, source.count[1:] + 1e-9
    arrived = quantizer.points(_centroids(target)[mapping[1:] - 1])
    centre = np.average(quantizer.centroids, axis=0, weights=weights)
    variation = quantizer.divergences(quantizer.centroids, centre) + source.spread[1:] ** 2
    lost = weights @ quantizer.divergences(quantizer.centroids, arrived)
    return Translation(mapping.astype(target.dtype), float(lost / max(weights @ variation, 1e-12)))


def _pooled_scale(first: Codebook, second: Codebook) -> Quantizer:
    weights = [each.count[1:].sum() for each in (first, second)]
    parts = first.quantizer, second.quantizer
    mean = np.average([each.mean for each in parts], axis=0, weights=weights)
    variances = [each.scale**2 + (each.mean - mean) ** 2 for each in parts]
    return replace(
        parts[0], mean=mean, scale=np.sqrt(np.average(variances, axis=0, weights=weights))
    )


def _join_closest(
    quantizer: Quantizer, points: np.ndarray, weights: np.ndarray, count: int
) -> np.ndarray:
    """Ward's method for any Bregman divergence: always join the pair that loses least."""
    points, weights, groups = points.copy(), weights.copy(), np.arange(len(points))
    if count >= len(points):
        return groups

    def losses(i: int) -> np.ndarray:
        share = (weights / (weights + weights[i]))[:, None]
        joined = points * share + points[i] * (1 - share)
        loss = weights * quantizer.divergences(points, joined)
        loss += weights[i] * quantizer.divergences(points[i], joined)
        return np.where((groups == np.arange(len(points))) & (groups != i), loss, np.inf)

    table = np.array([losses(i) for i in range(len(points))])
    for _ in range(len(points) - count):
        kept, gone = divmod(int(table.argmin()), len(points))
        points[kept] = np.average(points[[kept, gone]], axis=0, weights=weights[[kept, gone]])
        weights[kept] += weights[gone]
        groups[groups == gone] = kept
        table[gone] = table[:, gone] = np.inf
        table[kept] = table[:, kept] = losses(kept)
    return np.unique(groups, return_inverse=True)[1]


def _means(rows: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    shares = weights / np.bincount(groups, weights)[groups]
    return sparse.csr_array((shares, (groups, np.arange(len(groups))))) @ rows


def _pooled(
    both: tuple[Codebook, Codebook], quantizer: Quantizer, groups: np.ndarray, moved: np.ndarray
) -> Codebook:
    """Pool what both codebooks know. `groups` and `moved` have a row for each of their snips."""

    def stacked(name: str) -> np.ndarray:
        return np.concatenate([getattr(each, name) for each in both])

    def mean(rows: np.ndarray) -> np.ndarray:
        return _means(rows, stacked("count") + 1e-9, groups)

    size = len(quantizer.centroids) + 1
    level = mean(stacked("level_mean"))
    level_variance = stacked("level_deviation") ** 2 + (stacked("level_mean") - level[groups]) ** 2
    is_euclidean = quantizer.divergence == "euclidean"
    spreads = [
        each.spread**2
        * (np.mean((each.quantizer.scale / quantizer.scale) ** 2) if is_euclidean else 1)
        for each in both
    ]
    member = sparse.csr_array((np.ones(len(groups), np.int32), (groups, np.arange(len(groups)))))
    confusion = member @ linalg.block_diag(*(each.confusion_counts for each in both)) @ member.T
    recordings, frames = stacked("exemplar_recording"), stacked("exemplar_frame")
    slots = np.arange(frames.size).reshape(frames.shape)
    candidates = (slots[groups == snip].T.ravel() for snip in range(size))
    picked = np.array(
        [c[np.argsort(frames.flat[c] < 0, stable=True)[:EXEMPLARS]] for c in candidates]
    )
    return Codebook(
        name=both[0].name,
        grid=replace(both[0].grid, silence=min(each.grid.silence for each in both)),
        quantizer=quantizer,
        count=member @ stacked("count"),
        level_mean=level,
        level_deviation=np.sqrt(mean(level_variance)),
        spread=np.sqrt(mean(np.concatenate(spreads) + moved)),
        spectrum=mean(stacked("spectrum")).astype(np.float32),
        confusion_counts=confusion,
        exemplar_recording=recordings.ravel()[picked],
        exemplar_frame=frames.ravel()[picked],
    )
