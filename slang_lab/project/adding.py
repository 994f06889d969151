"""The job behind `Project.add`: take in the files that are new, and find known sounds again."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePath

from .._base.errors import AudioError
from .._base.parallel import map_over_files
from .._base.progress import counted, progress, say
from ..audio import FoundFile, identity, short_dates
from ..audio.clock import Clock
from .database import Database
from .exports import export_glances, is_export
from .matching import Match, Probed, RecordingMatcher
from .recording import Recording
from .records import Records

FILES_PER_COMMIT = 256
OWN_EXPORT = "this project exported it; to add it all the same, give the file itself"
MOST_NAMES = 3
NO_CLOCK = (
    "No clock was found for {} ({}). To give one, name each file by its start, as in "
    "20240301_053000.wav, and `add` it again, or call `project.clocks.set`."
)
REMARKS = {
    "skipped": "Skipped {}: see `skipped`.",
    "copy": "Copies of recordings that the project has count only once: {}.",
    "paused": "An AudioMoth left pauses out of {}. Their times are right only once the name ends "
    "as the recorder's does, as in 20240301_053000T.WAV. Rename them, and `add` them again.",
    "inverted": "The channels of {} are in opposite phase, and are subtracted so as not to cancel.",
}


class Adding:
    """All reading is done outside the transactions, so that others can annotate meanwhile."""

    def __init__(self, database: Database, known: list[Recording], channel: int | None) -> None:
        self._database, self._channel = database, channel
        self._matcher, self._exports = RecordingMatcher(known, channel), export_glances(database)
        self._last_id = max((each.id for each in known), default=0)
        self._batch: list[tuple[FoundFile, Probed | AudioError, Match | None, list[Match]]] = []
        self._counts: Counter[str] = Counter()
        self._is_undated = False

    def run(self, files: list[FoundFile]) -> None:
        seen = {}
        with progress("Adding", len(files)) as bar:
            for found, result in zip(files, map_over_files(self._probe, files), strict=True):
                bar.update()
                if not isinstance(result, Recording):
                    result = self._plan(found, result)
                if not isinstance(result, AudioError):
                    seen[result.fingerprint] = found
                if len(self._batch) >= FILES_PER_COMMIT:
                    self._commit()
        self._commit()
        for fingerprint, found in seen.items():
            self._share(fingerprint, found)
        self._commit()
        if self._is_undated:
            self._date_by_neighbours()
        for kind, count in self._counts.items():
            say(REMARKS[kind].format(counted(count, "file")))

    def _date_by_neighbours(self) -> None:
        """Read the dates that only a whole folder settles, and name the newcomers without one."""
        rows = self._database.read(
            "SELECT recording.id, name, started_at, path, min(file.id) FROM recording "
            "JOIN file ON file.recording = recording.id GROUP BY recording.id"
        )
        paths = [os.fsdecode(row["path"]).replace(os.sep, "/") for row in rows]
        times = (row["started_at"] and datetime.fromisoformat(row["started_at"]) for row in rows)
        if found := short_dates.settled(dict(zip(paths, map(Clock, times), strict=True))):
            with self._database.write() as connection:
                for row, path in zip(rows, paths, strict=True):
                    if path in found:
                        Records(connection, self._database.folder).set_clock(row["id"], found[path])
            path, clock = next(iter(found.items()))
            say(f"By the names beside it, {PurePath(path).name} began at {clock.started_at}.")
        kept = f"{self._database.folder.as_posix()}/"
        undated = [
            row["name"]
            for row, path in zip(rows, paths, strict=True)
            if row["id"] > self._last_id and not row["started_at"] and path not in found
            if not path.startswith(kept)
        ]
        if undated:
            names = ", ".join(undated[:MOST_NAMES]) + ", ..." * (len(undated) > MOST_NAMES)
            say(NO_CLOCK.format(counted(len(undated), "recording"), names))

    def _probe(self, found: FoundFile) -> Recording | Probed | AudioError:
        state = None
        with suppress(OSError):
            state = identity.file_state(str(found.path))
            if known := self._matcher.unchanged(found.path, state):
                return known
        try:
            probed = Probed.at(found.path, self._channel, state)
            self._matcher.prepare(probed)
        except AudioError as error:
            return error
        return probed

    def _plan(self, found: FoundFile, result: Probed | AudioError) -> Probed | AudioError:
        match, displaced = None, []
        try:
            if isinstance(result, Probed):
                here = self._matcher.at(found.path)
                displaced = [each for each in here if not result.holds(each.recording)]
                match = self._match(found, result)
                for other in self._matcher.other_channels(result):
                    self._matcher.mark_found(other.recording)
                    self._batch.append((found, result, other, []))
        except AudioError as error:
            result = error
        if match:
            self._matcher.mark_found(match.recording)
        self._batch.append((found, result, match, displaced))
        return result

    def _match(self, found: FoundFile, probed: Probed) -> Match | None:
        if match := self._matcher.in_place(probed):
            return match
        match = self._matcher.moved(probed)
        # An export with nothing withheld can be its original, byte for byte.
        if not (match and match.recording.is_proven) and self._is_export(found, probed):
            raise AudioError(found.path, OWN_EXPORT)
        if not match and (match := self._matcher.copied(found, probed)):
            self._counts["copy"] += 1
        return match

    def _is_export(self, found: FoundFile, probed: Probed) -> bool:
        is_clip = "" in self._exports and probed.audio.layout.digest
        if found.is_named or not (is_clip or probed.state.glance in self._exports):
            return False
        return isinstance(found.path, Path) and is_export(self._database, found.path)

    def _share(self, fingerprint: str, found: FoundFile) -> None:
        """A recording that has lost its file can do with that of an identical one."""
        with suppress(AudioError):
            if lost := [x for x in self._matcher.lost_twins(fingerprint) if not x.find()]:
                probed = Probed.at(found.path, self._channel)
                self._batch += [
                    (found, probed, Match(x, None), []) for x in lost if probed.holds(x)
                ]

    def _commit(self) -> None:
        batch, self._batch = self._batch, []
        skipped = {tuple(row) for row in self._database.read("SELECT * FROM skipped")}
        failed = {
            (os.fsencode(str(found.path)), found.name, result.reason)
            for found, result, *_ in batch
            if isinstance(result, AudioError)
        }
        self._counts.update(["skipped"] * len(failed))
        if len(failed) == len(batch) and failed <= skipped:
            return  # With nothing new, a project that is read-only is not asked to write.
        with self._database.write() as connection:
            records = Records(connection, self._database.folder)
            paths = [(os.fsencode(str(found.path)),) for found, *_ in batch] if skipped else []
            connection.executemany("DELETE FROM skipped WHERE path = ?", paths)
            connection.executemany("REPLACE INTO skipped VALUES (?, ?, ?)", failed)
            for found, probed, match, displaced in batch:
                if isinstance(probed, AudioError):
                    continue
                for _, file in displaced:
                    assert file
                    records.displaced(file, probed.state)
                if match:
                    records.found(match, probed)
                elif not records.is_added_since(self._last_id, probed):
                    records.insert(found, probed)
                    self._is_undated |= not probed.audio.clock.started_at
                    if probed.audio.layout.has_pauses and not probed.audio.layout.gaps:
                        self._counts["paused"] += 1
                    if probed.audio.layout.inverted and self._channel is None:
                        self._counts["inverted"] += 1
