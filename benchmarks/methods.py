"""Every method's accuracy and CPU time on one thread, and the transcriber's error rates.

python benchmarks/methods.py [DATA]

Without DATA it uses the generated demo. DATA holds esc10 and digits (clips.csv: recording, label,
fold) and finch-b (labels.csv), and takes about five minutes. The baseline is the row "snips".
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from pathlib import Path

# Libraries read these when they load.
os.environ |= dict.fromkeys(("LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
os.environ |= {"XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false", "JAX_PLATFORMS": "cpu"}

import numpy as np
import pandas as pd
import soundfile as sf

import slang_lab as sl
from slang_lab.models._transcriber import Transcriber

WORDS_IN_A_STRING = 6


def learned(audio: Path, preset: str, scratch: Path) -> sl.Project:
    project = sl.Project(scratch / f"{audio.name}-{preset}.slang")
    project.add(audio)
    project.learn(preset)
    return project


def joined(folder: Path, out: Path, longest_pause: float) -> pd.DataFrame:
    """Each speaker's clips in random strings, with random pauses of faint noise, some empty."""
    rng, rows = np.random.default_rng(0), []
    out.mkdir()
    for speaker, clips in pd.read_csv(folder / "clips.csv", dtype=str).groupby("fold"):
        shuffled = clips.sample(frac=1, random_state=rng)
        for number, string in shuffled.groupby(np.arange(len(clips)) // WORDS_IN_A_STRING):
            name, sound = f"{speaker}-{number}.wav", np.empty(0)
            for clip in string.itertuples():
                word, rate = sf.read(folder / clip.recording)
                pause = round(max(rng.uniform(-0.5, 1), 0) * longest_pause * rate)
                sound = np.r_[sound, rng.normal(0, 0.003 * word.std(), pause), word]
                times = (len(sound) - len(word)) / rate, len(sound) / rate
                rows.append((name, *times, clip.label, speaker))
            sf.write(out / name, sound, rate)
    return pd.DataFrame(rows, columns=["recording", "start", "end", "label", "fold"])


def transcribed(title: str, project: sl.Project, words: pd.DataFrame, **folds: object) -> None:
    rows = {
        order: Transcriber(order=order).cross_validate(project, words, complete=True, **folds)
        for order in (1, 2, 3)
    }
    table = pd.DataFrame({order: each.iloc[-1] for order, each in rows.items()}).T
    print(f"\n{title}\n{table.rename_axis('order').round(4).to_string()}")
    transcriber = Transcriber().fit(project, words, complete=True)
    started = time.process_time()
    transcriber.predict(project)
    pace = project.recordings["duration"].sum() / (time.process_time() - started)
    print(f"It transcribes at {pace:,.0f} times real time.")


def compared(title: str, project: sl.Project, clips: pd.DataFrame, **folds: object) -> None:
    print(f"\n{title}\n{sl.compare(project, clips, **folds).round(3).to_string()}")


def by_fold(rows: pd.DataFrame) -> dict[str, object]:
    groups = dict(zip(rows["recording"], rows["fold"], strict=True))
    return {"groups": groups, "folds": rows["fold"].nunique()}


def on_real_data(data: Path, scratch: Path) -> None:
    for name, preset in (("esc10", "general"), ("digits", "speech")):
        project = learned(data / name, preset, scratch)
        clips = pd.read_csv(data / name / "clips.csv", dtype=str).merge(project.recordings)
        spans = sl.spans.table(clips.recording, 0 * clips.duration, clips.duration, clips.label)
        compared(name, project, spans, **by_fold(clips))
    for pause in (0.2, 4.0):
        title = f"digits with pauses up to {pause:g} s"
        words = joined(data / "digits", scratch / title, pause)
        project = learned(scratch / title, "speech", scratch)
        transcribed(f"{title}, unseen speaker", project, words, **by_fold(words))
        transcribed(f"{title}, known speakers", project, words)
    syllables = pd.read_csv(data / "finch-b" / "labels.csv", dtype={"label": str})
    transcribed("finch-b", learned(data / "finch-b", "birdsong", scratch), syllables)


def on_the_demo(scratch: Path) -> None:
    day = sl.datasets.demo()
    events, syllables = (day.labels[day.labels["kind"] == kind] for kind in ("event", "syllable"))
    compared("demo events", learned(day.audio, "general", scratch), events, folds=3)
    transcribed("demo syllables", learned(day.audio, "birdsong", scratch), syllables, folds=2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:]:
            on_real_data(Path(sys.argv[1]), Path(folder))
        else:
            on_the_demo(Path(folder))
