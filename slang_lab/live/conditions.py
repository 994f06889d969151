"""Events that are made from snips or from other events. `start` gives the state for one stream."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from .._base.checks import DAY, seconds, whole
from .._base.errors import InputError
from ..annotations.derivation import derive
from ..annotations.fields import tidy
from ..annotations.ontology import Ontology
from ..snips import Snips
from .events import Event, as_spans

ORIGIN = "trigger"
LONGEST_WINDOW = 3600
REMEMBERED_PARTS = 16  # Of each label, for derivations.


class Firing(NamedTuple):
    start: float
    end: float
    label: str
    score: float
    origin: str = ORIGIN


Follower = Callable[[Event], Iterator[Firing]]


def checked_label(label: str) -> str:
    if not isinstance(label, str) or not tidy(label):
        raise InputError(f"A label is some text, not {label!r}.")
    return tidy(label)


@dataclass(eq=False)
class Count:
    """A condition that is met when several events of one label begin close together.

    Parameters
    ----------
    of : str
        The label to count. Its kinds count too, and each event counts once.
    times : int
        How many events it takes.
    within : float
        The most seconds from the first one's start to the last one's.
    label : str, optional
        The label of the event that it fires. By default it spells the condition.

    Examples
    --------
    >>> sl.live.Count("knock", 3, within=2).label
    '3 knock in 2 s'
    """

    of: str
    times: int
    _: KW_ONLY
    within: float
    label: str = ""

    def __post_init__(self) -> None:
        self.of, self.times = checked_label(self.of), whole("times", self.times, 1, 100_000)
        self.within = seconds("within", self.within, 0, DAY)
        self.label = checked_label(self.label or f"{self.times} {self.of} in {self.within:g} s")

    def start(self, ontology: Ontology) -> Follower:
        kinds = set(ontology.expand(self.of)) - {self.label}
        latest: deque[Event] = deque(maxlen=self.times)

        def follow(event: Event) -> Iterator[Firing]:
            if event.label not in kinds:
                return
            latest.append(event)
            starts, ends = [each.start for each in latest], [each.end for each in latest]
            if len(latest) == self.times and max(starts) - min(starts) <= self.within:
                score = min(each.score for each in latest)
                latest.clear()
                yield Firing(min(starts), max(ends), self.label, score)

        return follow


@dataclass(eq=False)
class Window:
    """A condition that is met when a measure of the last seconds passes a threshold.

    It fires as it turns on. Your own functions run in the stream, so keep them quick.

    Parameters
    ----------
    label : str
        The label of the event that it fires, whose `score` is the aggregate.
    seconds : float, default 1
        The length of the window, up to an hour.
    on, off : float, optional
        It turns on when the aggregate reaches `on`, and off again beyond `off`. If `off` is the
        greater, it watches for low values. They are needed unless there is a `trigger`.
    ledger : callable, optional
        Gives a number for each frame of some `Snips`. By default it is the level in dB.
    aggregator : callable, optional
        Makes one number of a window of those. By default it is their mean.
    trigger : callable, optional
        Takes the aggregate and whether the condition is on, and says whether it is on now.

    Examples
    --------
    >>> loud = sl.live.Window("loud", seconds=0.5, on=-25, off=-35)
    """

    label: str
    _: KW_ONLY
    seconds: float = 1.0
    on: float | None = None
    off: float | None = None
    ledger: Callable[[Snips], ArrayLike] | None = None
    aggregator: Callable[[np.ndarray], float] | None = None
    trigger: Callable[[float, bool], bool] | None = None

    def __post_init__(self) -> None:
        self.label = checked_label(self.label)
        self.seconds = seconds("A window", self.seconds, 0, LONGEST_WINDOW)
        if not self.trigger and not (self.on is not None and self.off is not None):
            raise InputError("A window needs the values `on` and `off`, or a `trigger` function.")

    def _hysteresis(self, value: float, is_on: bool) -> bool:
        assert self.on is not None
        assert self.off is not None
        limit = self.off if is_on else self.on
        return value >= limit if self.on >= self.off else value <= limit

    def start(self) -> Callable[[Snips, float], Iterator[Firing]]:
        """Takes snips, and the second from which their times count."""
        kept, is_on, trigger = np.empty(0), False, self.trigger or self._hysteresis

        def push(snips: Snips, offset: float) -> Iterator[Firing]:
            nonlocal kept, is_on
            entries = np.asarray(self.ledger(snips) if self.ledger else snips.levels, float)
            if entries.shape != (len(snips),):
                raise InputError(f"A ledger gives a number per frame, not shape {entries.shape}.")
            grid = snips.snipper.grid
            width = max(round(self.seconds / grid.hop), 1)
            known = np.concatenate([kept, entries])
            kept = known[max(len(known) - width + 1, 0) :]
            if len(known) < width:
                return
            windows = sliding_window_view(known, width)
            values = map(self.aggregator, windows) if self.aggregator else windows.mean(1).tolist()
            for stop, value in enumerate(values, snips.first + len(snips) - len(windows) + 1):
                was_on, is_on = is_on, bool(trigger(value, is_on))
                if is_on and not was_on:
                    start, end = (offset + grid.seconds([stop - width, stop])).tolist()
                    yield Firing(max(start, 0), end, self.label, float(value))

        return push


def derivations(ontology: Ontology) -> Follower:
    """What the ontology's rules make of the latest events."""
    parts = ontology.expand(part for rule in ontology.rules for part in rule.parts)
    latest: dict[str, deque[Event]] = {each: deque(maxlen=REMEMBERED_PARTS) for each in parts}

    def follow(event: Event) -> Iterator[Firing]:
        if event.label not in latest or event.origin == "derived":
            return
        latest[event.label].append(event)
        spans = derive(as_spans(each for own in latest.values() for each in own), ontology)
        for row in spans[spans["end"] >= event.start].itertuples():
            yield Firing(row.start, row.end, row.label, math.nan, row.origin)

    return follow
