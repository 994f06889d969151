import pytest

import slang_lab as sl


@pytest.fixture(scope="package")
def day(tmp_path_factory):
    """The demo as a learned project, with its places and events as annotations."""
    project = sl.Project(tmp_path_factory.mktemp("day") / "day.slang")
    project.add(sl.datasets.demo().audio)
    project.learn()
    project.annotations.add(sl.datasets.demo().labels.query("kind in ('place', 'event')"))
    return project


@pytest.fixture(scope="package")
def truth():
    return sl.datasets.demo().labels
