"""Sounds to search for. "up" and "down" are the same notes in opposite orders."""

import numpy as np
from sounds import RATE, noise, sweep

import slang_lab as sl

KINDS, SLOT = ("up", "down", "hiss", "dog", "trill"), 3
SCALE = (900, 1400, 2100, 3200)
NOTES = {"up": SCALE, "down": SCALE[::-1], "dog": (400,), "trill": (6000, 7500) * 4}


def sound(kind, tempo=1.0, seed=0):
    if kind == "hiss":
        return np.diff(noise(1 / tempo, level=0.1, seed=seed + 100))
    return np.concatenate([sweep(1 / tempo / len(NOTES[kind]), f, f) for f in NOTES[kind]])


def query(kind, tempo=1.0, gain=1.0):
    samples = sound(kind, tempo, seed=99)
    return sl.audio.Sound(gain * (samples + noise(len(samples) / RATE, seed=98)), RATE)


def labels_of(hits, truth):
    """The true label at the middle of each hit, or ""."""
    middles = zip(hits["recording"], (hits["start"] + hits["end"]) / 2, strict=True)
    return [
        "".join(truth.label[(truth.recording == name) & (truth.start <= at) & (at <= truth.end)])
        for name, at in middles
    ]
