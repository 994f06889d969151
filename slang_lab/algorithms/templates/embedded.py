"""A pretrained model's vectors as more evidence for templates, where the examples show a gain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...snips import Snips
from ..common.embedded import ExampleSimilarity, Likenesses, weighed
from .adaptation import Adapted

LEAST_GAIN, LEAST_MEAN_GAIN = 2.0, 0.2
"""In the examples' log rank. Less is not worth running the model on all that a detector hears."""
LEAST_RECOGNISED = 0.8
"""The share of usual sound that a held-out example must beat. Ranks also rise by chance."""


def embedded_evidence(
    adapted: Adapted, corpus: Sequence[Snips]
) -> tuple[np.ndarray | float, tuple[ExampleSimilarity, ...]]:
    """What to add to the evidence of `adapted`, and to that of others: one likeness, or none."""
    hits, count = adapted.hits, len(adapted.right)
    if not (corpus[0].snipper.pretrained and count > 1 and len(hits.part)):
        return 0.0, ()
    sounds = [each.sound for each in adapted.judged]
    marks, alike = Likenesses(corpus, sounds[:count], sounds[count:]), np.empty(len(hits.part))
    likeness, held_out = marks.of(), marks.held_out()
    if (held_out[:count, None] > likeness(marks.usual)).mean() < LEAST_RECOGNISED:
        return 0.0, ()
    for part in np.unique(hits.part).tolist():
        own = hits.part == part
        alike[own] = likeness(corpus[part].vectors(hits.frames[own]))
    copy = adapted.matcher.copy_evidence
    weight, gain = weighed((adapted.right / copy, held_out[:count]), (hits.evidence / copy, alike))
    if gain < max(LEAST_GAIN, LEAST_MEAN_GAIN * count):
        return 0.0, ()
    added, weight = np.r_[np.nan_to_num(held_out), alike], weight * copy
    return weight * added, (replace(likeness, direction=likeness.direction * weight),)
