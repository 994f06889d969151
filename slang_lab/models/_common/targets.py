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
from ...audio import Sound, open_audio
from ...project import Project, openers
from ...snips import Snipper, Snips
from . import clips

FRAMES_AT_ONCE = 1 << 20

Part = tuple[pd.DataFrame, list[Snips]]


def results(
    snipper: Any,
    audio: Audio | Project | pd.DataFrame,
    given: pd.DataFrame | None,
    work: Callable[[pd.DataFrame, list[Any]], pd.DataFrame],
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
        batch = AudioBatch(snipper, audio, channel=channel)
        tables = batch.tables(lambda share: [work(*part) for part in _whole(share)], client)
        return _finished(batch, tables)
    table = clips.whole_recordings(audio) if given is None else _checked(given)  # type: ignore[arg-type]
    if table.empty:
        raise InputError("There are no recordings or spans to label.")
    places = table[[*PLACE, *(name for name in ("low", "high", "path") if name in table)]]
    if "path" in places:
        if channel is not None or "channel" in table:
            places = places.assign(channel=table["channel"] if channel is None else channel)
        batch, found = _by_path(snipper, places)
    elif isinstance(audio, Project):
        if channel is not None:
            raise InputError("A project's channels are chosen in `add`, not here.")
        batch, found = clips.snips_of(audio, snipper, places)
    else:
        # One sound needs no name to be told apart, so its spans may call it anything.
        source = audio
        if isinstance(source, Sound):
            audio = dict.fromkeys(places["recording"], lambda: source)
        batch = AudioBatch(snipper, audio, channel=channel)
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
        if table["path"].isna().nunique() > 1:
            raise InputError("Only some of these spans have a `path`. Label each kind on its own.")
    return table.dropna(axis=1, how="all") if len(table) else table


def _by_path(snipper: Snipper, places: pd.DataFrame) -> tuple[AudioBatch, list[Snips | None]]:
    names, files = [], {}
    for path, channel in places.reindex(columns=["path", "channel"]).itertuples(index=False):
        channel = None if pd.isna(channel) else int(channel)
        names.append(path if channel is None else f"{path} (channel {channel})")
        files[names[-1]] = partial(open_audio, path, channel=channel)
    batch = AudioBatch(snipper, files)
    return batch, batch.excerpts(places.assign(recording=names))


def _whole(batch: AudioBatch) -> Iterator[Part]:
    waiting: list[Snips] = []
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
