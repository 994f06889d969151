"""The notebooks of the course, and a way to run one."""

import os
import re
from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
CORE = NOTEBOOKS[:10]
# Beside other tests, the idle threads of these libraries only spin.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
FORGET = "__import__('ipywidgets').Widget.close_all()\n%reset -f"


def is_empty(output):
    """Whether it is a table with no rows, or a figure with no points."""
    data = output.get("data", {})
    if figure := data.get("application/vnd.plotly.v1+json"):
        axes = ("x", "y", "z", "values")
        return not any(trace.get(axis) for trace in figure["data"] for axis in axes)
    return data.get("text/plain", "").startswith(("Empty DataFrame", "Series([]"))


@contextmanager
def course_in(folder):
    """A function that runs notebooks in `folder`. They share a kernel, which is slow to start."""
    client = NotebookClient(nbformat.v4.new_notebook(), timeout=600)
    env = {name: it for name, it in os.environ.items() if name != "SLANG_LAB_AUDIO"} | ONE_THREAD

    def execute(path):
        """The notebook must show something, and not warn. Gives the text of its outputs."""
        client.nb = notebook = nbformat.read(path, as_version=4)
        notebook.cells.insert(0, nbformat.v4.new_code_cell(FORGET))
        client.reset_execution_trackers()
        for at, cell in enumerate(notebook.cells):
            client.execute_cell(cell, at)
        return _checked(notebook)

    with client.setup_kernel(cwd=folder, env=env):
        yield execute


def _checked(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(each.get("text", "") for each in outputs)
    complaints = re.findall(r".*(?:Warning|failed).*", printed)
    assert not complaints, complaints
    for cell in notebook.cells:
        assert not any(map(is_empty, cell.get("outputs", []))), f"This shows nothing: {cell.source}"
    assert any("data" in each for each in outputs)
    return printed + "".join(each.get("data", {}).get("text/plain", "") for each in outputs)
