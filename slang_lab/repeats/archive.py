"""Many recordings on one line of frames, and their repeats as spans."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .. import spans
from ..audio import Sound
from .groups import HIT, groups, occurrences
from .index import CROWD_FRAMES, Index, Marks
from .landmarks import FINGERPRINT, FRAME_SECONDS, LANDMARK, RATE, WINDOW

SPACING = 2 * CROWD_FRAMES  # No pair, vote or match reaches from one recording into the next.
LONGEST_HOURS = 4000  # Frames and offsets are 32-bit integers.
REACH = WINDOW / RATE / 2


class Archive:
    def __init__(self, recordings: Iterable[tuple[str, float, np.ndarray]]) -> None:
        """Index each recording's name, duration and landmarks."""
        names, durations, origins, parts = [], [], [SPACING], [np.empty(0, LANDMARK)]
        for name, duration, rows in recordings:
            names.append(name)
            durations.append(duration)
            parts.append(rows.copy())
            parts[-1]["frame"] += origins[-1]
            origins.append(origins[-1] + math.ceil(duration / FRAME_SECONDS) + SPACING)
        self._names, self._durations = names, np.array(durations)
        self._origins = np.array(origins[:-1], int)
        marks = Marks.of(np.concatenate(parts))
        del parts
        self._index = Index(marks)

    def repeats(self) -> pd.DataFrame:
        """Every occurrence of each sound that recurs, the most frequent sound first."""
        found = [np.sort(hits, order="first") for hits in groups(self._index)]
        found.sort(key=lambda hits: (-len(hits), hits["first"][0]))
        labels = [f"repeat {number + 1}" for number in range(len(found))]
        hits = np.concatenate([np.empty(0, HIT), *found])
        return self._spans(hits, np.repeat(labels, [len(each) for each in found]))

    def like_span(self, name: str, start: float, end: float) -> pd.DataFrame:
        at = self._names.index(name)
        seconds = np.clip([start, end], 0, self._durations[at])
        first, last = self._origins[at] + np.rint(seconds / FRAME_SECONDS).astype(int)
        return self._spans(
            occurrences(self._index, self._index.marks.between(first, last)), "repeat"
        )

    def like_clip(self, clip: Sound) -> pd.DataFrame:
        # A clip may be all signal. With silence around it, none of it counts as steady.
        padded = np.pad(clip.samples, FINGERPRINT.margin * clip.sample_rate)
        marks = Marks.of(FINGERPRINT.of(Sound(padded, clip.sample_rate)))
        return self._spans(occurrences(self._index, marks), "repeat")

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
