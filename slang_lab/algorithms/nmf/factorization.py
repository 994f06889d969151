"""Non-negative matrix factorisation under a beta-divergence, by multiplicative updates."""

from __future__ import annotations

import numba
import numpy as np

TINY = np.float32(1e-9)
FRAME_ROUNDS = 20
"""A fixed number, so that a frame's result does not depend on its block."""
LEARNING_ROUNDS = 50
"""Updates of the amounts and the templates in turn."""


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def refine(
    rows: np.ndarray, parts: np.ndarray, amounts: np.ndarray, beta: float, rounds: int
) -> None:
    """Bring `amounts @ parts` nearer to `rows`, in place. No row depends on any other."""
    count, width = parts.shape
    pull, push = np.empty(width, np.float32), np.empty(width, np.float32)
    sums = parts.sum(axis=1)
    for at in range(len(rows)):
        row, amount = rows[at], amounts[at]
        for _ in range(rounds):
            push[:] = TINY
            for k in range(count):
                part, weight = parts[k], amount[k]
                for i in range(width):
                    push[i] += weight * part[i]
            for i in range(width):
                pull[i] = row[i] / push[i]
            if beta != 1:
                for i in range(width):
                    push[i] **= np.float32(beta - 1)
                    pull[i] *= push[i]
            for k in range(count):
                part = parts[k]
                below = sums[k] if beta == 1 else _dot(part, push)
                scaled = amount[k] * _dot(part, pull) / (below + TINY * TINY)
                amount[k] = scaled if scaled > TINY * TINY else 0  # Denormal numbers are slow.


@numba.njit(cache=True, nogil=True, fastmath=True, inline="always")
def _dot(one: np.ndarray, other: np.ndarray) -> np.float32:
    total = np.float32(0)
    for i in range(len(one)):
        total += one[i] * other[i]
    return total


def shapes(rows: np.ndarray) -> np.ndarray:
    """Each row scaled to add up to 1, unless it is all zeros."""
    totals = rows.sum(axis=1, keepdims=True)
    return np.ascontiguousarray(rows / np.where(totals > 0, totals, 1), np.float32)


def decompose(spectra: np.ndarray, templates: np.ndarray, beta: float) -> np.ndarray:
    """How much of each template is in each spectrum, as shape (spectra, templates)."""
    amounts = np.full((len(spectra), len(templates)), 1 / len(templates), np.float32)
    refine(shapes(spectra), templates, amounts, beta, FRAME_ROUNDS)
    return amounts * spectra.sum(axis=1, keepdims=True)


def factorise(
    spectra: np.ndarray, allowed: np.ndarray, beta: float, rng: np.random.Generator
) -> np.ndarray:
    """Templates that add up to 1 each. `allowed`, of shape (spectra, templates), is how much of
    each there is to begin with, and where it is 0 the template stays out."""
    spectra = np.ascontiguousarray(spectra / spectra.sum(axis=1).mean(), np.float32)
    by_band = np.ascontiguousarray(spectra.T)
    amounts = shapes(allowed * rng.uniform(0.5, 1.5, allowed.shape))
    amounts *= spectra.sum(axis=1, keepdims=True)
    means = allowed.T @ spectra
    templates = shapes(means * rng.uniform(0.5, 1.5, means.shape))
    for _ in range(LEARNING_ROUNDS):
        refine(spectra, templates, amounts, beta, 1)
        columns = np.ascontiguousarray(templates.T)
        refine(by_band, np.ascontiguousarray(amounts.T), columns, beta, 1)
        amounts *= columns.sum(axis=0)
        templates = shapes(columns.T)
    return templates
