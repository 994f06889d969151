"""Lift one sound out of a spectrogram from a few strokes on it, as SIOX lifts an object.

Pictures have shape (rows, columns), with the highest frequency first. Places in them are
(across, down), each from 0 to 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.cluster.vq import kmeans, vq

from ...audio import Sound
from ...features.stft import Stft, hann

STANDS_OUT = 6.0  # Decibels above the floor.
SLOPPY = 12.0  # Paint this many decibels below a neighbour has missed what it aimed at.
DEPTH = 70.0  # Decibels below the loudest, where everything counts as floor.
STROKE_SIGNATURES, FLOOR_SIGNATURES = 8, 24
"""The colours that stand for one stroke, and for the floor, which varies more."""
CLUSTERED = 1500
"""Pixels are sampled down to this many before k-means, so that a stroke answers at once."""
SPECK = 40  # Pixels.


class Stroke(NamedTuple):
    points: Sequence[Sequence[float]]
    foreground: bool
    radius: float
    """In rows."""


class Canvas:
    def __init__(self, levels: np.ndarray) -> None:
        """`levels` are in decibels."""
        self.shape = rows, columns = levels.shape
        power = 10 ** (np.maximum(levels - levels.max(), -DEPTH) / 10)
        level, along, across = (
            10 * np.log10(ndimage.gaussian_filter(power, spread))
            for spread in (1, (0.5, 4), (4, 0.5))
        )
        # The median across rows keeps a steady tone from being its own floor.
        floor = ndimage.median_filter(np.quantile(level, 0.25, axis=1), rows // 8, mode="nearest")
        self.rise = level - floor[:, None]
        down, right = np.indices(self.shape)
        parts = [
            np.minimum(self.rise, 3 * STANDS_OUT) / 3,
            level / 10,
            (along - across) / 1.5,  # Is it a tone or a click?
            down * (8 / rows),
            right * (2 / columns),
        ]
        self._colours = np.stack(parts, axis=-1, dtype=np.float32)
        self._floor = self._signature(self.rise < STANDS_OUT / 2, FLOOR_SIGNATURES)

    def mask(self, strokes: Sequence[Stroke], region: Sequence[float] = (0, 0, 1, 1)) -> np.ndarray:
        """Where the sound is. Later paint covers earlier, and all outside `region`, which is
        (left, top, right, bottom), is background."""
        paint = np.full(self.shape, -1)
        for at, stroke in enumerate(strokes):
            paint[self._covered(stroke)] = at
        sure = np.zeros((2, *self.shape), bool)
        signatures: list[list[np.ndarray]] = [[self._floor], []]
        for at, stroke in enumerate(strokes):
            if (own := paint == at).any():
                own = self._aimed_at(own, stroke.radius) if stroke.foreground else own
                sure[int(stroke.foreground)] |= own
                signatures[stroke.foreground].append(self._signature(own, STROKE_SIGNATURES))
        left, top, right, bottom = np.rint(np.multiply(region, self.shape[::-1] * 2)).astype(int)
        allowed = np.zeros(self.shape, bool)
        allowed[top:bottom, left:right] = ~sure[0, top:bottom, left:right]
        if not sure[1].any():
            return sure[1]
        background, foreground = map(np.concatenate, signatures)
        nearest, _ = vq(self._colours[allowed], np.r_[foreground, background])
        mask = sure[1].copy()
        mask[allowed] |= nearest < len(foreground)
        return _cleaned(mask & allowed, self.rise > STANDS_OUT, *sure) & allowed

    def _covered(self, stroke: Stroke) -> np.ndarray:
        points = np.multiply(stroke.points, self.shape[::-1]) - 0.5
        travelled = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
        steps = np.linspace(0, travelled[-1], int(travelled[-1]) + 2)
        x, y = (np.rint(np.interp(steps, travelled, each)).astype(int) for each in points.T)
        reach = int(stroke.radius)
        down, right = np.nonzero(np.hypot(*np.indices((2 * reach + 1,) * 2) - reach) <= reach)
        covered = np.zeros(self.shape, bool)
        covered[
            np.clip(y[:, None] + down - reach, 0, self.shape[0] - 1),
            np.clip(x[:, None] + right - reach, 0, self.shape[1] - 1),
        ] = True
        return covered

    def _aimed_at(self, painted: np.ndarray, radius: float) -> np.ndarray:
        """A brush is wider than a whistle, so only what stands out under it is the sound."""
        rise = np.where(painted, self.rise, -np.inf)
        nearby = ndimage.maximum_filter(rise, 2 * int(radius) + 1)
        least = min(STANDS_OUT, np.quantile(rise[painted], 0.9))
        return rise >= np.maximum(nearby - SLOPPY, least)

    def _signature(self, pixels: np.ndarray, size: int) -> np.ndarray:
        """A few colours that stand for all of these pixels."""
        colours = self._colours[pixels]
        colours = colours[:: len(colours) // CLUSTERED + 1]
        seeds = colours[np.unique(np.linspace(0, len(colours) - 1, size).astype(int))]
        return kmeans(colours, seeds, thresh=1e-2)[0] if len(colours) > size else colours


def _cleaned(
    mask: np.ndarray, loud: np.ndarray, background: np.ndarray, foreground: np.ndarray
) -> np.ndarray:
    """Close holes, drop specks and the sounds that only background paint touches, and widen."""
    mask = ndimage.grey_closing(mask, 3) & ~background
    refused = _joined(mask | loud, background) & ~_joined(mask | loud, foreground)
    large = _joined(mask, mask, SPECK)
    return ndimage.maximum_filter(_joined(mask, foreground) | (large & ~refused), 3)


def _joined(area: np.ndarray, marks: np.ndarray, least: int = 1) -> np.ndarray:
    """The connected pieces of `area` that hold at least so many of `marks`."""
    pieces, count = ndimage.label(area, np.ones((3, 3)))
    return (np.bincount(pieces[marks & area], minlength=count + 1) >= least)[pieces]


def filtered(sound: Sound, gains: np.ndarray, band: Sequence[float], window: int) -> Sound:
    """`sound` through a picture of gains that spans `band`, with softened edges."""
    rate, hop = sound.sample_rate, -(-window // 4)
    stft = Stft(hann(window), hop, window // 2 + 2 * hop)
    spectra = stft(sound.samples)
    hertz, seconds = np.fft.rfftfreq(window, 1 / rate), (np.arange(len(spectra)) - 2) * (hop / rate)
    (low, high), (rows, columns) = band, gains.shape
    down = ((high - hertz) / (high - low) * rows).clip(0, rows - 1)
    right = (seconds / sound.duration * columns).clip(0, columns - 1)
    soft = ndimage.gaussian_filter(gains.astype(np.float32), 0.8)
    spread = soft[np.ix_(down.astype(int), right.astype(int))]
    spread[(hertz < low) | (hertz > high)] = 0
    return Sound(stft.inverse(spectra * spread.T, sound.length), rate)
