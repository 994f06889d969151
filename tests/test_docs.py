"""The manual is true: its examples run, its links lead somewhere, and it lists what is public."""

import inspect
import operator
import re
import shlex
import shutil
from itertools import takewhile
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import soundfile as sf
import typer.main
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab.cli import app

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(^|\| )slang-lab ")

NOT_RUN = {
    "the network": ("sl.datasets.esc10(", "sl.datasets.librosa_example(", "s3://"),
    "a microphone": ("--device", "arecord"),
    "a cluster": ("--scheduler",),
    "a server": ("slang-lab lab",),
}
"""By what they need: marks of the Python blocks and the command lines that are only parsed."""

# What the examples call a file: the demo's recording that it is cut from, and the seconds.
CARD = {
    "dawn.wav": ("20240518_051000.wav", 0, 60),
    "kitchen.wav": ("20240518_064000.wav", 55, 120),
    "office.wav": ("20240518_090000.wav", 0, 80),
    "dusk.wav": ("20240518_183000.wav", 20, 90),
    "night.wav": ("20240518_231500.wav", 10, 62),
    "monday.wav": ("20240518_231500.wav", 62, 95),
}
OTHER_AUDIO = {
    "next-card/morning.wav": ("20240518_170000.wav", 60, 90),
    "call.wav": ("20240518_170000.wav", 61.5, 64.5),
    "ringtone.mp3": ("20240518_103000.wav", 7, 10),
    "song.flac": ("20240518_103000.wav", 57, 87),
    "encore.flac": ("20240518_103000.wav", 87, 100),
    "theme.wav": ("20240518_103000.wav", 62, 66),
}
RENAMED = {"song": "wren", "clink": "robin"}
LABELS = ["wren", "robin", "dog", "owl", "alarm", "knock"]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def examples(page):
    """Each Python block and each command line, as (language, code, its line in the page)."""
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        first = text.count("\n", 0, block.start(2)) + 1
        if block[1] == "python":
            yield "python", block[2], first
        else:
            lines = enumerate(block[2].splitlines(), first)
            yield from (("sh", line, at) for at, line in lines if COMMAND.search(line))


def arguments(line):
    words = shlex.split(line, comments=True)
    return list(takewhile(">".__ne__, words[words.index("slang-lab") + 1 :]))


def commands(group=None, prefix=""):
    found = {}
    for name, command in (group or typer.main.get_command(app)).commands.items():
        is_group = hasattr(command, "commands")
        found |= commands(command, f"{name} ") if is_group else {prefix + name: command}
    return found


def public_names(module=sl, prefix="sl"):
    own = (n for n, value in vars(module).items() if inspect.getmodule(value) is module)
    for name in getattr(module, "__all__", [n for n in own if not n.startswith("_")]):
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from public_names(value, f"{prefix}.{name}")
        else:
            yield f"{prefix}.{name}"


def cut(path, source, start, end):
    """Write a stretch of the demo with its clock time, and give the events that lie inside it."""
    day = sl.datasets.demo()
    rate = sf.info(day.audio / source).samplerate
    samples, _ = sf.read(day.audio / source, start=round(start * rate), stop=round(end * rate))
    clock = pd.to_datetime(source, format="%Y%m%d_%H%M%S.wav") + pd.Timedelta(seconds=start)
    path.parent.mkdir(parents=True, exist_ok=True)
    with sf.SoundFile(path, "w", rate, 1) as file:
        file.comment = f"Recorded at {clock:%H:%M:%S %d/%m/%Y} (UTC+2)"
        file.write(samples)
    inside = day.labels.query("recording == @source and start >= @start and end <= @end")
    return inside.assign(recording=path.name, start=inside.start - start, end=inside.end - start)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with the files that the examples name."""
    folder = tmp_path_factory.mktemp("desk")
    for name, stretch in OTHER_AUDIO.items():
        cut(folder / name, *stretch)
    truth = pd.concat([cut(folder / "card" / name, *stretch) for name, stretch in CARD.items()])
    truth = truth.replace({"label": RENAMED}).reset_index(drop=True)
    events = truth[truth.label.isin(LABELS)].drop(columns=["kind", "score"])
    truth[truth.kind == "speaker"].to_csv(folder / "turns.csv", index=False)
    places = sl.spans.table("kitchen.wav", 11, 65, "kitchen", 1)
    places.to_csv(folder / "places.csv", index=False)

    project = sl.Project(folder / "garden.slang")
    project.add(folder / "card")
    project.learn(size=128)
    project.annotations.add(events)
    for name in CARD:
        project.annotations.mark_reviewed(name, 0, None, LABELS)
    project.annotations.write(folder / "dawn.txt", recording="dawn.wav")
    project.annotations.write(f"{folder}/tables/", format="raven")
    sl.Detector().fit(project).save(folder / "garden.slangmodel")

    for row in events.groupby("label").head(6).itertuples():
        clip = folder / "labelled" / row.label / f"{row.Index}.wav"
        clip.parent.mkdir(parents=True, exist_ok=True)
        sound = project.sound(row.recording, row.start, row.end)
        sf.write(clip, sound.samples, sound.sample_rate)
    sf.write(folder / "interview.wav", np.column_stack([sound.samples] * 2), sound.sample_rate)
    scores = np.random.default_rng(0).uniform(0.3, 0.9, len(events))
    for name in "birdnet", "birdnet-june":
        (folder / name).mkdir()
        events.assign(score=scores).to_csv(folder / name / "results.csv", index=False)
    meeting = "BEGIN:VEVENT\nSUMMARY:Plans\nDTSTART:20240518T070000Z\nDURATION:PT1H\nEND:VEVENT"
    (folder / "work.ics").write_text(f"BEGIN:VCALENDAR\n{meeting}\nEND:VCALENDAR\n")
    cell = nbformat.v4.new_code_cell("1 + 1")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), folder / "survey.ipynb")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=name_of)
def test_the_examples_run(page, desk, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk"))
    # What docs/README.md says that every page may assume.
    names = {"sl": sl, "np": np, "display": print}
    if 'sl.Project("garden.slang")' in page.read_text("utf-8"):
        shutil.rmtree("garden.slang")
    else:
        names["project"] = sl.Project("garden.slang")

    for language, code, line in examples(page):
        runs = not any(mark in code for marks in NOT_RUN.values() for mark in marks)
        if language == "python":
            compiled = compile("\n" * (line - 1) + code, page, "exec")
            if runs:
                exec(compiled, names)
        elif runs:
            result = CliRunner().invoke(app, arguments(code), catch_exceptions=False)
            assert result.exit_code == 0, f"{code}\n{result.output}"
        else:
            words = arguments(code)
            length = 2 if words[0] == "find" else 1
            commands()[" ".join(words[:length])].make_context(words[0], words[length:])


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_example_escapes_the_run(page):
    languages = {language for language, _ in BLOCK.findall(page.read_text("utf-8"))}
    assert languages <= {"python", "sh", "text"}
    assert not re.findall(r"\n\n {4}\S.*", prose(page)), "Fence these blocks."


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def links(page):
    """Each local link as (file, anchor)."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page.resolve(), anchor


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_and_named_scripts_exist(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), file
    for script in re.findall(r"benchmarks/\w+\.py", page.read_text("utf-8")):
        assert (ROOT / script).exists() or "NAME" in script


def test_the_index_leads_to_every_page_and_the_guide_to_every_method():
    index = DOCS / "README.md"
    linked = {file for page in (index, *DOCS.glob("guide/*.md")) for file, _ in links(page)}
    assert {page.resolve() for page in DOCS.rglob("*.md") if page != index} <= linked


def test_the_api_page_lists_exactly_the_public_names():
    listed = re.findall(r"^\| \[?`(sl\.[\w.]+)`", prose(DOCS / "api.md"), re.MULTILINE)
    assert set(listed) == set(public_names())


def test_the_api_page_lists_real_members_of_a_project(learned):
    listed = re.findall(r"`project\.([\w.]+)`", prose(DOCS / "api.md"))
    assert listed
    for name in listed:
        operator.attrgetter(name)(learned)


@pytest.mark.parametrize("page", PAGES + sorted(ROOT.glob("notebooks/*.ipynb")), ids=name_of)
def test_only_public_names_are_shown(page):
    public = set(public_names())
    modules = {name.rpartition(".")[0] for name in public}
    for first, second in re.findall(r"\b(sl\.\w+)(\.\w+)?", page.read_text("utf-8")):
        assert first in public or first + second in public | modules


def test_the_command_page_lists_exactly_the_commands_and_only_real_options():
    rows = re.findall(
        r"^\| `([a-z][a-z -]*?)(?: [A-Z\[][^`]*)?` (.*)", prose(DOCS / "command.md"), re.M
    )
    real = commands()
    assert sorted(name for name, _ in rows) == sorted(real)
    for name, row in rows:
        options = {
            each for param in real[name].params for each in param.opts + param.secondary_opts
        }
        assert set(re.findall(r"`(--[\w-]+)", row)) <= options, name
