"""Mining, topics and the oracle on two sizes of input, each beside a baseline."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import generated_audio, median_seconds, sized

import slang_lab as sl


def song(project: sl.Project) -> pd.DataFrame:
    """The demo's songs in random order, one every ten seconds, as spans of syllables."""
    syllables = sl.datasets.demo().labels.query("kind == 'syllable'")
    songs = [rows for _, rows in syllables.groupby((syllables.start.diff().abs() > 1).cumsum())]
    name, duration = project.recordings.iloc[0][["recording", "duration"]]
    picked = [
        songs[at] for at in np.random.default_rng(0).integers(len(songs), size=int(duration // 10))
    ]
    shift = np.concatenate([[10 * at - x.start.iloc[0]] * len(x) for at, x in enumerate(picked)])
    rows = pd.concat(picked)
    return sl.spans.table(name, rows.start + shift, rows.end + shift, rows.label).reset_index(
        drop=True
    )


def mining(project: sl.Project) -> dict[str, float]:
    spans, duration = song(project), project.recordings.duration.sum()
    early = sl.spans.table(spans.recording[0], 0, duration / 4)
    steps = {
        "patterns (the baseline)": lambda: sl.find.patterns(project),
        "gapped patterns": lambda: sl.find.patterns(project, gaps=1),
        "sets": lambda: sl.find.sets(project),
        "contrasts": lambda: sl.find.contrasts(project, early),
        "topics": lambda: sl.find.topics(project),
        "patterns of spans": lambda: sl.find.patterns(project, of=spans),
        "gapped patterns of spans": lambda: sl.find.patterns(project, of=spans, gaps=1),
        "sets of spans": lambda: sl.find.sets(project, of=spans),
        "contrasts of spans": lambda: sl.find.contrasts(project, early, of=spans),
    }
    return {name: median_seconds(step, rounds=1) for name, step in steps.items()}


def listening(project: sl.Project, minutes: float) -> dict[str, float]:
    import librosa

    name, oracle = project.recordings.recording[0], sl.Oracle()
    query = project.sound(name, 20, 25)
    steps = {
        "oracle: fit": lambda: oracle.fit(project, within=sl.spans.table(name, 0, 60 * minutes)),
        "oracle: repeats": oracle.repeats,
        "oracle: find 5 s": lambda: oracle.find(query),
        "oracle: rebuild 5 s": lambda: oracle.rebuild(query),
        "oracle: arcs": lambda: sl.plot.arcs(oracle),
        "oracle: similarity": lambda: sl.plot.similarity(oracle),
    }

    def recurrence() -> None:
        sound = project.sound(name, 0, 60 * minutes)
        mfcc = librosa.feature.mfcc(y=sound.samples, sr=sound.sample_rate)
        librosa.segment.recurrence_matrix(mfcc, k=10, sparse=True)

    if minutes <= 6:  # It is quadratic.
        steps["librosa's recurrence matrix (the baseline)"] = recurrence
    return {name: median_seconds(step, rounds=1) for name, step in steps.items()}


def main() -> None:
    mined, heard = {}, {}
    sizes = (0.05, 0.5), *sized([(2.4, 6), (24, 60)], [(0.06, 1)])
    for hours, minutes in sizes:  # The first only warms up.
        with tempfile.TemporaryDirectory() as scratch:
            project = sl.Project(Path(scratch) / "p")
            project.add(generated_audio(Path(scratch) / "audio", hours, rate=24_000))
            project.learn()
            mined[f"{hours} h"], heard[f"{minutes} min"] = (
                mining(project),
                listening(project, minutes),
            )
    for seconds in mined, heard:
        print(
            pd.DataFrame(seconds)
            .iloc[:, 1:]
            .round(2)
            .rename_axis(columns="seconds")
            .to_string(na_rep="-")
        )


if __name__ == "__main__":
    main()
