"""What the views of one project share: the selection, and word that the project has changed."""

from __future__ import annotations

import math
import threading
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
import traitlets
from IPython import get_ipython

from .. import spans
from .._base import checks
from .._base.errors import InputError, SlangError
from ..audio import Sound
from ..project import SOURCE_COLUMNS, Project, SpanSource, audio_of, checked_project
from ..snips.codebook import HALO_MASS
from ..snips.pretrained import EMBEDDING
from ..spans.checks import check_starts

_SELECTIONS: WeakValueDictionary[str, Selection] = WeakValueDictionary()


class Selection(traitlets.HasTraits):
    """A span with its band, some snips with their halo, and the passage that is playing.

    Examples
    --------
    >>> chosen = sl.widgets.selection(project)
    >>> chosen.set("dawn.wav", 12.0, 13.5, low=2000, high=6000)
    >>> chosen.span, chosen.sound
    >>> chosen.choose(3, alphabet="timbre")
    >>> chosen.snips, chosen.halo
    """

    state = traitlets.Dict()
    """As the views get it: `span` {recording, start, end, and any path, channel or fingerprint},
    `band` [low, high], `alphabet`, `snips` and `halo` (numbers), `mass`, and
    `playing` {recording, start, end, speed}."""
    revision = traitlets.Int()
    """Rises when the project's annotations, recordings or snips may have changed."""

    def __init__(self, project: Project) -> None:
        nothing = dict.fromkeys(("span", "band", "alphabet", "playing"))
        super().__init__(state=nothing | {"snips": [], "halo": [], "mass": HALO_MASS})
        self.project = project
        # Cells and views write from different threads. Observers run under this lock and may use
        # a view, so it is never taken while a view's lock is held.
        self._lock = threading.RLock()
        self._stamp = self._database_stamp()

    def __repr__(self) -> str:
        span = self.state["span"]
        place = "{recording} {start:.3f} to {end:.3f} s".format(**span) if span else "no span"
        return f"<Selection: {place}; snips: {' '.join(self.snips) or 'none'}>"

    @property
    def span(self) -> pd.DataFrame:
        """The selected span as a table of one row, or of none. Assign a row to select it."""
        low, high = self.state["band"] or (np.nan, np.nan)
        return spans.table(**(self.state["span"] or {}), low=low, high=high)

    @span.setter
    def span(self, row: pd.DataFrame | pd.Series | None) -> None:
        if isinstance(row, pd.DataFrame):
            if len(row) > 1:
                raise InputError(f"Select one span, not {len(row)}: for example `table.iloc[0]`.")
            row = row.iloc[0] if len(row) else None
        if row is None:
            self.update(span=None)
            return
        known = row.dropna()
        span = {key: known.get(key) for key in ("recording", "start", "end", *SOURCE_COLUMNS)}
        self.update(span=span, band=[known.get("low"), known.get("high")])

    def set(
        self,
        recording: str,
        start: float,
        end: float,
        *,
        low: float | None = None,
        high: float | None = None,
        channel: int | None = None,
    ) -> None:
        """Select a span or a box.

        Parameters
        ----------
        recording : str
            The recording's name.
        start, end : float
            Seconds.
        low, high : float, optional
            Hertz. By default every frequency.
        channel : int, optional
            From 0. By default the recording is heard as it was added.
        """
        span = {"recording": recording, "start": start, "end": end, "channel": channel}
        self.update(span=span, band=[low, high])

    @property
    def sound(self) -> Sound:
        """The selected samples."""
        if not (span := self.state["span"]):
            raise InputError("Nothing is selected. Drag across the timeline first.")
        return audio_of(span, self.project).sound(span["start"], span["end"])

    @property
    def snips(self) -> list[str]:
        """The spellings of the chosen snips."""
        return self._spelled(self.state["snips"])

    @property
    def halo(self) -> list[str]:
        """The chosen snips with their halos."""
        return self._spelled(self.state["halo"])

    def choose(
        self, *snips: int | str, alphabet: str | None = None, mass: float | None = None
    ) -> None:
        """Choose snips, whose halos light up in every view.

        Parameters
        ----------
        *snips : str or int
            Their spellings or numbers. With none, the choice is cleared.
        alphabet : str, optional
            By default the one that was chosen last.
        mass : float, optional
            The share of a snip's confusion that its halo holds. By default it stays as it was.
        """
        mass = self.state["mass"] if mass is None else mass
        self.update(snips=snips, alphabet=alphabet or self.state["alphabet"], mass=mass)

    @property
    def playing(self) -> pd.DataFrame:
        """The passage that is being heard, as a table of one row or of none."""
        return spans.table(**(self.state["playing"] or {}))

    def update(self, **changes: Any) -> None:
        """Change keys of `state`. A new span drops the band, and a new alphabet the snips."""
        with self._lock:
            state = self.state | changes
            if "span" in changes or "band" in changes:
                state["span"], state["band"] = self._checked(state["span"], changes.get("band"))
            if changes.keys() & {"snips", "alphabet", "mass"}:
                if "snips" not in changes and state["alphabet"] != self.state["alphabet"]:
                    state["snips"] = []
                codebook = self.project.codebook(state["alphabet"])
                snips = [codebook.index(each) for each in state["snips"]]
                halo = np.flatnonzero(codebook.halos(state["mass"])[snips].any(axis=0))
                state |= {"alphabet": codebook.name, "snips": snips, "halo": halo.tolist()}
            self.state = state

    def check_project(self, *, written: bool = False) -> None:
        """Tell the views if anything, in any process, has written to the project."""
        with self._lock:
            stamp = self._database_stamp()
            if stamp == self._stamp and not written:
                return
            is_gone = stamp[0] != self._stamp[0] or (
                stamp[1] != self._stamp[1] and self.state["alphabet"] == EMBEDDING
            )
            self._stamp = stamp
            if is_gone:
                self.state = self.state | {"alphabet": None, "snips": [], "halo": []}
            self.revision += 1

    def _database_stamp(self) -> tuple[object, ...]:
        project = self.project
        version = project.version.id if project.is_learned else None
        return version, project.embedding.key, project.annotations.revision, *project.write_stamp

    def _checked(self, span: dict[str, Any] | None, band: Any) -> tuple[Any, list[float] | None]:
        if span is None:
            return None, None
        start, end = float(span["start"]), float(span["end"])
        source = SpanSource.of(span)
        checked: dict[str, Any] = {"recording": source.recording, "start": start, "end": end}
        checked |= {name: x for name, x in source._asdict().items() if x not in ("", None)}
        if not source.path:
            recording = self.project.recording(source.recording)
            check_starts(start, recording.name, recording.duration)
            if source.channel is not None:
                checks.whole("channel", source.channel, 0, recording.layout.channels - 1)
        if not -math.inf < start <= end < math.inf:
            raise InputError(f"A span needs start <= end, not {start:g} to {end:g} s.")
        if band is None or all(each is None for each in band):
            return checked, None
        low = float(band[0] or 0)
        high = audio_of(span, self.project).sample_rate / 2 if band[1] is None else float(band[1])
        if not 0 <= low <= high < math.inf:
            raise InputError(f"A band needs 0 <= low <= high, not {low:g} to {high:g} Hz.")
        return checked, [low, high]

    def _spelled(self, snips: list[int]) -> list[str]:
        return (
            self.project.codebook(self.state["alphabet"]).letters[snips].tolist() if snips else []
        )


def selection(project: Project) -> Selection:
    """The selection that all of a project's views share.

    Each notebook has its own, and it is not stored.

    Parameters
    ----------
    project : Project
        The project.

    Returns
    -------
    Selection
        A span with its band and channel, some snips with their halo, and the passage that is
        playing.

    Examples
    --------
    >>> sl.widgets.selection(project).span
    """
    checked_project(project)
    found = _SELECTIONS.get(str(project.path))
    if found is None:
        found = _SELECTIONS[str(project.path)] = Selection(project)
    found.project = project
    vars(project)["_selection"] = found  # It must last while no view is open.
    return found


def stretch(project: Project, recording: str, start: float, end: float | None) -> dict[str, Any]:
    """A span to open a view on, cut to its recording."""
    duration = project.recording(recording).duration
    end = duration if end is None else end
    if not (start < end and start < duration and end > 0):
        raise InputError(
            f"{start:g} to {end:g} s is not a stretch of {recording}, which lasts {duration:g} s."
        )
    times = {"start": max(float(start), 0), "end": min(float(end), duration)}
    return {"recording": str(recording), **times}


def _after_cell(_: object) -> None:
    for each in list(_SELECTIONS.values()):
        with suppress(OSError, SlangError):  # A project that is gone says so when it is used.
            each.check_project()


if shell := get_ipython():
    shell.events.register("post_run_cell", _after_cell)
