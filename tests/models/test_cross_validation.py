import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, noise, sweep, write

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.metrics import ALL, evaluate_clips
from slang_lab.metrics.folds import assign_folds
from slang_lab.models._common import clips
from slang_lab.plot import confusion, curves


@given(st.integers(0, 10_000), st.integers(3, 6))
def test_folds_keep_groups_whole_and_every_label_in_training(seed, folds):
    rng = np.random.default_rng(seed)
    counts = pd.DataFrame(rng.poisson(0.3, (20, 3)), [f"r{n}" for n in range(20)])
    counts.iloc[:2] += 1
    groups = pd.Series(np.arange(20) % 7, counts.index)
    dealt = assign_folds(counts, folds, groups)
    assert (dealt.groupby(groups).nunique() == 1).all()
    assert dealt.nunique() == folds
    assert all(counts[dealt != fold].sum().all() for fold in dealt)


def test_no_alphabet_hears_the_group_that_it_is_tested_on(taught, monkeypatch):
    heard, learn = [], clips.learn_snipper

    def spy(sources, *arguments, **options):
        heard.append(set(sources))
        return learn(sources, *arguments, **options)

    monkeypatch.setattr(clips, "learn_snipper", spy)
    takes = pd.Series({name: int(name[-5]) % 3 for name in taught.recordings.recording})
    labelled = taught.annotations.truth()[1:]  # The unlabelled clip belongs to a group too.
    evaluation = sl.Classifier().cross_validate(taught, labelled, groups=takes)
    assert sorted(tuple(sorted(set(takes[list(each)]))) for each in heard) == [
        (0, 1),
        (0, 2),
        (1, 2),
    ]
    assert evaluation.accuracy == 1
    assert evaluation.predictions.recording.tolist() == labelled.recording.tolist()
    assert "on 3 groups" in repr(evaluation)


def test_channels_of_one_file_are_one_group(tmp_path):
    path = write(tmp_path / "two.wav", np.column_stack([noise(6), noise(6, seed=1)]))
    project = sl.Project(tmp_path / "p.slang")
    for channel in (0, 1):
        project.add(path, channel=channel)
    names = np.repeat(project.recordings.recording.to_numpy(), 2)
    spans = sl.spans.table(names, [0, 3] * 2, [3, 6] * 2, list("xyxy"))
    with pytest.raises(InputError, match="at least 2 files"):
        sl.Classifier().cross_validate(project, spans)


def test_labels_that_only_name_recordings_score_no_better_than_chance(tmp_path):
    for number in range(12):
        write(tmp_path / "audio" / f"{number}.wav", noise(4) + sweep(4, *[400 * 1.3**number] * 2))
    project = sl.Project(tmp_path / "p.slang")
    project.add(tmp_path / "audio")
    project.learn("general", size=32)
    number, start = np.divmod(np.arange(48), 4)
    spans = sl.spans.table([f"{n}.wav" for n in number], start, start + 1, number % 2)
    classifier = sl.Classifier().fit(project, spans)
    assert evaluate_clips(spans, classifier.predict(project, spans)).accuracy == 1
    assert classifier.cross_validate(project, spans, folds=3).accuracy < 0.7


@pytest.mark.slow
def test_a_detector_is_cross_validated_on_reviewed_time(tmp_path):
    starts = np.arange(1.25, 18, 3)
    for seed in range(3):
        samples = noise(20, seed=seed)
        for start in starts:
            samples[round(start * RATE) :][: RATE // 2] += sweep(0.5, 2000 + 30 * seed, 4000)
        write(tmp_path / "audio" / f"{seed}.wav", samples)
    project = sl.Project(tmp_path / "p.slang")
    project.add(tmp_path / "audio")
    project.learn("general", size=32)
    names = np.repeat(["0.wav", "1.wav", "2.wav"], 6)
    project.annotations.add(sl.spans.table(names, [*starts] * 3, [*starts + 0.5] * 3, "chirp"))
    with pytest.raises(InputError, match="reviewed time"):
        sl.Detector().cross_validate(project)
    for name in ("0.wav", "1.wav"):
        project.annotations.mark_reviewed(name, 0, None, "chirp")
    evaluation = sl.Detector().cross_validate(project, folds=2)
    assert evaluation.confusion.loc["chirp"].sum() == 12
    assert evaluation.scores.loc[ALL, ["f1", "segment_f1", "average_precision"]].min() > 0.9
    assert evaluation.high.loc[ALL, "false_alarms_per_hour"] > 100


def test_figures_show_the_counts_and_keep_labels_as_text():
    truth = sl.spans.table(list("rstu"), [0] * 4, 1, ["<b>", "<b>", "1", "1"])
    evaluation = evaluate_clips(
        truth, truth.assign(label=["<b>", "1", "1", "1"], score=[9, 6, 7, 8])
    )
    (heatmap,) = confusion(evaluation).data
    assert heatmap.x == ("1", "&lt;b&gt;")
    assert np.array_equal(heatmap.text, [["2", ""], ["1", "1"]])
    line = curves(evaluation).data[0]
    assert np.allclose([line.x, line.y], [[0.5, 1, 1], [1, 1, 2 / 3]])
    assert np.allclose(curves(evaluation, "roc").data[0].x, [0, 0, 0.5])
    assert curves(evaluation, "det").data[0].x[-1] == 0
