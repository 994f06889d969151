"""Pair found events with true ones."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

from .._base.errors import InputError

OVERLAP = 0.3
SLACK = 1e-9  # Seconds. Times that are equal on paper differ in their last bits.


def checked_spans(spans: pd.DataFrame, role: str) -> pd.DataFrame:
    """`spans` with rows numbered from 0, or an error that says what is wrong with them."""
    if not isinstance(spans, pd.DataFrame):
        raise InputError(f"`{role}` must be a table of spans, not {type(spans).__name__}.")
    if missing := [name for name in ("recording", "start", "end", "label") if name not in spans]:
        raise InputError(f"`{role}` has no column {missing[0]!r}.")
    spans = spans.reset_index(drop=True).astype({"recording": str, "label": str})
    start, end = (pd.to_numeric(spans[name], errors="coerce") for name in ("start", "end"))
    if not (sound := np.isfinite(start) & np.isfinite(end) & (start <= end)).all():
        row = spans[~sound].iloc[0]
        raise InputError(
            f"Row {row.name} of `{role}` is not a stretch of time: {row['start']} to {row['end']}."
        )
    return spans.assign(start=start.astype(float), end=end.astype(float))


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
    if not 0 < overlap <= 1:
        raise InputError(f"overlap is a share above 0 and up to 1, not {overlap}.")
    if collar is not None and not collar >= 0:
        raise InputError(f"collar is a time from 0 seconds, not {collar}.")
    truth, found = checked_spans(truth, "truth"), checked_spans(found, "found")
    keys = ["recording", "label"] if same_label else "recording"
    (start, end), (begins, ends) = (each[["start", "end"]].to_numpy().T for each in (truth, found))
    # A partner that starts further away than this could not share enough.
    reach = SLACK + ((end - start) / overlap if collar is None else np.full(len(truth), collar))
    candidates, pairs = found.groupby(keys).indices, [np.empty((2, 0), np.intp)]
    for key, rows in truth.groupby(keys).indices.items():
        if key in candidates:
            columns = candidates[key][np.argsort(begins[candidates[key]], stable=True)]
            first = np.searchsorted(begins[columns], start[rows] - reach[rows])
            counts = np.searchsorted(begins[columns], start[rows] + reach[rows], "right") - first
            places = np.arange(counts.sum()) + np.repeat(first - counts.cumsum() + counts, counts)
            pairs.append(np.stack([np.repeat(rows, counts), columns[places]]))
    i, j = np.hstack(pairs)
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
    """F1 over all labels together, pairing as in `match_events`. NaN if both tables are empty."""
    paired = len(match_events(truth, found, overlap=overlap, collar=collar))
    return 2 * paired / total if (total := len(truth) + len(found)) else np.nan
