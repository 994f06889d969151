"""The kernel's share of each step in the network, the review grid, the browser and the map.

The browser's drawing and the messages come on top of these times.
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import librosa
import numpy as np
import pandas as pd
from common import generated_audio, median_seconds, sized

import slang_lab as sl

SPANS, ANNOTATED, MAPPED = sized((50_000, 10_000, 2_000), (500, 100, 50))


def steps(project: sl.Project, found: pd.DataFrame) -> dict[str, Callable[[], object]]:
    network, grid = sl.widgets.network(project), sl.widgets.review(project, found)
    browser, rows = sl.widgets.patterns(project, found), count(ANNOTATED)
    points = sl.widgets.codebook_map(project, found[:MAPPED], method="pca")
    grid.arrange("bands")
    return {
        "network: hear a snip": lambda: network.snip_sound("timbre", [100], 48_000),
        "network: resize a halo": lambda: network.select(snips=[100], mass=0.9),
        "review: open": lambda: sl.widgets.review(project, found).arrange("top"),
        "review: a page of 12": lambda: grid.thumbnails(grid.page(0).to_dict("records"), 290, 110),
        "review: a verdict": lambda: (grid.judge(next(rows), "accept"), grid.progress([0])),
        "patterns: open": lambda: sl.widgets.patterns(project, found).ranking(),
        "patterns: follow another view's edit": lambda: (
            grid.judge(next(rows), "accept"),
            browser.naming(),
        ),
        "map: open on snips": lambda: sl.widgets.codebook_map(project, method="pca").contents(),
        f"map: open on {MAPPED:,} spans": lambda: sl.widgets.codebook_map(
            project, found[:MAPPED], method="pca"
        ).contents(),
        "map: rebuild 10 s": lambda: points.rebuilt("00000.wav", 60, 70, 48_000),
    }


def librosa_page(path: Path, found: pd.DataFrame) -> None:
    for start in found["start"][:12]:
        samples, _ = librosa.load(path, sr=None, offset=start, duration=0.75)
        librosa.amplitude_to_db(np.abs(librosa.stft(samples, n_fft=512, hop_length=64)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=sized(8, 0.1))
    hours = parser.parse_args().hours
    with tempfile.TemporaryDirectory() as name:
        audio = generated_audio(Path(name) / "audio", hours, rate=24_000)
        project = sl.Project(Path(name) / "day.slang")
        project.add(audio)
        project.learn()
        rng = np.random.default_rng(0)
        starts = rng.uniform(0, hours * 3600 - 1, SPANS)
        labels = rng.choice(list("abcdefghij"), SPANS)
        found = sl.spans.table("00000.wav", starts, starts + 0.5, labels, rng.random(SPANS))
        project.annotations.accept(found[:ANNOTATED])
        print(f"{hours:g} h, {SPANS:,} spans and {ANNOTATED:,} annotations, in ms")
        started = time.perf_counter()
        sl.widgets.network(project)
        print(f"{'network: open, with imports':44}{1000 * (time.perf_counter() - started):6.0f}")
        baseline = {
            "baseline: 12 clips by librosa.load and stft": lambda: librosa_page(
                audio / "00000.wav", found
            )
        }
        for step, work in (steps(project, found) | baseline).items():
            print(f"{step:44}{1000 * median_seconds(work):6.0f}")


if __name__ == "__main__":
    main()
