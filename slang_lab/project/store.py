"""A project's annotations: events, rejections and reviewed regions, with their history."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import pandas as pd

from ..annotations import fields
from ..annotations.fields import PERSON, TRUE_ORIGINS, SpansLike, as_labels
from ..errors import InputError, unknown
from ..progress import counted
from . import journal, placing, verdicts
from .catalog import Catalog
from .database import Database
from .journal import EVENT, REJECTION, REVIEWED
from .meaning import StoredOntology

Labels = str | Iterable[str]
Ids = int | Iterable[int] | pd.DataFrame


class Store:
    """Every edit is on disk when its call returns, and is one step for `undo`."""

    def __init__(self, database: Database, catalog: Catalog, ontology: StoredOntology) -> None:
        self._database, self._catalog, self._ontology = database, catalog, ontology

    def __repr__(self) -> str:
        query = "SELECT kind, count(*) FROM annotation WHERE live GROUP BY kind"
        counts = dict(map(tuple, self._database.read(query)))
        nouns = {EVENT: "span", REJECTION: "rejection", REVIEWED: "reviewed region"}
        sizes = (counted(counts.get(kind, 0), noun) for kind, noun in nouns.items())
        return f"<Annotations: {', '.join(sizes)}>"

    def table(
        self,
        recording: str | None = None,
        start: float | None = None,
        end: float | None = None,
        *,
        label: Labels | None = None,
        origin: Labels | None = None,
    ) -> pd.DataFrame:
        """The annotations that share time with `start` to `end`, whole and in order.

        `label` also finds its synonyms and kinds. Properties come as further columns.
        """
        labels = None if label is None else self._ontology.expand(label)
        spans = self._spans(EVENT, recording, start, end, labels)
        return spans if origin is None else _only(spans, spans["origin"].isin(as_labels(origin)))

    def truth(
        self, recording: str | None = None, *, label: Labels | None = None, trust: Labels = ()
    ) -> pd.DataFrame:
        """What models may learn from: labels that a person made, imported or accepted.

        With `label`, its synonyms and kinds come under that name: a dog as "animal". `trust`
        names other origins to count as true.
        """
        spans = self.table(recording, label=label, origin=[*TRUE_ORIGINS, *as_labels(trust)])
        spans = _only(spans, spans["label"] != "")
        ontology = self._ontology.current
        return spans if label is None else _renamed(spans, label, ontology.expand)

    def rejections(
        self,
        recording: str | None = None,
        start: float | None = None,
        end: float | None = None,
        *,
        label: Labels | None = None,
    ) -> pd.DataFrame:
        """Spans that a person said are not their label. What is no "animal" is no "dog" either."""
        spans = self._spans(REJECTION, recording, start, end)
        return spans if label is None else _renamed(spans, label, self._ontology.current.broader)

    def reviewed(
        self,
        recording: str | None = None,
        start: float | None = None,
        end: float | None = None,
        *,
        label: str | None = None,
    ) -> pd.DataFrame:
        """The regions in which every event of their `labels`, a tuple, is annotated.

        `label` keeps those that list it, a synonym, or all of its kinds that are in use.
        """
        spans = self._spans(REVIEWED, recording, start, end)
        sets = {text: tuple(json.loads(text)) for text in spans["label"].unique()}
        regions = spans[["recording", "start", "end", "origin", "id"]].copy()
        regions.insert(
            3, "labels", pd.Series([sets[text] for text in spans["label"]], dtype=object)
        )
        if label is None:
            return regions
        ontology = self._ontology.current
        used = set(ontology.expand(label)).intersection(self._true_labels())
        needs = [set(ontology.synonyms(each)) for each in used or [label]]
        same = set(ontology.synonyms(label))
        good = [
            text
            for text, listed in sets.items()
            if same.intersection(listed) or all(need.intersection(listed) for need in needs)
        ]
        return _only(regions, spans["label"].isin(good))

    def labels(self) -> list[str]:
        """Every label in use, sorted."""
        query = "SELECT DISTINCT label FROM annotation WHERE live AND kind = ? ORDER BY label"
        return [label for (label,) in self._database.read(query, [EVENT])]

    def add(self, spans: SpansLike, *, origin: str | None = None) -> list[int]:
        """Store spans, and give their ids. Further columns are kept as properties.

        Spans without an origin are a person's, unless they have scores other than 1: then they
        are a model's, and not truth until accepted. One that is stored already keeps its id. A
        model's span that a person has rejected or corrected is left out.
        """
        rows = fields.with_origins(self._rows(spans))
        rows["origin"] = origin or rows["origin"]
        with journal.step(self._database, f"add {_described(rows)}") as step:
            return _ids(verdicts.add_events(step, rows))

    def accept(self, spans: SpansLike) -> list[int]:
        """Make spans true, as a person's own, in place of any stored proposal or rejection."""
        table = fields.as_table(spans)
        if "origin" in table:
            table["proposed_by"] = table["origin"].mask(table["origin"].isin(TRUE_ORIGINS))
        rows = self._rows(table).assign(origin=PERSON)
        with journal.step(self._database, f"accept {_described(rows)}") as step:
            return _ids(verdicts.add_events(step, rows))

    def reject(self, spans: SpansLike) -> list[int]:
        """Record that spans are not their label, in place of any annotation that says they are."""
        rows = self._rows(spans).assign(origin=PERSON)
        with journal.step(self._database, f"reject {_described(rows)}") as step:
            return _ids(verdicts.add_rejections(step, rows))

    def mark_reviewed(self, recording: str, start: float, end: float | None, labels: Labels) -> int:
        """State that from `start` to `end` every event of `labels` is annotated, so that the rest
        is known not to be them. An `end` of None is the recording's."""
        end = self._catalog.get(recording).duration if end is None else end
        region = self._rows({"recording": recording, "start": start, "end": end})
        rows = placing.reviewed_rows(region, [] if labels is None else as_labels(labels), PERSON)
        with journal.step(self._database, f"mark {recording} reviewed") as step:
            return _ids(verdicts.add_reviewed(step, rows))[0]

    def edit(self, id: int, /, **changes: Any) -> None:
        """Change fields or properties; None clears one. A model's span whose label, times or band
        a person corrects becomes that person's."""
        with journal.step(self._database, f"edit {', '.join(changes)}") as step:
            old = _stored(step, [id])
            if old["kind"].iloc[0] == REVIEWED and not changes.keys() <= {"start", "end"}:
                raise InputError("Only the start and end of a reviewed region can be edited.")
            if fixed := changes.keys() & {"id", "path"}:
                raise InputError(f"An annotation's {fixed.pop()} cannot be edited.")
            span = placing.as_spans(step.connection, old).iloc[0].to_dict()
            corrected = changes.keys() & {"start", "end", "label", "low", "high"}
            if corrected and span["origin"] not in TRUE_ORIGINS:
                span |= {"origin": PERSON, "proposed_by": span["origin"]}
            new = self._rows(span | changes).set_axis(old.index)
            step.replace(new.assign(id=old["id"], kind=old["kind"]))

    def delete(self, ids: Ids) -> None:
        """Remove annotations, rejections or reviewed regions, by id or as rows of their table."""
        wanted = _listed(ids)
        with journal.step(self._database, f"delete {counted(len(wanted), 'span')}") as step:
            step.remove(_stored(step, wanted))

    def rename(self, old: Labels, new: str) -> None:
        """Give one label, or several, a new name: in rejections and reviewed regions too."""
        labels, new = as_labels(old), fields.tidy(new)
        if not 0 < len(new) <= fields.LONGEST_LABEL or "\0" in new:
            raise InputError(f"A label is text of 1 to {fields.LONGEST_LABEL:,} characters.")
        with journal.step(self._database, f"rename {', '.join(labels)} to {new}") as step:
            found = [journal.of_kind(step.connection, kind, labels) for kind in (EVENT, REJECTION)]
            regions = journal.of_kind(step.connection, REVIEWED)
            sets = {text: set(json.loads(text)) for text in regions["label"].unique()}
            used = set().union(*sets.values(), *(rows["label"] for rows in found))
            if missing := [label for label in labels if label not in used]:
                raise unknown("label", missing[0], self.labels())
            for rows in found:
                step.replace(rows[rows["label"] != new].assign(label=new))
            for text, listed in sets.items():
                if listed & set(labels) - {new}:
                    renamed = json.dumps(sorted(listed - set(labels) | {new}))
                    step.replace(regions[regions["label"] == text].assign(label=renamed))

    def merge(self, ids: Ids, *, label: str | None = None) -> int:
        """Join annotations of one recording into a span that covers them all. Gives its id."""
        wanted = _listed(ids)
        with journal.step(self._database, f"merge {counted(len(wanted), 'span')}") as step:
            old = _stored(step, wanted).sort_values("start")
            if old["recording"].nunique() != 1 or (old["kind"] != EVENT).any():
                raise InputError("Only annotations of one recording can be merged.")
            if label is None and old["label"].nunique() > 1:
                raise InputError("These annotations have different labels. Choose with `label=`.")
            parts = placing.as_spans(step.connection, old)
            span = parts.bfill().iloc[0].to_dict() | {
                "end": old["end"].max(),
                "low": old["low"].min(skipna=False),
                "high": old["high"].max(skipna=False),
                "channel": old["channel"].iloc[0] if old["channel"].nunique(False) == 1 else None,
                "score": None,
                "origin": PERSON,
            }
            step.remove(old)
            new = self._rows(span if label is None else span | {"label": label})
            return int(step.insert(new.assign(id=span["id"], kind=EVENT))[0])

    def undo(self) -> str | None:
        """Take back the last edit, also after a restart. Says which, or None if there is none."""
        return journal.undo(self._database)

    def redo(self) -> str | None:
        """Make the edit that was last undone again. Says which, or None if there is none."""
        return journal.redo(self._database)

    def history(self) -> pd.DataFrame:
        """A row per edit, the oldest first, with its time in UTC."""
        types = {
            "time": "datetime64[s]",
            "action": str,
            "added": int,
            "removed": int,
            "undone": bool,
        }
        rows = self._database.read(f"SELECT {', '.join(types)} FROM step ORDER BY id")
        return pd.DataFrame(map(tuple, rows), columns=list(types)).astype(types)

    @property
    def revision(self) -> int:
        """A number that grows with every edit, undo and redo, in any process."""
        return self._database.read(journal.NEXT_TURN)[0][0]

    def _true_labels(self) -> list[str]:
        query = "SELECT DISTINCT label FROM annotation WHERE live AND kind = ? AND origin IN (?, ?)"
        return [label for (label,) in self._database.read(query, [EVENT, *TRUE_ORIGINS])]

    def _rows(self, spans: SpansLike) -> pd.DataFrame:
        table = fields.checked(fields.as_table(spans))
        return placing.placed(table, placing.recordings_of(self._catalog, table))

    def _spans(
        self,
        kind: str,
        recording: str | None,
        start: float | None,
        end: float | None,
        labels: list[str] | None = None,
    ) -> pd.DataFrame:
        first, last = _moment(start, -math.inf), _moment(end, math.inf)
        if last < first:
            raise InputError(f"The end, {end:g} s, comes before the start, {start:g} s.")
        ids = None if recording is None else [self._catalog.get(recording).id]
        with self._database.connect() as connection:
            if ids is None and start is None and end is None:
                rows = journal.of_kind(connection, kind, labels)
            else:
                ids = ids or [key for (key,) in connection.execute("SELECT id FROM recording")]
                windows = [(key, first, last) for key in ids]
                rows = journal.overlapping(connection, [kind], windows, labels)
            return placing.as_spans(connection, rows)


def _moment(seconds: float | None, default: float) -> float:
    if seconds is not None and (not isinstance(seconds, Real) or math.isnan(seconds)):
        raise InputError(f"A time is a number of seconds, not {seconds!r}.")
    limit = 2 * fields.LATEST_SECOND
    return min(max(default if seconds is None else float(seconds), -limit), limit)


def _only(spans: pd.DataFrame, wanted: pd.Series) -> pd.DataFrame:
    return spans[wanted].reset_index(drop=True)


def _renamed(spans: pd.DataFrame, labels: Labels, members: Any) -> pd.DataFrame:
    """Each span under every one of `labels` that has its label among its `members`."""
    parts = [
        spans[spans["label"].isin(members(label))].assign(label=label)
        for label in as_labels(labels)
    ]
    return pd.concat(parts or [spans[:0]]).sort_index(kind="stable").reset_index(drop=True)


def _described(rows: pd.DataFrame) -> str:
    labels = rows["label"].unique()
    return counted(len(rows), "span") + (f" of {labels[0]}" if len(labels) == 1 else "")


def _ids(ids: pd.Series) -> list[int]:
    return ids.dropna().astype(int).tolist()


def _listed(ids: Ids) -> list[Any]:
    if isinstance(ids, pd.DataFrame):
        if "id" not in ids:
            raise InputError("These spans have no `id` column, so they are not stored annotations.")
        ids = ids["id"]
    return list(ids) if isinstance(ids, Iterable) else [ids]


def _stored(step: journal.Step, ids: list[Any]) -> pd.DataFrame:
    if wrong := [each for each in ids if not isinstance(each, Integral) or isinstance(each, bool)]:
        raise InputError(f"An annotation's id is a whole number, not {wrong[0]!r}.")
    rows = journal.with_ids(step.connection, [int(each) for each in ids])
    if missing := set(ids).difference(rows["id"]):
        raise InputError(f"There is no annotation {min(missing)}. It may have been deleted.")
    return rows
