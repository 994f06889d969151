"""Decoding through FFmpeg (PyAV): MP3, m4a, video, and files that are damaged."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.audio.frame import format_dtypes
from av.container import InputContainer

from .._base.errors import AudioError
from . import polarity
from .layout import FileLayout
from .locations import SMALL_READS, Place, decodable

# Playlists are left out: they would make FFmpeg open other files and addresses.
CONTAINERS = (
    "wav,w64,aiff,au,caf,flac,ogg,mp3,aac,ac3,eac3,amr,ape,wv,tta,asf,avi,flv,mov,matroska,"
    "mpeg,mpegts,mxf,nistsphere"
)
BLOCK_SAMPLES = 1 << 18
SETTLING_SECONDS = 0.5  # A lossy decoder needs earlier packets before its output is right.
SETTLING_BYTES = 1 << 14
NEAR_SECONDS = 3  # Up to here, decoding onwards is as quick as a seek.
UNINDEXED = ("mp3", "aac")  # FFmpeg would read these from the start for every seek.
MARK_SECONDS = 20
# Before version 19, PyAV refuses a file whose tags are not UTF-8.
LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)
TIMESTAMP_SLACK_SECONDS = 0.005
# Of a packet. The AAC decoder also gives -1, which is the code for a denied permission.
DAMAGE = (av.error.InvalidDataError, av.error.PermissionError, av.error.PatchWelcomeError)


def measure(path: Place, *, recovered: bool) -> FileLayout:
    """Decode the whole file to count its samples, since headers misstate them."""
    with decodable(path) as it, opened(it, recovered) as container:
        if not container.streams.audio:
            raise AudioError(path, "it has no sound track")
        first, length, seekable = None, 0, True
        marks: list[tuple[int, int]] = []
        heard: list[np.ndarray] = []
        is_mp3 = container.format.name == "mp3"  # Once settled, it keeps no trace of a seek.
        unindexed = container.format.name in UNINDEXED
        for byte, frame in _frames(container):
            first = first or frame
            if frame.sample_rate != first.sample_rate:
                raise AudioError(path, "its sample rate changes part of the way through")
            drift = _time(frame) - _time(first) - length / first.sample_rate
            seekable = seekable and abs(drift) < TIMESTAMP_SLACK_SECONDS
            if unindexed and byte and length > (len(marks) + 1) * MARK_SECONDS * first.sample_rate:
                marks.append((length, byte))
            # The length is not known yet, so the gaps between these frames grow.
            if (channels := first.layout.nb_channels) > 1 and length >= len(heard) ** 3 * 1024:
                heard.append(_array(frame, channels)[: polarity.WINDOW_VALUES])
            length += frame.samples
    if first is None:
        raise AudioError(path, "it has a header but no samples")
    return FileLayout(
        "ffmpeg",
        first.sample_rate,
        first.layout.nb_channels,
        length,
        splittable=(recovered and seekable) or (is_mp3 and bool(marks)),
        seekable=seekable and not unindexed,
        recovered=recovered,
        marks=tuple(marks),
        inverted=polarity.inverted(heard),
    )


def tags(path: Place) -> dict[str, str]:
    """The file's tags and its sound track's, under names in lower case."""
    with (
        suppress(av.FFmpegError),
        decodable(path, SMALL_READS) as it,
        opened(it, False) as container,
    ):
        parts = [*(each.metadata for each in container.streams.audio[:1]), container.metadata]
        return {name.lower(): value for part in parts for name, value in part.items()}
    return {}


def packets(path: Place, layout: FileLayout) -> Iterator[memoryview]:
    """The sound track as it is encoded, without the file's tags and index."""
    with (
        decodable(path) as it,
        opened(it, layout.recovered) as container,
        suppress(av.InvalidDataError, av.EOFError),
    ):
        for stream in container.streams.audio[:1]:
            yield from (memoryview(packet) for packet in container.demux(stream) if packet.size)


class FfmpegReader:
    """An open file. Reading forwards reuses what the decoder has learned of it."""

    _frame: av.AudioFrame | None
    _position: int

    def __init__(self, path: Path | BinaryIO, layout: FileLayout) -> None:
        self._path, self._layout = path, layout
        self._rewind()

    def blocks(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Blocks of shape (samples, channels) from `start` to `stop`."""
        if start < self._position:
            self.close()
            self._rewind()
        if start - self._position > NEAR_SECONDS * self._rate:
            self._skip_towards(start)
        parts: list[np.ndarray] = []
        gathered = start
        while self._frame is not None:
            end = self._position + self._frame.samples
            if end > start:
                samples = _array(self._frame, self._layout.channels)
                parts.append(samples[max(start - self._position, 0) : stop - self._position])
            if end >= stop:
                break
            self._frame, self._position = self._next(), end
            if end - gathered >= BLOCK_SAMPLES:
                yield np.concatenate(parts)
                parts, gathered = [], end
        if parts:
            yield np.concatenate(parts)

    def close(self) -> None:
        self._container.close()

    @property
    def _rate(self) -> int:
        return self._layout.sample_rate

    def _next(self) -> av.AudioFrame | None:
        return next((frame for _, frame in self._frames), None)

    def _rewind(self) -> None:
        self._container = opened(self._path, self._layout.recovered)
        self._frames = _frames(self._container, self._layout.seekable)
        self._frame, self._position = self._next(), 0
        self._origin = _time(self._frame) if self._frame else 0.0

    def _skip_towards(self, start: int) -> None:
        ahead = [mark for mark in self._layout.marks if self._position < mark[0] <= start]
        if ahead:
            self._seek_mark(*ahead[-1])
        elif self._layout.seekable:
            self._seek_time(start)
        if self._frame is None or self._position > start:  # An index that is wrong or missing.
            self.close()
            self._rewind()

    def _seek_mark(self, sample: int, byte: int) -> None:
        self._container.seek(max(byte - SETTLING_BYTES, 0), unsupported_byte_offset=True)
        self._frames = _frames(self._container, self._layout.seekable)
        found, frame = next(((at, f) for at, f in self._frames if (at or 0) >= byte), (None, None))
        self._frame, self._position = frame if found == byte else None, sample

    def _seek_time(self, start: int) -> None:
        stream = self._container.streams.audio[0]
        assert stream.time_base is not None
        seconds = self._origin + start / self._rate - SETTLING_SECONDS
        self._container.seek(int(seconds / stream.time_base), stream=stream)
        self._frames = _frames(self._container, self._layout.seekable)
        self._next()  # The first frame after a seek may be trimmed or mistimed.
        self._frame = self._next()
        if self._frame is not None:
            self._position = round((_time(self._frame) - self._origin) * self._rate)


def opened(path: Path | BinaryIO, recovered: bool) -> InputContainer:
    options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "file"}
    if recovered:
        options |= {"ignore_length": "1", "max_size": str(1 << 18)}
    if not isinstance(path, Path):
        path.seek(0)
    source = str(path.absolute()) if isinstance(path, Path) else path
    return av.open(source, "r", container_options=options, **LENIENT_TAGS)


def _frames(
    container: InputContainer, keeps_time: bool = False
) -> Iterator[tuple[int | None, av.AudioFrame]]:
    """Each frame, after the byte at which its packet starts.

    If the file `keeps_time`, a damaged packet becomes silence, and otherwise it is left out.
    """
    frame = None
    # A damaged packet, or a file cut off in the middle of one, costs only that packet.
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux(container.streams.audio[0]):
            try:
                frames = packet.decode()
            except DAMAGE:
                frames = [_silence_like(frame, packet)] if keeps_time and frame else []
            for frame in frames:
                yield packet.pos, frame


def _silence_like(frame: av.AudioFrame, packet: av.Packet) -> av.AudioFrame:
    silence = av.AudioFrame(frame.format.name, frame.layout.name, frame.samples)
    silence.pts, silence.time_base = packet.pts, packet.time_base
    for plane in silence.planes:
        plane.update(bytes(plane.buffer_size))
    return silence


def _time(frame: av.AudioFrame) -> float:
    return math.nan if frame.time is None else frame.time


def _array(frame: av.AudioFrame, wanted: int) -> np.ndarray:
    """Shape (samples, channels). `to_ndarray` would take as long as decoding does."""
    channels, kind = frame.layout.nb_channels, format_dtypes[frame.format.name]
    planes: Any = frame.planes  # They are buffers, though their stubs do not say so.
    if channels > 1 and frame.format.is_planar:
        values = np.array([np.frombuffer(x, kind, frame.samples) for x in planes[:channels]]).T
    else:
        values = np.frombuffer(planes[0], kind, frame.samples * channels).reshape(-1, channels)
    if channels != wanted:  # Joined files and broadcasts switch between mono and stereo.
        return values[:, np.arange(wanted) % channels]
    return values
