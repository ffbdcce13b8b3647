"""A family of simulated devices that share no code with dynode. All parameters are assumed."""

import math
import random
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import NamedTuple

State = list[float]
SAMPLE_COUNT, SAMPLE_INTERVAL, NOISE_FRACTION = 2400, 1e-3, 0.005


class Waveform(Enum):
    PULSES = "pulses"
    SWEEPS = "sweeps"
    REVERSALS = "reversals"
    SINES = "sines"


class Device(NamedTuple):
    name: str
    initial_state: State
    derivative: Callable[[State, float], State]
    current: Callable[[State, float, float], float]  # of the state, v and dv/dt
    training_waveform: Waveform
    has_relative_noise: bool = False  # for a current that spans decades


def softplus(x: float) -> float:
    return 0.05 * math.log1p(math.exp(x / 0.05))


def logistic(x: float) -> float:
    return 0.5 + 0.5 * math.tanh(x / 2)


def compute_switching_derivative(x: State, v: float) -> State:
    return [150 * softplus(v - 0.5) * (1 - x[0]) - 200 * softplus(-v - 0.4) * x[0]]


def compute_polarisation_derivative(x: State, v: float) -> State:
    return [(math.tanh(5 * v) - x[0]) * 5 * math.exp(5 * v * v / (0.3 + abs(v)))]


DEVELOPMENT = [
    Device(
        "volatile filament",
        [0.0],
        lambda x, v: [8 * math.sinh(2.5 * v) ** 2 / 10 * (1 - x[0]) - x[0] / 0.06],
        lambda x, v, _: v * (1e-6 + 2e-5 * x[0]),
        Waveform.PULSES,
    ),
    Device(
        "non-volatile threshold",
        [0.1],
        compute_switching_derivative,
        lambda x, v, _: 1e-4 * (0.05 + x[0]) * math.sinh(1.5 * v),
        Waveform.REVERSALS,
    ),
    Device(
        "two time scales, in series",
        [0.0, 0.0],
        lambda x, v: [(math.tanh(1.5 * v) - x[0]) / 0.012, (x[0] - x[1]) / 0.25],
        lambda x, v, _: 1e-5 * v * (1.5 + 0.6 * x[0] + 1.5 * x[1]),
        Waveform.PULSES,
    ),
    Device(
        "rectifying, volatile",
        [0.0],
        lambda x, v: [(logistic(6 * v - 3) - x[0]) / 0.04],
        lambda x, v, _: 1e-12 * math.exp(4 * x[0]) * math.expm1(15 * v),
        Waveform.SWEEPS,
        has_relative_noise=True,
    ),
    Device(
        "capacitive, leaky",
        [0.0],
        lambda x, v: [(v * v - x[0]) / 0.05],
        lambda x, v, dv: 1e-9 * (dv * (1 + x[0]) + v * (v * v - x[0]) / 0.05) + 1e-8 * v,
        Waveform.SWEEPS,
    ),
]

UNSEEN = [
    Device(
        "volatile ion channel",
        [0.0],
        lambda x, v: [(logistic(8 * abs(v) - 5) - x[0]) / (0.01 + 0.05 * v * v)],
        lambda x, v, _: v * (2e-9 + 3e-8 * x[0] ** 2),
        Waveform.SWEEPS,
    ),
    Device(
        "non-volatile drift",
        [0.3],
        lambda x, v: [
            12 * math.sinh(2 * v) * (x[0] * (1 - x[0]) + 0.05 * (1 - x[0] if v > 0 else x[0]))
        ],
        lambda x, v, _: v / (1e4 - 8e3 * x[0]),
        Waveform.PULSES,
    ),
    Device(
        "two time scales, opposed",
        [0.0, 0.0],
        lambda x, v: [(softplus(v) - x[0]) / 0.02, 6 * v * v * (1 - x[1]) - x[1] / 0.4],
        lambda x, v, _: 1e-6 * v * (1 + 2 * x[0]) * (1 - 0.7 * x[1]),
        Waveform.REVERSALS,
    ),
    Device(
        "rectifying, non-volatile",
        [0.1],
        compute_switching_derivative,
        lambda x, v, _: 1e-13 * 10 ** (3 * x[0]) * math.expm1(12 * v),
        Waveform.REVERSALS,
        has_relative_noise=True,
    ),
    Device(
        "capacitive, ferroelectric",
        [-1.0],
        compute_polarisation_derivative,
        lambda x, v, dv: 1e-9 * dv + 5e-10 * compute_polarisation_derivative(x, v)[0],
        Waveform.REVERSALS,
    ),
]


def interpolate_breakpoints(breakpoints: list[tuple[int, float]]) -> list[float]:
    """Interpolates linearly from 0 V through each (sample_count, level) of `breakpoints`."""
    voltages = [0.0]
    for sample_count, level in breakpoints:
        previous_level = voltages[-1]
        voltages += [
            previous_level + (level - previous_level) * (k + 1) / sample_count
            for k in range(sample_count)
        ]
    return voltages[:SAMPLE_COUNT]


def generate_waveform(kind: Waveform, rng: random.Random) -> list[float]:
    breakpoints: list[tuple[int, float]] = []
    while sum(sample_count for sample_count, _ in breakpoints) < SAMPLE_COUNT:
        length = int(12 * 8 ** rng.random())
        if kind is Waveform.PULSES:
            level = rng.choice([-1, 1]) * rng.uniform(0.2, 1)
            breakpoints += [(3, level), (length, level), (3, 0), (int(5 * 12 ** rng.random()), 0)]
        elif kind is Waveform.SWEEPS:
            breakpoints += [(length, 1), (2 * length, -1), (length, 0), (rng.choice([1, 40]), 0)]
        elif kind is Waveform.REVERSALS:
            breakpoints += [(length, rng.uniform(0.2, 1)), (length, -rng.uniform(0.2, 1))]
        else:  # the test waveform, unlike any training waveform
            return [
                0.55 * math.sin(k / 37) + 0.35 * math.sin(k / 11.3) for k in range(SAMPLE_COUNT)
            ]
    return interpolate_breakpoints(breakpoints)


def simulate_device(device: Device, voltages: list[float]) -> list[float]:
    """Returns the currents, by the midpoint rule with ten substeps per sample."""
    x, h = device.initial_state, SAMPLE_INTERVAL / 10
    currents = [device.current(x, voltages[0], 0)]
    for before, after in zip(voltages, voltages[1:], strict=False):
        for j in range(10):
            v, dv = before + (after - before) * j / 10, (after - before) / 20
            midpoint = [a + h / 2 * b for a, b in zip(x, device.derivative(x, v), strict=True)]
            x = [a + h * b for a, b in zip(x, device.derivative(midpoint, v + dv), strict=True)]
        currents.append(device.current(x, after, (after - before) / SAMPLE_INTERVAL))
    return currents


def write_traces(device: Device, training: Path, test: Path) -> None:
    """Writes both traces. Only `training` has noise: 0.5 % of its peak, or of each value."""
    rng = random.Random(device.name)
    for path, kind, noise in (
        (training, device.training_waveform, NOISE_FRACTION),
        (test, Waveform.SINES, 0),
    ):
        voltages = generate_waveform(kind, rng)
        currents = simulate_device(device, voltages)
        peak = max(abs(i) for i in currents)
        lines = ["time (s),voltage (V),current (A)"]
        for k, (v, i) in enumerate(zip(voltages, currents, strict=True)):
            noise_scale = abs(i) + 1e-9 * peak if device.has_relative_noise else peak
            lines.append(
                f"{k * SAMPLE_INTERVAL:.3f},{v:.8g},{i + noise * noise_scale * rng.gauss(0, 1):.8g}"
            )
        path.write_text("\n".join(lines) + "\n")
