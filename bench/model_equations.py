"""The equations of the model file sys.argv[1], and the trace sys.argv[2], for JAX and CasADi.

The model has one input, one output and the exponential stepper. Signals are in its scaled units.
"""

import sys
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np

MODEL = h5py.File(sys.argv[1])["model0"]
EQUATIONS, WEIGHTS = MODEL["equations"], MODEL["weights"][:].tolist()
FIELDS = ("code", "out", "width", "a", "b", "c", "inner", "offset", "value")
OPS = list(zip(*(EQUATIONS[field][:].tolist() for field in FIELDS), strict=True))
NAMES = EQUATIONS.attrs["names"].split()
INITIAL_STATE = MODEL["states/initial"][:]
INPUT, OUTPUT = dict(MODEL["input0"].attrs), dict(MODEL["output0"].attrs)
TIME, INPUTS, EXPECTED = np.loadtxt(sys.argv[2], delimiter=",", skiprows=1).T
TIME = TIME / MODEL["timing"].attrs["time_unit"]
INPUTS = (INPUTS - INPUT["offset"]) / INPUT["scale"]
HOLDS_INPUTS = MODEL["timing"].attrs["between"] == "hold"
# For each interval: the input at its start, the change over it, its length, and the next sample.
ROWS = np.c_[INPUTS[:-1], np.diff(INPUTS) * (not HOLDS_INPUTS), np.diff(TIME), INPUTS[1:]]


def get_slots(name: str) -> slice:
    first = int(EQUATIONS.attrs[f"{name}_slot"])
    return slice(first, first + int(EQUATIONS.attrs[f"{name}_width"]))


STATE, INPUT_SLOTS, SLOPE, RESULT, STEADY_STATE, LOG_RATE = map(
    get_slots, ("state", "drive", "slope", "output", "target", "log_speed")
)


def evaluate_equations(xp: Any, w: Any, x: list[Any], u: Any, slope: Any = 0.0) -> list[Any]:
    """Returns every slot for the weights `w`. `xp` is jax.numpy or casadi."""
    select = xp.if_else if xp.__name__ == "casadi" else xp.where
    formulas: dict[str, Callable[..., Any]] = {
        "copy": lambda a, *_: a,
        "detach": lambda a, *_: a,
        "add": lambda a, b, _: a + b,
        "sub": lambda a, b, _: a - b,
        "mul": lambda a, b, _: a * b,
        "div": lambda a, b, _: a / b,
        "min": lambda a, b, _: xp.fmin(a, b),
        "max": lambda a, b, _: xp.fmax(a, b),
        "clamp": lambda a, b, c: xp.fmin(xp.fmax(a, b), c),
        "select": lambda a, b, c: select(a > 0, b, c),
        "softplus": lambda a, *_: xp.fmax(a, 0) + xp.log1p(xp.exp(-xp.fabs(a))),
        "tanh_back": lambda a, b, _: a * (1 - b * b),
    }
    m: list[Any] = [0.0] * (int(EQUATIONS.attrs["slot_count"]) + max(op[2] for op in OPS))
    m[STATE], m[INPUT_SLOTS], m[SLOPE] = x, [u], [slope]
    for code, out, width, a, b, c, inner, offset, value in OPS:
        name = NAMES[code]
        for i in range(width if name != "input" else 0):
            if name in formulas:
                result = formulas[name](m[a + i], m[b + i], m[c + i])
            elif name in ("constant", "param"):
                result = value if name == "constant" else w[offset + i]
            elif name in ("scale", "axpy"):
                result = (
                    value * m[b] * m[a + i]
                    if name == "scale"
                    else m[a + i] + value * m[c] * m[b + i]
                )
            elif name == "sum":
                result = sum(m[a : a + inner])
            elif inner:
                weights = (
                    w[offset + i * inner :] if name == "linear_back" else w[offset + i :: width]
                )
                result = sum(weights[k] * m[a + k] for k in range(inner))
                result += weights[inner] if name.startswith("dense") else 0
                result = xp.tanh(result) if name == "dense_tanh" else result
            else:
                result = getattr(xp, name)(m[a + i])
            m[out + i] = result
    return m


def relax_states(xp: Any, x: list[Any], m: list[Any], h: Any) -> list[Any]:
    terms = zip(x, m[STEADY_STATE], m[LOG_RATE], strict=True)
    return [s + (state - s) * xp.exp(-h * xp.exp(log_rate)) for state, s, log_rate in terms]


def take_substep(xp: Any, w: Any, x: list[Any], u: Any, change: Any, h: Any) -> list[Any]:
    """The exponential trapezoidal rule, as two half steps around a prediction."""
    first = evaluate_equations(xp, w, x, u)
    last = evaluate_equations(xp, w, relax_states(xp, x, first, h), u + change)
    return relax_states(xp, relax_states(xp, x, first, h / 2), last, h / 2)


def compute_output(xp: Any, w: Any, x: list[Any], row: Any, dt: Any) -> Any:
    """The output at the end of `row`, an interval of length `dt`."""
    return evaluate_equations(xp, w, x, row[3], (row[3] - row[0]) / dt)[RESULT][0]
