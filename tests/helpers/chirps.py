"""Songs spelled in a few known syllables, and what found units have to do with them."""

import numpy as np
from sounds import RATE, noise, sweep, write

import slang_lab as sl
from slang_lab.spans.algebra import coinciding

SYLLABLES = {
    "a": (0.08, 2000, 4000),
    "b": (0.12, 6000, 3000),
    "c": (0.07, 5000, 5200),
    "d": (0.2, 1000, 1400),
    "k": (0.025, 3000, 3300),
    "z": (0.5, 9000, 10_000),
}


def recording(path, songs, rng, *, gain=1, rate=RATE):
    """Write the songs a second apart, over hiss and a loud hum, and give their syllables."""
    parts, rows, at = [], [], 0
    for song in songs:
        for letter, pause in zip(song, [1] + [0.06] * len(song), strict=False):
            seconds, *pitches = np.array(SYLLABLES[letter]) * rng.normal(1, 0.01, 3)
            note = sweep(seconds, *pitches, rate, rng.uniform(0.05, 0.1))
            parts += [np.zeros(round(pause * rate)), note]
            at += len(parts[-2]) + len(note)
            rows.append(((at - len(note)) / rate, at / rate, letter))
    samples = np.concatenate([*parts, np.zeros(rate)])
    hum = 0.3 * np.sin(2 * np.pi * 100 * np.arange(len(samples)) / rate)
    hiss = noise(len(samples) / rate, 0.005, rate, int(rng.integers(1000)))
    write(path, gain * (samples + hum + hiss), rate)
    return sl.spans.table(path.name, *zip(*rows, strict=True))


def meanings(found, truth):
    """The commonest true label of each type that is mostly true syllables."""
    ours, theirs = coinciding(found, truth, 0.5)
    true = truth["label"].iloc[theirs].groupby(found["label"].to_numpy()[ours])
    sizes = found["label"].value_counts()
    return {label: each.mode()[0] for label, each in true if 2 * len(each) > sizes[label]}


def agreement(found, truth):
    """The adjusted mutual information of coinciding spans, times the F1 of their pairing."""
    from sklearn.metrics import adjusted_mutual_info_score

    ours, theirs = coinciding(found, truth, 0.5)
    shared = adjusted_mutual_info_score(found["label"].iloc[ours], truth["label"].iloc[theirs])
    return shared * 2 * len(ours) / (len(found) + len(truth))
