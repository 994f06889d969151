import numpy as np
import pytest
from clips import KINDS, clip
from sounds import write

import slang_lab as sl


def folder_of_clips(folder, each, seed):
    rng = np.random.default_rng(seed)
    for kind in KINDS:
        for take in range(each):
            write(folder / kind / f"{take}.wav", clip(kind, rng))
    return folder


@pytest.fixture(scope="session")
def taught(tmp_path_factory):
    """A project of eight clips of each kind, labelled by their folders. Do not change it."""
    folder = tmp_path_factory.mktemp("taught")
    project = sl.Project(folder / "clips.slang")
    project.add(folder_of_clips(folder / "audio", 8, seed=0))
    project.learn("general", size=32)
    project.annotations.read_folders(complete=True)
    return project


@pytest.fixture(scope="session")
def new_clips(tmp_path_factory):
    return folder_of_clips(tmp_path_factory.mktemp("new"), 3, seed=1)


@pytest.fixture(scope="session")
def classifier(taught):
    return sl.Classifier().fit(taught)
