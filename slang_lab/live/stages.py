"""From samples to events. Lost audio restarts the stages, and moves no later time."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._base.errors import InputError
from ..algorithms.detection.stream import ORIGIN
from ..annotations.ontology import Ontology
from ..features import Grid, coverage
from ..features.background import MEMORY
from ..models._common.event_model import EventModel
from ..snips import Snipper, Snips
from .conditions import Count, Firing, Window, derivations
from .events import Event
from .history import History
from .stream import Stream
from .teaching import Teacher
from .worker import Problems

GATHERED_SECONDS = 0.1  # A push costs about the same whatever its size, so small ones are joined.
COMPARED_EVENTS = 16

Condition = EventModel | Count | Window


class Stages:
    def __init__(
        self,
        stream: Stream,
        teacher: Teacher | None,
        ontology: Ontology,
        problems: Problems,
        emit: Callable[[Event], None],
    ) -> None:
        self._stream, self._history, self._teacher = stream, stream.history, teacher
        self._ontology, self._problems, self._emit = ontology, problems, emit
        self._detectors: list[EventModel] = []
        self._windows: list[tuple[str, Callable[[Snips, float], Iterator[Firing]]]] = []
        self._followers = [derivations(ontology)]
        self._tracks: dict[EventModel | Snipper, _Track] = {}
        self._known: dict[str, deque[tuple[object, Firing]]] = defaultdict(
            partial(deque, maxlen=COMPARED_EVENTS)
        )
        if teacher and teacher.snipper:
            self._check(teacher.grid)

    def add(self, condition: Condition) -> None:
        if isinstance(condition, EventModel):
            self._check(condition.snipper.grid)
            self._detectors.append(condition)
        elif isinstance(condition, Count):
            self._followers.append(condition.start(self._ontology))
        elif not self._teacher and not self._detectors:
            raise InputError("A window needs snips, so give the pipeline a project or a detector.")
        else:
            self._windows.append((condition.label, condition.start()))

    @property
    def meters(self) -> dict[str, float]:
        streams = [t.stream for maker, t in self._tracks.items() if isinstance(maker, EventModel)]
        return dict(sorted(pair for each in streams for pair in each.meters.items()))

    def push(self, samples: np.ndarray, *, last: bool = False) -> None:
        """`last` ends a stretch of unbroken sound."""
        tracks = self._current_tracks()
        self._history.append(samples)
        for maker, track in tracks.items():
            for result in track.advance(last):
                if isinstance(maker, EventModel):
                    self._found(track.events(result), maker)
                    continue
                for label, window in self._windows:
                    with self._problems.catching(f"The window {label!r}"):
                        self._found(window(result, track.offset), window)
        if last:
            self._tracks = {}

    def _current_tracks(self) -> dict[EventModel | Snipper, _Track]:
        """The teacher may have learned since the last block."""
        teacher = self._teacher
        makers: list = [*self._detectors, teacher and teacher.detector]
        if self._windows:
            makers.append(teacher.snipper if teacher else self._detectors[0].snipper)
        self._tracks = {
            maker: self._tracks.get(maker) or _Track(maker, self._history)
            for maker in filter(None, makers)
        }
        return self._tracks

    def _found(self, spans: Iterable[Firing], finder: object) -> None:
        """A span is no news if another finder has given its label at that time."""
        for span in spans:
            known = self._known[span.label]
            if any(
                by is not finder and span.start < f.end and f.start < span.end for by, f in known
            ):
                continue
            known.append((finder, span))
            self._emit(event := self._stream.event(span))
            for follow in self._followers:
                # A derivation finds its earlier spans again, so each call is a finder of its own.
                self._found(follow(event), event if follow is self._followers[0] else follow)

    def _check(self, grid: Grid) -> None:
        rate = self._history.sample_rate
        covered = coverage(grid, rate, None)
        if covered == "outside":
            raise InputError(f"Sound at {rate:,} Hz lies outside the band ({grid}).")
        if covered != "inside":
            self._problems.report(f"Sound at {rate:,} Hz misses part of the band ({grid}).")


class _Track:
    """A detector's or a snipper's own stream, fed from the history.

    A detector that joins late hears the last seconds first, and so knows the background at once.
    """

    stream: Any

    def __init__(self, maker: EventModel | Snipper, history: History) -> None:
        rate, now = history.sample_rate, history.length
        # A window reads no staves, and so need not wait for a background.
        self.stream = (
            maker if isinstance(maker, EventModel) else maker.only(maker.alphabets)
        ).stream(rate)
        self._history, self._next = history, now
        if isinstance(maker, EventModel):
            delay = self.stream.delay
            past = round((MEMORY * maker.snipper.grid.hop + delay) * rate)
            self._next = max(now - past, history.unbroken(now).start)
            self._since = now / rate - delay
        self.offset = self._next / rate

    def advance(self, last: bool) -> Iterator:
        """What the stream gives, unless that is empty."""
        history, first = self._history, self._next
        if last or history.length - first >= GATHERED_SECONDS * history.sample_rate:
            self._next = history.length
            results = [self.stream.push(history.read(first))]
            yield from filter(len, [*results, self.stream.close()] if last else results)

    def events(self, spans: pd.DataFrame) -> Iterator[Firing]:
        for row in spans.itertuples():
            start, end = self.offset + row.start, self.offset + row.end
            if end > self._since:
                yield Firing(start, end, row.label, row.score, ORIGIN)
