"""A stored detector's parts, and one pass of them over a recording."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from .... import spans
from ....snips import Snipper, Snips
from ..events import FrameEvent, ModelState
from ..trigger import Timing, Trigger
from .foreground import ForegroundSnipper
from .likeness import Likeness, Openings, profiles
from .scorer import Scorer

PATH_STEPS = 8


@dataclass(frozen=True, eq=False)
class Format1Model:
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

    def start(self) -> ModelState:
        return _Format1State(self)

    @property
    def look_ahead(self) -> int:
        """The frames that pass between an event's end and its report, unless a sound follows."""
        waiting = self.timing.smoothing + self.timing.bridge.max()
        return int(self.snipper.context + self.scorer.edges[-1] + waiting)

    @property
    def surroundings(self) -> int:
        return int(np.abs(self.scorer.edges).max())

    def explain(self, snips: Snips, inside: slice, label: int) -> tuple[np.ndarray, pd.DataFrame]:
        """As `DetectorModel.explain`."""
        cosines = self.likeness.profiles @ profiles(self.scorer.ledger, [snips.codes[inside]])[0]
        return _contributions(self, snips.codes, inside, label), self.examples.assign(score=cosines)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"calibration": self.calibration}
        for part in (self.scorer, self.timing, self.likeness):
            arrays |= {each.name: np.asarray(getattr(part, each.name)) for each in fields(part)}
        kinds = {"recording": str, "start": float, "end": float, "label": str}
        return arrays | {name: self.examples[name].to_numpy(kind) for name, kind in kinds.items()}

    @classmethod
    def from_arrays(
        cls, snipper: Snipper, labels: list[str], arrays: Mapping[str, np.ndarray]
    ) -> Format1Model:
        return cls(
            ForegroundSnipper(snipper.codebooks),
            labels,
            Scorer(*(arrays[each.name] for each in fields(Scorer))),
            Timing(int(arrays["smoothing"]), arrays["bridge"], arrays["brief"]),
            arrays["calibration"],
            spans.table(*(arrays[name] for name in spans.COLUMNS[:4])),
            Likeness(*(arrays[each.name] for each in fields(Likeness))),
        )


class _Format1State:
    def __init__(self, model: Format1Model) -> None:
        self._model = model
        self._aggregator, self._trigger = model.scorer.aggregator(), Trigger(model.timing)
        self._openings = Openings(len(model.snipper.codebooks), model.look_ahead)

    @property
    def probabilities(self) -> np.ndarray:
        return self._trigger.probabilities

    def push(self, snips: Snips, *, last: bool = False) -> list[FrameEvent]:
        probabilities = self._model.scorer.probabilities(snips.codes, self._aggregator, last=last)
        self._openings.push(snips.codes)
        if events := self._trigger.push(probabilities, last=last):
            events = self._scored(events)
        self._openings.keep_only(self._trigger.starts)
        return events

    def _scored(self, events: list[FrameEvent]) -> list[FrameEvent]:
        model, labels = self._model, np.array([each.label for each in events])
        sounds = [self._openings.at(each.first)[: each.stop - each.first] for each in events]
        distances = model.likeness.distances(profiles(model.scorer.ledger, sounds), labels)
        scores = _scores(events, model.timing, model.calibration)
        overlaps = np.array([each.overlap for each in events])
        scores = model.likeness.lowered(scores, labels, distances, overlaps)
        return [e._replace(score=score) for e, score in zip(events, scores.tolist(), strict=True)]


def _scores(events: list[FrameEvent], timing: Timing, weights: np.ndarray) -> np.ndarray:
    """From each event's mean probability, its shortness and its class."""
    first, stop, label, probability = np.array([each[:4] for each in events], float).T
    label = label.astype(int)
    shortness = np.minimum(np.log((stop - first) / timing.brief[label]), 0)
    confidence = logit(np.clip(probability, 0.01, 0.999))
    classes = label[:, None] == np.arange(len(timing.brief))
    evidence = np.column_stack([confidence, shortness, np.ones(len(label)), classes])
    return expit((evidence * weights).sum(axis=1))


def _contributions(model: Format1Model, codes: np.ndarray, inside: slice, label: int) -> np.ndarray:
    """What each snip adds to the mean log-odds `inside`, over an average snip in its place.

    These are integrated gradients, so they add up to about the whole difference.
    """
    scorer, edges = model.scorer, model.scorer.edges
    counts = np.zeros(scorer.table.shape[:2])
    for row, codebook in zip(counts, model.snipper.codebooks, strict=True):
        row[: len(codebook)] = codebook.count / codebook.count.sum()
    average = np.einsum("as,ask->ak", counts, scorer.table)
    evidence = scorer.table[np.arange(codes.shape[1]), codes] - average
    frames = np.arange(len(codes))[inside]
    gradients = np.zeros((len(codes), average.shape[1]))
    for share in (np.arange(PATH_STEPS) + 0.5) / PATH_STEPS:
        entries = np.rint(average.sum(axis=0) + share * evidence.sum(axis=1))
        aggregates = scorer.aggregator().push(entries.clip(0, 255), last=True)[inside]
        active = (scorer.activity(aggregates) > 0) * scorer.output[:, label]
        windows = (active @ scorer.hidden.T).reshape(len(frames), len(edges) - 1, -1)
        changes = np.zeros((len(codes) + 1, windows.shape[2]))
        for at, width in enumerate(np.diff(edges)):
            for edge, sign in ((edges[at], 1), (edges[at + 1], -1)):
                np.add.at(
                    changes, np.clip(frames + edge, 0, len(codes)), sign * windows[:, at] / width
                )
        gradients += changes.cumsum(axis=0)[:-1] * (entries > 0)
    return np.einsum("fak,fk->fa", evidence, gradients) * scorer.unit / (PATH_STEPS * len(frames))
