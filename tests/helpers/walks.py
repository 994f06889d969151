import shutil

import pytest
from places import WALK, walk
from sounds import write

import slang_lab as sl


@pytest.fixture(scope="session")
def walked(tmp_path_factory):
    """A learned project on `WALK`. Do not change it."""
    folder = tmp_path_factory.mktemp("walk")
    for seed, (name, visits) in enumerate(WALK.items()):
        write(folder / "audio" / name, walk(visits, seed), 8000)
    project = sl.Project(folder / "walk.slang")
    project.add(folder / "audio")
    project.learn(size=64)
    return project


@pytest.fixture
def walk_project(walked, tmp_path):
    """A copy of `walked` to write in."""
    return sl.Project(shutil.copytree(walked.path, tmp_path / "copy.slang"))
