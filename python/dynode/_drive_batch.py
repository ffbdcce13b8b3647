"""Batches of drives: their shapes, and their simulation in vector lanes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import convert_to_array, get_pointer
from ._encoding import list_options
from ._job import Job
from ._library import ArgumentError, ffi, lib
from ._trace import Trace, check_time, convert_time

if TYPE_CHECKING:
    from ._arrays import Array
    from ._model import Model

# Fewer drives than this do not fill enough lanes to gain.
_MIN_DRIVE_COUNT = 8


def convert_batch(time: Any, inputs: Any, input_count: int) -> Array | None:
    """Returns `inputs` as [drive, sample, input], or None if it is a single drive."""
    if hasattr(inputs, "keys"):  # a table or a Series
        return None
    array = convert_to_array("inputs", inputs)
    is_column = array.shape[1:] == (1,) and (time is None or np.shape(time) == array.shape[:1])
    if array.ndim < 2 or (array.ndim == 2 and (input_count > 1 or is_column)):
        return None
    if array.ndim > 3 or array.size == 0:
        raise ArgumentError(
            "a batch of inputs must have the shape [drive, sample] or [drive, sample, input]; got "
            f"{array.shape}"
        )
    return array if array.ndim == 3 else array[..., None]


def split_batch(time: Any, batch: Array) -> list[Trace]:
    times: Any = None if time is None else convert_time(time)
    if np.ndim(times) != 2 or len(times) != len(batch):
        times = [times] * len(batch)
    return [Trace(times[i], drive, source=f"drive {i}") for i, drive in enumerate(batch)]


def can_use_lanes(job: Job, model: Model, time: Any, batch: Array) -> bool:
    """Whether dn_simulate_batch does what dn_solve_model would, with the options of `job`."""
    supported_names = {*list_options("dn_drive_batch_options"), "solver"}
    supported_names.update(list_options("dn_instance_parameters"))
    default_solver = "adaptive" if model.info.parameters else "runtime"
    return (
        job.options.keys() <= supported_names
        and job.options.get("solver", default_solver) == "runtime"
        and len(batch) >= _MIN_DRIVE_COUNT
        and batch.shape[1:] == (*np.shape(time), model.info.signals.input_count)
        and bool(np.isfinite(batch).all())
    )


def simulate_in_lanes(job: Job, model: Model, time: Any, batch: Array, instance: Any) -> Array:
    """Returns [drive, sample] or [drive, sample, output]. Requires can_use_lanes."""
    time = convert_time(time)
    check_time("the batch", time)
    options = job.create_options("dn_drive_batch_options")
    options.instance_parameters = instance
    pointers = job.keep((get_pointer(time), get_pointer(batch)))
    drives = ffi.new("dn_drive_batch *", (*batch.shape[:2], *pointers))
    outputs = np.empty((*batch.shape[:2], model.info.signals.output_count))
    job.run(lib.dn_simulate_batch, model._pointer, drives, options, get_pointer(outputs))
    return outputs if outputs.shape[2] > 1 else outputs[..., 0]
