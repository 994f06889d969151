"""Stretches that are unlike the normal: by snip surprise and distance from the codebook."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import ndimage

from .._base.parallel import in_groups, ordered_map
from ..audio import Source
from ..features import chunk
from ..snips import Snipper, Snips
from ..snips.runs import spread_frames
from .novelty import Novelty

FOLDS = 4
"""Without given normal sound, each part is judged by the others."""
FOLD_WINDOWS = 10  # Windows in a row that share a fold.
COUNTED_FRAMES = 1 << 20
"""Snips are counted in an even sample of this many frames, which bounds the work."""
FRAMES_TOGETHER = 1 << 16
MOST_PAIRS = 6
"""Pairs of alphabets to count: all those of the four default ones."""
PRIOR_FRAMES = 50.0
"""Spread over all pairs of snips, so that an unseen pair is rare and not impossible."""
BASELINE_WINDOWS = 64
"""Normal windows that are read again, to learn the usual distance from the codebooks."""
SPARE = 3  # The shortlist is this many times the result.
EDGE = 0.6  # An anomaly lasts while its surprise stays this far from the usual towards its peak.
LONGEST_WINDOWS = 30
"""An anomaly is cut at this length, so that one cannot swallow its recording."""
DISTANCE_WEIGHT = 1.0
"""Surprise and distance are both in deviations, so they count alike."""


@dataclass(frozen=True)
class Anomaly:
    snips: Snips
    surprise: float
    distance: float
    novelty: float = 0.0
    """Of a pretrained model's vectors. All are in deviations from the usual in normal sound."""

    @property
    def score(self) -> float:
        return self.surprise + DISTANCE_WEIGHT * np.nan_to_num(self.distance) + self.novelty


class Surprise:
    """How rare each frame's snips are together, in nats: pairs of alphabets, spread over halos.

    With `folds`, the normal is the corpus itself, and each frame is judged by the other folds, so
    that a sound does not make itself usual.
    """

    def __init__(self, normal: Sequence[Snips], width: int, folds: int) -> None:
        codebooks = normal[0].snipper.codebooks
        self._block, self._folds = FOLD_WINDOWS * width, folds
        self._pairs = list(combinations(range(len(codebooks)), 2))[:MOST_PAIRS] or [(0, 0)]
        stride = sum(map(len, normal)) // COUNTED_FRAMES + 1
        codes = np.concatenate([each.codes[::stride] for each in normal]).astype(np.intp)
        fold = np.concatenate([self._fold(at, each)[::stride] for at, each in enumerate(normal)])
        self._tables = []
        for one, other in self._pairs:
            shape = folds, len(codebooks[one]), len(codebooks[other])
            cells = np.ravel_multi_index((fold, codes[:, one], codes[:, other]), shape)
            counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(np.float32)
            counts = counts.sum(axis=0) - counts if folds > 1 else counts
            rows, columns = (codebooks[each].confusion.astype(np.float32) for each in (one, other))
            counts = rows.T @ counts @ columns + np.float32(PRIOR_FRAMES / counts[0].size)
            self._tables.append(-np.log(counts / counts.sum(axis=(1, 2), keepdims=True)))

    def __call__(self, part: int, snips: Snips) -> np.ndarray:
        fold, total = self._fold(part, snips), np.zeros(len(snips), np.float32)
        for (one, other), table in zip(self._pairs, self._tables, strict=True):
            _, rows, columns = table.shape
            total += table.take(
                (fold * rows + snips.codes[:, one]) * columns + snips.codes[:, other]
            )
        return total / len(self._pairs)

    def _fold(self, part: int, snips: Snips) -> np.ndarray:
        blocks = np.arange(part, part + len(snips) // self._block + 1, dtype=np.int32)
        return (blocks % self._folds).repeat(self._block)[: len(snips)]


def distance(snipper: Snipper, source: Source, first: int, stop: int) -> np.ndarray:
    """How far each frame lies from its snips' centroids: the mean log of the divergences."""
    parts = []
    for frames in chunk(source, snipper.grid, snipper.context, first, stop):
        logs = []
        for codebook, featurize in zip(snipper.codebooks, snipper.featurizers, strict=True):
            quantizer, features = codebook.quantizer, featurize(frames)
            nearest = quantizer.centroids[quantizer(features)]
            logs.append(np.log(quantizer.divergences(quantizer.points(features), nearest) + 1e-3))
        parts.append(np.mean(logs, axis=0))
    return np.concatenate(parts)


def rank(
    corpus: Sequence[Snips],
    normal: Sequence[Snips] | None,
    distances: Callable[[Snips], np.ndarray | None],
    *,
    width: int,
    count: int,
    embedding: bool = False,
) -> list[Anomaly]:
    """The `count` strangest stretches of `corpus`, judged over `width` frames, the strangest first.

    Without `normal`, the rest of the corpus is normal. `distances` gives None for lost audio.
    """
    reference = corpus if normal is None else normal
    surprise = Surprise(reference, width, FOLDS if normal is None else 1)
    own = surprise if normal is None else Surprise(reference, width, FOLDS)

    def curve(judge: Surprise, part: int, snips: Snips) -> np.ndarray:
        return ndimage.uniform_filter1d(judge(part, snips), width, mode="mirror")

    step = max(width // 4, 1)
    stride = sum(map(len, reference)) // COUNTED_FRAMES + 1
    sampled = [curve(own, at, each)[::step] for at, each in list(enumerate(reference))[::stride]]
    usual, deviation = _spread(np.concatenate(sampled))

    novelty = Novelty(reference) if embedding else None

    def peaks(part: int) -> list[tuple[float, int, int, int, int, float]]:
        values = curve(surprise, part, corpus[part]) - usual
        novel = np.zeros_like(values)
        if novelty:
            centre, scale = _spread(novelty.usual)
            novel = (novelty(corpus[part]) - centre) / scale
            values = values + deviation * novel
        return [
            (float(values[at]), part, at, *edges, float(novel[at]))
            for at, edges in _peaks(values, width, SPARE * count, least)
        ]

    shortlist: list[tuple[float, int, int, int, int, float]] = []
    least = 0.0  # A lower peak cannot reach the shortlist any more.
    groups = in_groups(range(len(corpus)), lambda part: len(corpus[part]), FRAMES_TOGETHER)
    for found in ordered_map(lambda group: [x for part in group for x in peaks(part)], groups):
        shortlist = sorted(shortlist + found, reverse=True)[: SPARE * count]
        least = shortlist[-1][0] if len(shortlist) == SPARE * count else 0.0

    def far(window: Snips) -> float:
        values = distances(window)
        return np.nan if values is None else float(values.mean())

    windows = [_around(corpus[part], at, width) for _, part, at, *_ in shortlist]
    measured = np.array(list(ordered_map(far, windows + _spread_through(reference, width))))
    near, scale = _spread(measured[len(windows) :])
    anomalies = [
        Anomaly(
            corpus[part].part(first, stop), value / deviation - novel, (away - near) / scale, novel
        )
        for (value, part, _, first, stop, novel), away in zip(shortlist, measured, strict=False)
    ]
    return sorted(anomalies, key=lambda each: -each.score)[:count]


def _peaks(
    values: np.ndarray, width: int, count: int, least: float
) -> list[tuple[int, tuple[int, int]]]:
    """The highest peaks above 0 that reach `least`, with their stretches, which never overlap."""
    is_high = (values > 0) & (values >= least)
    if not is_high.any():
        return []
    tops = np.flatnonzero((values == ndimage.maximum_filter1d(values, 2 * width + 1)) & is_high)
    free, reach = np.ones(len(values), bool), LONGEST_WINDOWS * width // 2
    found: list[tuple[int, tuple[int, int]]] = []
    for at in tops[np.argsort(-values[tops], stable=True)].tolist():
        if len(found) == count:
            break
        if free[at]:
            low, high = max(at - reach, 0), min(at + reach, len(values))
            inside = (values[low:high] >= EDGE * values[at]) & free[low:high]
            breaks = np.r_[low - 1, low + np.flatnonzero(~inside), high]
            after = np.searchsorted(breaks, at)
            first, stop = int(breaks[after - 1]) + 1, int(breaks[after])
            free[max(first - width, 0) : stop + width] = False
            found.append((at, (first, stop)))
    return found


def _spread(values: np.ndarray) -> tuple[float, float]:
    """A centre and a deviation that anomalies among the values hardly move."""
    if not len(known := values[np.isfinite(values)]):
        return np.nan, np.nan
    low, middle, high = np.quantile(known, [0.16, 0.5, 0.84])
    return float(middle), max(float(high - low) / 2, 0.02)


def _spread_through(corpus: Sequence[Snips], width: int) -> list[Snips]:
    return [_around(snips, at, width) for snips, at in spread_frames(corpus, BASELINE_WINDOWS)]


def _around(snips: Snips, middle: int, width: int) -> Snips:
    first = max(min(middle - width // 2, len(snips) - width), 0)
    return snips.part(first, first + width)
