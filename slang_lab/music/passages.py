"""Decide from the cues where music plays."""

from __future__ import annotations

import numpy as np

from .cues import ROWS_PER_SECOND

CHANCE_BEAT = 0.1
"""The best of many periods fits noise about this well."""
GOES_ON = 0.08
BEGINS = 0.15
LONGEST_REST = 3
SHORTEST = 4


def passages(cues: np.ndarray) -> list[tuple[float, float, float, float, float]]:
    """The start and end in seconds, score, notes and beat of each passage of music."""
    notes, beat = cues.astype(float).clip(0).T
    score = notes + (beat - CHANCE_BEAT).clip(0)
    edges = np.flatnonzero(np.diff(score > GOES_ON, prepend=False, append=False))
    runs: list[list[int]] = []
    for first, stop in edges.reshape(-1, 2).tolist():
        if runs and first - runs[-1][1] <= LONGEST_REST * ROWS_PER_SECOND:
            runs[-1][1] = stop
        else:
            runs.append([first, stop])
    return [
        (a / ROWS_PER_SECOND, b / ROWS_PER_SECOND, *(x[a:b].mean() for x in (score, notes, beat)))
        for a, b in runs
        if b - a >= SHORTEST * ROWS_PER_SECOND and (score[a:b] > BEGINS).mean() >= 1 / 4
    ]
