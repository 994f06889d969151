"""The result of an evaluation: scores with intervals, and every prediction as a span to hear."""

from __future__ import annotations

import html
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError
from .._base.progress import counted
from . import confidence, ranking
from .confidence import Interval

NOTHING = "(nothing)"
ALL = "(all)"

Groups: TypeAlias = Mapping[str, object] | pd.Series | None
"""Each recording's group, such as its site or speaker. None makes each recording a group."""


class Grouping(dict[str, object]):
    """Groups that know what one of them is called, and whether a person stated them."""

    def __init__(self, groups: Mapping[str, object], name: str, is_stated: bool) -> None:
        super().__init__(groups)
        self.name, self.is_stated = name, is_stated


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How well predictions agree with the truth. It shows as a table in a notebook.

    `scores` has a row per label and one for "(all)", and `low` and `high` have their 95% intervals.
    The columns are `precision`, `recall`, `f1`, `average_precision`, `roc_auc` and
    `equal_error_rate`, and for events also `segment_f1` and `false_alarms_per_hour`. `confusion`
    counts the `predictions` by true and predicted label, and single-label clips have an `accuracy`.

    Examples
    --------
    >>> truth = project.annotations.truth()
    >>> found = truth.assign(start=truth.start + 0.05, end=truth.end + 0.05)[5:]
    >>> evaluation = sl.metrics.evaluate_events(truth, found, project.recordings)
    >>> evaluation.cell("wren", "wren"), evaluation.mistakes("wren"), evaluation.curve("wren")
    """

    kind: Literal["single-label", "multi-label", "events"]
    labels: list[str]
    predictions: pd.DataFrame
    """Spans with the predicted `label` and the `truth`. Either may be "(nothing)"."""
    trials: pd.DataFrame
    """Scored clips or segments, by `label` and `recording`, as `ranking` takes them."""
    detections: pd.DataFrame | None = None
    """For events: trials that are whole detections, with missed events at minus infinity."""
    tallies: pd.DataFrame | None = None
    """For events, by `label` and `recording`: `hours`, and `right` and `wrong` segments."""
    groups: Groups = None

    @property
    def scores(self) -> pd.DataFrame:
        """A row per label and one for "(all)", with a column per measure."""
        return self._estimates["value"]

    @property
    def low(self) -> pd.DataFrame:
        """The lower end of each score's 95% interval."""
        return self._estimates["low"]

    @property
    def high(self) -> pd.DataFrame:
        """The upper end of each score's 95% interval."""
        return self._estimates["high"]

    @property
    def accuracy(self) -> float:
        """The share of clips that got their one true label."""
        if self.kind != "single-label":
            raise InputError("Accuracy needs one label per clip. See `scores` for F1.")
        return float((self.predictions["truth"] == self.predictions["label"]).mean())

    @property
    def held_out(self) -> str:
        """What was kept whole, with its number, such as "6 sites"."""
        usual = "recording" if self.groups is None else "group"
        name = self.groups.name if isinstance(self.groups, Grouping) else usual
        return counted(self._group_count, name)

    @property
    def is_grouped(self) -> bool:
        """Whether the groups were stated, so that no source can be on both sides of a split."""
        return (
            self.groups.is_stated if isinstance(self.groups, Grouping) else self.groups is not None
        )

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """Counts, with a row per true label and a column per predicted one."""
        counts = pd.crosstab(self.predictions["truth"], self.predictions["label"])
        names = self.labels + [NOTHING] * (NOTHING in counts.index or NOTHING in counts.columns)
        counts = counts.reindex(index=names, columns=names, fill_value=0).astype(int)
        return counts.rename_axis(index="truth", columns="predicted")

    def cell(self, truth: str | None = None, predicted: str | None = None) -> pd.DataFrame:
        """The spans in a cell, row or column of `confusion`, the most confident first.

        Parameters
        ----------
        truth, predicted : str, optional
            The true and the predicted label, or "(nothing)". One that is left out may be any.

        Returns
        -------
        pandas.DataFrame
            Spans with the predicted `label`, its `score` and the `truth`.
        """
        rows = self.predictions
        for column, name in (("truth", truth), ("label", predicted)):
            if name is not None:
                checks.choice("label", name, [*self.labels, NOTHING])
                rows = rows[rows[column] == name]
        return rows.sort_values("score", ascending=False, kind="stable", ignore_index=True)

    def mistakes(self, truth: str | None = None, predicted: str | None = None) -> pd.DataFrame:
        """As `cell`, without the predictions that are right.

        Parameters
        ----------
        truth, predicted : str, optional
            The true and the predicted label, or "(nothing)". One that is left out may be any.

        Returns
        -------
        pandas.DataFrame
            Spans with the predicted `label`, its `score` and the `truth`.
        """
        rows = self.cell(truth, predicted)
        return rows[rows["truth"] != rows["label"]].reset_index(drop=True)

    def curve(self, label: str) -> pd.DataFrame:
        """Precision, recall, miss rate and false alarm rate at each threshold.

        Parameters
        ----------
        label : str
            The label that is scored against all else.

        Returns
        -------
        pandas.DataFrame
            A row for each `threshold`, from the highest, with `precision`, `recall`, `miss_rate`
            and `false_alarm_rate`. For events, the first two count whole events, and the rates
            count segments.
        """
        checks.choice("label", label, self.labels)
        rates = ranking.curve(self.trials[self.trials["label"] == label])
        if self.detections is None:
            return rates
        events = ranking.curve(self.detections[self.detections["label"] == label])
        parts = [events.drop(columns=["miss_rate", "false_alarm_rate"]), rates.iloc[:, [0, 3, 4]]]
        joined = pd.merge(*parts, on="threshold", how="outer", sort=True)
        return joined.iloc[::-1].ffill().reset_index(drop=True)

    def __repr__(self) -> str:
        return f"{self._headline()}\n{self._written().to_string()}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self._headline())}</p>{self._written().to_html()}"

    def _headline(self) -> str:
        name, column = ("Accuracy", "recall") if self.kind == "single-label" else ("F1", "f1")
        text = f"{name} {self._written().loc[ALL, column]} on {self.held_out}, with 95% intervals."
        if isinstance(self.groups, Grouping) and not self.is_grouped:
            text += " No site or other source was held out, so new ones may score far lower."
        return text

    def _written(self) -> pd.DataFrame:
        def written(value: float, low: float, high: float) -> str:
            digits = 3 if high <= 1 else 1
            text = f"{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"
            return "" if np.isnan(value) else text

        cells = [list(map(written, self.scores[c], self.low[c], self.high[c])) for c in self.scores]
        table = pd.DataFrame(cells, self.scores.columns, self.scores.index).T
        examples = self.confusion.sum(axis=1)[self.labels]
        table.insert(0, "examples", [*examples, examples.sum()])
        return table

    @cached_property
    def _group_numbers(self) -> pd.Series:
        names = pd.unique(pd.concat([self.trials["recording"], self.predictions["recording"]]))
        return group_numbers(list(names), self.groups)

    @property
    def _group_count(self) -> int:
        return int(self._group_numbers.max()) + 1

    @cached_property
    def _estimates(self) -> dict[str, pd.DataFrame]:
        count = min(self._group_count, confidence.MOST_GROUPS)
        weights = confidence.group_weights(count)
        tables: dict[str, dict[str, dict[str, float]]] = {"value": {}, "low": {}, "high": {}}
        for label, measure, values, bounds in self._resampled(weights):
            ends = [*confidence.bootstrap(values[1:], count), *bounds, values[0]]
            figures = [np.nan] * 3 if np.isnan(values[0]) else [values[0], *_extent(ends)]
            for table, figure in zip(tables.values(), figures, strict=True):
                table.setdefault(measure, {})[label] = figure
        return {name: pd.DataFrame(table).rename_axis("label") for name, table in tables.items()}

    def _resampled(self, weights: np.ndarray) -> Iterator[tuple[str, str, np.ndarray, Interval]]:
        """Each label's measures under every row of `weights`, with their binomial intervals."""

        def grouped(rows: pd.DataFrame) -> pd.DataFrame:
            numbers = rows["recording"].map(self._group_numbers).to_numpy(int)
            return rows.assign(group=numbers % weights.shape[1])

        def total(rows: pd.DataFrame, amounts: pd.Series) -> np.ndarray:
            return weights @ np.bincount(rows["group"], amounts, weights.shape[1])

        def of(rows: pd.DataFrame, label: str) -> pd.DataFrame:
            return rows if label == ALL else rows[rows["label"] == label]

        said, trials = grouped(self.predictions), grouped(self.trials)
        detections = None if self.detections is None else grouped(self.detections)
        ranked: list[np.ndarray] = []
        for label in [*self.labels, ALL]:
            true, claimed = (
                said[name] != NOTHING if label == ALL else said[name] == label
                for name in ("truth", "label")
            )
            right = total(said, true & (said["truth"] == said["label"]))
            trues, claims = total(said, true), total(said, claimed)
            for name, cases in (("precision", claims), ("recall", trues)):
                share = _ratio(right, cases)
                yield label, name, share, confidence.wilson(share[0], cases[0])
            yield label, "f1", *_f1(right, trues + claims - 2 * right)
            if self.tallies is not None:
                tally = grouped(of(self.tallies, label))
                segments = (total(tally, tally[name]) for name in ("right", "wrong"))
                yield label, "segment_f1", *_f1(*segments)
                # Every label listens to the same hours, so their false alarms add up.
                hours = total(tally, tally["hours"]) / (len(self.labels) if label == ALL else 1)
                bounds = confidence.poisson(claims[0] - right[0], hours[0])
                yield label, "false_alarms_per_hour", _ratio(claims - right, hours), bounds
            if label == ALL:
                values = _ratio(np.nansum(ranked, axis=0), np.isfinite(ranked).sum(axis=0))
            else:
                values = ranking.measures(of(trials, label), weights)
                if detections is not None:
                    values[:, 0] = ranking.measures(of(detections, label), weights)[:, 0]
                ranked.append(values)
            false = of(trials, label).query("not is_true")["count"].sum()
            for name, column in zip(ranking.MEASURES, values.T, strict=True):
                cases = trues[0] if name == "average_precision" else min(trues[0], false)
                yield label, name, column, confidence.wilson(min(column[0], 1), cases)


def group_numbers(recordings: list[str], groups: Groups) -> pd.Series:
    """A number from 0 for each recording's group, whatever the order of `recordings`."""
    names = pd.Series(recordings, recordings)
    if groups is not None:
        if not isinstance(groups, Mapping | pd.Series):
            raise InputError(
                "`groups` maps each recording's name to its group, as a dict or Series."
            )
        names = names.map(dict(groups.items()))
        if names.isna().any():
            raise InputError(f"`groups` has no group for recording {names.isna().idxmax()!r}.")
    return pd.Series(pd.factorize(names.astype(str), sort=True)[0], recordings)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)


def _f1(right: np.ndarray, wrong: np.ndarray) -> tuple[np.ndarray, Interval]:
    return _ratio(2 * right, 2 * right + wrong), confidence.f1_interval(right[0], wrong[0])


def _extent(values: list[float]) -> Interval:
    return np.nanmin(values), np.nanmax(values)
