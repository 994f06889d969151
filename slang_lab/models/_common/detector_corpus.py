"""The snips that a detector learns from: the stored ones, wherever they will serve."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import pandas as pd

from ...algorithms.common.batch import AudioBatch
from ...algorithms.detection.training_set import Labels
from ...features import FEATURIZERS
from ...project import Project, audio_of, learning
from ...snips import Snipper, Snips, learn_snipper
from . import training_set

CHANNEL = "\0"
"""Between a recording's name and a channel's number, in the name of that channel's snips."""


def detector_corpus(
    project: Project, labels: Labels, heard: Sequence[str], embedding: bool = False
) -> tuple[list[Snips], Labels]:
    """The snips of the `heard` recordings, and the labels that lie in them.

    Where labels name a channel that the project's snips are not of, that channel is snipped.
    """
    snipper, channels = _snipper(project, heard), _other_channels(project, labels)
    snipper = snipper.with_pretrained(project.snipper_with(embedding).pretrained)
    stored = project.stored_as(snipper)
    corpus = {name: stored[name] for name in heard if name in stored and name not in channels}
    lacking = set(heard) - {*corpus, *channels}
    wanted: dict[str, dict[str, object]] = {name: {"recording": name} for name in sorted(lacking)}
    for name, numbers in channels.items():
        wanted |= {f"{name}{CHANNEL}{n}": {"recording": name, "channel": n} for n in numbers}
    problems = {}
    if wanted:
        batch = AudioBatch(snipper, {k: partial(audio_of, v, project) for k, v in wanted.items()})
        corpus |= {given.name: snips for given, snips in batch}
        problems = {recording_of(name): reason for name, reason in batch.skipped.items()}
    training_set.check_heard(labels, problems)
    tables = labels.events, labels.tags, labels.rejections, labels.reviewed
    placed = (_on_channels(each, channels) for each in tables)
    labels = Labels(labels.names, *(each[each["recording"].isin(corpus)] for each in placed))
    return [corpus[name] for name in sorted(corpus)], labels


def recording_of(name: str) -> str:
    return name.partition(CHANNEL)[0]


def on_recordings(table: pd.DataFrame) -> pd.DataFrame:
    """Spans of the corpus as spans of the project, with a `channel` if any has one."""
    parts = [name.partition(CHANNEL) for name in table["recording"]]
    if not any(number for _, _, number in parts):
        return table
    numbers = pd.array([int(number) if number else None for _, _, number in parts], "Int64")
    return table.assign(recording=[name for name, _, _ in parts], channel=numbers)


def _snipper(project: Project, heard: Sequence[str]) -> Snipper:
    """The project's, less any alphabets that need the user's code. Alphabets that have heard other
    recordings, or that have no staves, are learned anew."""
    usual, wanted = project.snipper, set(heard)
    built_in = [name for name in usual.alphabets if name in FEATURIZERS]
    recordings = [each for each in project.all_recordings() if each.name in wanted]
    if usual.staves and built_in and len(recordings) == len(project.durations):
        return usual.only([*built_in, *usual.staves.names])
    audio, problems = learning.reachable(recordings)
    if problems and not audio:
        recordings[0].audio()  # Raises the reason.
    sources = learning.usable(recordings, audio, usual.grid)
    return learn_snipper(sources, usual.grid, seed=project.version.settings.seed)


def _other_channels(project: Project, labels: Labels) -> dict[str, list[int]]:
    marked = pd.concat([labels.events, labels.tags]).reindex(columns=["recording", "channel"])
    channels = {}
    for name, stated in marked.dropna().groupby("recording")["channel"]:
        recording, numbers = project.recording(str(name)), sorted(set(stated.astype(int)))
        if recording.layout.channels > 1 and numbers != [recording.channel]:
            channels[recording.name] = numbers
    return channels


def _on_channels(table: pd.DataFrame, channels: dict[str, list[int]]) -> pd.DataFrame:
    """A span that names no channel holds for each."""
    stated = table.reindex(columns=["channel"])["channel"].astype(float)
    parts = [table[~table["recording"].isin(channels)]]
    for name, numbers in channels.items():
        for number in numbers:
            rows = (table["recording"] == name) & (stated.isna() | (stated == number))
            parts.append(table[rows].assign(recording=f"{name}{CHANNEL}{number}"))
    return pd.concat(parts)
