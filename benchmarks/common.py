"""What the benchmarks share: generated audio of any length, and a stopwatch."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile as sf
import soxr

import slang_lab as sl


def generated_audio(folder: Path, hours: float, *, files: int = 1, rate: int = 48_000) -> Path:
    """16-bit WAV files of the demo's sounds, shuffled, at varied gains, over fresh noise."""
    found = sl.audio.discover(sl.datasets.demo().audio)
    sounds = (sl.audio.open_audio(each.path).sound() for each in found)
    day = np.concatenate([soxr.resample(each.samples, each.sample_rate, rate) for each in sounds])
    rng, piece = np.random.default_rng(0), 30 * rate
    hiss = rng.normal(0, 3e-4, 2 * piece).astype(np.float32)
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(files):
        length = round(hours * 3600 * rate / files)
        with sf.SoundFile(
            folder / f"{index:05}.wav", "w", rate, 1, "PCM_16", format="RF64"
        ) as file:
            for written in range(0, length, piece):
                count, start = min(piece, length - written), rng.integers(len(day) - piece)
                sound = day[start : start + count] * np.float32(rng.uniform(0.3, 1))
                sound += hiss[rng.integers(piece) :][:count]
                file.write((np.clip(sound, -1, 1) * 32767).astype(np.int16))
    return folder


def median_seconds(work: Callable[[], object], rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times))
