"""Every model keeps scikit-learn's conventions, and refuses too many labels before any work."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.svm import SVC
from sounds import RATE, write

import slang_lab as sl

MODELS = [
    ("Classifier", {"labels": ["a", "b"], "method": "gmm-hmm", "multi_label": True}),
    ("Detector", {"labels": ["a"], "seed": 3}),
    ("Mixture", {"labels": ["a"], "beta": 0.5, "seed": 3}),
    ("Transcriber", {"labels": ["a"], "order": 2}),
    ("Grammar", {"gap": 2.0, "min_count": 3}),
    ("Oracle", {"on": "frames", "threshold": 0.1, "preset": "speech"}),
]


@pytest.mark.parametrize(("name", "params"), MODELS)
def test_a_model_is_cloned_shown_and_changed_by_its_parameters(name, params):
    kind = getattr(sl, name)
    assert repr(kind()) == repr(clone(kind())) == f"{name}()"
    for model in clone(kind(**params)), kind().set_params(**params):
        assert model.get_params() == kind().get_params() | params
        assert eval(repr(model), {name: kind}).get_params() == model.get_params()
    with pytest.raises(sl.SlangError, match="no parameter 'colour'"):
        kind().set_params(colour=1)


def test_an_estimator_is_cloned_too_and_a_bad_change_changes_nothing():
    classifier = sl.Classifier(estimator=SVC())
    other = clone(classifier).set_params(estimator__C=5)
    assert (classifier.estimator.C, other.get_params()["estimator__C"]) == (1, 5)
    with pytest.raises(sl.SlangError, match="its own estimator"):
        other.set_params(method="plsa")
    assert other.method == "snips"


def test_a_clone_has_learned_nothing():
    grammar = sl.Grammar().fit(sl.spans.table("a", range(12), range(1, 13), list("xy") * 6))
    assert grammar.gap == 3
    assert repr(clone(grammar)) == "Grammar()"


@pytest.mark.parametrize("call", ["fit", "cross_validate"])
@pytest.mark.parametrize("kind", [sl.Classifier, sl.Detector, sl.Transcriber])
def test_too_many_labels_are_refused_before_anything_is_read_for_each(
    kind, call, tmp_path, monkeypatch
):
    project = sl.Project(tmp_path / "p")
    project.add(write(tmp_path / "a.wav", np.zeros(RATE)))
    start = np.arange(kind.MOST_LABELS + 1) / 2000
    project.annotations.add(sl.spans.table("a.wav", start, start + 1e-4, start.astype(str)))
    monkeypatch.setattr(type(project.annotations), "reviewed", None)
    with pytest.raises(sl.SlangError, match=f"at most {kind.MOST_LABELS:,} labels"):
        getattr(kind(), call)(project)
