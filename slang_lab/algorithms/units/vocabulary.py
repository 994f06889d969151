"""Learn the types from a bounded sample, and write any amount of sound down in them."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ... import spans
from ..._base.parallel import Client, map_with_progress, ordered_map
from ..._base.progress import progress
from ...audio import Source
from ...features import Grid
from ..events import ScanTask, event_grid, grouped_pieces, shuffled
from .clustering import group, nearest
from .shapes import COLUMNS, EventShapes, described

UNKNOWN = "?"
SAMPLE = 4000
"""Sounds that types are learned from. Clustering is quadratic in this."""
SAMPLED_PIECES = 48
"""The sample comes from at least this many pieces, so that one busy hour does not fill it."""
FEWEST_SAMPLED = 4
"""A type with this many sounds in the sample may have `min_count` in all."""
DIMENSIONS = 32
"""Principal axes that are kept for clustering. The rest hold mostly noise."""
FARTHEST = 0.6
"""A sound that is further than this from every prototype is of no type."""


@dataclass(frozen=True, eq=False)
class Transcript:
    """A row per sound, whether or not it is of a type."""

    recording: np.ndarray
    boxes: np.ndarray
    prototype: np.ndarray
    distance: np.ndarray
    points: np.ndarray
    """Each sound's shape in a few dimensions, which is enough to split a type."""

    def table(self, vocabulary: Vocabulary) -> pd.DataFrame:
        """Spans, with `UNKNOWN` for the sounds of no type."""
        labels = np.where(self.distance <= FARTHEST, vocabulary.labels[self.prototype], UNKNOWN)
        start, end, low, high = self.boxes.T
        score = np.clip(1 - self.distance.astype(float) / np.sqrt(2), 0, 1)
        return spans.table(self.recording, start, end, labels, score, low=low, high=high)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Each type is some prototypes, the mean shapes of its clumps. A sound takes the nearest."""

    grid: Grid
    prototypes: np.ndarray
    labels: np.ndarray
    axes: np.ndarray

    def transcribe(
        self,
        sources: Mapping[str, Source],
        scanned: Mapping[ScanTask, EventShapes] | None = None,
        client: Client | None = None,
    ) -> Transcript:
        """Every sound of `sources`, in order. Pieces that are `scanned` are not read again."""
        names, audio, known = np.array(list(sources), str), list(sources.values()), scanned or {}

        def written(group: list[ScanTask]) -> tuple[np.ndarray, ...]:
            parts = [known.get(x) or described(audio[x.source], self.grid, x.first) for x in group]
            source = np.repeat([x.source for x in group], [len(x.boxes) for x in parts])
            sounds = EventShapes(*map(np.concatenate, zip(*parts, strict=True)))
            return self._assigned(sounds, source)

        nothing = EventShapes(np.empty((0, 4)), self.prototypes[:0], np.empty(0, bool))
        parts = [self._assigned(nothing, np.empty(0, int))]
        groups = grouped_pieces(audio, self.grid)
        parts += map_with_progress("Writing down units", written, groups, client)
        source, *columns = map(np.concatenate, zip(*parts, strict=True))
        return Transcript(names[source], *columns)

    def renamed(self, prototype: np.ndarray, given: np.ndarray) -> Vocabulary:
        """With the labels that some sounds were `given`. Each prototype takes the commonest of its
        own sounds, else the commonest of its type's."""

        def commonest(keys: np.ndarray) -> pd.Series:
            votes = pd.DataFrame({"key": keys, "label": given}).value_counts().reset_index()
            return votes.drop_duplicates("key").set_index("key")["label"]

        by_type = commonest(self.labels[prototype]).drop(UNKNOWN, errors="ignore")
        labels = commonest(prototype).reindex(range(len(self.labels))).astype(object)
        labels = labels.where(labels.notna(), pd.Series(self.labels).map(by_type).astype(object))
        return replace(self, labels=labels.where(labels.notna(), UNKNOWN).to_numpy(str))

    def _assigned(self, sounds: EventShapes, source: np.ndarray) -> tuple[np.ndarray, ...]:
        prototype = nearest(sounds.shapes, self.prototypes, 1)[:, 0]
        distance = np.linalg.norm(sounds.shapes - self.prototypes[prototype], axis=1)
        distance[sounds.is_shapeless] = np.inf
        points = (sounds.shapes @ self.axes).astype(np.float16)
        return source, sounds.boxes, prototype, distance, points


def discover(
    sources: Mapping[str, Source], grid: Grid, min_count: int, client: Client | None = None
) -> tuple[Vocabulary, Transcript]:
    """The types that have `min_count` sounds, as "U1", "U2" and so on from the commonest."""
    audio = list(sources.values())
    grid = event_grid(audio, grid)
    scanned = _sampled(audio, grid)
    vocabulary = _learned(scanned, grid, min_count)
    transcript = vocabulary.transcribe(sources, scanned, client)
    counts = transcript.table(vocabulary)["label"].value_counts(sort=False)
    counts = counts[(counts >= min_count) & (counts.index != UNKNOWN)]
    ranked = counts.sort_values(ascending=False, kind="stable").index
    names = {old: f"U{rank}" for rank, old in enumerate(ranked, 1)}
    labels = np.array([names.get(each, UNKNOWN) for each in vocabulary.labels])
    return replace(vocabulary, labels=labels), transcript


def _sampled(sources: list[Source], grid: Grid) -> dict[ScanTask, EventShapes]:
    every = shuffled(sources, grid)
    results = ordered_map(lambda piece: described(sources[piece.source], grid, piece.first), every)
    scanned, count = {}, 0
    with closing(results), progress("Sampling sounds", 100) as bar:
        for piece, sounds in zip(every, results, strict=True):
            scanned[piece] = sounds
            count += len(sounds.boxes)
            # A notebook keeps a bar that stops short on show, in red.
            enough = min(count / SAMPLE, len(scanned) / SAMPLED_PIECES, 1)
            bar.update(int(100 * max(enough, len(scanned) / len(every))) - bar.n)
            if enough == 1:
                break
    return scanned


def _learned(scanned: Mapping[ScanTask, EventShapes], grid: Grid, min_count: int) -> Vocabulary:
    width, total = (
        COLUMNS * grid.bands + 1,
        sum((~each.is_shapeless).sum() for each in scanned.values()),
    )
    if not total:
        nothing = np.zeros((1, width), np.float32)
        return Vocabulary(grid, nothing, np.array([UNKNOWN]), nothing.T)
    rng = np.random.default_rng(0)
    picked = [
        (each, ~each.is_shapeless & (rng.random(len(each.boxes)) < SAMPLE / total))
        for each in scanned.values()
    ]
    sample = np.concatenate([each.shapes[rows] for each, rows in picked])
    centred = sample - sample.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -DIMENSIONS:].copy()
    clumps, types = group(centred @ axes, min(min_count, FEWEST_SAMPLED))
    members = [np.flatnonzero(clumps == each) for each in range(clumps.max() + 1)]
    prototypes = np.array([sample[rows].mean(axis=0) for rows in members])
    labels = [str(types[rows[0]]) if types[rows[0]] >= 0 else UNKNOWN for rows in members]
    return Vocabulary(grid, prototypes, np.array(labels), axes)
