import pytest
from events import KINDS, project_of

import slang_lab as sl


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """A project and its true spans, which are not among its annotations. Do not change it."""
    return project_of(tmp_path_factory.mktemp("events"), [(20, KINDS)] * 3)


@pytest.fixture(scope="session")
def detector(labelled):
    return sl.Detector().fit(*labelled, complete=True)


@pytest.fixture(scope="session")
def chorus(tmp_path_factory):
    """The generated chorus, learned, and its true boxes. Do not change it."""
    project, data = sl.Project(tmp_path_factory.mktemp("chorus") / "p"), sl.datasets.chorus()
    project.add(data.audio)
    project.learn()
    return project, data.labels[[*sl.spans.COLUMNS[:4], "low", "high"]]
