"""Gather what a model may learn from, out of a project's annotations or a table of spans."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from ... import spans
from ..._base.errors import AudioError, InputError, SlangWarning, unknown
from ..._base.progress import counted
from ...algorithms.detection.training_set import Labels
from ...annotations import fields
from ...audio import AudioFile
from ...features import Grid, coverage
from ...project import Project, checked_project
from ...spans.checks import check_starts

WHOLE = 0.95  # A span that covers this share of its recording is a tag.


def gather(
    project: Project,
    given: pd.DataFrame | None,
    names: Sequence[str] | None,
    *,
    recordings: Iterable[str] | None = None,
    complete: bool = False,
    tags: bool | None = None,
    trust: Iterable[str] = (),
    most: float = math.inf,
) -> Labels:
    """More than `most` labels are refused before anything is gathered for each."""
    truth = true_spans(project, given, names, trust)
    lengths, store = project.durations[chosen(project, recordings)], project.annotations
    truth = truth[truth["recording"].isin(lengths.index)]
    present = sorted(set(truth["label"]) - {""})
    if not present and names is None:
        raise InputError(
            "There are no labels to learn from. Mark a few examples, or read a label file with "
            "`project.annotations.read`. A model's detections count only once accepted."
        )
    if missing := [name for name in names or () if name not in present]:
        raise unknown("example of", missing[0], present or store.labels())
    names = list(names or present)
    if len(names) > most:
        raise InputError(
            f"This model learns at most {most:,} labels, not {len(names):,}. "
            "Choose some with `labels=[...]`."
        )
    truth = truth[truth["label"].isin(names)].drop_duplicates(
        truth.columns.intersection([*spans.COLUMNS[:4], "channel"])
    )
    whole = (truth["end"] - truth["start"]) >= WHOLE * truth["recording"].map(lengths)
    is_tag = whole if tags is None else pd.Series(tags, truth.index, bool)
    everywhere = spans.table(lengths.index, 0 * lengths.to_numpy(), lengths.to_numpy())
    rejections, reviewed = spans.table(), [spans.table()]
    if complete:
        reviewed = [everywhere.assign(label=name) for name in names]
    elif given is None:
        reviewed = [store.reviewed(label=name).assign(label=name) for name in names]
    if given is None:
        rejections = store.rejections(label=names)
    return Labels(names, truth[~is_tag], truth[is_tag], rejections, pd.concat(reviewed))


def chosen(project: Project, recordings: Iterable[str] | None) -> list[str]:
    """The project's recordings of these names, each once, or by default all of them."""
    checked_project(project)
    known = project.durations.index
    if recordings is None:
        return list(known)
    names = [recordings] if isinstance(recordings, str) else list(recordings)
    if missing := [name for name in names if name not in known]:
        raise unknown("recording", missing[0], sorted(known))
    return list(dict.fromkeys(names))


def readable(
    project: Project, grid: Grid, labels: Labels, recordings: Iterable[str] | None
) -> dict[str, AudioFile]:
    """The audio to learn from, by name."""
    everything = {each.name: each for each in project.all_recordings()}
    sources, problems = {}, {}
    for name in sorted(chosen(project, recordings)):
        try:
            audio = everything[name].audio()
        except AudioError as error:
            problems[name] = error.reason
            continue
        if coverage(grid, audio.sample_rate, None) == "outside" or not audio.length:
            problems[name] = f"it has no sound in the project's band ({grid})"
        else:
            sources[name] = audio
    check_heard(labels, problems)
    return sources


def check_heard(labels: Labels, problems: Mapping[str, str]) -> None:
    """Labelled recordings that cannot be used are never passed over in silence."""
    marked = pd.concat([labels.events, labels.tags])
    lost = marked[marked["recording"].isin(problems)]
    if len(lost):
        gone = lost[~lost["label"].isin(marked.loc[~marked["recording"].isin(problems), "label"])]
        name = (gone if len(gone) else lost)["recording"].iloc[0]
        if len(gone):
            raise AudioError(name, f"{problems[name]}, which leaves no {gone['label'].iloc[0]!r}")
        message = f"Left out {counted(len(lost), 'example')}, such as in {name}: {problems[name]}."
        warnings.warn(message, SlangWarning, stacklevel=3)


def true_spans(
    project: Project, given: pd.DataFrame | None, names: Sequence[str] | None, trust: Iterable[str]
) -> pd.DataFrame:
    """The project's true annotations of `names`, or the `given` spans once they are checked."""
    checked_project(project)
    if given is None:
        return project.annotations.truth(label=names, trust=trust)
    table, lengths = fields.checked(fields.as_table(given)), project.durations
    chosen(project, table["recording"].unique())
    for name, latest in table.groupby("recording")["start"].max().items():
        check_starts(latest, name, lengths[name])
    return table
