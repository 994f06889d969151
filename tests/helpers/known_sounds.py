import pytest
from events import KINDS, project_of

import slang_lab as sl


@pytest.fixture(scope="session")
def known_sounds(tmp_path_factory):
    """A learned project, and a detector of its rises and warbles. Do not change them."""
    project, spans = project_of(tmp_path_factory.mktemp("live"), [(24, KINDS)])
    return project, sl.Detector().fit(project, spans, complete=True)
