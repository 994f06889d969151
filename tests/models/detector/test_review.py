import numpy as np
import pytest
from events import project_of

import slang_lab as sl
from slang_lab.metrics import match_events


@pytest.fixture
def started(tmp_path):
    project, truth = project_of(tmp_path, [(60, ("rise", "warble", "buzz"))] * 2)
    truth = truth.query("label == 'rise'")
    project.annotations.add(truth.head(2))
    return project, truth, sl.Detector("rise").review(project)


def judge(review, clips, truth):
    right = np.isin(np.arange(len(clips)), match_events(truth, clips)[:, 1])
    review.accept(clips[right])
    review.reject(clips[~right])


def test_a_few_rounds_find_the_rest_and_never_ask_twice(started):
    project, truth, review = started
    asked = []
    for _ in range(3):
        clips = review.propose(4)
        asked += list(zip(clips["recording"], clips["start"].round(), strict=True))
        judge(review, clips, truth)
    assert len(set(asked)) == len(asked) == 12
    assert list(review.curve["verdicts"]) == [2, 6, 10, 14]
    judge(review, review.likeliest(len(truth) - len(project.annotations.truth())), truth)
    assert len(match_events(truth, project.annotations.truth(), overlap=0.6)) == len(truth)


def test_undo_skip_and_reviewed_time_are_respected(started):
    project, _, review = started
    first = review.propose(3)
    review.reject(first)
    assert not len(match_events(first, review.propose(50)))
    project.annotations.undo()
    assert review.propose(3).equals(first)
    assert list(review.curve["verdicts"]) == [2]
    review.skip(first)
    assert not len(match_events(first, review.propose(50)))
    project.annotations.mark_reviewed("1.wav", 0, None, "rise")
    assert set(review.propose(50)["recording"]) == {"0.wav"}


def test_a_review_needs_one_label_with_an_example(started):
    project, truth, _ = started
    with pytest.raises(sl.SlangError, match="'owl'"):
        sl.Detector("owl").review(project)
    project.annotations.add(truth.tail(1).assign(label="other"))
    with pytest.raises(sl.SlangError, match="one label"):
        sl.Detector().review(project)
