"""A project's recordings laid end to end, and pictures of any stretch of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import Any, NamedTuple

import numpy as np

from ..._base.errors import AudioError
from ...plot import spectra
from ...plot.colors import snip_colors
from ...project import Project
from ...project.recording import Recording
from ...snips import Snipper, Snips
from ...snips.pretrained import EMBEDDING
from ...snips.staves import spelled
from ...spans.intervals import true_runs
from .._base.captions import captions
from . import sketch

MOST_OPEN_FILES = 100  # For one picture.
OPENING_COST = spectra.DECODED_SAMPLES // MOST_OPEN_FILES
LOSSY_COST = 2


class TapePart(NamedTuple):
    """The columns of a picture that one recording fills, and their seconds in that recording."""

    at: int
    columns: slice
    start: float
    end: float

    @property
    def width(self) -> int:
        return self.columns.stop - self.columns.start


class Tape:
    """The order is that of the clock, and recordings without one follow as they were added."""

    def __init__(self, project: Project) -> None:
        self.project, self.key = project, tape_key(project)
        recordings = project.all_recordings()
        timed = sorted((r for r in recordings if r.clock.started_at), key=_clock_seconds)
        self.recordings = timed + [r for r in recordings if not r.clock.started_at]
        self.names = [each.name for each in self.recordings]
        self.rates = np.array([each.layout.sample_rate for each in self.recordings])
        self.offsets = np.r_[0, np.cumsum([each.duration for each in self.recordings])]
        self.snipper = project.snipper if project.is_learned else None
        self.snips = self._finished_snips() if self.snipper else {}

    def _finished_snips(self) -> dict[int, Snips]:
        version = self.project.version
        rows = version.rows()
        usable = {
            at: row
            for at, each in enumerate(self.recordings)
            if (row := rows.get(each.id))
            and 0 < row["frames"] <= row["done"]
            and not row["problem"]
            and row["band"] != "outside"
        }
        read = version.read({self.names[at]: row for at, row in usable.items()})
        return dict(zip(usable, self.project.embedding.attached(read), strict=True))

    def described(self) -> dict[str, Any]:
        return {
            "key": self.key,
            "names": self.names,
            "offsets": self.offsets.astype(float),
            "rates": self.rates,
            "clocks": np.array([_clock_seconds(each) for each in self.recordings], float),
            "learned_high": self.snipper and self.snipper.grid.high,
            "alphabets": list(_alphabets(self.snipper)) if self.snipper else [],
        }

    def parts(self, start: float, end: float, columns: int) -> Iterator[TapePart]:
        """Each column shows the recording in which its middle lies."""
        edges = np.linspace(start, end, columns + 1)
        owners = np.searchsorted(self.offsets[1:-1], (edges[1:] + edges[:-1]) / 2, "right")
        found, firsts = (each.tolist() for each in np.unique(owners, return_index=True))
        for at, first, stop in zip(found, firsts, [*firsts[1:], columns], strict=True):
            offset = self.offsets[at]
            yield TapePart(at, slice(first, stop), edges[first] - offset, edges[stop] - offset)

    def tile(
        self,
        start: float,
        end: float,
        columns: int,
        rows: spectra.FrequencyAxis,
        *,
        window: int | None = None,
        alphabet: str | None = None,
        halo: Sequence[int] = (),
    ) -> dict[str, Any]:
        """The spectrogram, waveform, snips and lit halo between two seconds of the tape."""
        parts = list(self.parts(start, end, columns))
        is_close = sum(map(self._cost, parts)) <= spectra.DECODED_SAMPLES
        to_read = parts if is_close else [part for part in parts if part.at not in self.snips]
        tile = _Tile(columns, rows)
        if self.snips:
            self._sketch(tile, [part for part in parts if part.at in self.snips], alphabet, halo)
        problem = self._read(tile, to_read, is_close, window)
        source = "audio" if is_close else "excerpts" if to_read else "snips"
        return spectra.picture(tile.levels) | {
            "wave": tile.wave,
            "codes": tile.codes,
            "strengths": tile.strengths,
            "lit": tile.lit,
            "source": "snips" if problem and tile.codes is not None and is_close else source,
            "window": tile.window,
            "problem": problem,
        }

    def next_run(self, alphabet: str, wanted: list[int], second: float) -> dict[str, Any] | None:
        """The first run of the `wanted` snips after a second, going round at the tape's end."""
        for after in second, -np.inf:
            for at in (each for each in sorted(self.snips) if self.offsets[each + 1] > after):
                snips = self.snips[at]
                codes = sketch.snips_at(snips, alphabet, np.arange(len(snips)))
                runs = snips.snipper.grid.seconds(true_runs(np.isin(codes, wanted)))
                if len(later := runs[runs[:, 0] + self.offsets[at] > after]):
                    start, end = later[0].tolist()
                    return {"recording": self.names[at], "start": start, "end": end}
        return None

    def _cost(self, part: TapePart) -> float:
        """The time that reading a part takes, in samples of a lossless file."""
        layout = self.recordings[part.at].layout
        samples = (part.end - part.start) * layout.sample_rate
        return OPENING_COST + samples * (LOSSY_COST if layout.is_lossy else 1)

    def _sketch(
        self, tile: _Tile, parts: list[TapePart], alphabet: str | None, halo: Sequence[int]
    ) -> None:
        assert self.snipper
        columns, codebook = tile.levels.shape[1], self.snipper.codebook()
        codes = np.zeros((columns, sketch.PICKS, len(self.snipper.alphabets)), np.int32)
        levels = np.full((columns, sketch.PICKS), -np.inf, np.float32)
        tiles = np.zeros((columns, 2, len(self.snipper.staves or ())), np.uint8)
        embedded = np.zeros((columns, 1 if self.snipper.embeds(EMBEDDING) else 0), np.int32)
        members = np.isin(np.arange(len(self.snipper.codebook(alphabet))), halo)
        tile.lit = np.zeros(columns, np.float32) if halo else None
        for part in parts:
            snips = self.snips[part.at]
            picks = sketch.loudest_frames(snips, part.start, part.end, part.width)
            codes[part.columns], levels[part.columns] = snips.codes[picks], snips.levels[picks]
            if self.snipper.staves:
                tiles[part.columns] = sketch.strongest_tiles(
                    snips, part.start, part.end, part.width
                )
            if embedded.size:
                top = levels[part.columns].argmax(axis=1, keepdims=True)
                frames = np.take_along_axis(picks, top, axis=1)
                embedded[part.columns] = sketch.snips_at(snips, EMBEDDING, frames)
            if tile.lit is not None and alphabet:
                tile.lit[part.columns] = sketch.lit_shares(
                    snips, alphabet, members, part.start, part.end, picks
                )
        power = sketch.band_power(codebook, codes[..., 0], levels)
        weights = spectra.row_weights(codebook.grid.frequencies, tile.rows)
        tile.levels = spectra.decibels(weights @ power)
        tile.wave[:] = np.array([[-1], [1]]) * np.sqrt(2) * 10 ** (levels.max(axis=1) / 20)
        loudest = codes[np.arange(columns), levels.argmax(axis=1)]
        shown = np.hstack([loudest, spelled(tiles), embedded])
        tile.strengths = tiles[:, 1].T
        tile.codes = np.where(np.isfinite(levels[:, :1]), shown, np.int32(-1)).T

    def _read(self, tile: _Tile, parts: list[TapePart], is_close: bool, window: int | None) -> str:
        """Draw `parts` from their audio. Returns what went wrong, if anything."""
        problem, columns = "", tile.levels.shape[1]
        # Of very many files, each that is opened stands for its neighbours too.
        step = len(parts) // (MOST_OPEN_FILES + 1) + 1
        for first in range(0, len(parts), step):
            part, *others = parts[first : first + step]
            stretch = (part.start, part.end, part.width, tile.rows)
            try:
                audio = self.project.audio(self.names[part.at])
                if is_close:
                    seconds = (part.end - part.start) / part.width
                    size = window or spectra.balanced_window(seconds, tile.rows, audio.sample_rate)
                    levels, wave = spectra.spectrogram(audio, *stretch, size)
                    tile.window = size
                else:
                    levels, wave = spectra.probed(audio, *stretch, part.width / columns)
            except AudioError as error:
                problem = str(error)
                continue
            for each in (part, *others):
                nearest = np.arange(each.width) * part.width // each.width
                tile.levels[:, each.columns] = levels[:, nearest] if others else levels
                tile.wave[:, each.columns] = wave[:, nearest]
        return problem


class _Tile:
    def __init__(self, columns: int, rows: spectra.FrequencyAxis) -> None:
        self.rows = rows
        self.levels = np.full((rows.size, columns), spectra.NOTHING, np.float32)
        self.wave = np.zeros((2, columns), np.float32)
        self.codes: np.ndarray | None = None
        self.strengths: np.ndarray | None = None
        self.lit: np.ndarray | None = None
        self.window: int | None = None


def tape_key(project: Project) -> str:
    return f"{project.corpus_key} {project.embedding.key}"


def _alphabets(snipper: Snipper) -> Iterator[dict[str, Any]]:
    for name, caption in captions(snipper).items():
        codebook = snipper.codebook(name)
        about = {"name": name, "caption": caption, "stave": snipper.stave(name)}
        yield about | {"letters": codebook.letters, "colors": snip_colors(len(codebook))}


def _clock_seconds(recording: Recording) -> float:
    """The recorder's clock has no zone, so it is counted as if it were UTC."""
    started = recording.clock.started_at
    return started.replace(tzinfo=UTC).timestamp() if started else np.nan
