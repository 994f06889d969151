"""The widget that every view extends.

To add a view called `name`, write a folder `_name` with `index.js`, `style.css` and a subclass in
`widget.py`, and list its function in `widgets/__init__.pyi`:

    class Loudest(View):
        folder = "_name"

        @answers                      # `@saves` for a method that writes to the project
        def rows(self, count: int) -> dict[str, Any]:
            return {"spans": table, "levels": array}

    export default defineView("name", async (view) => {
      const { spans, levels } = await view.request("rows", { count: 9 });
    });

A table arrives as a list of objects, an array as a typed array with a `shape`, NaN as null, and an
exception as a rejected promise. `_base/view.js` has the rest: `toolbar`, `body`, `select`,
`on`, `save`, `attempt`, `thumbnails`, `player`, `keys`, `theme`, `say` and `empty`. Keep data out
of traits, because those are saved with the notebook.
"""

from __future__ import annotations

import hashlib
import math
import threading
from collections.abc import Callable
from contextlib import nullcontext
from datetime import datetime
from pathlib import PurePath
from typing import Any, ClassVar, TypeVar

import anywidget
import numpy as np
import pandas as pd
import traitlets

from ..._base.errors import AudioError, InputError, SlangError
from ...audio import ULTRASONIC_RATE, Source
from ...audio.playback import SLOWDOWN
from ...plot import spectra
from ...project import Project, audio_of
from .._selection import selection
from . import linker
from .playback import Playback

Handler = TypeVar("Handler", bound=Callable[..., Any])


def answers(method: Handler) -> Handler:
    """Let the browser call this method."""
    method.writes = False  # type: ignore[attr-defined]
    return method


def saves(method: Handler) -> Handler:
    """As `answers`, and afterwards every view of the project hears that it has changed."""
    method.writes = True  # type: ignore[attr-defined]
    return method


class View(anywidget.AnyWidget):
    folder: ClassVar[str]

    selected = traitlets.Dict().tag(sync=True)
    revision = traitlets.Int().tag(sync=True)
    project_key = traitlets.Unicode().tag(sync=True)

    def __init__(self, project: Project, **traits: Any) -> None:
        self.project, self.selection = project, selection(project)
        self._esm = linker.script(f"{self.folder}/index.js", is_widget=True)
        self._css = linker.style(self.folder)
        # JupyterLab may deliver messages on another thread than the one that runs cells.
        self._lock = threading.RLock()
        self._playback: Playback | None = None
        key = hashlib.sha256(bytes(project.path)).hexdigest()[:12]
        super().__init__(project_key=key, **traits)
        self._links = [
            traitlets.dlink((self.selection, "state"), (self, "selected")),
            traitlets.dlink((self.selection, "revision"), (self, "revision")),
        ]
        self.on_msg(self._receive)

    def close(self) -> None:
        while getattr(self, "_links", None):
            self._links.pop().unlink()
        super().close()

    def _receive(self, _: object, message: dict[str, Any], __: object) -> None:
        buffers: list[memoryview] = []
        try:
            method: Any = getattr(self, message["method"], None)
            if not hasattr(method, "writes"):
                raise InputError(f"This view does not answer {message['method']!r}.")
            # The selection has its own lock, which must not be taken inside this one.
            with nullcontext() if method in (self.select, self.check) else self._lock:
                reply = {"result": pack(method(**message["values"]), buffers)}
            if method.writes:
                self.selection.check_project(written=True)
        except SlangError as error:
            reply = {"error": str(error), "kind": type(error).__name__}
        except Exception as error:  # The view is the only place where anyone would see it.
            self.log.exception("A view's request failed")
            reply = {"error": f"{type(error).__name__}: {error}"}
        self.send({"id": message.get("id"), **reply}, buffers)

    @answers
    def select(self, **changes: Any) -> None:
        self.selection.update(**changes)

    @answers
    def check(self) -> None:
        self.selection.check_project()

    @saves
    def undo(self) -> str | None:
        """Take back the project's last edit, in whichever view or cell it was made.

        Returns
        -------
        str or None
            What the edit was, or None if there is none.
        """
        return self.project.annotations.undo()

    @saves
    def redo(self) -> str | None:
        return self.project.annotations.redo()

    @answers
    def sound(
        self,
        recording: str,
        start: float,
        end: float,
        rate: int,
        speed: float | None = None,
        band: list[float] | None = None,
        **source: Any,
    ) -> dict[str, Any]:
        audio = audio_of({"recording": recording, **source}, self.project)
        if speed is None and audio.sample_rate >= ULTRASONIC_RATE and self._is_ultrasonic():
            speed = 1 / SLOWDOWN  # Also where the passage opens with a pause between calls.
        return self.play(audio, rate, speed, start=start, end=end, band=band, recording=recording)

    def _is_ultrasonic(self) -> bool:
        return self.project.is_learned and self.project.snipper.grid.high > ULTRASONIC_RATE / 3

    def play(self, source: Source, rate: int, speed: float | None, **what: Any) -> dict[str, Any]:
        """The reply that starts a sound, for `player.play(values, { method })`."""
        self._playback = Playback(source, rate, speed, **what)
        return self._playback.chunk()

    @answers
    def more(self, sound: int) -> dict[str, Any]:
        if self._playback is None or self._playback.id != sound:
            raise InputError("Another sound has taken this one's place.")
        return self._playback.chunk()

    @answers
    def thumbnails(
        self,
        spans: list[dict[str, Any]],
        width: float,
        height: float,
        context: float | None = None,
        duration: float | None = None,
        band: list[float] | None = None,
    ) -> list[dict[str, Any]]:
        """Each span with `context` seconds on both sides, by default a quarter of its length.

        With `duration`, all pictures show that many seconds, so that their starts line up.
        """
        if band is None and self.project.is_learned:
            band = [self.project.snipper.grid.low, self.project.snipper.grid.high]

        def picture(span: dict[str, Any]) -> dict[str, Any]:
            try:
                audio = audio_of(span, self.project)
                shape = (round(height), round(width))
                return spectra.thumbnail(
                    audio, span["start"], span["end"], shape, context, duration, band
                )
            except AudioError as error:
                return {"error": str(error)}

        return [picture(span) for span in spans]


def pack(value: Any, buffers: list[memoryview]) -> Any:
    """`value` as JSON, with its arrays moved to `buffers`."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        wide = value.dtype.itemsize == 8 or value.dtype == np.float16
        kind = np.dtype("f8" if wide else "u1" if value.dtype == bool else value.dtype)
        buffers.append(memoryview(value.astype(kind.newbyteorder("<")).tobytes()))
        return {"$buffer": len(buffers) - 1, "type": kind.name, "shape": value.shape}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: pack(each, buffers) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [pack(each, buffers) for each in value]
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return str(value) if isinstance(value, datetime | PurePath) else value
