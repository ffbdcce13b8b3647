"""Stepping model instances one sample at a time."""

from __future__ import annotations

from math import inf, isfinite
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import convert_to_array, view_array
from ._job import Job
from ._library import ArgumentError, create_handle, ffi, lib
from ._simulation import IDENTITY_INSTANCE

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._arrays import Array
    from ._model import Model


def _assign_finite(name: str, target: Array, values: Any) -> None:
    array = convert_to_array(name, values)
    if not np.isfinite(array).all():
        raise ArgumentError(f"{name} must be finite; got {values!r}")
    try:
        target[...] = array
    except ValueError:
        raise ArgumentError(
            f"{name} must have the shape {target.shape}; got {array.shape}"
        ) from None


class Stepper:
    """Instances of a model that keep their state between samples. Use it from one thread.

    Inputs and outputs are in SI units and have the shape [instance, signal]. The first axis is
    absent without `instance_count`, and the second for a single signal, so that one two-terminal
    device takes and returns a float. Arguments are broadcast over the instances.

    inputs, state: at the first sample; the state defaults to the model's.
    time_scale, gain, offset: for each instance. A time_scale of 2 is twice as slow, gain multiplies
        the outputs, and offset is added to input 0.
    input_interpolation: "linear" or "hold" between samples; by default as in training.
    single_precision: compute in float, as firmware would.
    """

    def __init__(
        self,
        model: Model,
        inputs: ArrayLike = 0.0,
        state: ArrayLike | None = None,
        *,
        instance_count: int | None = None,
        **options: Any,
    ) -> None:
        count = 1 if instance_count is None else instance_count
        if not isinstance(count, (int, np.integer)) or not 0 < count < 2**31:
            raise ArgumentError(f"instance_count={count!r} must be a positive integer")
        count = int(count)
        job = Job(options)
        runner_options = job.create_options("dn_runner_options")
        parameters = job.keep(ffi.new("dn_instance_parameters[]", count))
        runner_options.instance_count, runner_options.instance_parameters = count, parameters
        for name, default in IDENTITY_INSTANCE.items():
            offset = ffi.offsetof("dn_instance_parameters", name)
            stride = ffi.sizeof("dn_instance_parameters")
            values: Array = np.ndarray(count, np.float64, ffi.buffer(parameters), offset, (stride,))
            _assign_finite(name, values, job.take_option(name, default))
        self._handle = create_handle("dn_runner", model, job)
        job.run(lib.dn_runner_create, model._pointer, runner_options, self._handle)
        self._runner, self._step = self._handle[0], lib.dn_runner_step

        def create_buffer(row_count: int, has_row_axis: bool) -> tuple[Any, Array]:
            buffer = ffi.new("double[]", row_count * count)
            shape = (row_count,) * has_row_axis + (count,) * (instance_count is not None)
            return buffer, view_array(buffer, shape, buffer).T

        signals = model.info.signals
        input_count, output_count = signals.input_count, signals.output_count
        self._input_buffer, self._inputs = create_buffer(input_count, input_count != 1)
        self._output_buffer, self._outputs = create_buffer(output_count, output_count != 1)
        self._state_buffer, self._state = create_buffer(model.info.state_count, True)
        self._is_scalar = self._inputs.ndim == self._outputs.ndim == 0
        self.reset(inputs, state)

    def reset(self, inputs: ArrayLike = 0.0, state: ArrayLike | None = None) -> Any:
        """Restarts from `state`, or from the model's default state, and returns the outputs."""
        _assign_finite("inputs", self._inputs, inputs)
        if state is not None:
            _assign_finite("state", self._state, state)
        state_buffer = ffi.NULL if state is None else self._state_buffer
        lib.dn_runner_start(self._runner, state_buffer, self._input_buffer, self._output_buffer)
        return self.outputs

    def step(self, inputs: Any, dt: float) -> Any:
        """Advances `dt` seconds to the sample with `inputs`, and returns its outputs.

        dt=0 is a discontinuity of the inputs.
        """
        if not (isinstance(dt, (float, int, np.floating)) and 0 <= dt < inf):
            raise ArgumentError(f"dt must be a finite number of seconds, at least 0; got {dt!r}")
        if self._is_scalar and isinstance(inputs, (float, int)) and isfinite(inputs):
            self._input_buffer[0] = inputs
            self._step(self._runner, self._input_buffer, dt, self._output_buffer)
            return self._output_buffer[0]
        _assign_finite("inputs", self._inputs, inputs)
        self._step(self._runner, self._input_buffer, dt, self._output_buffer)
        return self.outputs

    @property
    def outputs(self) -> Any:
        """The outputs at the latest sample."""
        return self._outputs.copy() if self._outputs.ndim else self._output_buffer[0]

    @property
    def state(self) -> Array:
        """[state] or [instance, state], in the model's scaled units. It may be assigned."""
        lib.dn_runner_get_state(self._runner, self._state_buffer)
        return self._state.copy()

    @state.setter
    def state(self, state: ArrayLike) -> None:
        _assign_finite("state", self._state, state)
        lib.dn_runner_set_state(self._runner, self._state_buffer)
