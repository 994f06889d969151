"""The speed of `predict` and `stream` beside snipping, and of each step on a day of audio."""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import generated_audio, median_seconds

import slang_lab as sl
from slang_lab.algorithms.common.batch import AudioBatch

LIVE_BLOCK, LIVE_SECONDS = 2048, 60


def beside_snipping(detector: sl.Detector, project: sl.Project, audio: Path, name: str) -> None:
    """The baseline writes the same files in the project's alphabets, and stores nothing."""
    snipping = median_seconds(lambda: list(AudioBatch(project.snipper, audio)))
    predicting = median_seconds(lambda: detector.predict(audio))
    print(
        f"{name}: predict {predicting:.2f} s, snipping {snipping:.2f} s, "
        f"so {snipping / predicting:.0%} of the snipping speed"
    )


def live(detector: sl.Detector, audio: Path) -> None:
    sound = sl.audio.open_audio(audio).sound(0, LIVE_SECONDS)
    stream, started = detector.stream(sound.sample_rate), time.process_time()
    for block in np.array_split(sound.samples, sound.length // LIVE_BLOCK):
        stream.push(block)
    share = (time.process_time() - started) / sound.duration
    print(f"stream in blocks of {LIVE_BLOCK:,}: {share:.1%} of a core, delay {stream.delay:.2f} s")


def a_day(detector: sl.Detector, folder: Path, hours: float) -> None:
    project = sl.Project(folder / "day.slang")
    project.add(generated_audio(folder / "day", hours, files=24, rate=24_000))
    project.learn("general")
    found = detector.predict(folder / "day" / "00000.wav").drop(columns="path")
    project.annotations.accept(found.query("label == 'dog'").head(5))
    opening = median_seconds(lambda: sl.Detector("dog").review(project), rounds=1)
    review, rounds = sl.Detector("dog").review(project), []
    for _ in range(8):  # Verdicts are arbitrary here, because only the time is measured.
        clips = review.propose(12)
        review.accept(clips.iloc[:4])
        review.reject(clips.iloc[4:])
        rounds.append(median_seconds(lambda: review.propose(12), rounds=1))
    print(f"{hours:g} h: open a review {opening:.2f} s, retrain at most {max(rounds):.2f} s")
    fitting = median_seconds(lambda: sl.Detector("dog").fit(project), rounds=1)
    ranking = median_seconds(lambda: sl.find.anomalies(project), rounds=1)
    print(f"{hours:g} h: fit on those verdicts {fitting:.1f} s, anomalies {ranking:.2f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, demo = Path(scratch), sl.datasets.demo()
        project = sl.Project(folder / "demo.slang")
        project.add(demo.audio)
        project.learn("general")
        detector, events = sl.Detector(), demo.labels.query("kind == 'event'")
        fitting = median_seconds(lambda: detector.fit(project, events, complete=True), rounds=1)
        print(f"fit on the demo's {len(events)} events: {fitting:.1f} s")
        for files in (1, 120):
            audio = generated_audio(folder / str(files), 2, files=files)
            beside_snipping(detector, project, audio, f"2 h at 48 kHz in {files} file(s)")
        live(detector, folder / "1" / "00000.wav")
        a_day(detector, folder, float(sys.argv[1]) if sys.argv[1:] else 24)


if __name__ == "__main__":
    main()
