"""Precision against score, and the threshold for a wanted precision, from a checked sample."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError, SlangWarning
from ..annotations.fields import SpansLike
from ..metrics.sampled_precision import WANTED, lowest_reaching
from ..project import Project
from ..project.tally import UNCHECKED
from .counting import Labels, Survey


def precision(
    project: Project,
    spans: SpansLike | None = None,
    *,
    by: str | Iterable[str] | None = None,
    label: Labels = None,
) -> pd.DataFrame:
    """The share of detections that is right above each score, from those that you have checked.

    Each verdict is weighted by the unchecked detections that lie near it in score, so it does not
    matter that some scores were sampled more thickly than others.

    Parameters
    ----------
    project : Project
        The project that holds the verdicts.
    spans : DataFrame, optional
        All the detections from which the sample was drawn. By default those that are stored in the
        project, such as BirdNET's, with the ones that were accepted or rejected.
    by : str or list of str, optional
        Columns of the metadata. Each group then has its own curve, from its own verdicts.
    label : str or list of str, optional
        Only these labels. By default all.

    Returns
    -------
    DataFrame
        For each `label`, group and `threshold`: the `precision` with its 95% interval from `low` to
        `high`, how many detections are `kept`, and how many of those were `checked`. The precision
        is empty at scores far below any that were checked.

    Examples
    --------
    >>> found = sl.spans.table("monday.wav", range(20), range(1, 21), "fox", np.arange(20) / 20)
    >>> project.annotations.reject(found[:8:2])
    >>> project.annotations.accept(found[8::2])
    >>> sl.survey.precision(project, found)
    """
    curves = _curves(_checked(project, spans, label), by)
    return pd.concat([pd.DataFrame(keys | curve) for keys, curve in curves], ignore_index=True)


def threshold(
    project: Project,
    spans: SpansLike | None = None,
    *,
    precision: float = WANTED,
    by: str | Iterable[str] | None = None,
    label: Labels = None,
    sure: bool = False,
) -> pd.DataFrame:
    """The lowest score above which a wanted share of the detections is right.

    Check a sample first, with ``sl.widgets.review(project, spans, order="bands")``.

    Parameters
    ----------
    project : Project
        The project that holds the verdicts.
    spans : DataFrame, optional
        All the detections from which the sample was drawn. By default those that are stored in the
        project, such as BirdNET's, with the ones that were accepted or rejected.
    precision : float, default 0.9
        The wanted share, above 0 and up to 1.
    by : str or list of str, optional
        Columns of the metadata. Each group then has its own threshold, from its own verdicts.
    label : str or list of str, optional
        Only these labels. By default all.
    sure : bool, default False
        Whether the lower end of the interval must reach the wanted share, not just the estimate.

    Returns
    -------
    DataFrame
        A row for each `label` and group, with the columns of `sl.survey.precision` at its
        `threshold`. They are empty where no score reaches the wanted share. `rates` and `history`
        take this table as their `threshold`.

    Examples
    --------
    >>> found = sl.spans.table("monday.wav", range(20), range(1, 21), "fox", np.arange(20) / 20)
    >>> project.annotations.reject(found[:8:2])
    >>> project.annotations.accept(found[8::2])
    >>> sl.survey.threshold(project, found, precision=0.8)
    """
    wanted = checks.number("precision", precision, 0, 1, above=True)
    return threshold_table(_checked(project, spans, label), wanted, by, sure)


def threshold_table(
    survey: Survey, wanted: float, by: str | Iterable[str] | None = None, sure: bool = False
) -> pd.DataFrame:
    rows = []
    for keys, curve in _curves(survey, by):
        at = lowest_reaching(curve, "low" if sure else "precision", wanted)
        rows.append(keys | {name: np.nan if at is None else it[at] for name, it in curve.items()})
    return pd.DataFrame(rows).astype({"kept": "Int64", "checked": "Int64"})


def _checked(project: Project, spans: SpansLike | None, label: Labels) -> Survey:
    survey = Survey(project, spans, label)
    if not (survey.events["sampled"] & survey.events["score"].notna()).any():
        raise InputError(
            "None of these detections has both a score and a verdict. Check some with "
            "`sl.widgets.review(project, spans, order='bands')`. For detections that are stored in "
            "the project, leave `spans` out."
        )
    if spans is None and not (survey.events["verdict"] == UNCHECKED).any():
        message = (
            "The project stores no unchecked detections, so this describes only the checked ones. "
            "If they are a sample, pass all the detections as `spans`."
        )
        warnings.warn(message, SlangWarning, stacklevel=3)
    return survey


def _curves(
    survey: Survey, by: str | Iterable[str] | None
) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    names = survey.effort.grouping(by)
    keys = pd.DataFrame({"label": survey.events["label"]} | {it: survey.column(it) for it in names})
    for values, own in keys[survey.events["score"].notna()].groupby(list(keys), dropna=False):
        yield dict(zip(keys, values, strict=True)), survey.sample(own.index.to_numpy()).curve()
