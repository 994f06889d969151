"""Events, patterns and measurements on a day of audio, or on the number of hours that you give.

Set SLANG_LAB_AUDIO to a folder to make the day from your own sound. It takes 4 GB of disk.
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

from common import generated_audio, median_seconds, sized

import slang_lab as sl

MEASURED = 10_000


def timings(folder: Path, hours: float) -> list[str]:
    project = sl.Project(folder / "p")
    project.add(generated_audio(folder / "audio", hours, files=24, rate=24_000))
    steps = {
        "learn (the baseline)": lambda: project.learn("general"),
        "events": lambda: sl.find.events(project),
        "patterns": lambda: sl.find.patterns(project),
        f"measure {MEASURED:,} events": lambda: sl.measure(
            project, sl.find.events(project).head(MEASURED)
        ),
    }
    lines = []
    for name, work in steps.items():
        started, seconds = time.process_time(), median_seconds(work, rounds=1)
        lines.append(f"{name}: {seconds:.1f} s ({time.process_time() - started:.1f} s of CPU)")
    events, patterns = sl.find.events(project), sl.find.patterns(project)
    return [f"{hours:g} h: {len(events):,} events, {patterns['label'].nunique()} patterns", *lines]


if __name__ == "__main__":
    asked = float(sys.argv[1]) if sys.argv[1:] else 24
    for hours in sized((0.1, asked), (0.1,)):  # The first only warms up.
        with tempfile.TemporaryDirectory() as scratch:
            lines = timings(Path(scratch), hours)
    print(*lines, sep="\n")
