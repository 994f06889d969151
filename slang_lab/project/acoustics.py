"""Measurements of spans, from the audio that they lie on."""

from __future__ import annotations

from collections import defaultdict
from functools import partial

import numpy as np
import pandas as pd

from .._base.errors import AudioError
from .._base.parallel import Client, map_with_progress
from ..algorithms.measurements import COLUMNS, measure_boxes
from ..audio import AudioFile
from ..features import Grid
from ..spans.checks import check_starts
from .missing import warn_of_missing
from .span_audio import Recordings, SpanSource, audio_of

SPANS_PER_TASK = 512


def measurements(
    within: Recordings, spans: pd.DataFrame, grid: Grid, client: Client | None = None
) -> pd.DataFrame:
    """A row for each of the checked `spans`. Missing audio gives empty ones, and a warning."""
    boxes = spans.reindex(columns=["start", "end", "low", "high"]).to_numpy(float, na_value=np.nan)
    sources, rows_of = SpanSource.of_each(spans), defaultdict(list)
    for row in np.argsort(boxes[:, 0], stable=True).tolist():
        rows_of[sources[row]].append(row)
    values, lost = np.full((len(spans), len(COLUMNS)), np.nan), {}
    tasks: list[tuple[str, AudioFile, list[int]]] = []
    for source, rows in rows_of.items():
        try:
            audio = audio_of(source, within)
        except AudioError as error:
            lost[source.recording] = error.reason
            continue
        check_starts(boxes[rows, 0], source.recording, audio.duration)
        size = SPANS_PER_TASK
        tasks += [
            (source.recording, audio, rows[at : at + size]) for at in range(0, len(rows), size)
        ]

    parts = [(audio, boxes[rows]) for _, audio, rows in tasks]
    results = map_with_progress("Measuring", partial(_measure, grid), parts, client)
    for (name, _, rows), result in zip(tasks, results, strict=True):
        if isinstance(result, AudioError):
            lost[name] = result.reason
        else:
            values[rows] = result
    warn_of_missing(dict(sorted(lost.items())))
    return pd.DataFrame(values, spans.index, list(COLUMNS))


def _measure(grid: Grid, part: tuple[AudioFile, np.ndarray]) -> np.ndarray | AudioError:
    try:
        return measure_boxes(*part, grid)
    except AudioError as error:
        return error
