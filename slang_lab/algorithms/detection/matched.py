"""With few labels: each label's examples are templates, which adapt to the unlabelled audio."""

from __future__ import annotations

from bisect import bisect, bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...snips import Snipper, Snips
from ..common.embedded import ExampleSimilarity
from ..templates.adaptation import Hits, adapt, sweep_of, unrivalled
from ..templates.calibration import calibrate, weighted_quantile
from ..templates.embedded import embedded_evidence
from ..templates.examples import Example
from ..templates.matcher import TemplateMatcher
from ..templates.rescoring import Rescorer, rescored
from ..templates.shortlist import FRAMES_AT_ONCE
from ..templates.sweep import Sweep
from .events import FrameEvent, RecentSnips

GATES = (0.05, 0.75), (0.5, 0.35)
"""A moment gets a closer look with three quarters of the sweep's score for a poor true event, or
with a third of that for a typical one, which is what a rendition at another pitch may get."""
SAME_SOUND = 0.5  # Two labels that share this much of their time and their bands are rivals.


class Block(NamedTuple):
    """Frames of a recording to find events in. `snips` holds the sound around them too."""

    snips: Snips
    first: int
    stop: int


@dataclass(frozen=True, eq=False)
class TemplateFinder:
    """Finds one label."""

    matcher: TemplateMatcher
    rescorer: Rescorer
    gate: float
    """The least score of the sweep that gets a closer look."""
    slope: float
    offset: float
    band: np.ndarray
    """In hertz."""
    embedded: tuple[ExampleSimilarity, ...] = ()
    """What a pretrained model adds to the evidence, if it is used."""

    @cached_property
    def sweep(self) -> Sweep:
        return sweep_of(self.matcher)

    @property
    def reach(self) -> int:
        """How many frames away the sound can lie that decides about a moment."""
        return max(self.sweep.reach, self.matcher.layout.frames // 2 + 1)

    def probabilities(self, evidence: np.ndarray) -> np.ndarray:
        return expit(self.slope * evidence + self.offset).round(6)

    def find(self, blocks: Sequence[Block]) -> Sequence[tuple[np.ndarray, ...]]:
        """The distinct matches centred in each block: middles, frames and scores."""
        layout, peaks = self.matcher.layout, [self._peaks(*each) for each in blocks]
        found = [(np.empty(0, int), np.empty((0, 2), int), np.empty(0))] * len(blocks)
        if not (busy := [at for at, each in enumerate(peaks) if len(each)]):
            return found
        tiles = np.concatenate([layout.tiles(blocks[at].snips, peaks[at]) for at in busy])
        cuts = np.cumsum([len(peaks[at]) for at in busy])[:-1]
        judged = (np.split(each, cuts) for each in self._judged(tiles))
        for at, evidence, edges in zip(busy, *judged, strict=True):
            found[at] = self._distinct(blocks[at], peaks[at], evidence, edges)
        return found

    def _peaks(self, snips: Snips, first: int, stop: int) -> np.ndarray:
        """The frames that get a closer look. Those beside the block count only as rivals."""
        apart, end = self.matcher.layout.apart, snips.first + len(snips)
        middles, swept = self.sweep.peaks(snips, max(first - apart, 0), min(stop + apart, end))
        middles = middles[swept >= self.gate]
        return middles if ((first <= middles) & (middles < stop)).any() else middles[:0]

    def _distinct(
        self, block: Block, middles: np.ndarray, evidence: np.ndarray, edges: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        (snips, first, stop), end = block, block.snips.first + len(block.snips)
        inside = (first <= middles) & (middles < stop)
        kept = inside & unrivalled(middles, evidence, self.matcher.layout.apart)
        frames = (middles[:, None] + edges).clip(0, [end - 1, end])
        added = sum(each(snips.vectors(frames[kept])) for each in self.embedded)
        return middles[kept], frames[kept], self.probabilities(evidence[kept] + added)

    def log_odds(self, variants: Sequence[Snips], first: int, stop: int) -> np.ndarray:
        return self.slope * self._judged(self._windows(variants, first, stop))[0] + self.offset

    def likeness(self, snips: Snips, first: int, stop: int) -> np.ndarray:
        """To each example."""
        return self.matcher(self._windows([snips], first, stop)).likeness[:, 0]

    def _judged(self, tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        match = self.matcher(tiles)
        return self.rescorer(match.evidence, match.textures), match.edges

    def _windows(self, variants: Sequence[Snips], first: int, stop: int) -> np.ndarray:
        middle = np.array([(first + stop) // 2])
        return np.concatenate([self.matcher.layout.tiles(each, middle) for each in variants])


@dataclass(frozen=True, eq=False)
class FittedTemplates:
    finder: TemplateFinder
    hits: Hits
    """The corpus's distinct matches that nobody has judged."""
    right: np.ndarray
    wrong: np.ndarray
    """The probability of each example and each rejection, with itself left out."""
    kept: np.ndarray
    """Which of the examples are templates."""


def fit_templates(
    corpus: Sequence[Snips],
    examples: Sequence[Example],
    rejections: Sequence[Example],
    is_reviewed: Callable[[Hits], np.ndarray],
) -> FittedTemplates:
    """`is_reviewed` says which hits lie where every event of the label is already listed."""
    staves = examples[0].snips.snipper.staves
    assert staves is not None
    plain = adapt(staves, corpus, examples, rejections)
    reviewed, (added, embedded) = is_reviewed(plain.hits), embedded_evidence(plain, corpus)
    adapted = plain.with_evidence(plain.evidence + added)
    slope, offset = calibrate(adapted, reviewed)
    rescorer, evidence = rescored(plain, expit(slope * adapted.hits.evidence + offset), reviewed)
    adapted = plain.with_evidence(evidence + added)
    hits, matcher, (slope, offset) = adapted.hits, adapted.matcher, calibrate(adapted, reviewed)
    weights = hits.weight * expit(slope * hits.evidence + offset) ** 2
    # Some examples stand in for hits, since a corpus may hold no others.
    swept, weights = np.r_[hits.swept, adapted.swept], np.r_[weights, np.ones(len(adapted.swept))]
    gate = min(margin * weighted_quantile(swept, weights, share) for share, margin in GATES)
    band = staves.hertz(matcher.comparer.band)
    finder = TemplateFinder(matcher, rescorer, gate, slope, offset, band, embedded)
    right, wrong = map(finder.probabilities, (adapted.right, adapted.wrong))
    return FittedTemplates(finder, hits[~reviewed], right, wrong, adapted.kept)


class TemplateState:
    """The templates' pass over one recording, which may come in pieces."""

    def __init__(self, finders: Sequence[TemplateFinder], snipper: Snipper) -> None:
        self._finders = finders
        self._reach = _rivalry(finders) + max(f.matcher.layout.apart + f.reach for f in finders)
        self._recent = RecentSnips(snipper, self._reach)
        self.probabilities = np.empty((0, len(finders)))
        self._sounding: list[FrameEvent] = []

    @property
    def look_ahead(self) -> int:
        return self._reach + RecentSnips.FEWEST

    def push(self, snips: Snips, *, last: bool = False) -> list[FrameEvent]:
        begun, blocks = self._recent.done, self._recent.settle(snips, last, FRAMES_AT_ONCE)
        events = []
        for first, stop in blocks:
            events += events_in(self._finders, [Block(self._recent.snips, first, stop)])[0]
        self._recent.forget(self._recent.done - self._reach)
        self.probabilities = np.zeros((self._recent.done - begun, len(self._finders)))
        for each in self._sounding + events:
            frames = self.probabilities[max(each.first - begun, 0) : max(each.stop - begun, 0)]
            frames[:, each.label] = np.maximum(frames[:, each.label], each.score)
        self._sounding = [e for e in self._sounding + events if e.stop > self._recent.done]
        return events


def events_in(finders: Sequence[TemplateFinder], blocks: Sequence[Block]) -> list[list[FrameEvent]]:
    """The events in each block. Of two labels that match the same sound, only the likelier."""
    rivalry = _rivalry(finders)
    wider = [Block(snips, first - rivalry, stop + rivalry) for snips, first, stop in blocks]
    found: list[list[tuple[int, FrameEvent]]] = [[] for _ in blocks]
    for label, finder in enumerate(finders):
        low, high = finder.band.tolist()
        for own, matches in zip(found, finder.find(wider), strict=True):
            own += [
                (middle, FrameEvent(first, stop, label, score, 0.0, low, high))
                for middle, (first, stop), score in zip(*(x.tolist() for x in matches), strict=True)
            ]
    return [_unbeaten(sorted(x), block, rivalry) for x, block in zip(found, blocks, strict=True)]


def _unbeaten(found: list[tuple[int, FrameEvent]], block: Block, rivalry: int) -> list[FrameEvent]:
    """`found` has each event after its middle, in order."""
    middles = [middle for middle, _ in found]

    def near(middle: int) -> list[tuple[int, FrameEvent]]:
        return found[bisect_left(middles, middle - rivalry) : bisect(middles, middle + rivalry)]

    return [
        event
        for middle, event in found
        if block.first <= middle < block.stop
        and not any(_beats(other, event) for _, other in near(middle))
    ]


def _rivalry(finders: Sequence[TemplateFinder]) -> int:
    """The frames that can lie between the middles of two labels' matches of one sound."""
    return max(each.matcher.layout.typical // 2 for each in finders) if len(finders) > 1 else 0


def _beats(other: FrameEvent, event: FrameEvent) -> bool:
    if other.label == event.label or other.score <= event.score:
        return False
    time = min(other.stop, event.stop) - max(other.first, event.first)
    band = min(other.high, event.high) - max(other.low, event.low)
    narrower = min(other.high - other.low, event.high - event.low)
    return time > SAME_SOUND * (event.stop - event.first) and band > SAME_SOUND * narrower
