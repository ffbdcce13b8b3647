"""Designing the next waveform to measure."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _plotting, structs
from ._data import Data, load_traces
from ._decoding import decode_struct
from ._job import Job
from ._library import create_cleared, emit_warning, lib
from ._progress import Progress
from ._report import Reportable
from ._simulation import create_read_options

if TYPE_CHECKING:
    from ._model import Model


@dataclass(eq=False, repr=False)
class Design(structs.Design, Reportable):
    """A waveform to measure, which dynode.write(path, design.waveform) saves.

    total, spreads: the standard deviation of output 0 before and after the measurement, in total
        and for each open question.
    """

    def to_dataframe(self) -> Any:
        """Returns the waveform as a pandas DataFrame."""
        return self.waveform[0].to_dataframe()

    def plot(self) -> Any:
        """Plots the waveform and the spread of its predicted responses. Returns the Figure."""
        figure, axes = _plotting.create_figure(2)
        waveform, responses = self.waveform[0], self.responses[0]
        axes[0].plot(waveform.time, waveform.input_columns[0])
        _plotting.label_axes(axes[0], "time (s)", waveform.input_labels[0])
        columns = responses.output_columns
        bounds = columns[lib.DN_DESIGN_LOWER_BOUND], columns[lib.DN_DESIGN_UPPER_BOUND]
        axes[1].plot(responses.time, columns[lib.DN_DESIGN_PREDICTION])
        axes[1].fill_between(responses.time, *bounds, alpha=0.25, linewidth=0)
        _plotting.label_axes(axes[1], "time (s)", responses.output_labels[0])
        return figure


def design(
    model: Model,
    min_input: float | str,
    max_input: float | str,
    sample_interval: float | str,
    duration: float | str,
    *,
    target: Data = None,
    progress: Progress = None,
    **options: Any,
) -> Design:
    """Returns the waveform whose measurement would most reduce the model's uncertainty.

    min_input, max_input: the limits of input 0, in its unit.
    sample_interval, duration: in seconds.
    target: data with the drives whose responses matter.
    """
    job = Job(options, progress, "Designing")
    design_options = job.create_options(
        "dn_design_options",
        min_input=min_input,
        max_input=max_input,
        sample_interval=sample_interval,
        duration=duration,
    )
    if target is not None:
        design_options.target = load_traces(job, target, create_read_options(job, model, False))
    designed = create_cleared("dn_design")

    def create_result() -> Design:
        result: Design = decode_struct("dn_design", designed, designed)
        return result._set_report(designed, lib.dn_report_add_design, designed)

    arguments = (model._pointer, design_options, designed)
    result: Design = job.run(lib.dn_design_waveform, *arguments, finish=create_result)
    margin = structs.MACROS["DN_DEFAULT_RANGE_MARGIN"]
    if design_options.max_output > 0 and not all(
        lib.dn_model_is_input_in_range(model._pointer, 0, level, margin)
        for level in (design_options.min_input, design_options.max_input)
    ):
        emit_warning(
            "max_output is unreliable beyond the trained range; set the instrument's limit"
        )
    return result
