"""Find events of any length, in files or live."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict

import pandas as pd

from .._base import checks
from .._base.errors import InputError
from ..algorithms.common.model_file import FilePath, save_model, stored_model
from ..algorithms.detection.explanation import Why, explain
from ..algorithms.detection.foreground import OWN_FEATURIZERS
from ..algorithms.detection.learn import learn_detector
from ..algorithms.detection.model import LearnedModel
from ..algorithms.detection.pattern import PatternModel, PatternRule
from ..algorithms.patterns import PATTERN_MASS
from ..audio import Sound
from ..features.featurizers import FeaturizerLike
from ..metrics.matching import checked_events
from ..project import Project, audio_of
from ..snips import Snipper
from ..spans import SOURCE_COLUMNS
from ._common import training_set
from ._common.event_model import EventModel
from ._review import Review

KIND = "detector"


class Detector(EventModel[LearnedModel | PatternModel]):
    """Learns from a project's labels, then finds events in any audio. `labels` picks some of them.

    >>> detector = Detector().fit(project)
    >>> detector.predict("next-card/")
    """

    MOST_LABELS = 200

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
        heard = training_set.chosen(project, recordings)
        labels = self._training_labels(
            project, spans, recordings=heard, complete=complete, tags=tags, trust=trust
        )
        grid = project.snipper.grid
        sources = training_set.readable(project, grid, labels, heard)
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
        checks.choice("label", span["label"], self.labels)
        source = audio_of(span, audio)
        if not 0 <= span["start"] <= source.duration:
            raise InputError(f"{span['recording']} has no sound at {span['start']:g} s.")
        found = explain(self.model, source, span, examples)
        place = {name: span[name] for name in SOURCE_COLUMNS if pd.notna(span.get(name))}
        return Why(found.snips.assign(**place), found.patterns.assign(**place), found.examples)

    def review(self, project: Project) -> Review:
        """Start or resume a review of this detector's one label. It needs an example, not `fit`."""
        names = self._training_labels(project, None).names
        if len(names) != 1:
            raise InputError(f"A review is of one label, as in `Detector({names[0]!r}).review`.")
        return Review(project, names[0])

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
            # Parts that do not fit fail here.
            detector.model.start().push(detector.snipper.empty())
        return detector
