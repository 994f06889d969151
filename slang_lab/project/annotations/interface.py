"""`project.annotations`: the store, with label files and the calculus."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from ..._base import checks
from ..._base.errors import SlangWarning, unknown
from ...annotations import calculus, derivation, fields, formats
from ...annotations.fields import TRUE_ORIGINS, SpansLike
from ...annotations.runs import AnalysisRun, is_list, runs_of
from ...audio import Paths
from ...snips import Snips
from ..catalog import Catalog
from ..database import Database
from ..effort import Effort
from ..selectors import Selector
from . import aggregates, context, importing, journal, searches
from .editing import Store
from .exporting import Exporter
from .file_names import Names
from .importing import Complete
from .ontology import StoredOntology
from .queries import LabelNames


class Annotations(Store):
    """A project's labelled spans, with their rejections, reviewed regions and history.

    Where a method takes `spans`, any table of spans will do, or one row, or a list of rows. Each
    edit is on disk when its call returns, and is one step for `undo`.

    Examples
    --------
    >>> annotations = project.annotations
    >>> first, second = annotations.add(sl.spans.table("dawn.wav", [1, 2], [1.5, 2.5], "tit"))
    >>> annotations.edit(first, end=1.6, note="far")
    >>> joined = annotations.merge([first, second])
    >>> annotations.rename("tit", "great tit")
    >>> annotations.delete(joined)
    >>> annotations.undo()
    >>> annotations.redo()
    >>> found = sl.spans.table("dawn.wav", [3, 5, 7], [4, 6, 8], "fox", score=0.7)
    >>> annotations.accept(found.iloc[0])
    >>> annotations.reject(found.iloc[1])
    >>> annotations.relabel(found.iloc[2], "dog")
    >>> annotations.mark_reviewed("dawn.wav", 0, 10, ["fox", "dog"])
    >>> annotations.table("dawn.wav", 0, 10), annotations.truth(label="animal")
    >>> annotations.rejections(label="fox"), annotations.reviewed("dawn.wav")
    >>> annotations.labels(), annotations.history()
    >>> annotations.crop("dawn.wav", 0, 10)
    >>> annotations.overlaps(), annotations.cooccurrence(), annotations.derive()
    >>> annotations.in_snips(found), annotations.features(found), annotations.notable(found)
    >>> annotations.suggest_links()
    """

    def __init__(
        self,
        database: Database,
        catalog: Catalog,
        ontology: StoredOntology,
        snips: Callable[[str], Snips],
        effort: Callable[[], Effort],
    ) -> None:
        super().__init__(database, catalog, ontology)
        self._snips, self._effort = snips, effort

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
        file_times: bool | None = None,
        by_name: bool = False,
        searched: LabelNames | None = None,
    ) -> None:
        """Import a label file, a folder of them or a list: all of it, or nothing.

        The format is recognised from the content. Reading a file again follows what has changed in
        it, and keeps the corrections that you have made in the project. A file that could be read
        in two ways is refused, and the error names the option that settles it.

        Parameters
        ----------
        path : str, Path or list of them
            Files of Raven, Audacity, Praat, ELAN, BirdNET, Kaleidoscope and the other tools in the
            manual, CSV or .xlsx tables, or WAV files with cue points. A folder is searched to any
            depth, for all of these but WAV files.
        recording : str, optional
            The recording of rows that name none. By default the file's own name is tried, so that
            dawn.Table.1.selections.txt is for dawn.wav.
        complete : bool or list of str, default False
            True says that, for the labels that are read, every event in their recordings is listed,
            so that the rest of the time is known not to be them. A list says so for those labels.
        label : str, optional
            The label of rows that have none. With ``columns={"label": None}``, that of all rows.
        origin : str, optional
            "import" for detections that a person has checked, or the name of the model that made a
            plain file.
        replace : bool, optional
            By default, rows that have left a file go from the recordings that it still names. True
            also reaches the recordings that have left it, and rows from other files of the same
            name, and it brings back rows that you deleted. False removes nothing.
        columns : dict, optional
            The header for a field, such as ``{"start": "von", "label": "Art"}``. None ignores a
            field.
        decimal : {".", ","}, optional
            The decimal mark, where nothing in the file shows whether 1,500 is 1.5.
        encoding : str, optional
            For text that is not UTF-8 or UTF-16, such as "cp1252".
        sheet : str, optional
            Which sheet of a workbook, where several hold labels.
        time_of_day : bool, optional
            True for times on the recorder's clock, and False for elapsed times that could be such.
        file_times : bool, optional
            For triggered or time-expanded recordings. True says that the times and bands are those
            of the file as other programs play it, and False that they are the true ones.
        by_name : bool, default False
            Take a recording's name on trust, even if the path disagrees, other audio of that name
            lies by the label file, or the recording's file has changed.
        searched : str or list of str, optional
            For a model's detections: the names, folders or patterns of all the recordings that it
            heard, such as "*". `sl.survey` needs that to tell an absence from no search. By default
            it is known from the list that `predict` wrote, or from a file for each recording.

        Examples
        --------
        >>> project.annotations.read("dawn.txt", recording="dawn.wav", complete=True)
        """
        hints = formats.Hints(
            columns or {}, decimal, encoding, sheet, time_of_day, label, file_times
        )
        names = Names(self._catalog.all(), by_name=by_name)
        heard = None if searched is None else Selector(self._catalog.all()).chosen(searched)
        path = list(path) if isinstance(path, Iterator) else path
        files = importing.label_files(path)
        listed = searches.read_lists(files, names, self._database.folder, origin)
        if files and all(map(is_list, files)):
            with journal.step(self._database, f"read {next(iter(files)).name}") as step:
                searches.note(step, listed)
            return
        batch = importing.read_files(path, names, recording, hints, self._database.folder)
        batch = context.left_out(batch, self._effort)
        options = complete, origin, replace
        importing.store(self._database, self._ontology, batch, *options, listed, heard)

    def read_folders(self, *, level: int = 1, complete: Complete = False) -> None:
        """Label each recording, whole, with the name of its folder.

        As in BirdNET, `robin,wren` is two labels, `-wren` says that it is no wren, and
        `Strix aluco_Tawny Owl` is a Tawny Owl, with the scientific name as a synonym.
        Calling it again after `add` follows files that have moved, and keeps your corrections.

        Parameters
        ----------
        level : int, default 1
            Which folder: 1 is the file's own, and 2 the one above.
        complete : bool or list of str, default False
            True says that, for the labels that are read, every event in their recordings is listed,
            so that the rest of the time is known not to be them. A list says so for those labels.

        Examples
        --------
        >>> clips = sl.Project("clips.slang")
        >>> clips.add("labelled")
        >>> clips.annotations.read_folders(complete=True)
        """
        level = checks.whole("level", level, 1)
        batch = importing.from_folders(self._database.folder, self._catalog.all(), level)
        importing.store(self._database, self._ontology, batch, complete, None, None, [])

    def write(
        self,
        path: str | os.PathLike[str],
        spans: SpansLike | None = None,
        *,
        format: str | None = None,
        recording: str | None = None,
        label: LabelNames | None = None,
        origin: LabelNames | None = None,
        overwrite: bool = False,
        full_paths: bool = False,
        positions: bool = False,
    ) -> None:
        """Export the annotations, or other spans, as a label file.

        Only CSV and Raven can state origins. The other formats leave out the project's detections,
        which would come back as truth, unless `origin` or `spans` asks for them. Those two also
        give each detection's `clock_time`, as `sl.survey.detections` does, and the metadata. The
        recordings that a model heard are listed beside them, in a file that ends in heard.json.

        Parameters
        ----------
        path : str or Path
            A file, or a folder to get a file for each recording. A new folder ends in a slash.
        spans : DataFrame, optional
            Any table of spans. By default the annotations.
        format : str, optional
            "csv", "raven", "audacity", "textgrid", "rttm" or "dcase". By default the ending of
            `path` decides.
        recording : str, optional
            Only this recording. By default all.
        label : str or list of str, optional
            Only these labels, with their synonyms and kinds.
        origin : str or list of str, optional
            Only these origins.
        overwrite : bool, default False
            Replace a file even if it is not an unchanged, earlier export.
        full_paths : bool, default False
            State where the audio lies on this computer. By default paths count from the table's
            folder if the audio is below that, and are otherwise cut short.
        positions : bool, default False
            Whether to include latitude, longitude and other coordinates of the metadata.

        Examples
        --------
        >>> project.annotations.write("labels.selections.txt", label="wren")
        """
        target = Path(path).expanduser()
        to_folder = target.is_dir() or os.fspath(path).endswith(("/", os.sep))
        format = formats.format_of(target, format)
        table = self._chosen(spans, recording, label, origin, format)
        also = [] if recording is None else [recording]
        if spans is None and origin is None and not also and (to_folder or format == "dcase"):
            also = self._wholly_reviewed(table["label"], label)
        if not to_folder and (spans is None or table["recording"].nunique() > 1):
            also = also or self._sequence(table, format)
        exporter = Exporter(self._database, self._catalog, overwrite, full_paths)
        if format in formats.WITH_ORIGINS:
            table = context.added(table, self._effort(), self._catalog, positions)
        runs = self._runs_behind(spans, table, recording, label, origin)
        (exporter.write_each if to_folder else exporter.write)(target, table, format, also, runs)

    def text(
        self,
        *,
        format: str = "csv",
        recording: str | None = None,
        label: LabelNames | None = None,
        origin: LabelNames | None = None,
        full_paths: bool = False,
        positions: bool = False,
    ) -> str:
        """What `write` would put in a file."""
        exporter = Exporter(self._database, self._catalog, False, full_paths)
        format = formats.format_of(Path(), format)
        table = self._chosen(None, recording, label, origin, format)
        also = self._sequence(table, format) if recording is None else [recording]
        if format in formats.WITH_ORIGINS:
            table = context.added(table, self._effort(), self._catalog, positions)
        return exporter.text(table, format, also)

    def write_clips(
        self,
        folder: str | os.PathLike[str],
        spans: SpansLike | None = None,
        *,
        recording: str | None = None,
        label: LabelNames | None = None,
        origin: LabelNames | None = None,
        padding: float = 0.0,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """Write each annotation, or each of `spans`, as a WAV file in a folder for its label.

        Parameters
        ----------
        folder : str or Path
            It also gets clips.csv, which lists the clips and reads as a label file for them.
        spans : DataFrame, optional
            Any table of spans. By default the annotations.
        recording : str, optional
            Only this recording. By default all.
        label : str or list of str, optional
            Only these labels, with their synonyms and kinds.
        origin : str or list of str, optional
            Only these origins.
        padding : float, default 0
            Seconds of sound to keep on each side.
        overwrite : bool, default False
            Replace files even if they are not earlier exports.

        Returns
        -------
        DataFrame
            The spans, with the path of each one's `clip`.

        Examples
        --------
        >>> project.annotations.write_clips("clips", label="owl", padding=0.2)
        """
        exporter = Exporter(self._database, self._catalog, overwrite)
        padding = checks.seconds("padding", padding)
        table = self._chosen(spans, recording, label, origin)
        return exporter.write_clips(Path(folder).expanduser(), table, padding)

    def crop(
        self, recording: str, start: float, end: float, *, label: LabelNames | None = None
    ) -> pd.DataFrame:
        """The annotations cut to a stretch, less those of which too little is left.

        Parameters
        ----------
        recording : str
            The recording's name.
        start, end : float
            The stretch, in seconds.
        label : str or list of str, optional
            Only these labels, with their synonyms and kinds.

        Returns
        -------
        DataFrame
            The columns of `table`. `ontology.set_shortest` says how little is too little.
        """
        spans = self.table(recording, start, end, label=label)
        return calculus.crop(spans, start, end, self._ontology.current)

    def overlaps(self, spans: SpansLike | None = None) -> pd.DataFrame:
        """The stretches in which two labels both hold.

        Parameters
        ----------
        spans : DataFrame, optional
            Any table of labelled spans. By default the truth.

        Returns
        -------
        DataFrame
            Spans, with the second label in `other`.
        """
        return calculus.overlaps(self._or_truth(spans), self._ontology.current)

    def cooccurrence(self, spans: SpansLike | None = None) -> pd.DataFrame:
        """How much each pair of labels sounds together.

        Parameters
        ----------
        spans : DataFrame, optional
            Any table of labelled spans. By default the truth.

        Returns
        -------
        DataFrame
            A row for each `label` and `other`: in how many of the label's `spans` both hold, for
            how many `seconds`, and for what `share` of the label's time.
        """
        return calculus.cooccurrence(self._or_truth(spans), self._ontology.current)

    def derive(self, spans: SpansLike | None = None) -> pd.DataFrame:
        """The spans that the ontology's rules give. They are not stored, and are not truth.

        Parameters
        ----------
        spans : DataFrame, optional
            Any table of labelled spans. By default the truth.

        Returns
        -------
        DataFrame
            Spans with the origin "derived", and the `rule` that gave each.
        """
        return derivation.derive(self._or_truth(spans), self._ontology.current)

    def in_snips(self, spans: SpansLike | None = None) -> pd.DataFrame:
        """Say which snips lie under spans.

        Parameters
        ----------
        spans : DataFrame, optional
            Any table of spans. By default the annotations.

        Returns
        -------
        DataFrame
            The spans, with the numbers of their `first_snip` and `last_snip` in the recording.
        """
        return aggregates.in_snips(self._snips, self._given(spans))

    def features(self, spans: SpansLike | None = None) -> pd.DataFrame:
        """Describe spans from their snips, and measure their frequency from the audio.

        Parameters
        ----------
        spans : DataFrame, optional
            Any table of spans. By default the annotations.

        Returns
        -------
        DataFrame
            The spans, with `level` in dB of full scale, `trend` in dB a second, `periodicity` up to
            1, `period` in seconds and `frequency` in hertz. That is the `peak_frequency` of
            `sl.measure`, which lies inside the span's box.
        """
        return aggregates.features(self._snips, self._catalog, self._given(spans))

    def notable(self, spans: SpansLike | None = None, *, window: float = 5.0) -> pd.DataFrame:
        """Find what is clearly loud, quiet, rising, falling or periodic.

        Parameters
        ----------
        spans : DataFrame, optional
            The spans to try. By default, the whole project in windows.
        window : float, default 5
            The length of those windows in seconds, from 0.1.

        Returns
        -------
        DataFrame
            A span for each clear feature, labelled with it, with its `value` and the `shortest`
            part in which it holds. `add` stores them.
        """
        recordings = self._catalog.all()
        table = aggregates.windows(recordings, window) if spans is None else spans
        return aggregates.notable(self._snips, self._given(table), recordings)

    def suggest_links(self) -> pd.DataFrame:
        """Propose links between true labels that sound alike or occur together.

        Returns
        -------
        DataFrame
            `label`, `relation`, `other`, `score` and `reason`, the best first. Nothing changes
            until you call `ontology.link`.
        """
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
        label: LabelNames | None = None,
        origin: LabelNames | None = None,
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

    def _runs_behind(
        self,
        spans: SpansLike | None,
        written: pd.DataFrame,
        recording: str | None,
        label: LabelNames | None,
        origin: LabelNames | None,
    ) -> list[AnalysisRun]:
        """The runs of which an export gives the result, cut down as it is."""
        runs = runs_of(spans)
        if not runs:
            runs = [it for it in self.runs(spans) if it.origin in set(written["origin"].unique())]
        if origin is not None:
            runs = [it for it in runs if it.origin in fields.as_labels(origin)]
        if recording is not None:
            runs = [it for it in runs if recording in it.heard]
            runs = [it._replace(heard={recording: it.heard[recording]}) for it in runs]
        if label is not None:
            wanted, found = self._ontology.expand(label), written["label"].unique()
            kept = [tuple(x for x in it.labels or found if x in wanted) for it in runs]
            runs = [it._replace(labels=own) for it, own in zip(runs, kept, strict=True) if own]
        return runs

    def _sequence(self, spans: pd.DataFrame, format: str) -> list[str]:
        """The recordings through which a Raven table's times run, whether or not it has rows."""
        is_own = (fields.outside(spans) == "").all()
        return [each.name for each in self._catalog.all()] if format == "raven" and is_own else []

    def _check_in_use(self, labels: list[str]) -> None:
        """A mistyped label would replace an earlier export with an empty one."""
        used = {*self.labels(), *self.reviewed()["labels"].explode()}
        if labels and used.isdisjoint(self._ontology.expand(labels)):
            raise unknown("label", labels[0], sorted(used))

    def _wholly_reviewed(self, written: pd.Series, asked: LabelNames | None) -> list[str]:
        """The recordings for which an empty list of these labels is a true statement."""
        lengths = {each.name: each.duration for each in self._catalog.all()}
        wanted = set(written) or set(fields.as_labels(() if asked is None else asked))
        regions = self.reviewed()[["recording", "start", "end", "labels"]].itertuples(index=False)
        return [
            name
            for name, start, end, listed in regions
            if start == 0 and end == lengths[name] and wanted.issubset(listed)
        ]
