"""What every kind of detector gives and keeps while it passes over a recording."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...snips import Snipper, Snips


class FrameEvent(NamedTuple):
    first: int
    stop: int
    label: int
    score: float
    overlap: float = 0.0
    """About what share of it another class sounds in too."""
    low: float = math.nan
    high: float = math.nan
    """Its band, in hertz."""


class ModelState(Protocol):
    """A model's state within one recording."""

    @property
    def probabilities(self) -> np.ndarray:
        """Shape (frames, classes), for the frames that the last push settled."""

    def push(self, snips: Any, *, last: bool = False) -> list[FrameEvent]:
        """Take the next rows of the model's encoder, and give the events that have now ended."""


class RecentSnips:
    """The snips that a run still needs, and how far it has come."""

    FEWEST = 4  # Frames to settle at once. Fewer would cost as much, and so waste a live core.

    def __init__(self, snipper: Snipper, look_ahead: int) -> None:
        self.snips, self.done, self._look_ahead = snipper.empty(), 0, look_ahead

    def settle(self, snips: Snips, last: bool, step: int) -> list[tuple[int, int]]:
        """Take more snips, and give the frames that can now be judged, `step` at a time."""
        kept = self.snips
        self.snips = kept.snipper.join([kept, snips], first=kept.first)
        stop = self.snips.first + len(self.snips) - (0 if last else self._look_ahead)
        if stop - self.done < self.FEWEST and not last:
            return []
        first, self.done = self.done, stop
        return [(at, min(at + step, stop)) for at in range(first, stop, step)]

    def forget(self, before: int) -> None:
        self.snips = self.snips.part(max(before - self.snips.first, 0), len(self.snips))
