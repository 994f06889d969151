"""What a clip of any length is reduced to: counts of its snips, and the course of its level."""

from __future__ import annotations

import numba
import numpy as np
import scipy.fft
from scipy import sparse

from ..._base import checks
from ...snips import SILENCE, Codebook, Snipper, Snips

MOST_PARTS, LONGEST_NGRAM = 16, 4
NEIGHBOURS = 5
CONFUSION_SHARE = 0.25
LEAST_SHARE = 0.002
TENTH_WEIGHT_DB = 80.0
"""A frame this far below the clip's loudest counts a tenth as much."""
PART_OVERLAP = 0.6
NGRAM_STEP = 4
NGRAM_CELLS = 256

LEVEL_RANGE_DB = 60.0
AUDIBLE_RANGE_DB = 40.0
LEVEL_QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
STEP_QUANTILES = np.array([0.25, 0.5, 0.75, 0.9, 0.98])
BINS_PER_DB = 32
MODULATION_FRAMES = 512
MODULATION_BANDS = np.array([1, 3, 6, 12, 20, 32, 50, 80, 128, 190])
FRAMES_AT_ONCE = 128 * MODULATION_FRAMES
LEVEL_FEATURES = len(LEVEL_QUANTILES) + len(STEP_QUANTILES) + len(MODULATION_BANDS)


class ClipCounter:
    """Gives each clip one row, made of blocks. A row depends on nothing but its clip.

    Each alphabet has three blocks of square-rooted shares: its snips over the whole clip, its snips
    in each of `parts` stretches of equal weight, and its n-grams. The last block is the level.
    """

    def __init__(self, snipper: Snipper, parts: int, ngram: int) -> None:
        self.parts = checks.whole("parts", parts, 1, MOST_PARTS)
        self.ngram = checks.whole("ngram", ngram, 1, LONGEST_NGRAM)
        self.snipper = snipper
        self._halos = [_smoothing(each) for each in snipper.codebooks]
        self._kinds = round(NGRAM_CELLS ** (1 / ngram))
        self.blocks: dict[tuple[str, str], int] = {}
        """The width of each block, by its alphabet and its kind."""
        for codebook in snipper.codebooks:
            self.blocks[codebook.name, "counts"] = len(codebook)
            self.blocks[codebook.name, "order"] = len(codebook) * parts * (parts > 1)
            self.blocks[codebook.name, "ngrams"] = self._kinds**ngram * (ngram > 1)
        self.blocks["", "level"] = LEVEL_FEATURES

    def __call__(self, clip: Snips) -> np.ndarray:
        codes = np.ascontiguousarray(clip.codes, np.uint16)
        levels = clip.levels.astype(np.float32)
        levels -= levels.max()
        sizes = [len(each) for each in self.snipper.codebooks]
        counts, ngrams = _count(codes, levels, np.array(sizes), self.parts, self.ngram, self._kinds)
        blocks = []
        for at, halo in enumerate(self._halos):
            shares = _spread(counts[at, :, : sizes[at]], halo.indptr, halo.indices, halo.data)
            blocks.append(shares.mean(axis=0))
            if self.parts > 1:
                blocks.append(shares.ravel())
            if self.ngram > 1:
                blocks.append(ngrams[at])
        blocks = [np.sqrt(np.concatenate(blocks)), _contour(codes, levels), _modulation(levels)]
        return np.concatenate(blocks, dtype=np.float32)


def _smoothing(codebook: Codebook) -> sparse.csr_array:
    """Row `i`: how a count of snip `i` is shared among its halo and its nearest neighbours."""
    ranks = np.argsort(np.argsort(-codebook.similarity, axis=1, stable=True), axis=1)
    near = (ranks < min(NEIGHBOURS, max(len(codebook) // 16, 1))) & (codebook.similarity > 0)
    confusion = sparse.csr_array(codebook.confusion)
    shares = CONFUSION_SHARE * (confusion @ confusion).toarray()
    shares += (1 - CONFUSION_SHARE) * near / near.sum(axis=1, keepdims=True)
    return sparse.csr_array(np.where(shares < LEAST_SHARE, 0, shares))


@numba.njit(cache=True, nogil=True)
def _count(
    codes: np.ndarray, levels: np.ndarray, sizes: np.ndarray, parts: int, ngram: int, kinds: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted snip counts by (alphabet, part, snip), and n-gram shares by (alphabet, n-gram).

    Silence has next to no weight, so padding changes nothing. N-grams are spelled in a few `kinds`
    of snip, each a run of neighbours in the alphabet, since exact ones seldom recur.
    """
    weights = np.exp(levels * np.float32(np.log(10) / TENTH_WEIGHT_DB))
    total = 0.0
    for frame in range(len(codes)):
        if codes[frame, 0] == SILENCE:
            weights[frame] = 1e-9
        total += weights[frame]
    counts, ngrams = (
        np.zeros((len(sizes), parts, sizes.max())),
        np.zeros((len(sizes), kinds**ngram)),
    )
    kind = np.outer(kinds / sizes, np.arange(sizes.max())).astype(np.int64)
    passed, reach = 0.0, (ngram - 1) * NGRAM_STEP
    for frame in range(len(codes)):
        weight = weights[frame]
        place = (passed + weight / 2) / total * parts - 0.5
        passed += weight
        for part in range(parts):
            share = weight * np.exp(-0.5 * ((place - part) / PART_OVERLAP) ** 2)
            for alphabet in range(len(sizes)):
                counts[alphabet, part, codes[frame, alphabet]] += share
        if frame >= reach:
            share = min(weight, weights[frame - reach]) / total
            for alphabet in range(len(sizes)):
                cell = 0
                for earlier in range(frame - reach, frame + 1, NGRAM_STEP):
                    cell = cell * kinds + kind[alphabet, codes[earlier, alphabet]]
                ngrams[alphabet, cell] += share
    return counts, ngrams


@numba.njit(cache=True, nogil=True)
def _spread(
    counts: np.ndarray, bounds: np.ndarray, members: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Each row of `counts` as shares, through a sparse matrix."""
    out = np.zeros(counts.shape)
    for row in range(len(counts)):
        total = counts[row].sum()
        for snip in np.flatnonzero(counts[row]):
            for at in range(bounds[snip], bounds[snip + 1]):
                out[row, members[at]] += counts[row, snip] / total * shares[at]
    return out


@numba.njit(cache=True, nogil=True)
def _contour(codes: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Quantiles of how far frames lie below the loudest, and of their steps in level."""
    histograms = np.zeros((2, int(LEVEL_RANGE_DB * BINS_PER_DB) + 1), np.int64)
    before = 0.0
    for frame in range(len(levels)):
        depth = min(-levels[frame], LEVEL_RANGE_DB)
        if codes[frame, 0] != SILENCE:
            histograms[0, int(depth * BINS_PER_DB)] += 1
        if frame and depth < AUDIBLE_RANGE_DB:
            histograms[1, int(abs(depth - before) * BINS_PER_DB)] += 1
        before = depth
    depths, steps = np.cumsum(histograms[0]), np.cumsum(histograms[1])
    depth_db = np.searchsorted(depths, LEVEL_QUANTILES * depths[-1]) / BINS_PER_DB
    step_db = np.searchsorted(steps, STEP_QUANTILES * steps[-1]) / BINS_PER_DB
    return np.concatenate((depth_db / 15, np.log(step_db + 0.1)))


def _modulation(levels: np.ndarray) -> np.ndarray:
    """How strongly the amplitude swells at each of ten rates."""
    power, energy = np.zeros(MODULATION_FRAMES // 2 + 1), 0.0
    for first in range(0, len(levels), FRAMES_AT_ONCE):
        amplitude = np.exp(levels[first : first + FRAMES_AT_ONCE] * np.float32(np.log(10) / 20))
        rows = np.zeros((-(-len(amplitude) // MODULATION_FRAMES), MODULATION_FRAMES), np.float32)
        rows.ravel()[: len(amplitude)] = amplitude - amplitude.mean()
        power += np.square(np.abs(scipy.fft.rfft(rows))).sum(axis=0)
        energy += np.square(amplitude).sum()
    return (
        np.log(np.add.reduceat(power, MODULATION_BANDS) / (energy * MODULATION_FRAMES) + 1e-5) / 2
    )
