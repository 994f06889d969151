"""The feature explorer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from ..._base.errors import InputError, unknown
from ...audio import Sound, Source
from ...features import FEATURIZERS, PRESETS, Featurizer, Grid, extract, featurizer, reaches
from ...features.featurizers import FeaturizerLike
from ...features.frames import filter_bank
from ...plot import spectra
from ...project import Project, audio_of
from .._base.view import View, answers
from .._selection import stretch

MOST_FRAMES = 8_000
USUAL_FRAMES = 250
LONGEST_WINDOW_SAMPLES = 1 << 16
MOST_WINDOWED_SAMPLES = 1 << 26
BY_BAND = ("log_mel", "spectrum", "entropy")
PITCH_CLASSES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
OWN_PRESET = "this project"


class FeatureExplorer(View):
    """The view that `sl.widgets.features` makes."""

    folder = "_features"

    def __init__(self, project: Project, chosen: list[Featurizer]) -> None:
        super().__init__(project)
        self._known = FEATURIZERS | {each.name: each for each in chosen}
        self._presets = ({OWN_PRESET: project.snipper.grid} if project.is_learned else {}) | PRESETS
        self._span: dict[str, Any] | None = None
        self.grid = next(iter(self._presets.values()))
        """The frames and bands on show, ready for `project.learn(explorer.grid)`."""
        self.features = [each.name for each in chosen]
        """The names of the features on show."""

    def _open_on(self, recording: str | None, start: float, end: float | None) -> None:
        """With no recording: the selection, or else the first recording."""
        if recording is None:
            self._span = self.selection.state["span"]
            recording = next((each.name for each in self.project.all_recordings()), None)
            if self._span or recording is None:
                return
        length = USUAL_FRAMES * self.grid.hop
        if (start, end) == (0, None):
            start = _liveliest(self.project.audio(recording), length)
        end = start + length if end is None else end
        self._span = stretch(self.project, recording, start, end)

    def table(self, name: str | None = None) -> pd.DataFrame:
        """The values of one feature of the excerpt.

        Parameters
        ----------
        name : str, optional
            By default the first on show.

        Returns
        -------
        DataFrame
            A row per frame.

        Examples
        --------
        >>> sl.widgets.features(project, "dawn.wav", 10, 14).table("timbre")
        """
        name = name or next(iter(self.features), "log_mel")
        if name not in self._known:
            raise unknown("feature", name, self._known)
        return extract(self._excerpt()[0], self._known[name], preset=self.grid)

    def _excerpt(self) -> tuple[Sound, dict[str, Any]]:
        if self._span is None:
            raise InputError("The project has no recordings. Run `project.add` first.")
        audio, start = audio_of(self._span, self.project), max(self._span["start"], 0)
        if not reaches(self.grid, audio.sample_rate):
            raise InputError(
                f"Audio at {audio.sample_rate:,} Hz lies outside the band ({self.grid})."
            )
        width = self.grid.width(audio.sample_rate)
        if width > LONGEST_WINDOW_SAMPLES:
            raise InputError(f"A frame may hold at most {LONGEST_WINDOW_SAMPLES:,} samples.")
        frames = min(MOST_FRAMES, MOST_WINDOWED_SAMPLES // width)
        longest = min(frames * self.grid.hop, spectra.DECODED_SAMPLES / audio.sample_rate)
        length = min(max(self._span["end"] - start, 4 * self.grid.window), longest)
        sound = audio.sound(start, start + length)
        is_cut = self._span["end"] - start > longest
        return sound, self._span | {"start": start, "end": start + sound.duration, "is_cut": is_cut}

    @answers
    def choices(self) -> dict[str, Any]:
        known = self._known.values()
        return {
            "presets": [[name, asdict(grid)] for name, grid in self._presets.items()],
            "grid": asdict(self.grid),
            "features": [[each.name, _first_line(each.function.__doc__)] for each in known],
            "chosen": self.features,
            "span": self._span,
        }

    @answers
    def explore(
        self, span: dict[str, Any], grid: dict[str, Any], features: list[str], columns: int
    ) -> dict[str, Any]:
        wanted = Grid(**grid)
        is_preset = wanted in self._presets.values()
        self.grid = wanted if is_preset else replace(wanted, name="custom")
        self._span, self.features = span, features
        sound, excerpt = self._excerpt()
        rows = spectra.FrequencyAxis(
            wanted.low, min(wanted.high, sound.sample_rate / 2), 170, mel=False
        )
        window = min(wanted.width(sound.sample_rate), spectra.LONGEST_WINDOW)
        levels, _ = spectra.spectrogram(sound, 0, sound.duration, columns, rows, max(window, 4))
        weights = filter_bank(wanted, sound.sample_rate).weights
        return {
            "excerpt": excerpt,
            "spectrogram": spectra.picture(levels) | {"low": rows.low, "high": rows.high},
            "samples": wanted.width(sound.sample_rate),
            "empty_bands": int((weights.sum(axis=1) == 0).sum()),
            "panels": [self._panel(name, sound) for name in features],
        }

    def _panel(self, name: str, sound: Sound) -> dict[str, Any]:
        values = extract(sound, self._known[name], preset=self.grid).to_numpy().T[::-1]
        shown = values
        if name not in (*BY_BAND, "chroma"):  # Each row as a codebook sees it.
            deviation = np.maximum(values.std(axis=1, keepdims=True), 1e-9)
            shown = (values - values.mean(axis=1, keepdims=True)) / deviation
        low, high = np.percentile(shown, [20 if name == "log_mel" else 1, 99.8])
        levels = np.clip((shown - low) * (255 / max(high - low, 1e-9)), 0, 255).astype(np.uint8)
        return {
            "name": name,
            "picture": {"levels": levels, "floor": 0, "ceiling": 255},
            "values": values,
            "frequencies": self.grid.frequencies[::-1] if name in BY_BAND else None,
            "names": PITCH_CLASSES[::-1] if name == "chroma" else None,
        }


def _liveliest(audio: Source, length: float) -> float:
    """Where the loudest `length` seconds of the opening begin, since many files open in silence."""
    # Differencing keeps rumble from counting.
    energy = np.cumsum(np.diff(audio.read(0, spectra.DECODED_SAMPLES)) ** 2, dtype=float)
    size = max(round(length * audio.sample_rate), 1)
    sums = energy[size:] - energy[:-size]
    return float(sums.argmax()) / audio.sample_rate if len(sums) else 0.0


def _first_line(text: str | None) -> str:
    return (text or "").strip().partition("\n")[0]


def features(
    project: Project,
    recording: str | None = None,
    start: float = 0,
    end: float | None = None,
    *,
    preset: str | Grid | None = None,
    features: FeaturizerLike | Sequence[FeaturizerLike] = ("log_mel", "timbre"),
) -> FeatureExplorer:
    """An excerpt's features, redrawn as you change the preset, the frames and the bands.

    The excerpt follows the shared selection.

    Parameters
    ----------
    project : Project
        It need not be learned.
    recording : str, optional
        Where the view opens. By default on the selection, or else on the first recording.
    start, end : float, optional
        Seconds. By default a loud stretch near the beginning.
    preset : str or Grid, optional
        The frames and bands to begin with. By default the project's own.
    features : str, function or list of them, default ("log_mel", "timbre")
        The features to show, which may be your own functions.

    Returns
    -------
    FeatureExplorer
        A widget. Its `grid` is ready for `project.learn`.

    Examples
    --------
    >>> sl.widgets.features(project, "dawn.wav", 10, 14).grid
    """
    several = isinstance(features, Sequence) and not isinstance(features, str)
    given: Any = features if several else [features]
    if isinstance(preset, str) and preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    made = FeatureExplorer(project, [featurizer(each) for each in given])
    made.grid = PRESETS[preset] if isinstance(preset, str) else preset or made.grid
    made._open_on(recording, start, end)
    return made
