"""A table of spans placed on the tape, quick to cut to what is in view."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...annotations import fields
from ...annotations.fields import outside
from ...annotations.sameness import same_sound
from ...spans.checks import checked_spans
from .tape import Tape

MOST_DRAWN = 700
MOST_ROWS = 4
SHOWN = ["recording", "start", "end", "label", "score", "low", "high", "channel", "origin", "id"]


def lane_spans(name: str, spans: pd.DataFrame) -> pd.DataFrame:
    """The columns that a lane shows. Spans on audio outside the project lose their recording."""
    spans = checked_spans(spans, name)
    table, numbers = spans.reindex(columns=SHOWN), ["score", "low", "high"]
    table[numbers] = table[numbers].apply(pd.to_numeric, errors="coerce").astype(float)
    recording = fields.as_text(table["recording"]).where(outside(spans) == "", "")
    return table.assign(recording=recording, label=fields.as_text(table["label"]))


class Lane:
    """`ranked` lanes are stepped through in the table's order, and others in order of time."""

    def __init__(self, spans: pd.DataFrame, tape: Tape, *, ranked: bool = False) -> None:
        self.spans, self.ranked = spans, ranked
        places = pd.Index(tape.names).get_indexer(spans["recording"])
        self.left_out = int((places < 0).sum())
        table, offsets = spans[places >= 0], tape.offsets[places[places >= 0]]
        starts, ends = (table[each].to_numpy(float) + offsets for each in ("start", "end"))
        order = np.arange(len(table)) if ranked else np.argsort(starts, kind="stable")
        self._table, self._starts, self._ends = table.iloc[order], starts[order], ends[order]
        self._codes, labels = pd.factorize(self._table["label"], sort=True)
        self.labels: list[str] = labels.tolist()
        self._rejected: set[int] = set()
        self._marked_by: pd.DataFrame | None = None

    def mark(self, rejections: pd.DataFrame) -> None:
        """Note which of the spans a person has rejected."""
        if rejections is not self._marked_by:
            near = np.flatnonzero(self._table["recording"].isin(rejections["recording"].unique()))
            pairs = same_sound(self._table.iloc[near], rejections, by=("recording", "label"))
            self._rejected, self._marked_by = set(near[pairs[0]].tolist()), rejections

    def __len__(self) -> int:
        return len(self._table)

    @property
    def rows(self) -> int:
        """How many spans lie over each other at most."""
        ended = np.searchsorted(np.sort(self._ends), np.sort(self._starts) + 1e-6, "right")
        return min(int((np.arange(len(self)) + 1 - ended).max(initial=1)), MOST_ROWS)

    def cut(self, start: float, end: float, columns: int) -> dict[str, Any]:
        """The spans in view or, of too many, each column's count and one of its labels."""
        (seen,) = np.nonzero((self._starts <= end) & (self._ends >= start))
        if len(seen) <= MOST_DRAWN:
            return {"spans": self._records(seen)}
        first, last = (
            np.clip((each[seen] - start) * columns / (end - start), 0, columns - 1).astype(int)
            for each in (self._starts, self._ends)
        )
        changes = np.bincount(first, minlength=columns + 1)
        changes -= np.bincount(last + 1, minlength=columns + 1)
        begun = np.zeros(columns, int)
        begun[first] = seen
        codes = self._codes[np.maximum.accumulate(begun)]
        used, codes = np.unique(codes, return_inverse=True)
        return {
            "counts": changes.cumsum()[:-1].astype(np.float32),
            "codes": codes.astype(np.int32),
            "labels": [self.labels[each] for each in used],
        }

    def neighbour(self, step: int, rank: int | None, second: float) -> dict[str, Any] | None:
        """The span `step` away from the one at `rank`, or else from a second of the tape."""
        if rank is None and self.ranked:
            rank = -1 if step > 0 else len(self)
        elif rank is None:
            rank = int(np.searchsorted(self._starts, second)) - (step > 0)
        return self._records(np.array([rank + step]))[0] if 0 <= rank + step < len(self) else None

    def rank_of(self, id: int) -> int | None:
        (found,) = np.nonzero(self._table["id"].to_numpy() == id)
        return int(found[0]) if len(found) else None

    def _records(self, ranks: np.ndarray) -> list[dict[str, Any]]:
        rows = self._table.iloc[ranks].to_numpy(object).tolist() if len(ranks) else []
        return [
            dict(zip(SHOWN, row, strict=True), rank=rank, rejected=rank in self._rejected)
            for row, rank in zip(rows, ranks.tolist(), strict=True)
        ]
