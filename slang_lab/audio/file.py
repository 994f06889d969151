"""A small description of an audio file, whose samples load on demand."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import av
import numpy as np
import soundfile as sf

from .._base.errors import AudioError, InputError
from . import ffmpeg, mp3, mp4, sndfile, timeline
from .clock import Clock, read_clock
from .layout import FileLayout
from .locations import SMALL_READS, Place, decodable, place
from .plain_wav import PlainWav
from .riff import EXTENSIBLE, FLOAT, PCM, Riff, read_riff
from .sound import HIGHEST_SAMPLE_RATE, Sound, channel_problem, to_mono

W4V_CODEC = 0x5741
MAKERS_ENDINGS = (".w4v", ".wac", ".sud")
MAKERS_OWN = "it is in its recorder's own format; convert it to WAV with the maker's program"

Reader = sndfile.SndfileReader | ffmpeg.FfmpegReader | mp3.Mp3Reader


class Source(Protocol):
    """Mono audio that can be read from any sample: an `AudioFile` or a `Sound`."""

    @property
    def sample_rate(self) -> int: ...
    @property
    def length(self) -> int: ...
    @property
    def duration(self) -> float: ...
    @property
    def splittable(self) -> bool: ...
    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]: ...
    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray: ...
    def excerpts(self, ranges: Iterable[range]) -> Iterator[np.ndarray]: ...


@dataclass(frozen=True)
class AudioFile:
    path: Place
    layout: FileLayout
    channel: int | None = None
    """The channel to read, from 0. None mixes them all down."""
    clock: Clock = field(default_factory=Clock)
    verify: Callable[[], object] | None = field(default=None, compare=False, repr=False)
    """Called after reading, to raise an `AudioError` if the file has meanwhile become another."""

    @property
    def sample_rate(self) -> int:
        return self.layout.sample_rate

    @property
    def length(self) -> int:
        return self.layout.length

    @property
    def duration(self) -> float:
        return self.length / self.sample_rate

    @property
    def splittable(self) -> bool:
        return self.layout.splittable

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        """Mono float32 blocks that make up samples `start` to `stop`, cut to the file's length."""
        for block in self.decoded([range(start, self.length if stop is None else stop)]):
            yield self.mono(block)

    def decoded(self, ranges: Iterable[range]) -> Generator[np.ndarray, None, None]:
        """Blocks of shape (samples, channels), in the decoder's own type, that make up `ranges`."""
        with self._reader() as reader:
            for each in ranges:
                yield from self._decoded(reader, each.start, each.stop)

    def mono(self, block: np.ndarray) -> np.ndarray:
        return to_mono(block, self.channel, self.layout.inverted)

    def errors(self) -> AbstractContextManager[None]:
        """Inside it, a failure to read the file is an `AudioError`."""
        return _as_audio_error(self.path, "it is damaged")

    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        return _joined(self.blocks(start, stop))

    def sound(self, start: float = 0, end: float | None = None) -> Sound:
        """The samples from `start` to `end` seconds, cut to the file's length."""
        times = checked_stretch(start, end, self.path.name, self.duration)
        first, stop = (round(each * self.sample_rate) for each in times)
        return Sound(self.read(first, stop), self.sample_rate)

    def excerpts(self, ranges: Iterable[range]) -> Iterator[np.ndarray]:
        """The samples in each range. In rising order, this is far quicker than `read` on MP3."""
        with self._reader() as reader:
            held, samples = range(0), _joined(())
            for each in ranges:
                # Where ranges overlap, a lossy decoder should not have to go back.
                known = (
                    samples[each.start - held.start :][: len(each)]
                    if each.start in held
                    else samples[:0]
                )
                rest = map(self.mono, self._decoded(reader, each.start + len(known), each.stop))
                held, samples = each, _joined([known, *rest])
                yield samples

    @contextmanager
    def _reader(self) -> Iterator[Reader]:
        lossy = mp3.Mp3Reader if self.layout.frames_end else ffmpeg.FfmpegReader
        kind = sndfile.SndfileReader if self.layout.decoder == "sndfile" else lossy
        with (
            self.errors(),
            decodable(self.path) as file,
            closing(kind(file, self.layout.stored)) as it,
        ):
            yield it
        if self.verify:
            self.verify()

    def _decoded(self, reader: Reader, start: int, stop: int) -> Iterator[np.ndarray]:
        missing = min(stop, self.length) - start
        if missing <= 0:
            return
        for block in timeline.with_silence(reader.blocks, self.layout, start, start + missing):
            missing -= len(block)
            yield block
        if missing > ffmpeg.TIMESTAMP_SLACK_SECONDS * self.sample_rate:
            raise AudioError(self.path, "it is damaged, or shorter than when it was added")
        if missing > 0:
            yield np.zeros((missing, self.layout.channels), np.float32)


def checked_stretch(
    start: float, end: float | None, name: str, duration: float
) -> tuple[float, float]:
    """`start` and `end` in seconds, cut to a sound that they must touch. None is its end."""
    end = duration if end is None else end
    if not (start <= end and start <= duration and end >= 0):
        raise InputError(
            f"{start:g} to {end:g} s is not a stretch of {name}, which lasts {duration:g} s."
        )
    return max(start, 0), min(end, duration)


def _joined(blocks: Iterable[np.ndarray]) -> np.ndarray:
    parts = [each for each in blocks if len(each)]
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, np.float32), *parts])


def open_audio(
    path: str | Place, *, channel: int | None = None, stored: FileLayout | None = None
) -> AudioFile:
    """Describe a file by its content, or raise an `AudioError` that says why it has no audio.

    `stored` is what a decoder has found in it before, which then need not be measured again.
    """
    path = place(path)
    with _as_audio_error(path, "it is not audio in a known format"):
        if not (size := path.stat().st_size):
            raise AudioError(path, "the file is empty")
        with path.open("rb", SMALL_READS) as file:
            head = file.read(sndfile.FLAC_MD5.stop)
            file.seek(0)
            riff = read_riff(file, size)
            if not (stored or riff.understated) and (plain := PlainWav.of(file, riff, size)):
                stored = sndfile.layout_of(plain)
        layout = timeline.true_layout(path, stored or _measured(path, head, riff), riff)
        tags = {} if riff.chunks else ffmpeg.tags(path)
    if not 1 <= layout.sample_rate <= HIGHEST_SAMPLE_RATE:
        raise AudioError(path, f"its sample rate, {layout.sample_rate:,} Hz, is past the limit")
    if problem := channel_problem(channel, layout.channels):
        raise AudioError(path, problem)
    return AudioFile(path, layout, channel, read_clock(path.stem, riff.metadata, tags))


def _measured(path: Place, head: bytes, riff: Riff) -> FileLayout:
    if riff.codec == W4V_CODEC:
        raise AudioError(path, MAKERS_OWN)
    try:
        layout = None if riff.understated else sndfile.measure(path, head)
        layout = layout or (mp3.measure(path) if mp3.may_be(path, head) else None)
        return layout or mp4.measure(path, head) or ffmpeg.measure(path, recovered=riff.understated)
    except (av.FFmpegError, AudioError, ValueError) as error:
        if riff.codec not in (0, PCM, FLOAT, EXTENSIBLE) or path.suffix.lower() in MAKERS_ENDINGS:
            raise AudioError(path, MAKERS_OWN) from error
        raise


@contextmanager
def _as_audio_error(path: Place, undecodable: str) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, sf.SoundFileError, OSError) as error:
        if isinstance(error, FileNotFoundError) or (isinstance(path, Path) and not path.exists()):
            raise AudioError(path, "the file is missing") from error
        if isinstance(error, OSError) and not isinstance(error, av.FFmpegError):
            raise AudioError(path, f"it cannot be read ({error.strerror})") from error
        raise AudioError(path, undecodable) from error
