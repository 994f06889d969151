"""Finding speech, and enhancing it."""

import itertools

import numpy as np
import pandas as pd
import pytest
import soxr
from sounds import RATE, melody, noise, write
from talk import TALK, covered, talk

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.algorithms.speech import periodicity
from slang_lab.algorithms.speech.activity import VOICING
from slang_lab.audio import Sound
from slang_lab.datasets.synthesis import events, music, signals


def found_in(tmp_path, samples, rate=RATE):
    project = sl.Project(tmp_path / "p.slang")
    project.add(samples, sample_rate=rate)
    return sl.find.speech(project)


def machine(seconds):
    """A hum with many harmonics at the pitch of a voice, and louder than the talk."""
    return 0.1 * signals.at_level(signals.tone(signals.curve((130, 130), seconds), [1] * 10))


@pytest.mark.parametrize(("rate", "gain"), [(8_000, 1), (44_100, 1e-4), (96_000, 30)])
def test_talk_is_found_at_any_rate_and_gain(tmp_path, rate, gain):
    found = found_in(tmp_path, gain * soxr.resample(talk(20, 8), RATE, rate), rate)
    assert found[["start", "end"]].to_numpy() == pytest.approx(np.array([[8, 8 + TALK]]), abs=0.4)
    assert found["label"].tolist() == ["speech"]
    assert 0.5 < found["score"][0] < 1


def test_a_steady_machine_is_no_voice_and_hides_none(tmp_path):
    found = found_in(tmp_path, talk(20, 8) + machine(20))
    assert found[["start", "end"]].to_numpy() == pytest.approx(np.array([[8, 8 + TALK]]), abs=0.5)


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(5 * RATE),
        np.ones(1),
        np.ones(100),
        noise(20),
        np.r_[np.zeros(3 * RATE), noise(3, 0.3), np.zeros(3 * RATE)],
        melody(10),
    ],
    ids=["silence", "one sample", "a blip", "noise", "a burst", "whistles"],
)
def test_other_sound_is_not_speech(tmp_path, samples):
    found = found_in(tmp_path, samples)
    assert found.empty
    assert tuple(found) == sl.spans.COLUMNS


@pytest.mark.parametrize("make", [events.alarm, music.tune])
def test_notes_are_not_speech(tmp_path, make):
    samples = np.pad(0.1 * signals.at_level(make(np.random.default_rng(0))[0]), 3 * RATE)
    assert found_in(tmp_path, samples + noise(len(samples) / RATE)).empty


def test_a_revving_engine_is_no_voice_but_is_still_withheld(tmp_path):
    revs = np.random.default_rng(0).uniform(90, 130, 20)
    engine = 0.02 * signals.tone(signals.curve(tuple(revs), 20), [1] * 8) + noise(20)
    assert (periodicity.voicing(engine, RATE).clarity > periodicity.CLEARLY_VOICED).mean() > 0.1
    assert found_in(tmp_path, engine).empty
    assert sl.privacy.withholds(Sound(engine, RATE), 10, 10)


def test_a_clip_that_is_all_talk_is_found_to_its_end(tmp_path):
    clip = talk(6, 1)[RATE : 2 * RATE + 7]
    assert found_in(tmp_path, clip)[["start", "end"]].to_numpy().tolist() == [[0, len(clip) / RATE]]


def test_pieces_leave_no_seam():
    samples = talk(70, 58)
    whole = periodicity.voicing(samples, RATE)
    rows = VOICING.of(Sound(samples, RATE))
    np.testing.assert_allclose(rows[:, 0], periodicity.suspicion(whole, samples, RATE), atol=0.01)


def test_the_pitch_of_a_glide_is_followed():
    pitch = signals.curve((110, 220), 1)
    track = noise(5)
    signals.add(track, 2, 0.02 * signals.tone(pitch, [1] * 8))
    found = periodicity.voicing(track, RATE).pitch[105:145]
    np.testing.assert_allclose(found, pitch[RATE // 100 :: RATE // 50][5:45], rtol=0.03)


def test_tracks_match_brute_force():
    correlation = np.random.default_rng(0).normal(size=(9, 12)).astype(np.float32)
    half, glide = periodicity.TRACK_FRAMES // 2, periodicity.GLIDE_STEPS

    def best(frames, pitch):
        steps = np.array(list(itertools.product(range(-glide, glide + 1), repeat=half)))
        paths = pitch + steps.cumsum(axis=1)
        paths = paths[((paths >= 0) & (paths < 12)).all(axis=1)]
        return correlation[frames, paths].sum(axis=1).max()

    expected = [
        best([3, 2, 1], pitch) + correlation[4, pitch] + best([5, 6, 7], pitch)
        for pitch in range(12)
    ]
    np.testing.assert_allclose(7 * periodicity._tracks(correlation)[4], expected, atol=1e-5)


def test_speech_is_found_again_without_the_audio(tmp_path):
    path = write(tmp_path / "a.wav", talk(12, 4))
    project = sl.Project(tmp_path / "p.slang")
    project.add(path)
    first = sl.find.speech(project)
    path.unlink()
    assert len(first) == 1
    pd.testing.assert_frame_equal(sl.find.speech(project), first)


def test_real_meetings(real_data, tmp_path):
    project = sl.Project(tmp_path / "p.slang")
    project.add(real_data / "meetings")
    assert covered(pd.read_csv(real_data / "meetings/labels.csv"), sl.find.speech(project)) > 0.95


def test_real_bands_are_seldom_speech(real_data, tmp_path):
    project = sl.Project(tmp_path / "p.slang")
    project.add(real_data / "music")
    found = sl.find.speech(project)
    assert (found["end"] - found["start"]).sum() < 0.2 * project.recordings["duration"].sum()


@pytest.mark.parametrize("name", ["speech", "music", "speakers", "scenes", "repeats"])
def test_a_finder_asks_for_a_project(name):
    with pytest.raises(InputError, match="takes a Project"):
        getattr(sl.find, name)("talk.wav")


@pytest.mark.parametrize("rate", [8_000, 22_050])
def test_enhancing_lowers_noise_and_hum_and_keeps_the_voice(rate):
    clean = talk(33.01, 27, hiss=0)
    clean, noisy = (
        soxr.resample(each, RATE, rate)
        for each in (clean, clean + noise(33.01, 0.03) + machine(33.01))
    )
    enhanced = sl.enhance(Sound(noisy, rate))
    assert (enhanced.sample_rate, enhanced.length) == (rate, len(noisy))
    inside = slice(27 * rate, round((27 + TALK) * rate))
    before, after = (np.std((each - clean)[inside]) for each in (noisy, enhanced.samples))
    assert after < min(before / 3, clean[inside].std() * 0.7)


@pytest.mark.parametrize("rate", [8_000, 11_025, 48_000])
@pytest.mark.parametrize("length", [0, 1, 777])
def test_enhancing_silence_gives_silence(length, rate):
    assert sl.enhance(Sound(np.zeros(length, np.float32), rate)).samples.tolist() == [0] * length


def test_enhance_names_what_it_takes():
    with pytest.raises(InputError, match=r"project\.sound"):
        sl.enhance(np.zeros(9))
