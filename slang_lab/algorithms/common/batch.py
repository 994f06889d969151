"""New audio for a model, with no project: from paths or a `Sound` to snips, on all cores."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from ... import spans
from ..._base.errors import AudioError, InputError, SlangWarning, unknown
from ..._base.parallel import Client, map_over_files, map_with_progress, ordered_map, workers
from ..._base.progress import counted, progress
from ...audio import AudioFile, FoundFile, Paths, Sound, Source, discover, open_audio
from ...audio.identity import fingerprint
from ...audio.locations import Place
from ...features import coverage
from ...snips.encoder import Encoder, R
from ...snips.pieces import Piece, Watch, in_batches, pieces_of, snip_batch
from .excerpts import span_snips

SOUND_NAME = "sound"
RECORDINGS_PER_TASK = 64

T = TypeVar("T")
Work = Callable[["AudioBatch"], list[pd.DataFrame]]
Opener = Callable[[], Source]
Audio = Paths | Sound | Mapping[str, Opener]
"""A mapping names recordings that are known elsewhere, so their spans get no `path`."""


@dataclass(frozen=True, eq=False)
class Input:
    """One recording. `path` is set for files given as paths. `source` is None on failure."""

    name: str
    path: Place | None
    source: Source | None
    problem: str = ""


class Heard(dict[str, str]):
    """pandas copies a table's `attrs` at every step, which is slow for many thousand files."""

    labels: tuple[str, ...] = ()
    """What the model listened for."""

    def __deepcopy__(self, memo: object) -> Heard:
        return self


class AudioBatch(Generic[R]):
    """Iterate for `(Input, rows)`, a recording at a time. One that fails goes into `skipped`."""

    def __init__(self, encoder: Encoder[R], audio: Audio, *, channel: int | None = None) -> None:
        if isinstance(audio, np.ndarray):
            raise InputError("An array needs its rate: pass `sl.audio.Sound.of(array, rate)`.")
        self.encoder, self._channel = encoder, channel
        self.skipped: dict[str, str] = {}
        self.narrow: list[str] = []
        """Recordings whose sample rate leaves part of the model's band empty."""
        self._paths: dict[str, Place] = {}
        self._fingerprints: dict[str, str] = {}
        if isinstance(audio, Sound):
            self._given: Mapping[str, Opener] = {SOUND_NAME: lambda: audio}
        elif isinstance(audio, Mapping):
            self._given = audio
        else:
            self._paths = _named(discover(audio))
            opened = partial(open_audio, channel=channel)
            self._given = {name: partial(opened, path) for name, path in self._paths.items()}
        self._remembers = bool(self._paths)
        self.done: Collection[str] = ()
        """Recordings that need not be snipped."""
        if not self._given:
            raise InputError(f"There are no audio files in {audio}.")

    def __iter__(self) -> Iterator[tuple[Input, R]]:
        def snip(batch: list[tuple[Input, Piece | None]]) -> list[tuple[Input, R | str, float]]:
            pieces = [piece for _, piece in batch if piece]
            if not pieces:
                return [(given, given.problem, 1.0) for given, _ in batch]
            shares = [(stop - first) / self._frames(source) for source, first, stop in pieces]
            parts = snip_batch(self.encoder, pieces, watch)
            return [
                (given, part.reason if isinstance(part, AudioError) else part, share)
                for (given, _), part, share in zip(batch, parts, shares, strict=True)
            ]

        batches = in_batches(self.encoder.grid, self._pieces(), lambda each: each[1])
        with (
            progress("Listening", len(self._given) + 1e-6) as bar,
            closing(ordered_map(snip, batches)) as results,
            Watch() as watch,
        ):
            for given, group in groupby(chain.from_iterable(results), key=lambda each: each[0]):
                parts = []
                for _, part, share in group:
                    bar.update(share)
                    if isinstance(part, str):
                        self.skipped.setdefault(given.name, part)
                    else:
                        parts.append(part)
                if given.name not in self.skipped:
                    yield given, self.encoder.join(parts, recording=given.name)
            bar.n = bar.total  # A notebook shows a bar that falls short by rounding as a failure.

    def tables(self, work: Work, client: Client | None = None) -> list[pd.DataFrame]:
        """What `work` makes of this batch. A cluster's workers each take a few recordings."""
        if client is None:
            return work(self)
        size = int(np.clip(len(self._given) // (4 * workers(client)), 1, RECORDINGS_PER_TASK))
        named = list(self._given.items())
        shares = [dict(named[at : at + size]) for at in range(0, len(named), size)]
        tables = []
        with progress("Listening", len(shares)) as bar:
            on_worker = partial(_on_worker, self.encoder, work, self._remembers)
            for made, skipped, narrow, fingerprints in ordered_map(on_worker, shares, client):
                bar.update()
                tables += made
                self.skipped |= skipped
                self.narrow += narrow
                self._fingerprints |= fingerprints
        return tables

    def excerpts(self, spans: pd.DataFrame) -> list[R | None]:
        """The snips of each span, as the whole recording gives them, or None if that is skipped.

        Sound far from any span is not read, where the file can be read from the middle.
        """
        rows = spans.groupby("recording", sort=False).indices
        if missing := [name for name in rows if name not in self._given]:
            raise unknown("recording", missing[0], self._given)
        self._given = {name: self._given[name] for name in rows}
        times = spans[["start", "end"]].to_numpy(float)

        def cut(name: str, source: Source) -> list[R]:
            return span_snips(self.encoder, source, name, times[rows[name]])

        clips: list[R | None] = [None] * len(spans)
        for name, parts in self.each(cut).items():
            for row, part in zip(rows[name], parts, strict=True):
                clips[row] = part
        return clips

    def each(self, work: Callable[[str, Source], T]) -> dict[str, T]:
        """By name, what `work` makes of each recording that it can read, on all cores."""

        def attempt(name: str) -> T | AudioError:
            given = self._open(name)
            if given.source is None:
                return AudioError(name, given.problem)
            self._note_band(name, given.source)
            try:
                return work(name, given.source)
            except AudioError as error:
                return error

        names, done = list(self._given), {}
        for name, result in zip(names, map_with_progress("Listening", attempt, names), strict=True):
            if isinstance(result, AudioError):
                self.skipped[name] = result.reason
            else:
                done[name] = result
        return done

    def labelled(self, found: pd.DataFrame) -> pd.DataFrame:
        """The batch's spans with `path` and `fingerprint`, and a warning for what was left out.

        `attrs["skipped"]` maps each recording that was left out to the reason, and
        `attrs["heard"]` each of the others to its path.
        """
        files = counted(len(self.skipped), "file")
        self.report(f'Skipped {files}, all listed in `attrs["skipped"]`, such as')
        if self.narrow:
            _warn(
                f"The sample rate of {counted(len(self.narrow), 'recording')}, such as "
                f"{min(self.narrow)}, misses part of the model's band ({self.encoder.grid})."
            )
        if self._paths:
            found = found.assign(path=[str(self._paths[name]) for name in found["recording"]])
            if self._channel is not None:
                found["channel"] = self._channel
            found["fingerprint"] = found["recording"].map(self._fingerprints).astype(str)
        found.attrs["skipped"] = dict(self.skipped)
        heard = (name for name in self._given if name not in self.skipped)
        found.attrs["heard"] = Heard({name: str(self._paths.get(name, "")) for name in heard})
        return found

    def report(self, loss: str) -> None:
        """Warn of what was skipped, with the first reason. If that is everything, raise it."""
        if self.skipped:
            name, reason = next(iter(self.skipped.items()))
            if len(self.skipped) == len(self._given):
                others = len(self._given) - 1
                rest = f", and {counted(others, 'other file')} failed too" if others else ""
                raise AudioError(name, reason + rest)
            _warn(f"{loss} {name}: {reason}.")

    def _frames(self, source: Source) -> int:
        return self.encoder.grid.count(source.length, source.sample_rate)

    def _open(self, name: str) -> Input:
        path = self._paths.get(name)
        try:
            source = self._given[name]()
            if self._remembers and isinstance(source, AudioFile):
                self._fingerprints[name] = fingerprint(source)
        except AudioError as error:
            return Input(name, path, None, error.reason)
        if coverage(self.encoder.grid, source.sample_rate, None) == "outside":
            reason = f"at {source.sample_rate:,} Hz it lies outside the model's band"
            return Input(name, path, None, f"{reason} ({self.encoder.grid})")
        if not source.length:
            return Input(name, path, None, "it has no samples")
        return Input(name, path, source)

    def _note_band(self, name: str, source: Source) -> None:
        if coverage(self.encoder.grid, source.sample_rate, None) != "inside":
            self.narrow.append(name)

    def _pieces(self) -> Iterator[tuple[Input, Piece | None]]:
        names = [name for name in self._given if name not in self.done]
        # Opening a lossy file decodes it, so a batch opens its files on all cores too.
        for given in (map_over_files if len(names) > 1 else map)(self._open, names):
            if given.source is None:
                yield given, None
                continue
            self._note_band(given.name, given.source)
            for piece in pieces_of(given.source, 0, self._frames(given.source)):
                yield given, piece


def run_on_audio(
    encoder: Encoder[R],
    audio: Audio,
    work: Callable[[AudioBatch[R]], list[pd.DataFrame]],
    *,
    channel: int | None = None,
    client: Client | None = None,
    done: Collection[str] = (),
    found: Iterable[pd.DataFrame] = (),
) -> pd.DataFrame:
    """The spans that `work` finds in a batch's recordings, as one table with `path`.

    `work` runs in one thread, while other threads snip what comes next. Recordings that are `done`
    are not read, and their spans are those in `found`.
    """
    batch = AudioBatch(encoder, audio, channel=channel)
    batch.done = done
    tables = [*found, *batch.tables(work, client)]
    filled = [each for each in tables if len(each)] or tables[:1] or [spans.table()]
    return batch.labelled(pd.concat(filled, ignore_index=True))


def _on_worker(
    encoder: Encoder, work: Work, remembers: bool, share: Mapping[str, Opener]
) -> tuple[list[pd.DataFrame], dict[str, str], list[str], dict[str, str]]:
    batch = AudioBatch(encoder, share)
    batch._remembers = remembers
    return work(batch), batch.skipped, batch.narrow, batch._fingerprints


def _named(found: list[FoundFile]) -> dict[str, Place]:
    named: dict[str, Place] = {}
    for each in found:
        named[next(name for name in each.names() if name not in named)] = each.path
    return named


def _warn(message: str) -> None:
    warnings.warn(message, SlangWarning, stacklevel=5)
