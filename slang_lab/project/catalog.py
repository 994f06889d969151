"""The recordings of a project: listing them, checking their files and finding a span's own."""

from __future__ import annotations

import hashlib
import sqlite3
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from .._base.errors import AudioError, ProjectError, unknown
from .._base.parallel import map_over_files
from .._base.progress import counted, progress, say
from ..audio import AudioFile, FoundFile, Sound, identity, open_audio
from ..audio.locations import place
from ..audio.writing import write_wav
from .adding import Adding
from .clock_corrections import corrected
from .database import Database, stored_values
from .matching import Match, Probed
from .recording import Recording, Sighting
from .records import Records
from .span_audio import SpanSource, audio_of

WITH_FILES = (
    "SELECT recording.*, file.id AS file, path, relative_path, size, modified, changed, glance, "
    "layout, other FROM recording JOIN file ON file.recording = recording.id"
)
FEW = 10  # Up to this many recordings are read one by one, rather than all at once.


class Catalog:
    def __init__(self, database: Database) -> None:
        self._database, self._folder = database, database.folder
        self._last: tuple[list[sqlite3.Row], list[Recording]] = [], []

    def all(self) -> list[Recording]:
        """In the order in which they were added."""
        return self._select("ORDER BY recording.id, file.id")

    def names(self) -> set[str]:
        return {name for (name,) in self._database.read_many("SELECT name FROM recording")}

    def get(self, name: str) -> Recording:
        for found in self._select("WHERE name = ? ORDER BY file.id", str(name)):
            return found
        names = [name for (name,) in self._database.read("SELECT name FROM recording")]
        for own in names:  # Some file systems keep an accent apart from its letter.
            if normalize("NFC", own) == normalize("NFC", str(name)):
                return self.get(own)
        raise unknown("recording", name, names)

    def checked(
        self, recordings: list[Recording] | None = None, *, opening: bool = False
    ) -> list[Recording]:
        """The recordings after a look at their files. What that took reading is written down."""
        recordings = self.all() if recordings is None else recordings
        problems = {each.id: None if opening else each.evident_problem() for each in recordings}
        doubtful, news = [each for each in recordings if problems[each.id] is None], []

        def look(recording: Recording) -> tuple[str, list[tuple[Sighting, Probed | None]]]:
            seen, problem = recording.look(opening=opening)
            return problem, _news(recording, seen)

        if len(doubtful) > 1:
            with progress("Checking files", len(doubtful)) as bar:
                looks = [(each, bar.update())[0] for each in map_over_files(look, doubtful)]
        else:
            looks = [look(each) for each in doubtful]
        for recording, (problems[recording.id], seen) in zip(doubtful, looks, strict=True):
            news += [(recording, *each) for each in seen]
        if news and self._note(news):
            fresh = self.all() if len(news) > FEW else [self.get(each.name) for each, *_ in news]
            by_id = {each.id: each for each in fresh}
            recordings = [replace(by_id.get(r.id, r), channel=r.channel) for r in recordings]
        return [each.with_problem(problems[each.id]) for each in recordings]

    def audio(self, recording: str) -> AudioFile:
        (found,) = self.checked([self.get(recording)], opening=True)
        return found.audio()

    def recordings_of(self, spans: pd.DataFrame) -> list[Recording | None]:
        """The recording that each span lies on, or None for a sound that the project lacks.

        A span with a `path` lies on the recording that this file is, whatever its name.
        """
        numbers, distinct = self.numbered_recordings(spans)
        return [distinct[number] for number in numbers.tolist()]

    def numbered_recordings(self, spans: pd.DataFrame) -> tuple[np.ndarray, list[Recording | None]]:
        """As `recordings_of`, with each span's position in a short list of the answers."""
        numbers, distinct = SpanSource.numbered(spans)
        has_paths = any(each.path for each in distinct)
        everything = self.all() if has_paths or len(distinct) >= FEW else []
        named = {each.name: each for each in everything}
        by_file, by_sound = defaultdict(list), defaultdict(list)
        for each in everything if has_paths else ():
            by_sound[each.fingerprint].append(each)
            for name in {Path(path).name for path in each.places}:
                by_file[name].append(each)

        def own(source: SpanSource) -> Recording | None:
            if not source.path:
                return named.get(source.recording) or self.get(source.recording)
            file = place(source.path).resolve()
            here = [
                each
                for each in by_file[place(source.path).name]
                if any(place(path).resolve() == file for path in each.places)
                and each.is_sound_of(file)
            ]
            is_known = any(each.fingerprint == source.fingerprint for each in here)
            if source.fingerprint and not is_known and not _is_still_there(source):
                here = by_sound[source.fingerprint]
            return min(
                here,
                key=lambda each: (each.channel != source.channel, each.channel is not None),
                default=None,
            )

        return numbers, list(map(own, distinct))

    def adopt(self, spans: pd.DataFrame) -> list[Recording]:
        """As `recordings_of`, but files that are new to the project join it."""
        found = self.recordings_of(spans)
        sources = zip(SpanSource.of_each(spans), found, strict=True)
        if new := dict.fromkeys(source for source, own in sources if own is None):
            files = {s.path: FoundFile(audio_of(s).path, s.recording, is_named=True) for s in new}
            self.add(list(files.values()), None)
            added = counted(len(files), "recording")
            say(f"Added {added} to the project. `learn()` will snip them.")
            found = self.recordings_of(spans)
        for row in (row for row, each in enumerate(found) if each is None):
            raise AudioError(spans["path"].iloc[row], "it changed while it was added")
        return [each for each in found if each]

    def skipped(self) -> pd.DataFrame:
        rows = self._database.read("SELECT name, reason FROM skipped ORDER BY name")
        return pd.DataFrame(map(tuple, rows), columns=["recording", "reason"], dtype=str)

    def add(self, files: list[FoundFile], channel: int | None) -> None:
        """Add the files that are new, and list those that cannot be used."""
        Adding(self._database, self.all(), channel).run(files)

    def keep(self, sound: Sound, name: str) -> None:
        """Add sound that has no file, by writing it into the project."""
        digest = hashlib.sha256(f"{name} {sound.sample_rate}".encode())
        digest.update(sound.samples.data)
        path = self._folder / "audio" / f"{digest.hexdigest()[:24]}.wav"
        if not path.exists():
            write_wav(path, [sound.samples], sound.sample_rate, length=sound.length)
        self.add([FoundFile(path, name, is_named=True)], None)

    def _select(self, clause: str, *values: str) -> list[Recording]:
        read = self._database.read if values else self._database.read_many
        rows = read(f"{WITH_FILES} {clause}", values)
        known_rows, found = self._last
        with stored_values(self._folder):
            if rows != known_rows:  # Reading thousands of rows is far quicker than parsing them.
                groups = groupby(rows, lambda row: row["id"])
                found = [Recording.from_rows(list(group), self._folder) for _, group in groups]
            if not values:
                self._last = rows, found
            return corrected(self._database, found)

    def _note(self, news: list[tuple[Recording, Sighting, Probed | None]]) -> bool:
        """It only spares the next process a check, so a busy or read-only project goes without."""
        with suppress(ProjectError), self._database.write(wait=1) as connection:
            records = Records(connection, self._folder)
            for recording, seen, probed in news:
                if probed:
                    records.found(Match(recording, seen.file), probed)
                else:
                    records.displaced(seen.file, None if seen.layout else seen.state)
            return True
        return False


def _news(recording: Recording, seen: list[Sighting]) -> list[tuple[Sighting, Probed | None]]:
    """The sightings that differ from what is stored, with the file if it is newly confirmed."""
    news: list[tuple[Sighting, Probed | None]] = []
    for each in {each.file.id: each for each in seen}.values():
        if each.layout is None or each.state == each.file.state:
            if each.file.other != (None if each.layout else each.state):
                news.append((each, None))
        elif each.layout.length == recording.layout.length:
            audio, fingerprint = AudioFile(place(each.path), each.layout), recording.fingerprint
            with suppress(AudioError):
                if identity.is_format_1(fingerprint):
                    audio = open_audio(each.path, stored=each.layout)
                    fingerprint = identity.fingerprint(audio)
                news.append((each, Probed(audio, each.state, fingerprint)))
    return news


def _is_still_there(source: SpanSource) -> bool:
    try:
        audio_of(source._replace(channel=None))
    except AudioError:
        return False
    return True
