"""Pair found events with true ones."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

from .._base import checks
from .._base.errors import InputError
from ..spans.algebra import SLACK, meeting, times
from ..spans.checks import checked_spans

OVERLAP = 0.3
"""The share of their union that two events must have in common. It forgives loose edges."""


def checked_events(spans: pd.DataFrame, name: str) -> pd.DataFrame:
    """Labelled spans, checked, with names and labels as text so that 1 matches "1"."""
    return checked_spans(spans, name, ["label"]).astype({"recording": str, "label": str})


def scores_of(found: pd.DataFrame) -> np.ndarray:
    """The `score` column. A span without one is taken as certain."""
    if "score" not in found:
        return np.ones(len(found))
    if len(found) and not pd.api.types.is_numeric_dtype(found["score"]):
        raise InputError("The `score` column must hold numbers.")
    return found["score"].to_numpy(float, na_value=1.0)


def match_events(
    truth: pd.DataFrame,
    found: pd.DataFrame,
    *,
    overlap: float = OVERLAP,
    collar: float | None = None,
    same_label: bool = True,
) -> np.ndarray:
    """The largest one-to-one pairing, as rows of (position in `truth`, position in `found`).

    Two spans of one recording may pair when their intersection is at least `overlap` of their
    union. With `collar`, they may pair instead when their starts are within that many seconds, and
    their ends within it or a fifth of the true length, as in DCASE and mir_eval.
    """
    allowed = allowed_pairs(truth, found, overlap=overlap, collar=collar, same_label=same_label)
    partners = maximum_bipartite_matching(allowed, perm_type="column")
    return np.column_stack([np.flatnonzero(partners >= 0), partners[partners >= 0]])


def allowed_pairs(
    truth: pd.DataFrame,
    found: pd.DataFrame,
    *,
    overlap: float = OVERLAP,
    collar: float | None = None,
    same_label: bool = True,
) -> sparse.csr_array:
    """Which true (row) and found (column) spans may pair. Only neighbours in time are compared."""
    checks.number("overlap", overlap, 0, 1, above=True)
    if collar is not None:
        checks.seconds("collar", collar, endless=True)
    truth, found = checked_events(truth, "truth"), checked_events(found, "found")
    (start, end), (begins, ends) = times(truth).T, times(found).T
    # A partner that starts further away than this could not share enough.
    reach = SLACK + ((end - start) / overlap if collar is None else collar)
    near = truth.assign(start=start - reach, end=start + reach)
    i, j = meeting(near, found.assign(end=begins), by=["recording", "label"][: 1 + same_label])
    if collar is None:
        shared = np.minimum(end[i], ends[j]) - np.maximum(start[i], begins[j])
        union = np.maximum(end[i], ends[j]) - np.minimum(start[i], begins[j])
        close = shared >= overlap * union - SLACK
    else:
        close = np.abs(end[i] - ends[j]) <= np.maximum(collar, (end - start)[i] / 5) + SLACK
    edges = (np.ones(close.sum(), np.int8), (i[close].astype(np.int32), j[close].astype(np.int32)))
    return sparse.csr_array(edges, shape=(len(truth), len(found)))


def event_f1(
    truth: pd.DataFrame,
    found: pd.DataFrame,
    *,
    overlap: float = OVERLAP,
    collar: float | None = None,
) -> float:
    """The F1 of detections, over all labels together.

    Parameters
    ----------
    truth, found : pandas.DataFrame
        Spans with `recording`, `start`, `end` and `label`, from slang_lab or another tool.
    overlap : float, default 0.3
        Two events of one label pair, one to one, if they share this much of their union.
    collar : float, optional
        Pair them instead if their starts are within this many seconds, and their ends within it or
        a fifth of the true length, as in DCASE and mir_eval.

    Returns
    -------
    float
        From 0 to 1, or NaN if both tables are empty.

    Examples
    --------
    >>> truth = sl.spans.table("a.wav", [1, 5, 9], [2, 6, 10], "dog")
    >>> sl.metrics.event_f1(truth, truth[:1])
    0.5
    """
    paired = len(match_events(truth, found, overlap=overlap, collar=collar))
    return 2 * paired / total if (total := len(truth) + len(found)) else np.nan
