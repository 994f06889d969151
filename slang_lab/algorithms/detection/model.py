"""A learned detector: templates for labels with few examples, and a network for the rest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ... import spans
from ...snips import Snipper, Snips
from ..common.arrays import flattened, unflattened
from .events import FrameEvent
from .matched import Block, TemplateFinder, TemplateState, events_in
from .trained.description import MEMORY
from .trained.finder import TrainedFinder, TrainedState

EXPLAINED_PARTS = 6
EXAMPLE_TYPES = {"recording": str, "start": float, "end": float, "label": str}


@dataclass(frozen=True, eq=False)
class Finders:
    templates: tuple[TemplateFinder, ...]
    networks: tuple[TrainedFinder, ...]
    """One or none."""
    order: np.ndarray
    """The label of each of the templates, and then of each class of the network."""

    @property
    def are_embedded(self) -> bool:
        """Whether any listens through a pretrained model."""
        return any(e.embedded for e in self.templates) or any(e.embedded for e in self.networks)


@dataclass(frozen=True, eq=False)
class DetectorModel:
    snipper: Snipper
    labels: list[str]
    finders: Finders
    examples: pd.DataFrame
    """The spans that it compares sounds with, in the order of the finders."""

    has_bands = True

    @property
    def encoder(self) -> Snipper:
        return self.snipper

    @property
    def look_ahead(self) -> int:
        """The frames that pass between an event's end and its report, unless a sound follows."""
        return self.snipper.context + max(each.look_ahead for each in self.start().runs)

    @property
    def surroundings(self) -> int:
        """The frames on either side that can bear on an event."""
        return max([MEMORY, *(each.reach for each in self.finders.templates)])

    def start(self) -> _DetectorState:
        return _DetectorState(self)

    def in_short(self, recordings: Sequence[Snips]) -> list[list[FrameEvent]]:
        """What a pass over each would find. Templates judge the moments of them all at once."""
        if self.finders.networks:
            return [self.start().push(each, last=True) for each in recordings]
        blocks, labels = [Block(x, 0, len(x)) for x in recordings], self.finders.order.tolist()
        return [
            [each._replace(label=labels[each.label]) for each in own]
            for own in events_in(self.finders.templates, blocks)
        ]

    def explain(self, snips: Snips, inside: slice, label: int) -> tuple[np.ndarray, pd.DataFrame]:
        """What each snip adds to the log-odds of frames `inside`, and the examples with their
        likeness. Each alphabet is silenced a stretch at a time, and its snips share the loss."""
        assert snips.tiles is not None
        first, stop, whole = (
            snips.first + inside.start,
            snips.first + inside.stop,
            snips.codes.shape[1],
        )
        edges = np.unique(np.linspace(inside.start, inside.stop, EXPLAINED_PARTS + 1).astype(int))
        weights = np.hstack([snips.codes > 0, snips.tiles[:, 1]], dtype=float)
        cells = [np.s_[a:b, at] for a, b in pairwise(edges) for at in range(weights.shape[1])]
        cells = [each for each in cells if weights[each].any()]
        variants = [
            snips,
            *(_silenced(snips, rows, column - whole, column) for rows, column in cells),
        ]
        at, templates = self.finders.order.tolist().index(label), self.finders.templates
        if at < len(templates):
            log_odds = templates[at].log_odds(variants, first, stop)
            examples = self.examples[self.examples["label"] == self.labels[label]]
            likeness = templates[at].likeness(snips, first, stop)
        else:
            (network,), named = self.finders.networks, self.finders.order[len(templates) :]
            log_odds = network.log_odds(variants, first, stop, at - len(templates))
            examples = self.examples[self.examples["label"].isin(np.take(self.labels, named))]
            likeness = network.judged(snips, np.array([[first, stop]]))[1][0, : len(examples)]
        shares = np.zeros_like(weights)
        for cell, loss in zip(cells, log_odds[0] - log_odds[1:], strict=True):
            shares[cell] = loss * weights[cell] / weights[cell].sum()
        return shares, examples.assign(score=likeness)

    def to_arrays(self) -> dict[str, np.ndarray]:
        examples = {
            name: self.examples[name].to_numpy(kind) for name, kind in EXAMPLE_TYPES.items()
        }
        return flattened(self.finders, "finders", self.snipper.staves) | examples

    @classmethod
    def from_arrays(
        cls, snipper: Snipper, labels: list[str], arrays: Mapping[str, np.ndarray]
    ) -> DetectorModel:
        finders = unflattened(Finders, arrays, "finders", snipper.staves)
        if sorted(finders.order) != list(range(len(labels))):
            raise ValueError("The finders do not fit the labels.")
        return cls(snipper, labels, finders, spans.table(*(arrays[each] for each in EXAMPLE_TYPES)))


class _DetectorState:
    def __init__(self, model: DetectorModel) -> None:
        finders, snipper = model.finders, model.snipper
        self.runs: list[TemplateState | TrainedState] = [
            TrainedState(f, snipper) for f in finders.networks
        ]
        self._labels = np.split(finders.order, [len(finders.templates)])[::-1][not self.runs :]
        if finders.templates:
            self.runs.append(TemplateState(finders.templates, snipper))
        self._latest = np.zeros((1, len(model.labels)))

    @property
    def probabilities(self) -> np.ndarray:
        """Of the latest frame that each finder has settled."""
        return self._latest

    def push(self, snips: Snips, *, last: bool = False) -> list[FrameEvent]:
        events = []
        for run, labels in zip(self.runs, self._labels, strict=False):
            found = run.push(snips, last=last)
            events += [each._replace(label=int(labels[each.label])) for each in found]
            if len(run.probabilities):
                self._latest[0, labels] = run.probabilities[-1]
        return events


def _silenced(snips: Snips, rows: slice, stave: int, column: int) -> Snips:
    codes, tiles = np.array(snips.codes), np.array(snips.tiles)
    if stave >= 0:
        tiles[rows, :, stave] = 0
    else:
        codes[rows, column] = 0
    return replace(snips, codes=codes, tiles=tiles)
