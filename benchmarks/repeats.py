"""Repeats in a day of audio, beside librosa and SciPy picking the peaks of a spectrogram.

python benchmarks/repeats.py [HOURS]     24 by default, which needs 4.2 GB of temporary space
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import librosa
import numpy as np
import pandas as pd
import soundfile as sf
import soxr
from common import median_seconds, sized
from scipy import ndimage

import slang_lab as sl
from slang_lab.datasets.synthesis.events import ringtone
from slang_lab.datasets.synthesis.signals import RATE as DEMO_RATE
from slang_lab.datasets.synthesis.signals import at_level

RATE, FILE_SECONDS, RINGS_PER_FILE = 24_000, 900, 50


def unrepeated_demo() -> np.ndarray:
    """The demo without its ringtone and its tunes."""
    demo, parts = sl.datasets.demo(), []
    for name, rows in demo.labels.groupby("recording"):
        samples = sl.audio.open_audio(demo.audio / name).read()
        kept = np.ones(len(samples), bool)
        for row in rows[rows["label"].isin(["ringtone", "music"])].itertuples():
            kept[int(row.start * DEMO_RATE) : int((row.end + 0.5) * DEMO_RATE)] = False
        parts.append(samples[kept])
    return np.concatenate(parts)


def write_day(folder: Path, files: int, ring: np.ndarray) -> pd.DataFrame:
    """Each file plays the demo at its own speed, so that little but the planted rings recurs.

    Shuffled pieces of the demo, as in the other benchmarks, would be repeats from end to end.
    """
    demo, rng, truth = unrepeated_demo(), np.random.default_rng(0), []
    folder.mkdir()
    for number, speed in enumerate(np.geomspace(0.5, len(demo) / DEMO_RATE / FILE_SECONDS, files)):
        name, played = f"{number:03}.wav", DEMO_RATE * speed
        samples = soxr.resample(demo[: int(played * FILE_SECONDS)], played, RATE, "LQ")
        slots = np.arange(RINGS_PER_FILE) + rng.uniform(0, 0.8, RINGS_PER_FILE)
        for start in slots * FILE_SECONDS / RINGS_PER_FILE:
            samples[int(start * RATE) :][: len(ring)] += at_level(ring, rng.uniform(-40, -28))
            truth.append((name, start))
        sf.write(folder / name, (np.clip(samples, -1, 1) * 32767).astype(np.int16), RATE)
    return pd.DataFrame(truth, columns=["recording", "start"])


def librosa_peaks(path: Path) -> np.ndarray:
    samples, _ = librosa.load(path, sr=16_000)
    levels = np.abs(librosa.stft(samples, n_fft=1024, hop_length=256))
    return np.argwhere(levels == ndimage.maximum_filter(levels, (11, 9)))


def main(hours: float, scratch: Path) -> None:
    files = round(hours * 3600 / FILE_SECONDS)
    ring = soxr.resample(ringtone(np.random.default_rng(0)).samples, DEMO_RATE, RATE)
    truth = write_day(scratch / "audio", files, ring)
    warm, project = sl.Project(scratch / "warm.slang"), sl.Project(scratch / "day.slang")
    warm.add(scratch / "audio" / "000.wav")
    sl.find.repeats(warm)
    project.add(scratch / "audio")

    baseline = files * median_seconds(lambda: librosa_peaks(scratch / "audio" / "000.wav"))
    started = time.perf_counter()
    found = sl.find.repeats(project)
    first = time.perf_counter() - started
    print(f"{hours:g} h at {RATE:,} Hz, in which a ringtone sounds {len(truth):,} times")
    print(f"librosa and SciPy, peaks alone, scaled from one file: {baseline:.0f} s")
    print(
        f"repeats, fingerprinting included: {first:.1f} s, {hours * 3600 / first:,.0f}x real time"
    )
    print(f"repeats again: {median_seconds(lambda: sl.find.repeats(project)):.1f} s")

    rings = found[found["label"] == "repeat 1"].sort_values("start")
    near = {"on": "start", "by": "recording", "tolerance": 0.5, "direction": "nearest"}
    paired = pd.merge_asof(truth.sort_values("start"), rings, **near)["end"].notna().sum()
    print(f"rings found within 0.5 s: {paired:,}; other rows: {len(found) - paired:,}")
    project.learn("general")
    clip = sl.audio.Sound(ring, RATE)
    print(f"a query clip: {median_seconds(lambda: sl.find.repeats(project, clip)):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(float(sys.argv[1]) if len(sys.argv) > 1 else sized(24, 0.5), Path(folder))
