"""Prints the Python package's times in seconds as JSON. Usage: python_package.py MODEL TRACE"""

import json
import subprocess
import sys
import timeit
from collections.abc import Callable

import dynode
import numpy as np

STEP_COUNT = 200_000
IMPORT_SCRIPT = (
    "import time, numpy; start = time.perf_counter(); import dynode; "
    "print(time.perf_counter() - start)"
)


def measure_seconds(function: Callable[[], object]) -> float:
    return min(timeit.repeat(function, number=1, repeat=5))


def main() -> None:
    model, (trace,) = dynode.load(sys.argv[1]), dynode.read(sys.argv[2])
    stepper, dt = model.create_stepper(), float(trace.time[1] - trace.time[0])
    voltages = trace.inputs[:STEP_COUNT].tolist()
    state = model.initial_state

    def run_steps() -> None:
        for voltage in voltages:
            stepper.step(voltage, dt)

    def run_rhs() -> None:
        for voltage in voltages[:10_000]:
            model.rhs(0.0, state, voltage)

    command = [sys.executable, "-c", IMPORT_SCRIPT]
    times = {
        "import": np.median([float(subprocess.check_output(command)) for _ in range(7)]),
        "simulate": measure_seconds(lambda: model.simulate(trace.time, trace.inputs)),
        "step": measure_seconds(run_steps) / STEP_COUNT,
        "rhs": measure_seconds(run_rhs) / 10_000,
    }
    print(json.dumps(times))


if __name__ == "__main__":
    main()
