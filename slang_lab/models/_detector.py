"""Find events of any length, in files or live."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from .._base import checks
from .._base.errors import InputError, NotLearnedError, unknown
from .._base.parallel import Client
from ..algorithms.common.batch import SOUND_NAME, Audio, Input, run_on_audio
from ..algorithms.common.model_file import FilePath, save_model, stored_model
from ..algorithms.detection.explanation import Why, explain
from ..algorithms.detection.foreground import OWN_FEATURIZERS
from ..algorithms.detection.learn import learn_detector
from ..algorithms.detection.model import LearnedModel
from ..algorithms.detection.pattern import PatternModel, PatternRule
from ..algorithms.detection.stream import DetectorPass, DetectorStream, Model
from ..algorithms.patterns import PATTERN_MASS
from ..annotations.fields import as_labels
from ..audio import Sound, Source, open_audio
from ..audio.sound import checked_rate
from ..features.featurizers import FeaturizerLike
from ..metrics.matching import OVERLAP, checked_events
from ..project import Project, openers
from ..snips import Snipper, Snips
from ._common import training_set
from ._review import Review

if TYPE_CHECKING:
    from ..metrics import Evaluation
    from ..metrics.evaluation import Groups

KIND = "detector"

Thresholds = float | Mapping[str, float] | None


class Detector:
    """Learns from a project's labels, then finds events in any audio. `labels` picks some of them.

    >>> detector = Detector().fit(project)
    >>> detector.predict("next-card/")
    """

    def __init__(self, labels: str | Iterable[str] | None = None, *, seed: int = 0) -> None:
        if isinstance(labels, Project):
            raise InputError("A project goes to `fit`, as in `Detector().fit(project)`.")
        checks.whole("seed", seed, 0)
        self._wanted: list[str] | None = None if labels is None else as_labels(labels)
        self.seed: int = int(seed)
        self._model: Model | None = None
        self._summary: pd.DataFrame = pd.DataFrame()
        self.thresholds: dict[str, float] = {}
        """The least score that is reported, for each label. They may be changed."""

    def __repr__(self) -> str:
        if self._model is None:
            return "<Detector: not fitted yet>"
        return f"<Detector of {', '.join(self.labels)}; {self.snipper.grid}>"

    @property
    def model(self) -> Model:
        if self._model is None:
            raise NotLearnedError("This detector has not learned yet. Run `fit(project)` first.")
        return self._model

    @property
    def labels(self) -> list[str]:
        return list(self.model.labels)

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

        Only reviewed or rejected time is a negative, unless `complete` says that every event is
        listed. A span over a whole recording is a tag, which says that the sound is somewhere in
        it; `tags` says so of all spans or of none. Only `recordings` are heard, if given. `trust`
        names models whose detections count as true.
        """
        if recordings is not None and not isinstance(recordings, str):
            recordings = list(recordings)
        labels = training_set.gather(
            project,
            spans,
            self._wanted,
            recordings=recordings,
            complete=complete,
            tags=tags,
            trust=trust,
        )
        grid = project.snipper.grid
        sources = training_set.readable(project, grid, labels, recordings)
        fitted = learn_detector(sources, grid, labels, self.seed)
        self._model, self._summary = fitted.model, fitted.summary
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
        """Detect a typed pattern, patterns by label, or those in spans from `find.patterns`."""
        snipper = project.snipper
        if isinstance(pattern, str | Mapping):
            named = {pattern: pattern} if isinstance(pattern, str) else pattern
            pattern = pd.DataFrame(list(named.items()), columns=["label", "pattern"])
        if not isinstance(pattern, pd.DataFrame) or "pattern" not in pattern:
            raise InputError("Give a pattern as text, or spans with a `pattern` column.")
        if pattern.empty:
            raise InputError("There are no patterns to detect.")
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

    def summary(self) -> pd.DataFrame:
        """A row per label: examples, threshold, and precision and recall on held-out examples.

        The last two are empty where the labels were too few to measure or calibrate anything.
        """
        return self._summary.assign(threshold=self._thresholds(None))

    def predict(
        self,
        audio: Audio | Project,
        *,
        threshold: Thresholds = None,
        channel: int | None = None,
        client: Client | None = None,
    ) -> pd.DataFrame:
        """Spans of the events in files, folders, a `Sound` or a project.

        `threshold` replaces the detector's own: one for all labels, or some by label. With a dask
        `client`, its workers share the recordings.
        """
        model, thresholds = self.model, self._thresholds(threshold)

        def listen(given: Input, snips: Snips) -> pd.DataFrame:
            assert given.source is not None
            return DetectorPass(model, thresholds, given.name).whole(snips, given.source.duration)

        if isinstance(audio, Project):
            audio = openers(audio, channel)
        return run_on_audio(model.snipper, audio, listen, channel=channel, client=client)

    def stream(
        self, sample_rate: int, *, threshold: Thresholds = None, recording: str = SOUND_NAME
    ) -> DetectorStream:
        """For live sound: `push` samples, then `close`. Each returns the events that have ended."""
        listener = DetectorPass(self.model, self._thresholds(threshold), recording)
        return DetectorStream(listener, checked_rate(sample_rate))

    def why(
        self,
        detection: pd.Series | pd.DataFrame | Mapping[str, object],
        audio: Project | Sound | None = None,
        *,
        examples: int = 5,
    ) -> Why:
        """The snips and patterns behind one span, and the training examples nearest to it.

        `audio` is where to find the sound, if the span has no `path`.
        """
        rows = (
            pd.DataFrame([detection]) if isinstance(detection, Mapping | pd.Series) else detection
        )
        rows = checked_events(rows, "detection")
        if len(rows) != 1:
            raise InputError(f"`why` explains one span, such as `found.iloc[0]`, not {len(rows)}.")
        span = rows.iloc[0]
        if span["label"] not in self.labels:
            raise unknown("label", span["label"], self.labels)
        source = _source(span, audio)
        if not 0 <= span["start"] <= source.duration:
            raise InputError(f"{span['recording']} has no sound at {span['start']:g} s.")
        found = explain(self.model, source, span, examples)
        place = {name: span[name] for name in ("path", "channel") if pd.notna(span.get(name))}
        return Why(found.snips.assign(**place), found.patterns.assign(**place), found.examples)

    def review(self, project: Project) -> Review:
        """Start or resume a review of this detector's one label. It needs an example, not `fit`."""
        names = training_set.gather(project, None, self._wanted).names
        if len(names) != 1:
            raise InputError(f"A review is of one label, as in `Detector({names[0]!r}).review`.")
        return Review(project, names[0])

    def cross_validate(
        self,
        project: Project,
        spans: pd.DataFrame | None = None,
        *,
        folds: int = 5,
        groups: Groups = None,
        complete: bool = False,
        trust: Iterable[str] = (),
        overlap: float = OVERLAP,
    ) -> Evaluation:
        """Score each reviewed recording with a detector that never heard it, or its group."""
        from ._common.cross_validation import cross_validate_detector

        options: dict[str, Any] = {"complete": complete, "trust": trust, "overlap": overlap}
        return cross_validate_detector(self, project, spans, folds=folds, groups=groups, **options)

    def save(self, path: FilePath) -> None:
        """Write one file that holds all that `predict` needs, and no code."""
        model = self.model
        settings = {
            "labels": model.labels,
            "seed": self.seed,
            "thresholds": self._thresholds(None),
            "rules": [asdict(each) for each in getattr(model, "rules", ())],
        }
        arrays = model.to_arrays() if isinstance(model, LearnedModel) else {}
        arrays |= {f"summary.{name}": column.to_numpy() for name, column in self._summary.items()}
        save_model(path, KIND, settings, arrays, model.snipper)

    @classmethod
    def load(cls, path: FilePath, *, featurizers: Iterable[FeaturizerLike] = ()) -> Detector:
        """Read a saved detector. `featurizers` are your own, if a pattern is written in any."""
        with stored_model(path, KIND, [*OWN_FEATURIZERS, *featurizers]) as stored:
            settings, arrays = stored.settings, stored.arrays
            detector = cls(settings["labels"], seed=settings["seed"])
            if settings["rules"]:
                rules = [PatternRule(**each) for each in settings["rules"]]
                detector._model = PatternModel(stored.snipper, rules)
            else:
                detector._model = LearnedModel.from_arrays(
                    stored.snipper, settings["labels"], arrays
                )
            detector.thresholds = dict(zip(detector.labels, settings["thresholds"], strict=True))
            columns = {name[8:]: v for name, v in arrays.items() if name.startswith("summary.")}
            detector._summary = pd.DataFrame(columns, pd.Index(detector.labels, name="label"))
            detector.model.start().push(
                detector.snipper.join([])
            )  # Parts that do not fit fail here.
        return detector

    def _thresholds(self, given: Thresholds) -> list[float]:
        changed = dict.fromkeys(self.labels, given) if not isinstance(given, Mapping) else given
        merged = self.thresholds | ({} if given is None else dict(changed))
        if strange := [label for label in merged if label not in self.labels]:
            raise unknown("label", strange[0], self.labels)
        return [
            checks.number(f"The threshold of {label!r}", merged.get(label), 0, 1)
            for label in self.labels
        ]


def _source(span: pd.Series, audio: Project | Sound | None) -> Source:
    if isinstance(audio, Sound):
        return audio
    if isinstance(path := span.get("path"), str | Path) and path:
        channel = span.get("channel")
        return open_audio(path, channel=int(channel) if pd.notna(channel) else None)
    if isinstance(audio, Project):
        return audio.audio(span["recording"])
    raise InputError("This span has no `path`, so say where its sound is: `why(span, project)`.")
