from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sounds import RATE, noise, sweep

import slang_lab as sl
from slang_lab.algorithms.recurrence import recurring_sounds, reels
from slang_lab.algorithms.recurrence.occurrences import in_phrases
from slang_lab.algorithms.recurrence.template import Matches, Template
from slang_lab.find import _patterns
from slang_lab.metrics import event_f1
from slang_lab.spans.algebra import centred_in

PAUSE = np.zeros(RATE // 10)
SOUNDS = {
    "song": np.r_[
        sweep(0.2, 4000, 6000), PAUSE, sweep(0.3, 7000, 5000), PAUSE, sweep(0.2, 4500, 4500)
    ],
    "hoot": np.r_[sweep(0.25, 700, 1100), sweep(0.25, 1100, 800)],
}


@pytest.fixture(scope="module")
def duet(tmp_path_factory):
    """Two animals that often call at once, at many distances."""
    rng, rows = np.random.default_rng(0), []
    project = sl.Project(tmp_path_factory.mktemp("duet") / "p")
    for name in "ab":
        samples = noise(30, seed=len(rows))
        for (label, sound), interval in zip(SOUNDS.items(), (3.4, 2.7), strict=True):
            for start in np.arange(1, 28, interval):
                start += rng.uniform(0, 1)
                samples[round(start * RATE) :][: len(sound)] += sound * rng.uniform(0.1, 0.5)
                rows.append((name, start, start + len(sound) / RATE, label))
        project.add(samples, sample_rate=RATE, name=name)
    project.learn("general", size=16)
    return project, pd.DataFrame(rows, columns=["recording", "start", "end", "label"])


def named(found):
    return found.assign(label=np.where(found["low"] > 2000, "song", "hoot"))


def test_each_animal_is_one_whole_pattern_and_is_then_stored(duet, monkeypatch):
    project, truth = duet
    found = sl.find.patterns(project)
    assert found["label"].unique().tolist() == ["P1", "P2"]
    assert event_f1(truth, named(found), overlap=0.7) > 0.95
    assert found["likeness"].between(0.5, 1).all()
    song = named(found).query("label == 'song'").iloc[0]
    assert (song.low, song.high) == pytest.approx((4000, 7000), rel=0.15)
    monkeypatch.delattr(_patterns, "recurring_sounds")
    pd.testing.assert_frame_equal(sl.find.patterns(sl.Project(project.path)), found)


def test_a_sound_can_be_typed_in_and_detected(duet):
    project, truth = duet
    found = named(sl.find.patterns(project))
    for (text, alphabet, mass), rows in found.groupby(["pattern", "alphabet", "mass"]):
        typed = sl.find.where(project, text, alphabet=alphabet, mass=mass)
        assert centred_in(typed, rows).sum() >= 0.7 * max(len(typed), len(rows))
    assert event_f1(truth, sl.Detector.from_pattern(project, found).predict(project)) > 0.9


def test_a_sample_and_short_reels_find_every_occurrence_once(duet, monkeypatch):
    for name, frames in {"SAMPLE": 2200, "PASSAGE": 720, "REEL": 300}.items():
        monkeypatch.setattr(reels, f"{name}_FRAMES", frames)
    found = recurring_sounds(duet[0].snipper.staves, duet[0].corpus(), 5, 5)
    assert sorted(len(each.part) for each in found) == pytest.approx([16, 20], abs=1)


def test_noise_and_shuffled_snips_have_no_sounds(duet, tmp_path):
    rng, staves = np.random.default_rng(0), duet[0].snipper.staves
    shuffled = [replace(each, tiles=rng.permutation(each.tiles)) for each in duet[0].corpus()]
    assert recurring_sounds(staves, shuffled, 20, 5) == []
    project = sl.Project(tmp_path / "p")
    project.add(noise(30), sample_rate=RATE)
    project.learn("general", size=16)
    assert list(sl.find.patterns(project)) == list(sl.find.patterns(duet[0]))
    assert sl.find.patterns(project).empty


def test_brief_matches_that_touch_are_one_phrase_unless_they_never_end():
    first = np.r_[100, 120, 200, np.arange(300, 700, 20)]
    matches = Matches(first, first[:, None] + [0, 20], np.linspace(0.5, 0.9, len(first)), first)
    joined = in_phrases(Template(np.empty(0), 20, 1, 0, 32), matches)
    assert joined.frames.tolist() == [[100, 140], *matches.frames[2:].tolist()]


def test_bats_that_share_a_band_keep_their_own_calls(real_data, tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(real_data / "bats")
    project.learn("bats")
    truth, found = pd.read_csv(real_data / "bats" / "labels.csv"), sl.find.patterns(project)
    for species in "Noctilio leporinus", "Pteronotus mesoamericanus", "Lasiurus blossevillii":
        calls = truth[truth.label == species]
        shares = found.assign(own=centred_in(found, calls)).groupby("label")["own"].mean()
        assert shares.max() > 0.75
        assert shares.nlargest(2).min() < 0.15
