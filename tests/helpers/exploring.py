"""The known sounds on which the views for exploring and reviewing are tested."""

import numpy as np

from slang_lab import spans

NAMES = ["20240518_060000.wav", "20240518_120000.wav", "20240518_180000.wav"]
HOSTILE = "<img src=x onerror=window.hacked=1>"
STORED = "project.annotations.table()[['recording', 'start', 'label']].values.tolist()"
REJECTED = "project.annotations.rejections()[['recording', 'start', 'label']].values.tolist()"


def events():
    """Eight songs in every recording, and hoots between them in the last."""
    rows = [(name, 1 + 2.0 * at, "song") for name in NAMES for at in range(8)]
    rows += [(NAMES[2], 2 + 2.0 * at, "hoot") for at in range(8)]
    names, starts, labels = zip(*rows, strict=True)
    scores = np.random.default_rng(0).permutation(len(rows)) / len(rows)
    return spans.table(names, starts, np.add(starts, 0.6), labels, scores)
