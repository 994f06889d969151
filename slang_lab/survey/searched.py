"""Which recordings were searched for each label. It is never assumed that a model has run."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._base.errors import InputError
from .._base.progress import counted
from ..annotations.fields import MODEL, TRUE_ORIGINS
from ..annotations.runs import AnalysisRun
from ..project.tally import REJECTED

UNLISTED = ("", *TRUE_ORIGINS, "place", "speakers")
"""The origins of people, and of finders that go through the whole project."""


class UnknownEffortError(InputError):
    """Nothing says whether a model heard the recordings on which it has no detection."""


def searched(
    events: pd.DataFrame,
    rows: np.ndarray,
    names: pd.Index,
    labels: Sequence[str],
    runs: Sequence[AnalysisRun],
    chosen: np.ndarray | None,
) -> list[tuple[list[str], np.ndarray]]:
    """Labels that share their effort, each group with a mask over `names`.

    `rows` has each event's place in `names`, and `chosen` is the user's word on the matter.
    """
    masks = [names.isin(list(run.heard)) for run in runs]
    codes, origins = _origins(events)
    is_standing = (events["verdict"] != REJECTED).to_numpy()
    is_unstated = (events["origin"] == "").to_numpy()
    accepted = events.reindex(columns=["proposed_by"])["proposed_by"]
    members = events.groupby("label").indices
    groups: dict[bytes, tuple[list[str], np.ndarray]] = {}
    for label in labels:
        own = members.get(label, rows[:0])
        found = own[codes[own] >= 0]
        models = set(origins[np.unique(codes[found])])
        proposers = models | set(accepted.iloc[own].dropna().unique())
        proposers |= {MODEL} if is_unstated[own].any() else set()
        is_any = not proposers and not is_standing[own].any()
        lists = [
            mask
            for run, mask in zip(runs, masks, strict=True)
            if (label in run.labels if run.labels else is_any or run.origin in proposers)
        ]
        heard = np.logical_or.reduce([np.zeros(len(names), bool), *lists])
        if not (lists and heard[rows[found]].all()):
            heard[rows[found]] = True
            if models and chosen is None and not heard.all():
                raise _unknown(label, names[~heard])
            heard[:] = True
        heard &= True if chosen is None else chosen
        groups.setdefault(heard.tobytes(), ([], heard))[0].append(label)
    return list(groups.values())


def _origins(events: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The model behind each event as a number, which is -1 for none, and the models' names."""
    origin = events["origin"]
    if "fingerprint" in events:  # A classifier states no origin, but only `predict` gives this.
        origin = origin.mask((origin == "") & events["fingerprint"].notna(), MODEL)
    codes, names = pd.factorize(origin.mask(origin.isin(UNLISTED)))
    return codes, names.to_numpy(object)


def _unknown(label: str, names: pd.Index) -> UnknownEffortError:
    return UnknownEffortError(
        f"Nothing says whether {counted(len(names), 'recording')} with no detection of {label!r}, "
        f'such as {names[0]}, had been searched for it. If all were, give recordings="*" '
        '(--recording "*"), or else name those that were. The tables of `predict` know this '
        "themselves, if you pass them as a list and do not join them."
    )
