"""Keep what was measured from the audio, so that no recording is decoded twice for one purpose."""

from __future__ import annotations

import io
import sqlite3
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from .._base.errors import AudioError, SlangWarning
from .._base.parallel import Client, ordered_map
from .._base.progress import counted, progress
from ..audio import AudioFile
from ..audio.measure import Measure
from .database import WAIT_SECONDS
from .recording import REPLACED, Recording
from .snipping import CHECKPOINT_SECONDS

PIECES_PER_TASK = 4

Task = tuple[AudioFile, Sequence[int]]


class MeasureCache:
    """One measure's rows, by content and piece. They can be made again, so no failure is fatal."""

    def __init__(self, folder: Path, measure: Measure) -> None:
        self._path = folder / "measures" / f"{measure.name}.sqlite"
        self._unsaved: list[tuple[str, int, bytes]] = []
        self._saved_at = time.monotonic()
        self._connection = sqlite3.connect(":memory:")
        with suppress(OSError, sqlite3.DatabaseError):
            self._path.parent.mkdir(exist_ok=True)
            self._connection = sqlite3.connect(self._path, WAIT_SECONDS)
            self._connection.execute(
                "CREATE TABLE IF NOT EXISTS piece"
                " (content TEXT, number INTEGER, array BLOB, PRIMARY KEY (content, number))"
            )

    def numbers(self, content: str) -> set[int]:
        with suppress(sqlite3.DatabaseError):
            query = "SELECT number FROM piece WHERE content = ?"
            return {number for (number,) in self._connection.execute(query, [content])}
        return set()

    def get(self, content: str, number: int) -> np.ndarray | None:
        with suppress(sqlite3.DatabaseError, ValueError, EOFError):
            query = "SELECT array FROM piece WHERE content = ? AND number = ?"
            for (stored,) in self._connection.execute(query, [content, number]).fetchall():
                return np.load(io.BytesIO(stored), allow_pickle=False)
        return None

    def put(self, content: str, number: int, rows: np.ndarray) -> None:
        stored = io.BytesIO()
        np.save(stored, rows, allow_pickle=False)
        self._unsaved.append((content, number, stored.getvalue()))
        if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
            self._save()

    def close(self) -> None:
        self._save()
        self._connection.close()

    def _save(self) -> None:
        with suppress(sqlite3.DatabaseError), self._connection:
            self._connection.executemany("REPLACE INTO piece VALUES (?, ?, ?)", self._unsaved)
        self._unsaved, self._saved_at = [], time.monotonic()


def measured(
    folder: Path, recordings: Sequence[Recording], measure: Measure, client: Client | None
) -> Iterator[tuple[Recording, np.ndarray]]:
    """Each recording with its rows. Those that cannot be read are left out, with a warning."""
    failed: dict[str, str] = {}
    with closing(MeasureCache(folder, measure)) as shelf:
        plans: list[tuple[Recording, list[Task]]] = []
        for recording in recordings:
            try:
                plans.append((recording, _tasks(recording, measure, shelf)))
            except AudioError as error:
                failed[recording.name] = error.reason
        tasks = [task for _, planned in plans for task in planned]
        with (
            progress("Measuring", len(tasks)) as bar,
            closing(ordered_map(partial(_measure, measure), tasks, client)) as results,
        ):
            for recording, planned in plans:
                fresh: dict[int, np.ndarray] = {}
                for _, numbers in planned:
                    result = next(results)
                    bar.update()
                    if isinstance(result, AudioError):
                        failed.setdefault(recording.name, result.reason)
                        continue
                    for number, rows in zip(numbers, result, strict=True):
                        fresh[number] = rows
                        shelf.put(recording.content, number, rows)
                if recording.name not in failed:
                    yield recording, _joined(recording, measure, fresh, shelf)
    for name, reason in islice(failed.items(), 1):
        message = f"This misses {counted(len(failed), 'recording')}, such as {name}: {reason}."
        warnings.warn(message, SlangWarning, stacklevel=3)


def _tasks(recording: Recording, measure: Measure, shelf: MeasureCache) -> list[Task]:
    if recording.is_replaced:
        raise AudioError(recording.name, REPLACED)
    stored = shelf.numbers(recording.content)
    missing = [number for number in measure.pieces(recording.described) if number not in stored]
    if not missing:
        return []
    audio = recording.audio()
    if not audio.splittable:  # A lossy decoder that has sought does not always give the same bits.
        return [(audio, measure.pieces(audio))]
    starts = range(0, len(missing), PIECES_PER_TASK)
    return [(audio, missing[at : at + PIECES_PER_TASK]) for at in starts]


def _measure(measure: Measure, task: Task) -> list[np.ndarray] | AudioError:
    try:
        return list(measure.of_pieces(*task))
    except AudioError as error:
        return error


def _joined(
    recording: Recording, measure: Measure, fresh: dict[int, np.ndarray], shelf: MeasureCache
) -> np.ndarray:
    parts = []
    for number in measure.pieces(recording.described):
        rows = fresh[number] if number in fresh else shelf.get(recording.content, number)
        if rows is None:  # The stored piece is damaged.
            (rows,) = measure.of_pieces(recording.audio(), [number])
            shelf.put(recording.content, number, rows)
        parts.append(rows)
    return np.concatenate(parts)
