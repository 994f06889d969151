from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sounds import RATE, noise, sweep, write

import slang_lab as sl
from slang_lab._base.errors import InputError, NotLearnedError, ProjectError, SlangWarning
from slang_lab.algorithms.common.model_file import save_model
from slang_lab.algorithms.transcription import decoder
from slang_lab.algorithms.transcription.training_set import WordTrainingSet
from slang_lab.features import PRESETS
from slang_lab.models._transcriber import Transcriber

# "x" and "y" sound the same. Only the word two before tells them apart.
WORDS = {
    "a": (800, 2000),
    "b": (2000, 800),
    "c": (3000, 3000),
    "x": (5000, 6000),
    "y": (5000, 6000),
}


def run(seed, phrases=12):
    """Samples and true spans. Half of the words follow the one before with no pause."""
    rng, at, rows = np.random.default_rng(seed), 0.2, []
    samples = noise(1.5 * phrases, seed=seed)
    for word in "".join(rng.choice(["acx", "bcy"], phrases)):
        note = sweep(rng.uniform(0.2, 0.3), *np.array(WORDS[word]) * rng.uniform(0.98, 1.02))
        samples[round(at * RATE) :][: len(note)] += note
        rows.append((at, at + len(note) / RATE, word))
        at = rows[-1][1] + rng.choice([0, 0.2])
    start, end, label = map(np.array, zip(*rows, strict=True))
    return samples, sl.spans.table(f"{seed}.wav", start, end, label)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    project = sl.Project(folder / "runs.slang")
    for seed in range(4):
        samples, words = run(seed)
        project.add(write(folder / f"{seed}.wav", samples))
        project.annotations.add(words)
        project.annotations.mark_reviewed(f"{seed}.wav", 0, None, list(WORDS))
    project.learn("general", size=8)
    return project


@pytest.fixture(scope="module")
def transcriber(project):
    return Transcriber().fit(project)


def test_a_new_run_is_written_down_with_its_times(transcriber):
    samples, words = run(9)
    found = transcriber.predict(sl.audio.Sound.of(samples / 5, RATE))
    assert found.label.tolist() == words.label.tolist()
    assert np.abs(found[["start", "end"]] - words[["start", "end"]]).max(axis=None) < 0.06
    is_plain = found.label < "x"
    assert found.score[is_plain].min() > 0.9 > found.score[~is_plain].median()


def test_only_a_trigram_tells_words_that_sound_alike_apart(project):
    two, three = (Transcriber(order=n).cross_validate(project, folds=2) for n in (2, 3))
    assert three.error_rate["(all)"] < 0.03
    assert two.error_rate["(all)"] == two.substitutions["(all)"] / 144 > 0.08
    assert two.index.tolist() == ["0.wav", "1.wav", "2.wav", "3.wav", "(all)"]


def test_decoding_in_windows_gives_what_one_pass_does(transcriber, monkeypatch):
    sound = sl.audio.Sound.of(np.r_[run(8)[0], noise(10), run(9)[0]], RATE)
    whole = transcriber.predict(sound)
    monkeypatch.setattr("slang_lab.features.chunker.MOST_FRAMES", 37)
    monkeypatch.setattr(decoder, "WINDOW", 150)
    monkeypatch.setattr(decoder, "LOOK_AHEAD", 70)
    pd.testing.assert_frame_equal(transcriber.predict(sound), whole, atol=1e-3)
    assert len(whole) == 72


def test_silence_has_no_words_and_a_bad_file_is_skipped(transcriber, tmp_path):
    write(tmp_path / "silent.wav", np.zeros(RATE))
    write(tmp_path / "tiny.wav", noise(0.001))
    write(tmp_path / "word.wav", run(9, 1)[0])
    (tmp_path / "bad.wav").write_text("not audio")
    with pytest.warns(SlangWarning, match="bad.wav"):
        found = transcriber.predict(tmp_path)
    assert found.path.tolist() == [str(tmp_path / "word.wav")] * 3
    assert transcriber.predict(tmp_path / "silent.wav").empty


def test_words_that_fill_their_recordings_teach_too(taught, new_clips):
    found = Transcriber().fit(taught).predict(new_clips)
    assert found.label.tolist() == [name.split("/")[0] for name in found.recording.unique()]
    assert len(found) == 9


def test_pauses_and_order_come_only_from_time_that_is_reviewed_for_every_label(project):
    words = sl.spans.table("r", [0, 2, 2.5, 4, 9], [1, 3, 3.5, 4.5, 10], list("ababa"))
    script = WordTrainingSet(words, sl.spans.table("r", [0, 3, 1.5], [3, 5, 8], list("aab")))
    assert script.runs() == [[1, 0, 1]]
    pauses = script.examples(PRESETS["general"]).query("label == ''").sort_values("start")
    assert pauses[["start", "end"]].to_numpy().tolist() == [[1.5, 2], [3.5, 4], [4.5, 5]]
    with pytest.raises(InputError, match="complete=True"):
        Transcriber().fit(project, project.annotations.truth())


def test_a_transcriber_is_saved_and_a_damaged_one_refused(transcriber, tmp_path):
    sound, path, model = sl.audio.Sound.of(run(9)[0], RATE), tmp_path / "m", transcriber.model
    transcriber.save(path)
    pd.testing.assert_frame_equal(Transcriber.load(path).predict(sound), transcriber.predict(sound))
    for name in ("following", "last", "bounds"):
        arrays = model.arrays() | {name: model.arrays()[name] + 1}
        save_model(path, "transcriber", {"labels": model.labels, "order": 3}, arrays, model.cepstra)
        with pytest.raises(ProjectError, match="damaged"):
            Transcriber.load(path)


def test_a_stored_transcriber_still_reads():
    samples, words = run(9)
    stored = Transcriber.load(Path(__file__).parent / "stored" / "transcriber.slangmodel")
    assert stored.predict(sl.audio.Sound.of(samples, RATE)).label.tolist() == words.label.tolist()


def test_mistakes_are_named(project):
    with pytest.raises(NotLearnedError, match="fit"):
        Transcriber().predict(project)
    with pytest.raises(InputError, match="order"):
        Transcriber(order=0)
    with pytest.raises(InputError, match="goes to `fit`"):
        Transcriber(project)
