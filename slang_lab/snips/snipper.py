"""Turn a waveform into snips: chunker, featurizers and quantizers, on files and live alike."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass, replace
from itertools import pairwise, starmap
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .. import spans
from .._base import checks
from .._base.errors import InputError, NotLearnedError, unknown
from ..audio import Sound, Source, as_samples
from ..embedding import Embedder, Embedding
from ..embedding.embedder import WindowStream
from ..features import FEATURIZERS, Featurizer, Frames, Grid
from ..features.background import RunningBackground, backgrounds, rise
from ..features.chunker import Stretch, stacked
from ..spans.intervals import run_starts
from .codebook import Codebook
from .encoder import LEVEL_TYPE as LEVEL_TYPE
from .encoder import Encoder, Rows, RowStream, Writer
from .pretrained import EMBEDDING, Pretrained
from .staves import Staves, spelled

PRINTED_RUNS = 400


@dataclass(frozen=True, eq=False, repr=False)
class Snips(Rows):
    """Consecutive frames of one recording. It prints as text.

    `np.asarray` gives shape (frames, alphabets), and `snips["texture"]` one alphabet's column.
    The staves are read likewise, from `snips["stave1"]`, the lowest, upwards. `levels` has
    each frame's level in dB of full scale.
    """

    encoder: Snipper
    tiles: np.ndarray | None = None
    """Shape (frames, 2, staves): each stave's snip and its strength. Format 1 had no staves."""
    embedding: Embedding | None = None
    """A pretrained model's windows that touch these frames, if the snipper has one."""

    @property
    def snipper(self) -> Snipper:
        return self.encoder

    def __getitem__(self, alphabet: str | int | None) -> np.ndarray:
        """The snips in one alphabet. None means the first."""
        if pretrained := self.snipper.embeds(alphabet):
            return pretrained.snips(self.windows, self.first + np.arange(len(self)), self.levels)
        if (stave := self.snipper.stave(alphabet)) is not None:
            assert self.tiles is not None
            return spelled(self.tiles[:, :, stave])
        return self.codes[:, self.snipper.column(alphabet)]

    def part(self, first: int, stop: int) -> Self:
        tiles = None if self.tiles is None else self.tiles[first:stop]
        codes, levels = self.codes[first:stop], self.levels[first:stop]
        part = type(self)(
            self.encoder, codes, levels, self.recording, self.first + int(first), tiles
        )
        return part if self.embedding is None else part.beside(self.embedding)

    def beside(self, embedding: Embedding) -> Self:
        """These snips with the windows of their recording that touch them."""
        return replace(self, embedding=embedding.touching(*self.extent))

    @property
    def extent(self) -> list[float]:
        """The start and the end of these frames, in seconds."""
        return self.snipper.grid.seconds([self.first, self.first + len(self)]).tolist()

    @property
    def windows(self) -> Embedding:
        """The `embedding`, for a caller that needs it."""
        if self.embedding is None:
            name = self.recording or "This sound"
            raise NotLearnedError(f"{name} is not embedded. Run `project.embed` or `learn` first.")
        return self.embedding

    def vectors(self, frames: ArrayLike | None = None) -> np.ndarray:
        """The embedding of each row of first and stop frame, or one row for all these frames."""
        seconds = self.extent if frames is None else self.snipper.grid.seconds(frames)
        return self.windows.over(seconds)

    def runs(self, alphabet: str | None = None) -> pd.DataFrame:
        """Spans: one for each run of the same snip, labelled with its spelling.

        Parameters
        ----------
        alphabet : str, optional
            By default the first.

        Returns
        -------
        pandas.DataFrame
            Spans that tile these frames: `recording`, `start`, `end` and `label`.

        Examples
        --------
        >>> project.snips("dawn.wav", 10, 11).runs("texture")
        """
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


class Snipper(Encoder[Snips]):
    """Parallel codebooks on one grid. `featurizers` supplies those that are not built in."""

    pretrained: Pretrained | None = None
    """With one, all that it writes has an `embedding`, and a stream waits for a window more."""

    def __init__(
        self,
        codebooks: Sequence[Codebook],
        featurizers: Iterable[Featurizer] = (),
        staves: Staves | None = None,
    ) -> None:
        self.codebooks, self.staves = tuple(codebooks), staves
        if len({each.grid for each in self.codebooks}) != 1:
            raise InputError("A snipper needs one or more codebooks, all on the same grid.")
        self.grid = self.codebooks[0].grid
        self.alphabets = tuple(each.name for each in self.codebooks)
        """The alphabets that describe whole frames."""
        self.names = self.alphabets + (staves.names if staves else ())
        """Those and the staves."""
        self.fine, self.has_memory = staves.grid if staves else None, bool(staves)
        self.dtype = np.result_type(*(each.dtype for each in self.codebooks)).newbyteorder("<")
        self._known = FEATURIZERS | {each.name: each for each in featurizers}

    def __repr__(self) -> str:
        sizes = ", ".join(f"{each.name} ({len(each)})" for each in self.codebooks)
        sizes += f"; {len(self.staves)} staves" if self.staves else ""
        sizes += f"; embedded by {self.pretrained.embedder.name}" if self.pretrained else ""
        return f"<Snipper {self.grid.name!r}: {self.grid}; {sizes}>"

    def column(self, alphabet: str | int | None) -> int:
        """An alphabet's place among the codebooks. None means the first."""
        if not isinstance(alphabet, str):
            return alphabet or 0
        if alphabet not in self.alphabets:
            raise unknown("alphabet", alphabet, self.alphabets)
        return self.alphabets.index(alphabet)

    def codebook(self, alphabet: str | int | None = None) -> Codebook:
        if pretrained := self.embeds(alphabet):
            return pretrained.codebook
        if self.staves and (stave := self.stave(alphabet)) is not None:
            return self.staves.codebooks[stave]
        return self.codebooks[self.column(alphabet)]

    def stave(self, alphabet: str | int | None) -> int | None:
        """An alphabet's place among the staves, if it is one of them."""
        if isinstance(alphabet, str) and not (alphabet in self.alphabets or self.embeds(alphabet)):
            return self.names.index(checks.choice("alphabet", alphabet, self.names)) - len(
                self.alphabets
            )
        return None

    def embeds(self, alphabet: str | int | None) -> Pretrained | None:
        """The pretrained model, if this is its alphabet."""
        return self.pretrained if alphabet == EMBEDDING and alphabet not in self.alphabets else None

    def with_pretrained(self, pretrained: Pretrained | None) -> Snipper:
        if pretrained is self.pretrained:
            return self
        snipper = copy(self)
        snipper.pretrained = pretrained
        return snipper

    @property
    def plain(self) -> Snipper:
        """This snipper without a pretrained model, which takes far longer than all the rest."""
        return self.with_pretrained(None)

    @property
    def wait(self) -> float:
        return self.pretrained.embedder.window if self.pretrained else 0.0

    def only(self, names: Iterable[str]) -> Snipper:
        """A snipper that does no more work than these alphabets need."""
        wanted = {self.codebook(name).name for name in names}
        kept = [each for each in self.codebooks if each.name in wanted] or self.codebooks[:1]
        own = [self._known[each.name] for each in kept if each.name in self._known]
        staves = self.staves if any(self.stave(name) is not None for name in wanted) else None
        return Snipper(kept, own, staves).with_pretrained(
            self.pretrained if any(map(self.embeds, wanted)) else None
        )

    def is_part_of(self, other: Snipper) -> bool:
        """Whether `other` has all these alphabets, and so writes all that this one does."""
        return other is self or (
            self.grid == other.grid
            and (not self.pretrained or self._embedder_key == other._embedder_key)
            and all(
                name in other.names
                and np.array_equal(
                    self.codebook(name).quantizer.centroids,
                    other.codebook(name).quantizer.centroids,
                )
                for name in self.names
            )
        )

    def selected(self, snips: Snips) -> Snips:
        """These alphabets out of the snips of a snipper that this one is part of."""
        codes = snips.codes
        if self.alphabets != snips.snipper.alphabets:
            codes = codes[:, list(map(snips.snipper.column, self.alphabets))].astype(self.dtype)
        tiles, embedding = snips.tiles if self.staves else None, snips.embedding
        embedding = embedding if self.pretrained else None
        return replace(snips, encoder=self, codes=codes, tiles=tiles, embedding=embedding)

    @property
    def _embedder_key(self) -> str:
        return self.pretrained.embedder.key if self.pretrained else ""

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

    def empty(self) -> Snips:
        codes = np.empty((0, len(self.codebooks)), self.dtype)
        tiles = np.empty((0, 2, len(self.staves)), np.uint8) if self.staves else None
        windows = Embedding.empty(self.pretrained.embedder.width) if self.pretrained else None
        return Snips(self, codes, np.empty(0, LEVEL_TYPE), tiles=tiles, embedding=windows)

    def blocks(self, source: Source, first: int = 0, stop: int | None = None) -> Iterator[Snips]:
        blocks = super().blocks(source, first, stop)
        if not self.pretrained:
            return blocks
        seconds = self.grid.seconds([first, np.inf if stop is None else stop])
        windows = self.pretrained.embedder.of(source, *seconds)
        return (each.beside(windows) for each in blocks)

    def join(self, blocks: Iterable[Rows], *, recording: str = "", first: int = 0) -> Snips:
        parts = list(blocks)
        whole = super().join(parts, recording=recording, first=first)
        if whole.embedding is None:
            return whole
        windows = filter(None, (getattr(each, "embedding", None) for each in parts))
        return replace(whole, embedding=whole.embedding.joined(windows))

    def _stream(self, sample_rate: int) -> RowStream[Snips]:
        return (_EmbeddedStream if self.pretrained else RowStream)(self, sample_rate)

    def snip_each(self, sounds: Sequence[Sound]) -> list[Snips]:
        if self.pretrained or not (sounds and all(e.is_built_in for e in self.featurizers)):
            return super().snip_each(sounds)
        self.check_rate(rate := sounds[0].sample_rate)
        stretches = [Stretch(x.samples, 0, self.grid.count(x.length, rate)) for x in sounds]
        frames = stacked(stretches, self.grid, rate, self.context, self.fine)
        snips, tiles = self.encode(frames), None
        if self.staves:
            power = frames.trim(frames.fine)
            tiles = self.staves.write(rise(power, backgrounds(power, frames.bounds)))
        return [
            Snips(
                self, snips.codes[at], snips.levels[at], tiles=None if tiles is None else tiles[at]
            )
            for at in starmap(slice, pairwise(frames.bounds.tolist()))
        ]

    def writer(self, first: int) -> Writer[Snips]:
        return _StaveWriter(self, self.staves) if self.staves else super().writer(first)

    def encode(self, frames: Frames) -> Snips:
        """Without the staves, which need more than one block to know the background."""
        level = frames.trim(frames.level)
        codes = np.empty((len(level), len(self.codebooks)), self.dtype)
        for column, featurize in enumerate(self.featurizers):
            codes[:, column] = self.codebooks[column].quantize(featurize(frames), level)
        return Snips(self, codes, level.astype(LEVEL_TYPE), first=frames.first)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Everything but the user's own functions, as plain arrays for `np.savez`."""
        alphabets = [
            {"name": each.name, "divergence": each.quantizer.divergence, "dtype": each.dtype.name}
            for each in map(self.codebook, self.names)
        ]
        staves = len(self.names) - len(self.alphabets)
        described = {"grid": asdict(self.grid), "alphabets": alphabets, "staves": staves}
        arrays = {"snipper": np.array(json.dumps(described))}
        for at, codebook in enumerate(map(self.codebook, self.names)):
            arrays |= codebook.to_arrays(f"codebook{at}")
        if self.pretrained:
            arrays["embedder"] = np.array(self.pretrained.embedder.to_json())
            arrays |= self.pretrained.codebook.to_arrays(EMBEDDING)
        return arrays

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, np.ndarray], featurizers: Iterable[Featurizer] = ()
    ) -> Snipper:
        described = json.loads(str(arrays["snipper"]))
        grid = Grid(**described["grid"])
        codebooks = [
            Codebook.from_arrays(each["name"], grid, each["divergence"], arrays, f"codebook{at}")
            for at, each in enumerate(described["alphabets"])
        ]
        whole = len(codebooks) - described.get("staves", 0)
        staves = Staves(codebooks[whole:]) if codebooks[whole:] else None
        snipper = cls(codebooks[:whole], featurizers, staves)
        if "embedder" in arrays:
            embedder = Embedder.from_json(str(arrays["embedder"]))
            snipper.pretrained = Pretrained.restored(embedder, grid, arrays, EMBEDDING)
        return snipper


class _EmbeddedStream(RowStream[Snips]):
    """Holds frames back until every window that touches them has been heard."""

    def __init__(self, snipper: Snipper, sample_rate: int) -> None:
        super().__init__(snipper, sample_rate)
        assert snipper.pretrained
        self._embedding = WindowStream(snipper.pretrained.embedder, sample_rate)
        self._held = snipper.empty()

    def push(self, samples: ArrayLike) -> Snips:
        mono = as_samples(samples)
        return self._settled(
            super().push(mono), self._embedding.push(mono), self._embedding.settled
        )

    def close(self) -> Snips:
        windows = self._embedding.push(np.empty(0, np.float32), last=True)
        return self._settled(super().close(), windows, np.inf)

    def _settled(self, snips: Snips, windows: Embedding, until: float) -> Snips:
        held = self.encoder.join([self._held, replace(snips, embedding=windows)])
        count = int(np.searchsorted(held.times + self.encoder.grid.hop, until))
        rest = held.part(count, len(held))
        self._held = replace(rest, embedding=held.windows.touching(rest.extent[0], np.inf))
        return held.part(0, count)


class _StaveWriter:
    """Holds a recording's first snips back until there is a background to hear them against."""

    def __init__(self, snipper: Snipper, staves: Staves) -> None:
        self._snipper, self._staves = snipper, staves
        self._background = RunningBackground(staves.grid.bands)
        self._waiting: list[Snips] = []

    def __call__(self, blocks: Iterable[Frames], last: bool) -> Iterator[Snips]:
        for frames in blocks:
            self._waiting.append(self._snipper.encode(frames))
            yield from self._settled(frames.trim(frames.fine), last=False)
        if last and self._waiting:
            yield from self._settled(np.empty((0, self._staves.grid.bands), np.float32), last=True)

    def _settled(self, power: np.ndarray, *, last: bool) -> Iterator[Snips]:
        tiles = self._staves.write(rise(*self._background.push(power, last=last)))
        while len(tiles):
            snips = self._waiting.pop(0)
            yield replace(snips, tiles=tiles[: len(snips)])
            tiles = tiles[len(snips) :]
