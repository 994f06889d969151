"""Topics against the demo's places, and the oracle against its ringtone and against real drums.

    python benchmarks/structure_accuracy.py [MUSIC]

MUSIC is a folder of recordings with a `drum-onsets.csv` of spans labelled KD, SD and so on.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

import slang_lab as sl

SEEDS = (0, 1, 2)


def twice_a_second(spans: pd.DataFrame) -> np.ndarray:
    """The label at each moment, for spans that tile recordings of two minutes."""
    moments = np.arange(0.25, 120, 0.5)
    recordings = spans.sort_values("start").groupby("recording")
    return np.concatenate(
        [rows.label.to_numpy()[np.searchsorted(rows.start, moments) - 1] for _, rows in recordings]
    )


def topics(project: sl.Project, labels: pd.DataFrame) -> dict[str, float]:
    places, figures = twice_a_second(labels[labels.kind == "place"]), {}
    for name, window in ("default", None), ("20 s", 20):
        found = twice_a_second(sl.find.topics(project, window=window))
        figures[f"topics, {name}: purity"] = pd.crosstab(found, places).max(axis=1).sum() / len(
            found
        )
        figures[f"topics, {name}: NMI"] = normalized_mutual_info_score(places, found)
    return figures | {"one topic: purity": pd.Series(places).value_counts(normalize=True).max()}


def ringtones(project: sl.Project, labels: pd.DataFrame) -> dict[str, float]:
    rings = labels[labels.label == "ringtone"]
    oracle = sl.Oracle().fit(project)

    def begins_one(recording: str, start: float) -> bool:
        return bool(((rings.recording == recording) & ((rings.start - start).abs() < 0.15)).any())

    repeats, tied = oracle.repeats(), []
    for ring in rings.iloc[1:].itertuples():
        shared = np.minimum(repeats.end, ring.end) - np.maximum(repeats.start, ring.start)
        rows = repeats[
            (repeats.recording == ring.recording) & (shared > 1) & (repeats.index % 2 == 1)
        ]
        earlier = repeats.loc[rows.index - 1]
        starts = earlier.start.to_numpy() + ring.start - rows.start.to_numpy()
        tied.append(any(map(begins_one, earlier.recording, starts)))
    right = [
        begins_one(hit.recording, hit.start)
        for ring in rings.itertuples()
        for hit in oracle.find(project.sound(ring.recording, ring.start, ring.end), len(rings))
        .iloc[1:]
        .itertuples()
    ]
    return {"ringtones tied to an earlier one": np.mean(tied), "find: precision": np.mean(right)}


def drums(folder: Path, on: str) -> pd.DataFrame:
    """How much repeats, and how many kicks and snares there have their like a lag before."""
    onsets, rows = pd.read_csv(folder / "drum-onsets.csv").query("label in ('KD', 'SD')"), {}
    for name, hits in onsets.groupby("recording"):
        oracle = sl.Oracle(on=on).fit(folder / name)
        repeats = oracle.repeats()

        def agreement(
            start: float, end: float, lag: float, hits: pd.DataFrame = hits
        ) -> list[bool]:
            return [
                ((hits.start[hits.label == hit.label] - hit.start + lag).abs() < 0.05).any()
                for hit in hits[hits.start.between(start, end)].itertuples()
            ]

        moments, rng = np.arange(0, oracle.states.end.max(), 0.01), np.random.default_rng(0)
        covered, agreed, by_chance = np.zeros(len(moments), bool), [], []
        for earlier, later in zip(
            repeats[::2].itertuples(), repeats[1::2].itertuples(), strict=True
        ):
            covered |= (later.start <= moments) & (moments < later.end)
            agreed += agreement(later.start, later.end, later.start - earlier.start)
            for lag in rng.uniform(0.5, later.start, 20):
                by_chance += agreement(later.start, later.end, lag)
        rows[name] = {
            "repeated": covered.mean(),
            "drums agree": pd.Series(agreed, dtype=float).mean(),
            "at a random lag": pd.Series(by_chance, dtype=float).mean(),
            "lag of R1": repeats.start[:2].diff().max(),
        }
    return pd.DataFrame(rows).T


def main() -> None:
    figures = {}
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as scratch:
            demo, project = sl.datasets.demo(seed=seed), sl.Project(Path(scratch) / "p")
            project.add(demo.audio)
            project.learn("general")
            figures[f"seed {seed}"] = topics(project, demo.labels) | ringtones(project, demo.labels)
    print(pd.DataFrame(figures).round(2).to_string())
    for folder in sys.argv[1:2]:
        for on in "segments", "frames":
            print(f"\nOn {on}:\n{drums(Path(folder), on).round(2).to_string()}")


if __name__ == "__main__":
    main()
