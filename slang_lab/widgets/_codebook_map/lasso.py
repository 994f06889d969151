"""Labelling the stretches that lassoed snips make up.

Another lasso cuts the same sounds a little longer or shorter, and may join several of them. So here
it is not enough to ask what is the same sound: no stretch may overlap a label like its own.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...annotations.fields import TRUE_ORIGINS, checked_label
from ...annotations.sameness import has_same
from ...project import Project
from ...spans.algebra import SLACK, mostly_inside, shared

MADE_BY, LASSO = "made_by", "lasso"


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
