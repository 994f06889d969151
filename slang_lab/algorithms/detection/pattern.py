"""A mined or typed pattern as a detector: its automaton is the trigger."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...snips import Snipper, Snips
from ..patterns.automaton import Automaton
from ..patterns.syntax import PatternStep, parse
from .events import FrameEvent, ModelState


@dataclass(frozen=True)
class PatternRule:
    label: str
    pattern: str
    alphabet: str
    mass: float
    """The size of the halos that the pattern is matched through."""


class PatternModel:
    """A match is certain, so its score is 1. Several rules may share a label."""

    def __init__(self, snipper: Snipper, rules: Sequence[PatternRule]) -> None:
        self.encoder = self.snipper = snipper.only(each.alphabet for each in rules)
        self.rules = list(rules)
        self.labels = list(dict.fromkeys(each.label for each in rules))
        self.steps: list[list[PatternStep]] = [
            parse(each.pattern, snipper.codebook(each.alphabet), mass=each.mass) for each in rules
        ]

    @property
    def look_ahead(self) -> int:
        return self.snipper.context + 1

    def start(self) -> ModelState:
        return _PatternState(self)


class _PatternState:
    def __init__(self, model: PatternModel) -> None:
        self._model, self._automata = model, [Automaton(steps) for steps in model.steps]
        self.probabilities = np.empty((0, len(model.labels)))

    def push(self, snips: Snips, *, last: bool = False) -> list[FrameEvent]:
        model, events = self._model, []
        self.probabilities = np.zeros((len(snips), len(model.labels)))
        for rule, automaton in zip(model.rules, self._automata, strict=True):
            label = model.labels.index(rule.label)
            matches = automaton.push(snips[rule.alphabet]).tolist()
            for first, stop in matches + (automaton.close().tolist() if last else []):
                events.append(FrameEvent(first, stop, label, 1.0))
                self.probabilities[max(first - snips.first, 0) : stop - snips.first + 1, label] = 1
        return events
