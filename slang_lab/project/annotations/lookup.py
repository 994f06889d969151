"""What a person has said of the sounds of some spans, for a view to show beside them."""

from __future__ import annotations

import json
import sqlite3

import numpy as np
import pandas as pd

from ...annotations.fields import DRAGGED, FORMERLY, TRUE_ORIGINS
from ...annotations.sameness import same_sound
from . import journal, verdicts
from .journal import EVENT, GROUPING, REJECTION

DRAGGED_SECONDS = 120.0
"""How far from its span a verdict is looked for: twice the most context that a clip may show."""


def said_of(connection: sqlite3.Connection, rows: pd.DataFrame) -> pd.DataFrame:
    """See `Queries.said_of`. `span` holds labels from the index of `rows`."""
    kinds = [EVENT, REJECTION, GROUPING]
    rows = rows[rows["recording"].isin(journal.having(connection, kinds, rows["recording"]))]
    stored = journal.overlapping(connection, kinds, verdicts.windows(rows, DRAGGED_SECONDS))
    is_true = stored["origin"].isin(TRUE_ORIGINS) & (stored["label"] != "")
    stored = stored[is_true | (stored["kind"] != EVENT)]
    codes, texts = pd.factorize(stored["properties"].fillna("{}"))
    properties = pd.DataFrame(map(json.loads, texts), columns=[FORMERLY, *DRAGGED]).iloc[codes]
    start, end = (pd.to_numeric(properties[name], errors="coerce").to_numpy() for name in DRAGGED)
    (moved,) = np.nonzero(start <= end)
    # A verdict on dragged edges still answers the span from which they were dragged.
    first, second = same_sound(rows, stored.assign(start=start, end=end).iloc[moved])
    ours, theirs = same_sound(rows, stored)
    ours, theirs = np.r_[first, ours], np.r_[moved[second], theirs]
    said = stored[["kind", "label", "origin", "id", *verdicts.EDGES]].iloc[theirs]
    return said.reset_index(drop=True).assign(
        span=rows.index[ours],
        former=properties[FORMERLY].astype(object).fillna("").astype(str).to_numpy()[theirs],
        dragged=np.arange(len(ours)) < len(first),
    )
