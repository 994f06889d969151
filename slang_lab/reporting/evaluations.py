"""Models with what is known of their mistakes, and how that came to be known."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.errors import InputError, SlangError
from ..metrics import NOTHING, Evaluation
from ..metrics.evaluation import ALL
from ..models._classifier import Classifier
from ..models._common.event_model import EventModel
from ..project import Project

MOST_MISTAKES = 3
MEASURES = ("recall", "precision", "false_alarms_per_hour")


class Named(NamedTuple):
    name: str
    model: Any
    evaluation: Evaluation | None


def named(models: Any) -> list[Named]:
    """From one, a list or a dict of: a model, an evaluation, or a pair of both."""
    if isinstance(models, Mapping):
        return [_named(str(name), each) for name, each in models.items()]
    several = isinstance(models, list | tuple) and not _is_pair(models)
    given = models if several else [] if models is None else [models]
    found = [_named("", each) for each in given]
    return [
        each._replace(name=f"{each.name} {at}") if len(found) > 1 else each
        for at, each in enumerate(found, 1)
    ]


def _is_pair(given: Any) -> bool:
    return (
        isinstance(given, list | tuple)
        and len(given) == 2
        and hasattr(given[0], "predict")
        and isinstance(given[1], Evaluation)
    )


def _named(name: str, given: Any) -> Named:
    if isinstance(given, Evaluation):
        return Named(name or "Model", None, given)
    if not (_is_pair(given) or isinstance(given, Classifier | EventModel)):
        raise InputError(
            "A report takes a Detector, a Classifier, what `cross_validate` gave, or a pair of a "
            f"model and that, not a {type(given).__name__}."
        )
    model, evaluation = given if _is_pair(given) else (given, None)
    model.labels  # noqa: B018  # One that has not learned says so before the long work.
    return Named(name or type(model).__name__, model, evaluation)


def appraised(project: Project, each: Named) -> dict[str, Any]:
    """`basis` is "given", "cross-validated", "held out" or "none"."""
    model, evaluation = each.model, each.evaluation
    about: dict[str, Any] = {
        "name": each.name,
        "labels": evaluation.labels if evaluation and model is None else model.labels,
        "thresholds": getattr(model, "thresholds", {}),
        "basis": "given",
        "mistakes": [],
        "is_grouped": False,
    }
    if evaluation is None and isinstance(model, EventModel):
        return about | _held_out(model.summary())
    if evaluation is None:
        try:
            evaluation = model.cross_validate(project)
        except SlangError as error:
            return about | {"basis": "none", "reason": str(error)}
        about["basis"] = "cross-validated"
    return about | _evaluated(evaluation)


def described(each: Named) -> dict[str, Any]:
    """The settings that a detector or a mixture really has, for a paragraph of methods."""
    model, labels = each.model, each.model.labels
    params = model.get_params(deep=False)
    summary = model.summary()
    if finders := getattr(model.model, "finders", None):
        is_matched = np.isin(range(len(labels)), finders.order[: len(finders.templates)])
        summary["method"] = np.where(is_matched, "templates", "a network")
        params["embedding"] = finders.are_embedded or None
    table = summary.reindex(columns=["examples", "method"]).astype(object)
    return {
        "name": each.name,
        "kind": type(model).__name__,
        "settings": [f"{k}={it!r}" for k, it in params.items() if k != "labels" and it is not None],
        "grid": model.snipper.grid,
        "labels": table.where(table.notna(), None).to_dict("index"),
    }


def _held_out(summary: pd.DataFrame) -> dict[str, Any]:
    if "recall" not in summary:
        return {"basis": "none", "reason": "It matches patterns, and learned from no labels."}
    if summary["recall"].isna().all():
        count = summary["examples"].sum()
        reason = f"It learned from all its examples ({count:,}), and none was set aside."
        return {"basis": "none", "reason": reason}
    scores = [
        {"label": label, "examples": int(row["examples"])}
        | {name: [row[name]] if pd.notna(row[name]) else None for name in ("recall", "precision")}
        for label, row in summary.iterrows()
    ]
    return {"basis": "held out", "kind": "events", "scores": scores, "overall": None}


def _evaluated(evaluation: Evaluation) -> dict[str, Any]:
    """Each measure is its value and the ends of its interval, or None."""
    tables, counts = (evaluation.scores, evaluation.low, evaluation.high), evaluation.confusion
    examples = counts.sum(axis=1)[evaluation.labels]
    scores = [
        {"label": label, "examples": int(count)}
        | {
            name: [table.loc[label, name] for table in tables]
            if pd.notna(tables[0].loc[label, name])
            else None
            for name in MEASURES
            if name in tables[0]
        }
        for label, count in [*examples.items(), (ALL, examples.sum())]
    ]
    cells = counts.drop(index=NOTHING, columns=NOTHING, errors="ignore").stack()
    mistakes = [
        (*pair, n) for pair, n in cells.nlargest(len(cells)).items() if n and pair[0] != pair[1]
    ]
    return {
        "kind": evaluation.kind,
        "held_out": evaluation.held_out,
        "is_grouped": evaluation.is_grouped,
        "recordings": evaluation.trials["recording"].nunique(),
        "scores": scores[:-1],
        "overall": scores[-1],
        "mistakes": mistakes[:MOST_MISTAKES],
    }
