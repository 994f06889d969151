"""A trained transcriber, apart from any project: audio in, a span per word out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ... import spans
from ..._base.errors import InputError
from ...audio import Source
from ...features import Grid
from ...snips import Rows
from ..classification.methods.gmm import evenly
from ..classification.methods.gmm_hmm import MOST_FRAMES, GmmHmm
from ..classification.methods.registry import arrays_of, rebuilt
from ..common.batch import Audio, AudioBatch
from ..common.cepstra import Cepstra, biased_columns
from ..common.model_file import StoredModel
from .decoder import transcribe
from .ngrams import Ngrams
from .training_set import PAUSE, WordTrainingSet

FEWEST_PAUSE_FRAMES = 50
QUIET_SHARE = 0.1
"""With fewer frames of pause than that, this quietest share of each word stands in."""


@dataclass(frozen=True, eq=False)
class Recognizer:
    labels: list[str]
    cepstra: Cepstra
    hmm: GmmHmm
    ngrams: Ngrams

    @classmethod
    def fit(
        cls, labelled: WordTrainingSet, clips: Sequence[Rows], labels: Iterable[str], order: int
    ) -> Recognizer:
        """`labels` is each clip's label. Without enough pauses, the quietest frames stand in."""
        heard: dict[str, list[np.ndarray]] = {label: [] for label in (*labelled.labels, PAUSE)}
        for label, clip in zip(labels, clips, strict=True):
            heard[label].append(clip.codes)
        pauses = heard.pop(PAUSE)
        if missing := [label for label in heard if not heard[label]]:
            raise InputError(f"There is no usable example of {missing[0]!r}.")
        if sum(map(len, pauses)) < FEWEST_PAUSE_FRAMES:
            for clip in clips:
                pauses.append(clip.codes[clip.levels <= np.quantile(clip.levels, QUIET_SHARE)])
        grid = clips[0].encoder.grid
        return cls(
            labelled.labels,
            Cepstra(grid, normalised=True),
            GmmHmm.trained(list(heard.values()), _lengthened(pauses, grid)),
            Ngrams.fit(labelled.runs(), len(heard), order),
        )

    def transcribe(self, audio: Audio, channel: int | None) -> pd.DataFrame:
        """Each recording is decoded as it is read, so its features are never all held."""
        batch = AudioBatch(self.cepstra, audio, channel=channel)
        found = batch.each(self.words).values()
        return batch.labelled(pd.concat([spans.table(), *found], ignore_index=True))

    def words(self, name: str, source: Source) -> pd.DataFrame:
        found = transcribe(self.cepstra.blocks(source), self.hmm, self.ngrams)
        start, end = np.minimum(self.cepstra.grid.seconds(found[:, :2].T), source.duration)
        labels = np.array(self.labels)[found[:, 2].astype(int)]
        return spans.table(np.full(len(found), name), start, end, labels, found[:, 3])

    def arrays(self) -> dict[str, np.ndarray]:
        return arrays_of(self.hmm, self.ngrams)

    @classmethod
    def restored(cls, stored: StoredModel) -> Recognizer:
        labels, cepstra = list(stored.settings["labels"]), stored.encoder
        hmm, ngrams = rebuilt(GmmHmm, stored.arrays), rebuilt(Ngrams, stored.arrays)
        histories, states = len(ngrams.last), hmm.weights.shape[1]
        # The decoder does not check its indices, so they are checked here.
        if not (
            isinstance(cepstra, Cepstra)
            and hmm.emissions(np.zeros((1, cepstra.width))).shape[1:] == hmm.stay.shape
            and hmm.bounds[[0, -1]].tolist() == [0, states]
            and (np.diff(hmm.bounds) > 0).tolist() == [True] * (len(labels) + 1)
            and ngrams.log_chances.shape == ngrams.following.shape == (histories, len(labels))
            and np.isin(ngrams.following, range(1, histories)).all()
            and np.isin(ngrams.last[1:], range(len(labels))).all()
        ):
            raise ValueError("The parts do not fit each other.")
        return cls(labels, cepstra, hmm, ngrams)


def _lengthened(pauses: list[np.ndarray], grid: Grid) -> list[np.ndarray]:
    """Also as they would be far from any word, where they are normalised by their own mean."""
    made, biased = [], biased_columns(grid)
    for rows in evenly(pauses, MOST_FRAMES // 2):
        made += [rows, rows.copy()]
        made[-1][:, biased] -= rows[:, biased].mean(axis=0)
    return made
