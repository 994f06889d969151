"""The clock time and the metadata that an export puts beside each span."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from datetime import tzinfo

import pandas as pd

from ...algorithms import periods
from ...annotations import fields
from ...annotations.fields import TRUE_ORIGINS
from ...annotations.formats.tables import columns
from ..catalog import Catalog
from ..effort import Effort
from ..span_audio import SpanSource, audio_of
from .importing import ImportedLabels

CLOCK = "clock_time"


def added(spans: pd.DataFrame, effort: Effort, catalog: Catalog, positions: bool) -> pd.DataFrame:
    """Checked spans with those columns. Plain labels stay plain while there is no metadata."""
    if not effort.columns and spans["origin"].isin(TRUE_ORIGINS).all():
        return spans
    known = pd.Series(effort.names.get_indexer(spans["recording"]), spans.index)
    if (is_file := fields.outside(spans) != "").any():
        own = catalog.recordings_of(spans[is_file])
        known[is_file] = effort.names.get_indexer([each and each.name for each in own])
    table = effort.recordings.reindex(known).set_axis(spans.index)
    times = _on_clock(table, spans, effort.zone)
    if (strange := is_file & (known < 0)).any():
        zone = effort.zone if effort.recordings["utc_offset"].notna().any() else None
        times[strange] = _from_files(spans[strange], zone)
    more = {_header(name, spans): table[name] for name in effort.shown(positions)}
    return spans.assign(**{CLOCK: times} | more) if more or times.notna().any() else spans


def with_clock_time(spans: pd.DataFrame) -> pd.DataFrame:
    """Spans on files of no project, with the times that those files state."""
    times = _from_files(spans, None)
    return spans.assign(**{CLOCK: times}) if times.notna().any() else spans


def left_out(batch: ImportedLabels, effort: Callable[[], Effort]) -> ImportedLabels:
    """An export that is read back, without what `added` gave it. That would go out of date."""
    if CLOCK not in batch.spans:
        return batch
    spans = batch.spans
    names = [f"sheet_{it}" if f"sheet_{it}" in spans else it for it in effort().columns]
    return dataclasses.replace(batch, spans=spans.drop(columns=[CLOCK, *names], errors="ignore"))


def _header(name: str, spans: pd.DataFrame) -> str:
    """Neither a property's name, nor one that would be read back as a field of the span."""
    return f"sheet_{name}" if name in spans or columns.parsed(name)[0] in columns.RANKS else name


def _from_files(spans: pd.DataFrame, zone: tzinfo | None) -> pd.Series:
    sources = SpanSource.of_each(spans)
    files = {each: audio_of(each) for each in dict.fromkeys(sources)}
    facts = {each: (it.duration, *vars(it.clock).values()) for each, it in files.items()}
    types = {"duration": float, "started_at": "datetime64[us]", "utc_offset": float}
    table = pd.DataFrame([facts[each] for each in sources], spans.index, list(types)).astype(types)
    return _on_clock(table, spans, zone or periods.usual_zone(table))


def _on_clock(recordings: pd.DataFrame, spans: pd.DataFrame, zone: tzinfo) -> pd.Series:
    """`recordings` has a row for each span."""
    clocks = recordings.groupby(["started_at", "utc_offset"], dropna=False, sort=False)
    began = periods.instants(clocks.head(1), zone)[clocks.ngroup().to_numpy()]
    times = periods.on_clock(began + spans["start"].to_numpy(), zone)
    return pd.Series(times.round("ms"), spans.index)
