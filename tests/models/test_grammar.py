from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from chirps import meanings, recording

import slang_lab as sl
from slang_lab.algorithms.grammar import Bouts
from slang_lab.algorithms.grammar.stochastic_grammar import pair_counts
from slang_lab.datasets.synthesis.song import derive
from slang_lab.plot.style import label_colors
from slang_lab.spans.algebra import meeting

LONGEST = 24


@pytest.fixture
def project(bird_project):
    return bird_project


def as_spans(songs):
    rows = [(str(n), at, at + 0.9, x) for n, song in enumerate(songs) for at, x in enumerate(song)]
    return sl.spans.table(*zip(*rows, strict=True))


def as_rules(grammar):
    groups = grammar.rules.groupby("rule")
    return {rule: dict(zip(g["expansion"], g["probability"], strict=True)) for rule, g in groups}


def songs_of(rules, symbols, room=LONGEST):
    """Every string of up to `room` syllables, with its probability."""
    if not symbols or len(symbols) > room:
        return {} if symbols else {"": 1.0}
    head, *rest = symbols
    if head not in rules:
        return {head + text: p for text, p in songs_of(rules, rest, room - 1).items()}
    found = defaultdict(float)
    for expansion, chance in rules[head].items():
        for text, p in songs_of(rules, [*expansion, *rest], room).items():
            found[text] += chance * p
    return found


def distance_from_planted(grammar):
    """The total variation between the songs of the commonest phrase and the planted ones."""
    top = grammar.transitions("phrases").query("label == ''")["next"].iloc[0]
    planted, found = (
        songs_of(sl.datasets.SONG_GRAMMAR, ["Song"]),
        songs_of(as_rules(grammar), [top]),
    )
    assert found.keys() >= planted.keys()
    return sum(abs(found[text] - planted.get(text, 0)) for text in found) / 2


def test_the_planted_grammar_is_recovered_from_its_songs():
    rng = np.random.default_rng(0)
    grammar = sl.Grammar().fit(as_spans([list(derive(rng)) for _ in range(1000)]))
    assert distance_from_planted(grammar) < 0.05


def test_the_planted_grammar_is_recovered_from_the_demo_s_sound(small_day):
    units = sl.find.units(small_day)
    letters = meanings(units, sl.datasets.demo().labels.query("kind == 'syllable'"))
    sizes = units["label"].value_counts()
    assert sorted(x for label, x in letters.items() if sizes[label] > 10) == list("abcdefghi")
    assert (
        distance_from_planted(sl.Grammar().fit(small_day, units.replace({"label": letters}))) < 0.25
    )


def test_a_real_bird_s_motif_is_found_and_predicts_better_than_a_bigram(finch):
    units = sl.find.units(finch[0])
    grammar, letters = sl.Grammar().fit(finch[0]), meanings(units, finch[1])
    spelled = [
        "".join(letters.get(x, "?") for x in e.split()[:12]) for e in grammar.rules["example"]
    ]
    assert "abcdeef" in spelled
    assert {"ghjk", "hjk"} & set(
        spelled
    )  # The g always lies between the two, so it may join either.
    assert "abcdeefghjki" in spelled
    held = pd.factorize(units["recording"])[0] % 4 == 0
    bits = sl.Grammar(gap=grammar.gap).fit(units[~held]).surprise(units[held], per="unit")["score"]
    numbers = {label: n for n, label in enumerate(units["label"].unique(), 1)}
    seen, new = (Bouts(units[rows], grammar.gap).text(numbers, 0) for rows in (~held, held))
    counts = pair_counts(seen, len(numbers) + 1) + 0.05
    bigram = -np.log2(counts / counts.sum(axis=1, keepdims=True))[new[:-1], new[1:]]
    assert bits.sum() < 0.9 * bigram.sum()


def test_random_order_gives_no_sequences():
    songs = np.random.default_rng(0).choice(list("abcdefghijkl"), (200, 12))
    rules = sl.Grammar().fit(as_spans(songs)).rules
    assert all(len(set(e) - {r}) == 1 for r, e in zip(rules.rule, rules.expansion, strict=True))


def test_new_audio_is_parsed_under_the_labels_that_were_learned(project, bird, tmp_path):
    grammar = sl.Grammar().fit(project, bird[1])
    path = tmp_path / "new" / "later.flac"
    truth = recording(path, ["abccd", "abdcc", "abzcd"], np.random.default_rng(5), rate=48_000)
    (path.parent / "broken.wav").write_bytes(b"not audio")
    with pytest.warns(sl.SlangWarning, match="broken.wav"):
        parse = grammar.parse(path.parent)
    assert list(parse.attrs["skipped"]) == ["broken.wav"]
    leaves = parse[~parse.index.isin(parse["parent"])]
    assert "".join(leaves["label"]) == "abccdabdccab?cd"
    assert np.allclose(leaves["start"], truth["start"], atol=0.02)
    assert parse.query("bout == 0 and depth == 0")["end"].tolist() == [leaves["end"].iloc[4]]
    usual, shuffled, foreign = grammar.surprise(path)["score"]
    assert 4 * usual < min(shuffled, foreign)
    assert grammar.surprise(path, per="unit")["score"][10:].idxmax() == 12
    bars = sl.plot.parse_tree(project, parse, bout=2).data[1]
    assert list(bars.text) == parse.query("bout == 2")["label"].tolist()


def test_a_unit_has_its_own_colour_in_a_tree_whatever_rules_stand_over_it(project):
    parse = sl.Grammar().fit(project).parse().query("bout == 0")
    is_rule = parse.index.isin(parse["parent"])
    units = label_colors(parse["label"][~is_rule], project)
    for number in range(1, 12):  # One of these names wants each colour.
        renamed = parse.assign(label=parse["label"].mask(is_rule, f"R{number}"))
        bars = sl.plot.parse_tree(project, renamed).data[1]
        drawn = dict(zip(bars.text, bars.marker.color, strict=True))
        assert drawn.pop(f"R{number}") not in units.values()
        assert drawn == units


def test_a_sung_sample_is_heard_as_its_labels(project):
    grammar = sl.Grammar().fit(project)
    labels, sound = grammar.sample(rule="R1", seed=3), grammar.sing(rule="R1", seed=3)
    around = project.sound("near.wav", 0, 0.9).samples / 5
    padded = sl.audio.Sound(np.r_[around, sound.samples, around], sound.sample_rate)
    heard = grammar.surprise(padded, per="unit")["label"].tolist()
    assert len(labels) == 5
    assert heard == labels


def test_snip_runs_have_a_grammar_too(project):
    runs = project.snips("near.wav").runs()
    grammar = sl.Grammar().fit(project, runs)
    parse = grammar.parse()
    assert parse["label"][~parse.index.isin(parse["parent"])].tolist() == runs["label"].tolist()
    assert len(parse) > len(runs)
    with pytest.raises(sl.SlangError, match="are not units"):
        grammar.parse(project.sound("near.wav"))


def test_labels_stay_text_and_apart_from_rule_names():
    grammar = sl.Grammar().fit(as_spans([["R1", "<b>two words</b>", "end"]] * 20))
    assert grammar.rules[["rule", "expansion"]].to_numpy().tolist() == [
        ["RR1", ("R1", "<b>two words</b>", "end")]
    ]
    names = sl.plot.transitions(grammar).data[-1].text
    assert names == ("pause", "R1", "&lt;b&gt;two words&lt;/b&gt;", "end")
    assert grammar.parse(sl.spans.table()).empty
    assert grammar.surprise(sl.spans.table()).empty
    with pytest.raises(sl.SlangError, match="its project"):
        grammar.sing()
    with pytest.raises(sl.SlangError, match="Run `fit`"):
        sl.Grammar().sample()


def test_labels_come_from_snips_and_activities_from_labels(tmp_path):
    project, labels = sl.Project(tmp_path / "p"), sl.datasets.demo().labels
    project.add(sl.datasets.demo().audio)
    project.learn()
    wanted, taught = ["song", "alarm", "knock"], project.recordings["recording"][::2]
    labels = labels[labels["label"].isin([*wanted, "garden"])]
    project.annotations.add(labels[labels["recording"].isin(taught)])
    with pytest.raises(sl.SlangError, match="reviewed"):
        sl.Grammar().associate(project, "song")
    for name in taught:
        project.annotations.mark_reviewed(name, 0, None, [*wanted, "garden"])
    grammar = sl.Grammar().associate(project, wanted).associate(project, "garden", parts="labels")
    assert grammar.derivations.query("label == 'garden'")["parts"].tolist() == [("song",)]
    found, truth = (t[~t["recording"].isin(taught)] for t in (grammar.derive(project), labels))
    right, reached = meeting(found, truth, by=["recording", "label"])
    assert set(found["label"]) == {*wanted, "garden"}
    assert len(set(right)) > 0.8 * len(found)
    assert len(set(reached)) > 0.9 * len(truth)
    project.learn(size=16)
    with pytest.raises(sl.SlangError, match="other alphabets"):
        grammar.derive(project)


def test_an_activity_that_needs_two_labels_becomes_a_rule_of_the_ontology(tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(np.zeros(1000 * 100), sample_rate=100, name="day")
    rows = [(t + d, x) for t in range(0, 1000, 100) for d, x in [(0, "gust"), (3, "boom")]]
    rows += [(t + d, x) for t in range(0, 1000, 100) for d, x in [(40, "gust"), (70, "boom")]]
    events = pd.DataFrame(rows, columns=["start", "label"]).eval("end = start + 2")
    project.annotations.add(events.assign(recording="day"))
    project.annotations.add(sl.spans.table("day", np.r_[0:600:100], np.r_[9:609:100], "squall"))
    project.annotations.mark_reviewed("day", 0, 590, ["squall"])
    grammar = sl.Grammar().associate(project, "squall", parts="labels", within=5)
    assert grammar.derivations.to_numpy().tolist() == [["squall", ("boom", "gust"), 5, 1, 6]]
    project.ontology.add_rule("squall", grammar.derivations["parts"][0], within=5)
    for derived in (grammar.derive(project), project.annotations.derive()):
        assert derived["start"].tolist() == list(range(0, 1000, 100))
