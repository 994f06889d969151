"""What each section of a report shows."""

from __future__ import annotations

import hashlib
import platform
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cached_property
from importlib import metadata
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from threadpoolctl import threadpool_limits

from .. import find, widgets
from .._base.errors import AudioError, InputError
from .._base.progress import counted, progress, spoken_duration
from ..annotations.fields import TRUE_ORIGINS, SpansLike
from ..find._patterns import whole_sounds
from ..models._common.event_model import EventModel
from ..project import Project
from ..project.effort import Effort
from ..project.tally import CONFIRMED, REJECTED, UNCHECKED, tally
from ..project.units import has_units
from ..snips import Snips
from ..snips.codebook import HALO_MASS
from ..survey.counting import Survey, Thresholds
from ..widgets._base.view import View
from ..widgets._diary.widget import Diary
from ..widgets._units.widget import Units
from . import evaluations, findings, frozen, labels
from .document import Document
from .media import Media
from .repeating import Recipe

SECTIONS = (
    *("detections", "models", "common", "odd", "units", "places", "diary", "patterns"),
    *("map", "network", "settings"),
)
SHOWN_SOUNDS, PATTERNS = 4, 10
UNASKED_PATTERNS_SECONDS = 25 * 3600
"""Mining takes ten seconds or more for each day. Beyond this, it gets a sample of recordings."""
UNASKED_UNITS_SECONDS = 3600
"""Finding units decodes all the audio. With more than this, they are shown only if stored."""
LIBRARIES = ("slang-lab", "numpy", "scipy", "numba", "pandas", "scikit-learn", "soundfile", "av")
NOTHING_CHOSEN = {"span": None, "band": None, "playing": None, "snips": (), "halo": ()}


def _drawn(project: Project, most: float) -> list[Snips] | None:
    """Recordings that last `most` seconds together, or None if that is all of them. They are
    drawn at random, since evenly spaced ones could share an hour of the day."""
    corpus = project.corpus()
    order = np.random.default_rng(0).permutation(len(corpus))
    seconds = np.cumsum([len(corpus[at]) for at in order]) * project.snipper.grid.hop
    chosen = np.sort(order[: max((seconds <= most).sum(), 1)])
    return [corpus[at] for at in chosen] if len(chosen) < len(corpus) else None


class Sections:
    """A method for each of `SECTIONS`, which gives what its template needs, or nothing."""

    def __init__(
        self,
        project: Project,
        document: Document,
        stack: ExitStack,
        models: list[evaluations.Named],
        detections: SpansLike | None,
        threshold: Thresholds,
    ) -> None:
        self.project, self.version, self.recordings = project, project.version, project.recordings
        self.media = Media(project, document.sharing)
        self.omitted: list[str] = []
        """Why something that the project may well hold is not in the report."""
        self._document, self._stack, self._models = document, stack, models
        self.effort, self._runs, self._threshold = Effort(project), detections, threshold
        self._given = None if detections is None else findings.detected(project, detections)

    def made(self, wanted: Sequence[str], *, named: Sequence[str]) -> dict[str, Any]:
        """The sections that were `named` are made in full, however long that takes."""
        self._named = named
        made, names = dict.fromkeys(SECTIONS), [each for each in SECTIONS if each in wanted]
        self._stack.enter_context(threadpool_limits(1, user_api="blas"))
        if "patterns" in names:
            _ = self._mining
        with progress("Reporting", len(names)) as bar:
            for name in sorted(names, key=("common", "patterns").__contains__):
                made[name] = getattr(self, name)()
                bar.update()
        return made

    def _opened(self, widget: Any) -> Any:
        return self._stack.enter_context(closing(widget))

    def _shown(self, widget: View) -> Markup:
        alphabet = self.project.codebook(widget.selection.state["alphabet"]).name
        selected = NOTHING_CHOSEN | {"alphabet": alphabet, "mass": HALO_MASS}
        return self._document.view(frozen.freeze(widget, self.media, selected=selected))

    @cached_property
    def _detections(self) -> pd.DataFrame | None:
        if self._given is not None:
            return self._given
        detectors = [each.model for each in self._models if isinstance(each.model, EventModel)]
        found = [it.predict(self.project, threshold=self._lowest(it)) for it in detectors]
        self._runs = found or None
        if unheard := {name for each in found for name in each.attrs["skipped"]}:
            self.omitted.append(
                f"The detectors could not hear {counted(len(unheard), 'recording')}."
            )
        return findings.detected(self.project, found) if found else None

    def _lowest(self, model: EventModel) -> dict[str, float]:
        """A model has to report all that the report's threshold would count."""
        given = self._threshold
        if isinstance(given, pd.DataFrame) and {"label", "threshold"} <= set(given):
            given = given.groupby("label")["threshold"].min().dropna().to_dict()
        asked = given if isinstance(given, Mapping) else dict.fromkeys(model.labels, given)
        return {
            label: max(min(own, float(it)), 0) if isinstance(it := asked.get(label), Real) else own
            for label, own in model.thresholds.items()
        }

    @cached_property
    def _counted(self) -> tuple[pd.DataFrame, Survey] | None:
        """The events that count or were rejected, and the survey of those in the project."""
        found = self._detections
        inside = None if found is None else found[found["path"] == ""]
        survey = Survey(self.project, inside, everything=True, source=self._runs)
        is_shown = survey.counted(self._threshold) | (survey.events["verdict"] == REJECTED)
        events = survey.events[is_shown]
        if found is not None and (found["path"] != "").any():
            if self._threshold is not None:
                raise InputError("A threshold is for the project's own audio, so `add` the rest.")
            events = tally(self.project, found, everything=True)
        return (events, survey) if len(events) or survey.labels else None

    @cached_property
    def _diary(self) -> Diary:
        found = self._detections
        if found is not None and self._counted and self._threshold is not None:
            found = self._counted[0].loc[lambda it: ~it["origin"].isin(TRUE_ORIGINS)]
        lanes = None if found is None or found.empty else {"detections": found[found["path"] == ""]}
        return self._opened(widgets.diary(self.project, lanes=lanes, find=()))

    @cached_property
    def _units(self) -> Units | None:
        is_quick = self.recordings["duration"].sum() <= UNASKED_UNITS_SECONDS
        if not (is_quick or "units" in self._named or has_units(self.project)):
            self.omitted.append(
                "Recurring sounds were not sorted into types, as that reads all the audio again."
            )
            return None
        try:
            units = self._opened(widgets.units(self.project))
        except AudioError:
            self.omitted.append(
                "Recurring sounds were not sorted into types, as some audio was out of reach."
            )
            return None
        return units if len(units.spans) else None

    @cached_property
    def _sample(self) -> list[Snips] | None:
        """The recordings to mine, unless that is all."""
        if "patterns" in self._named or self.project.snipper.staves is None:
            return None
        return _drawn(self.project, UNASKED_PATTERNS_SECONDS)

    @cached_property
    def _mining(self) -> Future[pd.DataFrame]:
        """On a long project it takes as long as all else, so it goes on beside the rest."""
        miner = self._stack.enter_context(ThreadPoolExecutor(1))
        if self._sample is None:
            return miner.submit(find.patterns, self.project, top=PATTERNS)
        seconds = sum(map(len, self._sample)) * self.project.snipper.grid.hop
        size = f"{counted(len(self._sample), 'recording')} ({spoken_duration(seconds)})"
        self.omitted.append(f"Patterns were looked for only in a random sample of {size}.")
        return miner.submit(whole_sounds, self.project, self._sample, PATTERNS)

    @property
    def _patterns(self) -> pd.DataFrame:
        return self._mining.result()

    def places(self) -> list[dict[str, Any]]:
        return findings.places(self.effort, self._diary.scenes, self._diary.hues)

    def common(self) -> dict[str, Any] | None:
        spans = self._units.spans if self._units else self._patterns
        if spans.empty:
            return None
        sample = None if self._units or not self._sample else [x.recording for x in self._sample]
        if not self._units:
            names = self._opened(widgets.patterns(self.project, spans)).names
            spans = spans.assign(label=spans["label"].replace(names))
        sounds = findings.commonest(spans, self.media, SHOWN_SOUNDS)
        shown = spans[spans["label"].isin([each["label"] for each in sounds])]
        return {
            "kinds": spans["label"].nunique() if self._units else None,
            "sounds": sounds,
            "is_sample": sample is not None,
            "view": self._document.view(frozen.gallery(sounds, self.media)),
            "activity": findings.activity(self.effort, shown.assign(by=""), sample),
        }

    def odd(self) -> dict[str, Any] | None:
        try:
            sounds = findings.oddest(self.recordings, find.anomalies(self.project, k=SHOWN_SOUNDS))
        except InputError:  # There is too little sound to say what is usual.
            return None
        if not sounds:
            return None
        return {"sounds": sounds, "view": self._document.view(frozen.gallery(sounds, self.media))}

    def detections(self) -> dict[str, Any] | None:
        if self._counted is None:
            return None
        events, survey = self._counted
        standing = events[events["verdict"] != REJECTED]
        by = standing["verdict"].map({CONFIRMED: "person", UNCHECKED: "model"})
        activity = findings.activity(self.effort, standing.assign(by=by))
        described = [
            evaluations.described(it)
            | {"run": self._lowest(it.model) if self._given is None else {}}
            for it in self._models
            if isinstance(it.model, EventModel)
        ]
        told = {"activity": activity, "models": described}
        return labels.by_label(events, survey, self._threshold, self._document, self.media) | told

    def diary(self) -> Markup:
        return self._shown(self._diary)

    def map(self) -> Markup:
        return self._shown(self._opened(widgets.codebook_map(self.project, height=460)))

    def network(self) -> Markup:
        return self._shown(self._opened(widgets.network(self.project, height=540)))

    def patterns(self) -> dict[str, Any] | None:
        if self._patterns.empty:
            return None
        view = self._shown(self._opened(widgets.patterns(self.project, self._patterns)))
        return {"view": view, "is_sample": self._sample is not None}

    def units(self) -> dict[str, Any] | None:
        if self._units is None:
            return None
        count = len(self._units.types()["types"])
        return {
            "count": count,
            "shown": min(count, frozen.MOST_TYPES),
            "view": self._shown(self._units),
        }

    def models(self) -> list[dict[str, Any]]:
        return [evaluations.appraised(self.project, each) for each in self._models]

    def settings(self) -> dict[str, Any]:
        contents = sorted(
            f"{each.fingerprint} {each.channel}" for each in self.project.all_recordings()
        )
        versions = {name: metadata.version(name) for name in LIBRARIES}
        runs = self.project.annotations.runs()
        if self._given is not None:
            runs += self.project.annotations.runs(self._runs)
        given = self._models, self._given, runs, self._threshold
        return {
            "recipe": Recipe(self.project, self._document, *given),
            "asked": self.version.settings,
            "reason": self.version.reason,
            "learned_from": self.version.seconds,
            "alphabets": list(self.version.snipper.alphabets),
            "fingerprint": hashlib.sha256(" ".join(contents).encode()).hexdigest()[:16],
            "versions": versions | {"Python": platform.python_version()},
        }
