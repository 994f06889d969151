"""A dictionary of small patches from known sounds, and how well new sound matches each of them.

Contrasts and patches are whole numbers, so their products are exact and blocks change nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from scipy import ndimage

from .pictures import CONTRAST_ROWS, contrast

KINDS = ((5, 16, 2, 8), (11, 24, 2, 8), (3, 24, 12, 16), (11, 10, 12, 16))
"""The rows, the bins, the bins that it may shift and the step between heights of each kind: short
and long shapes that keep their pitch, and then textures and rhythms that need not."""
SHAPE_KINDS = 2
REACH = max(rows for rows, *_ in KINDS) // 2 + CONTRAST_ROWS
CONTRAST_STEPS, PATCH_STEPS = 2, 512
FLOOR = 0.7  # Added to a contrast's mean square, so that faint flicker matches nothing well.
FRAMES_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Patches:
    """Those of one kind, in order of height."""

    values: np.ndarray
    """Shape (patches, rows, bins), of norm `PATCH_STEPS`."""
    heights: np.ndarray
    """Each one's lowest bin."""
    shift: int

    @cached_property
    def _by_height(self) -> list[tuple[int, np.ndarray, np.ndarray]]:
        flat = self.values.reshape(len(self.values), -1).astype(np.float32)
        groups = ((each, self.heights == each) for each in np.unique(self.heights).tolist())
        return [(each, np.flatnonzero(at), np.ascontiguousarray(flat[at].T)) for each, at in groups]

    def responses(self, contrasts: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Shape (rows, patches): each patch's best correlation there, from 0 to 1."""
        out, (_, length, width) = (
            np.zeros((len(rows), len(self.values)), np.float32),
            self.values.shape,
        )
        for height, columns, patches in self._by_height:
            cut, owners, scales = _cut(contrasts, rows, length, width, height, self.shift)
            _keep_best(out[:, columns[0] : columns[-1] + 1], cut @ patches, owners, scales)
        return out


@dataclass(frozen=True, eq=False)
class PatchDictionary:
    kinds: tuple[Patches, ...]

    @classmethod
    def drawn(
        cls,
        sounds: Sequence[np.ndarray],
        odds: np.ndarray,
        count: int,
        rng: np.random.Generator,
        kinds: Sequence[tuple[int, int, int, int]] = KINDS,
    ) -> PatchDictionary:
        """`count` of each kind, from the strongest places of `sounds`, which are drawn by `odds`.

        A sound is a picture with `REACH` more rows at either end.
        """
        contrasts, drawn = [_whole_contrasts(each) for each in sounds], []
        for length, width, shift, step in kinds:
            width = min(width, sounds[0].shape[1])
            turns = np.searchsorted(
                np.cumsum(odds), (np.arange(count) + rng.random()) / count * odds.sum()
            )
            times = np.bincount(turns.clip(max=len(sounds) - 1), minlength=len(sounds))
            found = [
                patch
                for sound, wanted in zip(contrasts, times, strict=True)
                if wanted
                for patch in _strong_patches(sound, length, width, step, wanted, rng)
            ]
            heights, values = map(
                np.array, zip(*sorted(found, key=lambda each: each[0]), strict=True)
            )
            norms = np.linalg.norm(values, axis=(1, 2), keepdims=True) + 1e-9
            drawn.append(
                Patches(np.rint(values / norms * PATCH_STEPS).astype(np.int16), heights, shift)
            )
        return cls(tuple(drawn))

    @property
    def sizes(self) -> list[int]:
        return [len(each.values) for each in self.kinds]

    def best(self, picture: np.ndarray, stretches: np.ndarray) -> np.ndarray:
        """Shape (stretches, patches): each patch's best match in each stretch of rows.

        The picture has `REACH` more rows before the first stretch and after the last.
        """
        contrasts, wanted = _whole_contrasts(picture), np.zeros(len(picture), bool)
        for first, stop in stretches.tolist():
            wanted[first:stop] = True
        rows, out = np.flatnonzero(wanted), np.zeros((len(stretches), sum(self.sizes)), np.float32)
        bounds = np.searchsorted(rows, stretches)
        for at in range(0, len(rows), FRAMES_AT_ONCE):
            part = rows[at : at + FRAMES_AT_ONCE]
            responses = np.hstack([each.responses(contrasts, part) for each in self.kinds])
            _pool(out, responses, (bounds - at).clip(0, len(part)))
        return out


def _whole_contrasts(picture: np.ndarray) -> np.ndarray:
    return np.rint(contrast(np.ascontiguousarray(picture)) * np.float32(CONTRAST_STEPS))


def _strong_patches(
    sound: np.ndarray, length: int, width: int, step: int, count: int, rng: np.random.Generator
) -> list[tuple[int, np.ndarray]]:
    heights = np.arange(0, sound.shape[1] - width + 1, step)
    totals = np.pad(np.square(sound, dtype=float).cumsum(axis=1), [(0, 0), (1, 0)])
    energy = ndimage.uniform_filter1d(totals[:, heights + width] - totals[:, heights], length, 0)
    odds = np.square(energy[REACH:-REACH]).ravel() + 1e-6
    chosen = rng.choice(len(odds), min(count, len(odds)), replace=False, p=odds / odds.sum())
    rows, columns = np.divmod(chosen, len(heights))
    corners = zip((rows + REACH - length // 2).tolist(), heights[columns].tolist(), strict=True)
    return [(low, sound[top : top + length, low : low + width]) for top, low in corners]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _cut(
    contrasts: np.ndarray, rows: np.ndarray, length: int, width: int, height: int, shift: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The patches at each row and shift, which row each is of, and what scales its products.

    Those that hold only flicker are passed over, and most do.
    """
    lowest, highest = max(height - shift, 0), min(height + shift, contrasts.shape[1] - width)
    most, used = len(rows) * (highest - lowest + 1), 0
    out = np.empty((most, length * width), np.float32)
    owners, scales = np.empty(most, np.int64), np.empty(most, np.float32)
    floor, columns = (
        FLOOR * CONTRAST_STEPS**2 * length * width,
        np.empty(highest + width - lowest, np.float32),
    )
    for at, middle in enumerate(rows):
        top = middle - length // 2
        columns[:] = 0
        for row in range(top, top + length):
            source = contrasts[row, lowest:]
            for i in range(len(columns)):
                columns[i] += source[i] * source[i]
        for low in range(lowest, highest + 1):
            energy = 0.0
            for i in range(width):
                energy += columns[np.uint64(low - lowest + i)]
            if energy > floor:
                for row in range(length):
                    source, target = contrasts[top + row, low:], out[used, row * width :]
                    for i in range(width):
                        target[i] = source[i]
                owners[used], scales[used] = at, 1 / (PATCH_STEPS * np.sqrt(energy + floor))
                used += 1
    return out[:used], owners[:used], scales[:used]


@numba.njit(cache=True, nogil=True)
def _keep_best(
    out: np.ndarray, products: np.ndarray, owners: np.ndarray, scales: np.ndarray
) -> None:
    best = np.zeros(out.shape, np.float32)
    for at in range(len(products)):
        source, target, scale = products[at], best[owners[at]], scales[at]
        for i in range(len(source)):
            target[i] = max(target[i], source[i] * scale)
    out[:] = best


@numba.njit(cache=True, nogil=True)
def _pool(out: np.ndarray, responses: np.ndarray, bounds: np.ndarray) -> None:
    for at in range(len(out)):
        target = out[at]
        for row in range(bounds[at, 0], bounds[at, 1]):
            source = responses[row]
            for i in range(len(source)):
                target[i] = max(target[i], source[i])
