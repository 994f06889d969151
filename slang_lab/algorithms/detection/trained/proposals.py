"""From the network's outputs to events, and how to cut them so that they match a person's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import ndimage

from .... import spans
from ....metrics import match_events
from ....spans import intervals
from ..events import FrameEvent
from ..trigger import SOMETHING, Timing, Trigger

LONG_TIMES, LONG_FRAMES = 8, 48
"""A class whose events last so many times the usual, and so many frames, has long events."""
EDGES, SMOOTHINGS = (0.3, 0.45, 0.6), (0, 1, 2, 4)
"""The first edge is the usual one. It is low, since new renditions are less clear to a network."""
SURE, UNSURE = 0.85, 0.7
FAINT, FAINT_SCORE = 0.1, 0.4  # The latter scales the mean probability of a faint proposal.
WELL_CUT = 0.4  # Intersection over union.
CLEAR_GAIN = 2, 0.03  # Events, and F1, that another way of cutting must add to replace the usual.


@dataclass(frozen=True, eq=False)
class Group:
    """Classes whose events are cut alike. Each group has an output and a trigger of its own, so
    that a call is found in the middle of a long drone."""

    members: np.ndarray
    timing: Timing
    edge: float = EDGES[0]
    """Something sounds while the group's output is above this."""
    faint: float = 0.0
    """A lower edge for sounds that never reach `edge`, or 0 if nothing can calibrate those."""


def grouped(events: Sequence[np.ndarray], classes: int) -> tuple[Group, ...]:
    """The classes with short events, and any with far longer ones, from each excerpt's events."""
    rows, typical = np.vstack(events), np.ones(classes)
    for label in np.unique(rows[:, 2]):
        typical[label] = np.median(np.diff(rows[rows[:, 2] == label, :2]))
    is_long = typical > max(LONG_TIMES * np.quantile(typical, 0.4, method="lower"), LONG_FRAMES)
    memberships = [np.flatnonzero(each) for each in (~is_long, is_long) if each.any()]
    return tuple(Group(each, Timing.of(events, each)) for each in memberships)


def numbers(groups: Sequence[Group]) -> np.ndarray:
    """The group of each class."""
    order = np.argsort(np.concatenate([each.members for each in groups]))
    return np.repeat(range(len(groups)), [len(each.members) for each in groups])[order]


def tuned(group: Group, outputs: Sequence[np.ndarray], events: Sequence[np.ndarray]) -> Group:
    """The edge, smoothing and bridge with which each excerpt's held-out `outputs` of this group
    give its `events` best."""
    gap = np.zeros(2 * group.timing.bridge.max() + 2 * max(SMOOTHINGS) + 1)
    curve = np.concatenate([part for each in outputs for part in (each, gap)])
    starts = np.cumsum([0, *(len(each) + len(gap) for each in outputs[:-1])])
    owns = (each[np.isin(each[:, 2], group.members), :2] for each in events)
    truth = np.vstack([each + start for each, start in zip(owns, starts, strict=True)])
    usual, shortest = int(np.median(group.timing.bridge)), group.timing.brief.min() / 2

    def gain(choice: tuple[float, int, int]) -> float:
        edge, smoothing, bridge = choice
        smooth = ndimage.uniform_filter1d(curve, 2 * smoothing + 1)
        found = intervals.cut(smooth, edge, gap=bridge, shortest=shortest)
        pairs = match_events(
            *(spans.table("", *each.T) for each in (truth, found)), overlap=WELL_CUT
        )
        return 2 * len(pairs) * len(truth) / (len(truth) + len(found))

    widest = np.median(np.diff(truth)) / 6
    first = EDGES[0], max(each for each in SMOOTHINGS if 2 * each <= widest), usual
    choices = product(
        EDGES, [each for each in SMOOTHINGS if each <= widest], {0, usual // 2, usual}
    )
    edge, smoothing, bridge = best = max(choices, key=gain)
    if gain(best) < gain(first) + CLEAR_GAIN[0] + CLEAR_GAIN[1] * len(truth):
        edge, smoothing, bridge = first
    timing = Timing(smoothing, np.minimum(group.timing.bridge, bridge), group.timing.brief)
    return replace(group, timing=timing, edge=edge, faint=FAINT)


class Proposer:
    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups, self._triggers = groups, [Trigger(each.timing) for each in groups]
        self._faint = [_FaintProposer(each) for each in groups]
        self.probabilities = np.zeros((1, len(numbers(groups))))
        """Of the latest frame that each trigger has settled."""

    @property
    def earliest_end(self) -> int:
        faint = (each.trigger for each in self._faint if each.group.faint)
        return min(each.earliest_end for each in (*self._triggers, *faint))

    def push(self, outputs: np.ndarray, *, last: bool = False) -> list[FrameEvent]:
        events, classes = [], self.probabilities.shape[1]
        for at, (group, trigger) in enumerate(zip(self._groups, self._triggers, strict=True)):
            own = np.ascontiguousarray(outputs[:, group.members]) + 1e-9
            anything = outputs[:, classes + at]
            found = trigger.push(_heard(own, anything, group.edge), last=last)
            found += self._faint[at].push(own, anything, last) if group.faint else []
            events += [each._replace(label=int(group.members[each.label])) for each in found]
            if len(trigger.probabilities):
                self.probabilities[0, group.members] = trigger.probabilities[-1]
        return events


class _FaintProposer:
    """Sounds that never reach a group's edge. A lower edge for all would join the clear ones."""

    def __init__(self, group: Group) -> None:
        self.group, self.trigger = group, Trigger(group.timing)
        self._clear, self._frame = np.empty(0, int), 0

    def push(self, own: np.ndarray, anything: np.ndarray, last: bool) -> list[FrameEvent]:
        clear = np.r_[self._clear, self._frame + np.flatnonzero(anything > self.group.edge)]
        self._frame += len(anything)
        found = self.trigger.push(_heard(own, anything, self.group.faint), last=last)
        self._clear = clear[clear >= min([self.trigger.earliest_end, *self.trigger.starts])]
        return [
            each._replace(score=each.score * FAINT_SCORE)
            for each in found
            if clear.searchsorted(each.first) == clear.searchsorted(each.stop)
        ]


def _heard(own: np.ndarray, anything: np.ndarray, edge: float) -> np.ndarray:
    """The network knows better that something sounds than what. So the classes share the group's
    output, unless two of them are sure to sound at once."""
    anything = np.interp(anything[:, None], [0, edge, 1], [0, SOMETHING, 1])
    shares, is_sure = own / own.sum(axis=1, keepdims=True), own > SURE
    shared = anything * np.where(is_sure.any(axis=1, keepdims=True), 0.0, shares)
    return np.where(is_sure, np.minimum(own, anything), shared.clip(max=UNSURE))
