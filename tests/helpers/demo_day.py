import pytest

import slang_lab as sl


@pytest.fixture(scope="session")
def day(tmp_path_factory):
    """The demo, learned, with its places and events as annotations. Do not change it."""
    project = sl.Project(tmp_path_factory.mktemp("day") / "day.slang")
    project.add(sl.datasets.demo().audio)
    project.learn()
    project.annotations.add(sl.datasets.demo().labels.query("kind in ('place', 'event')"))
    return project


@pytest.fixture(scope="session")
def truth():
    return sl.datasets.demo().labels
