"""A confusion matrix whose cells can be heard."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..._base.errors import InputError
from ...metrics import NOTHING, Evaluation
from ...project import Project
from .._base.view import answers, saves
from .._parts.verdicts import ACCEPTED
from .._review.widget import ReviewGrid

MOST_LABELS = 60


class Confusion(ReviewGrid):
    """The view that `sl.widgets.confusion` makes."""

    folder = "_confusion"
    borrows = ("_parts", "_review")

    def __init__(self, project: Project, evaluation: Evaluation, **options: Any) -> None:
        said = evaluation.predictions.reset_index(drop=True)
        truth, predicted = said["truth"], said["label"]
        # A verdict is about what the labels say, or else about what the model claims.
        claimed = said.drop(columns="truth").assign(label=truth.mask(truth == NOTHING, predicted))
        super().__init__(project, claimed, **options)
        self._known = list(evaluation.labels)
        self._shown = self._shown.assign(truth=truth, predicted=predicted)
        self._counts = evaluation.confusion
        self._judged: set[int] = set()

    def _said(self) -> pd.DataFrame:
        """The label that a clip was tested against is stored, but is no verdict on it."""
        table = super()._said()
        is_bare = (self._shown["truth"] != NOTHING) & ~table.index.isin(self._judged)
        return table.assign(
            verdict=table["verdict"].mask(is_bare & (table["verdict"] == ACCEPTED), "")
        )

    @saves
    def judge(self, row: int, *args: Any, **values: Any) -> None:
        super().judge(row, *args, **values)
        self._judged.add(row)

    @property
    def shown(self) -> pd.DataFrame:
        """The spans of the chosen cell, with their `truth` and the `predicted` label."""
        columns = ["recording", "start", "end", "truth", "predicted", "score"]
        return self._shown.iloc[self._rows][columns].reset_index(drop=True)

    @answers
    def matrix(self) -> dict[str, Any]:
        """Of too many labels, those in the most mistakes."""
        counts = self._counts.to_numpy()
        mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
        kept = np.sort(np.argsort(-mistakes, kind="stable")[:MOST_LABELS])
        return {
            "labels": self._counts.index[kept].tolist(),
            "counts": counts[np.ix_(kept, kept)],
            "totals": counts.sum(axis=1)[kept],
            "hidden": len(counts) - len(kept),
        }

    def _among(self, group: Any) -> np.ndarray:
        truth, predicted = self._shown["truth"], self._shown["predicted"]
        if group is None:
            return np.flatnonzero(truth != predicted)
        return np.flatnonzero((truth == group[0]) & (predicted == group[1]))


def confusion(
    project: Project, evaluation: Evaluation, *, page: int = 8, context: float | None = None
) -> Confusion:
    """An evaluation's confusion matrix. Click a cell to hear its clips and correct their labels.

    Parameters
    ----------
    project : Project
        The project.
    evaluation : Evaluation
        The result of a model's `cross_validate`, on clips or on events.
    page : int, default 8
        Clips on a page, up to 48.
    context : float, optional
        Seconds to show on each side of a clip, up to 60. By default a quarter of its length.

    Returns
    -------
    Confusion
        A widget with the review grid's keys. Its `shown` holds the chosen cell's spans.

    Examples
    --------
    >>> truth = project.annotations.truth()
    >>> evaluation = sl.metrics.evaluate_clips(truth, truth.assign(label="wren", score=0.5))
    >>> sl.widgets.confusion(project, evaluation).shown
    """
    if not isinstance(evaluation, Evaluation):
        raise InputError(
            f"This needs the result of `cross_validate`, not {type(evaluation).__name__}."
        )
    return Confusion(project, evaluation, page=page, context=context)
