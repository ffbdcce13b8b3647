"""Seconds in JAX for one step of 64 of each physics model, and the sum of absolute outputs."""

import json
from collections.abc import Callable
from timeit import repeat
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.nn import softplus
from physics_cases import INPUT_SETTINGS, STEP_COUNT

jax.config.update("jax_enable_x64", True)
Step = Callable[[Any, Any, float], Any]
E, R0, W0 = 2.2 * 8.8541878128e-12, 50e-6, 12e-9


def make_rk38_step(
    derivative: Callable[[Any, Any], Any], clamp: Callable[[Any], Any] = lambda x: x
) -> Step:
    def step(x: Any, v: Any, h: float) -> Any:
        k1 = derivative(x, v)
        k2 = derivative(clamp(x + h * k1 / 3), v)
        k3 = derivative(clamp(x + h * (k2 - k1 / 3)), v)
        k4 = derivative(clamp(x + h * (k1 - k2 + k3)), v)
        return clamp(x + h * (k1 + 3 * (k2 + k3) + k4) / 8)

    return step


def relax_state(x: Any, steady_state: Any, elapsed: Any) -> Any:
    return steady_state + (x - steady_state) * jnp.exp(-elapsed)


def compute_memcapacitor_derivative(x: Any, v: Any) -> Any:
    r, w = x
    radius_derivative = (E * v**2 / (2 * w) - 2.02 * (r - R0)) / 0.606
    return jnp.stack(
        [radius_derivative, (2.33e5 * (W0 - w) - E * np.pi * (r * v / w) ** 2 / 2) / 1.864e5]
    )


def compute_sefet_derivative(x: Any, v: Any) -> Any:
    return jnp.stack([jnp.sinh((v - 0.25 * x[0]) / 1.5) - x[0] / 3, (0.5 * x[0] - x[1]) / 60])


def compute_sefet_current(x: Any, v: Any) -> Any:
    z = v + x[0] + x[1] - 0.5
    return 4.5e-5 * 0.02 * (softplus(z / 0.2) ** 2 - softplus((z - 0.5) / 0.2) ** 2)


def compute_pedot_derivative(x: Any, v: Any) -> Any:
    set_rate = 3 * jnp.maximum(v - 4.2, 0) ** 2 - 0.01 * jnp.expm1((3 - v) / 0.2)
    return jnp.where(v > 3, set_rate * (1 - x**8), -6 * jnp.minimum(v + 4, 0) ** 2 * x)


def step_colloid(x: Any, v: Any, h: float) -> Any:
    growth = 0.02 * (softplus((v - 3.5) / 0.1) + softplus((-3.7 - v) / 0.1))
    return relax_state(x, growth / (growth + 0.2), h * (growth + 0.2))


def compute_threshold_derivative(_: Any, v: Any, alpha: float = 146e3, beta: float = 146e3) -> Any:
    return beta * v + (alpha - beta) * jnp.clip(v, -4, 4)


# The initial state, the step function and the output function.
MODELS: dict[str, tuple[list[float], Step, Callable[[Any, Any], Any]]] = {
    "memcapacitor": (
        [R0, W0],
        make_rk38_step(
            compute_memcapacitor_derivative, lambda x: jnp.maximum(x, jnp.array([[0], [W0 / 2]]))
        ),
        lambda x, _: E * np.pi * x[0] ** 2 / x[1],
    ),
    "wox": (
        [0],
        lambda x, v, h: relax_state(x, 5e-5 * jnp.sinh(8 * v), h / 0.05),
        lambda x, v: (x - 1) * 1e-8 * jnp.expm1(-0.5 * v) + x * 1e-5 * jnp.sinh(4 * v),
    ),
    "alamethicin": (
        [0.01],
        lambda x, v, h: relax_state(
            x, 0.01 * jnp.exp(abs(v) / 4.34e-3), h / 1e-3 * jnp.exp(-abs(v) / 0.045)
        ),
        lambda x, v: 3e-19 * x * v,
    ),
    "threshold": (
        [1e4],
        make_rk38_step(compute_threshold_derivative, lambda x: jnp.clip(x, 675, 1e4)),
        lambda x, v: v / x,
    ),
    "sefet": ([0, 0], make_rk38_step(compute_sefet_derivative), compute_sefet_current),
    "pedot": (
        [0],
        make_rk38_step(compute_pedot_derivative, lambda x: jnp.clip(x, 0, 1)),
        lambda x, v: (1 / 15.2e3 + x * (1 / 1.31e3 - 1 / 15.2e3)) * v,
    ),
    "colloid": ([0], step_colloid, lambda x, v: (1e-4 + 9e-4 * x) * v),
}


def measure_model(name: str) -> dict[str, float]:
    (minimum, maximum, dt), (initial_state, step, output) = INPUT_SETTINGS[name], MODELS[name]
    fractions = np.arange((STEP_COUNT + 1) * 64).reshape(-1, 64) * 0.6180339887 % 1
    inputs = jnp.array(minimum + (maximum - minimum) * fractions)
    start = jnp.array(np.outer(initial_state, np.ones(64)))

    def advance_state(x: Any, endpoints: Any) -> Any:
        x = step(x, endpoints[0], dt)
        return x, output(x, endpoints[1])

    rollout = jax.jit(lambda v: jax.lax.scan(advance_state, start, (v[:-1], v[1:]))[1])
    seconds = (
        min(repeat(lambda: jax.block_until_ready(rollout(inputs)), number=1, repeat=40))
        / STEP_COUNT
    )
    return {name: seconds, f"{name} sum": float(abs(rollout(inputs)).sum())}


print(
    json.dumps(
        {key: value for name in INPUT_SETTINGS for key, value in measure_model(name).items()}
    )
)
