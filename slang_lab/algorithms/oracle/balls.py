"""Cut a stream of spectra into Bregman balls: stretches in which little new information arrives."""

from __future__ import annotations

from typing import NamedTuple

import numba
import numpy as np

from .divergence import as_points, divergence, paired

SMALLEST_RADIUS = 0.01
"""Nats. In sound that never changes, a smaller ball would only follow the noise."""
LARGEST_RADIUS = 0.5  # In sound that never holds still, a larger ball would blur whole notes.
SAMPLED_PAIRS = 5000


class Balls(NamedTuple):
    lengths: np.ndarray
    """In frames."""
    centres: np.ndarray
    information: np.ndarray
    """Bregman information: the mean KL divergence from a ball's frames to its centre, in nats."""


class Segmenter:
    """A frame joins the open ball if it lies within `radius` of its centre, or else opens one.

    The centre is the mean of the frames, which is their centroid under any Bregman divergence.
    A negative radius gives each frame its own ball.
    """

    def __init__(self, radius: float, bands: int) -> None:
        self.radius = float(radius)
        self._open = np.zeros(bands + 2)  # The sums of shares and of negentropy, and the count.

    def push(self, points: np.ndarray) -> Balls:
        """The balls that these frames close."""
        return _described(_advance(points, self.radius, self._open))

    def close(self) -> Balls:
        last, self._open = self._open[None], np.zeros_like(self._open)
        return _described(last[last[:, -1] > 0])


def usual_change(stretches: list[np.ndarray], apart: int) -> float:
    """A radius for this sound: the median divergence between frames `apart` frames apart."""
    step = 1 + sum(map(len, stretches)) // SAMPLED_PAIRS
    changes = np.concatenate(
        [paired(as_points(each[apart::step]), as_points(each[:-apart:step])) for each in stretches]
    )
    changes = changes[changes > 0]  # Digital silence says nothing about the sound.
    return float(
        np.clip(np.median(changes) if len(changes) else 0, SMALLEST_RADIUS, LARGEST_RADIUS)
    )


def _described(sums: np.ndarray) -> Balls:
    means = sums[:, :-1] / sums[:, -1:]
    information = means[:, -1] - (means[:, :-1] * np.log(means[:, :-1])).sum(axis=1)
    return Balls(sums[:, -1].astype(np.int64), as_points(means[:, :-1]), information.clip(0))


@numba.njit(cache=True, nogil=True)
def _advance(points: np.ndarray, radius: float, ball: np.ndarray) -> np.ndarray:
    bands = points.shape[2]
    closed, count = np.empty((len(points), bands + 2)), 0
    centre = np.empty((2, bands), np.float32)
    for point in points:
        if ball[-1]:
            for band in range(bands):
                centre[0, band] = ball[band] / ball[-1]
                centre[1, band] = np.log(centre[0, band])
            if divergence(point, centre, np.inf) > radius:
                for column in range(bands + 2):
                    closed[count, column], ball[column] = ball[column], 0
                count += 1
        for band in range(bands):
            ball[band] += point[0, band]
            ball[-2] += np.float64(point[0, band]) * point[1, band]
        ball[-1] += 1
    return closed[:count]
