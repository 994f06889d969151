"""Give each second to a place, which puts every boundary where the places' models change over."""

from __future__ import annotations

import numpy as np

from ..._base.parallel import ordered_map
from .background import Background
from .clustering import Gaussians

MOST_EVIDENCE = 10.0
"""Nats. No one second, however odd, counts for more than this against a place."""
CHANGE_PRICE = 20.0
"""Nats. It takes more than two odd seconds to pay for a change of place."""
CHUNK_SECONDS = 1 << 14


def costs(timeline: Background, places: Gaussians) -> np.ndarray:
    """Shape (seconds, places): how much worse each place explains a second than the best does."""
    means, whiteners = places.means.astype(np.float32), places.whiteners
    result = np.empty((len(timeline.weights), len(means)), np.float32)
    volumes = np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)

    def fill(first: int) -> None:
        rows = slice(first, first + CHUNK_SECONDS)
        features = timeline.features[rows].astype(np.float32)
        for place, (mean, whitener) in enumerate(zip(means, whiteners, strict=True)):
            whitened = (features - mean) @ whitener
            result[rows, place] = np.einsum("ij,ij->i", whitened, whitened) / 2 - volumes[place]

    list(ordered_map(fill, range(0, len(result), CHUNK_SECONDS)))
    result -= result.min(axis=1, keepdims=True)
    np.minimum(result, MOST_EVIDENCE, out=result)
    result *= np.sqrt(timeline.weights)[:, None]
    return result
