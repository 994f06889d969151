"""From matches between two stretches to every occurrence of each sound.

The best match that is still unexplained gives a template, and one query finds all its occurrences.
So an alarm that sounds thousands of times costs one query, not a comparison of every two.
"""

from __future__ import annotations

from bisect import bisect

import numba
import numpy as np

from .claims import NOBODY, PARTS, Claims, claim, next_open, owners, unexplained
from .index import LONGEST_GAP, Index, Marks, support

LEAST_TO_DISCOVER, LEAST_TO_RECOGNISE = 7.0, 4.0
LONGEST_PAUSE = 1875  # 30 s
PASSAGE = 625  # 10 s
UNSEEN = RARE = 4

HIT = np.dtype(
    [("first", "i8"), ("last", "i8"), ("offset", "i8"), ("evidence", "f8"), ("score", "f8")]
)
"""An occurrence, `offset` frames after its template, of whose landmarks it has a share `score`."""


def occurrences(index: Index, template: Marks) -> np.ndarray:
    """Where `template` recurs, whole or in part, in order and without overlaps."""
    matches = np.sort(index.matches(template, LEAST_TO_RECOGNISE), order="offset")
    if not len(matches):
        return np.empty(0, HIT)
    # Loud noise or a pause splits an occurrence into matches at one offset.
    starts = np.flatnonzero(np.r_[True, np.diff(matches["offset"]) > 1])
    first = np.minimum.reduceat(matches["first"], starts)
    last = np.maximum.reduceat(matches["last"], starts)
    count = np.add.reduceat(matches["count"], starts)
    # An occurrence lacks an end of the template only if some landmarks should have shown there.
    before, until = template.frames.searchsorted(first), template.frames.searchsorted(last + 1)
    share, size = count / (until - before), len(template.frames)
    hits = np.empty(len(starts), HIT)
    hits["offset"] = offset = matches["offset"][starts]
    hits["first"] = offset + np.where(share * before < UNSEEN, template.frames[0], first)
    hits["last"] = offset + np.where(share * (size - until) < UNSEEN, template.frames[-1], last)
    hits["evidence"] = np.add.reduceat(matches["evidence"], starts)
    hits["score"] = np.minimum(count / size, 1)
    hits = hits[hits["first"].argsort()]
    return hits[_apart(hits)]


def groups(index: Index) -> list[np.ndarray]:
    """The occurrences of each sound that recurs."""
    matches = index.own_matches(LEAST_TO_DISCOVER)
    # A loop matches itself a lap later, and one lap must be a sound in its own right.
    laps = np.maximum(_lengths(matches) / matches["offset"], 1)
    matches = matches[matches["evidence"] >= laps * LEAST_TO_DISCOVER]
    matches = matches[np.argsort(-matches["evidence"], kind="stable")]
    # A tune keeps returning to its own notes, so within a passage most of the sound must agree.
    seeds = matches[(matches["offset"] > PASSAGE) | (matches["share"] > 0.5)]
    if not len(seeds):
        return []
    claims = Claims.empty(index.marks.frames[-1])
    found: list[np.ndarray] = []
    at = -1
    while (at := next_open(claims, index.marks, seeds, at + 1, LEAST_TO_DISCOVER)) < len(seeds):
        seed, lap = seeds[at], _shortest_lap(matches, seeds[at])
        # Noise differs between the two stretches, so it drops out of the template.
        shared = index.marks.take(unexplained(claims, index.marks, lap))
        hits = _sound(index, shared.between(lap["first"], lap["first"] + lap["offset"] - 2))
        if len(hits) >= 2:
            known, group = owners(claims, hits), len(found)
            if (known != NOBODY).mean() > 0.5:  # Another template of a sound reaches a few more.
                group, hits = np.bincount(known[known != NOBODY]).argmax(), hits[known == NOBODY]
                found[group] = np.concatenate([found[group], hits])
            else:
                found.append(hits)
            claim(claims, hits["first"].copy(), hits["last"].copy(), group)
        both = np.array([0, seed["offset"]])
        claim(claims, seed["first"] + both, seed["last"] + both, NOBODY)
    return _joined(found)


def _joined(found: list[np.ndarray]) -> list[np.ndarray]:
    """Sounds that always come together, a pause apart, are one: so is a copy of a quiet file."""
    whole: list[np.ndarray] = []
    recent: list[np.ndarray] = []
    ordered = (hits[hits["first"].argsort()] for hits in found)
    for hits in sorted(ordered, key=lambda hits: hits["first"][0]):
        recent = [each for each in recent if each["last"][0] + LONGEST_PAUSE >= hits["first"][0]]
        for earlier in recent:
            if len(earlier) == len(hits) and np.ptp(earlier["offset"] - hits["offset"]) <= 2:
                earlier["last"] = np.maximum(earlier["last"], hits["last"])
                earlier["offset"] = hits["offset"]  # Two recorders' clocks drift apart.
                break
        else:
            whole.append(hits)
            recent.append(hits)
    return whole


def _lengths(rows: np.ndarray) -> np.ndarray:
    return rows["last"] - rows["first"] + 1


def _shortest_lap(matches: np.ndarray, seed: np.void) -> np.void:
    """A loop also matches itself several laps later, and may do so better by chance."""
    if seed["offset"] > _lengths(seed) + LONGEST_GAP:
        return seed
    rivals = matches[: bisect(matches, -seed["evidence"] / 2, key=lambda each: -each["evidence"])]
    rivals = rivals[(rivals["first"] <= seed["last"]) & (rivals["last"] >= seed["first"])]
    return rivals[rivals["offset"].argmin()]


def _sound(index: Index, template: Marks) -> np.ndarray:
    """The occurrences of the one sound that `template` mostly is."""
    hits = _long_enough(index, template)
    counts = support(template, index.marks, hits["offset"])
    # With many occurrences, what few of them have was only there by chance.
    if (rare := counts * RARE <= counts.max(initial=0)).any():
        hits = _long_enough(index, template.take(~rare))
    if not len(hits):
        return hits
    # The template may be two sounds in a row. Those who share only the rarer are not kin.
    begins, ends = hits["first"] - hits["offset"], hits["last"] - hits["offset"]
    heard = np.sort(begins).searchsorted(begins, "right") - np.sort(ends).searchsorted(begins)
    core = begins[heard.argmax()]
    return hits[(begins <= core) & (core <= ends)]


def _long_enough(index: Index, template: Marks) -> np.ndarray:
    hits = occurrences(index, template)
    return hits[_lengths(hits) * PARTS >= np.ptp(template.frames)] if len(hits) else hits


@numba.njit(cache=True, nogil=True)
def _apart(hits: np.ndarray) -> np.ndarray:
    """Which hits, in order of time, overlap no stronger one. A rhythm matches a beat late too."""
    kept, longest = np.zeros(len(hits), np.bool_), 0
    for hit in hits:
        longest = max(longest, hit.last - hit.first)
    for i in np.argsort(-hits["evidence"], kind="mergesort"):
        hit, kept[i] = hits[i], True
        for step in (-1, 1):
            j = i + step
            while kept[i] and 0 <= j < len(hits) and abs(hits[j].first - hit.first) <= longest:
                shared = min(hit.last, hits[j].last) - max(hit.first, hits[j].first)
                kept[i] = not (kept[j] and 4 * shared >= hit.last - hit.first)
                j += step
    return kept
