"""The accuracy of detectors and anomalies, on real recordings.

python benchmarks/detector_accuracy.py [DATA [PART...]]

DATA, or SLANG_LAB_TEST_DATA, holds esc10 (clips.csv: recording, label, fold), ambience, forest-day,
and finch-a and finch-b (labels.csv). The parts are events, syllables and anomalies.
"""

from __future__ import annotations

import os
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile as sf
import soxr

import slang_lab as sl
from slang_lab.metrics import event_f1, match_events

DATA = Path(sys.argv[1] if sys.argv[1:] else os.environ["SLANG_LAB_TEST_DATA"])
RATE, STEP = 32_000, 640
CALLS = ["baby-cry", "dog-bark", "person-sneeze", "rooster"]
PLACES = ["birds", "boat", "rain", "summer-night", "waves"]
OTHER_PLACES = ["city", "coffee-shop", "fireplace", "storm", "train", "wind"]
SEEDS = range(2)
CLIPS = pd.read_csv(DATA / "esc10" / "clips.csv")


@cache
def samples(path: Path) -> np.ndarray:
    sound = sl.audio.open_audio(path).sound()
    return soxr.resample(sound.samples, sound.sample_rate, RATE)


def burst(recording: str) -> np.ndarray:
    """Up to 2.5 s around a clip's peak, as far as it stays within 25 dB of it."""
    clip = samples(DATA / "esc10" / recording)
    power = np.square(clip[: len(clip) // STEP * STEP]).reshape(-1, STEP).mean(axis=1)
    peak, loud = power.argmax(), np.convolve(power > power.max() / 316, np.ones(5), "same") > 0
    quiet = np.r_[-1, np.flatnonzero(~loud), len(loud)]
    first = max(quiet[quiet < peak].max() + 1, peak - 62)
    return clip[first * STEP : min(quiet[quiet > peak].min(), first + 125) * STEP]


def plant(
    bed: np.ndarray, clip: pd.Series, at: float, level: float, rng: np.random.Generator
) -> tuple:
    """Add a clip's burst at 0 to 12 dB above `level`, and say where."""
    sound = burst(clip["recording"])
    bed[round(at * RATE) :][: len(sound)] += sound * level / sound.std() * 4 ** rng.random()
    return at, at + len(sound) / RATE, clip["label"]


def mixes(
    folder: Path,
    labels: list[str],
    count: int,
    testing: bool,
    rng: np.random.Generator,
    places: list[str] = PLACES,
) -> pd.DataFrame:
    """Ten seconds each, with two events. A test has other clips, and other halves of the places."""
    pool, rows = CLIPS[CLIPS["label"].isin(labels) & ((CLIPS["fold"] > 3) == testing)], []
    folder.mkdir(parents=True)
    for index in range(count):
        whole = samples(DATA / "ambience" / f"{places[index % len(places)]}.ogg")
        half = np.array_split(whole, 2)[testing + 0]
        bed = half.take(np.arange(10 * RATE) + rng.integers(len(half)), mode="wrap")
        bed, name = bed * 0.01 / bed.std(), f"{folder.name}-{index:03}.wav"
        for slot, (_, clip) in zip(
            (0, 5), pool.sample(2, random_state=rng).iterrows(), strict=True
        ):
            rows.append((name, *plant(bed, clip, slot + rng.uniform(0.2, 2.2), 0.01, rng)))
        sf.write(folder / name, bed, RATE, "FLOAT")
    return pd.DataFrame(rows, columns=list(sl.spans.COLUMNS[:4]))


def learned(folder: Path, audio: object, preset: str = "general") -> sl.Project:
    project = sl.Project(folder / "project")
    project.add(audio)
    project.learn(preset)
    return project


def events(folder: Path) -> None:
    rows, scored = [], []
    places = [DATA / "ambience" / f"{name}.ogg" for name in OTHER_PLACES]
    hours = sum(len(samples(each)) for each in places) / RATE / 3600
    for seed in SEEDS:
        here, rng = folder / str(seed), np.random.default_rng(seed)
        known = mixes(here / "train", CALLS, 60, False, rng)
        truth = mixes(here / "test", CALLS, 60, True, rng)
        moved = mixes(here / "moved", CALLS, 60, True, rng, OTHER_PLACES)
        beds = [samples(DATA / "ambience" / f"{name}.ogg") for name in PLACES]
        project, five = learned(here, here / "train"), known.groupby("label").head(5)
        detectors = {
            "complete labels": sl.Detector().fit(project, known, complete=True),
            "five of each label": sl.Detector().fit(project, five),
            "five of one label": sl.Detector(CALLS[seed]).fit(project, five),
            "tags": sl.Detector().fit(project, known.assign(start=0, end=10), complete=True),
        }
        for name, detector in detectors.items():
            f1s = [
                event_f1(each[each["label"].isin(detector.labels)], detector.predict(here / part))
                for each, part in ((truth, "test"), (moved, "moved"))
            ]
            halves = [np.array_split(each, 2)[1] for each in beds]
            alarms = sum(len(detector.predict(sl.audio.Sound(each, RATE))) for each in halves)
            familiar = alarms / (sum(map(len, halves)) / RATE / 3600)
            rows.append((name, *f1s, familiar, len(detector.predict(places)) / hours))
        found = detectors["complete labels"].predict(here / "test", threshold=0.1)
        scored.append(found.assign(right=found.index.isin(match_events(truth, found)[:, 1])))
    others = ["F1 elsewhere", "alarms/h", "alarms/h elsewhere"]
    table = pd.DataFrame(rows, columns=["from", "F1", *others])
    measures = {"F1": ["mean", "min", "max"]} | {name: ["mean"] for name in others}
    print(table.groupby("from", sort=False).agg(measures).round(2).to_string())
    found = pd.concat(scored)
    bands = found.groupby(pd.cut(found["score"], [0.1, 0.5, 0.8, 0.95, 1]), observed=True)
    print(bands.agg(n=("score", "size"), score=("score", "mean"), right=("right", "mean")).round(2))


def syllables(folder: Path) -> None:
    for bird in ("finch-a", "finch-b"):
        truth = pd.read_csv(DATA / bird / "labels.csv", dtype={"label": str})
        names = sorted(set(truth["recording"]))
        known, paths = (
            truth["recording"].isin(names[: len(names) // 4]),
            [DATA / bird / n for n in names],
        )
        project = learned(folder / bird, paths[: len(names) // 4], "birdsong")
        detector = sl.Detector().fit(project, truth[known], complete=True)
        found = detector.predict(paths[len(names) // 4 :])
        pairs = match_events(truth[~known], found, overlap=0.5)
        edges = truth[~known][["start", "end"]].to_numpy()[pairs[:, 0]]
        error = np.median(np.abs(edges - found[["start", "end"]].to_numpy()[pairs[:, 1]]))
        f1 = event_f1(truth[~known], found, overlap=0.5)
        print(f"{bird}: F1 {f1:.3f}, median error of an edge {error * 1000:.1f} ms")


def anomalies(folder: Path) -> None:
    """One burst of each ESC-10 class in the odd files. The baseline ranks by loudness."""
    rows, files = [], sorted((DATA / "forest-day").glob("*.flac"))
    for seed in range(5):
        here, rng, planted = folder / str(seed), np.random.default_rng(seed), []
        beds = {f"{at:02}.wav": samples(path).copy() for at, path in enumerate(files)}
        clips = CLIPS.groupby("label").sample(1, random_state=seed).iterrows()
        for name, (_, clip) in zip(rng.permutation(list(beds)[1::2]), clips, strict=False):
            planted.append(
                (name, *plant(beds[name], clip, rng.uniform(1, 6), beds[name].std(), rng))
            )
        (here / "audio").mkdir(parents=True)
        for name, bed in beds.items():
            sf.write(here / "audio" / name, bed, RATE, "FLOAT")
        project, truth = learned(here, here / "audio"), sl.spans.table(*zip(*planted, strict=True))
        levels = {
            each.recording: pd.Series(each.levels, each.times, float) for each in project.corpus()
        }
        rises = [
            (name, v.rolling(32, center=True).mean() - v.median()) for name, v in levels.items()
        ]
        loudest = [(name, v.idxmax() - 0.3, v.idxmax() + 0.3, "", v.max()) for name, v in rises]
        for name, found in {
            "the rest is normal": sl.find.anomalies(project),
            "the even files are normal": sl.find.anomalies(project, list(beds)[::2]),
            "loudness": sl.spans.table(*zip(*loudest, strict=True)).nlargest(20, "score"),
        }.items():
            hits = (
                match_events(truth, found.head(k), overlap=0.05, same_label=False) for k in (10, 20)
            )
            rows.append((name, *(len(each) / len(truth) for each in hits)))
    table = pd.DataFrame(rows, columns=["ranking", "in the first 10", "in the first 20"])
    print(table.groupby("ranking", sort=False).mean().round(2))


if __name__ == "__main__":
    for part in (events, syllables, anomalies):
        if part.__name__ in (sys.argv[2:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
