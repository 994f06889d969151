"""The course on a user's own audio."""

import os
import shutil
import subprocess
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from lessons import CORE, NOTEBOOKS, course_in
from sounds import RATE, write

import slang_lab as sl
from slang_lab.cli.commands.lab import choose_audio

FIELD = {"chorus": ("general", 4), "bats": ("bats", 5), "finch-a": ("birdsong", 8)}
"""Each set's preset, and how many of its files the lessons get."""


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLANG_LAB_AUDIO", "")


@contextmanager
def course_on(files, folder, **settings):
    """A working folder whose notebooks use copies of `files`, and a function that runs them."""
    (card := folder / "card").mkdir()
    for path in files:
        shutil.copyfile(path, card / path.name)
    with chdir(folder), mock.patch.dict(os.environ):
        sl.course.use(card)
        opened = sl.course.project(**settings)
    with course_in(folder) as execute:
        yield opened, execute


@pytest.fixture(scope="module")
def forest(real_data, tmp_path_factory):
    """A quarter of the forest's day keeps the lessons short."""
    files = sorted((real_data / "forest-day").glob("*.flac"))[::4]
    with course_on(files, tmp_path_factory.mktemp("forest")) as course:
        yield course


@pytest.fixture(
    scope="module", params=[pytest.param(it, marks=pytest.mark.xdist_group(it)) for it in FIELD]
)
def field(request, real_data, tmp_path_factory):
    preset, count = FIELD[request.param]
    files = sorted((real_data / request.param).glob("*.flac"))[1 : count + 1]
    with course_on(files, tmp_path_factory.mktemp(request.param), preset=preset) as (_, execute):
        yield execute


def audio_of_another_notebook():
    script = "import slang_lab as sl; print('demo' if sl.course.is_demo() else sl.course.audio())"
    others = {name: value for name, value in os.environ.items() if name != "SLANG_LAB_AUDIO"}
    return subprocess.check_output([sys.executable, "-c", script], env=others, text=True).strip()


def test_one_setting_switches_every_notebook_and_a_mistake_leaves_it(card):
    sl.course.use(card)
    with pytest.raises(sl.SlangError, match="no file or folder"):
        sl.course.use("misspelt")
    assert sl.course.audio() == Path(audio_of_another_notebook()) == card.resolve()
    sl.course.use(None)
    assert audio_of_another_notebook() == "demo"


def test_lab_keeps_the_last_audio_and_says_which(card, capsys):
    for audio, demo, wanted in (card, False, card), (None, False, card), (None, True, "demo"):
        choose_audio(audio, demo)
        assert audio_of_another_notebook() == str(wanted)
        assert str(card if wanted == card else "use generated") in capsys.readouterr().err


def test_stand_ins_are_declared_and_kept_out_until_there_are_labels(card, capsys):
    sl.course.use(card)
    project = sl.course.project(size=32)
    stand_ins = sl.course.labels(project)
    assert "model-made" in capsys.readouterr().err
    assert stand_ins["label"].nunique() >= 2
    assert stand_ins["label"].str.startswith("stand-in").all()
    practice = sl.course.holding(project, stand_ins, "practice")
    assert len(practice.annotations.truth()) == len(stand_ins)
    assert project.annotations.table().empty
    practice.annotations.relabel(practice.annotations.truth()[:1], "corrected")
    practice.annotations.reject(practice.annotations.truth()[1:2])
    corrected = practice.annotations.truth()
    assert sl.course.holding(project, stand_ins, "practice").annotations.truth().equals(corrected)

    project.annotations.add(sl.spans.table("a.wav", range(6), range(1, 7), ["wren"] * 5 + ["owl"]))
    assert sl.course.labels(project)["label"].str.startswith("stand-in").all()
    own = sl.course.labels(project, kinds=1)
    assert list(own["label"]) == ["wren"] * 5
    assert sl.course.holding(project, own, "practice") is project


def test_a_brief_call_gets_a_brief_setting():
    calls = sl.spans.table("a.wav", [1, 1], [1.01, 3])
    assert sl.course.around(calls.iloc[0]) == pytest.approx(("a.wav", 0.92, 1.09))
    assert sl.course.around(calls.iloc[1]) == ("a.wav", 0, 7)


def test_audio_in_which_nothing_recurs_still_has_an_example_and_stand_ins(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.01, (2, 20 * RATE))
    write(tmp_path / "card/hiss.wav", noise[0], RATE)
    write(tmp_path / "card/rumble.wav", np.convolve(noise[1], np.ones(8) / 8), RATE)
    sl.course.use("card")
    project = sl.course.project(size=32)
    assert sl.find.units(project).empty
    assert project.sound(*sl.course.example(project)).duration > 1
    assert sl.course.labels(project)["label"].nunique() >= 2


@pytest.mark.slow
@pytest.mark.parametrize("path", CORE, ids=lambda path: path.stem)
def test_the_core_runs_on_real_audio_and_adds_no_labels(path, forest):
    project, execute = forest
    assert ("model-made" in execute(path)) == (path.name[:2] in {"06", "07", "08", "09"})
    assert project.annotations.history().empty
    assert not list(project.path.parent.glob("demo*"))
    if path == CORE[0]:
        assert "stand-in" not in next(project.path.parent.glob("*.html")).read_text("utf-8")


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("SLANG_LAB_WHOLE_COURSE"), reason="takes several minutes")
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_every_lesson_has_something_to_show_on_field_audio(path, field):
    field(path)
