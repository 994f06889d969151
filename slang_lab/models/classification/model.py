"""A trained classifier, apart from any project: snips in, a score per label out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ... import spans
from ...metrics.clips import PRESENT
from ...snips import SILENCE, Snipper, Snips
from ..storage import StoredModel
from .counts import Counter
from .estimator import OwnEstimator
from .ridge import KernelRidge
from .vectors import Vectors

CLIPS_AT_ONCE = 256
MOST_STRETCHES = 40
_VECTOR_ARRAYS = ("centre", "scale", "weights")
_RIDGE_ARRAYS = [each.name for each in fields(KernelRidge)]


@dataclass(frozen=True, eq=False)
class ClipModel:
    labels: list[str]
    multi_label: bool
    vectors: Vectors
    scorer: KernelRidge | OwnEstimator

    @classmethod
    def fit(
        cls,
        clips: Sequence[Snips],
        truth: np.ndarray,
        labels: list[str],
        multi_label: bool,
        estimator: Any = None,
    ) -> ClipModel:
        """`truth` has a row per clip and a column per label, with NaN where it is unknown."""
        vectors, rows = Vectors.fit(clips, truth)
        if estimator is None:
            return cls(labels, multi_label, vectors, KernelRidge.fit(rows, truth, multi_label))
        return cls(
            labels, multi_label, vectors, OwnEstimator.fit(estimator, rows, truth, multi_label)
        )

    @property
    def snipper(self) -> Snipper:
        return self.vectors.counter.snipper

    @property
    def estimator(self) -> Any:
        """The user's own, if there is one."""
        return self.scorer.fitted[0] if isinstance(self.scorer, OwnEstimator) else None

    def scores(self, clips: Sequence[Snips]) -> np.ndarray:
        """From 0 to 1, with a row per clip and a column per label."""
        scores = np.empty((len(clips), len(self.labels)))
        for first in range(0, len(clips), CLIPS_AT_ONCE):
            rows = slice(first, first + CLIPS_AT_ONCE)
            scores[rows] = self.scorer.scores(self.vectors(clips[rows]), self.multi_label)
        return scores

    def labelled(self, places: pd.DataFrame, clips: list[Snips], all_labels: bool) -> pd.DataFrame:
        """The rows of `places`, each with the `label` and `score` of its clip."""
        scores = self.scores(clips)
        if all_labels or self.multi_label:
            rows, columns = np.nonzero(scores >= (-np.inf if all_labels else PRESENT))
        else:
            rows, columns = np.arange(len(scores)), scores.argmax(axis=1)
        return _spans(places.iloc[rows], np.array(self.labels)[columns], scores[rows, columns])

    def reasons(self, place: pd.Series, clip: Snips, label: str) -> pd.DataFrame:
        """Equal stretches of a clip, by how far the label's log-odds fall when one is silenced."""
        edges = np.linspace(0, len(clip), min(MOST_STRETCHES, len(clip)) + 1).astype(int)

        def log_odds(first: int, stop: int) -> float:
            codes, levels = np.array(clip.codes), np.array(clip.levels)
            codes[first:stop], levels[first:stop] = SILENCE, clip.levels.min()
            score = self.scores([replace(clip, codes=codes, levels=levels)])
            score = score[0, self.labels.index(label)]
            return np.log((score + 1e-9) / (1 - score + 1e-9))

        falls = log_odds(0, 0) - np.array([log_odds(*stretch) for stretch in pairwise(edges)])
        times = self.snipper.grid.seconds(clip.first + edges)
        places = pd.DataFrame({**place, "start": times[:-1], "end": times[1:]})
        reasons = _spans(places, label, falls)
        reasons.insert(5, "snips", [repr(clip.crop(*stretch)) for stretch in pairwise(times)])
        return reasons.sort_values("score", ascending=False, kind="stable")

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Settings and arrays for the model file."""
        counter = self.vectors.counter
        settings = {"labels": self.labels, "multi_label": self.multi_label}
        arrays = {name: getattr(self.vectors, name) for name in _VECTOR_ARRAYS}
        if isinstance(self.scorer, OwnEstimator):
            arrays["estimator"] = self.scorer.to_array()
        else:
            arrays |= {name: getattr(self.scorer, name) for name in _RIDGE_ARRAYS}
        return settings | {"parts": counter.parts, "ngram": counter.ngram}, arrays

    @classmethod
    def restored(cls, stored: StoredModel, trusted: Iterable[str]) -> ClipModel:
        settings, arrays, snipper = stored.settings, stored.arrays, stored.snipper
        counter = Counter(snipper, settings["parts"], settings["ngram"])
        vectors = Vectors(counter, *(arrays[name] for name in _VECTOR_ARRAYS))
        scorer = (
            OwnEstimator.from_array(arrays["estimator"], trusted)
            if "estimator" in arrays
            else KernelRidge(*(arrays[name] for name in _RIDGE_ARRAYS))
        )
        model = cls(list(settings["labels"]), bool(settings["multi_label"]), vectors, scorer)
        # Parts that do not fit each other fail here, not in the middle of a batch.
        model.scores([Snips(snipper, np.zeros((1, len(snipper.codebooks)), int), np.zeros(1))])
        return model


def _spans(places: pd.DataFrame, label: np.ndarray | str, score: np.ndarray) -> pd.DataFrame:
    columns = {name: places[name].to_numpy() for name in places}
    return spans.table(**columns | {"label": label, "score": score})
