"""One source being listened to: its recent sound, its clock, and what waits for later sound."""

from __future__ import annotations

import heapq
import math
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import count

from ..audio import AudioFile, Sound
from .conditions import Firing
from .events import Clip, Event
from .history import History
from .sources import LiveSource

LOGGED = 10_000


class Stream:
    def __init__(self, source: LiveSource) -> None:
        self.id, self.source, self.history = uuid.uuid4().hex, source, History(source.sample_rate)
        self.clock, self.stopped = source.clock(), threading.Event()
        self.name = source.name + ("" if source.replayed else f" {self.clock:%Y-%m-%d %H:%M:%S}")
        file = source.replayed
        self.path = str(file.path.resolve()) if isinstance(file, AudioFile) else None
        self.events: deque[Event] = deque(maxlen=LOGGED)
        self._waiting: list[tuple[float, int, Callable[[], None]]] = []
        self._turns = count()

    def clock_at(self, second: float) -> datetime | None:
        if not self.clock or self.source.replayed:
            return self.clock and self.clock + timedelta(seconds=second)
        return datetime.fromtimestamp(self.clock.timestamp() + second)  # Summer time may begin.

    def has_reached(self, sample: int) -> None:
        """Set the clock back if it must have begun earlier: a busy kernel opens a stream late."""
        assert self.clock
        latest = time.time() - sample / self.history.sample_rate
        self.clock = datetime.fromtimestamp(min(self.clock.timestamp(), latest))

    def event(self, found: Firing) -> Event:
        return Event(self.name, *found, self.clock_at(found.start), self.path)

    def clip(self, start: float, end: float) -> Clip:
        """As much of a stretch as is remembered."""
        rate = self.history.sample_rate
        first = max(round(start * rate), self.history.oldest)
        sound = Sound(self.history.read(first, round(end * rate)), rate)
        return Clip(sound, first / rate, self.clock_at(first / rate))

    def once_heard(self, second: float, work: Callable[[], None]) -> None:
        """Do `work` when the stream has reached `second`, or has stopped."""
        heapq.heappush(self._waiting, (second, next(self._turns), work))
        self.catch_up(math.inf if self.stopped.is_set() else self.history.duration)

    def catch_up(self, now: float) -> None:
        while self._waiting and self._waiting[0][0] <= now:
            heapq.heappop(self._waiting)[2]()
