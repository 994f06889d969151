import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from sounds import melody, write

import slang_lab as sl
from slang_lab.project import snipping

ANNOTATE = """
import pathlib, sys, slang_lab as sl
project, name, count = sl.Project(sys.argv[1]), sys.argv[2], 0
while count < 3 or not pathlib.Path(sys.argv[3]).exists():
    project.annotations.add(sl.spans.table(["a.wav"], [1], [2], [f"{name} {count}"]))
    corpus = project.corpus()
    assert len(corpus) == 3 and all(each.codes[1:].all() for each in corpus)
    count += 1
    print(count, flush=True)
"""


@pytest.fixture
def project(card, tmp_path):
    opened = sl.Project(tmp_path / "p")
    opened.add(shutil.copytree(card, tmp_path / "drive" / "card"))
    opened.learn(size=16)
    opened.annotations.add(sl.spans.table(["a.wav"], [1], [2], ["owl"]))
    return opened


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="each trial is a fork")
@pytest.mark.parametrize("scenario", ["killed", "full", "read_only", "upgraded", "writers"])
def test_every_job_survives_a_fault_and_then_gives_the_unbroken_result(scenario, tmp_path):
    command = [
        sys.executable,
        Path(__file__).parents[1] / "helpers" / "faults.py",
        scenario,
        tmp_path,
    ]
    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}  # A fork loses all others.
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | threads, timeout=600
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_two_notebooks_annotate_while_a_third_learns_again(project, tmp_path):
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", ANNOTATE, project.path, name, tmp_path / "stop"],
            stdout=subprocess.PIPE,
            text=True,
        )
        for name in ("x", "y")
    ]
    try:
        assert [each.stdout.readline() for each in writers] == ["1\n", "1\n"]
        for size in (20, 24, 28):
            project.learn(size=size)
    finally:
        (tmp_path / "stop").touch()
        counts = [int(each.communicate()[0].split()[-1]) for each in writers]
    assert [each.returncode for each in writers] == [0, 0]
    written = [
        f"{name} {n}" for name, count in zip("xy", counts, strict=True) for n in range(count)
    ]
    assert sorted(project.annotations.table().label) == sorted(["owl", *written])
    assert len(project.codebook()) == 28


def test_an_unplugged_drive_costs_only_what_needs_its_sound(project, tmp_path):
    snips = np.array(project.snips("a.wav"))
    (tmp_path / "drive").rename(tmp_path / "elsewhere")
    for job in (lambda: project.sound("a.wav"), lambda: project.learn(refit=True)):
        with pytest.raises(sl.SlangError, match="missing; if it has moved, add its new folder"):
            job()
    assert np.array_equal(project.snips("a.wav"), snips)
    project.add(tmp_path / "elsewhere")
    assert project.recordings.recording.tolist() == ["a.wav", "b.wav", "night/c.flac"]
    assert project.sound("a.wav").duration == 20
    assert project.annotations.table().label.tolist() == ["owl"]


@pytest.mark.parametrize("fault", ["unplugged", "overwritten"])
def test_audio_lost_while_it_is_snipped_is_named_and_done_later(
    project, tmp_path, monkeypatch, fault
):
    path = write(tmp_path / "drive" / "new.wav", melody(5, seed=7))
    project.add(path)
    content, pieces = path.read_bytes(), snipping._pieces

    def failing(*arguments):
        path.unlink() if fault == "unplugged" else write(path, melody(5, seed=8))
        return pieces(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(snipping, "_pieces", failing)
        project.learn()
    with pytest.raises(sl.SlangError, match="missing" if fault == "unplugged" else "has changed"):
        project.snips("new.wav")
    path.write_bytes(content)
    project.learn()
    expected = project.snipper.snip(project.audio("new.wav"))
    assert np.array_equal(project.snips("new.wav"), expected)


@pytest.mark.parametrize("name", ["project.sqlite", "snipper.npz"])
def test_damage_to_any_file_gives_our_error_or_a_result_and_is_left_alone(project, name):
    (path,) = project.path.rglob(name)
    whole, rng, refusals = path.read_bytes(), np.random.default_rng(0), 0
    for trial, at in enumerate(rng.integers(len(whole), size=24) // 512 * 512):
        sector = (b"\0", b"\xff")[trial % 2] * 512
        damaged = whole[:at] if trial % 3 == 0 else whole[:at] + sector + whole[at + 512 :]
        path.write_bytes(damaged)
        try:
            with warnings.catch_warnings(action="ignore"):
                opened = sl.Project(project.path)
                opened.annotations.table(), opened.recordings, opened.skipped
                [str(each) for each in opened.corpus()]
        except sl.SlangError:
            refusals += 1
        assert path.read_bytes() == damaged
    assert refusals


@pytest.mark.parametrize("change", ["file SET layout = '{'", "version SET settings = '[]'"])
def test_a_damaged_value_is_reported_as_damage(project, change):
    with project.database.write() as connection:
        connection.execute(f"UPDATE {change}")
    with pytest.raises(sl.SlangError, match="it is damaged"):
        sl.Project(project.path).corpus()


def test_snips_that_are_not_in_the_alphabet_never_reach_a_compiled_loop(project):
    (path,) = project.path.rglob("codes.bin")
    whole = path.read_bytes()
    path.write_bytes(whole[:-1] + b"\xff")
    with project.database.write() as connection:
        connection.execute("UPDATE snipped SET checksum = NULL")
    assert sl.Project(project.path).corpus()[-1].codes.max() < 16
    assert path.read_bytes() == whole


@pytest.mark.parametrize("damage", ["flipped", "short", "gone"])
@pytest.mark.parametrize("then", ["read", "learn more"])
def test_damaged_snips_are_made_again(project, tmp_path, damage, then):
    expected = [(each.codes.copy(), each.levels.copy()) for each in project.corpus()]
    for path in project.version.folder.glob("*.bin"):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.unlink()
        if damage != "gone":
            path.write_bytes(content if damage == "flipped" else content[: len(content) // 3])
    if then == "learn more":
        project.add(write(tmp_path / "new.wav", melody(2, seed=7)))
        project.learn()
    for snips, (codes, levels) in zip(project.corpus()[:3], expected, strict=True):
        assert np.array_equal(snips.codes, codes)
        assert np.array_equal(snips.levels, levels)


def test_damaged_snips_are_refused_while_their_audio_is_away(project, tmp_path):
    expected = np.array(project.snips("a.wav"))
    (tmp_path / "drive").rename(tmp_path / "elsewhere")
    with (project.version.folder / "levels.bin").open("r+b") as file:
        file.write(b"1234")
    with pytest.raises(sl.SlangError, match="need redoing, but the file is missing"):
        project.snips("a.wav")
    with pytest.warns(sl.SlangWarning, match=r"a\.wav"):
        assert len(project.corpus()) == 2
    project.add(tmp_path / "elsewhere")
    assert np.array_equal(project.snips("a.wav"), expected)
