"""Read recordings a piece at a time, and describe the sounds in each piece."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..audio import Source
from ..features import PRESETS, Grid, chunk
from . import cutting, shapes

PIECE_FRAMES = 1 << 14
MARGIN_FRAMES = 1 << 10
"""Room for the longest sound and its background, so that a piece's edge cuts nothing."""


class Piece(NamedTuple):
    source: int
    first: int


class Sounds(NamedTuple):
    """A row per sound."""

    boxes: np.ndarray
    """Start and end in seconds, then low and high in hertz."""
    shapes: np.ndarray


def unit_grid(grid: Grid) -> Grid:
    """The frames to cut on. Those of the general preset would blur the pauses in a trill."""
    if grid.name != PRESETS["general"].name:
        return grid
    return replace(grid, window=0.016, hop=0.008, bands=48, knee=1500)


def pieces(sources: Sequence[Source], grid: Grid) -> list[Piece]:
    return [
        Piece(index, first)
        for index, source in enumerate(sources)
        for first in range(0, grid.count(source.length, source.sample_rate), PIECE_FRAMES)
    ]


def scan(source: Source, grid: Grid, first: int) -> Sounds:
    """The sounds that begin in the piece that starts at frame `first`."""
    origin, stop = max(first - MARGIN_FRAMES, 0), first + PIECE_FRAMES
    blocks = chunk(source, grid, 0, origin, stop + MARGIN_FRAMES)
    power = np.concatenate([each.mel for each in blocks])
    steady = cutting.background(power)
    cuts = cutting.cut(cutting.salience(power, steady))
    cuts = cuts[(origin + cuts[:, 0] >= first) & (origin + cuts[:, 0] < stop)]
    patches = shapes.patches(power, steady, cuts)
    hertz = np.minimum(grid.edges[shapes.bands(patches) + np.array([0, 2])], source.sample_rate / 2)
    return Sounds(
        np.c_[grid.seconds(origin + cuts), hertz], shapes.shapes(patches, cuts[:, 1] - cuts[:, 0])
    )
