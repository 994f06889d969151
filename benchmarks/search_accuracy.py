"""How many of a search's first ten hits are right, on real recordings.

python benchmarks/search_accuracy.py [DATA]

DATA, or SLANG_LAB_TEST_DATA, holds esc10 and digits (clips.csv: recording, label, fold), and
finch-a and finch-b (labels.csv: recording, start, end, label). Queries are never in the project.
"""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soxr

import slang_lab as sl

RATE, QUERIES_PER_LABEL = 32_000, 4


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"label": str}, keep_default_na=False)


def clips(folder: Path, project: sl.Project) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Queries from the last fold, and the other clips shuffled into one long recording."""
    rows = read(folder / "clips.csv").sample(frac=1, random_state=0)
    rows["path"] = [folder / name for name in rows["recording"]]
    sounds = [sl.audio.open_audio(path).sound() for path in rows["path"]]
    rows = rows.assign(start=0.0, end=[each.duration for each in sounds], sound=sounds)
    asks = rows["fold"] == rows["fold"].max()
    parts = [soxr.resample(each.samples, each.sample_rate, RATE) for each in rows["sound"][~asks]]
    project.add(np.concatenate(parts), sample_rate=RATE, name="all")
    edges, name = np.cumsum([0, *map(len, parts)]) / RATE, project.recordings["recording"][0]
    return rows[asks], sl.spans.table(name, edges[:-1], edges[1:], rows["label"][~asks].to_numpy())


def syllables(folder: Path, project: sl.Project) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Queries from the first four recordings, and the others as the project."""
    rows = read(folder / "labels.csv")
    asks = rows["recording"].isin(sorted(set(rows["recording"]))[:4])
    rows["path"] = [folder / name for name in rows["recording"]]
    project.add(sorted(set(rows["path"][~asks])))
    return rows[asks], rows[~asks].drop(columns="path")


def reached(hits: pd.DataFrame, events: pd.DataFrame) -> np.ndarray:
    """For each hit (row) and event (column): whether the hit's middle lies in the event."""
    middle = ((hits["start"] + hits["end"]) / 2).to_numpy()[:, None]
    same = hits["recording"].to_numpy()[:, None] == events["recording"].to_numpy()
    return same & (events["start"].to_numpy() <= middle) & (middle < events["end"].to_numpy())


def figures(project: sl.Project, query: pd.Series, truth: pd.DataFrame) -> dict[str, float]:
    events, found = truth[truth["label"] == query["label"]], {}
    for sense in ("kind", "sequence"):
        hits = sl.find.similar(project, query, 20, sense=sense)
        first, inside = hits[:10], reached(hits, events)
        right, seen = inside[:10].any(axis=1), inside[:10].any(axis=0)
        marks = {"right": first[right], "wrong": first[~right]}
        refined = reached(sl.find.similar(project, query, 10, sense=sense, **marks), events)
        found[sense] = seen.sum() / 10
        found[f"{sense} next"] = (inside[10:].any(axis=0) & ~seen).sum() / 10
        found[f"{sense} marked"] = (refined.any(axis=0) & ~seen).sum() / 10
    best = sl.find.likely_labels(project, query).iloc[0]
    return found | {"label": best["label"] == query["label"], "label's score": best["score"]}


def main(data: Path, scratch: Path) -> None:
    results = {}
    for name, preset, prepare in [
        ("esc10", "general", clips),
        ("digits", "speech", clips),
        ("finch-a", "birdsong", syllables),
        ("finch-b", "birdsong", syllables),
    ]:
        project = sl.Project(scratch / name)
        queries, truth = prepare(data / name, project)
        project.learn(preset)
        project.annotations.add(truth)
        queries = queries.groupby("label").head(QUERIES_PER_LABEL)
        rows = [figures(project, query, truth) for _, query in queries.iterrows()]
        results[name] = {"queries": len(rows), **pd.DataFrame(rows).mean()}
    print(pd.DataFrame(results).round(2).to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1] if sys.argv[1:] else os.environ["SLANG_LAB_TEST_DATA"]), Path(folder))
