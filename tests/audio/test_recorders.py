"""What field recorders and phones write, each file made here in that form."""

import hashlib
import shutil
import sqlite3
import struct
import unicodedata
from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from json import dumps
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile as sf
from sounds import noise, write

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.audio import open_audio
from slang_lab.audio.clock import Clock, read_clock
from slang_lab.audio.short_dates import settled
from slang_lab.project.database import APPLICATION_ID
from slang_lab.spans import table

RATE = 8192  # A pause of 32 blocks is a second.
COMMENT = b"Recorded at 21:00:00 03/05/2024 (UTC+2) by AudioMoth 01"


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def wav(path, samples, rate=RATE, *, before=b"", after=b"", codec=1):
    form = chunk(b"fmt ", struct.pack("<HHIIHH", codec, 1, rate, 2 * rate, 2, 16))
    data = chunk(b"data", samples.astype("<i2").tobytes())
    path.write_bytes(chunk(b"RIFF", b"WAVE" + form + before + data + after))
    return path


def triggered(path):
    """A second of sound, a pause of 5 s, a second of sound, a pause of 2 s, and a second again."""
    rng, stored, true = np.random.default_rng(0), [], []
    for count, pause in ((RATE - 244, 160), (RATE, 64), (RATE, 0)):
        sound = rng.integers(-9000, 9000, count + 256 * (not stored))
        marker = np.pad([1 if pause >> bit & 1 else -1 for bit in range(32)], (0, 224))
        stored += [sound, marker[: 256 * bool(pause)]]
        true += [sound, np.zeros(256 * pause)]
    header = chunk(b"LIST", b"INFO" + chunk(b"ICMT", COMMENT.ljust(424, b"\0")))
    return wav(path, np.concatenate(stored), before=header), np.concatenate(true) / 32768


def expanded(path, guano=b"TE: 10\nSamplerate: 200000\n", rate=20_000):
    samples = noise(1, 3000, rate=20_000)
    return wav(path, samples, rate, after=chunk(b"guan", b"GUANO|Version: 1.0\n" + guano))


@pytest.mark.parametrize("is_finished", [True, False])
def test_a_triggered_file_has_its_true_timeline(tmp_path, is_finished):
    path, true = triggered(tmp_path / "20240503_210000T.WAV")
    if not is_finished:
        path.write_bytes((content := path.read_bytes())[:484] + bytes(4) + content[488:])
    audio = open_audio(path)
    assert np.array_equal(audio.read(), true)
    edges = np.sort(np.random.default_rng(0).integers(0, len(true), (40, 2)))
    for (a, b), found in zip(edges, audio.excerpts(range(*x) for x in edges), strict=True):
        assert np.array_equal(found, true[a:b])


@pytest.mark.parametrize(
    ("guano", "rate", "true"),
    [
        (b"TE: 10\nSamplerate: 200000\n", 20_000, 200_000),
        (b"TE:10", 20_000, 200_000),
        (b"TE: 2\nSamplerate: 200000\n", 200_000, 200_000),
        (b"TE: 1\n", 20_000, 20_000),
        (b"TE: 0\n", 20_000, 20_000),
    ],
)
def test_time_expansion_gives_the_true_rate(tmp_path, guano, rate, true):
    audio = open_audio(expanded(tmp_path / "bat.wav", guano, rate))
    assert (audio.sample_rate, audio.sound().duration) == (true, 20_000 / true)


def format_1_project(folder, path, start, end):
    """One recording, read as it is stored, with a label and an earlier state of that."""
    folder.mkdir()
    content, layout = path.read_bytes(), asdict(open_audio(path).layout.stored)
    layout = {name: layout[name] for name in list(layout)[:8]}
    known = hashlib.sha256(str(len(content)).encode() + content).hexdigest()[:32]
    with closing(sqlite3.connect(folder / "project.sqlite")) as database, database:
        for script in sorted((Path(sl.__file__).parent / "project/schema/1").glob("*.sql")):
            database.executescript(script.read_text())
        database.executescript(f"PRAGMA user_version = 1; PRAGMA application_id = {APPLICATION_ID}")
        database.execute(
            "INSERT INTO recording VALUES (4, 'x', ?, ?, ?, ?, 1, ?, NULL, NULL, NULL)",
            [bytes(path), f"../{path.name}".encode(), known, len(content), dumps(layout)],
        )
        database.execute("UPDATE sqlite_sequence SET seq = 9")
        for row, label, live, by in ((1, "old", 0, 2), (2, "bat", 1, None)):
            database.execute(
                "INSERT INTO annotation VALUES "
                "(?, 1, 'event', 4, ?, ?, ?, NULL, 100, 900, NULL, 'person', NULL, NULL, 1, ?, ?)",
                [row, start, end, label, live, by],
            )
            step = [row, row, row, row - 1]
            database.execute("INSERT INTO step VALUES (?, ?, 0, '', '', 'edit', ?, 1, ?)", step)
    return folder


@pytest.mark.parametrize("is_away", [False, True])
@pytest.mark.parametrize("kind", ["triggered", "expanded"])
def test_labels_of_format_1_stay_on_their_sound(tmp_path, kind, is_away):
    path = tmp_path / "20240503_210000T.WAV"
    path, start = (triggered(path)[0], 1.5) if kind == "triggered" else (expanded(path), 0.5)
    samples, rate = sf.read(path, dtype="float32")
    folder = format_1_project(tmp_path / "p", path, start, start + 0.25)
    moved = shutil.move(path, tmp_path / "elsewhere_210000T.WAV") if is_away else path
    sl.Project(folder).add(moved if is_away else [])
    project = sl.Project(folder)
    project.add(moved)
    assert project.durations.to_dict() == {"x": open_audio(moved).duration}
    for label in ("bat", "old"):
        (span,) = project.annotations.table("x", 0, 99).itertuples()
        heard = project.sound("x", span.start, span.end).samples
        assert np.array_equal(heard, samples[int(start * rate) :][: rate // 4])
        assert (span.label, span.high) == (label, 900 if kind == "triggered" else 9000)
        project.annotations.undo()
    project.add(np.ones(9), sample_rate=9)
    assert project.recording("array").id == 10


def test_renaming_a_triggered_file_keeps_its_labels_on_their_sound(tmp_path, capsys):
    (tmp_path / "card").mkdir()
    path, true = triggered(tmp_path / "card/a.wav")
    project = sl.Project(tmp_path / "p")
    project.add(path.parent)
    assert "Their times are right only once" in capsys.readouterr().err
    project.annotations.add(table("a.wav", 1.5, 1.75, "bat"))
    before = project.sound("a.wav", 1.5, 1.75).samples
    for name in ("20240503_210000T.WAV", "b.wav"):
        path = path.rename(path.with_name(name))
        project.add(path.parent)
        path.touch()
        assert np.array_equal(project.sound("a.wav"), true)
        (span,) = project.annotations.table().itertuples()
        assert np.array_equal(project.sound("a.wav", span.start, span.end), before)
    assert len(project.recordings) == 1


def test_labels_made_on_a_triggered_file_as_it_is_stored(tmp_path, file):
    project = sl.Project(tmp_path / "p")
    project.add(triggered(tmp_path / "210000T.WAV")[0])
    track = file("1.5\t1.75\tbat\n", "210000T.txt")
    with pytest.raises(InputError, match="file_times=True"):
        project.annotations.read(track)
    project.annotations.read(track, file_times=True)
    assert project.annotations.table().start.tolist() == [1.5 + 5 - 256 / RATE]
    project.annotations.read(file("6.5\t6.75\tbat\n", "210000T.txt"))
    assert project.annotations.table().start.tolist() == [6.5]


@pytest.mark.parametrize(
    ("name", "time", "offset"),
    [
        ("Memo 2024-05-03 at 9.15.30\u202fPM", "21:15:30", None),
        ("Memo 2024-05-03, 12.15.30 a.m.", "00:15:30", None),
        ("2024-05-03 9.15 pm", "21:15:00", None),
        ("20240503_121530_AM07", "12:15:30", None),
        ("Aufnahme 2024-05-03 um 21.15.30", "21:15:30", None),
        ("Audio 2024-05-03 a las 21.15.30", "21:15:30", None),
        ("20240503T211530.25Z", "21:15:30.25", 0),
        ("20240503T211530+0930_x", "21:15:30", 9.5),
        ("20240503_211530-0400", "21:15:30", -4),
        ("20240503_211530_UTC+2", "21:15:30", 2),
        ("20240503-211530-0100", "21:15:30", None),
        ("20240503_211530-0002", "21:15:30", None),
        ("20240503_211530_Zoo", "21:15:30", None),
        ("67412.240503211530", "21:15:30", None),
        ("20240503_unit_211530", None, None),
    ],
)
def test_a_clock_in_a_name(name, time, offset):
    assert read_clock(name, {}) == Clock(
        time and datetime.fromisoformat(f"2024-05-03 {time}"), offset
    )


@pytest.mark.parametrize(
    ("name", "codec", "tags", "expected"),
    [
        ("a.flac", "flac", {"comment": COMMENT.decode()}, ("2024-05-03 21:00:00", 2)),
        ("a.m4a", "aac", {"creation_time": "2024-05-03T21:00:00Z"}, ("2024-05-03 21:00:00", 0)),
        ("a.m4a", "aac", {}, ("None", None)),
        (
            "20230101_000000.m4a",
            "aac",
            {"creation_time": "2024-05-03T21:00:00Z"},
            ("2023-01-01 00:00:00", None),
        ),
    ],
)
def test_a_clock_in_tags(tmp_path, name, codec, tags, expected):
    frame = av.AudioFrame.from_ndarray(noise(0.2)[None], "fltp", "mono")
    frame.sample_rate = 24_000
    with av.open(str(tmp_path / name), "w") as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, 24_000)
        container.mux([*stream.encode(frame), *stream.encode()])
    clock = open_audio(tmp_path / name).clock
    assert (str(clock.started_at), clock.utc_offset) == expected


@pytest.mark.parametrize(
    ("stems", "first"),
    [
        (["230512_050000", "230513_050000"], "2023-05-12"),
        (["120523_050000", "130523_050000"], "2023-05-12"),
        (["051223-050000", "051323-050000"], "2023-05-12"),
        (["25.05.2023 05-00-00"], "2023-05-25"),
        (["05.06.2023 05-00-00"], None),
        (["230512_050000", "230512_060000"], None),
        (["230512_050000"], None),
    ],
)
def test_neighbours_settle_the_order_of_a_date(stems, first):
    found = settled({f"card/{stem}.wav": Clock() for stem in stems})
    assert [str(each.started_at) for each in found.values()][:1] == [f"{first} 05:00:00"] * bool(
        first
    )


def test_adding_dates_by_the_neighbours_and_names_the_rest_once(tmp_path, capsys):
    project = sl.Project(tmp_path / "p")
    for seed, stem in enumerate(["230512_050000", "take", "230513_050000"]):
        write(tmp_path / "card" / f"{stem}.wav", noise(0.1, seed=seed))
        project.add(tmp_path / "card")
    assert project.recordings.started_at.dt.day.fillna(0).tolist() == [12, 0, 13]
    assert capsys.readouterr().err.count("1 recording (take.wav)") == 1


def test_a_makers_own_codec_is_skipped_with_advice(tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(wav(tmp_path / "a.w4v", noise(1, 9000), codec=0x5741))
    assert "convert it to WAV" in project.skipped.reason[0]


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_a_sound_is_saved_and_added_without_loss(tmp_path, subtype):
    sound = open_audio(write(tmp_path / "a.wav", noise(0.1, 0.2), subtype=subtype)).sound()
    with pytest.raises(InputError, match="exists"):
        sound.save(tmp_path / "a.wav")
    sound.save(tmp_path / "b.wav")
    assert sf.info(tmp_path / "b.wav").subtype == subtype
    project = sl.Project(tmp_path / "p")
    project.add(open_audio(tmp_path / "b.wav").sound(), name="kept")
    assert np.array_equal(project.sound("kept"), sound)


@pytest.mark.parametrize("has_audio", [True, False])
def test_a_project_from_windows_reads_its_folders(tmp_path, has_audio):
    path = write(tmp_path / "clips/dog/1.wav", noise(0.1))
    project = sl.Project(tmp_path / "p")
    project.add(tmp_path / "clips")
    with project.database.write() as connection:
        places = [rb"C:\Users\me\clips\dog\1.wav", rb"..\clips\dog\1.wav"]
        connection.execute("UPDATE file SET path = ?, relative_path = ?", places)
    if not has_audio:
        path.unlink()
    project.annotations.read_folders()
    assert project.annotations.labels() == ["dog"]
    assert (project.recordings.problem[0] == "") == has_audio


def test_a_name_is_found_however_its_accents_are_stored(tmp_path):
    typed, apart = (unicodedata.normalize(form, "mésange.wav") for form in ("NFC", "NFD"))
    project = sl.Project(tmp_path / "p")
    project.add(write(tmp_path / apart, noise(0.1)))
    assert project.recordings.recording.tolist() == [typed]
    for stored, asked in ((typed, apart), (apart, typed)):
        with project.database.write() as connection:
            connection.execute("UPDATE recording SET name = ?", [stored])
        project.annotations.add(table(asked, 0, 0.1, "tit"))
        assert len(project.annotations.table(asked)) == 1
        assert project.sound(asked).duration == 0.1
