"""Training a tensor deep stacking network (T-DSN) with JAX, on its default device."""

from __future__ import annotations

from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from ...errors import InputError
from .catalog import INSTALL_JAX
from .stacking import Stack, hidden_layer

try:
    import jax
    import jax.numpy as jnp
except ImportError as error:
    raise InputError(f"A stacking network needs {INSTALL_JAX}") from error

RIDGE = 0.1
MOST_PRODUCTS = 4096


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


class TensorStackingClassifier(ClassifierMixin, BaseEstimator):
    """`blocks` blocks, each with two `hidden` layers. With `hidden=(n, 0)` it is the plain DSN.

    A block's lower weights take `steps` steps of L-BFGS, under an L2 penalty of `decay`.

    >>> TensorStackingClassifier(blocks=2, hidden=(8, 8)).fit(vectors, labels).predict(others)
    """

    def __init__(
        self,
        *,
        blocks: int = 3,
        hidden: tuple[int, int] = Stack.HIDDEN,
        steps: int = 20,
        decay: float = 0.03,
        random_state: int | None = 0,
    ) -> None:
        self.blocks, self.hidden, self.steps = blocks, hidden, steps
        self.decay, self.random_state = decay, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> TensorStackingClassifier:
        rows, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        self.stack_ = self.stacked(rows, (labels[:, None] == self.classes_).astype(float))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.stack_.scores(validate_data(self, X, reset=False), multi_label=False)

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def stacked(self, rows: np.ndarray, truth: np.ndarray) -> Stack:
        """Train each block in turn. An unknown truth is taken to be its label's mean."""
        self._check()
        targets = jnp.asarray(np.where(np.isnan(truth), np.nanmean(truth, axis=0), truth))
        (first, second), outputs = self.hidden, truth.shape[1]
        shape = self.blocks, rows.shape[1] + 1 + self.blocks * outputs, first + second
        stack = Stack(
            rows.mean(axis=0),
            np.array(np.sqrt(rows.var(axis=0).sum()) or 1),
            np.zeros(shape, np.float32),
            np.zeros((self.blocks, first + 1, second + 1, outputs), np.float32),
        )
        inputs, rng = stack.inputs(rows), np.random.default_rng(self.random_state)
        # A GPU's usual precision is too coarse to solve with, and BLAS threads would fight JAX's.
        with jax.default_matmul_precision("float32"), threadpool_limits(1, user_api="blas"):
            for block, (lower, upper) in enumerate(zip(stack.lower, stack.upper, strict=True)):
                # Weights start among the inputs' own directions, where the data can correct them.
                start = inputs.T @ rng.normal(0, len(inputs) ** -0.5, (len(inputs), shape[2]))
                lower[:], upper.flat = self._trained(start, jnp.asarray(inputs), targets)
                stack.run_block(block, inputs)
        return stack

    def _trained(self, start: np.ndarray, inputs: Any, targets: Any) -> tuple[np.ndarray, Any]:
        at = partial(
            loss_and_gradient,
            inputs=inputs,
            targets=targets,
            decay=self.decay,
            first=self.hidden[0],
        )

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            (value, _), gradient = at(flat.reshape(start.shape))
            return float(value), np.asarray(gradient, float).ravel()

        options = {"maxiter": self.steps, "maxcor": 5}
        lower = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options).x
        (_, upper), _ = at(lower.reshape(start.shape))
        return lower.reshape(start.shape), np.asarray(upper)

    def _check(self) -> None:
        if np.shape(self.hidden) != (2,):
            raise InputError(f"hidden is two layers' sizes, as in (16, 16), not {self.hidden!r}.")
        for name, value, least, most in (
            ("blocks", self.blocks, 1, 32),
            ("steps", self.steps, 1, 10_000),
            ("hidden[0]", self.hidden[0], 1, MOST_PRODUCTS),
            ("hidden[1]", self.hidden[1], 0, MOST_PRODUCTS),
            ("hidden[0] * hidden[1]", np.prod(self.hidden), 0, MOST_PRODUCTS),
        ):
            if not isinstance(value, Integral) or not least <= value <= most:
                raise InputError(f"{name} is a whole number from {least} to {most:,}, not {value}.")
        if not isinstance(self.decay, Real) or not 0 <= self.decay < np.inf:
            raise InputError(f"decay is a number from 0, not {self.decay!r}.")
