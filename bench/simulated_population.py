"""Simulated memory cells that differ, and share no code with dynode. All values are assumed."""

import math
import random
from pathlib import Path
from typing import NamedTuple

SAMPLES_PER_PERIOD, SUBSTEP_COUNT, RATE_PER_VOLT = 160, 4, 3000.0


class Cell(NamedTuple):
    set_voltage: float
    reset_voltage: float
    on_conductance: float
    off_conductance: float


def draw_cell(generator: random.Random) -> Cell:
    """A cell with a higher set voltage tends to conduct less when it is off."""
    shared, *normals = (generator.gauss(0, 1) for _ in range(4))
    return Cell(
        0.55 * math.exp(0.08 * shared),
        0.5 * math.exp(0.06 * normals[0]),
        1e-4 * math.exp(0.1 * normals[1]),
        1e-5 * math.exp(-0.2 * shared + 0.1 * normals[2]),
    )


def write_cycle(path: Path, cell: Cell, period: float, noise: float) -> Path:
    """Writes one triangular sweep of 1 V. `noise` is relative to the current."""
    generator = random.Random(path.name)
    step = period / (SAMPLES_PER_PERIOD * SUBSTEP_COUNT)
    state, lines = 0.0, ["time (s),voltage (V),current (A)"]
    for k in range(SAMPLES_PER_PERIOD * SUBSTEP_COUNT + 1):
        voltage, midpoint = (
            1 - abs((4 * (k - lag) * step / period + 1) % 4 - 2) for lag in (0, 0.5)
        )
        rate = RATE_PER_VOLT * step
        state = 1 - (1 - state) * math.exp(-rate * max(midpoint - cell.set_voltage, 0))
        state *= math.exp(-rate * max(-midpoint - cell.reset_voltage, 0))
        if k % SUBSTEP_COUNT == 0:
            conductance = state * cell.on_conductance + (1 - state) * cell.off_conductance
            current = voltage * conductance * math.exp(generator.gauss(0, noise))
            lines.append(f"{k * step:.9g},{voltage:.6f},{current:.9g}")
    path.write_text("\n".join(lines) + "\n")
    return path


def write_population(
    directory: Path, count: int, periods: tuple[float, ...], noise: float
) -> list[Path]:
    """The cells take the `periods` in turn, and depend on the directory's name."""
    directory.mkdir()
    generator = random.Random(directory.name)
    return [
        write_cycle(
            directory / f"{i:04}.csv", draw_cell(generator), periods[i % len(periods)], noise
        )
        for i in range(count)
    ]
