"""MFCCs in the place of snips, so that they reach a model by the same path."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict

import numpy as np

from ...features import Frames, Grid, alphabets
from ...features.kernels import filter_in_time
from ...snips import FeatureEncoder, Rows

ENVELOPE = 13
SURROUNDINGS = np.hanning(203)[None, 1:-1].astype(np.float32)
DELTA = np.array([[-2, -1, 0, 1, 2]], np.float32) / 10
TENTH_WEIGHT_DB = 30


class Cepstra(FeatureEncoder):
    """Rows of 20 MFCCs, or if `normalised`, of 13 with their deltas and second deltas."""

    def __init__(self, grid: Grid, normalised: bool) -> None:
        self.grid, self.normalised = grid, normalised
        self.width = 3 * ENVELOPE if normalised else alphabets.CEPSTRA

    @property
    def context(self) -> int:
        return SURROUNDINGS.size // 2 if self.normalised else 0

    def features(self, frames: Frames) -> np.ndarray:
        return _normalised(frames) if self.normalised else alphabets.mfcc(frames)

    def to_arrays(self) -> dict[str, np.ndarray]:
        described = {"grid": asdict(self.grid), "normalised": self.normalised}
        return {"cepstra": np.array(json.dumps(described))}

    @classmethod
    def restored(cls, arrays: Mapping[str, np.ndarray]) -> Cepstra:
        described = json.loads(str(arrays["cepstra"]))
        return cls(Grid(**described["grid"]), described["normalised"])


def is_silent(clip: Rows) -> np.ndarray:
    return clip.levels < clip.encoder.grid.silence


def audible(clip: Rows) -> np.ndarray:
    """A clip's plain MFCCs without its silence, and with the level measured from its loudest."""
    heard = ~is_silent(clip)
    rows = clip.codes[heard if heard.any() else slice(1)].astype(float)
    rows[:, 0] -= rows[:, 0].max()
    return rows


def biased_columns(grid: Grid) -> slice:
    """Those from which the mean of the loud frames nearby is taken. The first holds the gain. In
    speech the others hold the colour of a voice and a microphone; elsewhere, the sound itself."""
    return slice(ENVELOPE if grid.name == "speech" else 1)


def _normalised(frames: Frames) -> np.ndarray:
    cepstra = np.ascontiguousarray(alphabets.mfcc(frames)[:, :ENVELOPE])
    deltas, biased = filter_in_time(cepstra, DELTA), cepstra[:, biased_columns(frames.grid)]
    loudness = np.exp(frames.level * np.float32(np.log(10) / TENTH_WEIGHT_DB))[:, None]
    usual = filter_in_time(biased * loudness, SURROUNDINGS)
    biased -= usual / filter_in_time(loudness, SURROUNDINGS)
    return np.hstack([cepstra, deltas, filter_in_time(deltas, DELTA)])
