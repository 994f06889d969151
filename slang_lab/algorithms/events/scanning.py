"""Read recordings a piece at a time, and cut the events of each piece."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.parallel import Client, in_groups, map_with_progress, ordered_map
from ...audio import Source
from ...features import Grid
from ...features.frames import filter_bank
from .background import background
from .cutting import Cuts, cut
from .scales import finer, scale_of

PIECE_FRAMES = 1 << 14
MARGIN_FRAMES = 1 << 10
"""Room for the longest sound and its background, so that a piece's edge cuts nothing."""
AT_ONCE = 1 << 11  # Frames whose samples are read together.
PROBED_PIECES, PROBED_FRAMES = 24, 1 << 12
"""The sample in which brief sounds are counted."""
BRIEF_FRAMES, BRIEF_SHARE, CLEAR_DB = 7, 0.1, 30.0
"""Frames come twice as often if over this share of the clear sounds last 56 ms or less."""
CLICK_FRAMES = 3  # Briefer sounds do not count there, since finer frames would show nothing more.


class ScanTask(NamedTuple):
    source: int
    first: int


class Events(NamedTuple):
    """The events that begin in a piece, and the frames that they were cut from."""

    boxes: np.ndarray
    """Start and end in seconds, then low and high in hertz."""
    cuts: Cuts
    power: np.ndarray
    steady: np.ndarray


def event_grid(sources: Sequence[Source], grid: Grid) -> Grid:
    """The frames to cut on. Where brief sounds are common, as in a finch's song, there are more."""
    usual = finer(grid)
    if grid.name != "general":
        return usual

    def lengths(piece: ScanTask) -> np.ndarray:
        cuts = scan(sources[piece.source], usual, piece.first, PROBED_FRAMES).cuts
        return np.diff(cuts.frames)[cuts.rise > CLEAR_DB, 0]

    probed = shuffled(sources, usual)[:PROBED_PIECES]
    found = np.concatenate([np.empty(0), *ordered_map(lengths, probed)])
    brief = found[found >= CLICK_FRAMES] <= BRIEF_FRAMES
    return replace(usual, hop=usual.hop / 2) if brief.sum() > BRIEF_SHARE * len(brief) else usual


def pieces(sources: Sequence[Source], grid: Grid) -> list[ScanTask]:
    return [
        ScanTask(index, first)
        for index, source in enumerate(sources)
        for first in range(0, grid.count(source.length, source.sample_rate), PIECE_FRAMES)
    ]


def grouped_pieces(sources: Sequence[Source], grid: Grid) -> list[list[ScanTask]]:
    """The tasks for the cores or a cluster. Short recordings go together."""
    frames = [grid.count(each.length, each.sample_rate) for each in sources]
    every = pieces(sources, grid)
    return list(in_groups(every, lambda x: frames[x.source] - x.first, PIECE_FRAMES))


def shuffled(sources: Sequence[Source], grid: Grid) -> list[ScanTask]:
    every = pieces(sources, grid)
    return [every[each] for each in np.random.default_rng(0).permutation(len(every))]


def band_power(source: Source, grid: Grid, first: int, stop: int) -> np.ndarray:
    """Shape (frames, bands). It is all that events need of a frame, and half of the work."""
    rate, width = source.sample_rate, grid.width(source.sample_rate)
    starts = grid.first_sample(np.arange(first, min(stop, grid.count(source.length, rate))), rate)
    bank, groups = filter_bank(grid, rate), np.split(starts, range(AT_ONCE, len(starts), AT_ONCE))
    excerpts = source.excerpts(range(each[0], each[-1] + width) for each in groups)
    padding = np.zeros(max(width - source.length, 0), np.float32)
    return np.concatenate(
        [
            bank.band_power(np.r_[samples, padding] if len(padding) else samples, each - each[0])
            for each, samples in zip(groups, excerpts, strict=True)
        ]
    )


def scan(source: Source, grid: Grid, first: int, count: int | None = None) -> Events:
    """The events that begin in the piece, or the `count` frames, from frame `first`."""
    origin, stop = max(first - MARGIN_FRAMES, 0), first + (count or PIECE_FRAMES)
    power = band_power(source, grid, origin, stop + MARGIN_FRAMES)
    steady = background(power)
    cuts = cut(power, steady, scale_of(grid), grid.hop)
    begins = origin + cuts.frames[:, 0]
    cuts = Cuts(*(each[(first <= begins) & (begins < stop)] for each in cuts))
    seconds = np.minimum(grid.seconds(origin + cuts.frames), source.duration)
    hertz = np.minimum(grid.edges[cuts.bands + np.array([0, 1])], source.sample_rate / 2)
    return Events(np.c_[seconds, hertz], cuts, power, steady)


def find_events(sources: Sequence[Source], grid: Grid, client: Client | None = None) -> np.ndarray:
    """A row per event: which source it is in, its box, and its rise in dB."""
    grid = event_grid(sources, grid)

    def rows(piece: ScanTask) -> np.ndarray:
        events = scan(sources[piece.source], grid, piece.first)
        return np.c_[np.full(len(events.boxes), piece.source), events.boxes, events.cuts.rise]

    def of_group(group: list[ScanTask]) -> np.ndarray:
        return np.concatenate(list(map(rows, group)))

    found = map_with_progress("Finding events", of_group, grouped_pieces(sources, grid), client)
    return np.concatenate([np.empty((0, 6)), *found])
