"""Combine a classifier's scores with those of other models for the same spans."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError
from ..algorithms.classification.fusion import LEARNERS, Combiner, aligned, gains, held_out
from ..algorithms.classification.training_set import PLACE, Examples
from ..annotations import fields
from ..annotations.formats import Hints
from ..audio import Paths
from ..metrics.evaluation import Groups, group_numbers
from ..metrics.folds import assign_folds
from ..metrics.matching import scores_of
from ..project import Project, checked_project
from ..project.annotations.file_names import Names
from ..project.annotations.importing import read_files
from ._classifier import Classifier
from ._common.cross_validation import by_file

Scores: TypeAlias = pd.DataFrame | Paths
Outside: TypeAlias = Scores | Mapping[str, Scores]


@dataclass(frozen=True, eq=False, repr=False)
class Fusion:
    """Shows as its `table`, and scores new spans with `predict`."""

    table: pd.DataFrame
    """By label, held-out average precision of `ours`, `outside` and `fused`, and the `gain`."""
    classifier: Classifier
    _unscored: pd.Series
    """By source and outside label: the score that stands for no detection."""
    _combiners: dict[str, Combiner]

    def __repr__(self) -> str:
        return self.table.round(3).to_string()

    def _repr_html_(self) -> str:
        return self.table.round(3).to_html()

    def predict(
        self, project: Project, outside: Outside, spans: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """A row for every label of each of `spans`, by default those of `outside`.

        `score` is the fused chance, and `ours` the classifier's own.
        """
        given = _read(project, outside)
        if missing := set(self._unscored.index.unique("source")) - set(_named(outside)):
            raise InputError(f"The fusion needs the scores of {missing.pop()!r}, under that name.")
        places = given[PLACE].drop_duplicates() if spans is None else spans
        found = self.classifier.predict(project, places, all_labels=True)
        found = found.assign(ours=found["score"], origin="fusion")
        clips = found[PLACE].drop_duplicates()
        theirs = aligned(clips, given).reindex(columns=self._unscored.index).to_numpy(float)
        theirs = np.where(np.isnan(theirs), self._unscored, theirs)
        clip = found.groupby(PLACE, sort=False).ngroup().to_numpy()
        for label, rows in found.groupby("label").groups.items():
            ours = found["ours"][rows].to_numpy()
            found.loc[rows, "score"] = self._combiners[label].scores(ours, theirs[clip[rows]])
        return found


def fuse(
    project: Project,
    outside: Outside,
    spans: pd.DataFrame | None = None,
    *,
    by: str = "stacking",
    classifier: Classifier | None = None,
    folds: int = 5,
    groups: Groups = None,
    complete: bool = False,
) -> Fusion:
    """Learn to combine a classifier with `outside` scores, and show per label whether it helps.

    `outside` is a table of scored spans, a file or folder such as BirdNET's, or a dictionary of
    them by name. Its labels need not be the project's. `by` is "stacking" or "boosting". The rest
    is as in `Classifier.cross_validate`, and `classifier` gives the settings of ours.

    >>> fusion = fuse(project, "birdnet/")
    >>> fusion.predict(project, "birdnet-june/")
    """
    checks.choice("way to fuse", by, LEARNERS)
    given = _read(project, outside)
    if classifier is None:  # Only a multi-label classifier learns from rejected detections.
        rejected = spans is None and len(project.annotations.rejections())
        classifier = Classifier(multi_label=True if rejected else None)
    checks.instance("classifier", classifier, Classifier)
    taught = classifier._examples(project, spans, None, complete, ())
    if aligned(taught.clips, given).columns.empty:
        raise InputError("No outside score lies on a labelled span, so there is nothing to fuse.")
    groups = by_file(project) if groups is None else groups
    classifier = classifier._unfitted(multi_label=taught.multi_label)

    # A classifier is too sure of clips that taught it, so only held-out scores are combined.
    ours = classifier.cross_validate(project, spans, folds=folds, groups=groups, complete=complete)
    taught = taught[np.flatnonzero(taught.clips["recording"].isin(ours.trials["recording"]))]
    recordings, theirs = taught.clips["recording"], aligned(taught.clips, given)
    lowest = given.groupby("source")["score"].min().clip(upper=0)
    unscored = pd.Series(lowest[theirs.columns.get_level_values(0)].to_numpy(), theirs.columns)
    values = np.where(theirs.isna(), unscored, theirs)
    fold = recordings.map(assign_folds(_kinds(taught), folds, groups)).to_numpy()
    group = recordings.map(group_numbers(list(recordings.unique()), groups)).to_numpy()

    trials, combiners = {}, {}
    for label, column in zip(taught.labels, taught.truth.T, strict=True):
        known = ~np.isnan(column)
        own = ours.trials.loc[ours.trials["label"] == label, "score"].to_numpy()
        lesson = values[known], column[known] == 1
        combiners[label] = Combiner.fit(own, *lesson, by)
        trials[label] = pd.DataFrame({"is_true": lesson[1], "group": group[known]}).assign(
            ours=own,
            outside=held_out(None, *lesson, fold[known], by),
            fused=held_out(own, *lesson, fold[known], by),
        )
    classifier.fit(project, spans, complete=complete)
    return Fusion(gains(trials), classifier, unscored, combiners)


def _kinds(taught: Examples) -> pd.DataFrame:
    """Counted as the classifier's cross-validation counts them, which gives the same folds."""
    sides = [taught.truth == 1, taught.truth == 0][: 1 + taught.multi_label]
    return pd.DataFrame(np.hstack(sides)).groupby(taught.clips["recording"]).sum()


def _read(project: Project, outside: Outside) -> pd.DataFrame:
    """Scored spans with their `source`, under the project's names for the recordings."""
    checked_project(project)
    if not (sources := _named(outside)):
        raise InputError("There are no outside scores.")
    names, tables = Names(project.all_recordings()), []
    for source, scores in sources.items():
        if isinstance(scores, pd.DataFrame):
            table = fields.checked(fields.as_table(scores))
            meant = {written: names.find(written).name for written in table["recording"].unique()}
            table["recording"] = table["recording"].map(meant)
        else:
            batch = read_files(scores, names, None, None, Hints())
            table = batch.spans.assign(recording=[each.name for each in batch.recordings])
        tables.append(table[[*PLACE, "label"]].assign(score=scores_of(table), source=source))
    return pd.concat(tables, ignore_index=True)


def _named(outside: Outside) -> Mapping[str, Scores]:
    return outside if isinstance(outside, Mapping) else {"outside": outside}
