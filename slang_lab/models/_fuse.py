"""Combine a classifier's scores with those of other models for the same spans."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError
from ..algorithms.classification.fusion import LEARNERS, Combiner, aligned, gains, held_out
from ..algorithms.classification.model import ClipModel
from ..algorithms.classification.training_set import PLACE
from ..algorithms.common.arrays import flattened, unflattened
from ..algorithms.common.model_file import FilePath, save_model, stored_model
from ..annotations import fields
from ..annotations.formats import Hints
from ..audio import Paths
from ..embedding.opening import ModelLike
from ..features.featurizers import FeaturizerLike
from ..metrics.evaluation import Groups, group_numbers
from ..metrics.folds import assign_folds
from ..metrics.matching import scores_of
from ..project import Project, checked_project
from ..project.annotations.file_names import Names
from ..project.annotations.importing import read_files
from ._classifier import Classifier
from ._common.cross_validation import example_counts, example_rows
from ._common.grouping import groups_to_hold_out

KIND = "fusion"

Scores: TypeAlias = pd.DataFrame | Paths
Outside: TypeAlias = Scores | Mapping[str, Scores]


@dataclass(frozen=True, eq=False, repr=False)
class Fusion:
    """A classifier combined with outside scores. `sl.fuse` makes one. It shows as its `table`.

    Parameters
    ----------
    table : pandas.DataFrame
        By label, held-out average precision of `ours`, `outside` and `fused`, and the `gain`.
    classifier : Classifier
        Ours, fitted.
    unscored : pandas.Series
        By source and outside label, the score that stands for no detection.
    combiners : dict
        What each label has learned.

    Examples
    --------
    >>> ours = sl.Classifier(["wren", "dog"], method="mfcc-kl")
    >>> sl.fuse(project, "birdnet/", classifier=ours, folds=2).save("fused.slangmodel")
    >>> sl.models.Fusion.load("fused.slangmodel").predict(project, "birdnet-june/")
    """

    table: pd.DataFrame
    classifier: Classifier
    unscored: pd.Series
    combiners: dict[str, Combiner]

    def __repr__(self) -> str:
        return self.table.round(3).to_string()

    def _repr_html_(self) -> str:
        return self.table.round(3).to_html()

    def predict(
        self, project: Project, outside: Outside, spans: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """A row for every label of each of `spans`, by default those of `outside`.

        Parameters
        ----------
        project : Project
            Any that holds the recordings.
        outside : pandas.DataFrame, path or dict
            The other models' scores, as for `fuse`. Named sources need the same names again.
        spans : pandas.DataFrame, optional
            The spans to score.

        Returns
        -------
        pandas.DataFrame
            Spans with a `label`, the fused probability in `score`, and the classifier's own in
            `ours`.
        """
        given = _read(project, outside)
        if missing := set(self.unscored.index.unique("source")) - set(_named(outside)):
            raise InputError(f"The fusion needs the scores of {missing.pop()!r}, under that name.")
        places = given[PLACE].drop_duplicates() if spans is None else spans
        found = self.classifier.predict(project, places, all_labels=True)
        found = found.assign(ours=found["score"], origin="fusion")
        clips = found[PLACE].drop_duplicates()
        theirs = aligned(clips, given).reindex(columns=self.unscored.index).to_numpy(float)
        theirs = np.where(np.isnan(theirs), self.unscored, theirs)
        clip = found.groupby(PLACE, sort=False).ngroup().to_numpy()
        for label, rows in found.groupby("label").groups.items():
            ours = found["ours"][rows].to_numpy()
            found.loc[rows, "score"] = self.combiners[label].scores(ours, theirs[clip[rows]])
        return found

    def save(self, path: FilePath) -> None:
        """Write one file that holds the classifier, the combination and the table, and no code.

        Parameters
        ----------
        path : str or Path
            An earlier model there is replaced, but no other file.
        """
        settings, arrays = self.classifier.model.stored()
        combiners = tuple(self.combiners[each] for each in self.classifier.labels)
        settings["table"] = self.table.to_dict("tight")
        settings["unscored"] = [[*key, score] for key, score in self.unscored.items()]
        save_model(
            path, KIND, settings, arrays | flattened(combiners, KIND), self.classifier.snipper
        )

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        featurizers: Iterable[FeaturizerLike] = (),
        trusted: Iterable[str] = (),
        embedding: ModelLike | None = None,
    ) -> Fusion:
        """Read a saved fusion.

        Parameters
        ----------
        path : str or Path
            A file that `save` wrote.
        featurizers, trusted, embedding : optional
            As for `Classifier.load`.

        Returns
        -------
        Fusion
            It gives the scores that the saved one gave.
        """
        with stored_model(path, KIND, featurizers, embedding) as stored:
            classifier = Classifier._of(ClipModel.restored(stored, trusted))
            combiners = unflattened(tuple[Combiner, ...], stored.arrays, KIND)
            unscored = pd.DataFrame(
                stored.settings["unscored"], columns=["source", "label", "score"]
            )
            return cls(
                pd.DataFrame.from_dict(stored.settings["table"], "tight"),
                classifier,
                unscored.set_index(["source", "label"])["score"],
                dict(zip(classifier.labels, combiners, strict=True)),
            )


def fuse(
    project: Project,
    outside: Outside,
    spans: pd.DataFrame | None = None,
    *,
    by: str = "stacking",
    classifier: Classifier | None = None,
    folds: int = 5,
    groups: Groups | str = None,
    complete: bool = False,
) -> Fusion:
    """Learn to combine a classifier with `outside` scores, and show per label whether it helps.

    Parameters
    ----------
    project : Project
        One that has learned. Its true annotations are the examples, and nothing is stored in it.
    outside : pandas.DataFrame, path or dict
        Spans with a `label` and a `score`, a file or folder of them such as BirdNET's, or several
        of these by name. The labels need not be the project's, and scores may be on any scale.
    spans : pandas.DataFrame, optional
        Labelled spans to use in place of the annotations.
    by : {"stacking", "boosting"}, default "stacking"
        Logistic regression, or boosted trees, which need more clips.
    classifier : Classifier, optional
        Gives the settings of ours. It is left as it is.
    folds : int, default 5
        Into how many parts the recordings are dealt. With fewer groups, each is a fold.
    groups : str, dict or pandas.Series, optional
        Each recording's site, speaker or the like. A group stays on one side of every split, and
        each label must be in at least two. A name takes a column of the metadata.
        By default it is the widest grouping that the project knows.
    complete : bool, default False
        Whether every label of every recording is listed, so that all other time is known to lack
        them.

    Returns
    -------
    Fusion
        Its `table` has a row per label: the number of `examples`, the held-out average precision of
        `ours`, `outside` and `fused`, the `gain` of `fused` over `ours` with a 95% interval from
        `low` to `high`, and a `verdict` of "helped", "hurt" or "unclear". Its `predict` scores new
        spans.

    Examples
    --------
    >>> fusion = sl.fuse(project, "birdnet/", classifier=sl.Classifier(["wren", "dog"]), folds=2)
    >>> fusion.table
    >>> fusion.predict(project, "birdnet-june/")
    """
    checks.choice("way to fuse", by, LEARNERS)
    given = _read(project, outside)
    if classifier is None:  # Only a multi-label classifier learns from rejected detections.
        rejected = spans is None and len(project.annotations.rejections())
        classifier = Classifier(multi_label=True if rejected else None)
    checks.instance("classifier", classifier, Classifier)
    labelled = classifier._examples(project, spans, None, complete, ())
    if aligned(labelled.clips, given).columns.empty:
        raise InputError("No outside score lies on a labelled span, so there is nothing to fuse.")
    groups = groups_to_hold_out(project, groups, example_rows(labelled), folds)
    classifier = classifier._unfitted(multi_label=labelled.multi_label)

    # A classifier is too sure of clips that taught it, so only held-out scores are combined.
    ours = classifier.cross_validate(project, spans, folds=folds, groups=groups, complete=complete)
    labelled = labelled[np.flatnonzero(labelled.clips["recording"].isin(ours.trials["recording"]))]
    recordings, theirs = labelled.clips["recording"], aligned(labelled.clips, given)
    lowest = given.groupby("source")["score"].min().clip(upper=0)
    unscored = pd.Series(lowest[theirs.columns.get_level_values(0)].to_numpy(), theirs.columns)
    values = np.where(theirs.isna(), unscored, theirs)
    fold = recordings.map(assign_folds(example_counts(labelled), folds, groups)).to_numpy()
    group = recordings.map(group_numbers(list(recordings.unique()), groups)).to_numpy()

    trials, combiners = {}, {}
    for label, column in zip(labelled.labels, labelled.truth.T, strict=True):
        known = ~np.isnan(column)
        own = ours.trials.loc[ours.trials["label"] == label, "score"].to_numpy()
        others, is_true = values[known], column[known] == 1
        combiners[label] = Combiner.fit(own, others, is_true, by)
        trials[label] = pd.DataFrame({"is_true": is_true, "group": group[known]}).assign(
            ours=own,
            outside=held_out(None, others, is_true, fold[known], by),
            fused=held_out(own, others, is_true, fold[known], by),
        )
    classifier.fit(project, spans, complete=complete)
    return Fusion(gains(trials), classifier, unscored, combiners)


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
            batch = read_files(scores, names, None, Hints())
            table = batch.spans.assign(recording=[each.name for each in batch.recordings])
        tables.append(table[[*PLACE, "label"]].assign(score=scores_of(table), source=source))
    return pd.concat(tables, ignore_index=True)


def _named(outside: Outside) -> Mapping[str, Scores]:
    return outside if isinstance(outside, Mapping) else {"outside": outside}
