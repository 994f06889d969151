"""Read recordings a piece at a time, and describe the sounds in each piece."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.parallel import ordered_map
from ...audio import Source
from ...features import PRESETS, Grid, chunk
from . import segmentation, shapes

PIECE_FRAMES = 1 << 14
MARGIN_FRAMES = 1 << 10
"""Room for the longest sound and its background, so that a piece's edge cuts nothing."""
PROBED_PIECES, PROBED_FRAMES = 24, 1 << 12
"""The sample in which brief sounds are counted."""
BRIEF_FRAMES, BRIEF_SHARE = 7, 0.1
"""Frames come twice as often if over this share of sounds last 56 ms or less."""


class ScanJob(NamedTuple):
    source: int
    first: int


class Sounds(NamedTuple):
    """A row per sound."""

    boxes: np.ndarray
    """Start and end in seconds, then low and high in hertz."""
    shapes: np.ndarray


def unit_grid(sources: Sequence[Source], grid: Grid) -> Grid:
    """The frames to cut on. Those of the general preset would blur the pauses in a trill.

    Where brief sounds are common, as in a finch's song, frames come twice as often.
    """
    if grid.name != PRESETS["general"].name:
        return grid
    usual = replace(grid, window=0.016, hop=0.008, bands=48, knee=1500)

    def lengths(piece: ScanJob) -> np.ndarray:
        power = _power(sources[piece.source], usual, piece.first, piece.first + PROBED_FRAMES)
        return segmentation.clear_lengths(
            segmentation.salience(power, segmentation.background(power))
        )

    probed = shuffled(sources, usual)[:PROBED_PIECES]
    brief = np.concatenate([np.empty(0), *ordered_map(lengths, probed)]) <= BRIEF_FRAMES
    return replace(usual, hop=usual.hop / 2) if brief.sum() > BRIEF_SHARE * len(brief) else usual


def pieces(sources: Sequence[Source], grid: Grid) -> list[ScanJob]:
    return [
        ScanJob(index, first)
        for index, source in enumerate(sources)
        for first in range(0, grid.count(source.length, source.sample_rate), PIECE_FRAMES)
    ]


def shuffled(sources: Sequence[Source], grid: Grid) -> list[ScanJob]:
    every = pieces(sources, grid)
    return [every[each] for each in np.random.default_rng(0).permutation(len(every))]


def _power(source: Source, grid: Grid, first: int, stop: int) -> np.ndarray:
    return np.concatenate([each.mel for each in chunk(source, grid, 0, first, stop)])


def scan(source: Source, grid: Grid, first: int) -> Sounds:
    """The sounds that begin in the piece that starts at frame `first`."""
    origin, stop = max(first - MARGIN_FRAMES, 0), first + PIECE_FRAMES
    power = _power(source, grid, origin, stop + MARGIN_FRAMES)
    steady = segmentation.background(power)
    cuts = segmentation.cut(segmentation.salience(power, steady))
    cuts = cuts[(origin + cuts[:, 0] >= first) & (origin + cuts[:, 0] < stop)]
    patches = shapes.patches(power, steady, cuts)
    bands = shapes.bands(patches, steady[cuts[:, 0]])
    hertz = np.minimum(grid.edges[bands + np.array([0, 2])], source.sample_rate / 2)
    return Sounds(
        np.c_[grid.seconds(origin + cuts), hertz], shapes.shapes(patches, cuts[:, 1] - cuts[:, 0])
    )
