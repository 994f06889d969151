"""Where there could be speech, on any channel."""

from __future__ import annotations

import math
import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from .. import spans
from .._base.errors import AudioError, InputError, SlangWarning
from .._base.parallel import Client
from .._base.progress import counted
from ..algorithms.speech.activity import SUSPECT_REACH, VOICING, suspected
from ..algorithms.speech.periodicity import suspicion, voicing
from ..algorithms.speech.spectra import FRAMES_PER_SECOND
from ..audio import AudioFile, Sound, Source
from ..project import Project, checked_project
from ..project.cache import measured
from ..project.recording import Recording

SUSPECTED, UNSCREENED = "possible speech", "unscreened"
LOWEST_RATE = 2_000
SHORTEST_SECONDS = 0.3


def screen(project: Project, *, client: Client | None = None) -> pd.DataFrame:
    """Spans to withhold: "possible speech", padded, and whole recordings that are "unscreened".

    >>> sl.privacy.screen(project)
    """
    checked_project(project)
    recordings = project.catalog.all()
    views = [view for each in recordings if _can_screen(each.described) for view in _views(each)]
    awaited = Counter(view.name for view in views)
    found: dict[str, np.ndarray] = {}
    strength: dict[str, np.ndarray] = {}
    for view, rows in measured(project.path, views, VOICING, client):
        strength[view.name] = np.maximum(strength.get(view.name, rows[:, 0]), rows[:, 0])
        awaited[view.name] -= 1
        if not awaited[view.name]:
            found[view.name] = suspected(strength.pop(view.name), view.duration)
    if unfit := [each.name for each in recordings if each.name not in awaited]:
        message = (
            f"{counted(len(unfit), 'recording')}, such as {unfit[0]}, cannot be screened: that "
            f"takes {SHORTEST_SECONDS} s of sound at a sample rate of {LOWEST_RATE:,} Hz or more."
        )
        warnings.warn(message, SlangWarning, stacklevel=2)
    withheld = [
        (each.name, start, end, SUSPECTED if each.name in found else UNSCREENED, score)
        for each in recordings
        for start, end, score in found.get(each.name, [(0, each.duration, math.nan)])
    ]
    return spans.table(*zip(*withheld, strict=True))


def withholds(audio: AudioFile | Sound, start: float = 0, end: float | None = None) -> bool:
    """Whether the screen withholds any of `start` to `end` seconds. It reads only what is near.

    >>> sl.privacy.withholds(project.audio("dawn.wav"), 61.5, 62)
    """
    if not isinstance(audio, AudioFile | Sound):
        raise InputError(
            f"Expected what `project.audio` or `project.sound` gives, not a {type(audio).__name__}."
        )
    end = audio.duration if end is None else end
    if not (start <= end and start <= audio.duration and end >= 0):
        raise InputError(
            f"{start:g} to {end:g} s is not a stretch of {audio.duration:g} s of sound."
        )
    start, end = max(start, 0), min(end, audio.duration)
    sources: list[Source] = [audio]
    if isinstance(audio, AudioFile):
        sources = [replace(audio, channel=each) for each in _channels(audio)]
    try:
        return not _can_screen(audio) or any(
            _is_suspected(sources, at, min(at + VOICING.seconds, end))
            for at in np.arange(start, end, VOICING.seconds).tolist() or [start]
        )
    except AudioError:
        return True


def _is_suspected(sources: list[Source], start: float, end: float) -> bool:
    rate, duration = sources[0].sample_rate, sources[0].duration
    first, last = max(math.floor(start - SUSPECT_REACH), 0), math.ceil(end + SUSPECT_REACH)
    origin = max(first - VOICING.margin, 0)
    sounds = (each.read(origin * rate, (last + VOICING.margin) * rate) for each in sources)
    strength = np.max([suspicion(voicing(each, rate), each, rate) for each in sounds], axis=0)
    inside = slice((first - origin) * FRAMES_PER_SECOND, (last - origin) * FRAMES_PER_SECOND)
    found = first + suspected(strength[inside].astype(np.float16), duration - first)
    return bool(((found[:, 0] <= end) & (found[:, 1] >= start)).any())


def _can_screen(audio: Source) -> bool:
    return audio.sample_rate >= LOWEST_RATE and audio.duration >= SHORTEST_SECONDS


def _channels(audio: AudioFile) -> list[int | None]:
    """A mix can cancel or drown a voice that one channel holds, and bring out one that all do."""
    return [audio.channel] if audio.layout.channels == 1 else [None, *range(audio.layout.channels)]


def _views(recording: Recording) -> list[Recording]:
    """The recording once for each of its channels, as its file is now."""
    with suppress(AudioError, OSError):  # An edit can miss the fingerprint, but it moves the date.
        recording = replace(recording, modified=recording.audio().path.stat().st_mtime_ns)
    return [replace(recording, channel=each) for each in _channels(recording.described)]
