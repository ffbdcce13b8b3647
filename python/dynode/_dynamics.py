"""A model's differential equation, in the form that scipy.integrate.solve_ivp takes."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import convert_to_array, convert_to_vector
from ._library import ArgumentError, call_checked, create_handle, ffi, lib

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._arrays import Array


class Dynamics:
    """Owns a dn_dynamics and its buffers, which a lock shares between threads."""

    def __init__(self, model_pointer: Any) -> None:
        self._handle = create_handle("dn_dynamics", model_pointer)
        call_checked(lib.dn_dynamics_create, model_pointer, self._handle)
        info = lib.dn_model_describe(model_pointer)
        self.state_count, self._input_count = info.state_count, info.signals.input_count
        self._output_count = info.signals.output_count
        taps = lib.dn_dynamics_get_taps(self._handle[0])
        self._delays = [index * taps.interval for index in range(taps.count)]
        self._lock = threading.Lock()

    def _evaluate_inputs(self, inputs: Any, time: float) -> list[float]:
        value = inputs(time) if callable(inputs) else inputs
        if isinstance(value, float) and self._input_count == 1:
            return [value]
        return list(convert_to_vector("inputs", value, self._input_count))

    def _call(
        self, function: Callable[..., None], shape: tuple[int, ...], state: ArrayLike, *inputs: Any
    ) -> Array:
        vector = convert_to_array("state", state)
        if vector.size != self.state_count:
            raise ArgumentError(f"state must have {self.state_count} values; got {vector.shape}")
        result = np.empty(shape)
        pointer = ffi.from_buffer("double[]", result)
        with self._lock:
            function(self._handle[0], vector.ravel().tolist(), *inputs, pointer)
        return result

    def _list_delayed_inputs(self, time: float, inputs: Any) -> list[float]:
        return [u for delay in self._delays for u in self._evaluate_inputs(inputs, time - delay)]

    def compute_derivative(self, time: float, state: ArrayLike, inputs: Any) -> Array:
        delayed = self._list_delayed_inputs(time, inputs)
        return self._call(lib.dn_dynamics_compute_derivative, (self.state_count,), state, delayed)

    def compute_jacobian(self, time: float, state: ArrayLike, inputs: Any) -> Array:
        delayed, shape = self._list_delayed_inputs(time, inputs), (self.state_count,) * 2
        return self._call(lib.dn_dynamics_compute_jacobian, shape, state, delayed)

    def compute_outputs(self, time: float, state: ArrayLike, inputs: Any, slopes: Any) -> Any:
        slopes = [0.0] * self._input_count if slopes is None else slopes
        vectors = (self._evaluate_inputs(inputs, time), self._evaluate_inputs(slopes, time))
        outputs = self._call(
            lib.dn_dynamics_compute_outputs, (self._output_count,), state, *vectors
        )
        return outputs if len(outputs) > 1 else float(outputs[0])
