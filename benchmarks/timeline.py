"""The timeline on one long recording in a real JupyterLab: first picture, pan, zoom and sound.

It needs Chromium, the `test` extra, and 4.2 GB of temporary disk for the default 24 hours.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from pathlib import Path

import librosa
import numpy as np
from common import generated_audio, sized

import slang_lab as sl

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from browser import Lab

ZOOMS = sized(23, 2)  # Halvings from a day to 10 ms.
CLICKS = sized(20, 2)
BASELINE_SECONDS = 600


def picture_wait(lab: Lab) -> float | None:
    lab.settle()
    watch = lab.page.evaluate("stopwatch")
    return watch["drawn"] - watch["input"] if watch["drawn"] > watch["input"] else None


def measure(lab: Lab, project: sl.Project) -> dict[str, list[float]]:
    lab.run(f"import slang_lab as sl; project = sl.Project({str(project.path)!r})")
    lab.page.add_script_tag(path=Path(__file__).with_name("timeline.js"))
    times: dict[str, list[float]] = {}

    def note(name: str, milliseconds: float | None) -> None:
        if milliseconds is not None:  # A pan at the end of the tape changes nothing.
            times.setdefault(name, []).append(milliseconds)

    for name in ["first picture, with imports", *["first picture"] * 3]:
        lab.clear()
        lab.page.evaluate("code => stopwatch.firstPicture(code)", "sl.widgets.timeline(project)")
        view = lab.page.locator(".sl-view[data-ready]")
        view.wait_for()
        note(name, picture_wait(lab))

    view.focus()
    for key in [*["+", "ArrowRight", "ArrowRight"] * ZOOMS, *["-", "ArrowLeft"] * ZOOMS]:
        lab.page.keyboard.press(key)
        note("pan" if key.startswith("Arrow") else "zoom", picture_wait(lab))

    picture = view.locator(".sl-spectrogram")
    for click in range(CLICKS):
        lab.page.evaluate("heard.splice(0)")
        picture.click(position={"x": 20 + 50 * click, "y": 100})
        lab.page.wait_for_function("heard.length")
        note("click to sound", lab.page.evaluate("heard[0].at - stopwatch.input"))
        lab.page.keyboard.press("Escape")
        lab.settle()
    return times


def librosa_milliseconds(path: Path, seconds: float) -> float:
    started = time.perf_counter()
    samples, _ = librosa.load(path, sr=None, duration=seconds)
    librosa.amplitude_to_db(np.abs(librosa.stft(samples)))
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=sized(24, 0.2))
    parser.add_argument("--rate", type=int, default=24_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        audio = generated_audio(Path(name) / "audio", options.hours, rate=options.rate)
        project = sl.Project(Path(name) / "day.slang")
        project.add(audio)
        project.learn()
        starts = np.arange(0, options.hours * 3600 - 1, 10)
        project.annotations.add(sl.spans.table("00000.wav", starts, starts + 1, "call"))
        lab = Lab()
        try:
            times = measure(lab, project)
        finally:
            lab.close()
        librosa_milliseconds(audio / "00000.wav", 1)
        baseline = librosa_milliseconds(audio / "00000.wav", BASELINE_SECONDS)
    print(f"{options.hours:g} h at {options.rate:,} Hz with {len(starts):,} annotations, in ms")
    for step, each in times.items():
        median, slow = np.percentile(each, [50, 95])
        print(f"{step:28} median {median:5.0f}   p95 {slow:5.0f}   of {len(each)}")
    print(f"Baseline, librosa.load and stft of a 10-minute view, not yet drawn: {baseline:.0f}")


if __name__ == "__main__":
    main()
