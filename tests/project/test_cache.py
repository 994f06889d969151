import shutil

import numpy as np
import pytest
import soundfile as sf

import slang_lab as sl
from slang_lab.audio.measure import Measure

RATE = 8000
CALLS = []


def peaks(piece):
    """Each second's start and its highest sample."""
    CALLS.append(piece.start)
    seconds = np.arange(piece.start, piece.end).astype(int)
    at = (seconds - piece.origin) * piece.sample_rate
    return np.column_stack([seconds, [piece.samples[i : i + RATE].max() for i in at]])


PEAKS = Measure("peaks-1", peaks, margin=1, seconds=2)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "card").mkdir()
    for name, seconds in [("a.wav", 21.5), ("b.ogg", 5), ("c.wav", 0.5)]:
        noise = np.random.default_rng(len(name)).uniform(-0.5, 0.5, int(seconds * RATE))
        sf.write(tmp_path / "card" / name, noise * np.linspace(0, 1, len(noise)), RATE)
    opened = sl.Project(tmp_path / "p.slang")
    opened.add(tmp_path / "card")
    return opened


def rows_of(project):
    return {each.name: rows.tolist() for each, rows in project.measured(PEAKS)}


def test_pieces_give_the_rows_of_one_pass(project):
    found = rows_of(project)
    assert list(found) == ["a.wav", "b.ogg", "c.wav"]
    for name, rows in found.items():
        samples = project.audio(name).read()
        starts = range(0, len(samples), RATE)
        assert rows == [[at // RATE, samples[at : at + RATE].max()] for at in starts]


def test_stored_rows_need_no_audio(project, tmp_path):
    first = rows_of(project)
    CALLS.clear()
    shutil.rmtree(tmp_path / "card")
    assert rows_of(sl.Project(project.path)) == first
    assert CALLS == []


def test_a_damaged_store_changes_no_result(project):
    first = rows_of(project)
    (project.path / "measures" / "peaks-1.sqlite").write_bytes(b"damaged" * 1000)
    assert rows_of(project) == first


def test_an_edited_file_is_left_out_with_a_warning(project, tmp_path):
    rows_of(project)
    sf.write(tmp_path / "card" / "a.wav", np.zeros(RATE), RATE)
    with pytest.warns(sl.SlangWarning, match="a.wav: the file has changed"):
        assert list(rows_of(project)) == ["b.ogg", "c.wav"]
