import pytest

import slang_lab as sl


@pytest.fixture
def project(quiet_card, tmp_path):
    project = sl.Project(tmp_path / "p.slang")
    project.add(quiet_card)
    return project


@pytest.fixture
def annotations(project):
    return project.annotations
