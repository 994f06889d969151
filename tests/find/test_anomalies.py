import pandas as pd
import pytest
from events import KINDS, project_of

import slang_lab as sl
from slang_lab.metrics import match_events


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    scenes = [(60, ("rise",))] * 3 + [(20, ("rise",) * 3 + ("buzz",) + ("rise",) * 4), (30, KINDS)]
    return project_of(tmp_path_factory.mktemp("mixed"), scenes)


def share_found(truth, found):
    return len(match_events(truth, found, overlap=0.2, same_label=False)) / len(truth)


def test_the_sound_that_happens_once_comes_first(mixed):
    project, truth = mixed
    found = sl.find.anomalies(project, k=5)
    assert share_found(truth.query("label == 'buzz'"), found.head(1)) == 1
    assert len(found) == 5
    assert found["score"].is_monotonic_decreasing


def test_what_the_normal_period_lacks_is_anomalous_however_often_it_recurs(mixed):
    project, truth = mixed
    new = truth.query("label != 'rise'")
    normal = sl.spans.table(["0.wav", "1.wav", "2.wav"], [0, 0, 10], [60, 60, 50])
    found = sl.find.anomalies(project, normal, k=len(new))
    assert share_found(new, found) == 1
    assert "0.wav" not in set(sl.find.anomalies(project, "0.wav", k=100)["recording"])


def test_surprise_alone_ranks_audio_that_has_gone(tmp_path):
    project, _ = project_of(tmp_path, [(40, KINDS)])
    (tmp_path / "audio" / "0.wav").unlink()
    with pytest.warns(sl.SlangWarning, match="only surprise"):
        found = sl.find.anomalies(project, k=3)
    pd.testing.assert_series_equal(found["score"], found["surprise"], check_names=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"normal": "x.wav"}, "no recording 'x.wav'"),
        ({"normal": [f"{at}.wav" for at in range(5)]}, "nothing to judge"),
        ({"normal": []}, "what is normal"),
        ({"duration": 60}, "what is normal"),
        ({"k": 0}, "k must"),
    ],
)
def test_bad_arguments_are_named(mixed, options, message):
    with pytest.raises(sl.SlangError, match=message):
        sl.find.anomalies(mixed[0], **options)
