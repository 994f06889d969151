"""The moments that a lesson opens on."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from .. import find
from ..project import Project
from ._labels import true_labels
from ._project import is_chorus

EXCERPT_FRAMES = 256
TARGET = "warbler"
PLACE = ["recording", "start", "end"]


def excerpt(opened: Project) -> tuple[str, float, float]:
    """A lively moment, where the level keeps rising and falling.

    Parameters
    ----------
    opened : Project
        A learned project, such as `project` or `chorus` gives.

    Returns
    -------
    tuple
        The recording's name, and the start and end in seconds. It lasts 256 frames.

    Examples
    --------
    >>> sound = project.sound(*sl.course.excerpt(project))
    """
    best = (-1.0, "", 0, 0)
    for snips in opened.corpus():
        width = min(EXCERPT_FRAMES, len(snips))
        windows = snips.levels[: len(snips) // width * width].reshape(-1, width)
        stride = 1 + len(windows) // 4096
        levels = windows[::stride].astype(np.float32)
        # The cap keeps one cut to silence from counting for more than a busy passage.
        change = np.minimum(np.abs(levels[:, 2:] - levels[:, :-2]), 15).sum(axis=1)
        first = int(change.argmax()) * stride * width
        best = max(best, (float(change.max()), snips.recording, first, first + width))
    _, recording, first, stop = best
    hop = opened.snipper.grid.hop
    return recording, round(first * hop, 3), round(stop * hop, 3)


def example(opened: Project, *, band: bool = False) -> pd.Series:
    """A span to start from: a clear case of a sound that recurs, or else part of the `excerpt`.

    Parameters
    ----------
    opened : Project
        A learned project, such as `project` or `chorus` gives.
    band : bool, default False
        Whether to add its `low` and `high` in hertz, which are empty where they are unknown.

    Returns
    -------
    Series
        Its `recording`, `start` and `end`.

    Examples
    --------
    >>> sl.course.use("card/")
    >>> box = sl.course.example(project, band=True)
    """
    return _example(opened).reindex([*PLACE, "low", "high"] if band else PLACE)


def around(span: pd.Series) -> tuple[str, float, float]:
    """A span with enough on each side to see it in its setting, be it a song or a bat's call.

    Parameters
    ----------
    span : Series
        A row of any spans.

    Returns
    -------
    tuple
        The recording's name, and the start and end in seconds. It adds eight times the span's
        length on each side, and at most 4 s.

    Examples
    --------
    >>> song = project.annotations.truth().iloc[0]
    >>> sound = project.sound(*sl.course.around(song))
    """
    margin = min(8 * (span["end"] - span["start"]), 4)
    return span["recording"], max(span["start"] - margin, 0), span["end"] + margin


def _example(opened: Project) -> pd.Series:
    if (truth := true_labels(opened)) is not None:
        if not is_chorus(opened):
            return truth[truth["label"] == "song"].iloc[0]
        songs = truth[(truth["label"] == TARGET) & (truth["recording"] == truth["recording"][0])]
        return max((song for _, song in songs.iterrows()), key=partial(_level, opened))
    found = find.patterns(opened)
    if found.empty:
        recording, start, end = excerpt(opened)
        return pd.Series({"recording": recording, "start": start, "end": (3 * start + end) / 4})
    best = found[found["label"] == "P1"]
    return (best.nlargest(1, "likeness") if "likeness" in best else best).iloc[0]


def _level(opened: Project, song: pd.Series) -> float:
    """How strongly a song fills its box."""
    sound = opened.sound(*song[PLACE])
    hertz = np.fft.rfftfreq(sound.length, 1 / sound.sample_rate)
    return np.median(np.abs(np.fft.rfft(sound.samples))[(song.low < hertz) & (hertz < song.high)])
