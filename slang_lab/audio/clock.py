"""When a recording started, by the recorder's own clock."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

_DATE = r"(?<!\d)(?P<year>(?:19|20)\d\d)[-_.:/]?(?P<month>\d\d)[-_.:/]?(?P<day>\d\d)"
# After a word other than these, six plain digits are more likely a serial number.
_BETWEEN = (
    r"(?P<between>[-_T $,]{0,3}|[-_ ](?:at|time)[-_ ]?"
    r"|(?:,?[-_ ][^\W\d_]{1,6}\.?){1,2}[-_ ](?=\d\d?[-_.:h]))"
)
_HOUR = r"(?P<hour>\d\d|(?<!\d)\d(?=[-_.:h]))"
_AFTER = (
    r"(?:[\s_-]?(?P<half>[ap])\.?\s?m(?![^\W_]))?"
    r"(?P<zone>Z(?![^\W_])|[ _(-]{0,2}(?:UTC|GMT)(?:[-+]\d\d?(?::?\d\d)?)?(?![^\W_])"
    r"|(?:\+\d\d(?:[:_]?\d\d)?|-\d\d:?\d\d)(?!\d))?"
)
TIME = (
    rf"{_BETWEEN}{_HOUR}[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)"
    rf"(?P<fraction>[.,]\d+)?(?!\d){_AFTER}"
)
STAMP = re.compile(_DATE + TIME, re.IGNORECASE)
# Without seconds, only a clearly separated date and time is taken for one.
STAMP_TO_THE_MINUTE = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)[-_.](?P<month>\d\d)[-_.](?P<day>\d\d)(?!\d)"
    rf"{_BETWEEN}{_HOUR}[-_.:h](?P<minute>\d\d)(?!\d){_AFTER}",
    re.IGNORECASE,
)
SOUNDTRAP = re.compile(
    r"(?<!\d)\d{3,10}\.(?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)"
    r"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?!\d)"
)
AUDIOMOTH = re.compile(
    r"Recorded at (?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)(?P<fraction>\.\d+)? "
    r"(?P<day>\d\d)/(?P<month>\d\d)/(?P<year>\d{4}) \((?P<zone>UTC[-+:\d]*)\)"
)
GUANO = re.compile(
    r"^Timestamp:\s*(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)[T ]"
    r"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)(?P<fraction>\.\d+)?(?P<zone>Z|[-+][:\d]+)?",
    re.MULTILINE,
)
OFFSET = re.compile(r"([-+])(\d\d?)[:_]?(\d\d)?$")
BWF_DATE_AND_TIME = slice(320, 338)
DATE_TAGS = ("com.apple.quicktime.creationdate", "date", "creation_time")
FIRST_TAGGED_YEAR = 1971
"""Earlier ones stand for a date that was never set."""
LARGEST_OFFSET = 14


@dataclass(frozen=True)
class Clock:
    started_at: datetime | None = None
    utc_offset: float | None = None
    """Hours ahead of UTC, only where the file states it."""


def read_clock(name: str, metadata: dict[bytes, bytes], tags: Mapping[str, str] = {}) -> Clock:
    """The first real date among GUANO, an AudioMoth comment, BWF, the file's name and its tags.

    Tags come last because a program that converts a file may write the time at which it did so.
    """
    for match in _candidates(name, metadata, "\n".join(tags.values())):
        if clock := clock_of(match.groupdict()):
            return clock
    dates = [tags.get(key, "") for key in DATE_TAGS]
    for match in filter(None, map(STAMP.match, [*dates, " ".join(dates[1:])])):
        if int(match["year"]) >= FIRST_TAGGED_YEAR and (clock := clock_of(match.groupdict())):
            return clock
    return Clock()


def clock_of(parts: Mapping[str, str | None]) -> Clock | None:
    """From the groups of one of the patterns here, if they make a real date."""
    year, month, day, hour, minute, second = (
        int(parts.get(part) or 0) for part in ("year", "month", "day", "hour", "minute", "second")
    )
    year += 2000 * (len(parts["year"] or "") == 2)
    if (half := parts.get("half")) and 1 <= hour <= 12:
        hour = hour % 12 + 12 * (half.lower() == "p")
    microsecond = int((parts.get("fraction") or ".")[1:7].ljust(6, "0"))
    zone = parts.get("zone")
    if zone and zone[0] == parts.get("between") == "-" and zone[1:].isdigit():
        zone = None  # In a name whose parts are joined by hyphens, it is one more part.
    with suppress(ValueError):
        if 1900 <= year < 2200:
            return Clock(
                datetime(year, month, day, hour, minute, second, microsecond), _hours(zone)
            )
    return None


def guano(clock: Clock, seconds: float) -> str:
    """The metadata of a file that begins `seconds` after `clock`. It is empty without a time."""
    if not clock.started_at:
        return ""
    zone = None if clock.utc_offset is None else timezone(timedelta(hours=clock.utc_offset))
    began = (clock.started_at + timedelta(seconds=seconds)).replace(tzinfo=zone)
    return f"GUANO|Version: 1.0\nTimestamp: {began.isoformat()}\n"


def _candidates(name: str, metadata: dict[bytes, bytes], tags: str) -> Iterator[re.Match[str]]:
    yield from GUANO.finditer(metadata.get(b"guan", b"").decode("latin-1") + "\n" + tags)
    yield from AUDIOMOTH.finditer(metadata.get(b"LIST", b"").decode("latin-1") + tags)
    yield from STAMP.finditer(metadata.get(b"bext", b"")[BWF_DATE_AND_TIME].decode("latin-1"))
    for pattern in (STAMP, STAMP_TO_THE_MINUTE, SOUNDTRAP):
        yield from pattern.finditer(name)


def _hours(zone: str | None) -> float | None:
    if not zone:
        return None
    if not (offset := OFFSET.search(zone)):
        return 0.0 if zone[-1].isalpha() else None
    sign, hours, minutes = offset[1], int(offset[2]), int(offset[3] or 0)
    is_real = hours <= LARGEST_OFFSET and minutes in (0, 15, 30, 45) and (hours or not minutes)
    return (hours + minutes / 60) * (-1 if sign == "-" else 1) + 0.0 if is_real else None
