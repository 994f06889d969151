"""The job behind `Project.learn`: pick or make a version, then snip what it lacks."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from filelock import FileLock, Timeout

from .._base.errors import AudioError, InputError
from .._base.parallel import Client
from .._base.progress import counted, say, spoken_duration
from ..audio import AudioFile
from ..features import Featurizer, Grid, choose_grid, coverage, reaches, survey
from ..features.band import Survey
from ..snips import learn_snipper
from .database import Database, storage_errors
from .recording import Recording
from .settings import Settings
from .snipping import note_problems, snip_missing
from .version import Version

OUTGROWN = 20


@contextmanager
def learning_lock(database: Database) -> Iterator[None]:
    """One process learns at a time. The others wait, and then find the work done."""
    lock = FileLock(database.folder / ".learning.lock")
    with storage_errors(database.folder):
        try:
            lock.acquire(blocking=False)
        except Timeout:
            say("Waiting for another process that is learning in this project.")
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def versions(database: Database, own: Sequence[Featurizer] = ()) -> list[Version]:
    """The one asked for last comes first."""
    rows = database.read("SELECT * FROM version ORDER BY asked DESC")
    return [Version(database, row, own) for row in rows]


def finished(
    database: Database, recordings: list[Recording], settings: Settings, own: Sequence[Featurizer]
) -> Version | None:
    """The version in use, if there is nothing to learn. That takes no lock and no writing."""
    for version in versions(database, own)[:1]:
        is_wanted = version.is_answered and version.settings == settings
        if is_wanted and recordings and not _pending(recordings, version.rows()):
            _mention_gaps(version)
            return version
    return None


def _pending(recordings: list[Recording], rows: dict[int, sqlite3.Row]) -> list[Recording]:
    return [r for r in recordings if r.id not in rows or rows[r.id]["done"] < rows[r.id]["frames"]]


def learn(
    database: Database,
    recordings: list[Recording],
    settings: Settings,
    own: Sequence[Featurizer],
    refit: bool,
    client: Client | None = None,
) -> Version:
    if not recordings:
        raise InputError("The project has no recordings. `add` some; `skipped` says what failed.")
    earlier = versions(database, own)
    version = next((each for each in earlier if each.settings == settings), None)
    if refit and version and version.is_complete:
        version = None
    rows = version.rows() if version else {}
    pending = _pending(recordings, rows)
    audio, problems = reachable(pending)
    surveys = survey(
        [audio[each.id] for each in pending if each.id in audio and each.id not in rows]
    )
    if version is None:
        version = _fit(database, recordings, audio, surveys, settings, own)
    else:
        if version is not earlier[0]:
            version.mark_asked()
        if pending and sum(each.duration for each in recordings) > OUTGROWN * version.seconds:
            say(
                f"The alphabets come from only {spoken_duration(version.seconds)} of audio. "
                "`learn(refit=True)` learns them from all of it."
            )
    _allocate(version, [each for each in pending if each.id not in rows], surveys)
    note_problems(version, problems)
    snip_missing(version, audio, client)
    version.mark_complete()
    _mention_gaps(version)
    return version


def reachable(recordings: list[Recording]) -> tuple[dict[int, AudioFile], dict[int, str]]:
    """By id: the audio that is still there, and why the rest is not."""
    audio, problems = {}, {}
    for recording in recordings:
        try:
            audio[recording.id] = recording.audio()
        except AudioError as error:
            problems[recording.id] = error.reason
    return audio, problems


def usable(
    recordings: list[Recording], audio: dict[int, AudioFile], grid: Grid
) -> dict[str, AudioFile]:
    """The audio to learn from, in order of name so that the order of adding changes nothing."""
    named = sorted((each.name, audio[each.id]) for each in recordings if each.id in audio)
    sources = {name: each for name, each in named if reaches(grid, each.sample_rate)}
    if not sources:
        raise InputError(f"No recording that can be read reaches the band ({grid}).")
    return sources


def _fit(
    database: Database,
    recordings: list[Recording],
    audio: dict[int, AudioFile],
    surveys: dict[int, Survey],
    settings: Settings,
    own: Sequence[Featurizer],
) -> Version:
    if not audio:
        recordings[0].audio()  # Raises the reason.
    by_name = {each.name: each for each in own}
    if len(by_name) < len(settings.signatures):
        raise InputError("Code is never stored, so pass your featurizers again in `alphabets`.")
    choice = choose_grid(surveys, settings.preset)
    grid = choice.grid
    sources = usable(recordings, audio, grid)
    outside = {rate for rate, heard in surveys.items() if coverage(grid, rate, heard) == "outside"}
    inside = {name: each for name, each in sources.items() if each.sample_rate not in outside}
    if settings.preset == "auto":
        say(f"Chose {grid.name!r} ({grid}), because {choice.reason}.")
    snipper = learn_snipper(
        inside or sources,
        grid,
        alphabets=[by_name.get(name, name) for name in settings.alphabets],
        size=settings.size,
        seed=settings.seed,
    )
    seconds = sum(each.duration for each in sources.values())
    return Version.create(database, settings, snipper, choice.reason, seconds)


def _allocate(version: Version, recordings: list[Recording], surveys: dict[int, Survey]) -> None:
    """Give each new recording its rows in the version's arrays."""
    if not recordings:
        return
    grid = version.snipper.grid
    with version.database.write() as connection:
        (row,) = connection.execute(
            "SELECT coalesce(max(first_row + frames), 0) FROM snipped WHERE version = ?",
            [version.id],
        ).fetchone()
        for recording in recordings:
            rate = recording.layout.sample_rate
            frames = grid.count(recording.layout.length, rate) if reaches(grid, rate) else 0
            connection.execute(
                "INSERT INTO snipped VALUES (?, ?, ?, ?, 0, ?, NULL)",
                [version.id, recording.id, row, frames, coverage(grid, rate, surveys.get(rate))],
            )
            row += frames


def _mention_gaps(version: Version) -> None:
    rows = version.rows().values()
    for band, count in Counter(row["band"] for row in rows if row["band"] != "inside").items():
        say(f"{counted(count, 'recording')} {band} the band: see `band` in `recordings`.")
    if failed := sum(row["problem"] is not None for row in rows):
        say(f"{counted(failed, 'recording')} could not be read: see `problem` in `recordings`.")
