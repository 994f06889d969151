"""What the codebook map places: the snips of an alphabet, or spans."""

from __future__ import annotations

from functools import cached_property, partial

import numpy as np
import pandas as pd

from ... import spans as span_tables
from ..._base.errors import InputError
from ...algorithms.classification.vectors import Vectors
from ...algorithms.common.batch import AudioBatch
from ...models._common.clips import snips_of, usable
from ...project import Project, SpanSource, audio_of
from ...snips import Snipper, Snips
from .._parts.parts_view import SHOWN, clocks
from .._parts.verdicts import REJECTED, Verdicts
from .axes import measures
from .lasso import AlphabetEvents, label_stretches

DAY = 86_400
MOST_SPANS = 20_000
LEAST_LABELLED = 0.4  # Of a snip's frames.
MOST_TIMED_FRAMES = 1 << 20


class SnipPoints:
    """A point for each snip but silence."""

    def __init__(self, project: Project, alphabet: str | None) -> None:
        self.project, self.codebook = project, project.codebook(alphabet)
        self._corpus = {each.recording: each for each in project.corpus()}
        self.vectors = self.codebook.quantizer.centroids.astype(np.float32)
        self._counts = sum(map(self._counted, self._corpus.values()), np.zeros(len(self.codebook)))
        columns = {
            "snip": self.codebook.letters,
            "count": self._counts.astype(int),
            "level": self.codebook.level_mean,
            "hour": self._hours(),
        }
        self.table = pd.DataFrame(columns)[1:].reset_index(drop=True)

    def _counted(self, snips: Snips) -> np.ndarray:
        return np.bincount(snips[self.codebook.name], minlength=len(self.codebook))

    def _hours(self) -> np.ndarray:
        """The mean time of day of each snip, taken round the clock."""
        names, size = list(self._corpus), len(self.codebook)
        starts = clocks(self.project, span_tables.table(names, np.zeros(len(names)), 0.0, path=""))
        step = sum(map(len, self._corpus.values())) // MOST_TIMED_FRAMES + 1
        turns = np.zeros(size, complex)
        for snips, start in zip(self._corpus.values(), starts, strict=True):
            if not np.isnan(start):
                seconds = start + self.codebook.grid.seconds(np.arange(0, len(snips), step))
                np.add.at(
                    turns, snips[self.codebook.name][::step], np.exp(2j * np.pi * seconds / DAY)
                )
        return np.where(turns == 0, np.nan, np.angle(turns) * 12 / np.pi % 24)

    def labels(self) -> np.ndarray:
        """Of the labels that cover much of a snip, the one that covers least else."""
        truth = self.project.annotations.truth()
        truth = truth[truth["recording"].isin(self._corpus)]
        codes, names = pd.factorize(truth["label"], sort=True)
        frames = self.codebook.grid.frame_at(truth[["start", "end"]].to_numpy(float))
        columns = {name: each[self.codebook.name] for name, each in self._corpus.items()}
        counts = np.zeros((len(names) + 1, len(self.codebook)))
        for code, recording, (first, stop) in zip(codes, truth["recording"], frames, strict=True):
            counts[code] += np.bincount(columns[recording][first:stop], minlength=counts.shape[1])
        sizes = np.where(
            counts > LEAST_LABELLED * self._counts, counts.sum(axis=1)[:, None], np.inf
        )
        sizes[-1] = np.finfo(float).max
        return np.array([*names, ""], object)[sizes.argmin(axis=0)][1:]

    def values(self, of_recordings: pd.Series) -> pd.Series:
        """For each snip, the value of the recordings in which it is commonest for their length."""
        counts = pd.DataFrame([self._counted(each)[1:] for each in self._corpus.values()])
        counts = counts.groupby(of_recordings.reindex(list(self._corpus)).to_numpy()).sum()
        shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
        heard = shares.columns[shares.any()]
        return (shares[heard].idxmax() if len(heard) else pd.Series()).reindex(self.table.index)

    @cached_property
    def _sounds(self) -> AlphabetEvents:
        return AlphabetEvents(self.project, self._corpus, self.codebook)

    def spans(self, points: list[int]) -> pd.DataFrame:
        return self._sounds.of(np.add(points, 1)) if points else span_tables.table()

    def label(self, points: list[int], label: str) -> int:
        found = self.spans(points)
        if len(found) > MOST_SPANS:
            raise InputError(
                f"These snips make {len(found):,} sounds, and at most {MOST_SPANS:,} are "
                "labelled at once. Choose fewer."
            )
        return label_stretches(self.project, found, label)


class SpanPoints:
    """A point for each span that has snips. `spans` come from `parts.checked`."""

    def __init__(self, project: Project, spans: pd.DataFrame, embedding: bool = True) -> None:
        kept, clips = usable(_clips(project, spans, project.snipper_with(embedding)))
        spans = spans.iloc[kept].reset_index(drop=True)
        self.project, self._verdicts = project, Verdicts(project, spans)
        self.vectors = Vectors.fit(clips, None, parts=1, ngram=1)[1] if clips else np.empty((0, 0))
        times, levels = clocks(project, spans), [float(each.levels.max()) for each in clips]
        self.table = spans[SHOWN].assign(clock=times, hour=times % DAY / 3600, level=levels)
        self.table["duration"] = spans["end"] - spans["start"]
        measured = [name for name in measures(spans) if name in spans and name != "duration"]
        self.table[measured] = spans[measured]

    def values(self, of_recordings: pd.Series) -> pd.Series:
        return self.table["recording"].where(self.table["path"] == "").map(of_recordings)

    def labels(self) -> np.ndarray:
        state = self._verdicts.state
        own = self.table["label"].mask(state["verdict"] == REJECTED, "")
        return state["given"].mask(state["given"] == "", own).to_numpy(object)

    def spans(self, points: list[int]) -> pd.DataFrame:
        return self._verdicts.spans.assign(label=self.labels()).iloc[points]

    def label(self, points: list[int], label: str) -> int:
        changes = self.project.annotations.changes()
        changes.relabel(self._verdicts.judged(points), label, deny=False).save()
        return len(points)


def _clips(project: Project, spans: pd.DataFrame, snipper: Snipper) -> list[Snips | None]:
    """From the stored snips where those are of the span's own channel, and else from its audio."""
    sources = SpanSource.of_each(spans)
    recordings = {each.name: each for each in project.all_recordings()}
    is_own = np.array([not x.path and recordings[x.recording].serves(x.channel) for x in sources])
    clips: dict[int, Snips | None] = {}
    if is_own.any():
        batch, found = snips_of(project, snipper, spans[is_own])
        batch.report("The map leaves out spans, such as those in")
        clips |= zip(np.flatnonzero(is_own).tolist(), found, strict=True)
    if not is_own.all():
        names = {
            each: f"{each.path or each.recording}"
            + f", channel {each.channel}" * (each.channel is not None)
            for each in set(sources)
        }
        others = spans.assign(recording=[names[each] for each in sources])[~is_own]
        batch = AudioBatch(snipper, {names[x]: partial(audio_of, x, project) for x in names})
        clips |= zip(np.flatnonzero(~is_own).tolist(), batch.excerpts(others), strict=True)
        batch.report("The map leaves out spans, such as those in")
    return [clips[row] for row in range(len(spans))]
