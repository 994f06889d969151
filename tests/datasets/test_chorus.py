"""The chorus is dense, its sites differ, and its boxes are true."""

import numpy as np
import pytest
import soundfile as sf
from scipy.signal import welch

import slang_lab as sl
from slang_lab.datasets.synthesis import chorus
from slang_lab.datasets.synthesis.signals import RATE


@pytest.fixture(scope="module")
def dawn():
    return sl.datasets.chorus()


def test_the_warbler_is_never_alone_and_often_shares_its_band(dawn):
    warblers = dawn.labels.query("label == 'warbler'").reset_index()
    pairs = warblers.merge(dawn.labels.query("label != 'warbler'"), on="recording")
    at_once = pairs.query("start_x < end_y and start_y < end_x")
    in_band = at_once.query("low_x + 500 < high_y and low_y + 500 < high_x")
    assert len(warblers) >= 40
    assert at_once["index"].nunique() > 0.95 * len(warblers)
    assert set(in_band["label_y"]) == {"tit"}
    assert 0.25 < in_band["index"].nunique() / len(warblers) < 0.75
    lengths = warblers.end - warblers.start
    assert lengths.max() / lengths.min() > 1.2
    assert warblers.high.max() / warblers.high.min() > 1.05


def test_a_site_is_more_like_itself_than_like_any_other(dawn):
    def floor(name):
        return 10 * np.log10(welch(sf.read(dawn.audio / name)[0], average="median")[1])

    floors = np.array([floor(name) for name in chorus.RECORDINGS])
    apart = np.abs(floors[:, None] - floors).mean(axis=2) + np.diag([np.inf] * len(floors))
    assert apart.argmin(axis=1).tolist() == [1, 0, 3, 2, 5, 4, 7, 6]


@pytest.mark.parametrize("label", chorus.SPECIES)
def test_the_boxes_hold_the_songs(label, monkeypatch):
    monkeypatch.setattr(chorus, "SPECIES", {label: chorus.SPECIES[label]})
    monkeypatch.setattr(chorus, "SITES", {"meadow": chorus.SITES["meadow"]._replace(level=-200)})
    samples, boxes = chorus.record(chorus.RECORDINGS[-1], 0)
    inside = 0
    for box in boxes.itertuples():
        song = samples[round(box.start * RATE) : round(box.end * RATE)]
        hertz, power = np.fft.rfftfreq(len(song), 1 / RATE), np.abs(np.fft.rfft(song)) ** 2
        inside += 2 * power[(box.low <= hertz) & (hertz <= box.high)].sum() / len(song)
    assert inside / np.sum(samples**2) > 0.98


def test_a_seed_gives_one_chorus(dawn):
    name = chorus.RECORDINGS[0]
    stored = sf.read(dawn.audio / name)[0]
    assert np.abs(chorus.record(name, 0)[0] - stored).max() < 1e-4
    assert np.abs(chorus.record(name, 1)[0] - stored).max() > 0.01
