"""Generated talk at a known place."""

import numpy as np
from sounds import RATE, noise

from slang_lab.datasets.synthesis import signals, speech

assert signals.RATE == RATE
_rng = np.random.default_rng(1)
_TURNS = np.concatenate([speech.utterance(_rng, voice) for voice in speech.VOICES.values()])
TALK = 4.5


def talk(seconds, *starts, hiss=0.003):
    """Noise, with `TALK` seconds of talk from each of `starts`."""
    track = noise(seconds, hiss)
    for start in starts:
        signals.add(track, start, 0.05 * signals.at_level(_TURNS[: round(TALK * RATE)]))
    return track


def covered(truth, found):
    """The share of the time in `truth` that `found` covers."""
    times = np.arange(0.005, truth["end"].max(), 0.01)[:, None]

    def inside(spans, name):
        rows = spans[spans["recording"] == name]
        return ((times >= rows["start"].to_numpy()) & (times < rows["end"].to_numpy())).any(axis=1)

    names = truth["recording"].unique()
    return np.concatenate([inside(found, name)[inside(truth, name)] for name in names]).mean()
