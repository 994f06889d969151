"""What annotations say about runs of words: each word's spans, the pauses, and their order."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ... import spans
from ..._base.errors import InputError
from ...features import Grid
from ...spans.algebra import difference, meeting, middles, union
from ..classification.training_set import MOST_EXAMPLES

PAUSE = ""
PAUSE_FRAMES, MOST_PAUSES = 64, 2000
"""Pauses are sampled in pieces of this length, so that long ones need not be read whole."""


class WordTrainingSet:
    def __init__(self, words: pd.DataFrame, reviewed: pd.DataFrame) -> None:
        """`reviewed` has a row for each label that a region was searched for."""
        self.words, self.labels = words, sorted(words["label"].unique())
        by_label = union(reviewed, ["recording", "label"]).assign(depth=1)
        self.reviewed = _stretches(by_label, len(self.labels))
        """The time that was searched for every label."""
        if self.reviewed.empty:
            raise InputError(
                "Pauses and the order of words are known only in time that is reviewed for every "
                "label, and there is none. Mark some, or pass complete=True if all is labelled."
            )

    def inside(self, table: pd.DataFrame) -> pd.DataFrame:
        """The spans whose middle is reviewed, in order, each with the number of its `region`."""
        rows, regions = meeting(middles(table), self.reviewed)
        return table.iloc[rows].assign(region=regions).sort_values(["region", "start"])

    def runs(self) -> list[list[int]]:
        """The numbers of the words in each reviewed region."""
        regions = self.inside(self.words).groupby("region")["label"]
        return [pd.Index(self.labels).get_indexer(each).tolist() for _, each in regions]

    def examples(self, grid: Grid) -> pd.DataFrame:
        """A bounded sample of each word's spans, and of short pieces of the pauses."""
        words = self.words.sample(frac=1, random_state=0).groupby("label")
        gaps = difference(self.reviewed, self.words)
        step = PAUSE_FRAMES * grid.hop
        gaps = gaps[gaps["end"] - gaps["start"] >= grid.hop]
        pieces = gaps.loc[gaps.index.repeat(np.ceil((gaps["end"] - gaps["start"]) / step))]
        start = pieces["start"].to_numpy() + step * pieces.groupby(level=0).cumcount().to_numpy()
        end = np.minimum(start + step, pieces["end"].to_numpy())
        pauses = spans.table(pieces["recording"].to_numpy(), start, end, PAUSE)
        pauses = pauses.sample(min(len(pauses), MOST_PAUSES), random_state=0)
        return pd.concat([words.head(MOST_EXAMPLES // len(self.labels)), pauses], ignore_index=True)


def _stretches(table: pd.DataFrame, depth: int) -> pd.DataFrame:
    """Where the spans that are under way add up to this `depth`."""
    ends = table.assign(start=table["end"], depth=-table["depth"])
    steps = pd.concat([table, ends]).groupby(["recording", "start"])["depth"].sum()
    edges = steps[steps != 0].cumsum().reset_index()
    edges["end"] = edges["start"].shift(-1)
    return edges.loc[edges["depth"] == depth, ["recording", "start", "end"]].reset_index(drop=True)
