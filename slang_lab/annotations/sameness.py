"""When two spans are the same sound. The store and every view decide that here, and only here."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..spans.algebra import RECORDING, SLACK, Pairs, shared, times

SAME_SHARE = 0.5
"""More than this must be shared. Above a half, no span is the same as two that lie apart, so a run
of syllables is none of them, and nor is a fragment its syllable."""
POINT_SECONDS = 2e-6
"""Half the width that a point is given, since label files round to microseconds."""


def same_sound(
    first: pd.DataFrame, second: pd.DataFrame, *, by: Sequence[str] = RECORDING
) -> Pairs:
    """The pairs of spans that agree in `by` and mark one sound, those that fit best first.

    Such spans share over half of the time that they cover together, have the same channel, and
    share over half of the narrower band. A channel or band that only one of them states is no
    difference, unless the other states something of its own in turn.
    """
    if first.empty or second.empty:
        return np.empty(0, int), np.empty(0, int)
    first, second = _widened(first, by), _widened(second, by)
    ours, theirs, common = shared(first, second, by=by)
    a, b = times(first)[ours], times(second)[theirs]
    whole = np.maximum(a[:, 1], b[:, 1]) - np.minimum(a[:, 0], b[:, 0])
    together = common[:, 1] - common[:, 0]
    close = together > SAME_SHARE * whole + SLACK
    ours, theirs, fit = ours[close], theirs[close], (together / whole)[close]

    (band_a, channel_a), (band_b, channel_b) = _sides(first, ours), _sides(second, theirs)
    both = np.minimum(band_a[1], band_b[1]) - np.maximum(band_a[0], band_b[0])
    narrower = np.minimum(band_a[1] - band_a[0], band_b[1] - band_b[0])
    same = (both > SAME_SHARE * narrower) | (both >= narrower)
    same &= np.isnan(channel_a) | np.isnan(channel_b) | (channel_a == channel_b)
    more_band = _is_stated(band_a).astype(int) - _is_stated(band_b)
    more_channel = np.isnan(channel_b).astype(int) - np.isnan(channel_a)
    same &= more_band * more_channel >= 0
    unlike = (band_a != band_b).sum(axis=0) + np.abs(more_channel)
    order = np.lexsort((theirs, ours, unlike, -fit))
    order = order[same[order]]
    return ours[order], theirs[order]


def has_same(
    spans: pd.DataFrame, others: pd.DataFrame, *, by: Sequence[str] = RECORDING
) -> np.ndarray:
    """Whether each span is the same sound as any of `others`."""
    return np.bincount(same_sound(spans, others, by=by)[0], minlength=len(spans)) > 0


def best_for_each(pairs: Pairs) -> Pairs:
    """Of the pairs of `same_sound`, the best one for each span of the first table."""
    ours, at = np.unique(pairs[0], return_index=True)
    return ours, pairs[1][at]


def one_to_one(pairs: Pairs) -> Pairs:
    """Of the pairs of `same_sound`, the best ones in which no span stands twice."""
    ours, theirs = pairs
    kept = (np.bincount(ours)[ours] == 1) & (np.bincount(theirs)[theirs] == 1)
    ours_taken, theirs_taken = set(), set()
    for at in np.flatnonzero(~kept):
        if ours[at] not in ours_taken and theirs[at] not in theirs_taken:
            kept[at] = True
            ours_taken.add(ours[at])
            theirs_taken.add(theirs[at])
    return ours[kept], theirs[kept]


def _widened(spans: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    start, end = times(spans).T
    margin = np.where(end - start < POINT_SECONDS, POINT_SECONDS, 0)
    kept = [name for name in (*by, "low", "high", "channel") if name in spans]
    columns = {name: spans[name].array for name in kept}
    return pd.DataFrame(columns | {"start": start - margin, "end": end + margin}, copy=False)


def _sides(spans: pd.DataFrame, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bands of these rows, which reach from 0 to no end unless stated, and their channels."""
    low, high, channel = (
        spans[name].to_numpy(float, na_value=unstated)[rows]
        if name in spans
        else np.full(len(rows), unstated)
        for name, unstated in (("low", 0.0), ("high", np.inf), ("channel", np.nan))
    )
    return np.stack([low, high]), channel


def _is_stated(band: np.ndarray) -> np.ndarray:
    return (band[0] > 0) | np.isfinite(band[1])
