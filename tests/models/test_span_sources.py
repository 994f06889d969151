"""A span's `path` and `channel` say which sound it is, to every finder and model that takes one."""

import numpy as np
import pandas as pd
import pytest
from sounds import RATE, noise, sweep, write

import slang_lab as sl

STARTS = np.arange(6) + 0.3


def beeps(hertz, level=0.3):
    return np.tile(np.pad(sweep(0.4, hertz, hertz * 1.2, level=level), round(0.3 * RATE)), 6)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A project of low and high beeps, and a stereo file with faint high ones on channel 1."""
    folder, hiss = tmp_path_factory.mktemp("sources"), noise(6, 3e-4)
    stereo = np.c_[beeps(1000) + hiss, beeps(5000, 0.03) + hiss]
    project = sl.Project(folder / "p")
    for name, samples in {"low": beeps(1000) + hiss, "high": beeps(5000) + hiss}.items():
        project.add(write(folder / f"{name}.wav", samples))
        project.annotations.add(sl.spans.table(f"{name}.wav", STARTS, STARTS + 0.4, name))
    project.add(write(folder / "both.wav", stereo))
    project.learn(size=32)
    return project, str(write(folder / "next" / "low.wav", stereo))


@pytest.fixture(params=["outside", "inside"])
def faint(request, made):
    """The high beeps on channel 1, of a file with a recording's name or of a recording."""
    where = {"recording": "low.wav", "path": made[1]}
    where = where if request.param == "outside" else {"recording": "both.wav"}
    return sl.spans.table(start=STARTS, end=STARTS + 0.4, label="x", channel=1, **where)


def pitch(sound):
    return np.abs(np.fft.rfft(sound.samples)).argmax() / sound.duration


def test_finders_and_models_hear_the_channel(made, faint):
    project = made[0]
    assert sl.find.likely_labels(project, faint[:1]).label[0] == "high"
    mono = sl.spans.table(["low.wav", "high.wav"], 0, 6)
    assert sl.find.similar(project, faint[:1], k=1, within=mono).recording[0] == "high.wav"
    mixed = pd.concat([faint, sl.spans.table("both.wav", 1.3, 1.7)])
    found = sl.Classifier().fit(project).predict(project, mixed)
    assert found.label.tolist() == ["high"] * 6 + ["low"]
    assert pitch(sl.Grammar().fit(project, faint).sing(seed=0)) > 4000
    oracle = sl.Oracle(preset="general").fit(project, within=faint)
    assert pitch(oracle.rebuild(project.sound("low.wav", 0.3, 0.7))) > 4000

    parse = sl.Grammar().fit(faint).parse()
    events = sl.metrics.evaluate_events(faint, faint[1:], faint).predictions
    clips = sl.metrics.evaluate_clips(faint, faint).predictions
    columns = ["recording", *faint.columns[5:]]
    for derived in found[:6], oracle.states, parse, events, clips:
        assert derived[columns].drop_duplicates().to_numpy().tolist() == [
            list(faint[columns].loc[0])
        ]


@pytest.mark.parametrize(
    "find",
    [
        lambda project, spans: sl.find.where(project, within=spans),
        lambda project, spans: sl.find.anomalies(project, spans, duration=0.03),
        lambda project, spans: sl.find.patterns(project, of=spans, min_count=2),
        lambda project, spans: sl.find.speakers(project, within=spans),
    ],
)
def test_a_path_means_its_own_recording_or_is_refused(made, find):
    project, spans = made[0], sl.spans.table("high.wav", STARTS, STARTS + 0.4, list("xyxyxy"))
    by_path = spans.assign(recording="low.wav", path=str(project.audio("high.wav").path))
    pd.testing.assert_frame_equal(find(project, by_path), find(project, spans))
    with pytest.raises(sl.SlangError, match="outside the project"):
        find(project, spans.assign(path=made[1]))
