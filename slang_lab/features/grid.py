"""Where frames lie in time and bands in frequency. All time conversions live here."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._base.errors import InputError
from .._base.progress import spoken_duration, spoken_frequency

MEL_KNEE = 700.0
COARSE_BANDS = 8


@dataclass(frozen=True)
class Grid:
    """Frames and bands in seconds and hertz, so that one grid serves every sample rate.

    Audio is analysed at its own rate. Frame `i` is the window that starts at `i * hop`, and it
    stands for the `hop` seconds in the middle of that window.

    Parameters
    ----------
    name : str
        What the grid is called in messages.
    window : float
        The length of a frame's window, in seconds.
    hop : float
        Seconds from one frame to the next, at most `window`.
    low, high : float
        The ends of the band, in hertz.
    bands : int
        How many bands lie between them: a multiple of 8 from 16 to 256.
    knee : float, default 700
        Bands are evenly spaced below this many hertz, and widen above it. 700 is the mel scale.
    silence : float, default -110
        A frame below this level, in dB of full scale, is silence.

    Examples
    --------
    >>> grid = sl.features.Grid("frogs", window=0.04, hop=0.01, low=200, high=4000, bands=32)
    >>> grid.frequencies
    >>> sl.features.extract(project.sound("dawn.wav", 0, 1), preset=grid)
    """

    name: str
    window: float
    hop: float
    low: float
    high: float
    bands: int
    knee: float = MEL_KNEE
    silence: float = -110.0

    def __post_init__(self) -> None:
        if not (0 < self.hop <= self.window < math.inf and 0 <= self.low < self.high < math.inf):
            raise InputError(
                f"A grid needs 0 < hop <= window and 0 <= low < high, not a hop of {self.hop:g} s, "
                f"a window of {self.window:g} s and {self.low:g} to {self.high:g} Hz."
            )
        if self.bands % COARSE_BANDS or not 16 <= self.bands <= 256:
            raise InputError(f"bands must be a multiple of 8 from 16 to 256, not {self.bands}.")

    def __str__(self) -> str:
        return (
            f"{spoken_frequency(self.low)} to {spoken_frequency(self.high)}, "
            f"a frame every {spoken_duration(self.hop)}"
        )

    @property
    def edges(self) -> np.ndarray:
        """Hertz, shape (bands + 2,): band `b` rises from edge `b` and falls to edge `b + 2`."""
        return np.geomspace(self.low + self.knee, self.high + self.knee, self.bands + 2) - self.knee

    @property
    def frequencies(self) -> np.ndarray:
        """The centre of each band, in hertz."""
        return self.edges[1:-1]

    def width(self, sample_rate: int) -> int:
        """Samples in a window."""
        return max(round(self.window * sample_rate), 2)

    def first_sample(self, frames: ArrayLike, sample_rate: int) -> np.ndarray:
        """Where the windows of `frames` start."""
        return np.floor(np.asarray(frames) * (self.hop * sample_rate) + 0.5).astype(np.int64)

    def whole_frames(self, samples: int, sample_rate: int) -> int:
        """How many windows fit in `samples`."""
        latest, hop = samples - self.width(sample_rate), self.hop * sample_rate
        count = max(int((latest + 0.5) / hop) + 2, 0)
        while count and (count - 1) * hop + 0.5 >= latest + 1:  # As `first_sample` rounds.
            count -= 1
        return count

    def count(self, samples: int, sample_rate: int) -> int:
        """Frames in a recording. One that is shorter than a window still gets a frame."""
        return max(self.whole_frames(samples, sample_rate), min(samples, 1))

    def seconds(self, frames: ArrayLike) -> np.ndarray:
        """When `frames` begin. Frames `a` up to `b` last from `seconds(a)` to `seconds(b)`."""
        return np.asarray(frames) * self.hop + (self.window - self.hop) / 2

    def frame_at(self, seconds: ArrayLike) -> np.ndarray:
        """The frame boundary nearest to `seconds`: the inverse of `seconds`, never below 0."""
        frames = (np.asarray(seconds) - (self.window - self.hop) / 2) / self.hop
        return np.maximum(np.rint(frames), 0).astype(np.int64)


PRESETS = {
    grid.name: grid
    for grid in (
        Grid("general", window=2048 / 48_000, hop=1024 / 48_000, low=30, high=11_000, bands=64),
        Grid("birdsong", window=512 / 48_000, hop=0.004, low=400, high=11_000, bands=48, knee=3000),
        Grid("speech", window=0.025, hop=0.010, low=60, high=8_000, bands=40),
        Grid("bats", window=0.001, hop=0.0005, low=12_000, high=125_000, bands=48, knee=40_000),
    )
}
