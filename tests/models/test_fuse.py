import numpy as np
import pandas as pd
import pytest
from sounds import RATE, noise, sweep, write

import slang_lab as sl
from slang_lab import spans
from slang_lab.algorithms.classification.fusion import aligned, gains, held_out

PITCHES = {"crow": 800, "robin": 4000, "wren": 4000}
"""Two of the birds sound the same, so only the outside model can tell them apart."""


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """A project with labels on all but `new.wav`, and every call with its true label."""
    folder, rng, tables = tmp_path_factory.mktemp("survey"), np.random.default_rng(0), []
    for seed, name in enumerate([*(f"{each}.wav" for each in "abcdef"), "new.wav"]):
        labels, samples = rng.permutation(list(PITCHES) * 4), noise(12, seed=seed)
        for second, label in enumerate(labels):
            pitch = PITCHES[label] * rng.uniform(0.9, 1.1)
            samples[second * RATE + RATE // 4 :][: RATE // 2] += sweep(0.5, pitch, 1.2 * pitch)
        write(folder / "audio" / name, samples)
        tables.append(spans.table(name, np.arange(12), np.arange(12) + 1, labels))
    calls, project = pd.concat(tables, ignore_index=True), sl.Project(folder / "survey.slang")
    project.add(folder / "audio")
    project.learn("general", size=16, alphabets=["timbre"])
    project.annotations.add(calls[calls["recording"] != "new.wav"])
    return project, calls


def birdnet(calls, path):
    """It knows wrens, by another name, and writes nothing for the other birds."""
    wrens = calls[calls["label"] == "wren"]
    columns = {
        "Start (s)": wrens["start"],
        "End (s)": wrens["end"],
        "Scientific name": "Troglodytes troglodytes",
        "Common name": "Eurasian Wren",
        "Confidence": np.linspace(0.5, 0.95, len(wrens)),
        "File": "/card/" + wrens["recording"],
    }
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("by", ["stacking", "boosting"])
def test_birdnet_helps_only_where_we_are_deaf_and_new_spans_gain(survey, tmp_path, by):
    project, calls = survey
    new = calls[calls["recording"] == "new.wav"]
    fusion = sl.fuse(project, birdnet(calls.drop(new.index), tmp_path / "old.csv"), by=by, folds=3)
    table = fusion.table
    assert table["verdict"].tolist() == ["unclear", "helped", "helped", "helped"]
    assert table["ours"]["wren"] < 0.75
    assert table["outside"]["robin"] < 0.75
    assert table["fused"].min() > 0.97
    found = fusion.predict(project, birdnet(new, tmp_path / "new.csv"), new)
    best = found.loc[found.groupby("start")["score"].idxmax()]
    assert best["label"].tolist() == new["label"].tolist()
    assert len(fusion.predict(project, tmp_path / "new.csv")) == 4 * 3
    assert len(project.annotations.table()) == 72


def test_rejected_detections_teach_it_to_overrule_the_outside_model(survey, tmp_path):
    project, calls = sl.Project(tmp_path / "review.slang"), survey[1]
    project.add(survey[0].audio("a.wav").path.parent)
    project.learn("general", size=16, alphabets=["timbre"])
    said = calls.assign(label="crow", score=np.random.default_rng(0).uniform(0.5, 1, len(calls)))
    is_crow, is_new = calls["label"] == "crow", calls["recording"] == "new.wav"
    project.annotations.accept(said[is_crow & ~is_new])
    project.annotations.reject(said[~is_crow & ~is_new])
    found = sl.fuse(project, said, folds=2).predict(project, said[is_new])
    assert (found["score"] > 0.5).tolist() == is_crow[is_new].tolist()


def test_many_useless_scores_do_not_seem_to_help():
    rng = np.random.default_rng(0)
    truth, groups = rng.random(200) < 0.3, np.arange(200) % 20
    ours, outside = 1 / (1 + np.exp(1 - truth + rng.normal(size=200))), rng.random((200, 500))
    scores = {
        "outside": held_out(None, outside, truth, groups % 5, "stacking"),
        "fused": held_out(ours, outside, truth, groups % 5, "stacking"),
    }
    trials = pd.DataFrame({"is_true": truth, "group": groups, "ours": ours} | scores)
    row = gains({"dog": trials}).loc["dog"]
    assert row["verdict"] != "helped"
    assert row["outside"] < truth.mean() + 0.1


def test_a_clip_takes_the_best_score_that_really_overlaps_it():
    clips = spans.table("a", [3, 10, 20], [4, 16, 21])
    outside = spans.table("a", [0, 1.5, 3, 11, 20.9], [3, 4.5, 6, 11, 24], "x", [9, 2, 1, -4, 5])
    scores = aligned(clips, outside.assign(source="video"))["video", "x"]
    np.testing.assert_array_equal(scores, [2, -4, np.nan])


def test_named_sources_are_needed_again_and_misuse_is_named(survey):
    project, calls = survey
    video = calls.assign(score=3.0)
    fusion = sl.fuse(project, {"video": video}, folds=2)
    for call, cause in [
        (lambda: fusion.predict(project, {"radar": video}), "scores of 'video'"),
        (lambda: sl.fuse(project, video, by="voting"), "Try 'stacking'"),
        (lambda: sl.fuse(project, video.assign(recording="z.wav")), "no recording 'z.wav'"),
        (lambda: sl.fuse(project, video[video["recording"] == "new.wav"]), "nothing to fuse"),
        (lambda: sl.fuse(project, video[:0]), "nothing to fuse"),
    ]:
        with pytest.raises(sl.SlangError, match=cause):
            call()
