"""The manual as a site, for Sphinx. The pages stay plain Markdown that reads well in a clone."""

import inspect
import os
import re
import sys
import textwrap
from collections import defaultdict
from importlib import metadata
from pathlib import Path
from pprint import pformat

from sphinx.application import Sphinx

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS))

from public_api import MEMBERS, everything  # noqa: E402

project = "slang_lab"
release = metadata.version("slang-lab")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "code"
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "bysource"
add_module_names = False
napoleon_use_param = napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"
html_theme = "furo"
html_show_copyright = False

REFERENCE = DOCS / "reference"


def entry(name: str, value: object) -> str:
    """A heading, and the directive that shows one public thing from its docstring."""
    parent, _, own = name.rpartition(".")
    path = name.replace("sl", "slang_lab", 1) if parent else f"{value.__module__}.{own}"
    heading = f".. _{label(name)}:\n\n{name}\n{'-' * len(name)}\n\n"
    if isinstance(value, dict):
        return f"{heading}::\n\n{textwrap.indent(pformat(value, sort_dicts=False), '   ')}\n"
    if not inspect.isclass(value):
        return f"{heading}.. autofunction:: {path}\n"
    members = f"   :members: {', '.join(MEMBERS[name].split())}\n" if name in MEMBERS else ""
    # Users never make a class that has no name under `sl`, so its arguments are left out.
    return f"{heading}.. autoclass:: {path}{'' if parent else '()'}\n{members}"


def label(name: str) -> str:
    return name.lower().replace(".", "-").replace("_", "-")


def write_reference(_: Sphinx) -> None:
    """A page for each namespace, in a folder that git ignores."""
    pages = defaultdict(list)
    for name, value in everything().items():
        if (parent := name.rpartition(".")[0]) not in MEMBERS:
            pages[parent or "What calls return"].append(entry(name, value))
    REFERENCE.mkdir(exist_ok=True)
    for title, entries in pages.items():
        text = "\n".join([f"{title}\n{'=' * len(title)}\n", *entries])
        (REFERENCE / f"{title.lower().replace(' ', '-')}.rst").write_text(text, "utf-8")


def adapt(_: Sphinx, page: str, source: list[str]) -> None:
    """Turn links that leave the manual into plain words, and the API's names into links."""
    folder = (DOCS / page).parent

    def link(found: re.Match[str]) -> str:
        leaves = not Path(os.path.normpath(folder / found[2])).is_relative_to(DOCS)
        return found[1] if leaves else found[0]

    source[0] = re.sub(r"\[([^\]]+)\]\((\.\./[^)]+)\)", link, source[0])
    if page == "api":
        row = r"(?m)^\| \[?`(sl\.[\w.]+)`(?:\]\(([^)]+)\))? \| (.*) \|$"
        source[0] = re.sub(row, _api_row, source[0])


def _api_row(row: re.Match[str]) -> str:
    guide = f" ([guide]({row[2]}))" if row[2] else ""
    return f"| [`{row[1]}`](#{label(row[1])}) | {row[3]}{guide} |"


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", write_reference)
    app.connect("source-read", adapt)
