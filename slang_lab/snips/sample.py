"""The bounded sample that codebooks learn from: short excerpts spread over the whole corpus."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from .._base.errors import AudioError, InputError
from .._base.parallel import ordered_map
from .._base.progress import progress
from ..audio import Source
from ..features import Chunker, Featurizer, Frames, Grid
from ..features.chunker import samples_needed

EXCERPT_FRAMES = 128
FEWEST_EXCERPTS, MOST_EXCERPTS = 256, 1024
MOST_FRAMES = 65_536
EXCERPTS_PER_TASK = 16
# In hops. A longer shift is a shorter one towards the next frame, and counts are symmetric.
SHIFTS = (1 / 2, 1 / 4, 3 / 8, 1 / 2)


@dataclass(frozen=True)
class Sample:
    """Parallel arrays with a row per frame."""

    recording: np.ndarray
    frame: np.ndarray
    level: np.ndarray
    log_mel: np.ndarray
    features: list[np.ndarray]
    shifted_level: np.ndarray
    shifted_features: list[np.ndarray]
    """The same frames, cut from the audio a fraction of a hop later."""

    def thinned(self, most: int) -> Sample:
        """At most `most` of the rows, evenly spaced."""
        rows = slice(None, None, -(-len(self.frame) // most))
        return Sample(
            self.recording[rows],
            self.frame[rows],
            self.level[rows],
            self.log_mel[rows],
            [each[rows] for each in self.features],
            self.shifted_level[rows],
            [each[rows] for each in self.shifted_features],
        )


@dataclass(frozen=True)
class _Excerpt:
    first: int
    stop: int
    shift: float


def draw_sample(
    sources: Mapping[str, Source],
    grid: Grid,
    featurizers: Sequence[Featurizer],
    seed: int,
    fine: Grid | None = None,
) -> Sample:
    """Every stretch of the corpus is as likely to be in it. `recording` indexes `sources`."""
    audio = list(sources.values())
    plan = _plan([grid.count(each.length, each.sample_rate) for each in audio], seed)
    total = sum(each.stop - each.first for excerpts in plan.values() for each in excerpts)
    stride = -(-total // MOST_FRAMES)
    context = max(each.context for each in featurizers)

    def describe(blocks: list[Frames], rows: slice) -> list[np.ndarray]:
        columns = [
            [b.trim(b.level), b.trim(b.log_mel), *(f(b) for f in featurizers)] for b in blocks
        ]
        return [np.concatenate(parts)[rows] for parts in zip(*columns, strict=True)]

    def read(task: tuple[int, list[_Excerpt]]) -> list[list[np.ndarray]]:
        index, excerpts = task
        parts = []
        with suppress(AudioError):  # Snipping reports it; the other recordings are enough here.
            for frame, plain, shifted in _both_cuts(audio[index], grid, fine, context, excerpts):
                rows = slice(0, len(frame), stride)
                origin = [np.full(len(frame), index)[rows], frame[rows]]
                later_level, _, *later = describe(shifted, rows)
                parts.append([*origin, later_level, *describe(plain, rows), *later])
        return parts

    tasks = [
        (index, excerpts[at : at + step])
        for index, excerpts in plan.items()
        for step in [EXCERPTS_PER_TASK if audio[index].splittable else len(excerpts)]
        for at in range(0, len(excerpts), step)
    ]
    parts: list[list[np.ndarray]] = []
    with progress("Sampling", len(tasks)) as bar:
        for result in ordered_map(read, tasks):
            parts += result
            bar.update()
    if not parts:
        raise InputError("None of the recordings could be read, so there is nothing to learn from.")
    recording, frame, later_level, level, log_mel, *features = (
        _stacked(column) for column in zip(*parts, strict=True)
    )
    count = len(featurizers)
    return Sample(recording, frame, level, log_mel, features[:count], later_level, features[count:])


def _stacked(parts: Sequence[np.ndarray]) -> np.ndarray:
    if len({part.shape[1:] for part in parts}) > 1:
        raise InputError("A featurizer must give the same number of features at every sample rate.")
    return np.concatenate(parts)


def _plan(frame_counts: list[int], seed: int) -> dict[int, list[_Excerpt]]:
    """Tile the corpus, and draw one tile from each of many equal strata."""
    bounds = np.cumsum([0, *(-(-count // EXCERPT_FRAMES) for count in frame_counts)])
    wanted = min(int(np.clip(2 * len(frame_counts), FEWEST_EXCERPTS, MOST_EXCERPTS)), bounds[-1])
    strata = np.arange(wanted + 1) * bounds[-1] // wanted
    plan: dict[int, list[_Excerpt]] = {}
    for turn, tile in enumerate(np.random.default_rng(seed).integers(strata[:-1], strata[1:])):
        index = int(np.searchsorted(bounds, tile, side="right")) - 1
        first = int(tile - bounds[index]) * EXCERPT_FRAMES
        stop = min(first + EXCERPT_FRAMES, frame_counts[index])
        plan.setdefault(index, []).append(_Excerpt(first, stop, SHIFTS[turn % len(SHIFTS)]))
    return plan


def _both_cuts(
    source: Source, grid: Grid, fine: Grid | None, context: int, excerpts: list[_Excerpt]
) -> Iterator[tuple[np.ndarray, list[Frames], list[Frames]]]:
    """For each excerpt: its frame numbers, its frames, and those frames cut later."""
    rate = source.sample_rate
    ranges = [samples_needed(grid, rate, context, each.first, each.stop + 1) for each in excerpts]

    def cut(excerpt: _Excerpt, samples: np.ndarray) -> list[Frames]:
        chunker = Chunker(grid, rate, context, first=excerpt.first, stop=excerpt.stop, fine=fine)
        return list(chunker.close(samples))

    for excerpt, samples in zip(excerpts, source.excerpts(ranges), strict=True):
        shift = max(round(excerpt.shift * grid.hop * rate), 1)
        later = np.pad(samples, (0, shift), mode="reflect")[shift:]
        yield np.arange(excerpt.first, excerpt.stop), cut(excerpt, samples), cut(excerpt, later)
