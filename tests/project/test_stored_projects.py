"""Projects that a release wrote must open, whole, in every later one. Never remake these."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import slang_lab as sl


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda p: p.name)
def project(request, tmp_path):
    return sl.Project(shutil.copytree(request.param, tmp_path / "p"))


def test_annotations_their_history_and_the_ontology_are_whole(project):
    columns = ["recording", "start", "end", "label", "low", "high", "note"]
    found = project.annotations.table(label="garden singer")[columns]
    assert found.to_numpy().tolist() == [["notes", 0.1, 0.5, "wren", 500, 2000, "first"]]
    assert project.annotations.rejections().start.tolist() == [0.8]
    assert project.annotations.reviewed().end.tolist() == [1.2]
    project.annotations.undo()
    assert project.annotations.table().end.tolist() == [0.4]


def test_every_built_in_featurizer_still_gives_the_stored_snips(project):
    stored, fresh = project.snips("notes"), project.snipper.snip(project.audio("notes"))
    assert stored.codes.shape == (148, 11)
    # Another processor may round a few frames the other way.
    assert np.mean(stored.codes == fresh.codes, axis=0).min() > 0.97
    project.learn()
    assert project.version.id == 1
