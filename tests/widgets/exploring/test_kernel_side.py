"""What the exploring views compute, with no browser."""

import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from exploring import NAMES, events
from scipy.spatial.distance import pdist, squareform
from sounds import RATE, noise, sweep, write

import slang_lab as sl
from slang_lab import spans
from slang_lab._base.errors import InputError, SlangWarning
from slang_lab.plot.layout import network_layout
from slang_lab.reporting.frozen import freeze
from slang_lab.reporting.media import Media, Sharing
from slang_lab.snips.network import communities
from slang_lab.widgets._codebook_map.layout import Projection, principal_components
from slang_lab.widgets._parts import montage
from slang_lab.widgets._parts.parts_view import checked
from slang_lab.widgets._parts.verdicts import Verdicts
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
    verdicts, last = verdicts_on(songs, table), {0: "accept"}
    for row, verdict in zip(
        rng.integers(3, size=16), rng.choice(["accept", "reject", "a", "b"], 16), strict=True
    ):
        verdicts.judge(row, *(("relabel", verdict) if verdict in ("a", "b") else (verdict,)))
        last[row] = verdict
        said = sorted((table["start"][row], each) for row, each in last.items())
        true = [(start, each.replace("accept", "song")) for start, each in said if each != "reject"]
        assert stored(songs) == [
            true,
            [(start, "song") for start, each in said if each != "accept"],
        ]
    pd.testing.assert_frame_equal(verdicts.table, verdicts_on(songs, table).table)


def test_a_verdict_is_stored_on_dragged_edges_and_found_again(songs):
    run = spans.table(NAMES[0], 1, 7.6, "song", 0.5)
    grid = sl.widgets.review(songs, run)
    grid.judge(0, "reject")
    grid.judge(0, "accept", edges=[3, 3.6])
    assert stored(songs) == [[(3, "song")], []]
    grid.drag(0, [5, 5.6])
    again = sl.widgets.review(songs, run)
    assert again.verdicts[["start", "end", "verdict"]].values.tolist() == [[5, 5.6, "accepted"]]
    again.judge(0, "relabel", "hoot")
    assert stored(songs) == [[(5, "hoot")], [(5, "song")]]
    again.judge(0, "reject")
    assert stored(songs) == [[], [(5, "song")]]
    assert grid.verdicts[["start", "verdict"]].values.tolist() == [[5, "rejected"]]
    assert grid.turn("undo") == {"what": "reject 1 span of song", "place": 0}


def test_a_search_after_a_rejection_goes_on_with_the_examples(songs, monkeypatch):
    asked, timeline = [], sl.widgets.timeline(songs)

    def similar(project, query, k, right=None, wrong=None):
        asked.append(
            [x if x is None else x[["start", "low"]].values.tolist() for x in (query, right, wrong)]
        )
        return spans.table(NAMES[0], 9, 9.6, score=0.5)

    monkeypatch.setattr(sl.find, "similar", similar)
    box = {"recording": NAMES[0], "low": 1500.0, "high": 7500.0, "label": "song"}
    timeline.reject(**box, start=5, end=5.6)
    timeline.selection.set(NAMES[0], 5, 5.6, low=1500, high=7500)
    with pytest.raises(InputError, match="No example of song"):
        timeline.find_similar("song")
    for start in 1, 3:
        timeline.annotate(**box, start=start, end=start + 0.6)
    assert timeline.find_similar("song", goes_on=False)["label"] == "song"
    hit = timeline.found.iloc[0].to_dict()
    assert [timeline.judge(hit, "song")[name] for name in ("start", "low")] == [9, 1500]
    timeline.selection.set(NAMES[0], 11, 11.6, low=100, high=7500)
    assert timeline.find_similar("song", goes_on=False)["label"] == ""
    assert asked == [[[[1, 1500]], [[3, 1500]], [[5, 1500]]], [[[11, 100]], None, None]]


def test_a_channel_is_kept_from_the_selection_to_the_accepted_hit(tmp_path):
    left, right = noise(6, seed=1), noise(6, seed=2)
    for second in 1, 4:
        right[second * RATE :][: RATE // 2] += sweep(0.5, 2000, 4000)
    project = sl.Project(tmp_path / "stereo.slang")
    project.add(write(tmp_path / "two.wav", np.c_[left, right]))
    project.learn("general", size=16)
    timeline = sl.widgets.timeline(project)
    timeline.selection.set("two.wav", 1, 1.5, low=1800, high=4200, channel=1)
    assert np.array_equal(
        timeline.selection.sound, sf.read(tmp_path / "two.wav")[0][RATE:, 1][: RATE // 2]
    )
    timeline.annotate(**timeline.selection.span.iloc[0].drop("score").to_dict() | {"label": "call"})
    timeline.find_similar("call")
    timeline.judge(timeline.found.iloc[0].to_dict(), "call")
    truth = project.annotations.truth()
    assert truth[["low", "high", "channel"]].values.tolist() == [[1800, 4200, 1]] * 2
    assert len(sl.widgets.codebook_map(project, truth, method="pca").points) == 2


def test_a_verdict_spares_other_labels_and_neighbours(songs):
    songs.annotations.add(spans.table(NAMES[0], 0, 3, "rain"))
    verdicts = verdicts_on(songs, spans.table(NAMES[0], [0, 1.5], [3, 4.5], "dog", 0.5))
    verdicts.judge(0, "reject")
    verdicts.judge(0, "accept")
    assert verdicts.state["verdict"].tolist() == ["accepted", ""]
    verdicts.judge(1, "reject")
    assert stored(songs) == [[(0, "dog"), (0, "rain")], [(1.5, "dog")]]


def test_a_detection_of_an_annotated_event_is_that_event(songs):
    songs.annotations.add(spans.table(NAMES[0], 1, 1.6, "song", low=2000, high=7000))
    verdicts = verdicts_on(songs, spans.table(NAMES[0], 0.95, 1.7, "song", 0.9))
    assert verdicts.state["verdict"].tolist() == ["accepted"]
    verdicts.judge(0, "accept")
    assert stored(songs) == [[(1, "song")], []]
    verdicts.judge(0, "relabel", "hoot")
    assert stored(songs) == [[(1, "hoot")], [(1, "song")]]
    assert songs.annotations.table()["low"].tolist() == [2000]


def test_a_narrower_label_does_not_deny_the_broader(songs):
    songs.ontology.link("wren", "is-a", "bird")
    verdicts_on(songs, spans.table(NAMES[0], 1, 2, "bird", 0.5)).judge(0, "relabel", "wren")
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
    verdicts.judge(0, "reject")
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


def test_a_snip_has_the_site_where_it_is_commonest_and_a_page_holds_no_position(songs):
    songs.metadata.set(NAMES[:2], site="wood", latitude=51.25)
    songs.metadata.set(NAMES[2], site="pond")
    view = sl.widgets.codebook_map(songs, color="site", method="pca")
    grouped = view.contents()["grouped"]
    sites = pd.Series(np.array(grouped["names"])[grouped["codes"]], view.points["snip"])
    assert set(sites[songs.snips(NAMES[2], 2.1, 2.5).text().split()]) == {"pond"}
    media = Media(songs, Sharing(audio=False))
    assert "pond" in str(freeze(view, media)["answers"])
    view.color = "latitude"
    assert "51.25" in view.contents()["grouped"]["names"]
    assert "'51.25'" not in str(freeze(view, media)["answers"])


@pytest.mark.parametrize("shape", [(1, 5), (2, 1), (20, 50), (60, 8)])
def test_principal_components_keep_distances(shape):
    vectors = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    assert pdist(principal_components(vectors)) == pytest.approx(pdist(vectors), rel=1e-3)


def test_a_failed_umap_leaves_the_first_layout_and_says_why(tmp_path, monkeypatch):
    (tmp_path / "umap.py").write_text("raise ImportError('a broken install')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    embedding = Projection(np.eye(12, dtype=np.float32), tmp_path, umap=True)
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
