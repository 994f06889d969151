"""Samples as something that a browser plays and a person hears."""

from __future__ import annotations

import base64
import io

import numpy as np
import soundfile as sf
import soxr

MP3_RATES = (16_000, 22_050, 32_000, 44_100)
LOWEST_AUDIBLE_RATE = 4_000
ULTRASONIC_RATE = 88_200
"""From this sample rate up, a recording may hold ultrasound."""
SLOWDOWN = 10
LONGEST_PLAYER_SECONDS = 300
FADE_SECONDS = 0.003


def audible_speed(samples: np.ndarray, sample_rate: int) -> float:
    """How fast to play: a tenth for ultrasound, several times for a slow signal, else 1."""
    if sample_rate < LOWEST_AUDIBLE_RATE:
        return float(np.ceil(LOWEST_AUDIBLE_RATE / sample_rate))
    if sample_rate >= ULTRASONIC_RATE and len(samples) > 1:
        # Differencing keeps wind and handling noise from outweighing the calls.
        change = np.diff(samples[: 5 * sample_rate])
        power = np.abs(np.fft.rfft(change)) ** 2
        if power[np.fft.rfftfreq(len(change), 1 / sample_rate) > 16_000].sum() > power.sum() / 2:
            return 1 / SLOWDOWN
    return 1.0


def data_url(samples: np.ndarray, sample_rate: float) -> str:
    """An MP3 `data:` address, at a comfortable level and with no click at either end."""
    rate = next((each for each in MP3_RATES if each >= sample_rate), MP3_RATES[-1])
    sound = np.zeros(1, np.float32) if len(samples) == 0 else samples - samples.mean()
    sound = soxr.resample(faded(sound, sample_rate), sample_rate, rate)
    sound = np.pad(sound * (0.7 / max(np.abs(sound).max(initial=0), 1e-20)), (0, rate // 10))
    encoded = io.BytesIO()
    sf.write(encoded, sound, rate, format="MP3")
    return "data:audio/mpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def band_passed(samples: np.ndarray, sample_rate: float, band: tuple[float, float]) -> np.ndarray:
    """All outside `band` is removed, and not only lowered, so that no gain can bring it back."""
    if not len(samples):
        return samples
    spectrum = np.fft.rfft(faded(samples - samples.mean(), sample_rate))
    hertz = np.fft.rfftfreq(len(samples), 1 / sample_rate)
    return np.fft.irfft(spectrum * ((hertz >= band[0]) & (hertz <= band[1])), len(samples))


def faded(samples: np.ndarray, sample_rate: float) -> np.ndarray:
    """`samples` with a short ramp at both ends."""
    distance = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1]) + 1
    ramp = max(min(FADE_SECONDS * sample_rate, len(samples) / 8), 1)
    return samples * np.minimum(distance / ramp, 1).astype(np.float32)


def speed_remark(speed: float) -> str:
    if speed == 1:
        return ""
    return f"slowed {1 / speed:g} times" if speed < 1 else f"sped up {speed:g} times"


def player(samples: np.ndarray, sample_rate: int) -> str:
    """An HTML audio element, with a remark where speed or length had to change."""
    speed = audible_speed(samples, sample_rate)
    most = int(LONGEST_PLAYER_SECONDS * sample_rate * speed)
    cut = f"the first {most / sample_rate:g} s" if len(samples) > most else ""
    remark = ", ".join(filter(None, (cut, speed_remark(speed))))
    return (
        f'<audio controls src="{data_url(samples[:most], sample_rate * speed)}"></audio> {remark}'
    )
