from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soxr
from events import KINDS, RATE, event, heard, project_of, scene
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import signal
from sounds import noise, sweep, write

import slang_lab as sl
from slang_lab.metrics import event_f1

STORED = Path(__file__).parent / "stored" / "format-1.slangmodel"
FORMAT_1_FOUND = [
    [0.906667, 1.44, 0.993395],
    [3.296, 4.085333, 0.997319],
    [5.322667, 5.898667, 0.994106],
    [7.797333, 8.544, 0.997103],
]

ORDER = ["start", "end", "label"]
TIME = np.arange(round(0.6 * RATE)) / RATE
STRANGERS = {
    "buzz": event("buzz", np.random.default_rng(0), 0.6),
    "saw": 0.1 * (400 * TIME % 1 - 0.5),
    "wide sweep": sweep(0.6, 300, 6000, RATE, 0.05),
}


def streamed(detector, samples, edges, rate=RATE, **options):
    stream = detector.stream(rate, **options)
    parts = [*(stream.push(samples[a:b]) for a, b in pairwise(edges)), stream.close()]
    return pd.concat(parts).sort_values(ORDER, ignore_index=True)


def f1(detector, kinds=KINDS):
    samples, truth = scene(40, kinds, seed=9)
    truth = truth[truth["label"].isin(detector.labels)]
    return event_f1(truth, detector.predict(heard(samples)), overlap=0.5)


def test_events_are_found_with_tight_edges(detector):
    samples, truth = scene(30, seed=1)
    found = detector.predict(heard(samples))
    assert list(found["label"]) == list(truth["label"])
    np.testing.assert_allclose(found[["start", "end"]], truth[["start", "end"]], atol=0.08)
    assert (detector.summary()[["precision", "recall"]] > 0.8).all(axis=None)


@pytest.fixture(scope="module", params=["network", "templates", "both"])
def any_detector(request, detector, labelled):
    """Every rung of the ladder."""
    project, truth = labelled
    few = sl.Detector().fit(project, truth.head(6))
    assert (len(few.model.finders.templates), len(detector.model.finders.networks)) == (2, 1)
    if request.param == "both":
        finders = replace(
            detector.model.finders, templates=few.model.finders.templates[:1], order=np.r_[2, 0, 1]
        )
        few._model = replace(detector.model, labels=[*KINDS, "again"], finders=finders)
        few.thresholds = dict.fromkeys(few.labels, 0.5)
        few._summary = few._summary.reindex(few.labels).rename_axis("label")
    return detector if request.param == "network" else few


@settings(max_examples=8, phases=[Phase.generate])
@given(st.integers(0, 1000), st.sampled_from([0.01, 0.9, 4, 14]), st.integers(0, 200))
def test_a_stream_equals_predict_for_any_block_sizes(any_detector, seed, seconds, cuts):
    detector = any_detector
    samples = scene(14, seed=seed)[0][: round(seconds * RATE)]
    edges = np.sort(np.random.default_rng(seed).integers(0, len(samples), cuts))
    found = streamed(detector, samples, [0, *edges, len(samples)], threshold=0)
    whole = detector.predict(heard(samples), threshold=0)
    assert_frame_equal(found, whole.sort_values(ORDER, ignore_index=True), check_exact=True)


def test_short_recordings_get_together_what_each_gets_alone(any_detector, tmp_path):
    samples = scene(14, seed=3)[0]
    for at, clip in enumerate(np.split(samples, np.array([12, 13, 40, 55, 90]) * RATE // 10)):
        write(tmp_path / f"{at}.wav", clip)
    together = any_detector.predict(tmp_path, threshold=0)
    alone = [any_detector.predict(path, threshold=0) for path in sorted(tmp_path.iterdir())]
    assert together["recording"].nunique() > 2
    assert_frame_equal(together, pd.concat(filter(len, alone), ignore_index=True), check_exact=True)


def test_a_stream_reports_within_its_stated_delay(any_detector):
    detector = any_detector
    samples, truth = scene(20, seed=5)
    samples = np.concatenate([samples, scene(4, ())[0]])
    stream, late, loudest = detector.stream(RATE), [], 0
    for at in range(0, len(samples), 800):
        found = stream.push(samples[at : at + 800])
        ends = found.loc[found["label"].isin(KINDS), "end"]
        late += [(at + 800) / RATE - end for end in ends if end > 5]
        loudest = max(loudest, stream.meters["rise"])
    assert len(late) == (truth["end"] > 5).sum()
    assert max(late) <= stream.delay + 800 / RATE
    assert loudest > 0.9


def test_a_file_split_across_cores_equals_a_stream(detector, tmp_path):
    samples, truth = scene(400, seed=2)
    found = detector.predict(write(tmp_path / "long.wav", samples, RATE, subtype="FLOAT"))
    expected = streamed(detector, samples, [0, len(samples)], recording="long.wav")
    assert_frame_equal(found.drop(columns=["path", "fingerprint"]), expected, check_exact=True)
    assert len(found) == len(truth)


@pytest.mark.parametrize("change", ["quiet", "loud", "rate", "rumble", "gain step"])
def test_gain_rate_and_background_do_not_matter(detector, change):
    (samples, truth), rate = scene(30, seed=3), RATE
    if change == "rate":
        samples, rate = soxr.resample(samples, RATE, 44_100), 44_100
    elif change == "rumble":
        samples = samples + signal.lfilter([1], [1, -0.98], noise(30, 0.01, RATE, 77))
    elif change == "gain step":
        samples[round(14.8 * RATE) :] /= 4
    else:
        samples = samples * {"quiet": 0.01, "loud": 5}[change]
    assert event_f1(truth, detector.predict(sl.audio.Sound.of(samples, rate))) >= 0.95


@pytest.mark.parametrize("place", ["silence", "hiss", "rumble", "gain step"])
def test_it_is_quiet_without_events(detector, place):
    samples = noise(60, 0.02, RATE, 7)
    if place == "rumble":
        samples = signal.lfilter([1], [1, -0.98], samples)
    samples[30 * RATE :] *= {"silence": 0, "gain step": 8}.get(place, 1)
    found = detector.predict(sl.audio.Sound.of(samples, RATE))
    assert found.empty
    assert list(found)[:5] == list(sl.spans.COLUMNS)


def test_sounds_that_it_never_heard_are_not_reported(detector):
    samples = noise(25, 0.01, RATE)
    sounds = [*STRANGERS.values(), event("rise", np.random.default_rng(0), 0.6)]
    for at, sound in enumerate(sounds):
        samples[(7 + 3 * at) * RATE :][: len(sound)] += sound
    found = detector.predict(heard(samples))
    assert list(found["label"]) == ["rise"]
    assert found["start"][0] == pytest.approx(16, abs=0.1)


def test_a_background_that_jumps_by_40_decibels_is_no_event(detector):
    for seed in range(10):
        rumble = signal.lfilter([0.43], [1, -0.9], noise(10, 0.2, RATE, seed + 99))
        samples = np.r_[noise(10, 0.002, RATE, seed), rumble].astype(np.float32)
        assert detector.predict(heard(samples)).empty


def test_overlapping_events_are_both_found(detector):
    rng, samples = np.random.default_rng(0), noise(10, 0.01, RATE)
    samples[7 * RATE :][: round(0.8 * RATE)] += event("rise", rng, 0.8)
    samples[round(7.3 * RATE) :][: round(0.7 * RATE)] += event("warble", rng, 0.7)
    found = detector.predict(heard(samples))
    assert list(found["label"]) == ["rise", "warble"]
    np.testing.assert_allclose(found[["start", "end"]], [[7, 7.8], [7.3, 8]], atol=0.12)


def test_an_event_may_outlast_the_memory_of_the_background(tmp_path):
    def long_buzz(start, seconds, seed):
        samples = noise(60, 0.01, RATE, seed)
        samples[start * RATE :][: seconds * RATE] += event(
            "buzz", np.random.default_rng(seed), seconds
        )
        return samples

    project = sl.Project(tmp_path / "p")
    for seed, start in enumerate([10, 20, 30]):
        project.add(write(tmp_path / f"{seed}.wav", long_buzz(start, 20, seed), RATE))
    project.learn("general", size=16)
    spans = sl.spans.table(project.recordings["recording"], [10, 20, 30], [30, 40, 50], "buzz")
    found = sl.Detector().fit(project, spans, complete=True).predict(heard(long_buzz(8, 45, 9)))
    np.testing.assert_allclose(found[["start", "end"]], [[8, 53]], atol=0.5)


@pytest.mark.parametrize("kinds", [("rise",), ("rise", "warble", "buzz")])
def test_five_examples_are_enough_and_unlabelled_ones_do_not_count_against(tmp_path, kinds):
    project, truth = project_of(tmp_path, [(40, kinds)] * 4)
    project.annotations.add(truth.query("label == 'rise'").head(5))
    detector = sl.Detector().fit(project)
    assert f1(detector, kinds) >= 0.9
    assert detector.summary()["precision"].isna().all()


def test_tags_alone_give_events_with_edges(tmp_path):
    mixes = [("rise",), ("warble",), ("rise", "buzz"), ("buzz", "warble"), ("buzz",), KINDS] * 2
    project, truth = project_of(tmp_path, [(6, kinds) for kinds in mixes])
    tags = truth.query("label != 'buzz'").assign(start=0, end=6)
    assert f1(sl.Detector().fit(project, tags, complete=True), (*KINDS, "buzz")) >= 0.9


def test_only_true_labels_teach_and_rejections_count_against(tmp_path):
    project, truth = project_of(tmp_path, [(30, KINDS)] * 2)
    project.annotations.add(truth.assign(score=0.9))
    with pytest.raises(sl.SlangError, match="no labels"):
        sl.Detector().fit(project)
    project.annotations.accept(truth.query("label == 'rise'").head(4))
    project.annotations.reject(truth.query("label == 'warble'").head(4).assign(label="rise"))
    detector = sl.Detector().fit(project)
    assert detector.labels == ["rise"]
    assert event_f1(truth.query("label == 'rise'"), detector.predict(project)) >= 0.9


def test_each_label_has_its_own_threshold(detector):
    sound = heard(scene(10)[0])
    assert set(detector.predict(sound, threshold={"rise": 1})["label"]) == {"warble"}
    for wrong, message in (({"rice": 0.5}, "no label 'rice'"), (50, "from 0 to 1")):
        with pytest.raises(sl.SlangError, match=message):
            detector.predict(sound, threshold=wrong)


def test_a_saved_detector_is_the_same(any_detector, tmp_path):
    detector = any_detector
    detector.save(tmp_path / "d")
    loaded, sound = sl.Detector.load(tmp_path / "d"), heard(scene(10)[0])
    assert_frame_equal(loaded.predict(sound), detector.predict(sound), check_exact=True)
    assert_frame_equal(loaded.summary(), detector.summary())
    loaded.thresholds["rise"] = 0.75
    loaded.save(tmp_path / "d")
    assert sl.Detector.load(tmp_path / "d").thresholds["rise"] == 0.75


def test_a_detector_of_the_first_format_gives_what_it_gave(tmp_path):
    detector, sound = sl.Detector.load(STORED), heard(scene(10, seed=9)[0])
    assert f1(detector) == 1
    found = detector.predict(sound)
    np.testing.assert_allclose(found[["start", "end", "score"]], FORMAT_1_FOUND, rtol=1e-5)
    assert set(detector.why(found.iloc[0], sound).examples["label"]) == {found["label"][0]}
    detector.save(tmp_path / "again")
    assert_frame_equal(sl.Detector.load(tmp_path / "again").predict(sound), found)


def test_why_names_the_snips_that_decide(detector, labelled):
    sound = heard(scene(10, seed=4)[0])
    span = detector.predict(sound).iloc[2]
    why = detector.why(span, sound)
    assert set(why.examples["label"]) == {span["label"]}
    assert event_f1(labelled[1], why.examples, overlap=0.8) == 10 / (5 + len(labelled[1]))
    for strongest in (why.snips.iloc[0], why.patterns.iloc[0]):
        assert strongest["start"] < span["end"]
        assert strongest["end"] > span["start"]
    for reasons in why.snips, why.patterns:
        assert reasons["start"].min() >= span["start"] - 1e-6
        assert reasons["end"].max() <= span["end"] + 1e-6

    bands = dict(zip(detector.snipper.staves.names, detector.snipper.staves.bands, strict=True))
    low, high = bands[why.snips[why.snips["alphabet"].isin(bands)]["alphabet"].iloc[0]]
    assert (low < span["high"], high > span["low"]) == (True, True)


def test_a_pattern_detects_what_mining_found(learned, tmp_path):
    project = learned
    mined = sl.find.patterns(project, top=2, min_count=3, alphabet="timbre")
    sl.Detector.from_pattern(project, mined).save(tmp_path / "d")
    detector = sl.Detector.load(tmp_path / "d")
    found = detector.predict(project)
    assert event_f1(mined, found, overlap=0.9) > 0.9
    samples = project.sound("a.wav").samples
    live = streamed(
        detector, samples, range(0, len(samples) + 999, 999), rate=24_000, recording="a.wav"
    )
    assert_frame_equal(live, found.query("recording == 'a.wav'"))
    assert detector.why(found.iloc[0], project).patterns["pattern"][0] in set(mined["pattern"])


def test_a_label_on_silence_is_refused(tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(write(tmp_path / "a.wav", np.r_[np.zeros(3 * RATE), scene(5)[0]], RATE))
    project.learn("general", size=8)
    with pytest.raises(sl.SlangError, match="'owl' is silent"):
        sl.Detector().fit(project, sl.spans.table("a.wav", [1], [2], "owl"))


def test_mistakes_get_messages_that_name_them(detector, labelled):
    project, truth = labelled
    closed = detector.stream(RATE)
    closed.close()
    for mistake, message in [
        (lambda: sl.Detector().predict("x.wav"), "Run `fit`"),
        (lambda: sl.Detector("owl").fit(project, truth), "'owl'"),
        (lambda: sl.Detector().fit(project, truth.assign(recording="x.wav")), "x.wav"),
        (lambda: sl.Detector().fit(project, truth.assign(start=90, end=91)), "starts at 90 s, but"),
        (lambda: sl.Detector.from_pattern(project, "a1 * "), "gap"),
        (lambda: detector.why(truth.iloc[0]), "pass its project"),
        (lambda: detector.stream(0), "sample_rate"),
        (lambda: closed.push([0.0]), "closed"),
    ]:
        with pytest.raises(sl.SlangError, match=message):
            mistake()
