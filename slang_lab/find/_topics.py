"""The topics of a project, as the stretches that each one leads."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from .. import spans
from .._base import checks
from .._base.checks import DAY
from .._base.parallel import map_with_progress
from ..algorithms.common.plsa import fit, fold_in
from ..algorithms.common.viterbi import cheapest_path
from ..algorithms.topics import TopicWindows
from ..project import Project
from ..snips import Snips
from ..spans.intervals import run_starts

USUAL_FRAMES = 256
"""The default window: 5.5 s in the general preset."""
FEWEST_FRAMES = 8
"""Two for each part of a window."""
MOST_TOPICS = 64
SAMPLED_WINDOWS = 2000
"""Topics are fitted to this many, which bounds the time of EM."""
PARTS = 4  # Stretches are placed to a quarter of a window.
SWITCH = 0.75  # A new topic must gain as much as it would by having this much of a window alone.


def topics(project: Project, k: int = 8, *, window: float | None = None) -> pd.DataFrame:
    """Stretches that keep to one topic: a mix of snips that tend to be heard together.

    Parameters
    ----------
    project : Project
        One that has learned.
    k : int, default 8
        The number of topics, up to 64.
    window : float, optional
        The seconds over which snips count as heard together, by default 256 frames. A short window
        gives kinds of sound, and one of about 20 s gives places.

    Returns
    -------
    pandas.DataFrame
        Spans that tile every recording. `label` is the leading topic, from "T1" for the one that
        leads longest, and `score` is its share of the span. The columns `T1`, `T2` and so on hold
        the whole mixture.

    Examples
    --------
    >>> sl.spans.summary(sl.find.topics(project, 4, window=10))
    """
    k = checks.whole("k", k, 1, MOST_TOPICS)
    corpus = project.corpus()
    grid = project.snipper_of(corpus).grid
    width = USUAL_FRAMES
    if window is not None:
        width = round(checks.seconds("window", window, FEWEST_FRAMES * grid.hop, DAY) / grid.hop)
    if not corpus:
        return spans.table()
    windows = TopicWindows(corpus, width)
    sample = windows.sample(SAMPLED_WINDOWS)
    model = fit(sample, min(k, sample.shape[0]))

    parts = map_with_progress("Reading topics", partial(_stretches, windows, model), corpus)
    start, end, topic, mixtures = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(-np.bincount(topic, end - start, model.shape[1]), kind="stable")
    labels = np.array([f"T{rank + 1}" for rank in np.argsort(order)])
    return spans.table(
        np.repeat([each.recording for each in corpus], [len(part[0]) for part in parts]),
        start,
        end,
        labels[topic],
        mixtures[np.arange(len(topic)), topic],
        **{str(labels[each]): mixtures[:, each] for each in order},
    )


def _stretches(windows: TopicWindows, model: np.ndarray, snips: Snips) -> tuple[np.ndarray, ...]:
    """One recording's starts, ends, leading topics and mixtures."""
    edges = windows.edges(snips, PARTS)
    mixtures = np.concatenate([fold_in(each, model) for each in windows.blocks(snips, edges)])
    path = cheapest_path(-mixtures, SWITCH * PARTS)
    firsts = run_starts(path)
    bounds = np.r_[firsts, len(path)]
    times = snips.snipper.grid.seconds(edges[bounds])
    means = np.add.reduceat(mixtures, firsts) / np.diff(bounds)[:, None]
    return times[:-1], times[1:], path[firsts], means
