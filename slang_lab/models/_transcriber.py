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
from ._common.cross_validation import reviewed_splits
from ._common.grouping import groups_to_hold_out

KIND = "transcriber"
HIGHEST_ORDER = 5


class Transcriber(LabelModel[Recognizer]):
    """Learns words, or syllables, from labelled runs of them, and then finds them in new sound.

    Parameters
    ----------
    labels : str or list of str, optional
        Learn only these, each with its synonyms and kinds. By default all, up to 200.
    order : int, default 3
        The n of the n-gram language model, from 1 to 5. With 1 it knows only how common each word
        is.

    Examples
    --------
    >>> transcriber = sl.Transcriber(["wren", "dog"], order=2).fit(project)
    >>> transcriber.save("words.slangmodel")
    >>> sl.Transcriber.load("words.slangmodel").predict("next-card/")
    >>> transcriber.cross_validate(project, folds=2)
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

        Some time must be reviewed for every label.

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
        trust : list of str, default ()
            Origins whose labels count as true, such as another model's.

        Returns
        -------
        Transcriber
            This one, fitted.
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
        """A span for each word in files, folders, a `Sound` or a project.

        Parameters
        ----------
        audio : path, list of paths, Sound or Project
            Recordings of any length. Folders are searched to any depth.
        channel : int, optional
            The channel of each file to listen to, from 0. By default channels are mixed.

        Returns
        -------
        pandas.DataFrame
            Spans whose `score` is the word's share of the likelihood per frame, without the
            language model. Spans on files have their `path`. `attrs["skipped"]` gives the reason
            for each file that could not be used.
        """
        if isinstance(audio, Project):
            audio = openers(audio, channel)
        return self.model.transcribe(audio, channel)

    def cross_validate(
        self,
        project: Project,
        spans: pd.DataFrame | None = None,
        *,
        folds: int = 5,
        groups: Groups | str = None,
        complete: bool = False,
        trust: Iterable[str] = (),
    ) -> pd.DataFrame:
        """The word error rate in reviewed time, by transcribers that never heard the recording.

        This transcriber is left as it is.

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
        pandas.DataFrame
            A row per recording and one for "(all)": the true `words`, the `substitutions`,
            `deletions` and `insertions`, and the `error_rate`, which is their sum over the words.
        """
        trust = list(trust)
        labelled = self._training_set(project, spans, None, complete, trust)
        groups = groups_to_hold_out(project, groups, labelled.words, folds)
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
        """Write one file that holds all that `predict` needs, and no code.

        Parameters
        ----------
        path : str or Path
            An earlier model there is replaced, but no other file.
        """
        settings = {"labels": self.model.labels, "order": self.order}
        save_model(path, KIND, settings, self.model.arrays(), self.model.cepstra)

    @classmethod
    def load(cls, path: FilePath) -> Transcriber:
        """Read a saved transcriber.

        Parameters
        ----------
        path : str or Path
            A file that `save` wrote.

        Returns
        -------
        Transcriber
            Ready to predict, with no need of its project.
        """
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
