"""The speed of finding, screening and removing speech, beside librosa's YIN pitch tracker.

python benchmarks/speech.py [HOURS]     1 by default
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import librosa
import numpy as np
from common import generated_audio, median_seconds, sized

import slang_lab as sl
from slang_lab._base.parallel import ordered_map

HOURS, CLIPS, BASELINE_SECONDS = sized(1, 0.02), sized(300, 5), 300


def main(hours: float = HOURS) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        (path,) = generated_audio(Path(scratch) / "audio", hours).iterdir()

        def fresh() -> sl.Project:
            project = sl.Project(Path(tempfile.mkdtemp(dir=scratch)) / "p.slang")
            project.add(path)
            return project

        def yin() -> None:
            samples, rate = librosa.load(path, sr=4_000, duration=BASELINE_SECONDS)
            librosa.yin(samples, fmin=70, fmax=400, sr=rate, frame_length=256, hop_length=80)

        project, whole = fresh(), hours * 3600
        sl.find.speech(project)
        audio, minute = project.audio(path.name), project.sound(path.name, 0, 60)
        for name, seconds, work in [
            ("librosa.load and yin", min(BASELINE_SECONDS, whole), yin),
            ("find.speech", whole, lambda: sl.find.speech(fresh())),
            ("find.speech, stored", whole, lambda: sl.find.speech(project)),
            ("privacy.screen, stored", whole, lambda: sl.privacy.screen(project)),
            (
                "privacy.export, stored",
                whole,
                lambda: sl.privacy.export(project, tempfile.mkdtemp(dir=scratch)),
            ),
            ("enhance", 60, lambda: sl.enhance(minute)),
        ]:
            taken = median_seconds(work)
            print(f"{name:24}{taken:8.3f} s {seconds / taken:12,.0f} times real time")
        starts = np.linspace(0, whole - 1, CLIPS)
        taken = median_seconds(
            lambda: list(ordered_map(lambda at: sl.privacy.withholds(audio, at, at + 1), starts))
        )
        print(f"privacy.withholds       {taken:8.3f} s for {CLIPS} clips of a second")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
