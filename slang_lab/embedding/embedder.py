"""Cut sound into a model's windows and embed them, the same from a file or a stream."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from scipy.special import expit, softmax

from .._base.errors import InputError
from ..audio import Source
from ..audio.measure import Measure, MeasuredPiece
from .runtimes import file_digest, model_errors, runtime
from .windows import Embedding, packed

FILE, FUNCTION, TABLE = "file", "function", "table"
PIECE_SECONDS = 30
SCORINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "sigmoid": expit,
    "softmax": softmax,
    "": np.asarray,
}


class MissingModelError(InputError):
    """Sound cannot be embedded, because the model is not at hand."""


@dataclass(frozen=True)
class Embedder:
    """Says which model an embedding is of, and runs it. It never holds the model's weights.

    Windows begin every `hop` seconds, and a last one ends with the recording.
    """

    kind: str
    name: str
    digest: str
    width: int
    window: float
    hop: float
    sample_rate: int = 0
    path: str = ""
    """Where the file was last seen."""
    outputs: tuple[str, ...] = ()
    """The file's output with the vector, and then any with class scores."""
    scoring: str = ""
    """What turns that output into scores from 0 to 1."""
    peak: float = 0.0
    """The level to which the model's makers scale each window, if they do."""
    probe: tuple[float, ...] = ()
    """Part of a function's vector for a fixed sound, by which it is known again."""
    function: Callable[[np.ndarray], Any] | None = field(default=None, compare=False)
    beside: Path | None = field(default=None, compare=False)
    """Another folder in which to look for the file."""
    recall: Callable[[Source], Embedding | None] | None = field(default=None, compare=False)
    """Gives the stored windows of a sound that a project has embedded already."""

    def __str__(self) -> str:
        return f"{self.name} ({self.digest[:12]})"

    def __getstate__(self) -> dict[str, Any]:
        """A cluster's workers cannot see the project."""
        return {each.name: getattr(self, each.name) for each in fields(self)} | {"recall": None}

    @cached_property
    def key(self) -> str:
        """Embedders with one key give the same rows."""
        inputs = [self.digest, self.width, self.sample_rate, self.outputs]
        inputs += [] if self.kind == TABLE else [self.window, self.hop]
        return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:16]

    @property
    def measure(self) -> Measure:
        return Measure(self.key, self._of_piece, math.ceil(self.window), PIECE_SECONDS)

    def to_json(self) -> str:
        return json.dumps({e.name: getattr(self, e.name) for e in fields(self) if e.compare})

    @classmethod
    def from_json(cls, text: str) -> Embedder:
        stored = {e.name: json.loads(text)[e.name] for e in fields(cls) if e.compare}
        stored |= {name: tuple(stored[name]) for name in ("outputs", "probe")}
        return cls(**stored)

    def check(self) -> None:
        """Fail now if new sound cannot be embedded."""
        if self.kind == TABLE:
            raise MissingModelError(
                f"The embedding {self.name!r} came as a table, so it has no vectors for other "
                "sound. Add the sound to a project, and pass its vectors to `project.embed`."
            )
        if self.kind == FUNCTION and self.function is None:
            raise MissingModelError(
                f"The embedding {self.name!r} comes from your own function, and code is never "
                "stored. Pass it again, to `project.embed` or as in `load(path, embedding=...)`."
            )
        if self.kind == FILE:
            runtime(self._file)

    def of(self, source: Source, start: float = 0, end: float = math.inf) -> Embedding:
        """The windows of a whole sound that touch these seconds of it."""
        if self.recall and (stored := self.recall(source)) is not None:
            return stored.touching(start, end)
        self.check()
        rate, size = source.sample_rate, self.size(source.sample_rate)
        first, stop = math.floor(start * rate) - size, math.ceil(min(end, source.duration) * rate)
        starts = self.starts(rate, source.length, first, stop)
        cuts = source.excerpts([range(at, min(at + size, source.length)) for at in starts])
        rows = [self.row(samples, rate, at) for at, samples in zip(starts, cuts, strict=True)]
        return self._joined(rows).touching(start, end)

    def size(self, rate: int) -> int:
        return max(round(self.window * rate), 1)

    def starts(
        self, rate: int, length: int, first: int, stop: int, *, has_ended: bool = True
    ) -> list[int]:
        """The samples from `first` up to `stop` at which windows begin, in a sound of `length`."""
        hop, latest = self.hop * rate, length - self.size(rate)
        numbers = range(max(int(first / hop), 0), int(min(stop, latest) / hop) + 2)
        starts = {at for number in numbers if (at := round(number * hop)) <= latest}
        if has_ended and length:
            starts.add(max(latest, 0))
        return sorted(at for at in starts if first <= at < stop)

    def row(self, samples: np.ndarray, rate: int, first: int) -> np.ndarray:
        """One window, which begins at sample `first` of its recording."""
        vector, scores = self.run(soxr.resample(samples, rate, self.sample_rate))
        if len(vector) != self.width:
            raise InputError(
                f"{self.name} gave {len(vector):,} numbers, and before {self.width:,}."
            )
        times = np.array([[first, first + len(samples)]]) / rate
        return packed(times, vector[None], None if scores is None else scores[None])

    def run(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The vector and any class scores of a window at the model's rate."""
        size = self.size(self.sample_rate)
        samples = np.pad(samples[:size], (0, max(size - len(samples), 0)))
        if self.peak:
            samples -= samples.mean()
            samples *= self.peak / max(np.abs(samples).max(), 1e-12)
        with model_errors(self.name):
            if self.function:
                results = [self.function(samples)]
            else:
                results = runtime(self._file)(samples, self.outputs)
            vector, *scores = map(_pooled, results)
        return vector, SCORINGS[self.scoring](scores[0]) if scores else None

    @property
    def _file(self) -> Path:
        known = Path(self.path).expanduser()
        name = self.path.replace("\\", "/").rpartition("/")[2]
        for each in [known, *([self.beside / name] if self.beside else [])]:
            with suppress(OSError):
                if each.is_file() and file_digest(each) == self.digest:
                    return each
        state = "is another file now" if known.is_file() else "is missing"
        raise MissingModelError(
            f"This needs the pretrained model {self.name}, whose SHA-256 is {self.digest}, but "
            f"{known} {state}. Pass its file to `project.embed` or as in `load(path, "
            f"embedding=...)`{f', or put it in {self.beside}' if self.beside else ''}."
        )

    def _of_piece(self, piece: MeasuredPiece) -> np.ndarray:
        rate, origin = piece.sample_rate, piece.origin * piece.sample_rate
        length, size = origin + len(piece.samples), self.size(rate)
        starts = self.starts(rate, length, piece.start * rate, round(piece.end * rate))
        rows = [self.row(piece.samples[at - origin :][:size], rate, at) for at in starts]
        return self._joined(rows).rows

    def _joined(self, rows: list[np.ndarray]) -> Embedding:
        return Embedding(np.concatenate([Embedding.empty(self.width).rows, *rows]))


class WindowStream:
    """The windows of sound that arrives in blocks."""

    def __init__(self, embedder: Embedder, sample_rate: int) -> None:
        embedder.check()
        self._embedder, self._rate, self._size = embedder, sample_rate, embedder.size(sample_rate)
        self._held, self._length, self._next = np.empty(0, np.float32), 0, 0

    @property
    def settled(self) -> float:
        """No window that is still to come begins before this second."""
        return (self._length - self._size) / self._rate

    def push(self, samples: np.ndarray, *, last: bool = False) -> Embedding:
        embedder, rate, held = self._embedder, self._rate, np.concatenate([self._held, samples])
        self._length += len(samples)
        origin, self._held = self._length - len(held), held[-self._size :]
        starts = embedder.starts(rate, self._length, self._next, self._length, has_ended=last)
        self._next = starts[-1] + 1 if starts else self._next
        rows = [embedder.row(held[at - origin :][: self._size], rate, at) for at in starts]
        return embedder._joined(rows)


def _pooled(output: Any) -> np.ndarray:
    """A model that gives a vector for each of its own frames is taken at their mean."""
    values = np.nan_to_num(np.asarray(output, np.float32), posinf=0, neginf=0)
    if not values.ndim or not values.size:
        raise ValueError(f"it gave {output!r}, and not a vector")
    values = values.squeeze() if values.size > 1 else values
    return values.reshape(-1, values.shape[-1]).mean(axis=0)
