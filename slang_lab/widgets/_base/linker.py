"""The linker, which makes one script of a view's ES modules.

A view is a folder with an `index.js` and a `style.css`. Its modules import each other, and those
in `_base/`, by relative path and without cycles.
"""

from __future__ import annotations

import json
import re
from graphlib import TopologicalSorter
from pathlib import Path

FOLDER = Path(__file__).parents[1].resolve()
_IMPORT = re.compile(r'(?<=\bfrom ")\.\.?/[^"]+\.js(?=";)')


def script(entry: str, *, is_widget: bool = False) -> str:
    """One ES module with the default export of `entry`, such as "_timeline/index.js".

    It holds no `<`, other than in the linker's own code, so it may stand in a script element.
    """
    sources: dict[str, str] = {}
    order: TopologicalSorter[str] = TopologicalSorter()

    def read(name: str) -> None:
        def link(found: re.Match[str]) -> str:
            needed = ((FOLDER / name).parent / found[0]).resolve().relative_to(FOLDER).as_posix()
            order.add(name, needed)
            read(needed)
            return f"view:{needed}"

        if name not in sources:
            sources[name] = ""
            order.add(name)
            sources[name] = _IMPORT.sub(link, (FOLDER / name).read_text("utf-8"))

    read(entry)
    modules = json.dumps([[(name, sources[name]) for name in order.static_order()], is_widget])
    linker = (FOLDER / "_base" / "link.js").read_text("utf-8")
    return linker.replace("[/* modules */]", modules.replace("<", r"\u003c"))


def style(view: str) -> str:
    """The shared style sheet, then the view's own."""
    return "".join((FOLDER / each / "style.css").read_text("utf-8") for each in ("_base", view))
