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
from ..embedding.opening import ModelLike
from ..features.featurizers import FeaturizerLike
from ..project import Project
from ..snips import Rows, Snipper
from ._common import clip_prediction, clips, training_set
from ._common.base import LabelModel

if TYPE_CHECKING:
    from ..metrics import Evaluation
    from ..metrics.evaluation import Groups

KIND = "classifier"


class Classifier(LabelModel[ClipModel]):
    """Learns from a project's labelled spans, then labels clips anywhere.

    To find where events start and end in long recordings, use a `Detector`.

    Parameters
    ----------
    labels : str or list of str, optional
        Learn only these, each with its synonyms and kinds. By default all, up to 1,000.
    method : str, default "snips"
        Or another that `compare` tries: "mfcc-kl", "gmm-histogram", "plsa", "gmm-hmm", "dsn" or
        "t-dsn".
    estimator : scikit-learn classifier, optional
        It takes the place of the built-in kernel ridge, with the method "snips".
    multi_label : bool, optional
        Whether a clip may have several labels, or none. By default it may if a clip has two labels,
        if there is only one label, or if a reviewed recording has none while others are labelled
        whole.
    embedding : bool, default True
        Whether to use the project's embedding, if it has one, as far as that helps on held-out
        examples. `weights` shows its share.

    Examples
    --------
    >>> classifier = sl.Classifier(["wren", "dog"]).fit(project)
    >>> found = classifier.predict("next-card/")
    >>> classifier.why(found.iloc[0])
    >>> classifier.save("clips.slangmodel")
    >>> sl.Classifier.load("clips.slangmodel").labels
    >>> classifier.cross_validate(project, folds=2)
    """

    MOST_LABELS = 1000

    def __init__(
        self,
        labels: str | Iterable[str] | None = None,
        *,
        method: str = DEFAULT,
        estimator: Any = None,
        multi_label: bool | None = None,
        embedding: bool = True,
    ) -> None:
        if hasattr(labels, "fit"):
            raise InputError("Name the estimator, as in `Classifier(estimator=SVC())`.")
        super().__init__(labels)
        Method(method, estimator)  # It refuses a bad pair.
        self.method, self.estimator, self._asked_multi_label = method, estimator, multi_label
        self.embedding = checks.instance("embedding", embedding, bool)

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
        """How much each alphabet's counts, order and n-grams weigh, and any embedding."""
        method = self._method if self._model is None else self._model.method
        if method.hears != "snips":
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

        Parameters
        ----------
        project : Project
            One that has learned. Its true annotations are the examples.
        spans : pandas.DataFrame, optional
            Labelled spans to use in place of the annotations.
        recordings : list of str, optional
            Hear only these recordings, and learn new alphabets from them.
        complete : bool, default False
            Whether every label of every recording is listed, so that all other time is known to
            lack them.
        trust : list of str, default ()
            Origins whose labels count as true, such as another model's.

        Returns
        -------
        Classifier
            This one, fitted.
        """
        self._method.check_installed()
        heard = None if recordings is None else training_set.chosen(project, recordings)
        training = self._examples(project, spans, heard, complete, trust)
        training.check()
        training.warn_if_few()
        encoder = clips.encoder_for(project, self._method.hears, heard, self.embedding)
        self._model = clips.fitted(self._method, encoder, *clips.heard(project, encoder, training))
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

        Parameters
        ----------
        audio : path, list of paths, Sound, Project or pandas.DataFrame
            Each recording is one clip. Spans that carry `path`, such as a detector's, are clips
            too.
        spans : pandas.DataFrame, optional
            Label these spans of `audio` in place of its whole recordings.
        all_labels : bool, default False
            Give a row for every label of every clip.
        channel : int, optional
            The channel of each file to listen to, from 0. By default channels are mixed.
        client : distributed.Client, optional
            A dask cluster, whose workers share whole recordings.

        Returns
        -------
        pandas.DataFrame
            A span for each clip, with its best `label` and a `score` from 0 to 1. If multi-label,
            there is a row for each label that scores 0.5 or more, so a clip may have none. Spans on
            files have their `path`. `attrs["skipped"]` gives the reason for each file that could
            not be used.
        """
        work = partial(self.model.labelled, all_labels=all_labels)
        return clip_prediction.results(
            self.snipper, audio, spans, work, channel=channel, client=client
        )

    def why(
        self, prediction: pd.Series | pd.DataFrame | Mapping[str, Any], audio: Any = None
    ) -> pd.DataFrame:
        """Stretches of one predicted span with their `snips`, the most decisive first.

        Parameters
        ----------
        prediction : pandas.Series, dict or pandas.DataFrame
            One row of what `predict` gave.
        audio : Project or Sound, optional
            Where its sound is, if the span has no `path`.

        Returns
        -------
        pandas.DataFrame
            Up to 40 spans. `score` is how far the log-odds of the label fall without that stretch,
            and `snips` spells it.
        """
        span = fields.checked(fields.as_table(prediction))
        if len(span) != 1:
            raise InputError(f"`why` explains one span, such as `found.iloc[0]`, not {len(span)}.")
        label = checks.choice("label", span["label"].iloc[0], self.labels)

        def reasons(places: pd.DataFrame, snips: list[Rows]) -> pd.DataFrame:
            return self.model.reasons(places.iloc[0], snips[0], label)

        source, given = (span, None) if audio is None else (audio, span)
        return clip_prediction.results(self.snipper, source, given, reasons)

    def cross_validate(
        self,
        project: Project,
        spans: pd.DataFrame | None = None,
        *,
        folds: int = 5,
        groups: Groups | str = None,
        complete: bool = False,
        trust: Iterable[str] = (),
    ) -> Evaluation:
        """Test each clip with alphabets and a classifier that never heard its recording.

        This classifier is left as it is. The audio must be at hand.

        Parameters
        ----------
        project : Project
            One that has learned. Its true annotations are the examples.
        spans : pandas.DataFrame, optional
            Labelled spans to use in place of the annotations.
        folds : int, default 5
            Into how many parts the recordings are dealt. With fewer groups, each is a fold.
        groups : str, dict or pandas.Series, optional
            Each recording's site, speaker or the like. A group stays on one side of every split,
            and each label must be in at least two. A name takes a column of the metadata.
            By default it is the widest grouping that the project knows.
        complete : bool, default False
            Whether every label of every recording is listed, so that all other time is known to
            lack them.
        trust : list of str, default ()
            Origins whose labels count as true, such as another model's.

        Returns
        -------
        Evaluation
            Scores by label with their intervals, and every prediction as a span.
        """
        from ._common.cross_validation import cross_validate_clips

        training = self._examples(project, spans, None, complete, trust)
        (tested,) = cross_validate_clips(
            project, training, [self._method], folds, groups, embedding=self.embedding
        )
        return tested.evaluation

    def save(self, path: FilePath) -> None:
        """Write one file that holds all that `predict` needs, and no code.

        Parameters
        ----------
        path : str or Path
            An earlier model there is replaced, but no other file.
        """
        save_model(path, KIND, *self.model.stored(), self.snipper)

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        featurizers: Iterable[FeaturizerLike] = (),
        trusted: Iterable[str] = (),
        embedding: ModelLike | None = None,
    ) -> Classifier:
        """Read a saved classifier.

        Parameters
        ----------
        path : str or Path
            A file that `save` wrote.
        featurizers : list, default ()
            Your own, if the model's alphabets came from any. Code is never stored.
        trusted : list of str, default ()
            The types of its estimator that you vouch for, if an error asks for that.
        embedding : str, Path or callable, optional
            The pretrained model that it listens through, if any. By default its file is sought
            where it was, and beside `path`. Its hash must be the same.

        Returns
        -------
        Classifier
            Ready to predict, with no need of its project.
        """
        with stored_model(path, KIND, featurizers, embedding) as stored:
            return cls._of(ClipModel.restored(stored, trusted))

    @classmethod
    def _of(cls, model: ClipModel) -> Classifier:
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
        training = examples(evidence, self._asked_multi_label)
        if self._asked_multi_label is None and training.multi_label and len(training.labels) > 1:
            say("Some clips have several labels or none, so this classifier is multi-label.")
        return training
