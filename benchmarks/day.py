"""Each step of the main job on a tenth of a day and on a whole day, to show how it scales."""

from __future__ import annotations

import tempfile
from pathlib import Path

from common import generated_audio, median_seconds

import slang_lab as sl


def steps(folder: Path, hours: float) -> dict[str, float]:
    project = sl.Project(folder / "p")
    project.add(generated_audio(folder / "audio", hours, rate=24_000))
    report = folder / "report.html"
    seconds = {
        "learn": median_seconds(project.learn, rounds=1),
        "open, and print a recording": median_seconds(
            lambda: str(sl.Project(project.path).snips("00000.wav"))
        ),
        "network": median_seconds(project.network),
        "patterns": median_seconds(lambda: sl.find.patterns(project), rounds=1),
        "report": median_seconds(lambda: sl.report(project, report), rounds=1),
        "units": median_seconds(lambda: sl.find.units(project), rounds=1),
        "report, with the stored units": median_seconds(lambda: sl.report(project, report), 1),
    }
    print(f"The report on {hours:g} h takes {report.stat().st_size / 1e6:.1f} MB.")
    return seconds


def main() -> None:
    results = []
    for hours in (0.05, 2.4, 24):  # The first only warms up.
        with tempfile.TemporaryDirectory() as scratch:
            results.append(steps(Path(scratch), hours))
    for name in results[0]:
        print(f"{name}: {results[1][name]:.2f} s for 2.4 h, {results[2][name]:.2f} s for 24 h")


if __name__ == "__main__":
    main()
