"""What a view calls the alphabets that it offers."""

from __future__ import annotations

from ...snips import Snipper
from ...snips.pretrained import EMBEDDING


def captions(snipper: Snipper) -> dict[str, str]:
    """What to call each alphabet, by its name. A stave is called with its band."""
    named = {name: name for name in snipper.alphabets}
    if staves := snipper.staves:
        scale, decimals, unit = (1000, 1, "kHz") if staves.bands.max() > 4000 else (1, 0, "Hz")
        for name, band in zip(staves.names, staves.bands, strict=True):
            low, high = (band / scale).round(decimals)
            named[name] = f"{name}, {low:g} to {high:g} {unit}"
    if pretrained := snipper.embeds(EMBEDDING):
        named[EMBEDDING] = f"{EMBEDDING}, {pretrained.embedder.name}"
    return named
