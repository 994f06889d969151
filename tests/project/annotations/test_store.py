import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sounds import noise, write

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.spans import table


def in_process(project, code):
    opened = "import sys, slang_lab as sl; annotations = sl.Project(sys.argv[1]).annotations\n"
    return subprocess.Popen([sys.executable, "-c", opened + code, project.path])


def test_fields_and_properties_come_back(annotations):
    span = {"recording": "night/c.wav", "start": 1.0, "end": 2.5, "label": "007", "low": 100.0}
    span |= {"high": 900.0, "channel": 1, "observer": "NA", "count": 3, "calls": [1, 2]}
    (id,) = annotations.add(span)
    stored = annotations.table().iloc[0].to_dict()
    assert {name: stored[name] for name in span} == span
    assert (stored["id"], stored["origin"]) == (id, "person")


def test_interval_queries_match_brute_force(annotations):
    rng = np.random.default_rng(0)
    start = rng.integers(0, 240, 600) / 4
    end = np.minimum(start + rng.choice([0, 0.25, 1, 7.75, 8, 9, 55], 600), 60)
    spans = table(rng.choice(["a.wav", "b.wav"], 600), start, end, np.arange(600))
    annotations.add(spans)
    for first, last in [(5, 5), (0, 60), *np.sort(rng.integers(0, 240, (25, 2)) / 4)]:
        shares = (start == first) | (start < last) & (end > first)
        assert set(annotations.table(start=first, end=last).label) == set(spans.label[shares])
        here = shares & (spans.recording == "b.wav")
        assert set(annotations.table("b.wav", first, last).label) == set(spans.label[here])


def test_adding_twice_keeps_the_ids(annotations):
    spans = table("a.wav", [1, 1, 1], [2, 2, 2], ["wren", "robin", "wren"])
    first = annotations.add(spans)
    assert annotations.add(spans) == first
    assert first[0] == first[2] != first[1]
    assert len(annotations.history()) == 1


def test_channels_and_bands_tell_spans_apart(annotations):
    span = {"recording": "night/c.wav", "start": 1, "end": 2, "label": "wren"}
    for more in ({"channel": 1}, {"channel": 0}, {"low": 10, "high": 20}, {"low": 30, "high": 40}):
        annotations.add(span | more)
    assert len(annotations.table()) == 4


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"end": 0.5}, "Row 1: it ends at 0.5 s, before 1 s"),
        ({"start": -3}, "before 0"),
        ({"start": np.nan}, "both a start and an end"),
        ({"start": "soon"}, "'soon', is not a finite number"),
        ({"end": np.inf}, "not a finite number"),
        ({"start": 70, "end": 71}, "past the end of a.wav, which lasts 60 s"),
        ({"low": 9, "high": 1}, "band runs down"),
        ({"channel": 1}, "only 1 channel"),
        ({"recording": "z.wav"}, "no recording 'z.wav'"),
        ({"label": "x" * 10_001}, "longer than 10,000"),
        ({"label": "a\0"}, "NUL"),
    ],
)
def test_one_bad_span_stores_none(annotations, change, cause):
    good = {"recording": "a.wav", "start": 1, "end": 2, "label": "wren"}
    with pytest.raises(InputError, match=cause):
        annotations.add([good, good | change])
    assert annotations.table().empty


def test_every_edit_is_undone_and_redone(annotations):
    def state():
        tables = annotations.table(), annotations.rejections(), annotations.reviewed()
        return [each.to_csv() for each in tables]

    guesses = table("b.wav", [1, 5], [2, 6], "owl", 0.6)
    edits = [
        lambda: annotations.add(table("a.wav", [1, 3, 9], [2, 4, 10], "wren")),
        lambda: annotations.add(guesses),
        lambda: annotations.edit(1, end=2.5, note="faint"),
        lambda: annotations.accept(guesses[:1]),
        lambda: annotations.reject(guesses[1:]),
        lambda: annotations.mark_reviewed("a.wav", 0, 30, ["wren", "owl"]),
        lambda: annotations.rename("owl", "tawny owl"),
        lambda: annotations.merge([1, 2]),
        lambda: annotations.delete(3),
    ]
    states = [state()]
    for edit in edits:
        edit()
        states.append(state())
        assert states[-1] != states[-2]
    for earlier in states[-2::-1]:
        assert annotations.undo()
        assert state() == earlier
    assert annotations.undo() is None
    for later in states[1:]:
        assert annotations.redo()
        assert state() == later
    assert annotations.redo() is None


def test_a_new_edit_ends_redo_and_ids_are_never_reused(annotations):
    first = annotations.add(table("a.wav", 1, 2, "wren"))
    revision = annotations.revision
    annotations.undo()
    assert annotations.revision > revision
    assert annotations.add(table("a.wav", 3, 4, "wren")) != first
    assert annotations.redo() is None


def test_undo_after_a_restart_and_beside_another_process(project, annotations):
    (mine,) = annotations.add(table("a.wav", 1, 2, "mine"))
    annotations.add(table("a.wav", 3, 4, "also mine"))
    code = f"""
annotations.undo()
assert annotations.labels() == ['mine']
annotations.redo()
annotations.edit({mine}, end=9)
annotations.add(sl.spans.table('b.wav', 1, 2, 'theirs'))"""
    assert in_process(project, code).wait() == 0
    with pytest.raises(InputError, match="Another process has since changed"):
        annotations.undo()
    annotations.add(table("a.wav", 5, 6, "last"))
    assert annotations.undo() == "add 1 span of last"
    assert annotations.labels() == ["also mine", "mine", "theirs"]


def test_two_processes_write_at_once(project, annotations, tmp_path):
    (shared,) = annotations.add(table("b.wav", 1, 2, "shared"))
    code = """
import pathlib, time
folder = pathlib.Path(sys.argv[1]).parent
(folder / '{0}.ready').touch()
while len(list(folder.glob('*.ready'))) < 2:
    time.sleep(0.01)
for n in range(12):
    annotations.add(sl.spans.table('a.wav', n, n + 1, '{0}'))
    annotations.add(sl.spans.table('a.wav', n, n + 1, 'both'))
    annotations.edit({1}, **{{f'{0}{{n}}': n}})
    sl.Project(sys.argv[1]).ontology.link(f'{0}{{n}}', 'is-a', 'thing')"""
    writers = [in_process(project, code.format(name, shared)) for name in ("x", "y")]
    assert [each.wait() for each in writers] == [0, 0]
    counts = annotations.table().label.value_counts().to_dict()
    assert counts == {"x": 12, "y": 12, "both": 12, "shared": 1}
    names = {f"{name}{n}" for name in "xy" for n in range(12)}
    assert names <= set(annotations.table("b.wav").columns)
    assert names <= set(project.ontology.expand("thing"))


def test_a_model_is_not_truth_and_never_overrules_a_person(annotations, rows):
    guesses = table("a.wav", [1, 5, 9], [2, 6, 10], "owl", 0.6)
    annotations.add(guesses, origin="night model")
    assert annotations.truth().empty
    assert len(annotations.truth(trust="night model")) == 3
    stored = annotations.table()
    annotations.accept(stored[:1])
    annotations.reject(stored[1:2])
    annotations.add(guesses, origin="night model")
    annotations.add(table("a.wav", 5.1, 6.1, "owl", 0.9))
    assert rows(annotations.table(), "start", "origin") == [(1, "person"), (9, "night model")]
    assert rows(annotations.truth(), "start", "proposed_by") == [(1, "night model")]
    annotations.accept(annotations.rejections())
    assert annotations.rejections().empty
    assert list(annotations.truth().start) == [1, 5]


def test_certain_scores_are_not_a_model(annotations):
    annotations.add(table("a.wav", [1, 2], 3, "owl", 1.0))
    annotations.add(table("b.wav", [1, 2], 3, "owl", [1.0, 0.4]))
    assert list(annotations.table().origin) == ["person", "person", "model", "model"]


def test_correcting_a_detection_makes_it_true_and_it_does_not_return(annotations, rows):
    guess = table("a.wav", 1, 2, "owl", 0.6)
    (id,) = annotations.add(guess)
    annotations.edit(id, note="unsure")
    assert annotations.truth().empty
    annotations.edit(id, label="fox", note=None)
    annotations.add(guess)
    assert rows(annotations.table(), "id", "label", "origin") == [(id, "fox", "person")]
    assert "note" not in annotations.table()


def test_a_span_outside_the_project_never_lands_on_a_namesake(project, annotations, tmp_path):
    other = write(tmp_path / "next/a.wav", noise(3))
    annotations.accept(table("a.wav", 1, 2, "owl", 0.6, path=str(other)))
    assert list(annotations.truth().recording) == ["next/a.wav"]
    assert project.audio("next/a.wav").path == other


def test_rename_reaches_rejections_and_reviewed_regions(annotations):
    annotations.add(table("a.wav", [1, 3], [2, 4], ["wern", "Wern"]))
    annotations.reject(table("a.wav", 5, 6, "wern"))
    annotations.mark_reviewed("a.wav", 0, None, ["wern", "owl"])
    annotations.rename(["wern", "Wern"], "wren")
    assert annotations.labels() == list(annotations.rejections().label) == ["wren"]
    assert list(annotations.reviewed().labels) == [("owl", "wren")]
    with pytest.raises(InputError, match="no label 'wern'"):
        annotations.rename("wern", "wren")


def test_merge_covers_its_parts(annotations, rows):
    spans = table("a.wav", [3, 1], [4, 2], ["x", "y"], low=[10, 20], high=[30, 40], note=["n", ""])
    ids = annotations.add(spans)
    with pytest.raises(InputError, match="different labels"):
        annotations.merge(ids)
    annotations.merge(ids, label="z")
    merged = rows(annotations.table(), "start", "end", "label", "low", "high", "note")
    assert merged == [(1, 4, "z", 10, 40, "n")]


def test_unknown_ids_change_nothing(annotations):
    ids = annotations.add(table("a.wav", 1, 2, "wren"))
    for wrong in ([*ids, 99], "1", [1.5], pd.DataFrame({"start": [1]})):
        with pytest.raises(InputError):
            annotations.delete(wrong)
    assert len(annotations.table()) == 1


def test_a_label_includes_its_kinds(annotations):
    annotations.add(table("a.wav", [1, 3, 5], [2, 4, 6], ["dog", "purr", "rain"]))
    assert list(annotations.table(label="animal").label) == ["dog", "purr"]
    assert list(annotations.truth(label=["animal", "weather"]).label) == [
        *("animal", "animal", "weather")
    ]
    annotations.reject(table("b.wav", [1, 3], [2, 4], ["animal", "dog"]))
    assert list(annotations.rejections(label="dog").start) == [1, 3]
    assert list(annotations.rejections(label="animal").start) == [1]


def test_a_region_is_reviewed_for_a_broad_label_only_with_all_its_kinds(annotations):
    annotations.add(table("a.wav", [1, 3], [2, 4], ["dog", "cat"]))
    for start, labels in enumerate((["dog"], ["dog", "cat"], ["animal"])):
        annotations.mark_reviewed("b.wav", start, start + 1, labels)
    assert list(annotations.reviewed(label="animal").start) == [1, 2]
    assert list(annotations.reviewed(label="dog").start) == [0, 1]
    assert annotations.reviewed(label="rain").empty
    with pytest.raises(InputError, match="needs the labels"):
        annotations.mark_reviewed("a.wav", 0, 1, [])


def test_annotations_move_with_the_project(project, tmp_path):
    project.annotations.add(table("a.wav", 1, 2, 'it\'s "x"; DROP TABLE step'))
    moved = sl.Project(project.path.rename(tmp_path / "moved.slang"))
    assert moved.annotations.labels() == ['it\'s "x"; DROP TABLE step']
