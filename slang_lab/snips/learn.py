"""Learn codebooks from a corpus."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError
from .._base.parallel import ordered_map
from ..audio import Source
from ..features import Featurizer, Grid, default_alphabets, featurizer
from ..features.featurizers import FeaturizerLike
from .codebook import EXEMPLARS, Codebook
from .kmeans import kmeans, totals
from .letters import SILENCE
from .sample import Sample, draw_sample
from .snipper import Snipper

DEFAULT_SIZE = 256
LARGEST_SIZE = 2048
MOST_ALPHABETS = 16
CURVE_SIZES = (8, 16, 32, 64, 128, 256, 512)
HELD_OUT_FRAMES = 64


def checked_alphabets(alphabets: Sequence[FeaturizerLike] | str, size: int) -> list[Featurizer]:
    featurizers = [
        featurizer(a) for a in ([alphabets] if isinstance(alphabets, str) else alphabets)
    ]
    names = [each.name for each in featurizers]
    if not 1 <= len(names) <= MOST_ALPHABETS or len(set(names)) < len(names):
        raise InputError(f"Give 1 to {MOST_ALPHABETS} alphabets with different names, not {names}.")
    checks.whole("size", size, 2, LARGEST_SIZE)
    return featurizers


def learn_snipper(
    sources: Mapping[str, Source],
    grid: Grid,
    *,
    alphabets: Sequence[FeaturizerLike] | None = None,
    size: int = DEFAULT_SIZE,
    seed: int = 0,
) -> Snipper:
    """One codebook per alphabet, of at most `size` snips with silence. Same input, same result."""
    featurizers = checked_alphabets(
        default_alphabets(grid) if alphabets is None else alphabets, size
    )
    sample = _audible_sample(sources, grid, featurizers, seed)
    names = np.array(list(sources))

    def learn(index: int) -> Codebook:
        return fit_codebook(sample, index, featurizers[index], grid, names, size, seed)

    return Snipper(tuple(ordered_map(learn, range(len(featurizers)))), featurizers)


def size_curve(
    sources: Mapping[str, Source],
    grid: Grid,
    alphabet: FeaturizerLike,
    *,
    sizes: Sequence[int] = CURVE_SIZES,
    seed: int = 0,
) -> pd.DataFrame:
    """For each alphabet size, on frames that it did not learn from: `explained`, the share of the
    features' variation that snips keep, and `stable`, the share of snips that survive a shift."""
    for size in sizes:
        (chosen,) = checked_alphabets([alphabet], size)
    sample = _audible_sample(sources, grid, [chosen], seed)
    audible = sample.level >= grid.silence
    features, shifted = sample.features[0][audible], sample.shifted_features[0][audible]
    held_out = np.arange(len(features)) // HELD_OUT_FRAMES % 4 == 3
    if not held_out.any():
        raise InputError("There is too little sound to compare alphabet sizes.")

    def measure(size: int) -> tuple[float, float]:
        rng = np.random.default_rng(seed)
        quantizer = kmeans(features[~held_out], size - 1, chosen.divergence, rng)
        points, nearest = quantizer.points(features[held_out]), quantizer(features[held_out])
        left = quantizer.divergences(points, quantizer.centroids[nearest]).mean()
        total = quantizer.divergences(points, points.mean(axis=0)).mean()
        return 1 - left / max(total, 1e-12), np.mean(nearest == quantizer(shifted[held_out]))

    rows = list(ordered_map(measure, sizes))
    return pd.DataFrame(rows, pd.Index(sizes, name="size"), ["explained", "stable"])


def _audible_sample(
    sources: Mapping[str, Source], grid: Grid, featurizers: list[Featurizer], seed: int
) -> Sample:
    sample = draw_sample(sources, grid, featurizers, seed)
    if not (sample.level >= grid.silence).any():
        raise InputError(
            f"All the sampled audio is silent ({grid}), so there is nothing to learn from. "
            "If its channels cancel each other, add it with `channel=0`."
        )
    return sample


def fit_codebook(
    sample: Sample,
    index: int,
    chosen: Featurizer,
    grid: Grid,
    names: np.ndarray,
    size: int,
    seed: int,
) -> Codebook:
    features, audible = sample.features[index], sample.level >= grid.silence
    quantizer = kmeans(features[audible], size - 1, chosen.divergence, np.random.default_rng(seed))
    size, nearest = len(quantizer.centroids) + 1, quantizer(features)
    snips = np.where(audible, nearest + 1, SILENCE)
    later = quantizer(sample.shifted_features[index]) + 1
    later[sample.shifted_level < grid.silence] = SILENCE
    pairs = np.bincount(snips * size + later, minlength=size * size).reshape(size, size)

    centroids = quantizer.centroids.astype(np.float32)[nearest]
    divergence = quantizer.divergences(quantizer.points(features), centroids) * audible
    level = sample.level - np.float32(grid.silence)  # An unused snip then reads as silent.
    columns = np.column_stack([level, level**2, divergence, sample.log_mel - grid.silence])
    sums, count = totals(columns.astype(np.float32), snips, size)
    means = sums / np.maximum(count, 1)[:, None]
    rows = _typical_rows(sample, snips, divergence, size)
    return Codebook(
        name=chosen.name,
        grid=grid,
        quantizer=quantizer,
        count=count,
        level_mean=means[:, 0] + grid.silence,
        level_deviation=np.sqrt(np.maximum(means[:, 1] - means[:, 0] ** 2, 0)),
        spread=np.sqrt(means[:, 2]),
        spectrum=(means[:, 3:] + grid.silence).astype(np.float32),
        confusion_counts=(pairs + pairs.T).astype(np.int32),
        exemplar_recording=np.where(rows >= 0, names[sample.recording[rows]], ""),
        exemplar_frame=np.where(rows >= 0, sample.frame[rows], -1),
    )


def _typical_rows(
    sample: Sample, snips: np.ndarray, divergence: np.ndarray, size: int
) -> np.ndarray:
    """For each snip, the rows nearest its centroid, at most one from any one moment."""
    moment = sample.recording * (sample.frame.max() + 1) + sample.frame // 32
    order = np.lexsort((divergence, snips))
    _, firsts = np.unique((moment * size + snips)[order], return_index=True)
    order = order[np.sort(firsts)]
    rank = np.arange(len(order)) - np.searchsorted(snips[order], snips[order])
    kept = rank < EXEMPLARS
    rows = np.full((size, EXEMPLARS), -1)
    rows[snips[order[kept]], rank[kept]] = order[kept]
    return rows
