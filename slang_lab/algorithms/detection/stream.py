"""Events from sound that arrives in blocks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ... import spans
from ..._base.errors import InputError
from ...snips import Encoder, Rows
from .events import FrameEvent, ModelState

ORIGIN = "detector"
PROBABILITIES_AT_ONCE = 1 << 20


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


class DetectorPass:
    """One recording's pass through a model: snips in, spans out. Files and streams both use it."""

    def __init__(self, model: EventFinder, thresholds: Sequence[float], recording: str) -> None:
        self.model, self.thresholds, self.recording = model, list(thresholds), recording
        self.run = model.start()

    def push(self, snips: Rows, *, last: bool = False) -> list[FrameEvent]:
        events = self.run.push(snips, last=last)
        return [each for each in events if each.score >= self.thresholds[each.label]]

    def whole(self, snips: Rows, duration: float) -> pd.DataFrame:
        events, step = [], PROBABILITIES_AT_ONCE // (len(self.thresholds) + 4)
        for at in range(0, len(snips), step):
            events += self.push(snips.part(at, at + step), last=at + step >= len(snips))
        return self.spans(events, duration)

    def spans(self, events: list[FrameEvent], duration: float = np.inf) -> pd.DataFrame:
        rows = np.array(sorted(each[:4] + each[5:] for each in events), float).reshape(-1, 6)
        first, stop, label, score, low, high = rows.T
        start, end = (
            np.minimum(self.model.encoder.grid.seconds(f), duration) for f in (first, stop)
        )
        names = np.array(self.model.labels, object)[label.astype(int)]
        band = {"low": low, "high": high} if getattr(self.model, "has_bands", False) else {}
        return spans.table(self.recording, start, end, names, score, **band, origin=ORIGIN)


class DetectorStream:
    """`push` samples in blocks of any size, then `close`. The events are those of `predict`.

    Examples
    --------
    >>> sound = project.sound("dawn.wav", 0, 8)
    >>> stream = sl.Detector.load("garden.slangmodel").stream(sound.sample_rate)
    >>> stream.push(sound.samples), stream.delay, stream.meters, stream.close()
    """

    def __init__(self, listener: DetectorPass, sample_rate: int) -> None:
        self._listener, self._closed = listener, False
        self._snipping = listener.model.encoder.stream(sample_rate)
        self._nothing, self._rate, self._samples = listener.spans([]), sample_rate, 0
        self.snips = listener.model.encoder.join([])
        """The snips that the last push settled."""
        self.meters = dict.fromkeys(listener.model.labels, 0.0)
        """Each label's probability in the latest frame that is settled."""

    @property
    def delay(self) -> float:
        """The seconds of further sound that it takes to report an event that has ended."""
        model = self._listener.model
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
            events = self._listener.push(snips, last=last)
            if len(probabilities := self._listener.run.probabilities):
                self.meters = dict(zip(self.meters, probabilities[-1].tolist(), strict=True))
        if not events:  # Most pushes end here, and a copy is far quicker than a new table.
            return self._nothing.copy()
        return self._listener.spans(events, self._samples / self._rate)
