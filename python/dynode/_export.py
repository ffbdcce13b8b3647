"""Exporting a model to firmware and circuit simulators."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import structs
from ._data import Data, Path, load_traces
from ._decoding import decode_struct
from ._encoding import encode_text
from ._job import Job
from ._library import ArgumentError, VerificationError, ffi, lib
from ._record import tabulate_records
from ._report import Reportable
from ._simulation import create_read_options

if TYPE_CHECKING:
    from ._model import Model


@dataclass(eq=False, repr=False)
class ExportVerification(structs.ExportVerification, Reportable):
    """The operating points of an exported model, and its runs in external tools.

    status: "passed", or the most severe status of `runs`.
    """

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each run."""
        return tabulate_records(self.runs)


@dataclass(eq=False, repr=False)
class ExportResult(structs.ExportResult):
    """The name, pins and memory sizes of an exported model, and its verification if requested."""

    verification: ExportVerification | None = None


def run_export(job: Job, write: Any, verify: Any, arguments: tuple[Any, ...]) -> ExportResult:
    """Calls `write`, and `verify` unless it is None, with a source, its options and a path."""
    exported = ffi.new("dn_export_result *")
    job.run(write, *arguments, exported)
    result: ExportResult = decode_struct("dn_export_result", exported, exported)
    if verify is None:
        return result
    runs = ffi.new("dn_export_verification *")
    job.run(verify, *arguments, runs)
    result.verification = verification = decode_struct("dn_export_verification", runs, runs)
    if verify == lib.dn_verify_export:
        verification._set_report(job, lib.dn_report_add_export, arguments[0], runs)
    if verification.status == "passed":
        return result
    outcomes = (f"{run.tool}: {run.status} {run.detail}".strip() for run in verification.runs)
    error = VerificationError(f"the export was not verified: {'; '.join(outcomes)}")
    error.result = result
    raise error


def export(
    model: Model, path: Path, to: str, *, check: bool = False, stimulus: Data = None, **options: Any
) -> ExportResult:
    """Exports the model to the file `path`.

    to: "c", "spice", "osdi", "verilog-a" or "fmu".
    check: run the file in its tool, and raise VerificationError unless it agrees with the library.
    stimulus: data that drives the check and the testbench; by default sines over the trained range.
    """
    if "target" in options:
        raise ArgumentError("the argument `to` selects the target")
    job = Job(options | {"target": to})
    export_options = job.create_options("dn_export_options")
    job.keep(model)
    if stimulus is not None:
        read_options = create_read_options(job, model, with_outputs=False)
        export_options.stimulus = load_traces(job, stimulus, read_options)
    functions = (lib.dn_export, lib.dn_verify_export if check else None)
    return run_export(job, *functions, (model._pointer, export_options, encode_text(path)))
