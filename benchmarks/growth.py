"""How each step's time grows with the audio, from Python and from the command.

    python benchmarks/growth.py [HOURS ...]

Each size is the baseline of the next: ten times the audio should take ten times as long. Audio
is 8 kHz WAV, in files of up to a day, so that 240 hours need 14 GB. The last input is many clips.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from common import generated_audio, median_seconds
from snipping import measure

import slang_lab as sl

RATE, CLIPS, FIRST = 8000, 10_000, "00000.wav"
DECODING = ("units", "speech", "music", "Detector.predict")
MOST_DECODED_HOURS = 24


def command(*arguments: object) -> None:
    words = [sys.executable, "-m", "slang_lab.cli", *map(str, arguments)]
    subprocess.run(words, check=True, capture_output=True)


def steps(project: sl.Project, detector: sl.Detector) -> dict[str, Callable[[], object]]:
    query = {"recording": FIRST, "start": 0, "end": 1}
    there = ("--project", project.path)
    finders = ("patterns", "topics", "anomalies", "scenes", "units", "speech", "music")
    return {
        "reopen, and list the recordings": lambda: sl.Project(project.path).recordings,
        "reopen, and print a recording": lambda: str(sl.Project(project.path).snips(FIRST)),
        "network": project.network,
        "similar": partial(sl.find.similar, project, query),
        "where": partial(sl.find.where, project, "k3 ? m"),
        **{name: partial(getattr(sl.find, name), project) for name in finders},
        "Detector.predict": partial(detector.predict, project),
        **{
            f"open the {name} widget": lambda name=name: getattr(sl.widgets, name)(project).close()
            for name in ("timeline", "network", "diary")
        },
        "command: find similar": partial(command, "find", "similar", FIRST, "--end", 1, *there),
        "command: find scenes": partial(command, "find", "scenes", *there),
    }


def timings(hours: float, files: int, detector: sl.Detector) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        audio = generated_audio(Path(scratch, "audio"), hours, files=files, rate=RATE)
        warm_up = generated_audio(Path(scratch, "warm-up"), 0.01, rate=RATE)
        seconds, megabytes = measure("product", audio, warm_up)
        times = {"add and learn": seconds, "add and learn, peak MB": megabytes}
        folder = Path(scratch, "p")
        analyze = partial(command, "analyze", audio, "--project", folder, "--preset", "general")
        times["command: analyze"] = median_seconds(analyze, rounds=1)
        times["command: analyze again"] = median_seconds(analyze, rounds=1)
        for name, step in steps(sl.Project(folder), detector).items():
            if hours <= MOST_DECODED_HOURS or name not in DECODING:
                times[name] = median_seconds(step, rounds=1)
        return times


def knock_detector() -> sl.Detector:
    with tempfile.TemporaryDirectory() as scratch:
        project, demo = sl.Project(Path(scratch, "p")), sl.datasets.demo()
        project.add(demo.audio)
        project.learn(sl.features.Grid("narrow", 2048 / 48_000, 1024 / 48_000, 30, RATE / 2, 64))
        return sl.Detector("knock").fit(project, demo.labels, complete=True)


def main(sizes: list[float]) -> None:
    importing = partial(subprocess.run, [sys.executable, "-c", "import slang_lab"], check=True)
    print(f"import slang_lab: {median_seconds(importing):.2f} s")
    print(f"slang-lab --help: {median_seconds(partial(command, '--help')):.2f} s")
    detector = knock_detector()
    timings(0.05, 1, detector)  # Only warms up.
    table = {f"{hours:g} h": timings(hours, max(round(hours / 24), 1), detector) for hours in sizes}
    table[f"{CLIPS:,} clips of 1 s"] = timings(CLIPS / 3600, CLIPS, detector)
    print(pd.DataFrame(table).round(2).to_string(na_rep=""))


if __name__ == "__main__":
    main([float(each) for each in sys.argv[1:]] or [2.4, 24])
