from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sounds import RATE, noise, sweep, write

import slang_lab as sl
from slang_lab.algorithms.nmf.factorization import decompose, factorise, refine, shapes
from slang_lab.audio import Sound

DRUMS = ["high", "low"]


def voice(label, rng):
    if label in ("whistle", "hum"):
        pitch = 3000 if label == "whistle" else 600
        return sweep(rng.uniform(0.5, 0.8), pitch, pitch, level=0.1)
    fade = np.exp(-np.arange(RATE // 8) / (0.02 * RATE))
    if label == "low":
        return 0.4 * fade * np.sin(2 * np.pi * 120 * np.arange(len(fade)) / RATE)
    return 0.03 * fade * np.diff(rng.normal(size=len(fade) + 3), 3)


def band(name, seed, seconds=12):
    """Two drums and two notes that often overlap: the mix, each label's track, and the spans."""
    rng, tracks, rows = np.random.default_rng(seed), {}, []
    for label, gap in {"high": 0.25, "low": 0.5, "hum": 1.5, "whistle": 2}.items():
        tracks[label] = np.zeros(seconds * RATE, np.float32)
        for start in np.arange(0.5, seconds - 1, gap):
            if rng.random() < 0.7:
                sound = voice(label, rng) * rng.uniform(0.6, 1)
                tracks[label][round(start * RATE) :][: len(sound)] += sound
                rows.append((name, start, start + (label not in DRUMS) * len(sound) / RATE, label))
    mix = Sound(sum(tracks.values()) + noise(seconds, seed=seed), RATE)
    return mix, tracks, pd.DataFrame(rows, columns=["recording", "start", "end", "label"])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, tables = tmp_path_factory.mktemp("band"), []
    for seed, name in enumerate(["a.wav", "b.wav"]):
        mix, _, truth = band(name, seed)
        write(folder / "audio" / name, mix.samples)
        tables.append(truth)
    project = sl.Project(folder / "band.slang")
    project.add(folder / "audio")
    project.learn("general", size=16, alphabets=["timbre"])
    project.annotations.add(pd.concat(tables))
    return project


@pytest.fixture(scope="module")
def mixture(project):
    return sl.Mixture().fit(project, complete=True)


@pytest.fixture(scope="module")
def unheard():
    return band("sound", 7)


def f1(truth, found):
    scores = {}
    for label, rows in truth.groupby("label"):
        collar = 0.05 if label in DRUMS else None
        scores[label] = sl.metrics.event_f1(rows, found[found["label"] == label], collar=collar)
    return scores


@pytest.mark.parametrize("beta", [0, 0.5, 1, 2])
def test_an_update_is_the_textbook_one_and_known_amounts_come_back(beta):
    rng = np.random.default_rng(0)
    templates = shapes(rng.random((3, 40)) ** 4 + 0.01)
    true, amounts = rng.uniform(0.2, 2, (2, 30, 3)).astype(np.float32)
    spectra, guess = true @ templates, amounts @ templates
    ratio = (spectra * guess ** (beta - 2)) @ templates.T / (guess ** (beta - 1) @ templates.T)
    expected = amounts * ratio
    refine(spectra, templates, amounts, float(beta), 1)
    np.testing.assert_allclose(amounts, expected, rtol=1e-4)
    np.testing.assert_allclose(decompose(spectra, templates, float(beta)), true, atol=0.1)


def test_templates_that_never_sound_alone_are_recovered():
    rng = np.random.default_rng(1)
    templates = shapes(rng.random((3, 40)) ** 6)
    allowed = 1 - np.eye(3)[rng.integers(3, size=300)]
    spectra = (allowed * rng.exponential(size=allowed.shape)) @ templates
    learned = factorise(spectra, allowed, 1.0, rng)
    assert np.abs(learned - templates).sum(axis=1).max() < 0.1


def test_overlapping_hits_and_notes_are_found_at_any_gain(mixture, unheard):
    mix, _, truth = unheard
    assert mixture.summary()["kind"].tolist() == ["hit", "held", "hit", "held"]
    for gain in (1, 0.01):
        found = mixture.predict(Sound(mix.samples * np.float32(gain), RATE))
        assert min(f1(truth, found).values()) > 0.9


def test_unmarked_events_are_not_learned_as_background(project, unheard):
    few = project.annotations.truth("a.wav").groupby("label").head(4)
    found = sl.Mixture(["high", "whistle"]).fit(project, few).predict(unheard[0])
    assert min(f1(unheard[2].query("label in ['high', 'whistle']"), found).values()) > 0.8


def test_a_file_of_each_note_alone_takes_chords_apart(tmp_path):
    def note(pitch):
        return sum(sweep(1, n * pitch, n * pitch, level=0.1 / n) for n in range(1, 7))

    pitches, project = {"C": 262, "E": 330, "G": 392, "A": 440}, sl.Project(tmp_path / "n.slang")
    for label, pitch in pitches.items():
        project.add(write(tmp_path / label / f"{label}.wav", note(pitch) + noise(1, 0.001)))
    project.learn("general", size=16, alphabets=["timbre"])
    project.annotations.read_folders()
    mixture = sl.Mixture().fit(project)
    for chord in ("CEG", "AC", "E"):
        sound = Sound(sum(note(pitches[each]) for each in chord) + noise(1, 0.001), RATE)
        assert sorted(mixture.predict(sound)["label"]) == sorted(chord)


def test_sources_are_their_tracks_and_add_up_to_the_mix(mixture, unheard):
    mix, tracks, _ = unheard
    parts = mixture.separate(mix)
    np.testing.assert_allclose(sum(each.samples for each in parts.values()), mix, atol=1e-5)
    for label, track in tracks.items():
        assert np.var(parts[label].samples - track) < 0.35 * np.var(track), label


def test_activations_follow_each_track(mixture, unheard):
    mix, tracks, _ = unheard
    activations = mixture.activations(mix)
    middles = (activations.index.to_numpy() * RATE).astype(int)
    for label, track in tracks.items():
        loudness = [track[at - 256 : at + 256].std() for at in middles]
        assert np.corrcoef(activations[label], loudness)[0, 1] > 0.85, label
    assert abs(mixture.templates["whistle"].idxmax() - 3000) < 100


@pytest.mark.parametrize("size", [190, 4097, 10**6])
def test_a_stream_gives_the_events_of_a_file_in_time(mixture, unheard, size):
    samples, stream, parts = unheard[0].samples[: round(6.8 * RATE)], mixture.stream(RATE), []
    for at in range(0, len(samples), size):
        parts.append(stream.push(samples[at : at + size]))
        assert (at / RATE - parts[-1]["end"] <= stream.delay).all()
    streamed = pd.concat([*filter(len, [*parts, stream.close()])])
    expected = mixture.predict(Sound(samples, RATE))
    assert set(expected["label"]) == set(mixture.labels)
    streamed = streamed.sort_values(["start", "end", "label"], ignore_index=True)
    pd.testing.assert_frame_equal(streamed, expected, check_exact=True)


def test_silence_and_scraps_hold_nothing(mixture):
    for length in (1, RATE):
        silence = Sound(np.zeros(length, np.float32), RATE)
        assert mixture.predict(silence).empty
        assert not mixture.activations(silence).to_numpy().any()
        assert not mixture.separate(silence)["hum"].samples.any()
    assert mixture.stream(RATE).close().empty


def test_a_saved_mixture_predicts_the_same(mixture, project, tmp_path):
    mixture.save(tmp_path / "band.slangmodel")
    loaded = sl.Mixture.load(tmp_path / "band.slangmodel")
    pd.testing.assert_frame_equal(loaded.predict(project), mixture.predict(project))
    assert loaded.predict(project, threshold=1).empty


def test_a_mixture_of_the_first_format_still_works(unheard):
    stored = sl.Mixture.load(Path(__file__).parent / "stored" / "format-1.slangmodel")
    assert min(f1(unheard[2], stored.predict(unheard[0])).values()) > 0.9


def test_a_live_pipeline_takes_a_mixture(mixture, unheard):
    heard = sl.live.Pipeline(None, mixture).run(sl.live.arrays([unheard[0].samples], RATE))
    assert min(f1(unheard[2], heard.assign(recording="sound")).values()) > 0.9


def test_cross_validation_scores_hits_by_their_onsets(project):
    scores = sl.Mixture(DRUMS).cross_validate(project, complete=True).scores
    assert scores["f1"].min() > 0.9
    with pytest.raises(sl.SlangError, match="scored differently"):
        sl.Mixture().cross_validate(project, complete=True)


def test_misuse_is_named(mixture, project):
    hours = Sound(np.broadcast_to(np.float32(0), 3600 * RATE), RATE)
    for call, cause in [
        (lambda: sl.Mixture(beta=3), "beta must be"),
        (lambda: sl.Mixture(project), r"Mixture\(\).fit"),
        (lambda: sl.Mixture().activations("a.wav"), "not learned"),
        (lambda: mixture.activations(np.zeros(9)), "needs its rate"),
        (lambda: mixture.separate(hours), "Take a stretch"),
    ]:
        with pytest.raises(sl.SlangError, match=cause):
            call()


def test_real_drums_are_found_with_the_other_tracks_templates(real_data, tmp_path):
    project = sl.Project(tmp_path / "music.slang")
    project.add(real_data / "music")
    project.learn(size=16, alphabets=["timbre"])
    project.annotations.read(real_data / "music" / "drum-onsets.csv", complete=True)
    assert sl.Mixture(["KD", "SD", "HH"]).cross_validate(project).scores["f1"]["(all)"] > 0.72
