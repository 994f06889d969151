"""The notebooks of the course, and a way to run one."""

import os
import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
CORE = NOTEBOOKS[:10]
# Beside other tests, the idle threads of these libraries only spin.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def is_empty(output):
    """Whether it is a table with no rows, or a figure with no points."""
    data = output.get("data", {})
    if figure := data.get("application/vnd.plotly.v1+json"):
        axes = ("x", "y", "z", "values")
        return not any(trace.get(axis) for trace in figure["data"] for axis in axes)
    return data.get("text/plain", "").startswith(("Empty DataFrame", "Series([]"))


def execute(path, folder):
    """Run a notebook in `folder`, where it must show something and not warn. Gives its prints."""
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}})
    client.execute(env=os.environ | ONE_THREAD)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(each.get("text", "") for each in outputs)
    assert not re.findall(r".*(?:Warning|failed).*", printed)
    for cell in notebook.cells:
        assert not any(map(is_empty, cell.get("outputs", []))), f"This shows nothing: {cell.source}"
    assert any("data" in each for each in outputs)
    return printed
