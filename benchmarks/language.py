"""Units and their grammar on half an hour and on five, beside snipping the same audio.

Give a number of hours for a longer run. With SLANG_LAB_TEST_DATA, real birds are scored too.
"""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import generated_audio, median_seconds, sized
from sklearn.metrics import adjusted_mutual_info_score

import slang_lab as sl
from slang_lab.algorithms.grammar import Bouts
from slang_lab.algorithms.grammar.stochastic_grammar import pair_counts
from slang_lab.spans.algebra import coinciding, meeting

FOLDS = 4


def timings(folder: Path, hours: float) -> str:
    project, grammar = sl.Project(folder / "p"), sl.Grammar()
    project.add(generated_audio(folder / "audio", hours, rate=24_000))
    steps = {
        "learn (the baseline)": project.learn,
        "units": lambda: sl.find.units(project),
        "units again": lambda: sl.find.units(project),
        "fit a grammar": lambda: grammar.fit(project),
        "parse everything": grammar.parse,
        "open the widget": lambda: sl.widgets.units(project).types(),
    }
    times = [f"{name} {median_seconds(work, rounds=1):.2f} s" for name, work in steps.items()]
    return f"{hours:g} h, {len(sl.find.units(project)):,} units: {', '.join(times)}"


def held_out_bits(units: pd.DataFrame) -> tuple[float, float]:
    """Bits per unit of the grammar, and of a bigram model with the best smoothing in hindsight."""
    gap, folds = sl.Grammar().fit(units).gap, pd.factorize(units["recording"])[0] % FOLDS
    numbers = {label: number for number, label in enumerate(units["label"].unique(), 1)}
    ours, theirs = 0.0, np.zeros(5)
    for held in folds == np.arange(FOLDS)[:, None]:
        ours += sl.Grammar(gap=gap).fit(units[~held]).surprise(units[held], per="unit").score.sum()
        seen, new = (Bouts(units[rows], gap).text(numbers, 0) for rows in (~held, held))
        counts = pair_counts(seen, len(numbers) + 1) + np.geomspace(0.003, 0.3, 5)[:, None, None]
        theirs -= np.log2(counts / counts.sum(axis=2, keepdims=True))[:, new[:-1], new[1:]].sum(1)
    return ours / len(units), theirs.min() / len(units)


def accuracy(units: pd.DataFrame, truth: pd.DataFrame) -> str:
    ours, theirs = coinciding(units, truth, 0.5)
    shared = adjusted_mutual_info_score(units["label"].iloc[ours], truth["label"].iloc[theirs])
    paired = 2 * len(ours) / (len(units) + len(truth))
    grammar, bigram = held_out_bits(units)
    return (
        f"{units['label'].nunique()} types, F1 {paired:.3f}, AMI {shared:.3f}, agreement "
        f"{paired * shared:.3f}; held-out bits per unit {grammar:.2f}, bigram {bigram:.2f}"
    )


def units_of(audio: Path, folder: Path, preset: str) -> pd.DataFrame:
    project = sl.Project(folder)
    project.add(audio)
    project.learn(preset)
    return sl.find.units(project)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        demo = sl.datasets.demo()
        units = units_of(demo.audio, Path(scratch, "demo"), "general")
        during = np.unique(meeting(units, demo.labels.query("label == 'song'"))[0])
        print("demo songs:", accuracy(units.iloc[during], demo.labels.query("kind == 'syllable'")))
        for bird in sorted(
            Path(os.environ.get("SLANG_LAB_TEST_DATA", scratch)).glob(sized("finch-*", "-"))
        ):
            units = units_of(bird, Path(scratch, bird.name), "birdsong")
            print(
                f"{bird.name}:",
                accuracy(units, pd.read_csv(bird / "labels.csv", dtype={"label": str})),
            )
    for hours in list(map(float, sys.argv[1:])) or sized((0.5, 5), (0.1,)):
        with tempfile.TemporaryDirectory() as scratch:
            print(timings(Path(scratch), hours))


if __name__ == "__main__":
    main()
