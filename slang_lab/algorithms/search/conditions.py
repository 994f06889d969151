"""Where sound is loud, tonal or within limits, judged from its snips and their levels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ... import spans
from ...annotations import qualities
from ...snips import SILENCE, Snips
from ...spans.frames import from_frames
from ...spans.intervals import cut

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
    runs = [cut(each, 0, gap=BRIDGED_FRAMES, shortest=FEWEST_FRAMES) for each in held]
    return as_spans(searched, runs)


def as_spans(corpus: Sequence[Snips], frames: Sequence[np.ndarray], **more: object) -> pd.DataFrame:
    """Spans from rows of (first frame, stop frame) in each of `corpus`."""
    if not corpus:
        return spans.table(**more)  # type: ignore[arg-type]
    edges = [rows + each.first for each, rows in zip(corpus, frames, strict=True)]
    return from_frames(corpus[0].snipper.grid, [each.recording for each in corpus], edges, **more)
