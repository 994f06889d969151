"""The unit types of a project, to hear, merge, split and name."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import traitlets

from ... import spans as span_tables
from ..._base.errors import InputError, ProjectError, unknown
from ..._base.files import written_atomically
from ...algorithms.units import UNKNOWN, Transcript, Vocabulary, halves
from ...annotations.fields import tidy
from ...plot._hear import hear
from ...project import Project
from ...project.units import MIN_COUNT, project_units
from .._base.view import answers, saves
from .._parts.verdicts import Verdicts
from .._parts.view import SHOWN, PartsView, checked, clocks, offered_labels
from .._selection import selection

PAGE = 8


class Units(PartsView):
    """See `units`."""

    folder = "_units"
    edition = traitlets.Int().tag(sync=True)

    def __init__(self, project: Project, vocabulary: Vocabulary, transcript: Transcript) -> None:
        table = transcript.table(vocabulary)
        known = (table["label"] != UNKNOWN).to_numpy()
        spans = checked(project, table[known])
        self._spans = spans.assign(clock=clocks(project, spans), row=spans.index)
        self._points = transcript.points[known]
        # Types are numbered anew as audio is added, so a sound is known again only by its time.
        self._verdicts = Verdicts(project, spans.assign(label="", score=np.nan))
        given = self._verdicts.state["given"]
        labels = _grouped(spans, given, vocabulary, transcript.prototype[known])
        groups = labels.groupby(labels).indices
        self._types: dict[str, np.ndarray] = dict(
            sorted(groups.items(), key=lambda item: (-len(item[1]), len(item[0]), item[0]))
        )
        self._unedited = self._types
        self._used = {*groups, *spans["label"]}
        self._history: list[dict[str, np.ndarray] | None] = []
        """The types before each edit, or None for a naming."""
        # Rows mean the same only among the same units, so the file is named after those.
        found = transcript.boxes[known].tobytes() + vocabulary.labels.tobytes()
        digest = hashlib.sha256(found).hexdigest()[:16]
        self._file = project.version.folder / f"unit-edits-1-{digest}.json"
        with suppress(OSError, ValueError):
            edited = json.loads(self._file.read_bytes())
            self._history.append(self._types)
            self._types = {label: np.array(rows) for label, rows in edited.items()}
            self._used |= set(edited)
        super().__init__(project)

    @property
    def spans(self) -> pd.DataFrame:
        """The units as they stand, each labelled with its type's name if that has one."""
        with self._lock:
            labels = np.full(len(self._spans), "", object)
            for label, (name, _) in self._names().items():
                labels[self._types[label]] = name or label
        table = self._spans[[*span_tables.COLUMNS, "low", "high"]].assign(label=labels)
        return table[labels != ""].astype({"label": str}).reset_index(drop=True)

    @answers
    def merge(self, label: str, other: str) -> None:
        """Make type `other` a part of type `label`."""
        with self._lock:
            if label == other:
                raise InputError("Choose another type to merge with.")
            rows = np.union1d(self._rows(label), self._rows(other))
            self._change({label: {label: rows}, other: {}})

    @answers
    def split(self, label: str) -> str:
        """Divide a type in two by the shapes of its sounds. Gives the smaller part's label."""
        with self._lock:
            rows = self._rows(label)
            second = halves(self._points[rows].astype(np.float32))
            if not second.any():
                raise InputError(f"The sounds of {label} do not differ, so it cannot be split.")
            fresh = (f"U{number}" for number in range(1, len(self._used) + 2))
            new = next(each for each in fresh if each not in self._used)
            self._used.add(new)
            self._change({label: {label: rows[~second], new: rows[second]}})
            return new

    @saves
    def name(self, label: str, name: str) -> int:
        """Annotate every sound of a type as `name`, in place of an earlier name. Gives how many."""
        with self._lock:
            rows = self._rows(label)
            self._verdicts.relabel(rows, tidy(name), deny=False)
            self._history.append(None)
            self.edition += 1
            return len(rows)

    @answers
    def leave_out(self, label: str, row: int) -> None:
        rows = np.setdiff1d(self._rows(label), [row])
        if not len(rows):
            raise InputError("A type keeps at least one sound.")
        self._change({label: {label: rows}})

    @saves
    def undo(self) -> bool:
        """Take back the last edit made here. A naming stays once anything else has annotated."""
        with self._lock:
            if not self._history:
                return False
            if (before := self._history.pop()) is None:
                done = bool(self._verdicts.undo())
            else:
                self._keep(before)
                done = True
            self.edition += 1
            return done

    @answers
    def types(self) -> dict[str, Any]:
        seconds = (self._spans["end"] - self._spans["start"]).to_numpy()
        typical = self._spans.iloc[[self._ranked(label)[0] for label in self._types]]
        listed = [
            {
                "label": label,
                "name": name,
                "named": named,
                "count": len(self._types[label]),
                "duration": np.median(seconds[self._types[label]]),
                "typical": span,
            }
            for (label, (name, named)), span in zip(
                self._names().items(), typical[[*SHOWN, "row"]].to_dict("records"), strict=True
            )
        ]
        return {"types": listed, "labels": offered_labels(self.project)}

    @answers
    def examples(self, label: str, page: int = 0) -> dict[str, Any]:
        """Each page runs from typical sounds to doubtful ones. `near` ranks the other types."""
        rows, centre = self._ranked(label), self._centre(label)
        pages = -(-len(rows) // PAGE)
        others = [each for each in self._types if each != label]
        return {
            "spans": self._spans.iloc[rows[page % pages :: pages]][[*SHOWN, "clock", "row"]],
            "page": page % pages,
            "pages": pages,
            "near": sorted(others, key=lambda each: np.linalg.norm(self._centre(each) - centre)),
        }

    @answers
    def type_sound(self, label: str, rate: int, speed: float | None = None) -> dict[str, Any]:
        return self.play(hear(self.project, self._spans.iloc[self._ranked(label)]), rate, speed)

    def _rows(self, label: str) -> np.ndarray:
        if label not in self._types:
            raise unknown("type", label, self._types)
        return self._types[label]

    def _centre(self, label: str) -> np.ndarray:
        return self._points[self._rows(label)].mean(axis=0, dtype=np.float32)

    def _ranked(self, label: str) -> np.ndarray:
        rows = self._rows(label)
        return rows[np.linalg.norm(self._points[rows] - self._centre(label), axis=1).argsort()]

    def _names(self) -> dict[str, tuple[str, int]]:
        """Each type's commonest name, and how many of its sounds are annotated with it."""
        codes, names = pd.factorize(self._verdicts.state["given"])
        names, found = np.array(names, object), {}
        for label, rows in self._types.items():
            counts = np.bincount(codes[rows], minlength=len(names)) * (names != "")
            found[label] = (names[counts.argmax()], int(counts.max())) if counts.any() else ("", 0)
        return found

    def _change(self, replacements: dict[str, dict[str, np.ndarray]]) -> None:
        """Put other types in the places of some, and leave the rest in their order."""
        before = self._types
        self._keep(
            {
                new: rows
                for label, kept in before.items()
                for new, rows in replacements.get(label, {label: kept}).items()
            }
        )
        self._history.append(before)
        self.edition += 1

    def _keep(self, types: dict[str, np.ndarray]) -> None:
        """Take these types, once they are stored for the next view."""
        try:
            if types is self._unedited:
                self._file.unlink(missing_ok=True)
            else:
                with written_atomically(self._file) as file:
                    file.write(json.dumps({x: rows.tolist() for x, rows in types.items()}).encode())
        except OSError as error:
            raise ProjectError(f"The edit cannot be saved: {error}.") from error
        self._types = types


def _grouped(
    spans: pd.DataFrame, given: pd.Series, vocabulary: Vocabulary, prototype: np.ndarray
) -> pd.Series:
    """Each sound's name, or else its type. A recording with no names borrows the others'."""
    named = given != ""
    labels = given.where(named, spans["label"])
    if not named.any():
        return labels
    seen = spans["recording"].isin(spans["recording"][named]).to_numpy()
    renamed = vocabulary.renamed(prototype[seen], labels[seen].to_numpy(str))
    likely = pd.Series(renamed.labels[prototype], spans.index)
    return labels.mask(~seen & likely.isin(given[named]), likely)


def units(project: Project, *, min_count: int = MIN_COUNT) -> Units:
    """The types of `sl.find.units`, to hear, merge, split and name. Naming makes annotations.

    Other edits are kept for the next view, until audio is added or the project learns anew.

    >>> view = sl.widgets.units(project)
    >>> sl.Grammar().fit(project, view.spans)
    """
    selection(project)  # Refuses what is not a project.
    return Units(project, *project_units(project, min_count))
