"""Made-up places: noise of a known colour, at a drifting level, with passing events."""

import numpy as np
from scipy.signal import lfilter
from sounds import noise, sweep

RATE = 8000
COLOURS = {"road": [1, -0.9], "rain": [1, 0.6], "fan": [1, -0.7, 0.6]}
WALK = {  # The first two are consecutive, and run past midnight into a Monday.
    "20240519_235800.wav": [("road", 50), ("rain", 40)],
    "20240519_235930.wav": [("rain", 45), ("fan", 45)],
    "20240520_090000.wav": [("fan", 30), ("road", 60)],
    "memo.wav": [("rain", 30)],
}


def walk(visits, seed=0):
    """Events keep away from the changes of place, which they would hide."""
    rng, parts = np.random.default_rng(seed), []
    for place, seconds in visits:
        part = lfilter([1], COLOURS[place], noise(seconds, rate=RATE, seed=rng.integers(1 << 30)))
        part *= 0.01 / part.std() * 10 ** np.linspace(*rng.uniform(-0.3, 0.3, 2), len(part))
        for _ in range(seconds // 15):
            event = sweep(rng.uniform(1, 4), *rng.uniform(300, 3000, 2), RATE, 0.1)
            at = rng.integers(4 * RATE, len(part) - len(event) - 4 * RATE)
            part[at : at + len(event)] += event
        parts.append(part)
    return np.concatenate(parts)
