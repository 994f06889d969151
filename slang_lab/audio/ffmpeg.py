"""Decoding through FFmpeg (PyAV): MP3, m4a, video, and files that are damaged."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from ..errors import AudioError
from .layout import Layout

# Playlists are left out: they would make FFmpeg open other files and addresses.
CONTAINERS = (
    "wav,w64,aiff,au,caf,flac,ogg,mp3,aac,ac3,eac3,amr,ape,wv,tta,asf,avi,flv,mov,matroska,"
    "mpeg,mpegts,mxf,nistsphere"
)
BLOCK_SAMPLES = 1 << 18
SETTLING_SECONDS = 0.5  # A lossy decoder needs earlier packets before its output is right.
NEAR_SECONDS = 10  # Up to here, decoding from the start is as quick as a seek.
TIMESTAMP_SLACK_SECONDS = 0.005


def measure(path: Path, *, recovered: bool) -> Layout:
    """Decode the whole file to count its samples, since headers misstate them."""
    with _open(path, recovered) as container:
        if not container.streams.audio:
            raise AudioError(path, "it has no sound track")
        first, length, seekable = None, 0, True
        for frame in _frames(container):
            first = first or frame
            if frame.sample_rate != first.sample_rate:
                raise AudioError(path, "its sample rate changes part of the way through")
            drift = _time(frame) - _time(first) - length / first.sample_rate
            seekable = seekable and abs(drift) < TIMESTAMP_SLACK_SECONDS
            length += frame.samples
    if first is None:
        raise AudioError(path, "it has a header but no samples")
    channels = first.layout.nb_channels
    return Layout(
        "ffmpeg", first.sample_rate, channels, length, recovered and seekable, seekable, recovered
    )


class Reader:
    """An open file. Reading forwards reuses what the decoder has learned of it."""

    _frame: av.AudioFrame | None
    _position: int

    def __init__(self, path: Path, layout: Layout) -> None:
        self._path, self._layout = path, layout
        self._rewind()

    def blocks(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Blocks of shape (samples, channels) from `start` to `stop`."""
        if start < self._position:
            self.close()
            self._rewind()
        if self._layout.seekable and start - self._position > NEAR_SECONDS * self._rate:
            self._seek(start)
        parts: list[np.ndarray] = []
        gathered = start
        while self._frame is not None:
            end = self._position + self._frame.samples
            if end > start:
                samples = _array(self._frame, self._layout)
                parts.append(samples[max(start - self._position, 0) : stop - self._position])
            if end >= stop:
                break
            self._frame, self._position = next(self._frames, None), end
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

    def _rewind(self) -> None:
        self._container = _open(self._path, self._layout.recovered)
        self._frames = _frames(self._container)
        self._frame, self._position = next(self._frames, None), 0
        self._origin = _time(self._frame) if self._frame else 0.0

    def _seek(self, start: int) -> None:
        stream = self._container.streams.audio[0]
        assert stream.time_base is not None
        seconds = self._origin + start / self._rate - SETTLING_SECONDS
        self._container.seek(int(seconds / stream.time_base), stream=stream)
        self._frames = _frames(self._container)
        next(self._frames, None)  # The first frame after a seek may be trimmed or mistimed.
        self._frame = next(self._frames, None)
        if self._frame is not None:
            self._position = round((_time(self._frame) - self._origin) * self._rate)
        if self._frame is None or self._position > start:  # An index that is wrong or missing.
            self.close()
            self._rewind()


def _open(path: Path, recovered: bool) -> InputContainer:
    options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "file"}
    if recovered:
        options |= {"ignore_length": "1", "max_size": str(1 << 18)}
    return av.open(str(path.absolute()), container_options=options, metadata_errors="ignore")


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    # A damaged packet, or a file cut off in the middle of one, costs only that packet.
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux(container.streams.audio[0]):
            with suppress(av.InvalidDataError):
                yield from packet.decode()


def _time(frame: av.AudioFrame) -> float:
    return math.nan if frame.time is None else frame.time


def _array(frame: av.AudioFrame, layout: Layout) -> np.ndarray:
    values, channels = frame.to_ndarray(), frame.layout.nb_channels
    values = values.T if frame.format.is_planar else values.reshape(-1, channels)
    if channels != layout.channels:  # Joined files and broadcasts switch between mono and stereo.
        return values[:, np.arange(layout.channels) % channels]
    return values
