"""What a view needs to open a timeline below itself."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import ipywidgets

from .._parts.parts_view import PartsView
from .widget import Timeline, timeline


class TimelineHost(PartsView):
    timeline: Timeline | None = None
    """The timeline below this view, once a click has opened it."""

    @cached_property
    def _page(self) -> ipywidgets.VBox:
        return ipywidgets.VBox([self])

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self._page._repr_mimebundle_(**options) | {"text/plain": repr(self)}

    def close(self) -> None:
        for part in vars(self).get("_page"), self.timeline:
            if part is not None:
                part.close()
        super().close()

    def _open_timeline(self, recording: str, start: float, end: float) -> None:
        self.timeline = self.timeline or timeline(self.project, height=180)
        self.timeline.go(recording, start, end)
        self._page.children = (self, self.timeline)
