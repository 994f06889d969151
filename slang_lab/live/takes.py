"""A pipeline's recording: from which sample to which, and how a take joins the project."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from .._base.files import cause
from ..project import Project
from .recorder import Recorder, take_in
from .stream import Stream
from .worker import Problems, Worker

UNFINISHED = ".unfinished"
"""An empty file with this ending marks a take that has yet to join the project."""


class Kept(NamedTuple):
    recording: str
    seconds: float


class Takes:
    """The pipeline's lock guards it. `worker` adds the files to the `project`."""

    def __init__(self, project: Project | None, worker: Worker | None, problems: Problems) -> None:
        self._project, self._worker, self._problems = project, worker, problems
        self.recorder: Recorder | None = None
        self.kept: list[Kept] = []
        """The recordings that have joined the project."""
        self._switches: deque[tuple[int, Path | None]] = deque()
        self._claims: dict[Path, FileLock] = {}
        for marker in sorted(project.path.glob(f"audio/*/*{UNFINISHED}")) if project else ():
            with suppress(Timeout, OSError):  # Its kernel is still recording.
                self._claim(marker.with_suffix(""))
        self._hand_over()

    def switch(self, folder: Path | None) -> None:
        """End any take, and begin one in `folder`."""
        recorder, self.recorder = self.recorder, None
        if recorder:
            with self._writing():
                recorder.close()
            self._hand_over()
        if folder is not None:
            self.recorder = Recorder(folder)

    def switch_at(self, stream: Stream, sample: int, folder: Path | None) -> None:
        """As `switch`, once the stream has got that far. A click can overtake its sound."""
        self._switches.append((sample, folder))
        self._catch_up(stream.history.length)

    def set_down(self) -> None:
        """Let what has been written join the project. Later sound goes on in another file."""
        if self.recorder and self.recorder.paths:
            self.switch(self.recorder.folder)

    def end(self) -> None:
        self._switches.clear()
        self.switch(None)

    def written(self, stream: Stream, samples: np.ndarray, most: int) -> Iterator[np.ndarray]:
        """The next samples in parts, each of which the stream must take before the next."""
        while len(samples):
            self._catch_up(now := stream.history.length)
            size = min(most, self._switches[0][0] - now) if self._switches else most
            part, samples = samples[:size], samples[size:]
            self._write(stream, part)
            yield part
        self._catch_up(stream.history.length)

    def _catch_up(self, now: int) -> None:
        while self._switches and self._switches[0][0] <= now:
            with self._problems.catching("Recording"):
                self.switch(self._switches.popleft()[1])

    def _write(self, stream: Stream, samples: np.ndarray) -> None:
        if not (recorder := self.recorder):
            return
        is_ours = self._project and recorder.folder.is_relative_to(self._project.path)
        if is_ours and stream.path:
            self._problems.report(f"{stream.name} is a file already, so it is not recorded again.")
            self.switch(None)
            return
        with self._writing():
            try:
                recorder.write(stream, samples)
            finally:
                if is_ours and recorder.paths and recorder.paths[-1] not in self._claims:
                    self._claim(recorder.paths[-1])

    def _claim(self, path: Path) -> None:
        """The lock ends with this process, and the marker lets the next one find the take."""
        lock = FileLock(f"{path}.lock", thread_local=False)
        lock.acquire(blocking=False)
        self._claims[path] = lock
        Path(f"{path}{UNFINISHED}").touch()

    def _hand_over(self) -> None:
        claims, self._claims = self._claims, {}
        if claims and self._project and self._worker:
            self._worker.submit(partial(self._join, self._project, claims))

    def _join(self, project: Project, claims: dict[Path, FileLock]) -> None:
        try:
            take_in(project, [path for path in claims if path.exists()])
            added = (each for each in project.all_recordings() if Path(each.path) in claims)
            self.kept += [Kept(each.name, each.duration) for each in added]
            for path in claims:
                Path(f"{path}{UNFINISHED}").unlink(missing_ok=True)
        finally:
            for lock in claims.values():
                lock.release()
                Path(lock.lock_file).unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._problems.fail(f"Recording stopped: {cause(error)}.")
            self.switch(None)
