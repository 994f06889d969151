"""Cut snips into the sounds that stand out, and the steady stretches between them."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ....snips import Snips
from ....spans.intervals import true_runs

SMOOTHING = 7  # Frames. Shorter gaps are closed, and shorter sounds passed over.
SALIENT = 8.0  # dB, as the norm of a frame's rise, over that of the quieter frames.
EDGE = 0.25  # A sound ends where it falls to this share of the strongest nearby, as an echo does.


def sounds_of(snips: Snips) -> np.ndarray:
    """Rows of (first, stop), counted from the first of `snips`."""
    assert snips.tiles is not None
    rise = np.linalg.norm(snips.tiles[:, 1].astype(np.float32), axis=1)
    rise = ndimage.uniform_filter1d(rise, 3)
    rise -= np.quantile(rise, 0.25)
    loud = rise > np.maximum(SALIENT, EDGE * ndimage.maximum_filter1d(rise, 4 * SMOOTHING))
    return true_runs(ndimage.grey_opening(ndimage.grey_closing(loud, SMOOTHING), SMOOTHING // 2))
