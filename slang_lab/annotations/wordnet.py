"""Links from WordNet's nouns, read in place from its database files.

A word has many senses and a label has one. So each word is linked in one sense only.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from .._base.errors import InputError
from .ontology import IS_A, SYNONYM, Link, Ontology

FOLDER_VARIABLE = "WNSEARCHDIR"
USUAL_FOLDERS = ("/usr/share/wordnet", "~/nltk_data/corpora/wordnet")
TOPS, PEOPLE = "03", "18"
"""WordNet's numbers for its files of the most general nouns, and of those for people."""
CONCRETE_TOPS = ("animal", "person")


class Synset(NamedTuple):
    file: str
    words: list[str]
    broader: list[int]


class WordNet:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        given = folder or os.environ.get(FOLDER_VARIABLE)
        places = [Path(each).expanduser() for each in ([given] if given else USUAL_FOLDERS)]
        self.folder = next((each for each in places if (each / "data.noun").is_file()), places[0])
        try:
            index = (self.folder / "index.noun").read_text("utf-8")
            self._data = (self.folder / "data.noun").read_bytes()
        except (OSError, UnicodeError) as error:
            raise InputError(
                f"WordNet's index.noun and data.noun cannot be read in {self.folder}. Install "
                f"WordNet, and give its folder or set {FOLDER_VARIABLE}."
            ) from error
        self._index = dict(line.partition(" ")[::2] for line in index.splitlines())

    def synset(self, offset: int) -> Synset:
        try:
            cells = self._data[offset : self._data.index(b"|", offset)].decode().split()
            if int(cells[0]) != offset:
                raise ValueError(offset)
            end = 4 + 2 * int(cells[3], 16)
            pointers = zip(cells[end + 1 :: 4], cells[end + 2 :: 4], strict=False)
            broader = [int(target) for symbol, target in pointers if symbol == "@"]
        except (ValueError, IndexError) as error:
            raise InputError(f"{self.folder / 'data.noun'} is damaged at byte {offset}.") from error
        return Synset(
            cells[1], [word.replace("_", " ").lower() for word in cells[4:end:2]], broader
        )

    def senses(self, label: str) -> list[int]:
        """The commonest first, but people and proper names last: a wren before Wren."""
        words = (re.sub(marks, "_", label.lower()) for marks in (r"\s", r"[\s-]"))
        entry = next((self._index[word] for word in words if word in self._index), "")
        offsets = [int(cell) for cell in entry.split() if len(cell) == 8 and cell.isdigit()]
        synsets = {offset: self.synset(offset) for offset in offsets}
        return sorted(offsets, key=lambda o: (not synsets[o].broader, synsets[o].file == PEOPLE))

    def sense(self, label: str, under: Collection[str] = ()) -> int | None:
        """The first sense, or the first that is a kind of one of `under`."""
        wanted = {word.lower() for word in under}
        fitting = (o for o in self.senses(label) if not wanted or wanted & self._words_above(o))
        return next(fitting, None)

    def links(self, label: str, under: Collection[str] = ()) -> Iterator[Link]:
        """The label's synonyms, and its chain of broader terms short of the most abstract."""
        start = self.sense(label, under)
        if start is None:
            return
        for word in self._names(start):
            if word != label:
                yield word, SYNONYM, label
        queue = [(label, start)]
        for lower, offset in queue:
            for above in self.synset(offset).broader:
                synset = self.synset(above)
                if synset.file == TOPS and synset.words[0] not in CONCRETE_TOPS:
                    continue
                name = next(iter(self._names(above, under)), lower)
                if name != lower:
                    yield lower, IS_A, name
                if (name, above) not in queue:
                    queue.append((name, above))

    def _names(self, offset: int, known: Collection[str] = ()) -> list[str]:
        """The words of a synset that stand for it, rather than for another of their senses."""
        return [w for w in self.synset(offset).words if w in known or self.sense(w) == offset]

    def _words_above(self, offset: int) -> set[str]:
        queue = [offset]
        for each in queue:
            queue += [above for above in self.synset(each).broader if above not in queue]
        return {word for each in queue[1:] for word in self.synset(each).words}


def extend(
    ontology: Ontology, labels: Iterable[str], wordnet: WordNet, under: str | None = None
) -> pd.DataFrame:
    """Add WordNet's links for `labels`, and give the new ones.

    A label that the ontology has already placed keeps that sense, so a siren is no salamander.
    """
    before = len(ontology.links())
    placed = {x: set(ontology.broader(x)) - set(ontology.synonyms(x)) for x in labels}
    for label, above in placed.items():
        for link in wordnet.links(label, [under] if under else above):
            with suppress(InputError):  # It would close a loop.
                ontology.link(*link)
    return ontology.links()[before:].reset_index(drop=True)
