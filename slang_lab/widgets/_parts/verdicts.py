"""What a person has said of each of some spans. The project's annotations are the only record."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..._base.errors import InputError
from ...annotations.fields import TRUE_ORIGINS, tidy
from ...annotations.sameness import same_sound
from ...audio.locations import place
from ...project import Project
from ...spans.algebra import times

ACCEPTED, REJECTED, RELABELLED = "accepted", "rejected", "relabelled"
FORMERLY = "relabelled_from"
UNLABELLED = "(no label)"
PLACE = ("start", "end", "low", "high")


class Edits:
    """A view's own edits. One may be several steps of the store, and `undo` takes all back."""

    def __init__(self, project: Project) -> None:
        self._store = project.annotations
        self._done: list[tuple[int, Any]] = []
        self._revision: int | None = None

    def interrupted(self) -> bool:
        """Whether anything else has edited the annotations since the last call or edit."""
        before, self._revision = self._revision, self._store.revision
        if before != self._revision:
            self._done.clear()  # The store would undo the other's edit in place of this view's.
        return before != self._revision

    @contextmanager
    def together(self, about: Any) -> Iterator[Callable[..., None]]:
        """Gives `do(method, spans)`. If one step fails, those before it are taken back."""
        self.interrupted()
        steps = 0

        def do(edit: Callable[[Any], Any], spans: Any) -> None:
            nonlocal steps
            if len(spans):
                before = self._store.revision
                edit(spans)
                steps += self._store.revision != before

        try:
            yield do
        except Exception:
            self._take_back(steps)
            raise
        self._revision = self._store.revision
        self._done.append((steps, about))

    def undo(self) -> Any:
        """What the edit was `about`, or None if there is none to take back."""
        self.interrupted()
        if not self._done:
            return None
        steps, about = self._done.pop()
        self._take_back(steps)
        return about

    def _take_back(self, steps: int) -> None:
        for _ in range(steps):
            self._store.undo()
        self._revision = self._store.revision


class Verdicts:
    """`spans` come from `parts.checked`, and are addressed by their rows."""

    def __init__(self, project: Project, spans: pd.DataFrame) -> None:
        self.project, self.spans = project, spans
        self._edits = Edits(project)
        self._state = _blank(spans)

    @property
    def state(self) -> pd.DataFrame:
        """Each span's `verdict`, which may be empty, and the label it was `given` in its place."""
        self._catch_up()
        return self._state[["verdict", "given"]]

    def extend(self, spans: pd.DataFrame) -> None:
        """Take a longer table that begins with the same spans. Verdicts can still be undone."""
        self.spans, self._state = spans, self._read(spans)

    def accept(self, rows: ArrayLike) -> None:
        with self._judging(rows) as (do, spans):
            if (spans["label"] == "").any():
                raise InputError("A span with no label needs one. Press Enter and type it.")
            do(self.project.annotations.accept, spans)

    def reject(self, rows: ArrayLike) -> None:
        with self._judging(rows) as (do, spans):
            do(self.project.annotations.reject, spans)

    def relabel(self, rows: ArrayLike, label: str, *, deny: bool) -> None:
        """A former label is rejected if it is in use, or with `deny` in any case."""
        store, ontology = self.project.annotations, self.project.ontology
        if not (label := tidy(label)):
            raise InputError("A label cannot be empty.")
        with self._judging(rows) as (do, spans):
            former = spans["label"]
            changed = former != label
            # To call a "bird" a "wren" does not say that it is no bird.
            kept = ["", label, *ontology.broader(label), *ontology.synonyms(label)]
            denied = ~former.isin(kept) & (former.isin(store.labels()) | deny)
            renamed = {FORMERLY: former.replace("", UNLABELLED).where(changed)}
            do(
                store.accept,
                spans.assign(label=label, score=spans["score"].mask(changed), **renamed),
            )
            do(store.reject, spans[denied])

    def undo(self) -> list[int]:
        """Take back the last verdict that was given here, and say on which rows."""
        self._catch_up()
        rows = self._edits.undo()
        if rows is None:
            return []
        self._read_near(rows)
        return rows.tolist()

    @contextmanager
    def _judging(self, rows: ArrayLike) -> Iterator[tuple[Callable[..., None], pd.DataFrame]]:
        """A new verdict takes the place of the stored one, and of any label that this gave."""
        rows = np.atleast_1d(rows)
        self._catch_up()
        state = self._state.iloc[rows]
        spans = self.spans.iloc[rows].drop(columns=FORMERLY, errors="ignore")
        places = {name: spans[name].where(state["verdict"] == "", state[name]) for name in PLACE}
        with self._edits.together(rows) as do:
            do(self.project.annotations.delete, state["id"].dropna().astype(int).unique().tolist())
            yield do, spans.assign(**places)
        self._read_near(rows)

    def _catch_up(self) -> None:
        if self._edits.interrupted():
            self._state = self._read(self.spans)

    def _read_near(self, rows: np.ndarray) -> None:
        """One verdict reads only the annotations at its own time, however many are stored."""
        spans, span = self.spans, self.spans.iloc[rows[0]]
        if len(rows) > 1 or (spans["path"] != "").any():
            self._state = self._read(spans)
            return
        reach = span["end"] - span["start"] + 1
        start, end = span["start"] - reach, span["end"] + reach
        near = spans[(spans["start"] <= end) & (spans["end"] >= start)]
        near = near[near["recording"] == span["recording"]]
        same = near.index[(near["start"] == span["start"]) & (near["end"] == span["end"])]
        self._state.loc[same] = self._read(near, span["recording"], start, end).loc[same]

    def _read(self, spans: pd.DataFrame, *window: Any) -> pd.DataFrame:
        store, spans, state = self.project.annotations, self._as_stored(spans), _blank(spans)
        events = store.table(*window, origin=TRUE_ORIGINS)
        kinds = {REJECTED: store.rejections(*window), ACCEPTED: events}
        if FORMERLY in events:
            renamed = events.dropna(subset=FORMERLY)
            former = renamed[FORMERLY].astype(str).replace(UNLABELLED, "")
            kinds[RELABELLED] = renamed.assign(given=renamed["label"], label=former)
        for verdict, stored in kinds.items():
            found = _same_events(spans, stored).assign(verdict=verdict)
            columns = ["verdict", *PLACE, *(["given", "id"] if verdict == RELABELLED else [])]
            state.loc[found.index, columns] = found[columns]
        return state

    def _as_stored(self, spans: pd.DataFrame) -> pd.DataFrame:
        """Spans under the project's names for their files, and cut at those files' ends."""
        names, catalog = spans["recording"], self.project.catalog
        is_outside = spans["path"] != ""
        recordings = (
            catalog.all() if len(spans) > 9 or is_outside.any() else map(catalog.get, names)
        )
        by_name = {each.name: each for each in recordings}
        if is_outside.any():
            at = {place(each).resolve(): r.name for r in by_name.values() for each in r.places}
            paths = spans["path"][is_outside].unique()
            adopted = {path: at.get(place(path).resolve(), "") for path in paths}
            names = names.mask(is_outside, spans["path"].map(adopted))
        lengths = names.map({name: each.duration for name, each in by_name.items()}).astype(float)
        return spans.assign(recording=names, end=np.fmin(spans["end"], lengths))


def _blank(spans: pd.DataFrame) -> pd.DataFrame:
    """`id` is that of the annotation with the `given` label. `PLACE` is where the verdict lies."""
    unknown = dict.fromkeys(("id", *PLACE), np.nan)
    return pd.DataFrame({"verdict": "", "given": "", **unknown}, spans.index)


def _same_events(spans: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """The stored rows that are the same events as spans, indexed like those.

    A detection need not have its annotation's very edges. Where spans overlap each other, a stored
    row belongs only to the one that it fits best.
    """
    ours, theirs = same_sound(spans, stored, by=["recording", "label"])
    misfits = pd.Series(np.abs(times(spans)[ours] - times(stored)[theirs]).sum(axis=1))
    best = misfits[misfits == misfits.groupby(theirs).transform("min")]
    pairs = best.groupby(ours[best.index]).idxmin().to_numpy(int)
    return stored.iloc[theirs[pairs]].set_axis(spans.index[ours[pairs]])
