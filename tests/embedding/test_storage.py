"""A project's embedding: made once, kept whole, and served beside the snips."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sounds import melody, write
from tiny_models import RATE, peaks

import slang_lab as sl
from slang_lab.embedding.embedder import Embedder

OWN = {"sample_rate": RATE, "window": 1}


@pytest.fixture
def project(learned, tmp_path):
    return sl.Project(shutil.copytree(learned.path, tmp_path / "card.slang"))


@pytest.fixture
def runs(monkeypatch):
    """The first sample of every window that is embedded."""
    firsts, row = [], Embedder.row
    monkeypatch.setattr(Embedder, "row", lambda *given: firsts.append(given[3]) or row(*given))
    return firsts


def rows(project):
    return np.concatenate([each.windows.rows for each in project.corpus()])


def test_stored_snipped_and_streamed_windows_are_the_same(project, tiny):
    project.embed(tiny, sample_rate=RATE)
    stored, sound = project.snips("a.wav"), project.sound("a.wav")
    stream = project.snipper.stream(sound.sample_rate)
    parts = [*map(stream.push, np.array_split(sound.samples, 37)), stream.close()]
    for part in filter(len, parts):
        same = stored.part(part.first, part.first + len(part))
        assert np.array_equal(part.vectors(), same.vectors())
        assert np.array_equal(part["embedding"], same["embedding"])
    assert len(parts[-2].windows) <= 4
    for other in project.snipper.snip(sound), project.snipper.join(parts):
        assert np.array_equal(other.windows.rows, stored.windows.rows)
        assert np.array_equal(other.tiles, stored.tiles)


def test_each_window_is_embedded_once(project, tiny, tmp_path, runs):
    project.embed(tiny, sample_rate=RATE)
    before = rows(project)
    assert len(runs) == len(before) == 3 * 39
    project.add(write(tmp_path / "d.wav", melody(35, seed=9)))
    project = sl.Project(project.path)
    project.learn()
    assert len(runs) == 3 * 39 + 69
    project.learn(size=32)
    project.embed(None)
    assert project.snips("a.wav").embedding is None
    project.embed(shutil.copy(tiny, tmp_path / "moved.onnx"), sample_rate=RATE, output="embedding")
    project.embed(tiny, sample_rate=RATE)
    assert np.array_equal(rows(project)[: len(before)], before)
    assert len(runs) == 2 * (3 * 39 + 69)  # Without its labels, the copy has no class scores.


def test_an_interrupted_run_resumes_and_damage_is_mended(project, runs):
    def tiring(samples):
        if is_tired and len(runs) > 100:
            raise KeyboardInterrupt
        return peaks(samples)

    is_tired = True
    with pytest.raises(KeyboardInterrupt):
        project.embed(tiring, **OWN)
    assert project.snipper.pretrained is None
    is_tired, runs[:] = False, []
    project.embed(tiring, **OWN)
    assert 0 < len(runs) < 3 * 39
    whole, (path,) = rows(project), project.path.glob("embeddings/*/windows.bin")
    path.with_suffix(".new").write_bytes(path.read_bytes()[:-70])
    path.with_suffix(".new").replace(path)
    with pytest.warns(sl.SlangWarning, match="incomplete for 1 recording"):
        assert project.snipper_with(True).pretrained is None
    runs.clear()
    project.learn()
    assert len(runs) == 39
    assert np.array_equal(rows(project), whole)


def test_without_its_model_a_project_keeps_its_vectors_and_says_what_it_lacks(
    project, tiny, tmp_path
):
    folder = shutil.copytree(tiny.parent, tmp_path / "models")
    project.embed(folder, sample_rate=RATE)
    shutil.rmtree(folder)
    project = sl.Project(project.path)
    assert len(rows(project)) == 3 * 39
    project.add(write(tmp_path / "d.wav", melody(2)))
    with pytest.warns(sl.SlangWarning, match=r"not embedded.*SHA-256.*tiny\.onnx is missing"):
        project.learn()
    with pytest.raises(sl.SlangError, match=r"d\.wav is not embedded"):
        project.snips("d.wav")["embedding"]
    shutil.copy(tiny, tmp_path)
    project.learn()
    assert len(project.snips("d.wav").windows) == 3


def test_a_function_is_known_again_despite_rounding(project, runs):
    project.embed(peaks, **OWN)
    project = sl.Project(project.path)
    project.embed(lambda samples: peaks(samples) * (1 + 1e-6), **OWN)
    assert len(runs) == 3 * 39
    project.embed(lambda samples: peaks(samples)[::-1], **OWN)
    assert len(runs) == 6 * 39


def test_a_table_serves_as_its_model_would(project):
    project.embed(peaks, **OWN)
    parts = [
        pd.DataFrame(each.windows.times, columns=["start", "end"]).assign(
            recording=each.recording, vector=list(each.windows.vectors)
        )
        for each in project.corpus()
    ]
    table, before = pd.concat(parts, ignore_index=True), rows(project)
    wide = table.drop(columns="vector").join(pd.DataFrame(table["vector"].tolist()))
    for given in table.sample(frac=1, random_state=0), wide:
        project.embed(given)
        assert np.array_equal(rows(project), before)
    for bad, message in [
        (parts[0], "no vectors for 2 recordings"),
        (table.drop(columns="end"), "needs the column 'end'"),
        (table.drop(columns="vector"), "has no vectors"),
        (table.assign(start=table.start * 1000, end=table.end * 1000), "Times are in seconds"),
        (pd.concat([table, table[:1]]), "given twice"),
        (wide.mask(wide == wide.loc[3, 0]), "Row 3 .* empty cell"),
    ]:
        with pytest.raises(sl.SlangError, match=message):
            project.embed(bad, name="other")
    with pytest.raises(sl.SlangError, match="came as a table"):
        project.snipper.snip(sl.audio.Sound(melody(2), 24_000))


def test_the_embedding_is_an_alphabet_with_a_network_and_halos(project, tiny):
    project.embed(tiny, sample_rate=RATE)
    codebook, graph = project.codebook("embedding"), project.network("embedding")
    snips = project.snips("b.wav")
    assert sum(count for _, count in graph.nodes(data="count")) == sum(map(len, project.corpus()))
    assert 8 < len(codebook) == len(graph)
    assert codebook.halos().sum() > len(codebook)
    exemplars = codebook.exemplars(context=0)
    for row in exemplars[exemplars.label != "_"].query("1 < start < 19").itertuples():
        assert project.snips(row.recording, row.start, row.end).text("embedding") == row.label
    pattern = " ".join(snips.crop(5, 7).text("embedding").split())
    detector = sl.Detector.from_pattern(project, pattern, alphabet="embedding", mass=0)
    found = detector.predict(project).query("recording == 'b.wav'")
    assert ((found.start < 5.1) & (found.end > 6.5)).any()
    assert detector.predict(project.sound("b.wav")).start.tolist() == found.start.tolist()
