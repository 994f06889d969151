"""Label files for triggered or time-expanded recordings, which other programs play as stored."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..._base.errors import InputError
from ...annotations.fields import EARLY_SECONDS, Where
from ...audio.layout import FileLayout
from ..recording import Recording
from ..retiming import retimed


def on_true_timeline(
    spans: pd.DataFrame, on: list[Recording], file_times: bool | None, where: Where
) -> pd.DataFrame:
    """A label file's spans, which are `on` these recordings."""
    affected = {each.id: each for each in on if each.layout.is_retimed}
    if file_times is False or not affected:
        return spans
    keys, spans = np.array([each.id for each in on]), spans.astype({"start": float, "end": float})
    spans = spans.astype(dict.fromkeys(spans.columns.intersection(["low", "high"]), float))
    for key, recording in affected.items():
        own, layout = spans[keys == key], recording.layout
        if file_times:
            spans.loc[own.index] = retimed(own, layout)
        elif (astray := _astray(own, layout)).any():
            kind = "has pauses left out" if layout.gaps else "is time-expanded"
            raise InputError(
                f"{where(astray.idxmax())}: {recording.name} {kind}, and nothing was recorded at "
                "this time. If the times count through the file as other programs play it, give "
                "file_times=True, and otherwise file_times=False."
            )
    return spans


def _astray(spans: pd.DataFrame, layout: FileLayout) -> pd.Series:
    """The spans that lie on no recorded sound, if all would fit the file as it is stored."""
    stored, rate = layout.stored, layout.sample_rate
    astray = spans["end"] > layout.length / rate + EARLY_SECONDS
    for marker, silent in layout.gaps:
        first = layout.seconds_of(marker)
        astray |= (spans["start"] > first) & (spans["end"] < first + silent / rate)
    return astray & (spans["start"].max() <= stored.length / stored.sample_rate)
