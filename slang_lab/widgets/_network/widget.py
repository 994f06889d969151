"""The snip network."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import traitlets

from ..._base import checks
from ..._base.errors import AudioError, InputError, NotLearnedError
from ...plot.colors import CATEGORIES
from ...plot.layout import network_layout
from ...project import Project
from ...snips import Codebook
from ...spans.intervals import run_starts
from .._base.captions import captions
from .._base.view import answers
from .._parts.parts_view import PartsView, checked_height

if TYPE_CHECKING:
    import networkx as nx

KINDS = ("confusion", "similarity", "succession")
TRACED_FRAMES = 6000


class NetworkView(PartsView):
    """See `network`."""

    folder = "_network"
    edges = traitlets.Enum(KINDS, "confusion").tag(sync=True)
    threshold = traitlets.Float(None, allow_none=True, min=0, max=1).tag(sync=True)
    height = traitlets.Int().tag(sync=True)

    @answers
    def graph(self, alphabet: str | None, known: str | None = None) -> dict[str, Any] | None:
        """All that is drawn, unless its key is `known`."""
        if not self.project.is_learned:
            return {"key": None}
        codebook = self.project.codebook(alphabet)
        key = f"{self.project.version.id} {len(self.project.version.rows())} {codebook.name}"
        key += f" {self.project.embedding.key}"
        return None if key == known else described(self.project, codebook, key)

    @answers
    def path(self, alphabet: str, recording: str, start: float, end: float) -> dict[str, Any]:
        """The runs of snips from `start` on, and the second `until` which they are given."""
        grid = self.project.snipper.grid
        until = min(end, start + TRACED_FRAMES * grid.hop)
        try:
            passage = self.project.snips(recording, start, until)
        except (AudioError, InputError, NotLearnedError):  # Such sound plays without a trace.
            return {"snips": [], "times": [], "until": end}
        firsts = run_starts(passage[alphabet])
        return {"snips": passage[alphabet][firsts], "times": passage.times[firsts], "until": until}


@lru_cache(maxsize=8)
def described(project: Project, codebook: Codebook, key: str) -> dict[str, Any]:
    about = {"key": key, "alphabets": list(captions(project.snipper).items())}
    return about | as_arrays(project.network(codebook.name), codebook)


def as_arrays(graph: nx.DiGraph, codebook: Codebook) -> dict[str, Any]:
    """One alphabet's network as plain arrays, each with a row per snip or per edge."""
    nodes = pd.DataFrame([values for _, values in graph.nodes(data=True)])
    links = pd.DataFrame([values for *_, values in graph.edges(data=True)], columns=list(KINDS))
    numbers = dict(graph.nodes(data="index"))
    ends = np.array([(numbers[a], numbers[b]) for a, b in graph.edges], np.int32).reshape(-1, 2)
    confused = np.argwhere(codebook.confusion > 0).astype(np.int32)
    return {
        "alphabet": codebook.name,
        "letters": codebook.letters,
        "places": network_layout(codebook),
        "palette": CATEGORIES,
        **{name: nodes[name].to_numpy() for name in ("count", "community", "level")},
        "peak": nodes["peak_frequency"].to_numpy(),
        "edges": {
            kind: _strongest_first(ends, links[kind].to_numpy(float), kind) for kind in KINDS
        },
        "confusion": {
            "firsts": np.searchsorted(confused[:, 0], np.arange(len(codebook) + 1)),
            "members": confused[:, 1],
            "probabilities": codebook.confusion[codebook.confusion > 0].astype(np.float32),
        },
    }


def _strongest_first(ends: np.ndarray, weights: np.ndarray, kind: str) -> dict[str, np.ndarray]:
    """Only succession has a direction. Of the others, a pair keeps its stronger way."""
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 0)]
    if kind != "succession" and len(order):
        order = order[np.sort(np.unique(np.sort(ends[order]), axis=0, return_index=True)[1])]
    return {"ends": ends[order], "weights": weights[order]}


def network(
    project: Project,
    alphabet: str | None = None,
    *,
    edges: str = "confusion",
    threshold: float | None = None,
    halo: int | str | None = None,
    mass: float | None = None,
    height: int = 600,
) -> NetworkView:
    """Snips sized by how often they occur and coloured by community. Click one to hear it.

    Parameters
    ----------
    project : Project
        A learned project.
    alphabet : str, optional
        Such as "texture" or "stave3". By default that of the selection, or else the first.
    edges : {"confusion", "similarity", "succession"}, default "confusion"
        Which links to draw.
    threshold : float, optional
        The least strength of a drawn link, from 0 to 1. By default the strongest 2.5 per snip are
        drawn.
    halo : str or int, optional
        A snip to choose, by its spelling or number.
    mass : float, optional
        The share of that snip's confusion that its halo holds.
    height : int, default 600
        The picture's height in pixels, from 300 to 1,600.

    Returns
    -------
    NetworkView
        A widget, whose `edges` and `threshold` can be read and set.

    Examples
    --------
    >>> sl.widgets.network(project, edges="succession")
    """
    checks.choice("kind of edge", edges, KINDS)
    threshold = None if threshold is None else checks.number("threshold", threshold, 0, 1)
    made = NetworkView(project, edges=edges, threshold=threshold, height=checked_height(height))
    asked = {"alphabet": alphabet, "snips": None if halo is None else [halo], "mass": mass}
    made.selection.update(**{name: value for name, value in asked.items() if value is not None})
    made.graph(made.selection.state["alphabet"])  # Here, its warnings appear below the cell.
    return made
