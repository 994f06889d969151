"""The two changes that only a person can ask for: to relink a recording, and to forget one."""

from __future__ import annotations

import sqlite3
import warnings

from .._base.errors import InputError, SlangWarning
from .._base.progress import counted
from ..audio.locations import Place
from .annotations import journal
from .database import Database
from .matching import Match, Probed, RecordingMatcher
from .recording import Recording
from .records import Records

SLACK_SECONDS = 0.1  # A lossy encoder pads or trims by less than this.
ANNOTATIONS = (
    "FROM annotation WHERE recording = ? AND live AND kind NOT IN ('grouping', 'searched')"
)


def relink(database: Database, known: Recording, path: Place, everything: list[Recording]) -> None:
    probed = Probed.at(path, known.channel)
    duration, channels = probed.audio.duration, probed.audio.layout.channels
    newcomer = RecordingMatcher(
        [x for x in everything if x.id != known.id], known.channel
    ).in_place(probed)
    with database.write() as connection:
        query = f"SELECT count(*) {ANNOTATIONS} AND (end > ? OR channel >= ?)"
        values = [known.id, duration + SLACK_SECONDS, channels]
        if outside := connection.execute(query, values).fetchone()[0]:
            raise InputError(
                f"{path} lasts {duration:g} s and has {counted(channels, 'channel')}, which leaves "
                f"out {counted(outside, 'annotation')} of {known.name}. Nothing was changed."
            )
        if newcomer:  # The edited file was added before it was relinked.
            _forget(connection, newcomer.recording)
        match = Match(known, known.files[0])
        Records(connection, database.folder).found(match, probed, is_edited=not probed.holds(known))
    if abs(duration - known.duration) > SLACK_SECONDS:
        message = (
            f"{known.name} lasted {known.duration:g} s, and now lasts {duration:g} s. Its "
            "annotations keep their times, which is right only if it starts where it did."
        )
        warnings.warn(message, SlangWarning, stacklevel=3)


def remove(database: Database, recording: Recording) -> None:
    with database.write() as connection:
        _forget(connection, recording)


def _forget(connection: sqlite3.Connection, recording: Recording) -> None:
    if count := connection.execute(f"SELECT count(*) {ANNOTATIONS}", [recording.id]).fetchone()[0]:
        raise InputError(
            f"{recording.name} stays, because annotations or reviewed regions lie on it "
            f"({count:,}). Delete them first."
        )
    journal.forget(connection, recording.id)
    connection.execute("DELETE FROM snipped WHERE recording = ?", [recording.id])
    connection.execute("DELETE FROM recording WHERE id = ?", [recording.id])
