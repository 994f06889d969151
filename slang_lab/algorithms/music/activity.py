"""Decide from the cues where music plays."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter1d

from ...spans.intervals import cut
from .cues import ROWS_PER_SECOND

CHANCE_BEAT = 0.1
"""The best of many periods fits noise about this well."""
GOES_ON = 0.08
"""The score above which a passage goes on."""
CLEAR = 0.15
CLEAR_SHARE = 1 / 4
"""A passage must pass `CLEAR` for this share of its time, which a faint hum does not."""
EVIDENCE = 0.6
"""The score above `GOES_ON`, times seconds, that a passage needs: a faint one must be long."""
SMEARED = 0.35
"""The cues' windows spread this share of a clear passage's score beyond its ends."""
LONGEST_REST = 2
"""Seconds. Music with a longer rest is two passages."""
SHORTEST = 4
"""Seconds. The cues look at 5 to 8 s, so they say little about less."""


def passages(cues: np.ndarray) -> list[tuple[float, ...]]:
    """The start and end in seconds, score, notes and beat of each passage of music."""
    notes, beat, bass_beat = cues.astype(float).clip(0).T
    # Clocks and birds keep time too, so a beat without bass counts only as far as notes back it.
    score = notes + (beat - CHANCE_BEAT).clip(0, notes) + (bass_beat - CHANCE_BEAT).clip(0)
    least = np.maximum(GOES_ON, SMEARED * maximum_filter1d(score, 8 * ROWS_PER_SECOND + 1))
    runs = cut(score, least, gap=LONGEST_REST * ROWS_PER_SECOND).tolist()
    return [
        (a / ROWS_PER_SECOND, b / ROWS_PER_SECOND, *(x[a:b].mean() for x in (score, notes, beat)))
        for a, b in runs
        if _is_music(score[a:b])
    ]


def _is_music(score: np.ndarray) -> bool:
    return bool(
        len(score) >= SHORTEST * ROWS_PER_SECOND
        and (score > CLEAR).mean() >= CLEAR_SHARE
        and (score - GOES_ON).sum() >= EVIDENCE * ROWS_PER_SECOND
    )
