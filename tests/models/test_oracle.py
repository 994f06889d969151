"""`sl.Oracle` and its figures, on sound."""

import numpy as np
import pandas as pd
import pytest
import soxr
from sounds import RATE, melody, noise, write

import slang_lab as sl
from slang_lab._base.errors import AudioError, InputError, NotLearnedError
from slang_lab.audio import Sound

A, B, C = (melody(4, seed=seed) for seed in (11, 12, 13))
SONG = Sound(np.concatenate([A, B, 0.5 * A, C, B]) + noise(20, 0.001, seed=5), RATE)


@pytest.fixture(scope="module", params=["segments", "frames"])
def oracle(request):
    return sl.Oracle(on=request.param).fit(SONG)


def test_the_form_of_a_song_is_found(oracle):
    found = oracle.repeats()
    assert found.label.tolist()[:4] == ["R1", "R1", "R2", "R2"]
    assert (found.score[4:] < found.score[3] / 4).all()  # Random notes can be alike by chance.
    pairs = sorted(found[["start", "end"]][:4].to_numpy().reshape(2, 4).tolist())
    np.testing.assert_allclose(pairs, [[0, 4, 8, 12], [4, 8, 16, 20]], atol=0.3)
    assert oracle.repeats(shortest=5).empty
    assert oracle.threshold == oracle.rates.idxmax()


def test_states_tile_the_sound_and_a_repeat_has_a_high_information_rate(oracle):
    states = oracle.states
    np.testing.assert_array_equal(states.start[1:], states.end[:-1])
    linked = states[states.link >= 0]
    assert linked.label.tolist() == states.label[linked.link].tolist()
    again, new = (states.score[states.start.between(*each)].mean() for each in ((16, 20), (12, 16)))
    assert again > new + 1


@pytest.mark.parametrize("rate", [RATE, 44_100])
def test_a_query_is_found_at_any_level_and_rate(oracle, rate):
    query = Sound(soxr.resample(0.1 * A[RATE : 3 * RATE], RATE, rate), rate)
    hits = oracle.find(query, 3)
    np.testing.assert_allclose(sorted(hits.start[:2]), [1, 9], atol=0.1)
    np.testing.assert_allclose(sorted(hits.end[:2]), [3, 11], atol=0.1)
    assert hits.score[1] > 2 * hits.score[2]


def test_a_slower_query_is_found(oracle):
    slow = np.concatenate([C[at : at + 3000] for at in range(0, len(C) - 3000, 2400)])
    hit = oracle.find(Sound(slow, RATE), 1).iloc[0]
    np.testing.assert_allclose([hit.start, hit.end], [12, 16], atol=0.25)


def test_a_query_is_rebuilt_from_its_pieces(oracle):
    query = Sound(np.concatenate([0.2 * C[RATE : 3 * RATE], A[: 2 * RATE], C[:RATE]]), RATE)
    pieces = oracle.pieces(query)
    np.testing.assert_allclose(pieces["at"], [0, 2, 4], atol=0.25)
    np.testing.assert_allclose((pieces.start - pieces["at"] + 1) % 8, [6, 7, 1], atol=0.05)
    assert pieces.score.min() > 0.5
    assert oracle.pieces(Sound(melody(4, seed=99), RATE)).score.median() < pieces.score.min()
    rebuilt = oracle.rebuild(query)
    assert (rebuilt.sample_rate, rebuilt.length) == (RATE, query.length)
    made, asked = (sl.features.extract(each).to_numpy().ravel() for each in (rebuilt, query))
    assert np.corrcoef(made, asked)[0, 1] > 0.9
    assert rebuilt.samples[:RATE].std() == pytest.approx(query.samples[:RATE].std(), rel=0.1)


def test_a_sound_rebuilt_from_itself_is_itself():
    sound = Sound(A, RATE)
    np.testing.assert_allclose(sl.Oracle().fit(sound).rebuild(sound).samples, A, atol=2e-3)


def test_listening_on_gives_the_same_oracle(learned):
    def fresh():
        return sl.Oracle(threshold=0.4, radius=0.3)

    oracle = fresh().fit(learned, within="a.wav")
    before = oracle.states
    for name in learned.recordings.recording[1:]:
        oracle.add(learned, within=name)
    pd.testing.assert_frame_equal(oracle.states, fresh().fit(learned).states)
    assert oracle.states.link[: len(before)].tolist() == before.link.tolist()


def test_spans_keep_their_recordings_times_and_files_their_paths(learned, tmp_path):
    within = sl.spans.table(["b.wav", "a.wav"], [5, 12], [11, 99])
    copy = write(
        tmp_path / "copy.flac",
        soxr.resample(learned.sound("a.wav", 14, 18).samples, RATE, 32_000),
        32_000,
    )
    oracle = sl.Oracle().fit(learned, within=within).add(copy)
    first = oracle.repeats().head(2)
    assert first[["recording", "path"]].to_numpy().tolist() == [
        ["a.wav", ""],
        ["copy.flac", str(copy)],
    ]
    np.testing.assert_allclose(first[["start", "end"]], [[14, 18], [0, 4]], atol=0.3)
    hit = oracle.find(learned.sound("b.wav", 7, 9), 1).iloc[0]
    assert (hit.recording, hit.start) == ("b.wav", pytest.approx(7, abs=0.1))
    assert oracle.rebuild(copy).duration == pytest.approx(4)


@pytest.mark.parametrize("on", ["segments", "frames"])
def test_noise_a_hum_and_a_click_have_no_repeats(on):
    hum = np.sin(np.arange(10 * RATE) * 0.1, dtype=np.float32) + noise(10)
    for samples in noise(10), hum, np.r_[noise(0.01), np.zeros(5 * RATE)], noise(0.01):
        oracle = sl.Oracle(on=on).fit(Sound.of(samples, RATE))
        assert oracle.repeats().empty
        assert oracle.rebuild(Sound(A[:RATE], RATE)).length == RATE
        assert sl.plot.arcs(oracle).data
        assert sl.plot.similarity(oracle).data
    assert oracle.find(Sound(A, RATE)).empty


def test_the_ringtone_of_the_demo_is_found_wherever_it_recurs(day, truth):
    rings = truth[truth.label == "ringtone"]
    around = rings.assign(start=(rings.start - 3).clip(0), end=rings.end + 3)
    oracle = sl.Oracle().fit(day, within=around[~(rings.start.diff().between(0, 9))])
    count = len(oracle.memory.bounds) - 1
    query = day.sound(*rings.iloc[0][["recording", "start", "end"]])
    pairs = oracle.find(query, count).merge(rings, on="recording")
    assert ((pairs.start_x - pairs.start_y).abs() < 0.15).sum() >= count - 1
    pairs = oracle.repeats()[1::2].merge(rings, on="recording")
    shared = np.minimum(pairs.end_x, pairs.end_y) - np.maximum(pairs.start_x, pairs.start_y)
    assert pairs.start_y[shared > 1].nunique() >= count - 2


def test_a_band_repeats_itself_after_whole_bars(real_data):
    onsets = pd.read_csv(real_data / "music/drum-onsets.csv").query("label in ('KD', 'SD')")
    for name in "Hendrix", "Reggae", "Rock":
        file = f"MusicDelta_{name}_MIX.flac"
        earlier, later = sl.Oracle().fit(real_data / "music" / file).repeats().head(2).itertuples()
        hits = onsets.start[onsets.recording == file].to_numpy()
        moved = hits[(later.start < hits) & (hits < later.end)] - later.start + earlier.start
        assert len(moved) >= 2
        assert np.abs(moved[:, None] - hits).min(axis=1).max() < 0.05


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sl.Oracle(on="frame"), InputError, "'frames'"),
        (lambda: sl.Oracle(threshold=0), InputError, "above 0"),
        (lambda: sl.Oracle(on="frames", radius=1), InputError, "size of segments"),
        (lambda: sl.Oracle(preset="jazz").fit(SONG), InputError, "no preset 'jazz'"),
        (lambda: sl.Oracle(preset="bats").fit(SONG), InputError, "outside the band"),
        (lambda: sl.Oracle().repeats(), NotLearnedError, "Run `fit`"),
        (lambda: sl.Oracle().fit(A), InputError, "needs its rate"),
        (lambda: sl.Oracle().fit("absent.wav"), AudioError, "missing"),
        (lambda: sl.Oracle().fit("."), InputError, "is a folder"),
        (lambda: sl.Oracle().fit(SONG, within="a.wav"), InputError, "single sound"),
        (lambda: sl.Oracle().fit(Sound(0 * A, RATE)), InputError, "silent"),
        (lambda: sl.Oracle().fit(Sound(np.zeros(10**7), 1000)), InputError, "holds up to 60"),
        (lambda: sl.Oracle(threshold=1).fit(SONG).rates, InputError, "was given"),
        (lambda: sl.plot.arcs(SONG), InputError, "must be an oracle"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_bad_query_is_refused(oracle):
    for query, message in (
        (Sound(0 * A, RATE), "silent"),
        (Sound(noise(130), RATE), "lasts up to"),
        (("a.wav", 0, 1), "project.sound"),
    ):
        with pytest.raises(InputError, match=message):
            oracle.find(query)


@pytest.mark.browser
def test_the_figures_draw_the_repeats_in_a_browser(chromium_page, tmp_path):
    oracle = sl.Oracle().fit(write(tmp_path / "a&amp;b.wav", SONG.samples))
    page = chromium_page
    page.set_content(
        sl.plot.arcs(oracle).to_html(full_html=False, div_id="arcs")
        + sl.plot.similarity(oracle).to_html(full_html=False, include_plotlyjs=False, div_id="all")
    )
    page.wait_for_selector("#all image")
    bands = page.locator("#arcs .subplot.xy .js-fill")
    repeats = oracle.repeats().label.nunique()
    assert bands.count() == repeats >= 2
    box = bands.first.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.12, box["y"] + box["height"] * 0.9)
    assert "a&amp;b.wav" in page.wait_for_selector("#arcs .hovertext").text_content()
    assert page.locator("#all .js-line").count() == repeats
