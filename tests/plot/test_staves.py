"""The figures of an alphabet take a stave too."""

import numpy as np

import slang_lab as sl


def test_a_stave_is_drawn_with_its_own_snips(learned):
    figure = sl.plot.spectrogram(learned, "a.wav", 0, 5, alphabets=["stave2"])
    snips = learned.snips("a.wav", 0, 5)["stave2"]
    assert snips.any()
    assert np.array_equal(figure.data[1].z[0], snips)
    counts = sl.plot.codebook(learned, "stave2").data[1].y
    assert np.array_equal(counts, learned.codebook("stave2").count[1:])
    shares = [each.y for each in sl.plot.overview(learned, "stave2").data[1:-1]]
    assert np.allclose(np.sum(shares, axis=0), 1)
