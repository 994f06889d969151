"""Spans as the numbers and short phrases with which a report begins."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .._base.errors import AudioError
from .._base.progress import counted, spoken_duration, spoken_frequency
from ..algorithms import periods
from ..annotations import fields
from ..annotations.fields import SpansLike
from ..audio import open_audio
from ..diary._totals import summed
from ..project import Project
from ..project.effort import Effort
from ..project.tally import on_recordings
from .media import Media, SpanRecord, rows

MOST_DAYS = 400
CANDIDATES = 40


def places(effort: Effort, scenes: pd.DataFrame, hues: np.ndarray) -> list[dict[str, Any]]:
    """The longest heard first. `hues` are in the order in which the places appear."""
    totals = summed(effort, scenes, "label", False)
    hours = summed(effort, scenes, "hour", True).reindex(range(24), columns=totals.index)
    table = totals.assign(
        visits=scenes.groupby("label")["scene"].nunique(),
        hue=pd.Series(hues, scenes["label"].unique()),
        hours=pd.Series({label: shares.tolist() for label, shares in hours.fillna(0).items()}),
    )
    return rows(table.rename_axis("label").reset_index())


def commonest(spans: pd.DataFrame, media: Media, most: int) -> list[SpanRecord]:
    """A typical span of each of the most frequent labels, with what there is to tell of them."""
    found = []
    for label, count in spans["label"].value_counts().head(most).items():
        own = spans[spans["label"] == label]
        (span,) = media.chosen(rows(own.nlargest(CANDIDATES, "score")), 1)
        told = f"about {spoken_duration((own['end'] - own['start']).median())}"
        if "low" in own:
            low, high = (spoken_frequency(own[edge].median()) for edge in ("low", "high"))
            told += f", {low} to {high}"
        title = f"{label}: {counted(count, 'time')}"
        found.append(span | {"count": count, "title": title, "told": told})
    return found


def oddest(recordings: pd.DataFrame, anomalies: pd.DataFrame) -> list[SpanRecord]:
    found = rows(anomalies.assign(at=moments(recordings, anomalies)))
    for span in found:
        place = f"{span['start']:.1f} s into {span['recording']}"
        length = spoken_duration(span["end"] - span["start"])
        if pd.isna(span["at"]):
            span |= {"title": length, "told": place, "when": place}
        else:
            when = f"{span['at']:%H:%M:%S} on {day(span['at'])}"
            span |= {"title": f"{span['at']:%H:%M:%S}, {length}", "told": place, "when": when}
    return found


def day(time: pd.Timestamp) -> str:
    return f"{time.day} {time:%b %Y}"


def moments(recordings: pd.DataFrame, spans: pd.DataFrame) -> pd.Series:
    """When each span starts by its recorder's clock."""
    began = recordings.set_index("recording")["started_at"].reindex(spans["recording"])
    return pd.Series(began.to_numpy(), spans.index) + pd.to_timedelta(spans["start"], unit="s")


def detected(project: Project, spans: SpansLike) -> pd.DataFrame:
    """Checked spans, which keep their `path` only if it is not a recording of the project."""
    table = fields.checked(pd.DataFrame(fields.as_table(spans)))
    return on_recordings(project, table.assign(path=fields.outside(table)))


def activity(effort: Effort, spans: pd.DataFrame, among: list[str] | None = None) -> dict[str, Any]:
    """Each label's count in all, by hour and by day, beside the seconds that were recorded.

    `among` names the recordings that were searched, unless all were.
    """
    recordings = effort.recordings
    if among is not None:
        recordings = recordings[recordings["recording"].isin(among)].reset_index(drop=True)
    if "path" in spans and (spans["path"] != "").any():
        others = _described(spans["path"][spans["path"] != ""].unique())
        recordings = pd.concat([recordings[list(others)], others], ignore_index=True)
        spans = spans.assign(recording=spans["path"].mask(spans["path"] == "", spans["recording"]))
    began = pd.Series(periods.instants(recordings, effort.zone), recordings["recording"])
    seconds = spans["recording"].map(began).to_numpy(float) + spans["start"].to_numpy()
    times = pd.Series(periods.on_clock(seconds, effort.zone), spans.index)
    pieces = periods.covered_once(
        recordings, began.to_numpy(), [it for it in effort.columns if it in recordings]
    ).dropna()
    pieces = periods.by_clock(pieces, ["hour", "day"], effort.zone)
    by_hour, by_day = (
        (pieces["end"] - pieces["start"]).groupby(pieces[by]).sum() for by in ("hour", "day")
    )
    days = by_day.index
    if len(days) and (days[-1] - days[0]).days < MOST_DAYS:
        days = pd.date_range(days[0], days[-1])
    labels = []
    for (label, by), own in spans.groupby(["label", "by"], sort=False):
        at = times[own.index].dropna()
        hours = np.bincount(at.dt.hour, minlength=24)
        daily = at.dt.normalize().value_counts().reindex(days, fill_value=0)
        labels.append(
            {
                "label": label or "no label",
                "by": by,
                "count": len(own),
                "hours": hours.tolist(),
                "days": daily.tolist(),
                "busiest_hour": int(hours.argmax()) if len(at) and len(by_hour) > 1 else None,
                "busiest_day": day(daily.idxmax()) if len(at) and len(by_day) > 1 else None,
            }
        )
    return {
        "labels": sorted(labels, key=lambda each: -each["count"]),
        "count": len(spans),
        "untimed": int(times.isna().sum()),
        "hours": by_hour.reindex(range(24), fill_value=0).tolist() if len(by_hour) else [],
        "days": by_day.reindex(days, fill_value=0).tolist(),
        "dates": [day(each) for each in days],
    }


def _described(paths: np.ndarray) -> pd.DataFrame:
    """Files outside the project, as recordings."""
    found = []
    for path in paths:
        with suppress(AudioError):
            audio = open_audio(path)
            found.append((path, audio.duration, *vars(audio.clock).values()))
    table = pd.DataFrame(found, columns=["recording", "duration", "started_at", "utc_offset"])
    return table.astype({"duration": float, "started_at": "datetime64[us]", "utc_offset": float})
