"""Which method suits these sounds? Every one, on the same folds."""

from __future__ import annotations

from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any

import pandas as pd

from .._base.errors import InputError
from .._base.progress import say
from ..algorithms.classification.methods.registry import METHODS, NEED_JAX, Method
from ..algorithms.classification.methods.stacking import INSTALL_JAX
from ..metrics import ALL
from ..metrics.evaluation import Groups
from ..project import Project
from ._classifier import Classifier
from ._common.cross_validation import Tested, cross_validate_clips


def compare(
    project: Project,
    spans: pd.DataFrame | None = None,
    *,
    methods: str | Iterable[Any] | None = None,
    labels: str | Iterable[str] | None = None,
    folds: int = 5,
    groups: Groups = None,
    complete: bool = False,
    trust: Iterable[str] = (),
) -> pd.DataFrame:
    """Cross-validate ways to label the project's clips, and give a row for each, the best first.

    `methods` holds names and scikit-learn classifiers, and is all the named ones by default. The
    rest is as for `Classifier.cross_validate`. `low` and `high` bound the accuracy, or for
    multi-label clips the F1, with 95% confidence. Seconds are CPU time for one fold.

    >>> compare(project, methods=["snips", "gmm-hmm", LogisticRegression(C=100)], groups=sites)
    """
    chosen = _chosen(methods)
    taught = Classifier(labels)._examples(project, spans, None, complete, trust)
    results = cross_validate_clips(project, taught, chosen, folds, groups)
    names = [
        each.name if each.estimator is None else " ".join(repr(each.estimator).split())
        for each in chosen
    ]
    table = pd.DataFrame(map(_row, results), pd.Index(names, name="method"))
    return table.sort_values(table.columns[0], ascending=False, kind="stable")


def _chosen(methods: str | Iterable[Any] | None) -> list[Method]:
    if methods is None:
        methods = [name for name in METHODS if name not in NEED_JAX or find_spec("jax")]
        if len(methods) < len(METHODS):
            say(f"Left out {' and '.join(NEED_JAX)}, which need {INSTALL_JAX}")
    elif isinstance(methods, str) or hasattr(methods, "fit") or not isinstance(methods, Iterable):
        methods = [methods]
    chosen = [Method(each) if isinstance(each, str) else Method(estimator=each) for each in methods]
    if not chosen:
        raise InputError("There are no methods to compare.")
    return chosen


def _row(tested: Tested) -> dict[str, float]:
    evaluation = tested.evaluation
    name, column = ("accuracy", "recall") if evaluation.kind == "single-label" else ("f1", "f1")
    return {
        name: evaluation.scores.loc[ALL, column],
        "low": evaluation.low.loc[ALL, column],
        "high": evaluation.high.loc[ALL, column],
        "average_precision": evaluation.scores.loc[ALL, "average_precision"],
        "fit_seconds": tested.fit_seconds,
        "predict_seconds": tested.predict_seconds,
    }
