"""Stretches of a corpus: what a search considers, and what it returns."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...snips import Snips
from ...snips.runs import spread_frames

PLACE = np.dtype([("part", np.int64), ("first", np.int64), ("stop", np.int64)])
"""Frames `first` up to `stop` of one of the `Snips` that are searched."""


class Hit(NamedTuple):
    snips: Snips
    score: float
    matched: str


def places(part: int | np.ndarray, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    rows = np.empty(len(first), PLACE)
    rows["part"], rows["first"], rows["stop"] = part, first, stop
    return rows


def cuts(corpus: Sequence[Snips], rows: np.ndarray) -> list[Snips]:
    return [corpus[part].part(first, stop) for part, first, stop in rows.tolist()]


def divided(snips: Snips, parts: int) -> list[Snips]:
    """Nearly equal parts. None is empty: where there are too few frames, parts share them."""
    edges = [len(snips) * at // parts for at in range(parts + 1)]
    return [snips.part(first, max(stop, first + 1)) for first, stop in pairwise(edges)]


def spread_through(corpus: Sequence[Snips], width: int, count: int) -> list[Snips]:
    """`count` evenly spaced stretches of up to `width` frames."""
    firsts = ((snips, max(at - width // 2, 0)) for snips, at in spread_frames(corpus, count))
    return [snips.part(first, first + width) for snips, first in firsts]


def shortlist(scores: Iterable[np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
    """Of the `count` best finite scores, the best first: which array, and where in it."""
    kept: list[np.ndarray] = [np.empty((3, 0))]
    floor, size = -np.inf, 0
    for part, values in enumerate(scores):
        at = np.flatnonzero(values > floor)
        if len(at) > count:
            at = at[np.argpartition(-values[at], count)[:count]]
        if len(at):
            kept.append(np.array([values[at], np.full(len(at), part), at]))
            size += len(at)
        if size >= 2 * count:
            kept, size = [_best(kept, count)], count
            floor = kept[0][0, -1]
    _, parts, at = _best(kept, count)
    return parts.astype(np.int64), at.astype(np.int64)


def _best(columns: list[np.ndarray], count: int) -> np.ndarray:
    joined = np.hstack(columns)
    return joined[:, np.argsort(-joined[0], kind="stable")[:count]]


def apart(rows: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """The indices of the best `count` places that overlap no better one, the best first."""
    edges: defaultdict[int, list[int]] = defaultdict(list)
    order, chosen = np.argsort(-scores, kind="stable"), []
    for index, (part, first, stop) in zip(order, rows[order].tolist(), strict=True):
        taken = edges[part]
        at = bisect(taken, first)
        if at % 2 == 0 and (at == len(taken) or taken[at] >= stop):
            taken[at:at] = first, stop
            chosen.append(index)
            if len(chosen) == count:
                break
    return np.array(chosen, np.int64)
