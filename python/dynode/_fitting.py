"""Fitting surrogates and physics models, and ranking them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import _plotting, structs
from ._data import Data, Path, load_traces
from ._decoding import decode_struct
from ._encoding import document_options, is_equation_text
from ._job import Job
from ._library import ArgumentError, create_cleared, create_handle, ffi, lib
from ._model import Model
from ._progress import Progress
from ._record import tabulate_records
from ._report import Reportable


def create_fit_options(job: Job, physics: Path | Model | None) -> tuple[Any, Any, Any]:
    """Returns the options of the fit, of the calibration (NULL for a surrogate) and of reading."""
    fit_options, calibration = job.create_options("dn_fit_options"), ffi.NULL
    resumed = fit_options.resume_model
    if isinstance(physics, Model):
        if physics.equations is None:
            raise ArgumentError("physics is a surrogate; resume_model continues its fit")
        physics = physics.equations
    if physics is not None or (resumed and lib.dn_model_describe(resumed).parameters):
        name = "equation_text" if is_equation_text(physics) else "model_name"
        calibration = job.create_options("dn_calibration_options", **{name: physics})
    condition_policy = "ignore" if calibration else "for-model"
    read_options = job.create_options(
        "dn_read_options", time_optional=True, condition_policy=condition_policy
    )
    return fit_options, calibration, read_options


@document_options("dn_fit_options", "dn_calibration_options")
def fit(
    data: Data, *, physics: Path | Model | None = None, progress: Progress = None, **options: Any
) -> Model:
    """Fits a neural surrogate, or calibrates a physics model.

    The same data, options, seed and thread_count give the same model as `dynode fit`.

    data: a path, a table such as a DataFrame, a Trace, or a list of them. Files and tables take the
        options of dynode.read.
    physics: a built-in model's name, an equation file or its text, or a physics Model. It takes
        `overrides`, a dict of starting values in SI units, `fixed_parameters` and `is_hybrid`.
    progress: False, True, or a function of the fraction done and the lowest validation error that
        may return False to stop with the best model so far. After Ctrl-C that model is the
        `partial_result` of the KeyboardInterrupt.
    """
    device_indices = options.pop("device_indices", None)
    job = Job(options, progress, "Fitting")
    fit_options, calibration, read_options = create_fit_options(job, physics)
    traces = load_traces(job, data, read_options)
    if device_indices is not None:
        job.counts = {"trace_count": traces.count}
        job.set_option("dn_fit_options", fit_options, "device_indices", device_indices)

    handle, report = create_handle("dn_model"), ffi.new("dn_fit_report *")

    def create_model() -> Model:
        model = Model(handle[0], handle)
        model.fit_report = decode_struct("dn_fit_report", report, report)
        return model

    call = (lib.dn_calibrate, traces, calibration) if calibration else (lib.dn_fit, traces)
    model: Model = job.run(*call, fit_options, handle, report, finish=create_model)
    return model


@dataclass(eq=False, repr=False)
class ComparedModel(structs.ComparedModel):
    """One entry of a Comparison. If its fit failed, `model` is None and `error` is the message."""

    model: Model | None = None


@dataclass(eq=False, repr=False)
class Comparison(structs.Comparison, Reportable):
    """Surrogates and physics models, scored on the same test data. `models` has the best first."""

    models: Sequence[ComparedModel]

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each model."""
        return tabulate_records(self.models)

    def plot(self) -> Any:
        """Plots each model's error, and its prediction of the first test trace."""
        figure, axes = _plotting.create_figure(2)
        entries = [entry for entry in self.models if entry.error is None]
        names = [_plotting.escape_text(entry.name) for entry in entries]
        axes[0].barh(names[::-1], [entry.score.nrmse for entry in entries[::-1]])
        axes[0].set_xlabel("test NRMSE")
        measured = self.test_traces[0]
        series = {"measured": measured.output_columns[0]}
        series |= {entry.name: entry.predicted[0].output_columns[0] for entry in entries[:3]}
        x = range(len(measured)) if measured.time is None else measured.time
        _plotting.plot_series(axes[1], x, series, "time (s)", measured.output_labels[0])
        return figure


@document_options("dn_compare_options")
def compare(
    data: Data, *, test: Data = None, progress: Progress = None, **options: Any
) -> Comparison:
    """Fits surrogates and physics models to the same traces, and ranks them on test data.

    data, progress: as for dynode.fit.
    test: the test data; by default a quarter of `data` is excluded from the fits.
    """
    job = Job(options, progress, "Comparing")
    compare_options = job.create_options("dn_compare_options")
    read_options = job.create_options("dn_read_options", time_optional=True)
    traces = load_traces(job, data, read_options)
    if test is not None:
        read_options.expected_signals = ffi.addressof(traces[0], "signals")
        compare_options.test_traces = load_traces(job, test, read_options)
    ranking = create_cleared("dn_comparison")

    def create_result() -> Comparison:
        counts = {"output_count": traces.signals.output_count}
        result: Comparison = decode_struct("dn_comparison", ranking, ranking, counts)
        for entry, source in zip(result.models, ranking.models):
            entry.model = Model(source.model, ranking) if source.model else None
        return result._set_report(job, lib.dn_report_add_comparison, ranking)

    arguments = (traces, compare_options, ranking)
    result: Comparison = job.run(lib.dn_compare_models, *arguments, finish=create_result)
    return result
