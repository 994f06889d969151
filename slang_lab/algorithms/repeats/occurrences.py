"""Where a template of landmarks recurs."""

from __future__ import annotations

import numba
import numpy as np

from .index import Index
from .matching import LONGEST_GAP, Landmarks

LEAST_TO_RECOGNISE = 4.0
"""Less evidence than discovery needs, since one template has few chances to match by luck."""
UNSEEN = 4
"""An end of the template counts as missing once this many landmarks should have shown there."""

HIT = np.dtype(
    [("first", "i8"), ("last", "i8"), ("offset", "i8"), ("evidence", "f8"), ("score", "f8")]
)
"""An occurrence, `offset` frames after its template, of whose landmarks it has a share `score`."""


def occurrences(index: Index, template: Landmarks) -> np.ndarray:
    """Where `template` recurs, whole or in part, in order and without overlaps."""
    matches = np.sort(index.matches(template, LEAST_TO_RECOGNISE), order="offset")
    if not len(matches):
        return np.empty(0, HIT)
    # Loud noise or a pause splits an occurrence into matches at one offset.
    starts = np.flatnonzero(np.r_[True, np.diff(matches["offset"]) > 1])
    first = np.minimum.reduceat(matches["first"], starts)
    last = np.maximum.reduceat(matches["last"], starts)
    count = np.add.reduceat(matches["count"], starts)
    frames = template.frames
    before, until = frames.searchsorted(first), frames.searchsorted(last + 1)
    share = count / (until - before)
    # An occurrence lacks a near end of the template only if some landmarks should have shown there.
    begins = (share * before < UNSEEN) & (first - frames[0] < LONGEST_GAP)
    ends = (share * (len(frames) - until) < UNSEEN) & (frames[-1] - last < LONGEST_GAP)
    hits = np.empty(len(starts), HIT)
    hits["offset"] = offset = matches["offset"][starts]
    hits["first"] = offset + np.where(begins, frames[0], first)
    hits["last"] = offset + np.where(ends, frames[-1], last)
    hits["evidence"] = np.add.reduceat(matches["evidence"], starts)
    hits["score"] = np.minimum(count / len(frames), 1)
    hits = hits[hits["first"].argsort()]
    return hits[_apart(hits)]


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
