"""Where live sound comes from. Making a source opens nothing: that waits for a pipeline."""

from __future__ import annotations

import io
import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._base.checks import number, whole
from .._base.errors import AudioError, InputError, unknown
from ..audio import AudioFile, Sound, as_samples, open_audio
from ..audio.sound import MOST_CHANNELS, checked_rate, to_mono

BLOCK_SECONDS = 0.04
CARD_SECONDS = 20
"""How much of a sound card's audio may wait for a pipeline that is held up."""
FORMATS = {"s16le": "<i2", "s32le": "<i4", "f32le": "<f4", "u8": "u1"}

Blocks = Generator[tuple[int, np.ndarray], None, None]
"""Mono samples, each block with the number of its first. A jump in the numbers is lost audio."""


@dataclass(frozen=True, eq=False)
class LiveSource:
    name: str
    sample_rate: int
    blocks: Callable[[threading.Event], Blocks] | None = None
    """Takes the signal to stop. None where the sound is pushed, as a browser's is."""
    replayed: AudioFile | Sound | None = None

    def __repr__(self) -> str:
        return f"<Source {self.name!r} at {self.sample_rate:,} Hz>"

    def clock(self) -> datetime | None:
        """The time of the first sample, if listening begins now."""
        if isinstance(self.replayed, AudioFile):
            return self.replayed.clock.started_at
        return None if self.replayed else datetime.now()


def checked_source(source: LiveSource) -> LiveSource:
    if not isinstance(source, LiveSource):
        raise InputError(f"Give a source, such as `sl.live.replay(file)`, not {source!r:.60}.")
    return source


def replay(audio: str | os.PathLike[str] | AudioFile | Sound, *, speed: float = 1.0) -> LiveSource:
    """A file or a `Sound` as if it were happening now.

    Parameters
    ----------
    audio : str, Path or Sound
        What to play.
    speed : float, default 1
        How many times faster than real time it comes. With `math.inf` it does not wait at all.

    Returns
    -------
    LiveSource
        A source for `Pipeline.run`, `Pipeline.start` or the live view.

    Examples
    --------
    >>> sl.live.replay("call.wav", speed=2)
    <Source 'call.wav' at 24,000 Hz>
    """
    speed = number("speed", speed, above=True, endless=True)
    sound = audio if isinstance(audio, AudioFile | Sound) else open_audio(os.fspath(audio))
    rate = sound.sample_rate
    step = max(round(min(BLOCK_SECONDS * speed, 10) * rate), 1)

    def blocks(stop: threading.Event) -> Blocks:
        began = time.monotonic()
        parts = (big[at : at + step] for big in sound.blocks() for at in range(0, len(big), step))
        for first, samples in _numbered(parts):
            if stop.wait(began + (first + len(samples)) / rate / speed - time.monotonic()):
                return
            yield first, samples

    return LiveSource(
        sound.path.name if isinstance(sound, AudioFile) else "sound", rate, blocks, sound
    )


def arrays(blocks: Iterable[ArrayLike], sample_rate: int) -> LiveSource:
    """Sound from any iterator of arrays.

    Parameters
    ----------
    blocks : iterable of arrays
        Each has the shape (samples,) or (samples, channels), and any length.
    sample_rate : int
        In hertz.

    Returns
    -------
    LiveSource
        A source for `Pipeline.run`, `Pipeline.start` or the live view.

    Examples
    --------
    >>> source = sl.live.arrays((np.zeros(1600) for _ in range(10)), 16_000)
    """
    if isinstance(blocks, np.ndarray):
        raise InputError("Give an iterator of arrays, or `replay(sl.audio.Sound.of(array, rate))`.")
    return LiveSource(
        "stream", checked_rate(sample_rate), lambda _: _numbered(map(as_samples, blocks))
    )


def pcm(
    sample_rate: int,
    *,
    channels: int = 1,
    format: str = "s16le",
    file: io.BufferedIOBase | None = None,
) -> LiveSource:
    """Raw interleaved samples, from stdin or from a binary file.

    Parameters
    ----------
    sample_rate : int
        In hertz.
    channels : int, default 1
        How many are interleaved. They are mixed down.
    format : {"s16le", "s32le", "f32le", "u8"}, default "s16le"
        The type of a sample.
    file : binary file, optional
        Where to read them. By default it is stdin.

    Returns
    -------
    LiveSource
        A source for `Pipeline.run`, `Pipeline.start` or the live view.

    Examples
    --------
    >>> source = sl.live.pcm(48_000, channels=2)
    """
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    frame = np.dtype((FORMATS[format], (whole("channels", channels, 1, MOST_CHANNELS),)))

    def read() -> Iterator[np.ndarray]:
        given: Any = file or sys.stdin.buffer
        data = given.read(4)
        if not data:
            raise AudioError("The input", "it ended before any sound came")
        if data in (b"RIFF", b"RF64", b"fLaC", b"OggS"):
            raise AudioError("The input", "it is an audio file with a header, not raw PCM")
        while more := given.read1(1 << 18):
            data += more  # A pipe may deliver half a sample.
            count = len(data) // frame.itemsize
            yield to_mono(np.frombuffer(data, frame, count))
            data = data[count * frame.itemsize :]

    return LiveSource("pcm", checked_rate(sample_rate), lambda _: _numbered(read()))


def sound_card(device: int | str | None = None, *, sample_rate: int | None = None) -> LiveSource:
    """An input of the machine that Python runs on.

    It needs `slang-lab[sound-card]`, and on Linux the PortAudio library.

    Parameters
    ----------
    device : int or str, optional
        The input's number, or a part of its name. By default it is the system's own choice.
    sample_rate : int, optional
        In hertz. By default it is the input's usual one.

    Returns
    -------
    LiveSource
        A source for `Pipeline.run`, `Pipeline.start` or the live view.

    Examples
    --------
    >>> source = sl.live.sound_card("USB", sample_rate=48_000)
    """
    with _card() as card:
        usual = card.query_devices(device, "input")["default_samplerate"]
    rate = checked_rate(round(usual) if sample_rate is None else sample_rate)

    def blocks(stop: threading.Event) -> Blocks:
        waiting: queue.Queue = queue.Queue(round(CARD_SECONDS / BLOCK_SECONDS))
        position, due = 0, 0.0

        def take(block: np.ndarray, count: int, times: Any, status: Any) -> None:
            nonlocal position, due
            if status.input_overflow and due:  # The card's own clock says how much was missed.
                position += max(round((times.inputBufferAdcTime - due) * rate), 1)
            with suppress(queue.Full):
                waiting.put_nowait((position, to_mono(block)))
            position, due = position + count, times.inputBufferAdcTime + count / rate

        layout = {"samplerate": rate, "blocksize": round(BLOCK_SECONDS * rate), "channels": 1}
        with _card() as card, card.InputStream(device=device, callback=take, **layout) as stream:
            while not stop.is_set():
                try:
                    yield waiting.get(timeout=0.2)
                except queue.Empty:
                    if not stream.active:
                        raise AudioError("The sound card", "it stopped, or was unplugged") from None

    return LiveSource("microphone", rate, blocks)


@contextmanager
def _card() -> Iterator[Any]:
    try:
        import sounddevice
    except ImportError as error:
        raise InputError("A sound card needs: pip install 'slang-lab[sound-card]'") from error
    except OSError as error:
        raise InputError(
            "A sound card needs the PortAudio library, such as Debian's libportaudio2."
        ) from error
    try:
        yield sounddevice
    except (sounddevice.PortAudioError, ValueError) as error:
        reason = f"it cannot be opened ({error}). `python -m sounddevice` lists the devices"
        raise AudioError("The sound card", reason) from error


def _numbered(blocks: Iterable[np.ndarray]) -> Blocks:
    first = 0
    for samples in blocks:
        yield first, samples
        first += len(samples)
