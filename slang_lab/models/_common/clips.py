"""What a classifier takes from a project: examples, their snips, and alphabets for a part of it."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ... import spans
from ..._base.errors import AudioError
from ..._base.progress import counted
from ...algorithms.classification.methods.registry import Hearing, Method
from ...algorithms.classification.model import ClipModel
from ...algorithms.classification.training_set import Evidence, Examples
from ...algorithms.classification.vectors import same_snipper
from ...algorithms.common.batch import AudioBatch
from ...algorithms.common.cepstra import Cepstra
from ...algorithms.common.excerpts import cropped
from ...project import Project, checked_project, learning
from ...snips import Snipper, Snips, learn_snipper
from . import training_set


def durations(project: Project) -> pd.Series:
    checked_project(project)
    return pd.Series({each.name: each.duration for each in project.catalog.all()}, dtype=float)


def evidence(
    project: Project,
    given: pd.DataFrame | None,
    names: list[str] | None,
    recordings: list[str] | None,
    complete: bool,
    trust: Iterable[str],
) -> Evidence:
    """From the project's annotations, or from `given` spans in their place."""
    lengths = durations(project)
    known = training_set.gather(
        project, given, names, recordings=recordings, complete=complete, tags=False, trust=trust
    )
    others = known.events
    if names is not None:
        others = training_set.gather(
            project, given, None, complete=True, tags=False, trust=trust
        ).events
    parts = [known.events, others, known.rejections, known.reviewed]
    if recordings is not None:
        parts = [part[part["recording"].isin(recordings)] for part in parts]
    truth, others, rejections, reviewed = parts
    return Evidence(truth, others, rejections, reviewed, lengths)


def whole_recordings(project: Project) -> pd.DataFrame:
    lengths = durations(project)
    return spans.table(lengths.index, np.zeros(len(lengths)), lengths.to_numpy())


def snips_of(
    project: Project, snipper: Snipper, clips: pd.DataFrame
) -> tuple[AudioBatch, list[Snips | None]]:
    """Each clip in these alphabets, or None with its reason in the batch. Stored snips are used
    where they are the same, so the audio need not be at hand."""
    wanted = set(chosen(project, clips["recording"].unique()))
    recordings = {each.name: each for each in project.catalog.all() if each.name in wanted}
    batch = AudioBatch(snipper, {name: each.audio for name, each in recordings.items()})
    if not (project.is_learned and same_snipper(snipper, project.snipper)):
        return batch, batch.excerpts(clips)
    found: list[Snips | None] = [None] * len(clips)
    times, states = clips[["start", "end"]].to_numpy(float), project.version.rows()
    for name, rows in clips.groupby("recording").indices.items():
        try:
            state = states.get(recordings[name].id)
            if state and state["band"] == "outside":
                raise AudioError(name, f"its sound lies outside the band ({snipper.grid})")
            parts = cropped(project.snips(name), recordings[name].duration, times[rows])
            for row, clip in zip(rows, parts, strict=True):
                found[row] = clip
        except AudioError as error:
            batch.skipped[name] = error.reason
    return batch, found


def snipper_from(project: Project, names: Iterable[str]) -> Snipper:
    """Alphabets with the project's settings that have heard only these recordings."""
    usual, settings, wanted = project.snipper, project.version.settings, set(names)
    recordings = [each for each in project.catalog.all() if each.name in wanted]
    audio, problems = learning.reachable(recordings)
    if problems and not audio:
        recordings[0].audio()  # Raises the reason.
    return learn_snipper(
        learning.usable(recordings, audio, usual.grid),
        usual.grid,
        alphabets=usual.featurizers,
        size=settings.size,
        seed=settings.seed,
    )


def snipper_for(project: Project, hears: Hearing, names: Iterable[str] | None) -> Snipper:
    """What a method listens through. Any alphabets have heard only `names`, if given."""
    if hears != "snips":
        return Cepstra(project.snipper.grid, normalised=hears == "normalised cepstra")
    return project.snipper if names is None else snipper_from(project, names)


def chosen(project: Project, recordings: Iterable[str]) -> list[str]:
    return training_set.chosen(recordings, durations(project).index)


def heard(project: Project, snipper: Snipper, taught: Examples) -> tuple[list[Snips], Examples]:
    """The examples to learn from, with their snips."""
    taught = taught.bounded()
    batch, found = snips_of(project, snipper, taught.clips)
    kept, snips = usable(found)
    batch.report(f"Left out {counted(len(found) - len(kept), 'example')}, such as in")
    taught = taught[kept]
    taught.check()
    return snips, taught


def fitted(method: Method, snips: list[Snips], taught: Examples) -> ClipModel:
    return ClipModel.fit(snips, taught.truth, taught.labels, taught.multi_label, method)


def usable(found: list[Snips | None]) -> tuple[np.ndarray, list[Snips]]:
    rows = np.flatnonzero([each is not None for each in found])
    return rows, [each for each in found if each is not None]
