"""Tables with a column for each class, which holds a person's yes or no, or a model's score."""

from __future__ import annotations

import json
import re

import pandas as pd

from ...._base.errors import InputError
from ...fields import Where
from ..common.numbers import MISSING, is_number
from . import columns

FLAGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "x"), 1.0),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n"), 0.0),
}
LEAST_PROBABILITY = 0.5
LARGEST_LOGIT = 50
_NO_CLASS = re.compile(
    r"\b(id|index|unnamed|column|fold|split|count|number|n|site|day|hour|year|month|checked|"
    r"reviewed|verified|clipped|quality|freq\w*|k?hz|db\w*|rms|amp\w*|power|energy|snr|level|"
    r"entropy|bandwidth|peak|mean|median|m(in|ax)|std|lat\w*e|lat|lon|longitude|value|centroid|"
    r"flatness|zcr|mfcc|pc|umap|x|y)\b"
)


def of_table(cells: pd.DataFrame, free: list[str], label: str | None, where: Where) -> list[str]:
    """Which of the `free` columns are classes. A `label` that is none of them rules that out."""
    names = [
        name
        for name in free
        if columns.parsed(name)[0] not in columns.RANKS
        and not _NO_CLASS.search(columns.words(name))
        and not columns.MACHINE.search(columns.words(name))
        and not columns.parsed(name)[1]
    ]
    values = {name: set(map(str.lower, cells[name].unique())) - MISSING for name in names}
    flags = [name for name in names if values[name] and values[name] <= FLAGS.keys()]
    numeric = [name for name in names if values[name] and all(map(is_number, values[name]))]
    found = numeric if set(numeric) - set(flags) and _are_scores(cells[numeric]) else flags
    for name in names if found == flags and flags and label in (None, *names) else ():
        column = cells[name].str.lower()
        if name not in flags and 2 * column.isin(FLAGS).sum() > (~column.isin(MISSING)).sum():
            odd = ~column.isin([*FLAGS, *MISSING])
            raise InputError(
                f"{where(odd.idxmax())}: the class {name!r} takes only 1, 0 or nothing."
            )
    is_alone = len(found) == 1 and any(values[name] for name in names if name not in found)
    return [] if is_alone or (label is not None and label not in found) else found


def labels(cells: pd.DataFrame, remarks: list[str]) -> pd.DataFrame:
    """By line: a row for each class that is there, and one that lists those which were judged."""
    flags = cells.apply(lambda column: column.str.lower().map(FLAGS)).astype(float)
    if (flags.notna() | cells.apply(lambda column: column.str.lower().isin(MISSING))).all(
        axis=None
    ):
        rows, places = (flags == 1).to_numpy().nonzero()
        events = pd.DataFrame({"label": cells.columns[places]}, cells.index[rows])
        known = flags.notna() & (flags == 0).any(axis=None)  # Ticks alone deny nothing.
        lists = [json.dumps(sorted(known.columns[row])) for row in known.to_numpy(bool)]
        judged = pd.DataFrame({"label": lists, "is_reviewed": True}, cells.index)
        return pd.concat([events.assign(is_reviewed=False), judged[judged["label"] != "[]"]])
    scores = _numbers(cells)
    least = 0 if (scores < 0).any(axis=None) else LEAST_PROBABILITY
    remarks.append(f"Its columns are taken for a model's scores. Those under {least} are left out.")
    rows, places = (scores >= least).to_numpy().nonzero()
    found = {"label": cells.columns[places], "score": scores.to_numpy()[rows, places]}
    return pd.DataFrame(found, cells.index[rows]).assign(is_reviewed=False)


def _numbers(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.apply(lambda x: pd.to_numeric(x.str.replace(",", "."), errors="coerce"))


def _are_scores(cells: pd.DataFrame) -> bool:
    """Probabilities, or logits, which are mostly negative."""
    values = _numbers(cells).stack().dropna()
    are_logits = (values < 0).any() and values.abs().max() < LARGEST_LOGIT
    return bool((values % 1 > 0).any() and (are_logits or values.between(0, 1).all()))
