"""From matches between two stretches to every occurrence of each sound.

The best match that is still unexplained gives a template, and one query finds all its occurrences.
So an alarm that sounds thousands of times costs one query, not a comparison of every two.
"""

from __future__ import annotations

from bisect import bisect

import numpy as np

from .claims import NOBODY, PARTS, Claims, claim, next_open, owners, unexplained
from .index import Index
from .matching import LONGEST_GAP, LONGEST_PAUSE, Landmarks, support
from .occurrences import HIT, occurrences

LEAST_TO_DISCOVER = 7.0
"""The evidence, about in landmarks, that a match needs in an hour of sound."""
HOURLY_LANDMARKS = 75_000
"""About what an hour has. Each tenfold more asks for one more of evidence."""
PASSAGE = 625  # 10 s
MOST, NEARLY_ALWAYS, RARE = 0.55, 0.8, 4
"""The share of a template's length that an occurrence spans; the share of two sounds' occurrences
that must come together for them to be one; and how many times rarer than the commonest a landmark
must be to leave its template."""


def groups(index: Index) -> list[np.ndarray]:
    """The occurrences of each sound that recurs."""
    # The more sound there is, the better its best chance match.
    least = LEAST_TO_DISCOVER + np.log10(max(len(index.marks.frames) / HOURLY_LANDMARKS, 1))
    matches = index.own_matches(least)
    # A loop matches itself a lap later, and one lap must be a sound in its own right.
    laps = np.maximum(_lengths(matches) / matches["offset"], 1)
    matches = matches[matches["evidence"] >= laps * least]
    matches = matches[np.argsort(-matches["evidence"], kind="stable")]
    # A tune keeps returning to its own notes, so within a passage most of the sound must agree.
    seeds = matches[(matches["offset"] > PASSAGE) | (matches["share"] > 0.5)]
    if not len(seeds):
        return []
    claims = Claims.empty(index.marks.frames[-1])
    found: list[np.ndarray] = []
    at = -1
    while (at := next_open(claims, index.marks, seeds, at + 1, least)) < len(seeds):
        seed, lap = seeds[at], _shortest_lap(matches, seeds[at])
        # Noise differs between the two stretches, so it drops out of the template.
        shared = index.marks.take(unexplained(claims, index.marks, lap))
        hits = _sound(index, shared.between(lap["first"], lap["first"] + lap["offset"] - 2))
        if len(hits) >= 2:
            known, group = owners(claims, hits), len(found)
            # A known sound, faint or cut short. Two known hits may just be a file and its copy.
            if (known != NOBODY).sum() > max(len(hits) / 2, 2):
                group = int(np.bincount(known[known != NOBODY]).argmax())
                hits = hits[known == NOBODY]
                found[group] = np.concatenate([found[group], hits])
            else:
                found.append(hits)
            claim(claims, hits["first"].copy(), hits["last"].copy(), group)
        both = np.array([0, seed["offset"]])
        claim(claims, seed["first"] + both, seed["last"] + both, NOBODY)
    return [_in_turn(hits) for hits in _joined(found)]


def _joined(found: list[np.ndarray]) -> list[np.ndarray]:
    """Sounds that come together, a pause apart, are one: so is a copy of a quiet file."""
    whole: list[np.ndarray] = []
    recent: list[int] = []
    ordered = (np.sort(hits, order="first") for hits in found)
    for hits in sorted(ordered, key=lambda hits: hits["first"][0]):
        recent = [at for at in recent if whole[at]["last"][0] + LONGEST_PAUSE >= hits["first"][0]]
        for at in recent:
            if (both := _continued(whole[at], hits)) is not None:
                whole[at] = both
                break
        else:
            recent.append(len(whole))
            whole.append(hits)
    return whole


def _continued(earlier: np.ndarray, later: np.ndarray) -> np.ndarray | None:
    """The two as one sound, if one nearly always follows the other after the same time."""
    before = earlier["first"].searchsorted(later["first"], "right") - 1
    lags = later["offset"] - earlier["offset"][before]
    follows = abs(lags - np.sort(lags)[len(lags) // 2]) <= 2
    if follows.sum() < NEARLY_ALWAYS * max(len(earlier), len(later)):
        return None
    both, at = earlier.copy(), before[follows]
    both["last"][at] = np.maximum(both["last"][at], later["last"][follows])
    both["offset"][at] = later["offset"][follows]  # Two recorders' clocks drift apart.
    return np.sort(np.r_[both, later[~follows]], order="first")


def _in_turn(hits: np.ndarray) -> np.ndarray:
    """Occurrences in order, each of which ends before the next begins."""
    hits = hits[np.r_[True, hits["last"][1:] > np.maximum.accumulate(hits["last"])[:-1]]]
    hits["last"][:-1] = np.minimum(hits["last"][:-1], hits["first"][1:])
    return hits


def _lengths(rows: np.ndarray | np.void) -> np.ndarray:
    return rows["last"] - rows["first"] + 1


def _shortest_lap(matches: np.ndarray, seed: np.void) -> np.void:
    """A loop also matches itself several laps later, and may do so better by chance."""
    if seed["offset"] > _lengths(seed) + LONGEST_GAP:
        return seed
    rivals = matches[: bisect(matches, -seed["evidence"] / 2, key=lambda each: -each["evidence"])]
    rivals = rivals[(rivals["first"] <= seed["last"]) & (rivals["last"] >= seed["first"])]
    return rivals[rivals["offset"].argmin()]


def _sound(index: Index, template: Landmarks) -> np.ndarray:
    """The occurrences of most of `template`. A lesser part may belong to another sound."""
    if not len(template.frames):
        return np.empty(0, HIT)
    hits = occurrences(index, template)
    parts = hits[_lengths(hits) * PARTS > np.ptp(template.frames)]
    counts = support(template, index.marks, parts["offset"])
    # With many occurrences, what few of them have was only there by chance.
    if counts.min() * RARE <= counts.max() > 0:
        template = template.take(counts * RARE > counts.max())
        hits = occurrences(index, template)
    return hits[_lengths(hits) > MOST * np.ptp(template.frames)]
