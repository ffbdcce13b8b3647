"""Fitting one model for each of many devices."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from . import _plotting, structs
from ._data import Path
from ._decoding import decode_struct
from ._fitting import create_fit_options
from ._job import Job
from ._library import ArgumentError, CancelledError, borrow_pointer, create_handle, ffi, lib
from ._model import Model
from ._progress import Progress
from ._record import tabulate_records
from ._report import Reportable


@dataclass(eq=False, repr=False)
class Batch(structs.Batch, Reportable):
    """The fits of many devices, and the statistics of each quantity over them.

    devices: each has a `model_path` for dynode.load, and `values` in the order of `quantities`.
    outcomes: the status of each device, and its error message if it failed.
    """

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each device."""
        headings = [str(quantity.label) for quantity in self.quantities]
        return tabulate_records(
            {"device": device.name, "model_path": device.model_path}
            | outcome.to_dict()
            | dict(zip(headings, device.values))
            for device, outcome in zip(self.devices, self.outcomes)
        )

    def plot(self) -> Any:
        """Plots each model's response to a common stimulus. Returns the Figure."""
        figure, (axes,) = _plotting.create_figure(1)
        series = {device.name: device.response for device in self.devices if len(device.response)}
        stimulus = self.stimulus
        labels = (stimulus.input_label, stimulus.output_label)
        _plotting.plot_series(axes, stimulus.input, series, *labels)
        return figure


def fit_each(
    paths: Path | Iterable[Path],
    output_directory: Path,
    *,
    physics: Path | Model | None = None,
    group_depth: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> Batch:
    """Fits and saves a model for each file or HDF5 group. A rerun keeps the finished models.

    paths: files, or directories of files.
    group_depth: of the HDF5 groups that are devices; 0 for whole files; by default detected.
    The other arguments are those of dynode.fit.
    """
    job = Job(options, progress, "Fitting")
    batch_options = job.keep(ffi.new("dn_batch_options *"))
    batch_options.output_directory = job.create_string(output_directory)
    nested_options = create_fit_options(job, physics)
    batch_options.fit, batch_options.calibration, batch_options.read = nested_options
    if group_depth is not None:
        if group_depth not in range(2**16):
            raise ArgumentError(f"group_depth={group_depth!r} must be an integer, at least 0")
        batch_options.group_depth = job.keep(ffi.new("size_t *", operator.index(group_depth)))
    strings, handle = job.create_strings(paths), create_handle("dn_batch", job)
    job.run(lib.dn_batch_create, strings, len(strings), batch_options, handle)
    batch = borrow_pointer(handle[0], handle)
    job.run(lib.dn_batch_fit_devices, batch, 0, 1, job.monitor)
    if pending_count := lib.dn_batch_count_devices(batch, lib.DN_BATCH_PENDING):
        raise CancelledError(f"stopped with {pending_count} devices pending; a rerun fits them")
    job.run(lib.dn_batch_summarize, batch, job.monitor)
    job.run(lib.dn_batch_write_tables, batch)
    counts = {"value_count": batch.quantity_count, "sample_count": batch.stimulus.sample_count}
    result: Batch = decode_struct("dn_batch", batch, handle, counts)
    return result._set_report(handle, lib.dn_report_add_batch_fit, batch)
