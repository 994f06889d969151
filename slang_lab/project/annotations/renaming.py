"""Giving labels a new name. Where several become one, only what holds of them all is kept."""

from __future__ import annotations

import json

import numpy as np
import pandas as pd

from ..._base.errors import unknown
from ..._base.progress import counted
from ...annotations.fields import TRUE_ORIGINS, lookalikes
from ...annotations.ontology import Ontology
from . import journal, searches, verdicts
from .journal import EVENT, REJECTION, REVIEWED, UndoStep


def rename(step: UndoStep, labels: list[str], new: str, ontology: Ontology) -> str:
    """Gives a remark on what could not be carried over, which may be empty."""
    names = list(dict.fromkeys([*labels, new]))
    events, rejections = (journal.of_kind(step.connection, k, names) for k in (EVENT, REJECTION))
    regions = journal.of_kind(step.connection, REVIEWED)
    sets = {text: set(json.loads(text)) for text in regions["label"].unique()}
    used = set().union(*sets.values(), events["label"], rejections["label"])
    if missing := [label for label in labels if label not in used]:
        raise unknown("label", missing[0], journal.labels(step.connection))
    joined = [name for name in names if name in used]
    # For each label that goes into the new one: the labels whose absence shows its absence.
    ruled_out_by = [
        {*ontology.broader(name), *(other for other in joined if lookalikes([name, other]))}
        for name in joined
    ]

    holds = np.ones(len(rejections), bool)
    for others in ruled_out_by:
        said = rejections[rejections["label"].isin(others)]
        holds &= verdicts.among(rejections, said, ["recording"])
    is_new = (rejections["label"] == new).to_numpy()
    step.remove(rejections[holds != is_new])
    carried = rejections[holds & ~is_new]
    verdicts.add_rejections(step, carried.assign(label=new), lists=carried["label"])
    _rename_events(step, events, new)
    searches.rename(step, labels, new)

    lost = 0
    for text, listed in sets.items():
        if listed & set(joined):
            is_whole = all(listed & others for others in ruled_out_by)
            kept = listed - set(joined) | ({new} if is_whole else set())
            rows = regions[regions["label"] == text]
            lost += 0 if is_whole else len(rows)
            if kept != listed:
                step.remove(rows)
                verdicts.add_reviewed(step, rows[: None if kept else 0].assign(label=_text(kept)))
    if not lost and holds.all():
        return ""
    return (
        f"{counted(lost, 'reviewed region')} and {counted(int((~holds).sum()), 'rejection')} spoke "
        f"of only some of {', '.join(joined)}, so they do not count for {new}. If the labels meant "
        'the same, undo, link them as "synonym" in the ontology, and rename again.'
    )


def _rename_events(step: UndoStep, events: pd.DataFrame, new: str) -> None:
    """A sound that is one of the labels is the new one, whichever others it is not."""
    old = events[events["label"] != new].sort_index()
    renamed = old.assign(label=new)
    rejections = journal.of_kind(step.connection, REJECTION, [new])
    true = renamed[renamed["origin"].isin(TRUE_ORIGINS)]
    step.remove(rejections[verdicts.among(rejections, true)])
    step.remove(old)
    verdicts.add_events(step, renamed, lists=old["label"])


def _text(labels: set[str]) -> str:
    return json.dumps(sorted(labels))
