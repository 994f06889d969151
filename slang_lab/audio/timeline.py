"""Files whose samples do not lie at their true times: triggered ones, and time-expanded ones."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from .._base.errors import AudioError
from .layout import MARKER_SAMPLES, FileLayout
from .locations import LARGE_READS, Place
from .playback import ULTRASONIC_RATE
from .riff import Riff
from .sound import HIGHEST_SAMPLE_RATE

MARKER_BYTES, MARKER_BITS = 2 * MARKER_SAMPLES, 32
PROBED_BYTES = 1 << 18
"""So much of any AudioMoth file is searched for a gap, in case it has been renamed."""
LONGEST_HOURS = 48
SILENT_BLOCK = 1 << 20
_NAMED = re.compile(r"\d{6}T(?![^\W_])")
_TRIGGERED = re.compile(rb"amplitude threshold|frequency trigger", re.IGNORECASE)


def true_layout(path: Place, stored: FileLayout, riff: Riff) -> FileLayout:
    """From the layout that a decoder finds, to that of the sound as it happened."""
    # As in the maker's own program, only the T in the name says that pauses are to be put back.
    is_named = bool(_NAMED.search(path.stem))
    gaps = _gaps(path, stored, riff, is_named)
    expansion = _expansion(stored, riff)
    if not (gaps or stored.has_pauses or stored.is_retimed) and expansion == 1:
        return stored
    layout = replace(stored, has_pauses=bool(gaps)).retimed(gaps if is_named else (), expansion)
    if layout.gaps and layout.length > LONGEST_HOURS * 3600 * layout.sample_rate:
        raise AudioError(path, f"its pauses would make it longer than {LONGEST_HOURS} hours")
    return layout


def with_silence(
    read: Callable[[int, int], Iterator[np.ndarray]], layout: FileLayout, start: int, stop: int
) -> Iterator[np.ndarray]:
    """Blocks from `start` to `stop` on the true timeline. `read` counts the stored samples."""
    position = shift = 0
    for marker, silent in (*layout.gaps, (layout.length, 0)):
        if position >= stop:
            return
        gap = marker + shift
        if (first := max(start, position)) < (last := min(stop, gap)):
            yield from read(first - shift, last - shift)
        position, shift = gap + silent, shift + silent - MARKER_SAMPLES
        for at in range(max(start, gap), end := min(stop, position), SILENT_BLOCK):
            yield np.zeros((min(SILENT_BLOCK, end - at), 1), np.int16)


def _expansion(stored: FileLayout, riff: Riff) -> int:
    """GUANO's `TE`, unless a program has already put the true rate into the header."""
    if not (text := riff.metadata.get(b"guan", b"").decode("latin-1")):
        return 1
    fields = dict(re.findall(r"^\s*(TE|Samplerate)\s*:\s*(\d{1,9})(?:\.0*)?[\s\0]*$", text, re.M))
    factor, rate = int(fields.get("TE", 1)), stored.sample_rate
    is_restored = int(fields.get("Samplerate", 0)) == rate >= ULTRASONIC_RATE
    return factor if factor and not is_restored and factor * rate <= HIGHEST_SAMPLE_RATE else 1


def _gaps(
    path: Place, stored: FileLayout, riff: Riff, is_named: bool
) -> tuple[tuple[int, int], ...]:
    """An AudioMoth that waits for a trigger writes one block in place of each pause.

    It starts with 32 samples of 1 or -1, which count the silent blocks in binary, lowest bit first.
    """
    comment = riff.metadata.get(b"LIST", b"")
    is_sure = is_named or _TRIGGERED.search(comment)
    data = next((chunk for chunk in riff.chunks if chunk.name == b"data"), None)
    if not (data and riff.is_mono_16_bit and (is_sure or b"AudioMoth" in comment)):
        return ()
    gaps: list[tuple[int, int]] = []
    first, end = data.start + -data.start % MARKER_BYTES, data.start + 2 * stored.length
    with path.open("rb", LARGE_READS if is_sure else PROBED_BYTES) as file:
        file.seek(first)
        for at in range(first, end, PROBED_BYTES):
            content = file.read(min(PROBED_BYTES, end - at))
            count = len(content) // MARKER_BYTES * MARKER_SAMPLES
            blocks = np.frombuffer(content, "<i2", count).reshape(-1, MARKER_SAMPLES)
            for row in np.flatnonzero((np.abs(blocks[:, :MARKER_BITS]) == 1).all(axis=1)).tolist():
                silent = sum(1 << bit for bit in range(MARKER_BITS) if blocks[row, bit] == 1)
                if silent and not blocks[row, MARKER_BITS:].any():
                    sample = (at - data.start) // 2 + row * MARKER_SAMPLES
                    gaps.append((sample, silent * MARKER_SAMPLES))
            if not (is_sure or gaps):
                break
    return tuple(gaps)
