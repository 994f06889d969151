"""A second output below each view, with its picture and its record, which a notebook saves.

The view's own output cannot hold them, because to update that would build the view anew.
"""

from __future__ import annotations

import asyncio
import base64
from contextlib import suppress
from pathlib import Path
from typing import Any

from IPython.display import display

from .._base.errors import SlangError
from ..widgets._base.view import View, pack
from .private import Private
from .records import record
from .redaction import Redactor
from .stills import WIDTH, Still

RECORD = "application/vnd.slang-lab.record+json"
QUIET_SECONDS = 0.5
"""The output is brought up to date when the browser has asked for nothing for so long."""
STYLES = (Path(__file__).parent / "template" / "companion.css").read_text("utf-8")


def show(view: View) -> None:
    # The view's own styles are gone with its kernel, so these are an output, which is saved.
    display({"text/html": f'<style class="sl-outputs">{STYLES}</style>'}, raw=True)
    shown: Any = view._repr_mimebundle_()
    data = shown[0] if isinstance(shown, tuple) else shown
    words = f"Run this cell to use the {view.folder.strip('_').replace('_', ' ')} view."
    display(data | {"text/plain": words}, raw=True)
    if view.folder != "_live":  # Nothing that it hears may enter the notebook.
        Companion(view)


class Companion:
    def __init__(self, view: View) -> None:
        self._view, redactor = view, Redactor()
        names = view.project.durations.index.tolist()
        redactor.know(Private(folders=[str(view.project.path.parent)], recordings=names))
        self._still = Still(redactor)
        self._timer: asyncio.TimerHandle | None = None
        self._shown = self._forms()
        self._output = display(self._shown, **self._how(), display_id=True)
        view.on_msg(self._postpone)

    @staticmethod
    def _how() -> dict[str, Any]:
        return {"raw": True, "metadata": {"image/jpeg": {"width": WIDTH}, RECORD: {}}}

    def _postpone(self, *_: object) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(QUIET_SECONDS, self._update)

    def _update(self) -> None:
        if self._view.comm is not None and (forms := self._forms()) != self._shown:
            self._shown = forms
            self._output.update(forms, **self._how())

    def _forms(self) -> dict[str, Any]:
        forms: dict[str, Any] = {}
        # The view itself shows such an error.
        with suppress(SlangError), self._view._lock:
            if picture := self._still.jpeg(self._view):
                forms["image/jpeg"] = base64.b64encode(picture).decode()
                forms[RECORD] = pack(record(self._view) or {}, [])
        return forms
