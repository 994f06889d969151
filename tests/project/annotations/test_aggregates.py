import numpy as np
import pytest
from scipy.signal import lfilter
from sounds import RATE, noise, sweep

import slang_lab as sl
from slang_lab._base.errors import NotLearnedError
from slang_lab.annotations import aggregates
from slang_lab.spans import table

TIMES = np.arange(5 * RATE) / RATE


@pytest.fixture(scope="module")
def heard(tmp_path_factory):
    """Five seconds each of a steady tone, a swell and pulses, then 60 calls of two kinds."""
    tone = 0.3 * np.sin(2 * np.pi * 2000 * TIMES)
    swell = noise(5, 1, seed=1) * 10 ** ((4 * TIMES - 50) / 20)
    pulses = noise(5, 0.02, seed=2) * (TIMES % 0.4 < 0.1)
    calls = [np.pad(sweep(0.3, *[(900, 500), (5000, 7000)][n % 2]), (0, 16_800)) for n in range(60)]
    samples = np.concatenate([tone, swell, pulses, *calls])
    project = sl.Project(tmp_path_factory.mktemp("heard") / "p.slang")
    project.add(samples + noise(75, 0.001), sample_rate=RATE, name="x")
    project.learn("general", size=64)
    return project


def test_features_match_the_known_sound(heard):
    spans = table("x", [0.1, 5.1, 10.1], [4.9, 9.9, 14.9])
    tone, swell, pulses = heard.annotations.features(spans).itertuples()
    assert tone.level == pytest.approx(20 * np.log10(0.3 / np.sqrt(2)), abs=3.1)
    assert tone.frequency == pytest.approx(2000, rel=0.05)
    assert swell.trend == pytest.approx(4, abs=0.2)
    assert pulses.period == pytest.approx(0.4, abs=0.01)
    assert pulses.periodicity > 0.8 > 0.3 > swell.periodicity


def test_a_box_s_frequency_lies_inside_it(heard):
    boxes = table("x", [15, 15], [17, 17], low=[400, 4000], high=[1000, 8000])
    low, high = heard.annotations.features(boxes).frequency
    assert 500 < low < 900
    assert 5000 < high < 7000


def test_notable_features_are_stored_but_are_not_truth(heard, rows):
    found = heard.annotations.notable().query("start < 15")
    assert rows(found, "start", "label") == [(0, "loud"), (5, "rising"), (10, "periodic")]
    heard.annotations.add(found)
    assert heard.annotations.truth().empty
    assert list(heard.annotations.crop("x", 10, 12).label) == ["periodic"]
    assert heard.annotations.crop("x", 10, 11).empty
    heard.annotations.undo()


@pytest.mark.parametrize("memory", [0, 0.9])
def test_random_levels_are_seldom_notable(memory):
    rng = np.random.default_rng(0)
    levels = lfilter([1], [1, -memory], rng.normal(0, 4, (200, 300)))[:, 60:]
    measures = [aggregates.measure(each, np.full(240, 10.0), 0.02) for each in levels]
    assert np.mean([abs(each.trend_certainty) >= 4 for each in measures]) <= 0.02
    assert not any(each.periodicity >= 0.5 and each.period_certainty >= 4 for each in measures)


def test_a_span_converts_to_its_snips(heard, annotations):
    found = heard.annotations.in_snips(table("x", [1, 3, 75], [2, 3, 75]))
    part = heard.snips("x", 1, 2)
    assert (found.first_snip[0], found.last_snip[0]) == (part.first, part.first + len(part) - 1)
    assert found.first_snip[1] == found.last_snip[1]
    assert found.last_snip[2] == len(heard.snips("x")) - 1
    with pytest.raises(NotLearnedError):
        annotations.in_snips(table("a.wav", 1, 2))


def test_links_are_suggested_from_sound_and_time(heard, rows):
    starts = 15.0 + np.arange(60)
    labels = [["whoop", "tsip", "whup", "tsip"][n % 4] for n in range(60)]
    heard.annotations.add(table("x", starts, starts + 0.3, labels))
    alike = rows(heard.annotations.suggest_links(), "label", "relation", "other")
    heard.annotations.add(table("x", starts, starts + 0.3, "call"))
    together = rows(heard.annotations.suggest_links(), "label", "relation", "other")
    heard.annotations.undo()
    heard.annotations.undo()
    assert alike == [("whoop", "synonym", "whup")]
    assert ("tsip", "is-a", "call") in together
    assert heard.annotations.suggest_links().empty


def test_loud_and_frequency_mean_what_they_do_in_search(tmp_path):
    """Ranges of 60 dB put a threshold by deviations past full scale. Rumble sets a centroid."""
    rumble = lfilter([1], [1, -0.995], noise(40, 0.003))
    rumble[: 20 * RATE] *= 0.001
    rumble[30 * RATE : 35 * RATE] += sweep(5, 4000, 4100, level=0.02)
    project = sl.Project(tmp_path / "p.slang")
    project.add(rumble + noise(40, 1e-5, seed=1), sample_rate=RATE, name="x")
    project.learn("general", size=16)
    whistle = table("x", 30, 35)
    assert project.annotations.features(whistle).frequency[0] == pytest.approx(4050, rel=0.05)
    assert list(project.annotations.notable(whistle).label) == ["loud"]
    project.annotations.add(whistle.assign(label="whistle"))
    assert len(sl.find.where(project, label="whistle", loud=True, frequency=(3800, 4300))) == 1
