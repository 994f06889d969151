import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import slang_lab as sl
from slang_lab.diary._calendar import checked_entries

WEEKLY = "DTSTART;TZID=Europe/Paris:20240304T090000 DURATION:PT1H RRULE:FREQ=WEEKLY"


@pytest.fixture
def read(tmp_path):
    """Entries for a recorder that ran on 24 March and 8 April, around the start of summer time.

    The file has a byte order mark, and lines that are folded inside a character.
    """

    def entries(*events, offsets=(np.nan, np.nan), head=(), **options):
        lines = [f"BEGIN:VEVENT UID:one SUMMARY:Café\\,b {each} END:VEVENT" for each in events]
        text = " ".join(["BEGIN:VCALENDAR", *head, *lines, "END:VCALENDAR "]).replace(" ", "\r\n")
        (tmp_path / "a.ics").write_bytes(text.encode("utf-8-sig").replace(b"\xc3", b"\xc3\r\n "))
        starts = pd.to_datetime(["2024-03-24 12:00", "2024-04-08 12:00"])
        recordings = pd.DataFrame({"started_at": starts, "duration": 60.0, "utc_offset": offsets})
        project = SimpleNamespace(recordings=recordings)
        return sl.diary.calendar(project, tmp_path / "a.ics", **options)

    return entries


def starts(table):
    return table["starts_at"].dt.strftime("%d %H:%M").tolist()


def test_a_rule_keeps_its_wall_time_and_lands_on_the_recorders_clock(read):
    assert starts(read(WEEKLY, zone="Europe/Paris")) == ["25 09:00", "01 09:00", "08 09:00"]
    in_utc = read(WEEKLY, zone=0)
    assert starts(in_utc) == ["25 08:00", "01 07:00", "08 07:00"]
    assert (in_utc["ends_at"] - in_utc["starts_at"] == pd.Timedelta(hours=1)).all()
    assert set(in_utc["label"]) == {"Café,b"}
    assert starts(read(WEEKLY, offsets=(1, 2))) == ["25 09:00", "01 09:00", "08 09:00"]


def test_a_zone_is_never_guessed(read):
    with pytest.raises(sl.SlangError, match="zone="):
        read(WEEKLY)
    with pytest.raises(sl.SlangError, match="Europe/Pariss"):
        read(WEEKLY, zone="Europe/Pariss")
    table = read(
        "DTSTART:20240325T090000", "DTSTART;VALUE=DATE:20240324", "DTSTART:20240323T100000"
    )
    assert starts(table) == ["24 00:00", "25 09:00"]
    assert table["all_day"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([f"{WEEKLY};UNTIL=20240401T070000Z"], ["25 09:00", "01 09:00"]),
        ([f"{WEEKLY};UNTIL=99991231T235959Z"], ["25 09:00", "01 09:00", "08 09:00"]),
        (
            [WEEKLY, "RECURRENCE-ID;TZID=Europe/Paris:20240401T000000 DTSTART:20240401T140000"],
            ["25 09:00", "01 14:00", "08 09:00"],
        ),
        ([f"{WEEKLY};UNTIL=20240401"], ["25 09:00", "01 09:00"]),
        ([f"{WEEKLY};COUNT=4 RDATE:20240327T120000Z"], ["25 09:00", "27 13:00"]),
        ([f"{WEEKLY} EXDATE:20240401T070000Z EXDATE;VALUE=DATE:20240408"], ["25 09:00"]),
        (
            [
                WEEKLY,
                "RECURRENCE-ID:20240325T080000Z DTSTART:20240326T100000Z",
                "RECURRENCE-ID:20240401T070000Z DTSTART:20240401T070000Z STATUS:CANCELLED",
            ],
            ["26 11:00", "08 09:00"],
        ),
    ],
)
def test_ends_additions_exceptions_and_moves(read, events, expected):
    assert starts(read(*events, zone="Europe/Paris")) == expected


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ("DTSTART:soon", "DTSTART"),
        ("DTSTART;TZID=Atlantis:20240325T090000", "Atlantis"),
        ("DTSTART:20240325T090000Z DTEND;TZID=Lemuria:20240325T100000", "Lemuria"),
        ("DTSTART:19700101T000000 RRULE:FREQ=SECONDLY", "second"),
        ("DTSTART:20240325T090000 RRULE:FREQ=DAILY;INTERVAL=0", "RRULE"),
        ("DTSTART:20240325T090000 RRULE:COUNT=3", "RRULE"),
    ],
)
def test_an_event_that_cannot_be_placed_is_left_out_with_its_cause(read, event, cause):
    with pytest.warns(sl.SlangWarning, match=cause):
        assert starts(read(event, "DTSTART:20240326T090000")) == ["26 09:00"]


@pytest.mark.parametrize(
    "event",
    [
        "DTSTART;VALUE=DATE:20240325 DTEND;VALUE=DATE:20240325",
        "DTSTART;TZID=Asia/Tokyo;VALUE=DATE:20240325 DTEND;TZID=Asia/Tokyo;VALUE=DATE:20240326",
        "DTSTART;TZID=Asia/Tokyo:20240325T000000 DURATION:P1D X-MICROSOFT-CDO-ALLDAYEVENT:TRUE",
    ],
)
def test_a_whole_day_is_that_day_in_any_zone(read, event):
    found = read(event, zone=0).loc[0, ["starts_at", "ends_at", "all_day"]]
    assert found.tolist() == [pd.Timestamp("2024-03-25"), pd.Timestamp("2024-03-26"), True]


def test_each_file_says_what_its_own_zones_mean(read):
    for offset, expected in ("+0100", "25 08:00"), ("-0500", "25 14:00"):
        rule = f"DTSTART:16010101T000000 TZOFFSETFROM:{offset} TZOFFSETTO:{offset}"
        head = [f"BEGIN:VTIMEZONE TZID:Custom BEGIN:STANDARD {rule} END:STANDARD END:VTIMEZONE"]
        assert starts(read("DTSTART;TZID=Custom:20240325T090000", head=head, zone=0)) == [expected]


def test_no_entry_ends_before_it_starts_when_the_clock_is_put_back(read):
    found = read("DTSTART:20240406T154500Z DTEND:20240406T161500Z", zone="Australia/Sydney")
    assert starts(found) == ["07 02:45"]
    assert found["ends_at"].equals(found["starts_at"])


def test_entries_come_back_from_a_csv_file(read):
    entries = read(WEEKLY, zone=0)
    stored = pd.read_csv(io.StringIO(entries.to_csv(index=False)))
    pd.testing.assert_frame_equal(checked_entries(stored), entries)
    with pytest.raises(sl.SlangError, match="must be dates"):
        checked_entries(stored.assign(ends_at="soon"))


def test_what_is_no_calendar_is_refused(walked, tmp_path):
    (tmp_path / "text.ics").write_text("Subject,Start\nTea,9:00\n")
    (tmp_path / "cut.ics").write_text("BEGIN:VCALENDAR\nBEGIN:VEVENT\n")
    (tmp_path / "old.ics").write_text("BEGIN:VCALENDAR\nNAME:Café\nEND:VCALENDAR\n", "cp1252")
    for name in "old.ics", "text.ics", "cut.ics", "missing.ics":
        with pytest.raises(sl.SlangError, match=name):
            sl.diary.calendar(walked, tmp_path / name)
