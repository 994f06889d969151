import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import ShortTimeFFT

from slang_lab.features.stft import Stft, hann


@given(st.integers(8, 40), st.integers(1, 4), st.integers(0, 9), st.integers(40, 99))
def test_spectra_are_scipys_and_give_back_the_samples(width, hop, extra, length):
    samples = np.random.default_rng(length).normal(size=length).astype(np.float32)
    stft = Stft(hann(width), hop, width // 2, width + extra)
    spectra = stft(samples)
    reference = ShortTimeFFT(hann(width), hop, 1, mfft=width + extra, phase_shift=None)
    count = min(len(spectra), reference.p_max(length))
    assert np.allclose(spectra[:count].T, reference.stft(samples, p0=0, p1=count), atol=1e-4)
    assert np.allclose(stft.inverse(spectra, length), samples, atol=1e-4)
