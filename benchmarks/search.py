"""A query over a day of audio, beside librosa's subsequence DTW on the same audio.

python benchmarks/search.py [HOURS]     24 by default, which needs 4.2 GB of temporary space
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import librosa
import numpy as np
import soundfile as sf
from common import generated_audio, median_seconds, sized

import slang_lab as sl

RATE, FILES, QUERY_START, QUERY_SECONDS = 24_000, sized(96, 2), 10.0, 2.0
FIRST_QUERY = """
import sys, time, slang_lab as sl
project, search = sl.Project(sys.argv[1]), sl.find.similar
for _ in range(2):
    started = time.perf_counter()
    search(project, sys.argv[2], sense=sys.argv[3])
    print(time.perf_counter() - started)
"""


def mfcc(path: Path) -> np.ndarray:
    samples, _ = librosa.load(path, sr=None)
    return librosa.feature.mfcc(y=samples, sr=RATE, n_fft=1024, hop_length=512, n_mels=64)[1:]


def librosa_seconds(audio: Path, query: Path) -> tuple[float, float]:
    """The time for the features, which is paid once, and for one query's alignments."""
    wanted, features, aligning = mfcc(query), 0.0, 0.0
    align = partial(librosa.sequence.dtw, subseq=True, backtrack=False)
    align(wanted, wanted)
    for path in sorted(audio.iterdir()):
        started = time.perf_counter()
        frames = mfcc(path)
        middle = time.perf_counter()
        align(wanted, frames)[-1].argmin()
        features, aligning = features + middle - started, aligning + time.perf_counter() - middle
    return features, aligning


def main(hours: float, scratch: Path) -> None:
    audio = generated_audio(scratch / "audio", hours, files=FILES, rate=RATE)
    project, query = sl.Project(scratch / "day.slang"), scratch / "query.wav"
    project.add(audio)
    learning = median_seconds(lambda: project.learn("general"), 1)
    name = project.recordings["recording"][0]
    sf.write(query, project.sound(name, QUERY_START, QUERY_START + QUERY_SECONDS).samples, RATE)
    features, aligning = librosa_seconds(audio, query)
    print(
        f"{hours:g} h in {FILES} files. Once: snips {learning:.1f} s, librosa MFCC {features:.1f} s"
    )
    print(f"librosa subsequence DTW, {QUERY_SECONDS:g} s query: {aligning:.2f} s")

    for sense in ("kind", "sequence"):
        search = partial(sl.find.similar, project, sense=sense)
        best = search(query).iloc[0]
        later = median_seconds(partial(search, query), 5)
        command = [sys.executable, "-c", FIRST_QUERY, project.path, query, sense]
        first, second = map(float, subprocess.check_output(command).split())
        print(
            f"{sense}, {QUERY_SECONDS:g} s file: {later:.3f} s ({aligning / later:.0f}x librosa); "
            f"in a new process {first:.3f} s, then {second:.3f} s; best score {best['score']:.2f}"
        )
        for seconds in (0.1, 10, 60):
            span = (name, QUERY_START, QUERY_START + seconds)
            print(f"{sense}, {seconds:g} s span: {median_seconds(partial(search, span)):.3f} s")

    pattern = project.snips(name, QUERY_START, QUERY_START + 0.2).text()
    for title, options in {
        "typed pattern": {"pattern": f"{pattern} *2 {pattern}"},
        "loud and tonal": {"loud": True, "tonal": True},
    }.items():
        print(f"{title}: {median_seconds(partial(sl.find.where, project, **options)):.3f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(float(sys.argv[1]) if len(sys.argv) > 1 else sized(24, 0.1), Path(folder))
