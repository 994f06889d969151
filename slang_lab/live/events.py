"""What a pipeline reports, and the sound that goes with it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

import pandas as pd

from .. import spans
from ..audio import Sound


@dataclass(frozen=True, eq=False)
class Clip:
    sound: Sound
    start: float
    """The second of the stream at which it begins."""
    clock: datetime | None


@dataclass(frozen=True)
class Event:
    """What an action gets: a span of the stream, with the sound around it.

    Parameters
    ----------
    recording : str
        The name of the stream.
    start, end : float
        Seconds from the stream's first sample.
    label : str
        What was heard.
    score : float
        The detector's score, or a window's aggregate.
    origin : str
        What found it.
    clock : datetime, optional
        When it began, by this machine's clock or by that of a replayed file.
    path : str, optional
        The file that is being replayed.
    clip : Clip, optional
        Its `sound` holds the event and what lies around it, from its `start` second of the
        stream. An action's event always has one.

    Examples
    --------
    >>> def announce(event: sl.live.Event):
    ...     print(event.label, event.clock, event.clip.sound.duration)
    >>> sl.live.Pipeline().when(None, announce)
    """

    recording: str
    start: float
    end: float
    label: str
    score: float
    origin: str
    clock: datetime | None = None
    path: str | None = field(default=None, repr=False)
    clip: Clip | None = field(default=None, repr=False, compare=False)


def as_spans(events: Iterable[Event]) -> pd.DataFrame:
    rows = list(events)
    names = [*spans.COLUMNS, "origin", "clock"] + ["path"] * any(each.path for each in rows)
    return spans.table(**{name: [getattr(each, name) for each in rows] for name in names})
