"""From a sample of frames to codebooks, with what the sample says of each snip."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from ..embedding import Embedding
from ..features import Grid
from ..features.featurizers import Divergence
from ..spans.frames import to_frames
from .codebook import EXEMPLARS, Codebook
from .kmeans import kmeans, totals
from .letters import SILENCE
from .pretrained import EMBEDDING
from .quantizer import Quantizer
from .runs import spread_windows
from .sample import FrameSample
from .snipper import Snips
from .staves import FAINTEST, HEIGHT, SHAPES, Staves, spelled, stave_name, write_tiles

STAVE_FRAMES, SHAPE_TILES = 16_384, 12_000
MOST_WINDOWS, MOST_EMBEDDING_SNIPS, WINDOWS_PER_SNIP = 4096, 128, 8
LOUD_TILE = 40.0  # dB. Tiles are drawn by their energy up to here, or noise would take all shapes.


def fit_codebook(
    sample: FrameSample,
    index: int,
    name: str,
    kind: Divergence,
    grid: Grid,
    names: np.ndarray,
    size: int,
    seed: int,
) -> Codebook:
    features, audible = sample.features[index], sample.level >= grid.silence
    quantizer = kmeans(features[audible], size - 1, kind, np.random.default_rng(seed))
    nearest = quantizer(features)
    snips = np.where(audible, nearest + 1, SILENCE)
    later = quantizer(sample.shifted_features[index]) + 1
    later[sample.shifted_level < grid.silence] = SILENCE
    centroids = quantizer.centroids.astype(np.float32)[nearest]
    divergence = quantizer.divergences(quantizer.points(features), centroids) * audible
    return _described(name, grid, quantizer, sample, names, snips, later, divergence)


def fit_staves(sample: FrameSample, grid: Grid, names: np.ndarray, seed: int) -> Staves:
    """From a sample that was drawn with the `stave_grid`."""
    sample, rng = sample.thinned(STAVE_FRAMES), np.random.default_rng(seed)
    rises = [np.ascontiguousarray(each[-1]) for each in (sample.features, sample.shifted_features)]
    tiles = rises[0].reshape(len(rises[0]), -1, HEIGHT)
    norms = np.linalg.norm(tiles, axis=2)
    shapes = _shapes(tiles[norms >= FAINTEST], rng)
    quantizer = Quantizer("euclidean", np.zeros(HEIGHT), np.ones(HEIGHT), shapes.astype(float))
    written, later = (write_tiles(each, np.vstack([0 * shapes[0], shapes])) for each in rises)
    snips, later = spelled(written).astype(int), spelled(later).astype(int)
    # The squared distance between two directions, of which the strength is the cosine.
    divergence = (2 - 2 * written[:, 1] / norms.clip(FAINTEST)).clip(0) * (snips != SILENCE)
    # A faint tile is mostly noise, however well it fits, so it makes a poor exemplar.
    oddness = divergence + FAINTEST / norms.clip(FAINTEST)
    codebooks = [
        _described(stave_name(at), grid, quantizer, sample, names, *columns)
        for at, columns in enumerate(zip(snips.T, later.T, divergence.T, oddness.T, strict=True))
    ]
    confusion = reduce(np.add, [each.confusion_counts for each in codebooks])
    return Staves([replace(each, confusion_counts=confusion) for each in codebooks])


def fit_embedding(corpus: Sequence[Snips], size: int, seed: int) -> Codebook:
    """From an even sample of the stored windows. A window cut later is the next one."""
    grid, spectra = corpus[0].snipper.grid, corpus[0].snipper.codebook().spectrum
    numbers, rows = {each.recording: at for at, each in enumerate(corpus)}, []
    for snips, at in spread_windows(corpus, MOST_WINDOWS):
        pair = Embedding(snips.windows.rows[at : at + 2])
        start, end = pair.times[0]
        middle = np.array([3 * start + end, start + 3 * end]) / 4
        first, stop = to_frames(grid, middle, len(snips))
        frame = first + snips.levels[first:stop].argmax()
        sound = snips.levels[frame], spectra[snips.codes[first:stop, 0]].mean(axis=0)
        rows.append((numbers[snips.recording], frame, *sound, *pair.vectors[[0, -1]]))
    recording, frame, level, spectrum, vectors, later = map(np.array, zip(*rows, strict=True))
    level = level.astype(np.float32)
    sample = FrameSample(recording, frame, level, spectrum, [vectors], level, [later])
    size = min(size, MOST_EMBEDDING_SNIPS, len(rows) // WINDOWS_PER_SNIP + 2)
    names = np.array([each.recording for each in corpus])
    return fit_codebook(sample, 0, EMBEDDING, "euclidean", grid, names, size, seed)


def _shapes(tiles: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Directions that the tiles cluster about. Single bins join them, so there are always some."""
    tiles = np.vstack([tiles, LOUD_TILE * np.eye(HEIGHT, dtype=np.float32)])
    norms = np.linalg.norm(tiles, axis=1, keepdims=True)
    odds = np.minimum(norms[:, 0], LOUD_TILE).astype(float) ** 2
    drawn = (tiles / norms)[rng.choice(len(tiles), SHAPE_TILES, p=odds / odds.sum())]
    quantizer = kmeans(drawn, SHAPES - 1, "euclidean", rng)
    centres = quantizer.features(quantizer.centroids).clip(0)
    return (centres / np.linalg.norm(centres, axis=1, keepdims=True)).astype(np.float32)


def _described(
    name: str,
    grid: Grid,
    quantizer: Quantizer,
    sample: FrameSample,
    names: np.ndarray,
    snips: np.ndarray,
    later: np.ndarray,
    divergence: np.ndarray,
    oddness: np.ndarray | None = None,
) -> Codebook:
    """Exemplars are the frames of least `oddness`, which by default is their `divergence`."""
    size = len(quantizer.centroids) + 1
    pairs = np.bincount(snips * size + later, minlength=size * size).reshape(size, size)
    level = sample.level - np.float32(grid.silence)  # An unused snip then reads as silent.
    columns = np.column_stack([level, level**2, divergence, sample.log_mel - grid.silence])
    sums, count = totals(columns.astype(np.float32), np.ascontiguousarray(snips), size)
    means = sums / np.maximum(count, 1)[:, None]
    rows = _typical_rows(sample, snips, divergence if oddness is None else oddness, size)
    return Codebook(
        name=name,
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
    sample: FrameSample, snips: np.ndarray, divergence: np.ndarray, size: int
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
