"""Recorded time, counted once, and cut into periods of the clock or of the sun.

`recordings` has `recording`, `duration`, `started_at` and `utc_offset`. Pieces are spans whose
`recording` is a position in that table, with the second `at` which that recording began.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, timedelta, timezone, tzinfo
from functools import lru_cache

import numpy as np
import pandas as pd

from .._base.checks import DAY
from ..spans.algebra import pauses
from ..spans.intervals import indices
from .scenes.timelines import SLACK_SECONDS, clock_seconds, recorders

HOUR = 3600
QUARTER = 900
"""Every zone is a whole number of quarter hours from UTC, so no period changes inside one."""
CLOCK_PERIODS = ("hour", "day", "week", "night")
SUN_PERIODS = ("sunrise", "sunset")
FURTHEST_SUN = 13 * HOUR
"""With no sunrise as near as this, it is polar day or night."""


def usual_zone(recordings: pd.DataFrame) -> tzinfo:
    """The offset on which most of the sound was recorded."""
    seconds = recordings.groupby("utc_offset")["duration"].sum()
    return timezone(timedelta(hours=seconds.idxmax() if len(seconds) else 0))


def instants(recordings: pd.DataFrame, zone: tzinfo) -> np.ndarray:
    """When each began, in seconds of UTC. A clock that states no offset is taken to show `zone`."""
    began, hours = recordings["started_at"], recordings["utc_offset"].to_numpy(float, copy=True)
    for row in np.flatnonzero(np.isnan(hours) & began.notna()):
        offset = zone.utcoffset(began.array[row].to_pydatetime()) or timedelta()
        hours[row] = offset.total_seconds() / HOUR
    return clock_seconds(began).to_numpy() - hours * HOUR


def on_clock(seconds: np.ndarray, zone: tzinfo) -> pd.DatetimeIndex:
    """What a clock in `zone` showed at these seconds of UTC."""
    ticks = np.where(np.isnan(seconds), np.iinfo(np.int64).min, np.round(seconds * 1e6))
    times = pd.DatetimeIndex(ticks.astype(np.int64).view("datetime64[us]"), tz="UTC")
    return times.tz_convert(zone).tz_localize(None)


def covered_once(
    recordings: pd.DataFrame, at: np.ndarray, apart: Sequence[str] = ()
) -> pd.DataFrame:
    """A piece for each recording, less what its recorder had already covered. Those that differ
    in a column of `apart`, or that begin at the very same moment, are from different recorders."""
    table = recordings.reset_index(drop=True)
    keys = [recorders(table), *(table[name] for name in apart)]
    keys.append(table.groupby([*keys, at], dropna=False).cumcount())
    timed = pd.DataFrame({"start": at, "end": at + table["duration"]}).dropna().sort_values("start")
    recorder = table.groupby(keys, dropna=False).ngroup()[timed.index]
    twice = pd.Series(-pauses(timed, recorder), timed.index).reindex(table.index)
    start = twice.where(twice > SLACK_SECONDS, 0.0)
    pieces = pd.DataFrame(
        {"recording": table.index, "start": start, "end": table["duration"], "at": at}
    )
    return pieces[pieces["start"] < pieces["end"]].reset_index(drop=True)


def by_clock(pieces: pd.DataFrame, periods: Sequence[str], zone: tzinfo) -> pd.DataFrame:
    """Timed pieces, cut so that each lies in one of each of `periods`, with a column for those."""
    pieces = _cut(pieces, pieces["at"].to_numpy(), QUARTER)
    times = on_clock(_middles(pieces), zone)
    days = times.normalize()
    found = {
        "hour": times.hour.astype("int64"),
        "day": days,
        "week": days - pd.to_timedelta(days.day_of_week, "D"),
        "night": (times - pd.Timedelta(hours=12)).normalize(),
    }
    return pieces.assign(**{name: found[name] for name in periods})


def by_sun(pieces: pd.DataFrame, event: str, positions: np.ndarray, hours: float) -> pd.DataFrame:
    """Pieces cut into steps of `hours` from the nearest sunrise or sunset, with where each step
    begins. `positions` has a latitude and a longitude for each recording."""
    places = positions[pieces["recording"]]
    middles = _middles(pieces)
    days = pd.DataFrame(np.c_[places, (middles + places[:, 1] * DAY / 360) // DAY])
    number = days.groupby(list(days), sort=False).ngroup().to_numpy()
    around = [
        [sun_time(event, latitude, longitude, int(day) + step) for step in (-1, 0, 1)]
        for latitude, longitude, day in days.drop_duplicates().to_numpy().tolist()
    ]
    times = np.reshape(around, (-1, 3))[number]
    distance = np.nan_to_num(abs(times - middles[:, None]), nan=np.inf)
    nearest = times[np.arange(len(times)), distance.argmin(axis=1)]
    pieces = pieces.assign(sun=np.where(distance.min(axis=1) <= FURTHEST_SUN, nearest, np.nan))
    pieces = _cut(pieces, (pieces["at"] - pieces["sun"]).fillna(0).to_numpy(), hours * HOUR)
    steps = np.floor((_middles(pieces) - pieces.pop("sun")) / (hours * HOUR))
    return pieces.assign(**{event: (steps * hours).round(9) + 0.0})


@lru_cache(maxsize=1 << 16)
def sun_time(event: str, latitude: float, longitude: float, day: int) -> float:
    """The second of UTC at which the sun rises or sets on a local day since 1970, if it does."""
    from astral import Observer, SunDirection, sun

    direction = SunDirection.RISING if event == "sunrise" else SunDirection.SETTING
    when, zenith = date(1970, 1, 1) + timedelta(day), 90 + sun.SUN_APPARENT_RADIUS
    try:
        moment = sun.time_of_transit(Observer(latitude, longitude), when, zenith, direction)
    except ValueError:
        return np.nan
    # Near the date line the answer may be a day out, so it is moved to the side of local noon.
    noon = (day + 0.5 - longitude / 360) * DAY + (-1 if event == "sunrise" else 1) * DAY / 4
    return moment.timestamp() - round((moment.timestamp() - noon) / DAY) * DAY


def piece_of(pieces: pd.DataFrame, recording: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The position of the piece in which each moment lies, or -1. Pieces must be in order."""
    if pieces.empty:
        return np.full(len(second), -1)
    own, stride = pieces["recording"].to_numpy(), pieces["end"].max() + 1
    starts = own * stride + pieces["start"].to_numpy()
    found = (
        np.searchsorted(starts, recording * stride + np.clip(second, 0, stride - 1), "right") - 1
    )
    return np.where((found >= 0) & (own[found] == recording), found, -1)


def _middles(pieces: pd.DataFrame) -> np.ndarray:
    return (pieces["at"] + (pieces["start"] + pieces["end"]) / 2).to_numpy()


def _cut(pieces: pd.DataFrame, offset: np.ndarray, step: float) -> pd.DataFrame:
    """Cut wherever a piece's time plus its `offset` is a multiple of `step`."""
    start, end = pieces["start"].to_numpy(), pieces["end"].to_numpy()
    first = np.floor((start + offset) / step + 1e-9).astype(np.int64)
    stop = np.maximum(np.ceil((end + offset) / step - 1e-9).astype(np.int64), first + 1)
    rows = np.repeat(np.arange(len(pieces)), stop - first)
    edges = indices(first, stop) * step - offset[rows]
    parts = pieces.iloc[rows].reset_index(drop=True)
    return parts.assign(
        start=np.maximum(start[rows], edges), end=np.minimum(end[rows], edges + step)
    )
