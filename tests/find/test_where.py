from datetime import time

import numpy as np
import pandas as pd
import pytest
from planted import labels_of
from scipy.signal import butter, sosfilt
from sounds import RATE, noise, sweep

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.algorithms.search.times_of_day import daily

DAWN, MIDNIGHT = "20240501_045945.wav", "20240501_235945.wav"


def places(spans):
    return spans[["recording", "start", "end"]].round(6).to_numpy().tolist()


def test_a_mined_pattern_typed_in_finds_its_occurrences(garden):
    project, _ = garden
    mined = sl.find.patterns(project, min_count=3, alphabet="timbre")
    assert len(mined)
    for (text, mass), rows in mined.groupby(["pattern", "mass"]):
        assert places(sl.find.where(project, text, mass=mass)) == places(rows)


def test_a_pattern_with_a_gap_tells_up_from_down(garden):
    project, truth = garden
    up = truth[truth.label == "up"].iloc[0]
    lowest, highest = (
        project.snips(up.recording, *(up.start + (up.end - up.start) * np.array(shares))).text()
        for shares in ([0.08, 0.17], [0.83, 0.92])
    )
    lowest, highest = lowest.replace(" ", "|"), highest.replace(" ", "|")
    rising = sl.find.where(project, f"{lowest} *0.3-0.8 {highest}", mass=0.5)
    assert labels_of(rising, truth) == ["up"] * 6
    assert set(labels_of(sl.find.where(project, lowest, mass=0.5, label="down"), truth)) == {"down"}


def test_a_label_includes_its_kinds(garden):
    project, truth = garden
    found = sl.find.where(project, label="animal")
    assert sorted(places(found)) == sorted(places(truth[truth.label == "dog"]))
    with pytest.warns(sl.SlangWarning, match="no annotation 'tril'.*'trill'"):
        assert sl.find.where(project, label="tril").empty


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"tonal": True}, {"up", "down", "dog", "trill"}),
        ({"tonal": False}, {"hiss"}),
        ({"tonal": True, "frequency": (5000, None)}, {"trill"}),
        ({"frequency": (None, 600)}, {"dog"}),
        ({"level": (None, -45)}, set()),
    ],
)
def test_conditions_pick_annotations_and_stretches(garden, conditions, expected):
    project, truth = garden
    found = sl.find.where(project, label=set(truth.label), **conditions)
    assert sorted(found["label"]) == sorted(6 * list(expected))
    stretches = sl.find.where(project, **({"level": (-35, 0)} | conditions), duration=(0.5, 1.5))
    assert set(labels_of(stretches, truth)) - {""} == expected


def test_loud_is_relative_to_the_project(tmp_path):
    samples = np.random.default_rng(0).normal(0, 1e-4, 160_000)
    samples[32_000:40_000] *= 30
    project = sl.Project(tmp_path / "faint.slang")
    project.add(samples, sample_rate=16_000)
    project.learn("general", size=8)
    loud, rest = (sl.find.where(project, loud=each)[["start", "end"]] for each in (True, False))
    np.testing.assert_allclose(loud, [[2, 2.5]], atol=0.05)
    np.testing.assert_allclose(rest, [[0, 2], [2.5, 10]], atol=0.05)


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        (("05:00", "07:00"), [[DAWN, 15, 30]]),
        ((time(23, 59, 50), "5:00"), [[DAWN, 0, 15], [MIDNIGHT, 5, 30]]),
        (("00:00", "24:00"), [[DAWN, 0, 30], [MIDNIGHT, 0, 30]]),
        (("12:00", "13:00"), []),
    ],
)
def test_between_reads_the_recorders_clock(garden, between, expected):
    with pytest.warns(sl.SlangWarning, match="misses 1 recording .* =undated.wav"):
        assert places(sl.find.where(garden[0], between=between)) == expected


def test_between_recurs_on_each_day_of_a_long_recording():
    started = pd.Timestamp("2024-05-01 06:00")
    long = pd.DataFrame({"recording": ["a"], "duration": [48 * 3600], "started_at": [started]})
    hours = daily(long, "05:00", "07:00")[["start", "end"]] / 3600
    assert hours.to_numpy().tolist() == [[0, 1], [23, 25], [47, 48]]


def test_conditions_combine(garden):
    project, truth = garden
    options = {"recording": DAWN, "between": ("05:00", "07:00"), "tonal": True}
    within = sl.spans.table(DAWN, [0, 10], [12, 27])
    late = truth.query("recording == @DAWN and 15 < start < 27 and label != 'hiss'")
    found = sl.find.where(project, label=set(truth.label), within=within, **options)
    assert places(found) == places(late) != []
    stretches = sl.find.where(project, within=within, duration=(0.5, None), **options)
    assert labels_of(stretches, truth) == late["label"].tolist()


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        ({"between": ("05:00", "07:00")}, "no clock time"),
        ({"between": "05:00"}, "two times of day"),
        ({"between": ("5 am", "07:00")}, "written like"),
        ({"between": ("25:00", "07:00")}, "written like"),
        ({"between": ("07:00", "7:00")}, "no time between"),
        ({"loud": "yes"}, "True, False or None"),
        ({"level": -20}, "least, most"),
        ({"frequency": (2000, 1000)}, "least, most"),
        ({"duration": (np.nan, 1)}, "least, most"),
        ({"recording": "z.wav"}, "no recording"),
        ({"mass": 0.5}, "there is none"),
        ({"pattern": "a0", "alphabet": "pitchy"}, "no alphabet"),
    ],
)
def test_a_bad_condition_is_refused_with_its_cause(learned, conditions, cause):
    with pytest.raises(InputError, match=cause):
        sl.find.where(learned, **conditions)


def test_a_faint_whistle_under_rumble_has_its_own_frequency(tmp_path):
    samples = sosfilt(butter(2, 100, fs=RATE, output="sos"), noise(20, 0.5)) + noise(
        20, 3e-4, seed=1
    )
    for second in range(1, 20, 4):
        samples[second * RATE : (second + 1) * RATE] += sweep(1, 4000, 4100, level=0.02)
    project = sl.Project(tmp_path / "windy.slang")
    project.add(samples, sample_rate=RATE)
    project.learn("general", size=16)
    found = sl.find.where(project, tonal=True, frequency=(3500, 4500))
    np.testing.assert_allclose(found["start"], range(1, 20, 4), atol=0.1)
