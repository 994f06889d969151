"""What BirdNET's embedding adds to search, classifiers and detectors, on real recordings.

python benchmarks/embedding_accuracy.py [DATA]

DATA, or SLANG_LAB_TEST_DATA, holds the folders species, chorus and finch-b. Each has audio and a
labels.csv with recording, start, end and label.
"""

from __future__ import annotations

import os
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import birdnet
from sklearn.metrics import average_precision_score

import slang_lab as sl
from slang_lab.metrics import event_f1
from slang_lab.spans.algebra import meeting, middles

DATA = Path(sys.argv[1] if sys.argv[1:] else os.environ["SLANG_LAB_TEST_DATA"])
SETS = {"species": ("general", 40), "chorus": ("general", 12), "finch-b": ("birdsong", 12)}
"""Each set's preset, and how many queries it gets."""
HITS, KNOWN, SEED, FINCH_FILES = 200, 4, 11, 20


def embedded(name: str, scratch: Path) -> tuple[sl.Project, pd.DataFrame]:
    project, files = sl.Project(scratch / f"{name}.slang"), sorted((DATA / name).glob("*.flac"))
    project.add(files[:FINCH_FILES] if name == "finch-b" else files)
    project.learn(SETS[name][0])
    project.embed(birdnet())
    truth = pd.read_csv(DATA / name / "labels.csv")
    return project, truth[truth["recording"].isin(project.durations.index)]


def average_precision(truth: pd.DataFrame, hits: pd.DataFrame) -> float:
    """A hit is right if its middle is within 0.1 s of a sound that no better hit has found."""
    near = truth.assign(start=truth["start"] - 0.1, end=truth["end"] + 0.1)
    pairs = pd.DataFrame(np.transpose(meeting(middles(hits), near)), columns=["hit", "sound"])
    ranks = pairs.sort_values("hit").drop_duplicates("sound")["hit"].unique() + 1
    return float((np.arange(1, len(ranks) + 1) / ranks).sum() / len(truth))


def searching(project: sl.Project, truth: pd.DataFrame, count: int) -> dict[str, float]:
    """From one sound, and from sounds of four recordings. It is scored on the other recordings."""
    common = truth[truth.groupby("label")["recording"].transform("nunique") >= KNOWN + 3]
    odds, rows = 1 / common.groupby("label")["start"].transform("size"), []
    for seed, label in enumerate(common.sample(count, weights=odds, random_state=SEED)["label"]):
        own = truth[truth["label"] == label]
        given = own.sample(frac=1, random_state=seed).drop_duplicates("recording")[:KNOWN]
        rest, row = own[~own["recording"].isin(given["recording"])], {}
        for examples in 1, KNOWN:
            for embedding in False, True:
                hits = sl.find.similar(project, given[:examples], HITS, embedding=embedding)
                hits = hits[~hits["recording"].isin(given["recording"])]
                row[f"{examples}, {embedding=}"] = average_precision(rest, hits)
        rows.append(row)
    return pd.DataFrame(rows).mean().round(3).to_dict()


def species(project: sl.Project, truth: pd.DataFrame) -> None:
    """Which labels are in each file of a held-out quarter, as mean average precision."""
    names = np.random.default_rng(SEED).permutation(project.durations.index)
    tested, heard = list(names[::4]), sorted(set(names) - set(names[::4]))
    known, there = (truth[truth["recording"].isin(each)] for each in (heard, tested))
    labels = sorted(set(known["label"]) & set(there["label"]))

    def by_file(spans: pd.DataFrame) -> pd.DataFrame:
        best = spans.groupby(["recording", "label"])["score"].max().unstack()
        return best.reindex(index=tested, columns=labels).fillna(0)

    present, tags = by_file(there.assign(score=1)), known.drop_duplicates(["recording", "label"])
    tags = tags.assign(start=0, end=tags["recording"].map(project.durations))
    for embedding in False, True:
        options = {"recordings": heard, "complete": True}
        classifier = sl.Classifier(embedding=embedding).fit(project, tags, **options)
        detector = sl.Detector(embedding=embedding).fit(project, known, **options)
        ranked = detector.predict(project, threshold=0).query("recording in @tested")
        found = ranked[ranked["score"] >= ranked["label"].map(detector.thresholds)]
        precisions = [
            average_precision_score(present, by_file(each))
            for each in (
                classifier.predict(project, all_labels=True),
                ranked.query("score >= 0.02"),
                ranked,
            )
        ]
        print(f"{embedding=}: classifier {precisions[0]:.3f}, detector {precisions[1]:.3f}", end="")
        print(f" ({precisions[2]:.3f} with every score), its event F1 {event_f1(there, found):.3f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", sl.SlangWarning)
    with tempfile.TemporaryDirectory() as folder:
        for name, (_, queries) in SETS.items():
            opened, labelled = embedded(name, Path(folder))
            print(name, searching(opened, labelled, queries))
            if name == "species":
                species(opened, labelled)
