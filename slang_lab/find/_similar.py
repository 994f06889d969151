"""Search a project by example."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from ..algorithms.search.kind import same_kind
from ..algorithms.search.sequence import same_sequence
from ..algorithms.search.space import Space
from ..annotations.fields import SpansLike
from ..project import Project
from ..snips import SILENCE, Snips
from ..spans.algebra import union
from ._common.project_spans import project_spans
from ._common.queries import (
    Marks,
    Query,
    marked_snips,
    query_settings,
    query_snips,
    query_span,
)

SENSES = {"kind": same_kind, "sequence": same_sequence}
MOST_HITS = 2000


def similar(
    project: Project,
    query: Query,
    k: int = 20,
    *,
    sense: str = "kind",
    within: SpansLike | None = None,
    right: Marks = None,
    wrong: Marks = None,
) -> pd.DataFrame:
    """The `k` stretches that sound most like `query`, the best first. They never overlap.

    `query` is a file, a `Sound`, a row of spans or (recording, start, end). A span is best: what
    rises above its surroundings, between its `low` and `high`, is sought on any background.
    `sense` is "kind" for the same snips in any order, or "sequence" for the same order at half to
    twice the tempo. `within` confines the hits to some spans, such as those of `where`. `right` and
    `wrong` are earlier hits that refine the ranking; like the query, they are not returned again.

    `score` is 1 for a copy and near 0 for unrelated sound, and `matched` names the snips. The hits
    of a query with a band have its `low` and `high`.

    >>> hits = similar(project, ("dawn.wav", 12.0, 13.5))
    >>> similar(project, ("dawn.wav", 12.0, 13.5), right=hits[:3], wrong=hits[3:5])
    """
    checks.choice("sense", sense, SENSES)
    checks.whole("k", k, 1, MOST_HITS)
    liked = [query_snips(project, query), *marked_snips(project, right)]
    disliked, corpus = marked_snips(project, wrong), project.corpus()
    parts = (
        corpus
        if within is None
        else _confined(corpus, union(project_spans(project, within, "within")))
    )
    parts = _without(parts, [*liked, *disliked], len(liked[0]) // 2)
    hits = []
    if parts:
        space = Space(corpus, len(liked[0]))
        settings = query_settings(project, query, parts, len(liked[0]), space)
        hits = SENSES[sense](liked, disliked, parts, k, space, settings)
    hits = [hit for hit in hits if (hit.snips[0] != SILENCE).any()]
    first, length = np.array([(h.snips.first, len(h.snips)) for h in hits]).reshape(-1, 2).T
    seconds = liked[0].snipper.grid.seconds
    found = spans.table(
        [hit.snips.recording for hit in hits],
        seconds(first),
        seconds(first + length),
        score=[max(hit.score, -1) for hit in hits],
        matched=pd.Series([hit.matched for hit in hits], dtype=str),
    )
    asked = query_span(project, query)
    if asked.low > 0 or asked.high < np.inf:
        found = found.assign(low=asked.low, high=asked.high if asked.high < np.inf else np.nan)
    return _inside_recordings(project, found)


def _confined(corpus: Sequence[Snips], regions: pd.DataFrame) -> list[Snips]:
    by_name = {each.recording: each for each in corpus}
    regions = regions[regions["recording"].isin(by_name)]
    if regions.empty:
        return []
    frames = corpus[0].snipper.grid.frame_at(regions[["start", "end"]].to_numpy(float)).tolist()
    rows = zip(regions["recording"], frames, strict=True)
    return [part for name, edges in rows if len(part := by_name[name].part(*edges))]


def _without(parts: Sequence[Snips], known: Sequence[Snips], least: int) -> list[Snips]:
    """`parts` less the `known` stretches, and less what they leave shorter than `least` frames."""
    holes = defaultdict(list)
    for each in known:
        holes[each.recording].append((each.first, each.first + len(each)))
    left = []
    for part in parts:
        at, pieces = 0, []
        for first, stop in sorted(holes.get(part.recording, ())):
            if first < part.first + len(part) and stop > part.first:
                pieces.append((at, first - part.first))
                at = max(at, stop - part.first)
        if pieces:
            pieces.append((at, len(part)))
            left += [part.part(first, stop) for first, stop in pieces if stop - first > least]
        else:
            left.append(part)
    return left


def _inside_recordings(project: Project, found: pd.DataFrame) -> pd.DataFrame:
    """A recording shorter than a window has a frame that outlasts it."""
    durations = {name: project.recording(name).duration for name in set(found["recording"])}
    ends = found["recording"].map(durations).astype(float)
    starts = found["start"].where(found["start"] < ends, 0.0)
    return found.assign(start=starts, end=np.minimum(found["end"], ends))
