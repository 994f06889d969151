"""Spans out of a project: as label files, and as clips of sound."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import pandas as pd
import soundfile as sf

from ..._base.errors import InputError, ProjectError
from ..._base.files import written_atomically
from ..._base.progress import progress
from ...annotations import fields, formats
from ...annotations.formats import Described
from ...annotations.formats.cells import unguarded
from ...audio import AudioFile, open_audio
from ..catalog import LARGEST_WAV_SAMPLES, Catalog
from ..database import Database

POINT_SECONDS = 1.0
LONGEST_NAME_BYTES = 120
CLIP_LIST = "clips.csv"
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class Exporter:
    """It replaces its own earlier exports, but never another file or one edited since."""

    def __init__(self, database: Database, catalog: Catalog, overwrite: bool) -> None:
        self._database, self._catalog, self._overwrite = database, catalog, overwrite
        self._digests: list[tuple[str]] = []

    def text(self, spans: pd.DataFrame, format: str, also: Iterable[str] = ()) -> str:
        """`also` names recordings to cover though they may have no spans."""
        if format == "csv":
            return formats.csv_text(spans)
        spans, recordings = self._described(spans, also)
        return formats.as_text(spans, format, recordings)

    def write(self, path: Path, spans: pd.DataFrame, format: str, also: Iterable[str]) -> None:
        # A spreadsheet reads UTF-8 as such only after a byte-order mark.
        encoding = "utf-8-sig" if format == "csv" else "utf-8"
        self._write_texts({path: self.text(spans, format, also)}, encoding)

    def write_each(self, folder: Path, spans: pd.DataFrame, format: str, also: list[str]) -> None:
        """A file for each recording, named so that reading the folder finds the recording again."""
        spans, recordings = self._described(spans, also)
        stems = [name.removesuffix(PurePosixPath(name).suffix) for name in recordings]
        stems = stems if len({s.casefold() for s in stems}) == len(stems) else list(recordings)
        groups, taken, texts = dict(list(spans.groupby("recording"))), set[str](), {}
        files = Counter(Path(each.places[1]).stem.casefold() for each in self._catalog.all())
        for (name, described), stem in zip(recordings.items(), stems, strict=True):
            source, parts = Path(described.path), stem.split("/")
            # Of two files of one name, the first to be added has no folder in its name.
            if len(parts) == 1 and files[source.stem.casefold()] > 1:
                parts.insert(0, source.parent.name)
            safe = "/".join(_safe(part) for part in parts if part)
            path = folder / (_unique(safe, taken) + formats.ENDINGS[format])
            texts[path] = formats.as_text(groups.get(name, spans[:0]), format, {name: described})
        self._write_texts(texts, "utf-8-sig" if format == "csv" else "utf-8")

    def write_clips(self, folder: Path, spans: pd.DataFrame, padding: float) -> pd.DataFrame:
        sources = list(zip(spans["recording"], fields.outside(spans), strict=True))
        audio = {
            (name, path): open_audio(path) if path else self._catalog.get(name).audio()
            for name, path in dict.fromkeys(sources)
        }
        lengths = pd.Series([audio[source].duration for source in sources], spans.index, float)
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
        rows = zip(clips, sources, starts, ends, spans["channel"], strict=True)
        paths = [folder / name for name in (*clips, CLIP_LIST)]
        with self._replacing(paths), progress("Writing clips", len(clips)) as bar:
            for clip, source, start, end, channel in rows:
                sound = audio[source]
                if pd.notna(channel) and channel < sound.layout.channels:
                    sound = replace(sound, channel=int(channel))
                with self._file(folder / clip) as file:
                    _copy(sound, start, end, file)
                bar.update()
            text = formats.csv_text(listed) + self._earlier_clips(folder, clips)
            with self._file(folder / CLIP_LIST) as file:
                file.write(text.encode("utf-8-sig"))
        return spans.assign(clip=[str(path) for path in paths[:-1]])

    def _earlier_clips(self, folder: Path, clips: list[str]) -> str:
        """The rows of an earlier list of clips whose files are still there, and not in `clips`."""
        path = folder / CLIP_LIST
        if not path.is_file() or not self._is_export(path):
            return ""
        rows = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")
        if "seconds_into_source" not in rows:
            return ""
        names = rows["recording"].map(unguarded)
        kept = ~names.isin(clips) & names.map(lambda name: (folder / name).is_file()).astype(bool)
        return rows[kept].to_csv(index=False, header=False, lineterminator="\n")

    def _described(
        self, spans: pd.DataFrame, also: Iterable[str]
    ) -> tuple[pd.DataFrame, dict[str, Described]]:
        paths, own = fields.outside(spans), {each.name: each for each in self._catalog.all()}
        sources = dict.fromkeys([*zip(spans["recording"], paths, strict=True)])
        sources |= dict.fromkeys((name, "") for name in also)
        described: dict[str, Described] = {}
        names = {}
        for name, path in sources:
            if path:
                audio = open_audio(path)
                facts = Described(path, audio.duration, audio.sample_rate)
            else:
                each = own.get(name) or self._catalog.get(name)
                place = str(each.find() or each.places[1])
                facts = Described(place, each.duration, each.layout.sample_rate)
            names[name, path] = facts.path if name in described else name
            described[names[name, path]] = facts
        renamed = [names[source] for source in zip(spans["recording"], paths, strict=True)]
        return spans.assign(recording=pd.Series(renamed, spans.index, object)), described

    def _write_texts(self, texts: dict[Path, str], encoding: str) -> None:
        with self._replacing(texts):
            for path, text in texts.items():
                with self._file(path) as file:
                    file.write(text.encode(encoding, "replace"))

    @contextmanager
    def _replacing(self, paths: Iterable[Path]) -> Iterator[None]:
        """Check every path before the first is written, and remember what was written."""
        try:
            for path in filter(Path.exists, paths):
                if not path.is_file() or path.samefile(self._database.path):
                    raise InputError(f"{path} cannot be replaced by an export.")
                if not self._overwrite and path.stat().st_size and not self._is_export(path):
                    raise InputError(f"{path} exists. Name another, or give overwrite=True.")
            yield
        except OSError as error:
            raise InputError(f"The export cannot be written: {error}.") from error
        finally:
            # A project that is read-only can still be exported.
            with suppress(ProjectError), self._database.write() as connection:
                connection.executemany("INSERT OR IGNORE INTO exported VALUES (?)", self._digests)

    def _is_export(self, path: Path) -> bool:
        with path.open("rb") as file:
            query = "SELECT 1 FROM exported WHERE digest = ?"
            return bool(self._database.read(query, [_digest(file)]))

    @contextmanager
    def _file(self, path: Path) -> Iterator[BinaryIO]:
        with written_atomically(path) as file:
            yield file
            self._digests.append((_digest(file),))


def _copy(audio: AudioFile, start: float, end: float, file: BinaryIO) -> None:
    """As 32-bit floats, which hold every recording's samples without loss or clipping."""
    first, stop = round(start * audio.sample_rate), round(end * audio.sample_rate)
    kind = "WAV" if stop - first < LARGEST_WAV_SAMPLES else "RF64"
    with sf.SoundFile(file, "w", audio.sample_rate, 1, "FLOAT", format=kind) as clip:
        for block in audio.blocks(first, stop):
            clip.write(block)


def _digest(file: BinaryIO) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()[:32]  # type: ignore[call-overload]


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
