import shutil
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from planted import labels_of, query
from sounds import RATE, noise, write

import slang_lab as sl
from slang_lab._base.errors import InputError

both_senses = pytest.mark.parametrize("sense", ["kind", "sequence"])


def assert_apart(*tables):
    for _, rows in pd.concat(tables).sort_values("start").groupby("recording"):
        assert (rows["start"].to_numpy()[1:] >= rows["end"].to_numpy()[:-1] - 1e-9).all()


@both_senses
@pytest.mark.parametrize("kind", ["hiss", "dog", "trill"])
def test_the_planted_sounds_come_first_at_any_gain(garden, kind, sense):
    project, truth = garden
    for gain in (1, 0.02):
        hits = sl.find.similar(project, query(kind, gain=gain), 6, sense=sense)
        assert labels_of(hits, truth) == [kind] * 6


@pytest.mark.parametrize("tempo", [0.75, 1, 1.4])
def test_only_the_sequence_minds_order_and_it_follows_the_tempo(garden, tempo):
    project, truth = garden
    hits = sl.find.similar(project, query("up", tempo), 7, sense="sequence")
    assert labels_of(hits, truth)[:6] == ["up"] * 6
    assert hits["score"][6] < hits["score"][5] - 0.15
    found = hits[:6].sort_values(["recording", "start"])[["start", "end"]].to_numpy()
    true = truth[truth.label == "up"].sort_values(["recording", "start"])[["start", "end"]]
    np.testing.assert_allclose(found, true, atol=0.2)
    kinds = labels_of(sl.find.similar(project, query("up"), 12), truth)
    assert sorted(kinds) == ["down"] * 6 + ["up"] * 6


@both_senses
@pytest.mark.parametrize("seconds", [1, 3, 12])
def test_an_excerpt_finds_itself_first(learned, tmp_path, sense, seconds):
    path = write(tmp_path / "cut.wav", learned.sound("b.wav", 5.1, 5.1 + seconds).samples)
    best = sl.find.similar(learned, path, 3, sense=sense).iloc[0]
    assert best["recording"] == "b.wav"
    assert best["start"] == pytest.approx(
        5.1, abs=0.03 + seconds * (0.1 if sense == "kind" else 0.02)
    )


@both_senses
@pytest.mark.parametrize("seconds", [0, 0.05, 1, 14, 100])
def test_hits_are_ranked_apart_inside_and_never_the_query(garden, sense, seconds):
    project, _ = garden
    span = sl.spans.table("=undated.wav", 1.2, 1.2 + seconds)
    hits = sl.find.similar(project, span, 50, sense=sense)
    assert len(hits) == 50 if seconds <= 0.05 else 2 <= len(hits) <= 50
    assert hits["score"].is_monotonic_decreasing
    assert hits["score"].between(-1, 1).all()
    assert ((hits["start"] >= 0) & (hits["start"] < hits["end"]) & (hits["end"] <= 30)).all()
    assert_apart(hits, span.assign(start=1.22, end=1.18 + seconds) if seconds else span[:0])


def test_hits_say_what_matched(garden):
    project, _ = garden
    hit = sl.find.similar(project, query("trill"), 1).iloc[0]
    named = [each.split() for each in hit["matched"].split(", ")]
    assert len(named) == 4
    for alphabet, snip in named:
        present = project.snips(hit.recording, hit.start, hit.end).text(alphabet).split()
        assert set(project.codebook(alphabet).halo(snip, 1).index) & set(present)
    hit = sl.find.similar(project, query("up"), 1, sense="sequence").iloc[0]
    written = iter(project.snips(hit.recording, hit.start, hit.end).text().split())
    words = [each for each in hit["matched"].split() if each not in "?…"]
    assert len(words) >= 4
    assert all(word in written for word, _ in groupby(words))


def test_every_form_of_a_span_is_the_same_query(garden, tmp_path):
    project, truth = garden
    row = truth.iloc[3]
    forms = [row, truth[3:4], dict(row), next(truth[3:4].itertuples()), tuple(row[:3])]
    for form in forms[1:]:
        pd.testing.assert_frame_equal(sl.find.similar(project, form), sl.find.similar(project, row))
    copy = shutil.copy(project.audio(row.recording).path, tmp_path)
    outside = dict(row, recording="other.wav", path=copy)
    best = sl.find.similar(project, outside, 1, sense="sequence").iloc[0]
    assert (best.recording, best.start) == (row.recording, pytest.approx(row.start, abs=0.05))


@both_senses
def test_marks_steer_an_ambiguous_query(garden, sense):
    project, truth = garden
    halves = [query(each).samples[: RATE // 2] for each in ("dog", "trill")]
    mixed = sl.audio.Sound(np.concatenate(halves), RATE)
    for liked, disliked in [("dog", "trill"), ("trill", "dog")]:
        right, wrong = (truth[truth.label == each][:2] for each in (liked, disliked))
        hits = sl.find.similar(project, mixed, 4, sense=sense, right=right, wrong=wrong)
        assert labels_of(hits, truth) == [liked] * 4
        assert_apart(
            hits,
            *(each.assign(start=each.start + 0.02, end=each.end - 0.02) for each in (right, wrong)),
        )
    before = sl.find.similar(project, mixed, 4, sense=sense)
    (favourite,) = set(labels_of(before, truth))
    after = sl.find.similar(project, mixed, 4, sense=sense, wrong=before[:2])
    assert favourite not in labels_of(after, truth)


@both_senses
def test_within_confines_the_hits(garden, sense):
    project, truth = garden
    within = sl.find.where(project, label="down")
    hits = sl.find.similar(project, query("up"), 6, sense=sense, within=within)
    assert set(labels_of(hits, truth)) == {"down"}
    assert sl.find.similar(project, query("up"), sense=sense, within=within[:0]).empty
    assert (
        len(
            sl.find.similar(
                project,
                query("up"),
                sense=sense,
                within=within[:1].assign(end=within.start[0] + 0.05),
            )
        )
        <= 1
    )


@both_senses
def test_a_project_of_short_clips_and_silence(tmp_path, sense):
    clips = {kind: query(kind).samples for kind in ("up", "hiss", "dog")}
    for name, samples in (clips | {"tick": noise(0.005), "nothing": np.zeros(RATE)}).items():
        write(tmp_path / "clips" / f"{name}.wav", samples)
    project = sl.Project(tmp_path / "clips.slang")
    project.add(tmp_path / "clips")
    project.learn("general", size=16)
    hits = sl.find.similar(project, query("dog", tempo=0.8), sense=sense)
    assert hits["recording"][0] == "dog.wav"
    assert "nothing.wav" not in set(hits["recording"])
    lengths = hits["recording"].map(project.recordings.set_index("recording")["duration"])
    assert ((hits["start"] < hits["end"]) & (hits["end"] <= lengths)).all()
    with pytest.raises(InputError, match="no labels yet"):
        sl.find.likely_labels(project, query("dog"))


def test_likely_labels_name_an_example_of_each(garden):
    project, truth = garden
    likely = sl.find.likely_labels(project, query("trill"), 9)
    assert likely["label"][0] == "trill"
    assert likely["score"][0] > 0.9
    assert likely["score"].sum() == pytest.approx(1)
    assert labels_of(likely, truth) == likely["label"].tolist()
    assert set(sl.find.likely_labels(project, query("up"), 2)["label"]) == {"up", "down"}


@pytest.mark.parametrize(
    ("asked", "options", "cause"),
    [
        ("missing.wav", {}, "no file 'missing.wav'"),
        (np.zeros(100), {}, "not this ndarray"),
        (("a.wav", 2, 1), {}, "not a stretch"),
        (("a.wav", np.nan, 1), {}, "not a stretch"),
        (("a.wav", 21, 22), {}, "lies outside a.wav"),
        (("z.wav", 1, 2), {}, "no recording 'z.wav'"),
        (sl.spans.table(), {}, "no rows"),
        (sl.audio.Sound(np.zeros(RATE, np.float32), RATE), {}, "silent"),
        (("a.wav", 1, 2), {"k": 0}, "from 1 to 2,000"),
        (("a.wav", 1, 2), {"k": 10**9}, "from 1 to 2,000"),
        (("a.wav", 1, 2), {"sense": "order"}, "'kind', 'sequence'"),
        (("a.wav", 1, 2), {"right": [0, 1]}, "not this int"),
        (("a.wav", 1, 2), {"wrong": [("a.wav", 3, 4)] * 501}, "up to 500 marks"),
        (("a.wav", 1, 2), {"within": sl.spans.table("z.wav", 0, 1)}, "no recording 'z.wav'"),
        (("a.wav", 1, 2), {"within": sl.spans.table("a.wav", 0, 1, path="/a.wav")}, "outside"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause(learned, asked, options, cause):
    with pytest.raises(InputError, match=cause):
        sl.find.similar(learned, asked, **options)
