"""A second opinion on matches: a ridge that learns which textures tell the sound from its rivals.

A template weighs every part of a sound alike, though two syllables may differ in only one.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..common.event_ridge import Ridge, fit_ridge
from .adaptation import Adapted

RIGHT, WRONG, UNJUDGED = 0.07, 0.2, 8.0
"""Ridges: the higher, the less a sound counts. A rejection may be a slip of the hand."""
BELIEVED = 0.85  # The share of the templates' probability that an unjudged hit has as its target.
MOST_SAY, HALF_SAY = 0.75, 3  # The ridge's share of the evidence, and the examples for half of it.
BEST_HITS, OTHER_HITS = 150, 100
SPREAD = 0.6  # Scales textures so that unrelated ones lie a squared distance of about 0.7 apart.


@dataclass(frozen=True, eq=False)
class Rescorer:
    ridge: Ridge
    say: float
    level: float
    """The evidence that an output of 1 stands for."""

    def __call__(self, evidence: np.ndarray, textures: np.ndarray) -> np.ndarray:
        return self.joined(evidence, self.ridge(SPREAD * textures)[0])

    def joined(self, evidence: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return evidence + self.say * (self.level * outputs[:, 0] - evidence)


def rescored(
    adapted: Adapted, probabilities: np.ndarray, is_wrong: np.ndarray
) -> tuple[Rescorer, np.ndarray]:
    """Learn from the verdicts, and from the hits with their `probabilities`. Also gives the new
    `adapted.evidence`, in which a sound with a verdict does not judge itself."""
    hits, right, wrong = adapted.hits, adapted.right, adapted.wrong
    best, others = np.split(np.argsort(-hits.evidence, stable=True), [BEST_HITS])
    taken = np.r_[best, others[:: len(others) // OTHER_HITS + 1]]
    doubt = 1 + 4 * probabilities * (1 - probabilities)
    ridges = np.repeat([RIGHT, WRONG], [len(right), len(wrong)])
    ridges = np.r_[ridges, np.where(is_wrong, WRONG, UNJUDGED * doubt)[taken]]
    targets = np.r_[np.ones_like(right), 0 * wrong, (BELIEVED * probabilities * ~is_wrong)[taken]]
    vectors = SPREAD * np.vstack([adapted.textures, hits.textures[taken]])
    ridge, left_out, _ = fit_ridge(vectors, targets[:, None], np.arange(len(vectors)), ridges)
    level = np.median(right) if len(right) > 1 else hits.evidence.max(initial=0)
    rescorer = Rescorer(
        ridge, MOST_SAY * len(right) / (len(right) + HALF_SAY), max(float(level), 0)
    )
    rows = np.r_[range(len(adapted.judged)), len(adapted.judged) + taken]
    is_known = np.r_[np.ones(len(adapted.judged), bool), is_wrong[taken]]
    evidence = np.r_[right, wrong, rescorer(hits.evidence, hits.textures)]
    evidence[rows[is_known]] = rescorer.joined(adapted.evidence[rows], left_out)[is_known]
    return rescorer, evidence
