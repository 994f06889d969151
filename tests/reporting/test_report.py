import base64
import io
import json
import re
import shutil
from html import unescape

import nbformat
import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from PIL import Image
from sounds import RATE, noise, write
from talk import TALK, talk
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab._base.errors import InputError, SlangWarning
from slang_lab.cli.application import app
from slang_lab.reporting import media, sections
from slang_lab.reporting.notebook import export_notebook
from slang_lab.reporting.redaction import Redactor

HOSTILE = "<img src=x onerror=alert(1)> & {{x}}"
USER = "qxname"
SONGS = [f"{HOSTILE}_20240518_060000.wav", f"{USER}_51.50735_-0.12776_20240519_213000.wav"]
TALKING, TALKS_AT = "talk_20240518_120000.wav", 12
SECRETS = ("private-place", USER, "51.50735", "-0.12776")
CATCH_SOUND = """
    const copy = AudioBuffer.prototype.copyToChannel;
    AudioBuffer.prototype.copyToChannel = function (samples, channel) {
      window.heard = { samples: Array.from(samples), rate: this.sampleRate };
      document.documentElement.dataset.heard = "";
      copy.call(this, samples, channel);
    };
"""


@pytest.fixture(scope="module", autouse=True)
def _user():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOGNAME", USER)
        yield


def song(rng):
    """Whistles far above any voice: a tune of three, again and again, between others."""
    parts, times = [], np.arange(RATE // 6) / RATE
    for _ in range(24):
        for pitch in (3000, 5000, 4000, *rng.uniform(2500, 7000, 3)):
            parts += [0.2 * np.hanning(len(times)) * np.sin(2 * np.pi * pitch * times), times * 0]
    samples = np.concatenate(parts)
    return samples + noise(len(samples) / RATE, 0.003)[: len(samples)]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    card = tmp_path_factory.mktemp("private-place") / "card"
    for seed, name in enumerate(SONGS):
        write(card / name, song(np.random.default_rng(seed)))
    write(card / TALKING, talk(30, TALKS_AT))
    (card / "<b>empty.wav").touch()
    project = sl.Project(card.parent / "p.slang")
    project.add(card)
    project.learn(size=48)
    starts = 2.0 * np.arange(6)
    for name, label in zip(SONGS, (HOSTILE, f"see {card}/x.wav"), strict=True):
        spans = sl.spans.table(name, starts, starts + 0.17, label, lat=51.50735, by=USER)
        project.annotations.add(spans)
    sl.diary.note(project, f"{USER} stood at 51.50735, -0.12776", TALKING, 3)
    return project


@pytest.fixture(scope="module")
def written(project, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "r.html"
    return sl.report(project, path, title=f"</title>{HOSTILE}", notes={"units": "</script>Heard"})


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text("utf-8"))[1])


def words_of(path):
    body = re.search(r"<main>(.*)</main>", path.read_text("utf-8"), re.DOTALL)[1]
    return " ".join(unescape(re.sub(r"<[^>]+>", "", body)).split())


def sections_of(path):
    return re.findall(r'<section id="([\w-]+)"', path.read_text("utf-8"))


def leaks(path):
    text = re.sub(r"[\w+/]{200,}", "", path.read_text("utf-8"))  # Encoded bytes spell anything.
    return [each for each in SECRETS if each in text]


def opened(page, path):
    page.add_init_script(CATCH_SOUND)
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]", state="attached")
    page.wait_for_selector(".sl-view:not([data-ready])", state="detached")
    assert page.locator(".sl-problem:visible").all_inner_texts() == []
    return page


def heard(page, target):
    """The strongest frequency and the length of what a click plays."""
    page.evaluate("delete document.documentElement.dataset.heard")
    target.click()
    page.wait_for_selector("html[data-heard]", state="attached")
    sound = page.evaluate("window.heard")
    samples, rate = np.array(sound["samples"]), sound["rate"]
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples), len(samples) / rate


def test_the_findings_come_first_and_an_empty_section_is_left_out(project, written):
    found, words = sections_of(written), words_of(written)
    assert found[:2] == ["summary", "left-out"]
    assert found[found.index("detections") :] == [
        *("detections", "diary", "map", "network", "patterns", "units", "settings")
    ]
    assert "from 18 May 2024 at 06:00 to 19 May 2024 at 21:30" in words
    assert "1 file held no audio" in words
    assert f"U1, is heard {(sl.find.units(project).label == 'U1').sum()} times" in words
    assert "12 detections" in words
    assert "most often between 06:00 and 07:00; its busiest day was 18 May 2024" in words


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


def test_the_size_has_a_limit(project, tmp_path, monkeypatch):
    monkeypatch.setattr(media, "MOST_SOUND_BYTES", 30_000)
    path = sl.report(project, tmp_path / "r.html", sections="network")
    assert 0 < sum(len(each.get("sound", "")) for each in data_of(path)["clips"]) <= 30_000
    assert "left out to keep the file small" in words_of(path)


def test_no_slow_work_is_started_unasked(tmp_path, card, monkeypatch):
    project = sl.Project(tmp_path / "p")
    project.add(card)
    project.learn(size=32)
    monkeypatch.setattr(sections, "UNASKED_UNITS_SECONDS", 0)
    monkeypatch.setattr("slang_lab.widgets._codebook_map.layout.Embedding._start", pytest.fail)
    path = sl.report(project, tmp_path / "r.html", audio=False)
    assert "map" in sections_of(path)
    assert "not sorted into types" in words_of(path)
    sl.find.units(project)
    assert "not sorted" not in words_of(sl.report(project, path, sections="common", audio=False))


def test_a_report_is_made_when_the_audio_is_unplugged(card, tmp_path):
    project = sl.Project(tmp_path / "p")
    project.add(shutil.copytree(card, tmp_path / "card"))
    project.learn(size=32)
    shutil.rmtree(tmp_path / "card")
    assert "out of reach" in words_of(sl.report(project, tmp_path / "r.html"))


def test_detections_count_by_hour_and_day_also_outside_the_project(project, tmp_path):
    outside = write(tmp_path / "20240521_030000.wav", noise(2))
    found = pd.concat(
        [
            sl.spans.table(SONGS[0], [1, 2], [2, 3], "owl", path=project.audio(SONGS[0]).path),
            sl.spans.table(outside.name, [0, 0.5, 1], 1.5, "owl", path=outside),
        ]
    )
    path = sl.report(project, tmp_path / "r.html", sections="detections", detections=found)
    row = re.search(r"<bdi>owl.*?</tr>", path.read_text("utf-8"), re.DOTALL)[0]
    counts = re.findall(r'title="([^"]+: [1-9])"', row)
    assert counts == ["03:00: 3", "06:00: 2", "18 May 2024: 2", "21 May 2024: 3"]
    assert "unchecked" in row


def test_each_model_says_how_it_was_tested(project, tmp_path):
    truth = sl.spans.table(SONGS[0], np.arange(4.0), np.arange(4) + 0.5, "owl")
    reviewed = sl.spans.table(SONGS[0], 0, 40)
    evaluation = sl.metrics.evaluate_events(truth, truth[:3], reviewed.assign(labels=[("owl",)]))
    matcher = sl.Detector.from_pattern(project, sl.find.patterns(project, top=1))
    classifier = sl.Classifier().fit(project)
    models = {HOSTILE: evaluation, "Tune": matcher, "Clips": classifier}
    path = sl.report(project, tmp_path / "r.html", sections=["models", "detections"], models=models)
    words = words_of(path)
    low, high = (f"{it.loc['(all)', 'recall']:.0%}" for it in (evaluation.low, evaluation.high))
    assert f"finds 75% ({low} to {high}) of what is there, and is right in 100%" in words
    assert words.count("This model has not been tested") == 2  # Each label is in one recording.
    assert f"P1 found by a model, unchecked {len(matcher.predict(project))}" in words
    assert leaks(path) == []


def test_the_settings_give_the_same_snips_again(card, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = sl.Project("p")
    project.add(card / "a.wav")
    project.learn(
        sl.features.Grid(**vars(sl.features.PRESETS["speech"]) | {"hop": 1 / 70}), size=16, seed=3
    )
    page = sl.report(project, "r.html", sections="settings").read_text("utf-8")
    code = unescape(re.search(r"<pre>(.*?)sl\.report", page, re.DOTALL)[1])
    exec(code.replace('"AUDIO"', repr(str(card / "a.wav"))), {})
    assert np.array_equal(sl.Project("again.slang").snips("a.wav"), project.snips("a.wav"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sections": "dairy"}, "no section 'dairy'.*diary"),
        ({"notes": {"top": "x"}}, "no section 'top'"),
        ({"models": ["owl.model"]}, "not a str"),
        ({"detections": sl.spans.table("other.wav", 0, 1)}, "not a recording of this project"),
        ({"path": "a.wav"}, "must end in .html"),
    ],
)
def test_mistakes_are_named(project, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        sl.report(project, **{"path": tmp_path / "r.html"} | options)


def test_the_command(project, tmp_path):
    path = tmp_path / "r.html"
    options = ["--section", "odd", "--note", "One.", "--note", "Two.", "--no-clips"]
    result = CliRunner().invoke(
        app, ["report", str(path), "--project", str(project.path), *options]
    )
    assert result.exit_code == 0, result.output
    assert sections_of(path) == ["summary", "left-out", "odd"]
    assert "One. Two." in words_of(path)
    assert "data:audio" not in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("Wrote /home/someone/My Field Notes/a.wav to /tmp/b.wav", "Wrote …/a.wav to …/b.wav"),
        (r"PosixPath('/Users/someone') 'a\n/srv/x/y'", r"PosixPath('…') 'a\n…/y'"),
        (r"'C:\\Users\\someone\\a.wav' \\server\share\b.wav", "'…/a.wav' …/b.wav"),
        ("File ~/work/x.py:12, file:///srv/x/y.wav", "File …/x.py:12, …/y.wav"),
        ("sftp://me:secret@host/a/b", "sftp://host/a/b"),
        ("QXname_dawn.wav", "[user]_dawn.wav"),
        ("at 51.50735, -0.12776.", "at [position]."),
        ("+51.5074-000.1278/", "[position]/"),
        ("51°30'26.5\"N 0.1278 W", "[position] [position]"),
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


@pytest.mark.browser
def test_the_report_works_offline(project, written, chromium_page):
    page = opened(chromium_page, written)
    assert page.inner_text("h1") == f"</title>{HOSTILE}"
    assert page.inner_text("#units aside") == "</script>Heard"
    assert "<b>empty.wav" in page.inner_text("#left-out")
    assert HOSTILE in page.inner_text("#detections")
    assert page.locator("main img, input[aria-label=Label]:visible").count() == 0

    unit = sl.find.units(project).query("label == 'U1'").median(numeric_only=True)
    for card in ("#common .sl-card", "#units .sl-examples .sl-card", "#units .sl-card"):
        assert unit["low"] < heard(page, page.locator(card).first)[0] < unit["high"]
    pattern = sl.spans.summary(sl.find.patterns(project, top=10)).iloc[0]
    seconds = heard(page, page.locator("#patterns .sl-card").first)[1]
    assert seconds == pytest.approx(min(pattern["median_duration"], 3), rel=0.3)
    assert heard(page, page.locator("#diary .sl-clip[data-remark='']").first)[1] == pytest.approx(
        5, 0.02
    )

    page.locator(".sl-clip[data-remark=withheld]").first.click()
    page.wait_for_selector(".sl-problem:has-text('may hold speech')")

    codebook = project.codebook()
    snip = codebook.letters[codebook.halos().sum(axis=1).argmax()]
    page.fill("#network [aria-label='Find a snip']", snip)
    for key, mass in (("Enter", 0.95), ("[", 0.93), ("[", 0.9)):
        page.keyboard.press(key)
        page.wait_for_selector(f"#network output:text-is('{mass:.0%}')")
        page.wait_for_selector("#network .sl-members")
        members = page.locator("#network .sl-members b").all_inner_texts()
        assert sorted(members) == sorted(codebook.halo(snip, mass).index)

    page.locator("#map .sl-view").press("ArrowRight")
    page.wait_for_selector("#map .sl-preview .sl-clip[data-remark]")

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def notebook(path, *cells):
    made = [nbformat.v4.new_code_cell(each) if isinstance(each, str) else each for each in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=made), path)
    return path


def showing(*forms):
    outputs = [nbformat.v4.new_output("display_data", each) for each in forms]
    return nbformat.v4.new_code_cell("...", outputs=outputs)


@pytest.mark.slow
@pytest.mark.browser
def test_a_notebook_is_run_and_works_offline(project, tmp_path, chromium_page):
    source = notebook(
        tmp_path / "n.ipynb",
        f"import slang_lab as sl\nproject = sl.Project({str(project.path)!r})\nproject.path",
        f"song, talk = project.recordings.recording[0], {TALKING!r}\nproject.annotations.table()",
        "whistles = sl.spans.table(song, [0, 2], [0.17, 2.17], '<b>bold</b>')\n"
        f"sl.hear(project, sl.spans.table([song, talk], [0, {TALKS_AT}], [0.17, {TALKS_AT + 3}]))",
        # This is only hiss, but so near the talk that the screen withholds it.
        f"near = sl.spans.table(talk, {TALKS_AT + TALK + 0.5}, {TALKS_AT + TALK + 1})\n"
        "kept = sl.hear(project, near)",
        "kept",
        "sl.audio.Sound(project.sound(talk, near.start[0], near.end[0]).samples * 2, 16_000)",
        f"sl.audio.Sound(project.audio(talk).read(), {RATE})",
        "sl.plot.occurrences(project, whistles)",
        "sl.widgets.timeline(project, song, 0, 0.2)",
        f"sl.widgets.review(project, sl.spans.table(talk, [1, {TALKS_AT}], [2, {TALKS_AT + 1}]))",
        "sl.widgets.features(project, song, 4.3, 6)",
        "sl.widgets.diary(project, find=())",
        "sl.widgets.codebook_map(project, project.annotations.table())",
        "open(project.path / 'missing')",
        "print('never' * 2)",
    )
    before = source.read_bytes()
    with pytest.warns(SlangWarning, match="Cell 14 failed.*FileNotFoundError"):
        path = export_notebook(source, tmp_path / "n.html")
    assert source.read_bytes() == before
    assert leaks(path) == []
    page = opened(chromium_page, path)
    assert "…/missing" in page.inner_text(".error")
    assert "nevernever" not in page.inner_text("main")
    assert page.locator(".absent:has-text('may hold speech')").count() == 3
    assert page.locator(".sl-view").count() == 5
    page.locator("audio").evaluate(
        "it => new Promise(on => { it.ontimeupdate = on; it.muted = true; it.play() })"
    )
    assert page.locator("audio").evaluate("it => it.duration") < 1
    assert "This row lacks 1 sound" in page.inner_text("main")
    assert "<b>bold</b>" in page.text_content(".js-plotly-plot")
    page.wait_for_selector(".sl-timeline[data-drawn^=audio]")
    pitch, _ = heard(page, page.locator(".sl-timeline").get_by_text("▶ Play"))
    assert pitch == pytest.approx(3000, abs=20)
    remarks = page.locator(".sl-review .sl-clip").evaluate_all(
        "all => all.map(it => it.dataset.remark)"
    )
    assert remarks == ["", "withheld"]


@pytest.fixture
def saved(project, tmp_path):
    """A notebook with outputs, and a cell that must not run."""
    tagged, photo, exif = io.BytesIO(), io.BytesIO(), Image.Exif()
    with sf.SoundFile(tagged, "w", RATE, 1, format="WAV") as file:
        file.comment = "51.50735 -0.12776"
        file.write(project.sound(SONGS[0], 0, 2).samples)
    exif[0x010E] = "51.50735 -0.12776"
    Image.new("RGB", (9, 9)).save(photo, "JPEG", exif=exif)
    wav, jpeg = (base64.b64encode(each.getvalue()).decode() for each in (tagged, photo))
    spoken = project.sound(TALKING)._repr_html_()
    slowed = sl.audio.playback.data_url(project.sound(TALKING, 11, 17).samples, RATE / 10)
    attack = "<script>throw Error()</script><img src=https://example.invalid/x onerror=alert(1)>"
    cells = [
        nbformat.v4.new_markdown_cell(f"# By {USER}\n{attack} [x](javascript:alert(1))"),
        "raise SystemExit",
        showing({"text/html": f'<audio><source src="data:audio/wav;base64,{wav}"></audio>'}),
        showing({"text/html": spoken}, {"text/plain": spoken}, {"text/html": attack}),
        showing({"text/html": f'<audio src="{slowed}"></audio> slowed 10 times'}),
        showing({"text/html": '<audio src="https://example.invalid/a.mp3"></audio>'}),
        showing({"image/jpeg": jpeg}, {"text/plain": str(project.annotations.table().iloc[0])}),
        showing({"image/svg+xml": f'<svg id="{project.path}"><text>{USER}</text></svg>'}),
        showing({"application/vnd.plotly.v1+json": {"data": [{"lat": [51.50735]}]}}),
        showing({"application/vnd.jupyter.widget-view+json": {"model_id": "a"}}),
    ]
    book = nbformat.read(notebook(tmp_path / "n.ipynb", *cells), 4)
    book.metadata["widgets"] = {"state": {"a": {"path": str(project.path)}}}
    nbformat.write(book, tmp_path / "n.ipynb")
    return tmp_path / "n.ipynb"


@pytest.mark.browser
def test_saved_outputs_are_screened_and_stay_text(saved, chromium_page):
    with pytest.warns(SlangWarning, match="--run, widgets work"):
        path = export_notebook(saved, saved.with_suffix(".html"))
    assert leaks(path) == []
    embedded = re.findall(r"data:(\w+)/[\w+]+;base64,([\w+/=]+)", path.read_text("utf-8"))
    assert [kind for kind, _ in embedded] == ["audio", "image", "image"]
    decoded = b"".join(base64.b64decode(content) for _, content in embedded)
    assert [each for each in SECRETS if each.encode() in decoded] == []
    page = opened(chromium_page, path)
    assert page.inner_text("h1") == "By [user]"
    assert page.locator("[href], [onerror]").count() == 0
    assert "3 of its 4 sounds cannot be played" in page.inner_text("#withheld")


@pytest.mark.filterwarnings("ignore:These are the saved")
@pytest.mark.parametrize(("option", "players"), [("--speech", 3), ("--no-clips", 0)])
def test_the_export_command(saved, option, players):
    result = CliRunner().invoke(app, ["export-notebook", str(saved), option])
    assert result.exit_code == 0, result.output
    assert saved.with_suffix(".html").read_text("utf-8").count("data:audio") == players


@pytest.mark.parametrize("content", [b"", b"[1]", b"{}", b"\xff\x00"])
def test_what_is_not_a_notebook_is_refused(tmp_path, content):
    (tmp_path / "n.ipynb").write_bytes(content)
    with pytest.raises(InputError, match="not a notebook"):
        export_notebook(tmp_path / "n.ipynb", tmp_path / "n.html")


@pytest.mark.browser
def test_every_figure_draws_and_keeps_labels_as_text(project, tmp_path, chromium_page):
    name = project.recordings.recording[0]
    spans = sl.find.patterns(project, top=1).assign(label="<b>bold</b>")
    figures = [
        sl.plot.spectrogram(project, name, spans=spans, alphabets=["timbre", "rhythm"]),
        sl.plot.examples(project, spans),
        sl.plot.occurrences(project, spans),
        sl.plot.features(project.sound(name, 0, 2), ["log_mel", "entropy"]),
        sl.plot.network(project, edges="succession", halo=5),
        sl.plot.size_curve(project.size_curve(sizes=[4, 8])),
    ]
    html = [each.to_html(full_html=False, include_plotlyjs=each is figures[0]) for each in figures]
    (tmp_path / "f.html").write_text('<meta charset="utf-8">' + "".join(html), "utf-8")
    chromium_page.goto((tmp_path / "f.html").as_uri())
    plots = chromium_page.locator(".js-plotly-plot")
    for index in range(len(figures)):
        plots.nth(index).locator(".hm image, .point").first.wait_for(state="attached")
    for index in range(3):
        assert "<b>bold</b>" in plots.nth(index).text_content()
    assert HOSTILE in plots.first.text_content()
