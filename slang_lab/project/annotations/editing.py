"""Editing a project's annotations."""

from __future__ import annotations

import json
from collections.abc import Iterable
from numbers import Integral
from typing import Any, TypeAlias

import pandas as pd

from ..._base.errors import InputError, unknown
from ..._base.progress import counted
from ...annotations import fields
from ...annotations.fields import PERSON, TRUE_ORIGINS, SpansLike, as_labels
from . import conversion, journal, verdicts
from .journal import EVENT, REJECTION, REVIEWED
from .queries import Labels, Queries

Ids: TypeAlias = int | Iterable[int] | pd.DataFrame


class Store(Queries):
    """Every edit is on disk when its call returns, and is one step for `undo`."""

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
        if (fields.as_text(table.reindex(columns=["label"])["label"]).str.strip() == "").any():
            raise InputError("Spans need a label to be accepted as: `spans.assign(label=...)`.")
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
        rows = conversion.reviewed_rows(region, [] if labels is None else as_labels(labels), PERSON)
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
            span = conversion.as_spans(step.connection, old).iloc[0].to_dict()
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
            parts = conversion.as_spans(step.connection, old)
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

    def _rows(self, spans: SpansLike) -> pd.DataFrame:
        table = fields.checked(fields.as_table(spans))
        return conversion.placed(table, conversion.recordings_of(self._catalog, table))


def _described(rows: pd.DataFrame) -> str:
    labels = rows["label"].unique()
    return counted(len(rows), "span") + (
        f" of {labels[0]}" if len(labels) == 1 and labels[0] else ""
    )


def _ids(ids: pd.Series) -> list[int]:
    return ids.dropna().astype(int).tolist()


def _listed(ids: Ids) -> list[Any]:
    if isinstance(ids, pd.DataFrame):
        if "id" not in ids:
            raise InputError("These spans have no `id` column, so they are not stored annotations.")
        ids = ids["id"]
    return list(ids) if isinstance(ids, Iterable) else [ids]


def _stored(step: journal.UndoStep, ids: list[Any]) -> pd.DataFrame:
    if wrong := [each for each in ids if not isinstance(each, Integral) or isinstance(each, bool)]:
        raise InputError(f"An annotation's id is a whole number, not {wrong[0]!r}.")
    rows = journal.with_ids(step.connection, [int(each) for each in ids])
    if missing := set(ids).difference(rows["id"]):
        raise InputError(f"There is no annotation {min(missing)}. It may have been deleted.")
    return rows
