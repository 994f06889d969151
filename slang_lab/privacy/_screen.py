"""Where there could be speech, on any channel."""

from __future__ import annotations

import math
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from .. import spans
from .._base.errors import AudioError, InputError, SlangWarning
from .._base.parallel import Client
from .._base.progress import counted
from ..algorithms.speech.activity import SUSPECT_REACH, VOICE_BAND, VOICING, suspected, traces
from ..algorithms.speech.spectra import FRAMES_PER_SECOND
from ..audio import AudioFile, Sound, Source
from ..audio.file import checked_stretch
from ..project import Project, checked_project

SUSPECTED, UNSCREENED = "possible speech", "unscreened"
LOWEST_RATE = 2_000
SHORTEST_SECONDS = 0.3
TOO_LITTLE = (
    f"screening takes {SHORTEST_SECONDS} s of sound at a sample rate of {LOWEST_RATE:,} Hz or more"
)


def screen(project: Project, *, client: Client | None = None) -> pd.DataFrame:
    """Spans to withhold: "possible speech", padded, and whole recordings that are "unscreened".

    Parameters
    ----------
    project : Project
        It need not have learned. Every channel of its files is screened, and so is their mix.
    client : distributed.Client, optional
        A dask cluster to do the work.

    Returns
    -------
    pandas.DataFrame
        `recording`, `start` and `end` in seconds, `label`, and `score`, which rises from 0.5
        towards 1 with the strongest trace of a voice. An "unscreened" recording is missing, too
        short or sampled too slowly, and has no score.

    Examples
    --------
    >>> withheld = sl.privacy.screen(project)
    """
    checked_project(project)
    recordings = project.all_recordings()
    views = [
        replace(each, channel=channel)
        for each in recordings
        if can_screen(each.described)
        for channel in channels_of(each.described)
    ]
    awaited = Counter(view.name for view in views)
    found: dict[str, np.ndarray] = {}
    strength: dict[str, np.ndarray] = {}
    for view, rows in project.measured(VOICING, views, client=client):
        strength[view.name] = np.maximum(strength.get(view.name, rows[:, 0]), rows[:, 0])
        awaited[view.name] -= 1
        if not awaited[view.name]:
            found[view.name] = suspected(strength.pop(view.name), view.duration)
    if unfit := [each.name for each in recordings if each.name not in awaited]:
        count = counted(len(unfit), "recording")
        message = f"{count}, such as {unfit[0]}, cannot be screened: {TOO_LITTLE}."
        warnings.warn(message, SlangWarning, stacklevel=2)
    withheld = [
        (each.name, start, end, SUSPECTED if each.name in found else UNSCREENED, score)
        for each in recordings
        for start, end, score in found.get(each.name, [(0, each.duration, math.nan)])
    ]
    return spans.table(*zip(*withheld, strict=True))


def withholds(
    audio: AudioFile | Sound,
    start: float = 0,
    end: float | None = None,
    *,
    band: tuple[float, float] | None = None,
) -> bool:
    """Whether the screen withholds any of `start` to `end` seconds. It reads only what is near.

    Parameters
    ----------
    audio : AudioFile or Sound
        What `project.audio` or `project.sound` gives.
    start : float, default 0
        In seconds.
    end : float, optional
        In seconds. By default it is the end of the sound.
    band : (float, float), optional
        Hertz, if all else will be removed from what you share. A band that begins below 2 kHz is
        judged as the whole sound is, and one that begins at 8 kHz or above is never withheld.

    Returns
    -------
    bool
        It is also True for audio that cannot be read or screened.

    Examples
    --------
    >>> is_private = sl.privacy.withholds(project.audio("dawn.wav"), 1.5, 2)
    """
    if not isinstance(audio, AudioFile | Sound):
        raise InputError(
            f"Expected what `project.audio` or `project.sound` gives, not a {type(audio).__name__}."
        )
    start, end = checked_stretch(start, end, "this sound", audio.duration)
    if band is not None and not (len(band) == 2 and 0 <= band[0] < band[1]):
        raise InputError(f"A band needs 0 <= low < high, in hertz, not {band}.")
    if band and band[0] >= VOICE_BAND[1]:
        return False
    band = band if band and band[0] >= VOICE_BAND[0] else None
    sources: list[Source] = [audio]
    if isinstance(audio, AudioFile):
        sources = [replace(audio, channel=each) for each in channels_of(audio)]

    def is_suspected(start: float, end: float) -> bool:
        first, stop = (second * audio.sample_rate for second in reach(start, end))
        found = suspected_in((each.read(first, stop) for each in sources), audio, start, end, band)
        return bool(((found[:, 0] <= end) & (found[:, 1] >= start)).any())

    try:
        return not can_screen(audio) or any(
            is_suspected(at, min(at + VOICING.seconds, end))
            for at in np.arange(start, end, VOICING.seconds).tolist() or [start]
        )
    except AudioError:
        return True


def reach(start: float, end: float) -> tuple[int, int]:
    """The whole seconds of sound that decide what is withheld from `start` to `end`."""
    margin = SUSPECT_REACH + VOICING.margin
    return max(math.floor(start - margin), 0), math.ceil(end + margin)


def suspected_in(
    sounds: Iterable[np.ndarray],
    audio: Source,
    start: float,
    end: float,
    band: tuple[float, float] | None = None,
) -> np.ndarray:
    """Rows of start, end and score near a stretch, from each channel's samples in its `reach`."""
    rate, (origin, _) = audio.sample_rate, reach(start, end)
    first, last = max(math.floor(start - SUSPECT_REACH), 0), math.ceil(end + SUSPECT_REACH)
    strength = np.max([traces(each, rate, band) for each in sounds], axis=0)
    inside = slice((first - origin) * FRAMES_PER_SECOND, (last - origin) * FRAMES_PER_SECOND)
    found = suspected(strength[inside].astype(np.float16), audio.duration - first)
    return found + np.array([first, first, 0])


def can_screen(audio: Source) -> bool:
    return audio.sample_rate >= LOWEST_RATE and audio.duration >= SHORTEST_SECONDS


def channels_of(audio: AudioFile) -> list[int | None]:
    """A mix can cancel or drown a voice that one channel holds, and bring out one that all do."""
    return [audio.channel] if audio.layout.channels == 1 else [None, *range(audio.layout.channels)]
