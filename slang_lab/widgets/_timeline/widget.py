"""The timeline and annotator."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd
import traitlets

from ... import spans
from ..._base import checks
from ..._base.errors import InputError, SlangWarning
from ..._base.progress import counted
from ...annotations.fields import PERSON, as_labels
from ...features.band import SLOW_RATE
from ...plot.colors import label_hues
from ...plot.spectra import FrequencyAxis
from ...plot.style import category_color
from ...project import Project
from .._base.captions import captions
from .._base.view import View, answers, saves
from .._selection import stretch
from .lanes import Lane, lane_spans
from .search import search
from .tape import Tape, tape_key

ANNOTATIONS, REVIEWED, SIMILAR = "annotations", "reviewed", "similar"
SIGNAL_SAMPLES = 3600  # What a slow signal opens on: about a dozen heartbeats.


class Timeline(View):
    """The view that `sl.widgets.timeline` makes.

    Examples
    --------
    >>> timeline = sl.widgets.timeline(project)
    >>> timeline.go("dawn.wav", 10, 20)
    >>> timeline.add_lane("guesses", sl.spans.table("dawn.wav", 11, 12, "wren", 0.8))
    >>> timeline.annotate(recording="dawn.wav", start=14, end=15, label="fox")
    >>> timeline.undo()
    """

    folder = "_timeline"
    options = traitlets.Dict().tag(sync=True)
    place = traitlets.Dict().tag(sync=True)
    lanes_changed = traitlets.Int().tag(sync=True)

    def __init__(self, project: Project, labels: list[str], **options: Any) -> None:
        super().__init__(project, options=options | {"asked": labels})
        self.found = spans.table()
        """The hits of the latest "Find similar"."""
        self._labels = list(labels)
        self._tape = Tape(project)
        self._lanes: dict[str, Lane] = {}
        self._stored: dict[str, Lane] = {}
        self._stored_revision: int | None = None
        self._in_view: tuple[float, float] | None = None

    def go(self, recording: str, start: float = 0, end: float | None = None) -> None:
        """Move the view.

        Parameters
        ----------
        recording : str
            The recording's name.
        start, end : float, optional
            Seconds. By default all of it.
        """
        turn = self.place.get("turn", 0) + 1  # So that going to the same place again is a change.
        self.place = stretch(self.project, recording, start, end) | {"turn": turn}

    def add_lane(self, name: str, table: pd.DataFrame) -> None:
        """Show a table of spans in a lane, in place of any lane of that name.

        Parameters
        ----------
        name : str
            What to call the lane.
        table : DataFrame
            Spans. Those on audio outside the project are left out, with a warning.
        """
        if name in (ANNOTATIONS, REVIEWED):
            raise InputError(f"The lane {name!r} shows the project's own. Choose another name.")
        with self._lock:
            self._catch_up_tape()
            lane = Lane(lane_spans(name, table), self._tape, ranked=name == SIMILAR)
            self._lanes[str(name)] = lane
        if lane.left_out:
            message = (
                f"Lane {name!r} leaves out {counted(lane.left_out, 'span')} outside the project."
            )
            warnings.warn(message, SlangWarning, stacklevel=2)
        self.lanes_changed += 1

    @property
    def visible(self) -> pd.DataFrame:
        """What is in view: a span for each recording."""
        tape, (start, end) = self._tape, self._in_view or (0, 0)
        offsets, durations = tape.offsets[:-1], tape.offsets[1:] - tape.offsets[:-1]
        first, last = ((each - offsets).clip(0, durations) for each in (start, end))
        table = spans.table(tape.names, first, last)
        return table[last - first > 1e-9].reset_index(drop=True)

    def _catch_up_tape(self) -> None:
        if tape_key(self.project) != self._tape.key:
            self._tape, self._stored_revision = Tape(self.project), None
            self._lanes = {
                name: Lane(lane.spans, self._tape, ranked=lane.ranked)
                for name, lane in self._lanes.items()
            }

    def _catch_up_annotations(self) -> None:
        store = self.project.annotations
        if (revision := store.revision) != self._stored_revision:
            self._keep(lane_spans(ANNOTATIONS, store.table()), revision)

    def _keep(self, annotations: pd.DataFrame, revision: int) -> None:
        regions = self.project.annotations.reviewed()
        regions["label"] = [", ".join(each) for each in regions["labels"]]
        self._stored = {
            ANNOTATIONS: Lane(annotations, self._tape),
            REVIEWED: Lane(lane_spans(REVIEWED, regions), self._tape),
        }
        self._stored_revision = revision
        self._rejections = self.project.annotations.rejections()
        aged = self.project.annotations.labels_by_age()
        self._labels = list(dict.fromkeys(self._labels + aged))

    @contextmanager
    def _editing(self, recording: str, start: float, end: float, id: int = -1) -> Iterator[None]:
        """After an edit near these times, read only them again, however many spans are stored."""
        yield
        store = self.project.annotations
        if self._stored_revision is None or (now := store.revision) != self._stored_revision + 1:
            return
        old = self._stored[ANNOTATIONS].spans
        near = lane_spans(ANNOTATIONS, store.table(recording, start - 1, end + 1))
        stale = (old["recording"] == recording) & (old["start"] <= end) & (old["end"] >= start)
        kept = old[~stale & ~old["id"].isin([id, *near["id"]])]
        parts = [each for each in (kept, near) if len(each)] or [near]
        self._keep(pd.concat(parts, ignore_index=True), now)

    @answers
    def contents(self, known: str | None = None) -> dict[str, Any]:
        """The labels and lanes, and the tape unless its key is `known`."""
        self._catch_up_tape()
        self._catch_up_annotations()
        lanes = self._stored | self._lanes
        others = {label for lane in self._lanes.values() for label in lane.labels[:200]}
        hues = label_hues({*self._labels, *others} - {""}, self.project.annotations.labels_by_age())
        for lane in self._lanes.values():
            lane.mark(self._rejections)
        return {
            "tape": None if known == self._tape.key else self._tape.described(),
            "labels": self._labels,
            "colored": list(hues),
            "colors": [category_color(hue) for hue in hues.values()],
            "lanes": [
                {"name": name, "size": len(lane), "rows": lane.rows, "ranked": lane.ranked}
                for name, lane in lanes.items()
                if len(lane) or name != REVIEWED
            ],
        }

    @answers
    def tile(
        self,
        start: float,
        end: float,
        columns: int,
        rows: list[Any],
        window: int | None = None,
        is_overview: bool = False,
    ) -> dict[str, Any]:
        if is_overview:
            return self._tape.tile(start, end, columns, FrequencyAxis(*rows))
        self._in_view, state = (start, end), self.selection.state
        known = self._tape.snipper and state["alphabet"] in captions(self._tape.snipper)
        lit = {"alphabet": state["alphabet"], "halo": state["halo"]} if known else {}
        tile = self._tape.tile(start, end, columns, FrequencyAxis(*rows), window=window, **lit)
        lanes = self._stored | self._lanes
        cuts = [{"name": name, **lane.cut(start, end, columns)} for name, lane in lanes.items()]
        return tile | {"lanes": cuts}

    @answers
    def neighbour(
        self, lane: str, step: int, second: float, rank: int | None = None, id: int | None = None
    ) -> dict[str, Any] | None:
        self._catch_up_annotations()
        found = (self._stored | self._lanes)[lane]
        if lane in self._stored:
            rank = None if id is None else found.rank_of(id)
        return found.neighbour(step, rank, second)

    @answers
    def next_occurrence(self, second: float) -> dict[str, Any] | None:
        state = self.selection.state
        return self._tape.next_run(state["alphabet"], state["snips"], second)

    @answers
    def find_similar(self, label: str = "", goes_on: bool = True) -> dict[str, Any]:
        """Search for the selection, or go on with the examples of `label`: see `search`."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", SlangWarning)
            self.found, label = search(self.project, self.selection.span, label, goes_on)
        self.add_lane(SIMILAR, self.found)
        remarks = [str(each.message) for each in caught if each.category is SlangWarning]
        return {"count": len(self.found), "label": label, "remarks": list(dict.fromkeys(remarks))}

    @saves
    def annotate(self, **span: Any) -> int:
        """Store a box as a person's label. If its sound has that label, the edges move.

        Parameters
        ----------
        **span : str or float
            `recording`, `start`, `end` and `label`, and any of `low`, `high` and `channel`.

        Returns
        -------
        int
            The annotation's id.
        """
        with self._editing(span["recording"], span["start"], span["end"]):
            return self.project.annotations.add(span, origin=PERSON)[0]

    @saves
    def judge(self, span: dict[str, Any], label: str) -> dict[str, Any]:
        """Give a lane's span its own label or another. Answers with the sound's annotation."""
        store, times = self.project.annotations, (span["start"], span["end"])
        with self._editing(span["recording"], *times):
            changes = store.changes()
            if label == span["label"]:
                (id,) = changes.accept(span).save()
            else:
                (id,) = changes.relabel(span, label, deny=False).save()
        near = lane_spans(ANNOTATIONS, store.table(span["recording"], times[0] - 1, times[1] + 1))
        return near[near["id"] == id].to_dict("records")[0]

    @saves
    def change(self, id: int, span: dict[str, Any], changes: dict[str, Any]) -> None:
        with self._editing(**span, id=id):
            self.project.annotations.edit(id, **changes)

    @saves
    def delete(self, id: int, span: dict[str, Any]) -> None:
        with self._editing(**span, id=id):
            self.project.annotations.delete(id)

    @saves
    def reject(self, **span: Any) -> None:
        with self._editing(span["recording"], span["start"], span["end"]):
            self.project.annotations.reject(span)

    @saves
    def mark_reviewed(self, span: dict[str, Any], labels: list[str]) -> None:
        with self._editing(**span):
            self.project.annotations.mark_reviewed(**span, labels=labels)


def timeline(
    project: Project,
    recording: str | None = None,
    start: float = 0,
    end: float | None = None,
    *,
    lanes: pd.DataFrame | Mapping[str, pd.DataFrame] | None = None,
    labels: str | Sequence[str] = (),
    band: tuple[float, float] | None = None,
    height: int = 280,
) -> Timeline:
    """All recordings end to end, to zoom, hear and annotate. Each edit is saved at once.

    A slow signal, such as an electrocardiogram, opens on a few seconds of its waveform.

    Parameters
    ----------
    project : Project
        It need not be learned, except for snips and searches.
    recording : str, optional
        Where the view opens. By default it shows everything.
    start, end : float, optional
        Seconds of that recording. By default all of it.
    lanes : DataFrame or dict of DataFrames, optional
        Tables of spans to show beside the annotations, by name.
    labels : str or list of str, optional
        The labels for the keys 1 to 9. The project's other labels take the keys that are left.
    band : (float, float), optional
        Hertz. By default from 0 to the top of the learned band.
    height : int, default 280
        The height of the spectrogram, or of a signal's waveform, in pixels, from 80 to 1,200.

    Returns
    -------
    Timeline
        A widget. Its `found` holds the hits of the latest search.

    Examples
    --------
    >>> sl.widgets.timeline(project, "dawn.wav", 10, 20, labels=["wren", "robin"])
    """
    if recording is None and (start, end) != (0, None):
        raise InputError("`start` and `end` are seconds of a recording, so name one.")
    if band is not None and not 0 <= band[0] < band[1] < float("inf"):
        raise InputError(f"A band needs 0 <= low < high, in hertz, not {band}.")
    height = checks.whole("height", height, 80, 1200)
    names = [each for each in dict.fromkeys(as_labels(labels)) if each]
    limits = None if band is None else [float(each) for each in band]
    made = Timeline(project, names, band=limits, height=height)
    tape = made._tape
    rate = max(tape.rates, default=SLOW_RATE)
    if recording in tape.names:
        rate = tape.rates[tape.names.index(recording)]
    made.options = made.options | {"waveform": bool(rate < SLOW_RATE)}
    if rate < SLOW_RATE and end is None:
        recording = tape.names[0] if recording is None else recording
        end = min(start + SIGNAL_SAMPLES / float(rate), project.recording(recording).duration)
    if recording is not None:
        made.go(recording, start, end)
    if lanes is not None:
        for name, table in (lanes if isinstance(lanes, Mapping) else {"spans": lanes}).items():
            made.add_lane(name, table)
    return made
