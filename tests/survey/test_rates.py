import numpy as np
import pandas as pd
import pytest
from surveys import events, surveyed

import slang_lab as sl
from slang_lab.algorithms.periods import sun_time
from slang_lab.metrics.confidence import clustered_rate

WOOD, LATER, POND = (
    "wood/20240501_233000.wav",
    "wood/20240503_060000.wav",
    "pond/20240501_060000.wav",
)


@pytest.fixture
def project(tmp_path):
    project = surveyed(tmp_path, {WOOD: 60, LATER: 60, POND: 15})
    project.metadata.set("{site}/*")
    return project


def listed(table, *columns):
    return table[list(columns)].round(6).to_numpy().tolist()


def test_uneven_effort_is_divided_out_and_an_empty_site_has_a_zero(project):
    found = pd.concat([events({WOOD: range(0, 80, 10), POND: [1, 5]}), events({POND: [9]}, "fox")])
    table = sl.survey.rates(project, found, by="site")
    assert listed(table, "label", "site", "count", "hours", "per_hour") == [
        ["fox", "pond", 1, 0.25, 4],
        ["fox", "wood", 0, 2, 0],
        ["owl", "pond", 2, 0.25, 8],
        ["owl", "wood", 8, 2, 4],
    ]
    assert table.loc[1, ["low", "high"]].tolist() == pytest.approx([0, -np.log(0.025) / 2])
    assert listed(sl.survey.rates(project, found, threshold=1), "count", "hours") == [[0, 2.25]] * 2
    assert sl.survey.rates(project, found[:0], by="site").empty
    assert [each.name for each in sl.plot.activity(table).data] == ["owl", "fox", "recorded"]


def test_midnight_parts_days_but_not_nights(project):
    found = events({WOOD: [1799.5, 1800, 3000]})
    days, nights, hours = (
        sl.survey.rates(project, found, by=by, recordings=WOOD) for by in ("day", "night", "hour")
    )
    assert listed(days, "count", "hours") == [[1, 0.5], [2, 0.5]]
    assert (nights["night"].tolist(), nights["count"].tolist()) == (
        [pd.Timestamp("2024-05-01")],
        [3],
    )
    assert listed(hours, "hour", "count") == [[0, 2], [23, 1]]


def test_history_tells_absence_from_no_recording(project):
    found = events({WOOD: [2000], POND: [3]}, score=[0.9, 0.2])
    table = sl.survey.history(project, found, threshold=0.5)
    assert list(table) == ["2024-05-01", "2024-05-02", "2024-05-03"]
    assert table.fillna(-1).T.to_dict("list") == {"pond": [0, -1, -1], "wood": [0, 1, 0]}
    assert sl.survey.history(project, found, length=2).loc["wood"].tolist() == [1, 0]
    assert sl.survey.history(project, found, confirmed=True).max(axis=None) == 0


def test_the_hour_that_the_clocks_repeat_has_two_hours_of_effort(tmp_path):
    project = surveyed(tmp_path, {(name := "20241027_010000.wav"): 240})
    project.clocks.set(zone="Europe/Paris")
    table = sl.survey.rates(project, events({name: [4000, 8000, 12000]}), by="hour")
    assert listed(table, "hour", "count", "hours") == [[1, 0, 1], [2, 2, 2], [3, 1, 1]]


def test_one_instant_is_one_hour_on_any_recorders_clock(tmp_path):
    project = surveyed(tmp_path, {"a/20240501_060000.wav": 10, "b/20240501_090000.wav": 20})
    project.clocks.set("a", zone=0)
    project.clocks.set("b", zone="+03:00")
    found = events({name: [1] for name in project.durations.index})
    assert listed(sl.survey.rates(project, found, by="hour"), "hour", "count", "hours") == [
        [9, 2, 0.5]
    ]
    assert sl.survey.rates(project, found, by="hour", zone="UTC")["hour"].tolist() == [6]
    assert sl.diary.totals(project, found, by="hour")["owl"].to_dict() == {9: 2}
    assert sl.survey.detections(project, found)["clock_time"].nunique() == 1


def test_time_that_one_recorder_covered_twice_counts_once(tmp_path):
    names = ["a/20240501_060000.wav", "a/20240501_063000.wav", "b/20240501_061000.wav"]
    project = surveyed(tmp_path, dict.fromkeys(names, 60))
    found = events({names[0]: [2000], names[1]: [200, 2000], names[2]: [1400]})
    assert listed(sl.survey.rates(project, found), "count", "hours") == [[3, 2.5]]
    assert sl.diary.totals(project, found)["seconds"].tolist() == [3]


def test_time_since_sunrise_and_a_polar_day(tmp_path):
    london, north = "london/20240621_030000.wav", "svalbard/20240621_030000.wav"
    project = surveyed(tmp_path, {london: 120, north: 60})
    found = events({london: [40 * 60, 46 * 60, 47 * 60], north: [5]})
    project.metadata.set("london", lat=51.5, lon=-0.13)
    project.metadata.set("svalbard", lat=78.2, lon=15.6)
    with pytest.raises(sl.SlangError, match="time zone"):
        sl.survey.rates(project, found, by="sunrise")
    project.clocks.set(zone="UTC")
    table = sl.survey.rates(project, found, by="sunrise").fillna(99)
    assert listed(table, "sunrise", "count") == [[-1, 1], [0, 2], [1, 0], [99, 1]]
    assert (table["hours"] * 60).tolist() == pytest.approx([43, 60, 17, 60], abs=1)  # 03:43 UTC
    figure = sl.plot.days(project, found, recordings="london")
    assert np.nansum(figure.data[0].z) == 3
    assert figure.data[1].y[0] == pytest.approx(3 + 43 / 60, abs=0.02)


@pytest.mark.parametrize("longitude", [-179, -120, 0, 150, 179])
def test_the_sun_rises_on_the_local_day_at_every_longitude(longitude):
    for day in range(19_800, 20_165, 30):
        local = [
            (sun_time(it, 0.0, longitude, day) / 86_400 + longitude / 360 - day) * 24
            for it in ("sunrise", "sunset")
        ]
        assert local == pytest.approx([6, 18], abs=0.4)


def test_an_event_counts_once_whatever_was_said_of_it(project):
    found = events({LATER: np.arange(40) * 10})
    project.annotations.accept(found[:22])
    project.annotations.reject(found[22:37])
    project.annotations.add(sl.spans.table(POND, 10, 14, "owl"))
    project.annotations.mark_reviewed(POND, 0, 100, ["owl"])
    fragments, twice = (
        events({POND: [10, 12, 50, 200]}),
        found.assign(origin="other", start=found["start"] + 0.1),
    )
    spans = pd.concat([found, found, twice, fragments])
    verdicts = sl.survey.detections(project, spans)["verdict"].value_counts().to_dict()
    assert verdicts == {"confirmed": 23, "rejected": 16, "unchecked": 4}
    assert listed(sl.survey.rates(project, spans), "count", "confirmed", "unchecked") == [
        [27, 23, 4]
    ]
    assert sl.diary.totals(project, found)["seconds"].tolist() == [25]
    project.annotations.relabel(found[:2], "fox")
    assert sl.survey.rates(project, found)["count"].tolist() == [23]


def test_an_export_has_clock_times_and_metadata_and_reads_back_without_them(project, tmp_path):
    project.metadata.set(lat=48.4, start_time="dusk")
    found = events({WOOD: [1801]}).assign(origin="BirdNET")
    project.annotations.write(path := tmp_path / "found.csv", found)
    assert pd.read_csv(path).iloc[0, -3:].to_dict() == {
        "clock_time": "2024-05-02 00:00:01",
        "site": "wood",
        "sheet_start_time": "dusk",
    }
    project.annotations.read(path)
    assert list(project.annotations.table())[-2:] == ["origin", "id"]
    project.metadata.set(site="copse")
    project.clocks.set(shift="1h")
    project.annotations.write(path := tmp_path / "found.selections.txt", positions=True)
    raven = pd.read_csv(path, sep="\t").iloc[0]
    assert raven[["clock_time", "site", "latitude"]].tolist() == [
        "2024-05-02 01:00:01",
        "copse",
        48.4,
    ]


def test_positions_are_exported_only_on_request(project):
    project.metadata.set(lat=48.4, lon=2.7, easting=4512)
    table = sl.survey.detections(project, events({WOOD: [1801]}))
    assert table.iloc[0, -2:].tolist() == [pd.Timestamp("2024-05-02 00:00:01"), "wood"]
    assert "latitude" in sl.survey.detections(project, events({WOOD: [1]}), positions=True)


def test_bouts_widen_the_interval(project):
    even, bout = (
        events(it)
        for it in ({WOOD: range(0, 60, 2), LATER: range(0, 60, 2)}, {WOOD: range(0, 120, 2)})
    )
    first, second = (sl.survey.rates(project, it, recordings="wood").iloc[0] for it in (even, bout))
    assert first["per_hour"] == second["per_hour"]
    assert second["low"] < first["low"] < first["high"] < second["high"]


@pytest.mark.parametrize("shape", [1e6, 1.0])
def test_the_interval_of_a_rate_covers_the_truth(shape):
    generator = np.random.default_rng(0)
    counts = generator.poisson(generator.gamma(shape, 5 / shape, (4000, 12)))
    low, high = clustered_rate(
        counts.sum(1), np.full(4000, 12), 12 * counts.var(1, ddof=1), np.full(4000, 12)
    )
    assert 0.93 < np.mean((low <= 5) & (high >= 5)) < 0.99


def test_predict_lists_the_files_that_it_heard(learned, card):
    detector = sl.Detector.from_pattern(learned, sl.find.patterns(learned, alphabet="timbre")[:1])
    found = detector.predict(card / "night")
    assert found.attrs["heard"] == {"c.flac": str(card / "night/c.flac")}
    table = sl.survey.rates(learned, found, by="recording", label=detector.labels)
    assert listed(table, "recording", "count") == [["night/c.flac", len(found)]]
