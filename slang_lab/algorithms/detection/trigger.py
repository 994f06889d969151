"""The automaton that turns each class's probability, frame by frame, into events."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .events import FrameEvent
from .stages import Aggregator

CERTAIN = 4096  # Probabilities are counted in these steps, so that their sums are exact.
SOUNDING = 0.5
SOMETHING = 0.45
CONVINCING = 0.8
HANDOVER = 0.25  # The share of a piece that its successor may overlap.
LONGEST_BRIDGE, WIDEST_SMOOTHING = 48, 4  # Frames.


@dataclass(frozen=True, eq=False)
class Timing:
    """What the labels say about time, in frames. Arrays have a value per class."""

    smoothing: int
    """Probabilities are averaged over this many frames on either side."""
    bridge: np.ndarray
    """The longest pause inside one event."""
    brief: np.ndarray
    """The length of a short event."""

    @classmethod
    def of(cls, events: Sequence[np.ndarray], classes: np.ndarray) -> Timing:
        """For some classes, from each excerpt's rows of (first, stop, class)."""
        typical, brief, bridge = *np.ones((2, len(classes))), np.zeros(len(classes), int)
        for at, label in enumerate(classes):
            own = [np.sort(rows[rows[:, 2] == label, :2], axis=0) for rows in events]
            if not len(lengths := np.concatenate([rows[:, 1] - rows[:, 0] for rows in own])):
                continue
            pauses = np.concatenate([rows[1:, 0] - rows[:-1, 1] for rows in own])
            typical[at] = np.median(lengths)
            short = min(0.8 * np.quantile(lengths, 0.1), 0.6 * typical[at])
            brief[at] = min(short, 4 * LONGEST_BRIDGE)
            shortest_pause = np.quantile(pauses, 0.05) if len(pauses) else np.inf
            bridge[at] = np.clip(min(typical[at] / 5, shortest_pause / 3), 0, LONGEST_BRIDGE)
        return cls(int(min(typical.min() // 12, bridge.min(), WIDEST_SMOOTHING)), bridge, brief)


class _Segment(NamedTuple):
    first: int
    stop: int
    label: int
    before: np.ndarray
    after: np.ndarray
    """Every class's total of probabilities, up to `first` and up to `stop`."""

    @property
    def probability(self) -> float:
        total = self.after[self.label] - self.before[self.label]
        return float(total) / (CERTAIN * (self.stop - self.first))

    @property
    def overlap(self) -> float:
        """How far the classes' mean probabilities add up to more than one sound's."""
        total = int((self.after - self.before).sum())
        return max(total / (CERTAIN * (self.stop - self.first)) - 1, 0)


class Trigger:
    """Each class sounds on its own, so events may overlap, and last any time.

    A class sounds while its probability is above a half, or while it leads and the classes together
    make some event likely. Pieces that follow closely are one event, named by its total evidence,
    unless they are of two classes and each is convincing alone. The score is the mean probability.
    """

    def __init__(self, timing: Timing) -> None:
        self.timing = timing
        self.probabilities = np.empty((0, len(timing.bridge)))
        """The smoothed probabilities of the frames that the last push settled."""
        self._smooth = Aggregator([-timing.smoothing, timing.smoothing + 1])
        self._frame = 0
        self._totals = np.zeros(len(timing.bridge), np.int64)
        self._sounding = np.zeros(len(timing.bridge), bool)
        self._open: dict[int, tuple[int, np.ndarray]] = {}
        self._waiting: list[_Segment] = []

    @property
    def starts(self) -> list[int]:
        """The first frames of the events that are not given yet."""
        return [first for first, _ in self._open.values()] + [each.first for each in self._waiting]

    @property
    def earliest_end(self) -> int:
        """No event that is not given yet ends before this frame."""
        return min([self._frame, *(each.stop for each in self._waiting)])

    def push(self, probabilities: np.ndarray, *, last: bool = False) -> list[FrameEvent]:
        """Take shape (frames, classes), from 0 to 1, and give the events that have now ended."""
        steps = self._smooth.push(np.rint(probabilities * CERTAIN), last=last).astype(np.int64)
        self.probabilities = steps / CERTAIN
        sounding = steps > SOUNDING * CERTAIN
        leaders = steps.argmax(axis=1)
        sounding[np.arange(len(steps)), leaders] |= steps.sum(axis=1) > SOMETHING * CERTAIN
        states = np.vstack([self._sounding, sounding, np.zeros((last + 0, steps.shape[1]), bool)])
        totals = np.vstack([self._totals, steps]).cumsum(axis=0)
        ended = []
        for row, label in np.argwhere(states[1:] != states[:-1]).tolist():
            frame, total = self._frame + row, totals[row].copy()
            if label in self._open:
                first, before = self._open.pop(label)
                self._take(_Segment(first, frame, label, before, total))
                ended += self._retire(frame)
            else:
                self._open[label] = frame, total
        self._frame += len(steps)
        self._sounding, self._totals = states[-1], totals[-1]
        return ended + self._retire(np.inf if last else self._frame)

    def _take(self, piece: _Segment) -> None:
        for at in reversed(range(len(self._waiting))):
            earlier = self._waiting[at]
            apart = earlier.label != piece.label and self._stands(earlier) and self._stands(piece)
            if self._may_follow(earlier, piece.first) and not apart:
                evidence = piece.after - earlier.before
                label = max(earlier.label, piece.label, key=lambda each: evidence[each])
                piece = piece._replace(first=earlier.first, before=earlier.before, label=label)
                del self._waiting[at]
                break
        self._waiting.append(piece)

    def _may_follow(self, piece: _Segment, frame: int) -> bool:
        earliest = piece.stop - HANDOVER * (piece.stop - piece.first)
        return bool(earliest <= frame <= piece.stop + self.timing.bridge[piece.label])

    def _stands(self, piece: _Segment) -> bool:
        long_enough = piece.stop - piece.first >= self.timing.brief[piece.label]
        return bool(long_enough and piece.probability >= CONVINCING)

    def _retire(self, now: float) -> list[FrameEvent]:
        """Give up the pieces that nothing can join any more."""
        ended: list[_Segment] = []
        waiting: list[_Segment] = []
        for piece in self._waiting:
            joinable = now <= piece.stop + self.timing.bridge[piece.label] or any(
                self._may_follow(piece, first) for first, _ in self._open.values()
            )
            (waiting if joinable else ended).append(piece)
        self._waiting = waiting
        return [FrameEvent(e.first, e.stop, e.label, e.probability, e.overlap) for e in ended]
