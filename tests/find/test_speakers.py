import io
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
import soxr
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sounds import noise
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab._base.errors import InputError, SlangWarning
from slang_lab.algorithms.common.mixtures import DiagonalMixture
from slang_lab.algorithms.speakers import diarization, segments
from slang_lab.algorithms.speakers.cepstra import CEPSTRA
from slang_lab.algorithms.speakers.clustering import cluster
from slang_lab.algorithms.speakers.roster import Roster
from slang_lab.audio.measure import Measure
from slang_lab.cli.application import app
from slang_lab.datasets.synthesis.signals import RATE
from slang_lab.datasets.synthesis.speech import VOICES, utterance
from slang_lab.features.gaussians import moments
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
    assert found.label.nunique() == 3
    assert diarization_error(truth, found)["error"] < 0.04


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


@pytest.mark.parametrize(
    ("shifts", "label", "resembles"),
    [
        ({"ann": 0.1, "bo": -0.2}, "ann", None),
        ({"ann": 0.2, "bo": -0.21}, "speaker 1", "ann"),
        ({"ann": 0.33}, "speaker 1", "ann"),
        ({"ann": 0.5}, "speaker 1", None),
    ],
)
def test_a_name_needs_a_near_voice_and_no_rival(shifts, label, resembles):
    voice = np.random.default_rng(0).normal(size=(3000, 25))
    roster = Roster({name: [moments(voice + shift)] for name, shift in shifts.items()}, shifts)
    (verdict,) = roster.labels("a", [(moments(voice), [])])
    assert (verdict.label, verdict.resembles) == (label, resembles)


def test_someone_who_cuts_in_does_not_get_the_name_of_who_holds_the_floor(project, truth, capsys):
    project.annotations.add(truth.query("recording == 'c.wav'").assign(kind="speaker"))
    talk = truth.query("recording == 'a.wav'")
    word = talk.head(1).assign(end=talk.start.iloc[0] + 0.9)
    found = sl.find.speakers(project, within=pd.concat([word, talk[talk.label == HIGH]]))
    assert found.label.tolist() == ["unknown speaker", HIGH, HIGH, HIGH]
    assert found.resembles.iloc[0] == HIGH
    assert "evidence is weak" in "".join(capsys.readouterr())


def said_digits(folder, speakers):
    """Turns of five words each, in which nothing is said twice."""
    rng, parts = np.random.default_rng(0), []
    words = {each: iter(rng.permutation(sorted((folder / each).iterdir()))) for each in speakers}
    for speaker in (order := rng.permutation(list(speakers) * 15)):
        parts.append(
            np.concatenate([np.pad(sf.read(next(words[speaker]))[0], 400) for _ in range(5)])
        )
    edges = np.cumsum([0, *map(len, parts)]) / 8000
    return np.concatenate(parts), sl.spans.table("talk", edges[:-1], edges[1:], order)


def test_real_voices_are_counted_and_told_apart(real_data, tmp_path):
    sound, truth = said_digits(real_data / "digits", ["george", "jackson", "lucas"])
    project = sl.Project(tmp_path / "p.slang")
    project.add(sound, sample_rate=8000, name="talk")
    found = sl.find.speakers(project, within=truth)
    assert found.label.nunique() == 3
    assert diarization_error(truth, found)["confused"] < 0.05


def test_an_embedding_that_knows_the_voices_parts_them_and_noise_is_ignored():
    rng, frames = np.random.default_rng(0), np.arange(12_000)
    voices = rng.integers(2, size=50).repeat(240)
    words = rng.normal(size=(1000, 25)).repeat(12, axis=0)
    features = words + rng.normal(size=words.shape) + 0.25 * voices[:, None]

    def knowing(seconds):
        return noisy(seconds) + 2 * voices[(seconds.mean(axis=1) * 50).astype(int), None]

    def noisy(seconds):
        return rng.normal(size=(len(seconds), 16))

    alone = cluster(frames, features)
    assert adjusted_rand_score(voices, alone) < 0.1
    assert cluster(frames, features, noisy).tolist() == alone.tolist()
    assert adjusted_rand_score(voices, cluster(frames, features, knowing)) > 0.8


def test_a_projects_embedding_is_used_unless_it_is_left_out(project, truth, monkeypatch):
    project.learn(size=16)
    project.embed(
        lambda samples: np.abs(np.fft.rfft(samples))[:640].reshape(16, -1).mean(axis=1),
        sample_rate=8000,
        window=1,
    )
    seen = []
    monkeypatch.setattr(segments, "_weight", lambda theirs, *_: seen.append(theirs) or 0.1)
    sl.find.speakers(project, within=truth, embedding=False)
    command = ["find", "speakers", "--project", str(project.path), "--no-embedding"]
    assert "speaker 1" in CliRunner().invoke(app, command).stdout
    assert not seen
    assert diarization_error(truth, sl.find.speakers(project, within=truth))["error"] < 0.03
    assert seen[0].std() > 0.1


@pytest.mark.parametrize("length", [119, 120, 121, 150, 200, 400])
def test_few_or_constant_frames_are_one_speaker(length):
    rng = np.random.default_rng(length)
    frames = rng.choice([1, 30], length, p=[0.95, 0.05]).cumsum()
    for features in np.ones((length, 25)), rng.normal(size=(length, 25)):
        assert not cluster(frames, features, lambda seconds: np.zeros((len(seconds), 4))).any()


def test_a_mixture_scores_and_fits_as_scikit_learns_does():
    rng = np.random.default_rng(0)
    rows = np.r_[rng.normal(-1, 0.5, (1500, 3)), rng.normal(1, 0.8, (2500, 3))]
    ours, theirs = DiagonalMixture.of(rows, 2), GaussianMixture(2, covariance_type="diag").fit(rows)
    assert ours.log_likelihoods(rows) == pytest.approx(theirs.score_samples(rows), abs=0.15)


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
        assert list(found) == [*sl.spans.COLUMNS, "kind", "origin", "resembles"]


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
