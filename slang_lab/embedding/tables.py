"""Vectors that were worked out elsewhere."""

from __future__ import annotations

import hashlib

import numpy as np
import pandas as pd

from .._base.errors import InputError
from .embedder import TABLE, Embedder
from .windows import packed

PLACE = ["recording", "start", "end"]
VECTOR_COLUMNS = ("vector", "embedding")
SPAN_COLUMNS = ("score", "low", "high", "channel")


def read_table(table: pd.DataFrame, name: str) -> tuple[Embedder, dict[str, np.ndarray]]:
    """The embedder that stands for the table's source, and each recording's rows."""
    if missing := [each for each in PLACE if each not in table]:
        raise InputError(f"A table of vectors needs the column {missing[0]!r}.")
    try:
        times, vectors = table[PLACE[1:]].to_numpy(float), _vectors(table)
    except (TypeError, ValueError) as error:
        raise InputError(f"The times and the vectors must be numbers: {error}") from error
    if not len(table) or vectors.ndim != 2 or vectors.shape[1] < 2:
        raise InputError("The table has no vectors: a column `vector`, or one for each number.")
    is_sound = np.isfinite(np.c_[times, vectors]).all(axis=1) & (times[:, 0] >= 0)
    if (bad := ~(is_sound & (times[:, 1] > times[:, 0]) & table["recording"].notna())).any():
        raise InputError(
            f"Row {table.index[bad][0]} of the vectors has an empty cell, or is no stretch of time."
        )
    rows = {}
    for recording, own in table.groupby("recording").indices.items():
        own = own[np.argsort(times[own, 0])]
        if (np.diff(times[own], axis=0) <= 0).any():
            raise InputError(f"A window of {recording} lies inside another, or is given twice.")
        rows[str(recording)] = packed(times[own], vectors[own])
    window, digest = float(np.median(np.diff(times))), hashlib.sha256(name.encode()).hexdigest()
    return Embedder(TABLE, name, digest, vectors.shape[1], window, window), rows


def _vectors(table: pd.DataFrame) -> np.ndarray:
    for column in VECTOR_COLUMNS:
        if column in table:
            cells = [e.strip("[]").split(",") if isinstance(e, str) else e for e in table[column]]
            return np.array(cells, np.float32)
    numbers = table.drop(columns=[*PLACE, *SPAN_COLUMNS], errors="ignore").select_dtypes("number")
    return numbers.to_numpy(np.float32)
