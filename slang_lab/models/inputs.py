"""New audio for a model, with no project: from paths or a `Sound` to snips, on all cores."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from .. import spans
from ..audio import Found, Paths, Sound, Source, discover, open_audio
from ..audio.discover import printable
from ..errors import AudioError, InputError, SlangWarning
from ..features import coverage
from ..parallel import ordered_map
from ..progress import counted, progress
from ..snips import Snipper, Snips

PIECE_FRAMES = 1 << 14
SOUND_NAME = "sound"

Audio = Paths | Sound


@dataclass(frozen=True, eq=False)
class Input:
    """One recording. `path` is None for a `Sound`, and `source` is None if it did not open."""

    name: str
    path: Path | None
    source: Source | None
    problem: str = ""


class Batch:
    """Iterate for `(Input, Snips)`, a recording at a time. One that fails goes into `skipped`."""

    def __init__(self, snipper: Snipper, audio: Audio, *, channel: int | None = None) -> None:
        if isinstance(audio, np.ndarray):
            raise InputError("An array needs its rate: pass `sl.audio.Sound.of(array, rate)`.")
        self.snipper, self.channel = snipper, channel
        self.skipped: dict[str, str] = {}
        self.narrow: list[str] = []
        """Recordings whose sample rate leaves part of the model's band empty."""
        self._given = [audio] if isinstance(audio, Sound) else _named(discover(audio))
        if not self._given:
            raise InputError(f"There are no audio files in {audio}.")

    def __iter__(self) -> Iterator[tuple[Input, Snips]]:
        cancelled = threading.Event()

        def snip(piece: tuple[Input, int, int]) -> tuple[Input, Snips | str, float]:
            given, first, stop = piece
            if given.source is None:
                return given, given.problem, 1.0
            share, blocks = (stop - first) / self._frames(given.source), []
            try:
                for block in self.snipper.blocks(given.source, first, stop):
                    if cancelled.is_set():
                        raise CancelledError
                    blocks.append(block)
            except AudioError as error:
                return given, error.reason, share
            return given, self.snipper.join(blocks), share

        try:
            with progress("Listening", len(self._given) + 1e-6) as bar:
                results = ordered_map(snip, self._pieces())
                for given, group in groupby(results, key=lambda result: result[0]):
                    parts = []
                    for _, part, share in group:
                        bar.update(share)
                        if isinstance(part, str):
                            self.skipped.setdefault(given.name, part)
                        else:
                            parts.append(part)
                    if given.name not in self.skipped:
                        yield given, self.snipper.join(parts, recording=given.name)
        finally:
            cancelled.set()

    def labelled(self, found: pd.DataFrame) -> pd.DataFrame:
        """The batch's spans with `path`, and a warning for what was left out.

        `attrs["skipped"]` maps each recording that was left out to the reason.
        """
        if self.skipped:
            name, reason = next(iter(self.skipped.items()))
            if len(self.skipped) == len(self._given):
                others = len(self._given) - 1
                rest = f", and the {counted(others, 'other file')} failed too" if others else ""
                raise AudioError(name, reason + rest)
            _warn(
                f"Skipped {counted(len(self.skipped), 'file')}, such as {name}: {reason}. "
                'The result\'s `attrs["skipped"]` lists them.'
            )
        if self.narrow:
            _warn(
                f"The sample rate of {counted(len(self.narrow), 'recording')}, such as "
                f"{self.narrow[0]}, misses part of the model's band ({self.snipper.grid})."
            )
        paths = {each.name: str(each.path) for each in self._given if isinstance(each, Found)}
        if paths:
            found = found.assign(path=[paths[name] for name in found["recording"]])
        found.attrs["skipped"] = dict(self.skipped)
        return found

    def _frames(self, source: Source) -> int:
        return self.snipper.grid.count(source.length, source.sample_rate)

    def _open(self, given: Found | Sound) -> Input:
        name, path = (SOUND_NAME, None) if isinstance(given, Sound) else (given.name, given.path)
        try:
            source: Source = (
                given if isinstance(given, Sound) else open_audio(given.path, channel=self.channel)
            )
        except AudioError as error:
            return Input(name, path, None, error.reason)
        if coverage(self.snipper.grid, source.sample_rate, None) == "outside":
            reason = f"at {source.sample_rate:,} Hz it lies outside the model's band"
            return Input(name, path, None, f"{reason} ({self.snipper.grid})")
        if not source.length:
            return Input(name, path, None, "it has no samples")
        return Input(name, path, source)

    def _pieces(self) -> Iterator[tuple[Input, int, int]]:
        # Opening a lossy file decodes it, so a batch opens its files on all cores too.
        for given in (ordered_map if len(self._given) > 1 else map)(self._open, self._given):
            if given.source is None:
                yield given, 0, 0
                continue
            if coverage(self.snipper.grid, given.source.sample_rate, None) != "inside":
                self.narrow.append(given.name)
            frames = self._frames(given.source)
            step = PIECE_FRAMES if given.source.splittable else frames
            for first in range(0, frames, step):
                yield given, first, min(first + step, frames)


def run_on_audio(
    snipper: Snipper,
    audio: Audio,
    work: Callable[[Input, Snips], pd.DataFrame],
    *,
    channel: int | None = None,
) -> pd.DataFrame:
    """The spans that `work` finds in each recording, as one table with `path`.

    `work` runs in the calling thread, in order, while other threads snip what comes next.
    """
    batch = Batch(snipper, audio, channel=channel)
    tables = [work(given, snips) for given, snips in batch]
    filled = [each for each in tables if len(each)] or tables[:1] or [spans.table()]
    return batch.labelled(pd.concat(filled, ignore_index=True))


def _named(found: list[Found]) -> list[Found | Sound]:
    """On a clash the newcomer's name gains its folder, and then a number."""
    named: dict[str, Found | Sound] = {}
    for path, name in found:
        folder = path.parents[len(PurePosixPath(name).parts) - 1].name
        longer = f"{printable(folder)}/{name}" if name in named and folder else name
        numbered = (f"{name} ({number})" for number in count(2))
        while longer in named:
            longer = next(numbered)
        named[longer] = Found(path, longer)
    return list(named.values())


def _warn(message: str) -> None:
    warnings.warn(message, SlangWarning, stacklevel=5)
