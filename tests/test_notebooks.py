from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


def execute(path, folder):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_committed_without_outputs_and_links_onward(path):
    cells = nbformat.read(path, as_version=4).cells
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    for following in NOTEBOOKS[NOTEBOOKS.index(path) + 1 :][:1]:
        assert f"({following.name})" in cells[-1].source


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_alone_on_the_demo(path, tmp_path, monkeypatch):
    monkeypatch.delenv("SLANG_LAB_AUDIO", raising=False)
    outputs = execute(path, tmp_path)
    assert [each.text for each in outputs if "Warning" in each.get("text", "")] == []
    assert any("data" in each for each in outputs)


@pytest.mark.slow
def test_the_notebooks_run_on_real_unlabelled_audio(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("SLANG_LAB_AUDIO", str(real_data / "forest-day"))
    for path in NOTEBOOKS:
        execute(path, tmp_path)
    assert list(tmp_path.glob("forest-day-*.html"))
    assert not list(tmp_path.glob("demo*"))
