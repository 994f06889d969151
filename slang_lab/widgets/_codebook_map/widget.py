"""The codebook map."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import traitlets

from ..._base import checks
from ..._base.errors import InputError
from ...algorithms.common.excerpts import span_snips
from ...plot.colors import CATEGORIES, label_hues, snip_colors
from ...project import Project, audio_of
from .._base.captions import captions
from .._base.view import answers, saves
from .._parts import montage
from .._parts.parts_view import PartsView, checked, checked_height, offered_labels
from .._selection import selection
from .axes import UNITS, along, measures
from .layout import Projection
from .points import MOST_SPANS, SnipPoints, SpanPoints

COLORS = ("label", "level", "time", "snip")
METHODS = ("umap", "pca")
MOST_REBUILT_FRAMES = 3000
PASSAGE_FRAMES = 200
MOST_OFFERED = 500
MOST_CATEGORIES = 12  # Numbers with more values than this are shown on a scale.


class CodebookMap(PartsView):
    """The view that `sl.widgets.codebook_map` makes."""

    folder = "_codebook_map"
    color = traitlets.Unicode().tag(sync=True)
    axes = traitlets.List(traitlets.Unicode(), maxlen=2).tag(sync=True)
    height = traitlets.Int().tag(sync=True)

    def __init__(
        self,
        project: Project,
        spans: pd.DataFrame | None,
        method: str,
        embedding: bool = True,
        **traits: Any,
    ) -> None:
        self._spans, self._method, self._is_embedded = spans, method, embedding
        self._key: str | None = None
        self._lassoed: list[int] = []
        self._embedding: Projection | None = None
        super().__init__(project, **traits)

    def close(self) -> None:
        if embedding := getattr(self, "_embedding", None):
            embedding.close()
        super().close()

    @property
    def points(self) -> pd.DataFrame:
        """A row per snip or span, with its `x`, `y`, `label`, `level` in dB and `hour`."""
        with self._lock:
            x, y = self._places(self.axes)[0].T
            table = self._points.table.drop(columns="clock", errors="ignore")
            return table.assign(label=self._points.labels(), x=x, y=y)

    @property
    def lassoed(self) -> pd.DataFrame:
        """The spans in the lasso: on a map of snips, the whole sounds that they make up."""
        with self._lock:
            self._catch_up()
            return self._points.spans(self._lassoed)

    def hold_still(self) -> None:
        """Do without UMAP, unless its layout is stored already."""
        if self._has_points():
            self._catch_up().close()

    @traitlets.validate("color")
    def _known_color(self, proposal: dict[str, Any]) -> str:
        own = COLORS if self._spans is None else (*COLORS[:-1], *measures(self._spans))
        checks.choice("colouring", proposal["value"], [*dict.fromkeys(own), *self._columns()])
        return proposal["value"]

    @traitlets.validate("axes")
    def _known_axes(self, proposal: dict[str, Any]) -> list[str]:
        if len(names := proposal["value"]) == 1 or (names and self._spans is None):
            raise InputError("`axes` are two measurements, for a map of spans.")
        for name in names:
            checks.choice("measurement", name, measures(self._spans))
        return names

    def _columns(self) -> list[str]:
        return [name for name in self.project.metadata.columns if name not in (*COLORS, *UNITS)]

    def _places(self, axes: list[str]) -> tuple[np.ndarray, list[dict[str, Any]]]:
        embedding = self._catch_up()
        return along(self._points.table, axes) if axes else (embedding.places, [])

    def _has_points(self) -> bool:
        return self.project.is_learned and (self._spans is None or len(self._spans) > 0)

    def _catch_up(self) -> Projection:
        """Make the points again after a new learning, or for another alphabet."""
        version = self.project.version
        alphabet = self.project.codebook(self.selection.state["alphabet"]).name
        key = (
            f"{version.id}"
            if self._spans is not None
            else f"{version.id} {len(version.rows())} {alphabet}"
        )
        key += f" {self.project.embedding.key}"
        if self._embedding is None or key != self._key:
            self._points: SnipPoints | SpanPoints = (
                SnipPoints(self.project, alphabet)
                if self._spans is None
                else SpanPoints(self.project, self._spans, self._is_embedded)
            )
            if self._embedding:
                self._embedding.close()
            umap = self._method == "umap"
            self._embedding = Projection(self._points.vectors, self.project.path, umap=umap)
            self._key, self._lassoed = key, []
        return self._embedding

    @answers
    def contents(self, known: str | None = None, color: str | None = None) -> dict[str, Any]:
        """Each point's label, and all else about the points unless their key is `known`."""
        if not self.project.is_learned:
            return {"empty": "The project has no snips yet. Run project.learn() first."}
        if self._spans is not None and self._spans.empty:
            return {"empty": "There are no spans to map."}
        self._catch_up()
        codes, names = pd.factorize(self._points.labels())
        labels: dict[str, Any] = {"codes": codes.astype(np.int32), "names": names.tolist()}
        hues = label_hues(filter(None, names), self.project.annotations.labels_by_age())
        labels["hues"] = [hues.get(name, 0) for name in names]
        points = None if known == self._key else self._described()
        given = [] if self._spans is None else sorted(self._spans["label"].unique())
        offered = offered_labels(self.project, given[:MOST_OFFERED])
        metadata = {"columns": self._columns(), "grouped": self._grouped(color or self.color)}
        return {"points": points, "labels": labels, "offered": offered, **metadata}

    def _grouped(self, name: str) -> dict[str, Any] | None:
        """Each point's value in the column of metadata that colours the map, if one does."""
        if name not in self._columns():
            return None
        column = self.project.metadata.table().set_index("recording")[name]
        values = self._points.values(column)
        if pd.api.types.is_numeric_dtype(column) and column.nunique() > MOST_CATEGORIES:
            return {"column": name, "values": values.to_numpy(np.float32, na_value=np.nan)}
        codes, kinds = pd.factorize(values, use_na_sentinel=False)
        names = [
            "" if pd.isna(x) else f"{x:.12g}" if isinstance(x, float) else str(x) for x in kinds
        ]
        return {"column": name, "codes": codes.astype(np.int32), "names": names}

    def _described(self) -> dict[str, Any]:
        table = self._points.table
        shared: dict[str, Any] = {
            name: table[name].to_numpy(np.float32) for name in ("level", "hour")
        }
        shared |= {"key": self._key, "palette": CATEGORIES, **self.placement()}
        if isinstance(self._points, SpanPoints):
            values = {
                name: table[name].to_numpy(np.float32, na_value=np.nan) for name in measures(table)
            }
            return shared | {"measures": values, "units": UNITS}
        return shared | {
            "alphabet": self._points.codebook.name,
            "alphabets": list(captions(self.project.snipper).items()),
            "letters": table["snip"].tolist(),
            "count": table["count"].to_numpy(),
            "colors": snip_colors(len(table) + 1)[1:],
        }

    @answers
    def placement(self, known: str | None = None, axes: list[str] | None = None) -> dict[str, Any]:
        """How the points are laid out, with their `places` unless that method is `known`."""
        embedding = self._catch_up()
        axes = self.axes if axes is None else axes  # The browser's own may still be on their way.
        working = not axes and embedding.is_working()
        method, (places, described) = "axes" if axes else embedding.method, self._places(axes)
        return {
            "places": None if method == known else places.astype(np.float32),
            "axes": described,
            "method": method,
            "working": working,
            "problem": embedding.problem,
        }

    @answers
    def span(self, point: int) -> dict[str, Any] | None:
        """What to show for a point: its span, or the best exemplar of its snip."""
        if isinstance(self._points, SpanPoints):
            return self._points.table.iloc[point].to_dict()
        found = self.exemplars(self._points.codebook.name, point + 1)
        return found.iloc[0].to_dict() if len(found) else None

    @answers
    def lasso(self, points: list[int]) -> int:
        """How many spans a label would make."""
        self._lassoed = points
        return len(self._points.spans(points))

    @saves
    def label(self, key: str, points: list[int], label: str) -> int:
        self._catch_up()
        if key != self._key:
            raise InputError("The map has changed since these points were chosen.")
        return self._points.label(points, label)

    @answers
    def passage(self) -> dict[str, Any]:
        """A lively stretch to rebuild, for when nothing is selected."""
        codebook = self.project.codebook()
        loudest = np.where(
            codebook.exemplar_frame[:, 0] >= 0, codebook.level_mean, -np.inf
        ).argmax()
        name, frame = (
            str(codebook.exemplar_recording[loudest, 0]),
            codebook.exemplar_frame[loudest, 0],
        )
        first = max(frame - PASSAGE_FRAMES // 2, 0)
        start, end = codebook.grid.seconds([first, first + PASSAGE_FRAMES])
        return {
            "recording": name,
            "start": start,
            "end": min(end, self.project.recording(name).duration),
        }

    @answers
    def rebuilt(
        self,
        recording: str,
        start: float,
        end: float,
        rate: int,
        speed: float | None = None,
        **source: Any,
    ) -> dict[str, Any]:
        snipper, alphabet = self.project.snipper, self.selection.state["alphabet"]
        snipper = snipper if snipper.embeds(alphabet) else snipper.plain
        end = min(end, start + MOST_REBUILT_FRAMES * snipper.grid.hop)
        audio = audio_of({"recording": recording, **source}, self.project)
        (passage,) = span_snips(snipper, audio, recording, np.array([[start, end]]))
        made = montage.rebuilt(self.project, passage, alphabet)
        return self._play_montage(made, rate, speed)


def codebook_map(
    project: Project,
    spans: pd.DataFrame | None = None,
    *,
    alphabet: str | None = None,
    color: str | None = None,
    axes: tuple[str, str] | None = None,
    method: str = "umap",
    height: int = 520,
    embedding: bool = True,
) -> CodebookMap:
    """An alphabet's snips, or any spans, placed so that those which sound alike lie close.

    Point at one to see it, click to hear it, and draw round many to label them.

    Parameters
    ----------
    project : Project
        A learned project.
    spans : DataFrame, optional
        Up to 20,000 spans to place. By default the snips are placed.
    alphabet : str, optional
        Such as "texture" or "stave3". By default that of the selection, or else the first.
    color : str, optional
        "label", "level", "time", "snip", a column of the metadata, or for spans "duration" or a
        column that `sl.measure` has given them. By default snips have their own colours, and spans
        those of their labels.
    axes : (str, str), optional
        Two such measurements, by which spans are placed across and up, and not by likeness.
    method : {"umap", "pca"}, default "umap"
        The map opens on principal components. With UMAP, the points move when that is ready.
    height : int, default 520
        The picture's height in pixels, from 300 to 1,600.
    embedding : bool, default True
        Whether the project's embedding, if it has one, makes half of the distance between spans.

    Returns
    -------
    CodebookMap
        A widget with `points` and `lassoed`.

    Examples
    --------
    >>> sl.widgets.codebook_map(project, project.annotations.table(), method="pca").points
    """
    spans = None if spans is None else checked(project, spans)
    selection(project)  # Refuses what is not a project.
    color = color or ("snip" if spans is None else "label")
    checks.choice("method", method, METHODS)
    if spans is not None and len(spans) > MOST_SPANS:
        raise InputError(
            f"A map holds {MOST_SPANS:,} spans, not {len(spans):,}. Pass a `sample` of them."
        )
    made = CodebookMap(
        project, spans, method, embedding, color=color, height=checked_height(height)
    )
    if axes is not None:
        if not isinstance(axes, tuple | list) or len(axes) != 2:
            raise InputError(
                f"`axes` are two measurements, such as ('duration', 'level'), not {axes!r}."
            )
        made.axes = [str(each) for each in axes]
    if alphabet is not None:
        made.selection.update(alphabet=alphabet)
    if made._has_points():
        made._catch_up()  # Here, its warnings and errors appear below the cell.
    return made
