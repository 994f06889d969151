import numpy as np
import pandas as pd
import pytest
from chirps import recording

import slang_lab as sl


@pytest.fixture(scope="session")
def bird(tmp_path_factory):
    """A folder of song in noise, and its true syllables."""
    folder, rng = tmp_path_factory.mktemp("bird"), np.random.default_rng(0)
    tables = [
        recording(folder / f"{name}.wav", ["abccd", "abccdabccd"] * 4, rng, gain=gain)
        for name, gain in [("near", 1), ("far", 0.2)]
    ]
    return folder, pd.concat(tables, ignore_index=True)


@pytest.fixture
def bird_project(bird, tmp_path):
    made = sl.Project(tmp_path / "bird.slang")
    made.add(bird[0])
    made.learn("general", size=32)
    return made


@pytest.fixture(scope="session")
def small_day(tmp_path_factory):
    """The demo, learned. Do not change it."""
    made = sl.Project(tmp_path_factory.mktemp("day") / "day.slang")
    made.add(sl.datasets.demo().audio)
    made.learn(size=32)
    return made


@pytest.fixture(scope="session")
def finch(real_data, tmp_path_factory):
    """A real bird's project, and the syllables that people labelled."""
    made = sl.Project(tmp_path_factory.mktemp("finch") / "finch.slang")
    made.add(sorted((real_data / "finch-a").glob("*.flac")))
    made.learn("birdsong", size=32)
    return made, pd.read_csv(real_data / "finch-a" / "labels.csv")
