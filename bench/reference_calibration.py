"""Seconds and NRMSE of a calibration with lmfit and solve_ivp, with JAX, and with CasADi.

Usage: reference_calibration.py TRACE.csv. Each fits the logarithms of the parameters by MINPACK's
Levenberg-Marquardt from one start, with the initial state known. JAX and CasADi take one
Runge-Kutta step per sample and give exact Jacobians. Their "complete" time is that of the first
fit, with tracing and compilation; their "optimizer" time is the minimum of the later fits.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import casadi
import jax
import jax.numpy as jnp
import lmfit
import numpy as np
from calibration_case import SAMPLE_INTERVAL, START_VALUES
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

RUN_COUNT = 20

jax.config.update("jax_enable_x64", True)
times, voltages, currents = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, unpack=True)
start = np.log(list(START_VALUES.values()))
step_voltages = np.stack([voltages, np.roll(voltages, -1)], axis=1)


def compute_rate(numbers: Any, x: Any, v: Any, tau: Any, voltage_scale: Any) -> Any:
    return (numbers.sinh(numbers.fabs(v) / voltage_scale) * (1 - x) - x) / tau


def compute_scipy_residuals(parameters: Any) -> Any:
    tau, voltage_scale, conductance = np.exp([parameters[name].value for name in START_VALUES])
    solution = solve_ivp(
        lambda t, x: compute_rate(np, x, np.interp(t, times, voltages), tau, voltage_scale),
        (times[0], times[-1]),
        [0.0],
        method="LSODA",
        t_eval=times,
        rtol=1e-4,
        atol=1e-7,
    )
    return (conductance * solution.y[0] * voltages - currents) / currents.std()


def take_step(numbers: Any, x: Any, ends: Any, tau: Any, voltage_scale: Any) -> Any:
    h, middle = SAMPLE_INTERVAL, (ends[0] + ends[1]) / 2
    k1 = compute_rate(numbers, x, ends[0], tau, voltage_scale)
    k2 = compute_rate(numbers, x + h / 2 * k1, middle, tau, voltage_scale)
    k3 = compute_rate(numbers, x + h / 2 * k2, middle, tau, voltage_scale)
    k4 = compute_rate(numbers, x + h * k3, ends[1], tau, voltage_scale)
    return x + h / 6 * (k1 + 2 * (k2 + k3) + k4)


def compute_jax_residuals(logarithms: Any) -> Any:
    tau, voltage_scale, conductance = jnp.exp(logarithms)
    states = jax.lax.scan(
        lambda x, ends: (take_step(jnp, x, ends, tau, voltage_scale), x), 0.0, step_voltages
    )[1]
    return (conductance * states * voltages - currents) / currents.std()


def create_jax_functions() -> tuple[Any, Any]:
    return jax.jit(compute_jax_residuals), jax.jit(jax.jacfwd(compute_jax_residuals))


def create_casadi_functions(is_compiled: bool) -> tuple[Any, Any]:
    """The step carries the state's sensitivity, which is faster than differentiating the loop."""
    x, ends, p = casadi.SX.sym("x", 4), casadi.SX.sym("v", 2), casadi.SX.sym("p", 3)
    state = take_step(casadi, x[0], ends, casadi.exp(p[0]), casadi.exp(p[1]))
    current = casadi.exp(p[2]) * x[0] * ends[0] / currents.std()

    def differentiate(value: Any) -> Any:
        return casadi.jacobian(value, x[0]) * x[1:] + casadi.jacobian(value, p).T

    def create_loop(inputs: Any, outputs: list[Any]) -> Callable[[Any], Any]:
        step = casadi.Function("step", [inputs, ends, p], outputs, {"cse": True})
        logarithms = casadi.MX.sym("p", 3)
        result = step.mapaccum("loop", len(times))(0, step_voltages.T, logarithms)[1]
        options = {"jit": is_compiled, "compiler": "shell", "jit_options": {"flags": ["-O2"]}}
        function = casadi.Function("fit", [logarithms], [result], options)
        return lambda values: function(values).full().T

    simulate = create_loop(x[0], [state, current])
    jacobian = create_loop(x, [casadi.vertcat(state, differentiate(state)), differentiate(current)])
    return lambda values: simulate(values).ravel() - currents / currents.std(), jacobian


def time_fits(name: str, create_functions: Callable[[], tuple[Any, Any]]) -> None:
    begin = time.perf_counter()
    function, jacobian = create_functions()
    seconds = []
    for _ in range(RUN_COUNT):
        residuals = least_squares(function, start, jacobian, method="lm", ftol=1e-4).fun
        seconds.append(time.perf_counter() - begin)
        begin = time.perf_counter()
    results[f"{name} complete seconds"] = seconds[0]
    results[f"{name} optimizer seconds"] = min(seconds[1:])
    results[f"{name} nrmse"] = float(np.sqrt(np.mean(residuals**2)))


def time_lmfit() -> None:
    initial = lmfit.create_params(**dict(zip(START_VALUES, start, strict=True)))
    begin = time.perf_counter()
    residuals = lmfit.minimize(compute_scipy_residuals, initial, epsfcn=1e-4, ftol=1e-4).residual
    results["lmfit complete seconds"] = time.perf_counter() - begin
    results["lmfit nrmse"] = float(np.sqrt(np.mean(residuals**2)))


results: dict[str, float] = {}
time_lmfit()
time_fits("JAX", create_jax_functions)
time_fits("CasADi", lambda: create_casadi_functions(is_compiled=False))
time_fits("CasADi compiled to C", lambda: create_casadi_functions(is_compiled=True))
print(json.dumps(results))
