"""The likeliest run of words and pauses, under their HMMs and an n-gram language model."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain

import numba
import numpy as np
from scipy.special import softmax

from ...snips import Rows
from ..classification.methods.gmm_hmm import GmmHmm
from ..common.cepstra import is_silent
from .ngrams import Ngrams

LANGUAGE_WEIGHT = 10.0
"""Overlapping frames repeat their evidence, so the language counts this many times."""
WORD_COST = 20.0
"""Nats for each word, which keeps noise from being read as many short ones."""
SILENCE_COST = 10.0
"""For each frame of digital silence within a word, since the pauses that taught may have none."""
WINDOW, LOOK_AHEAD = 8192, 1024
"""Frames that are decoded at once, and the last of them, which may still change."""


def transcribe(blocks: Iterable[Rows], hmm: GmmHmm, ngrams: Ngrams) -> np.ndarray:
    """Rows of first frame, stop frame, word and score, from blocks of features.

    A word is settled once `LOOK_AHEAD` frames follow it, so memory does not grow with the sound.
    """
    gains = LANGUAGE_WEIGHT * ngrams.log_chances - WORD_COST
    network = hmm.bounds, hmm.stay, gains, ngrams.following, ngrams.last
    held, offset, history, found = np.empty((0, len(hmm.stay)), np.float32), 0, 0, []
    for block in chain(blocks, [None]):
        if block is not None:
            emissions = hmm.emissions(block.codes)
            emissions[is_silent(block)] = np.r_[np.full(len(hmm.stay) - 1, -SILENCE_COST), 0]
            held = np.vstack([held, emissions])
            if len(held) < WINDOW:
                continue
        settled = len(held) if block is None else len(held) - LOOK_AHEAD
        for first, stop, reached in decode(held, history, *network):
            if stop > settled and first > 0:
                settled = min(first, settled)
                break
            history, word, settled = reached, ngrams.last[reached], max(settled, stop)
            models = np.maximum.reduceat(held[first:stop], hmm.bounds[:-1], axis=1)
            score = softmax(models.mean(axis=0))[word]
            found.append((offset + first, offset + stop, word, score))
        held, offset = held[settled:], offset + settled
    return np.array(found).reshape(-1, 4)


@numba.njit(cache=True, nogil=True)
def decode(
    emissions: np.ndarray,
    history: int,
    bounds: np.ndarray,
    stay: np.ndarray,
    gains: np.ndarray,
    following: np.ndarray,
    last: np.ndarray,
) -> list[tuple[int, int, int]]:
    """Each word's first frame, its stop frame and the history that it leads to.

    Every history has its own copy of its last word's states, and of the pause that may follow.
    A path remembers when it entered the word, which is where the word before it is looked up.
    """
    frames, histories = len(emissions), len(last)
    stays, leaves = np.log(stay), np.log(1 - stay)
    in_word = np.full((histories, np.diff(bounds).max()), -np.inf)
    entered = np.zeros(in_word.shape, np.int32)
    between = np.full(histories, -np.inf)  # The best path whose word has ended.
    between[history] = 0
    word_of = np.full((histories, 2), -1, np.int32)  # That word's first and stop frames.
    before = np.empty((frames, histories, 3), np.int32)
    arriving = np.empty(histories)
    for frame in range(frames):
        arriving[:] = -np.inf
        for old in range(histories):
            for word in range(gains.shape[1]):
                new, score = following[old, word], between[old] + gains[old, word]
                if score > arriving[new]:
                    arriving[new] = score
                    before[frame, new] = word_of[old, 0], word_of[old, 1], np.int32(old)
        between += emissions[frame, -1]
        for new in range(1, histories):
            base, final = bounds[last[new]], bounds[last[new] + 1] - bounds[last[new]] - 1
            for at in range(final, -1, -1):
                moved, since = arriving[new], frame
                if at:
                    moved = in_word[new, at - 1] + leaves[base + at - 1]
                    since = entered[new, at - 1]
                in_word[new, at] += stays[base + at]
                if moved > in_word[new, at]:
                    in_word[new, at], entered[new, at] = moved, since
                in_word[new, at] += emissions[frame, base + at]
            ended = in_word[new, final] + leaves[base + final]
            if ended > between[new]:
                between[new] = ended
                word_of[new, 0], word_of[new, 1] = entered[new, final], frame + 1
    reached, words = int(np.argmax(between)), []
    first, stop = word_of[reached]
    while first >= 0:
        words.append((first, stop, reached))
        first, stop, reached = before[first, reached]
    return words[::-1]
