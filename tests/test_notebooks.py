"""The course as one path, on the demo."""

import re
from contextlib import nullcontext

import nbformat
import pytest
from lessons import NOTEBOOKS, course_in

ALONE = {"02-features", "07-classification", "12-music"}


def cells(path):
    return nbformat.read(path, as_version=4).cells


@pytest.fixture(scope="module")
def execute(tmp_path_factory):
    """Most notebooks share their projects, which are then learned once."""
    with course_in(tmp_path_factory.mktemp("course")) as run:
        yield run


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_committed_without_outputs_and_links_onward(path):
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells(path))
    assert "**Try this.**" in cells(path)[-1].source
    for following in NOTEBOOKS[NOTEBOOKS.index(path) + 1 :][:1]:
        assert f"({following.name})" in cells(path)[-1].source


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_links_lead_to_the_lesson_of_their_number(path):
    text = "\n".join(cell.source for cell in cells(path))
    for words, target in re.findall(r"\[([^\]]+)\]\(([^)#]+\.ipynb)", text):
        assert path.with_name(target) in NOTEBOOKS
        assert re.findall(r"\d+", words) in ([], [str(int(target[:2]))])


def test_the_tour_maps_the_course_by_its_titles():
    tour, *lessons = NOTEBOOKS
    for path in lessons:
        question = cells(path)[0].source.splitlines()[0].partition(": ")[2]
        row = f"({path.name}) | {question} |"
        assert row.lower() in cells(tour)[-1].source.lower()


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_on_the_demo(path, execute, tmp_path):
    with course_in(tmp_path) if path.stem in ALONE else nullcontext(execute) as run:
        shown = run(path)
    if path.stem == "15-mixtures":
        found = re.findall(r"(alarm|knock|ringtone) +[\d.]+ +detector", shown)
        assert set(found) == {"alarm", "knock", "ringtone"}
