"""Take apart sounds that overlap, in files or live."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import InputError
from .._base.parallel import ordered_map
from ..algorithms.common.batch import AudioBatch
from ..algorithms.common.model_file import FilePath, save_model, stored_model
from ..algorithms.detection.events import FrameEvent
from ..algorithms.detection.training_set import (
    ABSENT,
    REJECTED,
    Labels,
    TrainingExcerpt,
    training_excerpts,
)
from ..algorithms.nmf.events import ActivationRule, Tracker
from ..algorithms.nmf.templates import ActivationEncoder, finer
from ..algorithms.nmf.training import LabelledExcerpt, learn
from ..audio import AudioFile, Sound
from ..features import Grid, chunk
from ..features.featurizers import FeaturizerLike
from ..project import Project
from ..snips import Rows, Snipper
from ._common import training_set
from ._common.event_model import EventModel
from ._common.passages import whole

KIND = "mixture"
REST = "(rest)"
COLLAR = 0.05
"""Seconds within which a hit is right, as is usual for onsets."""
MOST_SEPARATED = 1 << 28  # Samples in all sources together: a gigabyte.
ARRAYS = ("usual", "spectra", "owners")


@dataclass(frozen=True, eq=False)
class _MixtureFinder:
    """What a mixture has learned: an `EventFinder`."""

    labels: list[str]
    encoder: ActivationEncoder
    rules: list[ActivationRule]

    @property
    def look_ahead(self) -> int:
        return Tracker(self.rules).look_ahead + 1

    def start(self) -> _MixtureState:
        return _MixtureState(Tracker(self.rules))


@dataclass(frozen=True)
class _MixtureState:
    tracker: Tracker

    @property
    def probabilities(self) -> np.ndarray:
        return self.tracker.strengths[None]

    def push(self, activations: Rows, *, last: bool = False) -> list[FrameEvent]:
        return [FrameEvent(*each) for each in self.tracker.push(activations.codes, last=last)]


class Mixture(EventModel[_MixtureFinder]):
    """Learns each label's spectra, then says how much of each is in every frame of any audio.

    It suits sounds that keep their spectrum, such as drums, notes, alarms and machines. It predicts
    and streams as a `Detector` does.

    Parameters
    ----------
    labels : str or list of str, optional
        Learn only these, each with its synonyms and kinds. By default all.
    beta : float, default 1
        The divergence, from 0 to 2: 0 is Itakura-Saito, 1 Kullback-Leibler, which is the quickest,
        and 2 Euclidean.
    seed : int, default 0
        The same seed and examples give the same mixture.

    Examples
    --------
    >>> mixture = sl.Mixture("wren").fit(project, recordings=["dawn.wav"])
    >>> mixture.summary()
    >>> sound = project.sound("dusk.wav", 10, 14)
    >>> mixture.predict(sound), mixture.activations(sound), mixture.separate(sound)["wren"]
    >>> stream = mixture.stream(sound.sample_rate)
    >>> stream.push(sound.samples), stream.close()
    >>> mixture.save("house.slangmodel")
    >>> sl.Mixture.load("house.slangmodel").cross_validate(project, folds=2)
    """

    _snipper: Snipper

    def __init__(
        self, labels: str | Iterable[str] | None = None, *, beta: float = 1.0, seed: int = 0
    ) -> None:
        super().__init__(labels, seed=seed)
        self.beta = checks.number("beta", beta, 0, 2)

    @property
    def snipper(self) -> Snipper:
        """The project's first alphabet, in which a live view writes down what it hears."""
        _ = self.model  # It says so if there is none yet.
        return self._snipper

    @property
    def templates(self) -> pd.DataFrame:
        """Each source's mean template, with a row per band, relative to the usual spectrum."""
        learned = self.model.encoder
        means = [learned.spectra[own].mean(axis=0) for own in learned.ownership]
        hertz = pd.Index(learned.grid.frequencies, name="hertz")
        return pd.DataFrame(np.transpose(means) * len(hertz), hertz, [*self.labels, REST])

    def fit(
        self,
        project: Project,
        spans: pd.DataFrame | None = None,
        *,
        recordings: Iterable[str] | None = None,
        complete: bool = False,
        tags: bool | None = None,
        trust: Iterable[str] = (),
    ) -> Mixture:
        """Learn each label's spectra from the project's annotations, or from `spans`.

        A label whose spans are moments is a hit, such as a drum's, and its events are moments too.
        A label on a whole recording means that it sounds throughout.

        Parameters
        ----------
        project : Project
            One that has learned. Its true annotations are the examples.
        spans : pandas.DataFrame, optional
            Labelled spans to use in place of the annotations.
        recordings : list of str, optional
            Hear only these recordings.
        complete : bool, default False
            Whether every label of every recording is listed, so that all other time is known to
            lack them.
        tags : bool, optional
            It must not be true, since a mixture needs to know where each sound is.
        trust : list of str, default ()
            Origins whose labels count as true, such as another model's.

        Returns
        -------
        Mixture
            This one, fitted.
        """
        if tags:
            raise InputError("A mixture needs to know where each sound is, which tags do not say.")
        heard = training_set.chosen(project, recordings)
        labels = self._training_labels(
            project, spans, recordings=heard, complete=complete, tags=False, trust=trust
        )
        if REST in labels.names:
            raise InputError(f"{REST!r} names what is left of the sound, so rename that label.")
        snipper = Snipper(project.snipper.codebooks[:1])
        grid = finer(snipper.grid)
        sources = training_set.readable(project, grid, labels, heard)
        counts = {name: grid.count(each.length, each.sample_rate) for name, each in sources.items()}
        chosen = training_excerpts(counts, grid, labels, np.random.default_rng(self.seed))
        excerpts = list(ordered_map(partial(_excerpt, list(sources.values()), grid), chosen))
        lengths = _lengths(labels.events)[labels.names]
        templates, rules, thresholds = learn(excerpts, lengths, grid, self.beta, self.seed)
        return self._take(_MixtureFinder(labels.names, templates, rules), snipper, thresholds)

    def activations(self, sound: Sound | AudioFile | FilePath) -> pd.DataFrame:
        """How strongly each label, and the rest, sounds in each frame.

        Parameters
        ----------
        sound : path, Sound or AudioFile
            One file, or a stretch as `project.sound` gives it.

        Returns
        -------
        pandas.DataFrame
            Indexed by `seconds`, with a column for each label and one for "(rest)". The values
            scale with the gain.
        """
        templates, source = self.model.encoder, whole(sound, self.model.encoder.grid).source
        batch = AudioBatch(templates, {"the sound": lambda: source})
        heard = [snips.codes for _, snips in batch]
        batch.report("Skipped")
        (values,) = heard
        seconds = pd.Index(templates.grid.seconds(np.arange(len(values)) + 0.5), name="seconds")
        return pd.DataFrame(values, seconds, [*self.labels, REST])

    def separate(self, sound: Sound | AudioFile | FilePath) -> dict[str, Sound]:
        """Each label's audio, and that of "(rest)". They add up to `sound`.

        Parameters
        ----------
        sound : path, Sound or AudioFile
            One file, or a stretch as `project.sound` gives it. All the parts together may have up
            to 268 million samples.

        Returns
        -------
        dict of str to Sound
            By label, at the rate and the length of `sound`.
        """
        names, source = [*self.labels, REST], whole(sound, self.model.encoder.grid).source
        if source.length * len(names) > MOST_SEPARATED:
            most = MOST_SEPARATED / len(names) / source.sample_rate
            raise InputError(
                f"Up to {most:,.0f} s can be separated at once, not {source.duration:,.0f}. "
                "Take a stretch, as in `project.sound(recording, start, end)`."
            )
        parts = self.model.encoder.separate(source)
        return {n: Sound(part, source.sample_rate) for n, part in zip(names, parts, strict=True)}

    def _collar(self, project: Project, known: Labels) -> float | None:
        hits = _lengths(known.events) < project.snipper.grid.window
        if hits.any() and not hits.all():
            raise InputError(
                f"{hits.idxmax()!r} is marked by moments and {hits.idxmin()!r} by stretches, which "
                "are scored differently. Cross-validate each kind with `Mixture(labels)`."
            )
        return COLLAR if hits.any() else None

    def save(self, path: FilePath) -> None:
        """Write one file that holds all that `predict` needs, and no code.

        Parameters
        ----------
        path : str or Path
            An earlier model there is replaced, but no other file.
        """
        templates = self.model.encoder
        settings = {
            "labels": self.labels,
            "beta": templates.beta,
            "seed": self.seed,
            "grid": asdict(templates.grid),
            "rules": [asdict(each) for each in self.model.rules],
            "thresholds": self._thresholds(None),
        }
        arrays = {name: getattr(templates, name) for name in ARRAYS}
        save_model(path, KIND, settings, arrays, self.snipper)

    @classmethod
    def load(cls, path: FilePath, *, featurizers: Iterable[FeaturizerLike] = ()) -> Mixture:
        """Read a saved mixture.

        Parameters
        ----------
        path : str or Path
            A file that `save` wrote.
        featurizers : list, default ()
            Your own, if the model's alphabets came from any. Code is never stored.

        Returns
        -------
        Mixture
            Ready to predict, with no need of its project.
        """
        with stored_model(path, KIND, featurizers) as stored:
            settings, arrays = stored.settings, (stored.arrays[name] for name in ARRAYS)
            mixture = cls(settings["labels"], beta=settings["beta"], seed=settings["seed"])
            templates = ActivationEncoder(Grid(**settings["grid"]), mixture.beta, *arrays)
            model = _MixtureFinder(
                settings["labels"], templates, [ActivationRule(**r) for r in settings["rules"]]
            )
            return mixture._take(model, stored.snipper, settings["thresholds"])

    def _take(self, model: _MixtureFinder, snipper: Snipper, thresholds: list[float]) -> Mixture:
        self._model, self._snipper = model, snipper
        self.thresholds = dict(zip(model.labels, thresholds, strict=True))
        kinds = ["hit" if rule.hit else "held" for rule in model.rules]
        self._summary = pd.DataFrame({"kind": kinds}, pd.Index(model.labels, name="label"))
        return self


def _excerpt(sources: list[AudioFile], grid: Grid, chosen: TrainingExcerpt) -> LabelledExcerpt:
    blocks = chunk(sources[chosen.part], grid, 0, chosen.first, chosen.first + len(chosen))
    mel = np.concatenate([frames.mel for frames in blocks])
    return LabelledExcerpt(mel, chosen.events, np.isin(chosen.known, (ABSENT, REJECTED)))


def _lengths(events: pd.DataFrame) -> pd.Series:
    return (events["end"] - events["start"]).groupby(events["label"]).median()
