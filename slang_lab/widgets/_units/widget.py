"""The unit types of a project, to hear, merge, split and name."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ... import spans as span_tables
from ..._base.errors import InputError, ProjectError, unknown
from ...algorithms.units import UNKNOWN, Transcript, Vocabulary, halves
from ...annotations.fields import tidy
from ...plot._hear import hear
from ...project import Project
from ...project.annotations.changes import Changes
from ...project.units import MIN_COUNT, format_1_edits, project_units
from ...spans.algebra import coinciding
from .._base.view import answers, saves
from .._parts.parts_view import SHOWN, PartsView, checked, clocks, offered_labels
from .._parts.suggestions import Suggestions
from .._parts.verdicts import Groups
from .._selection import selection

PAGE = 8
SAME_SOUND = 0.5  # Of their time: format 1 cut its units a little differently.


class Units(PartsView):
    """The view that `sl.widgets.units` makes.

    Examples
    --------
    >>> view = sl.widgets.units(project)
    >>> part = view.split("U1")
    >>> view.merge("U1", part)
    >>> view.name("U1", "chip")
    >>> view.undo()
    """

    folder = "_units"

    def __init__(self, project: Project, vocabulary: Vocabulary, transcript: Transcript) -> None:
        table = transcript.table(vocabulary)
        known = (table["label"] != UNKNOWN).to_numpy()
        spans = checked(project, table[known])
        self._spans = spans.assign(clock=clocks(project, spans), row=spans.index)
        self._vocabulary, self._prototype = vocabulary, transcript.prototype[known]
        self._points = transcript.points[known]
        # Types are numbered anew as audio is added, so a sound is known again only by its time.
        self._verdicts = Groups(project, spans.assign(label=""), pd.Series("units", spans.index))
        self._revision: int | None = None
        self._suggestions = Suggestions(project)
        super().__init__(project)
        self._take_in_old_edits()

    @property
    def spans(self) -> pd.DataFrame:
        """The units as they stand, each labelled with its type's name if that has one."""
        with self._lock:
            labels = np.full(len(self._spans), "", object)
            for label, rows in self._types.items():
                labels[rows] = self._names["name"][label] or label
        table = self._spans[[*span_tables.COLUMNS, "low", "high"]].assign(label=labels)
        return table[labels != ""].astype({"label": str}).reset_index(drop=True)

    @saves
    def merge(self, label: str, other: str) -> None:
        """Make one type a part of another.

        Parameters
        ----------
        label : str
            The type that stays, by its number, such as "U1", or by its name.
        other : str
            The type that joins it.
        """
        with self._lock:
            if (label := self._known(label)) == (other := self._known(other)):
                raise InputError("Choose another type to merge with.")
            rows = np.union1d(self._types[label], self._types[other])
            self._regroup(rows, label).save(f"merge {other} into {label}")

    @saves
    def split(self, label: str) -> str:
        """Divide a type in two by the shapes of its sounds.

        Parameters
        ----------
        label : str
            The type, by its number or its name.

        Returns
        -------
        str
            The number of the new type, which is the smaller part.
        """
        with self._lock:
            rows = self._types[label := self._known(label)]
            second = halves(self._points[rows].astype(np.float32))
            if not second.any():
                raise InputError(f"The sounds of {label} do not differ, so it cannot be split.")
            new = next(_unused({*self._types, *self._spans["label"]}))
            self._regroup(rows, np.where(second, new, label)).save(f"split {new} from {label}")
            return new

    @saves
    def name(self, label: str, name: str) -> int:
        """Annotate the sounds of a type, in place of its earlier name.

        Parameters
        ----------
        label : str
            The type, by its number or its name.
        name : str
            The label for its sounds. One that was rejected under this label does not get it.

        Returns
        -------
        int
            How many sounds have the name.
        """
        with self._lock:
            rows = self._types[label := self._known(label)]
            changes, count = self._verdicts.naming(rows, name, self._own_name(label))
            self._verdicts.regroup(changes, rows, label).save(f"name {label} {tidy(name)}")
            return count

    @saves
    def leave_out(self, label: str, row: int) -> None:
        if len(self._types[label := self._known(label)]) < 2:
            raise InputError("A type keeps at least one sound.")
        self._verdicts.leave_out(row, self._own_name(label))

    @answers
    def types(self) -> dict[str, Any]:
        seconds = (self._spans["end"] - self._spans["start"]).to_numpy()
        types = self._types
        typical = self._spans.iloc[[self._ranked(rows)[0] for rows in types.values()]]
        listed = [
            {
                "label": label,
                "name": self._names["name"][label],
                "named": self._names["named"][label],
                "count": len(rows),
                "duration": np.median(seconds[rows]),
                "typical": span,
            }
            for (label, rows), span in zip(
                types.items(), typical[[*SHOWN, "row"]].to_dict("records"), strict=True
            )
        ]
        return {"types": listed, "labels": offered_labels(self.project)}

    @answers
    def examples(self, label: str, page: int = 0) -> dict[str, Any]:
        """Each page runs from typical sounds to doubtful ones. `near` ranks the other types."""
        rows, centre = self._ranked(self._rows(label)), self._centre(self._rows(label))
        pages = -(-len(rows) // PAGE)
        away = {
            each: np.linalg.norm(self._centre(members) - centre)
            for each, members in self._types.items()
            if each != label
        }
        return {
            "spans": self._spans.iloc[rows[page % pages :: pages]][[*SHOWN, "clock", "row"]],
            "page": page % pages,
            "pages": pages,
            "near": sorted(away, key=away.__getitem__),
            "suggested": self._suggestions(self._spans.iloc[rows]),
        }

    @answers
    def type_sound(self, label: str, rate: int, speed: float | None = None) -> dict[str, Any]:
        return self.play(
            hear(self.project, self._spans.iloc[self._ranked(self._rows(label))]), rate, speed
        )

    @property
    def _types(self) -> dict[str, np.ndarray]:
        """Each type's rows, as the project has them now. This also brings `_names` up to date."""
        if (revision := self.project.annotations.revision) != self._revision:
            marks = self._verdicts.marks
            labels = _grouped(self._spans, marks, self._vocabulary, self._prototype)
            groups = labels.groupby(labels).indices
            self._groups = {x: groups[x] for x in sorted(groups, key=lambda x: (len(x), x)) if x}
            names = self._verdicts.names(list(self._groups.values()), marks.notna())
            self._names, self._revision = names.set_axis(list(self._groups)), revision
        return self._groups

    def _known(self, label: str) -> str:
        """A type's number, from that or from its name."""
        if label in self._types:
            return label
        if label and len(named := self._names.index[self._names["name"] == label]) == 1:
            return named[0]
        raise unknown("type", label, self._types)

    def _rows(self, label: str) -> np.ndarray:
        return self._types[self._known(label)]

    def _own_name(self, label: str) -> str:
        return self._names["name"][label] if self._names["own"][label] else ""

    def _centre(self, rows: np.ndarray) -> np.ndarray:
        return self._points[rows].mean(axis=0, dtype=np.float32)

    def _ranked(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.linalg.norm(self._points[rows] - self._centre(rows), axis=1).argsort()]

    def _regroup(self, rows: np.ndarray, labels: Any) -> Changes:
        return self._verdicts.regroup(self.project.annotations.changes(), rows, labels)

    def _take_in_old_edits(self) -> None:
        for path, edited in format_1_edits(self.project):
            rows, theirs = coinciding(self._spans, edited, SAME_SOUND)
            with suppress(OSError, ProjectError):
                if len(rows):
                    labels = edited["label"].to_numpy()[theirs]
                    self._regroup(rows, labels).save("earlier edits of the units")
                    path.unlink()


def _grouped(
    spans: pd.DataFrame, marks: pd.Series, vocabulary: Vocabulary, prototype: np.ndarray
) -> pd.Series:
    """Each sound's type: the one that a person put it into, or else the one that was found.

    After new audio the types are found anew. A sound then joins the person's type that holds most
    sounds like it, and a found type whose number a person's type has gets another.
    """
    is_put = marks.fillna("") != ""
    taken = set(marks[is_put])
    found = spans["label"].astype(object)
    clashing = sorted(taken.intersection(found[marks.isna()]))
    fresh = dict(zip(clashing, _unused(taken.union(found)), strict=False))
    labels = marks.where(marks.notna(), found.map(lambda label: fresh.get(label, label)))
    if not taken:
        return labels
    votes = (spans["recording"].isin(spans["recording"][is_put]) & (labels != "")).to_numpy()
    renamed = vocabulary.renamed(prototype[votes], labels[votes].to_numpy(str))
    likely = pd.Series(renamed.labels[prototype], spans.index, object)
    return labels.mask(marks.isna() & likely.isin(taken), likely)


def _unused(used: set[str]) -> Iterator[str]:
    return (f"U{number}" for number in itertools.count(1) if f"U{number}" not in used)


def units(project: Project, *, min_count: int = MIN_COUNT) -> Units:
    """The types of `sl.find.units`, to hear, merge, split and name.

    Naming a type annotates its sounds. Every edit is a step of the project's history, and stays
    with its sounds when the types are found anew.

    Parameters
    ----------
    project : Project
        A learned project.
    min_count : int, default 5
        The fewest sounds that make a type.

    Returns
    -------
    Units
        A widget. Its `spans` are the units as they stand.

    Examples
    --------
    >>> sl.widgets.units(project).spans
    """
    selection(project)  # Refuses what is not a project.
    return Units(project, *project_units(project, min_count))
