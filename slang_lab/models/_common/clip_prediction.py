"""From what a user asks a classifier about to clips: their places and their snips."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from ... import spans
from ..._base.errors import InputError
from ..._base.parallel import Client
from ...algorithms.classification.model import CLIPS_AT_ONCE
from ...algorithms.classification.training_set import PLACE
from ...algorithms.common.batch import Audio, AudioBatch
from ...annotations import fields
from ...audio import Sound
from ...project import Project, SpanSource, audio_of, openers
from ...snips import Encoder, Rows
from ...spans import SOURCE_COLUMNS
from . import clips

FRAMES_AT_ONCE = 1 << 20

Part = tuple[pd.DataFrame, list[Rows]]


def results(
    encoder: Encoder,
    audio: Audio | Project | pd.DataFrame,
    given: pd.DataFrame | None,
    work: Callable[[pd.DataFrame, list[Rows]], pd.DataFrame],
    *,
    channel: int | None = None,
    client: Client | None = None,
) -> pd.DataFrame:
    """What `work` makes of the clips, a bounded number at a time, with what was skipped."""
    if isinstance(audio, pd.DataFrame):
        if given is not None or "path" not in audio:
            raise InputError("These spans have no `path`, so give their project or audio too.")
        audio, given = [], audio
    if client is not None:
        if given is not None:
            raise InputError("A cluster labels whole recordings. For spans, leave out `client`.")
        if isinstance(audio, Project) and channel is None:
            audio = openers(audio)
    if given is None and not isinstance(audio, Project):
        batch = AudioBatch(encoder, audio, channel=channel)
        tables = batch.tables(lambda share: [work(*part) for part in _whole(share)], client)
        return _finished(batch, tables)
    table = clips.whole_recordings(audio) if given is None else _checked(given)  # type: ignore[arg-type]
    if table.empty:
        raise InputError("There are no recordings or spans to label.")
    if channel is not None:
        if isinstance(audio, Project) and "path" not in table:
            raise InputError("A project's channels are chosen in `add`, not here.")
        table = table.assign(channel=channel)
    places = table.filter([*PLACE, "low", "high", *SOURCE_COLUMNS])
    project = audio if isinstance(audio, Project) else None
    if project and "path" not in places and _as_snipped(project, places):
        batch, found = clips.snips_of(project, encoder, places)
    elif project or "path" in places:
        batch, found = _by_source(encoder, places, project)
    else:
        # One sound needs no name to be told apart, so its spans may call it anything.
        source: Any = audio
        if isinstance(source, Sound):
            audio = dict.fromkeys(places["recording"], lambda: source)
        channel, *others = {each.channel for each in SpanSource.of_each(places)}
        if others:
            raise InputError("These spans lie on several channels, so give each its `path`.")
        batch = AudioBatch(encoder, audio, channel=channel)  # type: ignore[arg-type]
        found = batch.excerpts(places)
    rows, snips = clips.usable(found)
    return _finished(batch, [work(places.iloc[rows], snips)] if snips else [])


def _finished(batch: AudioBatch, tables: list[pd.DataFrame]) -> pd.DataFrame:
    return batch.labelled(pd.concat(tables or [spans.table()], ignore_index=True))


def _checked(given: pd.DataFrame) -> pd.DataFrame:
    """Spans without the columns that they leave empty."""
    table = fields.checked(fields.as_table(given))
    if "path" in table:
        table["path"] = fields.as_text(table["path"]).mask(lambda paths: paths == "")
    return table.dropna(axis=1, how="all") if len(table) else table


def _as_snipped(project: Project, places: pd.DataFrame) -> bool:
    """Whether no span is on another channel than the one that its recording is heard on."""
    return "channel" not in places or all(
        own and own.serves(source.channel)
        for source, own in zip(
            SpanSource.of_each(places), project.recordings_of(places), strict=True
        )
    )


def _by_source(
    encoder: Encoder, places: pd.DataFrame, project: Project | None
) -> tuple[AudioBatch, list[Rows | None]]:
    names, audio = [], {}
    for source in SpanSource.of_each(places):
        channel = "" if source.channel is None else f" (channel {source.channel})"
        names.append((source.path or source.recording) + channel)
        audio[names[-1]] = partial(audio_of, source, project)
    batch = AudioBatch(project.embedding.recalling(encoder) if project else encoder, audio)
    return batch, batch.excerpts(places.assign(recording=names))


def _whole(batch: AudioBatch) -> Iterator[Part]:
    waiting: list[Rows] = []
    lengths: list[float] = []
    frames = 0

    def part() -> Part:
        return spans.table(
            [each.recording for each in waiting], [0] * len(lengths), lengths
        ), waiting

    for given, snips in batch:
        assert given.source is not None
        waiting.append(snips)
        lengths.append(given.source.duration)
        frames += len(snips)
        if len(waiting) == CLIPS_AT_ONCE or frames > FRAMES_AT_ONCE:
            yield part()
            waiting, lengths, frames = [], [], 0
    if waiting:
        yield part()
