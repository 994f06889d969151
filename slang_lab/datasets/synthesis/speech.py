"""Three voices that talk in made-up words, by formant synthesis."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from .signals import RATE, Signal, add, at_level, curve, cycles, faded, gain, in_turn, noise

STEP = 192  # Samples between changes of the vocal tract.
STEP_SECONDS = STEP / RATE


class Voice(NamedTuple):
    pitch: float
    tract: float  # Scales the formants: a shorter vocal tract raises them.
    pace: float
    softness: float  # The slope of the spectrum.
    breath: float


class Phone(NamedTuple):
    formants: tuple[float, float, float]
    voicing: float
    seconds: float
    hiss: float = 0  # The frequency around which air hisses, if it does.
    hiss_strength: float = 0


VOICES = {
    "low voice": Voice(104, 0.96, 0.92, 0.6, 0.01),
    "middle voice": Voice(158, 1.08, 1.12, 0.35, 0.02),
    "high voice": Voice(225, 1.2, 1.0, 0.75, 0.05),
}
VOWELS = [
    Phone((280, 2250, 2950), 0.8, 0.10),
    Phone((420, 1950, 2550), 0.9, 0.08),
    Phone((560, 1800, 2480), 1.0, 0.11),
    Phone((730, 1150, 2450), 1.0, 0.13),
    Phone((520, 880, 2400), 1.0, 0.12),
    Phone((320, 900, 2250), 0.8, 0.10),
    Phone((500, 1450, 2450), 0.8, 0.07),
]
CONSONANTS = [
    [Phone((250, 1000, 2200), 0.3, 0.07)],  # m
    [Phone((250, 1600, 2600), 0.3, 0.06)],  # n
    [Phone((360, 1100, 2800), 0.5, 0.06)],  # l
    [Phone((340, 1100, 1550), 0.5, 0.06)],  # r
    [Phone((300, 650, 2200), 0.45, 0.06)],  # w
    [Phone((320, 1600, 2600), 0, 0.10, 6500, 0.35)],  # s
    [Phone((300, 1850, 2500), 0, 0.10, 3200, 0.35)],  # sh
    [Phone((320, 1000, 2200), 0, 0.08, 5000, 0.08)],  # f
    [Phone((300, 1700, 2600), 0, 0.05), Phone((350, 1700, 2600), 0, 0.03, 4500, 0.3)],  # t
    [Phone((300, 1900, 2200), 0, 0.05), Phone((350, 1900, 2200), 0, 0.04, 2000, 0.25)],  # k
    [Phone((200, 800, 2200), 0.08, 0.06)],  # b
    [Phone((200, 1700, 2600), 0.08, 0.04), Phone((300, 1700, 2600), 0.3, 0.02, 3800, 0.15)],  # d
]
BREATH = Phone((500, 1450, 2450), 0, 0.22)


def conversation(rng: Generator) -> Signal:
    """Two or three people take turns."""
    people = rng.permutation(list(VOICES))[: rng.integers(2, 4)].tolist()
    turns = (people * 2)[: rng.integers(3, 5)]
    return in_turn(
        ((name, utterance(rng, VOICES[name]), rng.uniform(0.25, 0.55)) for name in turns),
        "speaker",
    )


def utterance(rng: Generator, voice: Voice) -> np.ndarray:
    """One turn of about two or three seconds."""
    phones, stresses = zip(*_phones(rng), strict=True)
    stretch = (1 + 0.45 * np.array(stresses)) * rng.uniform(0.85, 1.2, len(phones)) / voice.pace
    stretch[-1] *= 1.6
    steps = np.ceil(stretch * [phone.seconds for phone in phones] / STEP_SECONDS).astype(int)
    seconds = steps.sum() * STEP_SECONDS

    def glide(values: Sequence[object], smoothing: float) -> np.ndarray:
        return gaussian_filter1d(
            np.repeat(np.array(values, np.float32), steps, axis=0), smoothing, axis=0
        )

    # Pitch sinks through a sentence, lifts on stresses, and ends up (a question) or down.
    position = np.linspace(0, 1, steps.sum())
    ending = rng.choice([-0.2, -0.15, 0.4]) * np.clip(position * 7 - 6, 0, 1)
    octaves = 0.1 - 0.25 * position + 0.3 * glide(stresses, 6) + ending
    pitch = curve(voice.pitch * 2 ** rng.normal(octaves, 0.008), seconds)
    pulses = np.diff(cycles(pitch), prepend=0) < 0
    source = at_level(_pulse_train(pitch, pulses))
    source += voice.breath * 3 * rng.standard_normal(len(source), dtype=np.float32)

    formants = voice.tract * glide([phone.formants for phone in phones], 2.2)
    loudness = glide([phone.voicing for phone in phones], 1) * (1 + 0.5 * glide(stresses, 3))
    samples = at_level(_through_tract(source, formants, voice) * curve(loudness, seconds))
    for phone, end, length in zip(phones, np.cumsum(steps), steps, strict=True):
        if phone.hiss:
            centre = phone.hiss * voice.tract
            air = noise(rng, length * STEP_SECONDS, {centre / 3: -35, centre: 0, centre * 2: -14})
            add(
                samples,
                (end - length) * STEP_SECONDS,
                phone.hiss_strength * faded(air, 0.01, 0.015),
            )
    return faded(samples, 0.015, 0.06) * gain(rng.normal(0, 1.5))


def _phones(rng: Generator) -> Iterator[tuple[Phone, float]]:
    """Phones with their stress, in words of one to three syllables."""
    for word in range(rng.integers(4, 7)):
        if word > 1 and rng.random() < 0.2:
            yield BREATH, 0
        syllables = rng.integers(1, 4)
        stressed = rng.integers(syllables)
        for syllable in range(syllables):
            if word or syllable:
                yield from ((phone, 0) for phone in CONSONANTS[rng.integers(len(CONSONANTS))])
            stress = rng.uniform(0.4, 1) if syllable == stressed else 0
            yield VOWELS[rng.integers(len(VOWELS))], stress


def _pulse_train(pitch: np.ndarray, pulses: np.ndarray) -> np.ndarray:
    """Glottal pulses, each shared between two samples so that its timing is not rounded."""
    where = np.flatnonzero(pulses)
    late = cycles(pitch)[where] * RATE / pitch[where]
    train = np.zeros_like(pitch)
    train[where], train[where - 1] = 1 - late, late
    return train


def _through_tract(source: np.ndarray, formants: np.ndarray, voice: Voice) -> np.ndarray:
    """Filter each step of `source` by its own resonances, and let them ring into the next steps."""
    size = 3 * STEP
    hertz = fft.rfftfreq(size, 1 / RATE).astype(np.float32)
    fixed = np.array([[3500 * voice.tract], [4500 * voice.tract]], np.float32)
    response = (1j * hertz / (120 + 1j * hertz)) / (1 + 1j * hertz / 400) ** voice.softness
    for centre, width in zip((*fixed, *formants.T), (250, 350, 90, 110, 160), strict=True):
        centre = centre[:, None]
        response = response * (centre**2 / (centre**2 - hertz**2 + 1j * width * hertz))
    response /= np.linalg.norm(response, axis=1, keepdims=True)
    rung = fft.irfft(fft.rfft(source.reshape(-1, STEP), size) * response).reshape(-1, 3, STEP)
    rung[1:, 0] += rung[:-1, 1]
    rung[2:, 0] += rung[:-2, 2]
    return rung[:, 0].ravel()
