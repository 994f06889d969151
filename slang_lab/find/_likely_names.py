"""Names that the pretrained model suggests for patterns, units or any other labels."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .._base import checks
from ..algorithms.class_scores import summed_scores
from ..annotations.fields import SpansLike
from ..project import Project
from ._common.project_spans import project_spans
from ._common.scored import scored_windows

LEAST_LIFT = 0.02


def likely_names(project: Project, spans: SpansLike, k: int = 3) -> pd.DataFrame:
    """For each label, the pretrained model's classes that score higher on it than elsewhere.

    These are suggestions to check by ear. A window also holds whatever sounds beside a span, and a
    model names a sound that it does not know after one that it does.

    Parameters
    ----------
    project : Project
        One that is embedded by a model with classes, such as BirdNET or Perch.
    spans : pandas.DataFrame
        Spans with a `label`, such as those of `patterns` or `units`.
    k : int, default 3
        The most names for each label.

    Returns
    -------
    pandas.DataFrame
        `label`, `name`, the class's mean `score` on the label's spans, and its `usual` score in
        the whole project. The names of a label are ranked by the difference, and a label has none
        if no class gains 0.02.

    Examples
    --------
    >>> project.embed("tiny.onnx", sample_rate=16_000)
    >>> sl.find.likely_names(project, sl.find.patterns(project))
    """
    checks.whole("k", k, 1)
    names, rows = LikelyNames(project), project_spans(project, spans, "spans")
    found = [
        (label, *each) for label, own in rows.groupby("label", sort=False) for each in names(own, k)
    ]
    types = {"label": "str", "name": "str", "score": float, "usual": float}
    return pd.DataFrame(found, columns=list(types)).astype(types)


class LikelyNames:
    """A project's class scores, with how high each usually is."""

    def __init__(self, project: Project) -> None:
        self.model, self._names, self._embedded = scored_windows(project)
        total = np.zeros(len(self._names))
        for each in self._embedded.values():
            total += summed_scores(each.rows, len(total))
        self._usual = total / max(sum(map(len, self._embedded.values())), 1)

    def __call__(self, spans: pd.DataFrame, k: int) -> list[tuple[str, float, float]]:
        """The best names for all these spans, each with its score and its usual one."""
        own, scores = spans[spans["recording"].isin(self._embedded)], np.zeros(len(self._names))
        middles = own[["start", "end"]].to_numpy().mean(axis=1)
        for recording, rows in own.groupby("recording").indices.items():
            windows = self._embedded[recording]
            at = windows.nearest(middles[rows])
            scores += summed_scores(windows.rows[at[at >= 0]], len(scores)) / len(own)
        lift = scores - self._usual
        best = (at for at in np.argsort(-lift, stable=True)[:k] if lift[at] >= LEAST_LIFT)
        return [(self._names[at], scores[at], self._usual[at]) for at in best]
