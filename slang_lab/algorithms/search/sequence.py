"""The same sequence: stretches whose snips follow the query's, at half to twice its tempo.

A coarse alignment of every frame makes a shortlist, which is then aligned finely.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...snips import Snips
from ...spans.intervals import run_starts
from . import ranking
from .dtw import QuerySequence
from .space import Space
from .stretches import Hit, apart, cuts, places, shortlist
from .transplant import Setting

COARSE_PARTS = 16
FINE_PARTS = 64
CANDIDATES = 200
ORDER_PARTS = 4
NAMED_RUNS = 16


def same_sequence(
    right: Sequence[Snips],
    wrong: Sequence[Snips],
    corpus: Sequence[Snips],
    k: int,
    space: Space,
    settings: Sequence[Setting] = (),
) -> list[Hit]:
    """The `k` best alignments in `corpus` of `right[0]`, the query, as the others vary it."""
    examples = [*right, *(each.mix for each in settings)]
    coarse = QuerySequence(examples, wrong, space.counter, COARSE_PARTS, least_pool=2)
    fine = QuerySequence(examples, wrong, space.counter, FINE_PARTS)
    rows = _surroundings(coarse, len(right[0]), corpus, max(2 * k, CANDIDATES))
    aligned = [fine.align(each) for each in cuts(corpus, rows)]
    own = np.array([score for score, _ in aligned])
    for row, (_, path) in zip(rows, aligned, strict=True):
        row["stop"] = min(row["first"] + path[-1] + fine.pool, row["stop"])
        row["first"] += path[0]
    chosen = apart(rows, own, int(np.isfinite(own).sum()))
    chosen = chosen[np.isfinite(own[chosen])]

    found = cuts(corpus, rows[chosen])
    vectors, liked, disliked = (space.in_order(each, ORDER_PARTS) for each in (found, right, wrong))
    likeness = liked @ vectors.T
    penalty = ranking.judged(likeness, likeness[:0]) - ranking.judged(
        likeness, disliked @ vectors.T
    )
    value = ranking.closeness(own[chosen]) - penalty
    scores = ranking.similarity(ranking.diffused(value, vectors @ vectors.T, crowd_weight=0))
    return [
        Hit(found[at], float(scores[at]), _transcript(fine, found[at], aligned[chosen[at]][1]))
        for at in np.argsort(-scores, kind="stable")[:k]
    ]


def _surroundings(
    coarse: QuerySequence, length: int, corpus: Sequence[Snips], count: int
) -> np.ndarray:
    """Places that hold the best coarse alignments, with room for the slowest tempo."""
    part, at = shortlist(map(coarse.sweep, corpus), coarse.parts * count)
    stop = (at + 1) * coarse.pool
    ends = places(part, stop - (length + 1) // 2, stop)
    ends = ends[apart(ends, -np.arange(len(ends)), count)]
    sizes, slack = np.array([len(each) for each in corpus]), 2 * coarse.pool
    first = np.maximum(ends["stop"] - 2 * length - slack, 0)
    return places(ends["part"], first, np.minimum(ends["stop"] + slack, sizes[ends["part"]]))


def _transcript(template: QuerySequence, hit: Snips, path: np.ndarray) -> str:
    """The hit's snips along its alignment, with `?` for those that the query does not lead to."""
    snips = hit[0][path - path[0]]
    fits = template.evidence[0, snips, np.arange(len(path))] > 0
    words = np.where(fits, hit.snipper.codebook().letters[snips], "?")
    words = words[run_starts(words)]
    return " ".join(words[:NAMED_RUNS]) + " …" * (len(words) > NAMED_RUNS)
