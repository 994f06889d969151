"""The recordings of a project: adding them, naming them and finding them again."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import takewhile
from pathlib import Path

import pandas as pd

from .._base.errors import AudioError, InputError, unknown
from .._base.parallel import ordered_map
from .._base.progress import counted, progress, say
from ..audio import AudioFile, FoundFile, Sound, open_audio
from ..audio.locations import Place, RemotePath, Status, place
from ..audio.writing import write_wav
from .database import Database, stored_values
from .recording import OVERWRITTEN, WHOLLY_HASHED_BYTES, Recording, fingerprint
from .span_audio import SpanSource, audio_of

FILES_PER_COMMIT = 256
LARGEST_WAV_SAMPLES = 1 << 29


@dataclass(frozen=True)
class _Probed:
    audio: AudioFile
    fingerprint: str
    status: os.stat_result | Status


class Catalog:
    def __init__(self, database: Database) -> None:
        self._database, self._folder = database, database.folder

    def all(self) -> list[Recording]:
        """In the order in which they were added."""
        rows = self._database.read("SELECT * FROM recording ORDER BY id")
        return self._recordings(rows)

    def get(self, name: str) -> Recording:
        rows = self._database.read("SELECT * FROM recording WHERE name = ?", [str(name)])
        if not rows:
            names = (name for (name,) in self._database.read("SELECT name FROM recording"))
            raise unknown("recording", name, names)
        return self._recordings(rows)[0]

    def audio(self, recording: str) -> AudioFile:
        return self.get(recording).audio()

    def holding(self, spans: pd.DataFrame) -> list[Recording | None]:
        """The recording that each span lies on, or None for a file that the project lacks.

        A span with a `path` lies on the recording that this file is now, whatever its name.
        """
        sources = SpanSource.of_each(spans)
        distinct = dict.fromkeys(sources)
        is_few = len(distinct) < 10 and not any(each.path for each in distinct)
        everything = [] if is_few else self.all()
        named = {each.name: each for each in everything}
        at = defaultdict(list)
        for each in everything:
            at[Path(each.path).name].append(each)

        def held(source: SpanSource) -> Recording | None:
            if not source.path:
                return named.get(source.recording) or self.get(source.recording)
            file = place(source.path)
            here = [
                r for r in at[file.name] if (own := r.find()) and own.resolve() == file.resolve()
            ]
            return min(here, key=lambda each: each.channel != source.channel, default=None)

        found = {source: held(source) for source in distinct}
        return [found[source] for source in sources]

    def adopt(self, spans: pd.DataFrame) -> list[Recording]:
        """As `holding`, but files that are new to the project join it."""
        sources = zip(SpanSource.of_each(spans), self.holding(spans), strict=True)
        if new := dict.fromkeys(source for source, held in sources if held is None):
            audio = {source.path: audio_of(source) for source in new}
            names = {source.path: source.recording for source in new}
            self.add([FoundFile(audio[path].path, name) for path, name in names.items()], None)
            added = counted(len(names), "recording")
            say(f"Added {added} to the project. `learn()` will snip them.")
        found = self.holding(spans)
        if None in found:
            raise AudioError(spans["path"].iloc[found.index(None)], "it changed while it was added")
        return [each for each in found if each]

    def skipped(self) -> pd.DataFrame:
        rows = self._database.read("SELECT name, reason FROM skipped ORDER BY name")
        return pd.DataFrame(map(tuple, rows), columns=["recording", "reason"], dtype=str)

    def add(self, files: list[FoundFile], channel: int | None) -> int:
        """Add the files that are new, list those with no audio, and count the latter."""
        unchanged = {
            (place, each.size, each.modified)
            for each in self.all()
            if each.channel == channel
            for place in each.places
        }

        def probe(found: FoundFile) -> tuple[FoundFile, _Probed | AudioError | None]:
            with suppress(OSError):
                status = found.path.stat()
                if (str(found.path), status.st_size, status.st_mtime_ns) in unchanged:
                    return found, None
            try:
                audio = open_audio(found.path, channel=channel)
                return found, _Probed(audio, fingerprint(found.path), found.path.stat())
            except AudioError as error:
                return found, error
            except OSError as error:
                return found, AudioError(found.path, f"it cannot be read ({error.strerror})")

        skipped, batch = 0, []
        with progress("Adding", len(files)) as bar:
            for found, result in ordered_map(probe, files):
                bar.update()
                skipped += isinstance(result, AudioError)
                if result is not None:
                    batch.append((found, result))
                if len(batch) == FILES_PER_COMMIT:
                    self._store(batch)
                    batch = []
        self._store(batch)
        return skipped

    def remove(self, name: str) -> None:
        key = self.get(name).id
        with self._database.write() as connection:
            if connection.execute("SELECT 1 FROM annotation WHERE recording = ?", [key]).fetchone():
                raise InputError(f"{name} stays, because annotations or their history refer to it.")
            connection.execute("DELETE FROM snipped WHERE recording = ?", [key])
            connection.execute("DELETE FROM recording WHERE id = ?", [key])

    def keep(self, sound: Sound, name: str) -> None:
        """Add sound that has no file, by writing it into the project."""
        digest = hashlib.sha256(f"{name} {sound.sample_rate}".encode())
        digest.update(sound.samples.data)
        path = self._folder / "audio" / f"{digest.hexdigest()[:24]}.wav"
        if not path.exists():
            write_wav(path, [sound.samples], sound.sample_rate, length=sound.length)
        self.add([FoundFile(path, name)], None)

    def _recordings(self, rows: Iterable[sqlite3.Row]) -> list[Recording]:
        with stored_values(self._folder):
            return [Recording.from_row(row, self._folder) for row in rows]

    def _store(self, batch: list[tuple[FoundFile, _Probed | AudioError]]) -> None:
        if not batch:
            return
        with self._database.write() as connection:
            for found, result in batch:
                path = os.fsencode(str(found.path))
                connection.execute("DELETE FROM skipped WHERE path = ?", [path])
                if isinstance(result, _Probed) and isinstance(found.path, RemotePath):
                    connection.execute(
                        "UPDATE recording SET modified = ? WHERE path = ? AND fingerprint != ?",
                        [OVERWRITTEN, path, result.fingerprint],
                    )
                if isinstance(result, AudioError):
                    values = path, found.name, result.reason
                    connection.execute("INSERT INTO skipped VALUES (?, ?, ?)", values)
                elif known := self._already_known(connection, found, result):
                    self._relink(connection, known, result)
                else:
                    self._insert(connection, found, result)

    def _already_known(
        self, connection: sqlite3.Connection, found: FoundFile, probed: _Probed
    ) -> Recording | None:
        """The recording that this file is: one at the same place, or one that has moved here."""
        rows = connection.execute(
            "SELECT * FROM recording WHERE fingerprint = ? AND channel IS ? ORDER BY id",
            [probed.fingerprint, probed.audio.channel],
        )
        moved = []
        for recording in self._recordings(rows):
            path = recording.find()
            if path is None and recording.clock == probed.audio.clock:
                moved.append(recording)
            elif path is not None and _same_file(path, found.path):
                return recording
        # Among identical files, each should keep its own name.
        return min(moved, key=lambda each: _unshared(each.places[1], found.path), default=None)

    def _relink(self, connection: sqlite3.Connection, known: Recording, probed: _Probed) -> None:
        connection.execute(
            "UPDATE recording SET path = ?, relative_path = ?, modified = ? WHERE id = ?",
            [*self._places(probed.audio.path), probed.status.st_mtime_ns, known.id],
        )
        if known.modified != probed.status.st_mtime_ns and known.size > WHOLLY_HASHED_BYTES:
            # An edit could lie between the hashed parts, and snipping again is cheap.
            connection.execute("UPDATE snipped SET done = 0 WHERE recording = ?", [known.id])

    def _insert(self, connection: sqlite3.Connection, found: FoundFile, probed: _Probed) -> None:
        audio, clock = probed.audio, probed.audio.clock
        name = next(
            name
            for name in found.names(audio.channel)
            if not connection.execute("SELECT 1 FROM recording WHERE name = ?", [name]).fetchone()
        )
        connection.execute(
            "INSERT INTO recording VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                name,
                *self._places(audio.path),
                probed.fingerprint,
                probed.status.st_size,
                probed.status.st_mtime_ns,
                json.dumps(asdict(audio.layout)),
                audio.channel,
                clock.started_at and clock.started_at.isoformat(),
                clock.utc_offset,
            ],
        )

    def _places(self, path: Place) -> tuple[bytes, bytes]:
        if isinstance(path, RemotePath):
            return os.fsencode(path.url), b""
        on_same_drive = path.anchor == self._folder.anchor
        relative = Path(os.path.relpath(path, self._folder)) if on_same_drive else path
        return os.fsencode(path), os.fsencode(relative.as_posix())


def _same_file(one: Place, other: Place) -> bool:
    return (
        one.samefile(other) if isinstance(one, Path) and isinstance(other, Path) else one == other
    )


def _unshared(old: str, new: Place) -> int:
    """Lower where two paths end alike."""
    pairs = zip(reversed(Path(old).parts), reversed(new.parts), strict=False)
    return -len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
