"""The diarization error rate."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError
from ..spans.intervals import indices
from .matching import checked_events


def diarization_error(truth: pd.DataFrame, found: pd.DataFrame, *, collar: float = 0) -> pd.Series:
    """How much of the time turns go to nobody, to somebody in silence, or to the wrong speaker.

    Labels are paired one to one in each recording so that they agree for longest. People who speak
    at once each count. All recordings of either table count, weighted by their time.

    Parameters
    ----------
    truth, found : pandas.DataFrame
        Turns: spans whose `label` is the speaker.
    collar : float, default 0
        The seconds on either side of every true start and end that are not scored.

    Returns
    -------
    pandas.Series
        `missed`, `false` and `confused` time as shares of true speaker time, and their sum,
        `error`.

    Examples
    --------
    >>> truth = sl.spans.table("a.wav", [0, 6], [6, 8], ["ann", "bo"])
    >>> float(sl.metrics.diarization_error(truth, truth.assign(label="speaker 1"))["error"])
    0.25
    """
    collar = checks.seconds("collar", collar)
    sides = [checked_events(truth, "truth"), checked_events(found, "found")]
    both = pd.concat([side.assign(true=side is sides[0]) for side in sides])
    seconds = np.zeros(4)
    for _, rows in both.groupby("recording"):
        seconds += _seconds(rows[rows["true"]], rows[~rows["true"]], collar)
    if not seconds[0]:
        raise InputError("`truth` has no speech to score, outside the collars.")
    shares = seconds[1:] / seconds[0]
    return pd.Series([shares.sum(), *shares], ["error", "missed", "false", "confused"])


def _seconds(truth: pd.DataFrame, found: pd.DataFrame, collar: float) -> list[float]:
    """One recording's true, missed, false and confused speaker time."""
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import csr_array

    edges = truth[["start", "end"]].to_numpy().ravel()
    collars = pd.DataFrame({"start": edges - collar, "end": edges + collar, "label": ""})
    tables = (truth, found, collars)
    cuts = np.unique(np.concatenate([each[["start", "end"]].to_numpy() for each in tables]))

    def active(spans: pd.DataFrame) -> csr_array:
        """Whether each label holds between each cut and the next."""
        first, stop = np.searchsorted(cuts, spans[["start", "end"]].to_numpy().T)
        codes, labels = pd.factorize(spans["label"])
        steps = indices(first, stop)
        cells = np.ones(len(steps)), (np.repeat(codes, stop - first), steps)
        return csr_array(cells, shape=(len(labels), len(cuts) - 1)).sign()

    true, said, unscored = map(active, tables)
    weights = np.diff(cuts) * (unscored.sum(axis=0) == 0)
    shared = (true.multiply(weights) @ said.T).toarray()
    agreed = shared[linear_sum_assignment(shared, maximize=True)].sum()
    wanted, given = true.sum(axis=0), said.sum(axis=0)
    paired = np.minimum(wanted, given)
    return [
        weights @ wanted,
        weights @ (wanted - paired),
        weights @ (given - paired),
        max(weights @ paired - agreed, 0),
    ]
