import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from sounds import RATE, melody, write

import slang_lab as sl

pytest_plugins = [
    "tiny_models",  # Before those that import it.
    "birds",
    "browser",
    "demo_day",
    "desk",
    "detecting",
    "garden",
    "known_sounds",
    "label_files",
    "taught",
    "walks",
]

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recordings. Tests that need it skip without it."""
    folder = os.environ.get("SLANG_LAB_TEST_DATA")
    if not folder:
        pytest.skip("SLANG_LAB_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def card(tmp_path_factory):
    """A folder with three 20 s recordings of notes in noise. Do not change it."""
    folder = tmp_path_factory.mktemp("card")
    for seed, name in enumerate(["a.wav", "b.wav", "night/c.flac"]):
        write(folder / name, melody(20, seed=seed), RATE)
    return folder


@pytest.fixture(scope="session")
def learned(card, tmp_path_factory):
    """A learned project on `card`. Do not change it."""
    project = sl.Project(tmp_path_factory.mktemp("learned") / "card.slang")
    project.add(card)
    project.learn(size=64)
    return project
