"""An alphabet of snips, and what is known of each."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from .._base.errors import unknown
from ..features import Grid
from ..features.featurizers import Divergence
from .letters import SILENCE, spellings
from .quantizer import Quantizer

HALO_MASS = 0.95
EXEMPLARS = 5
_QUANTIZER_ARRAYS = ("mean", "scale", "centroids")


@dataclass(frozen=True, eq=False, repr=False)
class Codebook:
    """One alphabet of snips, with what is known of each from the sample that it learned from.

    Every array has a row per snip. Snip 0 is silence, and snip `i + 1` is the quantizer's centroid
    `i`.
    """

    name: str
    grid: Grid
    quantizer: Quantizer
    count: np.ndarray
    level_mean: np.ndarray
    level_deviation: np.ndarray
    spread: np.ndarray
    """The root of the mean divergence from a snip's frames to its centroid."""
    spectrum: np.ndarray
    """The mean level of each band, in dB."""
    confusion_counts: np.ndarray
    """How often two snips were the same frame cut at two offsets. Symmetric."""
    exemplar_recording: np.ndarray
    exemplar_frame: np.ndarray
    """Shape (snips, 5), the most typical first, and -1 where there are fewer."""

    def __len__(self) -> int:
        return len(self.count)

    def __repr__(self) -> str:
        return f"<Codebook {self.name!r}: {len(self)} snips, {self.grid}>"

    def to_arrays(self, prefix: str) -> dict[str, np.ndarray]:
        own = {name: getattr(self, name) for name in _ARRAYS}
        own |= {name: getattr(self.quantizer, name) for name in _QUANTIZER_ARRAYS}
        return {f"{prefix}.{name}": array for name, array in own.items()}

    @classmethod
    def from_arrays(
        cls,
        name: str,
        grid: Grid,
        divergence: Divergence,
        arrays: Mapping[str, np.ndarray],
        prefix: str,
    ) -> Codebook:
        quantizer = Quantizer(divergence, *(arrays[f"{prefix}.{e}"] for e in _QUANTIZER_ARRAYS))
        return cls(name, grid, quantizer, *(arrays[f"{prefix}.{each}"] for each in _ARRAYS))

    @property
    def dtype(self) -> np.dtype:
        """The smallest integer type that holds every snip."""
        return np.min_scalar_type(len(self) - 1)

    @property
    def letters(self) -> np.ndarray:
        return spellings(len(self))

    def index(self, snip: int | str) -> int:
        """A snip's number, from its number or its spelling."""
        choices = self.letters.tolist() if isinstance(snip, str) else range(len(self))
        if snip not in choices:
            raise unknown(f"{self.name} snip", snip, self.letters.tolist())
        return choices.index(snip)  # type: ignore[arg-type]

    def quantize(self, features: np.ndarray, level: np.ndarray) -> np.ndarray:
        """The snip of each frame."""
        snips = np.where(level < self.grid.silence, SILENCE, self.quantizer(features) + 1)
        return snips.astype(self.dtype)

    @cached_property
    def confusion(self) -> np.ndarray:
        """Row `i`: how likely snip `i` is to become each snip when frames start a little later."""
        counts = self.confusion_counts + np.diag(self.confusion_counts.sum(axis=1) == 0)
        return counts / counts.sum(axis=1, keepdims=True)

    @cached_property
    def similarity(self) -> np.ndarray:
        """From 1 for the same snip towards 0. Centroids a typical spread apart get 0.61."""
        typical = np.sqrt(np.average(self.spread[1:] ** 2, weights=self.count[1:] + 1e-9))
        similarity = np.eye(len(self))
        similarity[1:, 1:] = np.exp(-0.5 * (self.quantizer.distances / max(typical, 1e-6)) ** 2)
        return similarity

    def halos(self, mass: float = HALO_MASS) -> np.ndarray:
        """Row `i` marks snip `i` and the fewest others that make up `mass` of its confusion."""
        checks.number("mass", mass, 0, 1)
        itself = np.eye(len(self), dtype=bool)
        order = np.lexsort((-self.similarity, -self.confusion, ~itself))
        probabilities = np.take_along_axis(self.confusion, order, axis=1)
        wanted = (probabilities.cumsum(axis=1) - probabilities < mass - 1e-12) & (probabilities > 0)
        marked = np.zeros_like(itself)
        np.put_along_axis(marked, order, wanted, axis=1)
        return marked | itself

    def halo(self, snip: int | str, mass: float = HALO_MASS) -> pd.Series:
        """The members of one snip's halo with their probabilities, the likeliest first.

        Parameters
        ----------
        snip : int or str
            Its number or its spelling, such as "k3".
        mass : float, default 0.95
            The share of the snip's confusion that the halo holds, from 0 to 1.

        Returns
        -------
        pandas.Series
            By spelling, the probability that the snip becomes that one when frames start a little
            later.

        Examples
        --------
        >>> project.codebook().halo(5, mass=0.9)
        """
        index = self.index(snip)
        members = self.halos(mass)[index]
        probabilities = pd.Series(
            self.confusion[index, members], self.letters[members], name="confusion"
        )
        return probabilities.rename_axis("snip").sort_values(ascending=False, kind="stable")

    def table(self) -> pd.DataFrame:
        """A row per snip: how common and how loud it is, and what it sounds like.

        Returns
        -------
        pandas.DataFrame
            Indexed by spelling. `count` is its frames in the sample, `level` and `level_deviation`
            are in dB of full scale, `spread` is the root of its frames' mean divergence from its
            centroid, and `peak_frequency` is in hertz.

        Examples
        --------
        >>> project.codebook("timbre").table()
        """
        peak = self.grid.frequencies[self.spectrum.argmax(axis=1)]
        peak[SILENCE] = np.nan
        columns = {
            "count": self.count,
            "level": self.level_mean,
            "level_deviation": self.level_deviation,
            "spread": self.spread,
            "peak_frequency": peak,
        }
        return pd.DataFrame(columns, pd.Index(self.letters, name="snip"))

    def with_exemplars_in(self, recordings: Container[str]) -> Codebook:
        """Without the exemplars that lie in other recordings. The next best move up."""
        known = self.exemplar_frame >= 0
        gone = [each for each in set(self.exemplar_recording[known]) if each not in recordings]
        if not gone:
            return self
        known &= ~np.isin(self.exemplar_recording, gone)
        order = np.argsort(~known, axis=1, stable=True)
        names, frames = (
            np.take_along_axis(np.where(known, each, none), order, axis=1)
            for each, none in ((self.exemplar_recording, ""), (self.exemplar_frame, -1))
        )
        return replace(self, exemplar_recording=names, exemplar_frame=frames)

    def exemplars(self, snip: int | str | None = None, *, context: int = 4) -> pd.DataFrame:
        """Spans to hear: the most typical frames of a snip, or of all, with `context` frames.

        Parameters
        ----------
        snip : int or str, optional
            Its number or its spelling. By default every snip.
        context : int, default 4
            The frames to add on either side.

        Returns
        -------
        pandas.DataFrame
            Up to five spans for each snip, the most typical first, with its spelling as `label`.

        Examples
        --------
        >>> sl.hear(project, project.codebook().exemplars(5))
        """
        known = self.exemplar_frame >= 0
        if snip is not None:
            known &= (np.arange(len(self)) == self.index(snip))[:, None]
        frames = self.exemplar_frame[known]
        return spans.table(
            self.exemplar_recording[known],
            np.maximum(self.grid.seconds(frames - context), 0),
            self.grid.seconds(frames + 1 + context),
            self.letters[known.nonzero()[0]],
        )


_ARRAYS = [f.name for f in fields(Codebook) if f.name not in ("name", "grid", "quantizer")]
