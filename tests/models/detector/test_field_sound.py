"""Box a sound in a chorus, find the rest, review and detect, and then do it all again."""

import shutil
import warnings

import numpy as np
import pandas as pd
import pytest
from events import RATE, event, heard, project_of, scene
from sklearn.metrics import average_precision_score
from sounds import noise, sweep, write

import slang_lab as sl
from slang_lab.metrics import event_f1, match_events
from slang_lab.spans.algebra import meeting, middles


def is_true(clips, truth):
    return np.isin(
        np.arange(len(clips)), match_events(truth, clips.assign(label=truth["label"].iloc[0]))[:, 1]
    )


def judged(review, truth, pages):
    for _ in range(pages):
        clips = review.propose(12)
        review.accept(clips[is_true(clips, truth)])
        review.reject(clips[~is_true(clips, truth)])


@pytest.fixture
def songs(chorus):
    return chorus[1].query("label == 'warbler'")


@pytest.fixture
def project(chorus, tmp_path):
    return sl.Project(shutil.copytree(chorus[0].path, tmp_path / "copy"))


def test_one_box_finds_the_rest_and_more_boxes_do_no_worse(project, songs):
    found = []
    for count in (1, 2, 5):
        hits = sl.find.similar(project, songs.iloc[::9][:count], len(songs) - count)
        found.append(is_true(hits, songs).sum() + count)
    assert found[0] >= 0.8 * len(songs)
    assert min(found[1:]) >= found[0] - 2
    assert hits["low"][0] == songs.iloc[::9][:5]["low"].median()


def test_a_box_means_its_band(project, chorus):
    """Two birds sing at once, and the band alone says which is meant."""
    songs, others = (chorus[1].query(f"label == '{name}'") for name in ("warbler", "thrush"))
    song, other = match_events(songs.assign(label=""), others.assign(label=""), overlap=0.4)[0]
    for box, truth in ((songs.iloc[song], songs), (others.iloc[other], others)):
        query = songs.iloc[[song]].assign(low=box["low"], high=box["high"])
        assert is_true(sl.find.similar(project, query, 10), truth).sum() >= 8


def test_a_search_says_when_nothing_stands_out(project, songs):
    stranger = noise(2, 0.003)
    for at, pitch in enumerate([2000, 7000, 3000, 5500]):
        stranger[12_000 + 4000 * at :][:3600] += sweep(0.15, pitch, 9000 - pitch)
    with pytest.warns(sl.SlangWarning, match="stands out from chance"):
        sl.find.similar(project, sl.audio.Sound(stranger, 24_000))
    with warnings.catch_warnings(action="error"):
        sl.find.similar(project, songs.iloc[0])


def test_review_then_detect_then_undo_and_reopen(project, songs, tmp_path):
    project.annotations.add(songs.iloc[::20])
    before = event_f1(songs, sl.Detector().fit(project).predict(project))
    review = sl.Detector().review(project)
    lengths = review.propose(40).eval("end - start") / songs.eval("end - start").median()
    assert lengths.between(0.5, 1.5).all()
    judged(review, songs, 2)
    detector = sl.Detector().fit(sl.Project(project.path))
    found = detector.predict(project, threshold=0)
    assert event_f1(songs, found.query("score >= 0.5")) >= max(before - 0.02, 0.9)
    assert found["low"].between(3000, 4000).all()
    shown = review.likeliest(3)
    scores = found["score"].to_numpy()[match_events(shown, found, overlap=0.9)[:, 1]]
    assert sorted(scores) == pytest.approx(sorted(shown["score"]), abs=0.01)
    from_files = detector.predict([each.path for each in project.all_recordings()][:1])
    name = project.all_recordings()[0].name
    assert list(from_files["score"]) == list(
        found.loc[found["recording"].str.endswith(name) & (found["score"] >= 0.5), "score"]
    )
    while len(project.annotations.table()) > 3 or len(project.annotations.rejections()):
        project.annotations.undo()
    assert event_f1(songs, sl.Detector().fit(project).predict(project)) == before


def test_a_wrong_click_and_badly_cut_clips_do_not_erase_a_class(tmp_path):
    project, truth = project_of(tmp_path, [(60, ("rise", "buzz"))])
    truth, (samples, unheard) = truth.query("label == 'rise'"), scene(30, ("rise", "buzz"), 5)
    project.annotations.add(truth[:3])
    runs = truth[3:7].assign(start=truth["start"] - 2, end=truth["end"] + 2)
    fragments = truth[7:10].assign(end=truth["start"] + 0.1)
    project.annotations.reject(pd.concat([runs, fragments, truth[10:11]]))
    found = sl.Detector().fit(project).predict(heard(samples))
    assert event_f1(unheard.query("label == 'rise'"), found) > 0.9


@pytest.mark.parametrize("seconds", [0.5, 12])
def test_a_sound_may_fill_most_of_the_unlabelled_time(tmp_path, seconds):
    rng, starts = np.random.default_rng(0), np.arange(2, 85, 1.4 * seconds)
    samples = noise(100, 0.01, RATE)
    for start in starts:
        samples[round(start * RATE) :][: round(seconds * RATE)] += event("warble", rng, seconds)
    project, truth = (
        sl.Project(tmp_path / "p"),
        sl.spans.table("a.wav", starts, starts + seconds, "trill"),
    )
    project.add(write(tmp_path / "a.wav", samples, RATE))
    project.learn("general", size=32)
    assert event_f1(truth, sl.Detector().fit(project, truth[:3]).predict(project)) > 0.9


def test_a_label_is_learned_from_its_own_channel(tmp_path):
    (left, _), (right, truth) = (scene(30, [kind], 3, "a.wav") for kind in ("rise", "warble"))
    project = sl.Project(tmp_path / "p")
    project.add(write(tmp_path / "a.wav", np.c_[left, right], RATE))
    project.learn("general", size=16)
    project.annotations.add(truth[:4].assign(channel=1))
    detector = sl.Detector().fit(project)
    assert event_f1(truth, detector.predict(tmp_path / "a.wav", channel=1)) == 1
    assert detector.predict(tmp_path / "a.wav", channel=0).empty
    assert set(sl.Detector().review(project).propose(3)["channel"]) == {1}


def test_stored_snips_are_enough_without_the_audio(tmp_path):
    project, truth = project_of(tmp_path, [(30, ("rise",))])
    shutil.rmtree(tmp_path / "audio")
    assert event_f1(truth, sl.Detector().fit(project, truth[:3]).predict(project)) == 1


def test_five_boxes_of_a_real_warbler(real_data, tmp_path):
    project, truth = sl.Project(tmp_path / "p"), pd.read_csv(real_data / "chorus" / "labels.csv")
    project.add(sorted((real_data / "chorus").glob("*.flac")))
    project.learn()
    assert event_f1(truth, sl.Detector().fit(project, truth[3::10]).predict(project)) > 0.8


def test_tags_tell_which_birds_are_in_a_clip_whatever_else_sings(project, chorus, tmp_path):
    starts = np.arange(0, 45, 3.0)
    clips = pd.concat(sl.spans.table(name, starts, starts + 3) for name in project.durations.index)
    clips, tags = clips.reset_index(drop=True), {}
    for label in ("warbler", "tit"):
        songs = chorus[1].query("label == @label")
        tags[label] = clips.index.isin(meeting(clips, middles(songs))[0])
    known = clips["recording"].str.startswith(("wood", "stream", "meadow")).to_numpy()
    truth = pd.concat(clips[known & has].assign(label=label) for label, has in tags.items())
    truth = pd.concat([truth, clips[known & ~np.any([*tags.values()], 0)].assign(label="neither")])
    classifier = sl.Classifier().fit(project, truth, complete=True)
    assert classifier.model.vectors.shapes
    classifier.save(tmp_path / "c")
    found = sl.Classifier.load(tmp_path / "c").predict(project, clips[~known], all_labels=True)
    pd.testing.assert_frame_equal(
        found, classifier.predict(project, clips[~known], all_labels=True)
    )
    scores = found.query("label == 'warbler'")["score"]
    assert average_precision_score(tags["warbler"][~known], scores) > 0.8


def pulses(path, rng):
    """Alike thuds at each recording's own pace. One in six comes early."""
    pace, is_early = rng.uniform(0.4, 0.6), np.arange(36) % 6 == 5
    starts = 0.5 + pace * (np.arange(36) - 0.35 * is_early + rng.normal(0, 0.01, 36))
    samples = noise(starts[-1] + 1, 0.003, RATE, rng.integers(99))
    for start in starts:
        samples[round(start * RATE) :][: round(0.1 * RATE)] += sweep(0.1, 900, 600, RATE, 0.1)
    write(path, samples, RATE)
    return sl.spans.table(path.name, starts[is_early], starts[is_early] + 0.1, "early")


def test_a_pulse_that_differs_only_by_coming_early_is_found_in_files_and_streams(tmp_path):
    rng, project = np.random.default_rng(0), sl.Project(tmp_path / "p")
    known = pd.concat([pulses(tmp_path / "card" / f"{at}.wav", rng) for at in range(6)])
    truth = pulses(tmp_path / "new.wav", rng)
    project.add(tmp_path / "card")
    project.learn("general", size=16)
    sl.Detector().fit(project, known, complete=True).save(tmp_path / "early.slangmodel")
    detector = sl.Detector.load(tmp_path / "early.slangmodel")
    assert detector.model.finders.networks[0].rhythm
    found = detector.predict(tmp_path / "new.wav")
    assert event_f1(truth, found) > 0.9
    stream, samples = (
        detector.stream(RATE),
        sl.audio.open_audio(tmp_path / "new.wav").sound().samples,
    )
    events = pd.concat([*map(stream.push, np.array_split(samples, 53)), stream.close()])
    assert events[["start", "score"]].values.tolist() == found[["start", "score"]].values.tolist()
