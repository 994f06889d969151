"""A learned detector's parts, and one pass of them over a recording."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ... import spans
from ...snips import Snipper, Snips
from . import calibration
from .foreground import ForegroundSnipper
from .likeness import Likeness, Openings, profiles
from .scorer import Scorer
from .trigger import FrameEvent, Timing, Trigger


class Run(Protocol):
    """A model's state within one recording."""

    @property
    def chances(self) -> np.ndarray:
        """Shape (frames, classes), for the frames that the last push settled."""

    def push(self, snips: Any, *, last: bool = False) -> list[FrameEvent]:
        """Take the next rows of the model's encoder, and give the events that have now ended."""


@dataclass(frozen=True, eq=False)
class LearnedModel:
    snipper: ForegroundSnipper
    labels: list[str]
    scorer: Scorer
    timing: Timing
    calibration: np.ndarray
    examples: pd.DataFrame
    """Spans of the events that it learned from."""
    likeness: Likeness
    """Its rows follow `examples`."""

    @property
    def encoder(self) -> Snipper:
        return self.snipper

    def start(self) -> Run:
        return _LearnedRun(self)

    @property
    def look_ahead(self) -> int:
        """The frames that pass between an event's end and its report, unless a sound follows."""
        waiting = self.timing.smoothing + self.timing.bridge.max()
        return int(self.snipper.context + self.scorer.edges[-1] + waiting)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"calibration": self.calibration}
        for part in (self.scorer, self.timing, self.likeness):
            arrays |= {each.name: np.asarray(getattr(part, each.name)) for each in fields(part)}
        kinds = {"recording": str, "start": float, "end": float, "label": str}
        return arrays | {name: self.examples[name].to_numpy(kind) for name, kind in kinds.items()}

    @classmethod
    def from_arrays(
        cls, snipper: Snipper, labels: list[str], arrays: Mapping[str, np.ndarray]
    ) -> LearnedModel:
        return cls(
            ForegroundSnipper(snipper.codebooks),
            labels,
            Scorer(*(arrays[each.name] for each in fields(Scorer))),
            Timing(int(arrays["smoothing"]), arrays["bridge"], arrays["brief"]),
            arrays["calibration"],
            spans.table(*(arrays[name] for name in spans.COLUMNS[:4])),
            Likeness(*(arrays[each.name] for each in fields(Likeness))),
        )


class _LearnedRun:
    def __init__(self, model: LearnedModel) -> None:
        self._model = model
        self._aggregator, self._trigger = model.scorer.aggregator(), Trigger(model.timing)
        self._openings = Openings(len(model.snipper.codebooks), model.look_ahead)

    @property
    def chances(self) -> np.ndarray:
        return self._trigger.chances

    def push(self, snips: Snips, *, last: bool = False) -> list[FrameEvent]:
        chances = self._model.scorer.chances(snips.codes, self._aggregator, last=last)
        self._openings.push(snips.codes)
        if events := self._trigger.push(chances, last=last):
            events = self._scored(events)
        self._openings.keep_only(self._trigger.starts)
        return events

    def _scored(self, events: list[FrameEvent]) -> list[FrameEvent]:
        model, labels = self._model, np.array([each.label for each in events])
        sounds = [self._openings.at(each.first)[: each.stop - each.first] for each in events]
        distances = model.likeness.distances(profiles(model.scorer.ledger, sounds), labels)
        scores = calibration.scores(events, model.timing, model.calibration)
        overlaps = np.array([each.overlap for each in events])
        scores = model.likeness.lowered(scores, labels, distances, overlaps)
        return [e._replace(score=score) for e, score in zip(events, scores.tolist(), strict=True)]
