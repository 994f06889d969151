"""Seeded clips of known kinds. Two of them differ only in the order of their notes."""

from sounds import RATE, noise, sweep

NOTES = {"high-low": (3000, 700), "low-high": (700, 3000), "whistle": (6000, 6000)}
KINDS = tuple(NOTES)


def clip(kind, rng):
    """Two notes, too far apart for any snip to hear both."""
    samples = noise(2.4, seed=rng.integers(1 << 30))
    for start, pitch in zip((0.5, 1.6), NOTES[kind], strict=True):
        note = sweep(0.3, *pitch * rng.uniform(0.95, 1.05, 2), level=rng.uniform(0.2, 0.3))
        at = round((start + rng.uniform(-0.05, 0.05)) * RATE)
        samples[at : at + len(note)] += note
    return samples


def folders(found):
    return [name.split("/")[0] for name in found.recording]
