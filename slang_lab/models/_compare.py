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
    groups: Groups | str = None,
    complete: bool = False,
    trust: Iterable[str] = (),
    embedding: bool = True,
) -> pd.DataFrame:
    """Cross-validate ways to label the project's clips, and give a row for each, the best first.

    Parameters
    ----------
    project : Project
        One that has learned. Its true annotations are the examples.
    spans : pandas.DataFrame, optional
        Labelled spans to use in place of the annotations.
    methods : str or list, optional
        Names, as for `Classifier`, and scikit-learn classifiers, which read the vectors of "snips".
        By default all the named methods that are installed.
    labels : str or list of str, optional
        Learn only these, each with its synonyms and kinds. By default all.
    folds : int, default 5
        Into how many parts the recordings are dealt. With fewer groups, each is a fold.
    groups : str, dict or pandas.Series, optional
        Each recording's site, speaker or the like. A group stays on one side of every split, and
        each label must be in at least two. A name takes a column of the metadata.
        By default it is the widest grouping that the project knows.
    complete : bool, default False
        Whether every label of every recording is listed, so that all other time is known to lack
        them.
    trust : list of str, default ()
        Origins whose labels count as true, such as another model's.
    embedding : bool, default True
        Whether the methods that read snips may use the project's embedding, as `Classifier` does.

    Returns
    -------
    pandas.DataFrame
        Indexed by method. `accuracy`, or `f1` for multi-label clips, has its 95% interval in `low`
        and `high`. `average_precision` is the mean over labels. `fit_seconds` and `predict_seconds`
        are the CPU time of the median fold, from the audio on, but without a pretrained model's.

    Examples
    --------
    >>> sl.compare(project, methods=["mfcc-kl", "gmm-hmm"], labels=["wren", "dog"], folds=2)
    """
    chosen = _chosen(methods)
    training = Classifier(labels, embedding=embedding)._examples(
        project, spans, None, complete, trust
    )
    results = cross_validate_clips(project, training, chosen, folds, groups, embedding=embedding)
    say(f"Each of {results[0].evaluation.held_out} was held out whole.")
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
