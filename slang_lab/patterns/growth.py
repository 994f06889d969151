"""Grow patterns a snip at a time, in the corpus and in its Markov imitation side by side.

A step of a pattern takes a whole stretch of runs inside one halo. The stretches that follow a
pattern are shared out among the fewest halos that cover them, so each occurrence goes down one
branch, no two branches are near-copies, and the work is about linear in the corpus.
"""

from __future__ import annotations

import numba
import numpy as np

LONGEST = 48
SHORTEST = 3
WITNESSES = 8
RELIABLE_COUNT = 8
LEAST_LIFT = 3.0


@numba.njit(cache=True, nogil=True)
def surprise(count: float, expected: float) -> float:
    """In nats: how much likelier the occurrences are than three times their chance rate."""
    return count * np.log(count / (LEAST_LIFT * expected))


@numba.njit(cache=True, nogil=True)
def stretches(symbols: np.ndarray, halo: np.ndarray) -> np.ndarray:
    """(first, stop) of each longest stretch of runs inside `halo`."""
    edges, count, inside = np.empty(len(symbols) + 1, np.int32), 0, False
    for i in range(len(symbols)):
        edges[count] = i
        count += halo[symbols[i]] != inside
        inside = halo[symbols[i]]
    return edges[:count].copy().reshape(-1, 2)


@numba.njit(cache=True, nogil=True)
def extended(
    symbols: np.ndarray, found: np.ndarray, chosen: np.ndarray, halo: np.ndarray
) -> np.ndarray:
    """The occurrences that go on with a `chosen` symbol, to the end of `halo`, without overlaps."""
    longer, count, stop = np.empty_like(found), 0, 0
    for row in range(len(found)):
        if found[row, 0] >= stop and chosen[symbols[found[row, 1]]]:
            stop = found[row, 1]
            while halo[symbols[stop]]:
                stop += 1
            longer[count, 0], longer[count, 1] = found[row, 0], stop
            count += 1
    return longer[:count].copy()


@numba.njit(cache=True, nogil=True)
def _branches(
    following: np.ndarray, halos: np.ndarray, fewest: int
) -> list[tuple[int, np.ndarray]]:
    """Greedily, the snips whose halos hold most of `following`, each with the symbols it takes."""
    counts = np.zeros(halos.shape[1], np.int64)
    for symbol in following:
        counts[symbol] += 1
    present = np.flatnonzero(counts[: len(halos)])
    branches: list[tuple[int, np.ndarray]] = []
    while True:
        best, most = -1, fewest - 1
        for centre in present:
            total = 0
            for other in present:
                total += counts[other] * halos[centre, other]
            if total > most or (best >= 0 and total == most and counts[centre] > counts[best]):
                best, most = int(centre), total
        if best < 0:
            return branches
        chosen = halos[best].copy()
        for _, earlier in branches:
            chosen &= ~earlier
        branches.append((best, chosen))
        present = present[~halos[best][present]]


@numba.njit(cache=True, nogil=True)
def grow(
    root: int,
    symbols: np.ndarray,
    imitation: np.ndarray,
    halos: np.ndarray,
    onward: np.ndarray,
    fewest: int,
    least_score: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The patterns from `root` that beat their prefixes and their next steps.

    For each: its score and lift over chance, its snips padded with -1, and a few occurrences.
    `onward[a, s]` is the chance that symbol `s` comes after a stretch in the halo of `a`.
    """
    found, imitated = stretches(symbols, halos[root]), stretches(imitation, halos[root])
    stack = [(1, root, found, imitated, float(len(found)), -np.inf)]
    pattern = np.full(LONGEST, -1, np.int16)
    scores, patterns, witnesses = [], [], []
    while stack:
        length, snip, found, imitated, expected, best_prefix = stack.pop()
        pattern[length - 1], pattern[length:] = snip, -1
        score = surprise(len(found), expected) if len(found) else -np.inf
        is_peak = length >= SHORTEST and score > max(best_prefix, least_score)
        if length < LONGEST:
            for step, chosen in _branches(symbols[found[:, 1]], halos, fewest):
                longer = extended(symbols, found, chosen, halos[step])
                if len(longer) < fewest:
                    continue
                by_chance = extended(imitation, imitated, chosen, halos[step])
                chance = float(len(by_chance))
                if chance < RELIABLE_COUNT:  # Too rare to count, so carry the estimate on.
                    chance = max(chance, expected * np.sum(onward[snip] * chosen), 1e-200)
                is_peak = is_peak and surprise(len(longer), chance) < score
                if length < SHORTEST or len(longer) > chance:
                    stack.append(
                        (length + 1, step, longer, by_chance, chance, max(best_prefix, score))
                    )
        if is_peak:
            scores.append((score, len(found) / expected))
            patterns.append(pattern.copy())
            witnesses.append(found[np.arange(WITNESSES) * len(found) // WITNESSES])
    all_scores = np.empty((len(scores), 2))
    all_patterns = np.empty((len(scores), LONGEST), np.int16)
    all_witnesses = np.empty((len(scores), WITNESSES, 2), np.int32)
    for row in range(len(scores)):
        all_scores[row, 0], all_scores[row, 1] = scores[row]
        all_patterns[row], all_witnesses[row] = patterns[row], witnesses[row]
    return all_scores, all_patterns, all_witnesses
