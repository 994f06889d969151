"""When a recording started, by the recorder's own clock."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

STAMP = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)[-_.:/]?(?P<month>\d\d)[-_.:/]?(?P<day>\d\d)"
    r"(?:[-_T $]{0,3}| at )"
    r"(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)(?!\d)",
    re.IGNORECASE,
)
# Without seconds, only a clearly separated date and time is taken for one.
STAMP_TO_THE_MINUTE = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)[-_.](?P<month>\d\d)[-_.](?P<day>\d\d)[-_T ]"
    r"(?P<hour>\d\d)[-_.:h](?P<minute>\d\d)(?!\d)"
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
OFFSET = re.compile(r"([-+])(\d\d?):?(\d\d)?$")
BWF_DATE_AND_TIME = slice(320, 338)


@dataclass(frozen=True)
class Clock:
    started_at: datetime | None = None
    utc_offset: float | None = None
    """Hours ahead of UTC, only where the metadata states it."""


def read_clock(name: str, metadata: dict[bytes, bytes]) -> Clock:
    """The first real date among GUANO, an AudioMoth comment, BWF and the file's name."""
    for match in _candidates(name, metadata):
        parts = match.groupdict()
        with suppress(ValueError):
            year, month, day, hour, minute, second = (
                int(parts.get(part, 0))
                for part in ("year", "month", "day", "hour", "minute", "second")
            )
            microsecond = int(float(parts.get("fraction") or 0) * 1e6)
            started_at = datetime(year, month, day, hour, minute, second, microsecond)
            if 1900 <= year < 2200:
                return Clock(started_at, _hours(parts.get("zone")))
    return Clock()


def _candidates(name: str, metadata: dict[bytes, bytes]) -> Iterator[re.Match[str]]:
    yield from GUANO.finditer(metadata.get(b"guan", b"").decode("latin-1"))
    yield from AUDIOMOTH.finditer(metadata.get(b"LIST", b"").decode("latin-1"))
    yield from STAMP.finditer(metadata.get(b"bext", b"")[BWF_DATE_AND_TIME].decode("latin-1"))
    yield from STAMP.finditer(name)
    yield from STAMP_TO_THE_MINUTE.finditer(name)


def _hours(zone: str | None) -> float | None:
    if zone in ("Z", "UTC"):
        return 0.0
    if zone is None or not (offset := OFFSET.search(zone)):
        return None
    sign, hours, minutes = offset.groups()
    return (int(hours) + int(minutes or 0) / 60) * (-1 if sign == "-" else 1)
