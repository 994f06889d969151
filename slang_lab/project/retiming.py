"""Spans whose times count a file's samples as they are stored, put on its true timeline."""

from __future__ import annotations

import sqlite3

import numpy as np
import pandas as pd

from ..audio.layout import FileLayout


def retimed(spans: pd.DataFrame, layout: FileLayout) -> pd.DataFrame:
    """The spans on the same samples. Slowed sound had its frequencies lowered too."""
    rate = layout.stored.sample_rate
    times = {
        edge: layout.seconds_of(spans[edge].to_numpy(float) * rate) for edge in ("start", "end")
    }
    band = {edge: spans[edge] * layout.expansion for edge in ("low", "high") if edge in spans}
    return spans.assign(**times, **band)


def retime_annotations(connection: sqlite3.Connection, recording: int, layout: FileLayout) -> None:
    """Move a recording's rows with all their history, so that they are right after an undo too."""
    query = "SELECT start, end, low, high, row FROM annotation WHERE recording = ?"
    cells = np.array(list(map(tuple, connection.execute(query, [recording]))), float).reshape(-1, 5)
    rows = retimed(pd.DataFrame(cells, columns=["start", "end", "low", "high", "row"]), layout)
    reach = 8 ** np.ceil(np.log2(((rows["end"] - rows["start"]) * 1.001).clip(lower=1)) / 3)
    connection.executemany(
        "UPDATE annotation SET start = ?1, end = ?2, low = ?3, high = ?4, reach = ?6, "
        "checksum = NULL WHERE row = ?5",
        rows.assign(reach=reach).to_numpy().tolist(),
    )
