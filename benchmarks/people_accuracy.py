"""How well music and speakers are found, in the demo and in real recordings.

    python benchmarks/people_accuracy.py [DATA]

DATA holds the folders music, ambience, meetings (with labels.csv), digits (a folder per speaker),
esc10 (a folder per class), finch-a, finch-b and forest-day.
"""

from __future__ import annotations

import sys
import tempfile
import warnings
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import soxr

import slang_lab as sl
from slang_lab.metrics import diarization_error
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


def diarization(project: sl.Project, truth: pd.DataFrame, parts: Iterable[str] = ("",)) -> None:
    rows = {}
    for source, within in ("found", sl.find.speech(project)), ("true", truth):
        turns = sl.find.speakers(project, within=within)
        for part, collar in product(parts, (0, 0.25)):
            for method, found in ("speakers", turns), ("one speaker", within.assign(label="")):
                tables = (each[each.recording.str.match(part)] for each in (truth, found))
                rows[source, part, collar, method] = diarization_error(*tables, collar=collar)
    print(pd.DataFrame(rows).T.rename_axis(["speech", "files", "collar", ""]).round(3).to_string())


def naming(project: sl.Project, truth: pd.DataFrame, pattern: str = "") -> None:
    """Name one speaker in one recording, and look for the name in all the others."""
    totals, trials = np.zeros(4), 0
    for (recording, name), given in truth[truth.recording.str.match(pattern)].groupby(
        ["recording", "label"]
    ):
        # As a person would, name only turns that nobody else talks through.
        others = truth[truth.label != name]
        given = given[[shared(given.iloc[[i]], others) < 0.5 for i in range(len(given))]]
        if seconds(given) < 3:
            continue
        ids = project.annotations.add(given[["recording", "start", "end", "label"]])
        with warnings.catch_warnings(action="ignore"):
            turns = sl.find.speakers(project, names=name)
        project.annotations.delete(ids)
        claimed = turns[(turns.label == name) & (turns.recording != recording)]
        elsewhere = truth[truth.recording != recording]
        own = elsewhere[elsewhere.label == name]
        hit = shared(claimed, own)
        wrong = shared(claimed, elsewhere) - hit
        totals += hit, seconds(own), wrong, seconds(elsewhere) - seconds(own)
        trials += 1
    hit, own, wrong, strangers = totals
    print(
        f"{trials} namings: {hit / own:.3f} of their {own:.0f} s elsewhere is named, and "
        f"{wrong / strangers:.4f} of other voices' {strangers:.0f} s; "
        f"precision {hit / (hit + wrong):.3f}"
    )


def spoken_digits(scratch: Path, folder: Path) -> tuple[sl.Project, pd.DataFrame]:
    """A recording of ten digits for each speaker and each of the takes 7 to 14."""
    rng, audio = np.random.default_rng(0), {}
    for speaker, take in product(sorted(folder.glob("*/")), range(7, 15)):
        words = [loaded(speaker / f"{digit}_{take}.flac") for digit in rng.permutation(10)]
        audio[f"{speaker.name}-{take}"] = np.concatenate([np.pad(w, RATE // 20) for w in words])
    project = project_of(scratch, audio)
    names = project.recordings.recording
    return project, sl.spans.table(
        names, np.zeros(len(names)), project.recordings.duration, names.str.split("-").str[0]
    )


def main(scratch: Path) -> None:
    day = sl.datasets.demo(1)
    project, turns = project_of(scratch, day.audio), day.labels.query("kind == 'speaker'")
    print("The demo")
    music_in_demo(project, day.labels)
    diarization(project, turns)
    naming(project, turns)
    for data in map(Path, sys.argv[1:]):
        print("\nMeetings")
        project = project_of(scratch, data / "meetings")
        turns = pd.read_csv(data / "meetings" / "labels.csv")
        diarization(project, turns, ("trn", "dev|tst", ""))
        naming(project, turns)
        print("\nDigits")
        naming(*spoken_digits(scratch, data / "digits"), r".*-[78]\b")
        print("\nMusic")
        music(scratch, data)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
