"""The associative memory of bistable domes and memristors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _plotting, structs
from ._arrays import convert_to_array, get_pointer
from ._data import is_path
from ._decoding import decode_struct
from ._encoding import document_options, encode_number, encode_text
from ._job import Job
from ._library import ArgumentError, call_checked, create_cleared, create_handle, lib
from ._progress import Progress
from ._record import tabulate_records
from ._report import Reportable


@dataclass(eq=False, repr=False)
class HopfieldResult(structs.HopfieldResult, Reportable):
    """The stored patterns, the interaction matrix, the recall rates and the energy landscape."""

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each pair of units."""
        return tabulate_records(self.pairs)

    def plot(self) -> Any:
        """Plots the interaction matrix and the energy landscape. Returns the Figure."""
        figure, axes = _plotting.create_figure(2)
        figure.colorbar(axes[0].imshow(self.interactions), label="interaction")
        x, y, energy = np.reshape([(p.x, p.y, p.energy) for p in self.points], (-1, 3)).T
        figure.colorbar(axes[1].scatter(x, y, c=energy), label="energy")
        return figure


def _get_path(job: Job, name: str, values: Any) -> bytes:
    """Writes an array as the text that the library parses, with a row for each sample."""
    if is_path(values):
        return encode_text(values)
    array = convert_to_array(name, values)
    if array.ndim != 2:
        raise ArgumentError(f"{name} must have the shape [sample, unit]; got {array.shape}")
    path = job.create_temporary_path(f"{name}.txt")
    np.savetxt(path, array, "%.17g")
    return encode_text(path)


@document_options("dn_hopfield_options")
def run_hopfield(
    patterns: Any = None,
    *,
    forces: Any = None,
    counts: Any = None,
    shape: tuple[int, int] | None = None,
    force: float = structs.MACROS["DN_DOME_DEFAULT_FORCE"],
    progress: Progress = None,
    **options: Any,
) -> HopfieldResult:
    """Stores patterns in a sheet of domes and memristors, and measures their recall.

    patterns: a file, or [pattern, unit] with -1 for an inverted unit and 1 for the others; by
        default the paper's three patterns of 2 x 2 units.
    forces: instead of patterns, a file or [sample, unit] in newtons.
    counts: measured counts, as a file or [pair], instead of simulated memristors.
    shape: the rows and columns of the sheet; by default inferred from the unit count.
    force: on the inverted units of a pattern, in newtons.
    dome, circuit: dicts of the fields of structs.Dome and structs.WriteCircuit.
    """
    if patterns is not None and forces is not None:
        raise ArgumentError("patterns and forces are mutually exclusive")
    job = Job(options, progress, "Simulating")
    run_options = job.create_options("dn_hopfield_options", lib.dn_hopfield_get_default_options())
    array, force = create_cleared("dn_dome_array"), encode_number("force", force)
    if shape is not None:
        call_checked(lib.dn_dome_array_parse_shape, array, encode_text(shape).replace(b",", b"x"))
    if patterns is not None:
        path = _get_path(job, "patterns", patterns)
        call_checked(lib.dn_dome_array_read_patterns, array, path, force)
    if forces is not None:
        call_checked(lib.dn_dome_array_read_forces, array, _get_path(job, "forces", forces))
    if is_path(counts):
        call_checked(lib.dn_dome_array_read_counts, array, encode_text(counts))
    elif counts is not None:
        values = get_pointer(convert_to_array("counts", counts).ravel())
        call_checked(lib.dn_dome_array_set_counts, array, values, len(values))
    if not array.sample_count and (counts is None or array.row_count * array.column_count == 4):
        call_checked(lib.dn_dome_array_set_default_patterns, array, force)
    handle = create_handle("dn_hopfield_result")
    job.run(lib.dn_hopfield_run, array, run_options, handle)
    result: HopfieldResult = decode_struct("dn_hopfield_result", handle[0], handle)
    return result._set_report(handle, lib.dn_report_add_hopfield, handle[0])
