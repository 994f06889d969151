"""Who is who, from one stretch of talk and one recording to the next."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from ...features import gaussians

FLOOR = 0.1
"""Added to each variance, so that a short sample still gives a distance."""
SAME, PERHAPS = 0.065, 0.13
"""The largest `distance` at which a voice gets a name, and at which it only resembles it. A wrong
name is worse than none."""
LEAD = 1.25  # Any other name must be this much further.
SAME_IN_TURN, CHANCE_FRAMES = 0.25, 12
"""A single turn strays further from its voice, and one of so many frames by 1 more."""
REMEMBERED = 50
"""So many unnamed voices are kept, the last heard, so that time is linear."""
SAMPLES_PER_NAME = 8
"""The recordings in which a name keeps a sample of its own."""
FEWEST_FRAMES = 50
"""Less than this is too little to know a voice by."""
UNKNOWN = "unknown speaker"


class Verdict(NamedTuple):
    label: str
    score: float = np.nan
    resembles: str | None = None
    """A name for which the evidence is too weak."""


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
        self, recording: str, voices: Sequence[tuple[np.ndarray, Collection[str]]]
    ) -> list[Verdict]:
        """For each voice of a stretch, which comes with names it has not."""
        self._heard = dict(list(self._heard.items())[-REMEMBERED:])
        verdicts, links = [], self._links(recording, [voice for voice, _ in voices])
        for (voice, denied), link in zip(voices, links, strict=True):
            name, far, is_clear = self._nearest(voice, denied)
            if far < SAME and is_clear:
                verdicts.append(Verdict(name, 1 - far / SAME / 2))
            else:
                label = self._unnamed(voice, recording, link)
                verdicts.append(Verdict(label, resembles=name if far < PERHAPS else None))
        return verdicts

    def bears_out(self, name: str, turn: np.ndarray) -> bool:
        """Whether a turn sounds like the name that its voice got. People who cut in do not."""
        far = distance(turn, [sample for each, sample in self._samples if each == name]).min()
        return bool(turn[0, 0] >= CHANCE_FRAMES and far < SAME_IN_TURN + CHANCE_FRAMES / turn[0, 0])

    def _nearest(self, voice: np.ndarray, denied: Collection[str]) -> tuple[str, float, bool]:
        """A name, its distance, and whether all the others are clearly further."""
        if not (allowed := [each for each in self._samples if each[0] not in denied]):
            return UNKNOWN, np.inf, False
        names, samples = zip(*allowed, strict=True)
        far = distance(voice, samples)
        name = names[far.argmin()]
        return name, far.min(), bool((far[np.array(names) != name] > LEAD * far.min()).all())

    def _links(self, recording: str, voices: list[np.ndarray]) -> list[str | None]:
        """The label under which each voice was heard before, if it was."""
        if not self._heard:
            return [None] * len(voices)
        heard, places = zip(*self._heard.values(), strict=True)
        far = np.array([distance(each, heard) for each in voices])
        frames = np.minimum.outer([each[0, 0] for each in voices], [each[0, 0] for each in heard])
        # Within a recording the room is the same, and a wrong number costs little. But of voices
        # that were just told apart, only the nearest can be the one that was heard.
        limits = np.where(np.array(places) == recording, PERHAPS + CHANCE_FRAMES / frames, SAME)
        far /= np.where(far == far.min(axis=0), limits, SAME / 2)
        return [list(self._heard)[row.argmin()] if row.min() < 1 else None for row in far]

    def _unnamed(self, voice: np.ndarray, recording: str, label: str | None) -> str:
        if label:
            voice = voice + self._heard.pop(label)[0]
        elif voice[0, 0] < FEWEST_FRAMES:
            return UNKNOWN
        else:
            label = next(self._fresh)
        self._heard[label] = voice, recording
        return label
