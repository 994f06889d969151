"""Audio on disk to stored snips, beside the usual librosa and scikit-learn recipe.

    python benchmarks/snipping.py [FOLDER]

Without a folder it generates 4 hours of 48 kHz WAV. Each run has its own process, warmed up first.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from common import generated_audio

import slang_lab as sl


def product(audio: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = sl.Project(Path(scratch) / "p")
        project.add(audio)
        project.learn()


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


def main(given: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        audio = Path(given) if given else generated_audio(Path(scratch) / "long", 4, files=4)
        warm_up = generated_audio(Path(scratch) / "short", 0.01)
        rounds = [[measure(side, audio, warm_up) for side in SIDES] for _ in range(3)]
    (ours, our_memory), (theirs, their_memory) = np.median(rounds, axis=0)
    print(f"slang_lab: {ours:.2f} s, {our_memory:.0f} MB")
    print(f"librosa and scikit-learn: {theirs:.2f} s, {their_memory:.0f} MB ({theirs / ours:.1f}x)")


SIDES = {"product": product, "recipe": recipe}

if __name__ == "__main__":
    if len(sys.argv) == 4:
        SIDES[sys.argv[1]](Path(sys.argv[3]))
        started = time.perf_counter()
        SIDES[sys.argv[1]](Path(sys.argv[2]))
        print(time.perf_counter() - started)
    else:
        main(*sys.argv[1:])
