"""Projects of near-silent recordings at a very low rate, so that hours of them cost nothing."""

import zlib

import numpy as np
import soundfile

import slang_lab as sl

RATE = 100


def record(folder, minutes):
    """A file for each name, of so many minutes."""
    for name, length in minutes.items():
        noise = np.random.default_rng(zlib.crc32(name.encode())).normal(
            0, 0.01, round(length * 60 * RATE)
        )
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, noise, RATE)
    return folder


def surveyed(folder, minutes):
    project = sl.Project(folder / "survey.slang")
    project.add(record(folder / "cards", minutes))
    return project


def events(starts, label="owl", score=0.9):
    """Spans of a second, from the seconds at which they start in each recording."""
    names = [name for name, own in starts.items() for _ in own]
    seconds = np.concatenate([np.asarray(own, float) for own in starts.values()])
    return sl.spans.table(names, seconds, seconds + 1, label, score)
