"""Paths, names and positions are taken out of text, and times are not."""

import re

import pytest

from slang_lab.reporting.private import Private
from slang_lab.reporting.redaction import Redactor


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("Wrote /home/someone/My Field Notes/a.wav to /tmp/b.wav", "Wrote …/a.wav to …/b.wav"),
        (r"PosixPath('/Users/someone') 'a\n/srv/x/y'", r"PosixPath('…') 'a\n…/y'"),
        (r"'C:\\Users\\someone\\a.wav' \\server\share\b.wav", "'…/a.wav' …/b.wav"),
        ("File ~/work/x.py:12, file:///srv/x/y.wav", "File …/x.py:12, …/y.wav"),
        ("see /srv/work/secret-val...", "see …"),
        ("sftp://me:secret@host/a/b", "sftp://host/a/b"),
        ("QXname_dawn.wav", "[user]_dawn.wav"),
        ("at 51.50735, -0.12776.", "at [position]."),
        ("+51.5074-000.1278/", "[position]/"),
        ("51°30'26.5\"N 0.1278 W", "[position] [position]"),
        ("44.40711 6.18931 S4A03895.flac", "[position] S4A03895.flac"),
        ("site 3 51.50751 -0.12792", "site 3 [position]"),
        ("spot = (\n    35.6895,\n    139.6917,\n)", "spot = (\n    [position],\n)"),
        ("folium.Marker([30.0444, 31.2357])", "folium.Marker([[position]])"),
        ("file,lat,lon\na.wav,30.0444,31.2357", "file,lat,lon\na.wav,[position],[position]"),
        ("p.sound('at 30.0444, 31.2357.wav')", "p.sound('at [position].wav')"),
        ("a.set(where=(30.0444, 31.2357))", "a.set(where=([position]))"),
        ("a.go('a', 2.74133, 2.99733, lat=5.512)", "a.go('a', 2.74133, 2.99733, lat=[position])"),
        ('timeline(p, "a.flac", 2.741333, 2.997333)', None),
        ("sl.find.similar(\n    p,\n    (name, 2.741333, 12.997333),\n)", None),
        ("pipeline.teach('knock', [(3.14159, 4.01234), (7.21234, 8.01234)])", None),
        ("51.50735, -0.12776\n52.50735\t-1.12776", "[position]\n[position]"),
        ("2.741333\t2.997333\towl", None),
        ("a.wav,2.741333,2.997333,owl,b.wav", None),
        ("from 2.741333, 2.997333 s; Hit(start=2.741333, end=2.997333)", None),
        ("{'lat': 51.51, 'lng': -0.13}", "{'lat': [position], 'lng': [position]}"),
        ("and/or 3/4/5 km/h a/b/c.wav /a/ https://host/a/b ../x/y", None),
        (r'"\n\n" $\alpha\beta$', None),
        ("[0.12345, 0.54321] [1.23456 2.34567 3.45678] 12.5 s, 20 °C, 2.4.6", None),
    ],
)
def test_redaction(text, clean):
    assert Redactor().text(text) == (clean or text)


def test_redacted_names_stay_apart():
    redactor, names = Redactor(), [f"51.5073{digit}_-0.12776.wav" for digit in "121"]
    first, second, again = redactor.names(names)
    assert first == again != second


@pytest.mark.parametrize(
    "position",
    [
        *("51.50751 -0.12792", "51.50751, -0.12792", "51.50751_-0.12792", "51.50751-0.12792"),
        *("35.6895_139.6917", "30.0444 31.2357", "-33.8688_151.2093", "[-27.4705+153.0260]"),
        *("51.508_-0.128", "35.690_139.692", "51.51_-0.13", "-33.87_151.21", "51.50751"),
        *("51.5075N_0.1279W", "N51.5075W000.1279", "33.8688s151.2093e", "51.5N 0.1W"),
        *("lat51.51_lon-0.13", "LAT_51,51_LON_0,13", "x51.50751_y-0.12792", "(51.50751,-0.12792)"),
        *("51,50751_-0,12792", "51p50751_m0p12792", "51_50751_-0_12792", "N51_5075_W0_1279"),
        *("51d30m27sN_0d07m40sW", "51-30-27N_0-07-40W", "513027N0000740W", "51°30'27N 0°7'40W"),
        *("5130.451N_00007.675W", "30U 699316 5710164", "30UXC9931610164", "TQ30088010"),
        "9C3XGV4C+XV",
    ],
)
@pytest.mark.parametrize("before", ["", "plot 7, ", "20240301_053000 ", "20240301_053000_"])
def test_a_position_in_a_file_name_goes_and_its_time_stays(before, position):
    clean = Redactor().text(f"{before}{position}_20240302_061500.wav")
    assert clean.startswith(before)
    assert clean.endswith("_20240302_061500.wav")
    assert not re.search(r"\d", clean.removeprefix(before).removesuffix("_20240302_061500.wav"))


@pytest.mark.parametrize(
    "name",
    [
        *("S4A01234_20240301_053000", "SD20240301_053000.123456", "card1.20240301_053000"),
        *("2024-03-01 05.30.00", "01.03.2024 23.30-01.30", "2024-03-01T05:30:00.123456"),
        *("owl_12.345_15.678", "owl_12.345-15.678", "0.987_1_a_12.0s_15.0s", "at_2.741333s"),
        *("S01E02", "plot_N1_E2", "gy6or6_baseline_230312_0808.138", "1-30226-A", "03.2024"),
    ],
)
def test_a_file_name_without_a_position_stays(name):
    assert Redactor().text(f"{name}.wav") == f"{name}.wav"


def test_a_rising_pair_is_times_where_the_code_read_times():
    assert Redactor().text("2.741333 2.997333", timed=True) == "2.741333 2.997333"
    assert Redactor().text("2.741333 2.997333") == "[position]"
    assert Redactor().text("51.50735 -0.12776", timed=True) == "[position]"


def test_what_is_known_to_be_private_goes_in_any_form():
    folder, note = '/srv/Ann\'s "best", far (old)', "The key is under the third stone by the gate"
    redactor = Redactor()
    redactor.know(Private([folder], ["nest 30.04442 31.23571"], ["-0.127758"], [note, "far"]))
    assert redactor.text(f"{folder}/day/a.wav is far") == "…/a.wav is far"
    assert redactor.text("x = 30.044420; y = -0.1278") == "x = [position]; y = [position]"
    assert redactor.text("p.sound(n, 30.04442, 31.2357)") == "p.sound(n, [position], [position])"
    assert redactor.text(f"{note[:30]}... and {note}!") == "[note]... and [note]!"
    assert redactor.text("30.04 s, 0.128") == "30.04 s, 0.128"
