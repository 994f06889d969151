import os
import struct
from contextlib import closing
from datetime import datetime

import av
import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from sounds import RATE, melody, noise, sweep, write

import slang_lab as sl
from slang_lab._base.errors import AudioError, InputError
from slang_lab.audio import (
    AudioFile,
    Sound,
    as_samples,
    discover,
    ffmpeg,
    identity,
    mp3,
    mp4,
    open_audio,
)
from slang_lab.audio.clock import read_clock
from slang_lab.audio.plain_wav import PlainWav
from slang_lab.audio.playback import audible_speed


def encode(path, samples, codec, rate=48_000, video=False):
    with av.open(str(path), "w") as container:
        if video:
            picture = container.add_stream("mpeg4", rate=5, width=32, height=32)
        stream = codec and container.add_stream(codec, rate=rate, layout="mono")
        if video:
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
            container.mux([*picture.encode(frame), *picture.encode(None)])
        if stream:
            frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = rate, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def with_chunk(path, name, content):
    content += bytes(len(content) % 2)
    whole = path.read_bytes() + name + struct.pack("<I", len(content)) + content
    path.write_bytes(whole[:4] + struct.pack("<I", len(whole) - 8) + whole[8:])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(("a.wav", {"subtype": s}) for s in ("PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW")),
        ("a.wav", {"endian": "BIG"}),
        ("a.wav", {"format": "RF64"}),
        ("a.wav", {"format": "WAVEX"}),
        ("a.flac", {}),
        ("a.aiff", {}),
        ("no ending", {"format": "FLAC"}),
        ("wrong.mp3", {"format": "WAV"}),
        ("wrong.raw", {"format": "WAV"}),
    ],
)
def test_lossless_files_give_their_samples(tmp_path, name, options):
    samples = melody(1)
    audio = open_audio(write(tmp_path / name, samples, **options))
    assert (audio.sample_rate, audio.length) == (RATE, len(samples))
    np.testing.assert_allclose(audio.read(), samples, atol=0.02)
    np.testing.assert_array_equal(audio.read(5000, 9000), audio.read()[5000:9000])


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp3", "libmp3lame"),
        ("a.m4a", "aac"),
        ("a.aac", "aac"),
        ("a.opus", "libopus"),
        ("a.webm", "libopus"),
        ("video.mp4", "aac"),
        ("a.ogg", None),
    ],
)
def test_a_seek_in_a_lossy_file_equals_a_slice_of_the_whole(tmp_path, name, codec):
    samples, path = melody(24, 48_000), tmp_path / name
    if codec:
        encode(path, samples, codec, video=name.startswith("video"))
    else:
        with sf.SoundFile(path, "w", 48_000, 1) as file:
            for block in np.split(samples, 24):
                file.write(block)
    audio = open_audio(path)
    whole = audio.read()
    assert len(whole) == audio.length
    assert audio.duration == pytest.approx(24, abs=0.06)
    ranges = [range(s, s + 30_000) for s in (7, 530_001, 540_000, 1_100_000, audio.length - 30_000)]
    for wanted, excerpt in zip(ranges, audio.excerpts(ranges), strict=True):
        for read in (excerpt, audio.read(wanted.start, wanted.stop)):
            # WebM keeps time in milliseconds.
            lags = range(-48, 49) if name.endswith("webm") and wanted.start > 48 else [0]
            errors = [np.std(read[:20_000] - whole[wanted.start + n :][:20_000]) for n in lags]
            assert min(errors) < 0.05 * np.std(whole)


@pytest.mark.parametrize(("rate", "mode"), [(44_100, "VARIABLE"), (16_000, "CONSTANT")])
def test_cores_can_share_an_mp3_because_its_seeks_are_exact(tmp_path, rate, mode):
    options = {"bitrate_mode": mode, "compression_level": 0.5}
    audio = open_audio(write(tmp_path / "a.mp3", melody(70, rate), rate, **options))
    whole = audio.read()
    assert audio.splittable
    for start in [*(max(sample, 0) for sample, _ in audio.layout.marks), audio.length - 5000]:
        np.testing.assert_array_equal(audio.read(start, start + 9000), whole[start:][:9000])


MP3_CHANGES = {
    "none": lambda content: content,
    "tagged at its end": lambda content: content + b"TAG" + bytes(125),
    "cut off": lambda content: content[: len(content) // 2],
    "without its start": lambda content: content[7777:],
    "joined": lambda content: content * 2,
    "with a hole": lambda content: content[:9000] + bytes(3000) + content[12_000:],
}


@pytest.mark.parametrize(
    ("rate", "channels", "mode", "level"),
    [(44_100, 1, "VARIABLE", 0.5), (24_000, 2, "CONSTANT", 0.99), (8_000, 1, "CONSTANT", 0.99)],
)
def test_an_mp3_read_by_its_frames_equals_a_plain_decode(
    tmp_path, monkeypatch, rate, channels, mode, level
):
    monkeypatch.setattr(mp3, "MARK_FRAMES", 100)
    samples = np.column_stack([melody(100_000 // rate + 10, rate)] * channels) * [1, -1][:channels]
    path = write(tmp_path / "a.mp3", samples, rate, bitrate_mode=mode, compression_level=level)
    content, rng = path.read_bytes(), np.random.default_rng(0)
    for name, change in MP3_CHANGES.items():
        path.write_bytes(change(content))
        audio, plain = open_audio(path), AudioFile(path, ffmpeg.measure(path, recovered=False))
        assert bool(audio.layout.frames_end) == (name != "with a hole"), name
        assert identity.fingerprint(audio) == identity.fingerprint(plain), name
        np.testing.assert_array_equal(audio.read(), whole := plain.read(), name)
        marks = [sample + 1 for sample, _ in audio.layout.marks[1:]]
        for start in [*rng.integers(len(whole), size=5), *marks]:
            np.testing.assert_array_equal(audio.read(start, start + 999), whole[start:][:999], name)


def test_a_damaged_frame_of_an_mp3_leaves_the_others_at_their_times(tmp_path):
    options = {"bitrate_mode": "CONSTANT", "compression_level": 0.5}
    path = write(tmp_path / "a.mp3", melody(4, 48_000), 48_000, **options)
    whole, content = open_audio(path).read(), bytearray(path.read_bytes())
    frame = open_audio(path).layout.marks[0][1] * 50  # All are as long as the first, a header.
    content[frame + 4 : frame + 21] = b"\xff" * 17
    path.write_bytes(content)
    changed = np.flatnonzero(open_audio(path).read() != whole)
    assert 47 * 1152 < changed[0] < changed[-1] < 54 * 1152


def counted_mp4(path):
    return mp4.measure(path, path.read_bytes()[:8])


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [("a.m4a", "aac", 44_100), ("a.mp4", "libopus", 48_000), ("a.mov", "alac", 22_050)],
)
def test_counting_an_mp4s_packets_equals_decoding_them(tmp_path, name, codec, rate):
    for extra in np.random.default_rng(0).integers(4096, size=3):
        samples = melody(8, rate)[extra:]
        path = encode(tmp_path / name, samples, codec, rate, video=name == "a.mp4")
        assert counted_mp4(path) == ffmpeg.measure(path, recovered=False)
    assert counted_mp4(encode(path, samples[: rate // 2], codec, rate)) is None
    assert open_audio(path).duration == pytest.approx(0.5, abs=0.03)


def test_counting_the_packets_of_real_mp4s_equals_decoding_them(real_data):
    paths = [*real_data.glob("formats/audio/*/*.m4a"), *real_data.glob("formats/audio/*/*.mp4")]
    counted = {path: layout for path in paths if (layout := counted_mp4(path))}
    assert counted
    assert counted == {path: ffmpeg.measure(path, recovered=False) for path in counted}


def test_a_damaged_packet_of_an_m4a_leaves_the_others_at_their_times(tmp_path):
    path = encode(tmp_path / "a.m4a", melody(4, 48_000), "aac")
    whole, content = open_audio(path).read(), bytearray(path.read_bytes())
    with av.open(str(path)) as container:
        packet = list(container.demux())[90]
    start = bytes(packet)[:4]
    content[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    path.write_bytes(content)
    damaged = open_audio(path).read()
    assert not damaged[packet.pts :][:1024].any()
    for seed in range(40):
        garbage = np.random.default_rng(seed).bytes(packet.size - 4)
        content[packet.pos + 4 : packet.pos + packet.size] = garbage
        content[packet.pos : packet.pos + 4] = start
        path.write_bytes(content)
        later = (open_audio(path).read() - whole)[packet.pts + 4096 :]
        assert later.std() < 0.2 * whole.std()


@pytest.mark.parametrize("form", ["WAV", "WAVEX"])
@pytest.mark.parametrize("subtype", ["PCM_24", "FLOAT"])
@pytest.mark.parametrize("channels", [1, 3])
def test_deep_samples_of_a_plain_wav_are_libsndfiles(tmp_path, form, subtype, channels):
    samples = np.random.default_rng(0).uniform(-1.1, 1.1, (999, channels)).clip(-1, 1)
    path = write(tmp_path / "a.wav", samples, format=form, subtype=subtype)
    with closing(PlainWav.opened(path)) as file:
        file.seek(7)
        read = np.concatenate([file.read(600) for _ in range(3)])
    expected = sf.read(path, start=7, dtype="float32", always_2d=True)[0]
    np.testing.assert_array_equal(read, expected, strict=True)


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_a_plain_wav_gives_libsndfiles_samples_wherever_a_tag_moves_them(tmp_path, channels):
    samples = np.column_stack([noise(0.2, 0.1, seed=seed) for seed in range(channels)])
    path = write(tmp_path / "a.wav", samples, subtype="PCM_16")
    audio, content = open_audio(path), path.read_bytes()
    expected = sf.read(path, dtype="int16", always_2d=True)[0]
    path.write_bytes(content[:36] + b"junk\3\0\0\0abc\0" + content[36:] + b"LIST\0\0\0\0")
    assert open_audio(path).layout == audio.layout
    read = list(audio.decoded([range(900, 10**6), range(7, 900)]))
    np.testing.assert_array_equal(np.concatenate(read[::-1]), expected[7:])


def test_channels_are_mixed_or_chosen(tmp_path):
    channels = np.column_stack([noise(0.1, 0.1, seed=seed) for seed in range(5)])
    path = write(tmp_path / "five.wav", channels, subtype="FLOAT")
    np.testing.assert_allclose(open_audio(path).read(), channels.mean(axis=1), atol=1e-6)
    np.testing.assert_array_equal(open_audio(path, channel=3).read(), channels[:, 3])
    with pytest.raises(AudioError, match="no channel 5"):
        open_audio(path, channel=5)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("stated", [0, 1200, 0xFFFFFFFF, 10**7])
def test_samples_behind_a_wrong_header_are_recovered(tmp_path, subtype, stated):
    path = write(tmp_path / "a.wav", melody(12), subtype=subtype)
    samples, content = open_audio(path).read(), bytearray(path.read_bytes())
    at = content.index(b"data") + 4
    content[4:8], content[at : at + 4] = struct.pack("<I", 36), struct.pack("<I", stated)
    path.write_bytes(content)
    np.testing.assert_array_equal(open_audio(path).read(), samples)
    np.testing.assert_array_equal(open_audio(path).read(11 * RATE + 1), samples[11 * RATE + 1 :])


@pytest.mark.parametrize("tail", [bytes(5000), b"TAG" + b"x" * 125, b"ID3\x03" + b"\x01" * 99])
def test_padding_and_tags_after_the_samples_are_not_audio(tmp_path, tail):
    path = write(tmp_path / "a.wav", melody(1))
    path.write_bytes(path.read_bytes() + tail)
    assert open_audio(path).length == RATE


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "a.wav", "a.ogg"])
def test_a_file_that_was_cut_off_gives_what_is_there(tmp_path, name):
    path = write(tmp_path / name, melody(10))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    audio = open_audio(path)
    assert 3.5 < audio.duration < 6
    assert len(audio.read()) == audio.length


@pytest.mark.parametrize("name", ["a.ogg", "a.mp3"])
def test_files_that_were_joined_are_read_to_the_end(tmp_path, name):
    parts = [write(tmp_path / name, melody(12, seed=seed)).read_bytes() for seed in range(2)]
    (tmp_path / name).write_bytes(b"".join(parts))
    audio = open_audio(tmp_path / name)
    assert audio.duration == pytest.approx(24, abs=0.3)
    np.testing.assert_allclose(audio.read(22 * RATE), audio.read()[22 * RATE :], atol=1e-4)


def test_a_file_with_no_audio_says_why(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "zeros.wav").write_bytes(bytes(4096))
    write(tmp_path / "header.wav", np.zeros(0))
    encode(tmp_path / "mute.mp4", None, None, video=True)
    write(tmp_path / "other.wav", melody(1))
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    for name, reason in {
        "empty.wav": "empty",
        "zeros.wav": "not audio",
        "header.wav": "no samples",
        "mute.mp4": "no sound track",
        "list.wav": "not audio",
        "absent.wav": "missing",
    }.items():
        with pytest.raises(AudioError, match=reason):
            open_audio(tmp_path / name)


def test_samples_that_are_not_numbers_become_zero(tmp_path):
    samples = np.array([0.5, np.nan, np.inf, -0.5, 1e30], np.float32)
    expected = [0.5, 0, 0, -0.5, 0]
    assert (
        open_audio(write(tmp_path / "a.wav", samples, subtype="FLOAT")).read().tolist() == expected
    )
    assert as_samples(samples).tolist() == expected


def test_arrays_in_any_layout_and_type():
    stereo = np.array([[16384, 0], [-16384, -16384], [0, 0]], np.int16)
    for array in (stereo, stereo.T, stereo / 32768):
        assert Sound.of(array, 100).samples.tolist() == [0.25, -0.5, 0]
    assert as_samples(np.array([128, 192], np.uint8)).tolist() == [0, 0.5]


@pytest.mark.parametrize(
    ("array", "rate", "cause"),
    [
        (np.zeros(0), 100, "no samples"),
        (np.full(5, np.nan), 100, "NaN"),
        (np.zeros((2, 2, 2)), 100, "shape"),
        (np.zeros(5, complex), 100, "real numbers"),
        (np.zeros(5), None, "sample_rate"),
        (np.zeros(5), 12.5, "whole number"),
    ],
)
def test_bad_arrays_name_their_cause(array, rate, cause):
    with pytest.raises(InputError, match=cause):
        Sound.of(array, rate)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20240301_053000", "2024-03-01 05:30:00"),
        ("S4A03895_20190522_060000", "2019-05-22 06:00:00"),
        ("SM4__0__20190522$060000", "2019-05-22 06:00:00"),
        ("20240301T053000Z", "2024-03-01 05:30:00"),
        ("REC20240301053000", "2024-03-01 05:30:00"),
        ("Recording 2024-03-01 at 05.30.07", "2024-03-01 05:30:07"),
        ("2024-03-01_05h30m07s", "2024-03-01 05:30:07"),
        ("2024-03-01 05-30", "2024-03-01 05:30:00"),
        ("20241301_053000", None),
        ("230312_0808.138", None),
        ("take 2024", None),
    ],
)
def test_clock_time_from_the_name(name, expected):
    clock = read_clock(name, {})
    assert clock.started_at == (expected and datetime.fromisoformat(expected))
    assert clock.utc_offset == (0 if name.endswith("Z") else None)


@pytest.mark.parametrize(
    ("chunk", "content", "offset"),
    [
        (b"guan", b"GUANO|Version: 1.0\nTimestamp:  2023-06-07T21:08:09-03:30\n", -3.5),
        (b"guan", b"GUANO|Version: 1.0\nTimestamp: 2023-06-07 21:08:09\n", None),
        (b"LIST", b"INFOICMT\x2a\0\0\0Recorded at 21:08:09 07/06/2023 (UTC+1) by", 1),
        (b"LIST", b"INFOICMT\x28\0\0\0Recorded at 21:08:09 07/06/2023 (UTC) by", 0),
        (b"bext", bytes(320) + b"2023:06:0721-08-09" + bytes(264), None),
    ],
)
def test_metadata_beats_the_name(tmp_path, chunk, content, offset):
    path = write(tmp_path / "20200101_000000.wav", melody(0.1))
    with_chunk(path, chunk, content)
    audio = open_audio(path)
    assert (audio.clock.started_at, audio.clock.utc_offset) == (
        datetime(2023, 6, 7, 21, 8, 9),
        offset,
    )
    assert audio.length == RATE // 10


def test_discovery_passes_over_what_is_not_a_recording(tmp_path):
    for name in ("b.wav", "[x]/a.WAV", "._b.wav", ".hidden/c.wav", "notes.txt", "p/project.sqlite"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    if os.name == "posix":
        (tmp_path / "loop").symlink_to(tmp_path)
        os.mkfifo(tmp_path / "pipe.wav")
    assert [each.name for each in discover([tmp_path, tmp_path / "b.wav"])] == [
        "[x]/a.WAV",
        "b.wav",
    ]
    with pytest.raises(InputError, match="no file or folder"):
        discover(tmp_path / "absent")


def test_playback_slows_ultrasound_only():
    assert audible_speed(sweep(0.1, 60_000, 40_000, 250_000), 250_000) == 0.1
    assert audible_speed(sweep(0.1, 600, 4000, 192_000), 192_000) == 1
    assert audible_speed(noise(10, rate=360), 360) > 10
    assert "slowed 10 times" in Sound(sweep(0.1, 60_000, 40_000, 250_000), 250_000)._repr_html_()


def test_real_files_read_as_expected(real_data, tmp_path):
    expected = pd.read_csv(real_data / "formats/audio-expected.csv", index_col="recording")
    project = sl.Project(tmp_path / "p")
    project.add(real_data / "formats/audio")
    found = project.recordings.set_index("recording")
    assert set(project.skipped.recording) == set(expected.index[expected.duration.isna()])
    np.testing.assert_allclose(found.duration, expected.duration[found.index], atol=0.01)
    clocks = pd.to_datetime(expected.started_at.dropna())
    assert found.started_at[clocks.index].tolist() == clocks.tolist()
