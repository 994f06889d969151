"""Work that must not hold up the sound, and the place where its failures go."""

from __future__ import annotations

import contextvars
import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .._base.errors import SlangError

MOST_PROBLEMS = 50
MOST_JOBS, MOST_SAMPLES = 1000, 1 << 25


class Problems:
    """The latest messages. Each is also logged, unless it is among them already."""

    def __init__(self) -> None:
        self.latest: deque[str] = deque(maxlen=MOST_PROBLEMS)
        self.count = 0
        self.has_failed = False
        """Whether some work was left undone, as against a mere notice."""

    def report(self, message: str) -> None:
        if message not in self.latest.copy():
            logging.getLogger("slang_lab.live").warning(message)
        elif message == self.latest[-1]:
            self.latest.pop()
        self.latest.append(message)
        self.count += 1

    def fail(self, message: str) -> None:
        self.has_failed = True
        self.report(message)

    @contextmanager
    def catching(self, what: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            kind = "" if isinstance(error, SlangError) else f"{type(error).__name__}: "
            self.fail(f"{what} failed: {kind}{error}")


class Worker:
    """Does jobs in order, on a thread that lives only while there are any."""

    def __init__(self, name: str, problems: Problems) -> None:
        self._name, self._problems = name, problems
        self._jobs: deque[tuple[Callable[[], object], int]] = deque()
        self._samples, self._changed = 0, threading.Condition()
        self._context = contextvars.copy_context()  # So that `print` writes under this cell.

    @property
    def load(self) -> float:
        """0 when idle, and 1 when nothing more may wait."""
        return max(len(self._jobs) / MOST_JOBS, self._samples / MOST_SAMPLES)

    def submit(self, job: Callable[[], object], samples: int = 0) -> None:
        """`samples` is how much sound the job holds on to."""
        with self._changed:
            if self.load >= 1:
                self._problems.fail(f"{self._name} is too slow, so it misses events.")
                return
            self._jobs.append((job, samples))
            self._samples += samples
            if len(self._jobs) == 1:
                run = self._context.copy().run
                threading.Thread(
                    target=run, args=[self._work], name=self._name, daemon=True
                ).start()

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._jobs)

    def _work(self) -> None:
        while True:
            with self._problems.catching(self._name):
                self._jobs[0][0]()
            with self._changed:
                self._samples -= self._jobs.popleft()[1]
                if not self._jobs:
                    self._changed.notify_all()
                    return
