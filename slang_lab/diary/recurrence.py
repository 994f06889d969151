"""When the events of an iCalendar file take place."""

from __future__ import annotations

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import icalendar
from dateutil.rrule import rrulestr
from icalendar.timezone import tzp

from .._base.errors import InputError

TIMING = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")

CalendarEvent = Any  # An `icalendar.Event`, whose properties have no useful types.


def events(path: Path) -> list[tuple[CalendarEvent, list[CalendarEvent]]]:
    """Each event that is not cancelled, with those that take the place of its occurrences."""
    try:
        # A line may be folded inside a character, so it is unfolded before it is decoded.
        text = re.sub(rb"\r?\n[ \t]", b"", path.read_bytes()).decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text, as an iCalendar file is.") from error
    # The library remembers zones by name, and Outlook gives different ones the same name.
    tzp.use(tzp.name)
    try:
        calendars = icalendar.Calendar.from_ical(text.encode(), multiple=True)
    except (ValueError, OSError) as error:
        raise InputError(f"{path.name} is not an iCalendar file: {str(error)[:120]}") from error
    if not calendars:
        raise InputError(f"{path.name} holds no whole calendar.")
    found = [event for each in calendars for event in each.walk("VEVENT")]
    changes = defaultdict(list)
    for event in found:
        if "RECURRENCE-ID" in event:
            changes[event.get("UID")].append(event)
    return [
        (event, [] if "RECURRENCE-ID" in event else changes[event.get("UID")])
        for event in found
        if str(event.get("STATUS")).upper() != "CANCELLED"
    ]


def occurrences(
    event: CalendarEvent, changes: list[CalendarEvent], first: datetime, last: datetime
) -> list[tuple[datetime, datetime, bool]]:
    """The start and end of each between two times of the event's own zone, and whether it is an
    all-day one. Raises ValueError if the event cannot be understood."""
    for name, problem in event.errors:
        if name in TIMING:
            raise ValueError(f"its {name} is broken ({problem}).")
    start, all_day = _moment(event.start), _is_all_day(event)
    zone = start.tzinfo
    for edge in [] if all_day else [*_listed(event, "DTSTART"), *_listed(event, "DTEND")]:
        if (name := edge.params.get("TZID")) and _moment(edge.dt).tzinfo is None:
            raise ValueError(f"its time zone, {name}, is unknown.")
    if any("RANGE" in each["RECURRENCE-ID"].params for each in changes):
        raise ValueError("a change to all its later occurrences (RANGE) is not supported.")

    # Rules count in the event's own wall time, so 9:00 stays 9:00 when summer time begins.
    def wall(when: date) -> datetime:
        moment = _moment(when)
        return (moment.astimezone(zone) if zone and moment.tzinfo else moment).replace(tzinfo=None)

    length = max(wall(event.end) - wall(start), timedelta(days=all_day))
    lengths = {wall(start): length}
    for rule in _listed(event, "RRULE"):
        if "FREQ" not in rule or rule.get("INTERVAL", [1])[0] < 1:
            raise ValueError("its RRULE does not say how often it recurs.")
        if rule["FREQ"][0] in ("SECONDLY", "MINUTELY"):
            raise ValueError("it recurs by the minute or second, which is not supported.")
        until = last
        for when in rule.get("UNTIL", []):
            if when.year <= last.year + 1:  # "For ever" is the year 9999, where zones overflow.
                until = wall(_moment(when, time.max))
        endless = icalendar.vRecur({key: value for key, value in rule.items() if key != "UNTIL"})
        times = rrulestr(endless.to_ical().decode(), dtstart=wall(start))
        lengths |= dict.fromkeys(times.between(first - length, min(until, last), inc=True), length)
    for extra in _dates(event, "RDATE"):
        when, end = extra if isinstance(extra, tuple) else (extra, length)
        lengths[wall(when)] = end if isinstance(end, timedelta) else wall(end) - wall(when)
    dropped = [*_dates(event, "EXDATE"), *(each["RECURRENCE-ID"].dt for each in changes)]
    skipped = {wall(each) if isinstance(each, datetime) else each for each in dropped}
    # Exchange may name an occurrence by the midnight that begins its day.
    if wall(start).time() != time.min:
        skipped |= {
            at.date() for at in skipped if isinstance(at, datetime) and at.time() == time.min
        }
    shown = None if all_day else zone
    return [
        (at.replace(tzinfo=shown), (at + lasts).replace(tzinfo=shown), all_day)
        for at, lasts in lengths.items()
        if first - lasts <= at <= last and skipped.isdisjoint([at, at.date()])
    ]


def _is_all_day(event: CalendarEvent) -> bool:
    return (
        not isinstance(event.start, datetime)
        or event["DTSTART"].params.get("VALUE") == "DATE"
        or event.get("X-MICROSOFT-CDO-ALLDAYEVENT") == "TRUE"
    )


def _moment(when: date, at: time = time.min) -> datetime:
    return when if isinstance(when, datetime) else datetime.combine(when, at)


def _listed(event: CalendarEvent, name: str) -> list[Any]:
    values = event.get(name, [])
    return values if isinstance(values, list) else [values]


def _dates(event: CalendarEvent, name: str) -> list[Any]:
    return [each.dt for line in _listed(event, name) for each in line.dts]
