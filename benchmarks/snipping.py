"""Audio on disk to stored snips, beside the usual librosa and scikit-learn recipe.

It runs on the folder in `SLANG_LAB_AUDIO`, or on generated audio of several forms. Each run has
its own process, warmed up first.

    python benchmarks/snipping.py [--rounds N] [--forms N]     the first so many forms
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from common import generated_audio, sized

import slang_lab as sl

FORMS: dict[str, dict[str, Any]] = {
    "4 h of WAV in four files": {"hours": 4, "files": 4},
    "7,200 WAV clips of 1 s": {"hours": 2, "files": 7200, "encoding": ("wav", "WAV", "PCM_16")},
    "2 h of FLAC": {"hours": 2, "files": 2, "encoding": ("flac", "FLAC", "PCM_16")},
    "2 h of MP3": {"hours": 2, "files": 2, "encoding": ("mp3", "MP3", "MPEG_LAYER_III")},
    "4 h of WAV in one file": {"hours": 4},
    "1 h of stereo 24-bit WAV": {"hours": 1, "channels": 2, "encoding": ("wav", "WAV", "PCM_24")},
    "30 min of WAV at 384 kHz": {"hours": 0.5, "rate": 384_000},
}


def product(audio: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = sl.Project(Path(scratch) / "p")
        project.add(audio)
        project.learn("general")


def recipe(audio: Path) -> None:
    """One alphabet of 256 on MFCCs at 22,050 Hz, with 1,024 samples every 512."""
    import librosa
    from sklearn.cluster import MiniBatchKMeans

    features = [
        librosa.feature.mfcc(y=librosa.load(each.path)[0], n_fft=1024, hop_length=512, n_mels=64).T
        for each in sl.audio.discover(audio)
    ]
    frames = np.concatenate(features)
    model = MiniBatchKMeans(256, batch_size=4096, random_state=0)
    model.fit(frames[:: max(len(frames) // 50_000, 1)])
    for each in features:
        model.predict(each)


def measure(side: str, audio: Path, warm_up: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    command = [sys.executable, __file__, side, str(audio), str(warm_up)]
    child, peak = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL), 0
    while child.poll() is None:
        peak = max(peak, child.memory_info().rss)
        time.sleep(0.05)
    return float(child.stdout.read()), peak / 1e6


def compare(name: str, audio: Path, warm_up: Path, count: int) -> None:
    rounds = [[measure(side, audio, warm_up) for side in SIDES] for _ in range(count)]
    (ours, our_memory), (theirs, their_memory) = np.median(rounds, axis=0)
    print(
        f"| {name} | {ours:.1f} | {our_memory:,.0f} | {theirs:.1f} | {their_memory:,.0f} "
        f"| {theirs / ours:.1f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=sized(3, 1))
    parser.add_argument("--forms", type=int, default=sized(len(FORMS), 1))
    options = parser.parse_args()
    print("| Audio | Seconds | MB | The baseline's seconds | Its MB | Times as fast |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        warm_up = generated_audio(Path(scratch), 0.01)
        if not sl.course.is_demo():
            compare("Your audio", sl.course.audio(), warm_up, options.rounds)
            return
        for name, form in list(FORMS.items())[: options.forms]:
            with tempfile.TemporaryDirectory() as folder:
                audio = generated_audio(Path(folder), **form | sized({}, {"hours": 0.02}))
                compare(name, audio, warm_up, options.rounds)


SIDES = {"product": product, "recipe": recipe}

if __name__ == "__main__":
    if sys.argv[1:2] and sys.argv[1] in SIDES:
        SIDES[sys.argv[1]](Path(sys.argv[3]))
        started = time.perf_counter()
        SIDES[sys.argv[1]](Path(sys.argv[2]))
        print(time.perf_counter() - started)
    else:
        main()
