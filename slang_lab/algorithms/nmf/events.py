"""From activations to events, the same ones however the frames are handed over."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...spans.intervals import true_runs

RECENT = 200  # A hit is measured against the rises in this many frames before it.
APART = 4  # A hit is the strongest within this many frames.
LEAP = 2  # Noise flutters too, so only what exceeds this many times the level before is a rise.
CHORD = 0.1  # Other labels count this little against a share, so that chords are found.
QUIET = 0.05  # A rise by less than this share of the whole sound counts for little.


@dataclass(frozen=True)
class ActivationRule:
    """How one label's events are read from the activations. Lengths are in frames."""

    hit: bool
    """Its events are moments, where its activation leaps. Else they last while it is high."""
    reach: int = 0
    """The share is averaged over this many frames on either side, and such gaps are bridged."""
    edge: float = 0.0
    """The share of the sound at which an event begins and ends."""

    @property
    def look_ahead(self) -> int:
        return 3 * APART + 1 if self.hit else 3 * self.reach

    def strength(self, activations: np.ndarray, label: int) -> np.ndarray:
        """From 0 to 1 for each frame, whatever the gain."""
        tiny = np.finfo(np.float32).tiny
        if not self.hit:
            own = activations[:, label]
            rivals = activations[:, -1] + CHORD * (activations[:, :-1].sum(axis=1) - own)
            share = own / (own + rivals + tiny)
            return ndimage.correlate1d(share, np.ones(2 * self.reach + 1)) / (2 * self.reach + 1)
        padded = np.pad(activations, ((3, 1), (0, 0)))
        rises = np.maximum(padded[4:] - LEAP * np.maximum(padded[:-4], padded[1:-3]), 0)
        own, whole = ndimage.maximum_filter1d(
            [rises[:, label], activations.sum(axis=1)],
            RECENT + 2 * APART + 1,
            mode="constant",
            origin=RECENT // 2 - APART,
        )
        return rises[:, label] / (own + QUIET * whole + tiny)

    def sounding(self, strength: np.ndarray) -> np.ndarray:
        if not self.hit:
            return ndimage.grey_closing(strength > self.edge, 2 * self.reach + 1)
        return (strength == ndimage.maximum_filter1d(strength, 2 * APART + 1)) & (strength > 0)


class Tracker:
    """Follows one recording. It keeps only the frames that later ones look back on."""

    def __init__(self, rules: list[ActivationRule]) -> None:
        self.rules = rules
        self.look_ahead = max(rule.look_ahead for rule in rules)
        self.strengths = np.zeros(len(rules))
        """Each label's, in the latest frame that is settled."""
        self._kept = np.empty((0, len(rules) + 1), np.float32)
        self._origin = self._settled = 0
        self._open: dict[int, tuple[int, float]] = {}

    def push(self, activations: np.ndarray, *, last: bool = False) -> list[tuple]:
        """The events that have now ended, as (first, stop, label, score). A hit has no length."""
        self._kept = np.concatenate([self._kept, activations])
        stop = self._origin + len(self._kept) - (0 if last else self.look_ahead)
        if stop <= self._settled and not (last and self._open):
            return []
        new, events = slice(self._settled - self._origin, stop - self._origin), []
        for label, rule in enumerate(self.rules):
            strength = rule.strength(self._kept, label)
            self.strengths[label] = strength[new.stop - 1]
            events += self._ended(label, strength[new], rule.sounding(strength)[new], last)
        origin = max(stop - RECENT - self.look_ahead - APART, 0)
        self._kept, self._origin, self._settled = self._kept[origin - self._origin :], origin, stop
        return events

    def _ended(
        self, label: int, strength: np.ndarray, sounding: np.ndarray, last: bool
    ) -> list[tuple]:
        # One more frame in front stands for the event that was still open.
        began, peak = self._open.pop(label, (-1, 0.0))
        strength, events = np.r_[peak, strength], []
        for a, b in true_runs(np.r_[began >= 0, sounding]).tolist():
            first, score = self._settled + a - 1 if a else began, float(strength[a:b].max())
            if b == len(strength) and not last:
                self._open[label] = first, score
            else:
                stop = first if self.rules[label].hit else self._settled + b - 1
                events.append((first, stop, label, score))
        return events
