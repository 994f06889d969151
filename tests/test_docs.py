"""The manual is true: its examples run, its links lead somewhere, and it lists what is public."""

import operator
import re
import shlex
import shutil
from itertools import takewhile
from pathlib import Path

import public_api
import pytest
import typer.main
from desk import can_run
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab.cli import app

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(^|\| )slang-lab ")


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


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=name_of)
def test_the_examples_run(page, at_desk):
    names = at_desk
    if 'sl.Project("garden.slang")' in page.read_text("utf-8"):
        shutil.rmtree("garden.slang")
    else:
        names["project"] = sl.Project("garden.slang")

    for language, code, line in examples(page):
        runs = can_run(code)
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
    assert set(listed) == set(dict(public_api.names()))


def test_the_api_page_lists_real_members_of_a_project(learned):
    listed = re.findall(r"`project\.([\w.]+)`", prose(DOCS / "api.md"))
    assert listed
    for name in listed:
        operator.attrgetter(name)(learned)
    in_reference = set(public_api.MEMBERS["sl.Project"].split())
    assert {name for name in listed if hasattr(sl.Project, name)} == in_reference


@pytest.mark.parametrize("page", PAGES + sorted(ROOT.glob("notebooks/*.ipynb")), ids=name_of)
def test_only_public_names_are_shown(page):
    public = set(dict(public_api.names()))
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
