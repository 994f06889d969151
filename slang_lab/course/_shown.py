"""A sentence in the place of an empty table."""

from __future__ import annotations

import pandas as pd

from .._base.progress import say


def shown(table: pd.DataFrame, otherwise: str) -> pd.DataFrame | None:
    """A table for a lesson to show, or a sentence in the place of an empty one.

    Parameters
    ----------
    table : DataFrame
        Any result.
    otherwise : str
        What it means if there are no rows.

    Returns
    -------
    DataFrame or None
        The table, unless it is empty.

    Examples
    --------
    >>> sl.course.shown(project.annotations.rejections(), "You have rejected nothing yet.")
    """
    if table.empty:
        say(otherwise)
    return None if table.empty else table
