"""Actions, which are functions of an `Event`: when they are called, and two ready-made ones."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from .. import spans
from .._base.files import write_errors
from ..project import Project, checked_project
from .events import Event
from .recorder import take_in, write_clip
from .stream import Stream
from .worker import Worker

Action = Callable[[Event], object]


@dataclass
class ActionRule:
    """Calls actions for the events of some labels, or of all, once their clips are complete."""

    labels: list[str] | None
    workers: dict[Action, Worker]
    cooldown: float
    before: float
    after: float
    fired: dict[str, float] = field(default_factory=dict)

    def offer(self, stream: Stream, event: Event) -> None:
        if not self.workers or (self.labels is not None and event.label not in self.labels):
            return
        if abs(event.start - self.fired.get(event.label, -math.inf)) >= self.cooldown:
            self.fired[event.label] = event.start
            stream.once_heard(event.end + self.after, partial(self._act, stream, event))

    def _act(self, stream: Stream, event: Event) -> None:
        clip = stream.clip(event.start - self.before, event.end + self.after)
        for action, worker in self.workers.items():
            worker.submit(partial(action, replace(event, clip=clip)), clip.sound.length)


def save_clip(folder: str | os.PathLike[str]) -> Action:
    """Write each event's sound, with what came `before` and `after`, as a WAV file.

    Parameters
    ----------
    folder : str or Path
        Where to write. It is made if it is missing.

    Returns
    -------
    callable
        An action for `Pipeline.when`.

    Examples
    --------
    >>> pipeline = sl.live.Pipeline(project)
    >>> pipeline.when("wren", sl.live.save_clip("heard/"), before=1, after=1)
    """
    place = Path(folder).expanduser().resolve()
    with write_errors(place):
        place.mkdir(parents=True, exist_ok=True)

    def save_clip(event: Event) -> None:
        assert event.clip
        write_clip(place, event.label, event.clip)

    return _keeping(save_clip, place.name)


def annotate(project: Project) -> Action:
    """Store each event as a model's annotation: on the replayed file, or else on a kept clip.

    Parameters
    ----------
    project : Project
        Where to store them. Clips go to its folder `audio/heard/`.

    Returns
    -------
    callable
        An action for `Pipeline.when`.

    Examples
    --------
    >>> pipeline = sl.live.Pipeline(project)
    >>> pipeline.when(None, sl.live.annotate(project))
    """
    checked_project(project)

    def annotate(event: Event) -> None:
        assert event.clip
        path = event.path or write_clip(project.path / "audio" / "heard", event.label, event.clip)
        offset = 0 if event.path else event.clip.start
        start, end = max(event.start - offset, 0), event.end - offset
        span = spans.table(Path(path).name, start, end, event.label, event.score, path=str(path))
        take_in(project, [path])
        project.annotations.add(span, origin=event.origin)

    return _keeping(annotate, "the project")


def _keeping(action: Any, where: str) -> Action:
    """The live view tells the user where sound goes."""
    action.keeps = where
    return action
