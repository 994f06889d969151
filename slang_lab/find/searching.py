"""Search a project by example."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import spans
from ..project import Project
from ..search.kind import same_kind
from .queries import Query, query_snips


def similar(project: Project, query: Query, k: int = 20) -> pd.DataFrame:
    """The `k` stretches that sound most like `query`, the best first. They never overlap."""
    snips, corpus = query_snips(project, query), project.corpus()
    hits = [
        (corpus[at].recording, first, stop, score)
        for at, first, stop, score in same_kind(snips, corpus, k + 2)
        if corpus[at].recording != snips.recording
        or stop <= snips.first
        or first >= snips.first + len(snips)
    ][:k]
    found = pd.DataFrame(hits, columns=["recording", "first", "stop", "score"])
    start, end = (snips.snipper.grid.seconds(np.array(found[each])) for each in ("first", "stop"))
    return spans.table(found["recording"], start, end, "", found["score"])
