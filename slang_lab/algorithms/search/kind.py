"""The same kind of sound: stretches whose counts of snips resemble the query's.

A sweep of table look-ups over every frame makes a shortlist, which is then compared in full.
"""

from __future__ import annotations

from collections.abc import Sequence

import numba
import numpy as np

from ...snips import Snips
from . import ranking
from .counts import LOUDNESS, arrays, evidence
from .space import Space
from .stretches import Hit, apart, cuts, places, shortlist
from .transplant import Setting

STEPS = 6
"""Windows begin this many times in a window's length."""
CANDIDATES = 200
REFINED = 40
COPIES = 8
COPY_MARGIN = 0.5
MIX_MARGIN = 0.7
"""With its own background, the query must be twice as near to count as much as without."""


def same_kind(
    right: Sequence[Snips],
    wrong: Sequence[Snips],
    corpus: Sequence[Snips],
    k: int,
    space: Space,
    settings: Sequence[Setting] = (),
) -> list[Hit]:
    """The `k` best windows, as long as `right[0]`, the query, or their part of `corpus`.

    `settings` stand in for the query, except in finding its copies.
    """
    width, wanted = len(right[0]), max(k, CANDIDATES)
    step = max(round(width / STEPS), 1)
    lengths = np.array([len(each) for each in corpus])
    liked, disliked = space.vectors(right), space.vectors(wrong)
    mixes = [each.mix for each in settings]
    bare = _less_background(space.vectors(mixes), space.vectors([s.background for s in settings]))

    def windows(part: np.ndarray, first: np.ndarray) -> np.ndarray:
        first = np.clip(first, 0, np.maximum(lengths[part] - width, 0))
        return places(part, first, np.minimum(first + width, lengths[part]))

    def shifted(rows: np.ndarray, frames: np.ndarray) -> np.ndarray:
        shifts = np.unique(np.rint(frames).astype(int))
        return windows(rows["part"].repeat(len(shifts)), (rows["first"][:, None] + shifts).ravel())

    def compared(rows: np.ndarray, *, tapered: bool = True) -> tuple[np.ndarray, ...]:
        vectors = space.vectors(cuts(corpus, rows), tapered=tapered)
        likeness = liked @ vectors.T
        if settings:
            as_it_is = ranking.closeness(likeness[0]) - MIX_MARGIN
            anywhere = ranking.judged(bare @ vectors.T, likeness[:0])
            likeness[0] = ranking.similarity(np.maximum(anywhere, as_it_is))
        value = ranking.judged(likeness, disliked @ vectors.T)
        return rows, vectors, value if tapered else value - COPY_MARGIN

    shares = space.counter.shares(right)
    if settings:
        shares[0] = space.counter.shares(mixes).mean(axis=0)
    table = evidence(shares.mean(axis=0), space.counter.usual)
    blocks = round(width / step)
    sweeps = (_sweep(*arrays(each), LOUDNESS, table, step, blocks) for each in corpus)
    part, at = shortlist(sweeps, 2 * STEPS * wanted)
    rows, vectors, value = rough = compared(windows(part, at * step))

    best = rows[apart(rows, value, max(k, REFINED))]
    centred = compared(shifted(best, np.array([-0.4, -0.2, 0.2, 0.4]) * step))
    # The taper moves a window towards its loudest sound, which would misplace a copy of the query.
    copies = compared(shifted(best[:COPIES], np.linspace(-0.5, 0.5, 25) * width), tapered=False)
    rows, vectors, value = map(np.concatenate, zip(rough, centred, copies, strict=True))

    chosen = apart(rows, value, wanted)
    rows, vectors = rows[chosen], vectors[chosen]
    scores = ranking.similarity(ranking.diffused(value[chosen], vectors @ vectors.T))
    order, centre = np.argsort(-scores, kind="stable")[:k], np.r_[liked, bare].mean(axis=0)
    return [
        Hit(snips, float(scores[at]), space.shared(centre, vectors[at]))
        for snips, at in zip(cuts(corpus, rows[order]), order, strict=True)
    ]


def _less_background(mixes: np.ndarray, backgrounds: np.ndarray) -> np.ndarray:
    rest = mixes - np.maximum((mixes * backgrounds).sum(axis=1, keepdims=True), 0) * backgrounds
    return rest / (np.linalg.norm(rest, axis=1, keepdims=True) + np.float32(1e-9))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sweep(
    codes: np.ndarray,
    levels: np.ndarray,
    loudness: np.ndarray,
    table: np.ndarray,
    step: int,
    blocks: int,
) -> np.ndarray:
    """The weighted mean of `table` over every `blocks` consecutive blocks of `step` frames."""
    length, alphabets = codes.shape
    count = -(-length // step)
    sums, weights = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for block in range(count):
        total = weight = np.float32(0)
        for frame in range(np.uint64(block * step), np.uint64(min((block + 1) * step, length))):
            evidence = np.float32(0)
            for alphabet in range(alphabets):
                evidence += table[alphabet, codes[frame, alphabet]]
            total += evidence * loudness[levels[frame]]
            weight += loudness[levels[frame]]
        sums[block], weights[block] = total, weight
    windows = max(count - blocks + 1, 1)
    scores, heft = np.zeros(windows, np.float32), np.zeros(windows, np.float32)
    for shift in range(min(blocks, count)):
        scores += sums[shift : shift + windows]
        heft += weights[shift : shift + windows]
    return scores / heft
