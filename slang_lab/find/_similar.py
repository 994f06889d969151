"""Search a project by example."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from .._base.errors import InputError, SlangWarning
from ..algorithms.common.embedded import Likenesses, minutes
from ..algorithms.search.embedded import reranked, same_vectors
from ..algorithms.search.kind import same_kind
from ..algorithms.search.sequence import same_sequence
from ..algorithms.search.shape import same_shape
from ..algorithms.search.space import Space
from ..algorithms.search.stretches import Hit
from ..algorithms.templates.examples import Example, is_matchable
from ..annotations.fields import SpansLike
from ..embedding.embedder import MissingModelError
from ..project import Project
from ..snips import SILENCE, Snips
from ..spans.algebra import centred_in, meets, middles, union
from ._common.project_spans import project_spans
from ._common.queries import (
    Marks,
    Query,
    embedded_snips,
    listed,
    marked_snips,
    query_example,
    query_settings,
    query_snips,
    query_span,
)

SENSES = {"kind": same_kind, "sequence": same_sequence}
MOST_HITS = 2000
SPARE = 200  # More hits for an embedding to rank.
LONGEST_CLIP = 144  # Frames: 3 s with the general preset.


def similar(
    project: Project,
    query: Query | Sequence[Query],
    k: int = 20,
    *,
    sense: str = "auto",
    within: SpansLike | None = None,
    right: Marks = None,
    wrong: Marks = None,
    embedding: bool = True,
) -> pd.DataFrame:
    """The `k` stretches that sound most like `query`, the best first. They never overlap.

    A box is the best query: what rises above the background between its `low` and `high` is sought
    on any background, whatever else sounds there. It warns if no hit stands out from chance.

    Parameters
    ----------
    project : Project
        One that has learned.
    query : span, table of spans, path or Sound
        A row of spans, (recording, start, end), a file or a `Sound`. Several rows, or a list, are
        examples of one sound. A span's `low`, `high` and `channel` say where to listen.
    k : int, default 20
        The most hits to give, up to 2,000.
    sense : str, default "auto"
        "shape" matches the examples' pictures on the staves, at about their pitch and tempo.
        "kind" seeks the same whole-frame snips in any order, which suits textures and scenes.
        "sequence" seeks them in the same order, at half to twice the tempo. "auto" is "shape" for a
        sound of up to a few seconds that rises above its background, and otherwise "kind".
        "embedding" gives the nearest windows of the project's pretrained model, and uses no snips.
    within : pandas.DataFrame, optional
        Spans to confine the hits to, such as those of `where`.
    right, wrong : table of spans, optional
        Earlier hits that refine the ranking. Like the query, they are not returned again.
    embedding : bool, default True
        Whether the project's embedding, if it has one, helps to rank the hits. Its weight is set by
        how well it ranks the other examples, and any annotations with the query's label.

    Returns
    -------
    pandas.DataFrame
        Spans whose `score` is 1 for a copy and near 0 for unrelated sound. `matched` names their
        snips. Hits by shape, and those of a query with a band, have `low` and `high` in hertz.

    Examples
    --------
    >>> hits = sl.find.similar(project, ("dawn.wav", 12.0, 13.5))
    >>> sl.find.similar(project, ("dawn.wav", 12.0, 13.5), right=hits[:3], wrong=hits[3:5])
    """
    checks.choice("sense", sense, ["auto", "shape", *SENSES, "embedding"])
    checks.whole("k", k, 1, MOST_HITS)
    liked, disliked = [*_examples(project, query), *listed(right)], listed(wrong)
    parts = corpus = project.corpus()
    if within is not None:
        parts = _confined(corpus, union(project_spans(project, within, "within")))
    marks = _embedded(project, liked, disliked, embedding, is_needed=sense == "embedding")
    likenesses = Likenesses(corpus, *marks) if marks and corpus else None
    if sense == "embedding":
        assert marks
        hits = same_vectors(parts, likenesses.of(), [*marks[0], *marks[1]], k) if likenesses else []
        return _inside_recordings(project, _as_spans(_sounding(hits)[:k]))
    spare = SPARE if likenesses else 0
    if examples := _shapes(project, liked, sense):
        hits, band, left_out = _by_shape(project, parts, examples, disliked, k, spare)
    else:
        hits = _by_snips(project, corpus, parts, liked, disliked, k + spare // 2, sense)
        band, left_out = {}, np.empty(0)
    if (hits := _sounding(hits)) and marks and likenesses:
        hits = reranked(hits, likenesses, left_out, _are_labelled(project, marks[0], hits))
    found = _as_spans(hits[:k]).assign(**band | _band_of_boxes(project, liked))
    return _inside_recordings(project, found)


def _examples(project: Project, query: Any) -> list[Any]:
    is_several = isinstance(query, pd.DataFrame | list) and not _is_span(query)
    if not (examples := listed(query) if is_several else [query]):
        raise InputError("The query has no rows.")
    query_snips(project, examples[0])  # Refuses silence.
    return examples


def _band_of_boxes(project: Project, queries: list[Any]) -> dict[str, float]:
    """The typical `low` and `high` of the queries that state a band, if any does."""
    bands = np.array([query_span(project, each)[3:5] for each in queries])
    if not len(boxes := bands[(bands[:, 0] > 0) | (bands[:, 1] < np.inf)]):
        return {}
    low, high = np.median(boxes, axis=0)
    return {"low": low, "high": high if high < np.inf else np.nan}


def _sounding(hits: list[Hit]) -> list[Hit]:
    return [hit for hit in hits if (hit.snips[0] != SILENCE).any()]


def _is_span(query: object) -> bool:
    return isinstance(query, list) and len(query) > 1 and isinstance(query[1], Real)


def _shapes(project: Project, queries: list[Any], sense: str) -> list[Example]:
    """The examples to match by shape, or none if that does not suit."""
    if sense == "shape" and not project.snipper.staves:
        raise InputError("A search by shape needs staves. `project.learn(refit=True)` adds them.")
    if sense in SENSES or not project.snipper.staves:
        return []
    examples = [query_example(project, each) for each in queries]
    first = examples[0]
    # A whole clip has no background to stand out from, unless it is a short cut of one sound.
    is_scene = (
        first.stop - first.first > max(LONGEST_CLIP, 0.9 * len(first.snips)) and not first.band
    )
    return examples if sense == "shape" or (is_matchable(examples) and not is_scene) else []


def _embedded(
    project: Project, right: list[Any], wrong: list[Any], embedding: bool, *, is_needed: bool
) -> tuple[list[Snips], list[Snips]] | None:
    """The right and the wrong sounds with their windows, if the embedding is to be used."""
    if not (snipper := project.snipper_with(embedding)).pretrained:
        if is_needed:
            raise InputError('The sense "embedding" needs one. Run `project.embed` first.')
        return None
    try:
        return embedded_snips(project, snipper, right), embedded_snips(project, snipper, wrong)
    except MissingModelError as error:
        if is_needed:
            raise
        warnings.warn(f"The embedding is left out. {error}", SlangWarning, stacklevel=3)
        return None


def _are_labelled(project: Project, examples: list[Snips], hits: list[Hit]) -> np.ndarray:
    """Which hits have a label that the examples have too, and lie apart from those."""
    truth, sounds = project.annotations.truth(), [each.snips for each in hits]
    asked = _as_spans([Hit(each, 1, "") for each in examples])
    own = truth[centred_in(truth, asked)]
    same = truth[truth["label"].isin(own["label"][meets(own, middles(asked))])]
    keys = minutes([*examples, *sounds])
    is_apart = ~np.isin(keys[len(examples) :], keys[: len(examples)])
    return centred_in(_as_spans(hits), same) & is_apart


def _by_shape(
    project: Project,
    parts: Sequence[Snips],
    examples: list[Example],
    wrong: list[Any],
    k: int,
    spare: int,
) -> tuple[list[Hit], dict[str, float], np.ndarray]:
    """The hits, their band, and each example's score with itself left out."""
    rejections = [query_example(project, each) for each in wrong]
    hits, (low, high), is_chance, left_out = same_shape(parts, examples, rejections, k, spare)
    if is_chance:
        message = "No hit stands out from chance, so the sound may not be in here."
        warnings.warn(message, SlangWarning, stacklevel=3)
    return hits, {"low": float(low), "high": float(high)}, left_out


def _by_snips(
    project: Project,
    corpus: Sequence[Snips],
    parts: Sequence[Snips],
    right: list[Any],
    wrong: list[Any],
    k: int,
    sense: str,
) -> list[Hit]:
    liked, disliked = marked_snips(project, right), marked_snips(project, wrong)
    hits = []
    if parts := _without(parts, [*liked, *disliked], len(liked[0]) // 2):
        space = Space(corpus, len(liked[0]))
        settings = query_settings(project, right[0], parts, len(liked[0]), space)
        hits = SENSES.get(sense, same_kind)(liked, disliked, parts, k, space, settings)
    return hits


def _as_spans(hits: list[Hit]) -> pd.DataFrame:
    start, end = np.reshape([hit.snips.extent for hit in hits], (-1, 2)).T
    return spans.table(
        [hit.snips.recording for hit in hits],
        start,
        end,
        score=[max(hit.score, -1) for hit in hits],
        matched=pd.Series([hit.matched for hit in hits], dtype=str),
    )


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
