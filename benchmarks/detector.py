"""The speed of searching, reviewing and detecting on a learned day, and of `predict` and `stream`.

python benchmarks/detector.py [HOURS]     24 by default, which needs 4.2 GB of temporary space

The day is the generated chorus again and again, with fresh noise, so it holds 12,000 warbler songs.
"""

from __future__ import annotations

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile as sf
from common import median_seconds, sized

import slang_lab as sl
from slang_lab.algorithms.common.batch import AudioBatch

LIVE_BLOCK, LIVE_SECONDS, RATE = 2048, 60, 24_000
once = partial(median_seconds, rounds=1)


def chorus_day(folder: Path, hours: float) -> tuple[sl.Project, pd.DataFrame]:
    """A learned project of files of six minutes, and the true boxes in the first."""
    chorus, rng = sl.datasets.chorus(), np.random.default_rng(0)
    names = sorted(set(chorus.labels["recording"]))
    sounds = [sl.audio.open_audio(chorus.audio / name).sound().samples for name in names]
    offsets = dict(zip(names, np.cumsum([0, *map(len, sounds)]) / RATE, strict=False))
    later = chorus.labels["recording"].map(offsets)
    truth = chorus.labels.assign(recording="0000.wav")
    truth[["start", "end"]] = truth[["start", "end"]].add(later, axis=0)
    whole = np.concatenate(sounds)
    hiss = rng.normal(0, whole.std() / 20, 2 * len(whole)).astype(np.float32)
    (folder / "day").mkdir()
    for at in range(round(10 * hours)):
        moved = np.roll(whole, rng.integers(len(whole)) * bool(at))
        sound = moved + hiss[rng.integers(len(whole)) :][: len(whole)]
        sf.write(folder / "day" / f"{at:04}.wav", (sound.clip(-1, 1) * 32767).astype("i2"), RATE)
    project = sl.Project(folder / "day.slang")
    project.add(folder / "day")
    seconds = once(lambda: project.learn("general"))
    stored = sum(each.stat().st_size for each in project.path.rglob("*.bin")) / 1e6
    print(f"{hours:g} h: learn {seconds:.1f} s, snips {stored:.0f} MB")
    return project, truth


def on_the_day(project: sl.Project, songs: pd.DataFrame) -> sl.Detector:
    search = partial(sl.find.similar, project)
    first, later = once(lambda: search(songs[:1])), median_seconds(lambda: search(songs[1:2]))
    print(f"search from one box {later:.2f} s, and {first:.2f} s the first time")
    project.annotations.add(songs[::11])
    detector, found = sl.Detector(), []
    fitting = once(lambda: detector.fit(project))
    predicting = once(lambda: found.append(detector.predict(project)))
    print(f"five boxes: fit {fitting:.1f} s, predict {predicting:.1f} s, {len(found[0]):,} events")
    review, pages = sl.Detector().review(project), []
    for _ in range(4):  # The loop's own guesses stand in for verdicts, since only time is measured.
        clips = review.propose(12).sort_values("score")
        review.reject(clips[:6])
        review.accept(clips[6:])
        pages.append(once(lambda: review.propose(12)))
    print("pages of review: " + ", ".join(f"{each:.1f} s" for each in pages))
    return detector


def beside_snipping(detector: sl.Detector, project: sl.Project, name: str) -> None:
    """The baseline writes the same hour in the project's alphabets, and stores nothing."""
    hour = [each.path for each in project.all_recordings()[:10]]
    snipping = median_seconds(lambda: list(AudioBatch(project.snipper, hour)))
    predicting = median_seconds(lambda: detector.predict(hour))
    sound = sl.audio.open_audio(hour[0]).sound(0, LIVE_SECONDS)
    stream, started = detector.stream(sound.sample_rate), time.process_time()
    for block in np.array_split(sound.samples, sound.length // LIVE_BLOCK):
        stream.push(block)
    share = (time.process_time() - started) / sound.duration
    print(
        f"{name}: an hour of files {predicting:.2f} s (snipping alone {snipping:.2f} s); a stream "
        f"takes {share:.1%} of a core, with a delay of {stream.delay:.1f} s"
    )


def main(hours: float, folder: Path) -> None:
    project, truth = chorus_day(folder, hours)
    beside_snipping(on_the_day(project, truth.query("label == 'warbler'")), project, "templates")
    trained, songs = sl.Detector(), truth.query("label in ('warbler', 'tit')")
    fitting = once(lambda: trained.fit(project, songs, recordings=["0000.wav"], complete=True))
    print(f"a network from {len(songs)} events: fit {fitting:.1f} s")
    beside_snipping(trained, project, "network")
    print(f"anomalies: {median_seconds(lambda: sl.find.anomalies(project)):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(float(sys.argv[1]) if sys.argv[1:] else sized(24, 0.2), Path(scratch))
