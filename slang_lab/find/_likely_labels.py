"""The labels that a sound resembles."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from .._base.errors import InputError
from ..algorithms.search import ranking
from ..algorithms.search.space import Space
from ..project import Project
from ._common.queries import (
    Query,
    cropped,
    query_snips,
)

EXAMPLES_PER_LABEL = 300
"""A sample of each label is compared, so that a common one cannot make the call slow."""
VOTERS = 3
"""A label is as near as this many of its nearest annotations, so one stray does not decide."""
VOTE_SHARPNESS = 8.0
"""A label's vote falls with this power of its distance."""


def likely_labels(project: Project, query: Query, k: int = 5) -> pd.DataFrame:
    """The `k` labels whose annotations sound most like `query`, the likeliest first.

    Parameters
    ----------
    project : Project
        One that has learned, and has true annotations.
    query : path, Sound, span or tuple
        A file, a `Sound`, one row of spans, or (recording, start, end) in seconds.
    k : int, default 5
        The most labels to return.

    Returns
    -------
    pandas.DataFrame
        For each label, the span of its nearest annotation, so that it can be heard. `score` is the
        label's share of the vote among all labels, and `similarity` says how near that annotation
        is, up to 1.

    Examples
    --------
    >>> sl.find.likely_labels(project, "call.wav", k=3)
    """
    checks.whole("k", k, 1)
    snips, corpus = query_snips(project, query), project.corpus()
    by_name, truth = {each.recording: each for each in corpus}, project.annotations.truth()
    truth = truth.loc[truth["recording"].isin(by_name), list(spans.COLUMNS[:4])]
    if truth.empty:
        raise InputError("The project has no labels yet. Add or read some annotations first.")
    truth = truth.sample(frac=1, random_state=0).groupby("label").head(EXAMPLES_PER_LABEL)
    space = Space(corpus, len(snips))
    wanted = space.vectors([snips])[0]
    truth["similarity"] = [
        float(space.vectors([cropped(by_name[name], start, end)])[0] @ wanted)
        for name, start, end, _ in truth.itertuples(index=False)
    ]
    voters = truth.sort_values("similarity", ascending=False).groupby("label").head(VOTERS)
    nearness = voters["similarity"].pipe(ranking.closeness)
    closeness = nearness.groupby(voters["label"]).mean()
    votes = np.exp(VOTE_SHARPNESS * closeness)
    nearest = voters.drop_duplicates("label")
    nearest.insert(4, "score", nearest["label"].map(votes / votes.sum()).astype(float))
    return nearest.sort_values("score", ascending=False, ignore_index=True).head(k)
