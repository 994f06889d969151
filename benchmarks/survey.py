"""Rates and a history of a million detections on 20,000 recordings, in CPU seconds."""

from __future__ import annotations

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile as sf
from common import sized

import slang_lab as sl

COUNT, SITES, HOURS, SECONDS, RATE = *sized((1_000_000, 40, 500), (2000, 2, 30)), 60, 20


def main() -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for site in range(SITES):
            (card := Path(folder, "cards", f"site{site}")).mkdir(parents=True)
            for at in pd.date_range("2024-05-01", periods=HOURS, freq="h"):
                sf.write(card / f"{at:%Y%m%d_%H%M%S}.wav", rng.normal(0, 0.1, SECONDS * RATE), RATE)
        project = sl.Project(Path(folder, "survey.slang"))
        project.add(Path(folder, "cards"))
        project.metadata.set("{site}/*", latitude=48.4, longitude=2.7)
        project.clocks.set(zone="Europe/Paris")
        names, start = project.durations.index, rng.uniform(0, SECONDS - 1, COUNT)
        labels = rng.choice([f"kind {n}" for n in range(20)], COUNT)
        found = sl.spans.table(
            rng.choice(names, COUNT), start, start + 1, labels, rng.random(COUNT), origin="detector"
        )
        found.attrs["heard"] = dict.fromkeys(names, "")
        project.annotations.reject(found[:500])
        for name, work, by in (
            ("Rates by site", sl.survey.rates, "site"),
            ("Rates by site and sunrise", sl.survey.rates, ["site", "sunrise"]),
            ("A history", sl.survey.history, "site"),
        ):
            began = time.process_time()
            work(project, found, by=by)
            print(f"{name:<30}{time.process_time() - began:.1f} s")


if __name__ == "__main__":
    main()
