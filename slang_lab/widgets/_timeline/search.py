"""What "Find similar" searches for, from the selection and the verdicts so far."""

from __future__ import annotations

import pandas as pd

from ... import find
from ..._base.errors import InputError
from ...annotations.sameness import has_same
from ...find._common.queries import MOST_MARKS
from ...project import Project

FOUND = 20
BOX = ["recording", "start", "end", "low", "high", "channel"]


def search(
    project: Project, selected: pd.DataFrame, label: str, goes_on: bool
) -> tuple[pd.DataFrame, str]:
    """Hits, and the label of which they are proposals.

    The search `goes_on` with the accepted examples of `label`, and away from the rejected ones. It
    does so in any case if the selection has a verdict under that label. Otherwise the selection
    alone is the query, and the hits have no label.
    """
    store, query, marks = project.annotations, selected, {}
    right, wrong = (store.truth(label=label), store.rejections(label=label))
    is_own, is_rejected = has_same(right, selected), has_same(selected, wrong).any()
    if label and (goes_on or is_own.any() or is_rejected):
        right = _usable(project, right.assign(is_own=is_own))
        if len(right):
            right = right.sort_values(["is_own", "id"], ascending=[False, True])
            query = right[BOX][:1]
        elif is_rejected or selected.empty:
            raise InputError(f"No example of {label} is left to search for. Select another.")
        marks = {"right": right[BOX][1:], "wrong": _usable(project, wrong)[BOX]}
    label = label if marks else ""
    hits = find.similar(project, query, k=FOUND, **marks)
    # A hit that states no band or channel of its own lies in those of the box.
    box = query.reindex(columns=BOX[3:]).iloc[0].dropna()
    hits = hits.assign(label=label, **box.drop(hits.columns, errors="ignore"))
    for judged in query, *marks.values():
        hits = hits[~has_same(hits, judged)]
    return hits.reset_index(drop=True), label


def _usable(project: Project, verdicts: pd.DataFrame) -> pd.DataFrame:
    """The latest verdicts on sound that the snips cover."""
    grid, snipped = project.snipper.grid, [each.recording for each in project.corpus()]
    outside = (verdicts["low"] > grid.high) | (verdicts["high"] < grid.low)
    return verdicts[verdicts["recording"].isin(snipped) & ~outside].nlargest(MOST_MARKS, "id")
