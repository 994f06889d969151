"""Who is who, from one stretch of talk and one recording to the next."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import count

import numpy as np

from ...features import gaussians

FLOOR = 0.1
"""Added to each variance, so that a short sample still gives a distance."""
SAME = 0.08
"""The largest `distance` between two samples of one voice. A wrong name is worse than none."""
SAME_IN_RECORDING = 0.25
"""Wider, since the room and the microphone are the same and a wrong number costs little."""
REMEMBERED = 50
"""So many unnamed voices are kept, the last heard, so that time is linear."""
SAMPLES_PER_NAME = 8
"""The recordings in which a name keeps a sample of its own."""
FEWEST_FRAMES = 50
"""Less than this is too little to know a voice by."""
UNKNOWN = "unknown speaker"


def distance(one: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """The squared Mahalanobis distance of means under their pooled covariance, for each feature.

    Chance keeps short samples far apart, so they are nobody's rather than anybody's.
    """
    stacked = np.reshape(others, (-1, *one.shape))
    mean, covariance = gaussians.fitted(one, floor=FLOOR)
    means, covariances = gaussians.fitted(stacked, floor=FLOOR)
    share = one[0, 0] / (one[0, 0] + stacked[:, :1, :1])
    gaps = (means - mean)[..., None]
    scaled = np.linalg.solve(share * covariance + (1 - share) * covariances, gaps)
    return (gaps * scaled).mean(axis=(1, 2))


class Roster:
    """Labels voices, given as moments: with a known name, as one heard before, or anew.

    `known` has the moments of each name in each recording where it was given.
    """

    def __init__(self, known: dict[str, list[np.ndarray]], taken: Collection[str]) -> None:
        self._samples = [
            (name, sample)
            for name, samples in known.items()
            # A voice differs from room to room, so its longest samples also stand alone.
            for sample in [
                np.sum(samples, axis=0),
                *sorted(samples, key=lambda each: -each[0, 0])[:SAMPLES_PER_NAME],
            ]
        ]
        self._fresh = (label for n in count(1) if (label := f"speaker {n}") not in taken)
        self._heard: dict[str, tuple[np.ndarray, str]] = {}

    def labels(
        self, recording: str, voices: Iterable[tuple[np.ndarray, Collection[str]]]
    ) -> list[tuple[str, float]]:
        """A label and a score for each voice of a stretch, which comes with names it has not."""
        earlier = dict(list(self._heard.items())[-REMEMBERED:])
        self._heard = dict(earlier)
        return [
            self._named(voice, denied) or (self._unnamed(voice, recording, earlier), np.nan)
            for voice, denied in voices
        ]

    def _named(self, voice: np.ndarray, denied: Collection[str]) -> tuple[str, float] | None:
        allowed = [(name, sample) for name, sample in self._samples if name not in denied]
        far = distance(voice, [sample for _, sample in allowed]) / SAME
        return (allowed[far.argmin()][0], 1 - far.min() / 2) if (far < 1).any() else None

    def _unnamed(
        self, voice: np.ndarray, recording: str, earlier: dict[str, tuple[np.ndarray, str]]
    ) -> str:
        limits = [SAME_IN_RECORDING if last == recording else SAME for _, last in earlier.values()]
        far = distance(voice, [moments for moments, _ in earlier.values()]) / limits
        if (far < 1).any():
            label = list(earlier)[far.argmin()]
            voice = voice + self._heard.pop(label)[0]
        elif voice[0, 0] < FEWEST_FRAMES:
            return UNKNOWN
        else:
            label = next(self._fresh)
        self._heard[label] = voice, recording
        return label
