import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from clips import folders
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

import slang_lab as sl
from slang_lab._base.errors import ProjectError, SlangWarning
from slang_lab.algorithms.common.model_file import save_model


@pytest.fixture
def saved(classifier, tmp_path):
    classifier.save(tmp_path / "m.slangmodel")
    return tmp_path / "m.slangmodel"


def replace_member(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    content = io.BytesIO()
    np.save(content, change(np.load(io.BytesIO(members[name]))))
    with zipfile.ZipFile(path, "w") as archive:
        for each, data in (members | {name: content.getvalue()}).items():
            archive.writestr(each, data)


def test_a_loaded_model_predicts_and_saves_the_same(classifier, saved, new_clips):
    loaded, content = sl.Classifier.load(saved), saved.read_bytes()
    expected = classifier.predict(new_clips)
    pd.testing.assert_frame_equal(loaded.predict(new_clips), expected, check_exact=True)
    loaded.save(saved)
    assert saved.read_bytes() == content


def test_a_file_of_format_1_still_gives_the_scores_that_it_gave(new_clips):
    stored = Path(__file__).parent / "stored"
    found = sl.Classifier.load(stored / "format-1.slangmodel").predict(new_clips)
    assert found.label.tolist() == folders(found)
    assert np.allclose(found.score, np.loadtxt(stored / "format-1.txt"), atol=0.01)


def test_a_newer_format_is_refused(saved):
    replace_member(
        saved, "header.npy", lambda old: json.dumps(json.loads(str(old)) | {"version": 3})
    )
    with pytest.raises(ProjectError, match="newer slang_lab"):
        sl.Classifier.load(saved)


@pytest.mark.parametrize("change", [lambda old: old[:, 1:], lambda old: old.astype(object)])
def test_parts_that_do_not_fit_or_need_pickle_are_refused(saved, change):
    replace_member(saved, "model/landmarks.npy", change)
    with pytest.raises(ProjectError, match="is damaged"):
        sl.Classifier.load(saved)


def test_damage_anywhere_is_refused_or_harmless(classifier, saved, taught):
    content, clips, refused = saved.read_bytes(), taught.corpus()[:2], 0
    for at in np.linspace(0, len(content) - 1, 60).astype(int):
        saved.write_bytes(content[:at])
        with pytest.raises(ProjectError, match="cut short"):
            sl.Classifier.load(saved)
        saved.write_bytes(content[:at] + bytes([content[at] ^ 0xFF]) + content[at + 1 :])
        try:
            loaded = sl.Classifier.load(saved)
        except ProjectError:
            refused += 1
        else:
            assert np.array_equal(loaded.model.scores(clips), classifier.model.scores(clips))
    assert refused > 40


def test_other_files_are_neither_loaded_nor_overwritten(classifier, tmp_path):
    path = tmp_path / "labels.csv"
    with pytest.raises(ProjectError, match="no model file"):
        sl.Classifier.load(path)
    path.write_text("recording,label")
    with pytest.raises(ProjectError, match="would be lost"):
        classifier.save(path)
    assert path.read_text() == "recording,label"
    save_model(tmp_path / "d", "detector", {}, {}, classifier.snipper)
    with pytest.raises(ProjectError, match="holds a detector, not a classifier"):
        sl.Classifier.load(tmp_path / "d")


def test_a_scikit_learn_estimator_is_saved_with_the_model(taught, new_clips, tmp_path):
    classifier = sl.Classifier(estimator=LogisticRegression(C=100)).fit(taught)
    classifier.save(tmp_path / "m")
    found = sl.Classifier.load(tmp_path / "m").predict(new_clips)
    assert found.label.tolist() == folders(found)
    assert np.allclose(found.score, classifier.predict(new_clips).score)


class Homemade(ClassifierMixin, BaseEstimator):
    built = 0

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.zeros(len(X), int)

    def __setstate__(self, state):
        Homemade.built += 1
        super().__setstate__(state)


def test_an_unknown_type_is_not_built_until_it_is_trusted(taught, tmp_path):
    with pytest.warns(SlangWarning, match="trusted="):
        sl.Classifier(estimator=Homemade()).fit(taught).save(tmp_path / "m")
    with pytest.raises(ProjectError, match="Homemade"):
        sl.Classifier.load(tmp_path / "m")
    assert Homemade.built == 0
    loaded = sl.Classifier.load(tmp_path / "m", trusted=[f"{__name__}.Homemade"])
    assert set(loaded.predict(taught).label) == {"high-low"}


def test_an_estimator_that_another_scikit_learn_cannot_use_is_fitted_again(
    taught, tmp_path, monkeypatch
):
    classifier = sl.Classifier(estimator=LogisticRegression(C=3)).fit(taught)
    expected = classifier.predict(taught)
    scorer = classifier.model.scorer
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "0.1")
        settings, arrays = classifier.model.stored()
        scorer.fitted[0].old_coef_ = vars(scorer.fitted[0]).pop("coef_")
        arrays["estimator"] = np.frombuffer(skops.io.dumps(scorer.fitted), np.uint8)
    save_model(tmp_path / "m", "classifier", settings, arrays, classifier.snipper)
    pd.testing.assert_frame_equal(sl.Classifier.load(tmp_path / "m").predict(taught), expected)
    older = {name: array for name, array in arrays.items() if not name.startswith("training")}
    save_model(tmp_path / "m", "classifier", settings, older, classifier.snipper)
    with pytest.raises(ProjectError, match=r"needs scikit-learn 0\.1,"):
        sl.Classifier.load(tmp_path / "m")


def test_your_own_featurizer_is_passed_again(taught, new_clips, tmp_path):
    def tilt(frames):
        return frames.coarse - frames.coarse.mean(axis=1, keepdims=True)

    project = sl.Project(tmp_path / "p.slang")
    project.add(taught.path.parent / "audio")
    project.learn("general", alphabets=[tilt], size=16)
    sl.Classifier().fit(project, taught.annotations.truth()).save(tmp_path / "m")
    with pytest.raises(ProjectError, match="featurizers="):
        sl.Classifier.load(tmp_path / "m")
    found = sl.Classifier.load(tmp_path / "m", featurizers=[tilt]).predict(new_clips)
    assert found.label.tolist() == folders(found)
