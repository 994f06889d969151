"""Events from sound that arrives in blocks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ... import spans
from ..._base.errors import InputError
from ..._base.parallel import in_groups
from ...snips import Encoder, Rows
from .events import FrameEvent, ModelState
from .model import DetectorModel

ORIGIN = "detector"
PROBABILITIES_AT_ONCE = 1 << 20
FRAMES_TOGETHER = 1 << 14


class EventFinder(Protocol):
    """What a model has learned, as a pass over a recording needs it."""

    @property
    def labels(self) -> list[str]: ...

    @property
    def encoder(self) -> Encoder: ...

    @property
    def look_ahead(self) -> int:
        """The frames that pass between an event's end and its report."""

    def start(self) -> ModelState: ...


class Encoded(NamedTuple):
    """A whole recording."""

    name: str
    rows: Any
    """Of the model's encoder."""
    duration: float


def short_together(recordings: Iterable[Encoded]) -> Iterator[list[Encoded]]:
    return in_groups(recordings, lambda each: len(each.rows), FRAMES_TOGETHER)


@dataclass(frozen=True)
class Detecting:
    """A model at its thresholds: snips in, spans out. Files and streams both use it."""

    model: EventFinder
    thresholds: Sequence[float]

    def __call__(self, group: Sequence[Encoded]) -> pd.DataFrame:
        """The spans in one group of `short_together`."""
        if len(group) > 1 and isinstance(self.model, DetectorModel):
            events = list(map(self.reported, self.model.in_short([x.rows for x in group])))
        else:
            events = [self._passed_over(each.rows) for each in group]
        return self.spans(events, [x.name for x in group], [x.duration for x in group])

    def reported(self, events: list[FrameEvent]) -> list[FrameEvent]:
        return [each for each in events if each.score >= self.thresholds[each.label]]

    def spans(
        self, events: list[list[FrameEvent]], names: Sequence[str], durations: Sequence[float]
    ) -> pd.DataFrame:
        """From the events, the name and the duration of each recording."""
        rows = sorted((at, *x[:4], *x[5:]) for at, own in enumerate(events) for x in own)
        at, first, stop, label, score, low, high = np.array(rows, float).reshape(-1, 7).T
        seconds = self.model.encoder.grid.seconds
        start, end = (
            np.minimum(seconds(each), np.take(durations, at.astype(int))) for each in (first, stop)
        )
        recordings = np.array(names, object)[at.astype(int)]
        labels = np.array(self.model.labels, object)[label.astype(int)]
        band = {"low": low, "high": high} if getattr(self.model, "has_bands", False) else {}
        return spans.table(recordings, start, end, labels, score, **band, origin=ORIGIN)

    def _passed_over(self, rows: Rows) -> list[FrameEvent]:
        run, step = self.model.start(), PROBABILITIES_AT_ONCE // (len(self.thresholds) + 4)
        events = []
        for at in range(0, len(rows), step):
            events += self.reported(run.push(rows.part(at, at + step), last=at + step >= len(rows)))
        return events


class DetectorStream:
    """`push` samples in blocks of any size, then `close`. The events are those of `predict`.

    Examples
    --------
    >>> sound = project.sound("dawn.wav", 0, 8)
    >>> stream = sl.Detector.load("garden.slangmodel").stream(sound.sample_rate)
    >>> stream.push(sound.samples), stream.delay, stream.meters, stream.close()
    """

    def __init__(self, detecting: Detecting, sample_rate: int, recording: str) -> None:
        self._detecting, self._recording, self._closed = detecting, recording, False
        model = detecting.model
        self._run, self._snipping = model.start(), model.encoder.stream(sample_rate)
        self._nothing, self._rate, self._samples = detecting.spans([], [], []), sample_rate, 0
        self.snips = model.encoder.join([])
        """The snips that the last push settled."""
        self.meters = dict.fromkeys(model.labels, 0.0)
        """Each label's probability in the latest frame that is settled."""

    @property
    def delay(self) -> float:
        """The seconds of further sound that it takes to report an event that has ended."""
        model = self._detecting.model
        return (
            model.look_ahead * model.encoder.grid.hop
            + model.encoder.grid.window
            + model.encoder.wait
        )

    def push(self, samples: ArrayLike) -> pd.DataFrame:
        """Take the next samples, and return the events that have just ended.

        Parameters
        ----------
        samples : array
            Shape (samples,) or (samples, channels), at the stream's rate. Any number will do.

        Returns
        -------
        pandas.DataFrame
            Spans as from `predict`, in seconds from the stream's first sample. Often none.
        """
        if self._closed:
            raise InputError("This stream is closed. Start another with `stream`.")
        snips = self._snipping.push(samples)
        self._samples += np.shape(samples)[0]
        return self._events(snips, last=False)

    def close(self) -> pd.DataFrame:
        """Return the events that were still sounding, or waiting for their look-ahead.

        Returns
        -------
        pandas.DataFrame
            Spans, as from `push`.
        """
        was_closed, self._closed = self._closed, True
        return self._nothing.copy() if was_closed else self._events(self._snipping.close(), True)

    def _events(self, snips: Rows, last: bool) -> pd.DataFrame:
        self.snips, events = snips, []
        if len(snips) or last:
            events = self._detecting.reported(self._run.push(snips, last=last))
            if len(probabilities := self._run.probabilities):
                self.meters = dict(zip(self.meters, probabilities[-1].tolist(), strict=True))
        if not events:  # Most pushes end here, and a copy is far quicker than a new table.
            return self._nothing.copy()
        return self._detecting.spans([events], [self._recording], [self._samples / self._rate])
