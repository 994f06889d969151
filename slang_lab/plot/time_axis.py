"""The time axis of a whole project."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..project import Project
from .style import INK, as_text

COLUMNS = 600
TICKS, MOST_TICKS = 8, 13


@dataclass(frozen=True)
class TimeAxis:
    """The recordings end to end, by clock time where all have one, with the gaps left out."""

    recordings: pd.DataFrame
    """Indexed by name, with each one's `offset` in seconds."""

    @classmethod
    def of(cls, project: Project) -> TimeAxis:
        table = project.recordings.set_index("recording")
        if table["started_at"].notna().all():
            table = table.sort_values("started_at", kind="stable")
        return cls(table.assign(offset=table["duration"].cumsum() - table["duration"]))

    @property
    def seconds(self) -> float:
        return float(self.recordings["duration"].sum())

    @property
    def edges(self) -> np.ndarray:
        return np.linspace(0, self.seconds, COLUMNS + 1)

    @property
    def middles(self) -> np.ndarray:
        return (self.edges[:-1] + self.edges[1:]) / 2

    def labels(self) -> list[str]:
        """Where each column lies, in words."""
        rows, inside = self._locate(self.middles)
        return [f"{as_text(name)}, {at:.1f} s" for name, at in zip(rows.index, inside, strict=True)]

    def layout(self) -> dict[str, object]:
        places = np.linspace(0, self.seconds, TICKS + 1)[:-1]
        starts = self.recordings["offset"].to_numpy()
        if len(starts) > 2 and np.diff([*starts, self.seconds]).min() > self.seconds / MOST_TICKS:
            places = starts  # The clock jumps at each, so a tick inside one says little.
        rows, inside = self._locate(places + 1e-6)
        if (started := self.recordings["started_at"]).notna().all():
            clock = rows["started_at"] + pd.to_timedelta(inside, "s")
            form = "%H:%M" if clock.max() - clock.min() > pd.Timedelta(minutes=20) else "%H:%M:%S"
            days = clock.dt.strftime("<br>%d %b" + " %y" * (started.dt.year.nunique() > 1))
            is_new = (days != days.shift()) & (started.dt.date.nunique() > 1)
            text = (clock.dt.strftime(form) + days.where(is_new, "")).tolist()
            ticks = {"tickvals": places, "ticktext": text, "title": "clock time, without the gaps"}
        else:
            ticks = {"title": "seconds, with the recordings end to end"}
        marks = {"ticks": "outside", "tickcolor": INK, "tickangle": 0, "showgrid": False}
        return {"range": [0, self.seconds], **marks, **ticks}

    def _locate(self, places: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        rows = self.recordings.iloc[np.searchsorted(self.recordings["offset"], places, "right") - 1]
        return rows, places - rows["offset"].to_numpy()
