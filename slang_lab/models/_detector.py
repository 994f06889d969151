"""Find events of any length, in files or live."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace

import pandas as pd

from .._base import checks
from .._base.errors import InputError
from ..algorithms.common.model_file import FilePath, save_model, stored_model
from ..algorithms.detection.explanation import Why, explain
from ..algorithms.detection.format1.foreground import OWN_FEATURIZERS
from ..algorithms.detection.format1.model import Format1Model
from ..algorithms.detection.learn import learn_detector
from ..algorithms.detection.model import DetectorModel
from ..algorithms.detection.pattern import PatternModel, PatternRule
from ..algorithms.patterns import PATTERN_MASS
from ..audio import Sound
from ..embedding.opening import ModelLike
from ..features.featurizers import FeaturizerLike
from ..metrics.matching import checked_events
from ..project import Project, audio_of
from ..snips import Snipper
from ..spans import SOURCE_COLUMNS
from ._common import training_set
from ._common.detector_corpus import detector_corpus, on_recordings
from ._common.event_model import EventModel
from ._review import Review

KIND = "detector"


class Detector(EventModel[DetectorModel | Format1Model | PatternModel]):
    """Learns from a project's labels, then finds events in any audio.

    A label with a few examples is found by templates, which adapt to the project's unlabelled
    audio. A small network is trained in their place for many events, or for examples that vary.

    Parameters
    ----------
    labels : str or list of str, optional
        The labels to learn, up to 200. By default all that have an example.
    seed : int, default 0
        The same snips, labels and seed give the same detector.
    embedding : bool, default True
        Whether to use the project's embedding, if it has one, as far as that helps on held-out
        examples. `summary` says for which labels it does. A detector that uses it
        runs the model on all that it hears, and reports an event a window later.

    Examples
    --------
    >>> detector = sl.Detector("dog").fit(project)
    >>> found = detector.predict(project)
    >>> detector.summary(), detector.why(found.iloc[0], project), detector.review(project)
    >>> detector.save("dog.slangmodel")
    >>> stream = sl.Detector.load("dog.slangmodel").stream(48_000)
    """

    MOST_LABELS = 200

    def __init__(
        self, labels: str | Iterable[str] | None = None, *, seed: int = 0, embedding: bool = True
    ) -> None:
        super().__init__(labels, seed=seed)
        self.embedding = checks.instance("embedding", embedding, bool)

    @property
    def snipper(self) -> Snipper:
        return self.model.snipper

    def fit(
        self,
        project: Project,
        spans: pd.DataFrame | None = None,
        *,
        recordings: Iterable[str] | None = None,
        complete: bool = False,
        tags: bool | None = None,
        trust: Iterable[str] = (),
    ) -> Detector:
        """Learn from the project's annotations, or from `spans` in their place.

        Unlabelled time may hold more of a label. Only reviewed or rejected time is a negative. A
        span's `low`, `high` and `channel` say where to listen.

        Parameters
        ----------
        project : Project
            One that has learned. Its stored snips are used, so its audio need not be at hand.
        spans : pandas.DataFrame, optional
            Labelled spans to use in place of the annotations.
        recordings : list of str, optional
            The only recordings to hear. Alphabets are then learned from their audio alone.
        complete : bool, default False
            Whether every event of every recording is listed.
        tags : bool, optional
            Whether spans only say that the sound is somewhere inside them. By default that holds
            for those that cover 95% of a recording.
        trust : list of str, default ()
            Origins whose labels count as true, such as another model's.

        Returns
        -------
        Detector
            This one.
        """
        heard = training_set.chosen(project, recordings)
        labels = self._training_labels(
            project, spans, recordings=heard, complete=complete, tags=tags, trust=trust
        )
        fitted = learn_detector(*detector_corpus(project, labels, heard, self.embedding), self.seed)
        self._model = replace(fitted.model, examples=on_recordings(fitted.model.examples))
        self._summary = fitted.summary
        self.thresholds = fitted.summary["threshold"].to_dict()
        return self

    @classmethod
    def from_pattern(
        cls,
        project: Project,
        pattern: str | Mapping[str, str] | pd.DataFrame,
        *,
        alphabet: str | None = None,
        mass: float = PATTERN_MASS,
    ) -> Detector:
        """Detect a typed pattern, patterns by label, or those in spans from `find.patterns`.

        Parameters
        ----------
        project : Project
            The one whose alphabets the patterns are spelled in.
        pattern : str, dict or pandas.DataFrame
            A pattern such as "k3 * m1", patterns by label, or spans with a `pattern` column.
        alphabet : str, optional
            For patterns that do not name theirs. By default the first.
        mass : float, optional
            The share of each snip's confusion that its halo takes in, from 0 to 1.

        Returns
        -------
        Detector
            It needs no `fit`. Whole sounds are learned from some of their occurrences. Any other
            pattern is matched through halos, and then every score is 1.

        Examples
        --------
        >>> sl.Detector.from_pattern(project, {"call": "a0 * b0"}).predict(project)
        """
        snipper = project.snipper
        if isinstance(pattern, str | Mapping):
            named = {pattern: pattern} if isinstance(pattern, str) else pattern
            pattern = pd.DataFrame(list(named.items()), columns=["label", "pattern"])
        if not isinstance(pattern, pd.DataFrame) or "pattern" not in pattern:
            raise InputError("Give a pattern as text, or spans with a `pattern` column.")
        if pattern.empty:
            raise InputError("There are no patterns to detect.")
        if "likeness" in pattern and "low" in pattern:
            return cls().fit(project, _typical(pattern))
        usual = {"alphabet": snipper.codebook(alphabet).name, "mass": mass}
        rows = pattern.assign(**{name: v for name, v in usual.items() if name not in pattern})
        rows = rows[["label", "pattern", "alphabet", "mass"]].drop_duplicates()
        detector = cls()
        detector._model = PatternModel(
            snipper, [PatternRule(str(a), *b) for a, *b in rows.to_numpy()]
        )
        detector.thresholds = dict.fromkeys(detector.labels, 0.5)
        detector._summary = pd.DataFrame(index=pd.Index(detector.labels, name="label"))
        return detector

    def why(
        self,
        detection: pd.Series | pd.DataFrame | Mapping[str, object],
        audio: Project | Sound | None = None,
        *,
        examples: int = 5,
    ) -> Why:
        """The snips and patterns behind one span, and the training examples nearest to it.

        Parameters
        ----------
        detection : pandas.Series, dict or pandas.DataFrame
            One span with one of the detector's labels.
        audio : Project or Sound, optional
            Where to find the sound, if the span has no `path`.
        examples : int, default 5
            How many training examples to give.

        Returns
        -------
        Why
            Three tables of spans, each with the strongest first. `snips` has runs of one snip with
            their `alphabet`, scored by what they add to the log-odds. `patterns` has up to eight
            runs in a row that all add. `examples` is scored by likeness, up to 1.
        """
        rows = (
            pd.DataFrame([detection]) if isinstance(detection, Mapping | pd.Series) else detection
        )
        rows = checked_events(rows, "detection")
        if len(rows) != 1:
            raise InputError(f"`why` explains one span, such as `found.iloc[0]`, not {len(rows)}.")
        span = rows.iloc[0]
        checks.choice("label", span["label"], self.labels)
        source = audio_of(span, audio)
        if not 0 <= span["start"] <= source.duration:
            raise InputError(f"{span['recording']} has no sound at {span['start']:g} s.")
        found = explain(self.model, source, span, examples)
        place = {name: span[name] for name in SOURCE_COLUMNS if pd.notna(span.get(name))}
        return Why(found.snips.assign(**place), found.patterns.assign(**place), found.examples)

    def review(self, project: Project) -> Review:
        """Start or resume a review of this detector's one label. It needs an example, not `fit`.

        Parameters
        ----------
        project : Project
            The one to search, and to keep the verdicts in.

        Returns
        -------
        Review
            It proposes clips, and learns from each page of verdicts.
        """
        names = self._training_labels(project, None).names
        if len(names) != 1:
            raise InputError(f"A review is of one label, as in `Detector({names[0]!r}).review`.")
        return Review(project, names[0], embedding=self.embedding)

    def save(self, path: FilePath) -> None:
        """Write one file that holds all that `predict` needs, and no code.

        Parameters
        ----------
        path : path
            By custom it ends in `.slangmodel`. Only another model is overwritten.
        """
        model = self.model
        settings = {
            "labels": model.labels,
            "seed": self.seed,
            "thresholds": self._thresholds(None),
            "rules": [asdict(each) for each in getattr(model, "rules", ())],
        }
        arrays = {} if isinstance(model, PatternModel) else model.to_arrays()
        arrays |= {f"summary.{name}": column.to_numpy() for name, column in self._summary.items()}
        save_model(path, KIND, settings, arrays, model.snipper)

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        featurizers: Iterable[FeaturizerLike] = (),
        embedding: ModelLike | None = None,
    ) -> Detector:
        """Read a saved detector.

        Parameters
        ----------
        path : path
            A file that `save` wrote, in this release or an earlier one.
        featurizers : list of Featurizer, default ()
            Your own, if a pattern is written in the alphabet of any.
        embedding : str, Path or callable, optional
            The pretrained model that it listens through, if any. By default its file is sought
            where it was, and beside `path`. Its hash must be the same.

        Returns
        -------
        Detector
            It gives the detections that the saved one gave.
        """
        with stored_model(path, KIND, [*OWN_FEATURIZERS, *featurizers], embedding) as stored:
            settings, arrays = stored.settings, stored.arrays
            detector = cls(settings["labels"], seed=settings["seed"])
            if settings["rules"]:
                rules = [PatternRule(**each) for each in settings["rules"]]
                detector._model = PatternModel(stored.snipper, rules)
            else:
                kind = DetectorModel if stored.snipper.staves else Format1Model
                detector._model = kind.from_arrays(stored.snipper, settings["labels"], arrays)
            detector.thresholds = dict(zip(detector.labels, settings["thresholds"], strict=True))
            columns = {name[8:]: v for name, v in arrays.items() if name.startswith("summary.")}
            detector._summary = pd.DataFrame(columns, pd.Index(detector.labels, name="label"))
            # Parts that do not fit fail here.
            detector.model.start().push(detector.snipper.empty())
        return detector


def _typical(sounds: pd.DataFrame, count: int = 8) -> pd.DataFrame:
    """About `count` occurrences of each whole sound, spread over its surer three quarters."""
    ranked = sounds.sort_values("likeness", ascending=False, kind="stable")
    rank, size = (ranked.groupby("label")["start"].transform(how) for how in ("cumcount", "size"))
    sure = (size * 3 // 4).clip(lower=1)
    chosen = ranked[(rank < sure) & (rank % -(-sure // count) == 0)]
    return chosen[["recording", "start", "end", "label", "low", "high"]]
