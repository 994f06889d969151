"""What findings start from: events with their verdicts, and the recordings that were heard."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError, SlangWarning, unknown
from ..annotations import fields
from ..annotations.fields import SpansLike, as_labels
from ..metrics.sampled_precision import VerdictSample
from ..project import Project, checked_project
from ..project.effort import Effort
from ..project.selectors import Selector
from ..project.tally import CONFIRMED, REJECTED, UNCHECKED, tally
from .searched import searched

Labels: TypeAlias = str | Iterable[str] | None
Thresholds: TypeAlias = float | Mapping[str, float] | pd.DataFrame | None


class Survey:
    """`events` has a row per event, and `rows` gives each one's row in `effort.recordings`."""

    def __init__(
        self,
        project: Project,
        spans: SpansLike | None,
        label: Labels = None,
        zone: str | float | None = None,
        recordings: Labels = None,
        *,
        everything: bool = False,
        source: SpansLike | None = None,
    ) -> None:
        """`source` is what `predict` gave, where `spans` have been made from that."""
        checked_project(project)
        self.effort = Effort(project, zone)
        source = spans if source is None else source
        self._runs = project.annotations.runs(source)
        if everything and source is not None:
            self._runs += project.annotations.runs()
        if getattr(spans, "attrs", None):  # pandas would copy them at every step.
            spans = pd.DataFrame(spans)
        events = tally(project, spans, everything=everything)
        for path in events["path"][events["path"] != ""][:1] if "path" in events else ():
            raise InputError(f"{path} is not a recording of this project; add it first.")
        listened = [name for run in self._runs for name in run.labels]
        known = sorted({*events["label"].unique(), *listened})
        self.labels = known if label is None else as_labels(label)
        if label is not None:
            for name in set(self.labels).difference(known, project.annotations.labels()):
                warnings.warn(str(unknown("label", name, known)), SlangWarning, stacklevel=3)
            events = events[events["label"].isin(self.labels)]
        rows, self._chosen = self.effort.positions(events["recording"]), None
        if recordings is not None:
            chosen = Selector(self.effort.all).chosen(recordings)
            self._chosen = self.effort.names.isin([each.name for each in chosen])
            events, rows = events[self._chosen[rows]], rows[self._chosen[rows]]
        self.events, self.rows = events.reset_index(drop=True), rows

    @cached_property
    def searched(self) -> list[tuple[list[str], np.ndarray]]:
        """Groups of the labels, each with a mask of the recordings that were searched for them."""
        names = self.effort.names
        return searched(self.events, self.rows, names, self.labels, self._runs, self._chosen)

    @property
    def heard(self) -> np.ndarray:
        """Which recordings were searched for any of the labels."""
        none = np.zeros(len(self.effort.all), bool)
        return np.logical_or.reduce([none, *(mask for _, mask in self.searched)])

    def column(self, name: str) -> pd.Series:
        """Each event's value in a column of the recordings."""
        return self.effort.recordings[name].iloc[self.rows].reset_index(drop=True)

    def sample(self, rows: np.ndarray) -> VerdictSample:
        own = self.events.iloc[rows]
        right = own["verdict"].map({CONFIRMED: 1.0, REJECTED: 0.0, UNCHECKED: np.nan})
        return VerdictSample(
            own["score"].to_numpy(), right.to_numpy(float), own["sampled"].to_numpy()
        )

    def counted(self, threshold: Thresholds) -> np.ndarray:
        """Which events count: those that are not rejected, nor scored below their threshold."""
        least, verdicts = self.least(threshold), self.events["verdict"]
        if len(failed := self.events["label"][np.isposinf(least)].unique()):
            message = f"{failed[0]!r} has no threshold, so only its confirmed events are counted."
            warnings.warn(message, SlangWarning, stacklevel=3)
        is_kept = np.where(
            np.isposinf(least), verdicts == CONFIRMED, ~(self.events["score"] < least)
        )
        return is_kept & (verdicts != REJECTED).to_numpy()

    def least(self, threshold: Thresholds) -> np.ndarray:
        """Each event's threshold: NaN for none, and infinite where none could be found."""
        labels = self.events["label"]
        if isinstance(threshold, pd.DataFrame):
            if not {"label", "threshold"} <= set(threshold):
                raise InputError("A table of thresholds is what `sl.survey.threshold` gives.")
            keys = [name for name in threshold if name in [*self.effort.columns, "recording"]]
            if threshold.duplicated(["label", *keys]).any():
                raise InputError("The table has several thresholds for one label and group.")
            ours = pd.DataFrame({"label": labels} | {name: self.column(name) for name in keys})
            theirs = threshold[["label", *keys, "threshold"]].fillna({"threshold": np.inf})
            return ours.merge(theirs, how="left")["threshold"].to_numpy(float)
        if isinstance(threshold, Mapping):
            given = {fields.tidy(name): _score(each) for name, each in threshold.items()}
            return labels.map(given).to_numpy(float)
        return np.full(len(labels), np.nan if threshold is None else _score(threshold))


def _score(threshold: float) -> float:
    return checks.number("threshold", threshold, -np.inf)
