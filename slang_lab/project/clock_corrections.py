"""Recordings' clocks as a person has put them right."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from .._base.errors import InputError
from ..audio.clock import Clock
from .database import STANDING, Database
from .recording import Recording

FIELDS = ("started_at", "shift", "zone")
_OFFSET = re.compile(r"(?:UTC|GMT)? ?(?:([-+]?)(\d\d?(?:\.\d+)?):?(\d\d)?)?", re.IGNORECASE)


def corrected(database: Database, recordings: list[Recording]) -> list[Recording]:
    query = f"SELECT * FROM clock_correction WHERE {STANDING}"
    one = [recordings[0].id] if len(recordings) == 1 else []
    said: dict[int, dict[str, Any]] = defaultdict(dict)
    for row in database.read(f"{query} {'AND recording = ?' * len(one)} ORDER BY row", one):
        # A row that says nothing goes back to the file's own clock.
        stated = {name: row[name] for name in FIELDS if row[name] is not None}
        said[row["recording"]] = stated and said[row["recording"]] | stated
    return [_with(each, **said[each.id]) if said.get(each.id) else each for each in recordings]


def _with(
    recording: Recording, started_at: str | None = None, shift: float = 0, zone: str | None = None
) -> Recording:
    start = datetime.fromisoformat(started_at) if started_at else recording.clock.started_at
    start, hours = start and start + timedelta(seconds=shift), recording.clock.utc_offset
    if zone and start:
        hours = (time_zone(zone).utcoffset(start) or timedelta()) / timedelta(hours=1)
    return replace(recording, clock=Clock(start, hours), stated=recording.clock, zone=zone)


@cache
def time_zone(zone: str | float) -> tzinfo:
    """From a name such as "Europe/Paris", or hours ahead of UTC as 3, "+03:00" or "UTC+3"."""
    text = str(zone).strip()
    try:
        if not (text and (found := _OFFSET.fullmatch(text))):
            return ZoneInfo(text)
        sign, hours, minutes = found.groups("")
        ahead = timedelta(hours=float(hours or 0), minutes=int(minutes or 0))
        return timezone(-ahead if sign == "-" else ahead)
    except (KeyError, ValueError, OSError) as error:
        raise InputError(
            f"zone is a name such as 'Europe/Paris', or hours ahead of UTC, not {zone!r}."
        ) from error
