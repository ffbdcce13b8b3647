"""Seconds in JAX for one Adam step (`train`), or for one step of one and of 64 devices (`step`)."""

import json
import sys
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from delay_cases import CASES, DT_OVER_TAU, Case
from harness import measure_median_seconds

random = np.random.default_rng(0)
adam = optax.adam(1e-3)


def draw_normal(*shape: int) -> Any:
    return jnp.array(random.normal(size=shape), "float32")


def compute_derivative(weights: Any, x: Any, u: Any) -> Any:
    h = jnp.concatenate([x, u], -1)
    for w, b in weights[:-1]:
        h = jnp.tanh(h @ w + b)
    return DT_OVER_TAU * (h @ weights[-1][0] + weights[-1][1])


@jax.jit
def run_rollout(weights: Any, start: Any, inputs: Any) -> Any:
    def take_step(x: Any, endpoints: Any) -> Any:
        a, b = endpoints
        k1 = compute_derivative(weights, x, a)
        k2 = compute_derivative(weights, x + k1 / 3, a + (b - a) / 3)
        k3 = compute_derivative(weights, x + k2 - k1 / 3, a + 2 * (b - a) / 3)
        k4 = compute_derivative(weights, x + k1 - k2 + k3, b)
        x = x + (k1 + 3 * (k2 + k3) + k4) / 8
        return x, x

    return jax.lax.scan(take_step, start, (inputs[:-1], inputs[1:]))[1]


@jax.jit
def run_adam_step(weights: Any, moments: Any, inputs: Any, targets: Any) -> Any:
    def compute_loss(w: Any) -> Any:
        return ((run_rollout(w, targets[0], inputs) - targets[1:]) ** 2).mean()

    gradient = jax.grad(compute_loss)(weights)
    update, moments = adam.update(gradient, moments)
    return optax.apply_updates(weights, update), moments


def time_function(run_count: int, function: Any, *arguments: Any) -> float:
    return measure_median_seconds(lambda: jax.block_until_ready(function(*arguments)), run_count)


def measure_case(name: str, case: Case) -> dict[str, float]:
    widths = [2 * case.delay_count, *case.hidden_widths, case.delay_count]
    weights = [(draw_normal(a, b) / a**0.5, jnp.zeros(b)) for a, b in pairwise(widths)]
    if sys.argv[1] == "train":
        inputs, targets = (
            draw_normal(case.step_count + 1, case.batch_size, case.delay_count) for _ in range(2)
        )
        return {
            name: time_function(30, run_adam_step, weights, adam.init(weights), inputs, targets)
        }
    single_inputs, batch_inputs = (
        draw_normal(5001, case.delay_count),
        draw_normal(1001, 64, case.delay_count),
    )
    return {
        f"{name} 1": time_function(7, run_rollout, weights, single_inputs[0], single_inputs) / 5000,
        f"{name} 64": time_function(5, run_rollout, weights, batch_inputs[0], batch_inputs) / 64000,
    }


print(json.dumps({k: v for item in CASES.items() for k, v in measure_case(*item).items()}))
