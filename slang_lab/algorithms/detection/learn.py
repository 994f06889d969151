"""From labels to a model: lessons, remixes, alphabets, cross-validation and a final fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ... import spans
from ..._base.errors import InputError
from ..._base.parallel import ordered_map
from ..._base.progress import progress
from ...audio import Source
from ...features import Grid
from ...metrics import match_events
from . import calibration
from .augmentation import Remixer
from .folds import FOLDS, FrameSet, assign_folds, held_out_chances, learn_alphabets, snip_lessons
from .likeness import Likeness, profiles
from .model import LearnedModel
from .network import ScorerNetwork
from .scorer import Scorer
from .stages import Ledger
from .tags import realign
from .training_set import ABSENT, PRESENT, TAGGED, UNKNOWN, Labels, TrainingExcerpt, read_lessons
from .trigger import FrameEvent, Timing, Trigger
from .unlabelled import sort_unlabelled

MOST_SCENES, MOST_STEPS = 200, 4000
FULL_EFFORT_EVENTS = 100
FOLD_STEPS = 0.2
FEWEST_TO_CALIBRATE = 4 * FOLDS
LONGEST_BRIDGE, WIDEST_SMOOTHING = 48, 4


@dataclass(frozen=True)
class Fitted:
    model: LearnedModel
    summary: pd.DataFrame
    """A row per label: examples, threshold, and held-out precision and recall where known."""


def learn_detector(sources: Mapping[str, Source], grid: Grid, labels: Labels, seed: int) -> Fitted:
    classes = len(labels.names)
    rng = np.random.default_rng(seed)
    with progress("Learning", 5) as bar, threadpool_limits(1, user_api="blas"):
        lessons = read_lessons(sources, grid, labels, rng)
        _check_audible(lessons, grid, labels.names)
        measurable = sum(map(_reviewed_events, lessons)) >= FEWEST_TO_CALIBRATE
        given, lessons = lessons, _with_weak_labels(lessons, grid, rng)
        bar.update()
        timing = _timing(lessons, classes)
        events = np.vstack([each.events for each in lessons])
        effort = np.clip(np.sqrt(len(events) / FULL_EFFORT_EVENTS), 0.25, 1)
        folds = assign_folds(lessons, [each.events for each in lessons])
        scenes, scene_folds = _remixes(lessons, folds, round(MOST_SCENES * effort), measurable, rng)
        snipper = learn_alphabets(lessons + scenes, grid, rng)
        bar.update()
        codes = snip_lessons(snipper, lessons + scenes)
        syllabus = FrameSet.of(lessons + scenes, codes, folds + scene_folds)
        del scenes
        bar.update()

        def train(task: tuple[int, np.random.Generator]) -> Scorer:
            left_out, rng = task
            network, share = ScorerNetwork(snipper, classes, rng), 1 if left_out < 0 else FOLD_STEPS
            odds, steps = syllabus.odds * (syllabus.fold != left_out), MOST_STEPS * effort * share
            network.train(syllabus.codes, syllabus.known, odds, round(steps), rng)
            return network.scorer(syllabus.codes)

        tasks = zip(range(-1, FOLDS * measurable), rng.spawn(FOLDS + 1), strict=False)
        scorer, *rehearsals = ordered_map(train, tasks)
        bar.update(2)
        codes = codes[: len(lessons)]
        check = _Check(lessons, codes, scorer.ledger, classes)
        weights, summary = _measure(given, codes, folds, rehearsals, timing, check)
    examples = _examples(lessons, grid, labels.names)
    summary.insert(0, "examples", np.bincount(events[:, 2], minlength=classes))
    model = LearnedModel(snipper, labels.names, scorer, timing, weights, examples, check.likeness)
    return Fitted(model, summary.set_axis(pd.Index(labels.names, name="label")))


def _check_audible(lessons: list[TrainingExcerpt], grid: Grid, names: list[str]) -> None:
    heard = np.zeros(len(names), bool)
    for lesson in lessons:
        audible = lesson.mel.sum(axis=1) >= 10 ** (grid.silence / 10)
        heard |= np.isin(lesson.known[audible], (PRESENT, TAGGED)).any(axis=0)
    if not heard.all():
        raise InputError(f"Every example of {names[heard.argmin()]!r} is silent ({grid}).")


def _with_weak_labels(
    lessons: list[TrainingExcerpt], grid: Grid, rng: np.random.Generator
) -> list[TrainingExcerpt]:
    has_tags = any(len(each.tags) for each in lessons)
    has_gaps = any((each.known == UNKNOWN).any() for each in lessons)
    if not has_tags and not has_gaps:
        return lessons
    snipper = learn_alphabets(lessons, grid, rng)
    lessons = realign(lessons, snipper, rng) if has_tags else lessons
    return sort_unlabelled(lessons, snipper, rng) if has_gaps else lessons


def _remixes(
    lessons: list[TrainingExcerpt],
    folds: list[np.ndarray],
    count: int,
    by_fold: bool,
    rng: np.random.Generator,
) -> tuple[list[TrainingExcerpt], list[np.ndarray]]:
    """Scenes, each made from one fold's sounds if the folds are to be held out."""
    masks = [[each == fold for each in folds] for fold in range(FOLDS)]
    masks = masks if by_fold else [[each >= 0 for each in folds]]
    remixers = [Remixer(lessons, usable) for usable in masks]
    scenes = [remixers[at % len(remixers)].scene(rng) for at in range(count)]
    return scenes, [np.full(len(s.mel), at % len(remixers), np.int8) for at, s in enumerate(scenes)]


def _reviewed_events(lesson: TrainingExcerpt) -> int:
    """How many events lie where a false alarm would be known for one."""
    reviewed = (lesson.known == ABSENT).mean(axis=0) >= (lesson.known == UNKNOWN).mean(axis=0)
    return int(reviewed[lesson.events[:, 2]].sum()) + len(lesson.rejections) // 2


def _timing(lessons: Sequence[TrainingExcerpt], classes: int) -> Timing:
    typical, brief, bridge = np.ones(classes), np.ones(classes), np.zeros(classes, int)
    for label in range(classes):
        own = [np.sort(each.events[each.events[:, 2] == label, :2], axis=0) for each in lessons]
        if not len(lengths := np.concatenate([rows[:, 1] - rows[:, 0] for rows in own])):
            continue
        pauses = np.concatenate([rows[1:, 0] - rows[:-1, 1] for rows in own])
        typical[label] = np.median(lengths)
        brief[label] = min(
            0.8 * np.quantile(lengths, 0.1), 0.6 * typical[label], 4 * LONGEST_BRIDGE
        )
        shortest_pause = np.quantile(pauses, 0.05) if len(pauses) else np.inf
        bridge[label] = np.clip(min(0.2 * typical[label], shortest_pause / 3), 0, LONGEST_BRIDGE)
    return Timing(int(min(typical.min() // 12, bridge.min(), WIDEST_SMOOTHING)), bridge, brief)


class _Check:
    """The likeness of the lessons' examples, and its verdict on events found in those lessons."""

    def __init__(
        self,
        lessons: Sequence[TrainingExcerpt],
        codes: Sequence[np.ndarray],
        ledger: Ledger,
        classes: int,
    ) -> None:
        self._codes, self._ledger = codes, ledger
        self._origins = np.repeat(np.arange(len(lessons)), [len(each.events) for each in lessons])
        events = np.vstack([each.events for each in lessons])
        examples = self._profiles(events, self._origins)
        self.likeness = Likeness.of(examples, events[:, 2].copy(), self._origins, classes)

    def lowered(
        self, scores: np.ndarray, found: list[FrameEvent], origins: list[int]
    ) -> np.ndarray:
        """Each event is judged by the examples of lessons other than its origin."""
        if not found:
            return scores
        events, groups = np.array([each[:3] for each in found]), np.array(origins)
        sounds, labels = self._profiles(events, groups), events[:, 2].copy()
        distances = self.likeness.held_out_distances(sounds, labels, groups, self._origins)
        overlaps = np.array([each.overlap for each in found])
        return self.likeness.lowered(scores, labels, distances, overlaps)

    def _profiles(self, events: np.ndarray, origins: np.ndarray) -> np.ndarray:
        places = zip(origins, events, strict=True)
        return profiles(self._ledger, [self._codes[at][a:b] for at, (a, b, _) in places])


def _measure(
    lessons: Sequence[TrainingExcerpt],
    codes: Sequence[np.ndarray],
    folds: Sequence[np.ndarray],
    rehearsals: Sequence[Scorer],
    timing: Timing,
    check: _Check,
) -> tuple[np.ndarray, pd.DataFrame]:
    """Calibration and thresholds, from events found by scorers that never learned their frames."""
    classes = len(timing.brief)
    columns = ["threshold", "precision", "recall"]
    summary = pd.DataFrame([[calibration.USUAL_THRESHOLD, np.nan, np.nan]] * classes, None, columns)
    if not rehearsals:
        return calibration.usual_weights(classes), summary
    found, verdicts, origins = [], [], []
    for index, (lesson, snips, fold) in enumerate(zip(lessons, codes, folds, strict=True)):
        events = Trigger(timing).push(held_out_chances(rehearsals, snips, fold), last=True)
        paired = set(match_events(_as_spans(lesson.events), _as_spans(events))[:, 1].tolist())
        for at, event in enumerate(events):
            known = lesson.known[event.first : event.stop, event.label]
            if at in paired or np.isin(known, (UNKNOWN, TAGGED)).mean() < 0.5:
                found.append(event)
                verdicts.append(at in paired)
                origins.append(index)
    right = np.array(verdicts, float)
    weights = calibration.calibrate(found, right, timing)
    scores = calibration.scores(found, timing, weights)
    # Thresholds are chosen without the check, or they would sink to undo it.
    reported = check.lowered(scores, found, origins)
    true = np.bincount(np.concatenate([each.events[:, 2] for each in lessons]), minlength=classes)
    for label in np.flatnonzero(true >= FOLDS):
        own = np.array([each.label == label for each in found], bool)
        threshold = calibration.threshold(scores[own], right[own], true[label])
        kept = right[own & (reported >= threshold)]
        precision = kept.mean() if len(kept) else np.nan
        summary.loc[label] = threshold, precision, kept.sum() / true[label]
    return weights, summary


def _as_spans(events: np.ndarray | Sequence[FrameEvent]) -> pd.DataFrame:
    rows = np.array([each[:3] for each in events], int).reshape(-1, 3)
    return spans.table("", *rows.T)


def _examples(lessons: Sequence[TrainingExcerpt], grid: Grid, names: list[str]) -> pd.DataFrame:
    recordings = [lesson.recording for lesson in lessons for _ in lesson.events]
    first, stop, label = np.vstack(
        [np.add(each.events, [each.first, each.first, 0]) for each in lessons]
    ).T
    return spans.table(recordings, grid.seconds(first), grid.seconds(stop), np.take(names, label))
