"""An n-gram language model as an automaton, smoothed by Witten and Bell's interpolation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

START = -1
MOST_LONG_HISTORIES = 256
"""Each history has its own copy of a word's states, so only the commonest are kept."""


@dataclass(frozen=True, eq=False)
class Ngrams:
    """A row per history, and a column per word. History 0 is the start of a run."""

    log_chances: np.ndarray
    """Log-probabilities, under the name that model files have for them."""
    following: np.ndarray
    """The history that each word leads to."""
    last: np.ndarray
    """The word with which each history ends."""

    @classmethod
    def fit(cls, runs: Iterable[Sequence[int]], words: int, order: int) -> Ngrams:
        counts: dict[tuple[int, ...], np.ndarray] = defaultdict(lambda: np.zeros(words))
        for run in runs:
            text = (START, *run)
            for at in range(1, len(text)):
                for length in range(min(order - 1, at) + 1):
                    counts[text[at - length : at]][text[at]] += 1

        def probabilities(history: tuple[int, ...]) -> np.ndarray:
            shorter = probabilities(history[1:]) if history else np.full(words, 1 / words)
            seen = counts[history]
            kinds = max(np.count_nonzero(seen), 1)
            return (seen + kinds * shorter) / (seen.sum() + kinds)

        # A history is never commoner than its beginning, so each that is kept can be reached.
        long = sorted((h for h in counts if len(h) > 1), key=lambda h: (-counts[h].sum(), len(h)))
        histories = [*((word,) for word in range(START, words)), *long[:MOST_LONG_HISTORIES]]
        numbers = {history: number for number, history in enumerate(histories)}

        def longest_kept(history: tuple[int, ...]) -> int:
            return numbers[history] if history in numbers else longest_kept(history[1:])

        return cls(
            np.log(list(map(probabilities, histories))),
            np.array([[longest_kept((*h, word)) for word in range(words)] for h in histories]),
            np.array([history[-1] for history in histories]),
        )
