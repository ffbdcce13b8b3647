"""Simulated memory cells that share no code with dynode, and a write, rest and read protocol.

All parameters are assumed. States lie in [0, 1], and voltages within 1 V.
"""

import math
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

State = list[float]
Samples = list[tuple[float, float]]  # time and voltage
READ_VOLTAGE, REST_DURATION, SWEEP_PERIODS = 0.1, 3600.0, (1.0, 0.2, 0.04)
HEADER = "time (s),voltage (V),current (A)\n"


class Cell(NamedTuple):
    name: str
    initial_state: State
    derivative: Callable[[State, float], State]
    current: Callable[[State, float], float]
    compliance: float = math.inf  # amperes, of the simulated instrument


def excess(value: float) -> float:
    return max(value, 0.0)


def logistic(value: float) -> float:
    return 0.5 + 0.5 * math.tanh(value / 2)


DEVELOPMENT = [
    Cell(
        "power-law thresholds, linear resistance",
        [0.05],
        lambda x, v: [20 * excess(v / 0.5 - 1) ** 3 - 30 * excess(-v / 0.4 - 1)],
        lambda x, v: v / (2e4 - 1.8e4 * x[0]),
    ),
    Cell(
        "exponential kinetics, sinh current",
        [0.02],
        lambda x, v: [
            60 * excess(math.exp(v) - math.exp(0.35)) * (1 - x[0]) * math.exp(-x[0])
            - 50 * excess(math.exp(-v) - math.exp(0.3)) * x[0]
        ],
        lambda x, v: 1e-4 * (0.04 + x[0]) * math.sinh(1.8 * v),
    ),
    Cell(
        "abrupt gap, behind a compliance limit",
        [0.0],
        lambda x, v: (
            [1e-9 * math.sinh(34 * v) * (1 - x[0]) if v > 0 else 1e-7 * math.sinh(25 * v) * x[0]]
            if abs(v) > 0.25
            else [0.0]
        ),
        lambda x, v: 2e-6 * math.exp(4 * x[0]) * math.sinh(2 * v),
        compliance=2.5e-4,
    ),
    Cell(
        "volatile oxide",
        [0.0],
        lambda x, v: [0.6 * excess(math.sinh(4 * v)) * (1 - x[0]) - x[0] / 0.08],
        lambda x, v: 2e-6 * (1 - math.exp(-1.5 * v)) + 2e-5 * x[0] * math.sinh(v),
    ),
    Cell(
        "short- and long-term memory",
        [0.0, 0.1],
        lambda x, v: [
            40 * excess(v - 0.2) ** 2 * (1 - x[0]) - x[0] / 0.03,
            60 * excess(v - 0.55) * (1 - x[1]) - 80 * excess(-v - 0.5) * x[1],
        ],
        lambda x, v: v * 1e-5 * (1 + 4 * x[0] + 6 * x[1]),
    ),
]

UNSEEN = [
    Cell(
        "drift without a threshold",
        [0.2],
        lambda x, v: [
            4 * math.sinh(2 * v) * (x[0] * (1 - x[0]) + 0.1 * (1 - x[0] if v > 0 else x[0]))
        ],
        lambda x, v: v / (1.6e4 - 1.3e4 * x[0]),
    ),
    Cell(
        "rectifying, set by negative voltage",
        [0.1],
        lambda x, v: [
            300 * excess(-v - 0.45) ** 2 * (1 - x[0]) - 500 * excess(v - 0.6) ** 2 * x[0]
        ],
        lambda x, v: 1e-6 * (0.1 + x[0]) * (math.exp(2.5 * v) - math.exp(-v)),
    ),
    Cell(
        "multilevel, gradual reset",
        [0.0],
        lambda x, v: [
            400 * excess(v - 0.6) * (1 - x[0]) - 300 * excess(-v - 0.9 + 0.6 * x[0]) * x[0]
        ],
        lambda x, v: v * 5e-6 * 20 ** x[0] * (1 + 0.5 * v * v),
    ),
    Cell(
        "volatile threshold switch",
        [0.0],
        lambda x, v: [(logistic(14 * abs(v) - 9) - x[0]) / 0.015],
        lambda x, v: v * (1e-6 + 4e-5 * x[0] ** 2),
    ),
    Cell(
        "slowly decaying trap",
        [0.0],
        lambda x, v: [
            25 * excess(v - 0.3) * (1 - x[0]) - 12 * excess(-v - 0.3) * x[0] - x[0] / 1.5
        ],
        lambda x, v: v * 2e-5 * (0.2 + x[0]),
    ),
]


def advance_state(cell: Cell, state: State, voltage: float, step: float) -> State:
    """One linearly implicit Euler step with a diagonal Jacobian, so that long rests are stable."""
    rates = cell.derivative(state, voltage)
    shifted = cell.derivative([x + 1e-7 for x in state], voltage)
    return [
        min(max(x + step * rate / (1 + step * excess((rate - other) / 1e-7)), 0.0), 1.0)
        for x, rate, other in zip(state, rates, shifted, strict=True)
    ]


def simulate_currents(cell: Cell, samples: Samples, substep_count: int) -> list[float]:
    state, previous, currents = cell.initial_state, samples[0], []
    for time, voltage in samples:
        for index in range(substep_count):
            level = previous[1] + (voltage - previous[1]) * (index + 0.5) / substep_count
            state = advance_state(cell, state, level, (time - previous[0]) / substep_count)
        previous = (time, voltage)
        currents.append(cell.current(state, voltage))
    return currents


def write_sweeps(cell: Cell, directory: Path) -> list[Path]:
    """Two triangles at each period; the noise is 0.5 %, with a floor of 0.05 % of the peak."""
    generator, paths = random.Random(cell.name), []
    for period in SWEEP_PERIODS:
        samples = [
            (period * k / 200, 2 / math.pi * math.asin(math.sin(2 * math.pi * k / 200)))
            for k in range(401)
        ]
        currents = [min(i, cell.compliance) for i in simulate_currents(cell, samples, 20)]
        floor = 5e-4 * max(abs(current) for current in currents)
        paths.append(directory / f"sweep-{period}.csv")
        paths[-1].write_text(
            HEADER
            + "".join(
                f"{t!r},{v!r},{generator.gauss(i, math.hypot(5e-3 * i, floor))!r}\n"
                for (t, v), i in zip(samples, currents, strict=True)
            )
        )
    return paths


def create_protocol() -> tuple[Samples, list[int]]:
    """Long and short pulses of each polarity, each read at once and after an hour at 0 V."""
    samples, read_indices = [(0.0, 0.0)], []

    def apply_level(voltage: float, duration: float) -> None:
        start = samples[-1][0]
        samples.extend([(start + 1e-6, voltage), (start + duration, voltage)])

    for amplitude, width in [(1, 0.2), (-1, 0.2), (0.9, 0.02), (1, 0.2), (-0.9, 0.02)]:
        apply_level(amplitude, width)
        for rest_duration in (5e-3, REST_DURATION):
            apply_level(0, rest_duration)
            apply_level(READ_VOLTAGE, 1e-3)
            read_indices.append(len(samples) - 1)
    return samples, read_indices
