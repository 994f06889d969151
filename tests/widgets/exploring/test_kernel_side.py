"""What the exploring views compute, with no browser."""

import shutil

import numpy as np
import pandas as pd
import pytest
from exploring import NAMES, events
from scipy.spatial.distance import pdist, squareform

import slang_lab as sl
from slang_lab import spans
from slang_lab._base.errors import InputError, SlangWarning
from slang_lab.plot.layout import network_layout
from slang_lab.snips.network import communities
from slang_lab.widgets._codebook_map.layout import Embedding, principal_components
from slang_lab.widgets._parts import montage
from slang_lab.widgets._parts.verdicts import Verdicts
from slang_lab.widgets._parts.view import checked
from slang_lab.widgets._review.widget import ordered


def verdicts_on(project, table):
    return Verdicts(project, checked(project, table))


def stored(project):
    tables = project.annotations.table(), project.annotations.rejections()
    return [sorted(zip(each["start"], each["label"], strict=True)) for each in tables]


def test_the_layout_is_stable_spaced_and_keeps_communities_together(learned):
    codebook = learned.codebook()
    places, groups = network_layout(codebook), communities(codebook)
    np.testing.assert_array_equal(places, network_layout.__wrapped__(codebook))
    distances = squareform(pdist(places)) + 9 * np.eye(len(places))
    assert distances.min() > 0.7 * np.median(distances.min(axis=1))
    has_company = np.bincount(groups)[groups] > 1
    assert (groups[distances.argmin(axis=1)] == groups)[has_company].all()
    assert np.ptp(places[:, 0]) == pytest.approx(2)
    assert np.ptp(places[:, 1]) < 2


def test_any_run_of_verdicts_leaves_what_the_last_alone_would(songs):
    table, rng = events()[:3], np.random.default_rng(0)
    songs.annotations.add(table.iloc[0].drop("score"))
    verdicts, history = verdicts_on(songs, table), []
    last = {0: "accept"}
    for row, verdict in zip(
        rng.integers(3, size=24), rng.choice(["accept", "reject", "a", "b"], 24), strict=True
    ):
        history.append(stored(songs))
        if verdict in ("a", "b"):
            verdicts.relabel(row, verdict, deny=True)
        else:
            getattr(verdicts, verdict)(row)
        last[row] = verdict
        said = sorted((table["start"][row], each) for row, each in last.items())
        true = [(start, each.replace("accept", "song")) for start, each in said if each != "reject"]
        assert stored(songs) == [
            true,
            [(start, "song") for start, each in said if each != "accept"],
        ]
    pd.testing.assert_frame_equal(verdicts.state, verdicts_on(songs, table).state)
    while history:
        assert verdicts.undo()
        assert stored(songs) == history.pop()
    assert verdicts.undo() == []


def test_undo_leaves_an_edit_from_elsewhere_alone(songs):
    verdicts = verdicts_on(songs, events())
    verdicts.accept(0)
    songs.annotations.accept(events().iloc[1])
    assert verdicts.undo() == []
    assert verdicts.state["verdict"].tolist()[:3] == ["accepted", "accepted", ""]


def test_a_verdict_spares_other_labels_and_neighbours(songs):
    songs.annotations.add(spans.table(NAMES[0], 0, 3, "rain"))
    verdicts = verdicts_on(songs, spans.table(NAMES[0], [0, 1.5], [3, 4.5], "dog", 0.5))
    verdicts.reject(0)
    verdicts.accept(0)
    assert verdicts.state["verdict"].tolist() == ["accepted", ""]
    verdicts.reject(1)
    assert stored(songs) == [[(0, "dog"), (0, "rain")], [(1.5, "dog")]]


def test_a_detection_of_an_annotated_event_is_that_event(songs):
    songs.annotations.add(spans.table(NAMES[0], 1, 1.6, "song", low=2000, high=7000))
    verdicts = verdicts_on(songs, spans.table(NAMES[0], 0.95, 1.7, "song", 0.9))
    assert verdicts.state["verdict"].tolist() == ["accepted"]
    verdicts.accept(0)
    assert stored(songs) == [[(1, "song")], []]
    verdicts.relabel(0, "hoot", deny=True)
    assert stored(songs) == [[(1, "hoot")], [(1, "song")]]
    assert songs.annotations.table()["low"].tolist() == [2000]


def test_a_narrower_label_does_not_deny_the_broader(songs):
    songs.ontology.link("wren", "is-a", "bird")
    verdicts_on(songs, spans.table(NAMES[0], 1, 2, "bird", 0.5)).relabel(0, "wren", deny=True)
    assert stored(songs) == [[(1, "wren")], []]


def test_a_span_outside_is_not_taken_for_its_namesake(songs, tmp_path):
    other = tmp_path / "next" / NAMES[0]
    other.parent.mkdir()
    other.write_bytes(songs.audio(NAMES[1]).path.read_bytes()[:-4000])
    songs.annotations.accept(events().iloc[0])
    table = events()[:1].assign(path=str(other))
    assert len(sl.widgets.codebook_map(songs, table, method="pca").points) == 1
    verdicts = verdicts_on(songs, table)
    assert verdicts.state["verdict"].tolist() == [""]
    verdicts.reject(0)
    assert verdicts.state["verdict"].tolist() == ["rejected"]
    assert songs.annotations.truth()["recording"].tolist() == NAMES[:1]


def test_orders_hold_every_span_once_and_bands_take_turns():
    scores = pd.Series([*np.linspace(0, 1, 50) ** 3, np.nan])
    for order in ("top", "random", "bands", "table"):
        assert sorted(ordered(scores, order)) == list(range(51))
    assert ordered(scores, "top").tolist() == [*range(49, -1, -1), 50]
    first = scores.iloc[ordered(scores, "bands")].dropna()[:10]
    assert np.minimum(first // 0.2, 4).tolist() == [4, 3, 2, 1, 0] * 2


def test_a_rebuilt_passage_sounds_like_the_original(songs):
    passage = songs.snips(NAMES[2], 0.5, 5)
    rebuilt = montage.rebuilt(songs, passage, None).sound
    assert rebuilt.duration == pytest.approx(4.5, abs=0.03)
    original = songs.sound(NAMES[2], passage.times[0], 6).samples[: rebuilt.length]

    def spectra(samples):
        frames = samples[: len(samples) // 2048 * 2048].reshape(-1, 2048) * np.hanning(2048)
        return np.log(
            (np.abs(np.fft.rfft(frames))[:, :1024] ** 2).reshape(len(frames), 32, -1).sum(axis=2)
        )

    assert np.corrcoef(spectra(original).ravel(), spectra(rebuilt.samples).ravel())[0, 1] > 0.8
    assert np.abs(original - rebuilt.samples).max() > 0.05


def test_snips_take_the_label_and_the_hour_of_their_sound(songs):
    songs.annotations.accept(pd.concat([events(), spans.table(NAMES[2], 0, 18, "evening")]))
    view = sl.widgets.codebook_map(songs, method="pca")
    points = view.points.set_index("snip")
    hoots = points.loc[songs.snips(NAMES[2], 2.1, 2.5).text().split()]
    assert set(hoots["label"]) == {"hoot"}
    assert hoots["hour"].to_numpy() == pytest.approx(18, abs=0.1)
    view.lasso(np.flatnonzero(points["label"] == "hoot").tolist())
    found = view.lassoed[["start", "end"]].to_numpy()
    assert found == pytest.approx(events()[24:][["start", "end"]].to_numpy(), abs=0.08)


@pytest.mark.parametrize("shape", [(1, 5), (2, 1), (20, 50), (60, 8)])
def test_principal_components_keep_distances(shape):
    vectors = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    assert pdist(principal_components(vectors)) == pytest.approx(pdist(vectors), rel=1e-3)


def test_a_failed_umap_leaves_the_first_layout_and_says_why(tmp_path, monkeypatch):
    (tmp_path / "umap.py").write_text("raise ImportError('a broken install')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    embedding = Embedding(np.eye(12, dtype=np.float32), tmp_path, umap=True)
    assert embedding.is_working()
    embedding._job.wait()
    assert not embedding.is_working()
    assert (embedding.method, embedding.problem) == ("pca", "ImportError: a broken install")
    embedding.close()


def test_the_map_warns_of_spans_whose_audio_is_gone(songs, tmp_path):
    here = shutil.copy(songs.audio(NAMES[0]).path, tmp_path)
    table = events()[:2].assign(path=[here, str(tmp_path / "gone.wav")])
    with pytest.warns(SlangWarning, match="gone.wav"):
        assert sl.widgets.codebook_map(songs, table, method="pca").points["start"].tolist() == [1]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda p: sl.widgets.network(p, edges="near"), "no kind of edge"),
        (lambda p: sl.widgets.network(p, halo="zz9"), "no timbre snip"),
        (lambda p: sl.widgets.network(p, threshold=5), "from 0 to 1"),
        (lambda p: sl.widgets.review(events(), p), "takes a Project"),
        (lambda p: sl.widgets.review(p, "song"), "table of spans"),
        (lambda p: sl.widgets.review(p, events(), order="best"), "no order"),
        (lambda p: sl.widgets.review(p, events(), page=0), "1 to 48"),
        (lambda p: sl.widgets.review(p, events().assign(recording="x")), "not a recording"),
        (lambda p: sl.widgets.patterns(p, events().drop(columns="end")), "column 'end'"),
        (lambda p: sl.widgets.codebook_map(p, events(), color="snip"), "no colouring"),
        (lambda p: sl.widgets.codebook_map(p, events().iloc[[0] * 20_001]), "20,000 spans"),
        (lambda p: sl.widgets.confusion(p, events()), "cross_validate"),
    ],
)
def test_bad_input_names_its_cause(songs, make, cause):
    with pytest.raises(InputError, match=cause):
        make(songs)
