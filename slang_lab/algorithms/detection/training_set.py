"""What a detector learns from: a bounded set of excerpts, with what is known of each frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

import numpy as np
import pandas as pd

from ... import spans
from ...features import Grid
from ...snips import Snips
from ...spans.algebra import times
from ...spans.frames import to_frames
from ...spans.intervals import true_runs

UNKNOWN, ABSENT, PRESENT, TAGGED, REJECTED, DOUBTFUL = range(6)
"""What is known of a class in a frame. TAGGED means that it sounds somewhere nearby, and DOUBTFUL
that the frame is an unlabelled sound which may well be it."""

TILE = 512
MARGIN = 64
LABELLED_TILES, REVIEWED_TILES, UNLABELLED_TILES = 480, 128, 96
FEWEST_FRAMES = 3  # A label that marks only a moment is widened to this.
PARTING = 1 / 8  # The share of an event that is given up to part it from its neighbour.
PARTED_FRAMES = 4


@dataclass(frozen=True)
class Labels:
    """Tables of spans, each with a `label` from `names`."""

    names: list[str]
    events: pd.DataFrame
    tags: pd.DataFrame = field(default_factory=spans.table)
    rejections: pd.DataFrame = field(default_factory=spans.table)
    reviewed: pd.DataFrame = field(default_factory=spans.table)
    """Where every event of the label is listed."""

    def only(self, names: list[str]) -> Labels:
        tables = self.events, self.tags, self.rejections, self.reviewed
        return Labels(names, *(each[each["label"].isin(names)] for each in tables))


@dataclass(frozen=True, eq=False)
class TrainingExcerpt:
    part: int
    """Which of the recordings it is from."""
    first: int
    known: np.ndarray
    """Shape (frames, classes)."""
    events: np.ndarray
    """Rows of (first, stop, class)."""
    rejections: np.ndarray
    tags: np.ndarray

    def __len__(self) -> int:
        return len(self.known)

    def snips(self, corpus: Sequence[Snips]) -> Snips:
        return corpus[self.part].part(self.first, self.first + len(self))


def training_excerpts(
    lengths: Mapping[str, int],
    grid: Grid,
    labels: Labels,
    rng: np.random.Generator,
    *,
    least: int = FEWEST_FRAMES,
) -> list[TrainingExcerpt]:
    """The labelled time, evenly by class where there is too much, and a sample of the rest.

    `lengths` has each recording's frames. A label with fewer than `least` frames is widened.
    """
    names, counts = list(lengths), np.array(list(lengths.values()))
    # A spare tile between recordings keeps an excerpt from running across them.
    bounds = np.r_[0, np.cumsum(-(-counts // TILE) + 1)]
    events, tags, rejections, reviewed = (
        _in_frames(table, grid, names, counts, labels.names, least)
        for table in (labels.events, labels.tags, labels.rejections, labels.reviewed)
    )

    def tiles(rows: np.ndarray, margin: int = 0) -> np.ndarray:
        first = bounds[rows[:, 0]] + np.maximum(rows[:, 1] - margin, 0) // TILE
        last = (
            bounds[rows[:, 0]] + (np.minimum(rows[:, 2] + margin, counts[rows[:, 0]]) - 1) // TILE
        )
        changes = np.bincount(first, minlength=bounds[-1]) - np.bincount(last + 1, None, bounds[-1])
        return rng.permutation(np.flatnonzero(changes.cumsum()))

    queues = [
        tiles(rows[rows[:, 3] == label], MARGIN).tolist()
        for rows in (np.vstack([events, tags]), rejections)
        for label in range(len(labels.names))
    ]
    in_turn = dict.fromkeys(tile for turn in zip_longest(*queues) for tile in turn)
    chosen = [tile for tile in in_turn if tile is not None][:LABELLED_TILES]
    checked = tiles(reviewed)
    chosen += checked[~np.isin(checked, chosen)][:REVIEWED_TILES].tolist()
    fewest = min(len(tiles(reviewed[reviewed[:, 3] == c])) for c in range(len(labels.names)))
    if fewest < UNLABELLED_TILES / 4:
        everything = tiles(np.column_stack([range(len(names)), 0 * counts, counts]))
        chosen += everything[~np.isin(everything, chosen)][:UNLABELLED_TILES].tolist()

    def cut(run: np.ndarray) -> TrainingExcerpt:
        index = int(np.searchsorted(bounds, run[0], "right")) - 1
        first, stop = (run - bounds[index]) * TILE
        length = min(stop, counts[index]) - first
        inside = [
            _within(rows[rows[:, 0] == index, 1:], first, length)
            for rows in (events, rejections, tags, reviewed)
        ]
        known = knowledge(length, len(labels.names), *inside)
        marked, refused, tagged, _ = inside
        return TrainingExcerpt(index, int(first), known, marked, refused, tagged)

    return list(map(cut, true_runs(np.bincount(chosen) > 0)))


def knowledge(
    frames: int,
    classes: int,
    events: np.ndarray,
    rejections: Sequence[np.ndarray] | np.ndarray,
    tags: Sequence[np.ndarray] | np.ndarray,
    reviewed: Sequence[np.ndarray] | np.ndarray,
) -> np.ndarray:
    known = np.full((frames, classes), UNKNOWN, np.int8)
    for first, stop, label in events:  # A label has edges, so just beyond them the sound is over.
        beyond = max((stop - first) // 8, 1)
        known[max(first - min(beyond, MARGIN), 0) : stop + min(beyond, MARGIN), label] = ABSENT
    layers = (reviewed, ABSENT), (tags, TAGGED), (rejections, REJECTED), (events, PRESENT)
    for rows, state in layers:
        for first, stop, label in rows:
            known[first:stop, label] = state
    _part(known, events)
    return known


def _part(known: np.ndarray, events: np.ndarray) -> None:
    """Teach a pause between events of one class that touch, so that they are found apart."""
    ordered = events[np.lexsort((events[:, 0], events[:, 2]))]
    for (begins, ends, label), (first, stop, same) in pairwise(ordered):
        most = int(PARTING * min(ends - begins, stop - first))
        if label == same and -most <= first - ends < PARTED_FRAMES:
            middle, half = (first + ends) // 2, min(most, PARTED_FRAMES // 2)
            known[middle - half : middle + max(half, 1), label] = REJECTED


def _in_frames(
    table: pd.DataFrame,
    grid: Grid,
    recordings: list[str],
    counts: np.ndarray,
    labels: list[str],
    least: int,
) -> np.ndarray:
    """Rows of (recording, first, stop, class) for the spans in `recordings` of `counts` frames."""
    recording = pd.Index(recordings).get_indexer(table["recording"])
    label = pd.Index(labels).get_indexer(table["label"])
    frames = to_frames(grid, times(table), counts[recording], least=least)
    return np.column_stack([recording, frames, label])[(recording >= 0) & (label >= 0)]


def _within(rows: np.ndarray, first: int, length: int) -> np.ndarray:
    edges = np.clip(rows[:, :2] - first, 0, length)
    return np.column_stack([edges, rows[:, 2]])[edges[:, 0] < edges[:, 1]]
