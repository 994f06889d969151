"""Entries of an iCalendar file (RFC 5545), on the recorders' clocks."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd

from .._base.errors import InputError, SlangWarning
from .._base.progress import counted
from ..annotations.fields import as_text
from ..project import Project
from ..project.clock_corrections import time_zone

COLUMNS = {
    "starts_at": "datetime64[us]",
    "ends_at": "datetime64[us]",
    "label": "str",
    "location": "str",
    "all_day": "bool",
}
MARGIN = timedelta(days=2)  # More than any two zones are apart.


def calendar(
    project: Project, path: str | os.PathLike[str], *, zone: str | float | None = None
) -> pd.DataFrame:
    """The entries of an .ics file on the project's days, with recurring ones written out.

    Parameters
    ----------
    project : Project
        Some of its recordings must say when they began.
    path : str or Path
        An iCalendar file, in UTF-8.
    zone : str or float, optional
        What the recorder's clock was set to: a name such as "Europe/Paris", or hours ahead of UTC.
        It is needed for entries that state a zone, unless the recordings state theirs.

    Returns
    -------
    DataFrame
        `starts_at` and `ends_at` by the recorder's clock, `label`, `location` and `all_day`.

    Examples
    --------
    >>> sl.diary.calendar(project, "work.ics", zone="Europe/Paris")
    """
    from .recurrence import events, occurrences

    path, recordings = Path(path).expanduser(), project.recordings.dropna(subset="started_at")
    if recordings.empty:
        raise InputError("No recording says when it began, so a calendar has no place beside them.")
    ends = recordings["started_at"] + pd.to_timedelta(recordings["duration"], "s")
    first = recordings["started_at"].min().normalize().to_pydatetime()
    last = ends.max().ceil("D").to_pydatetime()
    on_clock, rows, problems = _clock(recordings, zone), [], []
    for event, replaced in events(path):
        title, location = (str(event.get(key, "")) for key in ("SUMMARY", "LOCATION"))
        try:
            found = occurrences(event, replaced, first - MARGIN, last + MARGIN)
        except (ValueError, TypeError, OverflowError) as error:
            problems.append(f"{title!r}: {error}")
            continue
        rows += [
            (on_clock(start), on_clock(end), title, location, day) for start, end, day in found
        ]
    if problems:
        message = (
            f"Left out {counted(len(problems), 'event')} of {path.name}, such as {problems[0]}"
        )
        warnings.warn(message, SlangWarning, stacklevel=2)
    table = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
    # When a clock is put back, an event can end at an earlier time than it began.
    table["ends_at"] = table[["starts_at", "ends_at"]].max(axis=1)
    reaches = (table["ends_at"] > first) | (table["starts_at"] >= first)
    return table[reaches & (table["starts_at"] < last)].sort_values(
        list(COLUMNS)[:3], ignore_index=True
    )


def checked_entries(table: pd.DataFrame) -> pd.DataFrame:
    """A table of `calendar` with its own types again, which a CSV file does not keep."""
    if missing := set(COLUMNS).difference(table.columns):
        raise InputError(f"The calendar lacks the columns {', '.join(sorted(missing))}.")
    try:
        texts = {name: as_text(table[name]) for name in ("label", "location")}
        return table.assign(**texts).astype(COLUMNS).dropna(subset=["starts_at", "ends_at"])
    except (TypeError, ValueError) as error:
        raise InputError(f"The calendar's times must be dates with no zone: {error}") from error


def _clock(recordings: pd.DataFrame, zone: str | float | None) -> Callable[[datetime], datetime]:
    """A function from a moment to what the recorder's clock showed. One with no zone is kept."""
    given = None if zone is None else time_zone(zone)
    offsets = pd.to_timedelta(recordings["utc_offset"], "h")
    in_utc, stated = (recordings["started_at"] - offsets).to_numpy(), offsets.notna().all()

    def on_clock(moment: datetime) -> datetime:
        if moment.tzinfo is None:
            return moment
        if given:
            return moment.astimezone(given).replace(tzinfo=None)
        if not stated:
            raise InputError(
                "The calendar states time zones, and the recordings do not all state theirs. Say "
                "what the recorder's clock was set to: zone='Europe/Paris', or zone=0 for UTC."
            )
        utc = pd.Timestamp(moment.astimezone(UTC).replace(tzinfo=None))
        return utc + offsets.iloc[abs(in_utc - utc.to_datetime64()).argmin()]

    return on_clock
