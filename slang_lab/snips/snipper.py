"""Turn a waveform into snips: chunker, featurizers and quantizers, on files and live alike."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields

import numpy as np
import pandas as pd

from .. import spans
from .._base.errors import InputError, unknown
from ..features import FEATURIZERS, Featurizer, Frames, Grid
from ..spans.intervals import run_starts
from .codebook import Codebook
from .encoder import LEVEL_TYPE as LEVEL_TYPE
from .encoder import Encoder, Rows
from .quantizer import Quantizer

PRINTED_RUNS = 400
_QUANTIZER_ARRAYS = ("mean", "scale", "centroids")
_CODEBOOK_ARRAYS = [f.name for f in fields(Codebook) if f.name not in ("name", "grid", "quantizer")]


@dataclass(frozen=True, eq=False, repr=False)
class Snips(Rows):
    """Consecutive frames of one recording. It prints as text.

    `np.asarray` gives shape (frames, alphabets), and `snips["texture"]` one alphabet's column.
    `levels` has each frame's level in dB of full scale.
    """

    encoder: Snipper

    @property
    def snipper(self) -> Snipper:
        return self.encoder

    def __getitem__(self, alphabet: str | int | None) -> np.ndarray:
        """The snips in one alphabet. None means the first."""
        return self.codes[:, self.snipper.column(alphabet)]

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

    def encode(self, frames: Frames) -> Snips:
        return self.quantize(frames)

    def empty(self) -> Snips:
        codes = np.empty((0, len(self.codebooks)), self.dtype)
        return Snips(self, codes, np.empty(0, LEVEL_TYPE))

    def quantize(self, frames: Frames) -> Snips:
        level = frames.trim(frames.level)
        codes = np.empty((len(level), len(self.codebooks)), self.dtype)
        for column, featurize in enumerate(self.featurizers):
            codes[:, column] = self.codebooks[column].quantize(featurize(frames), level)
        return Snips(self, codes, level.astype(LEVEL_TYPE), first=frames.first)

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
