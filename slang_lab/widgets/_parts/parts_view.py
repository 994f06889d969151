"""The kernel's side of the parts, which the views for exploring and reviewing are made of."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, ClassVar

import pandas as pd

from ..._base import checks
from ..._base.errors import InputError
from ...annotations import fields
from ...annotations.fields import outside
from ...audio.playback import SLOWDOWN
from ...project import SOURCE_COLUMNS, Project
from ...project.recording import recording_table
from ...snips.codebook import EXEMPLARS
from .._base import linker
from .._base.view import View, answers
from .._selection import selection
from . import montage

MOST_IN_TURN = 48
SHOWN = ["recording", "start", "end", "label", "score", "low", "high", *SOURCE_COLUMNS]


class PartsView(View):
    borrows: ClassVar[tuple[str, ...]] = ("_parts",)
    """The other folders whose style sheets the view needs."""

    def __init__(self, project: Project, **traits: Any) -> None:
        sheets = [(linker.FOLDER / each / "style.css").read_text("utf-8") for each in self.borrows]
        super().__init__(project, _css=linker.style(self.folder) + "".join(sheets), **traits)

    @answers
    def exemplars(self, alphabet: str, snip: int) -> pd.DataFrame:
        return self.project.codebook(alphabet).exemplars(snip, context=montage.CONTEXT_FRAMES)

    @answers
    def snip_sound(
        self, alphabet: str, snips: list[int], rate: int, speed: float | None = None
    ) -> dict[str, Any]:
        """Every exemplar of one snip, or one of each of several."""
        codebook, each = self.project.codebook(alphabet), EXEMPLARS if len(snips) == 1 else 1
        made = montage.in_turn(self.project, codebook, snips[:MOST_IN_TURN], each)
        return self._play_montage(made, rate, speed)

    def _play_montage(
        self, made: montage.Montage, rate: int, speed: float | None
    ) -> dict[str, Any]:
        reply = self.play(made.sound, rate, speed or (1 / SLOWDOWN if self._is_ultrasonic() else 0))
        return reply | {"passage": reply["passage"] | {"snips": made.snips.tolist()}}


def checked(project: Project, spans: pd.DataFrame) -> pd.DataFrame:
    """A table with every field and `path`, numbered from 0, on recordings that are known."""
    selection(project)  # Refuses what is not a project.
    table = fields.checked(fields.as_table(spans))
    table = table.assign(path=outside(table), fingerprint=table.get("fingerprint", ""))
    known = project.durations.index
    strangers = table["recording"][(table["path"] == "") & ~table["recording"].isin(known)]
    if len(strangers):
        raise InputError(
            f"{strangers.iloc[0]!r} is not a recording of this project. Add it, or give its spans "
            "a `path` column."
        )
    return table


def clocks(project: Project, spans: pd.DataFrame) -> pd.Series:
    """When each span starts by its recorder's clock, in seconds, or NaN."""
    started = recording_table(project.all_recordings()).set_index("recording")["started_at"]
    seconds = (started - pd.Timestamp(0)).dt.total_seconds()
    clock = spans["recording"].map(seconds).astype(float) + spans["start"]
    return clock.where(spans["path"] == "")


def offered_labels(
    project: Project, shown: Iterable[str] = (), asked: Iterable[str] = ()
) -> list[str]:
    """What a label box suggests. Unless some are `asked` for, a key is the same in each view."""
    labels = [*asked, *project.annotations.labels_by_age(), *shown]
    return [each for each in dict.fromkeys(labels) if each]


def checked_height(height: int) -> int:
    return checks.whole("height", height, 300, 1600)
