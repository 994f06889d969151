"""The snip network: snips linked by confusion, similarity and succession."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .._base.files import written_atomically
from .codebook import HALO_MASS, Codebook

if TYPE_CHECKING:
    import networkx as nx

MOST_SIMILAR = 5
MOST_FOLLOWERS = 8
COUNTED_AT_ONCE = 1 << 20


def pair_counts(sequences: Iterable[np.ndarray], size: int) -> tuple[np.ndarray, np.ndarray]:
    """How often each snip occurs, and how often each is followed by each."""
    counts, pairs = np.zeros(size, np.int64), np.zeros(size * size, np.int64)
    for sequence in sequences:
        for first in range(0, len(sequence), COUNTED_AT_ONCE):
            part = sequence[first : first + COUNTED_AT_ONCE + 1].astype(np.intp)
            counts += np.bincount(part[:COUNTED_AT_ONCE], minlength=size)
            np.add.at(pairs, part[:-1] * size + part[1:], 1)
    return counts, pairs.reshape(size, size)


def network(
    codebook: Codebook, sequences: Iterable[np.ndarray], *, mass: float = HALO_MASS
) -> nx.DiGraph:
    """A directed graph with a node per snip, named by its spelling.

    A snip has an edge to the rest of its halo, to its 5 most similar snips and to its 8 commonest
    followers. Each edge has `confusion`, `similarity`, `succession` (the chance that this snip is
    the next different one) and `in_halo`.
    """
    import networkx as nx

    counts, follows = pair_counts(sequences, len(codebook))
    np.fill_diagonal(follows, 0)
    measures = {
        "confusion": codebook.confusion,
        "similarity": codebook.similarity,
        "succession": follows / np.maximum(follows.sum(axis=1, keepdims=True), 1),
        "in_halo": codebook.halos(mass),
    }
    others = ~np.eye(len(codebook), dtype=bool)
    linked = others & (
        measures["in_halo"]
        | _strongest(codebook.similarity * others, MOST_SIMILAR)
        | _strongest(follows, MOST_FOLLOWERS)
    )
    letters = codebook.letters.tolist()
    nodes = codebook.table().fillna(0.0)
    nodes = nodes.assign(index=range(len(nodes)), count=counts, community=communities(codebook))
    graph = nx.DiGraph(alphabet=codebook.name, halo_mass=mass)
    graph.add_nodes_from(zip(letters, nodes.to_dict("records"), strict=True))
    graph.add_edges_from(
        (letters[i], letters[j], {name: table[i, j].item() for name, table in measures.items()})
        for i, j in np.argwhere(linked)
    )
    return graph


@lru_cache(maxsize=16)
def communities(codebook: Codebook) -> np.ndarray:
    """Each snip's Louvain community on the confusion graph, numbered in the alphabet's order."""
    import networkx as nx

    weights = codebook.confusion + codebook.confusion.T
    np.fill_diagonal(weights, 0)
    groups = nx.community.louvain_communities(nx.from_numpy_array(weights), seed=0)
    labels = np.empty(len(codebook), np.int64)
    for label, members in enumerate(sorted(map(sorted, groups), key=np.median)):
        labels[members] = label
    return labels


def write_graphml(graph: nx.Graph, path: str | os.PathLike[str]) -> None:
    """Save a network for Gephi, Cytoscape or yEd.

    Parameters
    ----------
    graph : networkx.Graph
        What `project.network` gives, or a part of it.
    path : str or Path
        The GraphML file to write. One that exists is replaced.

    Examples
    --------
    >>> sl.snips.write_graphml(project.network(), "snips.graphml")
    """
    import networkx as nx

    with written_atomically(Path(path).expanduser()) as file:
        nx.write_graphml(graph, file, named_key_ids=True)


def _strongest(table: np.ndarray, most: int) -> np.ndarray:
    ranks = np.argsort(np.argsort(-table, axis=1, kind="stable"), axis=1)
    return (ranks < most) & (table > 0)
