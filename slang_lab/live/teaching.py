"""Learning while listening: alphabets from the first minute, and sounds from held keys."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from .. import spans
from .._base.errors import InputError, unknown
from ..audio import Sound
from ..audio.playback import ULTRASONIC_RATE
from ..features import PRESETS, Grid, choose_grid, survey
from ..models._detector import Detector
from ..project import Project
from ..snips import learn_snipper
from .events import Clip, Event
from .history import SECONDS
from .holds import sounds_in
from .recorder import take_in, write_clip
from .stream import Stream
from .worker import Problems, Worker

FIRST_MINUTE = 60
BEFORE, AFTER = 6.0, 1.5
"""Seconds that are kept around a hold, from which a detector learns the background."""
LONGEST_HOLD, MOST_HOLDS = 30, 50


@dataclass(frozen=True, eq=False)
class Take:
    """Holds that lie close together, and the examples that were found in them."""

    stream: str
    clip: Clip
    examples: list[tuple[float, float]]


class Teacher:
    def __init__(self, project: Project, problems: Problems) -> None:
        self.project, self.folder = project, project.path / "audio" / "taught"
        if project.all_recordings() and not project.is_learned:
            project.learn()
        self.snipper = project.version.snipper if project.is_learned else None
        self.detector: Detector | None = None
        self.holds: list[tuple[float, float]] = []
        self.takes: list[Take] = []
        """They stay in memory until they are named."""
        self.naming = 0
        """How many names wait for the sound after their last hold."""
        self.worker, self._problems = Worker("Learning", problems), problems
        self.alphabets_due = None if self.snipper else float(FIRST_MINUTE)
        """The second of the stream at which the project's alphabets will be learned."""
        self._guessed: int | None = None
        self._rejections: dict[Event, int] = {}
        self._learned = pd.DataFrame({"id": []})
        """The annotations and rejections that the detector was fitted on."""
        if self.folder.exists():
            self.worker.submit(self._fit)

    @property
    def grid(self) -> Grid:
        return self.snipper.grid if self.snipper else PRESETS["general"]

    @property
    def labels(self) -> list[str]:
        """All that have been taught, even if the detector has yet to learn them."""
        return sorted(set(self._said()[0]["label"]))

    def is_rejected(self, event: Event) -> bool:
        id = self._rejections.get(event)
        return id is not None and id in self._learned["id"].to_numpy()

    def relabel(self, old: str, new: str | None) -> None:
        """Rename a taught sound or, with None, remove it. Labels on other recordings stay."""
        self.settle()
        examples, rejections = (each[each["label"] == old] for each in self._said())
        if examples.empty:
            raise unknown("taught sound", old, self.labels)
        changes = self.project.annotations.changes().delete([*examples["id"], *rejections["id"]])
        if new is not None:
            changes.reject(rejections.assign(label=new)).add(examples.assign(label=new))
        changes.save(f"rename {old} to {new}" if new else f"remove {old}")
        self.refresh()

    def settle(self) -> None:
        """Wait until all that was taught is stored, so that an undo takes back the right step."""
        if self.naming:
            raise InputError("The last sound is still being taught. Try again in a moment.")
        self.worker.wait()

    def refresh(self) -> None:
        """Learn again if the examples have been changed, as by an undo."""

        def learn() -> None:
            if not pd.concat(self._said()).equals(self._learned):
                self._fit()

        if self.folder.exists():
            self.worker.submit(learn)

    def open(self) -> None:
        """Another stream begins, whose seconds count from 0."""
        self.alphabets_due = self.alphabets_due and float(FIRST_MINUTE)

    def hear(self, stream: Stream) -> None:
        now = stream.history.duration
        if self.alphabets_due and now >= self.alphabets_due and not self.worker.load:
            self.alphabets_due = now + FIRST_MINUTE  # Should this minute prove silent.
            minute = stream.clip(now - FIRST_MINUTE, now).sound
            self.worker.submit(partial(self._learn_alphabets, minute, final=True))
            self.worker.submit(self._fit)  # What was taught sooner had stopgap alphabets.

    def hold(self, stream: Stream, holds: list[tuple[float, float]]) -> None:
        """Each hold is looked into once the sound after it has been heard."""
        history = stream.history
        latest = history.duration + (0 if stream.stopped.is_set() else LONGEST_HOLD)
        for start, end in holds:
            if not 0 <= end - start <= LONGEST_HOLD:
                raise InputError(f"A hold lasts up to {LONGEST_HOLD} s, not {end - start:.3g} s.")
            if not history.oldest / history.sample_rate <= start < latest:
                raise InputError(
                    f"There is no sound at {start:g} s to learn from. Only the last {SECONDS} s of "
                    "a stream are remembered."
                )
        if len(self.holds) + len(holds) > MOST_HOLDS:
            raise InputError(f"A sound is taught with at most {MOST_HOLDS} holds at a time.")
        for start, end in holds:
            self.holds.append((start, end))
            cut = self._problems.catching("A hold")(self._cut)
            stream.once_heard(end + AFTER, partial(cut, self.takes, stream, start, end))

    def name(self, stream: Stream, label: str) -> None:
        if not self.holds:
            raise InputError(f"There is no example of {label!r} yet. Hold while it sounds, first.")
        holds, takes = self.holds, self.takes
        self.forget()

        def learn() -> None:
            now = stream.history.duration
            heard = stream.clip(now - FIRST_MINUTE, now).sound
            self.worker.submit(partial(self._learn, label, takes, heard))
            self.naming -= 1

        self.naming += 1
        stream.once_heard(max(end for _, end in holds) + AFTER, learn)

    def reject(self, stream: Stream, event: Event) -> None:
        if not self.detector or event.label not in self.detector.labels:
            raise InputError(f"{event.label!r} was not taught here, so it cannot be corrected.")
        history = stream.history
        if event not in stream.events or event.start < history.oldest / history.sample_rate:
            raise InputError(f"Only the last {SECONDS} s of the latest stream can be corrected.")
        clip = stream.clip(event.start - BEFORE, event.end + AFTER)

        def learn() -> None:
            take = Take(stream.id, clip, [(event.start, event.end)])
            (self._rejections[event],) = self.project.annotations.reject(
                self._kept(take, event.label)
            )
            self._fit()

        self.worker.submit(learn)

    def forget(self) -> None:
        self.holds, self.takes = [], []

    def _cut(self, takes: list[Take], stream: Stream, start: float, end: float) -> None:
        rate = stream.history.sample_rate
        whole = stream.history.unbroken(round((start + end) / 2 * rate))
        first, until = max(start - BEFORE, whole.start / rate), min(end + AFTER, whole.stop / rate)
        if first >= (start + end) / 2:
            raise InputError("its sound was lost. Try again.")
        clip, grid = stream.clip(first, until), self.grid
        if not self.snipper and rate >= ULTRASONIC_RATE:
            grid = choose_grid(survey([clip.sound]), "auto").grid
        examples = sounds_in(clip, grid, start, end)
        if not examples:
            raise InputError("nothing stood out from the background. Try again, louder.")
        # Clips that overlapped would each show the other's examples as unlabelled sound.
        if takes and (last := takes[-1]).stream == stream.id:
            ended = last.clip.start + last.clip.sound.duration
            if whole.start / rate <= last.clip.start <= first <= ended:
                first, until, known = last.clip.start, max(until, ended), takes.pop().examples
                examples = known + [
                    (a, b) for a, b in examples if not any(a < d and c < b for c, d in known)
                ]
        takes.append(Take(stream.id, stream.clip(first, until), examples))

    def _learn(self, label: str, takes: list[Take], heard: Sound) -> None:
        if not takes:
            raise InputError(f"no hold had an example of {label!r}.")
        self.project.annotations.add([self._kept(take, label) for take in takes])
        if not self.snipper:
            self._learn_alphabets(heard, final=heard.duration >= FIRST_MINUTE)
        self._fit()

    def _kept(self, take: Take, label: str) -> pd.DataFrame:
        """Put a take's clip in the project, and give the spans of its examples."""
        starts, ends = (np.array(take.examples).T - take.clip.start).clip(0).round(3)
        path = write_clip(self.folder, label, take.clip)
        take_in(self.project, [path])
        return spans.table(path.name, starts, ends, label, path=str(path))

    def _clips(self) -> list[str]:
        recordings = self.project.all_recordings()
        return [each.name for each in recordings if Path(each.places[0]).parent == self.folder]

    def _said(self) -> list[pd.DataFrame]:
        """The examples and the counter-examples on the taught clips."""
        store, clips = self.project.annotations, self._clips()
        none = [spans.table(id=np.zeros(0, int))]
        return [
            pd.concat([ask(name) for name in clips] or none)
            for ask in (store.truth, store.rejections)
        ]

    def _fit(self) -> None:
        """Only on the taught clips, so that it takes seconds in a project of any size. And without
        a pretrained model, which would make every event a window late."""
        project, taught, said = self.project, self._clips(), self._said()
        self._learned = pd.concat(said)
        labels = sorted(set(said[0]["label"]))
        self.detector = (
            Detector(labels, embedding=False).fit(project, recordings=taught) if labels else None
        )

    def _learn_alphabets(self, sound: Sound, *, final: bool) -> None:
        """The project gets the codebooks, but not the sound. Until `final`, they are a stopgap."""
        project = self.project
        if not project.is_learned or project.version.id == self._guessed:
            choice = choose_grid(survey([sound]), "auto")
            snipper = learn_snipper({"": sound}, choice.grid)
            for codebook in snipper.codebooks:
                codebook.exemplar_frame[:] = -1
            self._guessed = project.use_snipper(
                snipper, choice.reason, sound.duration, replacing=self._guessed
            )
        take_in(project, [])
        self.snipper = project.version.snipper
        if final:
            self.alphabets_due = None
