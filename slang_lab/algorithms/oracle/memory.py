"""Stretches of sound end to end: their frames, and the oracle over their balls."""

from __future__ import annotations

import numpy as np

from ...features import Grid
from .audio_oracle import AudioOracle
from .balls import Segmenter
from .divergence import as_points

BLOCK = 4096


def segmented(shares: np.ndarray, radius: float) -> list[np.ndarray]:
    """The columns of `Balls` for one whole stretch."""
    segmenter = Segmenter(radius, shares.shape[1])
    blocks = (as_points(shares[at : at + BLOCK]) for at in range(0, len(shares), BLOCK))
    balls = [*map(segmenter.push, blocks), segmenter.close()]
    return [np.concatenate(column) for column in zip(*balls, strict=True)]


class Memory:
    """Frames and states are counted through all the stretches. No state lies across two."""

    def __init__(self, grid: Grid, radius: float, threshold: float) -> None:
        self.grid, self.radius = grid, radius
        self.oracle = AudioOracle(threshold, grid.bands)
        self.shares = np.empty((0, grid.bands), np.float32)
        self.information = np.empty(0)
        self.edges = np.zeros(1, np.int64)
        """The frame at which each state begins, and the end of the last."""
        self.bounds = np.zeros(1, np.int64)
        """The same for stretches."""

    def add(self, stretches: list[np.ndarray]) -> None:
        balls = [segmented(each, self.radius) for each in stretches]
        lengths, centres, information = map(np.concatenate, zip(*balls, strict=True))
        self.oracle.push(centres)
        self.shares = np.concatenate([self.shares, *stretches])
        self.information = np.r_[self.information, information]
        self.edges = np.r_[self.edges, self.edges[-1] + lengths.cumsum()]
        self.bounds = np.r_[self.bounds, self.bounds[-1] + np.cumsum(list(map(len, stretches)))]

    @property
    def tolerance(self) -> float:
        """How far a frame may lie from a state that stands for it."""
        return max(self.oracle.threshold, self.radius)

    @property
    def centres(self) -> np.ndarray:
        return self.oracle.points[1:]

    @property
    def states(self) -> np.ndarray:
        """The state of each frame."""
        return np.repeat(np.arange(len(self.oracle)), np.diff(self.edges))

    def stretch(self, frames: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.bounds, frames, "right") - 1
