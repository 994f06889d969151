"""More examples from few: the same sound at another pitch, level and colour."""

from __future__ import annotations

import numba
import numpy as np

from ....snips.staves import Staves

PITCHES = 0.02, 0.14
"""Deviations of the pitch's logarithm. Half the time it is small, since pitch may be the point."""
STRETCH, GAIN = 0.12, 4.0  # Deviations of the tempo's logarithm, and of level and tilt in dB.


def varied(pictures: np.ndarray, staves: Staves, rng: np.random.Generator) -> np.ndarray:
    """Each of `pictures`, which have shape (pictures, rows, bins), varied in its own way."""
    count, hertz = len(pictures), staves.grid.frequencies
    factors = rng.lognormal(0, rng.choice(PITCHES, (count, 1)))
    sources = np.rint(np.interp(hertz * factors, hertz, np.arange(len(hertz)))).astype(np.uint64)
    level, tilt = rng.normal(0, GAIN, (2, count, 1))
    return _varied(pictures, sources, (level + tilt * np.linspace(-1, 1, len(hertz))).astype("f4"))


def surge(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """The picture of a background that grows louder, as when rain sets in. It is no event."""
    rows, bins = shape
    colour = rng.uniform(4, 30) * (1 + rng.normal(0, 0.3) * np.linspace(-1, 1, bins))
    picture = (colour + rng.normal(0, 2.5, shape)).clip(0).astype(np.float32)
    picture[: max(rng.integers(-rows // 2, rows // 2), 0)] = 0
    return picture


@numba.njit(cache=True, nogil=True, fastmath=True)
def _varied(pictures: np.ndarray, sources: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The gain spares the background's flicker, which does not grow with the sound."""
    out = np.empty_like(pictures)
    for at in range(len(pictures)):
        bins, gain = sources[at], gains[at]
        for row in range(pictures.shape[1]):
            source, target = pictures[at, row], out[at, row]
            for i in range(len(target)):
                target[i] = source[bins[i]]
            for i in range(len(target)):
                share = min(target[i] * np.float32(1 / 6), np.float32(1))
                target[i] = max(target[i] + gain[i] * share, np.float32(0))
    return out
