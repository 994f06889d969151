"""Set operations on the spans that a search is confined to."""

from __future__ import annotations

import re
from datetime import time

import numpy as np
import pandas as pd

from ... import spans
from ..._base.errors import InputError
from ...annotations.calculus import joined, meeting, times

DAY = 86_400
_CLOCK = re.compile(r"([0-9]{1,2}):([0-5][0-9])(?::([0-5][0-9]))?")


def union(rows: pd.DataFrame) -> pd.DataFrame:
    return joined(rows[["recording", "start", "end"]], ["recording"])


def intersection(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The time that two tables share. In each, no two spans may overlap."""
    at, start, end = _shared(first, second)
    order = np.lexsort((start, at))
    order = order[(start < end)[order]]
    return spans.table(first["recording"].to_numpy()[at[order]], start[order], end[order])


def mostly_inside(rows: pd.DataFrame, regions: pd.DataFrame) -> np.ndarray:
    """Whether at least half of each row lies in `regions`, of which no two may overlap."""
    at, start, end = _shared(rows, regions)
    covered = np.bincount(at, end - start, len(rows))
    meets = np.bincount(at, minlength=len(rows)) > 0
    return meets & (covered >= np.diff(times(rows))[:, 0] / 2 - 1e-9)


def daily(recordings: pd.DataFrame, begin: str | time, end: str | time) -> pd.DataFrame:
    """Where the clock shows `begin` to `end`, which may pass midnight, on every day."""
    opens, closes = _seconds(begin), _seconds(end)
    if opens == closes:
        raise InputError(f"There is no time between {begin} and {end}.")
    length = closes - opens if opens < closes else closes + DAY - opens
    clock = recordings["started_at"]
    offsets = (clock - clock.dt.normalize()).dt.total_seconds()
    rows = [
        (name, max(start, 0), min(start + length, duration))
        for name, offset, duration in zip(
            recordings["recording"], offsets, recordings["duration"], strict=True
        )
        for start in np.arange(opens - offset - DAY, duration, DAY)
        if start + length > 0
    ]
    return union(spans.table(*zip(*rows, strict=True)))


def _shared(first: pd.DataFrame, second: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    at, other = meeting(first, second)
    ours, theirs = times(first)[at], times(second)[other]
    return at, np.maximum(ours[:, 0], theirs[:, 0]), np.minimum(ours[:, 1], theirs[:, 1])


def _seconds(clock: str | time) -> int:
    text = clock.isoformat("seconds") if isinstance(clock, time) else clock
    if isinstance(text, str) and (found := _CLOCK.fullmatch(text.strip())):
        seconds = 3600 * int(found[1]) + 60 * int(found[2]) + int(found[3] or 0)
        if seconds <= DAY:
            return seconds
    raise InputError(f"A time of day is written like '05:30', up to '24:00', not {clock!r}.")
