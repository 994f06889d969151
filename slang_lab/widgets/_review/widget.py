"""The review grid."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import traitlets

from ... import spans as span_tables
from ..._base import checks
from ..._base.errors import InputError
from ...annotations.fields import as_labels
from ...metrics.sampled_precision import (
    WANTED,
    VerdictSample,
    across_bands,
    lowest_reaching,
    score_bands,
    shuffled,
)
from ...project import Project
from ...project.tally import OWN_EDGE_SECONDS
from .._base.view import answers, saves
from .._parts.parts_view import SHOWN, PartsView, checked, clocks, offered_labels
from .._parts.verdicts import ACCEPTED, Verdicts
from .explanations import Reasons

if TYPE_CHECKING:
    from ...models._review import Review
    from .._timeline.widget import Timeline

ORDERS = ("top", "random", "bands", "table")
MOST_ON_A_PAGE = 48
MOST_LISTED = 500
FEWEST_FOR_THRESHOLD = 5


class ReviewGrid(PartsView):
    """The view that `sl.widgets.review` makes."""

    folder = "_review"
    options = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        project: Project,
        spans: pd.DataFrame,
        *,
        order: str = "top",
        labels: str | Sequence[str] = (),
        page: int = 12,
        context: float | None = None,
        model: Any = None,
        timeline: Timeline | None = None,
    ) -> None:
        checks.choice("order", order, ORDERS)
        page = checks.whole("page", page, 1, MOST_ON_A_PAGE)
        context = None if context is None else checks.seconds("context", context, 0, 60)
        if model is not None and not hasattr(model, "why"):
            raise InputError(f"model is a Detector or a Classifier, not {type(model).__name__}.")
        self._verdicts = Verdicts(project, checked(project, spans))
        self._list(project)
        self._asked, self._size = as_labels(labels), page
        self._known: list[str] = []  # Labels to offer, though no span may have them.
        self._model, self._timeline = model, timeline
        self._on_show: list[int] = []
        self._is_excerpt = False  # Of a longer review, so no sample to estimate anything from.
        options = {"order": order, "context": context, "explains": model is not None}
        super().__init__(project, options=options | {"loops": isinstance(self, ReviewLoop)})

    def _list(self, project: Project) -> None:
        spans = self._verdicts.spans
        self._shown = spans[SHOWN].assign(clock=clocks(project, spans), row=spans.index)
        self._rows, self._bands = np.arange(len(spans)), score_bands(spans["score"])

    @property
    def verdicts(self) -> pd.DataFrame:
        """The spans, on any dragged edges, with their `verdict` and the label they were `given`."""
        with self._lock:
            return self._said()

    def _said(self) -> pd.DataFrame:
        return self._verdicts.table

    @property
    def on_show(self) -> pd.DataFrame:
        """The page that the browser has drawn, or else the first."""
        return self._shown.iloc[self._on_show] if self._on_show else self._in_order()[: self._size]

    def _in_order(self) -> pd.DataFrame:
        if self._on_show:
            return self._shown.iloc[self._rows]
        shown = self._shown.iloc[self._among(None)]
        return shown.iloc[ordered(shown["score"], self.options["order"])]

    def _among(self, group: Any) -> np.ndarray:
        labels = self._shown["label"]
        return np.flatnonzero(labels == group) if group is not None else np.arange(len(labels))

    @answers
    def arrange(self, order: str, group: Any = None) -> dict[str, Any]:
        """Choose and order the spans. `first` is the place of the first that has no verdict."""
        rows = self._among(group)
        self._rows = rows[ordered(self._shown["score"].iloc[rows], order)]
        self._bands = score_bands(self._shown["score"].iloc[self._rows])
        counts = self._shown["label"].value_counts().head(MOST_LISTED).sort_index()
        waiting = self._verdicts.state["verdict"].iloc[self._rows] == ""
        return {
            "count": len(rows),
            "size": self._size,
            "first": int(waiting.to_numpy().argmax()) if len(rows) else 0,
            "groups": list(counts.items()),
        }

    @answers
    def page(self, number: int) -> pd.DataFrame:
        return self._shown.iloc[self._rows[number * self._size :][: self._size]]

    @answers
    def progress(self, rows: list[int]) -> dict[str, Any]:
        """The verdicts on `rows`, their tally over all that is arranged, and the labels."""
        state, self._on_show = self._said(), rows
        verdicts = state["verdict"].iloc[self._rows]
        judged = self._bands.assign(judged=verdicts != "", accepted=verdicts == ACCEPTED)
        own = self._shown["label"].drop_duplicates().head(MOST_LISTED).sort_values()
        return {
            "verdicts": state[["verdict", "given", "start", "end"]].iloc[rows].assign(row=rows),
            "tally": verdicts[verdicts != ""].value_counts().to_dict(),
            "bands": judged.groupby(["low", "high"], as_index=False).sum(),
            "precision": None if self._is_excerpt else self._precision(),
            "labels": offered_labels(self.project, [*own, *self._known], self._asked),
        }

    def _precision(self) -> dict[str, Any] | None:
        """What the verdicts so far say of the threshold, if one label is arranged."""
        spans, state = self._verdicts.spans.iloc[self._rows], self._verdicts.state.iloc[self._rows]
        is_own = state["dragged"] | ((state["start"] - spans["start"]).abs() < OWN_EDGE_SECONDS)
        right = (state["verdict"] == ACCEPTED).astype(float).where(state["verdict"] != "")
        sample = VerdictSample(spans["score"].to_numpy(), right.to_numpy(), is_own.to_numpy(bool))
        if spans["label"].nunique() != 1 or sample.is_sample.sum() < FEWEST_FOR_THRESHOLD:
            return None
        curve = sample.curve()
        at = lowest_reaching(curve, "precision", WANTED)
        found = {name: None if at is None else float(each[at]) for name, each in curve.items()}
        return found | {"wanted": WANTED}

    @saves
    def judge(
        self, row: int, verdict: str, label: str = "", edges: list[float] | None = None
    ) -> None:
        self._verdicts.judge(row, verdict, label, edges)

    @saves
    def drag(self, row: int, edges: list[float]) -> None:
        self._verdicts.drag(row, edges)

    @saves
    def turn(self, way: str) -> dict[str, Any]:
        """Undo or redo, with the `place` of the first span on show whose verdict that changed."""
        columns = ["verdict", "given", "start", "end"]
        before = self._verdicts.table[columns]
        what = self.undo() if way == "undo" else self.redo()
        changed = (self._verdicts.table[columns] != before).any(axis=1).to_numpy()[self._rows]
        return {"what": what, "place": next(iter(np.flatnonzero(changed)), None)}

    @answers
    def why(self, row: int) -> dict[str, Any]:
        reasons = Reasons(self._model, self.project, self._verdicts.spans.iloc[row])
        if self._timeline is not None and not self._shown["path"].iloc[row]:
            for name, table in reasons.lanes().items():
                self._timeline.add_lane(name, table)
        return reasons.described()


class ReviewLoop(ReviewGrid):
    """Each page is proposed by a model that has learned from all the verdicts before it."""

    def __init__(self, project: Project, loop: Review, **options: Any) -> None:
        if loop.project.path != project.path:
            raise InputError(f"This review belongs to another project, {loop.project.path.name}.")
        self.loop = loop
        labels = [loop.label, *as_labels(options.pop("labels"))]
        super().__init__(project, span_tables.table(), labels=labels, **options)

    @property
    def curve(self) -> pd.DataFrame:
        """The learning curve, with a row for each retraining."""
        with self._lock:
            return self.loop.curve

    @answers
    def propose(self, likeliest: bool = False, resume: bool = False) -> dict[str, Any]:
        """Retrain and add a page. Clips that were passed over are not asked about again."""
        old = self._verdicts.spans
        is_waiting = (self._verdicts.state["verdict"] == "").to_numpy()
        first = int(is_waiting.argmax()) if resume and is_waiting.any() else len(old)
        if first == len(old):
            self.loop.skip(old[is_waiting])
            ask = self.loop.likeliest if likeliest else self.loop.propose
            new = checked(self.project, ask(self._size))
            self._verdicts.extend(pd.concat([old, new], ignore_index=True) if len(old) else new)
            self._list(self.project)
        arranged = {"count": len(self._rows), "size": self._size, "first": first}
        return arranged | {"label": self.loop.label, "curve": self.loop.curve}


def ordered(scores: pd.Series, order: str) -> np.ndarray:
    """Positions in one of the `ORDERS`, the same every time, so that a review can be resumed."""
    if order == "table":
        return np.arange(len(scores))
    if order == "top":
        return np.argsort(-scores.to_numpy(), kind="stable")
    return across_bands(scores) if order == "bands" else shuffled(len(scores))


def review(
    project: Project,
    spans: pd.DataFrame | Review,
    *,
    order: str = "top",
    labels: str | Sequence[str] = (),
    page: int = 12,
    context: float | None = None,
    model: Any = None,
    timeline: Timeline | None = None,
) -> ReviewGrid:
    """Spans as a page of spectrograms. One key accepts, rejects or relabels, and is saved.

    A clip's edges can be dragged, and its verdict is then stored with those. With one label on
    show, the grid gives the threshold for a precision of 90% as the verdicts come in.

    Parameters
    ----------
    project : Project
        The project.
    spans : DataFrame or Review
        The spans to judge. With a detector's `review` in their place, it learns again to choose
        each next page.
    order : {"top", "random", "bands", "table"}, default "top"
        By score, at random, one from each fifth of the range of scores in turn, or as given.
    labels : str or list of str, optional
        The labels for the first of the keys 1 to 9.
    page : int, default 12
        Clips on a page, up to 48.
    context : float, optional
        Seconds to show on each side of a clip, up to 60. By default a quarter of its length.
    model : Detector or Classifier, optional
        The model that found the spans. The key w then shows why it did.
    timeline : Timeline, optional
        A timeline that shows those reasons as lanes too.

    Returns
    -------
    ReviewGrid
        A widget. Its `verdicts` are the spans with what has been said of each.

    Examples
    --------
    >>> found = sl.spans.table("dawn.wav", [1, 5], [2, 6], "wren", [0.9, 0.4])
    >>> sl.widgets.review(project, found, labels=["wren", "robin"]).verdicts
    """
    options: dict[str, Any] = {"labels": labels, "page": page, "context": context}
    options |= {"order": order, "model": model, "timeline": timeline}
    if isinstance(spans, pd.DataFrame) or not hasattr(spans, "propose"):
        return ReviewGrid(project, spans, **options)
    return ReviewLoop(project, spans, **options)
