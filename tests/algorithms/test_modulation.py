import numpy as np
import pytest
from scipy.signal import correlate2d

from slang_lab.algorithms.common import modulation as m
from slang_lab.algorithms.common.standardiser import Standardiser

FLOOR = 0.01


def picture(seed, rows=90, bins=48):
    return np.random.default_rng(seed).exponential(4, (rows, bins)).astype(np.float32)


def gabors(frequencies, half):
    smooth, *parts = m._filters(frequencies, half).astype(float)
    return [smooth, *(np.array(parts[::2]) + 1j * np.array(parts[1::2]))]


@pytest.mark.parametrize("seed", range(3))
def test_energies_are_those_of_plain_two_dimensional_filters(seed):
    rise, (first, stop) = picture(seed), (m.REACH + seed, 50 + 7 * seed)
    padded, energies = np.pad(rise**m.COMPRESSION, [(0, 0), (m.BINS, m.BINS)]), []
    for rate, in_time in enumerate(gabors(m.RATES, m.REACH)):
        for scale, in_pitch in enumerate(gabors(m.SCALES, m.BINS)):
            for turned in [in_time, in_time.conj()][: 2 if rate and scale else 1]:
                response = correlate2d(padded, np.outer(turned, in_pitch), "valid")
                power = abs(response[first - m.REACH : stop - m.REACH, :: m.STEP]) ** 2
                energies.append(power.mean(axis=0).reshape(-1, m.ZONE // m.STEP).mean(axis=1))
    logs = np.log(np.array(energies) + FLOOR)
    expected = logs - m.LEVEL * logs.mean(axis=0)
    found = m.Modulation(rise)(np.array([[first, stop]]), FLOOR)
    np.testing.assert_allclose(found[0], expected.ravel(), atol=2e-3)


def test_a_stretch_is_described_alike_in_any_block():
    rise = picture(5)
    whole = m.Modulation(rise)(np.array([[40, 60]]), FLOOR)
    part = m.Modulation(rise[40 - m.REACH : 60 + m.REACH])(np.array([[0, 20]]) + m.REACH, FLOOR)
    assert np.array_equal(whole, part)


def test_unrelated_rows_lie_their_share_apart():
    rows = np.random.default_rng(0).normal(5, np.geomspace(0.1, 10, 200), (100, 200))
    vectors = Standardiser.of(rows)(rows, 0.3)
    assert np.square(vectors[:50] - vectors[50:]).sum(axis=1).mean() == pytest.approx(0.3, rel=0.1)
