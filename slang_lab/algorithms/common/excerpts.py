"""The snips of given spans. Each span gets at least one frame."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._base.errors import InputError
from ...audio import Source
from ...snips import Snipper, Snips

BRIDGED_FRAMES = 512
"""Snipping a gap up to this long is quicker than opening the file again."""


def span_snips(snipper: Snipper, source: Source, recording: str, times: np.ndarray) -> list[Snips]:
    """For each row of start and end, the same snips as a pass over all of `source` gives."""
    _check_inside(times, recording, source.duration)
    frames = _frames(snipper, times, snipper.grid.count(source.length, source.sample_rate))
    order = np.argsort(frames[:, 0])
    gaps = frames[order[1:], 0] - np.maximum.accumulate(frames[order, 1])[:-1]
    stretches = np.split(order, np.flatnonzero(gaps > BRIDGED_FRAMES) + 1)
    clips: dict[int, Snips] = {}
    for rows in stretches if source.splittable else [order]:
        first = int(frames[rows, 0].min()) if source.splittable else 0
        blocks = snipper.blocks(source, first, int(frames[rows, 1].max()))
        stretch = snipper.join(blocks, recording=recording)
        clips |= {row: _part(stretch, *frames[row]) for row in rows}
    return [clips[row] for row in range(len(times))]


def cropped(whole: Snips, duration: float, times: np.ndarray) -> list[Snips]:
    """As `span_snips`, from a recording that is snipped already."""
    _check_inside(times, whole.recording, duration)
    return [_part(whole, *frames) for frames in _frames(whole.snipper, times, len(whole))]


def _check_inside(times: np.ndarray, recording: str, duration: float) -> None:
    if (latest := times[:, 0].max()) > duration:
        raise InputError(f"A span starts at {latest:g} s, but {recording} lasts {duration:g} s.")


def _frames(snipper: Snipper, times: np.ndarray, count: int) -> np.ndarray:
    first, stop = snipper.grid.frame_at(times).T
    first = np.minimum(first, count - 1)
    return np.column_stack([first, np.clip(stop, first + 1, count)])


def _part(snips: Snips, first: int, stop: int) -> Snips:
    rows = slice(first - snips.first, stop - snips.first)
    return replace(snips, codes=snips.codes[rows], levels=snips.levels[rows], first=int(first))
