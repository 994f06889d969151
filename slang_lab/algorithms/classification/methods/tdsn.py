"""Training a tensor deep stacking network (T-DSN) with JAX, on its default device."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from ...._base.errors import InputError
from .stacking import INSTALL_JAX, Stack, hidden_layer

try:
    import jax
    import jax.numpy as jnp
except ImportError as error:
    raise InputError(f"A stacking network needs {INSTALL_JAX}") from error

RIDGE = 0.1
"""On the upper weights. It keeps their equations solvable with few clips."""
BLOCKS, STEPS, DECAY = 3, 20, 0.03
"""The defaults: blocks, steps of L-BFGS for each, and the L2 penalty on lower weights."""


def block_loss(
    lower: Any, inputs: Any, targets: Any, decay: float, first: int
) -> tuple[jax.Array, jax.Array]:
    """The penalised squared error, and the upper weights that minimise it for these lower ones."""
    hidden = hidden_layer(inputs, lower, first, jnp)
    gram = hidden.T @ hidden + RIDGE * jnp.eye(hidden.shape[1])
    # At their optimum the loss is flat in the upper weights, so no gradient passes through them.
    upper = jax.lax.stop_gradient(jnp.linalg.solve(gram, hidden.T @ targets))
    error = jnp.square(hidden @ upper - targets).sum()
    return error + RIDGE * jnp.square(upper).sum() + decay * jnp.square(lower).sum(), upper


loss_and_gradient = jax.jit(jax.value_and_grad(block_loss, has_aux=True), static_argnames="first")


def train(
    rows: np.ndarray,
    truth: np.ndarray,
    *,
    hidden: tuple[int, int],
    blocks: int = BLOCKS,
    steps: int = STEPS,
    decay: float = DECAY,
    random_state: int | None = 0,
) -> Stack:
    """Train each block in turn. An unknown truth is taken to be its label's mean."""
    targets = jnp.asarray(np.where(np.isnan(truth), np.nanmean(truth, axis=0), truth))
    (first, second), outputs = hidden, truth.shape[1]
    shape = blocks, rows.shape[1] + 1 + blocks * outputs, first + second
    stack = Stack(
        rows.mean(axis=0),
        np.array(np.sqrt(rows.var(axis=0).sum()) or 1),
        np.zeros(shape, np.float32),
        np.zeros((blocks, first + 1, second + 1, outputs), np.float32),
    )
    inputs, rng = stack.inputs(rows), np.random.default_rng(random_state)
    # A GPU's usual precision is too coarse to solve with, and BLAS threads would fight JAX's.
    with jax.default_matmul_precision("float32"), threadpool_limits(1, user_api="blas"):
        for block, (lower, upper) in enumerate(zip(stack.lower, stack.upper, strict=True)):
            # Weights start among the inputs' own directions, where the data can correct them.
            start = inputs.T @ rng.normal(0, len(inputs) ** -0.5, (len(inputs), shape[2]))
            lower[:], upper.flat = _trained(
                start, jnp.asarray(inputs), targets, first, steps, decay
            )
            stack.run_block(block, inputs)
    return stack


def _trained(
    start: np.ndarray, inputs: Any, targets: Any, first: int, steps: int, decay: float
) -> tuple[np.ndarray, Any]:
    at = partial(loss_and_gradient, inputs=inputs, targets=targets, decay=decay, first=first)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        (value, _), gradient = at(flat.reshape(start.shape))
        return float(value), np.asarray(gradient, float).ravel()

    options = {"maxiter": steps, "maxcor": 5}
    lower = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options).x
    (_, upper), _ = at(lower.reshape(start.shape))
    return lower.reshape(start.shape), np.asarray(upper)
