"""What detectors and mixtures share: thresholds, and one path for files and live sound."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeVar

import pandas as pd

from ..._base import checks
from ..._base.errors import InputError
from ..._base.parallel import Client, ordered_map
from ...algorithms.common.batch import SOUND_NAME, Audio, AudioBatch, run_on_audio
from ...algorithms.detection.stream import (
    Detecting,
    DetectorStream,
    Encoded,
    EventFinder,
    short_together,
)
from ...algorithms.detection.training_set import Labels
from ...audio.sound import checked_rate
from ...metrics import Evaluation, evaluate_events
from ...metrics.evaluation import Groups
from ...metrics.matching import OVERLAP
from ...project import Project, openers
from ...snips import Snipper
from . import cross_validation
from .base import LabelModel
from .grouping import groups_to_hold_out

LOWEST_THRESHOLD = 0.02
"""Cross-validation ranks detections down to this score, so that its curves reach high recall."""

Finder = TypeVar("Finder", bound=EventFinder)
Thresholds = float | Mapping[str, float] | None


class EventModel(LabelModel[Finder]):
    """A model that finds events. A subclass fits, saves and loads it."""

    def __init__(self, labels: str | Iterable[str] | None = None, *, seed: int = 0) -> None:
        super().__init__(labels)
        self.seed = checks.whole("seed", seed)
        self.thresholds: dict[str, float] = {}
        """The least score that is reported, for each label. They may be changed."""
        self._summary = pd.DataFrame()

    @property
    @abstractmethod
    def snipper(self) -> Snipper:
        """The alphabets in which a live view writes down what the model hears."""

    @abstractmethod
    def fit(self, project: Project, spans: pd.DataFrame | None = None) -> Self: ...

    def summary(self) -> pd.DataFrame:
        """A row per label, with its threshold and what was learned about it.

        Returns
        -------
        pandas.DataFrame
            Indexed by label, with the `threshold` in use. A detector adds the number of `examples`,
            and `precision` and `recall` on held-out ones, which are empty where the labels were too
            few to measure anything. A mixture adds the `kind`, "hit" or "held".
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

        Parameters
        ----------
        audio : path, list of paths, Sound or Project
            Folders are searched to any depth. No recording's result depends on the others. A
            project's stored snips are used where they are the model's own, so no audio is read.
        threshold : float or dict, optional
            The least score to report, from 0 to 1: one for all labels, or some by label. By
            default the model's own `thresholds`.
        channel : int, optional
            The channel of each file to listen to, from 0. By default channels are mixed.
        client : distributed.Client, optional
            A dask cluster, whose workers share the recordings.

        Returns
        -------
        pandas.DataFrame
            A span for each event: `recording`, `start`, `end`, `label`, `score` and `origin`. A
            detector adds the band, as `low` and `high`. Spans on files also have their `path`.
            `attrs["skipped"]` gives the reason for each file that
            could not be used, and `attrs["heard"]` lists the others, with or without events.
        """
        detecting = Detecting(self.model, self._thresholds(threshold))

        def find(batch: AudioBatch) -> list[pd.DataFrame]:
            encoded = (Encoded(x.name, rows, x.source.duration) for x, rows in batch if x.source)
            return list(map(detecting, short_together(encoded)))

        encoder: Any = self.model.encoder
        stored: list[Encoded] = []
        if isinstance(audio, Project):
            project, audio = audio, openers(audio, channel)
            encoder = project.embedding.recalling(encoder)
            if isinstance(encoder, Snipper) and client is None:
                snips, durations = project.stored_as(encoder), dict(project.durations.items())
                stored = [Encoded(name, each, durations[name]) for name, each in snips.items()]
        found = run_on_audio(
            encoder,
            audio,
            find,
            channel=channel,
            client=client,
            done={each.name for each in stored},
            found=ordered_map(detecting, short_together(stored)),
        )
        found.attrs["heard"].labels = tuple(self.labels)
        return found

    def stream(
        self, sample_rate: int, *, threshold: Thresholds = None, recording: str = SOUND_NAME
    ) -> DetectorStream:
        """For live sound: `push` samples, then `close`. Each returns the events that have ended.

        Parameters
        ----------
        sample_rate : int
            Of the samples that will be pushed, in hertz.
        threshold : float or dict, optional
            As for `predict`.
        recording : str, default "sound"
            The name that the events' spans will have.

        Returns
        -------
        DetectorStream
            It gives the events of `predict`, whatever the size of the blocks.
        """
        detecting = Detecting(self.model, self._thresholds(threshold))
        return DetectorStream(detecting, checked_rate(sample_rate), recording)

    def cross_validate(
        self,
        project: Project,
        spans: pd.DataFrame | None = None,
        *,
        folds: int = 5,
        groups: Groups | str = None,
        complete: bool = False,
        trust: Iterable[str] = (),
        overlap: float = OVERLAP,
    ) -> Evaluation:
        """Score each reviewed recording with a model that never heard it, or its group.

        Each fold learns everything anew, thresholds included. This model is left as it is. A
        mixture's hits count as right within 50 ms, and it takes hits or held sounds, not both.

        Parameters
        ----------
        project : Project
            Its audio must be at hand.
        spans : pandas.DataFrame, optional
            Labelled spans to use in place of the project's annotations.
        folds : int, default 5
            Into how many parts the recordings are dealt. With fewer groups, each is a fold.
        groups : str, dict or pandas.Series, optional
            Each recording's site, speaker or the like. A group stays on one side of every split,
            and each label must be in at least two. A name takes a column of the metadata.
            By default it is the widest grouping that the project knows.
        complete : bool, default False
            Whether every event is labelled. Otherwise only reviewed time is scored.
        trust : list of str, default ()
            Origins whose labels count as true, such as another model's.
        overlap : float, default 0.3
            A detection is right if it shares this much of its union with a true event.

        Returns
        -------
        Evaluation
            Scores by label with their intervals, and every prediction as a span.

        Examples
        --------
        >>> sl.Detector("dog").cross_validate(project, folds=2)
        """
        options: dict[str, Any] = {"complete": complete, "trust": list(trust)}
        known = self._training_labels(project, spans, **options)
        rule: dict[str, Any] = {"overlap": overlap, "collar": self._collar(project, known)}
        if len(known.tags):
            raise InputError("A label on a whole recording does not say where its events are.")
        if known.reviewed.empty:
            raise InputError(
                "False alarms can be counted only in reviewed time, and there is none. Mark some "
                "as reviewed, or pass complete=True if every event is labelled."
            )
        reviewed = known.reviewed.assign(labels=[(label,) for label in known.reviewed["label"]])
        evaluate_events(known.events, known.events, reviewed, **rule)  # A bad rule fails at once.
        groups = groups_to_hold_out(project, groups, known.events, folds)
        found, candidates, skipped = [], [], set[str]()
        splits = cross_validation.reviewed_splits(project, known.events, reviewed, folds, groups)
        for heard, unheard in splits:
            fold = self._unfitted().fit(project, spans, **options | {"recordings": heard})
            found.append(fold.predict(unheard))
            lowest = {label: min(each, LOWEST_THRESHOLD) for label, each in fold.thresholds.items()}
            candidates.append(fold.predict(unheard, threshold=lowest))
            skipped |= set(found[-1].attrs["skipped"])
        return evaluate_events(
            known.events,
            pd.concat(found),
            reviewed[~reviewed["recording"].isin(skipped)],
            candidates=pd.concat(candidates),
            groups=groups,
            **rule,
        )

    def _collar(self, project: Project, known: Labels) -> float | None:
        """The seconds within which an event is right, if that and not its overlap decides."""
        return None

    def _described(self) -> str:
        return f" of {', '.join(self.labels)}; {self.model.encoder.grid}"

    def _thresholds(self, given: Thresholds) -> list[float]:
        changed = dict.fromkeys(self.labels, given) if not isinstance(given, Mapping) else given
        merged = self.thresholds | ({} if given is None else dict(changed))
        for label in merged:
            checks.choice("label", label, self.labels)
        return [
            checks.number(f"The threshold of {label!r}", merged.get(label), 0, 1)
            for label in self.labels
        ]
