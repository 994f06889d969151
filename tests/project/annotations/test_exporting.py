import csv

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid
from sounds import noise, write

import slang_lab as sl
from slang_lab._base.errors import InputError, SlangWarning
from slang_lab.annotations.fields import tidy
from slang_lab.annotations.formats import ENDINGS, ONE_RECORDING
from slang_lab.spans import table

AWKWARD = ["007", "NA", "=1+1", "'=x", '"a"', "a,b;c", "<NA>", "%20", "-", "#N/A", "# 1", "total"]
LABELS = st.sampled_from(AWKWARD) | st.text(
    st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="\ufeff"), max_size=8
).map(tidy).filter(bool)
SPANS = st.lists(
    st.tuples(
        st.sampled_from(["a.wav", "b.wav", "night/c.wav"]),
        st.integers(0, 30 * 48_000),
        st.integers(0, 30 * 48_000),
        LABELS,
        st.sampled_from([(np.nan, np.nan), (100.5, 3000.0), (0.0, 1.0)]),
    ),
    min_size=1,
    max_size=6,
    unique_by=lambda span: span[:4],
)


@pytest.mark.parametrize("format", ENDINGS)
@settings(max_examples=15)
@given(SPANS)
def test_each_format_round_trips(annotations, tmp_path_factory, format, drawn):
    names, first, length, labels, bands = zip(*drawn, strict=True)
    start, (low, high) = np.array(first) / 48_000, np.array(bands).T
    spans = table(names, start, start + np.array(length) / 48_000, labels, low=low, high=high)
    target = tmp_path_factory.mktemp("out")
    target = target if format in ONE_RECORDING else target / f"labels{ENDINGS[format]}"
    annotations.write(target, spans, format=format)
    annotations.read(target)
    kept = ["recording", "label", "start", "end"]
    kept += ["low", "high"] if format in ("csv", "raven", "audacity") else []
    found, expected = (
        x[kept].sort_values(kept, ignore_index=True) for x in (annotations.table(), spans)
    )
    revision = annotations.revision
    annotations.add(spans)
    unchanged = annotations.revision == revision
    while annotations.undo():
        pass
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=2e-9)
    assert unchanged or format in ("dcase", "rttm", "textgrid")


@pytest.mark.parametrize("format", ["csv", "raven"])
def test_origin_score_channel_and_properties_survive(annotations, tmp_path, format):
    spans = table("night/c.wav", [1, 2], [2, 3], "owl", [0.5, np.nan], channel=[1, 0])
    annotations.add(spans.assign(note=["=far", "near"]))
    before, path = annotations.table().drop(columns="id"), tmp_path / "out.txt"
    annotations.write(path, format=format)
    annotations.undo()
    annotations.read(path)
    pd.testing.assert_frame_equal(annotations.table().drop(columns="id"), before)


@pytest.mark.parametrize("format", ENDINGS)
def test_reading_an_export_back_adds_nothing(annotations, tmp_path, format):
    annotations.add(table("night/c.wav", 3 / 48_000, 1 / 3, "owl", low=10, high=20))
    annotations.write(tmp_path / "c.txt", format=format)
    annotations.read(tmp_path / "c.txt")
    assert len(annotations.history()) == 1


@pytest.mark.parametrize("format", ["csv", "raven", "audacity", "dcase", "rttm"])
def test_no_cell_becomes_a_formula(annotations, format):
    labels = ["=1+1", "+A1", "-A1", "@SUM(A1)", '"=1+1"']
    annotations.add(table("a.wav", range(5), 9, labels, **{"=note": labels}))
    lines = annotations.text(format=format).splitlines()
    cells = csv.reader(lines, delimiter={"csv": ",", "rttm": " "}.get(format, "\t"))
    assert len(lines) >= 5
    assert not [cell for row in cells for cell in row if cell.startswith(tuple("=+-@"))]


def test_raven_times_run_on_through_the_files(annotations, tmp_path):
    annotations.add(table(["a.wav", "b.wav"], [1, 4], [2, 5], "owl"))
    annotations.write(tmp_path / "all.selections.txt")
    written = pd.read_csv(tmp_path / "all.selections.txt", sep="\t")
    assert list(written["Begin Time (s)"]) == [1, 64]
    assert list(written["File Offset (s)"]) == [1, 4]


def test_overlapping_spans_make_a_valid_textgrid(annotations, tmp_path):
    annotations.add(table("a.wav", [1, 2, 3, 4], [3, 4, 5, 4], ["x", "y", "z", "click"]))
    annotations.write(tmp_path / "a.TextGrid")
    grid = textgrid.openTextgrid(tmp_path / "a.TextGrid", False, "error", "rename")
    assert [[e.label for e in tier.entries] for tier in grid.tiers] == [
        ["x", "z"],
        ["y"],
        ["click"],
    ]


def test_what_a_format_cannot_hold_is_said(annotations, tmp_path):
    annotations.add(table(["a.wav", "b.wav"], [1, 1], 2, "two\nlines"))
    with pytest.raises(InputError, match=r'holds one recording.*"raven"'):
        annotations.write(tmp_path / "out.txt")
    with pytest.warns(SlangWarning, match="one line"):
        annotations.write(tmp_path / "out.txt", recording="a.wav")
    annotations.add(table("a.wav", 5, 6, "owl", 0.5))
    with pytest.warns(SlangWarning, match="cannot tell a model's spans"):
        annotations.write(tmp_path / "out.rttm")


def test_dcase_lists_only_reviewed_recordings_as_empty(annotations, tmp_path):
    annotations.add(table("a.wav", 1, 2, "owl"))
    annotations.mark_reviewed("b.wav", 0, None, "owl")
    annotations.mark_reviewed("night/c.wav", 0, None, "fox")
    annotations.write(tmp_path / "out.tsv")
    lines = (tmp_path / "out.tsv").read_text().splitlines()
    assert lines[1:] == ["a.wav\t1.0\t2.0\towl", "b.wav\t\t\t"]


def test_only_an_earlier_export_is_replaced(project, annotations, file, tmp_path):
    for start in (1, 2):
        annotations.add(table("a.wav", start, 3, "owl"))
        annotations.write(tmp_path / "out.csv")
    assert len(pd.read_csv(tmp_path / "out.csv")) == 2
    own = file("a week of work", "mine.csv")
    with pytest.raises(InputError, match="overwrite=True"):
        annotations.write(own)
    assert own.read_text() == "a week of work"
    annotations.write(own, overwrite=True)
    assert len(pd.read_csv(own)) == 2
    with pytest.raises(InputError, match="cannot be replaced"):
        annotations.write(project.database.path, format="csv", overwrite=True)


def test_clips_hold_the_samples_and_stay_in_their_folder(project, annotations, tmp_path):
    other = write(tmp_path / "next/a.wav", noise(3))
    spans = table(
        ["a.wav", "night/c.wav", "a.wav", "a.wav", "a.wav"],
        [1, 1, 1, 1, 9],
        [2, 2, 2, 2, 9],
        ["owl", "../../up", "OWL", "owl", "con"],
        channel=[None, 1, None, None, None],
        path=["", "", "", str(other), ""],
    )
    folder = tmp_path / "clips"
    annotations.write_clips(folder, spans, padding=0.25)
    clips = annotations.write_clips(folder, spans, padding=0.25)["clip"]
    assert len({clip.lower() for clip in clips}) == len(list(folder.glob("*/*.wav"))) == 5
    sounds = [sf.read(clip, dtype="float32")[0] for clip in clips]
    assert np.array_equal(sounds[0], project.sound("a.wav", 0.75, 2.25))
    assert np.array_equal(sounds[1], sf.read(project.audio("night/c.wav").path)[0][6000:18000, 1])
    assert np.array_equal(sounds[3], sf.read(other)[0][18_000:54_000])
    assert len(sounds[4]) == 8000

    of_clips = sl.Project(tmp_path / "clips.slang")
    of_clips.add(folder)
    of_clips.annotations.read(folder / "clips.csv")
    assert sorted(of_clips.annotations.truth().label) == sorted(spans.label)
