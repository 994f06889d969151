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
from ..audio.locations import is_url
from ..features import Featurizer, Grid, choose_grid, coverage, reaches, survey
from ..features.band import BandEstimate, goes_beyond
from ..snips import learn_snipper
from .catalog import Catalog
from .database import Database, storage_errors
from .recording import Recording
from .settings import Settings
from .snipping import note_problems, snip_missing
from .version import Version, delete_unused, versions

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


def finished(database: Database, settings: Settings, own: Sequence[Featurizer]) -> Version | None:
    """The version in use, if there is nothing to learn. That takes no lock."""
    for version in versions(database, own)[:1]:
        if version.is_answered and version.settings == settings:
            recordings, rows = Catalog(database).checked(), version.rows()
            if recordings and not (
                _pending(recordings, rows) or spoiled(version, recordings, rows)
            ):
                _mention_gaps(version)
                return version
    return None


def learn(
    database: Database,
    settings: Settings,
    own: Sequence[Featurizer],
    refit: bool,
    client: Client | None = None,
) -> Version:
    earlier = versions(database, own)
    recordings = Catalog(database).checked()
    if not recordings:
        raise InputError("The project has no recordings. `add` some; `skipped` says what failed.")
    version = next((each for each in earlier if each.settings == settings), None)
    if refit and version and version.is_complete:
        version = None
    if version:
        _reset(version, spoiled(version, recordings, version.rows()))
    rows = version.rows() if version else {}
    pending, audio, problems = _opened(database, _pending(recordings, rows))
    surveys = survey([audio[key] for key in audio if key not in rows])
    is_auto = version and version.is_complete and settings.preset == "auto" and not settings.band
    if version and is_auto and (wider := _outgrown_band(version, recordings, surveys)):
        version, rows, surveys = None, {}, wider
        pending, audio, problems = _opened(database, recordings)
    if version is None:
        version = _fit(database, pending, audio, surveys, settings, own)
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
    snip_missing(version, pending, audio, client)
    version.mark_complete()
    delete_unused(version)
    _mention_gaps(version)
    return version


def spoiled(
    version: Version, recordings: list[Recording], rows: dict[int, sqlite3.Row]
) -> list[Recording]:
    """Those whose stored snips are damaged, or are of their sound as it was before."""
    stored = [each for each in recordings if each.id in rows]
    damaged = version.damaged(rows[each.id] for each in stored)
    return [each for each in stored if each.id in damaged or rows[each.id]["sound"] != each.sound]


def mend(version: Version, recordings: list[Recording]) -> None:
    """Make spoiled snips again, where their audio is at hand. It needs the learning lock."""
    recordings, audio, _ = _opened(version.database, spoiled(version, recordings, version.rows()))
    if recordings := [each for each in recordings if each.id in audio]:
        _ = version.snipper.featurizers  # Without the user's own, it fails before any change.
        _reset(version, recordings)
        rows = version.rows()
        new = [each for each in recordings if each.id not in rows]
        _allocate(version, new, survey([audio[each.id] for each in new]))
        snip_missing(version, recordings, audio, None)


def reachable(
    recordings: list[Recording], *, opening: bool = True
) -> tuple[dict[int, AudioFile], dict[int, str]]:
    """By id: the audio that is still there, and why the rest is not."""
    audio, problems = {}, {}
    for recording in recordings:
        try:
            audio[recording.id] = recording.audio(opening=opening or is_url(recording.path))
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


def _pending(recordings: list[Recording], rows: dict[int, sqlite3.Row]) -> list[Recording]:
    return [r for r in recordings if r.id not in rows or rows[r.id]["done"] < rows[r.id]["frames"]]


def _opened(
    database: Database, recordings: list[Recording]
) -> tuple[list[Recording], dict[int, AudioFile], dict[int, str]]:
    """`reachable`, after the recordings themselves, brought up to date with their files."""
    touched = [each for each in recordings if not each.is_unchanged()]
    fresh = {each.id: each for each in Catalog(database).checked(touched, opening=True)}
    recordings = [fresh.get(each.id, each) for each in recordings]
    return recordings, *reachable(recordings, opening=False)


def _reset(version: Version, recordings: list[Recording]) -> None:
    """Damaged rows are filled again. A changed sound gets new ones: a notebook may hold the old."""
    if not recordings:
        return
    say(f"The snips of {counted(len(recordings), 'recording')} are stale or damaged: redoing them.")
    where = "WHERE version = ? AND recording = ?"
    with version.database.write() as connection:
        for each in recordings:
            values = [version.id, each.id]
            connection.execute(f"DELETE FROM snipped {where} AND sound != ?", [*values, each.sound])
            connection.execute(f"UPDATE snipped SET done = 0, checksum = NULL {where}", values)


def _outgrown_band(
    version: Version, recordings: list[Recording], new: dict[int, BandEstimate]
) -> dict[int, BandEstimate] | None:
    """Surveys of all the audio, if the new has sound outside the band and "auto" would now pick
    one that takes it in."""
    grid = version.snipper.grid
    if not any(goes_beyond(grid, rate, heard) for rate, heard in new.items()):
        return None
    audio, problems = reachable(recordings)
    surveys = survey(list(audio.values()))
    wider = choose_grid(surveys, "auto").grid
    if not any(
        goes_beyond(grid, rate, heard)
        and (wider.high > grid.high or not goes_beyond(wider, rate, heard))
        for rate, heard in new.items()
    ):
        return None
    rows = version.rows()
    snipped = [each for each in recordings if each.id in rows and rows[each.id]["done"]]
    if away := [each.name for each in snipped if each.id in problems and not each.is_replaced]:
        say(
            f"The new audio has sound outside the band ({grid}). Learning again would leave out "
            f"{counted(len(away), 'recording')} whose audio is away, such as {away[0]}. "
            "Run `learn(refit=True)` when it is back."
        )
        return None
    say(f"The new audio has sound outside the band ({grid}), so the alphabets are learned again.")
    return surveys


def _fit(
    database: Database,
    recordings: list[Recording],
    audio: dict[int, AudioFile],
    surveys: dict[int, BandEstimate],
    settings: Settings,
    own: Sequence[Featurizer],
) -> Version:
    if not audio:
        recordings[0].audio()  # Raises the reason.
    by_name = {each.name: each for each in own}
    if len(by_name) < len(settings.signatures):
        raise InputError("Code is never stored, so pass your featurizers again in `alphabets`.")
    choice = choose_grid(surveys, settings.preset, settings.band)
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


def _allocate(
    version: Version, recordings: list[Recording], surveys: dict[int, BandEstimate]
) -> None:
    """Give each new recording its rows in the version's arrays."""
    if not recordings:
        return
    grid = version.snipper.grid
    with version.database.write() as connection:
        query = "SELECT next_row FROM version WHERE id = ?"
        (row,) = connection.execute(query, [version.id]).fetchone()
        for recording in recordings:
            rate = recording.layout.sample_rate
            frames = grid.count(recording.layout.length, rate) if reaches(grid, rate) else 0
            band = coverage(grid, rate, surveys.get(rate))
            connection.execute(
                "INSERT INTO snipped (version, recording, first_row, frames, band, sound) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                [version.id, recording.id, row, frames, band, recording.sound],
            )
            row += frames
        connection.execute("UPDATE version SET next_row = ? WHERE id = ?", [row, version.id])


def _mention_gaps(version: Version) -> None:
    rows = version.rows().values()
    for band, count in Counter(row["band"] for row in rows if row["band"] != "inside").items():
        say(f"{counted(count, 'recording')} {band} the band: see `band` in `recordings`.")
    if failed := sum(row["problem"] is not None for row in rows):
        say(f"{counted(failed, 'recording')} could not be read: see `problem` in `recordings`.")
