"""Copies of the recordings that are silent wherever the screen withholds them."""

from __future__ import annotations

import os
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np
import pandas as pd
import soundfile as sf

from .. import spans
from .._base.errors import AudioError, InputError, SlangWarning
from .._base.files import written_atomically
from .._base.parallel import Client
from .._base.progress import progress
from ..audio import AudioFile
from ..project import Project, checked_project
from ._screen import UNSCREENED, screen

BLOCK_VALUES = 1 << 20
SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3, "FLOAT": 4}
LARGEST_WAV_BYTES = 2**32 - 2**16


def export(
    project: Project, folder: str | os.PathLike[str], *, client: Client | None = None
) -> pd.DataFrame:
    """Write WAV copies without speech or metadata into a new or empty folder.

    It returns what was withheld. A recording that is "unscreened" gets no copy.

    >>> sl.privacy.export(project, "to-share/")
    """
    checked_project(project)
    folder = Path(folder).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Export to a new folder.")
        # Listed first, so that what another process adds meanwhile cannot go out unscreened.
        recordings = project.catalog.all()
        withheld = screen(project, client=client)
        groups = dict(iter(withheld.groupby("recording")))
        with progress("Exporting", sum(each.duration for each in recordings)) as bar:
            for each in recordings:
                rows = groups.get(each.name, withheld[:0])
                try:
                    if UNSCREENED not in rows["label"].tolist():
                        _write(each.audio(), rows, _target(folder, each.name))
                except AudioError as error:
                    message = f"{each.name} was not exported: {error.reason}."
                    warnings.warn(message, SlangWarning, stacklevel=2)
                    groups[each.name] = spans.table(each.name, 0, each.duration, UNSCREENED)
                bar.update(each.duration)
    except (OSError, sf.SoundFileError) as error:
        raise InputError(f"{folder} cannot be written: {error}") from error
    in_order = [groups[each.name] for each in recordings if each.name in groups]
    return pd.concat([withheld[:0], *in_order], ignore_index=True)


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


def _write(audio: AudioFile, withheld: pd.DataFrame, target: Path) -> None:
    """Only samples are carried over, so no tag, position or cover picture can be."""
    rate, subtype = audio.sample_rate, _subtype(audio)
    channels = range(audio.layout.channels) if audio.channel is None else [audio.channel]
    firsts = np.floor(withheld["start"].to_numpy() * rate).astype(int)
    stops = np.ceil(withheld["end"].to_numpy() * rate).astype(int)
    step = BLOCK_VALUES // len(channels)
    ranges = [range(at, at + step) for at in range(0, audio.length, step)]
    tracks = [replace(audio, channel=each).excerpts(ranges) for each in channels]
    is_large = audio.length * len(channels) * SAMPLE_BYTES[subtype] > LARGEST_WAV_BYTES
    container = "RF64" if is_large else "WAV"
    spelled = os.fspath if os.name == "nt" else os.fsencode  # A folder's name need not be UTF-8.
    with (
        written_atomically(target) as draft,
        sf.SoundFile(
            spelled(draft.name), "w", rate, len(channels), subtype, format=container
        ) as file,
    ):
        for place, *columns in zip(ranges, *tracks, strict=True):
            block = np.stack(columns, axis=1)
            near = (firsts < place.stop) & (stops > place.start)
            for first, stop in zip(firsts[near], stops[near], strict=True):
                block[max(first - place.start, 0) : stop - place.start] = 0
            file.write(block)


def _subtype(audio: AudioFile) -> str:
    """The smallest kind of sample that holds the recording's own."""
    if audio.layout.decoder == "sndfile":
        with suppress(OSError, sf.SoundFileError), audio.path.open("rb") as file:
            if (own := sf.info(file).subtype) in SAMPLE_BYTES:
                return own
    return "FLOAT"
