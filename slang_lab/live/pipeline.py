"""The running whole: a source, detectors and conditions, and the actions that they set off."""

from __future__ import annotations

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from .._base.checks import seconds
from .._base.errors import InputError, NotLearnedError
from ..annotations.ontology import Ontology
from ..models._common.event_model import EventModel
from ..models._detector import Detector
from ..project import Project
from . import labels as known_labels
from .actions import Action, ActionRule
from .conditions import Count, Window, checked_label
from .events import Event, as_spans
from .sources import LiveSource, checked_source
from .stages import Condition, Stages
from .stream import Stream
from .takes import Takes
from .teaching import Teacher
from .worker import Problems, Worker

REPLAYABLE, REPLAYED_SECONDS, MARGIN = 50, 6, 0.2
LONGEST_ROLL = 50
NOTHING = np.empty(0, np.float32)
LONGEST_STEP = 10  # Seconds. A longer block is taken in parts, so that pre-roll is still there.


class Pipeline:
    """Listens to one source at a time, detects events in it, and acts on them.

    Parameters
    ----------
    project : Project, optional
        With a project, the pipeline can be taught, detects what was taught before, and derives
        labels by the ontology's rules.
    detector : Detector or Mixture, optional
        A fitted model whose events to report. `when` adds more.

    Examples
    --------
    >>> pipeline = sl.live.Pipeline(detector=sl.Detector.load("garden.slangmodel"))
    >>> pipeline.when("wren", print, cooldown=10)
    >>> events = pipeline.run(sl.live.replay("call.wav", speed=np.inf))

    The same in the background, with a recording of all that is heard:

    >>> pipeline.record("recorded/")
    >>> pipeline.start(sl.live.replay("call.wav"))
    >>> pipeline.stop()
    >>> pipeline.wait()
    """

    def __init__(self, project: Project | None = None, detector: EventModel | None = None) -> None:
        if not isinstance(project, Project | None) or not isinstance(detector, EventModel | None):
            raise InputError(
                "A pipeline takes a project and a detector: `Pipeline(p, detector=d)`."
            )
        self.project, self.reports = project, Problems()
        self.teacher = Teacher(project, self.reports) if project else None
        self.lock = threading.RLock()
        self.stream: Stream | None = None
        self.takes = Takes(project, self.teacher.worker if self.teacher else None, self.reports)
        self.recent: deque[tuple[int, Event]] = deque(maxlen=REPLAYABLE)
        """The latest events, numbered and with their sound."""
        self.on_open: list[Callable[[], object]] = []
        self._conditions: list[Condition] = []
        self._rules: list[ActionRule] = []
        self._awaited: list[str] = []
        self._workers: dict[Action, Worker] = {}
        self._stages: Stages | None = None
        if detector:
            self.when(detector)

    def __repr__(self) -> str:
        state = f"listening to {self.stream.name}" if self.stream and self._stages else "stopped"
        return f"<Pipeline: {state}; {', '.join(self.meters) or 'no labels'}>"

    def when(
        self,
        condition: Condition | str | None,
        *actions: Action,
        cooldown: float = 0.0,
        before: float = 2.0,
        after: float = 0.0,
    ) -> None:
        """Watch for a condition, and call each action with the `Event` when it is met.

        Parameters
        ----------
        condition : str, Count, Window, Detector or None
            A label stands for each event of it or of its kinds, a detector for each of its
            events, and None for every event. A label that nothing detects is an error, unless
            the pipeline has a project in which it may yet be taught.
        *actions : callable
            Functions of an `Event`. Each runs on a thread of its own, and gets its events in order.
        cooldown : float, default 0
            After an event is acted on, those of its label that begin within this many seconds
            are only logged.
        before, after : float, default 2 and 0
            How many seconds the event's `clip` reaches beyond it on each side, up to 50.
        """
        if strange := [each for each in actions if not callable(each)]:
            raise InputError(f"An action is a function of the event, not {strange[0]!r}.")
        rolls = seconds("before", before, 0, LONGEST_ROLL), seconds("after", after, 0, LONGEST_ROLL)
        cooldown = seconds("cooldown", cooldown, endless=True)
        labels: list[str] | None
        if isinstance(condition, EventModel):
            labels = condition.labels
        elif isinstance(condition, Count | Window):
            labels = [condition.label]
        else:
            labels = None if condition is None else self.ontology.expand(checked_label(condition))
        with self.lock:
            awaited = [checked_label(each) for each in known_labels.awaited_by(condition)]
            self._check_labels(awaited, is_new=True)
            self._awaited += awaited
            if isinstance(condition, Condition) and condition not in self._conditions:
                if self._stages:
                    self._stages.add(condition)
                self._conditions.append(condition)
            for action in actions:
                name = f"The action {getattr(action, '__name__', action)}"
                self._workers.setdefault(action, Worker(name, self.reports))
            workers = {action: self._workers[action] for action in actions}
            self._rules.append(ActionRule(labels, workers, cooldown, *rolls))

    def run(self, source: LiveSource) -> pd.DataFrame:
        """Listen until the source ends or `stop` is called, and wait for the actions.

        Parameters
        ----------
        source : LiveSource
            What `replay`, `sound_card`, `pcm` or `arrays` gives. It stops the last source.

        Returns
        -------
        DataFrame
            The `events`.
        """
        self.wait()
        try:
            self._drain(self.open(source))
        except Exception:
            self.wait()  # The events before the failure still get their actions.
            raise
        self.wait()
        return self.events

    def start(self, source: LiveSource) -> None:
        """Listen in the background, and return at once.

        Parameters
        ----------
        source : LiveSource
            What `replay`, `sound_card`, `pcm` or `arrays` gives. It stops the last source.
        """
        drain = self.reports.catching("Listening")(self._drain)
        threading.Thread(target=drain, args=[self.open(source)], daemon=True).start()

    def stop(self, stream: Stream | None = None) -> None:
        """Close the source, and report the events that were still sounding.

        Parameters
        ----------
        stream : Stream, optional
            Stop only if this is still the present stream. Views pass it; you need not.
        """
        with self.lock:
            if self._stages and self.stream and stream in (None, self.stream):
                stages, self._stages = self._stages, None
                self.stream.stopped.set()
                stages.push(NOTHING, last=True)
                self.stream.catch_up(math.inf)
                self.takes.end()

    def wait(self) -> None:
        """Wait until learning and the actions that have been called are done."""
        for worker in self._all_workers:
            worker.wait()

    def record(self, folder: str | os.PathLike[str] | None) -> None:
        """Write all that is heard as 24-bit WAV files, until the stream ends.

        Parameters
        ----------
        folder : str, Path or None
            Where to write them. None stops the recording. Files in the project's own folder join
            the project, and a replayed file is not recorded there.
        """
        with self.lock:
            self.takes.switch(None if folder is None else Path(folder).expanduser().resolve())

    def teach(self, label: str, holds: Iterable[tuple[float, float]] = ()) -> None:
        """Name a sound that was just heard, so that it is detected from then on.

        Its clips are kept in the project, and it is learned in the background.

        Parameters
        ----------
        label : str
            The sound's name.
        holds : list of (float, float)
            The start and end of each time that it sounded, in seconds of the latest stream. They
            need not be exact. Each lasts up to 30 s, and lies in the last two minutes.

        Examples
        --------
        >>> pipeline = sl.live.Pipeline(project)
        >>> events = pipeline.run(sl.live.replay("ringtone.mp3", speed=np.inf))
        >>> pipeline.teach("phone", [(0.5, 2.5)])
        >>> pipeline.taught.labels
        ['phone']
        """
        label = checked_label(label)
        with self.lock:
            if not self.teacher or not self.stream:
                raise InputError("Teaching needs a pipeline with a project, which has heard sound.")
            self.teacher.hold(self.stream, sorted((start, end) for start, end in holds))
            self.teacher.name(self.stream, label)

    @property
    def taught(self) -> Detector:
        """The detector of the project's taught sounds, once it has learned what it was given."""
        if self.teacher:
            self.teacher.worker.wait()
        if not self.teacher or not self.teacher.detector:
            raise NotLearnedError(
                "No sound has been taught in this project. In `sl.widgets.live(project)`, hold "
                "Space while it sounds, and name it."
            )
        return self.teacher.detector

    @property
    def detectors(self) -> list[EventModel]:
        """Those that were given, and the taught one as it is now."""
        taught = self.teacher and self.teacher.detector
        return [each for each in (*self._conditions, taught) if isinstance(each, EventModel)]

    @property
    def events(self) -> pd.DataFrame:
        """The latest stream's last 10,000 events.

        They are spans in seconds from its first sample, with their `origin` and `clock` time.
        """
        return as_spans(self.stream.events.copy() if self.stream else ())

    @property
    def meters(self) -> dict[str, float]:
        """Each detected label's latest probability."""
        silent = {label: 0.0 for each in self.detectors for label in each.labels}
        return silent | (stages.meters if (stages := self._stages) else {})

    @property
    def lost(self) -> float:
        """The seconds of the latest stream that never arrived."""
        return self.stream.history.lost if self.stream else 0.0

    @property
    def problems(self) -> list[str]:
        """What has lately gone wrong without stopping the stream."""
        return list(self.reports.latest.copy())

    def open(self, source: LiveSource) -> Stream:
        """Stop the present stream, and begin one to `push` to."""
        with self.lock:
            stream = Stream(checked_source(source))
            self._check_labels(self._awaited, is_new=False)
            emit = partial(self._emit, stream)
            stages = Stages(stream, self.teacher, self.ontology, self.reports, emit)
            for condition in self._conditions:
                stages.add(condition)
            self.stop()
            self.stream, self._stages = stream, stages
            for rule in self._rules:
                rule.fired.clear()
            if self.teacher:
                self.teacher.open()
        for tell in self.on_open:
            tell()
        return stream

    def push(self, stream: Stream, first: int, samples: np.ndarray) -> None:
        """Take mono samples from number `first` on. Those that were passed over are lost."""
        history, step = stream.history, LONGEST_STEP * stream.history.sample_rate
        with self.lock:
            if not (stages := self._stages) or stream is not self.stream:
                return
            if first > history.length:
                stages.push(NOTHING, last=True)
                stream.catch_up(first / history.sample_rate)
                lost = (first - history.length) / history.sample_rate
                self.reports.report(f"Lost {lost:.3g} s of audio at {history.duration:.1f} s.")
                history.skip_to(first)
            for part in self.takes.written(stream, samples, step):
                stages.push(part)
                stream.catch_up(history.duration)
                if self.teacher:
                    self.teacher.hear(stream)

    @property
    def destinations(self) -> list[str | None]:
        """Where the actions keep sound. None stands for an action of the user's own."""
        places = (getattr(action, "keeps", None) for action in self._workers if action is not print)
        return list(dict.fromkeys(places))

    @property
    def ontology(self) -> Ontology:
        return self.project.ontology.current if self.project else Ontology()

    @property
    def _all_workers(self) -> list[Worker]:
        return [*self._workers.values(), *([self.teacher.worker] if self.teacher else [])]

    def _drain(self, stream: Stream) -> None:
        assert stream.source.blocks
        began = time.monotonic()
        try:
            with closing(stream.source.blocks(stream.stopped)) as blocks:
                for first, samples in blocks:
                    self.push(stream, first, samples)
                    # Sound that comes faster than real time can afford to wait for slow work.
                    while self._is_behind and time.monotonic() - began < stream.history.duration:
                        if stream.stopped.wait(0.01):
                            break
                    if stream.stopped.is_set():
                        break
        finally:
            self.stop(stream)

    @property
    def _is_behind(self) -> bool:
        is_learning = bool(self.teacher and self.teacher.worker.load)
        return is_learning or any(each.load > 0.5 for each in self._all_workers)

    def _check_labels(self, awaited: list[str], *, is_new: bool) -> None:
        """Until listening begins, the detector of a label may still come."""
        if not awaited:
            return
        ontology, is_due = self.ontology, bool(self._stages) or not is_new
        given = known_labels.given_by(self._conditions, ontology)
        given |= set(self.teacher.labels if self.teacher else ())
        for label in known_labels.unmet(awaited, given, ontology):
            if is_new and not (self.project and label in self.project.annotations.labels()):
                known_labels.refuse_slip(label, given)
            if is_due and not self.teacher:
                raise known_labels.refusal(label, given)
            if is_due:
                self.reports.report(f"A rule waits for {label!r}, which has not been taught yet.")

    def _emit(self, stream: Stream, event: Event) -> None:
        stream.events.append(event)
        until = min(event.end, event.start + REPLAYED_SECONDS) + MARGIN
        heard = replace(event, clip=stream.clip(event.start - MARGIN, until))
        self.recent.append((self.recent[-1][0] + 1 if self.recent else 1, heard))
        for rule in self._rules:
            rule.offer(stream, event)
