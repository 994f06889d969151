"""From spans that name their recordings to rows that the project can store, and back."""

from __future__ import annotations

import json
import sqlite3
from pathlib import Path

import pandas as pd

from ..._base.errors import AudioError, InputError
from ..._base.progress import counted, say
from ...annotations import fields
from ...annotations.fields import FIELDS, Where, refuse, row_number
from ...audio import FoundFile
from ...audio.locations import place
from ..catalog import Catalog
from ..recording import Recording

OVERHANG_SECONDS = 3.0
"""Tools with fixed windows let the last one run past the end of the sound."""


def recordings_of(catalog: Catalog, spans: pd.DataFrame) -> pd.Series:
    """The `Recording` of each span. A `path` counts for more than a name, which may be reused."""
    paths, names = fields.outside(spans), spans["recording"]
    by_name = {name: catalog.get(name) for name in names[paths == ""].unique()}
    found = names.map(by_name).astype(object)
    if (paths != "").any():
        files = dict(zip(paths[paths != ""], names[paths != ""], strict=True))
        found = found.where(paths == "", paths.map(_adopted(catalog, files)))
    return found


def _adopted(catalog: Catalog, files: dict[str, str]) -> dict[str, Recording]:
    """The recordings at these paths, which join the project if they are new to it."""
    places = {path: place(path) for path in files}

    def known() -> dict[str, Recording]:
        wanted = {each.name for each in places.values()}
        near = (r for r in catalog.all() if any(Path(p).name in wanted for p in r.places))
        at = {file.resolve(): each for each in near if (file := each.find())}
        return {path: at[p.resolve()] for path, p in places.items() if p.resolve() in at}

    found = known()
    if new := [path for path in files if path not in found]:
        catalog.add([FoundFile(places[path], files[path]) for path in new], None)
        found = known()
        if missing := [path for path in new if path not in found]:
            raise AudioError(missing[0], "the file is missing, or holds no audio")
        say(f"Added {counted(len(new), 'recording')} to the project. `learn()` will snip them.")
    return found


def placed(spans: pd.DataFrame, recordings: pd.Series, where: Where = row_number) -> pd.DataFrame:
    """Checked spans as rows to store, each on its `Recording` and inside it."""
    codes, _ = pd.factorize(recordings.map(id))
    distinct = recordings[~pd.Series(codes, recordings.index).duplicated()]
    facts = [(r.id, r.duration, r.layout.channels, r.layout.sample_rate / 2) for r in distinct]
    on = pd.DataFrame(facts, columns=["id", "duration", "channels", "nyquist"], dtype=float)
    on = on.iloc[codes].set_axis(spans.index)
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
    # Raven has no way to leave a band or a channel unstated.
    whole_band = (spans["low"] == 0) & (spans["high"] >= on["nyquist"])
    return spans[list(FIELDS)].assign(
        recording=on["id"].astype("int64"),
        start=start.clip(upper=on["duration"]),
        end=end.clip(upper=on["duration"]),
        low=spans["low"].mask(whole_band),
        high=spans["high"].mask(whole_band),
        channel=channel.where(on["channels"] > 1),
        properties=pd.Series(fields.packed_properties(spans), spans.index, object),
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
