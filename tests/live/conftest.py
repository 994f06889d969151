import pytest


@pytest.fixture
def detector(known_sounds):
    return known_sounds[1]


@pytest.fixture
def project(known_sounds):
    return known_sounds[0]
