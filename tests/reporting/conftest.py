"""A project with everything that a page could leak or trip over."""

import numpy as np
import pytest
from pages import (
    HOSTILE,
    SONGS,
    TALKING,
    TALKS_AT,
    USER,
)
from sounds import RATE, noise, write
from talk import talk

import slang_lab as sl


@pytest.fixture(scope="module", autouse=True)
def _user():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOGNAME", USER)
        yield


def song(rng):
    """Whistles far above any voice: a tune of three, again and again, between others."""
    parts, times = [], np.arange(RATE // 6) / RATE
    for _ in range(24):
        for pitch in (3000, 5000, 4000, *rng.uniform(2500, 7000, 3)):
            parts += [0.2 * np.hanning(len(times)) * np.sin(2 * np.pi * pitch * times), times * 0]
    samples = np.concatenate(parts)
    return samples + noise(len(samples) / RATE, 0.003)[: len(samples)]


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    card = tmp_path_factory.mktemp("private-place") / "card"
    for seed, name in enumerate(SONGS):
        write(card / name, song(np.random.default_rng(seed)))
    write(card / TALKING, talk(30, TALKS_AT))
    (card / "<b>empty.wav").touch()
    project = sl.Project(card.parent / "p.slang")
    project.add(card)
    project.learn(size=48)
    starts = 2.0 * np.arange(6)
    for name, label in zip(SONGS, (HOSTILE, f"see {card}/x.wav"), strict=True):
        spans = sl.spans.table(name, starts, starts + 0.17, label, lat=51.50735, by=USER)
        project.annotations.add(spans)
    sl.diary.note(project, f"{USER} stood at 51.50735, -0.12776", TALKING, 3)
    return project


@pytest.fixture(scope="module")
def written(project, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "r.html"
    return sl.report(project, path, title=f"</title>{HOSTILE}", notes={"units": "</script>Heard"})
