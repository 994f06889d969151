import mir_eval
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn import metrics as reference

from slang_lab import spans
from slang_lab._base.errors import InputError
from slang_lab.metrics import ALL, NOTHING, evaluate_clips, evaluate_events, event_f1, match_events
from slang_lab.metrics.confidence import poisson, wilson

seeds = st.integers(0, 10_000)
few = settings(max_examples=10)
LABELS = np.array(["a", "b", "c"])
MINUTE = pd.DataFrame({"recording": ["r"], "duration": [60.0]})


def clip_rows(rows, columns, scores=np.nan):
    return spans.table(
        [f"{row:03}" for row in rows], np.zeros(len(rows)), 1, LABELS[columns], scores
    )


def every_score(scores):
    return clip_rows(*np.nonzero(np.ones_like(scores)), scores.ravel())


def events(rng, count, labels="a"):
    start = rng.uniform(0, 55, count)
    end = start + rng.uniform(0.1, 4, count)
    return spans.table("r", start, end, rng.choice(list(labels), count), rng.random(count))


def jittered(rng, truth):
    found = pd.concat([truth.sample(frac=0.8, random_state=rng), events(rng, 8, set(truth.label))])
    start = (found.start + rng.normal(0, 0.15, len(found))).clip(0)
    return found.assign(start=start, end=np.maximum(found.end, start) + rng.random(len(found)) / 2)


@few
@given(seeds)
def test_single_label_measures_equal_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    true = np.r_[0, 1, 2, rng.integers(3, size=40)]
    scores = (rng.random((43, 3)) + 0.4 * np.eye(3)[true]).round(1)  # Rounding makes ties.
    result = evaluate_clips(clip_rows(range(43), true), every_score(scores))
    said = scores.argmax(axis=1)
    expected = reference.precision_recall_fscore_support(true, said, zero_division=np.nan)[:3]
    assert np.allclose(result.scores.iloc[:3, :3].T, expected, equal_nan=True)
    assert result.accuracy == pytest.approx(reference.accuracy_score(true, said))
    assert np.array_equal(result.confusion, reference.confusion_matrix(true, said))
    for at, label in enumerate(LABELS):
        args, row, curve = (
            (true == at, scores[:, at]),
            result.scores.loc[label],
            result.curve(label),
        )
        assert row.average_precision == pytest.approx(reference.average_precision_score(*args))
        assert row.roc_auc == pytest.approx(reference.roc_auc_score(*args))
        false, hits, _ = reference.roc_curve(*args, drop_intermediate=False)
        assert np.allclose(curve[["false_alarm_rate", "recall"]].T, [false[1:], hits[1:]])
        assert np.allclose(curve.precision[::-1], reference.precision_recall_curve(*args)[0][:-1])
        assert row.equal_error_rate == pytest.approx(np.interp(1, false + hits, false))
        false, missed, thresholds = reference.det_curve(*args)
        real = np.isfinite(thresholds)
        points = curve.set_index("threshold").loc[thresholds[real]]
        assert np.allclose(points[["false_alarm_rate", "miss_rate"]].T, [false[real], missed[real]])


@few
@given(seeds)
def test_multi_label_measures_equal_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    true = np.vstack([np.eye(3), rng.random((30, 3)) < 0.4])
    scores = 0.7 * rng.random(true.shape) + 0.3 * true
    result = evaluate_clips(clip_rows(*np.nonzero(true)), every_score(scores), multi_label=True)
    overall = result.scores.loc[ALL]
    assert overall.f1 == pytest.approx(reference.f1_score(true, scores >= 0.5, average="micro"))
    assert overall.average_precision == pytest.approx(
        reference.average_precision_score(true, scores)
    )
    assert overall.roc_auc == pytest.approx(reference.roc_auc_score(true, scores))


@given(seeds, st.sampled_from([0.05, 0.2, 1.0]))
def test_collar_matching_equals_mir_eval(seed, collar):
    rng = np.random.default_rng(seed)
    truth = events(rng, 30)
    found = jittered(rng, truth)
    notes = [(each[["start", "end"]].to_numpy(), np.ones(len(each))) for each in (truth, found)]
    expected = mir_eval.transcription.precision_recall_f1_overlap(
        *notes[0], *notes[1], onset_tolerance=collar, offset_min_tolerance=collar
    )
    assert event_f1(truth, found, collar=collar) == pytest.approx(expected[2])


@given(seeds, st.sampled_from([0.01, 0.3, 0.8]))
def test_overlap_matching_is_as_large_as_brute_force(seed, overlap):
    rng = np.random.default_rng(seed)
    truth, found = events(rng, 40, "ab"), events(rng, 50, "ab")
    allowed = np.array(
        [
            a.label == b.label
            and min(a.end, b.end) - max(a.start, b.start)
            >= overlap * (max(a.end, b.end) - min(a.start, b.start))
            for rows in [list(found.itertuples())]
            for a in truth.itertuples()
            for b in rows
        ]
    ).reshape(40, 50)
    pairs = match_events(truth, found, overlap=overlap)
    assert allowed[tuple(pairs.T)].all()
    assert len(set(pairs[:, 1])) == allowed[optimize.linear_sum_assignment(allowed, True)].sum()


@few
@given(seeds)
def test_segment_measures_equal_scikit_learn_on_a_piano_roll(seed):
    rng = np.random.default_rng(seed)
    truth = events(rng, 8)
    found = jittered(rng, truth)
    true, scores = (
        np.array(
            [t.score[(t.start < s + 1) & (t.end > s)].to_numpy().max(initial=-1) for s in range(60)]
        )
        for t in (truth, found)
    )
    row = evaluate_events(truth, found, MINUTE).scores.loc["a"]
    assert row.segment_f1 == pytest.approx(reference.f1_score(true >= 0, scores >= 0))
    assert row.roc_auc == pytest.approx(reference.roc_auc_score(true >= 0, scores))
    assert row.f1 == pytest.approx(event_f1(truth, found))


def test_events_worked_by_hand():
    truth = spans.table("r", [0, 10, 20, 30], [2, 12, 22, 32], list("aaab"))
    found = spans.table("r", [0, 40, 10, 30], [2, 41, 12, 32], "a", [0.9, 0.8, 0.7, 0.6])
    result = evaluate_events(truth, found, MINUTE)
    row = result.scores.loc["a"]
    assert (row.precision, row.recall) == pytest.approx((2 / 4, 2 / 3))
    assert row.average_precision == pytest.approx((1 + 2 / 3) / 3)
    assert result.scores.false_alarms_per_hour.tolist() == pytest.approx([120, 0, 120])
    assert result.confusion.to_numpy().tolist() == [[2, 0, 1], [1, 0, 0], [1, 0, 0]]
    assert result.mistakes("b", "a").start.tolist() == [30]
    assert result.mistakes("a", NOTHING).start.tolist() == [20]
    assert result.mistakes(predicted="a").start.tolist() == [40, 30]
    assert result.curve("a").recall.tolist() == pytest.approx([1 / 3, 1 / 3, 2 / 3, 2 / 3])


def test_only_time_reviewed_for_a_label_counts_for_it():
    truth = spans.table("r", [1, 3], [2, 4], ["a", "b"])
    found = spans.table("r", [1, 20, 20, 50], [2, 21, 21, 51], list("aaba"), 1)
    reviewed = pd.DataFrame(
        {"recording": "r", "start": [0, 5], "end": [10, 36], "labels": [("a", "b"), ("a",)]}
    )
    result = evaluate_events(truth, found, reviewed)
    assert result.scores.false_alarms_per_hour[:2].tolist() == pytest.approx([100, 0])


def test_nothing_found_scores_zero():
    result = evaluate_events(spans.table("r", [1], [2], "a"), spans.table(), MINUTE)
    assert result.scores.loc[ALL, ["f1", "recall", "average_precision"]].tolist() == [0, 0, 0]
    assert result.curve("a").empty
    assert "F1 0.000" in repr(result)


def test_binomial_and_poisson_intervals_equal_scipy():
    assert wilson(0.7, 10) == pytest.approx(stats.binomtest(7, 10).proportion_ci(method="wilson"))
    low, high = poisson(4, 2)
    assert (stats.poisson.sf(3, 2 * low), stats.poisson.cdf(4, 2 * high)) == pytest.approx(
        [0.025] * 2
    )


def test_a_few_right_answers_prove_little():
    truth = clip_rows(range(4), [0, 0, 1, 1])
    result = evaluate_clips(truth, truth)
    assert result.accuracy == 1
    assert result.low.loc[ALL, "recall"] < 0.6


def test_intervals_cover_the_truth_when_groups_fail_together():
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        right = rng.random((12, 30)) < rng.beta(2, 1, (12, 1))
        truth = spans.table(np.repeat(np.arange(12), 30), np.arange(360), np.arange(360) + 1, "a")
        result = evaluate_clips(truth, truth.assign(label=np.where(right.ravel(), "a", "b")))
        covered.append(result.low.loc[ALL, "recall"] < 2 / 3 < result.high.loc[ALL, "recall"])
    assert np.mean(covered) >= 0.875


def test_labels_stay_text_in_a_notebook():
    truth = spans.table(["r", "s"], [0, 0], 1, ["<b>x</b>", "y"])
    assert "<b>" not in evaluate_clips(truth, truth)._repr_html_()


ONE = spans.table("r", [1], [2], "a")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: event_f1(ONE.drop(columns="end"), ONE), "no column 'end'"),
        (lambda: event_f1(ONE, ONE.assign(end=0)), "Row 0 of `found`"),
        (lambda: event_f1(ONE, ONE, overlap=0), "overlap"),
        (lambda: evaluate_clips(ONE, ONE.assign(recording="s")), "has 0 labels"),
        (lambda: evaluate_clips(ONE, ONE, groups={"s": 1}).scores, "no group for recording 'r'"),
        (lambda: evaluate_events(ONE, ONE, MINUTE[:0]), "No reviewed time"),
        (lambda: evaluate_events(ONE, ONE, MINUTE, segment=1e-9), "segments"),
        (lambda: evaluate_events(ONE, ONE, MINUTE).mistakes("z"), "no label 'z'"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
