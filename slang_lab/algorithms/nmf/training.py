"""Learn templates, rules and thresholds from excerpts whose labels are partly known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage

from ... import spans
from ..._base.errors import InputError
from ...features import Grid
from ...metrics import match_events
from .events import APART, ActivationRule, Tracker
from .factorization import decompose, factorise, shapes
from .templates import ActivationEncoder

PER_HIT, PER_HELD, FOR_THE_REST = 1, 4, 32
"""Numbers of templates."""
RING = 5  # The frames for which a hit is taken to sound on after its mark.
LABEL_FRAMES, OTHER_FRAMES = 1500, 6000
"""The most frames of each label, and of other sound, which bounds the time of learning."""
TELLING = 4  # A label's template is this many times stronger inside its spans than outside.
LONGEST_REACH = 24
"""Frames. Smoothing grows with a label's length, but it delays a stream."""
LEVELS = np.linspace(0.01, 1, 100)
NEARLY_BEST = 0.98
"""Levels with this share of the best F1 are as good, so their middle is the safest."""
ROOM = 0.6  # With nothing known to be wrong, every low level looks as good as the best.


class LabelledExcerpt(NamedTuple):
    mel: np.ndarray
    """Band powers, of shape (frames, bands)."""
    events: np.ndarray
    """Rows of (first, stop, label). A hit lies in the middle."""
    absent: np.ndarray
    """Shape (frames, labels): where a label is known not to be."""


def learn(
    excerpts: Sequence[LabelledExcerpt], lengths: pd.Series, grid: Grid, beta: float, seed: int
) -> tuple[ActivationEncoder, list[ActivationRule], list[float]]:
    """`lengths` has each label's usual duration in seconds, by name."""
    rules = [
        ActivationRule(True)
        if each < grid.window
        else ActivationRule(False, _reach(each / grid.hop))
        for each in lengths
    ]
    present = [_present(each, rules) for each in excerpts]
    templates = _templates(excerpts, present, rules, lengths.index, grid, beta, seed)
    activations = [templates.activations(each.mel) for each in excerpts]
    is_in, is_out = np.concatenate(present), np.concatenate([each.absent for each in excerpts])
    for label, rule in enumerate(rules):
        if not rule.hit:
            share = np.concatenate([rule.strength(each, label) for each in activations])
            edge = _best_level(share[is_in[:, label]], share[is_out[:, label]], missed=0)
            rules[label] = replace(rule, edge=edge)
    found = [np.reshape(Tracker(rules).push(each, last=True), (-1, 4)) for each in activations]
    return templates, rules, [_threshold(excerpts, found, *each) for each in enumerate(rules)]


def _reach(frames: float) -> int:
    return min(round(frames / 16), LONGEST_REACH)


def _present(excerpt: LabelledExcerpt, rules: list[ActivationRule]) -> np.ndarray:
    present = np.zeros(excerpt.absent.shape, bool)
    for first, stop, label in excerpt.events:
        hit = rules[label].hit
        present[max(first - hit, 0) : stop + RING * hit, label] = True
    return present


def _templates(
    excerpts: Sequence[LabelledExcerpt],
    present: list[np.ndarray],
    rules: list[ActivationRule],
    labels: Sequence[str],
    grid: Grid,
    beta: float,
    seed: int,
) -> ActivationEncoder:
    """A label's templates may sound only in its spans, and those of the rest anywhere."""
    rng, mel = np.random.default_rng(seed), np.concatenate([each.mel for each in excerpts])
    audible = mel.sum(axis=1) > 10 ** (grid.silence / 10)
    marked = np.concatenate(present) & audible[:, None]
    if not marked.any(axis=0).all():
        raise InputError(f"The examples of {labels[marked.any(axis=0).argmin()]!r} are silent.")
    absent = np.concatenate([each.absent for each in excerpts])
    possible = marked | (_suspects(excerpts, len(rules)) & ~absent)
    quotas = [
        *((each, LABEL_FRAMES) for each in marked.T),
        (audible & ~possible.any(1), OTHER_FRAMES),
    ]
    rows = np.unique(np.hstack([rng.permutation(np.flatnonzero(m))[:most] for m, most in quotas]))
    spectra = np.concatenate([_levelled(each.mel) for each in excerpts])[rows]
    usual = spectra.mean(axis=0)
    usual = np.maximum(usual, usual.max() / 100)
    counts = [*(PER_HIT if rule.hit else PER_HELD for rule in rules), FOR_THE_REST]
    allowed = np.column_stack([marked[rows], np.ones(len(rows))]) / counts
    owners = np.repeat(np.arange(len(counts)), counts)
    learned = factorise(spectra / usual, allowed[:, owners], beta, rng)
    rows = np.r_[rows, rng.permutation(np.flatnonzero(audible))[:OTHER_FRAMES]]
    shares = shapes(decompose(np.sqrt(mel[rows]) / usual, learned, beta))
    owners = _true_owners(shares, owners, marked[rows], ~possible[rows])
    order = np.argsort(owners, stable=True)
    return ActivationEncoder(grid, beta, usual, learned[order], owners[order])


def _true_owners(
    shares: np.ndarray, owners: np.ndarray, inside: np.ndarray, outside: np.ndarray
) -> np.ndarray:
    """A label's template may have learned what merely sounded with it. Then it joins the rest."""
    owners, rest = owners.copy(), inside.shape[1]
    for label in range(rest):
        own = np.flatnonzero(owners == label)
        within, without = (
            shapes(each[None, :, label])[0] @ shares[:, own] for each in (inside, outside)
        )
        strays = within < TELLING * without
        strays[(within - without).argmax()] = False
        owners[own[strays]] = rest
    return owners


def _levelled(mel: np.ndarray) -> np.ndarray:
    """Magnitudes without the recording's gain, and with half its range of loudness in dB."""
    totals = np.sqrt(mel).sum(axis=1, keepdims=True)
    return shapes(np.sqrt(mel)) * np.sqrt(shapes(totals.T).T * len(mel))


def _suspects(excerpts: Sequence[LabelledExcerpt], labels: int) -> np.ndarray:
    """Shape (frames, labels): where the bands rise that rise in most of a label's examples.

    In unreviewed time these may be events that nobody marked, so they must not teach the rest.
    """
    levels = (np.log(each.mel + np.finfo(np.float32).tiny) for each in excerpts)
    rises = [np.maximum(each - np.median(each, axis=0), 0) for each in levels]
    examples: list[list[np.ndarray]] = [[] for _ in range(labels)]
    for excerpt, rise in zip(excerpts, rises, strict=True):
        for first, stop, label in excerpt.events:
            examples[label].append(rise[first:stop].mean(axis=0))
    profiles = np.array([np.quantile(each, 0.25, axis=0) for each in examples])
    weights = profiles**2
    near = np.concatenate(rises) @ weights.T > (profiles * weights).sum(axis=1) / 2
    return ndimage.maximum_filter1d(near, 2 * RING + 1, axis=0)


def _threshold(
    excerpts: Sequence[LabelledExcerpt], found: list[np.ndarray], label: int, rule: ActivationRule
) -> float:
    """The score that best parts marked events from those found where the label is absent."""
    marks, candidates = [], []
    for at, (excerpt, events) in enumerate(zip(excerpts, found, strict=True)):
        first, stop, _ = excerpt.events[excerpt.events[:, 2] == label].T
        if rule.hit:
            first = stop = (first + stop) // 2
        marks.append(spans.table(str(at), first, stop))
        first, stop, _, score = events[events[:, 2] == label].T
        absent = excerpt.absent[((first + stop) // 2).astype(int), label]
        candidates.append(spans.table(str(at), first, stop, score=score, absent=absent))
    truth, said = pd.concat(marks), pd.concat(candidates, ignore_index=True)
    _, right = match_events(truth, said, collar=APART if rule.hit else None).T
    wrong = said.drop(index=right).query("absent")["score"].to_numpy()
    return _best_level(said["score"].to_numpy()[right], wrong, missed=len(truth) - len(right))


def _best_level(right: np.ndarray, wrong: np.ndarray, missed: int) -> float:
    """The middle of the levels whose F1 is about the best."""
    hits, false = (len(each) - np.searchsorted(np.sort(each), LEVELS) for each in (right, wrong))
    f1 = hits / (hits + false + len(right) + missed)
    good = LEVELS[f1 >= NEARLY_BEST * f1.max()]
    return round(float(np.median(good[good >= ROOM * good[-1]])), 3)
