"""Grow patterns a snip at a time, in the corpus and in its Markov imitation side by side.

A step of a pattern takes a whole stretch of runs inside one halo. The stretches that follow a
pattern are shared out among the fewest halos that cover them, so each occurrence goes down one
branch, no two branches are near-copies, and the work is about linear in the corpus.
"""

from __future__ import annotations

import numba
import numpy as np

LONGEST = 48
"""Snips. It bounds the depth of the search."""
SHORTEST = 3
"""Snips. The Markov imitation already explains any pair."""
WITNESSES = 8
"""Occurrences that are kept with a grown pattern, to spot near-copies cheaply."""
RELIABLE_COUNT = 8
"""Fewer occurrences in the imitation are too few to count on."""
LEAST_LIFT = 3.0
"""A pattern must be this many times commoner than chance, however large the corpus."""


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
    return longer[:count] if 2 * count > len(found) else longer[:count].copy()


@numba.njit(cache=True, nogil=True)
def _tally(symbols: np.ndarray, found: np.ndarray, counts: np.ndarray, present: np.ndarray) -> int:
    """Count the snips that follow `found`, list them in `present`, and say how many differ."""
    kinds, closing = 0, len(counts) - 1
    for row in range(len(found)):
        symbol = symbols[found[row, 1]]
        if symbol != closing:
            present[kinds] = symbol
            kinds += counts[symbol] == 0
            counts[symbol] += 1
    return kinds


@numba.njit(cache=True, nogil=True)
def _fullest(
    counts: np.ndarray, present: np.ndarray, kinds: int, halos: np.ndarray, fewest: int
) -> int:
    """The snip whose halo holds the most of `counts`, or -1 if that is under `fewest`."""
    best, most = -1, (fewest, 0, 0)
    for at in range(kinds):
        centre, total = present[at], 0
        if counts[centre]:
            for other in range(kinds):
                total += counts[present[other]] * halos[centre, present[other]]
            if (total, counts[centre], -centre) > most:
                best, most = centre, (total, counts[centre], -centre)
    return best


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
    # Most patterns have few occurrences, so a step must not allocate or scan a whole alphabet.
    size, node = halos.shape[1], 0
    counts, present = np.zeros(size, np.int64), np.zeros(size, np.int64)
    chosen, taken_by = np.zeros(size, np.bool_), np.full(size, -1)
    centres, members = np.nonzero(halos)
    bounds = np.searchsorted(centres, np.arange(size))
    while stack:
        length, snip, found, imitated, expected, best_prefix = stack.pop()
        pattern[length - 1] = snip
        score = surprise(len(found), expected) if len(found) else -np.inf
        is_peak = length >= SHORTEST and score > max(best_prefix, least_score)
        kinds = _tally(symbols, found, counts, present) if length < LONGEST else 0
        for _ in range(kinds):
            step = _fullest(counts, present, kinds, halos, fewest)
            if step < 0:
                break
            share = 0.0
            for at in range(bounds[step], bounds[step + 1]):
                symbol = members[at]
                if taken_by[symbol] != node:
                    chosen[symbol], taken_by[symbol], counts[symbol] = True, node, 0
                    share += onward[snip, symbol]
            longer, by_chance = extended(symbols, found, chosen, halos[step]), imitated
            if len(longer) >= fewest:
                if len(imitated):
                    by_chance = extended(imitation, imitated, chosen, halos[step])
                chance = float(len(by_chance))
                if chance < RELIABLE_COUNT:  # Too rare to count, so carry the estimate on.
                    chance = max(chance, expected * share, 1e-200)
                is_peak = is_peak and surprise(len(longer), chance) < score
                if length < SHORTEST or len(longer) > chance:
                    stack.append(
                        (length + 1, step, longer, by_chance, chance, max(best_prefix, score))
                    )
            chosen[:] = False
        for at in range(kinds):
            counts[present[at]] = 0
        node += 1
        if is_peak:
            scores.append((score, len(found) / expected))
            pattern[length:] = -1
            patterns.append(pattern.copy())
            witnesses.append(found[np.arange(WITNESSES) * len(found) // WITNESSES])
    all_scores = np.empty((len(scores), 2))
    all_patterns = np.empty((len(scores), LONGEST), np.int16)
    all_witnesses = np.empty((len(scores), WITNESSES, 2), np.int32)
    for row in range(len(scores)):
        all_scores[row, 0], all_scores[row, 1] = scores[row]
        all_patterns[row], all_witnesses[row] = patterns[row], witnesses[row]
    return all_scores, all_patterns, all_witnesses
