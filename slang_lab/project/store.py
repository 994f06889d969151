"""What the layers above ask of a project: its recordings, snips and stored results."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from .._base import checks
from .._base.errors import NotLearnedError, SlangWarning
from .._base.parallel import Client
from .._base.progress import counted
from ..audio import AudioFile
from ..audio.measure import Measure
from ..features import Featurizer
from ..snips import Codebook, Snipper, Snips
from . import learning
from .annotations import journal
from .cache import load_mapped, save_mapped, stored_result
from .catalog import Catalog
from .database import Database
from .embedding import ProjectEmbedding
from .exports import note_exports
from .measuring import measured
from .missing import warn_of_missing
from .reading import OUTSIDE, stored_snips
from .recording import Recording
from .settings import Settings
from .version import Arrays, Version, versions


class ProjectStore:
    """The plumbing under `Project`. None of it is a promise to users."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self.database = Database(self.path, journal.seal)
        self.catalog = Catalog(self.database)
        if self.database.was_upgraded:
            self.catalog.checked()  # From now on, each file is known by its sound.
        self._version: Version | None = None
        self.embedding = ProjectEmbedding(self.database, self.catalog, lambda: self.version)
        self._own_featurizers: dict[tuple[str, ...], list[Featurizer]] = {}

    def recording(self, name: str) -> Recording:
        """What the project knows of one recording."""
        return self.catalog.get(name)

    def all_recordings(self) -> list[Recording]:
        """Every recording, in the order of adding. Unlike `recordings`, it looks at no file."""
        return self.catalog.all()

    def recordings_of(self, spans: pd.DataFrame) -> list[Recording | None]:
        """The recording that each span lies on, or None where its `path` is no file of ours."""
        return self.catalog.recordings_of(spans)

    @property
    def durations(self) -> pd.Series:
        """Each recording's length in seconds, by its name."""
        return pd.Series({each.name: each.duration for each in self.catalog.all()}, dtype=float)

    @property
    def write_stamp(self) -> tuple[int, int]:
        """Changes whenever any process writes to the project."""
        status = self.database.path.stat()
        return status.st_mtime_ns, status.st_size

    @property
    def corpus_key(self) -> str:
        """Changes whenever the recordings or their snips, clocks or metadata do."""
        (state,) = self.database.read(
            "SELECT count(*), max(id), (SELECT max(completed) FROM version), "
            "(SELECT total(done) + total(first_row) FROM snipped), "
            "(SELECT max(turn) FROM step WHERE id IN (SELECT added_by FROM metadata "
            "UNION SELECT added_by FROM clock_correction)) FROM recording"
        )
        return str(tuple(state))

    def use_snipper(
        self, snipper: Snipper, reason: str, seconds: float, *, replacing: int | None = None
    ) -> int | None:
        """Take alphabets that were learned from `seconds` of other sound, if the project has none
        or only version `replacing`. It returns the new version's id, if it took them."""
        with learning.learning_lock(self.database):
            if self.is_learned and self.version.id != replacing:
                return None
            version = Version.create(self.database, Settings(), snipper, reason, seconds)
            version.mark_complete()
            return version.id

    @property
    def is_learned(self) -> bool:
        return bool(self.database.read("SELECT 1 FROM version WHERE completed LIMIT 1"))

    @property
    def version(self) -> Version:
        """The alphabets in use, which another process may have learned since the last call."""
        rows = self.database.read("SELECT * FROM version WHERE completed ORDER BY completed DESC")
        if not rows:
            raise NotLearnedError("The project has no snips yet. Run `project.learn()` first.")
        if self._version is None or self._version.id != rows[0]["id"]:
            self._version = Version(self.database, rows[0])
        return self._version

    def corpus(self) -> list[Snips]:
        """The snips of every recording that has any, with a warning if that leaves sound out."""
        stored = stored_snips(lambda: self.version, self.catalog)
        warn_of_missing(stored.problems | dict.fromkeys(stored.outside, OUTSIDE))
        return self.embedding.attached(stored.snips)

    def snipper_with(self, embedding: bool) -> Snipper:
        """The snipper for a job that may use the `embedding`. It has a pretrained model only if
        that is wanted and every recording is embedded, and it warns if some are not."""
        plain = self.version.snipper
        if not (checks.instance("embedding", embedding, bool) and (used := self.embedding.in_use)):
            return plain
        snipper, lacking = self.embedding.snipper(plain), self.embedding.lacking(used)
        if snipper.pretrained and not lacking:
            return snipper
        which = (
            f" for {counted(len(lacking), 'recording')}, such as {lacking[0].name}"
            if lacking
            else ""
        )
        message = f"The embedding is left out, since it is incomplete{which}. Run `learn()`."
        warnings.warn(message, SlangWarning, stacklevel=3)
        return plain

    def stored_as(self, snipper: Snipper) -> dict[str, Snips]:
        """By recording, the stored snips that `snipper` would write too, if they hold its sound."""
        if not self.is_learned or not snipper.plain.is_part_of(self.version.snipper):
            return {}
        stored = stored_snips(lambda: self.version, self.catalog, ready=True)
        corpus = self.embedding.attached(stored.snips) if snipper.pretrained else stored.snips
        if not snipper.is_part_of(self.snipper_of(corpus)):  # It may have just learned again.
            return {}
        return {
            each.recording: snipper.selected(each)
            for each in corpus
            if each.recording not in stored.outside and (each.embedding or not snipper.pretrained)
        }

    def snipper_of(self, corpus: Sequence[Snips]) -> Snipper:
        """The snipper that wrote `corpus`, even if another process has learned again since."""
        return corpus[0].snipper if corpus else self.embedding.snipper(self.version.snipper)

    def audible(self, codebook: Codebook) -> Codebook:
        """Without the exemplars that lay in recordings that have since been removed."""
        return codebook.with_exemplars_in(self.catalog.names())

    def measured(
        self,
        measure: Measure,
        recordings: Sequence[str | Recording] | None = None,
        *,
        client: Client | None = None,
    ) -> Iterator[tuple[Recording, np.ndarray]]:
        """Each recording with its rows of a measure, which are worked out once and then stored."""
        return measured(self.path, self._checked(recordings), measure, client)

    def built_from(
        self,
        measure: Measure,
        name: str,
        build: Callable[[Iterator[tuple[Recording, np.ndarray]]], Arrays],
        *,
        client: Client | None = None,
    ) -> Arrays:
        """What `build` makes of all that is `measured`, kept on disk until a recording changes."""
        recordings = self.catalog.checked()
        inputs = [measure.name, [(each.name, each.key, each.problem) for each in recordings]]
        if (arrays := load_mapped(self.path, name, inputs)) is not None:
            warn_of_missing({x.name: x.problem for x in compress(recordings, arrays["left_out"])})
            return arrays
        heard: set[int] = set()

        def noted() -> Iterator[tuple[Recording, np.ndarray]]:
            for recording, rows in measured(self.path, recordings, measure, client):
                heard.add(recording.id)
                yield recording, rows

        arrays = build(noted())
        left_out = np.array([each.id not in heard for each in recordings], bool)
        # A file that failed though it is in its place may do better next time.
        if all(each.problem for each in compress(recordings, left_out)):
            save_mapped(self.path, name, inputs, arrays | {"left_out": left_out})
        return arrays

    def available_audio(self, recordings: Sequence[str] | None = None) -> dict[str, AudioFile]:
        """The audio of these recordings by name, with a warning for any that cannot be had."""
        chosen = self._checked(recordings)
        audio, problems = learning.reachable(chosen)
        warn_of_missing({each.name: problems[each.id] for each in chosen if each.id in problems})
        return {each.name: audio[each.id] for each in chosen if each.id in audio}

    def learnable_audio(self, recordings: Sequence[str] | None = None) -> dict[str, AudioFile]:
        """The `available_audio` that alphabets can learn from. If none is, the error says why."""
        chosen = self._checked(recordings)
        audio, problems = learning.reachable(chosen)
        if problems and not audio:
            chosen[0].audio()  # Raises the reason.
        warn_of_missing({each.name: problems[each.id] for each in chosen if each.id in problems})
        return learning.usable(chosen, audio, self.version.snipper.grid)

    def note_exports(self, paths: Sequence[Path]) -> None:
        """Remember files that were made from this project's sound, so that `add` passes them by."""
        note_exports(self.database, paths)

    def stored(self, name: str, inputs: object, make: Callable[[], Arrays]) -> Arrays:
        """A result that takes long to `make`, which is kept until its `inputs` change."""
        return stored_result(self.path, name, inputs, make)

    def _checked(self, recordings: Sequence[str | Recording] | None) -> list[Recording]:
        if recordings is None:
            return self.catalog.checked()
        named = {each.name: each for each in self.catalog.all()}
        return self.catalog.checked(
            [
                each if isinstance(each, Recording) else named.get(each) or self.catalog.get(each)
                for each in recordings
            ]
        )

    def _learn(
        self,
        changed: Callable[[Settings], tuple[Settings, list[Featurizer]]],
        refit: bool,
        client: Client | None,
    ) -> None:
        """`changed` turns the last settings into those that are asked for."""

        def asked() -> tuple[Database, Settings, list[Featurizer]]:
            latest = versions(self.database)[:1]
            settings, own = changed(latest[0].settings if latest else Settings())
            own = own or self._own_featurizers.get(settings.signatures, [])
            self._own_featurizers[settings.signatures] = own
            return self.database, settings, own

        if not refit and (version := learning.finished(*asked())):
            self._version = version
        else:
            with learning.learning_lock(self.database):  # The wait may change what there is to do.
                self._version = learning.learn(*asked(), refit, client)
        self.embedding.catch_up(client)
