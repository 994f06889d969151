"""The whole sounds that lassoed snips stand for, and labelling them.

Another lasso may cut a steady sound a little longer or shorter, and may join several of them. So
it is not enough to ask what is the same sound: no stretch may overlap a label like its own.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from ... import find, spans
from ...annotations.fields import TRUE_ORIGINS, checked_label
from ...annotations.sameness import has_same
from ...project import Project
from ...snips import Codebook, Snips
from ...spans.algebra import SLACK, meets, mostly_inside, shared
from ...spans.frames import from_frames, to_frames
from ...spans.intervals import cut

MADE_BY, LASSO = "made_by", "lasso"
MOSTLY = 0.5  # Of an event's energy, which the snips must hold.
BRIDGED_FRAMES, STEADY_FRAMES = 2, 32
BOX = ["recording", "start", "end", "low", "high"]


class AlphabetEvents:
    """The events that an alphabet can speak of: those on its stave, or else the foremost."""

    def __init__(self, project: Project, corpus: dict[str, Snips], codebook: Codebook) -> None:
        self._corpus, self._codebook = corpus, codebook
        self._stave, staves = project.snipper.stave(codebook.name), project.snipper.staves
        events = find.events(project)
        events = events[events["recording"].isin(corpus)].reset_index(drop=True)
        if staves is not None and self._stave is not None:
            low, high = staves.bands[self._stave]
            self._events = events[(events["low"] < high) & (events["high"] > low)]
        else:
            own, other, common = shared(events, events)
            lengths, scores = (
                (events["end"] - events["start"]).to_numpy(),
                events["score"].to_numpy(),
            )
            is_behind = (scores[own] < scores[other]) & (2 * np.diff(common)[:, 0] > lengths[own])
            self._events = events.drop(np.unique(own[is_behind]))

    def of(self, snips: np.ndarray) -> pd.DataFrame:
        """The events that are mostly these snips, and long stretches of them that hold none."""
        grid, name = self._codebook.grid, self._codebook.name
        members, runs = np.isin(np.arange(len(self._codebook)), snips), []
        times, is_chosen = (
            self._events[["start", "end"]].to_numpy(),
            np.zeros(len(self._events), bool),
        )
        rows_of = self._events.groupby("recording").indices
        for recording, each in self._corpus.items():
            lassoed = members[each[name]]
            runs.append(cut(lassoed, 0, gap=BRIDGED_FRAMES, shortest=STEADY_FRAMES))
            if (rows := rows_of.get(recording)) is not None:
                frames = to_frames(grid, times[rows], len(each), least=1).ravel()
                power = self._power(each)
                held, whole = (
                    np.add.reduceat(np.r_[x, 0], frames)[::2] for x in (power * lassoed, power)
                )
                is_chosen[rows] = held > MOSTLY * whole
        chosen, steady = self._events[is_chosen], from_frames(grid, list(self._corpus), runs)
        steady = steady[~meets(steady, chosen)]
        every = pd.concat([chosen, steady] if len(steady) else [chosen]).sort_values(BOX[:2])
        return spans.table(**dict(every[BOX].items()))

    def _power(self, snips: Snips) -> np.ndarray:
        if snips.tiles is None or self._stave is None:
            return 10 ** (snips.levels.astype(float) / 10)
        return snips.tiles[:, 1, self._stave].astype(float) ** 2


def label_stretches(project: Project, stretches: pd.DataFrame, label: str) -> int:
    """Annotate them in one step, in place of what earlier lassos made inside them.

    A stretch is left as it is where a person has rejected it under `label`, or has already given
    that label to any of its time. Gives how many have the label afterwards.
    """
    store, label = project.annotations, checked_label(label)
    stretches = stretches[~has_same(stretches, store.rejections(label=label))]
    true = store.table(origin=TRUE_ORIGINS)
    is_alike = (true["label"] == label).to_numpy()
    is_kind = true["label"].isin(project.ontology.expand(label)).to_numpy() & ~is_alike
    by_lasso = (true.reindex(columns=[MADE_BY])[MADE_BY] == LASSO).to_numpy()
    covered = by_lasso & ~is_kind & mostly_inside(true, stretches)

    ours, _, common = shared(stretches, true[is_alike & ~covered])
    new = stretches.drop(stretches.index[np.unique(ours[np.diff(common)[:, 0] > SLACK])])
    # What is the same sound as a new stretch is carried on by that, with its id and its notes.
    gone = covered & (~is_alike | mostly_inside(true, new)) & ~has_same(true, new)
    changes = store.changes().delete(true[gone])
    changes.relabel(new.assign(**{MADE_BY: LASSO}), label, redraw=True).save()
    return len(stretches)
