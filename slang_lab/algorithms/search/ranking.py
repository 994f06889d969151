"""From similarities to a ranking, with the help of a person's marks and of the other candidates.

The work is done on closeness, the negative log of distance, where a near copy stands far above a
mere resemblance.
"""

from __future__ import annotations

import numpy as np

LEAST_DISTANCE = 0.01
NEAREST_WEIGHT = 0.5  # Of the nearest right example, beside the mean of them all.
REPULSION = 2.0

NEIGHBOURS = 10
CROWD = 30  # How many of its nearest candidates show how crowded a candidate is.
CROWD_WEIGHT = 0.4
SPREAD = 0.9  # The chance that a walk among neighbours goes on.
SELF_LINK = 0.3  # Lets a rare sound, whose neighbours are all far, keep its own value.
MOST_LOSS = 0.7  # Twice the distance.


def closeness(similarity: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(1 - similarity, 0) + LEAST_DISTANCE)


def similarity(closeness: np.ndarray) -> np.ndarray:
    return np.minimum(1 + LEAST_DISTANCE - np.exp(-closeness), 1)


def judged(right: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """A closeness for each candidate, from its similarities (columns) to the examples (rows)."""
    near = closeness(right)
    nearest = near.max(axis=0)
    value = NEAREST_WEIGHT * nearest + (1 - NEAREST_WEIGHT) * near.mean(axis=0)
    if len(wrong):
        value -= REPULSION * np.maximum(closeness(wrong).max(axis=0) - value, 0)
    return value


def diffused(
    value: np.ndarray, between: np.ndarray, *, crowd_weight: float = CROWD_WEIGHT
) -> np.ndarray:
    """`value` shared among candidates that resemble each other by the similarities `between`.

    A candidate that is close to everything is marked down first. None falls far below its own
    value, so a near copy stays on top.
    """
    count = len(value)
    if count <= NEIGHBOURS:
        return value
    itself = np.eye(count, dtype=bool)
    near = np.where(itself, -np.inf, closeness(between))
    crowding = np.sort(near, axis=1)[:, -min(CROWD, count - 1) :].mean(axis=1)
    crowding -= crowding.mean()
    linked = np.zeros((count, count))
    np.put_along_axis(linked, np.argsort(crowding / 2 - near, axis=1)[:, :NEIGHBOURS], 0.5, axis=1)
    links = (linked + linked.T) * np.maximum(between, 0) ** 3 + SELF_LINK * itself
    walk = links / links.sum(axis=1, keepdims=True)
    own = value - crowd_weight * crowding
    shared = np.linalg.solve(itself - SPREAD * walk, (1 - SPREAD) * own)
    return np.maximum(shared, value - MOST_LOSS)
