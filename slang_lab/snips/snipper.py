"""Turn a waveform into snips: chunker, featurizers and quantizers, on files and live alike."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import pairwise, starmap
from typing import Self

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from .._base.errors import InputError, unknown
from ..audio import Sound
from ..features import FEATURIZERS, Featurizer, Frames, Grid
from ..features.background import RunningBackground, backgrounds, rise
from ..features.chunker import Stretch, stacked
from ..spans.intervals import run_starts
from .codebook import Codebook
from .encoder import LEVEL_TYPE as LEVEL_TYPE
from .encoder import Encoder, Rows, Writer
from .quantizer import Quantizer
from .staves import Staves, spelled

PRINTED_RUNS = 400
_QUANTIZER_ARRAYS = ("mean", "scale", "centroids")
_CODEBOOK_ARRAYS = [f.name for f in fields(Codebook) if f.name not in ("name", "grid", "quantizer")]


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

    @property
    def snipper(self) -> Snipper:
        return self.encoder

    def __getitem__(self, alphabet: str | int | None) -> np.ndarray:
        """The snips in one alphabet. None means the first."""
        if (stave := self.snipper.stave(alphabet)) is not None:
            assert self.tiles is not None
            return spelled(self.tiles[:, :, stave])
        return self.codes[:, self.snipper.column(alphabet)]

    def part(self, first: int, stop: int) -> Self:
        tiles = None if self.tiles is None else self.tiles[first:stop]
        codes, levels = self.codes[first:stop], self.levels[first:stop]
        return type(self)(
            self.encoder, codes, levels, self.recording, self.first + int(first), tiles
        )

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
        return f"<Snipper {self.grid.name!r}: {self.grid}; {sizes}>"

    def column(self, alphabet: str | int | None) -> int:
        """An alphabet's place among the codebooks. None means the first."""
        if not isinstance(alphabet, str):
            return alphabet or 0
        if alphabet not in self.alphabets:
            raise unknown("alphabet", alphabet, self.alphabets)
        return self.alphabets.index(alphabet)

    def codebook(self, alphabet: str | int | None = None) -> Codebook:
        if self.staves and (stave := self.stave(alphabet)) is not None:
            return self.staves.codebooks[stave]
        return self.codebooks[self.column(alphabet)]

    def stave(self, alphabet: str | int | None) -> int | None:
        """An alphabet's place among the staves, if it is one of them."""
        if isinstance(alphabet, str) and alphabet not in self.alphabets:
            return self.names.index(checks.choice("alphabet", alphabet, self.names)) - len(
                self.alphabets
            )
        return None

    def only(self, names: Iterable[str]) -> Snipper:
        """A snipper that does no more work than these alphabets need."""
        wanted = {self.codebook(name).name for name in names}
        kept = [each for each in self.codebooks if each.name in wanted] or self.codebooks[:1]
        own = [self._known[each.name] for each in kept if each.name in self._known]
        return Snipper(kept, own, self.staves if wanted - set(self.alphabets) else None)

    def is_part_of(self, other: Snipper) -> bool:
        """Whether `other` has all these alphabets, and so writes all that this one does."""
        return other is self or (
            self.grid == other.grid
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
        return replace(snips, encoder=self, codes=codes, tiles=snips.tiles if self.staves else None)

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
        return Snips(self, codes, np.empty(0, LEVEL_TYPE), tiles=tiles)

    def snip_each(self, sounds: Sequence[Sound]) -> list[Snips]:
        if not (sounds and all(each.is_built_in for each in self.featurizers)):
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
        whole = len(codebooks) - described.get("staves", 0)
        staves = Staves(codebooks[whole:]) if codebooks[whole:] else None
        return cls(codebooks[:whole], featurizers, staves)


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
