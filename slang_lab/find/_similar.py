"""Search a project by example, and find the labels that a sound resembles."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from .._base.errors import InputError
from ..algorithms.search import ranking
from ..algorithms.search.kind import same_kind
from ..algorithms.search.sequence import same_sequence
from ..algorithms.search.space import Space
from ..annotations.fields import SpansLike
from ..project import Project
from ..snips import SILENCE, Snips
from ._common.queries import (
    Marks,
    Query,
    cropped,
    marked_snips,
    query_settings,
    query_snips,
    query_span,
    region_spans,
)
from ._where import where as where

SENSES = {"kind": same_kind, "sequence": same_sequence}
MOST_HITS = 2000
EXAMPLES_PER_LABEL = 300
VOTERS = 3
VOTE_SHARPNESS = 8.0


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
    parts = corpus if within is None else _confined(corpus, region_spans(project, within))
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


def likely_labels(project: Project, query: Query, k: int = 5) -> pd.DataFrame:
    """The `k` labels whose annotations sound most like `query`, the likeliest first.

    Each row is the label's nearest annotation, so it can be heard. `score` is the label's share of
    the vote among all labels, and `similarity` says how near that annotation is.

    >>> likely_labels(project, "mystery.wav")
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
    durations = {name: project.catalog.get(name).duration for name in set(found["recording"])}
    ends = found["recording"].map(durations).astype(float)
    starts = found["start"].where(found["start"] < ends, 0.0)
    return found.assign(start=starts, end=np.minimum(found["end"], ends))
