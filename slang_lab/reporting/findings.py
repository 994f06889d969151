"""Spans as the numbers and short phrases with which a report begins."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .._base.errors import AudioError
from .._base.progress import counted, spoken_duration, spoken_frequency
from ..annotations import fields
from ..annotations.fields import SpansLike
from ..audio import open_audio
from ..diary._totals import placed, summed
from ..find._scenes import stored_names
from ..project import Project
from .media import Media, Span, rows

MOST_DAYS = 400
CANDIDATES = 40


def places(
    recordings: pd.DataFrame, scenes: pd.DataFrame, hues: np.ndarray
) -> list[dict[str, Any]]:
    """The longest heard first. `hues` are in the order in which the places appear."""
    totals = summed(recordings, scenes, "label", False)
    hours = summed(recordings, scenes, "hour", True).reindex(range(24), columns=totals.index)
    table = totals.assign(
        visits=scenes.groupby("label")["scene"].nunique(),
        hue=pd.Series(hues, scenes["label"].unique()),
        hours=pd.Series({label: shares.tolist() for label, shares in hours.fillna(0).items()}),
    )
    return rows(table.rename_axis("label").reset_index())


def commonest(spans: pd.DataFrame, media: Media, most: int) -> list[Span]:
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


def oddest(recordings: pd.DataFrame, anomalies: pd.DataFrame) -> list[Span]:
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


def labelled(project: Project) -> pd.DataFrame:
    """The annotations, without the diary's notes and names, and without any property."""
    table = project.annotations.table()
    table = table[(table["label"] != "") & ~table["id"].isin(stored_names(project)["id"])]
    by = np.where(table["origin"].isin(fields.TRUE_ORIGINS), "person", "model")
    return table[["recording", "start", "end", "label"]].assign(by=by, path="")


def detected(project: Project, recordings: pd.DataFrame, spans: SpansLike) -> pd.DataFrame:
    """Checked spans, which keep their `path` only if it is not a recording of the project."""
    table = fields.checked(fields.as_table(spans))
    own = pd.Series(
        [each and each.name for each in project.recordings_of(table)], table.index, object
    )
    table = table.assign(
        recording=own.fillna(table["recording"]), path=fields.outside(table).where(own.isna(), "")
    )
    placed(recordings, table[table["path"] == ""])
    by = np.where(table["origin"].isin(fields.TRUE_ORIGINS), "person", "model")
    return table[["recording", "start", "end", "label", "path"]].assign(by=by)


def activity(recordings: pd.DataFrame, spans: pd.DataFrame) -> dict[str, Any]:
    """Each label's count in all, by hour and by day, beside the seconds that were recorded."""
    if "path" in spans and (spans["path"] != "").any():
        others = _described(spans["path"][spans["path"] != ""].unique())
        recordings = pd.concat([recordings[list(others)], others], ignore_index=True)
        spans = spans.assign(recording=spans["path"].mask(spans["path"] == "", spans["recording"]))
    times = moments(recordings, spans)
    whole = recordings.assign(start=0.0, end=recordings["duration"], label="")
    by_hour, by_day = (summed(recordings, whole, by, False).sum(axis=1) for by in ("hour", "day"))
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
            found.append((path, audio.duration, audio.clock.started_at))
    table = pd.DataFrame(found, columns=["recording", "duration", "started_at"])
    return table.astype({"duration": float, "started_at": "datetime64[us]"})
