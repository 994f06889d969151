"""An MP3 that is an unbroken run of frames, which can be counted and sought without decoding.

Any other MP3 is left to `ffmpeg`, which gives the same samples a frame at a time.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from itertools import pairwise, product
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from . import ffmpeg, polarity
from .layout import FileLayout
from .locations import LARGE_READS, Place, decodable

# By the header's version bits. MPEG 1 has twice the samples in a frame that the later ones have.
RATES = {3: (44_100, 48_000, 32_000), 2: (22_050, 24_000, 16_000), 0: (11_025, 12_000, 8_000)}
MPEG_1_KILOBITS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
LATER_KILOBITS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
BIT, MONO = (0, 1), 3
MARK_FRAMES = 1024
# A frame overlaps the two before it, and their data may lie in still earlier ones.
SETTLING_FRAMES, SETTLING_BYTES = 3, 2048
PADDED_FRAMES = 8  # An encoder's padding at the end is shorter than this.


def may_be(path: Place, head: bytes) -> bool:
    """Whether a file that begins with `head` looks like an MP3."""
    return head[:1] == b"\xff" or head[:3] == b"ID3" or path.suffix.lower() == ".mp3"


def measure(path: Place) -> FileLayout | None:
    """The layout, or None for another kind of file. Only its two ends are decoded."""
    layout = None
    with decodable(path) as it, ffmpeg.opened(it, False) as container:
        if container.format.name == "mp3" and container.streams.audio:
            with suppress(av.InvalidDataError, av.EOFError, StopIteration):
                layout = _layout(path, container)
    if layout is None or layout.channels == 1:
        return layout
    with decodable(path) as it, closing(Mp3Reader(it, layout)) as reader:
        return polarity.judged(layout, reader.blocks)


def packets(path: Place, layout: FileLayout) -> Iterator[memoryview]:
    """The bytes of `ffmpeg.packets`, in larger parts."""
    with path.open("rb", LARGE_READS) as file:
        for at in range(file.seek(layout.marks[0][1]), layout.frames_end, LARGE_READS):
            yield memoryview(file.read(min(LARGE_READS, layout.frames_end - at)))


class Mp3Reader:
    """An open file."""

    def __init__(self, path: Path | BinaryIO, layout: FileLayout) -> None:
        self._file = path.open("rb") if isinstance(path, Path) else path
        self._layout, self._step = layout, _frame_samples(layout.sample_rate)
        self._marked = [sample for sample, _ in layout.marks]
        self._bytes = [*(byte for _, byte in layout.marks), layout.frames_end]
        self._walked: dict[int, np.ndarray] = {}

    def blocks(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Blocks of shape (samples, channels) from `start` to `stop`."""
        for mark in range(bisect_right(self._marked, start) - 1, len(self._marked)):
            origin = self._marked[mark]
            if origin >= stop:
                return
            first, until = max(start - origin, 0), min(stop - origin, MARK_FRAMES * self._step)
            starts = self._starts(mark)[: -(-until // self._step) + 1]
            if first // self._step >= len(starts) - 1:
                return  # The file has changed, which the caller reports.
            if mark and _settled_from(starts, first // self._step) == 0:
                earlier = self._starts(mark - 1)[:-1]
                starts = np.concatenate([earlier, starts])
                first, until = (each + len(earlier) * self._step for each in (first, until))
            skipped = _settled_from(starts, first // self._step)
            samples = self._decoded(starts[skipped:])
            yield samples[first - skipped * self._step : until - skipped * self._step]

    def close(self) -> None:
        self._file.close()

    def _starts(self, mark: int) -> np.ndarray:
        """The byte at which each frame after a mark starts, and that at which the last ends."""
        if mark not in self._walked:
            first, stop = self._bytes[mark : mark + 2]
            starts = _walk(self._read(first, stop), self._layout.sample_rate, self._layout.channels)
            self._walked = {at: self._walked[at] for at in self._walked if at == mark - 1}
            self._walked[mark] = np.minimum(first + starts, stop)
        return self._walked[mark]

    def _read(self, first: int, stop: int) -> bytes:
        self._file.seek(first)
        return self._file.read(stop - first)

    def _decoded(self, starts: np.ndarray) -> np.ndarray:
        """All frames go in as one packet, since a loop in Python would hold other threads up."""
        content, count = self._read(starts[0], starts[-1]), (len(starts) - 1) * self._step
        whole = self._samples(_decoder(), content)
        if len(whole) == count:
            return whole
        # A damaged frame becomes silence, so that the others keep their time.
        samples, decoder = np.zeros((count, self._layout.channels), np.float32), _decoder()
        for number, (first, stop) in enumerate(pairwise(starts - starts[0])):
            frame = self._samples(decoder, content[first:stop])[: self._step]
            samples[number * self._step :][: len(frame)] = frame
        return samples

    def _samples(self, decoder: av.AudioCodecContext, content: bytes) -> np.ndarray:
        # A packet that is made by size has the zeros after it that a decoder may read.
        queue, packet = av.AudioFifo(), av.Packet(len(content))
        packet.update(content)
        with suppress(av.InvalidDataError):
            for frame in decoder.decode(packet):
                queue.write(frame)
        joined = queue.read()
        nothing = np.empty((0, self._layout.channels), np.float32)
        return nothing if joined is None else joined.to_ndarray().T


def _layout(path: Place, container: InputContainer) -> FileLayout | None:
    """FFmpeg finds the first frame, and knows how much padding to cut from each end."""
    stream = container.streams.audio[0]
    rate, channels = stream.sample_rate, stream.layout.nb_channels
    origin, step = next(container.demux(stream)), _frame_samples(rate)
    starts = _all_starts(path, origin.pos or 0, rate, channels)
    if len(starts) <= 2 * PADDED_FRAMES or stream.time_base is None:
        return None
    first = [*origin.decode(), *next(container.demux(stream)).decode()]
    skipped = 2 * step - sum(frame.samples for frame in first)
    near_end = (len(starts) - PADDED_FRAMES) * step
    container.seek(int(near_end / rate / stream.time_base), stream=stream)
    length = end = 0
    for packet in container.demux(stream):
        byte = packet.pos or 0
        end = (end or byte) + packet.size
        with suppress(av.InvalidDataError):
            for frame in packet.decode():
                number = int(np.searchsorted(starts, byte))
                if byte not in starts[number : number + 1]:
                    return None  # The run is broken, and sound goes on after the break.
                length = number * step + frame.samples - skipped
    if not (first and length):
        return None
    numbers = range(0, len(starts), MARK_FRAMES)
    marks = tuple((number * step - skipped, int(starts[number])) for number in numbers)
    return FileLayout("ffmpeg", rate, channels, length, True, False, marks=marks, frames_end=end)


def _decoder() -> av.AudioCodecContext:
    decoder = av.CodecContext.create("mp3float", "r")
    assert isinstance(decoder, av.AudioCodecContext)
    return decoder


def _settled_from(starts: np.ndarray, wanted: int) -> int:
    """The frame to decode from, for frame `wanted` to be exactly that of a full decode."""
    byte = starts[max(wanted - SETTLING_FRAMES, 0)] - SETTLING_BYTES
    return max(int(np.searchsorted(starts, byte, side="right")) - 1, 0)


def _frame_samples(rate: int) -> int:
    return 1152 if rate in RATES[3] else 576


@cache
def _frame_sizes(rate: int) -> dict[bytes, int]:
    """The length in bytes of a frame at this sample rate, by the first three of its header."""
    sizes = {}
    for version in (version for version, rates in RATES.items() if rate in rates):
        speeds = enumerate(MPEG_1_KILOBITS if version == 3 else LATER_KILOBITS, 1)
        for (index, kilobits), unchecked, padded, private in product(speeds, BIT, BIT, BIT):
            kind = 0b11100010 | version << 3 | unchecked
            speed = index << 4 | RATES[version].index(rate) << 2 | padded << 1 | private
            size = _frame_samples(rate) * 125 * kilobits // rate + padded
            sizes[bytes([0xFF, kind, speed])] = size
    return sizes


def _walk(content: bytes, rate: int, channels: int) -> np.ndarray:
    """Where each frame of the run that opens `content` starts, and where the last one ends."""
    size_of, at, starts = _frame_sizes(rate).get, 0, [0]
    while size := size_of(content[at : at + 3]):
        starts.append(at := at + size)
    found = np.array(starts)
    modes = np.frombuffer(content + b"\0", np.uint8)[found[:-1] + 3] >> 6
    changes = np.flatnonzero((modes == MONO) != (channels == 1))
    return found[: changes[0] + 1] if len(changes) else found


def _all_starts(path: Place, at: int, rate: int, channels: int) -> np.ndarray:
    parts = []
    with path.open("rb", LARGE_READS) as file:
        while True:
            file.seek(at)
            found = at + _walk(file.read(LARGE_READS), rate, channels)
            parts.append(found[:-1])
            if found[-1] == at:
                return np.concatenate(parts)
            at = int(found[-1])
