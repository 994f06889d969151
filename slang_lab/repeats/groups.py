"""From matches between two stretches to every occurrence of each sound.

The best match that is still unexplained gives a template, and one query finds all its occurrences.
So an alarm that sounds thousands of times costs one query, not a comparison of every two.
"""

from __future__ import annotations

import numba
import numpy as np

from .index import LONGEST_GAP, Index, Marks, support

LEAST_TO_DISCOVER, LEAST_TO_RECOGNISE = 7.0, 4.0
PARTS = 8  # An eighth of a sound is that sound, cut short. Less is a sound of its own.
CELL = 8
LONGEST_PAUSE = 1875  # 30 s
UNSEEN = 4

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
    seeds = index.own_matches(LEAST_TO_DISCOVER)
    # A loop matches itself a lap later, and one lap must be a sound in its own right.
    laps = np.maximum(_lengths(seeds) / seeds["offset"], 1)
    seeds = seeds[seeds["evidence"] >= laps * LEAST_TO_DISCOVER]
    seeds = seeds[np.argsort(-seeds["evidence"], kind="stable")]
    if not len(seeds):
        return []
    # Each cell of time holds the group and the length of the shortest occurrence over it.
    owners, sizes = np.full((2, index.marks.frames[-1] // CELL + 2), np.iinfo("i4").max, "i4")
    found: list[np.ndarray] = []
    at = -1
    while (at := _next_unexplained(seeds, at + 1, sizes)) < len(seeds):
        hits = _sound(index, _shortest_lap(seeds, seeds[at]))
        known = _owners(hits, owners, sizes)
        if len(hits) < 2:
            continue
        if (known >= 0).mean() > 0.5:  # Another template of a known sound reaches a few more.
            group, hits = int(np.bincount(known[known >= 0]).argmax()), hits[known < 0]
            found[group] = np.concatenate([found[group], hits])
        else:
            group = len(found)
            found.append(hits)
        _claim(hits, group, owners, sizes)
    return found


def _lengths(rows: np.ndarray) -> np.ndarray:
    return rows["last"] - rows["first"] + 1


def _shortest_lap(seeds: np.ndarray, seed: np.void) -> np.void:
    """A loop also matches itself several laps later, and may do so better by chance."""
    if seed["offset"] > _lengths(seed) + LONGEST_GAP:
        return seed
    rivals = seeds[: np.count_nonzero(seeds["evidence"] >= seed["evidence"] / 2)]
    rivals = rivals[(rivals["first"] <= seed["last"]) & (rivals["last"] >= seed["first"])]
    return rivals[rivals["offset"].argmin()]


def _sound(index: Index, seed: np.void) -> np.ndarray:
    """The occurrences of what a seed's two stretches share. Their noise differs, and drops out."""
    first, last, offset = (int(seed[name]) for name in ("first", "last", "offset"))
    stretch = index.marks.between(first, min(last, first + offset - 2))
    template = stretch.take(support(stretch, index.marks, np.array([offset])) > 0)
    hits = occurrences(index, template)
    if len(hits):
        hits = hits[_lengths(hits) * PARTS >= np.ptp(template.frames)]
    if not len(hits):
        return hits
    # The template may be two sounds in a row. Those who share only the rarer are not kin.
    begins, ends = hits["first"] - hits["offset"], hits["last"] - hits["offset"]
    heard = np.sort(begins).searchsorted(begins, "right") - np.sort(ends).searchsorted(begins)
    core = begins[heard.argmax()]
    return hits[(begins <= core) & (core <= ends)]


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


@numba.njit(cache=True, nogil=True)
def _is_explained(first: int, last: int, sizes: np.ndarray) -> bool:
    cells, claimed = sizes[max(first, 0) // CELL : last // CELL + 1], 0
    for size in cells:
        claimed += size <= PARTS * (last - first + CELL)
    return claimed >= 0.7 * len(cells)


@numba.njit(cache=True, nogil=True)
def _next_unexplained(seeds: np.ndarray, at: int, sizes: np.ndarray) -> int:
    for i in range(at, len(seeds)):
        for offset in (0, np.int64(seeds[i].offset)):
            if not _is_explained(seeds[i].first + offset, seeds[i].last + offset, sizes):
                return i
    return len(seeds)


@numba.njit(cache=True, nogil=True)
def _owners(hits: np.ndarray, owners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The group that already explains each hit, or -1."""
    known = np.full(len(hits), -1)
    for i, hit in enumerate(hits):
        if _is_explained(hit.first, hit.last, sizes):
            cells = slice(max(hit.first, 0) // CELL, hit.last // CELL + 1)
            known[i] = owners[cells][sizes[cells].argmin()]
    return known


@numba.njit(cache=True, nogil=True)
def _claim(hits: np.ndarray, group: int, owners: np.ndarray, sizes: np.ndarray) -> None:
    for hit in hits:
        for cell in range(max(hit.first, 0) // CELL, min(hit.last // CELL + 1, len(sizes))):
            if hit.last - hit.first < sizes[cell]:
                owners[cell], sizes[cell] = group, hit.last - hit.first
