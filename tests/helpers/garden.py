import numpy as np
import pytest
from planted import KINDS, SLOT, sound
from sounds import RATE, noise, write

import slang_lab as sl


@pytest.fixture(scope="session")
def garden(tmp_path_factory):
    """A project with a sound every 3 s, and its true spans. Do not change it."""
    folder, rows = tmp_path_factory.mktemp("garden"), []
    for seed, name in enumerate(["20240501_045945.wav", "20240501_235945.wav", "=undated.wav"]):
        rng, samples = np.random.default_rng(seed), noise(SLOT * 2 * len(KINDS), seed=seed)
        for slot, kind in enumerate(rng.permutation(2 * KINDS)):
            event = sound(kind, tempo=rng.uniform(0.8, 1.25), seed=slot) * rng.uniform(0.6, 1)
            start = round((SLOT * slot + rng.uniform(0.6, 1.1)) * RATE)
            samples[start : start + len(event)] += event
            rows.append((name, start / RATE, (start + len(event)) / RATE, kind))
        write(folder / "audio" / name, samples)
    project, truth = sl.Project(folder / "garden.slang"), sl.spans.table(*zip(*rows, strict=True))
    project.add(folder / "audio")
    project.learn("general", size=48)
    project.annotations.add(truth)
    return project, truth
