"""Write down runs of words or syllables, with an HMM for each and a model of their order."""

from __future__ import annotations

import copy
from collections.abc import Iterable

import pandas as pd

from .._base import checks
from .._base.errors import InputError, NotLearnedError
from .._base.progress import counted
from ..algorithms.common.batch import Audio
from ..algorithms.common.cepstra import Cepstra
from ..algorithms.common.model_file import FilePath, save_model, stored_model
from ..algorithms.transcription.recognizer import Recognizer
from ..algorithms.transcription.training_set import WordTrainingSet
from ..annotations import fields
from ..metrics.evaluation import Groups
from ..metrics.transcripts import error_table
from ..project import Project, openers
from ._common import clips, cross_validation

KIND = "transcriber"
HIGHEST_ORDER = 5


class Transcriber:
    """Learns words, or syllables, from labelled runs of them, and then finds them in new sound.

    `order` is the n of the n-gram language model: with 1 it knows only how common each word is.

    >>> Transcriber().fit(project).predict("bouts/")
    """

    def __init__(self, labels: str | Iterable[str] | None = None, *, order: int = 3) -> None:
        if isinstance(labels, Project):
            raise InputError("A project goes to `fit`, as in `Transcriber().fit(project)`.")
        checks.whole("order", order, 1, HIGHEST_ORDER)
        self._wanted: list[str] | None = None if labels is None else fields.as_labels(labels)
        self._order: int = int(order)
        self._model: Recognizer | None = None

    def __repr__(self) -> str:
        if self._model is None:
            return "<Transcriber: not fitted yet>"
        return f"<Transcriber: {', '.join(self._model.labels)}; {self._model.cepstra.grid}>"

    @property
    def model(self) -> Recognizer:
        if self._model is None:
            raise NotLearnedError("This transcriber has not learned yet. Run `fit(project)` first.")
        return self._model

    def fit(
        self,
        project: Project,
        spans: pd.DataFrame | None = None,
        *,
        recordings: Iterable[str] | None = None,
        complete: bool = False,
        trust: Iterable[str] = (),
    ) -> Transcriber:
        """Learn each word from its spans, and pauses and the words' order from reviewed time.

        The arguments are those of `Classifier.fit`.
        """
        script = self._script(project, spans, recordings, complete, trust)
        cepstra = Cepstra(project.snipper.grid, normalised=True)
        wanted = script.examples(cepstra.grid)
        batch, found = clips.snips_of(project, cepstra, wanted)
        kept, heard = clips.usable(found)
        batch.report(f"Left out {counted(len(found) - len(kept), 'example')}, such as in")
        self._model = Recognizer.fit(script, heard, wanted["label"].iloc[kept], self._order)
        return self

    def predict(self, audio: Audio | Project, *, channel: int | None = None) -> pd.DataFrame:
        """A span for each word in files, folders, a `Sound` or a project."""
        if isinstance(audio, Project):
            audio = openers(audio, channel)
        return self.model.transcribe(audio, channel)

    def cross_validate(
        self,
        project: Project,
        spans: pd.DataFrame | None = None,
        *,
        folds: int = 5,
        groups: Groups = None,
        complete: bool = False,
        trust: Iterable[str] = (),
    ) -> pd.DataFrame:
        """The word error rate in reviewed time, by transcribers that never heard the recording.

        There is a row per recording and one for "(all)". This transcriber is left as it is.
        """
        trust = list(trust)
        script = self._script(project, spans, None, complete, trust)
        groups = cross_validation.by_file(project) if groups is None else groups
        reviewed = script.reviewed["recording"].unique()
        counts = pd.crosstab(script.words["recording"], script.words["label"]).rename(columns=repr)
        counts = counts.reindex(counts.index.union(reviewed), fill_value=0)
        audio = openers(project)
        found, skipped = [], set[str]()
        for heard, tested in cross_validation.splits(project, counts, folds, groups):
            if unheard := {name: audio[name] for name in reviewed if name in tested}:
                fold = copy.copy(self)
                fold.fit(project, spans, recordings=heard, complete=complete, trust=trust)
                found.append(fold.predict(unheard))
                skipped |= set(found[-1].attrs["skipped"])
        truth, said = (script.inside(each) for each in (script.words, pd.concat(found)))
        return error_table(truth, said, [name for name in reviewed if name not in skipped])

    def save(self, path: FilePath) -> None:
        """Write one file that holds all that `predict` needs, and no code."""
        settings = {"labels": self.model.labels, "order": self._order}
        save_model(path, KIND, settings, self.model.arrays(), self.model.cepstra)

    @classmethod
    def load(cls, path: FilePath) -> Transcriber:
        with stored_model(path, KIND) as stored:
            transcriber = cls(stored.settings["labels"], order=stored.settings["order"])
            transcriber._model = Recognizer.restored(stored)
        return transcriber

    def _script(
        self,
        project: Project,
        spans: pd.DataFrame | None,
        recordings: Iterable[str] | None,
        complete: bool,
        trust: Iterable[str],
    ) -> WordTrainingSet:
        heard = None if recordings is None else clips.chosen(project, recordings)
        known = clips.evidence(project, spans, self._wanted, heard, complete, trust)
        return WordTrainingSet(known.truth, known.reviewed)
