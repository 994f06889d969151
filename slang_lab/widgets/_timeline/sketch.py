"""A stretch of sound drawn from its stored snips, with no audio read."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ...snips import SILENCE, Codebook, Snips

PICKS = 8  # The frames that stand for one column.
STAVE_PICKS = 32  # The most frames of a column in which each stave's strongest is sought.
COUNTED_FRAMES = 1 << 21


def loudest_frames(snips: Snips, start: float, end: float, columns: int) -> np.ndarray:
    """Shape (columns, 8): the loudest frame in each eighth of a column, so no event is missed."""
    grid, last = snips.snipper.grid, len(snips) - 1
    first, stop = np.clip(grid.frame_at([start, end]), 0, last + 1).tolist()
    count = columns * PICKS
    if stop - first <= count:
        middles = start + (np.arange(count) + 0.5) * (end - start) / count
        return np.minimum(grid.frame_at(middles - grid.hop / 2), last).reshape(columns, PICKS)
    size = -(-(stop - first) // count)
    whole = (stop - first) // size * size
    # The bits of negative floats rise as the number falls, and integers compare far faster.
    bits = snips.levels[first:stop].view("<u2")
    picks = bits[:whole].reshape(-1, size).argmin(axis=1) + np.arange(0, whole, size)
    if whole < len(bits):
        picks = np.append(picks, whole + bits[whole:].argmin())
    return (first + picks[np.arange(count) * len(picks) // count]).reshape(columns, PICKS)


def strongest_tiles(snips: Snips, start: float, end: float, columns: int) -> np.ndarray:
    """Shape (columns, 2, staves): each stave's snip and strength where it rises most in a column.

    The loudest frames would not do, since a faint animal may call while a loud one pauses.
    """
    assert snips.tiles is not None
    grid = snips.snipper.grid
    picks = int(np.clip(np.ceil((end - start) / grid.hop / columns), 1, STAVE_PICKS))
    middles = start + (np.arange(columns * picks) + 0.5) * (end - start) / (columns * picks)
    frames = np.clip(grid.frame_at(middles - grid.hop / 2), 0, len(snips) - 1)
    tiles = snips.tiles[frames].reshape(columns, picks, 2, -1)
    return np.take_along_axis(tiles, tiles[:, :, 1:].argmax(axis=1, keepdims=True), axis=1)[:, 0]


def band_power(codebook: Codebook, codes: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Power per hertz, (bands, columns): each picked snip's usual spectrum at its frame's level."""
    power = 10 ** (levels.astype(np.float32) / 10) / PICKS
    return np.einsum("cp,cpb->bc", power, _shapes(codebook)[codes])


@lru_cache(maxsize=8)
def _shapes(codebook: Codebook) -> np.ndarray:
    power = 10 ** (codebook.spectrum.astype(float) / 10)
    edges = codebook.grid.edges
    shares = power / power.sum(axis=1, keepdims=True)
    return (shares / ((edges[2:] - edges[:-2]) / 2)).astype(np.float32)


def snips_at(snips: Snips, alphabet: str, frames: np.ndarray) -> np.ndarray:
    """The embedding's snips are not stored, so only those that are shown are worked out."""
    if not (pretrained := snips.snipper.embeds(alphabet)):
        return snips[alphabet][frames]
    if snips.embedding is None:
        return np.full(frames.shape, SILENCE)
    flat = frames.ravel()
    return pretrained.snips(snips.embedding, flat, snips.levels[flat]).reshape(frames.shape)


def lit_shares(
    snips: Snips, alphabet: str, members: np.ndarray, start: float, end: float, picks: np.ndarray
) -> np.ndarray:
    """The share of each column's frames whose snip is marked in `members`."""
    columns = len(picks)
    first, stop = np.clip(snips.snipper.grid.frame_at([start, end]), 0, len(snips)).tolist()
    if stop - first <= picks.size:
        return members[snips_at(snips, alphabet, picks)].mean(axis=1)
    frames = np.arange(first, stop, (stop - first) // COUNTED_FRAMES + 1)
    lit = members[snips_at(snips, alphabet, frames)]
    bounds = np.arange(columns + 1) * len(lit) // columns
    return np.add.reduceat(lit, bounds[:-1], dtype=np.int32) / np.diff(bounds)
