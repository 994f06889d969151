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
    (_, names, embedded), rows = scored_windows(project), project_spans(project, spans, "spans")
    usual = np.zeros(len(names))
    for each in embedded.values():
        usual += summed_scores(each.rows, len(names))
    usual /= max(sum(map(len, embedded.values())), 1)
    found = []
    for label, own in rows[rows["recording"].isin(embedded)].groupby("label", sort=False):
        total = np.zeros(len(names))
        for recording, here in own.groupby("recording"):
            windows = embedded[recording]
            at = windows.nearest(here[["start", "end"]].to_numpy().mean(axis=1))
            total += summed_scores(windows.rows[at[at >= 0]], len(names))
        lift = total / len(own) - usual
        best = (at for at in np.argsort(-lift, stable=True)[:k] if lift[at] >= LEAST_LIFT)
        found += [(label, names[at], total[at] / len(own), usual[at]) for at in best]
    types = {"label": "str", "name": "str", "score": float, "usual": float}
    return pd.DataFrame(found, columns=list(types)).astype(types)
