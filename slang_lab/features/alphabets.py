"""The features of the built-in alphabets. Each function gives a row per frame.

Stored codebooks depend on these numbers: a changed definition needs a new name. Sums run in a
fixed order, never as running totals or matrix products, so a row never depends on its block.
"""

from __future__ import annotations

import numpy as np
import scipy.fft

from .frames import Frames
from .grid import COARSE_BANDS
from .kernels import filter_in_time, group_means, steps

CEPSTRA = 20
CEPSTRAL_SLOPES = 12
CONTOUR_POINTS = 5
VOWEL_CEPSTRA = 13
CONTRAST_CEPSTRA = 10
TINY = np.float32(1e-30)


def _contours(frames: int, count: int) -> np.ndarray:
    """Filters that sample the contour of `frames` frames, less its mean, at `count` places."""
    cosines = scipy.fft.dct(np.eye(frames), axis=0, norm="ortho")[1:count]
    places = scipy.fft.dct(np.eye(count), axis=0, norm="ortho")[1:]
    return (places.T @ cosines).astype(np.float32)


SLOPE = np.array([[-1, 0, 1]], np.float32)
SLOW_SLOPE = np.array([[-1, 0, 0, 0, 0, 0, 0, 0, 1]], np.float32)
SMOOTHING = (np.hanning(19)[None, 1:-1] / 9).astype(np.float32)
FLUTTER, RHYTHM = _contours(9, CONTOUR_POINTS), _contours(37, CONTOUR_POINTS)
GLIDE = -scipy.fft.dct(np.eye(7), axis=0, norm="ortho")[1:2].astype(np.float32)
SURROUNDINGS = np.hanning(63)[None, 1:-1].astype(np.float32)


def log_mel(frames: Frames) -> np.ndarray:
    """The level of each band, in dB of full scale."""
    return frames.log_mel


def mfcc(frames: Frames) -> np.ndarray:
    """The first 20 cepstral coefficients of the log-mel frame."""
    return scipy.fft.dct(frames.log_mel, norm="ortho")[:, :CEPSTRA]


def timbre(frames: Frames) -> np.ndarray:
    """The shape of the spectrum without its level, and how it is changing."""
    cepstra = mfcc(frames)
    slopes = filter_in_time(np.ascontiguousarray(cepstra[:, :CEPSTRAL_SLOPES]), SLOPE)
    return np.hstack([cepstra[:, 1:], slopes])


def flutter(frames: Frames) -> np.ndarray:
    """How 8 coarse bands rise and fall over 9 consecutive frames."""
    return filter_in_time(frames.coarse, FLUTTER)


def rhythm(frames: Frames) -> np.ndarray:
    """As `flutter`, over four times as long."""
    return filter_in_time(frames.coarse, RHYTHM)


def texture(frames: Frames) -> np.ndarray:
    """How rough each coarse band is across time, across frequency and at a slow scale."""
    fine = group_means(steps(frames.log_mel), 2 * COARSE_BANDS)
    slow = np.abs(filter_in_time(frames.coarse, SLOW_SLOPE))
    return np.log(filter_in_time(np.hstack([fine, slow]), SMOOTHING) + np.float32(0.5))


def vowel(frames: Frames) -> np.ndarray:
    """The spectrum's envelope, too smooth to show a voice's pitch, and its glide over 7 frames."""
    cepstra = np.ascontiguousarray(mfcc(frames)[:, :VOWEL_CEPSTRA])
    return np.hstack([cepstra[:, 1:], filter_in_time(cepstra, GLIDE)])


def contrast(frames: Frames) -> np.ndarray:
    """How the envelope differs from that of the loud frames among the 61 around it, and its glide.

    A microphone's or a room's colouring is in both, so it cancels.
    """
    cepstra = np.ascontiguousarray(mfcc(frames)[:, :CONTRAST_CEPSTRA])
    loudness = np.exp(frames.level * np.float32(np.log(10) / 30))[:, None]
    usual = filter_in_time(cepstra * loudness, SURROUNDINGS)
    usual /= filter_in_time(loudness, SURROUNDINGS)
    return np.hstack([cepstra - usual, filter_in_time(cepstra, GLIDE)])


def spectrum(frames: Frames) -> np.ndarray:
    """Each band's share of the frame's amplitude: a distribution, for KL k-means."""
    amplitude = np.exp(frames.log_mel * np.float32(np.log(10) / 20))
    return amplitude / amplitude.sum(axis=1, keepdims=True)


def chroma(frames: Frames) -> np.ndarray:
    """Power in the 12 pitch classes from C, relative to the strongest."""
    from librosa.filters import chroma as chroma_filters

    weights = chroma_filters(sr=frames.sample_rate, n_fft=frames.bank.size)
    classes = np.einsum("fk,ck->fc", frames.power, weights)
    return classes / np.maximum(classes.max(axis=1, keepdims=True), TINY)


def entropy(frames: Frames) -> np.ndarray:
    """The spectral entropy within each band, in nats: low for a tone, high for noise."""
    power = frames.power
    result = np.zeros_like(frames.mel)
    for band, weights in enumerate(frames.bank.weights):
        parts = np.ascontiguousarray(power[:, weights > 0]) * weights[weights > 0]
        shares = parts / np.maximum(parts.sum(axis=1, keepdims=True), TINY)
        result[:, band] = -(shares * np.log(np.maximum(shares, TINY))).sum(axis=1)
    return result
