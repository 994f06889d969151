"""Seeded sounds whose content is known."""

import numpy as np
import soundfile as sf

RATE = 24_000


def write(path, samples, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    sf.write(path, samples, rate, **options)
    return path


def noise(seconds, level=0.003, rate=RATE, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(seconds * rate)).astype(np.float32)


def sweep(seconds, start, end, rate=RATE, level=0.3):
    """A note that glides from `start` to `end` hertz, with soft edges."""
    count = round(seconds * rate)
    phase = 2 * np.pi * np.cumsum(np.linspace(start, end, count)) / rate
    return (level * np.sin(phase) * np.hanning(count) ** 0.25).astype(np.float32)


def melody(seconds, rate=RATE, seed=0):
    """Random gliding notes over faint noise."""
    rng, samples, at = np.random.default_rng(seed), noise(seconds, rate=rate, seed=seed), 0
    while at < len(samples):
        pitches = rng.uniform(0.02, 0.3, 2) * rate
        note = sweep(rng.uniform(0.1, 0.4), *pitches, rate, rng.uniform(0.05, 0.4))
        samples[at : at + len(note)] += note[: len(samples) - at]
        at += len(note) + round(rng.uniform(0.02, 0.3) * rate)
    return samples
