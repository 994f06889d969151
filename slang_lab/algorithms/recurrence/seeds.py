"""Boxes around what stands out on the staves, each grown or cut to the part of it that recurs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..._base.parallel import ordered_map
from ...snips import Snips
from ...snips.staves import Staves
from ...spans.intervals import join, true_runs
from ..common.pictures import tiles_of
from ..events.regions import regions, smoothed
from ..templates.adaptation import Example
from ..templates.exemplars import Exemplars, Layout
from ..templates.sweep import Sweep
from .reels import Reel

BINS = 4  # Of the staves, in one column of the picture that is cut.
PAUSE = 13  # Frames. Notes that lie this close are one phrase: 0.28 s in the general preset.
EDGE, PEAK, DIP, PASS_SHARE = 3.0, 7.0, 4.0, 0.6
"""Decibels of rise, as in cutting events, but lower, since the staves leave out the flicker."""
CORE = 0.35  # A box holds what reaches this share of its highest rise.
SHORTEST, LONGEST = 3, 320  # Frames. A longer sound becomes its own background.
MOST_SEEDS, STRETCH = 160, 512
"""Seeds are taken by turns from each stave in each stretch of this many frames."""
WITNESSES = 6  # The best matches of a seed, which say whether it recurs and how far.
SHARED = 0.25  # The same for what the witnesses share, which is cleaner.
SWELL = 3.0  # A sound's rise is this many times that of its pauses. A din has no pauses.
RUMBLE = 2  # Columns. What keeps to the very lowest is wind, or the edge of a sound below them.
LEAD = 0.1  # In correlation, over what shuffled frames give.
NARROWEST = 32  # Bins in which a sound is matched.
NEARBY = 2  # Columns. What agrees further from a sound's band is another animal's habit.
GROWTH = 96  # Frames by which a seed may grow on either side.


class Seed(NamedTuple):
    example: Example
    rise: float
    """In decibels."""
    likeness: float
    """The mean correlation of its witnesses."""
    witnesses: np.ndarray
    """Their middles."""


def seeds(staves: Staves, reel: Reel, count: int) -> list[Seed]:
    """`count` is how many other renditions a seed needs."""

    def grown(box: np.ndarray) -> Seed | None:
        first, stop, low, high = box[:4].astype(int).tolist()
        seed = _witnessed(staves, Example(reel.snips, first, stop, (low, high)), box[4], count)
        if seed is None or (example := agreed(staves, seed.example, seed.witnesses)) is None:
            return None
        is_whole = reel.is_inside(example.first, example.stop)
        return _witnessed(staves, example, box[4], count) if is_whole else None

    boxes = _boxes(staves, reel.snips)
    boxes = boxes[reel.is_inside(boxes[:, 0], boxes[:, 1])]
    return list(filter(None, ordered_map(grown, _varied(boxes)))) if len(boxes) else []


def beats_chance(staves: Staves, seed: Seed, shuffled: Snips) -> bool:
    """Whether its witnesses match clearly better than the best among frames in a random order."""
    lucky = _witnessed(staves, seed.example, seed.rise, len(seed.witnesses), shuffled)
    return lucky is None or seed.likeness > lucky.likeness + LEAD


def widened(staves: Staves, example: Example) -> Example:
    """With the band to match in. Without the quiet around it, a small box fits any loud sound."""
    assert example.band is not None
    low, high = example.band
    margin = max((NARROWEST - high + low) // 2, 0)
    return example._replace(band=(max(low - margin, 0), min(high + margin, staves.grid.bands)))


def _coarse(staves: Staves, tiles: np.ndarray) -> np.ndarray:
    rise = staves.picture(tiles)
    return smoothed(np.einsum("ijk->ij", rise.reshape(len(rise), -1, BINS)) / np.float32(BINS))


def _boxes(staves: Staves, snips: Snips) -> np.ndarray:
    """A row for each note and each phrase: its frames, its bins and its highest rise."""
    notes, rows = _coarse(staves, tiles_of(snips, 0, len(snips))), set()
    for rise in (notes, ndimage.grey_closing(notes, (PAUSE, 1))):
        cells, starts = regions(10 ** (rise / 10), EDGE, PEAK, DIP, PASS_SHARE)
        heights, (frames, columns) = rise.ravel()[cells], np.divmod(cells, rise.shape[1])
        if not len(cells):
            continue
        tops = np.maximum.reduceat(heights, starts[:-1])
        is_core = heights >= CORE * np.repeat(tops, np.diff(starts))
        edges = [
            scale * (reduce.reduceat(np.where(is_core, values, outside), starts[:-1]) + past)
            for values, scale in ((frames, 1), (columns, BINS))
            for reduce, outside, past in ((np.minimum, len(rise) + 99, 0), (np.maximum, -1, 1))
        ]
        rows |= set(zip(*edges, tops, strict=True))
    boxes = np.array(sorted(rows), float).reshape(-1, 5)
    boxes[:, 1] = np.minimum(boxes[:, 1], boxes[:, 0] + LONGEST)
    return boxes[boxes[:, 1] - boxes[:, 0] >= SHORTEST]


def _varied(boxes: np.ndarray) -> np.ndarray:
    """The strongest of each kind of size and height in turn, so that a loud animal leaves room."""
    first, stop, low, high, rise = boxes.T
    kinds = np.c_[np.log2(stop - first) // 1, (low + high) // 24]
    order = np.argsort(-rise, stable=True)
    _, own = np.unique(np.c_[kinds, first // STRETCH][order], axis=0, return_index=True)
    order = order[np.sort(own)]
    kind = np.unique(kinds[order], axis=0, return_inverse=True)[1].ravel()
    turn = np.zeros(len(order))
    for each in np.unique(kind):
        turn[kind == each] = np.arange(1, (kind == each).sum() + 1)
    worth = (rise * (stop - first) ** 0.25)[order] / np.sqrt(turn)
    return boxes[order[np.argsort(-worth, stable=True)[:MOST_SEEDS]]]


def _witnessed(
    staves: Staves, example: Example, rise: float, count: int, within: Snips | None = None
) -> Seed | None:
    snips, first, stop, band = widened(staves, example)
    lengths, bands = np.array([stop - first]), np.array([band])
    layout, middle = Layout.of(lengths, bands), (first + stop) // 2
    own = Exemplars(layout.tiles(snips, np.array([middle])), lengths, bands)
    middles, scores = Sweep(staves, layout, own).peaks(
        snips if within is None else within, 0, len(snips)
    )
    taken, found = [middle], list[float]()
    for at in np.argsort(-scores)[: 8 * WITNESSES].tolist():
        if len(found) < min(count, WITNESSES) and min(abs(middles[at] - taken)) >= stop - first:
            taken.append(middles[at])
            found.append(scores[at])
    if len(found) < min(count, WITNESSES):
        return None
    return Seed(example, rise, float(np.mean(found)), np.array(taken[1:]))


def agreed(staves: Staves, example: Example, witnesses: np.ndarray) -> Example | None:
    """The box of what sounds around `example`, and around two thirds of the `witnesses`."""
    snips, first, stop, band = example
    assert band is not None
    origin, length = first - GROWTH, stop - first + 2 * GROWTH
    shifts = np.r_[0, witnesses - (first + stop) // 2]
    own, *others = (_coarse(staves, each) for each in tiles_of(snips, origin + shifts, length))
    # Each rendition has its own tempo, so a note may lie a little off.
    ranked = np.sort(ndimage.maximum_filter1d(others, 5, axis=1), axis=0)
    shared = np.minimum(own, ranked[len(ranked) // 3])
    top = shared[GROWTH:-GROWTH, band[0] // BINS : band[1] // BINS].max()
    if top < EDGE:
        return None
    is_sound = shared >= max(SHARED * top, EDGE)
    low, high = _most_shared(is_sound.any(axis=0), NEARBY, band[0] // BINS, band[1] // BINS)
    is_sound[:, :low] = is_sound[:, high:] = False
    since, until = _most_shared(is_sound.any(axis=1), PAUSE, GROWTH, length - GROWTH)
    if until - since > LONGEST or since < PAUSE or until > length - PAUSE:
        since, until = GROWTH, length - GROWTH  # It runs on and on, so the box stays as it is.
    if not len(columns := np.flatnonzero(is_sound[since:until].any(axis=0))):
        return None
    around = np.s_[:, max(since - PAUSE, 0) : until + PAUSE, columns[0] : columns[-1] + 1]
    swell = np.median(np.array(others)[around], axis=0).mean(axis=1)
    if swell.max() < SWELL * np.quantile(swell, 0.1) or columns[-1] < RUMBLE:
        return None
    bins = BINS * int(columns[0]), BINS * int(columns[-1] + 1)
    return Example(snips, origin + since, origin + max(until, since + SHORTEST), bins)


def _most_shared(flags: np.ndarray, gap: int, first: int, stop: int) -> list[int]:
    """The run of `flags`, with gaps bridged, that has most in common with `first` up to `stop`."""
    runs = join(true_runs(flags), gap)
    return runs[(np.minimum(runs[:, 1], stop) - np.maximum(runs[:, 0], first)).argmax()].tolist()
