"""Match a typed pattern in snips that arrive in blocks of any size.

Matches never overlap. Each is the earliest to end and as short as can be, as for mined patterns.
A partial match that reached a step later never began earlier, so a step remembers only its latest.
"""

from __future__ import annotations

from collections.abc import Sequence

import numba
import numpy as np

from .syntax import PatternStep

NEVER = -(1 << 60)
# The fields of the automaton's clock, of a step's rule, and of what a step remembers.
FRAME, RUN, SNIP, FLOOR, OPEN = range(5)
REPEATS, STRAYS, LEAST, MOST = range(4)
LAST_RUN, BEGAN, RIPE_END, RIPE_BEGAN, HEAD, TAIL = range(6)


class Automaton:
    """`push` snips of one alphabet, then `close`. Each returns rows of (first frame, stop frame).

    Frames count from the first push, and `close` starts afresh for another recording.

    >>> automaton = Automaton(parse("k3 * m1", codebook))
    >>> automaton.push(snips["timbre"]), automaton.close()
    """

    def __init__(self, steps: Sequence[PatternStep]) -> None:
        accepts = np.array([each.accepts for each in steps]).T
        # Each snip's steps, the last first, so that one run never takes two steps at once.
        self._steps = np.where(accepts, np.arange(len(steps)), -1)
        self._steps = np.ascontiguousarray(np.sort(self._steps, axis=1)[:, ::-1])
        rules = [(each.repeats, each.strays, *(each.gap or (-1, -1))) for each in steps]
        self._rules = np.array(rules, np.int64)
        self._gaps = np.flatnonzero(self._rules[:, MOST] >= 0)
        self._waiting = np.empty((len(steps), self._rules[:, LEAST].max() + 2, 2), np.int64)
        self._clock = np.empty(5, np.int64)
        self._memory = np.empty((len(steps), 6), np.int64)
        self._restart()

    def push(self, snips: np.ndarray) -> np.ndarray:
        """The matches that have ended. One ends with its last run, when another snip arrives."""
        state = self._clock, self._memory, self._waiting
        return _advance(np.array(snips, np.uint16), self._steps, self._rules, self._gaps, *state)

    def close(self) -> np.ndarray:
        """The match that was still sounding at the end, if any."""
        began, stop = self._clock[[OPEN, FRAME]]
        self._restart()
        return np.array([(began, stop)] if began >= 0 else [], np.int64).reshape(-1, 2)

    def find(self, snips: np.ndarray) -> np.ndarray:
        """Every match in one whole recording."""
        return np.concatenate([self.push(snips), self.close()])

    def _restart(self) -> None:
        self._clock[:] = 0, 0, -1, 0, NEVER
        self._memory[:] = NEVER, NEVER, NEVER, NEVER, 0, 0


@numba.njit(cache=True, nogil=True)
def _advance(
    snips: np.ndarray,
    steps: np.ndarray,
    rules: np.ndarray,
    gaps: np.ndarray,
    clock: np.ndarray,
    memory: np.ndarray,
    waiting: np.ndarray,
) -> np.ndarray:
    """A partial match that began before `floor` would overlap the last match, and is void."""
    offset, run, before, floor, opened = clock
    found, count = np.empty((len(snips), 2), np.int64), 0
    last, room = len(rules) - 1, waiting.shape[1]
    for i in range(len(snips)):
        snip, now = np.int64(snips[i]), offset + i
        if snip == before:
            continue
        if opened >= 0:
            found[count, 0], found[count, 1] = opened, now
            count, floor, opened = count + 1, now, NEVER
        for k in gaps:  # What has reached a gap waits in a queue until the gap is long enough.
            if memory[k - 1, LAST_RUN] == run:
                slot = memory[k, TAIL] % room
                waiting[k, slot, 0], waiting[k, slot, 1] = now, memory[k - 1, BEGAN]
                memory[k, TAIL] += 1
            while memory[k, HEAD] < memory[k, TAIL]:
                slot = memory[k, HEAD] % room
                if now - waiting[k, slot, 0] < rules[k, LEAST]:
                    break
                memory[k, RIPE_END] = waiting[k, slot, 0]
                memory[k, RIPE_BEGAN] = waiting[k, slot, 1]
                memory[k, HEAD] += 1
        before, run = snip, run + 1
        for column in range(last + 1):
            k, began = steps[snip, column], NEVER
            if k < 0:
                break
            if k == 0:
                began = now
            elif rules[k, MOST] >= 0:
                if now - memory[k, RIPE_END] <= rules[k, MOST]:
                    began = memory[k, RIPE_BEGAN]
            elif run - memory[k - 1, LAST_RUN] <= 1 + rules[k, STRAYS]:
                began = memory[k - 1, BEGAN]
            if rules[k, REPEATS] and run - memory[k, LAST_RUN] <= 2:
                began = max(began, memory[k, BEGAN])
            if began >= floor:
                memory[k, LAST_RUN], memory[k, BEGAN] = run, began
                if k == last:
                    opened = began
    clock[FRAME], clock[RUN], clock[SNIP] = offset + len(snips), run, before
    clock[FLOOR], clock[OPEN] = floor, opened
    return found[:count].copy()
