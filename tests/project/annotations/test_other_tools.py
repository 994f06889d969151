"""Other tools' files, each made here in that tool's form."""

import json
import struct

import numpy as np
import openpyxl
import pandas as pd
import pytest
import soundfile as sf
from praatio import textgrid
from sounds import noise, write

import slang_lab as sl
from slang_lab._base.errors import InputError, SlangWarning
from slang_lab.annotations.formats import Hints, read_labels
from slang_lab.spans import table

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)"
BOTH = [("a.wav", 2.5, 3.25, "tit"), ("a.wav", 20, 21.5, "jay")]
REGIONS = [{"start": a, "end": b, "channel": 0, "labels": [label]} for _, a, b, label in BOTH]
EAF = """<?xml version="1.0"?><ANNOTATION_DOCUMENT><HEADER TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="file:///E:/film.mp4" MIME_TYPE="video/mp4"/>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///E:/a.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="500"/></HEADER>
<TIME_ORDER>{}</TIME_ORDER><TIER TIER_ID="calls"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="x" TIME_SLOT_REF1="s0" TIME_SLOT_REF2="s1">
<ANNOTATION_VALUE>tit</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="y" TIME_SLOT_REF1="s2" TIME_SLOT_REF2="s3">
<ANNOTATION_VALUE/></ALIGNABLE_ANNOTATION></ANNOTATION></TIER><TIER TIER_ID="who"><ANNOTATION>
<REF_ANNOTATION ANNOTATION_ID="z" ANNOTATION_REF="y"><ANNOTATION_VALUE>jay</ANNOTATION_VALUE>
</REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>""".format(
    "".join(
        f'<TIME_SLOT TIME_SLOT_ID="s{n}" TIME_VALUE="{ms}"/>'
        for n, ms in enumerate((2000, 2750, 19500, 21000))
    )
)
SVL = """<sv><data><model sampleRate="8000" type="sparse" subtype="box" dataset="4" units="Hz"/>
<dataset id="4"><point frame="20000" duration="6000" value="900" extent="300" label="tit"/>
<point frame="160000" duration="12000" value="1" extent="2" label="jay"/></dataset></data></sv>"""
TASK = {"id": 7, "audio": "/data/upload/3/0a1b2c3d-a.wav", "annotator": 2, "annotation_id": 9}
TRUE = {
    "notes.eaf": EAF,
    "a.svl": SVL,
    "a.elan.txt": "calls\tKim\t2500\t3250\t750\ttit\t\ncalls\t\t20000\t21500\t1500\tjay\n",
    "a.forms.txt": "t\t00:00:02.500\t2.5\t2500\t00:00:03.250\t3.25\t3250\ttit\tE:/n.eaf\n"
    "t\t00:00:20.000\t20.0\t20000\t00:00:21.500\t21.5\t21500\tjay\tE:/n.eaf\n",
    "a.header.txt": "Begin Time - hh:mm:ss.ms\tBegin Time - ss.msec\tEnd Time - msec\tcalls\n"
    "00:00:02.500\t2.5\t3250\ttit\n00:00:20.000\t20.0\t21500\tjay\n",
    "full.json": json.dumps(
        [
            {
                "id": 1,
                "data": {"audio": TASK["audio"]},
                "annotations": [
                    {"result": [{"value": each} for each in REGIONS]},
                    {"was_cancelled": True, "result": [{"value": {"choices": ["rain"]}}]},
                ],
            }
        ]
    ),
    "short.json": json.dumps([TASK | {"label": REGIONS}]),
    "tasks.csv": pd.DataFrame([TASK | {"birds": json.dumps(REGIONS)}]).to_csv(index=False),
    "a.wav.data": json.dumps(
        [
            {"Operator": "Kim"},
            [2.5, 3.25, 0, 0, [{"species": "tit", "certainty": 100, "filter": "M"}]],
            [20, 21.5, 500, 900, ["jay"]],
        ]
    ),
    "a.audition.csv": "Name\tStart\tDuration\tTime Format\tType\n"
    "tit\t20000\t6000\t8000 Hz\tCue\njay\t0:20.000\t0:01.500\tdecimal\tCue\n",
    "a.reaper.csv": "#,Name,Start,End,Length\nR1,tit,0:02.500,0:03.250,0:00.750\nR2,jay,20,21.5,",
    "a.sheet.csv": "2,5;3,25;tit;\n\\;100;900;\n20;21,5;jay;\n",
    "a.quoted.txt": '"2.5"\t"3.25"\t"tit"\n"\\"\t"100"\t"900"\n"20"\t"21.5"\t"jay"\n',
    "ticks.csv": "file,start,end,tit,jay,site\na.wav,2.5,3.25,x,,north\na.wav,20,21.5,,x,north\n",
    "lists.csv": "file,start,end,label\na,2.5,3.25,['tit']\na,5,6,[]\na,20,21.5,['jay']",
    "paths.csv": "INDIR,IN FILE,OFFSET,DURATION,when,Art\n"
    "D:,a.wav,2.5,.75,2024-05-01,tit\nD:,a.wav,20,1.5,2024-05-01,jay\n",
}


@pytest.mark.parametrize("name", TRUE)
def test_a_persons_labels_are_true_in_every_tools_form(annotations, file, rows, name):
    annotations.read(file(TRUE[name], name).parent)
    assert rows(annotations.truth()) == rows(annotations.table()) == BOTH


@pytest.mark.parametrize("name", ["notes.eaf", "a.svl", "a.wav.data", "full.json", "tasks.csv"])
def test_a_document_that_is_cut_off_is_refused(file, name):
    with pytest.raises(InputError, match=name):
        read_labels(file(TRUE[name][:-30], name))


@pytest.mark.parametrize(
    ("header", "cells", "score"),
    [
        ("class,det_prob,class_prob", "tit,0.9,0.04", 0.04),
        ("label,logit", "tit,3", 3),
        ("label,score", "tit,-2", -2),
        ("species,maxProbability", "tit,1", 1),
        ("label,cosine_distance", "tit,0.3", None),
        ("predicted_class", "tit", None),
        ("TOP1MATCH*,TOP1DIST,MANUAL ID", "tit,0.3,", None),
        ("jay,tit", "0.1,0.8", 0.8),
        ("jay,tit", "-4.5,1.5", 1.5),
    ],
)
def test_a_machines_guess_is_never_truth(annotations, file, rows, header, cells, score):
    path = file(f"file,start,end,{header}\na.wav,1,2,{cells}\n")
    with pytest.raises(InputError, match="detections"):
        annotations.read(path, complete=True)
    annotations.read(path)
    found = annotations.table()
    assert rows(found) == [("a.wav", 1, 2, "tit")]
    assert found.score.replace(np.nan, None).tolist() == [score]
    assert annotations.truth().empty
    assert annotations.reviewed().empty


@pytest.mark.parametrize(
    "text",
    [
        "start,end,species,score,corrected species\n1,2,tit,0.4,jay\n3,4,tit,0.9,\n",
        "start,end,species,score\n1,2,jay,\n3,4,tit,0.9\n",
        "start,end,label,prediction\n1,2,jay,tit\n3,4,,tit\n",
        f"{RAVEN}\tOccupancy\tAnnotation\n1\tS\t1\t1\t2\t.7\tjay\n2\tS\t1\t3\t4\t.8\t\n",
        '[{"Operator": "Auto", "Reviewer": ""}, [1, 2, 0, 0, [{"species": "jay", "certainty": 100}'
        ']], [3, 4, 0, 0, [{"species": "tit", "certainty": 100, "filter": "tits"}]]]',
    ],
)
def test_only_the_rows_that_a_person_filled_in_are_true(file, text):
    spans = read_labels(file(text)).spans
    assert spans.label[spans.origin == "import"].tolist() == ["jay"]
    assert len(spans) == 2


def test_an_observers_distance_is_no_models(file):
    spans = read_labels(file("start,end,label,Distance (m)\n1,2,jay,37.5\n")).spans
    assert spans.origin.tolist() == ["import"]


def test_choosing_a_column_of_guesses_does_not_make_them_true(file):
    path = file("IN FILE,OFFSET,DURATION,AUTO ID,ALTERNATE 1\na.wav,0,1,PIPPIP,PIPPYG\n")
    for column in ("AUTO ID", "ALTERNATE 1"):
        assert read_labels(path, Hints({"label": column})).spans.origin[0] == "Kaleidoscope"


def test_a_measurement_is_no_label_and_a_given_label_is_used(annotations, file):
    measured = file(f"{RAVEN}\tPulses\n1\tS\t1\t1\t2\t12\n")
    assert read_labels(measured).spans.label.tolist() == [""]
    annotations.read(file("start,end,site\n1,2,north\n", "a.csv"), label="tit")
    annotations.read(
        file("file\tsize\nb.wav\t5\n", "b.csv"), label="rain", columns={"recording": "file"}
    )
    with pytest.warns(SlangWarning, match="none gets 'owl'"):
        annotations.read(track := file("5\t6\tcall\n", "a.txt"), label="owl")
    annotations.undo()
    annotations.read(track, label="owl", columns={"label": None})
    assert annotations.table().label.tolist() == ["tit", "owl", "rain"]


def test_json_in_a_cell_is_never_a_label(file):
    with pytest.raises(InputError, match="line 2: its label is JSON"):
        read_labels(file('file,label\na.wav,"[{""from"": 1}]"\n'))


def test_a_bat_table_has_kilohertz_and_several_species_in_a_cell(file, rows):
    text = 'IN FILE,OFFSET,DURATION,AUTO ID*,Fmax,Fmin,MANUAL ID\nx.wav,0,1,NoID,61.5,40,"Pip, Nyc"'
    found = rows(read_labels(file(text)).spans, "label", "low", "high", "origin")
    assert found == [(label, 40_000, 61_500, "import") for label in ("Pip", "Nyc")]


def test_species_are_split_but_names_with_a_comma_are_not(file):
    cells = ["tit; jay", "tit, owl", "Owl, Tawny", "Tit, Jay", "Tit", "Jay"]
    path = file("start\tend\tspecies\n" + "".join(f"1\t2\t{cell}\n" for cell in cells))
    expected = ["tit", "jay", "tit", "owl", "Owl, Tawny", "Tit", "Jay", "Tit", "Jay"]
    assert read_labels(path).spans.label.tolist() == expected


@pytest.mark.parametrize(
    "names", ["low_f,high_f", "f_low,f_high", "min_f,max_f", "lowerFreq,upperFreq"]
)
def test_usual_names_for_the_band(file, rows, names):
    spans = read_labels(file(f"start,end,label,{names}\n1,2,tit,300,900\n")).spans
    assert rows(spans, "low", "high") == [(300, 900)]


def test_the_zeros_of_a_column_per_class_are_reviewed_time(annotations, file, rows):
    header = "file,start_time,end_time,tit,jay\n"
    lines = ["a.wav,0,3,1,1\n", "a.wav,3,6,0,0\n", "a.wav,9,12,0,\n", "b.wav,0,3,0,0\n"]
    for _ in range(2):
        annotations.read(file(header + "".join(lines)))
    assert sorted(rows(annotations.truth())) == [("a.wav", 0, 3, "jay"), ("a.wav", 0, 3, "tit")]
    assert rows(annotations.reviewed(), "recording", "start", "end", "labels") == [
        ("a.wav", 0, 6, ("jay", "tit")),
        ("a.wav", 9, 12, ("tit",)),
        ("b.wav", 0, 3, ("jay", "tit")),
    ]
    annotations.read(file(header + lines[1] + lines[3]))
    assert annotations.truth().empty
    assert rows(annotations.reviewed(), "start", "end") == [(3, 6), (0, 3)]


def test_an_odd_cell_under_a_class_is_refused(file):
    with pytest.raises(InputError, match="line 4: the class 'jay' takes only"):
        read_labels(file("start,end,tit,jay\n0,3,1,0\n3,6,0,1\n6,9,0,?\n"))


def test_a_remark_beside_ravens_detections_does_not_make_them_true(file):
    spans = read_labels(file(f"{RAVEN}\tOccupancy\tRemark\n1\tS\t1\t1\t2\t.7\tloud\n")).spans
    assert spans.origin.tolist() == ["Raven"]


def test_a_column_per_class_labels_whole_recordings(annotations, file, rows):
    annotations.read(file("file,tit,jay\na.wav,0,1\nb.wav,0,0\n"))
    assert rows(annotations.truth()) == [("a.wav", 0, 60, "jay")]
    assert len(annotations.reviewed()) == 2


def test_the_advice_for_a_table_without_a_header_gives_the_right_reading(file, rows):
    with pytest.raises(InputError, match=r"no header.* (start,value,duration,label) ") as error:
        read_labels(file("2.5,1,0.75,tit\n"))
    assert error.match("Sonic Visualiser")
    spans = read_labels(file("start,value,duration,label\n2.5,1,0.75,tit\n")).spans
    assert rows(spans, "start", "end", "label") == [(2.5, 3.25, "tit")]


def test_a_track_saved_as_a_workbook(annotations, tmp_path, rows):
    book = openpyxl.Workbook()
    for row in ([2.5, 3.25, "tit"], ["\\", 100, 900], [20, 21.5, "jay"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    annotations.read(tmp_path / "a.xlsx")
    assert rows(annotations.truth()) == BOTH
    assert annotations.truth().high[0] == 900


def test_a_table_with_no_rows_says_so(annotations, file, capsys):
    with pytest.raises(InputError, match="has no rows"):
        annotations.read(file("file,start,end,label\n", "survey.csv"))
    annotations.read(file("start,end,label\n", "a.csv"))
    assert "no rows" in capsys.readouterr().err


def test_birdnets_two_names_are_synonyms(project, file):
    project.annotations.read(file("0\t3\tPica pica, Magpie\t0.8\n3\t6\tDog, Dog\t0.7\n", "a.txt"))
    header = "Start (s),End (s),Scientific name,Common name,Confidence\n"
    project.annotations.read(file(header + "0,3,Sitta europaea,Nuthatch,0.9\n", "b.csv"))
    assert project.annotations.table().label.tolist() == ["Magpie", "Dog", "Nuthatch"]
    found = project.annotations.table(label=["Pica pica", "Sitta europaea"])
    assert found.label.tolist() == ["Magpie", "Nuthatch"]


def test_folders_follow_birdnets_habits(tmp_path, rows):
    for seed, folder in enumerate(["-tit", "Pica pica_Magpie", "jay,tit", "-6dB"]):
        write(tmp_path / "clips" / folder / f"{seed}.wav", noise(0.1, seed=seed))
    project = sl.Project(tmp_path / "p")
    project.add(tmp_path / "clips")
    annotations = project.annotations
    annotations.read_folders()
    assert sorted(annotations.truth().label) == ["-6dB", "Magpie", "jay", "tit"]
    assert rows(annotations.rejections(), "recording", "label") == [("-tit/0.wav", "tit")]
    assert "Pica pica" in project.ontology.synonyms("Magpie")
    (tmp_path / "clips/-tit").rename(tmp_path / "clips/tit")
    project.add(tmp_path / "clips")
    annotations.read_folders()
    assert annotations.rejections().empty
    assert len(annotations.table(label="tit")) == 2


def test_cue_points_and_their_regions(tmp_path, rows):
    def chunk(name, content):
        return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)

    path = write(tmp_path / "take.wav", noise(2, rate=8000), 8000)
    project = sl.Project(tmp_path / "p")
    project.add(path)
    with pytest.raises(InputError, match="no cue points"):
        project.annotations.read(path)
    points = [struct.pack("<II4sIII", n, 0, b"data", 0, 0, at) for n, at in ((5, 2000), (6, 8000))]
    notes = chunk(b"labl", b"\6\0\0\0m\xe9sange\0") + chunk(b"labl", b"\5\0\0\0jay\0")
    notes += chunk(b"ltxt", struct.pack("<II4s8x", 6, 4000, b"rgn "))
    tail = chunk(b"cue ", b"\2\0\0\0" + b"".join(points)) + chunk(b"LIST", b"adtl" + notes)
    path.write_bytes(chunk(b"RIFF", path.read_bytes()[8:] + tail))
    project.annotations.read(path)
    expected = [(0.25, 0.25, "jay"), (1, 1.5, "mésange")]
    assert rows(project.annotations.truth(), "start", "end", "label") == expected


def test_a_raven_table_for_one_label_keeps_the_whole_sequence(annotations, tmp_path, rows):
    annotations.add(table(["a.wav", "night/c.wav"], 1, 2, ["tit", "owl"], low=3000, high=9000))
    annotations.write(tmp_path / "owl.selections.txt", label="owl")
    written = pd.read_csv(tmp_path / "owl.selections.txt", sep="\t")
    assert rows(written, "Begin Time (s)", "File Offset (s)", "High Freq (Hz)") == [(121, 1, 4000)]
    alone = annotations.text(format="raven", recording="night/c.wav")
    assert alone.splitlines()[1].split("\t")[3] == "1.0"


def test_the_tiers_of_a_textgrid_have_distinct_names(annotations, tmp_path):
    tiers = ["x", "x", "x", "x 2"]
    annotations.add(table("a.wav", [1, 2, 4, 5], [3, 4, 4, 6], list("abcd"), tier=tiers))
    annotations.write(tmp_path / "a.TextGrid")
    grid = textgrid.openTextgrid(tmp_path / "a.TextGrid", False, "error", "error")
    assert grid.tierNames == ("x", "x 3", "x 4", "x 2")


def test_dcase_has_a_header_only_where_sed_eval_takes_one(annotations, tmp_path, rows):
    annotations.add(table("a.wav", 1, 2, "tit"))
    for name in ("out.txt", "out.tsv"):
        annotations.write(tmp_path / name, format="dcase")
    line = "a.wav\t1.0\t2.0\ttit\n"
    assert (tmp_path / "out.txt").read_text() == line
    assert (tmp_path / "out.tsv").read_text() == "filename\tonset\toffset\tevent_label\n" + line
    assert rows(read_labels(tmp_path / "out.txt").spans) == [("a.wav", 1, 2, "tit")]


@pytest.mark.parametrize(("ending", "subtype"), [("wav", "PCM_16"), ("flac", "PCM_24")])
def test_a_clip_keeps_its_bit_depth_and_has_its_own_clock(tmp_path, ending, subtype):
    source = write(tmp_path / f"20240501T050000+0200.{ending}", noise(3, 0.2), subtype=subtype)
    project = sl.Project(tmp_path / "p")
    project.add(source)
    stop = 2 + 1 / 24_000  # An odd number of bytes needs padding.
    (clip,) = project.annotations.write_clips(tmp_path / "c", table(source.name, 1.5, stop))["clip"]
    assert sf.info(clip).subtype == subtype
    assert np.array_equal(sf.read(clip)[0], sf.read(source, start=36_000, stop=48_001)[0])
    clock = sl.audio.open_audio(clip).clock
    assert (str(clock.started_at), clock.utc_offset) == ("2024-05-01 05:00:01.500000", 2)
