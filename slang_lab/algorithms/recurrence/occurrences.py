"""From the matches of a template to whole occurrences: a series is one, and an echo is none."""

from __future__ import annotations

from dataclasses import replace

import numba
import numpy as np

from ...spans.intervals import join, true_runs
from ..common.pictures import frames_of
from ..templates.alignment import SHIFT
from .seeds import LONGEST
from .sheet import Sheet
from .template import CLEARANCE, Box, Matches, Template

PLAIN = 0.55  # A template this plain is of one note, and cannot tell how long that goes on.
ALIKE = 0.45  # A note goes on while it keeps this cosine with its spectrum.
NOTE = 0.3  # Of the strongest. Between two notes a template falls below this.
BRIEF, ONSET = 32, 4  # Frames.
ECHO = 0.65  # Of the strength of an occurrence just before.
BEFORE = 0.4  # Of its own strength. Just before a brief sound, its band falls below this.


def is_series(template: Template) -> bool:
    """Whether it is one note several times over."""
    envelope = template.picture[:, SHIFT:-SHIFT] @ template.spectrum
    notes = join(true_runs(envelope > NOTE * envelope.max()), 1)
    return template.plainness >= PLAIN and len(notes) > 1


def with_onsets(sheet: Sheet, template: Template, matches: Matches) -> Matches:
    """Without those that begin in the midst of a sound. A long one often does so by chance."""
    if template.length > BRIEF or not len(matches):
        return matches
    own = Box(0, 0, template.low + CLEARANCE, template.high - CLEARANCE).staves
    around = matches.frames[:, :1] + np.arange(-ONSET, template.length)
    strength = frames_of(sheet.tiles, around[:, 0], around.shape[1])[:, :, 1, own].max(axis=2)
    return matches[strength[:, : ONSET + 1].min(axis=1) < BEFORE * strength[:, ONSET:].max(axis=1)]


def drawn_out(sheet: Sheet, template: Template, matches: Matches) -> Matches:
    """Each over all of its whistle, trill or series, and only the best match in each of those."""
    if template.plainness < PLAIN or not len(matches):
        return matches
    frames = _extents(sheet, template, matches, sheet.scale.pause * is_series(template))
    if not is_series(template):
        frames = np.c_[
            np.minimum(frames, matches.frames)[:, 0], np.maximum(frames, matches.frames)[:, 1]
        ]
    matches = replace(matches, frames=frames).in_order()
    reached = np.maximum.accumulate(matches.frames[:-1, 1])
    return _as_one(matches, np.r_[True, matches.frames[1:].mean(axis=1) > reached])


def in_phrases(template: Template, matches: Matches) -> Matches:
    """Brief ones that touch are one, unless they go on and on. Each holds a part of a phrase."""
    if template.length > BRIEF or not len(matches):
        return matches
    matches = matches.in_order()
    first, stop = matches.frames.T
    is_new = np.r_[True, first[1:] > np.maximum.accumulate(stop[:-1])]
    is_endless = np.diff(_as_one(matches, is_new).frames)[:, 0] > LONGEST
    return _as_one(matches, is_new | is_endless[is_new.cumsum() - 1])


def _as_one(matches: Matches, is_new: np.ndarray) -> Matches:
    """The best match of each run, with the frames of all of it."""
    starts, (first, stop) = np.flatnonzero(is_new), matches.frames.T
    best = matches[np.lexsort((-matches.score, is_new.cumsum()))[starts]]
    return replace(best, frames=np.c_[first[starts], np.maximum.reduceat(stop, starts)])


def without_echoes(sheet: Sheet, staves: slice, matches: Matches) -> Matches:
    """In order of time."""
    if not len(matches):
        return matches
    matches = matches.in_order()
    reach = sheet.scale.reach / sheet.staves.grid.hop
    frames, is_echo = matches.frames, np.zeros(len(matches), bool)
    peaks = np.maximum.reduceat(sheet.strength(staves), frames.ravel())[::2]
    for back in range(1, 4):
        is_near = frames[back:, 0] - frames[:-back, 1] <= reach
        is_echo[back:] |= is_near & (peaks[back:] < ECHO * peaks[:-back])
    return matches[~is_echo]


def _extents(sheet: Sheet, template: Template, matches: Matches, pause: int) -> np.ndarray:
    pool, picture = template.pool, sheet.band(template.pool, template.low, template.high)
    rows, loud = matches.frames // pool, sheet.scale.faintest
    return pool * _followed(
        picture, template.spectrum, rows, loud, pause // pool + 1, LONGEST // pool
    )


@numba.njit(cache=True, nogil=True)
def _followed(
    picture: np.ndarray,
    spectrum: np.ndarray,
    rows: np.ndarray,
    loud: float,
    pause: int,
    longest: int,
) -> np.ndarray:
    """How far the note in each span of `rows` goes on. With no end, the span stays as it is."""
    out = rows.copy()
    for at in range(len(rows)):
        first, last, peak = rows[at, 0], rows[at, 1] - 1, 0.0
        for row in range(first, last + 1):
            peak = max(peak, _heard(picture[row], spectrum))
        while _heard(picture[first], spectrum) < loud * peak:
            first += 1
        while _heard(picture[last], spectrum) < loud * peak:
            last -= 1
        row = first - 1
        while row >= max(first - pause, 0) and last - first < longest:
            if _heard(picture[row], spectrum) > loud * peak:
                first = row
            row -= 1
        row = last + 1
        while row <= min(last + pause, len(picture) - 1) and last - first < longest:
            if _heard(picture[row], spectrum) > loud * peak:
                last = row
            row += 1
        if last - first < longest:
            out[at, 0], out[at, 1] = first, last + 1
    return out


@numba.njit(cache=True, nogil=True, fastmath=True, inline="always")
def _heard(row: np.ndarray, spectrum: np.ndarray) -> float:
    """How much of the unit `spectrum` a row holds, or 0 if it is mostly something else."""
    dot, energy = 0.0, 0.0
    for i in range(len(spectrum)):
        dot += row[i] * spectrum[i]
        energy += row[i] * row[i]
    return dot if dot > ALIKE * np.sqrt(energy) else 0.0
