"""How well speech is found, withheld and enhanced, in the demo and in real recordings.

    python benchmarks/speech_accuracy.py [DATA]

DATA holds the folders meetings (with labels.csv), ambience, digits, esc10 (a folder per class),
chorus, music, finch-a, finch-b and forest-day.
"""

from __future__ import annotations

import sys
import tempfile
import warnings
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import soxr
from people_accuracy import RATE, loaded, project_of, seconds, shared, sounds
from scipy import signal

import slang_lab as sl
from slang_lab.algorithms.speech.activity import suspected, traces
from slang_lab.audio.playback import band_passed

PLACES = ["rain", "waves", "boat", "birds", "fireplace", "wind", "train"]
LEAD_SECONDS = 15
BOX, STEP, AUDIBLE = (2_000, 8_000), RATE // 2, 10**-0.5

Sounds = dict[str, np.ndarray]


def report(title: str, project: sl.Project, truth: pd.DataFrame | None = None) -> None:
    """The shares of speech, and of all other time, that each method flags."""
    talk = 0 if truth is None else seconds(truth)
    rest = project.recordings["duration"].sum() - talk
    print(f"{title:30}", end="")
    for name, found in (("found", sl.find.speech(project)), ("screen", sl.privacy.screen(project))):
        hit = shared(found, truth) if talk else 0
        speech = f"{hit / talk:6.1%}" if talk else "     -"
        other = f"{(seconds(found) - hit) / rest:6.1%}" if rest > 1 else "     -"
        print(f"   {name}: speech {speech}, other {other}", end="")
    print(flush=True)


def report_box(title: str, mixes: Sounds, talks: Sounds, truth: pd.DataFrame) -> None:
    """The share of speech that is played only since it is boxed, and is audible in that box."""
    flags = []
    for name, mix in mixes.items():
        talk = np.pad(talks[name], LEAD_SECONDS * RATE)
        voice, noise = (
            (band_passed(each, RATE, BOX)[: len(mix) // STEP * STEP].reshape(-1, STEP) ** 2).sum(1)
            for each in (talk, mix - talk)
        )
        times = (np.arange(len(voice))[:, None] + 0.5) * STEP / RATE
        spans = [truth.loc[truth["recording"] == name, ["start", "end"]].to_numpy() + LEAD_SECONDS]
        spans += [suspected(traces(mix, RATE, band), len(mix) / RATE) for band in (None, BOX)]
        said, whole, boxed = (((it[:, 0] < times) & (times < it[:, 1])).any(1) for it in spans)
        flags += np.c_[whole & ~boxed, whole & ~boxed & (voice > AUDIBLE * noise)][said].tolist()
    played, audible = np.mean(flags, axis=0)
    print(f"{title:30}   in a high box: played {played:6.1%}, and audible {audible:6.1%}")


def mixed(
    talks: Sounds, truth: pd.DataFrame, beds: list[np.ndarray], decibels: float, lead: int
) -> Sounds:
    """Each talk `decibels` above a background, which also sounds `lead` seconds either side."""
    rng, mixes = np.random.default_rng(7), {}
    for (name, talk), bed in zip(talks.items(), cycle(beds)):
        rows = truth[truth["recording"] == name].itertuples()
        spoken = np.concatenate([talk[int(r.start * RATE) : int(r.end * RATE)] for r in rows])
        track = np.pad(talk, lead * RATE)
        noise = np.resize(np.roll(bed, rng.integers(len(bed))), len(track))
        mixes[name] = track + noise * (spoken.std() / noise.std() / 10 ** (decibels / 20))
    return mixes


def later(truth: pd.DataFrame, lead: int) -> pd.DataFrame:
    return truth.assign(start=truth["start"] + lead, end=truth["end"] + lead)


def cut(talks: Sounds, truth: pd.DataFrame, length: int) -> tuple[Sounds, pd.DataFrame]:
    """The talks as clips of `length` seconds, and the truth in those."""
    clips, said = {}, []
    for name, talk in talks.items():
        own = truth[truth["recording"] == name]
        for start in range(0, len(talk) // RATE, length):
            clips[f"{start} {name}"] = talk[start * RATE : (start + length) * RATE]
            times = (own[["start", "end"]] - start).clip(0, length)
            said.append(own.assign(recording=f"{start} {name}", **times).query("end > start"))
    return clips, pd.concat(said)


def high_passed(talk: np.ndarray, hertz: int) -> np.ndarray:
    """Through a filter of 48 dB an octave, onto hiss that is 30 dB lower."""
    thin = signal.sosfilt(signal.butter(8, hertz, "high", fs=RATE, output="sos"), talk)
    return thin + np.random.default_rng(7).normal(0, thin.std() / 10**1.5, len(thin))


def signal_to_distortion(clean: np.ndarray, heard: np.ndarray) -> float:
    """In decibels, whatever the scale of `heard`."""
    target = clean * (clean @ heard) / (clean @ clean)
    return 20 * np.log10(target.std() / (heard - target).std())


def meetings(scratch: Path, data: Path, beds: list[np.ndarray]) -> None:
    truth = pd.read_csv(data / "meetings/labels.csv")
    talks = {name: loaded(data / "meetings" / name) for name in truth["recording"].unique()}
    report("meetings", project_of(scratch, data / "meetings"), truth)
    for decibels in (5, 0, -5):
        mixes = mixed(talks, truth, beds, decibels, LEAD_SECONDS)
        report(f"meetings at {decibels} dB", project_of(scratch, mixes), later(truth, LEAD_SECONDS))
        report_box(f"meetings at {decibels} dB", mixes, talks, truth)
    bands = sounds(data / "music")
    for decibels in (15, 5):
        mixes = mixed(talks, truth, bands, decibels, LEAD_SECONDS)
        project = project_of(scratch, mixes)
        report(f"meetings {decibels} dB over bands", project, later(truth, LEAD_SECONDS))
    song = [np.concatenate(sounds(data / "finch-b"))]
    for decibels in (0, -20):
        project = project_of(scratch, mixed(talks, truth, song, decibels, LEAD_SECONDS))
        report(f"meetings at {decibels} dB in song", project, later(truth, LEAD_SECONDS))
    noisy = mixed(talks, truth, beds, 5, 0)
    for length in (10, 1):
        clips, said = cut(noisy, truth, length)
        report(f"at 5 dB, in clips of {length} s", project_of(scratch, clips), said)
    for hertz in (500, 1000, 2000):
        thin = {name: high_passed(talk, hertz) for name, talk in talks.items()}
        report(f"high-passed at {hertz} Hz", project_of(scratch, thin), truth)
    gains = [
        signal_to_distortion(talks[name], sl.enhance(sl.audio.Sound(each, RATE)).samples)
        - signal_to_distortion(talks[name], each)
        for name, each in mixed(talks, truth, beds, 0, 0).items()
    ]
    print(f"enhanced at 0 dB: median {np.median(gains):+.1f} dB,", np.sort(gains).round(1))


def digits(scratch: Path, data: Path, beds: list[np.ndarray]) -> None:
    words = {str(number): each for number, each in enumerate(sounds(data / "digits")[::3])}
    truth = sl.spans.table(
        list(words), np.zeros(len(words)), [len(each) / RATE for each in words.values()]
    )
    report("digits, as clips", project_of(scratch, words), truth)
    for decibels in (20, 5, 0):
        mixes = mixed(words, truth, beds, decibels, 4)
        report(f"a lone digit at {decibels} dB", project_of(scratch, mixes), later(truth, 4))
    shrill = {name: np.diff(soxr.resample(each, 2, 1)) for name, each in words.items()}
    halved = truth.assign(end=truth["end"] / 2)
    mixes = mixed(shrill, halved, beds, 20, 4)
    report("a shrill digit at 20 dB", project_of(scratch, mixes), later(halved, 4))


def main() -> None:
    warnings.simplefilter("ignore", sl.SlangWarning)
    with tempfile.TemporaryDirectory() as folder:
        scratch, demo = Path(folder), sl.datasets.demo()
        report("demo", project_of(scratch, demo.audio), demo.labels.query("label == 'speech'"))
        for data in map(Path, sys.argv[1:]):
            beds = [loaded(data / "ambience" / f"{place}.ogg") for place in PLACES]
            meetings(scratch, data, beds)
            digits(scratch, data, beds)
            report("the backgrounds", project_of(scratch, dict(zip(PLACES, beds, strict=True))))
            others = [
                data / name for name in ("finch-a", "finch-b", "forest-day", "chorus", "music")
            ]
            for each in [*others, *sorted(data.glob("esc10/*/"))]:
                report(each.name, project_of(scratch, each))


if __name__ == "__main__":
    main()
