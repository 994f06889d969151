"""Turn a waveform into snips: chunker, featurizers and quantizers, on files and live alike."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import spans
from .._base.errors import InputError, unknown
from ..audio import Source, as_samples
from ..audio.sound import checked_rate
from ..features import FEATURIZERS, Chunker, Featurizer, Frames, Grid, chunk, reaches
from ..spans.intervals import run_starts
from .codebook import Codebook
from .quantizer import Quantizer

PRINTED_RUNS = 400
LEVEL_TYPE = np.dtype("<f2")
_QUANTIZER_ARRAYS = ("mean", "scale", "centroids")
_CODEBOOK_ARRAYS = [f.name for f in fields(Codebook) if f.name not in ("name", "grid", "quantizer")]


@dataclass(frozen=True, eq=False, repr=False)
class Snips:
    """Consecutive frames of one recording. It prints as text, and `np.asarray` gives `codes`."""

    snipper: Snipper
    codes: np.ndarray
    """Shape (frames, alphabets)."""
    levels: np.ndarray
    """Each frame's level in dB of full scale, as float16."""
    recording: str = ""
    first: int = 0
    """The recording's frame at which these begin."""

    def __len__(self) -> int:
        return len(self.codes)

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.codes, dtype=dtype, copy=copy)

    def __getitem__(self, alphabet: str | int | None) -> np.ndarray:
        """The snips in one alphabet. None means the first."""
        return self.codes[:, self.snipper.column(alphabet)]

    @property
    def times(self) -> np.ndarray:
        """When each frame begins, in seconds of the recording."""
        return self.snipper.grid.seconds(self.first + np.arange(len(self)))

    def crop(self, start: float = 0, end: float | None = None) -> Snips:
        """The frames whose middle lies between `start` and `end` seconds of the recording."""
        grid = self.snipper.grid
        first = int(np.clip(grid.frame_at(start) - self.first, 0, len(self)))
        stop = len(self) if end is None else max(int(grid.frame_at(end)) - self.first, first)
        return self.part(first, stop)

    def part(self, first: int, stop: int) -> Snips:
        """Frames `first` up to `stop`, counted from the first of these."""
        codes, levels = self.codes[first:stop], self.levels[first:stop]
        return Snips(self.snipper, codes, levels, self.recording, self.first + int(first))

    def runs(self, alphabet: str | None = None) -> pd.DataFrame:
        """Spans: one for each run of the same snip, labelled with its spelling."""
        starts = run_starts(self[alphabet])
        edges = self.snipper.grid.seconds(self.first + np.r_[starts, len(self)])
        letters = self.snipper.codebook(alphabet).letters[self[alphabet][starts]]
        return spans.table(self.recording, edges[:-1], edges[1:], letters)

    def text(self, alphabet: str | None = None) -> str:
        """The transcript in one alphabet, with each run written once."""
        return " ".join(self._spelled(alphabet, run_starts(self[alphabet])))

    def __repr__(self) -> str:
        starts = run_starts(self[None])
        more = len(starts) - PRINTED_RUNS
        text = " ".join(self._spelled(None, starts[:PRINTED_RUNS]))
        return f"{text} … and {more:,} more" if more > 0 else text

    def _spelled(self, alphabet: str | None, frames: np.ndarray) -> np.ndarray:
        return self.snipper.codebook(alphabet).letters[self[alphabet][frames]]


class Snipper:
    """Parallel codebooks on one grid. `featurizers` supplies those that are not built in."""

    def __init__(
        self, codebooks: Sequence[Codebook], featurizers: Iterable[Featurizer] = ()
    ) -> None:
        self.codebooks = tuple(codebooks)
        if len({each.grid for each in self.codebooks}) != 1:
            raise InputError("A snipper needs one or more codebooks, all on the same grid.")
        self.grid = self.codebooks[0].grid
        self.alphabets = tuple(each.name for each in self.codebooks)
        self.dtype = np.result_type(*(each.dtype for each in self.codebooks)).newbyteorder("<")
        self._known = FEATURIZERS | {each.name: each for each in featurizers}

    def __repr__(self) -> str:
        sizes = ", ".join(f"{each.name} ({len(each)})" for each in self.codebooks)
        return f"<Snipper {self.grid.name!r}: {self.grid}; {sizes}>"

    def column(self, alphabet: str | int | None) -> int:
        """An alphabet's place among the codebooks. None means the first."""
        if not isinstance(alphabet, str):
            return alphabet or 0
        if alphabet not in self.alphabets:
            raise unknown("alphabet", alphabet, self.alphabets)
        return self.alphabets.index(alphabet)

    def codebook(self, alphabet: str | int | None = None) -> Codebook:
        return self.codebooks[self.column(alphabet)]

    @property
    def featurizers(self) -> list[Featurizer]:
        if missing := [name for name in self.alphabets if name not in self._known]:
            raise InputError(
                f"Alphabet {missing[0]!r} comes from your own function, and code is never stored. "
                f"Pass it again, as in learn(alphabets=[...]), to snip more audio."
            )
        return [self._known[name] for name in self.alphabets]

    @property
    def context(self) -> int:
        """How many frames a snip looks back and ahead."""
        return max(each.context for each in self.featurizers)

    def snip(self, source: Source, *, recording: str = "") -> Snips:
        """All the snips of a file or a `Sound`."""
        return self.join(self.blocks(source), recording=recording)

    def blocks(self, source: Source, first: int = 0, stop: int | None = None) -> Iterator[Snips]:
        """The snips of frames `first` up to `stop`, a bounded block at a time."""
        self.check_rate(source.sample_rate)
        return map(self.quantize, chunk(source, self.grid, self.context, first, stop))

    def stream(self, sample_rate: int) -> SnipStream:
        """For live sound: `push` samples, then `close`."""
        return SnipStream(self, checked_rate(sample_rate))

    def quantize(self, frames: Frames) -> Snips:
        level = frames.trim(frames.level)
        codes = np.empty((len(level), len(self.codebooks)), self.dtype)
        for column, featurize in enumerate(self.featurizers):
            codes[:, column] = self.codebooks[column].quantize(featurize(frames), level)
        return Snips(self, codes, level.astype(LEVEL_TYPE), first=frames.first)

    def join(self, blocks: Iterable[Snips], *, recording: str = "", first: int = 0) -> Snips:
        """Consecutive blocks as one. `first` is where the result lies if there are none."""
        parts = list(blocks)
        codes = [np.empty((0, len(self.codebooks)), self.dtype), *(part.codes for part in parts)]
        levels = [np.empty(0, LEVEL_TYPE), *(part.levels for part in parts)]
        first = parts[0].first if parts else first
        return Snips(self, np.concatenate(codes), np.concatenate(levels), recording, first)

    def check_rate(self, sample_rate: int) -> None:
        if not reaches(self.grid, sample_rate):
            raise InputError(f"Audio at {sample_rate:,} Hz lies outside the band ({self.grid}).")

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Everything but the user's own functions, as plain arrays for `np.savez`."""
        alphabets = [
            {"name": each.name, "divergence": each.quantizer.divergence, "dtype": each.dtype.name}
            for each in self.codebooks
        ]
        arrays = {
            "snipper": np.array(json.dumps({"grid": asdict(self.grid), "alphabets": alphabets}))
        }
        for at, codebook in enumerate(self.codebooks):
            for owner, names in (
                (codebook, _CODEBOOK_ARRAYS),
                (codebook.quantizer, _QUANTIZER_ARRAYS),
            ):
                arrays |= {f"codebook{at}.{name}": getattr(owner, name) for name in names}
        return arrays

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, np.ndarray], featurizers: Iterable[Featurizer] = ()
    ) -> Snipper:
        described = json.loads(str(arrays["snipper"]))
        grid, codebooks = Grid(**described["grid"]), []
        for at, alphabet in enumerate(described["alphabets"]):
            parts = {name: arrays[f"codebook{at}.{name}"] for name in _QUANTIZER_ARRAYS}
            quantizer = Quantizer(alphabet["divergence"], **parts)
            parts = {name: arrays[f"codebook{at}.{name}"] for name in _CODEBOOK_ARRAYS}
            codebooks.append(Codebook(alphabet["name"], grid, quantizer, **parts))
        return cls(codebooks, featurizers)


class SnipStream:
    """Snips of sound that arrives in blocks of any size: the same as from a file."""

    def __init__(self, snipper: Snipper, sample_rate: int) -> None:
        snipper.check_rate(sample_rate)
        self.snipper = snipper
        self._chunker = Chunker(snipper.grid, sample_rate, snipper.context)
        self._closed = False

    def push(self, samples: ArrayLike) -> Snips:
        """Take (samples,) or (samples, channels), and return the snips that are now settled."""
        if self._closed:
            raise InputError("This stream is closed. Start another with `stream`.")
        return self._snips(self._chunker.push(as_samples(samples)))

    def close(self) -> Snips:
        """Return the snips that were waiting for their look-ahead."""
        was_closed, self._closed = self._closed, True
        return self._snips(() if was_closed else self._chunker.close())

    def _snips(self, blocks: Iterable[Frames]) -> Snips:
        return self.snipper.join(map(self.snipper.quantize, blocks), first=self._chunker.next_frame)
