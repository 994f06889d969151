"""Asking a project for its annotations: events, rejections and reviewed regions."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable

import pandas as pd

from ..._base import checks
from ..._base.errors import InputError
from ..._base.progress import counted
from ...annotations import fields
from ...annotations.fields import TRUE_ORIGINS, SpansLike, as_labels
from ...annotations.runs import AnalysisRun, runs_of
from ..catalog import Catalog
from ..database import Database
from . import conversion, journal, lookup, searches
from .journal import EVENT, REJECTION, REVIEWED
from .ontology import StoredOntology

LabelNames = str | Iterable[str]


class Queries:
    """Each call reads the database, so it sees the edits of every process."""

    def __init__(self, database: Database, catalog: Catalog, ontology: StoredOntology) -> None:
        self._database, self._catalog, self._ontology = database, catalog, ontology
        self._by_age: list[str] = []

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
        label: LabelNames | None = None,
        origin: LabelNames | None = None,
    ) -> pd.DataFrame:
        """The annotations, whole and in order of time.

        Parameters
        ----------
        recording : str, optional
            Only this recording. By default all.
        start, end : float, optional
            Seconds. Only what shares time with this stretch.
        label : str or list of str, optional
            Only these labels, with their synonyms and kinds.
        origin : str or list of str, optional
            Only these origins: "person", "import" or a model's name.

        Returns
        -------
        DataFrame
            Spans with `recording`, `start`, `end`, `label`, `score`, `low`, `high`, `channel`,
            `origin` and `id`, and a column for each property.
        """
        labels = None if label is None else self._ontology.expand(label)
        spans = self._spans(EVENT, recording, start, end, labels)
        return spans if origin is None else _only(spans, spans["origin"].isin(as_labels(origin)))

    def truth(
        self,
        recording: str | None = None,
        *,
        label: LabelNames | None = None,
        trust: LabelNames = (),
    ) -> pd.DataFrame:
        """What models may learn from: labels that a person made, imported or accepted.

        Parameters
        ----------
        recording : str, optional
            Only this recording. By default all.
        label : str or list of str, optional
            Only these labels. Their synonyms and kinds come under their name: a dog as "animal".
        trust : str or list of str, optional
            Other origins to count as true, such as "BirdNET".

        Returns
        -------
        DataFrame
            The columns of `table`.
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
        label: LabelNames | None = None,
    ) -> pd.DataFrame:
        """Spans that a person said are not their label.

        Parameters
        ----------
        recording : str, optional
            Only this recording. By default all.
        start, end : float, optional
            Seconds. Only what shares time with this stretch.
        label : str or list of str, optional
            Only what is known not to be these labels. What is no "animal" is no "dog" either.

        Returns
        -------
        DataFrame
            The columns of `table`.
        """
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
        """The regions in which every event of certain labels is annotated.

        Parameters
        ----------
        recording : str, optional
            Only this recording. By default all.
        start, end : float, optional
            Seconds. Only what shares time with this stretch.
        label : str, optional
            Only regions that list this label, a synonym, or all of its kinds that are in use.

        Returns
        -------
        DataFrame
            `recording`, `start`, `end`, `labels` as a tuple, `origin` and `id`.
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
        """Every label in use.

        Returns
        -------
        list of str
            In alphabetical order.
        """
        with self._database.connect() as connection:
            return journal.labels(connection)

    def labels_by_age(self) -> list[str]:
        """The labels in use, the oldest first. Keys and colours keep to this order."""
        labels = set(self.labels())
        if labels != set(self._by_age):  # The query reads the whole history.
            query = "SELECT label FROM annotation WHERE kind = ? GROUP BY label ORDER BY min(id)"
            self._by_age = [it for (it,) in self._database.read(query, [EVENT]) if it in labels]
        return [each for each in self._by_age if each]

    def said_of(self, spans: pd.DataFrame) -> pd.DataFrame:
        """The true annotations, rejections and groupings on the sound of each checked span.

        Those that fit best come first. `span` is its position, `kind` says which of the three a row
        is, `former` is the label that it replaced, and `dragged` whether its edges were moved.
        """
        rows = conversion.located(self._catalog, spans.reset_index(drop=True))
        with self._database.connect() as connection:
            return lookup.said_of(connection, rows)

    def runs(self, spans: SpansLike | None = None) -> list[AnalysisRun]:
        """The runs of models that gave `spans`, or the stored detections, with the project's names
        for the recordings that each has heard."""
        runs = [searches.renamed(self._catalog, run) for run in runs_of(spans)]
        if spans is None or (isinstance(spans, pd.DataFrame) and "id" in spans):
            with self._database.connect() as connection:
                runs += searches.stored_runs(connection)
        return runs

    def history(self) -> pd.DataFrame:
        """The edits so far, the oldest first.

        Returns
        -------
        DataFrame
            A row per step: its `time` in UTC, its `action`, how many rows it `added` and `removed`,
            and whether it is `undone`.
        """
        types = {
            "time": "datetime64[s]",
            "action": str,
            "added": int,
            "removed": int,
            "undone": bool,
        }
        query = f"SELECT {', '.join(types)} FROM step WHERE added + removed ORDER BY id"
        rows = self._database.read(query)
        return pd.DataFrame(map(tuple, rows), columns=list(types)).astype(types)

    @property
    def revision(self) -> int:
        """A number that grows with every edit, undo and redo, in any process."""
        return self._database.read(journal.NEXT_TURN)[0][0]

    def _true_labels(self) -> list[str]:
        query = "SELECT DISTINCT label FROM annotation WHERE live AND kind = ? AND origin IN (?, ?)"
        return [label for (label,) in self._database.read(query, [EVENT, *TRUE_ORIGINS])]

    def _spans(
        self,
        kind: str,
        recording: str | None,
        start: float | None,
        end: float | None,
        labels: list[str] | None = None,
    ) -> pd.DataFrame:
        first, last = _moment("start", start, -math.inf), _moment("end", end, math.inf)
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
            return conversion.as_spans(connection, rows)


def _moment(name: str, seconds: float | None, default: float) -> float:
    given = default if seconds is None else checks.seconds(name, seconds, -math.inf, endless=True)
    return min(max(given, -2 * fields.LATEST_SECOND), 2 * fields.LATEST_SECOND)


def _only(spans: pd.DataFrame, wanted: pd.Series) -> pd.DataFrame:
    return spans[wanted].reset_index(drop=True)


def _renamed(
    spans: pd.DataFrame, labels: LabelNames, members: Callable[[str], list[str]]
) -> pd.DataFrame:
    """Each span under every one of `labels` that has its label among its `members`."""
    parts = [
        spans[spans["label"].isin(members(label))].assign(label=label)
        for label in as_labels(labels)
    ]
    return pd.concat(parts or [spans[:0]]).sort_index(kind="stable").reset_index(drop=True)
