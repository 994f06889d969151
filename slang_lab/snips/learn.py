"""Learn codebooks from a corpus."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError
from .._base.parallel import ordered_map
from ..audio import Source
from ..features import Featurizer, Grid, default_alphabets, featurizer
from ..features.featurizers import FeaturizerLike
from .fitting import fit_codebook, fit_staves
from .kmeans import kmeans
from .sample import FrameSample, draw_sample
from .snipper import Snipper
from .staves import MOST_STAVES, stave_grid, stave_name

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
    if taken := set(names) & set(map(stave_name, range(MOST_STAVES))):
        raise InputError(f"{min(taken)!r} names a stave, and those are always learned.")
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
    """The staves, and a codebook of at most `size` snips per alphabet. Same input, same result."""
    featurizers = checked_alphabets(
        default_alphabets(grid) if alphabets is None else alphabets, size
    )
    sample = _audible_sample(sources, grid, featurizers, seed, stave_grid(grid))
    names = np.array(list(sources))

    def learn(index: int) -> Any:
        if index == len(featurizers):
            return fit_staves(sample, grid, names, seed)
        chosen = featurizers[index]
        return fit_codebook(sample, index, chosen.name, chosen.divergence, grid, names, size, seed)

    *codebooks, staves = ordered_map(learn, range(len(featurizers) + 1))
    return Snipper(codebooks, featurizers, staves)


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
    sources: Mapping[str, Source],
    grid: Grid,
    featurizers: list[Featurizer],
    seed: int,
    fine: Grid | None = None,
) -> FrameSample:
    sample = draw_sample(sources, grid, featurizers, seed, fine)
    if not (sample.level >= grid.silence).any():
        raise InputError(
            f"All the sampled audio is silent ({grid}), so there is nothing to learn from. "
            "If its channels cancel each other, add it with `channel=0`."
        )
    return sample
