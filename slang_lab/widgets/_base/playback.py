"""A passage as chunks for the browser's player, so that hours start as quickly as seconds."""

from __future__ import annotations

from itertools import count
from typing import Any

import numpy as np
import soxr

from ..._base.errors import InputError
from ...audio import Source
from ...audio.playback import FADE_SECONDS, audible_speed

CHUNK_SECONDS = 3
JUDGED_SAMPLES = 1 << 17
PEAK = 0.7
MOST_GAIN = 30  # So that a quiet opening does not become a roar of hiss.
_IDS = count()


class Playback:
    """`start` to `end` seconds of `source` at the browser's `rate`. No `speed` means audible."""

    def __init__(
        self,
        source: Source,
        rate: int,
        speed: float | None,
        *,
        start: float = 0,
        end: float | None = None,
        band: list[float] | None = None,
        recording: str | None = None,
    ) -> None:
        own = source.sample_rate
        self.id, self._source = next(_IDS), source
        self._first = self._at = max(round(start * own), 0)
        self._stop = source.length if end is None else min(round(end * own), source.length)
        if self._stop <= self._first:
            raise InputError("There is no sound here to play.")
        self._filter = _band_filter(band, own)
        self._state = None if self._filter is None else np.zeros((len(self._filter), 2))
        speed = speed or audible_speed(self._judged(), own)
        self._step = max(round(CHUNK_SECONDS * own * speed), 1)
        self._resampler = soxr.ResampleStream(own * speed, rate, 1)
        self._fade = max(min(FADE_SECONDS * own * speed, (self._stop - self._first) / 8), 1)
        self._gain: float | None = None
        self._offset: float | None = None
        times = {"start": self._first / own, "end": self._stop / own}
        self.passage = {"recording": recording, **times, "speed": speed}

    def _judged(self) -> np.ndarray:
        return self._source.read(self._first, min(self._first + JUDGED_SAMPLES, self._stop))

    def chunk(self) -> dict[str, Any]:
        # A short first chunk starts sooner, but a passage that comes whole loops without a gap.
        is_opening = self._at == self._first and self._stop - self._first > self._step
        step = self._step // 3 + 1 if is_opening else self._step
        first, self._at = self._at, min(self._at + step, self._stop)
        samples, last = self._source.read(first, self._at), self._at == self._stop
        if self._offset is None:
            self._offset = float(samples.mean())
        samples = samples - np.float32(self._offset)
        if self._filter is not None:
            from scipy.signal import sosfilt

            samples, self._state = sosfilt(self._filter, samples, zi=self._state)
        places = np.arange(first, self._at)
        ramp = np.minimum(np.minimum(places - self._first + 1, self._stop - places) / self._fade, 1)
        heard = self._resampler.resample_chunk((samples * ramp).astype(np.float32), last=last)
        return {
            "sound": self.id,
            "passage": self.passage,
            "last": last,
            "samples": self._level(heard),
        }

    def _level(self, samples: np.ndarray) -> np.ndarray:
        """Bring the sound to a comfortable level. The gain only falls, so loud stays loud."""
        fits = min(PEAK / max(float(np.abs(samples).max(initial=0)), 1e-20), MOST_GAIN)
        self._gain = fits if self._gain is None else min(self._gain, fits)
        return samples * np.float32(self._gain)


def _band_filter(band: list[float] | None, sample_rate: int) -> np.ndarray | None:
    if band is None:
        return None
    from scipy.signal import butter

    low, high = np.clip(np.array(band) / (sample_rate / 2), 1e-4, 0.999)
    return butter(6, [low, high], "bandpass", output="sos") if low < high else None
