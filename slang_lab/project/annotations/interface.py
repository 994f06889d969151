"""`project.annotations`: the store, with label files and the calculus."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd

from ..._base import checks
from ..._base.errors import SlangWarning, unknown
from ...annotations import calculus, derivation, fields, formats
from ...annotations.fields import TRUE_ORIGINS, SpansLike
from ...audio import Paths
from ...snips import Snips
from ..catalog import Catalog
from ..database import Database
from . import aggregates, importing
from .editing import Store
from .exporting import Exporter
from .file_names import Names
from .importing import Complete
from .ontology import StoredOntology
from .queries import Labels


class Annotations(Store):
    """Where a method takes `spans`, any table of spans will do.

    >>> project.annotations.read("dawn.txt", recording="dawn.wav", complete=True)
    >>> project.annotations.table(label="animal")
    >>> project.annotations.write("labels.csv")
    """

    def __init__(
        self,
        database: Database,
        catalog: Catalog,
        ontology: StoredOntology,
        snips: Callable[[str], Snips],
    ) -> None:
        super().__init__(database, catalog, ontology)
        self._snips = snips

    def read(
        self,
        path: Paths,
        *,
        recording: str | None = None,
        complete: Complete = False,
        label: str | None = None,
        origin: str | None = None,
        replace: bool | None = None,
        columns: Mapping[str, str | None] | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        time_of_day: bool | None = None,
        by_name: bool = False,
    ) -> None:
        """Import a label file, a folder of them or a list: all of it, or nothing.

        `recording` and `label` serve rows that give none. `complete=True` says that, for the labels
        in the files, every event in their recordings is listed; a list says it for those labels.
        `replace` drops what files of the same name gave before. The rest settle an ambiguous file,
        and the error that refuses one says which to give.
        """
        hints = formats.Hints(columns or {}, decimal, encoding, sheet, time_of_day)
        names = Names(self._catalog.all(), by_name=by_name)
        batch = importing.read_files(path, names, recording, label, hints, self._database.folder)
        importing.store(self._database, batch, complete, origin, replace)

    def read_folders(self, *, level: int = 1, complete: Complete = False) -> None:
        """Label each recording, whole, with the name of its folder, or of one `level` up."""
        level = checks.whole("level", level, 1)
        batch = importing.from_folders(self._database.folder, self._catalog.all(), level)
        importing.store(self._database, batch, complete, None, None)

    def write(
        self,
        path: str | os.PathLike[str],
        spans: SpansLike | None = None,
        *,
        format: str | None = None,
        recording: str | None = None,
        label: Labels | None = None,
        origin: Labels | None = None,
        overwrite: bool = False,
        full_paths: bool = False,
    ) -> None:
        """Export the annotations, or `spans`, as csv, raven, audacity, textgrid, rttm or dcase.

        The format follows the file's ending unless given. A folder gets a file per recording. A
        format that cannot state origins gets a model's spans only through `origin` or `spans`.
        """
        target = Path(path).expanduser()
        to_folder = target.is_dir() or os.fspath(path).endswith(("/", os.sep))
        format = formats.format_of(target, format)
        table = self._chosen(spans, recording, label, origin, format)
        also = [] if recording is None else [recording]
        if spans is None and origin is None and not also and (to_folder or format == "dcase"):
            also = self._wholly_reviewed(table["label"], label)
        exporter = Exporter(self._database, self._catalog, overwrite, full_paths)
        (exporter.write_each if to_folder else exporter.write)(target, table, format, also)

    def text(
        self,
        *,
        format: str = "csv",
        recording: str | None = None,
        label: Labels | None = None,
        origin: Labels | None = None,
        full_paths: bool = False,
    ) -> str:
        """What `write` would put in a file."""
        exporter = Exporter(self._database, self._catalog, False, full_paths)
        format = formats.format_of(Path(), format)
        table = self._chosen(None, recording, label, origin, format)
        return exporter.text(table, format, [] if recording is None else [recording])

    def write_clips(
        self,
        folder: str | os.PathLike[str],
        spans: SpansLike | None = None,
        *,
        recording: str | None = None,
        label: Labels | None = None,
        origin: Labels | None = None,
        padding: float = 0.0,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """Write each annotation, or each of `spans`, as a WAV file in a folder for its label,
        with `padding` seconds on both sides. Gives the spans with each one's `clip`."""
        exporter = Exporter(self._database, self._catalog, overwrite)
        padding = checks.seconds("padding", padding)
        table = self._chosen(spans, recording, label, origin)
        return exporter.write_clips(Path(folder).expanduser(), table, padding)

    def crop(
        self, recording: str, start: float, end: float, *, label: Labels | None = None
    ) -> pd.DataFrame:
        """The annotations cut to `start` to `end`, less those of which too little is left."""
        spans = self.table(recording, start, end, label=label)
        return calculus.crop(spans, start, end, self._ontology.current)

    def overlaps(self, spans: SpansLike | None = None) -> pd.DataFrame:
        """A span for each stretch in which a `label` and an `other` both hold. Default: truth."""
        return calculus.overlaps(self._or_truth(spans), self._ontology.current)

    def cooccurrence(self, spans: SpansLike | None = None) -> pd.DataFrame:
        """For each label and `other`: how many of the label's spans, and what `share` of its time,
        hold together with the other. Default: truth."""
        return calculus.cooccurrence(self._or_truth(spans), self._ontology.current)

    def derive(self, spans: SpansLike | None = None) -> pd.DataFrame:
        """The spans that the ontology's rules give, which are not truth. Default: from truth."""
        return derivation.derive(self._or_truth(spans), self._ontology.current)

    def in_snips(self, spans: SpansLike | None = None) -> pd.DataFrame:
        """Spans with the numbers of their `first_snip` and `last_snip` in the recording."""
        return aggregates.in_snips(self._snips, self._given(spans))

    def features(self, spans: SpansLike | None = None) -> pd.DataFrame:
        """Spans with their level, trend, periodicity, period and frequency, from snips alone."""
        return aggregates.features(self._snips, self._given(spans))

    def notable(self, spans: SpansLike | None = None, *, window: float = 5.0) -> pd.DataFrame:
        """Those of `spans` that are clearly loud, quiet, rising, falling or periodic, so labelled.

        By default every `window` seconds of the project is tried. `add` stores the result.
        """
        recordings = self._catalog.all()
        table = aggregates.windows(recordings, window) if spans is None else spans
        return aggregates.notable(self._snips, self._given(table), recordings)

    def suggest_links(self) -> pd.DataFrame:
        """Links for the ontology between true labels that sound alike or occur together."""
        seconds = sum(each.duration for each in self._catalog.all())
        return aggregates.suggest_links(self._snips, self.truth(), self._ontology.current, seconds)

    def _given(self, spans: SpansLike | None) -> pd.DataFrame:
        return self.table() if spans is None else fields.checked(fields.as_table(spans))

    def _or_truth(self, spans: SpansLike | None) -> pd.DataFrame:
        return self.truth() if spans is None else self._given(spans)

    def _chosen(
        self,
        spans: SpansLike | None,
        recording: str | None = None,
        label: Labels | None = None,
        origin: Labels | None = None,
        format: str = "csv",
    ) -> pd.DataFrame:
        if spans is None:
            table = self.table(recording, label=label)
            if table.empty and label is not None:
                self._check_in_use(fields.as_labels(label))
        else:
            table = fields.with_origins(self._given(spans))
            if recording is not None:
                table = table[table["recording"] == recording]
            if label is not None:
                table = table[table["label"].isin(self._ontology.expand(label))]
        if origin is not None:
            origins = fields.as_labels(origin)
            if len(table) and not table["origin"].isin(origins).any():
                raise unknown("origin", ", ".join(origins), table["origin"].unique())
            table = table[table["origin"].isin(origins)]
        true = table["origin"].isin(TRUE_ORIGINS)
        if format not in formats.WITH_ORIGINS and not true.all():
            message = f"The {format} format cannot tell a model's spans from true labels"
            if spans is None and origin is None:
                others = table["origin"][~true]
                message += f", so {len(others):,} are left out. Ask with origin={others.iloc[0]!r}"
                table = table[true]
            if true.any() or table.empty:
                warnings.warn(f"{message}.", SlangWarning, stacklevel=3)
        return table.drop(columns="id", errors="ignore").reset_index(drop=True)

    def _check_in_use(self, labels: list[str]) -> None:
        """A mistyped label would replace an earlier export with an empty one."""
        used = {*self.labels(), *self.reviewed()["labels"].explode()}
        if labels and used.isdisjoint(self._ontology.expand(labels)):
            raise unknown("label", labels[0], sorted(used))

    def _wholly_reviewed(self, written: pd.Series, asked: Labels | None) -> list[str]:
        """The recordings for which an empty list of these labels is a true statement."""
        lengths = {each.name: each.duration for each in self._catalog.all()}
        wanted = set(written) or set(fields.as_labels(() if asked is None else asked))
        regions = self.reviewed()[["recording", "start", "end", "labels"]].itertuples(index=False)
        return [
            name
            for name, start, end, listed in regions
            if start == 0 and end == lengths[name] and wanted.issubset(listed)
        ]
