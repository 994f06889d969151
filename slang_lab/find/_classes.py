"""What the pretrained model itself takes the sound for."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from ..algorithms.class_scores import detections
from ..algorithms.common.batch import Heard
from ..annotations.fields import TRUE_ORIGINS, as_labels
from ..project import Project
from ._common.scored import scored_windows


def classes(
    project: Project, labels: str | list[str] | None = None, *, threshold: float = 0.1
) -> pd.DataFrame:
    """The pretrained model's own detections, from the scores that `Project.embed` has stored.

    They can be reviewed, counted and given a threshold like any model's, and are never true labels.

    Parameters
    ----------
    project : Project
        One that is embedded by a model with classes, such as BirdNET or Perch.
    labels : str or list of str, optional
        Only these of its classes, such as the species of your region. By default all.
    threshold : float, default 0.1
        The least score to report, above 0 and up to 1. Each window keeps only its best 8 classes.

    Returns
    -------
    pandas.DataFrame
        A span for each window that no better one of its label overlaps. `score` is the model's
        own, which is not a probability, and `origin` is its name. `attrs["heard"]` lists the
        recordings that it heard.

    Examples
    --------
    >>> project.embed("tiny.onnx", sample_rate=16_000)
    >>> sl.find.classes(project, threshold=0.5)
    """
    checks.number("threshold", threshold, 0, 1, above=True)
    model, names, embedded = scored_windows(project)
    asked = [] if labels is None else [checks.choice("class", e, names) for e in as_labels(labels)]
    wanted = np.isin(names, asked) | (labels is None)
    found = [detections(each, wanted, threshold) for each in embedded.values()]
    recordings = np.repeat(np.array(list(embedded), object), [len(each) for each in found])
    start, end, label, score = np.vstack([np.empty((0, 4)), *found]).T
    origin = f"model {model}" if model in TRUE_ORIGINS else model
    table = spans.table(recordings, start, end, names[label.astype(int)], score, origin=origin)
    table.attrs["heard"] = Heard(dict.fromkeys(embedded, ""))
    table.attrs["heard"].labels = tuple(asked)
    return table
