"""What is unlike the normal in a project."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from .._base.errors import AudioError, InputError, unknown
from .._base.parallel import map_with_progress
from .._base.progress import spoken_duration
from ..algorithms import anomalies as method
from ..algorithms import odd_events
from ..algorithms.events.scales import finer
from ..annotations.fields import as_table
from ..project import Project, checked_project
from ..project.missing import warn_of_missing
from ..snips import Snips
from ..spans.algebra import union
from ..spans.checks import check_starts
from ._common.project_spans import project_spans

USUAL_FRAMES = 32
"""The default window: 0.7 s in the general preset."""
FEWEST_WINDOWS = 40
"""Of normal sound: enough for each fold to have some."""
FOREVER = 1e9

Normal: TypeAlias = str | Iterable[str] | pd.DataFrame | None


def anomalies(
    project: Project,
    normal: Normal = None,
    *,
    k: int = 20,
    duration: float | None = None,
    among: pd.DataFrame | None = None,
    embedding: bool = True,
) -> pd.DataFrame:
    """The `k` stretches that are least like `normal`, or like the rest of the project.

    Parameters
    ----------
    project : Project
        One that has learned.
    normal : str, list of str or pandas.DataFrame, optional
        Recordings by name, or spans, that show what is usual. They are left out of the result. By
        default each stretch is judged against the rest of the project.
    k : int, default 20
        The most stretches to return.
    duration : float, optional
        The seconds over which sound is judged, by default 32 frames. It takes 40 times this much
        normal sound.
    among : pandas.DataFrame, optional
        Spans to rank in place of stretches, such as `events`. Each is judged by its shape and its
        timing among those of its label, of which there must be 10. Not with `normal` or `duration`.
    embedding : bool, default True
        Whether stretches are also judged by the project's embedding, if it has one. `score` then
        adds `novelty`: how far their vectors lie from the nearest normal ones, in deviations.

    Returns
    -------
    pandas.DataFrame
        Spans labelled "anomaly", the strangest first. `score` adds `surprise`, how rare the snips
        are, and `distance`, how badly the codebooks fit. Both count deviations from the usual, and
        `distance` is empty where the audio is not at hand. With `among`, the rows are the given
        ones, and `score` adds `odd_shape` and `early`: how much further from the usual shape a span
        lies than its neighbours do, and by how many of their deviations it comes too soon.

    Examples
    --------
    >>> sl.find.anomalies(project, normal=["monday.wav", "night.wav"], k=5)
    >>> sl.find.anomalies(project, among=sl.find.events(project), k=5)
    """
    checks.whole("k", k, 1)
    if among is not None:
        if normal is not None or duration is not None:
            raise InputError("`among` judges spans by each other, without `normal` or `duration`.")
        return _odd_spans(project, among).head(k)
    if duration is not None:
        checks.seconds("duration", duration, above=True)
    checked_project(project)
    corpus = project.corpus()
    snipper = project.snipper_of(corpus)
    grid = snipper.grid
    width = USUAL_FRAMES if duration is None else max(round(duration / grid.hop), 1)
    usual, judged = (None, corpus) if normal is None else _split(project, corpus, normal)
    if (frames := sum(map(len, corpus if usual is None else usual))) < FEWEST_WINDOWS * width:
        raise InputError(
            f"It takes {spoken_duration(FEWEST_WINDOWS * width * grid.hop)} of sound to learn what "
            f"is normal, and there is only {spoken_duration(frames * grid.hop)}."
        )
    if not judged:
        raise InputError("All of the project is given as normal, which leaves nothing to judge.")
    recordings, lost = {each.name: each for each in project.all_recordings()}, {}

    def distances(snips: Snips) -> np.ndarray | None:
        try:
            audio = recordings[snips.recording].audio()
            return method.distance(snipper, audio, snips.first, snips.first + len(snips))
        except (AudioError, InputError) as error:  # The file is gone, or the user's featurizer is.
            reason = error.reason if isinstance(error, AudioError) else str(error).rstrip(".")
            lost[snips.recording] = f"{reason}, so only surprise counts there"
            return None

    embedding = bool(project.snipper_with(embedding).pretrained)
    found = method.rank(judged, usual, distances, width=width, count=int(k), embedding=embedding)
    novelty = {"novelty": np.array([each.novelty for each in found])} if embedding else {}
    warn_of_missing(dict(sorted(lost.items())))
    return spans.table(
        [each.snips.recording for each in found],
        grid.seconds([each.snips.first for each in found]),
        grid.seconds([each.snips.first + len(each.snips) for each in found]),
        "anomaly",
        [each.score for each in found],
        surprise=np.array([each.surprise for each in found]),
        distance=np.array([each.distance for each in found]),
    ).assign(**novelty)


def _odd_spans(project: Project, among: pd.DataFrame) -> pd.DataFrame:
    """The given rows, the oddest first. A recording with enough of a label sets its own normal."""
    rows = project_spans(project, among, "among")
    audio = project.available_audio(rows["recording"].unique().tolist())
    rows = rows[rows["recording"].isin(audio)].sort_values(["recording", "start"], kind="stable")
    rows = rows[rows.groupby("label")["start"].transform("size") >= odd_events.FEWEST]
    if rows.empty:
        raise InputError(f"It takes {odd_events.FEWEST} spans of a label to learn what is usual.")
    grid, seconds = finer(project.snipper.grid), rows[["start", "end"]].to_numpy()

    def shapes(name: str) -> tuple[np.ndarray, np.ndarray]:
        check_starts(seconds[places[name], 0], name, audio[name].duration)
        return odd_events.shapes_of(audio[name], grid, seconds[places[name]])

    places = dict(sorted(rows.groupby("recording").indices.items(), key=lambda each: each[1][0]))
    described = map_with_progress("Comparing shapes", shapes, list(places))
    points, levels = map(np.concatenate, zip(*described, strict=True))
    odd, early = np.zeros((2, len(rows)))
    for own in rows.groupby("label").indices.values():
        odd[own] = odd_events.odd_shapes(points[own])
    for own in rows.groupby(["label", "recording"]).indices.values():
        if len(own) >= odd_events.SERIES:
            odd[own] = odd_events.odd_shapes(points[own])
        clarity = odd_events.clarity(levels[own])
        odd[own], early[own] = (
            odd[own] * clarity,
            odd_events.early(seconds[own].mean(axis=1)) * clarity,
        )
    given = as_table(among).loc[rows.index].assign(score=odd + early, odd_shape=odd, early=early)
    return given.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def _split(
    project: Project, corpus: list[Snips], normal: Normal
) -> tuple[list[Snips], list[Snips]]:
    """The stretches that are normal, and the others."""
    table: pd.DataFrame = normal
    if not isinstance(normal, pd.DataFrame):
        names = [normal] if isinstance(normal, str) or not isinstance(normal, Iterable) else normal
        table = pd.DataFrame({"recording": list(names)})
    whole = {"start": 0.0, "end": FOREVER}
    table = table.assign(**{name: v for name, v in whole.items() if name not in table})
    regions = union(project_spans(project, table, "normal"))
    known = {each.recording for each in corpus}
    if missing := set(regions["recording"]) - known:
        raise unknown("recording", min(missing), sorted(known))
    times = {name: rows[["start", "end"]].to_numpy() for name, rows in regions.groupby("recording")}
    sides: tuple[list[Snips], list[Snips]] = [], []
    for snips in corpus:
        edges = [0, *np.ravel(times.get(snips.recording, [])), FOREVER]
        for at, (start, end) in enumerate(pairwise(edges)):
            if len(part := snips.crop(start, end)):
                sides[1 - at % 2].append(part)
    return sides
