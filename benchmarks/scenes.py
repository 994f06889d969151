"""Scenes and the diary on 2.4 and 24 hours, and accuracy on demo days beside clustered MFCCs."""

from __future__ import annotations

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import generated_audio, median_seconds, sized
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

import slang_lab as sl
from slang_lab.diary.pages import Pages

TOLERANCE, WINDOW = 3, 5


def baseline(project: sl.Project, places: int) -> pd.DataFrame:
    """k-means on the mean and deviation of MFCCs over 5 s, told how many places there are."""
    windows = []
    for name in project.recordings["recording"]:
        mfcc = sl.features.extract(project.audio(name), "mfcc")
        summary = mfcc.groupby(mfcc.index // WINDOW * WINDOW).agg(["mean", "std"]).dropna()
        windows.append(summary.set_index([[name] * len(summary), summary.index]))
    rows = pd.concat(windows)
    labels = KMeans(places, n_init=5, random_state=0).fit_predict(scale(rows.to_numpy()))
    names, starts = (rows.index.get_level_values(level) for level in (0, 1))
    return sl.spans.table(names, starts, starts + WINDOW, labels)


def by_second(spans: pd.DataFrame) -> np.ndarray:
    """Shape (recordings, seconds): each second's label as a number."""
    rows = spans.sort_values(["recording", "start"]).assign(
        code=lambda table: pd.factorize(table["label"])[0]
    )
    seconds = np.arange(0.5, spans["end"].max())
    return np.array(
        [
            each["code"].to_numpy()[np.searchsorted(each["start"], seconds) - 1]
            for _, each in rows.groupby("recording")
        ]
    )


def scores(truth: pd.DataFrame, found: pd.DataFrame) -> str:
    true, ours = by_second(truth), by_second(found)
    counts = pd.crosstab(true.ravel(), ours.ravel()).to_numpy()
    accuracy = counts[linear_sum_assignment(counts, maximize=True)].sum() / true.size
    wanted, given = (np.argwhere(np.diff(each)) @ [10_000, 1] for each in (true, ours))
    hits = (np.abs(wanted[:, None] - given) <= TOLERANCE).any(axis=1).sum()
    return f"boundary F1 {2 * hits / (len(wanted) + len(given)):.3f}, place accuracy {accuracy:.3f}"


def learned(folder: Path, audio: Path) -> sl.Project:
    project = sl.Project(folder / "p")
    project.add(audio)
    project.learn()
    return project


def accuracy(folder: Path, seed: int) -> None:
    day = sl.datasets.demo(seed)
    project, truth = learned(folder, day.audio), day.labels.query("kind == 'place'")
    started = time.perf_counter()
    clustered = baseline(project, truth["label"].nunique())
    speed = project.recordings["duration"].sum() / (time.perf_counter() - started)
    print(f"demo {seed}: {scores(truth, sl.find.scenes(project))}")
    print(f"  k-means on MFCCs: {scores(truth, clustered)}, {86_400 / speed:.0f} s per 24 h")


def speed(folder: Path, hours: float) -> None:
    project = learned(folder, generated_audio(folder / "audio", hours, rate=8000))
    finding, pages = median_seconds(lambda: sl.find.scenes(project), 1), Pages(project)
    print(
        f"{hours} h: {len(pages.scenes):,} scenes in {finding:.2f} s, "
        f"the diary's overview in {median_seconds(lambda: pages.overview({})):.2f} s"
    )


def main() -> None:
    runs = (accuracy, 0), (accuracy, 1), (speed, 2.4), (speed, 24)
    for work, setting in sized(runs, ((accuracy, 0), (speed, 0.1))):
        with tempfile.TemporaryDirectory() as scratch:
            work(Path(scratch), setting)


if __name__ == "__main__":
    main()
