"""What the diary view draws. It needs no widget, so a page with no kernel can hold it too."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..algorithms.periods import HOUR
from ..algorithms.scenes import TYPICAL_SECONDS, clock_seconds, recorders, timelines
from ..annotations.fields import SpansLike, as_text
from ..find._scenes import no_scenes, stored_names, stored_scenes, unnamed_scenes, with_names
from ..project import Project
from ..project.effort import Effort, unit_columns
from ._notes import notes
from ._totals import placed, standing, summed

DAY = 24 * HOUR
MOST_AWAITED, OVERHEAD = 2 * DAY, 60
"""Seconds of sound whose scenes take about a second to find, and what each recording adds."""


class Pages:
    """A project's recordings on their days, with its scenes. Those are found once, and names,
    notes and annotations are read anew for each `overview`."""

    def __init__(self, project: Project, places: int | None = None, by: str | None = None) -> None:
        self.project, self._effort, self._places = project, Effort(project), places
        self._recordings = recordings = self._effort.recordings
        is_quick = recordings["duration"].sum() + OVERHEAD * len(recordings) <= MOST_AWAITED
        self._found = (unnamed_scenes if is_quick else stored_scenes)(project, places)
        self._finding = threading.Lock()
        self._layout = _laid_out(
            recordings, self._effort.grouping(by) or unit_columns(self._effort.columns)[:1]
        )

    @property
    def has_scenes(self) -> bool:
        """A large project's are left out until they are stored, or `find_scenes` has ended."""
        return self._found is not None

    def find_scenes(self) -> None:
        with self._finding:
            if self._found is None:
                self._found = unnamed_scenes(self.project, self._places)

    @property
    def scenes(self) -> pd.DataFrame:
        return with_names(self.project, self._unnamed)

    @property
    def _unnamed(self) -> pd.DataFrame:
        return no_scenes() if self._found is None else self._found

    def hues(self, scenes: pd.DataFrame) -> np.ndarray:
        """For each place of `scenes`. It keeps the colour of its number when any is named."""
        numbers = pd.Series(pd.factorize(self._unnamed["label"].loc[scenes.index])[0])
        places = numbers.groupby(pd.factorize(scenes["label"])[0])
        return places.agg(lambda each: each.mode().iloc[0]).to_numpy()

    def overview(
        self, lanes: Mapping[str, SpansLike], calendar: pd.DataFrame | None = None
    ) -> dict[str, Any]:
        """The answer to the view's one request. It holds only JSON's types and NumPy arrays."""
        scenes, written = self.scenes, notes(self.project)
        stored = self.project.annotations.table()
        stored = stored[~stored["id"].isin([*written["id"], *stored_names(self.project)["id"]])]
        shown = dict(lanes) | ({"annotations": stored} if len(stored) else {})
        places = self._columns(scenes)
        places |= {name: scenes[name].to_numpy() for name in ("typical", "scene", "inferred")}
        return self._layout | {
            "scenes": places | self._totals(scenes, places["labels"]) | {"hues": self.hues(scenes)},
            "thumbnail": TYPICAL_SECONDS,
            "lanes": [self._lane(name, spans) for name, spans in shown.items()],
            "notes": self._columns(written) | {"id": written["id"].to_numpy()},
            "calendar": [] if calendar is None else _entries(calendar),
        }

    def _lane(self, name: str, spans: SpansLike) -> dict[str, Any]:
        table = standing(self.project, placed(self._recordings, spans))
        table = table.sort_values("start", kind="stable")
        totals = self._totals(table.assign(label=name), [name])
        return {"name": name} | self._columns(table) | totals

    def _columns(self, spans: pd.DataFrame) -> dict[str, Any]:
        codes, labels = pd.factorize(spans["label"])
        return {
            "recording": pd.Index(self._recordings["recording"]).get_indexer(spans["recording"]),
            "start": spans["start"].to_numpy(),
            "end": spans["end"].to_numpy(),
            "label": codes,
            "labels": labels.tolist(),
        }

    def _totals(self, spans: pd.DataFrame, labels: list[str]) -> dict[str, Any]:
        """For each label its seconds, and its share of the sound in each hour of the day."""
        seconds = summed(self._effort, spans, "label", False)["seconds"]
        hours = summed(self._effort, spans, "hour", True).reindex(range(24), columns=labels)
        return {
            "seconds": seconds.reindex(labels, fill_value=0.0).to_numpy(),
            "hours": list(hours.fillna(0).to_numpy(float).T),
        }


def _laid_out(recordings: pd.DataFrame, by: list[str]) -> dict[str, Any]:
    """Each value of `by`, or else each recorder, is a section with a row per day. Those with no
    clock lie end to end in a last one. A recording is `at` a second of its section, and shares its
    `run` with those that it follows without a gap."""
    at, names = clock_seconds(recordings["started_at"]), recorders(recordings)
    for column in by:
        values = as_text(recordings[column])
        within = pd.concat([recorders(own) for _, own in recordings.groupby(values)])
        names = (values + ", " + within).str.strip(", ").reindex(recordings.index)
    timed = at.notna()
    section, titles = pd.factorize(names.where(timed), sort=True)
    sections = [{"title": title, "clocked": True, "length": DAY} for title in titles]
    runs = {name: run for run, members in enumerate(timelines(recordings)) for name in members}
    if not timed.all():
        durations = recordings["duration"][~timed]
        at, total = at.fillna(durations.cumsum() - durations), float(durations.sum())
        length = total if total <= 2 * HOUR else HOUR if total <= DAY else DAY
        sections.append({"title": "No clock time", "clocked": False, "length": length})
    return {
        "sections": sections,
        "recordings": {
            "name": recordings["recording"].tolist(),
            "section": np.where(timed, section, len(titles)),
            "at": at.to_numpy(),
            "duration": recordings["duration"].to_numpy(),
            "run": recordings["recording"].map(runs).to_numpy(int),
        },
    }


def _entries(calendar: pd.DataFrame) -> list[dict[str, Any]]:
    times = {"from": clock_seconds(calendar["starts_at"]), "to": clock_seconds(calendar["ends_at"])}
    return calendar[["label", "location", "all_day"]].assign(**times).to_dict("records")
