"""The moments of a corpus that get a closer look."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..._base.parallel import ordered_map
from ...snips import Snips
from ...spans.intervals import join
from .examples import Example
from .exemplars import WindowLayout
from .sweep import Sweep

SHORTLIST, REFERENCES = 600, 160
FRAMES_AT_ONCE = 1 << 15


def candidates(
    sweep: Sweep, corpus: Sequence[Snips], known: Sequence[Example], half: int, shortlist: int
) -> tuple[np.ndarray, ...]:
    """The best peaks and a thinning sample of the rest: their part, frame, score and weight, and
    whether they are among the references, which are evenly spread over the logarithm of rank."""
    taken: dict[str, list[tuple[int, int]]] = {}
    for each in known:
        taken.setdefault(each.snips.recording, []).append((each.first, each.stop))

    def peaks(task: tuple[int, int]) -> tuple[np.ndarray, ...]:
        snips, first = corpus[task[0]], task[1]
        stop = min(first + FRAMES_AT_ONCE, snips.first + len(snips))
        frames, scores = sweep.peaks(snips, first, stop)
        if spans := taken.get(snips.recording):
            edges = join(np.add(spans, [-half, half])).ravel()
            free = np.searchsorted(edges, frames, "right") % 2 == 0
            frames, scores = frames[free], scores[free]
        return np.full(len(frames), task[0], np.int32), frames, scores

    tasks = [
        (part, snips.first + at)
        for part, snips in enumerate(corpus)
        for at in range(0, len(snips), FRAMES_AT_ONCE)
    ]
    nothing = np.empty(0, np.int32), np.empty(0, int), np.empty(0, np.float32)
    part, frames, scores = map(
        np.concatenate, zip(nothing, *ordered_map(peaks, tasks), strict=True)
    )
    total = len(scores)
    references = np.geomspace(total // 50 + 1, max(total, 1), REFERENCES).astype(int) - 1
    below = np.geomspace(shortlist, max(total, shortlist), REFERENCES // 2).astype(int)
    ranks = np.union1d(np.arange(shortlist), np.r_[references, below])
    ranks = ranks[ranks < total]
    rows = np.argsort(-scores)[ranks]
    weights = np.diff(np.r_[ranks, total])
    return part[rows], frames[rows], scores[rows], weights, np.isin(ranks, references)


def gathered(
    layout: WindowLayout,
    corpus: Sequence[Snips],
    part: np.ndarray,
    middle: np.ndarray,
    empty: np.ndarray,
) -> np.ndarray:
    tiles = np.empty((len(part), *empty.shape[1:]), np.uint8)
    for each in np.unique(part).tolist():
        tiles[part == each] = layout.tiles(corpus[each], middle[part == each])
    return tiles
