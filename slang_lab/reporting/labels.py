"""What a report says of each label: its counts, clips to hear, checked precision and rates."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from .._base.errors import InputError
from ..annotations.fields import TRUE_ORIGINS
from ..metrics.sampled_precision import WANTED, lowest_reaching
from ..plot._activity import AXES
from ..project.effort import unit_columns
from ..project.tally import CONFIRMED, REJECTED, UNCHECKED
from ..survey._history import history_table, written_out
from ..survey._rates import rate_table
from ..survey.counting import Survey, Thresholds
from ..survey.searched import UnknownEffortError
from . import figures, frozen
from .document import Document
from .media import Media, SpanRecord, rows

MOST_LABELS, MOST_GROUPS = 8, 25
CANDIDATES = 10
"""For each clip, since the first choice may be withheld."""
PERIODS = ("hour", "sunrise")


def by_label(
    events: pd.DataFrame, survey: Survey, threshold: Thresholds, document: Document, media: Media
) -> dict[str, Any]:
    """`events` are the counted and the rejected ones. `survey` has all on the project's audio."""
    effort = survey.effort
    site = next(iter(unit_columns(effort.columns)), None)
    try:
        tables = _tables(survey, site, threshold)
    except UnknownEffortError:
        tables = {}
    counts = pd.crosstab(events["label"], events["verdict"])
    counts = counts.reindex(counts.index.union(survey.labels), fill_value=0)
    counts = counts.reindex(columns=[CONFIRMED, UNCHECKED, REJECTED], fill_value=0)
    counts["count"] = counts[CONFIRMED] + counts[UNCHECKED]
    commonest, labels = counts.sort_values("count", ascending=False, kind="stable"), []
    least = survey.least(threshold)
    for label, own in commonest[:MOST_LABELS].iterrows():
        clips = _clips(events[(events["label"] == label) & (events["verdict"] != REJECTED)], media)
        members = np.flatnonzero(survey.events["label"] == label)
        rates = {name: it[it["label"] == label] for name, it in tables.items() if "rates" in name}
        groups = _named(rates["rates"], site) if rates else pd.DataFrame()
        checked = _checked(survey, members)
        labels.append(
            own.to_dict()
            | {
                "label": label or "no label",
                "view": document.view(frozen.gallery(clips, media)) if clips else None,
                "checked": checked,
                "rates": rows(groups),
                "figures": _figures(label or "no label", site, groups, rates, checked, document),
                "source": _source(survey.events.iloc[members], least[members]),
            }
        )
    return {
        "labels": labels,
        "totals": counts.sum().to_dict(),
        "site": site,
        "zone": str(effort.zone) if effort.recordings["utc_offset"].notna().any() else None,
        "downloads": {name: document.table_link(it.round(4)) for name, it in tables.items()},
    }


def _tables(survey: Survey, site: str | None, threshold: Thresholds) -> dict[str, pd.DataFrame]:
    tables = {"rates": rate_table(survey, site, threshold)}
    for period in PERIODS:
        with suppress(InputError):  # The recordings have no clock, or no position.
            tables[f"rates-by-{period}"] = rate_table(survey, period, threshold)
    if site:
        with suppress(InputError):
            tables["history"] = written_out(history_table(survey, threshold=threshold))
    return tables


def _named(rates: pd.DataFrame, site: str | None) -> pd.DataFrame:
    groups = rates.assign(group=rates[site].astype(object).fillna("not stated") if site else "All")
    return groups.sort_values("per_hour", ascending=False, kind="stable")


def _figures(
    label: str,
    site: str | None,
    groups: pd.DataFrame,
    rates: dict[str, pd.DataFrame],
    checked: dict[str, Any] | None,
    document: Document,
) -> list[dict[str, Any]]:
    """The page's redactor cannot see into a figure, so its words pass that first."""
    told, drawn = document.redactor.name, {}
    label = told(label)
    if len(groups) > 1:
        title, shown = f"{label} by {told(site or '')}", groups[:MOST_GROUPS]
        drawn[title] = figures.by_group(title, shown, [told(str(it)) for it in shown["group"]])
    for period in PERIODS:
        own = rates.get(f"rates-by-{period}")
        if own is not None and len(own := own.dropna(subset=period)) > 1:
            title = f"{label} by {period}"
            drawn[title] = figures.by_period(title, own, period, AXES[period])
    if checked and len(curve := checked["curve"].dropna()) > 1:
        title = f"{label}, checked precision"
        drawn[title] = figures.precision(title, curve)
    return [
        {
            "svg": Markup(svg),
            "link": document.link(svg, "image/svg+xml"),
            "file": re.sub(r"\W+", "-", title).strip("-") + ".svg",
        }
        for title, svg in drawn.items()
    ]


def _source(events: pd.DataFrame, least: np.ndarray) -> dict[str, Any]:
    """Which models found a label's events, down to what score, and from what score they count."""
    origins = events.reindex(columns=["origin", "proposed_by"]).stack().dropna().unique()
    stated = least[~np.isnan(least)]
    return {
        "models": sorted(set(origins) - {"", *TRUE_ORIGINS}),
        "lowest": None if events["score"].isna().all() else events["score"].min(),
        "thresholds": np.unique(stated[np.isfinite(stated)]).tolist(),
        "only_confirmed": bool(np.isinf(stated).any()),
    }


def _clips(events: pd.DataFrame, media: Media) -> list[SpanRecord]:
    """The best, a typical one and the one nearest the threshold, or any three if none is scored."""
    scored = events.dropna(subset="score").sort_values("score", ascending=False, kind="stable")
    ranked = scored if len(scored) else events
    titles = ("Best", "Typical", "Lowest score") if len(scored) else ("An example",) * 3
    middle = np.argsort(abs(np.arange(len(ranked)) - len(ranked) // 2), kind="stable")
    clips: dict[tuple[str, float], SpanRecord] = {}
    for title, own in zip(titles, (ranked, ranked.iloc[middle], ranked[::-1]), strict=True):
        fresh = [it for it in rows(own[:CANDIDATES]) if (it["recording"], it["start"]) not in clips]
        for span in media.chosen(fresh, 1):
            score = f"score {span['score']:.2f}, " if len(scored) else ""
            clips[span["recording"], span["start"]] = span | {
                "title": title,
                "told": score + span["verdict"],
            }
    return list(clips.values())


def _checked(survey: Survey, members: np.ndarray) -> dict[str, Any] | None:
    """The precision of all its detections, and at the threshold that gives the usual one."""
    sample = survey.sample(members)
    if not sample.is_sample.any():
        return None
    curve = sample.curve()
    points, at = rows(pd.DataFrame(curve)), lowest_reaching(curve, "precision", WANTED)
    return {
        "count": int(sample.is_sample.sum()),
        "curve": pd.DataFrame(curve),
        "all": None if np.isnan(points[-1]["precision"]) else points[-1],
        "above": None if at in (None, len(points) - 1) else points[at or 0],
    }
