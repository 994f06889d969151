import io

import numpy as np
import pandas as pd
import pytest
import soxr
from sounds import RATE, melody, noise, write
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.algorithms.repeats.archive import Archive, check_size, indexed
from slang_lab.algorithms.repeats.index import Index
from slang_lab.algorithms.repeats.landmarks import FINGERPRINT, FRAME_SECONDS, LANDMARK, landmarks
from slang_lab.algorithms.repeats.matching import PITCH_TOLERANCE, Landmarks, support
from slang_lab.audio import Sound
from slang_lab.audio.measure import Measure, MeasuredPiece
from slang_lab.cli.application import app


def chime(seed, seconds=2.0, detune=0.0):
    """Struck notes with three partials each, the first at 0 s and the last near `seconds`."""
    rng, samples = np.random.default_rng(seed), np.zeros(round((seconds + 0.3) * RATE), "f4")
    time = np.arange(round(0.2 * RATE)) / RATE
    starts = np.arange(0, seconds, 0.15)
    for start in starts + rng.uniform(0, 0.06, len(starts)) * (starts > 0):
        pitches = rng.uniform([300, 1100, 2000], [1000, 1900, 3400]) * (1 + detune)
        note = np.sin(2 * np.pi * pitches[:, None] * time).sum(axis=0) * np.exp(-25 * time)
        samples[round(start * RATE) :][: len(time)] += 0.05 * note
    return samples


def scene(seconds, *planted, seed=0):
    """Noise with each (start, sound) in it."""
    samples = noise(seconds, 0.01, seed=seed)
    for start, sound in planted:
        samples[round(start * RATE) :][: len(sound)] += sound
    return samples


def archive(*sounds):
    each = (Sound(samples, RATE) for samples in sounds)
    return Archive(indexed((str(n), it.duration, FINGERPRINT.of(it)) for n, it in enumerate(each)))


def starts(found):
    """For each label, the recording and the nearest second of each occurrence."""
    groups = found.groupby("label", sort=False)
    return [list(zip(g["recording"], g["start"].round(), strict=True)) for _, g in groups]


def random_landmarks(rng, count, frames):
    rows = np.zeros(count, LANDMARK)
    rows["frame"] = np.sort(rng.integers(0, frames, count))
    rows["pitch"], rows["strength"] = rng.integers(100, 3000, count), rng.integers(10, 60, count)
    return rows


RING, JINGLE = chime(1), chime(2, 3)
RINGS = [("a.wav", 3), ("a.wav", 21), ("b.flac", 9), ("c.mp3", 14), ("d.ogg", 6)]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Two sounds at several levels, in four containers at four rates, among other notes."""
    folder = tmp_path_factory.mktemp("repeats")
    for seed, (name, rate, planted) in enumerate(
        [
            ("a.wav", 48_000, [(3.003, RING), (12, JINGLE), (21.01, 0.5 * RING)]),
            ("b.flac", 8_000, [(9.007, 2 * RING)]),
            ("c.mp3", 44_100, [(2.004, JINGLE), (14, RING)]),
            ("d.ogg", 22_050, [(6.012, RING), (15, chime(3))]),
        ]
    ):
        samples = scene(25, *planted, seed=seed) + 0.2 * melody(25, seed=seed + 10)
        write(folder / "card" / name, soxr.resample(samples, RATE, rate), rate)
    project = sl.Project(folder / "card.slang")
    project.add(folder / "card")
    return project


def test_repeats_are_grouped_across_rates_and_containers(project):
    found = sl.find.repeats(project)
    assert starts(found) == [RINGS, [("a.wav", 12), ("c.mp3", 2)]]
    assert found["label"].unique().tolist() == ["repeat 1", "repeat 2"]
    np.testing.assert_allclose(found["end"] - found["start"], [2] * 5 + [3] * 2, atol=0.35)
    assert found["score"].between(0.2, 1).all()


def test_a_query_is_a_clip_or_a_span(project, tmp_path):
    clip = write(tmp_path / "ring.wav", soxr.resample(RING, RATE, 32_000), 32_000)
    for query in (clip, ("a.wav", 2.9, 5.1), sl.find.repeats(project).iloc[2]):
        assert starts(sl.find.repeats(project, query)) == [RINGS]
    assert sl.find.repeats(project, Sound(chime(4), RATE)).empty


def test_a_silent_or_overlong_query_is_refused(project):
    with pytest.raises(InputError, match="up to 10 min"):
        sl.find.repeats(project, Sound(np.zeros(700 * 8000, "f4"), 8000))
    with pytest.raises(InputError, match="too few onsets"):
        sl.find.repeats(project, Sound(np.zeros(RATE, "f4"), RATE))


def test_the_command_prints_spans(project):
    def run(*more):
        return CliRunner().invoke(app, ["find", "repeats", "--project", str(project.path), *more])

    assert starts(pd.read_csv(io.StringIO(run().stdout)))[0] == RINGS
    asked = run("a.wav", "--start", "12", "--end", "15")
    assert starts(pd.read_csv(io.StringIO(asked.stdout))) == [[("a.wav", 12), ("c.mp3", 2)]]
    assert "there is none" in str(run("--start", "1").exception)


def test_fingerprints_are_stored_and_need_no_snips(tmp_path):
    path = write(tmp_path / "a.wav", scene(20, (2, RING), (15, RING)))
    project = sl.Project(tmp_path / "a.slang")
    assert list(sl.find.repeats(project).columns) == list(sl.spans.COLUMNS)
    project.add(path)
    found = sl.find.repeats(project)
    path.unlink()
    assert len(found) == 2
    pd.testing.assert_frame_equal(sl.find.repeats(project), found)


def test_the_index_is_stored_until_it_is_stale_or_damaged(tmp_path, monkeypatch):
    paths = [write(tmp_path / f"{n}.wav", scene(8, (2, RING), seed=n)) for n in range(3)]
    project, ring, built = sl.Project(tmp_path / "a.slang"), Sound(RING, RATE), []
    monkeypatch.setattr("slang_lab.find._repeats.indexed", lambda x: built.append(1) or indexed(x))

    def rings():
        return sl.find.repeats(project, ring)["recording"].tolist(), len(built)

    project.add(paths[0])
    assert rings() == rings() == (["0.wav"], 1)
    files = list((project.path / "measures").glob("*.npy"))
    largest = max(files, key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-4] + b"\xff" * 4)
    assert rings() == (["0.wav"], 2)
    project.add(paths[1:])
    paths[2].unlink()
    for _ in range(2):
        with pytest.warns(sl.SlangWarning, match="2.wav: the file is missing"):
            assert rings() == (["0.wav", "1.wav"], 3)
    assert len(list((project.path / "measures").glob("*.npy"))) == len(files)


@pytest.mark.parametrize("samples", [1, 300, 7000, 3 * RATE])
def test_short_and_silent_recordings_have_no_repeats(samples):
    assert archive(np.zeros(samples, "f4"), noise(3)[:samples]).repeats().empty


def test_hums_and_insects_are_not_repeats():
    time = np.arange(40 * RATE) / RATE
    hum = sum(np.sin(2 * np.pi * 100 * n * time) / n for n in range(1, 20))
    cricket = np.sin(2 * np.pi * 4400 * time) * (time % 0.4 < 0.1) * np.sin(np.pi * 30 * time) ** 2
    steady = (0.1 * (hum + cricket)).astype("f4")
    assert archive(scene(40, (0, steady)), scene(40, (0, steady), seed=1)).repeats().empty


def test_a_singer_who_is_a_little_off_does_not_repeat():
    assert archive(scene(20, (2, RING), (15, chime(1, detune=0.015)))).repeats().empty


@pytest.mark.parametrize("seconds", [1, 2])
def test_a_sound_cut_short_keeps_its_label_and_its_own_end(seconds):
    planted = [(2, JINGLE), (15, JINGLE), (23, JINGLE), (34, JINGLE[: seconds * RATE])]
    found = archive(scene(40, *planted)).repeats()
    assert starts(found) == [[("0", 2), ("0", 15), ("0", 23), ("0", 34)]]
    np.testing.assert_allclose(found["end"], [5, 18, 26, 34 + seconds], atol=0.25)


def test_sounds_that_begin_alike_are_told_apart():
    other = np.r_[JINGLE[:RATE], chime(5)]
    planted = [(2, JINGLE), (14, other), (23, JINGLE), (41, other)]
    found = archive(scene(50, *planted)).repeats()
    assert starts(found) == [[("0", 2), ("0", 23)], [("0", 14), ("0", 41)]]


def test_sounds_that_sometimes_follow_each_other_stay_apart():
    both = [(2, RING), (4.2, JINGLE), (22, RING), (24.2, JINGLE)]
    alone = [(35, RING), (44, JINGLE), (58, RING), (73, JINGLE)]
    found = archive(scene(80, *both, *alone)).repeats()
    label = dict(zip(found["start"].round(), found["label"], strict=True))
    assert label[35] == label[58] != label[44] == label[73]


@pytest.mark.parametrize("lap", [3.01, 7.777])
def test_a_loop_is_one_sound_with_a_row_for_each_lap(lap):
    looped = np.tile(chime(6, lap)[: round(lap * RATE)], 12)
    found = archive(scene(12 * lap, (0, looped))).repeats()
    assert found["label"].nunique() == 1
    np.testing.assert_allclose(np.diff(found["start"]), [lap] * 11, atol=0.3)


def test_a_copied_file_is_one_repeat_and_hides_none():
    sounds = [(1, chime(7, 12)), (19, chime(8, 9)), (28, RING), (36, chime(9, 10))]
    original = scene(48, *sounds)
    found = archive(original, 0.5 * original[100:], scene(9, (4, RING), seed=1)).repeats()
    rings, copies = starts(found)
    assert rings == [("0", 28), ("1", 28), ("2", 4)]
    assert [name for name, _ in copies] == ["0", "1"]
    assert (found["end"] - found["start"]).iloc[-2:].min() > 44


def test_a_copy_with_silences_is_still_one_repeat():
    original = np.concatenate([np.r_[chime(seed), np.zeros(6 * RATE, "f4")] for seed in range(5)])
    found = archive(np.r_[np.zeros(RATE, "f4"), original], original).repeats()
    assert starts(found) == [[("0", 1), ("1", 0)]]
    assert found["end"].min() > 35


def test_landmarks_do_not_depend_on_where_pieces_are_cut():
    sound = Sound(melody(30), RATE)
    whole, cut = FINGERPRINT.of(sound), Measure("", landmarks, FINGERPRINT.margin, 10).of(sound)
    assert len(set(whole.tolist()) ^ set(cut.tolist())) < 0.03 * len(whole)


def test_offsets_are_right_after_days():
    rate, late = 44_100, 3 * 86_400
    rows = [
        landmarks(MeasuredPiece(soxr.resample(samples, RATE, rate), rate, at, at, at + 10))
        for at, samples in [(0, scene(10, (2.5, RING))), (late, scene(10, (4.25, RING), seed=1))]
    ]
    found = Archive(indexed([("long", late + 10, np.concatenate(rows))])).repeats()
    np.testing.assert_allclose(found["start"], [2.5, late + 4.25], atol=0.06, rtol=0)


def test_an_alarm_that_sounds_a_thousand_times_takes_linear_work(monkeypatch):
    rng, queries, matches = np.random.default_rng(0), [], Index.matches
    monkeypatch.setattr(Index, "matches", lambda *given: queries.append(1) or matches(*given))
    alarm, work = random_landmarks(rng, 25, 100), []
    for count in (300, 1200):
        times = np.cumsum(rng.integers(150, 900, count))
        rows = np.tile(alarm, count)
        rows["frame"] += np.repeat(times, len(alarm))
        heard = rows[rng.random(len(rows)) < 0.8]
        rows = np.sort(np.r_[heard, random_landmarks(rng, 40 * count, times[-1])], order="frame")
        found = Archive(indexed([("day", (times[-1] + 100) * FRAME_SECONDS, rows)])).repeats()
        assert found["label"].nunique() == 1
        np.testing.assert_allclose(found["start"], times * FRAME_SECONDS, atol=1, rtol=0)
        work.append(len(Index(Landmarks.of(rows)).own_matches(7)))
    assert work[1] < 5 * work[0]
    assert len(queries) < 20


def test_support_agrees_with_brute_force():
    rng = np.random.default_rng(0)
    query, marks = (Landmarks.of(random_landmarks(rng, *size)) for size in [(40, 60), (9000, 300)])
    offsets = np.arange(-70, 320, 7)
    late = query.frames[:, None, None] + offsets[:, None] - marks.frames
    off_pitch = query.pitches[:, None, None] - marks.pitches
    expected = ((abs(late) <= 1) & (abs(off_pitch) <= PITCH_TOLERANCE)).any(axis=2).sum(axis=1)
    assert expected.any()
    np.testing.assert_array_equal(support(query, marks, offsets), expected)


def test_too_much_audio_is_refused():
    check_size([86_400] * 100)
    with pytest.raises(InputError, match="up to 4,000 hours"):
        check_size([86_400] * 200)


def test_the_demo_s_ringtone_is_its_most_frequent_repeat(tmp_path):
    demo, project = sl.datasets.demo(), sl.Project(tmp_path / "demo.slang")
    project.add(demo.audio)
    found = sl.find.repeats(project).query("label == 'repeat 1'")
    rings = demo.labels.query("label == 'ringtone'")
    assert found["recording"].tolist() == rings["recording"].tolist()
    np.testing.assert_allclose(found[["start", "end"]], rings[["start", "end"]], atol=0.5)


def test_a_real_forest_has_no_repeats(real_data, tmp_path):
    project = sl.Project(tmp_path / "forest.slang")
    project.add([real_data / "forest-day", real_data / "ambience" / "birds.ogg"])
    assert sl.find.repeats(project).empty


def test_a_silent_query_is_refused_before_the_project_is_read(learned, monkeypatch):
    monkeypatch.setattr(sl.Project, "built_from", None)
    with pytest.raises(InputError, match="too few onsets"):
        sl.find.repeats(learned, sl.audio.Sound(np.zeros(8000, np.float32), 8000))
