import subprocess

import pytest

from slang_lab._base import parallel
from slang_lab.cli import compiling


@pytest.mark.parametrize("job", sorted({*compiling.FOR_THE_REPORT, *compiling.FOR_THE_TOUR}))
def test_each_job_finds_something_and_so_reaches_its_last_loops(job, tmp_path, monkeypatch):
    monkeypatch.setenv("SLANG_LAB_AUDIO", "")
    assert len(compiling.practise(job, tmp_path)) >= 15


@pytest.fixture
def helpers(tmp_path, monkeypatch):
    """The processes that are started, on a machine with two cores and a fresh install."""
    started = []

    class Noted(subprocess.Popen):
        def __init__(self, *given, **options):
            super().__init__(*given, **options)
            started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Noted)
    monkeypatch.setattr(parallel, "workers", lambda: 2)
    monkeypatch.setattr(compiling, "_mark", lambda: tmp_path / "mark")
    return started


def test_only_the_first_run_has_a_helper_and_an_error_ends_it(helpers):
    for _ in range(2):
        with pytest.raises(KeyError), compiling.compiling_ahead(compiling.FOR_THE_TOUR):
            raise KeyError
    assert len(helpers) == 1
    assert helpers[0].poll() not in (None, 0)


def test_the_helper_does_its_job(helpers):
    with compiling.compiling_ahead(("events",)):
        assert helpers[0].wait() == 0


def test_there_is_no_helper_where_its_work_could_not_be_kept(helpers, tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "_mark", lambda: tmp_path / "absent" / "mark")
    with compiling.compiling_ahead(compiling.FOR_THE_TOUR):
        assert not helpers
