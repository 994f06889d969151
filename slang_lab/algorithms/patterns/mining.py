"""The most surprising frequent patterns of a corpus, none a near-copy of another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..._base import checks
from ..._base.errors import InputError
from ..._base.parallel import map_with_progress, ordered_map
from ...snips import SILENCE
from ...spans.intervals import indices
from .found import SHARED_AT_MOST
from .growth import SHORTEST, grow, stretches, surprise
from .matching import occurrences, with_closing_symbol
from .runs import Runs, local_shuffle, markov_imitation, spread_sample

LEAST_IN_ORDER = 1 / 3  # The share of a pattern's occurrences that a local shuffle must destroy.
AMBIENT_SHARE, SURROUNDING_RUNS = 0.3, 128
"""A step that matches this share of the runs on either side is background."""
LEAST_REPEATS, REPEATED_SHARE = 1.5, 0.8
"""A pattern only repeats a part if that recurs this often in it, and fills this share."""
CANDIDATES_PER_ROOT = 1000
"""Grown patterns that are kept for each first snip, which bounds the memory."""
TRIES_PER_PATTERN = 4
"""Candidates that are matched in full for each that is wanted, since most fail their check."""
FEWEST_SOUGHT = 10  # The first few candidates may all fail their check.
MOST_GROWN_RUNS = 1 << 22  # Past the cache, growing takes longer than in proportion.
MOST_RUNS = 2**31 - 2
"""Runs are numbered with 32 bits."""


@dataclass(frozen=True, eq=False)
class Pattern:
    snips: tuple[int, ...]
    score: float
    """Its surprise in nats: count * ln(count / (3 * the count expected by chance))."""
    tolerance: int
    """Which of the sets of halos it is matched through."""
    sequence: np.ndarray
    first: np.ndarray
    stop: np.ndarray
    """For each occurrence: which sequence it is in, and its frames there."""


@dataclass(frozen=True, eq=False)
class _Candidate:
    snips: tuple[int, ...]
    score: float
    tolerance: int
    found: np.ndarray


def mine(
    sequences: Sequence[np.ndarray],
    halos: Sequence[np.ndarray],
    *,
    top: int = 20,
    min_count: int = 5,
) -> list[Pattern]:
    """Up to `top` patterns that occur at least `min_count` times, the most surprising first.

    `sequences` hold whole-numbered symbols. In each table of `halos`, `[a, b]` says that `b` may
    stand for `a`. Patterns through all the tables compete for the one list.
    """
    checks.whole("top", top, 1)
    checks.whole("min_count", min_count, 2)
    runs = Runs.of(sequences, len(halos[0]))
    if len(runs.symbols) > MOST_RUNS:
        raise InputError(f"Patterns are mined in at most {MOST_RUNS:,} runs of snips at a time.")
    if not len(runs.symbols):
        return []
    sample = spread_sample(runs.symbols, MOST_GROWN_RUNS)
    imitation = markov_imitation(sample, np.random.default_rng(0))
    tries, checked = TRIES_PER_PATTERN * max(top, FEWEST_SOUGHT), []
    for tolerance, table in enumerate(map(with_closing_symbol, halos)):
        for snips, score, sampled in _checked(sample, imitation, table, min_count, tries):
            found = sampled if sample is runs.symbols else occurrences(runs.symbols, snips, table)
            checked.append(_Candidate(snips, score * len(found) / len(sampled), tolerance, found))
    covered = np.zeros(len(runs.symbols), bool)
    patterns: list[Pattern] = []
    for each in sorted(checked, key=lambda each: -each.score):
        inside = indices(*each.found.T)
        if len(patterns) < top and covered[inside].mean() <= SHARED_AT_MOST:
            covered[inside] = True
            patterns.append(
                Pattern(each.snips, each.score, each.tolerance, *runs.locate(each.found))
            )
    return patterns


def _checked(
    symbols: np.ndarray, imitation: np.ndarray, halos: np.ndarray, min_count: int, tries: int
) -> Iterator[tuple[tuple[int, ...], float, np.ndarray]]:
    """Match the best grown patterns in full, passing over those that explain nothing new."""
    least_score = float(np.log(len(symbols) * len(halos)))  # Less is luck, among so many tries.
    grown = _grown(symbols, imitation, halos, min_count, least_score)
    shuffled = local_shuffle(symbols, np.random.default_rng(0))
    covered, matched = np.zeros(len(symbols), bool), []
    for lift, snips, witnesses in grown:
        if covered[indices(*witnesses.T)].mean() > SHARED_AT_MOST:
            continue
        covered[indices(*witnesses.T)] = True
        core, repeats = _core(snips, witnesses, symbols, halos)
        if len(core) >= SHORTEST:
            found = occurrences(symbols, core, halos)
            covered[indices(*found.T)] = True
            matched.append((lift ** (1 / repeats), core, found))
            if len(matched) == tries:
                break

    def by_chance(snips: tuple[int, ...]) -> list[int]:
        return [len(occurrences(each, snips, halos)) for each in (imitation, shuffled)]

    chance_counts = list(ordered_map(by_chance, [snips for _, snips, _ in matched]))
    for (lift, snips, found), (imitated, unordered) in zip(matched, chance_counts, strict=True):
        expected, in_order = max(len(found) / lift, imitated), 1 - unordered / len(found)
        score = surprise(len(found), expected)
        if in_order > LEAST_IN_ORDER and score > least_score:
            yield snips, score, found


def _core(
    snips: tuple[int, ...], witnesses: np.ndarray, symbols: np.ndarray, halos: np.ndarray
) -> tuple[tuple[int, ...], int]:
    """A pattern without the background at its ends, and said once if it only repeats itself.

    Background is a step that matches much of the pattern's surroundings. Also gives the repeats.
    """
    nearby = witnesses[:, :1] + np.arange(-SURROUNDING_RUNS, SURROUNDING_RUNS)
    shares = halos[list(snips)][:, symbols.take(nearby.ravel(), mode="clip")].mean(axis=1)
    telling = np.flatnonzero(shares < AMBIENT_SHARE)
    if not len(telling):
        return (), 1
    heard = np.append(symbols[indices(*witnesses.T)], symbols[-1])
    phrases = np.split(telling, np.flatnonzero(np.diff(telling) > 1) + 1)
    for count in range(1, (len(phrases) + 1) // 2 + 1):
        for first in range(min(len(phrases) - count + 1, 2)):  # The first may be cut short.
            steps = np.concatenate(phrases[first : first + count])
            part = snips[steps[0] : steps[-1] + 1]
            repeats = len(occurrences(heard, part, halos)) / len(witnesses)
            if (
                repeats >= LEAST_REPEATS
                and len(part) >= SHORTEST
                and repeats * len(steps) > REPEATED_SHARE * len(telling)
            ):
                return part, round(repeats)
    return snips[telling[0] : telling[-1] + 1], 1


def _grown(
    symbols: np.ndarray, imitation: np.ndarray, halos: np.ndarray, min_count: int, least: float
) -> Iterator[tuple[float, tuple[int, ...], np.ndarray]]:
    """Best first: how many times likelier than chance, the snips, and a few occurrences."""

    def next_probabilities(snip: int) -> np.ndarray:
        following = imitation[stretches(imitation, halos[snip])[:, 1]]
        return np.bincount(following, minlength=halos.shape[1]) / max(len(following), 1)

    def from_root(root: int) -> list[np.ndarray]:
        columns = grow(root, symbols, imitation, halos, onward, min_count, least)
        best = np.argsort(-columns[0][:, 0], kind="stable")[:CANDIDATES_PER_ROOT]
        return [column[best] for column in columns]

    onward = np.array(list(ordered_map(next_probabilities, range(len(halos)))))
    parts = map_with_progress("Mining", from_root, roots(halos))
    if not parts:
        return
    scores, patterns, witnesses = (np.concatenate(column) for column in zip(*parts, strict=True))
    for row in np.argsort(-scores[:, 0], kind="stable"):
        yield scores[row, 1], tuple(patterns[row][patterns[row] >= 0].tolist()), witnesses[row]


def roots(halos: np.ndarray) -> list[int]:
    """Where patterns start. A snip is left out once two tighter halos that hold it are in."""
    held, chosen = np.zeros(halos.shape[1], int), []
    for snip in np.argsort(halos.sum(axis=1), kind="stable").tolist():
        if snip != SILENCE and held[snip] < 2:
            chosen.append(snip)
            held += halos[snip]
    return chosen
