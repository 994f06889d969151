import ast
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import slang_lab as sl

ROOT = Path(__file__).parents[1]
NOTEBOOKS = """
import pathlib, slang_lab.cli.commands.lab as lab
print(lab.__file__, len(lab.copy_notebooks(pathlib.Path("work"))))
"""


@pytest.mark.slow
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a clone")
def test_an_install_from_a_git_url_analyses_and_carries_every_file(card, tmp_path):
    site = tmp_path / "site"
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--target", site]
    install = [sys.executable, "-m", "pip", "install", *offline, f"git+{ROOT.as_uri()}"]
    subprocess.run(install, check=True, capture_output=True)

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    run(site / "bin" / "slang-lab", "analyze", card, "--project", "p", "--size", "16")
    assert len(sl.Project(tmp_path / "p").corpus()) == 3
    listing = ["git", "ls-tree", "-r", "--name-only", "HEAD", "slang_lab"]
    committed = subprocess.check_output(listing, cwd=ROOT, text=True).split()
    assert [name for name in committed if not (site / name).exists()] == []
    module, count = run(sys.executable, "-c", NOTEBOOKS).rsplit(maxsplit=1)
    assert Path(module).is_relative_to(site)
    assert int(count) == len(list((site / "slang_lab" / "notebooks").glob("*.ipynb"))) > 10


def test_no_class_name_means_two_things():
    homes = defaultdict(list)
    for path in (ROOT / "slang_lab").rglob("*.py"):
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(str(path.relative_to(ROOT)))
    assert "Detector" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
