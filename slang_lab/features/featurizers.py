"""Featurizers: named functions from frames to feature vectors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError
from ..audio import Source
from . import alphabets
from .chunker import chunk
from .frames import Frames
from .grid import PRESETS, Grid

Divergence = Literal["euclidean", "kl"]

MOST_CONTEXT = 512
MOST_FEATURES = 1024


@dataclass(frozen=True)
class Featurizer:
    """A function from `Frames` to an array with a row per frame, and an alphabet's name.

    Parameters
    ----------
    name : str
        The alphabet's name, which must not be that of a built-in featurizer.
    function : callable
        It gets a block of frames, and returns a value or a row of up to 1,024 features for each.
        The block has `log_mel` (dB), `mel` (power), `level` (dB), `power` with its `frequencies`
        (Hz), and `samples`.
    context : int, default 0
        How many frames the function looks back or ahead, up to 512.
    divergence : {"euclidean", "kl"}, default "euclidean"
        K-means on standardised features, or KL k-means on rows that are distributions.

    Examples
    --------
    >>> tilt = sl.features.Featurizer("tilt", lambda f: f.log_mel[:, -1] - f.log_mel[:, 0])
    >>> sl.features.extract(project.sound("dawn.wav", 0, 1), tilt)
    """

    name: str
    function: Callable[[Frames], np.ndarray]
    context: int = 0
    divergence: Divergence = "euclidean"

    def __post_init__(self) -> None:
        checks.whole("context", self.context, 0, MOST_CONTEXT)
        checks.choice("divergence", self.divergence, ("euclidean", "kl"))

    def __call__(self, frames: Frames) -> np.ndarray:
        """Float32 features of shape (frames, features), without the context."""
        rows = np.asarray(self.function(frames), dtype=np.float32)
        if rows.ndim not in (1, 2) or len(rows) != len(frames) or not rows.size:
            raise InputError(
                f"Featurizer {self.name!r} must return a row per frame: "
                f"it got {len(frames)} frames and returned shape {rows.shape}."
            )
        rows = frames.trim(rows.reshape(len(frames), -1))
        if self.is_built_in:
            return rows
        if rows.shape[1] > MOST_FEATURES:
            raise InputError(f"Featurizer {self.name!r} gives more than {MOST_FEATURES} features.")
        if not np.isfinite(rows[frames.trim(frames.level) >= frames.grid.silence]).all():
            raise InputError(f"Featurizer {self.name!r} returned NaN or infinity.")
        return np.nan_to_num(rows, posinf=0, neginf=0)

    @property
    def is_built_in(self) -> bool:
        return FEATURIZERS.get(self.name) == self


def _reach(*filters: np.ndarray) -> int:
    return sum(taps.shape[1] // 2 for taps in filters)


FEATURIZERS = {
    each.name: each
    for each in (
        Featurizer("timbre", alphabets.timbre, _reach(alphabets.SLOPE)),
        Featurizer("flutter", alphabets.flutter, _reach(alphabets.FLUTTER)),
        Featurizer("rhythm", alphabets.rhythm, _reach(alphabets.RHYTHM)),
        Featurizer("texture", alphabets.texture, _reach(alphabets.SLOW_SLOPE, alphabets.SMOOTHING)),
        Featurizer("vowel", alphabets.vowel, _reach(alphabets.GLIDE)),
        Featurizer("contrast", alphabets.contrast, _reach(alphabets.SURROUNDINGS)),
        Featurizer("spectrum", alphabets.spectrum, divergence="kl"),
        Featurizer("log_mel", alphabets.log_mel),
        Featurizer("mfcc", alphabets.mfcc),
        Featurizer("chroma", alphabets.chroma),
        Featurizer("entropy", alphabets.entropy),
    )
}
DEFAULT_ALPHABETS = ("timbre", "flutter", "rhythm", "texture")
SPEECH_ALPHABETS = (*DEFAULT_ALPHABETS, "vowel", "contrast")

FeaturizerLike = str | Featurizer | Callable[[Frames], np.ndarray]


def default_alphabets(preset: str | Grid) -> tuple[str, ...]:
    """Speech adds two alphabets that depend less on the speaker and the microphone."""
    name = preset if isinstance(preset, str) else preset.name
    return SPEECH_ALPHABETS if name == "speech" else DEFAULT_ALPHABETS


def featurizer(given: FeaturizerLike) -> Featurizer:
    """A featurizer from a built-in's name, or from a plain function that needs no context."""
    if isinstance(given, str):
        return FEATURIZERS[checks.choice("featurizer", given, FEATURIZERS)]
    made = given if isinstance(given, Featurizer) else Featurizer(given.__name__, given)
    if made.name in FEATURIZERS and not made.is_built_in:
        raise InputError(f"{made.name!r} is a built-in featurizer. Give yours another name.")
    return made


def extract(
    source: Source, features: FeaturizerLike = "log_mel", *, preset: str | Grid = "general"
) -> pd.DataFrame:
    """Features of a sound: a row per frame, indexed by the time of its middle in seconds.

    Parameters
    ----------
    source : Sound or AudioFile
        What `project.sound` or `project.audio` gives.
    features : str, Featurizer or callable, default "log_mel"
        "log_mel", "mfcc", "chroma", "entropy", "spectrum", "timbre", "flutter", "rhythm",
        "texture", "vowel" or "contrast", or your own.
    preset : str or Grid, default "general"
        The frames and bands: "general", "birdsong", "speech", "bats" or your own grid.

    Returns
    -------
    pandas.DataFrame
        Indexed by `seconds`, with a numbered float32 column for each feature.

    Examples
    --------
    >>> sl.features.extract(project.sound("dawn.wav", 0, 5), "mfcc", preset="birdsong")
    """
    grid = preset if isinstance(preset, Grid) else PRESETS[checks.choice("preset", preset, PRESETS)]
    chosen = featurizer(features)
    blocks = [chosen(frames) for frames in chunk(source, grid, chosen.context)]
    if not blocks:
        raise InputError("The sound has no samples.")
    rows = np.concatenate(blocks)
    return pd.DataFrame(rows, pd.Index(grid.seconds(np.arange(len(rows)) + 0.5), name="seconds"))
