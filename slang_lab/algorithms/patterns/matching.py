"""Find a sequence of snips through their halos.

Each snip of a pattern matches one or more runs inside its halo, and one stray run is forgiven
between any two that match. As a regular expression over runs: `A(.?A)*.?B(.?B)*.?C`.
"""

from __future__ import annotations

from collections.abc import Sequence

import numba
import numpy as np

# Wider than a halo's usual mass, because a long pattern must match at every step.
PATTERN_MASS = 0.99


def with_closing_symbol(halos: np.ndarray) -> np.ndarray:
    """`halos` with a last column for the symbol that closes a sequence, which is in none."""
    return np.pad(halos, ((0, 0), (0, 1)))


def occurrences(symbols: np.ndarray, pattern: Sequence[int], halos: np.ndarray) -> np.ndarray:
    """(first run, stop run) of each match: the earliest to end, as short as can be, no overlaps.

    `halos` has its closing symbol, and `pattern` has 1 to 64 snips.
    """
    bits = np.uint64(1) << np.arange(len(pattern), dtype=np.uint64)
    masks = (halos[list(pattern)].T * bits).sum(axis=1, dtype=np.uint64)
    return _scan(symbols, masks, bits[-1])


@numba.njit(cache=True, nogil=True)
def _scan(symbols: np.ndarray, masks: np.ndarray, last: np.uint64) -> np.ndarray:
    """Bit `k` of `state` says that the pattern up to step `k` ends at this run."""
    one, none, closing = np.uint64(1), np.uint64(0), len(masks) - 1
    found = []
    state = before = none
    for i in range(len(symbols)):
        alive = state | before
        before = state if symbols[i] != closing else none
        state = ((alive << one) | alive | one) & masks[symbols[i]]
        if state & last:
            first, back, later = i, last, none
            while not back & one:  # The same automaton, run backwards to the start.
                first -= 1
                alive, later = back | later, back
                back = ((alive >> one) | alive) & masks[symbols[first]]
            found.append((first, i + 1))
            state = before = none
    stretches = np.empty((len(found), 2), np.int64)
    for row in range(len(found)):
        stretches[row, 0], stretches[row, 1] = found[row]
    return stretches
