"""Editing a project's annotations."""

from __future__ import annotations

from typing import Any

import pandas as pd

from ..._base.errors import InputError
from ..._base.progress import counted, say
from ...annotations import fields
from ...annotations.fields import FORMERLY, PERSON, TRUE_ORIGINS, UNLABELLED, SpansLike, as_labels
from . import conversion, journal, renaming, verdicts
from .changes import Changes, Ids, listed, stored
from .journal import EVENT, REVIEWED
from .queries import LabelNames, Queries


class Store(Queries):
    """Every edit is on disk when its call returns, and is one step for `undo`."""

    def changes(self) -> Changes:
        """Begin an edit of several parts, which is one step: `changes().delete(...).add(...)`."""
        return Changes(self._database, self._catalog, self._ontology)

    def add(self, spans: SpansLike, *, origin: str | None = None) -> list[int]:
        """Store spans, and give their ids. Further columns are kept as properties.

        A sound that already has the label keeps its id, and takes the new edges. A model's span
        is left out where a person has labelled, rejected or corrected that sound. The rows of one
        table count as different sounds even where they overlap, unless they are equal.

        Parameters
        ----------
        spans : DataFrame, dict or list of dicts
            Each needs `recording`, `start` and `end` in seconds, and may have `label`, `score`,
            `low` and `high` in hertz, `channel` and `origin`.
        origin : str, optional
            Who made them all: "person", "import" or a model's name. Spans that state none are a
            person's, unless they have scores other than 1: those are not truth until accepted.

        Returns
        -------
        list of int
            The id of each span that was not left out.
        """
        return self.changes().add(spans, origin=origin).save()

    def accept(self, spans: SpansLike) -> list[int]:
        """Make spans true, as a person's own, in place of any earlier verdict on them.

        A sound that already has the label keeps its annotation, edges and all.

        Parameters
        ----------
        spans : DataFrame, dict or list of dicts
            Labelled spans, such as detections. Their `origin` is kept as `proposed_by`.

        Returns
        -------
        list of int
            The id of each span's annotation.
        """
        return self.changes().accept(spans).save()

    def reject(self, spans: SpansLike) -> list[int]:
        """Record that spans are not their label, in place of any annotation that says they are.

        Only the same sound loses its label. An annotation inside a much longer span, or around a
        much shorter one, stays.

        Parameters
        ----------
        spans : DataFrame, dict or list of dicts
            The spans, each under the label that it is not.

        Returns
        -------
        list of int
            The id of each span's rejection.
        """
        return self.changes().reject(spans).save()

    def relabel(self, spans: SpansLike, label: str) -> list[int]:
        """Say that spans are `label`, and not the label that they have.

        This replaces any earlier verdict on them. Other labels of the same sound stay, and so does
        a former label of which the new one is a kind.

        Parameters
        ----------
        spans : DataFrame, dict or list of dicts
            The spans, under their former labels, which are kept as `relabelled_from`.
        label : str
            What they are.

        Returns
        -------
        list of int
            The id of each span's annotation.
        """
        return self.changes().relabel(spans, label).save()

    def mark_reviewed(
        self, recording: str, start: float, end: float | None, labels: LabelNames
    ) -> int:
        """State that in a stretch every event of `labels` is annotated, so the rest is not them.

        Parameters
        ----------
        recording : str
            The recording's name.
        start, end : float
            Seconds. An `end` of None is the recording's.
        labels : str or list of str
            The labels that the stretch was searched for.

        Returns
        -------
        int
            The region's id.
        """
        end = self._catalog.get(recording).duration if end is None else end
        region = self._rows({"recording": recording, "start": start, "end": end})
        rows = conversion.reviewed_rows(region, [] if labels is None else as_labels(labels), PERSON)
        with journal.step(self._database, f"mark {recording} reviewed") as step:
            return int(verdicts.add_reviewed(step, rows).iloc[0])

    def edit(self, id: int, /, **changes: Any) -> None:
        """Change the fields or properties of an annotation, a rejection or a reviewed region.

        A model's span whose label, times or band a person corrects becomes that person's. The
        result replaces whatever else said the same of that sound, or the opposite.

        Parameters
        ----------
        id : int
            From the `id` column.
        **changes : object
            New values by column, such as `end=2.5` or `note="far"`. None clears one.
        """
        with journal.step(self._database, f"edit {', '.join(changes)}") as step:
            old = stored(step, listed([id]))
            if old["kind"].iloc[0] == REVIEWED and not changes.keys() <= {"start", "end"}:
                raise InputError("Only the start and end of a reviewed region can be edited.")
            if fixed := changes.keys() & {"id", "path"}:
                raise InputError(f"An annotation's {fixed.pop()} cannot be edited.")
            span = conversion.as_spans(step.connection, old).iloc[0].to_dict()
            corrected = changes.keys() & {"start", "end", "label", "low", "high"}
            if corrected and span["origin"] not in TRUE_ORIGINS:
                span |= {"origin": PERSON, "proposed_by": span["origin"]}
            if "label" in changes and old["kind"].iloc[0] == EVENT:
                first = span.get(FORMERLY) or span["label"] or UNLABELLED
                span[FORMERLY] = None if first == fields.tidy(changes["label"]) else first
            new = self._rows(span | changes).set_axis(old.index)
            verdicts.displace(step, new.assign(id=old["id"], kind=old["kind"]), old)

    def delete(self, ids: Ids) -> None:
        """Remove annotations, rejections or reviewed regions.

        Parameters
        ----------
        ids : int, list of int or DataFrame
            Their ids, or rows of a table that has the `id` column.
        """
        self.changes().delete(ids).save()

    def rename(self, old: LabelNames, new: str) -> None:
        """Give one label, or several, a new name: in rejections and reviewed regions too.

        Where several labels become one, a rejection or a reviewed region counts for the new label
        only if it spoke of them all. Synonyms, and spellings that differ only in case or
        punctuation, count as one label. The ontology is not changed.

        Parameters
        ----------
        old : str or list of str
            Labels in use.
        new : str
            Their new name, which may be in use already.
        """
        labels, new, ontology = as_labels(old), fields.checked_label(new), self._ontology.current
        with journal.step(self._database, f"rename {', '.join(labels)} to {new}") as step:
            remark = renaming.rename(step, labels, new, ontology)
        if remark:
            say(remark)

    def merge(self, ids: Ids, *, label: str | None = None) -> int:
        """Join annotations of one recording into a span that covers them all.

        Parameters
        ----------
        ids : list of int or DataFrame
            Their ids, or rows of `table`.
        label : str, optional
            The label of the whole. It is needed if the parts have different ones.

        Returns
        -------
        int
            The id of the joined annotation, which is that of its earliest part.
        """
        wanted = listed(ids)
        with journal.step(self._database, f"merge {counted(len(wanted), 'span')}") as step:
            old = stored(step, wanted).sort_values("start")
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
            new = self._rows(span if label is None else span | {"label": label})
            verdicts.displace(step, new.assign(id=span["id"], kind=EVENT), old)
            return int(span["id"])

    def undo(self) -> str | None:
        """Take back the last edit, wherever it was made, also after a restart.

        Returns
        -------
        str or None
            What the edit was, or None if there is none.
        """
        return journal.undo(self._database, verdicts.clash)

    def redo(self) -> str | None:
        """Make the edit that was last undone again.

        Returns
        -------
        str or None
            What the edit was, or None if there is none.
        """
        return journal.redo(self._database, verdicts.clash)

    def _rows(self, spans: SpansLike) -> pd.DataFrame:
        return conversion.as_rows(self._catalog, spans)
