"""The spans in which the recorder's clock shows certain times of day."""

from __future__ import annotations

import re
from datetime import time

import numpy as np
import pandas as pd

from ... import spans
from ..._base.checks import DAY
from ..._base.errors import InputError
from ...spans.algebra import union

_CLOCK = re.compile(r"([0-9]{1,2}):([0-5][0-9])(?::([0-5][0-9]))?")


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


def _seconds(clock: str | time) -> int:
    text = clock.isoformat("seconds") if isinstance(clock, time) else clock
    if isinstance(text, str) and (found := _CLOCK.fullmatch(text.strip())):
        seconds = 3600 * int(found[1]) + 60 * int(found[2]) + int(found[3] or 0)
        if seconds <= DAY:
            return seconds
    raise InputError(f"A time of day is written like '05:30', up to '24:00', not {clock!r}.")
