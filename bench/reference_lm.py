"""Levenberg-Marquardt in JAX, with each step under jit: the loss and the time after each iteration.

    reference_lm.py MODEL.h5 TRACE.csv ITERATIONS

It starts from the perturbed weights of bench/lm.c. As there, the Jacobian is in float, the rest in
double, and each sample takes one second-order step.
"""

import json
import sys
import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from model_equations import (
    EXPECTED,
    INITIAL_STATE,
    OUTPUT,
    ROWS,
    WEIGHTS,
    compute_output,
    take_substep,
)

jax.config.update("jax_enable_x64", True)
TARGETS = (EXPECTED[1:] - OUTPUT["offset"]) / OUTPUT["scale"]
MAX_TRIAL_COUNT = 9


def compute_residuals(weights: Any) -> Any:
    w, rows = list(weights), jnp.array(ROWS, weights.dtype)

    def advance_sample(x: list[Any], row: Any) -> Any:
        x = take_substep(jnp, w, x, row[0], row[1], row[2])
        return x, x

    states = jax.lax.scan(advance_sample, list(jnp.array(INITIAL_STATE, weights.dtype)), rows)[1]
    return compute_output(jnp, w, states, rows.T, rows[:, 2]) - TARGETS.astype(weights.dtype)


@jax.jit
def assemble_equations(weights: Any, residuals: Any) -> Any:
    jacobian = jax.jacfwd(compute_residuals)(weights.astype(jnp.float32)).astype(jnp.float64)
    return jacobian.T @ jacobian, jacobian.T @ residuals


@jax.jit
def evaluate_trial(weights: Any, hessian: Any, gradient: Any, damping: float) -> Any:
    matrix = hessian + damping * jnp.eye(len(weights))
    update = -jax.scipy.linalg.solve(matrix, gradient, assume_a="pos")
    residuals = compute_residuals(weights + update)
    return (
        weights + update,
        residuals,
        residuals @ residuals,
        update @ (damping * update - gradient),
    )


def minimise_loss(weights: Any, iteration_count: int) -> dict[str, float]:
    start, history, damping = time.perf_counter(), {}, 0.0
    size = len(weights)
    _, residuals, loss, _ = evaluate_trial(weights, np.eye(size), np.zeros(size), 0.0)
    for iteration in range(iteration_count):
        hessian, gradient = assemble_equations(weights, residuals)
        damping = damping or 0.1 * float(np.diag(hessian).mean())
        for trial in range(1, MAX_TRIAL_COUNT + 1):
            *result, predicted_reduction = evaluate_trial(weights, hessian, gradient, damping)
            gain_ratio = (float(loss) - float(result[2])) / float(predicted_reduction)
            if gain_ratio > 0:
                weights, residuals, loss = result
                damping *= max(0.25, 1 - (2 * gain_ratio - 1) ** 3)
                break
            damping *= 2**trial
        history[f"loss {iteration}"] = float(loss)
        history[f"seconds {iteration}"] = time.perf_counter() - start
    return history


initial_weights = jnp.array(WEIGHTS + 0.1 * np.sin(np.arange(len(WEIGHTS))))
minimise_loss(initial_weights, 2)  # compiles
print(json.dumps(minimise_loss(initial_weights, int(sys.argv[3]))))
