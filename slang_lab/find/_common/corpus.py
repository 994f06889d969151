"""What is mined, which is a project's snips or a table of spans, and the table of results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ... import spans
from ..._base.errors import InputError
from ...algorithms.patterns import PATTERN_MASS, mine
from ...algorithms.patterns.found import FoundPattern
from ...algorithms.patterns.phrases import Text
from ...annotations import fields
from ...project import Project
from .project_spans import project_spans

# Wide halos carry long patterns in clean sound, and narrow ones tell sounds apart in noise.
MASSES = (PATTERN_MASS, 0.8)
INSTANT = 1e-6
SNIP_COLUMNS = {"alphabet": "", "mass": np.nan}


class Corpus:
    """Recordings, numbered in order."""

    def __init__(self, names: Sequence[str], durations: Sequence[float]) -> None:
        self.names, self.durations = pd.Index(names, dtype=object), np.array(durations, float)

    def table(self, found: Sequence[FoundPattern], letter: str, **empty: Any) -> pd.DataFrame:
        """A span for each occurrence, labelled by rank. `empty` has the columns of no result."""
        tables = [
            spans.table(
                self.names.to_numpy()[each.sequence],
                each.start,
                each.end,
                f"{letter}{rank}",
                each.score,
                pattern=each.text,
                **each.columns,
            )
            for rank, each in enumerate(found, 1)
        ]
        return pd.concat(tables, ignore_index=True) if tables else spans.table(pattern="", **empty)


class SnipCorpus(Corpus):
    """One alphabet of the recordings that have snips."""

    def __init__(self, project: Project, alphabet: str | None) -> None:
        corpus = project.corpus()
        self.codebook = project.snipper_of(corpus).codebook(alphabet)
        self.sequences = [each[alphabet] for each in corpus]
        durations = self.codebook.grid.seconds([len(each) for each in corpus])
        super().__init__([each.recording for each in corpus], durations.tolist())

    def mined(
        self, sequences: Sequence[np.ndarray], masses: Sequence[float], top: int, min_count: int
    ) -> list[tuple[tuple[int, ...], FoundPattern]]:
        """The snips of each surprising pattern in `sequences`, and its occurrences there."""
        halos = [self.codebook.halos(each) for each in masses]
        return [
            (
                each.snips,
                self.found(
                    each.snips,
                    masses[each.tolerance],
                    halos[each.tolerance],
                    (each.sequence, each.first, each.stop),
                    each.score,
                ),
            )
            for each in mine(sequences, halos, top=top, min_count=min_count)
        ]

    def found(
        self,
        snips: Sequence[int],
        mass: float,
        halos: np.ndarray,
        places: tuple[np.ndarray, np.ndarray, np.ndarray],
        score: float = 0.0,
    ) -> FoundPattern:
        """`places` are the occurrences' recordings, first frames and stop frames."""
        book, (sequence, first, stop) = self.codebook, places
        return FoundPattern(
            " ".join(book.letters[list(snips)]),
            score,
            frozenset(np.flatnonzero(halos[list(snips)].any(axis=0)).tolist()),
            sequence,
            book.grid.seconds(first),
            book.grid.seconds(stop),
            {"alphabet": book.name, "mass": mass},
        )


class LabelCorpus(Corpus):
    """Spans on a project's recordings, as a text whose words are their labels."""

    def __init__(self, project: Project, of: fields.SpansLike, **for_snips: object) -> None:
        if given := [name for name, value in for_snips.items() if value is not None]:
            raise InputError(f"`{given[0]}` is for snips, and `of` has spans.")
        durations = project.durations
        super().__init__(list(durations.index), list(durations))
        table = fields.as_table(of)
        if "label" not in table:
            raise InputError("The spans in `of` need the column 'label'.")
        rows = project_spans(project, table, "of")
        sequence = self.names.get_indexer(rows["recording"])
        symbols, labels = pd.factorize(rows["label"], sort=True)
        start = rows["start"].to_numpy()
        end = np.maximum(rows["end"].to_numpy(), start + INSTANT)  # Or a point would follow itself.
        order = np.lexsort((symbols, end, start, sequence))
        self.text = Text(list(labels), *(x[order] for x in (symbols, sequence, start, end)))
