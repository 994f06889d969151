"""How many of a search's first ten hits are right, on real recordings.

python benchmarks/search_accuracy.py [DATA]

DATA, or SLANG_LAB_TEST_DATA, holds esc10 and digits (clips.csv: recording, label, fold), finch-a
and finch-b (labels.csv: recording, start, end, label), and the folders ambience and forest-day.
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
SLOTS, SLOT_SECONDS = 6, 5
PLACES = ("birds", "rain", "waves", "summer-night", "boat", "city")
EVENTS = ("baby-cry", "dog-bark", "person-sneeze", "rooster")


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


def load(path: Path) -> np.ndarray:
    sound = sl.audio.open_audio(path).sound()
    return soxr.resample(sound.samples, sound.sample_rate, RATE)


def events(data: Path, project: sl.Project, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The loudest 1.2 s of clips, 0 to 12 dB above six kinds of ambience."""
    rng, rows = np.random.default_rng(seed), read(data / "esc10" / "clips.csv")
    sounds, width = [], int(1.2 * RATE)
    for row in rows[rows["label"].isin(EVENTS)].itertuples():
        clip = load(data / "esc10" / row.recording)
        energy = np.cumsum(clip.astype(float) ** 2)
        first = (energy[width:] - energy[:-width]).argmax()
        edges = np.searchsorted(
            energy, energy[first] + np.array([0.01, 0.99]) * (energy[first + width] - energy[first])
        )
        sounds.append((row.label, clip[slice(*edges)]))
    places = [load(data / "ambience" / f"{name}.ogg") for name in PLACES]
    beds = [np.roll(each, rng.integers(len(each))) for each in places * 4]
    truth = mixed(project, beds, sounds, (0, 12), rng)
    return truth.drop(columns=["low", "high"]), truth


def calls(data: Path, project: sl.Project, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Four finch syllables of a type in a row, 15 to 0 dB under a forest. Queries have a band."""
    rng, rows = np.random.default_rng(seed), read(data / "finch-a" / "labels.csv")
    bouts = {name: load(data / "finch-a" / name) for name in rows["recording"].unique()[:16]}
    rows, sounds = rows[rows["recording"].isin(bouts)], []
    for label in rows["label"].value_counts().index[:8]:
        takes = [
            np.pad(bouts[row.recording][int(row.start * RATE) : int(row.end * RATE)], (0, 1600))
            for row in rows[rows["label"] == label].itertuples()
        ]
        picks = rng.integers(len(takes), size=(24, 4))
        sounds += [(label, np.concatenate([takes[at] for at in each])) for each in picks]
    forest = [load(path) for path in sorted((data / "forest-day").glob("*.flac"))]
    beds = [np.concatenate(forest[at : at + 3]) for at in range(0, len(forest), 3)]
    truth = mixed(project, beds, sounds, (-15, 0), rng)
    return truth, truth


def mixed(
    project: sl.Project,
    beds: list[np.ndarray],
    sounds: list[tuple[str, np.ndarray]],
    decibels: tuple[float, float],
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Add each bed with six of the sounds on it. A span's band holds 90% of its power."""
    rows, order = [], iter(rng.permutation(len(sounds)))
    for number, bed in enumerate(beds):
        mix = np.resize(0.02 * bed / bed.std(), SLOTS * SLOT_SECONDS * RATE)
        for slot in range(SLOTS):
            label, sound = sounds[next(order)]
            first = int((slot * SLOT_SECONDS + rng.uniform(0.5, 3)) * RATE)
            gain = 0.02 * 10 ** (rng.uniform(*decibels) / 20) / sound.std()
            mix[first : first + len(sound)] += gain * sound
            power = np.cumsum(np.abs(np.fft.rfft(sound, RATE * 2)) ** 2)
            band = np.searchsorted(power / power[-1], [0.05, 0.95]) / 2
            rows.append((str(number), first / RATE, (first + len(sound)) / RATE, label, *band))
        project.add(mix, sample_rate=RATE, name=str(number))
    return pd.DataFrame(rows, columns=["recording", "start", "end", "label", "low", "high"])


def reached(hits: pd.DataFrame, events: pd.DataFrame) -> np.ndarray:
    """For each hit (row) and event (column): whether the hit's middle lies in the event."""
    middle = ((hits["start"] + hits["end"]) / 2).to_numpy()[:, None]
    same = hits["recording"].to_numpy()[:, None] == events["recording"].to_numpy()
    return same & (events["start"].to_numpy() <= middle) & (middle < events["end"].to_numpy())


def figures(project: sl.Project, query: pd.Series, truth: pd.DataFrame) -> dict[str, float]:
    events, found = truth[truth["label"] == query["label"]], {}
    for sense in ("auto", "kind", "sequence"):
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
        ("events", "general", events),
        ("calls", "general", calls),
    ]:
        project, is_mix = sl.Project(scratch / name), prepare in (events, calls)
        queries, truth = prepare(data if is_mix else data / name, project)
        project.learn(preset)
        project.annotations.add(truth)
        queries = queries.groupby("label").head(QUERIES_PER_LABEL * (3 if is_mix else 1))
        rows = [figures(project, query, truth) for _, query in queries.iterrows()]
        results[name] = {"queries": len(rows), **pd.DataFrame(rows).mean()}
    print(pd.DataFrame(results).round(2).to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1] if sys.argv[1:] else os.environ["SLANG_LAB_TEST_DATA"]), Path(folder))
