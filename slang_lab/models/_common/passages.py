"""The stretches of audio that an oracle listens to, and their spectra."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..._base import checks
from ..._base.errors import InputError
from ...algorithms.common.batch import SOUND_NAME
from ...annotations import fields
from ...audio import AudioFile, Sound, Source, open_audio
from ...audio.discover import printable
from ...audio.identity import fingerprint
from ...audio.locations import place
from ...features import FEATURIZERS, PRESETS, Grid, chunk, reaches
from ...project import Project, SpanSource, audio_of
from ...spans import SOURCE_COLUMNS
from ...spans.checks import check_starts

ClipAudio = str | os.PathLike[str] | Sound | AudioFile
Within = str | fields.SpansLike | None

# Bands about a semitone apart from the middle of the keyboard up, and a window that resolves them.
MUSIC = Grid("music", 4096 / 48_000, 1024 / 48_000, low=50, high=8000, bands=96, knee=250)
GRIDS = {MUSIC.name: MUSIC} | PRESETS


@dataclass(frozen=True, eq=False)
class Passage:
    """Frames `first` up to `stop` of `source`, which spans name as `origin` does."""

    origin: SpanSource
    source: Source
    first: int
    stop: int

    def spectra(self, grid: Grid) -> tuple[np.ndarray, bool]:
        """Each band's share of each frame, and whether any frame is more than silence."""
        blocks, sounds = [], False
        for frames in chunk(self.source, grid, 0, self.first, self.stop):
            blocks.append(FEATURIZERS["spectrum"](frames))
            sounds |= bool((frames.level > grid.silence).any())
        return np.concatenate(blocks), sounds


def grid_for(audio: Project | ClipAudio, preset: str | Grid | None) -> Grid:
    """By default the grid for music, unless a project has learned one for another kind of sound."""
    if isinstance(preset, Grid):
        return preset
    if preset is not None:
        return GRIDS[checks.choice("preset", preset, GRIDS)]
    if not (isinstance(audio, Project) and audio.is_learned):
        return MUSIC
    grid = audio.snipper.grid
    return replace(MUSIC, silence=grid.silence) if grid.name == "general" else grid


def passages(audio: Project | ClipAudio, within: Within, grid: Grid) -> list[Passage]:
    """In the order given. A span too short to hold a frame is left out."""
    if not isinstance(audio, Project):
        if within is not None:
            raise InputError("`within` picks spans of a project, and this is a single sound.")
        heard = whole(audio, grid)
        if isinstance(heard.source, AudioFile):
            origin = heard.origin._replace(fingerprint=fingerprint(heard.source))
            heard = replace(heard, origin=origin)
        return [heard]
    if within is None or isinstance(within, str):
        names = audio.durations.index if within is None else [within]
        return [_passage(SpanSource.of({"recording": n}), audio.audio(n), grid) for n in names]
    rows = fields.checked(fields.as_table(within).filter([*fields.FIELDS[:3], *SOURCE_COLUMNS]))
    origins = SpanSource.of_each(rows)
    opened = {each: _passage(each, audio_of(each, audio), grid) for each in dict.fromkeys(origins)}
    found = []
    for origin, start, end in zip(origins, rows["start"], rows["end"], strict=True):
        each = opened[origin]
        check_starts(start, origin.recording, each.source.duration)
        first, stop = np.minimum(grid.frame_at([start, end]), each.stop).tolist()
        if first < stop:
            found.append(replace(each, first=first, stop=stop))
    return found


def whole(audio: ClipAudio, grid: Grid) -> Passage:
    if isinstance(audio, Sound):
        return _passage(SpanSource.of({"recording": SOUND_NAME}), audio, grid)
    if isinstance(audio, np.ndarray):
        raise InputError("An array needs its rate: pass `sl.audio.Sound.of(array, rate)`.")
    if isinstance(audio, str | os.PathLike):
        if isinstance(file := place(audio), Path) and file.is_dir():
            raise InputError(f"{os.fspath(audio)} is a folder. Add it to a project, and pass that.")
        audio = open_audio(file.resolve())
    if not isinstance(audio, AudioFile):
        raise InputError(
            f"Expected a file or a Sound, not {type(audio).__name__}. For a span of a project, "
            "pass `project.sound(recording, start, end)`."
        )
    span = {"recording": printable(audio.path.name), "path": audio.path, "channel": audio.channel}
    return _passage(SpanSource.of(span), audio, grid)


def _passage(origin: SpanSource, source: Source, grid: Grid) -> Passage:
    name = origin.recording
    if not source.length:
        raise InputError(f"{name} has no samples.")
    if not reaches(grid, source.sample_rate):
        raise InputError(f"At {source.sample_rate:,} Hz, {name} lies outside the band ({grid}).")
    return Passage(origin, source, 0, grid.count(source.length, source.sample_rate))
