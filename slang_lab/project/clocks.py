"""`project.clocks`: putting right when recordings began."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from numbers import Real
from typing import Any

import pandas as pd

from .._base import checks
from .._base.errors import InputError
from .._base.progress import counted
from .annotations import journal
from .catalog import Catalog
from .clock_corrections import time_zone
from .database import Database
from .recording import Recording
from .selectors import Selector

LONGEST_SHIFT = 100 * 366 * checks.DAY
"""Seconds. A recorder that has lost its battery starts again in 1970 or 2000."""
DIGITS = {"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d{1,6}", "b": "[a-z]{3}", "p": "[ap]m"}


class Clocks:
    """Corrections of the recordings' clocks. They change no file, and each can be undone.

    Examples
    --------
    >>> project.clocks.set("dawn.wav", started_at="2024-05-18 05:10")
    >>> project.clocks.set("night.wav", shift="-1h", zone="Europe/Paris")
    >>> project.clocks.reset("night.wav")
    """

    def __init__(self, database: Database, catalog: Catalog) -> None:
        self._database, self._catalog = database, catalog

    def set(
        self,
        recordings: str | Iterable[str] | None = None,
        *,
        started_at: str | datetime | None = None,
        pattern: str | None = None,
        shift: float | str | timedelta | None = None,
        zone: str | float | None = None,
    ) -> None:
        """Say when recordings began, how far their clock was out, or what zone it was set to.

        Each of these replaces what was said of it before, so a second run shifts nothing twice.

        Parameters
        ----------
        recordings : str or list of str, optional
            Names, folders or patterns such as ``"S4A*"``. By default all that the project has now.
        started_at : str or datetime, optional
            When the first began, as in "2024-05-18 05:10". The others follow without a gap, in the
            order of their names.
        pattern : str, optional
            How the time is written in each name, in the codes of `strftime`: "%d%m%y-%H%M".
        shift : float, str or timedelta, optional
            What to add to the clock: seconds, or text such as "-1h" or "2 days 3 min".
        zone : str or float, optional
            What the clock was set to: hours ahead of UTC, or a name such as "Europe/Paris" for a
            clock that follows summer time. It leaves `started_at` as it is, and sets `utc_offset`.
        """
        chosen = Selector(self._catalog.all()).chosen(recordings)
        if started_at is None and pattern is None and shift is None and zone is None:
            raise InputError("Give `started_at`, `pattern`, `shift` or `zone`.")
        if started_at is not None and pattern is not None:
            raise InputError("Give either `started_at` or `pattern`, not both.")
        starts: list[Any] = [None] * len(chosen)
        if pattern is not None:
            starts = [_from_name(each, pattern).isoformat() for each in chosen]
        elif started_at is not None:
            chosen, first = sorted(chosen, key=_natural_order), _moment(started_at)
            if zone is None and (offset := first.utcoffset()) is not None:
                zone = offset / timedelta(hours=1)
            before = pd.Series([each.duration for each in chosen]).cumsum().shift(fill_value=0)
            first = first.replace(tzinfo=None)
            starts = [(first + timedelta(seconds=each)).isoformat() for each in before]
        elif not any(each.clock.started_at for each in chosen):
            raise InputError("These recordings have no clock time. Give `started_at` or `pattern`.")
        if zone is not None:
            time_zone(zone := str(zone))
        seconds = None if shift is None else _seconds(shift)
        rows = [(each.id, at, seconds, zone) for each, at in zip(chosen, starts, strict=True)]
        self._store(f"set the clock of {counted(len(rows), 'recording')}", rows)

    def reset(self, recordings: str | Iterable[str] | None = None) -> None:
        """Go back to the clocks that the files give.

        Parameters
        ----------
        recordings : str or list of str, optional
            Names, folders or patterns. By default all.
        """
        chosen = Selector(self._catalog.all()).chosen(recordings)
        rows = [(each.id, None, None, None) for each in chosen if each.stated]
        self._store(f"reset the clock of {counted(len(rows), 'recording')}", rows)

    def _store(self, action: str, rows: list[Any]) -> None:
        with journal.step(self._database, action) as step:
            step.append("clock_correction", ("recording", "started_at", "shift", "zone"), rows)


def _moment(given: str | datetime) -> datetime:
    with suppress(ValueError, TypeError):
        moment = datetime.fromisoformat(str(given))
        if 1900 <= moment.year < 2200:
            return moment
    raise InputError(f"started_at is a time such as '2024-05-18 05:10', not {given!r}.")


def _seconds(shift: float | str | timedelta) -> float:
    seconds: Any = shift
    with suppress(ValueError, TypeError, OverflowError):
        if not isinstance(shift, Real):
            is_bare = isinstance(shift, str) and re.fullmatch(r"[-+]?[\d.]+", shift.strip())
            seconds = float(str(shift)) if is_bare else pd.Timedelta(shift).total_seconds()
    return checks.seconds("shift", seconds, -LONGEST_SHIFT, LONGEST_SHIFT)


def _from_name(recording: Recording, pattern: str) -> datetime:
    if not re.search("%[Yy]", pattern):
        raise InputError(f"The pattern {pattern!r} needs a year, as in '%Y%m%d_%H%M%S'.")
    pieces = re.split("%(.)", pattern)
    shape = [DIGITS.get(it, r"\d\d") if at % 2 else re.escape(it) for at, it in enumerate(pieces)]
    for text in recording.name, recording.path.replace("\\", "/"):
        for found in re.findall(rf"(?<!\d){''.join(shape)}(?!\d)", text, re.IGNORECASE)[::-1]:
            with suppress(ValueError, re.error):
                return _moment(datetime.strptime(found, pattern))
    raise InputError(f"{recording.name} holds no time like {pattern!r}. Nothing was changed.")


def _natural_order(recording: Recording) -> list[Any]:
    parts = re.split(r"(\d+)", recording.name)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]
