"""Which of the sounds that were found are one: its parts, its harmonics and its other forms."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...spans.intervals import join
from .gathering import RecurringSound
from .template import Box, Matches

EXPLAINED = 0.5  # Of a sound's occurrences. If better sounds have this many, it is a part of them.
NEWS = 0.25  # Of its occurrences. Another form of a sound is kept if it adds this many.
WITHIN = 0.65  # Of an occurrence's time. It sounds with another if they share this much.
LINKED = 0.2
"""A sound in another band counts if it explains this share alone, and is not far commoner."""
MOST_FORMS = 3


class Scored(NamedTuple):
    score: float
    sound: RecurringSound
    frames: np.ndarray
    likely: np.ndarray
    """Of its occurrences in the sample, and of all the matches that may be one."""


def merged(sounds: list[Scored]) -> list[list[Scored]]:
    """The forms of each sound, the best first. Parts of better sounds are left out."""
    kept: list[list[Scored]] = []
    for each in sorted(sounds, key=lambda each: -each.score):
        explained = _explained(each, [other for forms in kept for other in forms])
        forms = next((forms for forms in kept if _is_form(each, forms[0])), None)
        if forms is None and explained <= EXPLAINED:
            kept.append([each])
        elif forms and explained <= 1 - NEWS and len(forms) < MOST_FORMS:
            forms.append(each)
    return kept


def unrivalled(
    sound: RecurringSound, found: Matches, rivals: list[tuple[RecurringSound, Matches]]
) -> Matches:
    """Without those that another sound of the same band fits better. Its matches are in order."""
    for rival, theirs in rivals:
        if not len(theirs) or not _share_a_band(sound.box, rival.box, max):
            continue
        middles = theirs.frames.mean(axis=1)
        near = theirs[np.searchsorted((middles[1:] + middles[:-1]) / 2, found.frames.mean(axis=1))]
        shared = np.diff(near.frames.clip(*np.hsplit(found.frames, 2)))
        is_better = near.score - rival.template.chance > found.score - sound.template.chance
        found = found[~(is_better & (shared > WITHIN * np.diff(found.frames))[:, 0])]
    return found


def _explained(own: Scored, others: list[Scored]) -> float:
    """The share of its occurrences that sound with `others`, beyond those that do so by chance."""
    box, met = own.sound.box, np.zeros((3, len(own.frames)), bool)
    for other in others:
        # Chance is what they would share if one of them came a little early or late.
        lags = np.array([0, -2, 2]) * max(box.length, other.sound.box.length)
        flags = np.array([_meets(own.frames + lag, other.frames) for lag in lags])
        if _share_a_band(box, other.sound.box):
            met[:2] |= flags[:2]  # Half of that, since sounds in one band often hide each other.
        elif _beyond_chance(flags) > LINKED and len(other.frames) < 4 * len(own.frames):
            met |= flags
    return _beyond_chance(met)


def _beyond_chance(met: np.ndarray) -> float:
    chance = min(met[1:].mean(), EXPLAINED)  # An endless series meets itself at any lag.
    return float((met[0].mean() - chance) / (1 - chance))


def _meets(frames: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each shares most of its own time with `others`, or most of one's usual time."""
    edges = join(others).ravel()
    passed = np.cumsum(np.r_[0, np.diff(edges) * (np.arange(len(edges) - 1) % 2 == 0)])
    shared = np.diff(np.interp(frames, edges, passed))
    return (shared > WITHIN * np.minimum(np.diff(frames), np.median(np.diff(others))))[:, 0]


def _is_form(one: Scored, other: Scored) -> bool:
    """Whether they are of a size, and either template matches most of the other's occurrences."""
    shorter, longer = sorted(np.median(np.diff(each.frames)) for each in (one, other))
    return bool(
        longer < 2 * shorter
        and _share_a_band(one.sound.box, other.sound.box, max)
        and any(_meets(a.frames, b.likely).mean() > WITHIN for a, b in ((one, other), (other, one)))
    )


def _share_a_band(one: Box, other: Box, of: Callable[[int, int], int] = min) -> bool:
    """Half of the narrower band, or `of` another."""
    shared = min(one.high, other.high) - max(one.low, other.low)
    return 2 * shared > of(one.high - one.low, other.high - other.low)
