"""Where sound is loud, tonal or within limits, judged from its snips and their levels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ... import spans
from ...annotations import qualities
from ...snips import SILENCE, Snips
from ...snips.runs import true_runs

Limits = tuple[float, float]

BRIDGED_FRAMES = 4
FEWEST_FRAMES = 3


def stretches(
    corpus: Sequence[Snips],
    searched: Sequence[Snips],
    *,
    loud: bool | None = None,
    tonal: bool | None = None,
    level: Limits | None = None,
    frequency: Limits | None = None,
) -> pd.DataFrame:
    """Where the conditions hold in `searched`, short breaks aside. `corpus` sets what is loud."""
    if not searched:
        return spans.table()
    codebook = corpus[0].snipper.codebook()
    levels = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(float)
    by_level, by_snip = np.ones(len(levels), bool), np.ones(len(codebook), bool)
    if loud is not None:
        _, least = qualities.quiet_and_loud([each.levels for each in corpus], codebook.grid.silence)
        by_level &= (levels >= least) == loud
    if level is not None:
        by_level &= (level[0] <= levels) & (levels <= level[1])
    if tonal is not None:
        by_snip &= qualities.is_tonal(codebook.spectrum) == tonal
    if frequency is not None:
        hertz = qualities.main_frequency(
            codebook.spectrum, codebook.count, codebook.grid.frequencies
        )
        by_snip &= (frequency[0] <= hertz) & (hertz <= frequency[1])
    by_snip[SILENCE] = tonal is None and frequency is None
    held = (by_level.take(each.levels.view(np.uint16)) & by_snip.take(each[0]) for each in searched)
    return as_spans(searched, [_lasting(each) for each in held])


def as_spans(corpus: Sequence[Snips], frames: Sequence[np.ndarray], **more: object) -> pd.DataFrame:
    """Spans from rows of (first frame, stop frame) in each of `corpus`."""
    if not corpus:
        return spans.table(**more)  # type: ignore[arg-type]
    names = np.repeat(np.array([each.recording for each in corpus], object), list(map(len, frames)))
    edges = np.concatenate([rows + each.first for each, rows in zip(corpus, frames, strict=True)])
    return spans.table(names, *corpus[0].snipper.grid.seconds(edges).T, **more)  # type: ignore[arg-type]


def _lasting(holds: np.ndarray) -> np.ndarray:
    edges = true_runs(holds).ravel()
    kept = np.ones(len(edges), bool)
    kept[1:-1] = np.repeat(edges[2::2] - edges[1:-1:2] > BRIDGED_FRAMES, 2)
    rows = edges[kept].reshape(-1, 2)
    return rows[rows[:, 1] - rows[:, 0] >= FEWEST_FRAMES]
