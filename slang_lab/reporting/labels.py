"""What a report says of each label: its counts, clips to hear, checked precision and rates."""

from __future__ import annotations

import base64
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from ..annotations.formats import csv_text
from ..metrics.sampled_precision import WANTED, lowest_reaching
from ..project.effort import unit_columns
from ..project.tally import CONFIRMED, REJECTED, UNCHECKED
from ..survey._history import history_table, written_out
from ..survey._rates import rate_table
from ..survey.counting import Survey
from . import frozen
from .document import Document
from .media import Media, Span, rows

MOST_LABELS = 8
CANDIDATES = 10
"""For each clip, since the first choice may be withheld."""


def by_label(
    events: pd.DataFrame, survey: Survey, document: Document, media: Media
) -> dict[str, Any]:
    """`events` are all that were tallied, and `survey` has those on the project's recordings."""
    effort = survey.effort
    site = next(iter(unit_columns(effort.columns)), None)
    tables = {"rates": rate_table(survey, site)}
    if effort.recordings["started_at"][survey.heard].notna().any():
        tables["rates-by-hour"] = rate_table(survey, "hour")
        timed = effort.recordings[survey.heard].dropna(subset="started_at")
        if site and survey.labels and timed[site].notna().any():
            tables["history"] = written_out(history_table(survey))
    counts = pd.crosstab(events["label"], events["verdict"])
    counts = counts.reindex(columns=[CONFIRMED, UNCHECKED, REJECTED], fill_value=0)
    counts["count"] = counts[CONFIRMED] + counts[UNCHECKED]
    labels = []
    for label, own in counts.sort_values("count", ascending=False, kind="stable")[
        :MOST_LABELS
    ].iterrows():
        clips = _clips(events[(events["label"] == label) & (events["verdict"] != REJECTED)], media)
        rates, hourly = (
            tables.get(name, tables["rates"][:0]) for name in ("rates", "rates-by-hour")
        )
        rates, hourly = (each[each["label"] == label] for each in (rates, hourly))
        groups = rates.assign(
            group=rates[site].astype(object).fillna("not stated") if site else "All"
        )
        labels.append(
            own.to_dict()
            | {
                "label": label or "no label",
                "view": document.view(frozen.gallery(clips, media)) if clips else None,
                "checked": _checked(survey, label),
                "rates": rows(groups.sort_values("per_hour", ascending=False, kind="stable")),
                "hourly": {
                    name: hourly.set_index("hour")[name].reindex(range(24), fill_value=0).tolist()
                    for name in ("per_hour", "hours")
                }
                if len(hourly) > 1
                else None,
            }
        )
    return {
        "labels": labels,
        "totals": counts.sum().to_dict(),
        "site": site,
        "zone": str(effort.zone) if effort.recordings["utc_offset"].notna().any() else None,
        "downloads": {name: _download(it, document.redactor.names) for name, it in tables.items()},
    }


def _clips(events: pd.DataFrame, media: Media) -> list[Span]:
    """The best, a typical one and the one nearest the threshold, or any three if none is scored."""
    scored = events.dropna(subset="score").sort_values("score", ascending=False, kind="stable")
    ranked = scored if len(scored) else events
    titles = ("Best", "Typical", "Lowest score") if len(scored) else ("An example",) * 3
    middle = np.argsort(abs(np.arange(len(ranked)) - len(ranked) // 2), kind="stable")
    clips: dict[tuple[str, float], Span] = {}
    for title, own in zip(titles, (ranked, ranked.iloc[middle], ranked[::-1]), strict=True):
        fresh = [it for it in rows(own[:CANDIDATES]) if (it["recording"], it["start"]) not in clips]
        for span in media.chosen(fresh, 1):
            score = f"score {span['score']:.2f}, " if len(scored) else ""
            clips[span["recording"], span["start"]] = span | {
                "title": title,
                "told": score + span["verdict"],
            }
    return list(clips.values())


def _checked(survey: Survey, label: str) -> dict[str, Any] | None:
    """The precision of all its detections, and at the threshold that gives the usual one."""
    sample = survey.sample(np.flatnonzero(survey.events["label"] == label))
    if not sample.is_sample.any():
        return None
    curve = sample.curve()
    points, at = rows(pd.DataFrame(curve)), lowest_reaching(curve, "precision", WANTED)
    return {
        "count": int(sample.is_sample.sum()),
        "all": None if np.isnan(points[-1]["precision"]) else points[-1],
        "above": None if at in (None, len(points) - 1) else points[at or 0],
    }


def _download(table: pd.DataFrame, redacted: Callable[[Any], Any]) -> Markup:
    """The page's redactor cannot see into a link, so the cells pass it first."""
    texts = [name for name in table if table[name].dtype.kind not in "biufM"]
    safe = table.round(4)
    safe[texts] = table[texts].map(redacted)
    return Markup("data:text/csv;base64,") + base64.b64encode(csv_text(safe).encode()).decode()
