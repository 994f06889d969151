"""The job behind `Project.embed`, and the stored windows as they are served beside the snips."""

from __future__ import annotations

import json
import warnings
import zipfile
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from .._base.errors import InputError, ProjectError, SlangWarning
from .._base.files import write_errors, written_atomically
from .._base.parallel import Client
from .._base.progress import counted
from ..audio import Source
from ..audio.identity import stamp
from ..embedding import Embedder, Embedding
from ..embedding.embedder import PIECE_SECONDS, MissingModelError
from ..embedding.opening import Opened, known_again
from ..embedding.tables import read_table
from ..snips import Encoder, Snipper, Snips
from ..snips.fitting import fit_embedding
from ..snips.pretrained import Pretrained
from .annotations.file_names import Names
from .catalog import Catalog
from .database import Database
from .learning import learning_lock
from .measuring import measured
from .reading import stored_snips
from .recording import Recording, recording_behind
from .version import Version
from .window_store import WindowStore

IN_USE = "in-use.json"

E = TypeVar("E", bound=Encoder)


class InUse(NamedTuple):
    embedder: Embedder
    classes: list[str]
    store: WindowStore

    def of(self, recording: Recording) -> Embedding | None:
        return _stored(self.store, recording)


class ProjectEmbedding:
    """Each model's windows lie in a folder of their own, and outlive any version of the snips."""

    def __init__(
        self, database: Database, catalog: Catalog, version: Callable[[], Version]
    ) -> None:
        self._database, self._catalog, self._version = database, catalog, version
        self._folder = database.folder / "embeddings"
        self._functions: dict[str, Callable[[np.ndarray], object] | None] = {}
        self._in_use: tuple[object, InUse | None] = None, None
        self._snipper: tuple[Snipper, Embedder, Snipper] | None = None

    @property
    def in_use(self) -> InUse | None:
        """Another process may have changed it since the last call."""
        try:
            state = stamp(path := f"{self._folder}/{IN_USE}")
        except OSError:
            return None
        if state != self._in_use[0] or not self._in_use[1]:
            try:
                stored = json.loads((self._folder / IN_USE).read_bytes())
                opened = Opened(Embedder.from_json(stored["embedder"]), stored["classes"])
            except (OSError, ValueError, LookupError, TypeError) as error:
                raise ProjectError(f"{path} is damaged. `embed` writes it again.") from error
            self._in_use = state, self._with_store(opened)
        assert self._in_use[1]
        self._in_use[1].store.refresh()
        return self._in_use[1]

    @property
    def key(self) -> str:
        """Changes whenever the model in use, its alphabet or its windows do."""
        return f"{self._in_use[0]} {in_use.store.size}" if (in_use := self.in_use) else ""

    def snipper(self, plain: Snipper) -> Snipper:
        """The current version's snipper with the embedding, if there is one."""
        if not (in_use := self.in_use):
            return plain
        known = self._snipper
        if not (known and known[0] is plain and known[1] is in_use.embedder):
            version = self._version()
            if version.snipper is not plain or not (ours := _alphabet(version, in_use.embedder)):
                return plain
            known = self._snipper = plain, in_use.embedder, plain.with_pretrained(ours)
        return known[2]

    def attached(self, corpus: list[Snips]) -> list[Snips]:
        """Stored snips with their windows. A recording that has none yet is left without."""
        if not (corpus and (in_use := self.in_use)):
            return corpus
        if not (snipper := self.snipper(corpus[0].snipper)).pretrained:
            return corpus
        found = self._catalog.all() if corpus[1:] else [self._catalog.get(corpus[0].recording)]
        named = {each.name: each for each in found}
        return [
            replace(e, encoder=snipper, embedding=in_use.of(named[e.recording])) for e in corpus
        ]

    def recalling(self, snipper: E) -> E:
        """A model's encoder that reads this project's windows, if they are those that it needs."""
        if (
            isinstance(snipper, Snipper)
            and (theirs := snipper.pretrained)
            and (in_use := self.in_use)
        ):
            ours = in_use.embedder
            if known_again(ours, theirs.embedder).key == theirs.embedder.key:
                embedder = replace(theirs.embedder, recall=ours.recall)
                return snipper.with_pretrained(replace(theirs, embedder=embedder))  # type: ignore[return-value]
        return snipper

    def lacking(self, in_use: InUse) -> list[Recording]:
        """The recordings that have snips and no windows."""
        snipped = {key for key, row in self._version().rows().items() if row["done"]}
        return [e for e in self._catalog.all() if e.id in snipped and in_use.of(e) is None]

    def use_model(self, opened: Opened, client: Client | None) -> None:
        with learning_lock(self._database):
            embedder = opened.embedder
            with suppress(ProjectError):
                embedder = known_again(embedder, now.embedder) if (now := self.in_use) else embedder
            self._functions[embedder.key] = embedder.function
            self._fill(new := self._with_store(opened._replace(embedder=embedder)), client)
            self._use(new)

    def use_table(self, table: pd.DataFrame, name: str) -> None:
        embedder, given = read_table(table, name)
        with learning_lock(self._database):
            new, names = self._with_store(Opened(embedder, [])), Names(self._catalog.all())
            named = [(names.find(each), rows) for each, rows in given.items()]
            for recording, rows in named:
                if (start := rows["start"][-1]) >= recording.duration:
                    raise InputError(
                        f"A vector begins at {start:g} s, after the end of {recording.name}. "
                        "Times are in seconds."
                    )
            covered = {recording.id for recording, _ in named}
            if missing := [each for each in self.lacking(new) if each.id not in covered]:
                raise InputError(
                    f"The table has no vectors for {counted(len(missing), 'recording')}, such as "
                    f"{missing[0].name}."
                )
            for recording, rows in named:
                numbers = embedder.measure.pieces(recording.described)
                edges = rows["start"].searchsorted(np.multiply(numbers[1:], PIECE_SECONDS))
                for number, piece in zip(numbers, np.split(rows, edges), strict=True):
                    new.store.put(recording.key, number, piece)
            new.store.refresh()
            self._use(new, refit=True)

    def stop_using(self) -> None:
        with learning_lock(self._database), write_errors(self._folder):
            (self._folder / IN_USE).unlink(missing_ok=True)

    def catch_up(self, client: Client | None) -> None:
        """Embed what `learn` has just snipped, and give new alphabets the embedding's too."""
        if not (in_use := self.in_use):
            return
        if self.lacking(in_use) or not self.snipper(self._version().snipper).pretrained:
            with learning_lock(self._database):
                try:
                    self._fill(in_use, client)
                except MissingModelError as error:
                    message = f"The new recordings were not embedded. {error}"
                    warnings.warn(message, SlangWarning, stacklevel=4)
                if not _alphabet(self._version(), in_use.embedder):
                    self._learn_alphabet(in_use)

    def _with_store(self, opened: Opened) -> InUse:
        key = opened.embedder.key
        store = WindowStore(self._folder / key, opened.embedder.width)
        store.refresh()
        embedder = replace(
            opened.embedder,
            function=self._functions.get(key),
            beside=self._database.folder.parent,
            recall=partial(_recalled, store),
        )
        return InUse(embedder, opened.classes, store)

    def _fill(self, in_use: InUse, client: Client | None) -> None:
        in_use.store.refresh()
        if pending := [each for each in self._catalog.checked() if in_use.of(each) is None]:
            in_use.embedder.check()
            measure, folder = in_use.embedder.measure, self._database.folder
            deque(measured(folder, pending, measure, client, in_use.store, "Embedding"), maxlen=0)

    def _use(self, new: InUse, *, refit: bool = False) -> None:
        """Until now, other processes have kept to the embedding that they had."""
        if refit or not _alphabet(self._version(), new.embedder):
            self._learn_alphabet(new)
        stored = {"embedder": new.embedder.to_json(), "classes": new.classes}
        with written_atomically(self._folder / IN_USE) as file:
            file.write(json.dumps(stored).encode())
        self._in_use = None, None

    def _learn_alphabet(self, in_use: InUse) -> None:
        named = {each.name: each for each in self._catalog.all()}
        corpus: Sequence[Snips] = [
            replace(each, embedding=windows)
            for each in stored_snips(self._version, self._catalog, ready=True).snips
            if (windows := in_use.of(named[each.recording]))
        ]
        if not corpus:
            raise InputError("No recording could be embedded. See `project.recordings`.")
        version, by_name = self._version(), sorted(corpus, key=lambda each: each.recording)
        codebook = fit_embedding(by_name, version.settings.size, version.settings.seed)
        with written_atomically(version.folder / f"embedding-{in_use.embedder.key}.npz") as file:
            np.savez(file, allow_pickle=False, **codebook.to_arrays("codebook"))


def _alphabet(version: Version, embedder: Embedder) -> Pretrained | None:
    with (
        suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
        np.load(version.folder / f"embedding-{embedder.key}.npz", allow_pickle=False) as arrays,
    ):
        return Pretrained.restored(embedder, version.snipper.grid, arrays, "codebook")
    return None


def _stored(store: WindowStore, recording: Recording) -> Embedding | None:
    length, rate = recording.layout.length, recording.layout.sample_rate
    rows = store.whole(recording.key, range(-(-length // (PIECE_SECONDS * rate))))
    return None if rows is None else Embedding(rows)


def _recalled(store: WindowStore, source: Source) -> Embedding | None:
    return _stored(store, recording) if (recording := recording_behind(source)) else None
