"""A trained finder's parts, and one pass of them over a recording."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ....snips import Snipper, Snips
from ...common.event_ridge import Ridge
from ..events import FrameEvent, RecentSnips
from . import calibration
from .description import MEMORY, Describer
from .embedded import EmbeddedRidge
from .network import REACH, Network
from .proposals import Group, Proposer
from .rhythm import Rhythm

FRAMES_AT_ONCE = 2048
BENEFIT_OF_DOUBT, EMBEDDED_DOUBT = 0.05, 0.15  # A pretrained model may overrule an event more.


@dataclass(frozen=True, eq=False)
class TrainedFinder:
    network: Network
    groups: tuple[Group, ...]
    describer: Describer
    events: Ridge
    """From an event to its label. Its first rows are the examples, label by label."""
    nearby: tuple[Ridge, ...]
    """From an event's surroundings to the labels that sound there, if it hears those."""
    bounds: np.ndarray
    """Where each label's examples begin, and where the last end."""
    reach: np.ndarray
    """For each label, the squared distance within which most examples have another."""
    calibration: np.ndarray
    bands: np.ndarray
    """The usual box of each label, in hertz, or NaN where it had none."""
    embedded: tuple[EmbeddedRidge, ...] = ()
    """In the place of `nearby`, if a pretrained model does that better."""
    rhythm: tuple[Rhythm, ...] = ()
    """If `events` also hears how each stands to the pulses before it."""

    def judged(self, snips: Snips, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For rows of (first, stop): the output for each label, the likeness to each event that it
        learned from, and their own bins."""
        blocks = self.describer.blocks(snips, frames, bool(self.rhythm))
        vectors = self.describer.vectors(blocks)
        for rhythm in self.rhythm:
            vectors = rhythm(vectors, blocks)
        outputs, kernel = self.events(vectors)
        for ridge in self.nearby:
            outputs = in_context(outputs, ridge(self.describer.surroundings(blocks))[0])
        for embedded in self.embedded:
            outputs = in_context(outputs, embedded(snips, frames), EMBEDDED_DOUBT)
        return outputs, kernel, blocks["bins"]

    def scored(self, snips: Snips, events: list[FrameEvent]) -> list[FrameEvent]:
        if not events:
            return []
        assert snips.snipper.staves is not None
        outputs, kernel, bins = self.judged(snips, np.array([each[:2] for each in events]))
        likeness = calibration.likeness(nearest(kernel, self.bounds), self.reach)
        made = calibration.claims(events, outputs, likeness, self.groups)
        boxes = self.bands[made.label]
        boxes = np.where(np.isnan(boxes), snips.snipper.staves.hertz(bins[made.event]), boxes)
        columns = made.event, made.label, made.scores(self.calibration), boxes
        return [
            events[at]._replace(label=label, score=score, low=low, high=high)
            for at, label, score, (low, high) in zip(*(c.tolist() for c in columns), strict=True)
        ]

    def log_odds(self, variants: Sequence[Snips], first: int, stop: int, label: int) -> np.ndarray:
        """The ridge's part of them."""
        outputs = [self.judged(each, np.array([[first, stop]]))[0][0, label] for each in variants]
        return self.calibration[0] * np.sqrt(np.clip(outputs, 0, None))


def in_context(own: np.ndarray, nearby: np.ndarray, doubt: float = BENEFIT_OF_DOUBT) -> np.ndarray:
    """A syllable that could be several birds' is most likely that of the bird that is singing."""
    return np.sqrt((own.clip(0) + doubt) * nearby.clip(0))


def nearest(kernel: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Shape (events, labels): the squared distance to each label's nearest example."""
    best = [kernel[:, first:stop].max(axis=1, initial=1e-9) for first, stop in pairwise(bounds)]
    return -np.log(np.column_stack(best))


class TrainedState:
    def __init__(self, finder: TrainedFinder, snipper: Snipper) -> None:
        self._finder, self._recent = finder, RecentSnips(snipper, REACH)
        self._proposer = Proposer(finder.groups)
        self.probabilities = self._proposer.probabilities

    @property
    def look_ahead(self) -> int:
        waits = (each.timing.smoothing + each.timing.bridge.max() for each in self._finder.groups)
        return int(REACH + RecentSnips.FEWEST + max(waits) + 1)

    def push(self, snips: Snips, *, last: bool = False) -> list[FrameEvent]:
        recent, finder, events = self._recent, self._finder, []
        for first, stop in recent.settle(snips, last, FRAMES_AT_ONCE):
            outputs = finder.network(recent.snips, first, stop)
            proposed = self._proposer.push(outputs, last=last and stop == recent.done)
            events += finder.scored(recent.snips, proposed)
        recent.forget(self._proposer.earliest_end - MEMORY)
        return events
