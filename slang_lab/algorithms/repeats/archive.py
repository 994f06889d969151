"""Many recordings on one line of frames, and their repeats as spans."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from ... import spans
from ..._base.errors import AudioError, InputError
from ...audio import Sound
from .groups import groups
from .index import Index
from .landmarks import FINGERPRINT, FRAME_SECONDS, LANDMARK, RATE, WINDOW
from .matching import LONGEST_PAUSE, Landmarks
from .occurrences import HIT, LEAST_TO_RECOGNISE, occurrences

SPACING = LONGEST_PAUSE + 100  # No pair, match or pause reaches from one recording into the next.
LONGEST_HOURS = 4000  # Frames and offsets are 32-bit integers.
REACH = WINDOW / RATE / 2


def check_size(durations: Sequence[float]) -> None:
    hours = (sum(durations) + len(durations) * SPACING * FRAME_SECONDS) / 3600
    if hours > LONGEST_HOURS:
        raise InputError(
            f"Repeats are found in up to {LONGEST_HOURS:,} hours, counting half a minute extra for "
            f"each recording, not {hours:,.0f}. Split the audio between projects."
        )


def clip_landmarks(clip: Sound) -> Landmarks:
    """A query from outside the archive."""
    # A clip may be all signal. With silence around it, none of it counts as steady.
    padded = np.pad(clip.samples, FINGERPRINT.margin * clip.sample_rate)
    return _recognisable(Landmarks.of(FINGERPRINT.of(Sound(padded, clip.sample_rate))))


def _recognisable(query: Landmarks) -> Landmarks:
    if len(query.frames) < LEAST_TO_RECOGNISE:
        raise InputError(
            "The query has too few onsets below 7 kHz to be recognised: it is too short, "
            "silent or steady. `sl.find.similar` finds sounds of the same kind."
        )
    return query


def indexed(recordings: Iterable[tuple[str, float, np.ndarray]]) -> dict[str, np.ndarray]:
    """The arrays of an `Archive` of each recording's name, duration and landmarks."""
    names, durations, origins, parts = [], [], [SPACING], [np.empty(0, LANDMARK)]
    for name, duration, rows in recordings:
        names.append(name)
        durations.append(duration)
        parts.append(rows.copy())
        parts[-1]["frame"] += origins[-1]
        origins.append(origins[-1] + math.ceil(duration / FRAME_SECONDS) + SPACING)
    marks = Landmarks.of(np.concatenate(parts))
    parts.clear()
    index = Index(marks)
    return marks._asdict() | {
        "bounds": index.bounds,
        "postings": index.postings,
        "names": np.array(names, str),
        "durations": np.array(durations, float),
        "origins": np.array(origins[:-1], int),
    }


class Archive:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        """`arrays` are what `indexed` gave, and may be mapped from files."""
        self._names: list[str] = arrays["names"].tolist()
        self._durations, self._origins = arrays["durations"], arrays["origins"]
        self._marks = Landmarks(*(arrays[name] for name in Landmarks._fields))
        self._index = Index(self._marks, (arrays["bounds"], arrays["postings"]))

    def repeats(self) -> pd.DataFrame:
        """Every occurrence of each sound that recurs, the most frequent sound first."""
        found = sorted(groups(self._index), key=len, reverse=True)
        labels = [f"repeat {number + 1}" for number in range(len(found))]
        hits = np.concatenate([np.empty(0, HIT), *found])
        return self._spans(hits, np.repeat(labels, [len(each) for each in found]))

    def like_span(self, name: str, start: float, end: float) -> pd.DataFrame:
        if name not in self._names:
            raise AudioError(name, "it cannot be read, and has no stored fingerprint")
        at = self._names.index(name)
        seconds = np.clip([start, end], 0, self._durations[at])
        first, last = self._origins[at] + np.rint(seconds / FRAME_SECONDS).astype(int)
        return self.like(_recognisable(self._marks.between(first, last)))

    def like(self, query: Landmarks) -> pd.DataFrame:
        return self._spans(occurrences(self._index, query), "repeat")

    def _spans(self, hits: np.ndarray, labels: str | np.ndarray) -> pd.DataFrame:
        at = self._origins.searchsorted((hits["first"] + hits["last"]) // 2 + SPACING // 2) - 1
        start, end = (
            (hits[edge] - self._origins[at]) * FRAME_SECONDS for edge in ("first", "last")
        )
        return spans.table(
            [self._names[each] for each in at],
            np.maximum(start - REACH, 0).round(3),
            np.minimum((end + REACH).round(3), self._durations[at]),
            labels,
            hits["score"],
        )
