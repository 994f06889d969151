"""Who stands behind each row of a table: a person, a model, or a person who checked a model."""

from __future__ import annotations

import re
from collections.abc import Mapping

import pandas as pd

from ...fields import Where, refuse
from . import columns
from .dialects import Dialect

_GUESS = re.compile(r"\b(auto|top|pred\w*|alternate|model)\b")
_BY_HAND = re.compile(r"\b(manual|human|expert|verified|corrected)\b")
_NO_SCORE = re.compile(r"\b(k?m|met(er|re)s|ft|feet)\b")
"""A distance in metres is an observer's."""
HIGHEST_RATING = 10
"""People rate their own certainty in whole numbers up to this. More is a model's percentage."""
VERDICTS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "x", "ok", "correct", "present", "tp"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "wrong", "incorrect", "absent", "fp"), False),
}


def evidence(cells: pd.DataFrame, roles: Mapping[str, str]) -> list[str]:
    """The columns in which a model gives a score, a probability, a logit or a distance."""
    found = []
    for name in cells.columns:
        words = columns.words(name)
        match = None if _NO_SCORE.search(words) else columns.MACHINE.search(words)
        if name == roles.get("score") or (match and name not in roles.values()):
            text = pd.Series(cells[name].unique(), dtype=object).str.replace(",", ".")
            values = pd.to_numeric(text.str.rstrip("% "), errors="coerce").dropna()
            is_rating = (values % 1 == 0) & (values.between(0, HIGHEST_RATING) | (values == 100))
            if len(values) and ((match and match["surely"]) or not is_rating.all()):
                found.append(name)
    return found


def guessed(
    cells: pd.DataFrame, roles: Mapping[str, str], dialect: Dialect, is_chosen: bool
) -> pd.Series:
    """Which rows are a model's. `is_chosen` says that the user has named the labels' column."""
    manual, label, guess = (
        cells[roles[field]] != "" if field in roles else pd.Series(False, cells.index)
        for field in ("manual", "label", "guess")
    )
    scores, words = evidence(cells, roles), columns.words(roles.get("label", ""))
    scored = (cells[scores] != "").any(axis=1) | (dialect.always_detects and not scores)
    if _GUESS.search(words):
        return ~manual
    # A model fills in every row, so a column with gaps beside its own is a person's.
    is_beside = "guess" in roles or (
        words == "annotation" and columns.is_raven(list(cells.columns))
    )
    is_named = columns.parsed(roles.get("label", ""))[0] in columns.RANKS
    by_hand = (
        _BY_HAND.search(words)
        or (not dialect.gives_labels and (is_chosen or is_named))
        or (is_beside and not label.all())
        or ("guess" in roles and is_chosen)
    )
    return ~manual & ((~label & (scored | guess)) | (label & scored & (not by_hand)))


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
