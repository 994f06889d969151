"""Score a run of labels against the true one, whatever their times."""

from __future__ import annotations

from collections.abc import Sequence

import numba
import numpy as np
import pandas as pd

from .evaluation import ALL

ERRORS = ("substitutions", "deletions", "insertions")


def error_table(truth: pd.DataFrame, found: pd.DataFrame, recordings: list[str]) -> pd.DataFrame:
    """Edits, and their ratio to the true `words`, per recording and for "(all)"."""
    true, said = (
        each.sort_values("start").groupby("recording")["label"].agg(list) for each in (truth, found)
    )
    runs = [(true.get(name, []), said.get(name, [])) for name in recordings]
    table = pd.DataFrame([{"words": len(a), **word_errors(a, b)} for a, b in runs], recordings)
    table = pd.concat([table, table.sum().to_frame(ALL).T]).rename_axis("recording")
    words = table["words"].where(table["words"] > 0)
    return table.assign(error_rate=table[list(ERRORS)].sum(axis=1) / words)


def word_errors(truth: Sequence[str], found: Sequence[str]) -> dict[str, int]:
    """The fewest edits that turn `truth` into `found`. Ties go to the most substitutions."""
    _, numbers = np.unique(np.array([*truth, *found], str), return_inverse=True)
    edits, substitutions = _distance(numbers[: len(truth)], numbers[len(truth) :])
    insertions = (edits - substitutions + len(found) - len(truth)) // 2
    counts = substitutions, edits - substitutions - insertions, insertions
    return dict(zip(ERRORS, counts, strict=True))


@numba.njit(cache=True, nogil=True)
def _distance(truth: np.ndarray, found: np.ndarray) -> tuple[int, int]:
    """Edits, and the substitutions among them, which are counted by costing a shade less."""
    edit = len(truth) + 1
    row = np.arange(len(found) + 1) * edit
    for word in truth:
        diagonal, row[0] = row[0], row[0] + edit
        for at in range(len(found)):
            swapped = diagonal + (edit - 1) * (word != found[at])
            diagonal, row[at + 1] = row[at + 1], min(swapped, row[at] + edit, row[at + 1] + edit)
    return -(-row[-1] // edit), -row[-1] % edit
