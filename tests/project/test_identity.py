"""A recording is its sound: another is never taken for it, and its own is always found again."""

import os
import shutil

import numpy as np
import pytest
import soundfile as sf
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, melody, noise, sweep, write

import slang_lab as sl
from slang_lab._base.errors import AudioError, InputError
from slang_lab.audio import identity, open_audio

LONG = 30  # Seconds: too long to be hashed whole when it is added.


@pytest.fixture
def project(tmp_path):
    return sl.Project(tmp_path / "p.slang")


def labelled(project, path):
    """Add a file, label it, and return what the label sounds like."""
    project.add(path.parent)
    project.annotations.add(sl.spans.table(path.name, 1, 2, "owl"))
    return heard(project)


def heard(project):
    (name,) = project.annotations.table().recording
    return project.sound(name, 1, 2).samples.tolist()


def names(project):
    return project.recordings.recording.tolist()


def muted(path, start, end):
    with sf.SoundFile(path, "r+") as file:
        file.seek(int(start * RATE))
        file.write(np.zeros(int((end - start) * RATE)))


@pytest.mark.parametrize("seconds", [3, LONG])
def test_a_swapped_card_with_the_same_sizes_and_dates_is_another(
    project, tmp_path, monkeypatch, seconds
):
    monkeypatch.setattr(identity, "stamp", lambda path: (os.stat(path).st_size, 1, 1))  # noqa: PTH116
    path = write(tmp_path / "card/a.wav", melody(seconds))
    first, held = labelled(project, path), project.audio("a.wav")
    write(path, melody(seconds, seed=1))
    for listen in (lambda: heard(project), held.read):
        with pytest.raises(AudioError, match="has changed"):
            listen()
    project.add(path.parent)
    assert project.recordings.problem.str.contains("has changed").tolist() == [True, False]
    write(path, melody(seconds))
    project.add(path.parent)
    assert project.recordings.problem.str.contains("has changed").tolist() == [False, True]
    assert heard(project) == first


@pytest.mark.parametrize("keeps_date", [False, True])
def test_an_edit_between_the_probes_is_noticed_once_snipped(project, tmp_path, keeps_date):
    path = write(tmp_path / "card/a.wav", melody(LONG))
    labelled(project, path)
    project.learn(size=8)
    before, status = project.recording("a.wav").fingerprint, path.stat()
    muted(path, 2.5, 3.5)
    if keeps_date:
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert identity.fingerprint(open_audio(path)) == before
    for use in (project.sound, project.snips):
        with pytest.raises(AudioError, match="relink"):
            use("a.wav")
    project.relink("a.wav")
    assert not project.snips("a.wav", 2.7, 3.3).codes.any()


def test_gated_files_that_are_silent_at_every_probe_are_told_apart(project, tmp_path):
    def gated(path, seed):
        return write(path, np.r_[np.zeros(RATE), melody(0.5, seed=seed), np.zeros(LONG * RATE)])

    first = labelled(project, gated(tmp_path / "north/a.wav", 0))
    (tmp_path / "north").rename(tmp_path / "away")
    project.add(gated(tmp_path / "south/b.wav", 1))
    assert names(project) == ["a.wav", "b.wav"]
    project.add(tmp_path / "away")
    assert (len(names(project)), heard(project)) == (2, first)


@pytest.mark.parametrize(
    ("old", "new", "hour"),
    [
        ("20240301_053000.wav", "owl.wav", 5),
        ("ZOOM0001.wav", "20240301_053000.wav", 5),
        ("20240301_053000.wav", "20240301_063000.wav", 6),
    ],
)
def test_a_renamed_file_keeps_its_labels_and_its_latest_clock(project, tmp_path, old, new, hour):
    first = labelled(project, path := write(tmp_path / "card" / old, melody(3)))
    path.rename(path.with_name(new))
    assert "missing" in project.recordings.problem[0]
    project.add(path.parent)
    assert project.recordings.started_at.dt.hour.tolist() == [hour]
    assert heard(project) == first


@pytest.mark.parametrize(("name", "count"), [("a.wav", 1), ("other.wav", 2)])
def test_a_copy_serves_once_the_card_is_ejected(project, tmp_path, name, count):
    first = labelled(project, path := write(tmp_path / "card/a.wav", melody(3)))
    (tmp_path / "disk").mkdir()
    shutil.copy(path, tmp_path / "disk" / name)
    project.add(tmp_path / "disk")
    shutil.rmtree(path.parent)
    project.add(tmp_path / "disk")
    assert (len(names(project)), heard(project)) == (count, first)


def test_a_copied_project_reads_a_file_once_and_only_when_it_is_needed(tmp_path, monkeypatch):
    project = sl.Project(tmp_path / "old/p")
    labelled(project, write(tmp_path / "old/card/a.wav", melody(LONG)))
    project.learn(size=8)
    copy = sl.Project(shutil.copytree(tmp_path / "old", tmp_path / "new") / "p")
    digests, digest = [], identity.digest
    monkeypatch.setattr(identity, "digest", lambda *given: digests.append(1) or digest(*given))
    assert (len(copy.corpus()), digests) == (1, [])
    assert copy.recording("a.wav").evident_problem() == ""
    assert (heard(copy), digests) == (heard(project), [1])
    assert copy.recording("a.wav").is_unchanged()


def test_a_picked_channel_follows_its_file(project, tmp_path):
    path = write(tmp_path / "card/a.wav", np.c_[noise(3), melody(3)])
    project.add(path, channel=1)
    project.annotations.add(sl.spans.table("a.wav", 1, 2, "owl"))
    first = heard(project)
    project.add(path.parent.rename(tmp_path / "disk"))
    assert heard(project) == first


def test_a_recording_can_be_removed_once_its_labels_are_gone(project, tmp_path):
    labelled(project, write(tmp_path / "card/a.wav", melody(3)))
    project.annotations.delete(project.annotations.table())
    project.remove("a.wav")
    assert names(project) == []


def test_a_dead_microphone_s_next_card_is_more_recordings(project, tmp_path):
    for day in (1, 2):
        shutil.rmtree(tmp_path / "card", ignore_errors=True)
        for hour in (5, 6):
            write(tmp_path / f"card/2024030{day}_0{hour}3000.wav", np.zeros(RATE))
        project.add(tmp_path / "card")
    assert project.recordings.started_at.dt.day.tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize("ending", ["wav", "flac", "mp3", "ogg"])
def test_a_new_tag_changes_nothing(project, tmp_path, ending):
    path = tmp_path / f"card/a.{ending}"
    path.parent.mkdir()

    def save(title):
        with sf.SoundFile(path, "w", RATE, 1) as file:
            file.title = title
            for second in melody(LONG).reshape(LONG, -1):
                file.write(second)

    save("a")
    first = labelled(project, path)
    project.learn(size=8)
    before = project.recording(path.name).key
    save("An owl " * 3)
    assert heard(project) == first
    project.add(path.parent)
    assert [each.key for each in project.all_recordings()] == [before]


@pytest.mark.parametrize(
    ("ending", "header"), [("wav", "true"), ("wav", "empty"), ("flac", "true"), ("mp3", "true")]
)
@pytest.mark.parametrize("suffix", ["", ".part"])
def test_a_file_that_is_finished_later_grows(project, tmp_path, ending, header, suffix):
    path = tmp_path / f"card/a.{ending}"
    path.parent.mkdir()
    sf.write(path, melody(LONG + 10), RATE)
    whole = path.read_bytes()
    part = whole[: len(whole) * 3 // 4]
    path.unlink()
    draft = path.with_name(path.name + suffix)
    draft.write_bytes(part if header == "true" else part[:40] + bytes(4) + part[44:])
    first = labelled(project, draft)
    project.learn(size=8)
    draft.unlink()
    path.write_bytes(whole)
    project.add(path.parent)
    assert project.recordings.duration.tolist() == [LONG + 10]
    assert heard(project) == first
    expected = project.snipper.snip(open_audio(path))
    assert np.array_equal(project.snips(draft.name), expected)


@pytest.mark.parametrize("is_added", [False, True])
def test_a_true_edit_is_relinked(project, tmp_path, is_added):
    path = write(tmp_path / "card/a.wav", melody(3) / 2)
    first = labelled(project, path)
    project.learn(size=8)
    held = project.snips("a.wav")
    levels = held.levels.copy()
    write(path, melody(3))
    if is_added:
        project.add(path)
        project.learn()
    project.relink("a.wav")
    assert project.recordings[["recording", "problem"]].to_numpy().tolist() == [["a.wav", ""]]
    assert heard(project) == pytest.approx(2 * np.array(first), abs=1e-3)
    assert np.median(project.snips("a.wav").levels - levels) == pytest.approx(6, abs=0.2)
    assert np.array_equal(held.levels, levels)


def test_relinking_never_loses_an_annotation(project, tmp_path):
    first = labelled(project, write(tmp_path / "card/a.wav", melody(3)))
    with pytest.raises(InputError, match="leaves out 1 annotation"):
        project.relink("a.wav", write(tmp_path / "short.wav", melody(1)))
    assert heard(project) == first
    project.add(other := write(tmp_path / "b.wav", melody(3, seed=1)))
    project.annotations.add(sl.spans.table("b.wav", 0, 1, "wren"))
    with pytest.raises(InputError, match=r"b\.wav stays"):
        project.relink("a.wav", other)
    with pytest.warns(sl.SlangWarning, match="now lasts 4 s"):
        project.relink("a.wav", write(tmp_path / "c.flac", melody(4)))


def test_held_snips_never_change(project, tmp_path):
    project.add([write(tmp_path / f"{seed}.wav", melody(2, seed=seed)) for seed in (0, 1)])
    project.learn(size=8)
    held = project.snips("1.wav")
    expected = np.array(held)
    project.remove("1.wav")
    project.add(write(tmp_path / "2.wav", melody(2, seed=2)))
    project.learn()
    project.learn(refit=True)
    assert np.array_equal(held, expected)


@pytest.mark.parametrize("frames", [97, 700, 10**6])
def test_the_digest_is_the_same_however_a_file_is_shared_out(
    project, tmp_path, monkeypatch, frames
):
    monkeypatch.setattr("slang_lab.snips.pieces.PIECE_FRAMES", frames)
    path = write(tmp_path / "a.wav", np.c_[melody(LONG), noise(LONG)])
    project.add(path)
    project.learn(size=8)
    assert project.recording("a.wav").digest == identity.digest(open_audio(path), LONG * RATE)
    assert np.array_equal(project.snips("a.wav"), project.snipper.snip(open_audio(path)))


@given(st.integers(0, 599_999), st.lists(st.integers(1, 599_999), max_size=5))
def test_every_sample_counts_in_a_digest_and_no_cut_does(changed, cuts):
    def total(samples, cuts):
        part = identity.DigestPart(range(len(samples)))
        for at, block in zip([0, *cuts], np.split(samples, cuts), strict=True):
            part.update(at, block)
        return part.total

    samples = np.zeros((600_000, 1), np.int16)
    silent = total(samples, [])
    assert total(samples, sorted(cuts)) == silent
    samples[changed] = 1
    assert total(samples, sorted(cuts)) != silent


def test_a_project_s_exports_are_not_its_recordings(project, tmp_path):
    project.add(write(tmp_path / "card/a.wav", noise(3)).parent)
    sl.privacy.export(project, tmp_path / "card/share")
    project.add(tmp_path / "card")
    assert names(project) == ["a.wav"]
    assert project.skipped.reason.str.contains("exported it").tolist() == [True]
    (tmp_path / "card/a.wav").rename(tmp_path / "card/b.wav")
    project.add(tmp_path / "card")
    assert project.audio("a.wav").path.name == "b.wav"
    project.add((tmp_path / "card/share/a.wav").rename(tmp_path / "wanted.wav"))
    assert len(names(project)) == 2


@pytest.mark.parametrize("ending", ["wav", "flac", "mp3", "array"])
def test_channels_in_opposite_phase_do_not_cancel(project, tmp_path, ending):
    song = melody(3)
    for sign in (1, -1):
        stereo = np.c_[song, sign * song + noise(3, 1e-4)]
        if ending == "array":
            project.add(stereo, sample_rate=RATE)
        else:
            sf.write(path := tmp_path / f"{sign}.{ending}", stereo, RATE)
            project.add(path)
    for name in names(sl.Project(project.path)):
        assert project.sound(name).samples.std() == pytest.approx(song.std(), rel=0.05)


def test_unrelated_channels_are_added(tmp_path):
    stereo = np.c_[melody(3), melody(3, seed=1)]
    audio = open_audio(write(tmp_path / "a.wav", stereo, subtype="FLOAT"))
    np.testing.assert_allclose(audio.read(), stereo.mean(axis=1), atol=1e-6)


@pytest.mark.parametrize("is_away", [False, True])
def test_auto_learns_again_for_sound_above_its_band(project, tmp_path, capsys, is_away):
    project.add(memo := write(tmp_path / "memo.wav", melody(3, 8000), 8000))
    project.learn(size=8)
    if is_away:
        memo.unlink()
    project.add(write(tmp_path / "wren.wav", noise(4) + np.tile(sweep(0.2, 6000, 9000), 20)))
    project.learn()
    assert "outside the band" in capsys.readouterr().err
    assert (project.snipper.grid.high > 9000) != is_away
    assert project.recordings.band[1] == ("partly outside" if is_away else "inside")
    assert len(project.corpus()) == 2


def test_versions_that_nothing_uses_are_deleted(project, tmp_path):
    def kept():
        return sorted(int(each.name) for each in (project.path / "snips").iterdir())

    project.add([write(tmp_path / f"{seed}.wav", melody(2, seed=seed)) for seed in (0, 1)])
    for size in (8, 9, 10):
        project.learn(size=size)
    assert kept() == [2, 3]
    project.learn(refit=True)
    assert kept() == [2, 4]
    (tmp_path / "1.wav").unlink()
    project.learn(refit=True)
    assert kept() == [2, 4, 5]
