"""Every method behind the classifier's interface, and their comparison."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from clips import clip, folders
from sklearn.dummy import DummyClassifier
from sounds import RATE

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.algorithms.classification.methods import gmm_histogram, registry
from slang_lab.models import _compare
from slang_lab.models._common import clips

OTHERS = [name for name in registry.METHODS if name != registry.DEFAULT]
DEAF_TO_ORDER = ("mfcc-kl", "gmm-histogram", "plsa")
STORED = Path(__file__).parent / "stored"


@pytest.fixture(autouse=True)
def small_mixture(monkeypatch):
    monkeypatch.setattr(gmm_histogram, "COMPONENTS", 16)


def as_heard(labels, method):
    return [each == "whistle" if method in DEAF_TO_ORDER else each for each in labels]


@pytest.mark.parametrize("method", OTHERS)
def test_a_method_labels_new_clips_explains_them_and_is_saved(method, taught, new_clips, tmp_path):
    classifier = sl.Classifier(method=method).fit(taught)
    found = classifier.predict(new_clips)
    assert as_heard(found.label, method) == as_heard(folders(found), method)
    assert classifier.predict(found.path[4]).score[0] == pytest.approx(found.score[4], abs=1e-12)

    quiet = sl.audio.Sound.of(clip("whistle", np.random.default_rng(5)) / 8, RATE)
    assert classifier.predict(quiet).label[0] == "whistle"
    assert classifier.predict(sl.audio.Sound.of(np.zeros(9), RATE)).score.between(0, 1).all()
    reason = classifier.why(found.iloc[-1]).iloc[0]
    assert min(abs(reason.start - 0.65), abs(reason.start - 1.75)) < 0.35

    classifier.save(tmp_path / "m")
    loaded = sl.Classifier.load(tmp_path / "m")
    pd.testing.assert_frame_equal(loaded.predict(new_clips), found)
    assert method in repr(loaded)


@pytest.mark.parametrize("method", ["mfcc-kl", "gmm-histogram", "plsa", "gmm-hmm", "t-dsn"])
def test_a_stored_model_of_each_method_still_gives_its_scores(method, new_clips):
    found = sl.Classifier.load(STORED / f"{method}.slangmodel").predict(new_clips)
    assert np.allclose(found.score, pd.read_csv(STORED / "methods.csv")[method], atol=0.02)


@pytest.mark.parametrize("method", ["mfcc-kl", "gmm-hmm", "t-dsn"])
def test_a_method_can_give_a_clip_several_labels(method, taught, new_clips):
    truth = taught.annotations.truth()
    notes = truth.assign(label=np.where(truth.label == "whistle", "whistle", "notes"))
    spans = pd.concat([notes, truth[truth.label == "whistle"].assign(label="shrill")])
    found = sl.Classifier(method=method).fit(taught, spans, complete=True).predict(new_clips)
    assert set(zip(folders(found), found.label, strict=True)) == {
        ("high-low", "notes"),
        ("low-high", "notes"),
        ("whistle", "whistle"),
        ("whistle", "shrill"),
    }


def test_compare_shows_which_methods_hear_order(taught):
    table = sl.compare(taught, methods=["mfcc-kl", "gmm-hmm", "snips", DummyClassifier()], folds=2)
    assert table.index.tolist() == ["gmm-hmm", "snips", "mfcc-kl", "DummyClassifier()"]
    assert table.accuracy.tolist() == [1, 1, pytest.approx(0.67, abs=0.22), pytest.approx(1 / 3)]
    assert (table.low < table.accuracy).all()
    assert (table[["fit_seconds", "predict_seconds"]] >= 0).all(axis=None)
    alone = sl.Classifier(method="mfcc-kl").cross_validate(taught, folds=2)
    assert table.accuracy["mfcc-kl"] == alone.accuracy
    assert table.average_precision["mfcc-kl"] == alone.scores.average_precision["(all)"]


def test_every_method_learns_from_the_same_groups(taught, monkeypatch):
    takes = {name: int(name[-5]) % 2 for name in taught.recordings.recording}
    heard, fitted = [], clips.fitted

    def spy(method, encoder, snips, examples):
        heard.append((method.name, *{takes[each.recording] for each in snips}))
        return fitted(method, encoder, snips, examples)

    monkeypatch.setattr(clips, "fitted", spy)
    table = sl.compare(taught, methods=["plsa", "snips"], labels="whistle", groups=takes)
    assert sorted(heard) == [("plsa", 0), ("plsa", 1), ("snips", 0), ("snips", 1)]
    assert table.f1.tolist() == [1, 1]


def test_without_jax_the_networks_are_left_out_or_refused(taught, monkeypatch, capsys):
    for module in (registry, _compare):
        monkeypatch.setattr(module, "find_spec", lambda name: None)
    assert len(sl.compare(taught, folds=2)) == len(registry.METHODS) - 2
    assert "Left out dsn and t-dsn" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"slang-lab\[deep\]"):
        sl.Classifier(method="t-dsn").fit(taught)


def test_mistakes_are_named(taught):
    with pytest.raises(InputError, match=r"no method 'hmm'.*'gmm-hmm'"):
        sl.compare(taught, methods="hmm")
    with pytest.raises(InputError, match="no methods"):
        sl.compare(taught, methods=[])
    with pytest.raises(InputError, match="scikit-learn classifier"):
        sl.compare(taught, methods=[sl.Detector()])
    with pytest.raises(InputError, match="its own estimator"):
        sl.Classifier(method="plsa", estimator=DummyClassifier())
    with pytest.raises(InputError, match="no alphabets"):
        _ = sl.Classifier(method="plsa").weights
