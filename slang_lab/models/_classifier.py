"""Label whole clips, or given spans."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from .._base import checks
from .._base.errors import InputError
from .._base.parallel import Client
from .._base.progress import say
from ..algorithms.classification.methods.registry import DEFAULT, Method
from ..algorithms.classification.model import ClipModel
from ..algorithms.classification.training_set import Examples, examples
from ..algorithms.common.batch import Audio
from ..algorithms.common.cepstra import Cepstra
from ..algorithms.common.model_file import FilePath, save_model, stored_model
from ..annotations import fields
from ..features.featurizers import FeaturizerLike
from ..project import Project
from ..snips import Rows, Snipper
from ._common import clips, targets, training_set
from ._common.base import LabelModel

if TYPE_CHECKING:
    from ..metrics import Evaluation
    from ..metrics.evaluation import Groups

KIND = "classifier"


class Classifier(LabelModel[ClipModel]):
    """Learns from a project's labelled spans, then labels clips anywhere.

    `labels` picks some of the labels. `method` is "snips", or another that `compare` tries.
    `estimator` is any scikit-learn classifier, in place of the built-in one. `multi_label` lets a
    clip have any number of labels; by default it is on when the annotations need it.

    >>> classifier = Classifier().fit(project)
    >>> classifier.predict("clips/")
    """

    MOST_LABELS = 1000

    def __init__(
        self,
        labels: str | Iterable[str] | None = None,
        *,
        method: str = DEFAULT,
        estimator: Any = None,
        multi_label: bool | None = None,
    ) -> None:
        if hasattr(labels, "fit"):
            raise InputError("Name the estimator, as in `Classifier(estimator=SVC())`.")
        super().__init__(labels)
        Method(method, estimator)  # It refuses a bad pair.
        self.method, self.estimator, self._asked_multi_label = method, estimator, multi_label

    def _described(self) -> str:
        kind = "any of" if self.multi_label else "one of"
        by = "" if self.model.method.name == DEFAULT else f", by {self.model.method.name}"
        return f": {kind} {', '.join(self.labels)}{by}; {self.snipper.grid}"

    @property
    def _method(self) -> Method:
        return Method(self.method, self.estimator)

    @property
    def multi_label(self) -> bool:
        return self.model.multi_label

    @property
    def snipper(self) -> Snipper | Cepstra:
        return self.model.encoder

    @property
    def weights(self) -> pd.DataFrame:
        """How much each alphabet counts, through its snips' counts, order and n-grams."""
        if (method := self.model.method).hears != "snips":
            raise InputError(f"Method {method.name!r} hears MFCCs, so it has no alphabets.")
        return self.model.vectors.evidence()

    def fit(
        self,
        project: Project,
        spans: pd.DataFrame | None = None,
        *,
        recordings: Iterable[str] | None = None,
        complete: bool = False,
        trust: Iterable[str] = (),
    ) -> Classifier:
        """Learn from the project's annotations, or from `spans` in their place. Each is a clip.

        Only `recordings` are heard, if given, and the alphabets are learned anew from them.
        `complete` says that every label of every recording is listed. `trust` names models whose
        labels count as true.
        """
        self._method.check_installed()
        heard = None if recordings is None else training_set.chosen(project, recordings)
        taught = self._examples(project, spans, heard, complete, trust)
        taught.check()
        taught.warn_if_few()
        encoder = clips.encoder_for(project, self._method.hears, heard)
        self._model = clips.fitted(self._method, encoder, *clips.heard(project, encoder, taught))
        return self

    def predict(
        self,
        audio: Audio | Project | pd.DataFrame,
        spans: pd.DataFrame | None = None,
        *,
        all_labels: bool = False,
        channel: int | None = None,
        client: Client | None = None,
    ) -> pd.DataFrame:
        """A span for each recording in files, folders, a `Sound` or a project, with its label.

        With `spans`, those are labelled instead; spans that carry `path` need no audio. If
        multi-label, there is a row for each label that a clip has. `all_labels` gives a row for
        every label of every clip, with its score. A dask `client`'s workers share the recordings.
        """
        work = partial(self.model.labelled, all_labels=all_labels)
        return targets.results(self.snipper, audio, spans, work, channel=channel, client=client)

    def why(
        self, prediction: pd.Series | pd.DataFrame | Mapping[str, Any], audio: Any = None
    ) -> pd.DataFrame:
        """Stretches of one predicted span with their `snips`, the most decisive first.

        `score` is how far the log-odds of the span's label fall without the stretch. `audio` is
        the project or `Sound`, if the span has no `path`.
        """
        span = fields.checked(fields.as_table(prediction))
        if len(span) != 1:
            raise InputError(f"`why` explains one span, such as `found.iloc[0]`, not {len(span)}.")
        label = checks.choice("label", span["label"].iloc[0], self.labels)

        def reasons(places: pd.DataFrame, snips: list[Rows]) -> pd.DataFrame:
            return self.model.reasons(places.iloc[0], snips[0], label)

        source, given = (span, None) if audio is None else (audio, span)
        return targets.results(self.snipper, source, given, reasons)

    def cross_validate(
        self,
        project: Project,
        spans: pd.DataFrame | None = None,
        *,
        folds: int = 5,
        groups: Groups = None,
        complete: bool = False,
        trust: Iterable[str] = (),
    ) -> Evaluation:
        """Test each clip with alphabets and a classifier that never heard its recording.

        `groups` maps recordings to what they share, such as a site or a speaker, and keeps each
        group on one side too. This classifier is left as it is.
        """
        from ._common.cross_validation import cross_validate_clips

        taught = self._examples(project, spans, None, complete, trust)
        return cross_validate_clips(project, taught, [self._method], folds, groups)[0].evaluation

    def save(self, path: FilePath) -> None:
        """Write one file that holds all that `predict` needs, and no code."""
        save_model(path, KIND, *self.model.stored(), self.snipper)

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        featurizers: Iterable[FeaturizerLike] = (),
        trusted: Iterable[str] = (),
    ) -> Classifier:
        """Read a saved classifier. `featurizers` are your own, if its alphabets came from any.

        `trusted` names the types of its estimator that you vouch for, if an error asks for that.
        """
        with stored_model(path, KIND, featurizers) as stored:
            model = ClipModel.restored(stored, trusted)
        name, estimator = model.method.name, model.method.estimator
        classifier = cls(
            model.labels, method=name, estimator=estimator, multi_label=model.multi_label
        )
        classifier._model = model
        return classifier

    def _examples(
        self,
        project: Project,
        spans: pd.DataFrame | None,
        recordings: list[str] | None,
        complete: bool,
        trust: Iterable[str],
    ) -> Examples:
        trust = list(trust)
        known = self._training_labels(
            project, spans, recordings=recordings, complete=complete, tags=False, trust=trust
        )
        others = known.events
        if self._asked_labels is not None:
            others = training_set.true_spans(project, spans, None, trust)
        evidence = clips.evidence(project, known, others, recordings)
        taught = examples(evidence, self._asked_multi_label)
        if self._asked_multi_label is None and taught.multi_label and len(taught.labels) > 1:
            say("Some clips have several labels or none, so this classifier is multi-label.")
        return taught
