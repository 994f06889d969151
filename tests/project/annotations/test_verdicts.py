"""One rule for a verdict: what the same sound is, and what becomes of rows that meet on one."""

import sqlite3
import struct
from itertools import product

import numpy as np
import pytest

import slang_lab as sl
from slang_lab._base.errors import InputError, ProjectError
from slang_lab.annotations.sameness import one_to_one, same_sound
from slang_lab.project.annotations import journal
from slang_lab.spans import table

SYLLABLES = table("a.wav", [1, 1.2, 1.4, 1.6], [1.1, 1.3, 1.5, 1.7], "d")


def is_same(a, b):
    shared, whole = (
        min(a.end, b.end) - max(a.start, b.start),
        max(a.end, b.end) - min(a.start, b.start),
    )
    in_time = shared > whole / 2 or whole == 0
    has_band, has_channel = ([not np.isnan(x[n]) for x in (a, b)] for n in ("low", "channel"))
    narrower = min(a.high - a.low, b.high - b.low)
    in_band = not all(has_band) or min(a.high, b.high) - max(a.low, b.low) > narrower / 2
    on_channel = not all(has_channel) or a.channel == b.channel
    crossed = sum(has_band) == sum(has_channel) == 1 and has_band != has_channel
    return a.recording == b.recording and in_time and in_band and on_channel and not crossed


def test_the_same_sound_is_what_its_definition_says():
    rng = np.random.default_rng(0)
    start, low = rng.integers(0, 4, 70), rng.choice([np.nan, 100, 200, 300], 70)
    spans = table(rng.choice(["a", "b"], 70), start, start + rng.integers(0, 5, 70), low=low)
    spans = spans.assign(high=low + rng.choice([100, 200, 300], 70))
    spans = spans.assign(channel=rng.choice([np.nan, 0, 1], 70))
    rows = [row for _, row in spans.iterrows()]
    expected = {(i, j) for i, j in product(range(70), repeat=2) if is_same(rows[i], rows[j])}
    pairs = same_sound(spans, spans)
    assert set(zip(*pairs, strict=True)) == expected
    assert len(expected) > 140
    assert np.array_equal(*one_to_one(pairs))


@pytest.mark.parametrize("cut", [(1, 1.7), (1.2, 1.5), (1.2, 1.25), (1.22, 1.24), (1.25, 1.25)])
def test_rejecting_a_run_or_a_fragment_leaves_the_syllables(annotations, cut):
    annotations.add(SYLLABLES)
    annotations.reject(table("a.wav", *cut, "d"))
    annotations.accept(SYLLABLES)
    assert (len(annotations.truth()), len(annotations.rejections())) == (4, 1)


def test_a_verdict_on_a_detection_is_one_on_the_annotation_of_that_sound(annotations, rows):
    (id,) = annotations.add(table("a.wav", 1, 2, "c", low=500, high=900, note="clear"))
    found = table("a.wav", 0.9, 2.1, "c", 0.8, origin="detector")
    assert annotations.accept(found) == annotations.add(found) == [id]
    assert len(annotations.history()) == 1
    assert annotations.relabel(found, "g") == annotations.relabel(found, "a") == [id]
    kept = ("start", "low", "label", "note")
    assert rows(annotations.table(), *kept) == [(1, 500, "a", "clear")]
    assert rows(annotations.rejections(), "label") == [("c",)]
    annotations.undo()
    assert annotations.labels() == ["g"]
    annotations.accept(found)
    assert rows(annotations.table(), *kept) == [(1, 500, "c", "clear")]
    assert annotations.rejections().empty
    annotations.reject(found)
    assert (len(annotations.table()), len(annotations.rejections())) == (0, 1)


@pytest.mark.parametrize(
    "apart", [{"low": [100, 2000], "high": [1000, 3000]}, {"channel": [0, 1]}], ids=str
)
def test_sounds_in_other_bands_or_channels_are_judged_apart(annotations, apart):
    both = table("night/c.wav", [1, 1], 2, "frog", **apart)
    first, _ = annotations.accept(both)
    annotations.reject(both[1:])
    assert list(annotations.table().id) == [first]
    annotations.relabel(both[1:], "toad")
    assert annotations.labels() == ["frog", "toad"]


def test_two_birds_in_one_list_stay_two(annotations, file, rows):
    text = "file,start,end,label\na.wav,1,2,wren\na.wav,1.1,2.1,wren\n"
    annotations.add(table("a.wav", 1, 2.05, "wren"))
    annotations.read([file(text, "one.csv"), file(text, "two.csv")])
    annotations.edit(int(annotations.table().id[1]), end=2.2)
    annotations.rename("wren", "Wren")
    assert rows(annotations.table(), "start", "end") == [(1, 2.05), (1.1, 2.2)]


def test_a_box_that_is_drawn_again_or_moved_onto_another_leaves_one(annotations, rows):
    first, second = annotations.add(table("a.wav", [1, 5], [2, 6], "c", note="x"))
    assert annotations.add(table("a.wav", 1.1, 2.1, "c")) == [first]
    assert rows(annotations.table(), "start", "note") == [(1.1, "x"), (5, "x")]
    annotations.reject(table("a.wav", 8, 9, "c"))
    annotations.edit(second, start=1, end=2)
    assert rows(annotations.table(), "id", "start") == [(second, 1)]
    annotations.edit(second, start=8, end=9)
    assert annotations.rejections().empty


def test_notes_that_overlap_are_both_kept(project):
    sl.diary.note(project, "wind", "a.wav", 1, 9)
    sl.diary.note(project, "a car", "a.wav", 2, 9)
    assert list(sl.diary.notes(project).label) == ["wind", "a car"]


def test_merging_labels_invents_no_negatives(annotations, rows, capsys):
    annotations.add(table("a.wav", [1, 1.1, 3], [2, 2, 4], ["wren", "robin", "robin"]))
    annotations.reject(
        table("a.wav", [3, 5, 5, 7], [4, 6, 6, 8], ["wren", "wren", "robin", "wren"])
    )
    for start, labels in enumerate([["wren"], ["wren", "owl"], ["wren", "robin"]]):
        annotations.mark_reviewed("b.wav", start, start + 1, labels)
    annotations.rename(["wren", "robin"], "tweet")
    assert rows(annotations.table(), "start", "label") == [(1, "tweet"), (3, "tweet")]
    assert list(annotations.rejections(label="tweet").start) == [5]
    assert rows(annotations.reviewed(), "start", "labels") == [(1, ("owl",)), (2, ("tweet",))]
    assert "2 reviewed regions and 2 rejections" in capsys.readouterr().err


@pytest.mark.parametrize("are_synonyms", [False, True])
def test_a_label_that_takes_in_another_keeps_only_what_holds_of_both(project, are_synonyms):
    annotations = project.annotations
    annotations.add(table("a.wav", [1, 3], [2, 4], ["x", "y"]))
    annotations.reject(table("a.wav", 5, 6, "x"))
    annotations.mark_reviewed("b.wav", 0, None, "x")
    if are_synonyms:
        project.ontology.link("y", "synonym", "x")
    annotations.rename("y", "x")
    assert len(annotations.rejections()) == len(annotations.reviewed()) == are_synonyms


def test_undo_never_doubles_what_another_process_has_added(annotations, monkeypatch):
    annotations.delete(annotations.add(table("a.wav", 1, 2, "c")))
    with monkeypatch.context() as other:
        other.setattr(journal, "_RUN", "another")
        annotations.add(table("a.wav", 1.1, 2, "c"))
    with pytest.raises(InputError, match="Another process"):
        annotations.undo()
    assert list(annotations.table().start) == [1.1]


def test_forgetting_a_recording_leaves_the_rest_of_the_history(project, annotations):
    annotations.delete(annotations.add(table(["a.wav", "b.wav"], [1, 1], 2, "c")))
    (last,) = annotations.add(table("b.wav", 5, 6, "c"))
    annotations.delete(last)
    with project.database.write() as connection:
        journal.forget(connection, project.recording("b.wav").id)
    assert annotations.undo() == "delete 2 spans"
    assert list(annotations.table().recording) == ["a.wav"]
    assert [annotations.undo(), annotations.undo()] == ["add 2 spans of c", None]
    assert annotations.redo()
    assert annotations.add(table("a.wav", 5, 6, "c")) > [last]


@pytest.mark.parametrize("cell", [struct.pack(">d", 2.375), struct.pack(">d", 910.5), b"far away"])
def test_a_flipped_bit_in_a_row_is_never_served(project, cell):
    project.annotations.add(table("a.wav", 1, 2.375, "owl", low=1, high=910.5, note="far away"))
    content = bytearray(project.database.path.read_bytes())
    content[content.index(cell) + 1] ^= 0x10
    project.database.path.write_bytes(content)
    with pytest.raises(ProjectError, match="damaged"):
        sl.Project(project.path).annotations.table()


def test_sealing_old_rows_gives_the_checksums_of_new_ones(project):
    project.annotations.add(table("a.wav", [0, 1], 2, ["é", ""], [np.nan, -0.0], note=[1, None]))
    query = "SELECT checksum FROM annotation"
    connection = sqlite3.connect(project.database.path)
    written = connection.execute(query).fetchall()
    connection.execute("UPDATE annotation SET checksum = NULL")
    journal.seal(connection)
    assert connection.execute(query).fetchall() == written != [(None,), (None,)]
    connection.close()
