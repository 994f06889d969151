"""From spans that name their recordings to rows that the project can store, and back."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..._base.errors import InputError
from ..._base.progress import counted
from ...annotations import fields
from ...annotations.fields import FIELDS, SpansLike, Where, refuse, row_number
from ..catalog import Catalog
from ..recording import Recording

OVERHANG_SECONDS = 3.0
"""Tools with fixed windows let the last one run past the end of the sound."""


def as_rows(catalog: Catalog, spans: SpansLike) -> pd.DataFrame:
    """Any spans as rows to store. Audio outside the project joins it."""
    table = fields.checked(fields.as_table(spans))
    return placed(table, pd.Series(catalog.adopt(table), table.index, object))


def placed(spans: pd.DataFrame, recordings: pd.Series, where: Where = row_number) -> pd.DataFrame:
    """Checked spans as rows to store, each on its `Recording` and inside it."""
    _, firsts, numbers = np.unique(recordings.map(id), return_index=True, return_inverse=True)
    on = _facts(recordings.iloc[firsts]).iloc[numbers].set_axis(recordings.index)
    start, end, channel = spans["start"], spans["end"], spans["channel"].astype(float)
    late = (start > on["duration"] + fields.EARLY_SECONDS) | (
        end > on["duration"] + OVERHANG_SECONDS
    )
    refuse(
        late,
        where,
        lambda i: (
            f"{start[i]:g} to {end[i]:g} s runs past the end of {recordings[i].name}, "
            f"which lasts {recordings[i].duration:g} s"
        ),
    )
    refuse(
        channel >= on["channels"],
        where,
        lambda i: f"{recordings[i].name} has only {counted(int(on['channels'][i]), 'channel')}",
    )
    properties = pd.Series(fields.packed_properties(spans), spans.index, object)
    return _inside(spans, on).assign(properties=properties)


def located(catalog: Catalog, spans: pd.DataFrame) -> pd.DataFrame:
    """Checked spans as they would be stored, less those on audio that the project lacks."""
    numbers, distinct = catalog.numbered_recordings(spans)
    on = _facts(distinct).iloc[numbers].set_axis(spans.index).dropna()
    return _inside(spans.loc[on.index], on)


def _facts(recordings: Iterable[Recording | None]) -> pd.DataFrame:
    facts = [
        (r.id, r.duration, r.layout.channels, r.layout.sample_rate / 2) if r else (np.nan,) * 4
        for r in recordings
    ]
    return pd.DataFrame(facts, columns=["id", "duration", "channels", "nyquist"], dtype=float)


def _inside(spans: pd.DataFrame, on: pd.DataFrame) -> pd.DataFrame:
    # Raven has no way to leave a band or a channel unstated.
    whole_band = (spans["low"] == 0) & (spans["high"] >= on["nyquist"])
    return spans[list(FIELDS)].assign(
        recording=on["id"].astype("int64"),
        start=np.minimum(spans["start"], on["duration"]),
        end=np.minimum(spans["end"], on["duration"]),
        low=spans["low"].mask(whole_band),
        high=spans["high"].mask(whole_band),
        channel=spans["channel"].astype(float).where(on["channels"] > 1),
    )


def as_spans(connection: sqlite3.Connection, rows: pd.DataFrame) -> pd.DataFrame:
    """Stored rows as a table of spans, in order of time, with a column for each property."""
    rows = rows.sort_values(["recording", "start", "end", "id"])
    query = "SELECT id, name FROM recording WHERE id IN (SELECT value FROM json_each(?))"
    names = dict(connection.execute(query, [json.dumps(rows["recording"].unique().tolist())]))
    spans = rows[[*FIELDS, "id"]].assign(
        recording=rows["recording"].map(names).astype(str),
        label=rows["label"].astype(str),
        channel=rows["channel"].astype("Int64"),
        origin=rows["origin"].astype(str),
    )
    if rows["properties"].notna().any():
        spans = spans.join(fields.unpacked_properties(rows["properties"]))
    return spans.reset_index(drop=True)


def reviewed_rows(regions: pd.DataFrame, labels: list[str], origin: str) -> pd.DataFrame:
    if not any(labels):
        raise InputError("A reviewed region needs the labels that it was searched for.")
    listed = json.dumps(sorted(set(labels) - {""}))
    return regions.assign(label=listed, origin=origin)
