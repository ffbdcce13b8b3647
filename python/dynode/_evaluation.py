"""Scoring a model against measurements."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import _plotting, structs
from ._data import Data, decode_traces, load_traces
from ._decoding import decode_struct
from ._job import Job
from ._library import create_cleared, emit_warning, ffi, lib
from ._record import flatten_scalars, tabulate_records
from ._report import Reportable
from ._simulation import (
    Simulation,
    create_instance_parameters,
    create_read_options,
    decode_simulations,
    warn_about_range,
)
from ._trace import Trace

if TYPE_CHECKING:
    from ._model import Model


@dataclass(eq=False, repr=False)
class Evaluation(structs.Evaluation, Reportable):
    """The scores of a free run, with the measured and predicted traces.

    nrmse: the RMS error over the standard deviation of the measured output.
    outputs: the rmse, in the output's unit, and the nrmse of each output.
    baselines: the NRMSEs of a memoryless fit and of the noise.
    """

    measured: list[Trace] = field(default_factory=list)
    predicted: list[Simulation] = field(default_factory=list)

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each output."""
        return tabulate_records(
            {"output": str(label)} | flatten_scalars(self) | score.to_dict()
            for label, score in zip(self.predicted[0].output_labels, self.outputs)
        )

    def plot(self) -> Any:
        """Plots the prediction over the measurement. Returns the matplotlib Figure."""
        return _plotting.plot_traces(self.measured, self.predicted)


def evaluate(model: Model, data: Data, **options: Any) -> Evaluation:
    """Scores the model's free run against measured traces.

    data: a path, table or Trace, or a list of them, with the options of dynode.read.
    """
    counts = {"state_count": model.info.state_count}
    job = Job(options, counts=counts | {"output_count": model.info.signals.output_count})
    evaluate_options = job.create_options("dn_evaluate_options")
    evaluate_options.solve.simulation.instance_parameters = create_instance_parameters(job)
    measured = load_traces(job, data, create_read_options(job, model, with_outputs=True))
    predicted, uncertainty = (job.keep(create_cleared("dn_traces")) for _ in range(2))
    evaluate_options.uncertainty = uncertainty
    scores = ffi.new("dn_evaluation *")
    job.run(lib.dn_evaluate, model._pointer, measured, evaluate_options, scores, predicted)
    warn_about_range(scores.range)
    if scores.is_warmup_short:
        emit_warning(
            f"warmup_sample_count={scores.warmup_sample_count} may not determine the state; the "
            f"model's own is {model.info.warmup_sample_count}"
        )
    result: Evaluation = decode_struct(
        "dn_evaluation",
        scores,
        scores,
        job.counts,
        measured=decode_traces(measured, job),
        predicted=decode_simulations(model, predicted, uncertainty),
    )
    plot_data = ffi.new("dn_trace_plot_data *", (model._pointer, measured, predicted, uncertainty))
    plot_data.warmup_sample_count = scores.warmup_sample_count
    return result._set_report(job, lib.dn_report_add_evaluation, plot_data, scores)
