"""The snips of given spans. Each span gets at least one frame."""

from __future__ import annotations

import numpy as np

from ...audio import Source
from ...snips import Snips
from ...snips.encoder import Encoder, R
from ...spans.checks import check_starts
from ...spans.frames import to_frames
from ...spans.intervals import pauses

BRIDGED_FRAMES = 512
"""Snipping a gap up to this long is quicker than opening the file again."""


def span_snips(encoder: Encoder[R], source: Source, recording: str, times: np.ndarray) -> list[R]:
    """For each row of start and end, the same snips as a pass over all of `source` gives."""
    check_starts(times[:, 0], recording, source.duration)
    frames = to_frames(encoder.grid, times, encoder.grid.count(source.length, source.sample_rate))
    order = np.argsort(frames[:, 0])
    stretches = np.split(order, np.flatnonzero(pauses(frames[order]) > BRIDGED_FRAMES)[1:])
    clips: dict[int, R] = {}
    for rows in stretches if source.splittable else [order]:
        first = int(frames[rows, 0].min()) if source.splittable else 0
        blocks = encoder.blocks(source, first, int(frames[rows, 1].max()))
        stretch = encoder.join(blocks, recording=recording)
        clips |= {row: stretch.part(*frames[row] - stretch.first) for row in rows}
    return [clips[row] for row in range(len(times))]


def cropped(whole: Snips, duration: float, times: np.ndarray) -> list[Snips]:
    """As `span_snips`, from a recording that is snipped already."""
    check_starts(times[:, 0], whole.recording, duration)
    return [whole.part(*frames) for frames in to_frames(whole.encoder.grid, times, len(whole))]
