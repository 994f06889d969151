"""Sound made of snips' exemplars: some snips in turn, or a whole passage rebuilt."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
import soxr

from ..._base.errors import AudioError
from ...audio import Sound
from ...audio.playback import faded
from ...project import Project
from ...snips import Codebook, Snips

CONTEXT_FRAMES = 4
PAUSE = 0.6  # Of an exemplar's length.
MOST_GAIN_DB = 20


@dataclass(frozen=True)
class Montage:
    sound: Sound
    snips: np.ndarray
    """What is heard in each of as many equal parts of the sound."""


def in_turn(project: Project, codebook: Codebook, snips: Sequence[int], each: int) -> Montage:
    """Up to `each` exemplars of every snip, with a little context and a pause after it."""
    wanted = [(snip, take) for snip in snips for take in range(each)]
    grains, rate = _grains(project, codebook, wanted, CONTEXT_FRAMES + 0.5)
    pause = round(PAUSE * len(next(iter(grains.values()))))
    parts = [np.pad(faded(grain, rate), (0, pause)) for grain in grains.values()]
    return Montage(Sound(np.concatenate(parts), rate), np.array([snip for snip, _ in grains]))


def rebuilt(project: Project, passage: Snips, alphabet: str | None) -> Montage:
    """Every frame replaced by an exemplar of its snip, brought to the frame's own level."""
    codebook = project.audible(passage.snipper.codebook(alphabet))
    snips = passage[alphabet].astype(int)
    # Exemplars take turns, since one grain over and over would buzz at the frame rate.
    choices = np.maximum((codebook.exemplar_frame >= 0).sum(axis=1), 1)
    takes = np.random.default_rng(0).integers(choices[snips])
    wanted = list(zip(snips.tolist(), takes.tolist(), strict=True))
    grains, rate = _grains(project, codebook, sorted(set(wanted)), 1)
    width = len(next(iter(grains.values())))
    taper = np.sin(np.pi * (np.arange(width) + 0.5) / width)  # Unrelated grains add in power.
    starts = codebook.grid.first_sample(np.arange(len(snips) + 1), rate)
    gains = 10 ** (np.minimum(passage.levels - codebook.level_mean[snips], MOST_GAIN_DB) / 20)
    samples = np.zeros(starts[-1] + width, np.float32)
    for key, start, gain in zip(wanted, starts, gains, strict=False):
        if key in grains:
            samples[start : start + width] += gain * taper * grains[key]
    return Montage(Sound(samples[width // 4 :][: starts[-1]], rate), snips)


def _grains(
    project: Project, codebook: Codebook, wanted: list[tuple[int, int]], reach: float
) -> tuple[dict[tuple[int, int], np.ndarray], int]:
    """Samples to `reach` frames on both sides of each (snip, take) that can be read, and a rate."""
    grid, audio, sounds = codebook.grid, cache(project.audio), {}
    for key in wanted:
        if (frame := codebook.exemplar_frame[key]) >= 0:
            start, end = grid.seconds([frame + 0.5 - reach, frame + 0.5 + reach])
            with suppress(AudioError):
                sounds[key] = audio(str(codebook.exemplar_recording[key])).sound(max(start, 0), end)
    if not sounds:
        raise AudioError("These snips", "they have no exemplars, or the audio is out of reach")
    rate = max(each.sample_rate for each in sounds.values())
    width = max(round(2 * reach * grid.hop * rate), 1)

    def fitted(sound: Sound) -> np.ndarray:
        samples = sound.samples - sound.samples.mean()
        if sound.sample_rate != rate:
            samples = soxr.resample(samples, sound.sample_rate, rate)
        return np.pad(samples[:width], (0, max(width - len(samples), 0)))

    return {key: fitted(sound) for key, sound in sounds.items() if sound.length}, rate
