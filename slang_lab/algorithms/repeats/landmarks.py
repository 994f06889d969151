"""Landmarks: spectral onsets that stand above whatever is steady around them."""

from __future__ import annotations

import numba
import numpy as np
import soxr

from ...audio.measure import Measure, MeasuredPiece
from ...features.stft import grouped_spectra, hann

RATE, WINDOW, HOP = 16_000, 1024, 256
BINS = WINDOW // 2
FRAME_SECONDS, BIN_HERTZ = HOP / RATE, RATE / WINDOW
PITCH_STEPS = 16  # In a bin. A machine holds its pitch to a hertz or two, and no bird does.
LANDMARK = np.dtype([("frame", "<i4"), ("pitch", "<i2"), ("strength", "u1")])

LOWEST_BIN, HIGHEST_SHARE = 4, 0.46  # Resamplers and codecs differ near half the sample rate.
BLOCK, BLOCKS_AROUND = 25, 10  # What is steady is judged in blocks of 0.4 s, for 4 s each way.
PROMINENCE = 3.0
"""A landmark has this many times the steady power, which is 5 dB."""
QUIETEST, DYNAMIC_RANGE = 1e-7, 1e-5
"""Power below the first, or below that share of its frame's peak, is rounding and leakage."""
RISE_FRAMES, CLEAR_FRAMES, CLEAR_BINS = 3, 4, 5
"""A rise is measured over 3 frames, and a peak is the highest within 4 frames and 5 bins."""
MOST_NEARBY, NEARBY_FRAMES = 40, 31
"""At most 40 landmarks within half a second either way, which bounds the index."""
TAPER = hann(WINDOW).astype(np.float32)


def landmarks(piece: MeasuredPiece) -> np.ndarray:
    """The piece's landmarks in order of time. Frame `i` is centred on `i * FRAME_SECONDS`."""
    power = _spectrogram(piece.samples, piece.sample_rate)
    top = min(int(HIGHEST_SHARE * min(piece.sample_rate, RATE) / BIN_HERTZ), BINS - CLEAR_BINS)
    frames, pitches, ratios = _onsets(power, _steady(power), top)
    kept = _strongest(frames, ratios)
    frames += round(piece.origin / FRAME_SECONDS)
    kept &= (frames >= round(piece.start / FRAME_SECONDS)) & (
        frames < round(piece.end / FRAME_SECONDS)
    )
    rows = np.empty(kept.sum(), LANDMARK)
    rows["frame"], rows["pitch"] = frames[kept], pitches[kept]
    rows["strength"] = np.minimum(20 * np.log10(ratios[kept]), 255)  # In half decibels.
    return rows


# Pieces and margins are whole numbers of frames and of blocks.
FINGERPRINT = Measure("landmarks-1", landmarks, margin=4, seconds=120)


def _spectrogram(samples: np.ndarray, rate: int) -> np.ndarray:
    if rate != RATE:
        samples = soxr.resample(samples, rate, RATE)
    starts = np.arange(0, len(samples) + 1, HOP)
    samples = np.pad(samples, WINDOW // 2)
    power = np.empty((len(starts), BINS), np.float32)
    for rows, spectra in grouped_spectra(samples, starts, TAPER, WINDOW):
        _square(spectra.view(np.float32), power[rows])
    return power


@numba.njit(cache=True, nogil=True, fastmath=True)
def _square(spectra: np.ndarray, power: np.ndarray) -> None:
    for row in range(len(power)):
        parts, out = spectra[row], power[row]
        for k in range(BINS):
            out[k] = parts[2 * k] * parts[2 * k] + parts[2 * k + 1] * parts[2 * k + 1]


def _steady(power: np.ndarray) -> np.ndarray:
    """For each block and bin, the power that most blocks around reach: hums and trills too."""
    whole = max(len(power) // BLOCK, 1)
    highest = power[: whole * BLOCK].reshape(whole, -1, BINS).max(axis=1)
    around = np.pad(highest, ((BLOCKS_AROUND, BLOCKS_AROUND + 1), (0, 0)), "symmetric")
    return _running_rank(around, 2 * BLOCKS_AROUND + 1, BLOCKS_AROUND - 2)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _running_rank(rows: np.ndarray, width: int, rank: int) -> np.ndarray:
    """Each column's value of this rank in every `width` rows. All columns are sorted at once."""
    out = np.empty((len(rows) - width + 1, BINS), np.float32)
    lowest, moving = np.empty((rank + 1, BINS), np.float32), np.empty(BINS, np.float32)
    for first in range(len(out)):
        lowest[:] = 1e38
        for row in rows[first : first + width]:
            for k in range(BINS):
                moving[k] = row[k]
            for held in lowest:
                for k in range(BINS):
                    held[k], moving[k] = min(held[k], moving[k]), max(held[k], moving[k])
        out[first] = lowest[rank]
    return out


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _onsets(power: np.ndarray, steady: np.ndarray, top: int) -> tuple[np.ndarray, ...]:
    """The frame and pitch of each peak, and its power over the steady power.

    Peaks are taken of power times its rise, which pins a held note to its beginning.
    """
    rising, floor = np.empty_like(power), np.float32(QUIETEST)
    for t in range(len(power)):
        now, before, usual = power[t], power[max(t - RISE_FRAMES, 0)], steady[t // BLOCK]
        out = rising[t]
        for k in range(BINS):
            out[k] = now[k] * (now[k] / max(before[k], usual[k], floor))
    room = (len(power) // CLEAR_FRAMES + 1) * (BINS // CLEAR_BINS + 1)
    frames, pitches, ratios = np.empty(room, np.int32), np.empty(room, np.int16), np.empty(room)
    count, likely = 0, np.empty(BINS, np.bool_)
    for t in range(RISE_FRAMES, len(power) - WINDOW // HOP // 2):
        now, usual, masked = power[t], steady[t // BLOCK], np.float32(-1)
        before, here, after = rising[t - 1], rising[t], rising[t + 1]
        for k in range(1, BINS - 1):  # A quick test, without branches, drops nearly all.
            beside = max(max(before[k], after[k]), max(here[k - 1], here[k + 1]))
            likely[k] = (now[k] > np.float32(PROMINENCE) * usual[k]) & (here[k] > beside)
        for k in range(LOWEST_BIN, top):
            if likely[np.uint64(k)] and _is_peak(rising, t, k):
                if masked < 0:
                    masked = max(now[LOWEST_BIN:].max() * np.float32(DYNAMIC_RANGE), floor)
                if now[k] > PROMINENCE * masked:
                    frames[count], pitches[count] = t, _pitch(now, k)
                    ratios[count] = now[k] / max(usual[k], masked)
                    count += 1
    return frames[:count], pitches[:count], ratios[:count]


@numba.njit(cache=True, nogil=True, inline="always")
def _is_peak(values: np.ndarray, t: int, k: int) -> bool:
    here = values[t, k]
    for row in range(max(t - CLEAR_FRAMES, 0), min(t + CLEAR_FRAMES + 1, len(values))):
        for column in range(max(k - CLEAR_BINS, LOWEST_BIN), k + CLEAR_BINS + 1):
            if values[row, column] >= here and (row != t or column != k):
                return False
    return True


@numba.njit(cache=True, nogil=True)
def _pitch(power: np.ndarray, k: int) -> int:
    """The top of the parabola through the levels around bin `k`."""
    below, above = np.log(power[k - 1] / power[k] + 1e-9), np.log(power[k + 1] / power[k] + 1e-9)
    shift = 0.5 * (below - above) / min(below + above, -1e-3)
    return round((k + min(max(shift, -1.0), 1.0)) * PITCH_STEPS)


@numba.njit(cache=True, nogil=True)
def _strongest(frames: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """Which peaks are among the strongest of the second around them."""
    firsts = np.searchsorted(frames, frames - NEARBY_FRAMES)
    stops = np.searchsorted(frames, frames + NEARBY_FRAMES + 1)
    kept = np.empty(len(frames), np.bool_)
    for i in range(len(frames)):
        stronger = 0
        for ratio in ratios[firsts[i] : stops[i]]:
            stronger += ratio > ratios[i]
        kept[i] = stronger < MOST_NEARBY
    return kept
