"""What a classifier takes from a project: examples, their snips, and alphabets for a part of it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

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
from ...algorithms.detection.training_set import Labels
from ...project import Project
from ...snips import Encoder, Rows, Snipper, learn_snipper
from ...snips.encoder import R
from . import training_set


def evidence(
    project: Project, known: Labels, others: pd.DataFrame, recordings: list[str] | None
) -> Evidence:
    """What is `known` of some labels, and true spans of `others`, in the `recordings` if given."""
    parts = [known.events, others[others["label"] != ""], known.rejections, known.reviewed]
    if recordings is not None:
        parts = [part[part["recording"].isin(recordings)] for part in parts]
    truth, others, rejections, reviewed = parts
    return Evidence(truth, others, rejections, reviewed, project.durations)


def whole_recordings(project: Project) -> pd.DataFrame:
    lengths = project.durations
    return spans.table(lengths.index, np.zeros(len(lengths)), lengths.to_numpy())


def snips_of(
    project: Project, encoder: Encoder[R], clips: pd.DataFrame
) -> tuple[AudioBatch, list[R | None]]:
    """Each clip in these alphabets, or None with its reason in the batch. Stored snips are used
    where they are the same, so the audio need not be at hand."""
    wanted = set(training_set.chosen(project, clips["recording"].unique()))
    recordings = {each.name: each for each in project.all_recordings() if each.name in wanted}
    encoder = project.embedding.recalling(encoder)
    batch = AudioBatch(encoder, {name: each.audio for name, each in recordings.items()})
    if not (project.is_learned and same_snipper(encoder, project.snipper)):
        return batch, batch.excerpts(clips)
    found: list[Any] = [None] * len(clips)
    times, states = clips[["start", "end"]].to_numpy(float), project.version.rows()
    for name, rows in clips.groupby("recording").indices.items():
        try:
            state = states.get(recordings[name].id)
            if state and state["band"] == "outside":
                raise AudioError(name, f"its sound lies outside the band ({encoder.grid})")
            assert isinstance(encoder, Snipper)
            parts = cropped(
                encoder.selected(project.snips(name)), recordings[name].duration, times[rows]
            )
            for row, clip in zip(rows, parts, strict=True):
                found[row] = clip
        except AudioError as error:
            batch.skipped[name] = error.reason
    return batch, found


def snipper_from(project: Project, names: Iterable[str]) -> Snipper:
    """Alphabets with the project's settings that have heard only these recordings."""
    usual, settings = project.snipper, project.version.settings
    return learn_snipper(
        project.learnable_audio(list(dict.fromkeys(names))),
        usual.grid,
        alphabets=usual.featurizers,
        size=settings.size,
        seed=settings.seed,
    )


def encoder_for(
    project: Project, hears: Hearing, names: Iterable[str] | None, embedding: bool
) -> Snipper | Cepstra:
    """What a method listens through. Any alphabets have heard only `names`, if given."""
    if hears != "snips":
        return Cepstra(project.snipper.grid, normalised=hears == "normalised cepstra")
    usual = project.snipper_with(embedding)
    return (
        usual if names is None else snipper_from(project, names).with_pretrained(usual.pretrained)
    )


def heard(project: Project, encoder: Encoder, training: Examples) -> tuple[list[Rows], Examples]:
    """The examples to learn from, with their snips."""
    training = training.bounded()
    batch, found = snips_of(project, encoder, training.clips)
    kept, snips = usable(found)
    batch.report(f"Left out {counted(len(found) - len(kept), 'example')}, such as in")
    training = training[kept]
    training.check()
    return snips, training


def fitted(
    method: Method, encoder: Snipper | Cepstra, snips: list[Rows], training: Examples
) -> ClipModel:
    return ClipModel.fit(
        encoder, snips, training.truth, training.labels, training.multi_label, method
    )


def usable(found: list[R | None]) -> tuple[np.ndarray, list[R]]:
    rows = np.flatnonzero([each is not None for each in found])
    return rows, [each for each in found if each is not None]
