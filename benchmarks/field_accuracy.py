"""Search, review and detection on unmixed field recordings, beside plain template matching.

python benchmarks/field_accuracy.py [DATA]

DATA, or SLANG_LAB_TEST_DATA, holds the folders chorus, finch-a and finch-b. Each has audio and a
labels.csv with recording, start, end and label, and in chorus also low and high.
"""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage, signal

import slang_lab as sl
from slang_lab.metrics import event_f1, match_events
from slang_lab.spans.algebra import centred_in

DATA = Path(sys.argv[1] if sys.argv[1:] else os.environ["SLANG_LAB_TEST_DATA"])
SETS = {"chorus": ("general", 20, 12), "finch-a": ("birdsong", 1, 1), "finch-b": ("birdsong", 1, 1)}
"""Each set's preset, and how many draws of one and of five examples each of its labels gets."""
MOST_FILES, FEWEST_EVENTS, PAGES = 24, 30, 4


class PlainTemplates:
    """Normalised correlation of spectrograms, in dB above each bin's median, in a box's band."""

    def __init__(self, project: sl.Project) -> None:
        self.hop, self.pictures = project.snipper.grid.hop * 0.75, {}
        for name in project.recordings["recording"]:
            sound = project.sound(name)
            width, step = round(sound.sample_rate / 94), round(self.hop * sound.sample_rate)
            stft = signal.ShortTimeFFT(signal.get_window("hann", width), step, sound.sample_rate)
            levels = 10 * np.log10(stft.spectrogram(sound.samples, p0=0) + 1e-12)
            self.pictures[name] = (levels - np.median(levels, axis=1, keepdims=True)).clip(0)
            self.hertz, self.step = stft.f, stft.delta_t

    def hits(self, examples: pd.DataFrame) -> pd.DataFrame:
        length, tables = (examples["end"] - examples["start"]).median(), []
        frames = round(length / self.step)
        for name, picture in self.pictures.items():
            curves = [self._correlation(picture, row) for _, row in examples.iterrows()]
            curve = ndimage.maximum_filter1d(curves, frames // 6 + 1).mean(axis=0) + curves[0] / 100
            peaks = signal.find_peaks(curve, distance=frames)[0]
            start = peaks * self.step - length / 2
            tables.append(sl.spans.table(name, start, start + length, "", curve[peaks]))
        return pd.concat(tables).assign(label=examples["label"].iloc[0])

    def _correlation(self, picture: np.ndarray, box: pd.Series) -> np.ndarray:
        band = (self.hertz >= box.get("low", 400)) & (self.hertz <= box.get("high", 11_000))
        frames = slice(round(box["start"] / self.step), round(box["end"] / self.step))
        template, picture = self.pictures[box["recording"]][band, frames], picture[band]
        template = (template - template.mean()) / template.std() / template.size
        products = signal.oaconvolve(picture, template[:, ::-1], "same", axes=1).sum(axis=0)
        mean, square = (
            ndimage.uniform_filter1d(each.mean(axis=0), template.shape[1])
            for each in (picture, picture**2)
        )
        return products / np.sqrt((square - mean**2).clip(1e-6))


def average_precision(truth: pd.DataFrame, hits: pd.DataFrame) -> float:
    hits = hits.sort_values("score", ascending=False, kind="stable").head(8 * len(truth))
    right = is_right(hits.assign(label=truth["label"].iloc[0]), truth)
    return (right.cumsum() / np.arange(1, len(right) + 1))[right].sum() / len(truth)


def is_right(clips: pd.DataFrame, truth: pd.DataFrame) -> np.ndarray:
    return np.isin(np.arange(len(clips)), match_events(truth, clips)[:, 1])


def from_boxes(project: sl.Project, truth: pd.DataFrame, draws: tuple[int, int]) -> list[dict]:
    """The examples themselves are left out of every score."""
    plain, rng, rows = PlainTemplates(project), np.random.default_rng(0), []
    for _, events in truth.groupby("label"):
        for count in np.repeat([1, 5], draws):
            examples = events.sample(count, random_state=rng)
            rest, theirs = events.drop(examples.index), plain.hits(examples)
            if count == 1:
                ours = sl.find.similar(project, examples, min(3 * len(rest), 2000))
            else:
                ours = sl.Detector().fit(project, examples).predict(project, threshold=0.001)
            ours, theirs = (each[~centred_in(each, examples)] for each in (ours, theirs))
            row = {
                f"{count}: AP": average_precision(rest, ours),
                f"{count}: AP of plain templates": average_precision(rest, theirs),
            }
            rows.append(
                row | ({"5: F1": event_f1(rest, ours[ours["score"] >= 0.5])} if count > 1 else {})
            )
    return rows


def reviewed(
    project: sl.Project, truth: pd.DataFrame, unheard: list[Path], draws: int
) -> list[dict]:
    """From three examples, with verdicts taken from the published labels."""
    is_heard, rng, rows = (
        truth["recording"].isin(project.durations.index),
        np.random.default_rng(0),
        [],
    )
    for label, events in [*truth[is_heard].groupby("label")][::3] * draws:
        own = sl.Project(
            shutil.copytree(
                project.path, tempfile.mkdtemp(dir=project.path.parent), dirs_exist_ok=True
            )
        )
        own.annotations.add(events.sample(3, random_state=rng))
        tested, review = truth[~is_heard & (truth["label"] == label)], sl.Detector().review(own)
        before = event_f1(tested, sl.Detector().fit(own).predict(unheard))
        for _ in range(PAGES):
            clips = review.propose(12)
            review.accept(clips[is_right(clips, events)])
            review.reject(clips[~is_right(clips, events)])
        after = event_f1(tested, sl.Detector().fit(own).predict(unheard))
        rows.append({"3: F1": before, "3 and a review: F1": after})
    return rows


def learned(folder: Path, paths: list[Path], preset: str) -> sl.Project:
    project = sl.Project(folder)
    project.add(paths)
    project.learn(preset)
    return project


def main(scratch: Path) -> None:
    results = {}
    for name, (preset, *draws) in SETS.items():
        paths = sorted((DATA / name).glob("*.flac"))[:MOST_FILES]
        truth = pd.read_csv(DATA / name / "labels.csv", dtype={"label": str})
        truth = truth[truth["recording"].isin([each.name for each in paths])]
        truth = truth[truth.groupby("label")["start"].transform("size") >= FEWEST_EVENTS]
        rows = from_boxes(learned(scratch / name, paths, preset), truth, tuple(draws))
        heard = learned(scratch / f"{name}-part", sorted(set(paths) - set(paths[::3])), preset)
        rows += reviewed(heard, truth, paths[::3], -(-draws[1] // 4))
        results[name] = pd.DataFrame(rows).mean()
    print(pd.DataFrame(results).round(2).to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
