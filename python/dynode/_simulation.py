"""Simulating a model under arrays, traces or generated waveforms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ._data import Data, decode_traces, encode_traces, load_traces
from ._drive_batch import can_use_lanes, convert_batch, simulate_in_lanes, split_batch
from ._encoding import encode_number, encode_text, list_elements
from ._job import Job
from ._library import (
    ArgumentError,
    call_checked,
    create_cleared,
    create_handle,
    emit_warning,
    ffi,
    format_quantity,
    lib,
)
from ._progress import Progress
from ._trace import Trace
from .structs import MACROS

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._arrays import Array
    from ._model import Model

IDENTITY_INSTANCE = {"time_scale": 1.0, "gain": 1.0, "offset": 0.0}


@dataclass(eq=False, repr=False, init=False)
class Simulation(Trace):
    """A trace whose outputs a model computed.

    flags: [sample], what lies outside the trained range: 1 an input, 2 its slew rate, 4 a state.
    states: [sample, state] in the model's scaled units, if requested.
    lower_bound, upper_bound: [sample], the 95 % prediction interval of output 0, if requested.
    """

    flags: NDArray[np.uint8]
    states: Array | None = None
    state_names: Sequence[str] = ()
    lower_bound: Array | None = None
    upper_bound: Array | None = None

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each sample, and units in its column names."""
        frame = super().to_dataframe()
        for index, name in enumerate(self.state_names if self.states is not None else ()):
            frame[name] = np.asarray(self.states)[:, index]
        if self.lower_bound is not None:
            label = self.output_labels[0]
            frame[str(type(label)(f"{label.name} low", label.unit))] = self.lower_bound
            frame[str(type(label)(f"{label.name} high", label.unit))] = self.upper_bound
        return frame.assign(outside=self.flags)


def decode_simulations(model: Model, predicted: Any, uncertainty: Any) -> list[Simulation]:
    """Any columns of `predicted` before the model's outputs are states."""
    simulations = decode_traces(predicted, predicted, Simulation)
    state_count = predicted.signals.output_count - model.info.signals.output_count
    for simulation, extra in zip(simulations, decode_traces(uncertainty, uncertainty)):
        columns = extra.output_columns
        simulation.flags = columns[lib.DN_UNCERTAINTY_FLAGS].astype(np.uint8)
        if len(columns) > lib.DN_UNCERTAINTY_UPPER_BOUND:
            simulation.lower_bound = columns[lib.DN_UNCERTAINTY_LOWER_BOUND]
            simulation.upper_bound = columns[lib.DN_UNCERTAINTY_UPPER_BOUND]
        if state_count:
            simulation.states = np.transpose(simulation.output_columns[:state_count])
            simulation.state_names = [item.name for item in simulation.output_labels[:state_count]]
            del simulation.output_columns[:state_count], simulation.output_labels[:state_count]
    return simulations


def warn_about_range(summary: Any) -> None:
    if summary.flagged_count:
        emit_warning(
            f"{summary.flagged_count} of {summary.sample_count} samples lie outside the trained "
            f"range: {summary.input_flag_count} by their input, {summary.slew_rate_flag_count} by "
            f"its rate and {summary.state_flag_count} by the state"
        )


def _warn_about_input_range(model: Model, drives: Sequence[Any], offset: float) -> None:
    """Checks only the extremes, which costs far less than a flag for each sample.

    drives: for each drive or batch, an array for each input.
    """
    margin = MACROS["DN_DEFAULT_RANGE_MARGIN"]
    for index, (label, trained) in enumerate(zip(model.info.signals.inputs, model.info.inputs)):
        for reduce in (np.fmin.reduce, np.fmax.reduce) if np.isfinite(trained.maximum) else ():
            value = reduce([reduce(columns[index], axis=None) for columns in drives])
            value += offset if index == 0 else 0
            if not lib.dn_model_is_input_in_range(model._pointer, index, value, margin):
                value, minimum, maximum = (
                    format_quantity(number, label.unit)
                    for number in (value, trained.minimum, trained.maximum)
                )
                emit_warning(
                    f"'{label.name}' reaches {value}, outside the trained range of {minimum} to "
                    f"{maximum}"
                )


def _sample_waves(job: Job, waves: Any, signals: Any) -> tuple[Any, Any]:
    """Returns the dn_traces of `waves`, and the array of their dn_waveform pointers."""
    descriptions = list_elements(waves)
    if len(descriptions) != signals.input_count:
        raise ArgumentError(
            f"wave has {len(descriptions)} descriptions, but input_count={signals.input_count}"
        )
    duration, dt = (encode_number(name, job.take_option(name, 0)) for name in ("duration", "dt"))
    seed = job.take_seed()
    waveforms = job.keep(ffi.new("dn_waveform *[]", len(descriptions)))
    for index, description in enumerate(descriptions):
        handle = job.keep(create_handle("dn_waveform"))
        input_seed = (seed + (index << 32)) % 2**64
        call_checked(lib.dn_waveform_create, encode_text(description), duration, input_seed, handle)
        waveforms[index] = handle[0]
    stimulus = job.keep(create_cleared("dn_traces"))
    stimulus.signals = signals
    stimulus.signals.output_count = 0
    job.run(lib.dn_sample_waveforms, waveforms, dt, stimulus)
    return stimulus, waveforms


def sample_wave(
    wave: str, *, dt: float | str = 0, duration: float | str = 0, seed: int = 0
) -> Trace:
    """Returns a voltage trace of a waveform such as "sine:1V,5Hz + pulses:2V,width=180ms".

    dt, duration: in seconds; the waveform selects them by default.
    seed: determines random levels.
    """
    job = Job({"dt": dt, "duration": duration, "seed": seed})
    signals = ffi.new("dn_signals *", {"input_count": 1, "inputs": [(b"voltage", b"V")]})
    stimulus, _ = _sample_waves(job, wave, signals[0])
    trace: Trace = decode_traces(stimulus, stimulus)[0]
    return trace


def create_instance_parameters(job: Job) -> Any:
    return job.create_options("dn_instance_parameters", **IDENTITY_INSTANCE)


def create_read_options(job: Job, model: Model, with_outputs: bool) -> Any:
    """Returns the options that select the columns for `model`."""
    read_options = job.create_options(
        "dn_read_options",
        time_optional=model.info.state_count == 0 or model.info.is_speed_assumed,
        output_optional=not with_outputs,
    )
    read_options.expected_signals = ffi.addressof(lib.dn_model_describe(model._pointer), "signals")
    job.keep(model)
    return read_options


def simulate(
    model: Model,
    time: Data = None,
    inputs: Any = None,
    *,
    wave: str | Sequence[str] | None = None,
    states: bool = False,
    interval: bool = False,
    flags: bool = False,
    noise: float | str = 0,
    read_noise: bool = False,
    progress: Progress = None,
    **options: Any,
) -> Any:
    """Simulates the model under one drive or a batch of drives, in SI units.

    The drive is one of:
        time, inputs: seconds [sample], and [sample] or [sample, input]. A batch has the leading
            axis [drive], which `time` may have too.
        data: a path, table or Trace, or a list of them, with the options of dynode.read.
        wave=: a waveform description for each input, with the options dt, duration and seed.

    Returns the outputs: [sample] or [sample, output], with the axis [drive] for a batch, and in a
    list for data with several traces. With `wave`, `states`, `interval` or `flags` it returns a
    Simulation instead, or a list of them.

    states: include the states.
    interval: include a nominal 95 % prediction interval of output 0.
    flags: flag each sample that lies outside the trained range; any Simulation has these.
    noise: add Gaussian noise of this fraction of each output's standard deviation, from `seed`.
    read_noise: multiply output 0 by the noise that fit(is_stochastic=True) learned, from `seed`.
    """
    info = model.info
    job = Job(options, progress, "Simulating", counts={"state_count": info.state_count})
    solve = job.create_options("dn_solve_options")
    solve.simulation.instance_parameters = instance = create_instance_parameters(job)
    solve.include_states = bool(states)
    noise, seed, is_batch = encode_number("noise", noise), job.take_seed(), False
    returns_simulations = wave is not None or states or interval or flags
    if noise < 0:
        raise ArgumentError(f"noise={noise} is negative")
    if (wave is None) == (time is None and inputs is None):
        raise ArgumentError("simulate takes either time and inputs, or data, or wave=")
    if wave is not None:
        signals = lib.dn_model_describe(model._pointer).signals
        stimulus, solve.waveforms = _sample_waves(job, wave, signals)
    elif inputs is None:
        with_outputs = solve.simulation.warmup_sample_count > 0
        stimulus = load_traces(job, time, create_read_options(job, model, with_outputs))
    elif (batch := convert_batch(time, inputs, info.signals.input_count)) is None:
        inputs = np.broadcast_to(inputs, np.shape(time)) if np.isscalar(inputs) else inputs
        stimulus = encode_traces(job, [Trace(time, inputs)], info.signals.inputs, [])
    elif not (returns_simulations or noise or read_noise) and can_use_lanes(
        job, model, time, batch
    ):
        outputs = simulate_in_lanes(job, model, time, batch, instance)
        _warn_about_input_range(model, [np.moveaxis(batch, 2, 0)], instance.offset)
        return outputs
    else:
        stimulus = encode_traces(job, split_batch(time, batch), info.signals.inputs, [])
        is_batch = True

    predicted, uncertainty = create_cleared("dn_traces"), create_cleared("dn_traces")
    summary = ffi.new("dn_range_summary *")
    if returns_simulations:
        arguments = (bool(interval), predicted, uncertainty, summary)
        job.run(lib.dn_solve_with_uncertainty, model._pointer, stimulus, solve, *arguments)
    else:
        job.run(lib.dn_solve_model, model._pointer, stimulus, solve, predicted)
    if read_noise:
        lib.dn_add_read_noise(model._pointer, seed, predicted)
    if noise:
        lib.dn_traces_add_noise(predicted, info.signals.output_count, noise, seed)
    if returns_simulations:
        warn_about_range(summary)
        results: list[Any] = decode_simulations(model, predicted, uncertainty)
        return results if is_batch or len(results) > 1 else results[0]
    traces = decode_traces(predicted, predicted)
    _warn_about_input_range(model, [trace.input_columns for trace in traces], instance.offset)
    results = [trace.outputs for trace in traces]
    return np.stack(results) if is_batch else results if len(results) > 1 else results[0]
