"""Import a million annotations, then query and edit them, beside a pandas table in memory."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile as sf
from common import sized

import slang_lab as sl

COUNT, RECORDINGS, SECONDS, RATE = sized(1_000_000, 5000), 4, 24 * 3600, 100
WINDOW, QUERIES = 60, sized(100, 3)


def generated_labels(rng: np.random.Generator) -> pd.DataFrame:
    """Mostly short events. One in a thousand lasts up to hours, which defeats a plain index."""
    start = rng.uniform(0, SECONDS, COUNT)
    length = rng.lognormal(-0.5, 1, COUNT) * np.where(rng.random(COUNT) < 0.001, 3000, 1)
    names = np.array([f"{n}.wav" for n in range(RECORDINGS)])[rng.integers(RECORDINGS, size=COUNT)]
    labels = np.array([f"kind {n}" for n in range(200)])[rng.integers(200, size=COUNT)]
    spans = sl.spans.table(
        names, start.round(4), np.minimum(start + length, SECONDS).round(4), labels
    )
    return spans.drop(columns="score").sort_values(["recording", "start"], ignore_index=True)


def report(name: str, work: Callable[[float], object], starts: np.ndarray) -> None:
    times = []
    for start in starts.tolist():
        began = time.perf_counter()
        work(start)
        times.append(1000 * (time.perf_counter() - began))
    print(f"{name:<52}{np.median(times):>8.1f}{np.percentile(times, 95):>8.1f}")


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for n in range(RECORDINGS):
        sf.write(folder / f"{n}.wav", np.full(SECONDS * RATE, n, np.int16), RATE)
    project = sl.Project(folder / "labels.slang")
    project.add(folder)
    spans, annotations = generated_labels(rng), project.annotations
    spans.to_csv(folder / "labels.csv", index=False)

    began = time.perf_counter()
    annotations.read(folder / "labels.csv")
    print(f"Import of {COUNT:,} rows of CSV: {time.perf_counter() - began:.1f} s")

    def scan(start: float) -> pd.DataFrame:
        near = spans[(spans["start"] < start + WINDOW) & (spans["end"] > start)]
        return near[near["recording"] == "0.wav"]

    starts = rng.uniform(0, SECONDS - WINDOW, QUERIES)
    found = len(annotations.table("0.wav", starts[0], starts[0] + WINDOW))
    assert found == len(scan(starts[0]))
    print(f"{f'Milliseconds; a {WINDOW} s window holds about {found} spans':<52}  median     p95")
    report("One recording", lambda t: annotations.table("0.wav", t, t + WINDOW), starts)
    report("Every recording", lambda t: annotations.table(start=t, end=t + WINDOW), starts)
    report("One label", lambda t: annotations.table("0.wav", t, t + WINDOW, label="kind 7"), starts)
    report("Baseline: a pandas mask, with the table in memory", scan, starts)
    report("Add one span", lambda t: annotations.add(sl.spans.table("0.wav", t, t, "new")), starts)
    report("Undo", lambda _: annotations.undo(), starts)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
