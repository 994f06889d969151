"""Runs in the kernel of a notebook that is being exported, and nowhere else.

There, widgets show as their recorded answers, and a sound is judged with the recording round it.
"""

from __future__ import annotations

import gc
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import ipywidgets
from IPython import get_ipython
from IPython.display import publish_display_data

from .. import privacy
from .._base.errors import SlangError
from ..audio import AudioFile, Sound
from ..audio.playback import audible_speed
from ..audio.sound import in_a_row
from ..plot import _hear
from ..project import Project
from ..widgets._base.view import View
from .frozen import can_freeze, linked
from .media import Media, Sharing
from .private import private_in

VIEW = "application/vnd.slang-lab.view+json"
PRIVATE = "application/vnd.slang-lab.private+json"
WIDGET = "application/vnd.jupyter.widget-view+json"
FIGURE = "application/vnd.plotly.v1+json"
WITHHOLDS, DROPPED_PARTS = "withholds", "dropped_parts"
"""In a player's metadata: the screen's verdict, if there is one, and what a row has lost."""

ClipOrigin = tuple[AudioFile, float, float | None]


def prepare(**options: bool) -> None:
    import plotly.io

    plotly.io.renderers.default = "plotly_mimetype"
    sharing, formatters = Sharing(**options), get_ipython().display_formatter
    formatters.ipython_display_formatter.pop(View, None)  # It would leave a picture.
    formatters.ipython_display_formatter.for_type(ipywidgets.Widget, _Widgets(sharing).show)
    if sharing.audio and not sharing.speech:
        formatters.formatters["text/html"].for_type(Sound, _Players().html)


def publish_private() -> None:
    """Tell the exporter what is private in each project that the notebook has open."""
    projects = {each.path: each for each in gc.get_objects() if type(each) is Project}
    for project in projects.values():
        if project.path.exists():
            publish_display_data({PRIVATE: asdict(private_in(project))})


class _Widgets:
    def __init__(self, sharing: Sharing) -> None:
        self._sharing = sharing
        self._media: dict[Path, Media] = {}

    def show(self, widget: Any) -> None:
        if isinstance(widget, ipywidgets.Box):
            bars = ipywidgets.FloatProgress | ipywidgets.IntProgress
            if not any(isinstance(each, bars) for each in widget.children):
                for each in widget.children:
                    self.show(each)
        elif hasattr(widget, "to_plotly_json"):
            import plotly.graph_objects as go

            go.Figure(widget).show()
        else:
            publish_display_data(self._recorded(widget))

    def _recorded(self, widget: Any) -> dict[str, Any]:
        if can_freeze(widget):
            project = widget.project
            media = self._media.setdefault(project.path, Media(project, self._sharing))
            with suppress(SlangError):  # The view would have shown this error, and no more.
                view = linked(widget, media, list(self._media).index(project.path))
                return {VIEW: {"view": view, "clips": media.new_clips()}}
        return {WIDGET: {}}


class _Players:
    """A `Sound` does not know where it came from, so cuts from files, and rows of them, are noted.

    Any other sound is taken to hold all that its cell has cut, and is also screened by itself.
    """

    def __init__(self) -> None:
        self._cuts: WeakKeyDictionary[Sound, ClipOrigin] = WeakKeyDictionary()
        self._rows: WeakKeyDictionary[Sound, Sequence[Sound]] = WeakKeyDictionary()
        self._in_cell: list[ClipOrigin] = []
        get_ipython().events.register("pre_run_cell", lambda _: self._in_cell.clear())
        cut = AudioFile.sound

        def noted_cut(audio: AudioFile, start: float = 0, end: float | None = None) -> Sound:
            self._cuts[sound := cut(audio, start, end)] = audio, start, end
            self._in_cell.append((audio, start, end))
            return sound

        def noted_row(sounds: Sequence[Sound]) -> Sound:
            self._rows[row := in_a_row(sounds)] = sounds
            return row

        AudioFile.sound = noted_cut  # type: ignore[assignment, method-assign]
        _hear.in_a_row = noted_row

    def html(self, sound: Sound) -> tuple[str, dict[str, Any]]:
        if audible_speed(sound.samples, sound.sample_rate) < 1:
            return sound._repr_html_(), {}  # The page takes the audible part out of ultrasound.
        if sound in self._rows:
            parts = self._rows[sound]
            clear = [each for each in parts if not privacy.withholds(*self._cuts[each])]
            if not clear:
                return sound._repr_html_(), {WITHHOLDS: True}
            verdict = {WITHHOLDS: False, DROPPED_PARTS: len(parts) - len(clear)}
            return in_a_row(clear)._repr_html_(), verdict
        if sound in self._cuts:
            return sound._repr_html_(), {WITHHOLDS: privacy.withholds(*self._cuts[sound])}
        is_withheld = any(privacy.withholds(*each) for each in self._in_cell)
        return sound._repr_html_(), {WITHHOLDS: True} if is_withheld else {}
