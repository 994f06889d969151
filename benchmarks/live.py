"""Live sound: the delay to a drawn snip, the share of a core, and memory over a simulated day.

It needs Chromium and the `test` extra.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import librosa
import numpy as np
import psutil
import soundfile as sf
import soxr
from common import sized
from threadpoolctl import threadpool_limits

import slang_lab as sl

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from browser import Lab, microphone_flags

RATE, BLOCK = 48_000, 2048
WARM_UP, WATCHED = sized((8, 25), (2, 3))  # Seconds.
SETUP = """
import slang_lab as sl
pipeline = sl.live.Pipeline(sl.Project({project!r}), sl.Detector.load({model!r}))
sl.widgets.live(pipeline)
"""


def busy_pipeline(project: sl.Project, detector: sl.Detector) -> sl.live.Pipeline:
    """A detector, a count, a window on the project's snips, and an action for every event."""
    pipeline = sl.live.Pipeline(project, detector)
    pipeline.when(sl.live.Count("knock", 3, within=30))
    pipeline.when(sl.live.Window("loud", seconds=0.5, on=-25, off=-35))
    pipeline.when(None, repr)
    return pipeline


def latency(project: sl.Project, model: Path, sound: sl.audio.Sound) -> None:
    """From the last sample that a snip needs, as the page gets it, to the frame that shows it."""
    path = model.with_name("microphone.wav")
    sf.write(path, soxr.resample(sound.samples, sound.sample_rate, 44_100), 44_100)
    lab = Lab(microphone_flags(path))
    try:
        lab.page.add_script_tag(path=Path(__file__).with_name("live.js"))
        view = lab.show(SETUP.format(project=str(project.path), model=str(model)))
        view.get_by_role("button", name="Listen").click()
        lab.page.wait_for_timeout(1000 * (WARM_UP + WATCHED))
        counts, moments = np.array(lab.page.evaluate("drawn")).T
    finally:
        lab.close()
    grid, context = project.snipper.grid, project.snipper.featurizers[0].context
    frames = np.arange(grid.frame_at(WARM_UP), counts[-1])
    complete = (frames + context) * grid.hop + grid.window
    delays = 1000 * (moments[np.searchsorted(counts, frames, "right")] - complete)
    look_ahead = 1000 * (context * grid.hop + (grid.window - grid.hop) / 2)
    print(
        f"Sound to drawn snip, beyond a look-ahead of {look_ahead:.0f} ms: median "
        f"{np.median(delays):.0f} ms, p95 {np.percentile(delays, 95):.0f} ms, of {len(delays):,}"
    )


def core(project: sl.Project, detector: sl.Detector, sound: sl.audio.Sound) -> None:
    samples = soxr.resample(sound.samples, sound.sample_rate, RATE)
    blocks = np.split(samples, range(BLOCK, len(samples), BLOCK))[:-1]
    pipelines = {
        "A detector": sl.live.Pipeline(project, detector),
        "With a count, a window and an action": busy_pipeline(project, detector),
    }
    for name, pipeline in pipelines.items():
        pipeline.run(sl.live.arrays(blocks[:200], RATE))
        started = time.process_time()
        pipeline.run(sl.live.arrays(blocks, RATE))
        print(f"{name}: {(time.process_time() - started) / sound.duration:.1%} of a core")
    librosa.feature.mfcc(y=blocks[0], sr=RATE)
    started = time.process_time()
    for block in blocks:
        librosa.feature.mfcc(y=block, sr=RATE)
    share = (time.process_time() - started) / sound.duration
    print(f"Baseline, only librosa's MFCCs of the same blocks of {BLOCK:,}: {share:.1%} of a core")


def memory(project: sl.Project, detector: sl.Detector, sound: sl.audio.Sound, hours: int) -> None:
    pipeline, megabytes = busy_pipeline(project, detector), []

    def day() -> Iterator[np.ndarray]:
        for _ in range(hours):
            yield from [sound.samples] * sized(round(3600 / sound.duration), 1)
            megabytes.append(psutil.Process().memory_info().rss / 1e6)

    with threadpool_limits(1):  # Blocks of seconds wake BLAS's threads, which only slow them.
        pipeline.run(sl.live.arrays(day(), sound.sample_rate))
    print(f"Memory after each of {hours} h, in MB:", *(f"{each:.0f}" for each in megabytes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=sized(24, 1))
    options, demo = parser.parse_args(), sl.datasets.demo()
    with tempfile.TemporaryDirectory() as name:
        project, model = sl.Project(Path(name) / "demo.slang"), Path(name) / "demo.slangmodel"
        project.add(demo.audio)
        project.learn()
        events = demo.labels.query("label in ['alarm', 'dog', 'knock', 'ringtone']")
        detector = sl.Detector().fit(project, events, complete=True)
        detector.save(model)
        sound = project.sound(events["recording"].mode()[0])
        latency(project, model, sound)
        core(project, detector, sound)
        memory(project, detector, sound, options.hours)


if __name__ == "__main__":
    main()
