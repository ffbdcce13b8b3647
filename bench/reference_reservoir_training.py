"""One training iteration of 50 coupled WOx nodes in JAX, with the batch and loss of dynode."""

import json
import time
from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)

NODE_COUNT, WINDOW_COUNT, WINDOW_LENGTH, TRANSIENT_LENGTH = 50, 8, 64, 12
LOW_LEVEL, HIGH_LEVEL, READING_SCALE, READ_NOISE = 1.0, 1.3, 2e-4, 1e-3
ITERATION_COUNT = 200


def compute_loss(parameters: Any, state: Any, inputs: Any, targets: Any, noise: Any) -> Any:
    """Returns the log error of the optimal readout, and the final state. Devices run in float."""
    weights, log_step = parameters
    decay = jnp.exp(-jnp.exp(log_step) / 0.05)

    def advance_step(carry: Any, sample: Any) -> Any:
        (w, readings), (u, normal) = carry, sample
        activation = jnp.clip(u * weights[0] + weights[1] + readings @ weights[2:], -1, 1)
        v = (HIGH_LEVEL + LOW_LEVEL) / 2 + (HIGH_LEVEL - LOW_LEVEL) / 2 * activation
        steady_state = 1e-3 * 0.05 * jnp.sinh(8 * v)
        w = jnp.clip(steady_state + (w - steady_state) * decay, 0, 1)
        current = (w - 1) * 1e-8 * jnp.expm1(-0.5 * v) + w * 1e-5 * jnp.sinh(4 * v)
        readings = current / v / READING_SCALE * (1 + READ_NOISE * normal) - 1
        return (w, readings), readings

    state, features = jax.lax.scan(advance_step, state, (inputs, noise))
    x = features[TRANSIENT_LENGTH:].reshape(-1, NODE_COUNT).astype(jnp.float64)
    y = targets[TRANSIENT_LENGTH:].reshape(-1, 1)
    x, y = x - x.mean(0), y - y.mean(0)
    fixed = jax.lax.stop_gradient(x)
    gram = fixed.T @ fixed + 1e-11 * len(x) * jnp.eye(NODE_COUNT)
    readout = jax.scipy.linalg.solve(gram, fixed.T @ y, assume_a="pos")
    return jnp.log(jnp.mean((x @ readout - y) ** 2)), state


@jax.jit
def run_iteration(carry: Any, inputs: Any, targets: Any, noise: Any) -> Any:
    parameters, first, second, state = carry
    gradient, state = jax.grad(compute_loss, has_aux=True)(
        parameters, state, inputs, targets, noise
    )
    first = jax.tree.map(lambda m, g: m + 0.1 * (g - m), first, gradient)
    second = jax.tree.map(lambda m, g: m + 0.001 * (g * g - m), second, gradient)
    parameters = jax.tree.map(
        lambda p, m, s: p - 1e-4 * m / (jnp.sqrt(s) + 1e-8), parameters, first, second
    )
    return parameters, first, second, state


def measure_iteration_seconds() -> float:
    """The data and the noise are drawn beforehand, and compilation is not timed."""
    keys = jax.random.split(jax.random.key(0), 3)
    shape = (WINDOW_LENGTH, WINDOW_COUNT)
    inputs = jax.random.uniform(keys[0], (*shape, 1), jnp.float32, -1, 1)
    targets = (inputs * jnp.roll(inputs, 9, 0)).astype(jnp.float64)
    noise = jax.random.normal(keys[1], (*shape, NODE_COUNT), jnp.float32)
    weights = 0.05 * jax.random.normal(keys[2], (2 + NODE_COUNT, NODE_COUNT), jnp.float32)
    parameters = (weights, jnp.log(jnp.float32(0.02)))
    moments = jax.tree.map(jnp.zeros_like, parameters)
    zeros = jnp.zeros((WINDOW_COUNT, NODE_COUNT), jnp.float32)
    carry = jax.block_until_ready(
        run_iteration((parameters, moments, moments, (zeros, zeros)), inputs, targets, noise)
    )
    start = time.perf_counter()
    for _ in range(ITERATION_COUNT):
        carry = run_iteration(carry, inputs, targets, noise)
    jax.block_until_ready(carry)
    return (time.perf_counter() - start) / ITERATION_COUNT


print(json.dumps({"iteration": measure_iteration_seconds()}))
