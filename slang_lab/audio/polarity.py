"""Channels that would cancel in a mix, as those of a miswired lead do."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from .layout import FileLayout

OPPOSED = -0.8  # At this correlation, a mix keeps a tenth of the power.
FEWEST_WINDOWS, MOST_WINDOWS, WINDOW_VALUES = 3, 16, 8192


def windows(length: int, sample_rate: int, channels: int) -> list[range]:
    """The samples to judge by: a few stretches, spread through the sound."""
    count = min(max(length // (2 * sample_rate), FEWEST_WINDOWS), MOST_WINDOWS)
    starts = (length * (2 * number + 1) // (2 * count) for number in range(count))
    return [range(at, min(at + max(WINDOW_VALUES // channels, 256), length)) for at in starts]


def judged(layout: FileLayout, blocks: Callable[[int, int], Iterator[np.ndarray]]) -> FileLayout:
    """`layout` with the channels that are inverted in the `blocks` of its reader."""
    chosen = windows(layout.length, layout.sample_rate, layout.channels)
    heard = [block for each in chosen for block in blocks(each.start, each.stop)]
    return replace(layout, inverted=inverted(heard))


def inverted(blocks: list[np.ndarray]) -> tuple[int, ...]:
    """The channels to subtract from a mix, given blocks of shape (samples, channels)."""
    if not any(map(len, blocks)):
        return ()
    with np.errstate(all="ignore"):
        columns = np.concatenate(blocks).T.astype(np.float64, order="C")
        columns[~np.isfinite(columns)] = 0
        columns -= columns.mean(axis=1, keepdims=True)
        power = np.einsum("ij,ij->i", columns, columns)
        loudest = int(power.argmax())
        is_opposed = columns @ columns[loudest] < OPPOSED * np.sqrt(power * power[loudest])
        # A faint channel takes nothing away, whatever its sign.
        is_opposed &= power > power[loudest] / 16
    # The first channel keeps its sign, whichever is the loudest.
    return tuple(np.flatnonzero(is_opposed != is_opposed[0]).tolist())
