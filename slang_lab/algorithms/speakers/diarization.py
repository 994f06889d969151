"""From a recording's voiced frames to its labelled turns."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from ...features.gaussians import moments
from ...spans.intervals import to_mask
from .cepstra import PER_SECOND
from .clustering import cluster
from .roster import UNKNOWN, Roster, Verdict
from .segments import Embed

LONGEST_SILENCE = 60 * PER_SECOND
"""After a minute of silence, talk is clustered apart from what came before."""
MOST_FRAMES = 24_000
"""Clustering is quadratic, so it takes this many frames at a time: about a quarter of an hour."""


def samples(rows: np.ndarray, named: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """The moments of each name in the spans `named`, where nobody else is said to speak."""
    for name, places in _alone(rows["frame"], named).items():
        parts = np.array_split(places, math.ceil(len(places) / MOST_FRAMES))
        yield name, np.sum([moments(rows["features"][part]) for part in parts], axis=0)


def turns(
    recording: str,
    rows: np.ndarray,
    roster: Roster,
    speech: pd.DataFrame,
    named: pd.DataFrame,
    denied: pd.DataFrame,
    embed: Embed | None = None,
) -> Iterator[tuple[float, float, str, float, str | None]]:
    """Start, end and a `Verdict`. The spans of `speech` are apart, and in order.

    The spans `named` keep their names, and no voice gets a name that it is `denied`.
    """
    spoken = _inside(rows["frame"], speech)
    frames = rows["frame"][spoken].astype(int)
    denials = {name: _inside(frames, spans) for name, spans in denied.groupby("label")}
    owners = np.empty(len(frames), int)
    verdicts: list[Verdict] = []
    for part in _stretches(frames):
        features = rows["features"][spoken[part]].astype(float)
        groups, _ = pd.factorize(cluster(frames[part], features, embed))
        owners[part] = groups + len(verdicts)
        voices = [
            (moments(features[own]), _denied(part[own], denials))
            for own in groups == np.arange(groups.max() + 1)[:, None]
        ]
        verdicts += roster.labels(recording, voices)
    inferred = len(verdicts)
    for name, places in _alone(frames, named).items():
        owners[places] = len(verdicts)
        verdicts.append(Verdict(name, 1.0))

    labels, _ = pd.factorize(np.array([each.label for each in verdicts], object))
    scores = np.array([each.score for each in verdicts])
    ranges = _ranges(frames, speech)
    for start, end, (first, stop) in zip(speech["start"], speech["end"], ranges, strict=True):
        if first == stop:
            continue
        cuts = first + 1 + np.flatnonzero(np.diff(labels[owners[first:stop]]))
        times = [start, *(frames[cuts - 1] + frames[cuts]) / (2 * PER_SECOND), end]
        for time, (a, b) in zip(pairwise(times), pairwise([first, *cuts, stop]), strict=True):
            verdict = verdicts[owners[a]]._replace(score=scores[owners[a:b]].mean())
            if verdict.score > 0 and owners[a:b].max() < inferred:
                turn = moments(rows["features"][spoken[a:b]].astype(float))
                if not roster.bears_out(verdict.label, turn):
                    verdict = Verdict(UNKNOWN, resembles=verdict.label)
            yield *time, *verdict


def _stretches(frames: np.ndarray) -> Iterator[np.ndarray]:
    breaks = 1 + np.flatnonzero(np.diff(frames) > LONGEST_SILENCE)
    for talk in np.split(np.arange(len(frames)), breaks):
        if len(talk):
            yield from np.array_split(talk, math.ceil(len(talk) / MOST_FRAMES))


def _denied(places: np.ndarray, denials: dict[str, np.ndarray]) -> list[str]:
    """A few frames at the edge of somebody else's turn deny nothing."""
    return [
        name
        for name, wrong in denials.items()
        if np.isin(places, wrong).sum() > min(len(places) / 2, PER_SECOND / 2)
    ]


def _alone(frames: np.ndarray, spans: pd.DataFrame) -> dict[str, np.ndarray]:
    """Where in `frames` each label holds and no other does, if anywhere."""
    held = {name: _inside(frames, own) for name, own in spans.groupby("label")}
    voices = np.zeros(len(frames), np.int32)
    for places in held.values():
        voices[places] += 1
    alone = {name: places[voices[places] == 1] for name, places in held.items()}
    return {name: places for name, places in alone.items() if len(places)}


def _inside(frames: np.ndarray, spans: pd.DataFrame) -> np.ndarray:
    return np.flatnonzero(to_mask(_ranges(frames, spans), len(frames)))


def _ranges(frames: np.ndarray, spans: pd.DataFrame) -> np.ndarray:
    return np.searchsorted(frames, np.column_stack([spans["start"], spans["end"]]) * PER_SECOND)
