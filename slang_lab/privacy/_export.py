"""Copies of the recordings that are silent wherever there could be speech.

No stored screen is trusted here. Each stretch is read once, screened, and written from memory.
"""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import spans
from .._base.errors import AudioError, InputError, SlangWarning
from .._base.files import write_errors
from .._base.parallel import Client, ordered_map
from .._base.progress import progress
from ..algorithms.speech.activity import VOICING
from ..audio import AudioFile
from ..audio.sound import to_mono
from ..audio.writing import subtype_of, write_wav
from ..project import Project, Recording, checked_project
from ..spans.algebra import union
from ._screen import SUSPECTED, TOO_LITTLE, UNSCREENED, can_screen, channels_of, reach, suspected_in

STRETCH_VALUES = 1 << 23  # Many channels at a high rate are taken in shorter stretches.
SHORTEST_STRETCH_SECONDS = 10


class ExportTask(NamedTuple):
    """Whole seconds `start` to `end` of a recording, inside the samples that screening needs."""

    audio: AudioFile
    start: int
    end: int
    samples: np.ndarray


class Silenced(NamedTuple):
    samples: np.ndarray
    withheld: np.ndarray


def export(
    project: Project, folder: str | os.PathLike[str], *, client: Client | None = None
) -> pd.DataFrame:
    """Write WAV copies without speech or metadata into a new or empty folder.

    The very samples that are written are screened. A recording that cannot be screened gets no
    copy. The project passes over the copies if they lie in a folder that it adds later.

    Parameters
    ----------
    project : Project
        It need not have learned.
    folder : str or Path
        Where the copies go, under their recordings' names.
    client : distributed.Client, optional
        A dask cluster to do the screening.

    Returns
    -------
    pandas.DataFrame
        The spans that were withheld, with the columns that `screen` gives.

    Examples
    --------
    >>> small = sl.Project("small.slang")
    >>> small.add(np.asarray(project.sound("dawn.wav", 0, 2)), sample_rate=16_000)
    >>> withheld = sl.privacy.export(small, "to-share/")
    """
    checked_project(project)
    folder = Path(folder).expanduser()
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise InputError(f"{folder} is not empty, so it cannot be written to. Name a new folder.")
    with write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
    recordings, rows, written = project.all_recordings(), [], []
    tasks = ((at, task) for at, each in enumerate(recordings) for task in _stretches(each))
    try:
        with (
            progress("Exporting", sum(each.duration for each in recordings)) as bar,
            closing(ordered_map(_silenced, tasks, client)) as results,
        ):
            for at, group in groupby(results, lambda result: result[0]):
                each, target = recordings[at], _target(folder, recordings[at].name)
                try:
                    found = _write(each, (part for _, part in group), target)
                    rows += [(each.name, a, b, SUSPECTED, score) for a, b, score in found]
                    written.append(target)
                except AudioError as error:
                    message = f"{each.name} was not exported: {error.reason}."
                    warnings.warn(message, SlangWarning, stacklevel=2)
                    rows.append((each.name, 0, each.duration, UNSCREENED, math.nan))
                bar.update(each.duration)
    finally:
        project.note_exports(written)
    if not rows:
        return spans.table()
    joined = union(spans.table(*zip(*rows, strict=True)), ("recording", "label"), score="max")
    order = {each.name: at for at, each in enumerate(recordings)}
    joined = joined.sort_values("recording", key=lambda names: names.map(order), kind="stable")
    return spans.table(*(joined[name].to_numpy() for name in spans.COLUMNS))


def _stretches(recording: Recording) -> Iterator[ExportTask | AudioError]:
    """Read forwards only, since a lossy decoder that has sought gives other bits."""
    try:
        audio = recording.audio()
        if not can_screen(audio):
            raise AudioError(recording.name, TOO_LITTLE)
        rate, channels = audio.sample_rate, audio.layout.channels
        step = min(
            max(STRETCH_VALUES // (rate * channels), SHORTEST_STRETCH_SECONDS), VOICING.seconds
        )
        held: list[np.ndarray] = []
        origin = 0
        with closing(audio.decoded([range(audio.length)])) as blocks:
            for start in range(0, math.ceil(audio.duration), step):
                first, stop = (second * rate for second in reach(start, start + step))
                while origin + sum(map(len, held)) < min(stop, audio.length):
                    held.append(next(blocks))
                held, origin = [np.concatenate(held)[first - origin :]], first
                yield ExportTask(
                    replace(audio, verify=None), start, start + step, held[0][: stop - first]
                )
            next(blocks, None)  # The end of the reading checks that the file is still the same.
    except AudioError as error:
        yield error


def _silenced(task: tuple[int, ExportTask | AudioError]) -> tuple[int, Silenced | AudioError]:
    at, stretch = task
    if isinstance(stretch, AudioError):
        return at, stretch
    audio, start, end, samples = stretch
    views = (replace(audio, channel=each).mono(samples) for each in channels_of(audio))
    found = suspected_in(views, audio, start, end)
    found = found[(found[:, 0] < end) & (found[:, 1] > start)]
    found[:, :2] = found[:, :2].clip(start, end)
    rate, origin = audio.sample_rate, reach(start, end)[0]
    own = samples[(start - origin) * rate : (end - origin) * rate]
    kept = range(audio.layout.channels) if audio.channel is None else [audio.channel]
    block = np.stack([to_mono(own, each) for each in kept], axis=1)
    for first, stop in found[:, :2] * rate:
        block[math.floor(first) - start * rate : math.ceil(stop) - start * rate] = 0
    return at, Silenced(block, found)


def _write(
    recording: Recording, parts: Iterable[Silenced | AudioError], target: Path
) -> np.ndarray:
    """Only samples are carried over, so no tag, position or cover picture can be."""
    layout, withheld = recording.layout, []

    def blocks() -> Iterator[np.ndarray]:
        for part in parts:
            if isinstance(part, AudioError):
                raise part
            withheld.append(part.withheld)
            yield part.samples

    channels = layout.channels if recording.channel is None else 1
    write_wav(
        target,
        blocks(),
        layout.sample_rate,
        length=layout.length,
        channels=channels,
        subtype=subtype_of(recording.audio().path),
    )
    return np.concatenate(withheld)


def _target(folder: Path, name: str) -> Path:
    """A free place inside `folder`, whatever the name says."""
    path = PurePath(name)
    parts = [part for part in path.parts if part not in ("..", path.anchor)]
    target = folder.joinpath(*(parts or ["_"]))
    if target.suffix.lower() != ".wav":
        target = target.with_name(f"{target.name}.wav")
    while target.exists():
        target = target.with_stem(f"{target.stem}_")
    return target
