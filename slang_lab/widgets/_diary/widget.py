"""The diary: days against clock time."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import traitlets

from ... import find
from ..._base.errors import InputError, unknown
from ...annotations.fields import as_labels
from ...diary import _notes
from ...diary import calendar as read_calendar
from ...diary._calendar import checked_entries
from ...diary._totals import placed
from ...diary.pages import DAY, Pages
from ...plot.colors import CATEGORIES
from ...project import Project, checked_project
from ...project.recording import recording_table
from .._base.view import answers, saves
from .._timeline.host import TimelineHost

FINDERS = ("speech", "music", "repeats")
SCENES = "scenes"
MOST_UNASKED_SECONDS = 1.1 * DAY
"""Finders decode the audio. With more than this, each waits for a click."""


class Diary(TimelineHost):
    """The view that `sl.widgets.diary` makes."""

    folder = "_diary"
    finding = traitlets.Dict().tag(sync=True)
    """For each finder that has not done its work: "" if it waits to be asked, "…" while it has
    been, or else what went wrong."""

    def __init__(
        self,
        project: Project,
        lanes: dict[str, pd.DataFrame],
        finders: list[str],
        calendar: pd.DataFrame | None,
        places: int | None,
        by: str | None,
    ) -> None:
        self._key, self._pages = project.corpus_key, Pages(project, places, by)
        self._by = by
        super().__init__(project, finding=self._awaited(finders))
        self.lanes = lanes
        """Tables of spans by name: those that were given, and those found so far."""
        self._finders, self._calendar, self._places = finders, calendar, places
        self._one_finder = threading.Lock()
        self._in_timeline: dict[str, pd.DataFrame] = {}

    def _awaited(self, finders: list[str]) -> dict[str, str]:
        return dict.fromkeys(finders if self._pages.has_scenes else [SCENES, *finders], "")

    @property
    def scenes(self) -> pd.DataFrame:
        """The scenes on show, under their present names. It waits until they are found."""
        self._pages.find_scenes()
        return self._pages.scenes

    @property
    def hues(self) -> np.ndarray:
        """The number of each place's colour, in their order among `scenes`."""
        return self._pages.hues(self.scenes)

    @answers
    def overview(self) -> dict[str, Any]:
        if (key := self.project.corpus_key) != self._key:
            self._key, self._pages = key, Pages(self.project, self._places, self._by)
            names = self.project.recordings["recording"]
            given = (each for each in self.lanes.items() if each[0] not in self._finders)
            self.lanes = {name: table[table["recording"].isin(names)] for name, table in given}
            self.finding = self._awaited(self._finders)
        self._update_timeline()
        described = self._pages.overview(self.lanes, self._calendar)
        is_short = described["recordings"]["duration"].sum() <= MOST_UNASKED_SECONDS
        return described | {"colors": CATEGORIES, "live": True, "unasked": is_short}

    @answers
    def find(self, names: list[str]) -> None:
        """Work on another thread, so that the diary and the notebook go on answering."""
        names = [name for name in names if self.finding.get(name, "…") != "…"]
        self.finding = self.finding | dict.fromkeys(names, "…")
        threading.Thread(target=self._find, args=(names, self._key), daemon=True).start()

    def _find(self, names: list[str], key: str) -> None:
        for name in names:
            with self._one_finder:
                if self.comm is None or key != self._key:
                    return
                found: dict[str, pd.DataFrame] = {}
                problem = {}
                try:
                    if name == SCENES:
                        self._pages.find_scenes()
                    else:
                        found[name] = getattr(find, name)(self.project)
                        # A finder only warns of audio that it cannot reach, and nobody would hear.
                        for recording in self.project.all_recordings():
                            recording.audio()
                except Exception as error:  # The view is the only place where anyone would see it.
                    problem[name] = f"{'Incomplete' if found else 'Failed'}: {error}"
            with self._lock:
                if key == self._key:
                    self.lanes = self.lanes | found
                    others = {each: state for each, state in self.finding.items() if each != name}
                    self.finding = others | problem

    @answers
    def show(self, recording: str, start: float, end: float) -> None:
        """Open the timeline on a stretch."""
        self._open_timeline(recording, start, end)
        self._update_timeline()

    def _update_timeline(self) -> None:
        if self.timeline is not None:
            for name, table in ({SCENES: self._pages.scenes} | self.lanes).items():
                if not table.equals(self._in_timeline.get(name)):
                    self.timeline.add_lane(name, table)
                    self._in_timeline[name] = table

    @saves
    def name_place(self, place: str, name: str) -> None:
        scenes = self.scenes
        if not (visits := scenes["label"] == place).any():
            raise unknown("place", place, scenes["label"].unique())
        _notes.name_visits(self.project, scenes[visits], name)

    @saves
    def add_note(self, text: str, recording: str, second: float) -> None:
        _notes.note(self.project, text, recording, second)

    @saves
    def change_note(self, id: int, text: str) -> None:
        if text.strip():
            self.project.annotations.edit(id, note=text.strip())
        else:
            self.project.annotations.delete(id)


def diary(
    project: Project,
    *,
    lanes: pd.DataFrame | Mapping[str, pd.DataFrame] | None = None,
    find: str | tuple[str, ...] | list[str] = FINDERS,
    calendar: str | os.PathLike[str] | pd.DataFrame | None = None,
    zone: str | float | None = None,
    places: int | None = None,
    by: str | None = None,
) -> Diary:
    """Days against clock time, coloured by place.

    Click a scene to hear it, name its place, write a note and open the timeline on it.

    Parameters
    ----------
    project : Project
        A learned project.
    lanes : DataFrame or dict of DataFrames, optional
        Tables of spans by name, such as detections. Stored annotations get a lane too.
    find : str or list of str, optional
        Which of "speech", "music" and "repeats" are found in the background and get a lane. By
        default, all that `lanes` lacks.
    calendar : str, Path or DataFrame, optional
        An .ics file, or what `sl.diary.calendar` made of one.
    zone : str or float, optional
        For an .ics file: what the recorder's clock was set to, as in `sl.diary.calendar`.
    places : int, optional
        As in `sl.find.scenes`.
    by : str, optional
        The column of the metadata whose values are the sections. By default it is "site" or one
        like it, and without that the sections are the recorders.

    Returns
    -------
    Diary
        A widget. Its `scenes` and `lanes` hold what is on show.

    Examples
    --------
    >>> sl.widgets.diary(project, calendar="work.ics", find="speech").scenes
    """
    checked_project(project)
    tables = {} if lanes is None else lanes if isinstance(lanes, Mapping) else {"spans": lanes}
    if taken := tables.keys() & {"scene", "scenes", "note", "annotations", "reviewed"}:
        raise InputError(f"The lane {taken.pop()!r} shows the project's own. Choose another name.")
    recordings = recording_table(project.all_recordings())
    given = {str(name): placed(recordings, table) for name, table in tables.items()}
    if strangers := [name for name in as_labels(find) if name not in FINDERS]:
        raise unknown("finder", strangers[0], FINDERS)
    if isinstance(calendar, pd.DataFrame):
        calendar = checked_entries(calendar)
    elif calendar is not None:
        calendar = read_calendar(project, calendar, zone=zone)
    finders = [name for name in as_labels(find) if name not in given]
    return Diary(project, given, finders, calendar, places, by)
