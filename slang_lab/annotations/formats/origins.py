"""Who stands behind each row of a table: a person, a model, or a person who checked a model."""

from __future__ import annotations

import pandas as pd

from ..fields import IMPORT, MODEL, Where, refuse

BIRDNET, KALEIDOSCOPE = "BirdNET", "Kaleidoscope"
HIGHEST_RATING = 10
"""People rate their own certainty in whole numbers up to this. More is a model's percentage."""
VERDICTS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "x", "ok", "correct", "present", "tp"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "wrong", "incorrect", "absent", "fp"), False),
}


def unstated(scores: pd.Series) -> str:
    """The origin of a table that states none."""
    percent = (scores > HIGHEST_RATING) & (scores != 100)
    return MODEL if ((scores % 1 > 0) | percent).any() else IMPORT


def is_verdict(column: pd.Series) -> bool:
    return bool(column.str.lower().isin(VERDICTS).any())


def verdicts(column: pd.Series, where: Where) -> pd.Series:
    """True for yes, False for no, and missing where the cell is empty."""
    found = column.str.lower().map(VERDICTS).astype("boolean")
    refuse(
        found.isna() & (column != ""),
        where,
        lambda i: (
            f"its {column.name}, {column[i]!r}, is neither yes nor no. Empty the cell, or ignore "
            "the column with columns={'verdict': None}"
        ),
    )
    return found
