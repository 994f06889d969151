"""The structure of a sound as an Audio Oracle: its repeats, and queries found in it or rebuilt."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from .._base.errors import InputError
from .._base.parallel import map_with_progress
from .._base.progress import counted, spoken_duration
from ..algorithms.oracle import guidage
from ..algorithms.oracle.audio_oracle import rates_by_threshold
from ..algorithms.oracle.balls import usual_change
from ..algorithms.oracle.divergence import as_points, paired
from ..algorithms.oracle.memory import Memory, segmented
from ..algorithms.oracle.repeats import repeats
from ..algorithms.oracle.splice import spliced
from ..audio import Sound
from ..features import Grid
from ..project import Project
from ..spans.intervals import indices
from ._common.base import Model
from ._common.passages import ClipAudio, Passage, Within, grid_for, passages, whole

MOST_FRAMES = {"segments": 170_000, "frames": 30_000}
"""An hour of music on segments. Frames make several times as many states."""
MOST_QUERY_FRAMES = 6000
"""Each is compared with all that the oracle has heard."""
SHORTEST_REPEAT_FRAMES = 48
"""A second of music. Shorter likenesses are mostly chance."""


class Oracle(Model[Memory]):
    """Listens to sound in order, and links each moment to where it was heard before.

    Parameters
    ----------
    on : {"segments", "frames"}, default "segments"
        Whether a state is a Bregman ball of similar frames, or a single frame.
    threshold : float, optional
        States within this symmetrised KL divergence, in nats, count as the same. By default the one
        with the highest information rate is chosen.
    radius : float, optional
        How far a frame may lie from the centre of its ball, in nats. By default it is chosen from
        how fast the sound changes.
    preset : str or Grid, optional
        The frames and bands. By default "music", unless a project has learned a preset other than
        "general".

    Examples
    --------
    >>> oracle = sl.Oracle().fit("song.flac").add("encore.flac")
    >>> oracle.repeats()
    >>> oracle.find("theme.wav", k=3)
    >>> oracle.pieces("theme.wav"), oracle.rebuild("theme.wav")
    """

    def __init__(
        self,
        *,
        on: str = "segments",
        threshold: float | None = None,
        radius: float | None = None,
        preset: str | Grid | None = None,
    ) -> None:
        checks.choice("kind of state", on, MOST_FRAMES)
        for name, value in ("threshold", threshold), ("radius", radius):
            if value is not None:
                checks.number(name, value, above=True)
        if on == "frames" and radius is not None:
            raise InputError("`radius` is the size of segments, and this oracle is on frames.")
        self.on, self._asked_threshold, self.radius, self.preset = on, threshold, radius, preset
        self._passages: list[Passage] = []
        self._rates: pd.Series | None = None

    def _described(self) -> str:
        oracle, seconds = self.memory.oracle, self.memory.bounds[-1] * self.grid.hop
        return (
            f": {spoken_duration(seconds)} as {counted(len(oracle), self.on[:-1])} of "
            f"{counted(oracle.symbols.max() + 1, 'symbol')}, threshold {self.threshold:.3g}"
        )

    def fit(self, audio: Project | ClipAudio, *, within: Within = None) -> Self:
        """Start afresh on a file, a `Sound`, or a project or the recording or spans `within` it.

        Parameters
        ----------
        audio : path, Sound or Project
            In all, up to 170,000 frames on segments, which is an hour of music, or 30,000 on
            frames.
        within : str or pandas.DataFrame, optional
            Of a project, one recording's name or some spans. They are heard in the order given.

        Returns
        -------
        Oracle
            This one.
        """
        threshold, radius = self._asked_threshold, self.radius
        grid = grid_for(audio, self.preset)
        heard = passages(audio, within, grid)
        spectra, sounds = self._spectra(heard, grid, 0)
        if not sounds:
            raise InputError(f"The audio is silent, or has no sound in the band ({grid}).")
        if self.on == "frames":
            radius = -1.0
        elif radius is None:
            radius = usual_change(spectra, math.ceil(grid.window / grid.hop - 1e-6))
        rates = None
        if threshold is None:
            centres = np.concatenate([segmented(each, radius)[1] for each in spectra])
            tried, found = rates_by_threshold(centres)
            rates = pd.Series(found, pd.Index(tried, name="threshold"), name="information rate")
            threshold = float(rates.idxmax())
        memory = Memory(grid, radius, threshold)
        memory.add(spectra)
        self._model, self._passages, self._rates = memory, heard, rates
        return self

    def add(self, audio: Project | ClipAudio, *, within: Within = None) -> Self:
        """Go on listening, with the same radius and threshold. No earlier state changes.

        Parameters
        ----------
        audio : path, Sound or Project
            In all, up to 170,000 frames on segments, which is an hour of music, or 30,000 on
            frames.
        within : str or pandas.DataFrame, optional
            Of a project, one recording's name or some spans. They are heard in the order given.

        Returns
        -------
        Oracle
            This one.
        """
        memory, heard = self.memory, passages(audio, within, self.grid)
        memory.add(self._spectra(heard, self.grid, int(memory.bounds[-1]))[0])
        self._passages += heard
        return self

    @property
    def memory(self) -> Memory:
        return self.model

    @property
    def grid(self) -> Grid:
        return self.memory.grid

    @property
    def threshold(self) -> float:
        """The divergence, in nats, within which two states count as the same."""
        return self.memory.oracle.threshold

    @property
    def rates(self) -> pd.Series:
        """The mean information rate, in bits per state, at each threshold that `fit` tried."""
        threshold = self.threshold
        if self._rates is None:
            raise InputError(f"The threshold was given as {threshold:g}, so no others were tried.")
        return self._rates

    @property
    def states(self) -> pd.DataFrame:
        """A span per state. `label` is its symbol, and `score` its information rate in bits.

        `link` is the row where it was heard before, or -1, and `length` is how many states up to
        both agree. `information` is how much its frames differ, as Bregman information in nats.
        """
        memory, oracle = self.memory, self.memory.oracle
        return self.spans(
            memory.edges[:-1],
            memory.edges[1:],
            np.char.add("O", (oracle.symbols + 1).astype(str)),
            oracle.information_rate(),
            link=oracle.links,
            length=oracle.lengths,
            information=memory.information,
        )

    def repeats(self, *, shortest: float | None = None) -> pd.DataFrame:
        """Passages that were heard before, the surest first.

        Parameters
        ----------
        shortest : float, optional
            The least length of a repeat in seconds, by default 48 frames.

        Returns
        -------
        pandas.DataFrame
            Two spans for each of "R1", "R2" and so on: the earlier playing, and then the repeat.
            `score` is the evidence in nats.
        """
        rows, evidence = self.repeated_frames(shortest)
        first, stop = (np.c_[each - rows[:, 2], each].ravel() for each in rows.T[:2])
        labels = np.repeat([f"R{rank + 1}" for rank in range(len(rows))], 2)
        return self.spans(first, stop, labels, evidence.repeat(2))

    def find(self, query: ClipAudio, k: int = 10) -> pd.DataFrame:
        """The `k` stretches that follow the whole query best, at half to twice its tempo.

        Parameters
        ----------
        query : path or Sound
            Up to 6,000 frames, which is two minutes of music.
        k : int, default 10
            The most stretches to return, however poor they are.

        Returns
        -------
        pandas.DataFrame
            Spans labelled "match", the best first. `score` is 1 for no divergence, and halves as
            the mean divergence grows by the threshold, or by the radius if that is larger.
        """
        checks.whole("k", k, 1)
        frames, costs = guidage.matches(self.memory, self._query(query)[1], int(k))
        return self.spans(frames[:, 0], frames[:, 1], "match", self._likeness(costs))

    def pieces(self, query: ClipAudio) -> pd.DataFrame:
        """The stretches that together sound most like the query.

        Parameters
        ----------
        query : path or Sound
            Up to 6,000 frames, which is two minutes of music.

        Returns
        -------
        pandas.DataFrame
            Spans labelled "piece", in the query's order. `at` is the second of the query at which
            each begins, and `score` is as for `find`.
        """
        memory, points = self.memory, self._query(query)[1]
        at, first, length = guidage.pieces(memory, points).T
        frames = indices(first, first + length)
        costs = np.add.reduceat(paired(points, memory.centres[memory.states[frames]]), at) / length
        scores = self._likeness(costs)
        return self.spans(first, first + length, "piece", scores, at=self.grid.seconds(at))

    def rebuild(self, query: ClipAudio) -> Sound:
        """The query played with its `pieces`, each as loud as the part that it stands for.

        Parameters
        ----------
        query : path or Sound
            Up to 6,000 frames, which is two minutes of music.

        Returns
        -------
        Sound
            As long as the query. The pieces are read from their files, which must still be there.
        """
        asked, points = self._query(query)
        at, first, _ = guidage.pieces(self.memory, points).T
        starts = self.spans(first, first + 1, "", np.nan)["start"]
        sources = [self._passages[each].source for each in self.memory.stretch(first)]
        return spliced(asked.source, list(zip(sources, starts, self.grid.seconds(at), strict=True)))

    def repeated_frames(self, shortest: float | None = None) -> tuple[np.ndarray, np.ndarray]:
        memory, frames = self.memory, SHORTEST_REPEAT_FRAMES
        if shortest is not None:
            seconds = checks.seconds("shortest", shortest)
            frames = max(math.ceil(min(seconds / self.grid.hop, 1e9)), 1)
        return repeats(memory, frames)

    def spans(
        self, first: np.ndarray, stop: np.ndarray, label: Any, score: Any, **more: Any
    ) -> pd.DataFrame:
        """From frames counted through all that was heard to spans on the recordings."""
        heard, rows = self._passages, self.memory.stretch(first)
        shift = (np.array([each.first for each in heard]) - self.memory.bounds[:-1])[rows]
        origins = pd.DataFrame([each.origin for each in heard]).astype({"channel": "Int64"})
        stated = spans.source_columns(origins.replace("", None))
        more |= {name: origins[name].array[rows] for name in stated}
        names = origins["recording"].to_numpy()[rows]
        start, end = self.grid.seconds([first + shift, stop + shift])
        return spans.table(names, start, end, label, score, **more)

    def _likeness(self, divergences: np.ndarray) -> np.ndarray:
        return 0.5 ** (divergences / self.memory.tolerance)

    def _spectra(
        self, heard: list[Passage], grid: Grid, already: int
    ) -> tuple[list[np.ndarray], bool]:
        frames, most = already + sum(each.stop - each.first for each in heard), MOST_FRAMES[self.on]
        if not heard:
            raise InputError("There is no sound to listen to.")
        if frames > most:
            raise InputError(
                f"An oracle on {self.on} holds up to {spoken_duration(most * grid.hop)}, and this "
                f"is {spoken_duration(frames * grid.hop)}. Pick spans of a project with `within`."
            )
        parts = map_with_progress("Listening", lambda each: each.spectra(grid), heard)
        return [shares for shares, _ in parts], any(sounds for _, sounds in parts)

    def _query(self, query: ClipAudio) -> tuple[Passage, np.ndarray]:
        grid = self.grid
        asked = whole(query, grid)
        if asked.stop > MOST_QUERY_FRAMES:
            raise InputError(
                f"A query lasts up to {spoken_duration(MOST_QUERY_FRAMES * grid.hop)}, "
                f"not {spoken_duration(asked.source.duration)}."
            )
        shares, sounds = asked.spectra(grid)
        if not sounds:
            raise InputError(f"The query is silent, or has no sound in the band ({grid}).")
        return asked, as_points(shares)
