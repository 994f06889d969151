"""An MP4 whose packets are all equally long, so that its samples can be counted without decoding.

Any other MP4 is measured by `ffmpeg`, which reads both kinds.
"""

from __future__ import annotations

from collections import deque
from contextlib import closing, suppress
from itertools import islice

import av
from av.container import InputContainer

from . import ffmpeg, polarity
from .layout import FileLayout
from .locations import Place, decodable

END_PACKETS = 16  # An encoder's padding at either end is shorter than this.


def measure(path: Place, head: bytes) -> FileLayout | None:
    """The layout of a file that begins with `head`, or None. Only its two ends are decoded."""
    layout = None
    if head[4:8] == b"ftyp":
        with (
            decodable(path) as it,
            ffmpeg.opened(it, False) as container,
            suppress(av.InvalidDataError, av.EOFError),
        ):
            layout = _layout(container) if container.streams.audio else None
    if layout is None or layout.channels == 1:
        return layout
    with decodable(path) as it, closing(ffmpeg.FfmpegReader(it, layout)) as reader:
        return polarity.judged(layout, reader.blocks)


def _layout(container: InputContainer) -> FileLayout | None:
    stream = container.streams.audio[0]
    packets = (each for each in container.demux(stream) if each.size)
    ending = deque(islice(packets, END_PACKETS), END_PACKETS)
    opening = [frame for packet in ending for frame in packet.decode()]
    if not opening or stream.time_base is None:
        return None
    rate, step, count = opening[0].sample_rate, opening[-1].samples, 0
    lead = sum(frame.samples for frame in opening[:-1])
    if ((opening[-1].pts or 0) - (opening[0].pts or 0)) * stream.time_base * rate != lead:
        return None
    ticks = float(step / stream.time_base / rate)
    for packet in packets:
        if packet.pts is None or packet.pts - (ending[-1].pts or 0) != ticks:
            return None
        ending.append(packet)
        count += 1
    if count < END_PACKETS:
        return None
    closing_frames = [frame for packet in ending for frame in packet.decode()]
    if {frame.sample_rate for frame in closing_frames} != {rate}:
        return None
    decoded = sum(frame.samples for frame in (*opening, *closing_frames))
    length = decoded + (count - END_PACKETS) * step
    return FileLayout("ffmpeg", rate, opening[0].layout.nb_channels, length)
