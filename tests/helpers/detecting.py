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
