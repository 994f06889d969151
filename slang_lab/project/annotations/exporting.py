"""Spans out of a project: as label files, and as clips of sound."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import pandas as pd

from ..._base.errors import InputError
from ..._base.files import write_errors, written_atomically
from ..._base.progress import progress
from ...annotations import fields, formats
from ...annotations.formats import RecordingHeader
from ...annotations.formats.tables.cells import unguarded
from ...annotations.formats.tables.paths import portable, without_full_paths
from ...annotations.runs import ENDING, AnalysisRun, list_beside, list_text
from ...audio.clock import guano
from ...audio.writing import subtype_of, write_wav
from ..catalog import Catalog
from ..database import Database
from ..exports import is_export, note_exports
from ..span_audio import SpanSource, audio_of, audio_of_each

POINT_SECONDS = 1.0
LONGEST_NAME_BYTES = 120
CLIP_LIST = "clips.csv"
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class Exporter:
    """It replaces its own earlier exports, but never another file or one edited since."""

    def __init__(
        self, database: Database, catalog: Catalog, overwrite: bool, full_paths: bool = False
    ) -> None:
        self._database, self._catalog = database, catalog
        self._overwrite, self._full_paths = overwrite, full_paths

    def text(
        self, spans: pd.DataFrame, format: str, also: Iterable[str] = (), path: Path | None = None
    ) -> str:
        """`also` names recordings to cover though they may have no spans. `path` is where the
        text will be."""
        recordings: dict[str, RecordingHeader] = {}
        if format != "csv":
            spans, recordings = self._described(spans, also)
        return self._text(spans, format, recordings, path)

    def write(
        self, path: Path, spans: pd.DataFrame, format: str, also: list[str], runs: list[AnalysisRun]
    ) -> None:
        self._write_texts({path: self.text(spans, format, also, path)}, format)
        self._write_list(list_beside(path), runs, path)

    def write_each(
        self,
        folder: Path,
        spans: pd.DataFrame,
        format: str,
        also: list[str],
        runs: list[AnalysisRun],
    ) -> None:
        """A file for each recording, named so that reading the folder finds the recording again."""
        spans, recordings = self._described(spans, also)
        stems = [name.removesuffix(PurePosixPath(name).suffix) for name in recordings]
        stems = stems if len({s.casefold() for s in stems}) == len(stems) else list(recordings)
        groups, taken, texts = dict(list(spans.groupby("recording"))), set[str](), {}
        files = Counter(Path(each.path).stem.casefold() for each in self._catalog.all())
        for (name, described), stem in zip(recordings.items(), stems, strict=True):
            source, parts = Path(described.path), stem.split("/")
            # Of two files of one name, the first to be added has no folder in its name.
            if len(parts) == 1 and files[source.stem.casefold()] > 1:
                parts.insert(0, source.parent.name)
            safe = "/".join(_safe(part) for part in parts if part)
            path = folder / (_unique(safe, taken) + formats.ENDINGS[format])
            texts[path] = self._text(groups.get(name, spans[:0]), format, {name: described}, path)
        self._write_texts(texts, format)
        self._write_list(folder / ENDING, runs)

    def write_clips(self, folder: Path, spans: pd.DataFrame, padding: float) -> pd.DataFrame:
        audio = audio_of_each(spans, self._catalog)
        lengths = pd.Series([each.duration for each in audio], spans.index, float)
        fields.refuse(
            spans["start"] > lengths, fields.row_number, lambda _: "it starts after its sound ends"
        )
        taken = {CLIP_LIST}
        folders = {x: _unique(_safe(x or "unlabelled"), taken) for x in spans["label"].unique()}
        clips = [
            _unique(f"{folders[label]}/{_safe(PurePosixPath(name).stem)}_{a:.3f}-{b:.3f}", taken)
            + ".wav"
            for name, a, b, label in spans[list(fields.FIELDS[:4])].itertuples(index=False)
        ]
        margin = ((spans["end"] == spans["start"]) * POINT_SECONDS / 2).clip(lower=padding)
        starts, ends = (spans["start"] - margin).clip(lower=0), spans["end"] + margin
        listed = pd.DataFrame({"recording": clips, "label": spans["label"]}).assign(
            score=spans["score"],
            origin=spans["origin"],
            source=spans["recording"],
            seconds_into_source=starts,
        )
        subtypes = {path: subtype_of(path) for path in {each.path for each in audio}}
        paths = [folder / name for name in (*clips, CLIP_LIST)]
        with self._replacing(paths) as written, progress("Writing clips", len(clips)) as bar:
            for path, sound, *times in zip(paths[:-1], audio, starts, ends, strict=True):
                first, stop = (round(each * sound.sample_rate) for each in times)
                write_wav(
                    path,
                    sound.blocks(first, stop),
                    sound.sample_rate,
                    length=stop - first,
                    subtype=subtypes[sound.path],
                    guano=guano(sound.clock, first / sound.sample_rate),
                )
                written.append(path)
                bar.update()
            text = formats.csv_text(listed) + self._earlier_clips(folder, clips)
            self._write_texts({paths[-1]: text}, "csv")
        return spans.assign(clip=[str(path) for path in paths[:-1]])

    def _write_list(self, path: Path, runs: list[AnalysisRun], table: Path | None = None) -> None:
        """It belongs to the export, so whoever may replace that replaces this."""
        if runs:
            folder = None if self._full_paths else Path(os.path.normpath(path.parent.absolute()))
            with written_atomically(path) as file:
                file.write(list_text(runs, folder, table).encode())

    def _earlier_clips(self, folder: Path, clips: list[str]) -> str:
        """The rows of an earlier list of clips whose files are still there, and not in `clips`."""
        path = folder / CLIP_LIST
        if not path.is_file() or not is_export(self._database, path):
            return ""
        rows = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")
        if "seconds_into_source" not in rows:
            return ""
        names = rows["recording"].map(unguarded)
        kept = ~names.isin(clips) & names.map(lambda name: (folder / name).is_file()).astype(bool)
        return rows[kept].to_csv(index=False, header=False, lineterminator="\n")

    def _described(
        self, spans: pd.DataFrame, also: Iterable[str]
    ) -> tuple[pd.DataFrame, dict[str, RecordingHeader]]:
        """Each sound's facts with its full path, and the spans under names that tell them apart."""
        own = {each.name: each for each in self._catalog.all()}
        sources = [each._replace(channel=None) for each in SpanSource.of_each(spans)]
        described: dict[str, RecordingHeader] = {}
        names = {}
        for source in dict.fromkeys([*sources, *(SpanSource(x, "", None, "") for x in also)]):
            if source.path:
                audio, path = audio_of(source), source.path
            else:
                each = own.get(source.recording) or self._catalog.get(source.recording)
                audio, path = each.described, str(each.find() or each.path)
            name = source.recording
            if name in described:
                name = path if self._full_paths else portable(path, name, None)
            names[source] = name = path if name in described else name
            described[name] = RecordingHeader(
                path, Path(path).name, audio.duration, audio.sample_rate
            )
        renamed = pd.Series([names[source] for source in sources], spans.index, object)
        return spans.assign(recording=renamed), described

    def _text(
        self,
        spans: pd.DataFrame,
        format: str,
        recordings: dict[str, RecordingHeader],
        target: Path | None,
    ) -> str:
        ending = target.suffix if target else formats.ENDINGS[format]
        if self._full_paths:
            return formats.as_text(spans, format, recordings, ending)
        folder = target and Path(os.path.normpath(target.parent.absolute()))
        outside = set(spans["recording"][fields.outside(spans) != ""])

        def stated(name: str, path: str) -> str:
            """Where Raven finds the audio from the table, or else the recording's name."""
            if not (folder and Path(path).is_relative_to(folder)):
                if folder and (folder / name).is_file() and Path(path).anchor == folder.anchor:
                    return Path(os.path.relpath(path, folder)).as_posix()  # Not that namesake.
                return portable(path, name, None) if name in outside else name
            short = portable(path, name, folder)
            return short if short == name else f"./{short}"

        recordings = {n: each._replace(path=stated(n, each.path)) for n, each in recordings.items()}
        return formats.as_text(without_full_paths(spans, folder), format, recordings, ending)

    def _write_texts(self, texts: dict[Path, str], format: str) -> None:
        # A spreadsheet reads UTF-8 as such only after a byte-order mark.
        encoding = "utf-8-sig" if format == "csv" else "utf-8"
        with self._replacing(texts) as written:
            for path, text in texts.items():
                with written_atomically(path) as file:
                    file.write(text.encode(encoding, "replace"))
                written.append(path)

    @contextmanager
    def _replacing(self, paths: Iterable[Path]) -> Iterator[list[Path]]:
        """Check every path before the first is written, and remember those that get listed."""
        for path in paths:
            with write_errors(path):
                if not path.exists():
                    continue
                if not path.is_file() or path.samefile(self._database.path):
                    raise InputError(f"{path} cannot be replaced by an export.")
                is_free = self._overwrite or not path.stat().st_size
                if not is_free and not is_export(self._database, path):
                    raise InputError(f"{path} exists. Name another, or give overwrite=True.")
        written: list[Path] = []
        try:
            yield written
        finally:
            note_exports(self._database, written)


def _safe(name: str) -> str:
    """Text as one part of a path, on any system."""
    short = name.encode(errors="replace")[:LONGEST_NAME_BYTES].decode(errors="ignore")
    safe = re.sub(r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$', "_", short) or "_"
    return f"_{safe}" if _RESERVED.fullmatch(safe) else safe


def _unique(name: str, taken: set[str]) -> str:
    """Distinct even where the file system ignores case."""
    unique, number = name, 1
    while (key := unicodedata.normalize("NFC", unique).casefold()) in taken:
        number += 1
        unique = f"{name} ({number})"
    taken.add(key)
    return unique
