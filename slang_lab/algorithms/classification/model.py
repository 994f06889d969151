"""A trained classifier, apart from any project: snips in, a score per label out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ... import spans
from ...metrics._evaluate_clips import PRESENT
from ...snips import SILENCE, Rows, Snipper, Snips
from ..common.arrays import flattened, unflattened
from ..common.cepstra import Cepstra
from ..common.model_file import StoredModel
from ..common.standardiser import Standardiser
from .counts import ClipCounter
from .estimator import OwnEstimator
from .methods.registry import DEFAULT, Method, arrays_of, rebuilt
from .shapes import Shapes
from .vectors import Vectors

CLIPS_AT_ONCE = 256
MOST_STRETCHES = 40


@dataclass(frozen=True, eq=False)
class ClipModel:
    labels: list[str]
    multi_label: bool
    method: Method
    encoder: Snipper | Cepstra
    vectors: Any
    """The method's describer, fitted: it gives each clip a row."""
    scorer: Any

    @classmethod
    def fit(
        cls,
        encoder: Snipper | Cepstra,
        clips: Sequence[Rows],
        truth: np.ndarray,
        labels: list[str],
        multi_label: bool,
        method: Method,
    ) -> ClipModel:
        """`truth` has a row per clip and a column per label, with NaN where it is unknown."""
        vectors, rows = method.describer.fit(clips, truth)
        if isinstance(vectors, Vectors) and not vectors.embedded:
            encoder = vectors.counter.snipper  # So that it needs no model that it does not use.
        if method.estimator is None:
            scorer = method.scorer.fit(rows, truth, multi_label)
        else:
            scorer = OwnEstimator.fit(method.estimator, rows, truth, multi_label)
        return cls(labels, multi_label, method, encoder, vectors, scorer)

    def scores(self, clips: Sequence[Rows]) -> np.ndarray:
        """From 0 to 1, with a row per clip and a column per label."""
        scores = np.empty((len(clips), len(self.labels)))
        for first in range(0, len(clips), CLIPS_AT_ONCE):
            rows = slice(first, first + CLIPS_AT_ONCE)
            scores[rows] = self.scorer.scores(self.vectors(clips[rows]), self.multi_label)
        return scores

    def labelled(self, places: pd.DataFrame, clips: list[Rows], all_labels: bool) -> pd.DataFrame:
        """The rows of `places`, each with the `label` and `score` of its clip."""
        scores = self.scores(clips)
        if all_labels or self.multi_label:
            rows, columns = np.nonzero(scores >= (-np.inf if all_labels else PRESENT))
        else:
            rows, columns = np.arange(len(scores)), scores.argmax(axis=1)
        return _spans(places.iloc[rows], np.array(self.labels)[columns], scores[rows, columns])

    def reasons(self, place: pd.Series, clip: Rows, label: str) -> pd.DataFrame:
        """Equal stretches of a clip, by how far the label's log-odds fall when one is silenced.

        Cepstra have no symbol for silence, so there the stretch is cut out.
        """
        has_snips = self.method.hears == "snips"
        edges = np.linspace(0, len(clip), min(MOST_STRETCHES, len(clip)) + 1).astype(int)

        def log_odds(first: int, stop: int) -> float:
            codes, levels = np.array(clip.codes), np.array(clip.levels)
            staves: dict[str, Any] = {}
            if isinstance(clip, Snips):
                codes[first:stop], levels[first:stop] = SILENCE, clip.levels.min()
                if clip.tiles is not None:
                    staves["tiles"] = np.array(clip.tiles)
                    staves["tiles"][first:stop] = SILENCE
            elif len(clip) > 1:
                codes, levels = (np.delete(each, slice(first, stop), 0) for each in (codes, levels))
            score = self.scores([replace(clip, codes=codes, levels=levels, **staves)])
            score = score[0, self.labels.index(label)]
            return np.log((score + 1e-9) / (1 - score + 1e-9))

        falls = log_odds(0, 0) - np.array([log_odds(*stretch) for stretch in pairwise(edges)])
        times = self.encoder.grid.seconds(clip.first + edges)
        places = pd.DataFrame({**place, "start": times[:-1], "end": times[1:]})
        reasons = _spans(places, label, falls)
        spelled = [repr(clip.crop(*stretch)) if has_snips else "" for stretch in pairwise(times)]
        reasons.insert(5, "snips", spelled)
        return reasons.sort_values("score", ascending=False, kind="stable")

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Settings and arrays for the model file."""
        settings = {"labels": self.labels, "multi_label": self.multi_label}
        arrays = arrays_of(self.vectors, self.scorer)
        if isinstance(self.scorer, OwnEstimator):
            arrays |= self.scorer.to_arrays(self.multi_label)
        if isinstance(self.vectors, Vectors):
            settings |= {"parts": self.vectors.counter.parts, "ngram": self.vectors.counter.ngram}
            if self.vectors.shapes:
                arrays |= flattened(self.vectors.shapes, "shapes")
            if self.vectors.embedded:
                arrays |= flattened(self.vectors.embedded, "embedded")
        return settings | {"method": self.method.name}, arrays

    @classmethod
    def restored(cls, stored: StoredModel, trusted: Iterable[str]) -> ClipModel:
        settings, arrays, encoder = stored.settings, stored.arrays, stored.encoder
        method = Method(settings.get("method", DEFAULT))
        if isinstance(encoder, Cepstra):
            vectors = rebuilt(method.describer, arrays)
        else:
            counter = ClipCounter(encoder, settings["parts"], settings["ngram"])
            has_shapes = "shapes.ceilings" in arrays
            shapes = unflattened(Shapes, arrays, "shapes") if has_shapes else None
            embedded = unflattened(Standardiser, arrays, "embedded") if encoder.pretrained else None
            vectors = rebuilt(Vectors, arrays, counter=counter, shapes=shapes, embedded=embedded)
        if "estimator" in arrays:
            scorer = OwnEstimator.from_arrays(arrays, trusted, bool(settings["multi_label"]))
            method = Method(estimator=scorer.fitted[0])
        else:
            scorer = rebuilt(method.scorer, arrays)
        labels, multi_label = list(settings["labels"]), bool(settings["multi_label"])
        model = cls(labels, multi_label, method, encoder, vectors, scorer)
        # Parts that do not fit each other fail here, not in the middle of a batch.
        nothing = encoder.empty()
        frame: dict[str, Any] = {
            name: np.zeros((1, *array.shape[1:]), array.dtype)
            for name, array in vars(nothing).items()
            if isinstance(array, np.ndarray)
        }
        model.scores([replace(nothing, **frame)])
        return model


def _spans(places: pd.DataFrame, label: np.ndarray | str, score: np.ndarray) -> pd.DataFrame:
    columns = {name: places[name].to_numpy() for name in places}
    return spans.table(**columns | {"label": label, "score": score})
