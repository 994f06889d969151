"""How well music is found, in the demo and in real recordings.

    python benchmarks/people_accuracy.py [DATA]

DATA holds the folders music, ambience, meetings, esc10 (a folder per class), finch-a, finch-b
and forest-day.
"""

from __future__ import annotations

import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import soxr

import slang_lab as sl
from slang_lab.spans.algebra import durations

RATE = 16_000


def project_of(scratch: Path, audio: Path | dict[str, np.ndarray]) -> sl.Project:
    project = sl.Project(Path(tempfile.mkdtemp(dir=scratch)) / "p.slang")
    if isinstance(audio, Path):
        project.add(audio)
    else:
        for name, samples in audio.items():
            project.add(samples, sample_rate=RATE, name=name)
    return project


def loaded(path: Path) -> np.ndarray:
    sound = sl.audio.open_audio(path).sound()
    return soxr.resample(sound.samples, sound.sample_rate, RATE)


def sounds(folder: Path) -> list[np.ndarray]:
    return [loaded(each.path) for each in sl.audio.discover(folder) if each.path.suffix != ".csv"]


def seconds(spans: pd.DataFrame) -> float:
    return durations(spans.assign(label="")).sum() if len(spans) else 0.0


def shared(one: pd.DataFrame, other: pd.DataFrame) -> float:
    return seconds(one) + seconds(other) - seconds(pd.concat([one, other]))


def music_in_demo(project: sl.Project, labels: pd.DataFrame) -> None:
    found, truth = sl.find.music(project), labels[labels.label == "music"]
    hit, total = shared(found, truth), project.recordings.duration.sum()
    right = total - seconds(found) - seconds(truth) + 2 * hit
    print(
        f"recall {hit / seconds(truth):.3f}, precision {hit / seconds(found):.3f}, "
        f"accuracy {right / total:.3f} (never music: {1 - seconds(truth) / total:.3f})"
    )


def music(scratch: Path, data: Path) -> None:
    folders = ["music", "ambience", "meetings", "finch-a", "finch-b", "forest-day"]
    folders += [f"esc10/{each.name}" for each in sorted(data.glob("esc10/*/"))]
    sets: dict[str, Path | dict[str, np.ndarray]] = {name: data / name for name in folders}
    pairs = list(product(sounds(data / "music"), sounds(data / "ambience")))
    for snr in 10, 5, 0:
        sets[f"music in ambience at {snr} dB"] = mixes = {}
        for index, (played, place) in enumerate(pairs):
            noise = np.resize(place, len(played))
            mixes[str(index)] = played + noise * played.std() / noise.std() * 10 ** (-snr / 20)
    for name, audio in sets.items():
        project = project_of(scratch, audio)
        total = project.recordings.duration.sum()
        print(f"{name}: {seconds(sl.find.music(project)) / total:.3f} of {total:.0f} s is music")


def main(scratch: Path) -> None:
    day = sl.datasets.demo(1)
    music_in_demo(project_of(scratch, day.audio), day.labels)
    for data in map(Path, sys.argv[1:]):
        music(scratch, data)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
