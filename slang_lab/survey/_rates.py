"""How often each label occurs for each hour that was recorded."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError
from ..algorithms.periods import CLOCK_PERIODS, HOUR, SUN_PERIODS, piece_of
from ..annotations.fields import SpansLike
from ..metrics.confidence import clustered_rate
from ..project import Project
from ..project.tally import CONFIRMED
from .counting import Labels, Survey, Thresholds

MOST_ROWS = 10_000_000


def rates(
    project: Project,
    spans: SpansLike | None = None,
    *,
    by: str | Iterable[str] | None = None,
    label: Labels = None,
    threshold: Thresholds = None,
    corrected: bool = False,
    step: float = 1.0,
    zone: str | float | None = None,
    recordings: Labels = None,
) -> pd.DataFrame:
    """Count each label in each group, against the hours that were recorded there.

    An event counts once, where it starts, and not at all if it was rejected. A group that was
    recorded and holds nothing has a zero, and one that was not recorded has no row.

    Parameters
    ----------
    project : Project
        The project that holds the recordings, and any verdicts.
    spans : DataFrame, optional
        Detections or other spans, or a list of such tables. By default the project's annotations.
    by : str or list of str, optional
        Columns of the metadata, "recording", "hour", "day", "week" (its Monday), "night" (from
        noon to noon, by its evening's date), or "sunrise" or "sunset" for the hours since the
        nearest. Those two need a latitude, a longitude and a zone, and are empty in polar day
        or night. By default there is one row for each label.
    label : str or list of str, optional
        Only these labels, even if they were never found. By default all.
    threshold : float, dict or DataFrame, optional
        The least score that counts: one for all, one by label, or what `threshold` gave.
    corrected : bool, default False
        Count the unchecked detections by the share that the checked sample shows to be right at
        their score. The interval then allows for that too.
    step : float, default 1
        The hours in a group by "sunrise" or "sunset". Each is called by its beginning.
    zone : str or float, optional
        The clock for hours and days: a name such as "Europe/Paris", or hours ahead of UTC. By
        default the one on which most was recorded. Clocks with no known zone are taken to show it.
    recordings : str or list of str, optional
        The names, folders or patterns of the recordings that were searched. By default they are
        those that the model heard, and all for labels that state no model as their `origin`. It is
        an error if nothing says what the model heard.

    Returns
    -------
    DataFrame
        `label`, the columns of `by`, `count`, `hours`, and `per_hour` with its 95% interval from
        `low` to `high`. `confirmed` and `unchecked` say what the count consists of.

    Examples
    --------
    >>> project.metadata.set("{site}.wav")
    >>> sl.survey.rates(project, by=["site", "hour"], label="wren")
    """
    survey = Survey(project, spans, label, zone, recordings)
    return rate_table(survey, by, threshold, corrected, step)


def rate_table(
    survey: Survey,
    by: str | Iterable[str] | None,
    threshold: Thresholds = None,
    corrected: bool = False,
    step: float = 1.0,
) -> pd.DataFrame:
    names = survey.effort.grouping(by, [*CLOCK_PERIODS, *SUN_PERIODS, "label"])
    names = [name for name in names if name != "label"]
    step = checks.number("step", step, 1 / 60, 24, unit="hours")
    counted = survey.counted(threshold)
    parts = [
        _rates(survey, labels, survey.effort.pieces(names, heard, step), names, counted, corrected)
        for labels, heard in survey.searched or [([], survey.heard)]
    ]
    order = pd.Index(survey.labels).get_indexer
    table = pd.concat([each for each in parts if len(each)] or parts[:1])
    return table.sort_values("label", key=order, kind="stable", ignore_index=True)


def _rates(
    survey: Survey,
    labels: list[str],
    pieces: pd.DataFrame,
    names: list[str],
    counted: np.ndarray,
    corrected: bool,
) -> pd.DataFrame:
    """The rows of labels that were all searched for in the same `pieces`."""
    effort, events = survey.effort, survey.events
    recording, hours = (
        pieces["recording"].to_numpy(),
        (pieces["end"] - pieces["start"]).to_numpy() / HOUR,
    )
    keys = pd.DataFrame(index=pieces.index)
    for name in names:
        keys[name] = (
            effort.recordings[name].array[recording] if name in effort.recordings else pieces[name]
        )
    group = keys.groupby(names, dropna=False).ngroup().to_numpy() if names else 0 * recording
    groups = keys.iloc[np.unique(group, return_index=True)[1]]
    size = len(labels) * len(groups)
    if size > MOST_ROWS:
        raise InputError(f"That would be {size:,} rows. Take fewer labels, or wider groups.")

    piece = piece_of(pieces, survey.rows, events["start"].to_numpy())
    kind = pd.Index(labels).get_indexer(events["label"])
    kept = np.flatnonzero(counted & (piece >= 0) & (kind >= 0))
    row = kind[kept] * len(groups) + group[piece[kept]]
    counts = np.bincount(row, minlength=size)
    confirmed = np.bincount(row[(events["verdict"] == CONFIRMED).to_numpy()[kept]], minlength=size)

    # Events come in bouts, so the spread between a group's recordings widens its interval.
    cluster = pd.factorize(group * len(effort.all) + recording)[0]
    lengths, home = np.bincount(cluster, hours), group[np.unique(cluster, return_index=True)[1]]
    total, squares, clusters = (
        np.tile(np.bincount(home, each, len(groups)), len(labels))
        for each in (lengths, lengths**2, None)
    )
    cells, within = np.unique(row * len(lengths) + cluster[piece[kept]], return_counts=True)
    rate, (owner, own) = counts / total, np.divmod(cells, max(len(lengths), 1))
    spread = (
        np.bincount(owner, within * (within - 2 * rate[owner] * lengths[own]), size)
        + rate**2 * squares
    )
    variances = np.where(clusters > 1, spread * clusters / np.maximum(clusters - 1, 1), 0)
    low, high = clustered_rate(counts, total, variances, clusters)

    table = groups.iloc[np.tile(np.arange(len(groups)), len(labels))].reset_index(drop=True)
    table.insert(0, "label", pd.array(labels, str).repeat(len(groups)))
    table = table.assign(count=counts, hours=total, per_hour=rate, low=low, high=high)
    table = table.assign(confirmed=confirmed, unchecked=counts - confirmed)
    return _corrected(survey, table, kind, kept, row) if corrected else table


def _corrected(
    survey: Survey, table: pd.DataFrame, kind: np.ndarray, kept: np.ndarray, row: np.ndarray
) -> pd.DataFrame:
    """Scale each row by its share of true events, and join the two intervals on a scale of logs."""
    shares = np.ones((len(table), 3))
    for number, label in enumerate(table["label"].unique()):
        own, counted = np.flatnonzero(kind == number), kind[kept] == number
        sample, places = survey.sample(own), np.searchsorted(own, kept[counted])
        for at, members in pd.Series(places).groupby(row[counted]).indices.items():
            shares[at] = np.divide(sample.true_among(places[members]), len(members))
            if np.isnan(shares[at, 0]):
                raise InputError(
                    f"Some detections of {label!r} score lower than any that were checked. Check "
                    "some with `sl.widgets.review(order='bands')`, or give a higher `threshold`."
                )
    (share, least, most), rate = shares.T, table["per_hour"].to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        down = np.hypot(np.log(table["low"] / rate), np.log(least / share))
        up = np.hypot(np.log(table["high"] / rate), np.log(most / share))
    found = rate * share
    return table.assign(
        count=table["count"] * share,
        per_hour=found,
        low=np.where(found > 0, found * np.exp(-down), 0),
        high=np.fmin(found * np.exp(up), table["high"] * most),
    )
