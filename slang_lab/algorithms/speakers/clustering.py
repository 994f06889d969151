"""Split voiced frames among their speakers: a mixture for each, realigned and merged in turn.

Lengths are in voiced frames.
"""

from __future__ import annotations

from itertools import combinations

import numpy as np

from ..common.mixtures import DiagonalMixture
from ..common.viterbi import cheapest_path
from .segments import PAUSE, SEGMENT, Embed, normalised, segments, standardised

FRAMES_PER_COMPONENT, MOST_COMPONENTS = 150, 8
SHORTEST_TURN = 30
SWITCH_COST, SWITCH_COST_IN_PAUSE = 40.0, 20.0
"""Nats for a change of speaker, which is likelier in a pause."""

APART = 3.0
"""The deviations between two speakers' segments. The halves of one bell curve lie 2.65 apart."""
JITTER = 0.03  # Added to the variance, so that a slight difference between steady sounds is none.
WIDEST, PRIOR_SEGMENTS = 0.8, 8
"""A voice's variance is that of its segments, and of so many more that vary as a lively voice
does. A laugh or a change of tone then makes no speaker."""
BIC_WEIGHT = 0.4
"""BIC moves the gap by up to this much. Alone, it parts one voice's moods and words too readily."""
TRIED_PAIRS, MERGING_ROUNDS = 3, 4


def cluster(frames: np.ndarray, features: np.ndarray, embed: Embed | None = None) -> np.ndarray:
    """A speaker's number for each row of `features`. `frames` are their places in time."""
    if len(frames) < 2 * SEGMENT:
        return np.zeros(len(frames), int)
    rows = normalised(features)
    edges, products, groups = segments(frames, rows, embed)
    costs = np.where(np.diff(frames, prepend=0) > PAUSE, SWITCH_COST_IN_PAUSE, SWITCH_COST)
    rows, owners = standardised(rows), np.repeat(groups, np.diff(edges))
    mixtures = [
        DiagonalMixture.of(
            rows[owners == each], min(max(count // FRAMES_PER_COMPONENT, 1), MOST_COMPONENTS)
        )
        for each, count in enumerate(np.bincount(owners))
    ]
    while len(mixtures) > 1:
        scores = np.column_stack([each.log_likelihoods(rows) for each in mixtures])
        kept, owners = np.unique(cheapest_path(-scores, costs, SHORTEST_TURN), return_inverse=True)
        owned = [rows[owners == each] for each in range(len(kept))]
        mixtures = [mixtures[each].refitted(own) for each, own in zip(kept, owned, strict=True)]
        groups = np.add.reduceat(np.eye(len(kept))[owners], edges[:-1]).argmax(axis=1)
        if (sizes := np.bincount(groups, minlength=len(kept))).min() == 0:
            del mixtures[sizes.argmin()]
        elif fewer := _merged(mixtures, owned, products, groups):
            mixtures = fewer
        else:
            return owners
    return np.zeros(len(frames), int)


def _merged(
    mixtures: list[DiagonalMixture],
    owned: list[np.ndarray],
    products: np.ndarray,
    groups: np.ndarray,
) -> list[DiagonalMixture] | None:
    """With the two most alike as one, unless all are apart."""
    gaps = {
        pair: separation(products, groups == pair[0], groups == pair[1])
        for pair in combinations(range(len(mixtures)), 2)
    }
    least, fewer = APART, None
    for one, other in sorted(gaps, key=gaps.__getitem__)[:TRIED_PAIRS]:
        if gaps[one, other] - BIC_WEIGHT > least:
            break
        both, bic = delta_bic([mixtures[one], mixtures[other]], [owned[one], owned[other]])
        if (gap := gaps[one, other] + BIC_WEIGHT * np.clip(bic, -1, 1)) < least:
            least = gap
            fewer = [both, *(each for at, each in enumerate(mixtures) if at not in (one, other))]
    return fewer


def delta_bic(
    pair: list[DiagonalMixture], owned: list[np.ndarray]
) -> tuple[DiagonalMixture, float]:
    """One mixture for both, and the nats a frame by which two fit better. It has as many parameters
    as the two, so the penalties cancel. Frames are counted as for a difference of two means."""
    rows = np.concatenate(owned)
    both = (pair[0] + pair[1]).refitted(rows, MERGING_ROUNDS)
    apart = np.concatenate(list(map(DiagonalMixture.log_likelihoods, pair, owned)))
    return both, (apart - both.log_likelihoods(rows)).sum() * sum(1 / len(each) for each in owned)


def separation(products: np.ndarray, one: np.ndarray, other: np.ndarray) -> float:
    """The deviations between two sets of segments, along the line between their means. The line is
    drawn without the segment that is placed on it, or any few segments would seem apart."""
    if min(one.sum(), other.sum()) < 2:
        contrast = one / one.sum() - other / other.sum()
        return np.sqrt(abs(contrast @ products @ contrast) / WIDEST)
    places = [
        (products[own][:, own].sum(axis=1) - np.diag(products)[own]) / (own.sum() - 1)
        - products[own][:, rest].mean(axis=1)
        for own, rest in ((one, other), (other, one))
    ]
    gap = places[0].mean() + places[1].mean()
    # From one segment to the next, or else a mixed group would be wide enough for everybody.
    steps = np.concatenate(list(map(np.diff, places)))
    scatter = steps @ steps / 2 / (abs(gap) + 1e-9) + PRIOR_SEGMENTS * WIDEST
    return np.sqrt(max(gap, 0) / (scatter / (len(steps) + PRIOR_SEGMENTS) + JITTER))
