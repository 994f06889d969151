"""Two birds sing the same note, and differ only above the band of the snips. A model that hears
them there must tell them apart, and one that hears nothing must change nothing."""

import shutil

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sounds import noise, sweep, write
from tiny_models import RATE, peaks, tiny_onnx
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab.cli import app
from slang_lab.embedding.embedder import Embedder

OVERTONES = {"wren": 4200, "robin": 6800}


def sing(path, labels, seed):
    samples, starts = noise(2.5 * len(labels), rate=RATE, seed=seed), []
    for at, label in enumerate(labels):
        song = sweep(0.4, 800, 1400, RATE) + sweep(0.4, *[OVERTONES.get(label, 3400)] * 2, RATE)
        starts.append(2.5 * at + np.random.default_rng([seed, at]).uniform(0.8, 1.2))
        samples[round(starts[-1] * RATE) :][: len(song)] += song
    write(path, samples, RATE)
    return sl.spans.table(path.name, starts, np.add(starts, 0.4), labels).assign(low=700, high=1500)


def deaf(samples):
    return np.random.default_rng(samples[:9].view(np.uint32)).normal(size=32)


@pytest.fixture(scope="module")
def garden(tiny, tmp_path_factory):
    """An embedded project with its true songs, and a new card with its own."""
    folder, labels = tmp_path_factory.mktemp("garden"), ["wren", "robin", "robin", "wren", "robin"]
    truth = pd.concat([sing(folder / "card" / f"{n}.wav", labels, n) for n in range(8)])
    project = sl.Project(folder / "garden.slang")
    project.add(folder / "card")
    project.learn("general", band=(200, 2500), size=16)
    project.embed(tiny, sample_rate=RATE)
    new = sing(folder / "new" / "new.wav", labels[::-1] * 2, 99).assign(path=folder / "new/new.wav")
    return project, truth.reset_index(drop=True), new.astype({"path": str})


@pytest.fixture
def copy(garden, tmp_path):
    return sl.Project(shutil.copytree(garden[0].path, tmp_path / "copy.slang"))


def labels_of(found, truth):
    pairs = (
        found.reset_index(drop=True).reset_index().merge(truth, on="recording", suffixes=("_", ""))
    )
    pairs = pairs[(pairs.start < pairs.end_) & (pairs.end > pairs.start_)].drop_duplicates("index")
    return pairs.set_index("index").label.reindex(range(len(found)), fill_value="").tolist()


def test_a_classifier_uses_it_and_a_saved_one_names_it(garden, tiny, tmp_path):
    project, truth, new = garden
    model, plain = (sl.Classifier(embedding=each).fit(project, truth) for each in (True, False))
    assert model.weights.loc["embedding", "vector"] >= 0.5
    assert model.weights.sum().sum() == pytest.approx(1)
    found = model.predict(new)
    assert found.label.tolist() == new.label.tolist() != plain.predict(new).label.tolist()
    assert len(model.why(found.iloc[0])) > 5
    model.save(tmp_path / "songs.slangmodel")
    pd.testing.assert_frame_equal(
        sl.Classifier.load(tmp_path / "songs.slangmodel").predict(new), found
    )
    other = tiny_onnx(tmp_path / "other" / "tiny.onnx", gain=2)
    with pytest.raises(sl.SlangError, match=r"needs the embedding tiny \(\w{12}\).*another one"):
        sl.Classifier.load(tmp_path / "songs.slangmodel", embedding=other)


def test_a_saved_model_says_what_is_missing_and_finds_it_beside_itself(
    garden, copy, tiny, tmp_path
):
    _, truth, new = garden
    copy.embed(folder := shutil.copytree(tiny.parent, tmp_path / "gone"), sample_rate=RATE)
    sl.Classifier().fit(copy, truth).save(path := tmp_path / "sent" / "songs.slangmodel")
    shutil.rmtree(folder)
    model = sl.Classifier.load(path)
    assert model.predict(copy, truth).label.tolist() == truth.label.tolist()
    with pytest.raises(sl.SlangError, match=r"tiny, whose SHA-256 is \w{64}.*is missing"):
        model.predict(new)
    given = sl.Classifier.load(path, embedding=tiny)
    shutil.copy(tiny, path.parent)
    for each in given, sl.Classifier.load(path):
        assert each.predict(new).label.tolist() == new.label.tolist()


def test_cross_validation_embeds_nothing_again(garden, monkeypatch):
    monkeypatch.setattr(Embedder, "row", None)
    scores = sl.Classifier().cross_validate(*garden[:2], folds=2).scores
    assert scores.recall.min() == 1


def test_short_recordings_are_not_embedded_again(garden, copy, tmp_path, monkeypatch):
    short = [sing(tmp_path / "short" / f"{n}.wav", ["wren"], 20 + n) for n in range(3)]
    copy.add(tmp_path / "short")
    copy.learn()
    monkeypatch.setattr(Embedder, "row", None)
    wrens, names = garden[1].query("label == 'wren'")[::3], copy.durations.index
    detector = sl.Detector().fit(copy, wrens, recordings=names[:-1])
    assert detector.summary().embedding.all()
    assert set(pd.concat(short).recording) <= set(detector.predict(copy).recording)


def test_a_comparison_uses_it_unless_it_is_left_out(garden):
    helped, plain = (
        sl.compare(*garden[:2], methods="snips", folds=2, embedding=each).accuracy["snips"]
        for each in (True, False)
    )
    assert helped == 1 > 0.8 > plain


def test_a_model_that_hears_nothing_gets_no_say(garden, copy):
    _, truth, new = garden
    copy.embed(deaf, sample_rate=RATE, window=1)
    truth = truth.assign(label=np.where(truth.label == "wren", "song", "pause"))
    truth.loc[truth.label == "pause", ["start", "end"]] += 0.6
    for kind, spans, asked in [
        (sl.Classifier, truth, new),
        (sl.Detector, truth[truth.label == "song"][::3], new.path[0]),
    ]:
        model, plain = (kind(embedding=each).fit(copy, spans) for each in (True, False))
        assert model.snipper.pretrained is None
        pd.testing.assert_frame_equal(model.predict(asked), plain.predict(asked))


@pytest.mark.parametrize("sense", ["shape", "kind", "embedding"])
def test_a_search_puts_the_right_bird_first(garden, sense):
    project, truth, new = garden
    for query in truth.iloc[0], new.iloc[1]:
        hits = sl.find.similar(project, query, k=15, sense=sense)
        assert labels_of(hits, truth) == ["wren"] * 15
        assert hits.score.is_monotonic_decreasing
        assert ("low" in hits) == (sense != "embedding")
    plain = sl.find.similar(project, truth.iloc[0], k=15, embedding=False)
    assert labels_of(plain, truth).count("robin") > 3


def test_labels_set_the_weight_of_a_search(garden, copy):
    def gap(query):
        hits = sl.find.similar(copy, query, k=39, sense="shape")
        means = hits.score.groupby(np.array(labels_of(hits, truth))).mean()
        return means["wren"] - means["robin"]

    truth = garden[1]
    unaided, wrens = gap(truth.iloc[0]), truth[truth.label == "wren"]
    copy.annotations.add(wrens[:8])
    assert gap(truth.iloc[0]) > unaided > 0.1


def test_examples_show_that_a_model_hears_nothing_of_them(garden, copy):
    examples = garden[1].query("label == 'wren'")
    copy.embed(deaf, sample_rate=RATE, window=1)
    hits, plain = (sl.find.similar(copy, examples, embedding=each) for each in (True, False))
    pd.testing.assert_frame_equal(hits, plain)


def test_a_search_goes_on_without_a_function_that_is_gone(garden, copy):
    copy.embed(peaks, sample_rate=RATE, window=1)
    project, query = sl.Project(copy.path), garden[2].iloc[1]
    with pytest.warns(sl.SlangWarning, match="left out.*your own function"):
        hits = sl.find.similar(project, query)
    pd.testing.assert_frame_equal(hits, sl.find.similar(project, query, embedding=False))


def test_a_detector_and_its_review_use_it_on_files_and_streams(garden, copy, tmp_path):
    _, truth, new = garden
    copy.annotations.add(truth[truth.label == "wren"][::3])
    sl.Detector().fit(copy).save(tmp_path / "wren.slangmodel")
    detector = sl.Detector.load(tmp_path / "wren.slangmodel")
    assert detector.summary().embedding.all()
    found = detector.predict(new.path[0])
    assert labels_of(found, new) == ["wren"] * 4
    assert abs(found.start.to_numpy() - new.start[new.label == "wren"]).max() < 0.05
    sound = sl.audio.open_audio(new.path[0]).sound()
    stream = detector.stream(RATE)
    events = pd.concat([*map(stream.push, np.array_split(sound.samples, 71)), stream.close()])
    assert events[["start", "score"]].values.tolist() == found[["start", "score"]].values.tolist()
    assert stream.delay > 1
    live = sl.live.Pipeline(detector=detector).run(sl.live.replay(new.path[0], speed=np.inf))
    assert live.start.tolist() == found.start.tolist()
    reviews = (sl.Detector(embedding=each).review(copy) for each in (True, False))
    helped, plain = (labels_of(each.likeliest(10), truth) for each in reviews)
    assert helped == ["wren"] * 10 != plain


def test_a_sound_is_taught_live_and_its_clips_are_embedded(garden, copy):
    new, pipeline = garden[2], sl.live.Pipeline(copy)
    pipeline.run(sl.live.replay(new.path[0], speed=np.inf))
    pipeline.teach("song", new[["start", "end"]].to_numpy()[:3])
    pipeline.wait()
    assert pipeline.problems == []
    assert len(pipeline.run(sl.live.replay(new.path[0], speed=np.inf))) == len(new)
    assert copy.snips(copy.annotations.truth().recording.iloc[0]).embedding


@pytest.mark.slow
def test_a_trained_detector_names_events_by_it_unless_it_hears_nothing(garden, copy, tmp_path):
    _, truth, new = garden
    truth = truth.drop(columns=["low", "high"])
    sl.Detector().fit(copy, truth, complete=True).save(tmp_path / "both.slangmodel")
    detector = sl.Detector.load(tmp_path / "both.slangmodel")
    assert detector.model.finders.networks
    assert detector.summary().embedding.all()
    found = detector.predict(new.path[0])
    assert found.label.tolist() == labels_of(found, new) == new.label.tolist()
    stream, samples = detector.stream(RATE), sl.audio.open_audio(new.path[0]).read()
    events = pd.concat([*map(stream.push, np.array_split(samples, 53)), stream.close()])
    assert events[["start", "score"]].values.tolist() == found[["start", "score"]].values.tolist()
    assert len(detector.why(found.iloc[0]).examples)
    copy.embed(deaf, sample_rate=RATE, window=1)
    assert sl.Detector().fit(copy, truth, complete=True).snipper.pretrained is None


def test_a_stranger_is_an_anomaly_only_to_the_model(copy, tmp_path):
    stranger = sing(tmp_path / "odd.wav", ["wren", "robin", "owl", "robin"], 50)
    copy.add(tmp_path / "odd.wav")
    copy.learn()
    found = sl.find.anomalies(copy, k=3)
    assert labels_of(found[:1], stranger) == ["owl"]
    assert found.score.tolist() == pytest.approx(found.surprise + found.distance + found.novelty)
    plain = sl.find.anomalies(copy, k=1, embedding=False)
    assert "novelty" not in plain
    assert labels_of(plain, stranger) != ["owl"]


def test_the_map_parts_the_birds(garden):
    def separation(embedding):
        made = sl.widgets.codebook_map(*garden[:2], method="pca", embedding=embedding)
        return abs(np.corrcoef(made.points.x, garden[1].label == "wren")[0, 1])

    assert separation(True) > 0.9 > 0.5 > separation(False)


def test_the_timeline_draws_its_alphabet_and_follows_a_change_of_model(copy, tmp_path):
    view, snips = sl.widgets.timeline(copy), copy.snips("1.wav")["embedding"]
    tape, hop = view.contents()["tape"], copy.snipper.grid.hop
    assert tape["alphabets"][-1]["caption"] == "embedding, tiny"
    view.selection.choose(int(snips[100]), alphabet="embedding", mass=0)
    start = tape["offsets"][1] + copy.snipper.grid.seconds(0)
    tile = view.tile(start, start + 500 * hop, 500, [0, 8000, 16])
    assert tile["codes"][-1].tolist() == snips[:500].tolist()
    assert (tile["lit"] > 0.5).tolist() == (snips[:500] == snips[100]).tolist()
    found = view.next_occurrence(start - 1e-3)
    assert found["start"] == pytest.approx((snips == snips[100]).argmax() * hop, abs=hop)

    sing(tmp_path / "later.wav", ["wren"], 9)
    copy.embed(peaks, sample_rate=RATE, window=1)
    (other := sl.Project(copy.path)).add(tmp_path / "later.wav")
    with pytest.warns(sl.SlangWarning, match="not embedded"):
        other.learn()
    view.check()
    assert view.selection.snips == []
    end = view.contents(tape["key"])["tape"]["offsets"][-1]
    assert view.tile(end - 4, end, 4, [0, 8000, 16])["codes"][-1].astype(bool).tolist()[::3] == [
        1,
        0,
    ]
    copy.embed(None)
    assert len(view.contents()["tape"]["alphabets"]) == len(tape["alphabets"]) - 1


def test_class_scores_are_detections_and_suggest_names_but_are_never_truth(garden, copy):
    truth = garden[1]
    found = sl.find.classes(copy, ["middle", "high"], threshold=0.5)
    named = pd.Series(labels_of(found, truth))
    assert set(zip(found.label, named, strict=True)) == {("middle", "wren"), ("high", "robin")}
    assert len(truth) <= len(found) <= 2 * len(truth)
    assert sl.survey.rates(copy, found).hours.tolist() == pytest.approx([100 / 3600] * 2)
    copy.annotations.add(found)
    assert copy.annotations.truth().empty
    copy.annotations.accept(found[:2])
    assert len(copy.annotations.truth()) == 2
    names = sl.find.likely_names(copy, truth, k=1)
    assert dict(zip(names.label, names.name, strict=True)) == {"wren": "middle", "robin": "high"}
    with pytest.raises(sl.SlangError, match="no class 'hihg'"):
        sl.find.classes(copy, "hihg")
    copy.embed(peaks, sample_rate=RATE, window=1)
    with pytest.raises(sl.SlangError, match="peaks gave no class scores"):
        sl.find.classes(copy)


@pytest.mark.parametrize("by", ["stacking", "boosting"])
def test_a_fusion_is_saved_whole(garden, tmp_path, by):
    project, truth, _ = garden
    scores, ours = sl.find.classes(project), sl.Classifier(method="mfcc-kl")
    fusion = sl.fuse(project, scores, truth, classifier=ours, folds=2, by=by)
    fusion.save(tmp_path / "fused.slangmodel")
    loaded = sl.models.Fusion.load(tmp_path / "fused.slangmodel")
    pd.testing.assert_frame_equal(loaded.table, fusion.table)
    found = loaded.predict(project, scores, truth)
    pd.testing.assert_frame_equal(found, fusion.predict(project, scores, truth))
    assert found[found.score > 0.5].label.tolist() == truth.label.tolist()


def test_the_command_embeds_gives_classes_and_leaves_it_out(garden, copy, tiny, tmp_path):
    def run(*words):
        return CliRunner().invoke(
            app, [*words, "--project", str(copy.path)], catch_exceptions=False
        )

    run("embed", str(tiny), "--sample-rate", "16000", "--hop", "1")
    assert copy.snipper.pretrained.embedder.hop == 1
    assert ",high," in run("find", "classes", "--label", "high").stdout
    copy.annotations.add(garden[1])
    for flag, is_used in ("--embedding", True), ("--no-embedding", False):
        assert ("novelty" in run("find", "anomalies", flag).stdout) == is_used
        run("train", str(path := tmp_path / "songs.slangmodel"), "--kind", "classifier", flag)
        assert bool(sl.Classifier.load(path).snipper.pretrained) == is_used


@pytest.mark.slow
def test_a_report_names_the_model_that_repeating_it_needs(garden, tmp_path):
    page = sl.report(garden[0], tmp_path / "garden.html", audio=False).read_text("utf-8")
    text = BeautifulSoup(page, "html.parser").get_text()
    assert 'project.embed("MODEL", sample_rate=16000, window=1.0, hop=0.5)  # The file' in text


def test_a_saved_model_does_not_name_the_home_folder(garden, copy, tiny, tmp_path, monkeypatch):
    home = tmp_path / "private-name"
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    copy.embed(shutil.copytree(tiny.parent, home / "models"), sample_rate=RATE)
    sl.Classifier().fit(copy, garden[1]).save(path := tmp_path / "songs.slangmodel")
    with np.load(path) as members:
        texts = [str(each.tolist()) for each in members.values() if each.dtype.kind in "US"]
    assert any("tiny.onnx" in each for each in texts)
    assert not any(home.name in each for each in texts)
    assert sl.Classifier.load(path).predict(garden[2]).label.tolist() == garden[2].label.tolist()
