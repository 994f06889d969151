"""What a report keeps back: speech, paths, names, positions and notes."""

import pytest
from pages import (
    SECRETS,
    TALKING,
    data_of,
    leaks,
    words_of,
)

import slang_lab as sl
from slang_lab.reporting import media


def test_no_path_user_or_position_unless_asked(project, written, tmp_path):
    assert leaks(written) == []
    assert "see …/x.wav" in words_of(written)
    plain = sl.report(project, tmp_path / "r.html", sections=["detections", "diary"], redact=False)
    assert leaks(plain) == list(SECRETS)


@pytest.mark.parametrize("screened_whole", [True, False])
def test_what_the_screen_flags_is_withheld_and_counted(
    project, tmp_path, monkeypatch, screened_whole
):
    if not screened_whole:
        monkeypatch.setattr(media, "SCREENED_WHOLE_SECONDS", 0)
    path = sl.report(project, tmp_path / "r.html", sections=["odd", "network", "diary"])
    flagged, clips = sl.privacy.screen(project), data_of(path)["clips"]
    assert flagged["recording"].tolist() == [TALKING]
    start, end = flagged.loc[0, ["start", "end"]]
    talking = [
        c for c in clips if c["recording"] == TALKING and c["start"] < end and c["until"] > start
    ]
    assert talking
    assert talking == [each for each in clips if "sound" not in each]
    assert f"{len(talking)} of its {len(clips)} sounds cannot be played" in words_of(path)


def test_one_argument_lets_speech_in_and_another_leaves_all_sound_out(project, tmp_path):
    spoken = sl.report(project, tmp_path / "a.html", sections="network", speech=True)
    assert all("sound" in each for each in data_of(spoken)["clips"])
    assert "may hold speech" in words_of(spoken)
    silent = sl.report(project, tmp_path / "b.html", sections="network", speech=True, audio=False)
    assert "data:audio" not in silent.read_text("utf-8")
    assert all("picture" in each for each in data_of(silent)["clips"])


@pytest.mark.parametrize("asked", [False, True])
def test_notes_reach_a_report_only_on_request(card, tmp_path, asked):
    project = sl.Project(tmp_path / "p")
    project.add(card / "a.wav")
    project.learn(size=16)
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("file,start,end,label,note\na.wav,1,2,owl,on a label\na.wav,3,4,,gate 4417\n")
    project.annotations.read(sheet)
    sl.diary.note(project, "owl", "a.wav", 5)
    sl.diary.note(project, "Promised the draft", "a.wav", 6)
    path = sl.report(project, tmp_path / "r.html", sections="diary", audio=False, diary_notes=asked)
    page = path.read_text("utf-8")
    assert ("Promised the draft" in page, "Notes that were written" in page) == (asked, not asked)
    assert asked or "gate 4417" not in page
    assert "on a label" not in page
    assert '"owl"' in page
