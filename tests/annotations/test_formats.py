import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid

from slang_lab._base.errors import InputError
from slang_lab.annotations import fields
from slang_lab.annotations.formats import Hints, read_labels
from slang_lab.annotations.formats.common import source

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
GRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n60\n<exists>\n1\n"IntervalTier"\n'
    '"words"\n0\n60\n3\n1.5\n2.25\n"wren"\n2.25\n10\n""\n10\n12.5\n"robin"\n'
)
PLAIN = "start,end,label\n1.5,2.25,wren\n10,12.5,robin\n"
SAME = {
    "plain": PLAIN,
    "utf-16": PLAIN.encode("utf-16"),
    "old mac": PLAIN.replace("\n", "\r"),
    "excel": "\ufeffsep=;\r\nStart;End;Label\r\n1,500;2,250;wren\r\n;;\r\n10;12,500;robin\r\n",
    "title and clock": "Dawn, site 4\n\nFrom,To,Species\n0:01.5,0:02.25,wren\n0:00:10,0:12.5,robin",
    "spaces": 'Label , Start Time , End Time\n "wren" , 1.5 s, 2250 ms\n robin,10,12.5 ,\n',
    "milliseconds": "start_ms,duration_ms,class\n1500,750,wren\n10000,2500,robin\n",
    "thousands": "start (ms);end (ms);tag\n1.500,0;2.250;wren\n10 000;12.500;robin\n",
    "units row": "start,end,label\nms,s,\n1500,2.25,wren\n10000,12.5,robin\nTotal,14.75,\n",
    "joined files": "start,end,label\n1.5,2.25,wren\n# more\nstart,end,label\n10,12.5,robin\n",
    "markdown": "```\n|start|end|label|\n|-|-|-|\n|1.5|2.25|wren|\n|10|12.5|robin|\n```\n",
    "audacity": "1.500000\t2.250000\twren\n\\\t2000.0\t-1.0\n10.000000\t12.500000\trobin\n",
    "audacity commas": "Dawn\n1,500000\t2,250000\twren\r\n10,000000\t12,500000\trobin\r\n",
    "spaced": "1.5 2.25 wren\n10 12.5 robin\n",
    "dcase bare": "1.5;2.25;wren\n10.0;12.5;robin\n",
    "dcase scene": "a.wav\tpark\t1.5\t2.25\twren\tm\na.wav\tpark\t10\t12.5\trobin\tm\nb.wav\n",
    "dcase": "filename\tonset\toffset\tevent_label\n"
    "b\t\t\t\na\t1.5\t2.25\twren\na\t10\t12.5\trobin",
    "raven views": f"{RAVEN}\tWho\tPeak Freq (Hz)\t\n1\tWaveform 1\t1\t1,5\t2,25\t\t\twren\n"
    "1\tSpectrogram 1\t1\t1,5\t2,25\t1\t2\twren\t5\n2\tSpectrogram 1\t1\t10\t12,5\t1\t2\trobin",
    "raven sequence": f"{RAVEN}\tBegin File\tFile Offset (s)\tAnnotation\tSpecies\n"
    "1\tS\t1\t61.5\t62.25\t1\t2\ta.wav\t1.5\t\twren\n2\tS\t1\t70\t72.5\t1\t2\ta.wav\t10\t\trobin",
    "rttm": ";; turns\nSPEAKER a 1 1.5 0.75 <NA> <NA> wren <NA> <NA>\n"
    "SPKR-INFO a 1 <NA> <NA> <NA> unknown wren <NA>\nSPEAKER a 1 10 2.5 <NA> <NA> robin <NA>\n",
    "textgrid": GRID,
    "textgrid utf-16": ("\ufeff" + GRID.replace("\n10\n", "\n1e1 ! 5\n")).encode("utf-16-be"),
}


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


TIMES = [[datetime.time(0, 0, 1, 500_000), 2.25, "wren"], [10, "12,5", "robin"]]
SAME["xlsx"] = workbook(notes=[["Made at dawn"]], data=[[], ["start", "end", "label"], *TIMES])


@pytest.mark.parametrize("form", SAME)
def test_every_form_reads_the_same(file, rows, form):
    spans = read_labels(file(SAME[form], "labels.dat")).spans
    assert rows(spans, "start", "end", "label") == [(1.5, 2.25, "wren"), (10, 12.5, "robin")]
    assert set(spans.origin) == {"import"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN + "x,3,owl\n", "labels.txt, line 4: its start, 'x', is not a time"),
        (PLAIN + "3,,owl\n", "line 4: it has no end"),
        (PLAIN + "1,5,2,5,owl\n", "line 4: it has more cells"),
        (PLAIN + '1,2,"owl\n', "line 4: a quotation mark is not closed"),
        (PLAIN + '1,2,"\n3,4,"\n', "line 4: a quotation mark is not closed"),
        (PLAIN + "1,2,#NAME?\n", "line 4: its label is the spreadsheet error"),
        (PLAIN + "1:75,2:00,owl\n", "not minutes:seconds"),
        (PLAIN + "1e999,1e999,owl\n", "too large"),
        (PLAIN.encode() + b"1,2,m\xe9sange\n", "line 4: this is not utf-8 text"),
        ("start\tend\tlabel\n1,500\t2,250\twren\n", "line 2: .* could be 1500 or 1.5"),
        ("start,label\n1,wren\n", "no column gives the end"),
        ("start (samples),end (samples),label\n1,2,wren\n", "unit of 'start .samples.'"),
        ("start,end,species,class\n1,2,wren,song\n", "could be in 'species' or 'class'"),
        ("file,von,bis,label\na.wav,1,2,wren\n", "'von' and 'bis' look like times"),
        ("#DIV/0!\t2\twren\n3\t4\twren\n", "line 1: its start, '#DIV/0!'"),
        ("a.wav\t?\t2\twren\na.wav\t3\t4\twren\n", "line 1: its start, '\\?'"),
        ("1\t2\twren\n\\\t1\t2\n\\\t1\t2\n", "line 3: expected a label"),
        (f"{RAVEN}\tBegin File\n1\tS\t1\t1\t2\t1\t2\ta\n2\tS\t1\t3\t4\t1\t2\tb", "File Offset"),
        (f"{RAVEN}\tFile Offset (s)\n1\tS\t1\t61\t62\t1\t2\t1\n", "line 2: .* later file"),
        ("SPEAKER a 1 1 2 <NA> <NA> x <NA> <NA>\nSPEAKER a 1\n", "line 2: expected SPEAKER"),
        (GRID[:-9], "line 20: expected a text, not the end of the file"),
        (GRID.replace("\n3\n", "\n2\n"), "line 19: expected the end"),
        (GRID.replace("\n3\n", "\n1e12\n"), "more than 2,000,000 rows"),
        (workbook(a=[["start", "end"]], b=[["start", "end"]]), "sheets 'a' and 'b'"),
        (workbook(a=[["start", "end"], [1, "x"]]), "sheet a, row 2: its end"),
        (b"\xd0\xcf\x11\xe0\0", "Save it as .xlsx"),
        ("Dear diary\n", "no known label format"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_file_is_refused_with_its_line_and_cause(file, content, message):
    with pytest.raises(InputError, match=message):
        read_labels(file(content))


@pytest.mark.parametrize(
    ("content", "hints"),
    [
        ("start\tend\tlabel\n1,500\t2,250\twrén\n", Hints(decimal=",")),
        ("start,end,label\n1.5,2.25,wrén\n".encode("cp1252"), Hints(encoding="cp1252")),
        ("von;bis;Art\n1,5;2,25;wrén\n", Hints({"start": "von", "end": "bis", "label": "Art"})),
        (
            workbook(a=[["start", "end"]], b=[["start", "end", "label"], [1.5, 2.25, "wrén"]]),
            Hints(sheet="b"),
        ),
    ],
    ids=["decimal", "encoding", "columns", "sheet"],
)
def test_a_hint_settles_an_ambiguous_file(file, rows, content, hints):
    spans = read_labels(file(content), hints).spans
    assert rows(spans, "start", "end", "label") == [(1.5, 2.25, "wrén")]


def test_labels_stay_text(file):
    labels = ["007", "NA", "1e3", "nan", "True", '5" call', "1.50"]
    lines = "".join(f"1\t2\t{label}\n" for label in labels)
    for content in (lines, f"start\tend\tlabel\n{lines}"):
        assert list(read_labels(file(content)).spans.label) == labels
    book = workbook(a=[["start", "end", "label"], [1, 2, "007"], [1, 2, 7.0]])
    assert list(read_labels(file(book)).spans.label) == ["007", "7"]


@pytest.mark.parametrize(
    "content",
    [
        "Start (s),End (s),Scientific name,Common name,Confidence\n3,6,Strix aluco,Tawny Owl,0.8",
        "3.0\t6.0\tStrix aluco, Tawny Owl\t0.8\n",
        "IN FILE,OFFSET,DURATION,common_name,confidence\na.wav,3,3,Tawny Owl,0.8\n",
        f"{RAVEN}\tCommon Name\tSpecies Code\tConfidence\n"
        "1\tS\t1\t3\t6\t0\t9\tTawny Owl\ttawowl1\t0.8\n2\tS\t1\t0\t3\t0\t9\tnocall\tnocall\t1.0\n",
    ],
    ids=["csv", "audacity", "kaleidoscope", "raven"],
)
def test_birdnet_is_a_model_in_all_its_forms(file, rows, content):
    found = rows(read_labels(file(content)).spans, "start", "end", "label", "score", "origin")
    assert found == [(3, 6, "Tawny Owl", 0.8, "BirdNET")]


def test_files_past_the_limits_are_refused(file, monkeypatch):
    with pytest.raises(InputError, match="more than 2,000,000 rows"):
        read_labels(file("start,end\n" + "1,2\n" * 2_000_002))
    with pytest.raises(InputError, match="more than 1,000 columns"):
        read_labels(file("start,end" + ",x" * 1000))
    with pytest.raises(InputError, match="more than 40,000,000 cells"):
        read_labels(file("start,end" + ",x" * 998 + "\n1,2" * 40_000))
    monkeypatch.setattr(source, "LARGEST_BYTES", 1 << 20)
    with pytest.raises(InputError, match="more than 1 MB"):
        read_labels(file(" " * (2 << 20)))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * (2 << 20))
    with pytest.raises(InputError, match="more than 1 MB"):
        read_labels(file(packed.getvalue()))


PIECES = [
    b"",
    b"\n",
    b"\t",
    b",",
    b";",
    b'"',
    b"-",
    b"1e400",
    b"\xff",
    b"#",
    b"\\",
    b":",
    b" ",
    b"9",
]


@settings(max_examples=200)
@given(
    st.sampled_from(list(SAME)),
    st.lists(
        st.tuples(st.integers(0, 5000), st.integers(0, 9), st.sampled_from(PIECES)), max_size=4
    ),
)
def test_a_damaged_file_gives_spans_or_our_error(file, form, damage):
    data = SAME[form] if isinstance(SAME[form], bytes) else SAME[form].encode()
    for place, length, piece in damage:
        at = place % (len(data) + 1)
        data = data[:at] + piece + data[at + length :]
    try:
        spans = read_labels(file(data)).spans
        spans = fields.checked(spans.dropna(subset=["start", "end"], how="all"))
    except InputError:
        return
    assert np.all((spans.start >= 0) & (spans.end >= spans.start))


def test_public_files_read_and_textgrids_agree_with_praatio(real_data, rows):
    paths = [
        path
        for path in (real_data / "formats/public-labels").rglob("*")
        if path.suffix in (".txt", ".TextGrid", ".rttm")
    ]
    assert len(paths) > 30
    for path in paths:
        file = read_labels(path)
        spans = fields.checked(file.spans)
        if file.format == "textgrid":
            grid = textgrid.openTextgrid(path, False, "silence", "rename")
            entries = [entry for tier in grid.tiers for entry in tier.entries]
            expected = [(entry[0], entry[-2], entry[-1]) for entry in entries]
            assert rows(file.spans, "start", "end", "label") == expected
        else:
            lines = [x for x in path.read_text().splitlines() if x and x[0] != "\\"]
            assert len(spans) == len(lines) - (file.format == "raven")
            assert (spans.label == "").sum() <= 1
