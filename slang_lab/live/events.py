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
    """A span of the stream, in seconds from its first sample."""

    recording: str
    start: float
    end: float
    label: str
    score: float
    origin: str
    clock: datetime | None = None
    """When it began: by this machine's clock, or by that of a replayed file if it has one."""
    path: str | None = field(default=None, repr=False)
    """The file that is being replayed."""
    clip: Clip | None = field(default=None, repr=False, compare=False)
    """The sound in and around it. An action's event always has one."""


def as_spans(events: Iterable[Event]) -> pd.DataFrame:
    rows = list(events)
    names = [*spans.COLUMNS, "origin", "clock"] + ["path"] * any(each.path for each in rows)
    return spans.table(**{name: [getattr(each, name) for each in rows] for name in names})
