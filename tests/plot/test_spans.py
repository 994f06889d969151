"""Whatever is heard or drawn of a span is its own sound: its file, its channel and its band."""

import numpy as np
import pytest
import soundfile as sf

import slang_lab as sl

RATE = 16_000


def tone(hertz):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(3 * RATE) / RATE)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """One name on two cards. Ours has 1 kHz on the left and 3 kHz on the right."""
    folder = tmp_path_factory.mktemp("cards")
    for card, samples in ("ours", np.c_[2 * tone(1000), tone(3000)]), ("other", tone(5000)):
        (folder / card).mkdir()
        sf.write(folder / card / "REC001.wav", samples, RATE)
    project = sl.Project(folder / "p")
    project.add(folder / "ours")
    return project


def on(project, card=None, **columns):
    if card:
        columns["path"] = str(project.path.parent / card / "REC001.wav")
    return sl.spans.table("REC001.wav", 1, 2, "call", **columns)


@pytest.mark.parametrize(
    ("where", "hertz"), [({}, 1000), ({"channel": 1}, 3000), ({"card": "other"}, 5000)]
)
def test_a_span_is_heard_and_drawn_from_its_own_audio(project, where, hertz):
    samples = sl.hear(project, on(project, **where)).samples
    assert np.abs(np.fft.rfft(samples, 4 * RATE)).argmax() / 4 == pytest.approx(hertz, abs=2)
    (drawn,) = sl.plot.examples(project, on(project, **where)).data
    loudest = drawn.y0 + drawn.dy * np.mean(drawn.z, axis=1).argmax()
    assert 1000 * loudest == pytest.approx(hertz, abs=150)


def test_a_span_on_another_card_is_not_drawn_on_ours(project):
    def boxes(card):
        return sl.plot.spectrogram(project, "REC001.wav", spans=on(project, card)).layout.shapes

    assert (len(boxes(None)), len(boxes("ours")), len(boxes("other"))) == (1, 1, 0)
    with pytest.raises(sl.SlangError, match=r"other.REC001\.wav is not in this project"):
        sl.plot.occurrences(project, on(project, "other"))


def test_a_box_keeps_to_its_band(project):
    span = on(project, low=2000, high=6000)
    for figure in (
        sl.plot.spectrogram(project, "REC001.wav", spans=span),
        sl.plot.examples(project, span),
    ):
        (box,) = figure.layout.shapes
        assert (box.x0, box.x1, box.y0, box.y1) == pytest.approx((1, 2, 0.25, 0.75))
