"""How well a sound is detected after four holds, and after some false alarms are marked wrong."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import slang_lab as sl
from slang_lab.spans.algebra import meeting

LABELS = ("alarm", "clink", "dog", "knock", "owl", "ringtone")
HOLDS, CORRECTED_RECORDINGS, CORRECTIONS = 4, 3, 3
SEED = 1


def scores(found: pd.DataFrame, truth: pd.DataFrame) -> str:
    right, heard = map(set, meeting(found, truth))
    return f"{len(heard)} of {len(truth)} found, {len(found) - len(right)} false alarms"


def measure(folder: Path, label: str, rng: np.random.Generator) -> None:
    demo, pipeline = sl.datasets.demo(SEED), sl.live.Pipeline(sl.Project(folder / label))
    truth = demo.labels[demo.labels["label"] == label]
    order = [*truth["recording"].value_counts().index, *demo.labels["recording"]]
    names, left = list(dict.fromkeys(order)), HOLDS
    while left:
        pipeline.run(sl.live.replay(demo.audio / (name := names.pop(0)), speed=math.inf))
        events = truth[truth["recording"] == name][["start", "end"]].to_numpy()[:left]
        holds = events + rng.uniform([-0.6, -0.1], [0, 0.6], events.shape)
        pipeline.teach(label, holds.clip(0))
        left -= len(events)
    pipeline.wait()
    detectors = {"taught": pipeline.taught}
    for _ in range(CORRECTED_RECORDINGS):
        found = pipeline.run(sl.live.replay(demo.audio / names.pop(), speed=math.inf))
        for row in found.index.drop(meeting(found, truth)[0].tolist()).unique()[:CORRECTIONS]:
            pipeline.teacher.reject(pipeline.stream, pipeline.stream.events[row])
    pipeline.wait()
    detectors[f"{len(pipeline.project.annotations.rejections())} marked wrong"] = pipeline.taught
    for step, detector in detectors.items():
        found = detector.predict([demo.audio / name for name in names])
        result = scores(found, truth[truth["recording"].isin(names)])
        print(f"{label:9} {step:15} {result} in {2 * len(names)} min")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        for label in LABELS:
            measure(Path(name), label, np.random.default_rng(0))


if __name__ == "__main__":
    main()
