"""Time music and speakers on two hours of audio, and their stored cues on a day of talk.

The baseline is librosa loading the same files and taking only their MFCCs.
"""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path

import librosa
import numpy as np
from common import generated_audio, median_seconds, sized

import slang_lab as sl
from slang_lab.algorithms.speakers import diarization
from slang_lab.algorithms.speakers.cepstra import CEPSTRA, PER_SECOND
from slang_lab.algorithms.speakers.roster import Roster

HOURS = sized(2, 0.05)


def baseline(folder: Path) -> None:
    for path in folder.iterdir():
        librosa.feature.mfcc(y=librosa.load(path)[0])


def talk(voiced: np.ndarray, hours: float) -> None:
    """Label talk that never stops, with half of its frames voiced."""
    rows = np.resize(voiced, round(hours * 1800 * PER_SECOND))
    rows["frame"] = 2 * np.arange(len(rows))
    starts, none = np.arange(0, hours * 3600, 5), sl.spans.table()
    speech = sl.spans.table("talk", starts, starts + 4.9)
    list(diarization.turns("talk", rows, Roster({}, ()), speech, none, none))


def main(scratch: Path) -> None:
    def report(name: str, seconds: float, hours: float = HOURS) -> None:
        print(f"{name:<44}{seconds:7.2f} s {hours * 3600 / seconds:9,.0f}x real time")

    short = generated_audio(scratch / "short", 0.05)
    folder = generated_audio(scratch / "audio", HOURS, files=8)
    for audio in short, folder:  # The first compiles.
        project = sl.Project(audio.with_suffix(".slang"))
        project.add(audio)
        times = {"librosa: load and mfcc": median_seconds(partial(baseline, audio), 1)}
        for finder in sl.find.music, sl.find.speakers:
            for state in "from audio", "stored":
                times[f"{finder.__name__}, {state}"] = median_seconds(partial(finder, project), 1)
    for name, seconds in times.items():
        report(name, seconds)
    voiced = np.concatenate([rows for _, rows in project.measured(CEPSTRA)])
    for hours in sized((3, 24), (0.1,)):
        seconds = median_seconds(partial(talk, voiced, hours), 1)
        report(f"speakers, stored, {hours} h of unbroken talk", seconds, hours)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
