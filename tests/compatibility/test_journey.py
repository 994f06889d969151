"""One pass through each part, which .ci/compatibility runs on other versions of the libraries."""

import shutil
import subprocess
import sys

import pytest
from sklearn.ensemble import RandomForestClassifier
from sounds import RATE, noise, sweep, write

import slang_lab as sl

GLIDES = {"up": (900, 2400), "down": (5000, 3000)}
STARTS = [0.5 + second for second in range(8)]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("journey")
    for seed, (label, glide) in enumerate([*GLIDES.items()] * 2):
        samples, note = noise(9, seed=seed), sweep(0.3, *glide)
        for start in STARTS:
            samples[round(start * RATE) :][: len(note)] += note
        path = write(folder / "card" / f"20240501_05{seed}000.flac", samples)
        path.with_suffix(".txt").write_text("".join(f"{x}\t{x + 0.3}\t{label}\n" for x in STARTS))
    project = sl.Project(folder / "p.slang")
    project.add(folder / "card")
    project.annotations.read(folder / "card", complete=list(GLIDES))
    project.learn(size=32)
    yield project
    shutil.rmtree(folder)


@pytest.mark.parametrize("words", [[], ["import"]])
def test_the_command_explains_itself(words):
    command = [sys.executable, "-m", "slang_lab.cli", *words, "--help"]
    assert "Usage" in subprocess.check_output(command, text=True)


@pytest.mark.parametrize("options", [{}, {"estimator": RandomForestClassifier(9, random_state=0)}])
@pytest.mark.filterwarnings("ignore:To load this model")
def test_a_classifier_is_fitted_saved_and_loaded(project, tmp_path, options):
    truth = project.annotations.truth()
    sl.Classifier(**options).fit(project).save(tmp_path / "m")
    loaded = sl.Classifier.load(tmp_path / "m", trusted=["sklearn.tree._tree.Tree"])
    assert loaded.predict(project, truth).label.tolist() == truth.label.tolist()


def test_a_detector_finds_what_it_was_taught(project):
    found = sl.Detector().fit(project).predict(project)
    assert found.label.value_counts().tolist() == pytest.approx([16, 16], abs=2)


def test_a_figure_and_a_view_are_made(project):
    name = project.recordings.recording[0]
    assert sl.plot.spectrogram(project, name).data
    assert sl.widgets.timeline(project, name).visible is not None
