"""Boxes around what stands out on the staves, each grown or cut to the part of it that recurs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..._base.parallel import ordered_map
from ...snips.staves import Staves
from ...spans.intervals import join, true_runs
from ..common.pictures import frames_of
from ..events.regions import regions, smoothed
from .reels import Reel
from .sheet import Sheet
from .template import Box, Matches, Template

BINS = 4  # Of the staves, in one column of the picture that is cut.
EDGE, PEAK, DIP, PASS_SHARE = 3.0, 7.0, 4.0, 0.6
"""Decibels of rise, as in cutting events, but lower, since the staves leave out the flicker."""
CORE = 0.35  # A box holds what reaches this share of its highest rise.
SHORTEST, LONGEST = 3, 320  # Frames. A longer sound becomes its own background.
MOST_SEEDS, STRETCH = 320, 512
"""Seeds are taken by turns from each stave in each stretch of this many frames."""
WITNESSES = 6  # The best matches of a seed, which say whether it recurs and how far.
SHORTLIST = 40  # The peaks of a sweep among which they are sought.
SWELL = 3.0  # A sound's rise is this many times that of its pauses. A din has no pauses.
QUIET = 13  # Frames on either side of a sound, in which its pauses are sought.
RUMBLE = 2  # Columns. What keeps to the very lowest is wind, or the edge of a sound below them.
NEARBY = 2  # Columns. What agrees further from a sound's band is another animal's habit.
IN_STEP = 0.7  # Of their time. Bands that share this much are harmonics, however far apart.
SAME_NOTE = 0.35  # The relative distance between the spectra of two notes.
GROWTH = 160  # Frames by which a seed may grow on either side.


class Seed(NamedTuple):
    box: Box
    rise: float
    """In decibels."""
    witnesses: Matches
    """Its best matches elsewhere."""

    @property
    def likeness(self) -> float:
        return float(self.witnesses.score.mean())


def seeds(reel: Reel, count: int) -> list[Seed]:
    """`count` is how many other renditions a seed needs."""
    count = min(count, WITNESSES)

    def grown(row: np.ndarray) -> Seed | None:
        box = Box(*row[:4].astype(int).tolist())
        if len(found := _witnesses(reel, box, count)) < count:
            return None
        whole = agreed(reel.sheet, box, found)
        if whole is None or not reel.is_inside(whole.first, whole.stop):
            return None
        found = _witnesses(reel, whole, count)
        return Seed(whole, row[4], found) if len(found) == count else None

    boxes = _boxes(reel.sheet)
    boxes = boxes[reel.is_inside(boxes[:, 0], boxes[:, 1])]
    return list(filter(None, ordered_map(grown, _varied(boxes)))) if len(boxes) else []


def _witnesses(reel: Reel, box: Box, count: int) -> Matches:
    """The best matches of a box elsewhere on the reel."""
    template = Template.of(reel.sheet, box)
    first, swept = template.peaks(reel.sheet)
    swept = swept * (abs(first - box.first) >= box.length)
    best = np.argsort(-swept)[: min(SHORTLIST, np.count_nonzero(swept))]
    found = template.match(reel.sheet, first[best], swept[best])
    return found[reel.is_inside(*found.frames.T)].distinct(box.length - 1)[:count]


def _coarse(staves: Staves, tiles: np.ndarray) -> np.ndarray:
    rise = staves.picture(tiles)
    return smoothed(np.einsum("ijk->ij", rise.reshape(len(rise), -1, BINS)) / np.float32(BINS))


def _boxes(sheet: Sheet) -> np.ndarray:
    """A row for each note and each phrase: its frames, its bins and its highest rise."""
    notes, rows = _coarse(sheet.staves, sheet.tiles), set()
    for rise in (notes, ndimage.grey_closing(notes, (sheet.scale.pause, 1))):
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


def agreed(sheet: Sheet, box: Box, witnesses: Matches) -> Box | None:
    """The box of what sounds around `box`, and around two thirds of the `witnesses`."""
    first, stop, *band = box
    origin, length = first - GROWTH, stop - first + 2 * GROWTH
    shifts = np.r_[0, (witnesses.frames.sum(axis=1) - first - stop) // 2]
    tiles = frames_of(sheet.tiles, origin + shifts, length)
    own, *others = _coarse(sheet.staves, np.concatenate(tiles)).reshape(len(tiles), length, -1)
    # Each rendition has its own tempo, so a note may lie a little off.
    ranked = np.sort(ndimage.maximum_filter1d(others, 5, axis=1), axis=0)
    shared = np.minimum(own, ranked[len(ranked) // 3])
    top = shared[GROWTH:-GROWTH, band[0] // BINS : band[1] // BINS].max()
    if top < EDGE:
        return None
    is_sound = shared >= max(sheet.scale.faintest * top, EDGE)
    low, high = _most_shared(is_sound.any(axis=0), NEARBY, band[0] // BINS, band[1] // BINS)
    low, high = _with_harmonics(is_sound[GROWTH - QUIET : QUIET - GROWTH], low, high)
    is_sound[:, :low] = is_sound[:, high:] = False
    since, until = _most_shared(is_sound.any(axis=1), sheet.scale.pause, GROWTH, length - GROWTH)
    if until - since > LONGEST or since < QUIET or until > length - QUIET:
        since, until = GROWTH + _period(shared[GROWTH:-GROWTH, low:high])  # It runs on and on.
    if not len(columns := np.flatnonzero(is_sound[since:until].any(axis=0))):
        return None
    around = np.s_[:, max(since - QUIET, 0) : until + QUIET, columns[0] : columns[-1] + 1]
    swell = np.median(np.array(others)[around], axis=0).mean(axis=1)
    if swell.max() < SWELL * np.quantile(swell, 0.1) or columns[-1] < RUMBLE:
        return None
    bins = BINS * int(columns[0]), BINS * int(columns[-1] + 1)
    return Box(int(origin + since), int(origin + max(until, since + SHORTEST)), *bins)


def _with_harmonics(is_sound: np.ndarray, low: int, high: int) -> tuple[int, int]:
    """Columns `low` up to `high`, widened to those that sound and pause in step with them."""
    own = is_sound[:, low:high].any(axis=1)
    for first, stop in true_runs(is_sound.sum(axis=0) > 0).tolist():
        other = is_sound[:, first:stop].any(axis=1)
        if not own.all() and (own & other).sum() > IN_STEP * (own | other).sum():
            low, high = min(low, first), max(high, stop)
    return low, high


def _period(rise: np.ndarray) -> np.ndarray:
    """The frames of the first note, if all of a picture's notes are alike. Else all its frames."""
    notes = true_runs(rise.max(axis=1) >= 0.5 * rise.max())
    spectra = np.array([rise[first:stop].sum(axis=0) for first, stop in notes])
    gaps = np.linalg.norm(spectra - spectra[0], axis=1) / np.linalg.norm(spectra[0])
    return notes[0] if len(notes) > 1 and gaps.max() < SAME_NOTE else np.array([0, len(rise)])


def _most_shared(flags: np.ndarray, gap: int, first: int, stop: int) -> list[int]:
    """The run of `flags`, with gaps bridged, that has most in common with `first` up to `stop`."""
    runs = join(true_runs(flags), gap)
    return runs[(np.minimum(runs[:, 1], stop) - np.maximum(runs[:, 0], first)).argmax()].tolist()
