import io
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
import soxr
from sounds import noise
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab._base.errors import InputError, SlangWarning
from slang_lab.algorithms.speakers import diarization
from slang_lab.algorithms.speakers.cepstra import CEPSTRA
from slang_lab.audio.measure import Measure
from slang_lab.cli.application import app
from slang_lab.datasets.synthesis.signals import RATE
from slang_lab.datasets.synthesis.speech import VOICES, utterance
from slang_lab.metrics import diarization_error

LOW, MIDDLE, HIGH = VOICES
CASTS = {"a": [LOW, HIGH] * 3, "b": [MIDDLE, LOW] * 3, "c": [HIGH] * 3}


@pytest.fixture(scope="module")
def talks():
    """Each recording's samples, and the true turns."""
    rng, sounds, turns = np.random.default_rng(0), {}, []
    for name, cast in CASTS.items():
        sound = np.zeros(RATE)
        for voice in cast:
            said = np.concatenate([utterance(rng, VOICES[voice]) for _ in range(2)])
            turns.append((f"{name}.wav", len(sound) / RATE, (len(sound) + len(said)) / RATE, voice))
            sound = np.r_[sound, 0.05 * said / said.std(), np.zeros(RATE // 10)]
        sounds[name] = sound + noise(len(sound) / RATE, 0.001, RATE)
    return sounds, sl.spans.table(*zip(*turns, strict=True))


@pytest.fixture
def truth(talks):
    return talks[1]


@pytest.fixture
def project(talks, tmp_path):
    opened = sl.Project(tmp_path / "p.slang")
    for (name, sound), rate, gain in zip(
        talks[0].items(), (RATE, 8000, 44_100), (1, 0.1, 2), strict=True
    ):
        opened.add(gain * soxr.resample(sound, RATE, rate), sample_rate=rate, name=f"{name}.wav")
    return opened


def in_one_recording(spans):
    shift = 1000 * spans.recording.map({"a.wav": 0, "b.wav": 1, "c.wav": 2})
    return spans.assign(recording="all", start=spans.start + shift, end=spans.end + shift)


def test_voices_are_told_apart_and_keep_their_label_at_any_rate_and_gain(project, truth):
    found = sl.find.speakers(project)
    assert found.label.unique().tolist() == ["speaker 1", "speaker 2", "speaker 3"]
    errors = diarization_error(in_one_recording(truth), in_one_recording(found), collar=0.25)
    assert errors["confused"] < 0.03
    assert errors["error"] < 0.1


def test_a_long_talk_is_taken_in_stretches_that_agree(project, truth, monkeypatch):
    monkeypatch.setattr(diarization, "MOST_FRAMES", 700)
    found = sl.find.speakers(project, within=truth)
    assert diarization_error(truth, found)["error"] < 0.03


def test_a_name_given_once_follows_that_voice_only(project, truth):
    turns = sl.find.speakers(project, within=truth)
    first = turns[(turns.recording == "a.wav") & (turns.label == "speaker 1")]
    project.annotations.accept(first.assign(label="host"))
    found = sl.find.speakers(project, within=truth)
    named = found[found.label == "host"]
    assert diarization_error(truth[truth.label == LOW], named)["error"] < 0.03
    assert named.score.between(0.5, 1).all()

    project.annotations.reject(named[named.recording == "b.wav"].head(1))
    found = sl.find.speakers(project, within=truth)
    assert set(found.recording[found.label == "host"]) == {"a.wav"}


def test_only_true_annotations_that_are_said_to_be_speakers_name_a_voice(project, truth):
    project.annotations.add(sl.find.speakers(project).assign(label="guess"))
    project.annotations.add(truth.query("recording == 'a.wav' and label == @HIGH"))
    assert sl.find.speakers(project).label.str.startswith("speaker ").all()
    arguments = ["find", "speakers", "--project", str(project.path), "--name", HIGH]
    printed = pd.read_csv(io.StringIO(CliRunner().invoke(app, arguments).stdout))
    assert set(printed.recording[printed.label == HIGH]) == {"a.wav", "c.wav"}
    with pytest.raises(InputError, match="'guess'"):
        sl.find.speakers(project, names="guess")


def test_a_name_on_too_little_speech_warns_and_is_not_reused(project):
    span = {"recording": "a.wav", "start": 1, "end": 1.6, "label": "speaker 1", "kind": "speaker"}
    project.annotations.add(span)
    with pytest.warns(SlangWarning, match="Too little is heard of 'speaker 1'"):
        found = sl.find.speakers(project).query("label == 'speaker 1'")
    assert found.recording.tolist() == ["a.wav"]
    assert found.end.item() < 2


def test_a_word_is_too_little_to_make_a_new_speaker(project):
    found = sl.find.speakers(project, within=sl.spans.table("a.wav", [1.5], 2))
    assert found[["start", "end", "label"]].values.tolist() == [[1.5, 2, "unknown speaker"]]
    with pytest.raises(InputError, match="absent"):
        sl.find.speakers(project, within=sl.spans.table("absent", [0], 1))


def test_no_speech_gives_no_turns(tmp_path):
    project = sl.Project(tmp_path / "p.slang")
    assert sl.find.speakers(project).empty
    for name, sound in {"hiss": noise(5), "silence": np.zeros(50_000), "scrap": np.ones(1)}.items():
        project.add(sound, sample_rate=24_000, name=name)
    everywhere = sl.spans.table(project.recordings.recording, [0] * 3, 5)
    for within in None, everywhere:
        found = sl.find.speakers(project, within=within)
        assert found.empty
        assert list(found) == [*sl.spans.COLUMNS, "kind", "origin"]


def test_pieces_give_the_frames_of_one_pass(talks):
    sound = sl.audio.Sound(talks[0]["c"].astype(np.float32), RATE)
    whole, pieces = CEPSTRA.of(sound), Measure("", CEPSTRA.rows, CEPSTRA.margin, 3).of(sound)
    assert pieces["frame"].tolist() == whole["frame"].tolist()
    assert np.abs(pieces["features"] - whole["features"]).mean() < 0.001


def counted_errors(truth, found, collar):
    """Second by second, under every pairing of labels."""
    totals = np.zeros(4)
    for name in "abc":
        true, said = (spans[spans.recording == name] for spans in (truth, found))
        moments = [
            [set(spans.label[(spans.start < t) & (t < spans.end)]) for spans in (true, said)]
            for t in np.arange(0.5, 40)
            if not (np.abs(np.r_[true.start, true.end] - t) < collar).any()
        ]
        agreed = max(
            sum(order[int(each)] in wanted for wanted, given in moments for each in given)
            for order in permutations("0123")
        )
        wanted, given = np.array([[len(a), len(b)] for a, b in moments]).T
        both = np.minimum(wanted, given).sum()
        totals += wanted.sum(), wanted.sum() - both, given.sum() - both, both - agreed
    return totals[1:] / totals[0]


@pytest.mark.parametrize(("seed", "collar"), list(product(range(4), (0, 1))))
def test_the_error_rate_agrees_with_counting(seed, collar):
    rng = np.random.default_rng(seed)

    def drawn(recordings, labels):
        starts = rng.integers(0, 30, 10)
        names, labels = rng.choice(list(recordings), 10), rng.choice(list(labels), 10)
        return sl.spans.table(names, starts, starts + rng.integers(0, 10, 10), labels)

    truth, found = drawn("ab", "012"), drawn("aabc", "0123")
    expected = counted_errors(truth, found, collar)
    errors = diarization_error(truth, found, collar=collar)
    assert errors.tolist() == pytest.approx([expected.sum(), *expected])


def test_the_error_rate_of_nothing_and_of_bad_input(truth):
    assert diarization_error(truth, truth[:0]).tolist() == [1, 1, 0, 0]
    with pytest.raises(InputError, match="no speech"):
        diarization_error(truth[:0], truth)
    with pytest.raises(InputError, match="collar"):
        diarization_error(truth, truth, collar=-1)
