"""Samples in memory, brought to the one form that everything else takes: mono float32."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import ArrayLike

from .._base.errors import InputError
from . import polarity
from .playback import faded, player
from .writing import write_wav

HIGHEST_SAMPLE_RATE = 1_000_000
MOST_CHANNELS = 1024
LARGEST_SAMPLE = 1e12  # Anything larger is corrupt data, and its square would overflow.
PAUSE_SECONDS = 0.25


def to_mono(
    block: np.ndarray, channel: int | None = None, inverted: Sequence[int] = ()
) -> np.ndarray:
    """Mix (samples, channels) down, or pick a channel. PCM integers are scaled to -1..1.

    A mix subtracts the channels that are `inverted`, of which the first is never one.
    """
    columns = block.T if channel is None else block.T[channel : channel + 1]
    is_pcm = block.dtype.kind in "iu" and block.dtype.itemsize <= 4
    full_scale = 2.0 ** (8 * block.dtype.itemsize - 1) if is_pcm else 1.0
    gain = np.float32(1 / (full_scale * len(columns)))
    with np.errstate(over="ignore", invalid="ignore"):
        if block.dtype.kind == "f" and not _is_sane(block):
            columns = np.where(np.abs(columns) < np.float64(LARGEST_SAMPLE), columns, 0)
        mono = columns[0]
        for number, column in enumerate(columns[1:], 1):
            mono = (np.subtract if number in inverted else np.add)(mono, column, dtype=np.float32)
        mono = np.multiply(mono, gain, dtype=np.float32)
    if is_pcm and block.dtype.kind == "u":
        mono -= np.float32(1 - 2 * len(inverted) / len(columns) if channel is None else 1)
    return mono


def _is_sane(block: np.ndarray) -> bool:
    return all(abs(float(end(initial=0))) < LARGEST_SAMPLE for end in (block.min, block.max))


def as_samples(array: ArrayLike, *, channel: int | None = None) -> np.ndarray:
    """Mono float32 from shape (samples,) or (samples, channels). NaN and infinity become 0."""
    values = np.asarray(array)
    if values.dtype.kind not in "iuf" or values.ndim not in (1, 2):
        raise InputError(
            "Samples must be real numbers of shape (samples,) or (samples, channels), "
            f"not {values.dtype} of shape {values.shape}."
        )
    block = values[:, None] if values.ndim == 1 else values
    if not 1 <= block.shape[1] <= MOST_CHANNELS:
        raise InputError(
            f"An array of shape {values.shape} has {block.shape[1]} channels. "
            "Put time on the first axis, with `.T`."
        )
    if problem := channel_problem(channel, block.shape[1]):
        raise InputError(f"The array cannot be used: {problem}.")
    return to_mono(block, channel)


def channel_problem(channel: int | None, channels: int) -> str | None:
    if channel is None or 0 <= channel < channels:
        return None
    return f"it has no channel {channel} (it has {channels}, counted from 0)"


def checked_rate(sample_rate: float | None) -> int:
    """`sample_rate` as a whole number of hertz."""
    if sample_rate is None or not 1 <= sample_rate <= HIGHEST_SAMPLE_RATE or sample_rate % 1:
        raise InputError(
            f"sample_rate must be a whole number of hertz from 1 to {HIGHEST_SAMPLE_RATE:,}, "
            f"not {sample_rate!r}."
        )
    return int(sample_rate)


@dataclass(frozen=True, eq=False)
class Sound:
    """Mono samples with their rate. In a notebook it shows as a player.

    Parameters
    ----------
    samples : numpy.ndarray
        Float32, of shape (samples,), with full scale at 1. `Sound.of` takes any other form.
    sample_rate : int
        In hertz.

    Examples
    --------
    >>> sl.audio.Sound(np.zeros(8000, np.float32), 16_000).duration
    0.5
    """

    samples: np.ndarray
    sample_rate: int
    splittable = True

    @classmethod
    def of(cls, array: ArrayLike, sample_rate: float | None, channel: int | None = None) -> Sound:
        """A whole signal. Time is its longer axis, so librosa's layout works too.

        Parameters
        ----------
        array : array_like
            Of one or two dimensions. Integers of up to 32 bits are scaled as PCM. NaN counts as 0.
        sample_rate : int
            In hertz, up to 1,000,000.
        channel : int, optional
            The one channel to use, counted from 0. By default all are mixed down.

        Returns
        -------
        Sound
            The signal as mono float32.

        Examples
        --------
        >>> sl.audio.Sound.of(np.ones((2, 720)), 360)
        <Sound: 2.000 s at 360 Hz>
        """
        values = np.asarray(array)
        if values.ndim == 2 and values.shape[0] < values.shape[1]:
            values = values.T
        if values.size == 0 or (values.dtype.kind == "f" and not np.isfinite(values).any()):
            raise InputError("The array has no samples, or only NaN.")
        samples, rate = as_samples(values, channel=channel), checked_rate(sample_rate)
        if channel is None and values.ndim == 2:
            windows = polarity.windows(len(values), rate, values.shape[1])
            if inverted := polarity.inverted([values[at.start : at.stop] for at in windows]):
                samples = to_mono(values, None, inverted)
        return cls(samples, rate)

    @property
    def length(self) -> int:
        return len(self.samples)

    @property
    def duration(self) -> float:
        """Its length in seconds."""
        return self.length / self.sample_rate

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        yield self.samples[start:stop]

    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        return self.samples[start:stop]

    def excerpts(self, ranges: Iterable[range]) -> Iterator[np.ndarray]:
        return (self.samples[each.start : each.stop] for each in ranges)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the sound as a WAV file, without loss.

        Parameters
        ----------
        path : str or Path
            It must end in .wav. Samples that 16 or 24 bits hold exactly are written as such, and
            others as 32-bit floats.
        overwrite : bool, default False
            Replace a file that is there.

        Examples
        --------
        >>> project.sound("dawn.wav", 1, 3).save("first-song.wav")
        """
        path = Path(path).expanduser()
        if path.suffix.lower() != ".wav":
            raise InputError(f"A sound is saved as WAV, so {path.name!r} must end in .wav.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Name another, or give overwrite=True.")
        in_range = self.samples.min(initial=0) >= -1 and self.samples.max(initial=0) < 1
        exact = (n for n in (16, 24) if in_range and not (self.samples * 2 ** (n - 1) % 1).any())
        subtype = next((f"PCM_{bits}" for bits in exact), "FLOAT")
        write_wav(path, [self.samples], self.sample_rate, length=self.length, subtype=subtype)

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.samples, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<Sound: {self.duration:.3f} s at {self.sample_rate:,} Hz>"

    def _repr_html_(self) -> str:
        return player(self.samples, self.sample_rate)


def in_a_row(sounds: Sequence[Sound]) -> Sound:
    """The sounds one after another at the highest of their rates, with pauses between them."""
    rate = max(each.sample_rate for each in sounds)
    parts = []
    for each in sounds:
        samples = soxr.resample(faded(each.samples, each.sample_rate), each.sample_rate, rate)
        parts += [samples, np.zeros(min(len(samples), int(PAUSE_SECONDS * rate)), np.float32)]
    return Sound(np.concatenate(parts), rate)
