import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soxr
from clips import KINDS, clip, folders
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge as Reference
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR
from sounds import RATE, melody, noise, sweep, write

import slang_lab as sl
from slang_lab._base.errors import AudioError, InputError, NotLearnedError, SlangWarning
from slang_lab.algorithms.classification.training_set import Evidence, examples
from slang_lab.algorithms.common import batch, kernel_ridge
from slang_lab.audio import Sound, open_audio

pytestmark = pytest.mark.filterwarnings("error::slang_lab._base.errors.SlangWarning")


def test_new_clips_get_their_labels_even_where_only_order_tells(classifier, new_clips):
    found = classifier.predict(new_clips)
    assert list(found) == ["recording", "start", "end", "label", "score", "path", "fingerprint"]
    assert found.label.tolist() == folders(found)
    assert found.end.tolist() == [2.4] * 9
    assert found.path.tolist() == [str(new_clips / name) for name in found.recording]
    assert classifier.weights["order"].sum() > classifier.weights["counts"].sum()


def test_a_score_is_the_same_alone_and_among_other_files(classifier, new_clips):
    together = classifier.predict(new_clips, all_labels=True)
    assert np.allclose(together.groupby("recording").score.sum(), 1)
    for path, rows in together.groupby("path"):
        assert classifier.predict(path, all_labels=True).score.tolist() == rows.score.tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_a_label_survives_gain_sample_rate_and_padding(classifier, kind):
    samples = clip(kind, np.random.default_rng(5))
    for sound in (
        Sound(samples / 10, RATE),
        Sound(soxr.resample(samples, RATE, 44_100), 44_100),
        Sound(np.pad(samples, (0, 5 * RATE)), RATE),
    ):
        assert classifier.predict(sound).label.tolist() == [kind]


def test_silence_and_a_single_sample_get_no_confident_label(classifier):
    for samples in (np.zeros(RATE), np.ones(1)):
        assert classifier.predict(Sound.of(samples, RATE)).score[0] < 0.7


def test_spans_are_labelled_alike_by_every_route(classifier, taught, tmp_path):
    rng = np.random.default_rng(7)
    samples = np.concatenate([part for k in KINDS for part in (clip(k, rng), noise(17.6))])
    path = write(tmp_path / "long.wav", samples)
    spans = sl.spans.table("long.wav", [40, 0, 20, 60], [42.4, 2.4, 22.4, 60])
    expected = classifier.predict(path, spans)
    assert expected.label[:3].tolist() == [KINDS[2], *KINDS[:2]]
    other = sl.Project(tmp_path / "other.slang")
    other.add(path)
    for given in ((expected,), (other, spans), (open_audio(path).sound(), spans)):
        assert classifier.predict(*given).score.tolist() == expected.score.tolist()
    stored, read = classifier.predict(taught), classifier.predict(taught.path.parent / "audio")
    pd.testing.assert_frame_equal(stored, read.drop(columns=["path", "fingerprint"]))
    for given in ((path, spans.assign(recording="x")), (taught, spans)):
        with pytest.raises(InputError, match="no recording"):
            classifier.predict(*given)
    with pytest.raises(InputError, match="lasts 60 s"):
        classifier.predict(path, spans.assign(start=61, end=62))


def test_a_file_split_across_cores_gives_the_same_snips(classifier, tmp_path, monkeypatch):
    monkeypatch.setattr("slang_lab.snips.pieces.PIECE_FRAMES", 100)
    path = write(tmp_path / "long.wav", melody(12))
    ((_, snips),) = batch.AudioBatch(classifier.snipper, path)
    assert np.array_equal(snips, classifier.snipper.snip(open_audio(path)))


def test_bad_files_do_not_end_a_batch(classifier, new_clips, tmp_path):
    shutil.copy(new_clips / "whistle/0.wav", tmp_path / "good.wav")
    (tmp_path / "empty.wav").touch()
    write(tmp_path / "slow.wav", noise(5, rate=200), 200)
    with pytest.warns(SlangWarning, match="Skipped 2 files.*empty.wav: the file is empty"):
        found = classifier.predict(tmp_path)
    assert found.recording.tolist() == ["good.wav"]
    assert "outside the model's band" in found.attrs["skipped"]["slow.wav"]
    with pytest.raises(AudioError, match="empty"):
        classifier.predict(tmp_path / "empty.wav")
    with pytest.warns(SlangWarning, match="misses part of the model's band"):
        classifier.predict(Sound(noise(1), 8000))


def test_files_of_one_name_stay_apart(classifier, new_clips):
    found = classifier.predict([new_clips / kind / "0.wav" for kind in KINDS])
    assert found.recording.tolist() == ["0.wav", "low-high/0.wav", "whistle/0.wav"]
    assert found.label.tolist() == list(KINDS)


def test_a_chosen_channel_is_heard_and_kept(classifier, tmp_path):
    rng = np.random.default_rng(3)
    path = write(tmp_path / "two.wav", np.column_stack([clip(k, rng) for k in KINDS[:2]]))
    found = pd.concat([classifier.predict(path, channel=channel) for channel in (0, 1)])
    assert found.label.tolist() == classifier.predict(found).label.tolist() == list(KINDS[:2])


def test_why_points_at_the_notes(classifier, new_clips):
    reasons = classifier.why(classifier.predict(new_clips / "whistle/0.wav").iloc[0])
    middles = (reasons.start + reasons.end)[:3] / 2
    assert (np.minimum(abs(middles - 0.65), abs(middles - 1.75)) < 0.3).all()
    assert reasons.score[0] > 0
    assert all(reasons.snips)
    assert "path" in reasons


@pytest.mark.parametrize("estimator", [None, SVC(C=10)])
def test_clips_with_several_labels_or_none(tmp_path, estimator):
    def mix(number, seed):
        present = {name for bit, name in enumerate(("low", "high")) if number >> bit & 1}
        notes = (sweep(1, *[{"low": 600, "high": 5000}[name] + 9 * seed] * 2) for name in present)
        return noise(1, seed=seed) + sum(notes), present

    for seed in range(24):
        write(tmp_path / "audio" / f"{seed}.wav", mix(seed % 4, seed)[0])
    project = sl.Project(tmp_path / "p.slang")
    project.add(tmp_path / "audio")
    project.learn("general", size=32)
    rows = [(f"{seed}.wav", 0, 1, name) for seed in range(24) for name in mix(seed % 4, seed)[1]]
    spans = pd.DataFrame(rows, columns=["recording", "start", "end", "label"])
    classifier = sl.Classifier(estimator=estimator).fit(project, spans, complete=True)
    for number in range(4):
        samples, present = mix(number, 13 - number)
        assert set(classifier.predict(Sound(samples + noise(1, seed=99), RATE)).label) == present
    if estimator is None:
        # A steady tone is its clip's background, which would be held out whole.
        evaluation = classifier.cross_validate(
            project, spans, complete=True, folds=3, groups="recording"
        )
        assert evaluation.kind == "multi-label"
        assert evaluation.scores.f1.min() > 0.9
    with pytest.raises(InputError, match="several labels"):
        sl.Classifier(multi_label=False).fit(project, spans)


def test_one_label_is_learned_against_the_reviewed_rest(taught, new_clips):
    found = sl.Classifier("whistle").fit(taught).predict(new_clips)
    assert folders(found) == ["whistle"] * 3


def test_unreviewed_time_is_unknown_not_negative():
    truth = sl.spans.table(list("aabcdefg"), [0] * 8, 1, list("xyxxxyyy"))
    reviewed = sl.spans.table(list("bcdefg"), [0] * 6, 1, list("yyyxxx"))
    truth = pd.concat([truth, sl.spans.table("h", [0], 1, "x")])
    evidence = Evidence(truth, truth, sl.spans.table(), reviewed, pd.Series(1.0, list("abcdefgh")))
    expected = [[1, 1], *[[1, 0]] * 3, *[[0, 1]] * 3, [1, np.nan]]
    assert np.array_equal(examples(evidence, None).truth, expected, equal_nan=True)
    with pytest.warns(SlangWarning, match="Hardly a clip is known not to be 'x'"):
        assert examples(replace(evidence, reviewed=reviewed[:0]), None).truth[-1, 1] == 0


def test_a_models_labels_are_not_learned_from_and_a_model_outlives_relearning(card, tmp_path):
    project = sl.Project(tmp_path / "p.slang")
    project.add(card)
    project.learn(size=16)
    spans = sl.spans.table("a.wav", range(6), range(1, 7), list("xyxyxy"), 0.9)
    project.annotations.add(spans)
    with pytest.raises(InputError, match="no labels to learn from"):
        sl.Classifier().fit(project)
    project.annotations.accept(spans)
    classifier = sl.Classifier().fit(project)
    before = classifier.predict(project)
    project.learn(size=8)
    pd.testing.assert_frame_equal(classifier.predict(project), before)


def test_too_few_examples_say_so(taught):
    truth = taught.annotations.truth()
    with pytest.raises(InputError, match="clips that are not 'whistle'"):
        sl.Classifier().fit(taught, truth[truth.label == "whistle"])
    with pytest.warns(SlangWarning, match="'whistle' has only 1 example"):
        sl.Classifier().fit(taught, truth[:17])
    with pytest.raises(InputError, match="'whistle' must be in at least 2 recordings"):
        sl.Classifier().cross_validate(taught, truth[:17])


def test_misuse_names_its_cause(classifier, tmp_path):
    with pytest.raises(NotLearnedError, match="fit"):
        sl.Classifier().predict(tmp_path)
    for call, message in [
        (lambda: sl.Classifier(estimator=SVR()), "scikit-learn classifier"),
        (lambda: sl.Classifier(SVC()), "estimator="),
        (lambda: sl.Classifier().fit("clips/"), "Project"),
        (lambda: classifier.predict(tmp_path), "no audio files"),
        (lambda: classifier.predict(np.zeros(9)), "needs its rate"),
        (lambda: classifier.predict(sl.spans.table("a", [0], [1])), "no `path`"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_the_vectorizer_works_in_a_scikit_learn_pipeline(taught, learned):
    corpus = taught.corpus()
    labels = [each.recording.split("/")[0] for each in corpus]
    pipeline = make_pipeline(sl.models.SnipVectorizer(), LogisticRegression(C=100))
    assert cross_val_score(pipeline, corpus, labels, cv=4).mean() == 1
    bag = clone(pipeline[0]).set_params(parts=1, ngram=1).fit(corpus)
    backwards = replace(corpus[0], codes=corpus[0].codes[::-1], levels=corpus[0].levels[::-1])
    rows = bag.transform([corpus[0], backwards])
    assert np.allclose(*rows[:, :-20], atol=1e-5)
    assert rows.shape[1] == len(bag.get_feature_names_out())
    with pytest.raises(InputError, match="other alphabets"):
        bag.transform(learned.corpus())


def test_the_ridge_equals_scikit_learn_and_refitting_without_each_example(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "RIDGES", (0.1,))
    rng = np.random.default_rng(0)
    vectors, truth = rng.normal(0, 0.3, (30, 6)), np.eye(3)[rng.integers(3, size=30)]
    model = kernel_ridge.KernelRidge.fit(vectors.astype(np.float32), truth, False)
    kernel = np.exp(-np.square(vectors[:, None] - vectors).sum(axis=2) / 2) + 1
    expected = Reference(0.1, kernel="precomputed").fit(kernel, truth).predict(kernel)
    logits = np.log(model.scores(vectors.astype(np.float32), False))
    assert np.corrcoef(np.diff(logits).ravel(), np.diff(expected).ravel())[0, 1] > 0.9999
    for row, left_out in enumerate(kernel_ridge._solve(vectors, truth)[1]):
        rest = np.arange(30) != row
        assert np.allclose(
            left_out, vectors[row] @ kernel_ridge._solve(vectors[rest], truth[rest])[0]
        )


def test_scores_are_calibrated_and_a_rare_label_keeps_its_landmarks(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "MOST_LANDMARKS", 60)
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 3000, p=[0.6, 0.38, 0.02])
    truth = np.eye(3)[labels]
    vectors = (0.4 * truth + rng.normal(0, 0.3, truth.shape)).astype(np.float32)
    assert set(np.flatnonzero(labels[:600] == 2)) <= set(
        kernel_ridge.balanced_rows(truth[:600], 60)
    )
    scores = kernel_ridge.KernelRidge.fit(vectors[:600], truth[:600], False).scores(
        vectors[600:], False
    )
    right = scores.argmax(axis=1) == labels[600:]
    assert 0.7 < right.mean() == pytest.approx(scores.max(axis=1).mean(), abs=0.04)


def test_speech_has_more_alphabets_unless_some_were_chosen(card, tmp_path):
    project = sl.Project(tmp_path / "p.slang")
    project.add(card / "a.wav")
    project.learn("speech", size=8)
    assert project.snipper.alphabets[4:] == ("vowel", "contrast")
    project.learn("general")
    assert len(project.snipper.alphabets) == 4
    project.learn(alphabets=["timbre"])
    project.learn("speech")
    assert project.snipper.alphabets == ("timbre",)
