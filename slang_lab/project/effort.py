"""The time that a project has recorded, on one clock and by any grouping."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import tzinfo
from typing import Any, Protocol

import numpy as np
import pandas as pd

from .._base.errors import InputError, SlangWarning, unknown
from .._base.progress import counted
from ..algorithms import periods
from ..algorithms.periods import CLOCK_PERIODS, SUN_PERIODS
from ..annotations.deployments import DEGREES, column_name, is_position
from .clock_corrections import time_zone
from .recording import Recording, recording_table

UNITS = (
    *("site", "station", "location", "plot", "point", "machine", "bearing", "patient", "subject"),
    *("speaker", "individual", "room", "recorder", "device"),
)
"""Names of columns that say what was listened to, the likeliest first."""


def unit_columns(columns: Iterable[str]) -> list[str]:
    """Those of the columns that name a site, a machine or the like."""
    present = list(columns)
    return [it for unit in UNITS for it in (unit, f"{unit}_id", f"{unit}_name") if it in present]


class HasMetadata(Protocol):
    """A project, as far as effort needs one."""

    metadata: Any

    def all_recordings(self) -> list[Recording]: ...


class Effort:
    """`recordings` has the metadata, whose names are `columns`. `zone` is the one clock."""

    def __init__(self, project: HasMetadata, zone: str | float | None = None) -> None:
        self.all = project.all_recordings()
        metadata = project.metadata.of(self.all)
        self.recordings, self.columns = recording_table(self.all).join(metadata), list(metadata)
        self.names = pd.Index(self.recordings["recording"])
        named = Counter(each.zone for each in self.all if each.zone and "/" in each.zone)
        self._is_zone_given = zone is not None
        zone = next(iter(named.most_common(1)), [None])[0] if zone is None else zone
        self.zone: tzinfo = periods.usual_zone(self.recordings) if zone is None else time_zone(zone)
        self.began = periods.instants(self.recordings, self.zone)
        """In seconds of UTC."""

    def grouping(self, by: str | Iterable[str] | None, also: Sequence[str] = ()) -> list[str]:
        """Checked names of columns of the metadata, or of `also`."""
        given = (
            []
            if by is None
            else [by]
            if isinstance(by, str) or not isinstance(by, Iterable)
            else by
        )
        names, known = (
            list(dict.fromkeys(map(column_name, given))),
            [*self.columns, "recording", *also],
        )
        for name in (name for name in names if name not in known):
            hint = "" if self.columns else " `project.metadata.read` adds columns of your own."
            raise InputError(
                f"{unknown('column', name, ())} Try {', '.join(map(repr, known))}.{hint}"
            )
        return names

    def positions(self, names: pd.Series) -> np.ndarray:
        """The row of each of these recordings."""
        codes, distinct = pd.factorize(names)
        rows = self.names.get_indexer(distinct)
        for name in distinct[rows < 0]:
            raise InputError(f"{name!r} is not a recording of this project; add it first.")
        return rows[codes]

    def clock_times(self, spans: pd.DataFrame) -> pd.DatetimeIndex:
        seconds = self.began[self.positions(spans["recording"])] + spans["start"].to_numpy()
        return periods.on_clock(seconds, self.zone)

    def shown(self, positions: bool) -> list[str]:
        """The columns that may leave the project."""
        return [name for name in self.columns if positions or not is_position(name)]

    def pieces(
        self, by: Sequence[str] = (), heard: np.ndarray | None = None, step: float = 1.0
    ) -> pd.DataFrame:
        """The time of the recordings that were `heard`, in order, with a column for each period
        in `by`. A recording that cannot be placed in those is left out, with a warning."""
        rows = np.arange(len(self.all)) if heard is None else np.flatnonzero(heard)
        clocks, suns = ([each for each in by if each in it] for it in (CLOCK_PERIODS, SUN_PERIODS))
        table = self.recordings.reindex(columns=self.recordings.columns.union(list(DEGREES)))
        if clocks or suns:
            rows = _having(rows, table["started_at"], "clock time", "project.clocks.set")
        if suns:
            rows = _having(
                rows,
                table[list(DEGREES)].sum(axis=1, skipna=False),
                "latitude and longitude",
                "project.metadata.set",
            )
            if not self._is_zone_given:
                rows = _having(
                    rows, table["utc_offset"], "time zone", "project.clocks.set(zone=...)"
                )
        chosen = table.iloc[rows].assign(channel=[self.all[row].channel for row in rows])
        pieces = periods.covered_once(chosen, self.began[rows], [*self.columns, "channel"])
        pieces["recording"] = rows[pieces["recording"]]
        if clocks or suns:
            pieces = periods.by_clock(pieces, clocks, self.zone)
        for event in suns:
            pieces = periods.by_sun(pieces, event, table[list(DEGREES)].to_numpy(float), step)
        return pieces


def _having(rows: np.ndarray, values: pd.Series, what: str, remedy: str) -> np.ndarray:
    kept = rows[values.notna().to_numpy()[rows]]
    if len(rows) and not len(kept):
        raise InputError(f"No recording has a {what}, which this needs. `{remedy}` gives it.")
    if len(kept) < len(rows):
        message = f"This leaves out {counted(len(rows) - len(kept), 'recording')} with no {what}."
        warnings.warn(message, SlangWarning, stacklevel=4)
    return kept
