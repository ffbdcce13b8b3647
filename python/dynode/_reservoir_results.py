"""The results of reservoir evaluations and sweeps, and trained reservoirs."""

from __future__ import annotations

import pathlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _plotting, structs
from ._data import Data, Path
from ._decoding import decode_struct
from ._encoding import document_options, encode_text
from ._export import ExportResult, run_export
from ._job import Job
from ._library import borrow_pointer, create_handle, emit_warning, lib
from ._progress import Progress
from ._record import create_dataframe, flatten_scalars, tabulate_records
from ._report import Reportable

_MAX_PLOTTED_ROWS = 200


class TrainedReservoir:
    """A reservoir with its readout, from ReservoirResult.trained or dynode.load_reservoir."""

    def __init__(self, pointer: Any, owner: Any) -> None:
        self._pointer = borrow_pointer(pointer, owner)

    def __reduce__(self) -> tuple[Any, ...]:
        job = Job()
        return _load_bytes, (pathlib.Path(job.resolve_text("reservoir", self)).read_bytes(),)

    def save(self, path: Path) -> None:
        """Writes the models, the configuration and the readout to an HDF5 file, atomically."""
        Job().run(lib.dn_trained_reservoir_save, self._pointer, encode_text(path))

    def export(
        self, path: Path, *, name: str | None = None, precision: str = "auto", check: bool = False
    ) -> ExportResult:
        """Writes the encoder, the devices and the readout as one C header.

        name: the prefix of its identifiers; by default from the file's name.
        precision: "float" or "double".
        check: run the header, and raise VerificationError unless it agrees with the library.
        """
        job = Job({"name": name, "precision": precision})
        arguments = (self._pointer, job.create_options("dn_export_options"), encode_text(path))
        verify = lib.dn_trained_reservoir_verify_export if check else None
        return run_export(job, lib.dn_trained_reservoir_export, verify, arguments)

    @document_options("dn_reservoir_apply_options")
    def apply(self, data: Data, *, progress: Progress = None, **options: Any) -> ReservoirResult:
        """Predicts for a path, table or Trace, or classifies a directory of recordings."""
        job = Job(options, progress, "Simulating")
        apply_options = job.create_options("dn_reservoir_apply_options")
        path = encode_text(job.resolve_text("data_path", data))
        handle = create_handle("dn_reservoir_result", self)
        job.run(lib.dn_trained_reservoir_apply, self._pointer, path, apply_options, handle)
        array_count = lib.dn_trained_reservoir_get_config(self._pointer).array_count
        return decode_reservoir_result(handle, array_count)


def load_reservoir(path: Path) -> TrainedReservoir:
    """Loads a trained reservoir."""
    handle = create_handle("dn_trained_reservoir")
    Job().run(lib.dn_trained_reservoir_load, encode_text(path), handle)
    return TrainedReservoir(handle[0], handle)


def _load_bytes(content: bytes) -> TrainedReservoir:
    job = Job()
    path = pathlib.Path(job.create_temporary_path("reservoir.h5"))
    path.write_bytes(content)
    return load_reservoir(path)


@dataclass(eq=False, repr=False)
class ReservoirResult(structs.ReservoirResult, Reportable):
    """The scores over seeds, and the rows of the first seed.

    training, test, control, esn: `mean` and `standard_deviation` by metric, such as "nmse".
    predicted, expected: [row, output]. `roles` is 1 for a training row and 2 for a test row.
    states: [row, feature], if keep_states was set.
    trained: the reservoir and readout of the first seed.
    """

    trained: TrainedReservoir | None = None

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each step or recording."""
        role_names = np.array(list(structs.CHOICES["dn_row_role"]))
        columns: dict[str, Any] = {"recording": self.row_names} if self.row_names else {}
        columns["role"] = role_names[self.roles]
        for index, name in enumerate(self.output_names):
            columns[f"{name} expected"] = self.expected[:, index]
            columns[f"{name} predicted"] = self.predicted[:, index]
            if self.forecast.size:
                columns[f"{name} forecast"] = self.forecast[:, index]
        return create_dataframe(columns)

    def plot(self) -> Any:
        """Plots the confusion matrix, or the last rows or forecast. Returns the Figure."""
        figure, (axes,) = _plotting.create_figure(1)
        if self.confusion.size:
            figure.colorbar(axes.imshow(self.confusion), label="recordings")
            axes.set(xlabel="predicted class", ylabel="true class")
        else:
            predicted = self.forecast if self.forecast.size else self.predicted
            rows = np.flatnonzero(np.isfinite(predicted[:, 0]))[-_MAX_PLOTTED_ROWS:]
            series = {"expected": self.expected[rows, 0], "predicted": predicted[rows, 0]}
            _plotting.plot_series(axes, rows, series, "row", self.output_names[0])
        return figure


def decode_reservoir_result(handle: Any, array_count: int) -> ReservoirResult:
    source = handle[0]
    counts = dict.fromkeys(("true_class_count", "predicted_class_count"), source.output_count)
    counts |= dict.fromkeys(("drive_range_count", "step_energy_count"), array_count)
    trained = TrainedReservoir(source.trained, handle) if source.trained else None
    result: ReservoirResult = decode_struct(
        "dn_reservoir_result", source, handle, counts, trained=trained
    )
    if result.caveat_text:
        emit_warning(result.caveat_text)
    return result._set_report(handle, lib.dn_report_add_reservoir, source)


@dataclass(eq=False, repr=False)
class SweepResult(structs.SweepResult, Reportable):
    """The scores on a grid. points[best_index] is selected on test data, so it is optimistic.

    axis_names: the hyperparameter of each coordinate of a point.
    """

    axis_names: list[str] = field(default_factory=list)

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each point."""
        return tabulate_records(
            dict(zip(self.axis_names, point.coordinates)) | flatten_scalars(point)
            for point in self.points
        ).dropna(axis="columns", how="all")

    def plot(self) -> Any:
        """Plots the test score of every point against each axis. Returns the Figure."""
        figure, axes = _plotting.create_figure(len(self.axis_names))
        scores = [point.test.mean[self.primary_metric.replace("-", "_")] for point in self.points]
        for index, name in enumerate(self.axis_names):
            axes[index].plot([point.coordinates[index] for point in self.points], scores, "o")
            _plotting.label_axes(axes[index], name, f"test {self.primary_metric}")
        return figure
