"""The bounded sample that codebooks learn from: short excerpts spread over the whole corpus."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._base.errors import AudioError, InputError
from .._base.parallel import ordered_map
from .._base.progress import progress
from ..audio import Source
from ..features import Featurizer, Grid
from ..features.background import backgrounds, rise
from ..features.chunker import Stretch, in_stacks, samples_needed, stacked

EXCERPT_FRAMES = 128
FEWEST_EXCERPTS, MOST_EXCERPTS = 256, 1024
MOST_FRAMES = 65_536
EXCERPTS_PER_TASK = 16
# In hops. A longer shift is a shorter one towards the next frame, and counts are symmetric.
SHIFTS = (1 / 2, 1 / 4, 3 / 8, 1 / 2)


@dataclass(frozen=True)
class FrameSample:
    """Parallel arrays with a row per frame."""

    recording: np.ndarray
    frame: np.ndarray
    level: np.ndarray
    log_mel: np.ndarray
    features: list[np.ndarray]
    shifted_level: np.ndarray
    shifted_features: list[np.ndarray]
    """The same frames, cut from the audio a fraction of a hop later."""

    def thinned(self, most: int) -> FrameSample:
        """At most `most` of the rows, evenly spaced."""
        rows = slice(None, None, -(-len(self.frame) // most))
        return FrameSample(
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

    def __len__(self) -> int:
        return self.stop - self.first


class _Cut(NamedTuple):
    """An excerpt of one of the sources, and the same frames cut later."""

    source: int
    plain: Stretch
    later: Stretch


def draw_sample(
    sources: Mapping[str, Source],
    grid: Grid,
    featurizers: Sequence[Featurizer],
    seed: int,
    fine: Grid | None = None,
) -> FrameSample:
    """Every stretch of the corpus is as likely to be in it. `recording` indexes `sources`.

    With a `fine` grid, the last of the features is the rise of its bands.
    """
    audio = list(sources.values())
    plan = _plan([grid.count(each.length, each.sample_rate) for each in audio], seed)
    total = sum(len(each) for excerpts in plan.values() for each in excerpts)
    stride = -(-total // MOST_FRAMES)
    context = max(each.context for each in featurizers)

    is_built_in = all(each.is_built_in for each in featurizers)

    def describe(cuts: list[_Cut], stretches: list[Stretch]) -> list[np.ndarray]:
        block = stacked(stretches, grid, audio[cuts[0].source].sample_rate, context, fine)
        columns = [block.trim(block.level), block.trim(block.log_mel)]
        columns += [featurize(block) for featurize in featurizers]
        if fine:  # An excerpt is its own background.
            power = np.ascontiguousarray(block.fine)
            bounds = block.bounds + 2 * context * np.arange(len(cuts) + 1)
            columns.append(block.trim(rise(power, backgrounds(power, bounds))))
        if stride == 1:
            return columns
        rows = np.concatenate([np.arange(*pair, stride) for pair in pairwise(block.bounds)])
        return [each[rows] for each in columns]

    def size(cut: _Cut) -> tuple[int, int, int]:
        samples, first, stop = cut.plain
        return audio[cut.source].sample_rate, stop - first, len(samples)

    def read(task: list[tuple[int, list[_Excerpt]]]) -> list[list[np.ndarray]]:
        found = (cut for at, some in task for cut in _cuts(at, audio[at], grid, context, some))
        parts = []
        for cuts in in_stacks(found, size) if is_built_in else ([cut] for cut in found):
            frames = [np.arange(cut.plain.first, cut.plain.stop, stride) for cut in cuts]
            owner = np.repeat([cut.source for cut in cuts], [len(each) for each in frames])
            later_level, _, *later = describe(cuts, [cut.later for cut in cuts])
            plain = describe(cuts, [cut.plain for cut in cuts])
            parts.append([owner, np.concatenate(frames), later_level, *plain, *later])
        return parts

    readings = [
        (index, excerpts[at : at + step])
        for index, excerpts in plan.items()
        for step in [EXCERPTS_PER_TASK if audio[index].splittable else len(excerpts)]
        for at in range(0, len(excerpts), step)
    ]
    tasks = list(in_stacks(readings, lambda each: (0, sum(map(len, each[1])), 0)))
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
    count = len(features) // 2
    return FrameSample(
        recording, frame, level, log_mel, features[:count], later_level, features[count:]
    )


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


def _cuts(
    index: int, source: Source, grid: Grid, context: int, excerpts: list[_Excerpt]
) -> Iterator[_Cut]:
    rate = source.sample_rate
    ranges = [samples_needed(grid, rate, context, each.first, each.stop + 1) for each in excerpts]
    with suppress(AudioError):  # Snipping reports it; the other recordings are enough here.
        for each, needed, samples in zip(excerpts, ranges, source.excerpts(ranges), strict=True):
            shift = max(round(each.shift * grid.hop * rate), 1)
            is_last = len(samples) < len(needed) or shift >= int(grid.hop * rate)
            later = (np.pad(samples, (0, shift), mode="reflect") if is_last else samples)[shift:]
            yield _Cut(index, *(Stretch(x, each.first, each.stop) for x in (samples, later)))
