"""A fitted model in JAX, Diffrax and CasADi: seconds per device and sample, and the error.

    reference_models.py MODEL.h5 REFERENCE.csv MAX_ERROR jax|diffrax|casadi...

REFERENCE.csv holds time, one input and a converged output. Each implementation takes the minimum
substep count, or the largest tolerance, whose error is within MAX_ERROR of the peak.
"""

import ctypes
import importlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from timeit import repeat
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from model_equations import (
    EXPECTED,
    HOLDS_INPUTS,
    INITIAL_STATE,
    INPUTS,
    LOG_RATE,
    OUTPUT,
    ROWS,
    STEADY_STATE,
    TIME,
    WEIGHTS,
    compute_output,
    evaluate_equations,
    take_substep,
)

MAX_ERROR, PEERS = float(sys.argv[3]), sys.argv[4:]
# These two need different versions of JAX, so an environment has only one of them.
casadi: Any = importlib.import_module("casadi") if "casadi" in PEERS else None
diffrax: Any = importlib.import_module("diffrax") if "diffrax" in PEERS else None

jax.config.update("jax_enable_x64", True)
BATCH_SIZE, SUBSTEP_COUNTS, MAX_UNROLLED_COUNT = 1024, (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64), 4


def scan_rows(rows: Any, substep_count: Any, speeds: Any) -> Any:
    def advance_sample(x: list[Any], row: Any) -> Any:
        row = [element + 0 * speeds for element in row]  # every device has its own input
        change, dt = row[1] / substep_count, row[2] * speeds
        x = jax.lax.fori_loop(
            0,
            substep_count,
            lambda k, x: take_substep(
                jnp, WEIGHTS, x, row[0] + k * change, change, dt / substep_count
            ),
            x,
        )
        return x, compute_output(jnp, WEIGHTS, x, row, dt)

    return jax.lax.scan(advance_sample, [x + 0 * speeds for x in INITIAL_STATE], rows)[1]


def build_jax(substep_count: int, shape: tuple[int, ...]) -> Callable[[], Any]:
    speeds = jnp.array(1 / (1 + 0.3 * np.sin(np.arange(np.prod(shape)))).reshape(shape))
    rollout, rows = jax.jit(scan_rows, static_argnums=1), jnp.array(ROWS)
    return lambda: np.asarray(rollout(rows, substep_count, speeds)).reshape(len(rows), -1)[:, 0]


def build_diffrax(tolerance: float) -> Callable[[], Any]:
    times = jnp.array(TIME)

    def compute_derivative(t: Any, x: Any, inputs: Any) -> Any:
        held = inputs[jnp.searchsorted(times, t, side="right") - 1]
        u = held if HOLDS_INPUTS else jnp.interp(t, times, inputs)
        m = evaluate_equations(jnp, WEIGHTS, list(x), u)
        return jnp.exp(jnp.array(m[LOG_RATE])) * (jnp.array(m[STEADY_STATE]) - x)

    @jax.jit
    def solve_trace(inputs: Any) -> Any:
        controller = diffrax.PIDController(tolerance, tolerance, step_ts=times)
        states = diffrax.diffeqsolve(
            diffrax.ODETerm(compute_derivative),
            diffrax.Bosh3(),
            TIME[0],
            TIME[-1],
            TIME[1] - TIME[0],
            jnp.array(INITIAL_STATE),
            inputs,
            saveat=diffrax.SaveAt(ts=times[1:]),
            stepsize_controller=controller,
            max_steps=10**7,
            throw=False,
        ).ys
        return compute_output(jnp, WEIGHTS, list(states.T), ROWS.T, np.diff(TIME))

    return lambda: np.asarray(solve_trace(INPUTS))


CASADI_LOOP = """
void run_trace(const double *rows, int count, int call_count, double *x, double *y) {
    static double work[%d + 1];
    for (const double *row = rows; row < rows + 4 * count; row += 4) {
        for (int k = 0; k < call_count; k++) {
            const double change = row[1] / call_count;
            const double part[4] = {row[0] + k * change, change, row[2] / call_count};
            double next[%d];
            take_substeps((const double *[]){x, part}, (double *[]){next}, 0, work, 0);
            __builtin_memcpy(x, next, sizeof next);
        }
        get_output((const double *[]){x, row}, (double *[]){y++}, 0, work, 0);
    }
}
"""


def build_casadi(directory: Path, substep_count: int) -> Callable[[], Any]:
    """Consecutive substeps are unrolled, so that they share the terms of their common input."""
    unrolled_count = max(n for n in range(1, MAX_UNROLLED_COUNT + 1) if substep_count % n == 0)
    start, row = casadi.SX.sym("x", len(INITIAL_STATE)), casadi.SX.sym("row", 4)
    x, u, change = casadi.vertsplit(start), row[0], row[1] / unrolled_count
    output = compute_output(casadi, WEIGHTS, x, row, row[2])
    for _ in range(unrolled_count):
        x, u = take_substep(casadi, WEIGHTS, x, u, change, row[2] / unrolled_count), u + change
    generator, work_size = casadi.CodeGenerator("model.c"), 0
    for name, result in (("take_substeps", casadi.vertcat(*x)), ("get_output", output)):
        function = casadi.Function(name, [start, row], [result], {"cse": True})
        generator.add(function)
        work_size = max(work_size, function.sz_w())
    library = directory / "model.so"
    source = generator.dump() + CASADI_LOOP % (work_size, len(x))
    flags = ["-O3", "-march=native", "-shared", "-fPIC", "-fno-semantic-interposition"]
    compiler = ["cc", *flags, "-xc", "-", "-o", str(library), "-lm"]
    subprocess.run(compiler, input=source, text=True, check=True)
    run_trace, rows = ctypes.CDLL(str(library)).run_trace, np.ascontiguousarray(ROWS)

    def run_rollout() -> Any:
        state, outputs = INITIAL_STATE.copy(), np.zeros(len(rows))
        run_trace(
            rows.ctypes, len(rows), substep_count // unrolled_count, state.ctypes, outputs.ctypes
        )
        return outputs

    return run_rollout


def compute_error(scaled_outputs: Any) -> float:
    outputs = OUTPUT["offset"] + OUTPUT["scale"] * scaled_outputs
    return float(abs(outputs - EXPECTED[1:]).max() / abs(EXPECTED).max())


def select_substep_count() -> int:
    rollout = jax.jit(scan_rows)
    counts = (n for n in SUBSTEP_COUNTS if compute_error(rollout(ROWS, n, 1.0)) <= MAX_ERROR)
    return next(counts, SUBSTEP_COUNTS[-1])


def measure_rollout(
    name: str, rollout: Callable[[], Any], device_count: int = 1
) -> dict[str, float]:
    error = compute_error(rollout())
    seconds = min(repeat(rollout, number=1, repeat=1 if device_count > 1 else 9))
    return {name: seconds / (len(TIME) * device_count), f"{name} error": error}


results: dict[str, float] = {}
selected_count = select_substep_count() if PEERS != ["diffrax"] else 0
if "jax" in PEERS:
    results |= measure_rollout("JAX 1", build_jax(selected_count, ()))
    results |= measure_rollout("JAX 1024", build_jax(selected_count, (BATCH_SIZE,)), BATCH_SIZE)
for diffrax_tolerance in (1e-4, 1e-6, 1e-8) if diffrax else ():
    results |= measure_rollout("Diffrax 1", build_diffrax(diffrax_tolerance))
    if results["Diffrax 1 error"] <= MAX_ERROR:
        break
if casadi:
    with tempfile.TemporaryDirectory() as temporary_directory:
        results |= measure_rollout(
            "CasADi 1", build_casadi(Path(temporary_directory), selected_count)
        )
print(json.dumps(results))
