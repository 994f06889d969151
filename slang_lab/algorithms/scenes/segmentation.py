"""From timelines of snips to spans of places."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from ... import spans
from ...snips import Snips
from ...spans.intervals import run_starts
from ..common.viterbi import cheapest_path
from . import alignment, change_points, clustering
from .background import Background, background, seconds_in

TYPICAL_SECONDS = 5
COLUMNS = ("recording", "start", "end", "label", "score", "scene", "typical")


def visits(
    timelines: Sequence[Sequence[Snips]],
    durations: Mapping[str, float],
    count: int | None,
    shortest: int,
) -> pd.DataFrame:
    """A span for each scene in each of its recordings, labelled with the number of its place."""
    if not timelines:
        return spans.table(scene=0, typical=0.0)
    joined, edges = background(timelines)
    places = clustering.places(joined.split(change_points.pieces(joined, edges)), count, shortest)
    all_costs = np.split(alignment.costs(joined, places), edges[1:-1])
    rows, scenes = [], 0
    for timeline, sound, costs in zip(timelines, joined.split(edges), all_costs, strict=True):
        path = cheapest_path(costs, alignment.CHANGE_PRICE, shortest)
        agrees = costs[np.arange(len(path)), path] == 0
        starts = run_starts(path)
        for name, first, stop, offset, length in _stays(timeline, path):
            start, end = (durations[name] * ((at - offset) / length) for at in (first, stop))
            stay = sound.cut(first, stop)
            score = float((agrees[first:stop] * stay.weights).sum() / stay.weights.sum())
            scene = scenes + int(np.searchsorted(starts, first, "right"))
            typical = start + _typical(stay) * durations[name] / length
            rows.append((name, start, end, path[first], score, scene, typical))
        scenes += len(starts)
    table = dict(pd.DataFrame(rows, columns=COLUMNS).items())
    table["label"] = pd.factorize(table["label"])[0] + 1
    return spans.table(**table)


def _stays(timeline: Sequence[Snips], path: np.ndarray) -> Iterator[tuple[str, int, int, int, int]]:
    """Each run of `path` within one recording: its name, the run's first row and the one after its
    last, and the recording's first row and number of rows."""
    offset = 0
    for snips in timeline:
        length = seconds_in(snips)
        starts = offset + run_starts(path[offset : offset + length])
        for first, stop in pairwise([*starts.tolist(), offset + length]):
            yield snips.recording, first, stop, offset, length
        offset += length


def _typical(stay: Background) -> int:
    """The row from which the next few are most like the whole."""
    unlike = np.square(stay.features - stay.mean().astype(np.float32)).sum(axis=1)
    width = min(TYPICAL_SECONDS, len(unlike))
    return int(np.convolve(unlike, np.ones(width), "valid").argmin())
