"""The only code that puts live sound on disk."""

from __future__ import annotations

import hashlib
import re
import wave
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np

from .._base.files import write_errors
from ..audio.writing import write_wav
from ..project import Project
from .events import Clip
from .stream import Stream

FILE_SAMPLES = 1 << 28  # 93 minutes at 48 kHz, well within what a WAV header can state.
LONGEST_FILLED_GAP = 60
FULL_SCALE = 1 << 23


def _stamp(clock: datetime | None, start: float) -> str:
    return f"{clock:%Y%m%d_%H%M%S}" if clock else f"{start:.0f}s"


def write_clip(folder: Path, label: str, clip: Clip) -> Path:
    """The name holds the time and a hash, so one clip never takes another's place."""
    word = re.sub(r"\W+", "-", label)[:40].strip("-")
    digest = hashlib.sha256(clip.sound.samples.data).hexdigest()[:8]
    path = folder / f"{_stamp(clip.clock, clip.start)}_{word}_{digest}.wav"
    if not path.exists():
        write_wav(path, [clip.sound.samples], clip.sound.sample_rate, length=clip.sound.length)
    return path


def take_in(project: Project, paths: Sequence[Path | str]) -> None:
    """Add files and snip them: a project cannot be searched while a recording has no snips."""
    project.add(paths)
    if project.is_learned and project.all_recordings():
        project.learn()


class Recorder:
    """24-bit WAV files whose headers are right after every block, so a crash leaves them whole."""

    def __init__(self, folder: Path) -> None:
        with write_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.paths: list[Path] = []
        self._open = ExitStack()
        self._began = self._next = 0

    def write(self, stream: Stream, samples: np.ndarray) -> None:
        """The stream's next samples. Lost ones become silence, or if many, another file begins."""
        first = stream.history.length
        is_late = first - self._next > LONGEST_FILLED_GAP * stream.history.sample_rate
        if not self.paths or is_late or first - self._began >= FILE_SAMPLES:
            self._begin(stream)
        steps = np.rint(samples * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int32)
        steps = np.pad(steps, (first - self._next, 0))
        low_bytes = slice(0, 3) if np.little_endian else slice(1, 4)
        self._wave.writeframes(steps.view(np.uint8).reshape(-1, 4)[:, low_bytes].tobytes())
        self._file.flush()
        self._next = first + len(samples)

    def close(self) -> None:
        self._open.close()

    def _begin(self, stream: Stream) -> None:
        self.close()
        history = stream.history
        stamp = _stamp(stream.clock_at(history.duration), history.duration)
        names = (f"{stamp}{f'_take{n}' if n > 1 else ''}.wav" for n in count(1))
        path = next(self.folder / name for name in names if not (self.folder / name).exists())
        self._file = self._open.enter_context(path.open("xb"))
        self._wave = self._open.enter_context(wave.Wave_write(self._file))
        self._wave.setparams((1, 3, history.sample_rate, 0, "NONE", ""))
        self.paths.append(path)
        self._began = self._next = history.length
