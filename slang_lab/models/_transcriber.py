"""Write down runs of words or syllables, with an HMM for each and a model of their order."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd

from .._base import checks
from .._base.progress import counted
from ..algorithms.common.batch import Audio
from ..algorithms.common.cepstra import Cepstra
from ..algorithms.common.model_file import FilePath, save_model, stored_model
from ..algorithms.transcription.recognizer import Recognizer
from ..algorithms.transcription.training_set import WordTrainingSet
from ..metrics.evaluation import Groups
from ..metrics.transcripts import error_table
from ..project import Project, openers
from ._common import clips, training_set
from ._common.base import LabelModel
from ._common.cross_validation import by_file, reviewed_splits

KIND = "transcriber"
HIGHEST_ORDER = 5


class Transcriber(LabelModel[Recognizer]):
    """Learns words, or syllables, from labelled runs of them, and then finds them in new sound.

    `order` is the n of the n-gram language model: with 1 it knows only how common each word is.

    >>> Transcriber().fit(project).predict("bouts/")
    """

    MOST_LABELS = 200

    def __init__(self, labels: str | Iterable[str] | None = None, *, order: int = 3) -> None:
        super().__init__(labels)
        self.order = checks.whole("order", order, 1, HIGHEST_ORDER)

    def _described(self) -> str:
        return f": {', '.join(self.labels)}; {self.model.cepstra.grid}"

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
        labelled = self._training_set(project, spans, recordings, complete, trust)
        cepstra = Cepstra(project.snipper.grid, normalised=True)
        wanted = labelled.examples(cepstra.grid)
        batch, found = clips.snips_of(project, cepstra, wanted)
        kept, heard = clips.usable(found)
        batch.report(f"Left out {counted(len(found) - len(kept), 'example')}, such as in")
        self._model = Recognizer.fit(labelled, heard, wanted["label"].iloc[kept], self.order)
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
        labelled = self._training_set(project, spans, None, complete, trust)
        groups = by_file(project) if groups is None else groups
        found, skipped = [], set[str]()
        for heard, unheard in reviewed_splits(
            project, labelled.words, labelled.reviewed, folds, groups
        ):
            fold = self._unfitted()
            fold.fit(project, spans, recordings=heard, complete=complete, trust=trust)
            found.append(fold.predict(unheard))
            skipped |= set(found[-1].attrs["skipped"])
        reviewed = labelled.reviewed["recording"].unique()
        truth, said = (labelled.inside(each) for each in (labelled.words, pd.concat(found)))
        return error_table(truth, said, [name for name in reviewed if name not in skipped])

    def save(self, path: FilePath) -> None:
        """Write one file that holds all that `predict` needs, and no code."""
        settings = {"labels": self.model.labels, "order": self.order}
        save_model(path, KIND, settings, self.model.arrays(), self.model.cepstra)

    @classmethod
    def load(cls, path: FilePath) -> Transcriber:
        with stored_model(path, KIND) as stored:
            transcriber = cls(stored.settings["labels"], order=stored.settings["order"])
            transcriber._model = Recognizer.restored(stored)
        return transcriber

    def _training_set(
        self,
        project: Project,
        spans: pd.DataFrame | None,
        recordings: Iterable[str] | None,
        complete: bool,
        trust: Iterable[str],
    ) -> WordTrainingSet:
        heard = training_set.chosen(project, recordings)
        known = self._training_labels(
            project, spans, recordings=heard, complete=complete, tags=False, trust=trust
        )
        reviewed = known.reviewed[known.reviewed["recording"].isin(heard)]
        return WordTrainingSet(known.events, reviewed)
