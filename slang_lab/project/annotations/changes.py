"""Several changes to the annotations that are saved as one step, as a gesture in a view is."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, Self, TypeAlias

import pandas as pd

from ..._base.errors import InputError
from ..._base.progress import counted
from ...annotations import fields
from ...annotations.fields import FORMERLY, PERSON, TRUE_ORIGINS, UNLABELLED, SpansLike
from ...annotations.runs import runs_of
from ...spans import SOURCE_COLUMNS
from ..catalog import Catalog
from ..database import Database
from . import conversion, journal, searches, verdicts
from .journal import UndoStep
from .ontology import StoredOntology

Ids: TypeAlias = int | Iterable[int] | pd.DataFrame


class Changes:
    """Each method checks its input and returns the same object. Only `save` writes.

    The methods of `Annotations` that have these names describe them.
    """

    def __init__(self, database: Database, catalog: Catalog, ontology: StoredOntology) -> None:
        self._database, self._catalog, self._ontology = database, catalog, ontology
        self._changes: list[Callable[[UndoStep], Any]] = []
        self._action = ""

    def save(self, action: str | None = None) -> list[int]:
        """Make all the changes or none. Gives the ids of the spans that the last one stored.

        `action` is what the history calls the step. By default that describes the last change.
        """
        ids = None
        with journal.step(self._database, action or self._action) as step:
            for change in self._changes:
                ids = change(step)
        return [] if ids is None else ids.dropna().astype(int).tolist()

    def add(self, spans: SpansLike, *, origin: str | None = None) -> Self:
        rows = fields.with_origins(conversion.as_rows(self._catalog, spans))
        rows["origin"] = str(origin) if origin else rows["origin"]
        one_list = pd.Series(0, rows.index)
        runs = [run._replace(origin=str(origin or run.origin)) for run in runs_of(spans)]
        if heard := [
            searches.rows_of(self._catalog, run) for run in runs if run.origin not in TRUE_ORIGINS
        ]:
            self._changes.append(lambda step: searches.note(step, heard))
        return self._then(
            f"add {described(rows)}",
            lambda step: verdicts.add_events(step, rows, lists=one_list, redraw=True),
        )

    def accept(self, spans: SpansLike, *, redraw: bool = False) -> Self:
        """With `redraw`, an annotation that the sound has already takes the span's edges."""
        table = _credited(spans)
        if (table["label"] == "").any():
            raise InputError("Spans need a label to be accepted as: `spans.assign(label=...)`.")
        rows = conversion.as_rows(self._catalog, table)
        none = pd.Series(False, rows.index)
        return self._then(
            f"accept {described(rows)}",
            lambda step: verdicts.give(step, rows, rows["label"], none, redraw=redraw),
        )

    def relabel(
        self,
        spans: SpansLike,
        label: str,
        *,
        deny: bool = True,
        redraw: bool = False,
        instead_of: str = "",
    ) -> Self:
        """Without `deny`, a former label is rejected only if it is in use: not "U3", say.

        The label `instead_of` is replaced too, but not rejected.
        """
        table, label = _credited(spans), fields.checked_label(label)
        former = table["label"]
        changed = former != label
        table[FORMERLY] = former.replace("", UNLABELLED).where(changed)
        table = table.assign(label=label, score=table["score"].mask(changed))
        rows = conversion.as_rows(self._catalog, table)
        # To call a "bird" a "wren" does not say that it is no bird.
        denied = ~former.isin(["", *self._ontology.broader(label)])
        if not deny:
            with self._database.connect() as connection:
                denied &= former.isin(journal.labels(connection))
        return self._then(
            f"label {counted(len(rows), 'span')} as {label}",
            lambda step: verdicts.give(
                step, rows, former, denied, redraw=redraw, instead_of=instead_of
            ),
        )

    def reject(self, spans: SpansLike) -> Self:
        rows = conversion.as_rows(self._catalog, spans).assign(origin=PERSON)
        return self._then(
            f"reject {described(rows)}", lambda step: verdicts.add_rejections(step, rows)
        )

    def delete(self, ids: Ids) -> Self:
        wanted = listed(ids)
        return self._then(
            f"delete {counted(len(wanted), 'span')}", lambda step: step.remove(stored(step, wanted))
        )

    def regroup(self, spans: pd.DataFrame, grouping: str, *, forget: bool = False) -> Self:
        """Note that, in a `grouping` such as the units, each sound belongs to the group `label`,
        or with an empty label to none. `forget` drops such notes. `said_of` reads them."""
        table = spans.filter([*fields.FIELDS, *SOURCE_COLUMNS])
        rows = conversion.as_rows(self._catalog, table.assign(origin=grouping))
        return self._then(
            f"regroup {counted(len(rows), 'sound')}",
            lambda step: verdicts.regroup(step, rows, forget=forget),
        )

    def _then(self, action: str, change: Callable[[UndoStep], Any]) -> Self:
        self._action = action
        self._changes.append(change)
        return self


def described(rows: pd.DataFrame) -> str:
    labels = rows["label"].unique()
    return counted(len(rows), "span") + (
        f" of {labels[0]}" if len(labels) == 1 and labels[0] else ""
    )


def listed(ids: Ids) -> list[int]:
    if isinstance(ids, pd.DataFrame):
        if "id" not in ids:
            raise InputError("These spans have no `id` column, so they are not stored annotations.")
        ids = ids["id"]
    given = list(ids) if isinstance(ids, Iterable) else [ids]
    if wrong := [x for x in given if not isinstance(x, Integral) or isinstance(x, bool)]:
        raise InputError(f"An annotation's id is a whole number, not {wrong[0]!r}.")
    return [int(each) for each in given]


def stored(step: UndoStep, ids: list[int]) -> pd.DataFrame:
    rows = journal.with_ids(step.connection, ids)
    if missing := set(ids).difference(rows["id"]):
        raise InputError(f"There is no annotation {min(missing)}. It may have been deleted.")
    return rows


def _credited(spans: SpansLike) -> pd.DataFrame:
    """Checked spans as a person's own, with the model that proposed each."""
    table = fields.checked(fields.as_table(spans))
    if (by_model := ~table["origin"].isin(["", *TRUE_ORIGINS])).any():
        table["proposed_by"] = table["origin"].where(by_model, table.get("proposed_by"))
    return table.assign(origin=PERSON)
