"""Keep what was measured from the audio, so that no recording is decoded twice for one purpose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from .._base.errors import AudioError
from .._base.parallel import Client, ordered_map
from .._base.progress import progress
from ..audio import AudioFile
from ..audio.measure import Measure
from .cache import Cache
from .missing import warn_of_missing
from .recording import REPLACED, Recording
from .window_store import WindowStore

PIECES_PER_TASK = 4

MeasureTask = tuple[AudioFile, Sequence[int]]


def measured(
    folder: Path,
    recordings: Sequence[Recording],
    measure: Measure,
    client: Client | None,
    store: WindowStore | None = None,
    title: str = "Measuring",
) -> Iterator[tuple[Recording, np.ndarray]]:
    """Each recording with its rows. Those that cannot be read are left out, with a warning."""
    failed: dict[str, str] = {}
    with closing(Cache(folder, measure.name) if store is None else store) as cache:
        plans: list[tuple[Recording, list[MeasureTask]]] = []
        for recording in recordings:
            try:
                plans.append((recording, _tasks(recording, measure, cache)))
            except AudioError as error:
                failed[recording.name] = error.reason
        tasks = [task for _, planned in plans for task in planned]
        with (
            progress(title, len(tasks)) as bar,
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
                        cache.put(recording.key, number, rows)
                if recording.name not in failed:
                    yield recording, _joined(recording, measure, fresh, cache)
    warn_of_missing(failed)


def _tasks(recording: Recording, measure: Measure, cache: Cache | WindowStore) -> list[MeasureTask]:
    if recording.is_replaced:
        raise AudioError(recording.name, REPLACED)
    stored = cache.numbers(recording.key)
    missing = [number for number in measure.pieces(recording.described) if number not in stored]
    if not missing:
        return []
    audio = recording.audio()
    if not audio.splittable:  # A lossy decoder that has sought does not always give the same bits.
        return [(audio, measure.pieces(audio))]
    starts = range(0, len(missing), PIECES_PER_TASK)
    return [(audio, missing[at : at + PIECES_PER_TASK]) for at in starts]


def _measure(measure: Measure, task: MeasureTask) -> list[np.ndarray] | AudioError:
    try:
        return list(measure.of_pieces(*task))
    except AudioError as error:
        return error


def _joined(
    recording: Recording, measure: Measure, fresh: dict[int, np.ndarray], cache: Cache | WindowStore
) -> np.ndarray:
    parts = []
    for number in measure.pieces(recording.described):
        rows = fresh[number] if number in fresh else cache.get(recording.key, number)
        if rows is None:  # The stored piece is damaged.
            (rows,) = measure.of_pieces(recording.audio(), [number])
            cache.put(recording.key, number, rows)
        parts.append(rows)
    return np.concatenate(parts)
