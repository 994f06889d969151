"""What a report keeps back: speech, paths, names, positions and notes."""

import base64
import io

import nbformat
import numpy as np
import pytest
import soundfile
import soxr
from pages import SECRETS, TALKING, data_of, heard, leaks, opened, words_of
from sounds import RATE, noise, sweep, write
from talk import talk

import slang_lab as sl
from slang_lab.reporting import media
from slang_lab.reporting.notebook import export_notebook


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


def share_below(address, hertz):
    samples, rate = soundfile.read(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    power = np.abs(np.fft.rfft(samples)) ** 2
    return power[np.fft.rfftfreq(len(samples), 1 / rate) < hertz].sum() / power.sum()


@pytest.mark.browser
def test_a_box_above_a_doubtful_sound_is_played_in_its_own_band(tmp_path, chromium_page):
    dove, call = sweep(0.5, 330, 260, level=0.4), sweep(0.5, 5000, 5000, level=0.05)
    project = sl.Project(tmp_path / "p")
    project.add(write(tmp_path / "a.wav", np.pad(dove + call, 4 * RATE) + noise(8.5)))
    project.add(write(tmp_path / "b.wav", talk(8.5, 2)))
    project.learn("general", size=16)
    names, labels, low = ["a.wav", "a.wav", "b.wav"], ["call", "dove", "talk"], [4000, 200, 4000]
    boxes = sl.spans.table(names, 4, [4.5, 4.49, 4.5], labels, 0.9, low=low, high=6000)
    path = sl.report(project, tmp_path / "r.html", sections="detections", detections=boxes)
    clips = data_of(path)["clips"]
    assert sorted(each["remark"] for each in clips) == ["band only", "withheld", "withheld"]
    assert [share_below(it["sound"], 3500) < 1e-6 for it in clips if "sound" in it] == [True]
    assert "For 1 sound, only the band of the box is played" in words_of(path)
    page = opened(chromium_page, path)
    pitch, _ = heard(page, page.locator(".sl-clip[data-remark='band only']"))
    assert pitch == pytest.approx(5000, abs=20)


def test_ultrasound_is_shared_without_the_talk_beneath_it(tmp_path):
    rate = 192_000
    samples = soxr.resample(talk(3, 0), RATE, rate)
    for start in range(0, 3 * rate, rate // 10):
        samples[start:][: rate // 100] += sweep(0.01, 60_000, 40_000, rate, 0.2)
    project = sl.Project(tmp_path / "p")
    project.add(write(tmp_path / "a.wav", samples, rate))
    project.learn("bats", size=16)
    assert sl.privacy.withholds(project.audio("a.wav"), 1, 1.5)
    calls = sl.spans.table("a.wav", 1, 1.5, "bat", 0.9)
    path = sl.report(project, tmp_path / "r.html", sections="detections", detections=calls)
    player = {"text/html": project.sound("a.wav", 1, 1.5)._repr_html_()}
    cell = nbformat.v4.new_code_cell(outputs=[nbformat.v4.new_output("display_data", player)])
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "n.ipynb")
    exported = export_notebook(tmp_path / "n.ipynb", tmp_path / "n.html").read_text("utf-8")
    before, after = (
        it.split('controls src="')[1].split('"')[0] for it in (*player.values(), exported)
    )
    assert share_below(before, 700) > 0.1
    assert max(share_below(it, 700) for it in (after, data_of(path)["clips"][0]["sound"])) < 1e-6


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
