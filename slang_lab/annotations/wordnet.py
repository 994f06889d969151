"""Links from WordNet's nouns, read in place from its database files.

A word has many senses and a label has one. So a word stands for the sense that a recording is
likeliest to hold, and is linked only in that sense.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..errors import InputError
from .ontology import IS_A, SYNONYM, Link, Ontology

FOLDER_VARIABLE = "WNSEARCHDIR"
USUAL_FOLDERS = ("/usr/share/wordnet", "~/nltk_data/corpora/wordnet")
AUDIBLE = {"05": "animal", "11": "event", "19": "phenomenon"}
"""WordNet's numbers for the files of nouns that are preferred to a word's commonest sense."""
TOP_FILE = "03"
AUDIBLE_TOPS = ("animal", "person")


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

    def sense(self, label: str) -> int | None:
        """The first of a word's senses that is an animal or a sound, else its commonest."""
        words = dict.fromkeys(re.sub(marks, "_", label.lower()) for marks in (r"\s", r"[\s-]"))
        entry = next((self._index[word] for word in words if word in self._index), "")
        offsets = [int(cell) for cell in entry.split() if len(cell) == 8 and cell.isdigit()]
        return next(filter(self._is_audible, offsets), offsets[0] if offsets else None)

    def links(self, label: str) -> Iterator[Link]:
        """The label's synonyms, and its chain of broader terms short of the most abstract."""
        start = self.sense(label)
        if start is None:
            return
        for word in self._names(start):
            if word != label:
                yield word, SYNONYM, label
        queue = [(label, start)]
        for lower, offset in queue:
            for above in self.synset(offset).broader:
                synset, names = self.synset(above), self._names(above)
                if synset.file == TOP_FILE and synset.words[0] not in AUDIBLE_TOPS:
                    continue
                name = names[0] if names else lower
                if name != lower:
                    yield lower, IS_A, name
                if (name, above) not in queue:
                    queue.append((name, above))

    def _names(self, offset: int) -> list[str]:
        return [word for word in self.synset(offset).words if self.sense(word) == offset]

    def _is_audible(self, offset: int) -> bool:
        synset = self.synset(offset)
        return synset.file in AUDIBLE or (synset.file == TOP_FILE and "animal" in synset.words)


def extend(ontology: Ontology, labels: Iterable[str], wordnet: WordNet) -> pd.DataFrame:
    """Add WordNet's links for `labels`, and give the new ones. The ontology's own come first."""
    before = len(ontology.links())
    for label in labels:
        for link in wordnet.links(label):
            with suppress(InputError):  # It would close a loop.
                ontology.link(*link)
    return ontology.links()[before:].reset_index(drop=True)
