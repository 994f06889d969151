"""How many of the snips that a half-frame shift changes stay inside their halo.

    python benchmarks/halos.py [FOLDER [PRESET]]

The alphabets learn from every second recording, and are measured on the others. The baseline is a
set of the same size drawn at random.
"""

from __future__ import annotations

import sys

import numpy as np

import slang_lab as sl


def main(folder: str | None = None, preset: str = "auto") -> None:
    found = sl.audio.discover(folder or sl.datasets.demo().audio)
    sounds = {each.name: sl.audio.open_audio(each.path).sound() for each in found}
    grid = sl.features.choose_grid(sl.features.survey(list(sounds.values())), preset).grid
    snipper = sl.snips.learn_snipper(dict(list(sounds.items())[::2]), grid)
    pairs = []
    for sound in list(sounds.values())[1::2]:
        shift = round(grid.hop * sound.sample_rate / 2)
        later = snipper.snip(sl.audio.Sound(sound.samples[shift:], sound.sample_rate)).codes
        pairs.append(np.stack([snipper.snip(sound).codes[: len(later)], later]))
    for column, codebook in enumerate(snipper.codebooks):
        first, second = np.concatenate(pairs, axis=1)[:, :, column]
        changed, halos = first != second, codebook.halos()
        size = halos.sum(axis=1)[first[changed]].mean()
        print(
            f"{codebook.name}: {changed.mean():.0%} change; "
            f"{halos[first, second][changed].mean():.0%} of those stay in a halo of {size:.0f} "
            f"snips; a random set would hold {(size - 1) / (len(codebook) - 1):.0%}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
