"""The live view. The browser keeps asking for news, and brings its microphone's sound along."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import traitlets

from ... import datasets
from ..._base.errors import InputError
from ...audio import as_samples
from ...audio.sound import checked_rate
from ...features import chunk
from ...live import Event, Pipeline, replay
from ...live.conditions import checked_label
from ...live.sources import LiveSource, checked_source
from ...live.stream import Stream
from ...live.teaching import Teacher
from ...plot.colors import snip_colors
from ...project import Project
from ...snips import Codebook, Snipper, network
from .._base.view import answers, saves
from .._network.widget import as_arrays
from .._timeline.host import TimelineHost

SHOWN_FRAMES = 480
OFFERED_RECORDINGS = 100
TICK, SILENT_TICKS = 0.5, 8
"""After so many ticks in which the kernel was free and no sound came, the page is taken as gone."""
QUIETEST, STEPS_PER_DB = -140, 1.8  # Levels travel as bytes.


class LiveView(TimelineHost):
    """See `live`."""

    folder = "_live"
    opened = traitlets.Int().tag(sync=True)
    """Counts the streams. A change wakes the views, which ask for nothing while all is still."""

    def __init__(self, pipeline: Pipeline, teacher: Teacher, source: LiveSource | None) -> None:
        self.pipeline, self._teacher, self._source = pipeline, teacher, source
        self._own: Stream | None = None
        """The stream that was begun with a click here, and so ends with this view."""
        self._watch: asyncio.TimerHandle | None = None
        super().__init__(teacher.project)
        pipeline.on_open.append(self._wake)

    def close(self) -> None:
        if self._wake in self.pipeline.on_open:
            self.pipeline.on_open.remove(self._wake)
            self.leave()
        super().close()

    def _wake(self) -> None:
        self.opened += 1

    def _receive(self, _: object, message: dict[str, Any], buffers: Any) -> None:
        if buffers:
            message["values"]["samples"] = as_samples(np.frombuffer(buffers[0], "<f4"))
        super()._receive(_, message, buffers)
        if buffers and self.pipeline.takes.recorder:
            self._await_sound(SILENT_TICKS)

    def _await_sound(self, ticks: int) -> None:
        """A tab that closes may say nothing. These ticks share the loop that delivers the sound,
        so they wait whenever a running cell makes that wait."""
        if self._watch:
            self._watch.cancel()
        if ticks:
            self._watch = asyncio.get_running_loop().call_later(TICK, self._await_sound, ticks - 1)
            return
        with self.pipeline.lock:
            self.pipeline.takes.set_down()
        self._wake()

    @answers
    def offers(self) -> dict[str, Any]:
        """What there is to listen to, other than the browser's microphones."""
        names = [each.name for each in self.project.all_recordings()[:OFFERED_RECORDINGS]]
        given = self._source and {
            "name": self._source.name,
            "replayed": self._source.replayed is not None,
        }
        return {"given": given, "recordings": names}

    @answers
    def begin(self, kind: str, name: str = "", rate: int | None = None) -> dict[str, Any]:
        """Gives the stream's id, and the span to play if it is a file's."""
        with self.pipeline.lock:
            if kind == "microphone":
                self.pipeline.open(LiveSource("microphone", checked_rate(rate)))
            elif kind == "recording":
                self.pipeline.start(replay(self.project.audio(name)))
            elif kind == "given" and self._source:
                self.pipeline.start(self._source)
            else:
                self.pipeline.start(replay(min(datasets.demo().audio.glob("*.wav"))))
            self._own = stream = self.pipeline.stream
        assert stream
        whole = stream.path and stream.source.replayed
        span = whole and {"recording": stream.name, "path": stream.path, "end": whole.duration}
        return {"stream": stream.id, "span": span}

    @answers
    def stop(self) -> None:
        self.pipeline.stop()

    @answers
    def leave(self, stream: str | None = None) -> None:
        if self._own and stream in (None, self._own.id):
            self.pipeline.stop(self._own)

    @answers
    def record(self, wanted: bool, stream: str | None = None, sample: int = 0) -> None:
        """From the `sample` of the click on. Only a browser's microphone needs to say which."""
        folder = self.project.path / "audio" / "recorded" if wanted else None
        with self.pipeline.lock:
            now = self.pipeline.stream
            if now and not now.stopped.is_set() and stream in (None, now.id):
                self.pipeline.takes.switch_at(now, sample, folder)

    @answers
    def show(self, recording: str) -> None:
        self._open_timeline(recording, 0, self.project.recording(recording).duration)

    @saves
    def undo(self) -> str | None:
        """Take back the project's last edit, and learn the taught sounds again.

        Returns
        -------
        str or None
            What the edit was, or None if there is none.
        """
        return self._turned(super().undo)

    @saves
    def redo(self) -> str | None:
        return self._turned(super().redo)

    def _turned(self, turn: Callable[[], str | None]) -> str | None:
        self._teacher.settle()
        action = turn()
        self._teacher.refresh()
        return action

    @saves
    def relabel(self, old: str, new: str | None) -> None:
        self._teacher.relabel(old, None if new is None else checked_label(new))

    @answers
    def relearn(self) -> None:
        self._teacher.refresh()

    @answers
    def hold(self, start: float, end: float) -> None:
        with self.pipeline.lock:
            if self.pipeline.stream:
                self._teacher.hold(self.pipeline.stream, [(start, end)])

    @answers
    def forget(self) -> None:
        with self.pipeline.lock:
            self._teacher.forget()

    @answers
    def teach(self, label: str) -> None:
        self.pipeline.teach(label)

    @answers
    def reject(self, number: int) -> None:
        with self.pipeline.lock:
            assert self.pipeline.stream
            self._teacher.reject(self.pipeline.stream, self._event(number))

    @answers
    def event_sound(self, number: int, rate: int, speed: float | None = None) -> dict[str, Any]:
        clip = self._event(number).clip
        assert clip
        return self.play(clip.sound, rate, speed)

    def _event(self, number: int) -> Event:
        if number not in (recent := dict(self.pipeline.recent.copy())):
            raise InputError("This event's sound has been forgotten.")
        return recent[number]

    @answers
    def alphabet(self) -> dict[str, Any] | None:
        snipper = self._teacher.snipper
        return _alphabet(snipper.codebook()) if snipper else None

    @answers
    def news(
        self,
        known: dict[str, Any],
        stream: str | None = None,
        first: int = 0,
        samples: np.ndarray | None = None,
    ) -> dict[str, Any]:
        """Take a microphone's samples, and say what has happened since `known`."""
        pipeline, teacher = self.pipeline, self._teacher
        with pipeline.lock:
            now = pipeline.stream
            if now and now.id == stream and samples is not None:
                now.has_reached(first + len(samples))
                pipeline.push(now, first, samples)
            # Read before what learning makes, so that the last news of it is complete.
            is_learning = bool(teacher.naming or teacher.worker.load)
            snipper, taught, recorder = teacher.snipper, teacher.detector, pipeline.takes.recorder
            fields = ("recording", "start", "end", "label", "score", "clock")
            return {
                "learning": is_learning,
                "alphabet": snipper and str(id(snipper)),
                "due": teacher.alphabets_due,
                "stream": now and self._described(now, snipper, known),
                "meters": list(pipeline.meters.items()),
                "taught": taught.labels if taught else [],
                "holds": len(teacher.holds),
                "examples": [each for take in teacher.takes for each in take.examples],
                "recording": bool(recorder),
                "writing": recorder.paths[-1].name if recorder and recorder.paths else None,
                "kept": [each._asdict() for each in pipeline.takes.kept[-1:]],
                "destinations": pipeline.destinations,
                "rejected": [number for number, it in pipeline.recent if teacher.is_rejected(it)],
                "problems": pipeline.reports.count,
                "problem": pipeline.problems[-1:],
                "events": [
                    {"number": number} | {name: getattr(event, name) for name in fields}
                    for number, event in pipeline.recent
                    if number > known["event"]
                ],
            }

    def _described(
        self, stream: Stream, snipper: Snipper | None, known: dict[str, Any]
    ) -> dict[str, Any]:
        history, grid = stream.history, self._teacher.grid
        shown, halos = _shown(snipper) if snipper else (None, None)
        context = shown.context if shown else 0
        key = f"{stream.id} {id(snipper)}"
        stop = max(grid.whole_frames(history.length, history.sample_rate) - context, 0)
        first = max(known["frame"] if known["key"] == key else 0, stop - SHOWN_FRAMES)
        picture = {}
        for frames in chunk(history, grid, context, first, stop):  # There are too few for two.
            levels = (frames.trim(frames.log_mel) - QUIETEST) * STEPS_PER_DB
            picture = {"levels": levels.clip(0, 255).astype(np.uint8)}
            if shown and halos is not None:
                snips = shown.encode(frames)[None]
                picture |= {"snips": snips, "halo": np.flatnonzero(halos[snips[-1]]).tolist()}
        rate = history.sample_rate
        return picture | {
            "id": stream.id,
            "key": key,
            "name": stream.name,
            "rate": rate,
            "listening": not stream.stopped.is_set(),
            "is_file": stream.path is not None,
            "pushed": stream.source.blocks is None,
            "now": history.duration,
            "lost": history.lost,
            "gaps": [(gap.start / rate, gap.stop / rate) for gap in list(history.gaps)[-8:]],
            "stop": stop,
            "columns": SHOWN_FRAMES,
            "hop": grid.hop,
            "edge": grid.seconds(stop),
            "band": grid.frequencies[[0, grid.bands // 2, -1]].tolist(),
        }


@lru_cache(maxsize=2)
def _shown(snipper: Snipper) -> tuple[Snipper, np.ndarray]:
    """The first alphabet alone, which need not wait for the others' look-ahead, and its halos."""
    return snipper.only(snipper.alphabets[:1]), snipper.codebook().halos()


def _alphabet(codebook: Codebook) -> dict[str, Any]:
    """Counts are the codebook's own, since a project that learned live may have no recordings."""
    return as_arrays(network(codebook, []), codebook) | {
        "count": codebook.count,
        "colors": snip_colors(len(codebook)),
        "audible": (codebook.exemplar_frame >= 0).any(axis=1),
    }


def live(listener: Project | Pipeline, source: LiveSource | None = None) -> LiveView:
    """Listen, watch the snips being written, and teach sounds. Nothing is heard until a click.

    Parameters
    ----------
    listener : Project or Pipeline
        A project, which may be empty, or a pipeline that has one.
    source : LiveSource, optional
        Something to offer beside the browser's microphones and the project's recordings.

    Returns
    -------
    LiveView
        A widget. Its `pipeline` takes rules and gives the events.

    Examples
    --------
    >>> view = sl.widgets.live(project)
    >>> view.close()
    """
    pipeline = listener if isinstance(listener, Pipeline) else Pipeline(listener)
    if not pipeline.teacher:
        raise InputError("The live view needs a project, as in `Pipeline(project, detector)`.")
    return LiveView(pipeline, pipeline.teacher, None if source is None else checked_source(source))
