"""From excerpts with labels to a trained finder: the network, the ridge, and calibration last."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .... import spans
from ...._base.parallel import ordered_map
from ....metrics import match_events
from ....snips import Snips
from ...common.kernel_ridge import balanced_rows
from ..events import FrameEvent
from ..training_set import ABSENT, PRESENT, REJECTED, TrainingExcerpt
from . import calibration
from .calibration import LabelEvidence
from .description import LONGEST_PULSE
from .finder import FRAMES_AT_ONCE, TrainedFinder
from .network import Network
from .pieces import sounds_of
from .proposals import Group, Proposer, grouped, numbers, tuned
from .ridge import EventRidge, in_corpus, stacked
from .training import FrameSet, train

STEPS_PER_ROOT, FEWEST_STEPS, MOST_STEPS = 80, 250, 2000  # Steps grow with the root of the events.
FOLDS, FOLD_STEPS = 2, 0.5
STEADY = 192  # Frames. A longer sound fades from the staves.
MOST_EXAMPLES, FEWEST_OTHERS, MOST_OTHERS = 3000, 60, 800
OTHER_SOUND = 0.1  # A stretch with less of a label than this is known not to be it.
FEWEST_MEASURED = 3
FEW_PER_LABEL = 20  # With more examples, sounds that nobody has judged add little.
KNOWN = ABSENT, REJECTED, PRESENT


@dataclass(frozen=True, eq=False)
class FittedNetwork:
    finder: TrainedFinder
    examples: np.ndarray
    """Rows of (part of the corpus, first, stop, class), in the order of its support."""
    summary: pd.DataFrame
    """A row per class: threshold, and held-out precision and recall where known."""


def fit_network(
    corpus: Sequence[Snips],
    excerpts: Sequence[TrainingExcerpt],
    boxes: np.ndarray,
    band: np.ndarray,
    is_measurable: bool,
    rng: np.random.Generator,
) -> FittedNetwork:
    """`boxes` has each class's usual band in hertz, or NaN. Only the bins of `band` are heard."""
    events = stacked([each.events for each in excerpts])
    classes, staves = len(boxes), corpus[0].snipper.staves
    assert staves is not None
    marked = [each.events for each in excerpts]
    groups = grouped(marked, classes)
    # Whole frames hold the sound outside a box too, but only they hold a sound that never lets up.
    length = np.median(events[:, 2] - events[:, 1])
    is_long = length > STEADY or len(groups) > 1
    hears_frames = bool(band[1] - band[0] > 0.75 * staves.grid.bands or is_long)
    # Around a brief pulse they tell the place or the patient, which a network would learn by heart.
    cuts_by_frames = hears_frames and bool(is_long or length > LONGEST_PULSE)
    frames, folds = FrameSet.of(corpus, excerpts, numbers(groups)), _folds(excerpts)
    steps = np.clip(STEPS_PER_ROOT * np.sqrt(len(events)), FEWEST_STEPS, MOST_STEPS)

    def trained(task: tuple[int, np.random.Generator]) -> Network:
        left_out, usable = task[0], np.zeros(len(frames.codes), bool)
        for start, fold in zip(frames.starts, folds, strict=True):
            usable[start : start + len(fold)] = fold != left_out
        count = max(steps * (1 if left_out < 0 else FOLD_STEPS), FEWEST_STEPS)
        return train(frames, usable, band, cuts_by_frames, round(count), task[1])

    tasks = zip(range(-1, FOLDS * is_measurable), rng.spawn(FOLDS + 1), strict=False)
    network, *partial = ordered_map(trained, tasks)

    def held_out(at: int) -> np.ndarray:
        return _held_out(partial, corpus[excerpts[at].part], excerpts[at].first, folds[at])

    found: list[list[FrameEvent]] = [[] for _ in excerpts]
    if partial:
        outputs = list(ordered_map(held_out, range(len(excerpts))))
        groups = tuple(
            tuned(
                group,
                [
                    _where_known(each[:, classes + at], e, group)
                    for each, e in zip(outputs, excerpts, strict=True)
                ],
                marked,
            )
            for at, group in enumerate(groups)
        )
        found = [Proposer(groups).push(each, last=True) for each in outputs]
    proposals = stacked(list(map(_as_rows, found)))
    examples = events[balanced_rows(np.eye(classes)[events[:, 3]], MOST_EXAMPLES)]
    examples = examples[np.argsort(examples[:, 3], stable=True)]
    others = _others(corpus, excerpts, proposals, numbers(groups), len(examples), rng)
    is_few = not partial and len(examples) <= FEW_PER_LABEL * min(classes, 10)
    unjudged = _unjudged(network, groups, corpus, excerpts, rng) if is_few else proposals[:0]
    ridge = EventRidge(
        corpus, excerpts, examples, others, unjudged, proposals, band, hears_frames, rng
    )
    made = calibration.claims(
        [e for each in found for e in each], ridge.held_out, ridge.likeness, groups
    )
    usual = calibration.SELF_TRAINED if len(unjudged) else calibration.USUAL
    weights, summary = _measured(excerpts, folds, events, proposals, made, usual)
    finder = TrainedFinder(
        network,
        groups,
        ridge.describer,
        ridge.events,
        ridge.nearby,
        ridge.bounds,
        ridge.reach,
        weights,
        boxes,
        ridge.embedded,
        ridge.rhythm,
    )
    return FittedNetwork(finder, in_corpus(excerpts, examples), summary)


def _folds(excerpts: Sequence[TrainingExcerpt]) -> list[np.ndarray]:
    """A fold for each frame. Each class's events are cut into consecutive parts, which keeps
    recordings together where it can, and a frame goes with the nearest event."""
    labels = np.concatenate([each.events[:, 2] for each in excerpts])
    folds = np.zeros(len(labels), np.int8)
    for label, count in zip(*np.unique(labels, return_counts=True), strict=True):
        folds[labels == label] = np.arange(count) * FOLDS // count
    parts, assigned = np.split(folds, np.cumsum([len(e.events) for e in excerpts])[:-1]), []
    for at, (excerpt, own) in enumerate(zip(excerpts, parts, strict=True)):
        frames, middles = np.arange(len(excerpt)), excerpt.events[:, :2].mean(axis=1)
        order = np.argsort(middles, stable=True)
        between = (middles[order][1:] + middles[order][:-1]) / 2
        spare = (at + frames // FRAMES_AT_ONCE) % FOLDS
        assigned.append(own[order][np.searchsorted(between, frames)] if len(own) else spare)
    return assigned


def _held_out(
    networks: Sequence[Network], snips: Snips, first: int, fold: np.ndarray
) -> np.ndarray:
    """Each frame's outputs from the network that left its fold out."""
    edges = np.union1d(np.flatnonzero(np.diff(fold)) + 1, range(0, len(fold), FRAMES_AT_ONCE))
    stretches = zip(edges.tolist(), [*edges[1:].tolist(), len(fold)], strict=True)
    return np.vstack([networks[fold[a]](snips, first + a, first + b) for a, b in stretches])


def _where_known(output: np.ndarray, excerpt: TrainingExcerpt, group: Group) -> np.ndarray:
    return output * np.isin(excerpt.known[:, group.members], KNOWN).any(axis=1)


def _others(
    corpus: Sequence[Snips],
    excerpts: Sequence[TrainingExcerpt],
    proposals: np.ndarray,
    groups: np.ndarray,
    examples: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Sounds that are of no label: rejections, false proposals, and then whatever stands out."""
    loud = [np.insert(sounds_of(each.snips(corpus)), 2, 0, axis=1) for each in excerpts]
    rejections, chosen = stacked([each.rejections for each in excerpts]), []
    for rows, most in (
        (rejections, MOST_OTHERS),
        (proposals, MOST_OTHERS),
        (stacked(loud), max(examples, FEWEST_OTHERS)),
    ):
        kept = []
        for row in rng.permutation(rows).tolist():
            known = excerpts[row[0]].known[row[1] : row[2], groups == groups[row[3]]]
            if not _holds_label(known) and _is_ruled_out(known).any():
                kept.append(row)
        chosen += kept[:most]
    return np.array(chosen[:MOST_OTHERS], int).reshape(-1, 4)


def _unjudged(
    network: Network,
    groups: Sequence[Group],
    corpus: Sequence[Snips],
    excerpts: Sequence[TrainingExcerpt],
    rng: np.random.Generator,
) -> np.ndarray:
    """What the network proposes where no label is known to sound, or known not to."""

    def proposed(excerpt: TrainingExcerpt) -> np.ndarray:
        fold = np.zeros(len(excerpt), int)
        outputs = _held_out([network], corpus[excerpt.part], excerpt.first, fold)
        rows = _as_rows(Proposer(groups).push(outputs, last=True))
        knowns = (excerpt.known[first:stop] for first, stop, _ in rows.tolist())
        is_judged = [_holds_label(each) or _is_ruled_out(each).all() for each in knowns]
        return rows[~np.array(is_judged, bool)]

    return rng.permutation(stacked(list(ordered_map(proposed, excerpts))))[:MOST_OTHERS]


def _as_rows(events: Sequence[FrameEvent]) -> np.ndarray:
    return np.array([each[:3] for each in events], int).reshape(-1, 3)


def _holds_label(known: np.ndarray) -> bool:
    return bool((known == PRESENT).any(axis=1).mean() >= OTHER_SOUND)


def _is_ruled_out(known: np.ndarray) -> np.ndarray:
    """For each class, whether a person has looked at most of these frames."""
    return np.isin(known, KNOWN).mean(axis=0) > 0.9


def _measured(
    excerpts: Sequence[TrainingExcerpt],
    folds: Sequence[np.ndarray],
    events: np.ndarray,
    proposals: np.ndarray,
    made: LabelEvidence,
    usual: np.ndarray,
) -> tuple[np.ndarray, pd.DataFrame]:
    """Calibration and thresholds from all held-out claims. Precision and recall are measured on
    each fold with the calibration and the thresholds of the other."""
    classes = excerpts[0].known.shape[1]
    rows = np.column_stack([proposals[made.event, :3], made.label])
    right = np.zeros(len(rows))
    right[match_events(_as_spans(events), _as_spans(rows))[:, 1]] = 1
    checked = np.array(
        [_is_ruled_out(excerpts[at].known[a:b]) for at, a, b, _ in proposals.tolist()], bool
    ).reshape(-1, classes)
    counts = (right > 0) | checked[made.event, made.label]
    rows, made, right = rows[counts], made.only(counts), right[counts]

    def fitted(claimed: np.ndarray, true: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own = made.only(claimed)
        weights = calibration.calibrate(own, right[claimed], classes, usual)
        totals = np.bincount(events[true, 3], minlength=classes) * len(proposals[:1])
        return weights, calibration.thresholds(
            own.scores(weights), own.label, right[claimed], totals
        )

    def fold_of(rows: np.ndarray) -> np.ndarray:
        return np.array([folds[at][(a + b) // 2] for at, a, b, _ in rows.tolist()], int)

    claims_fold, events_fold, reported = fold_of(rows), fold_of(events), np.zeros(len(rows), bool)
    for fold in range(FOLDS):
        weights, thresholds = fitted(claims_fold != fold, events_fold != fold)
        reported |= (claims_fold == fold) & (made.scores(weights) >= thresholds[made.label])
    weights, thresholds = fitted(claims_fold >= 0, events_fold >= 0)
    hits, given = (np.bincount(made.label[reported], w, classes) for w in (right[reported], None))
    true = np.bincount(events[:, 3], minlength=classes)
    is_measured = (true >= FEWEST_MEASURED) & (len(proposals) > 0)
    precision = np.where(is_measured & (given > 0), hits / given.clip(1), np.nan)
    recall = np.where(is_measured, hits / true.clip(1), np.nan)
    return weights, pd.DataFrame(
        {"threshold": thresholds, "precision": precision, "recall": recall}
    )


def _as_spans(rows: np.ndarray) -> pd.DataFrame:
    return spans.table(*rows.T)
