"""The detection history that occupancy models read."""

from __future__ import annotations

import pandas as pd

from .._base import checks
from .._base.errors import InputError
from ..annotations.fields import SpansLike
from ..project import Project
from ..project.effort import unit_columns
from ._rates import rate_table
from .counting import Labels, Survey, Thresholds

OCCASIONS = ("day", "night", "week")


def history(
    project: Project,
    spans: SpansLike | None = None,
    *,
    label: Labels = None,
    by: str | None = None,
    occasion: str = "day",
    length: int = 1,
    threshold: Thresholds = None,
    confirmed: bool = False,
    zone: str | float | None = None,
    recordings: Labels = None,
) -> pd.DataFrame:
    """A table of sites against occasions: 1 for found, 0 for not found, and NA for not recorded.

    Parameters
    ----------
    project : Project
        The project that holds the recordings, and any verdicts.
    spans : DataFrame, optional
        Detections or other spans. By default the project's annotations.
    label : str or list of str, optional
        The label. By default all.
    by : str, optional
        The column of the metadata that a row stands for. By default "site", or one like it.
    occasion : {"day", "night", "week"}, default "day"
        What a column stands for. A night runs from noon to noon, and a week from Monday.
    length : int, default 1
        How many of those make one occasion, counted from the first that was recorded.
    threshold : float, dict or DataFrame, optional
        The least score that counts, as in `rates`.
    confirmed : bool, default False
        Whether only events that a person has confirmed give a 1.
    zone : str or float, optional
        The clock that days are counted on, as in `rates`.
    recordings : str or list of str, optional
        The recordings that were searched, as in `rates`.

    Returns
    -------
    DataFrame
        Indexed by site, and first by `label` if there are several. Each column is named by the date
        on which its occasion begins, and none is left out between the first and the last.

    Examples
    --------
    >>> project.metadata.set("{site}.wav")
    >>> sl.survey.history(project, label="wren", occasion="night")
    """
    survey = Survey(project, spans, label, zone, recordings)
    return history_table(survey, by, occasion, length, threshold, confirmed)


def history_table(
    survey: Survey,
    by: str | None = None,
    occasion: str = "day",
    length: int = 1,
    threshold: Thresholds = None,
    confirmed: bool = False,
) -> pd.DataFrame:
    checks.choice("occasion", occasion, OCCASIONS)
    span = checks.whole("length", length, 1, 3660) * pd.Timedelta(
        1, "W" if occasion == "week" else "D"
    )
    effort = survey.effort
    site = effort.grouping([by or [*unit_columns(effort.columns), "site"][0]])[0]
    table = rate_table(survey, [site, occasion], threshold).dropna(subset=site)
    if table.empty:
        raise InputError(f"There is no label, or no recording with a {site}, to make a history of.")
    first = table[occasion].min()
    table[occasion] = first + (table[occasion] - first) // span * span
    is_found = table["confirmed" if confirmed else "count"] > 0
    found = is_found.groupby([table[name] for name in ("label", site, occasion)]).max()
    rows = [survey.labels, effort.recordings[site].dropna().drop_duplicates().sort_values()]
    dates = pd.date_range(first, table[occasion].max(), freq=span)
    wide = (
        found.astype("Int64")
        .unstack()
        .reindex(index=pd.MultiIndex.from_product(rows, names=["label", site]), columns=dates)
    )
    wide = wide.astype("Int64").set_axis(dates.strftime("%Y-%m-%d"), axis=1)
    return wide if len(survey.labels) > 1 else wide.droplevel("label")


def written_out(history: pd.DataFrame) -> pd.DataFrame:
    """For a CSV file that R reads: the sites are a column, and what is missing is NA."""
    cells = history.to_numpy(object, na_value="NA")
    return pd.DataFrame(cells, history.index, history.columns).reset_index()
