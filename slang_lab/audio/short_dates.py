"""Dates in names such as 240301_053000, whose order only the neighbouring files can settle."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from .clock import TIME, Clock, clock_of

SHORT_STAMP = re.compile(
    rf"(?<!\d)(?P<a>\d\d)[-_.]?(?P<b>\d\d)[-_.]?(?P<c>20\d\d(?=\D)|\d\d){TIME}", re.IGNORECASE
)
ORDERS = (("year", "month", "day"), ("day", "month", "year"), ("month", "day", "year"))
FIRST_YEAR = 2000
TIGHTER = 20
"""A day read as a month spreads a survey about 30 times as wide, and as a year 365 times."""


def settled(clocks: Mapping[str, Clock]) -> dict[str, Clock]:
    """Clocks for the paths that lack one, where those named alike in their folder show the order.

    An order must give every file a date that is past, and agree with any clock that is known. If
    several do, it must put the files far closer together than the others.
    """
    groups: defaultdict[tuple, dict[str, re.Match[str]]] = defaultdict(dict)
    for path in clocks:
        pure = PurePosixPath(path)
        if match := SHORT_STAMP.search(pure.stem):
            groups[pure.parent, re.sub(r"\d", "0", pure.stem[: match.end("c")])][path] = match
    found: dict[str, Clock] = {}
    for group in groups.values():
        readings = [x for order in ORDERS if (x := _read(group, order, clocks))]
        readings = [x for at, x in enumerate(readings) if x not in readings[:at]]
        readings.sort(key=_days)
        is_stamp = len(group) > 1 or all(len(match["c"]) == 4 for match in group.values())
        if (
            readings
            and is_stamp
            and all(_days(x) > TIGHTER * _days(readings[0]) for x in readings[1:])
        ):
            found |= {path: x for path, x in readings[0].items() if not clocks[path].started_at}
    return found


def _read(
    group: Mapping[str, re.Match[str]], order: tuple[str, ...], known: Mapping[str, Clock]
) -> dict[str, Clock]:
    reading, latest = {}, datetime.now() + timedelta(days=1)
    for path, match in group.items():
        clock = clock_of(match.groupdict() | dict(zip(order, match.group(*"abc"), strict=True)))
        if not (clock and (at := clock.started_at) and at.year >= FIRST_YEAR and at <= latest):
            return {}
        if abs((known[path].started_at or at) - at) > timedelta(days=1):
            return {}
        reading[path] = clock
    return reading


def _days(reading: Mapping[str, Clock]) -> int:
    days = [clock.started_at.toordinal() for clock in reading.values() if clock.started_at]
    return max(days) - min(days)
