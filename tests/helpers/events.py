"""Seeded recordings in which every event is known."""

import numpy as np
import pandas as pd
from sounds import noise, sweep, write

import slang_lab as sl

RATE = 16_000
KINDS = ("rise", "warble")


def event(kind, rng, seconds=None):
    seconds, pitch = seconds or rng.uniform(0.4, 0.8), rng.uniform(0.93, 1.07)
    if kind == "rise":
        return sweep(seconds, 500 * pitch, 1100 * pitch, RATE, 0.05)
    time = np.arange(round(seconds * RATE)) / RATE
    if kind == "warble":
        phase = 2 * np.pi * 4000 * pitch * time + 40 * np.sin(2 * np.pi * 9 * time)
        return (0.05 * np.sin(phase)).astype(np.float32)
    return (0.04 * np.sign(np.sin(2 * np.pi * 130 * pitch * time))).astype(np.float32)


def scene(seconds, kinds=KINDS, seed=0, name="sound", every=2.5):
    """Samples, and spans of the events in them, which take turns among `kinds`."""
    rng, samples, rows = np.random.default_rng(seed), noise(seconds, 0.01, RATE, seed), []
    for turn, slot in enumerate(np.arange(0, seconds - 2, every) if kinds else ()):
        kind, first = kinds[turn % len(kinds)], round((slot + rng.uniform(0.3, 1)) * RATE)
        sound = event(kind, rng) * np.float32(rng.uniform(0.7, 2))
        samples[first : first + len(sound)] += sound
        rows.append((name, first / RATE, (first + len(sound)) / RATE, kind))
    return samples, pd.DataFrame(rows, columns=["recording", "start", "end", "label"])


def project_of(folder, scenes):
    """A learned project of `scenes`, each (seconds, kinds), and the true spans."""
    tables = []
    for seed, (seconds, kinds) in enumerate(scenes):
        samples, spans = scene(seconds, kinds, 100 + seed, f"{seed}.wav")
        write(folder / "audio" / f"{seed}.wav", samples, RATE)
        tables += [spans] if len(spans) else []
    project = sl.Project(folder / "events.slang")
    project.add(folder / "audio")
    project.learn("general", size=64)
    return project, pd.concat(tables, ignore_index=True)


def heard(samples):
    return sl.audio.Sound(samples, RATE)
