"""A small convolutional network that says in which frames each class sounds.

Its weights and activations are multiples of a power of two, coarse enough that float32 sums of
their products are exact. So neither blocks nor the BLAS library change a result.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np
from scipy.special import expit

from ....snips import Snips
from ...common.pictures import frames_of, tiles_of

PATCH_ROWS, PATCH_BINS, PATCH_STEP = 3, 12, 4
PATCH = PATCH_ROWS * PATCH_BINS + 1
FILTERS, POOLED, WIDTH = 16, 3, 64
DILATIONS = (1, 2, 4, 8, 16)
REACH = sum(DILATIONS) + PATCH_ROWS // 2
"""The frames on either side that the network hears."""
ACTIVATION_STEPS, WEIGHT_STEPS, LARGEST = 32, 512, 16
USUAL_RISE, COMPRESSION = 12.0, 0.75  # dB. Loud and faint renditions then differ less.


class Layers(NamedTuple):
    """The weights. The same filters serve every height of the picture."""

    filters: np.ndarray
    mixing: np.ndarray
    mixing_bias: np.ndarray
    blocks: np.ndarray
    block_biases: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray


class Trace(NamedTuple):
    """A forward pass, with what the backward pass needs."""

    logits: np.ndarray
    patches: np.ndarray
    responses: np.ndarray
    pooled: np.ndarray
    states: list[np.ndarray]
    taps: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class Network:
    layers: tuple[np.ndarray, ...]
    ledger: np.ndarray
    """Shape (alphabets, snips, 64): what each whole-frame snip adds to the first state."""
    band: np.ndarray
    """The first and stop bin that it hears."""

    def __call__(self, snips: Snips, first: int, stop: int) -> np.ndarray:
        """Shape (frames, outputs): probabilities for frames `first` up to `stop`."""
        begin, length = first - REACH, stop - first + 2 * REACH
        codes = frames_of(snips.codes, begin - snips.first, length)
        entries = sum(table[column] for table, column in zip(self.ledger, codes.T, strict=True))
        picture = heard_picture(snips, begin, length, self.band)
        return expit(
            forward(Layers(*self.layers), picture, entries).logits[REACH:-REACH], dtype=float
        )


def heard_picture(snips: Snips, first: int, length: int, band: np.ndarray) -> np.ndarray:
    """All bins, with those outside `band` at 0."""
    assert snips.snipper.staves is not None
    picture = snips.snipper.staves.picture(tiles_of(snips, first, length))
    picture[:, : band[0]] = picture[:, band[1] :] = 0
    return picture


def zones(bins: int) -> int:
    """The heights that responses are pooled at. One more pools them all."""
    return -(-((bins - PATCH_BINS) // PATCH_STEP + 1) // POOLED) + 1


def forward(
    layers: Layers, picture: np.ndarray, entries: np.ndarray | int, masks: np.ndarray | None = None
) -> Trace:
    """`masks` drop the pooled responses, and then each block's output, while it learns."""
    patches = _patches(_rounded((picture * np.float32(1 / USUAL_RISE)) ** np.float32(COMPRESSION)))
    responses = (patches.reshape(-1, PATCH) @ layers.filters).reshape(len(patches), -1, FILTERS)
    pooled = _pooled(responses, zones(picture.shape[1]))
    inputs = _rounded(pooled.reshape(len(picture), -1))
    if masks is not None:
        inputs *= masks[:, : inputs.shape[1]]
    states, taps = [_rounded(inputs @ layers.mixing + entries + layers.mixing_bias)], [inputs]
    for at, dilation in enumerate(DILATIONS):
        taps.append(_taps(states[-1], dilation))
        added = _rounded(taps[-1] @ layers.blocks[at] + layers.block_biases[at])
        if masks is not None:
            added *= masks[:, at * WIDTH : (at + 1) * WIDTH]
        states.append(states[-1] + added)
    logits = states[-1] @ layers.output + layers.output_bias
    return Trace(logits, patches, responses, pooled, states, taps)


def backward(
    layers: Layers, trace: Trace, errors: np.ndarray, masks: np.ndarray
) -> tuple[Layers, np.ndarray]:
    """The gradients of the weights and of the entries, from those of the logits."""
    states, taps = trace.states, trace.taps
    blocks, biases = np.empty_like(layers.blocks), np.empty_like(layers.block_biases)
    back = errors @ layers.output.T
    for at in reversed(range(len(DILATIONS))):
        added = back * (states[at + 1] > states[at]) * masks[:, at * WIDTH : (at + 1) * WIDTH]
        blocks[at], biases[at] = taps[at + 1].T @ added, added.sum(axis=0)
        spread, step = (added @ layers.blocks[at].T).reshape(len(added), 3, WIDTH), DILATIONS[at]
        back += spread[:, 1]
        back[:-step] += spread[step:, 0]
        back[step:] += spread[:-step, 2]
    back *= states[0] > 0
    pooled = (back @ layers.mixing.T) * masks[:, : len(layers.mixing)]
    responses = _unpooled(trace.responses, trace.pooled, pooled.reshape(trace.pooled.shape))
    filters = trace.patches.reshape(-1, PATCH).T @ responses.reshape(-1, FILTERS)
    mixing, output = taps[0].T @ back, states[-1].T @ errors
    return Layers(filters, mixing, back.sum(0), blocks, biases, output, errors.sum(0)), back


def _taps(state: np.ndarray, step: int) -> np.ndarray:
    taps = np.zeros((len(state), 3, WIDTH), np.float32)
    taps[step:, 0], taps[:, 1], taps[:-step, 2] = state[:-step], state, state[step:]
    return taps.reshape(len(state), -1)


@numba.njit(cache=True, nogil=True)
def _rounded(values: np.ndarray) -> np.ndarray:
    """Rectified, bounded and rounded."""
    flat, steps = values.ravel(), np.float32(ACTIVATION_STEPS)
    out = np.empty(len(flat), np.float32)
    for i in range(len(flat)):
        out[i] = np.rint(min(max(flat[i], np.float32(0)), np.float32(LARGEST)) * steps) / steps
    return out.reshape(values.shape)


@numba.njit(cache=True, nogil=True)
def _patches(picture: np.ndarray) -> np.ndarray:
    """Shape (heights, frames, values). The last value is 1, and carries each filter's bias."""
    count, bins = picture.shape
    out = np.zeros(((bins - PATCH_BINS) // PATCH_STEP + 1, count, PATCH), np.float32)
    for height in range(len(out)):
        for frame in range(1, count - 1):
            target = out[height, frame]
            for row in range(PATCH_ROWS):
                source = picture[frame + row - 1, height * PATCH_STEP :]
                for i in range(PATCH_BINS):
                    target[row * PATCH_BINS + i] = source[i]
            target[PATCH - 1] = 1
    return out


@numba.njit(cache=True, nogil=True, fastmath=True)
def _pooled(responses: np.ndarray, zones: int) -> np.ndarray:
    out = np.zeros((responses.shape[1], zones, FILTERS), np.float32)
    for height in range(len(responses)):
        for frame in range(len(out)):
            here, near, whole = (
                responses[height, frame],
                out[frame, height // POOLED],
                out[frame, zones - 1],
            )
            for i in range(FILTERS):
                near[i], whole[i] = max(near[i], here[i]), max(whole[i], here[i])
    return out


@numba.njit(cache=True, nogil=True, fastmath=True)
def _unpooled(responses: np.ndarray, pooled: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    out, last = np.empty_like(responses), pooled.shape[1] - 1
    for height in range(len(responses)):
        for frame in range(len(pooled)):
            here, target, zone = responses[height, frame], out[height, frame], height // POOLED
            near, whole = pooled[frame, zone], pooled[frame, last]
            from_near, from_whole = gradients[frame, zone], gradients[frame, last]
            for i in range(FILTERS):
                target[i] = from_near[i] * np.float32(here[i] == near[i])
                target[i] += from_whole[i] * np.float32(here[i] == whole[i])
    return out
