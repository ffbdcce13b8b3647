"""Figures of merit of each switching cycle."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _plotting, structs
from ._data import Data, load_traces
from ._decoding import decode_struct
from ._encoding import Encoder, document_options
from ._job import Job
from ._library import call_checked, create_cleared, ffi, lib
from ._record import create_dataframe
from ._report import Reportable
from ._simulation import create_read_options

if TYPE_CHECKING:
    from ._arrays import Array
    from ._model import Model

_MAX_PLOTTED_CYCLES = 100


@dataclass(eq=False, repr=False)
class Cycles(structs.Cycles, Reportable):
    """The features of each cycle in SI units, and their `statistics`, by names like "set_voltage".

    simulated: a model's cycles under the same drive, or None.
    distances: by feature, the Wasserstein distance to `simulated`, in standard deviations.
    """

    simulated: Cycles | None = None
    distances: dict[str, float] = field(default_factory=dict)

    def __getitem__(self, feature: str) -> Array:
        """Returns a feature of every cycle; NaN where a cycle does not define it."""
        return np.array([cycle.features[feature] for cycle in self.cycles])

    def list_features(self) -> list[str]:
        """Returns the names of the features that some cycle defines."""
        return [name for name, statistics in self.statistics.items() if statistics.count]

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each cycle, and units in its column names."""
        columns: dict[str, Any] = {
            name: [getattr(cycle, name) for cycle in self.cycles]
            for name in ("trace_index", "sample_index")
        }
        columns |= {str(self.statistics[name].label): self[name] for name in self.list_features()}
        return create_dataframe(columns)

    def plot(self) -> Any:
        """Plots the loops, and the cumulative distribution of each feature. Returns the Figure."""
        names = self.list_features()
        figure, (loop_axes, *feature_axes) = _plotting.create_figure(1 + len(names))
        for label, color, cycles in (("measured", "C0", self), ("model", "C1", self.simulated)):
            if cycles is None:
                continue
            for cycle in cycles.cycles[:: 1 + cycles.count // _MAX_PLOTTED_CYCLES]:
                loop_axes.plot(cycle.x, cycle.y, color=color, linewidth=0.5)
            for axes, name in zip(feature_axes, names):
                values = np.sort(cycles[name][np.isfinite(cycles[name])])
                fractions = (np.arange(len(values)) + 0.5) / max(len(values), 1)
                axes.plot(values, fractions, ".-", color=color, label=label)
        _plotting.label_axes(loop_axes, self.x_label, self.y_label)
        for axes, name in zip(feature_axes, names):
            _plotting.label_axes(axes, self.statistics[name].label, "cumulative fraction")
        return figure


def _compute_distance(measured: Any, simulated: Any, feature: str) -> float:
    distance = ffi.new("double *")
    index = structs.CHOICES["dn_feature"][feature.replace("_", "-")]
    call_checked(lib.dn_compute_feature_distance, measured, simulated, index, distance)
    return float(distance[0])


@document_options("dn_cycle_options")
def characterize(data: Data, model: Model | None = None, **options: Any) -> Cycles:
    """Finds the cycles of a measurement, and the figures of merit of each.

    data: a path, table or Trace, or a list of them, with the options of dynode.read.
    model: is simulated under the same drive, and measured alike.
    """
    job = Job(options)
    cycle_options = job.create_options("dn_cycle_options")
    if model is None:
        read_options = job.create_options("dn_read_options")
    else:
        Encoder.encode_object(job, "dn_model", model)  # checks its type
        read_options = create_read_options(job, model, with_outputs=True)
    read_options.time_optional = True
    traces = load_traces(job, data, read_options)
    measured, simulated = job.keep(create_cleared("dn_cycles")), ffi.NULL
    job.run(lib.dn_measure_cycles, traces, cycle_options, measured)
    result: Cycles = decode_struct("dn_cycles", measured, measured)
    if model is not None:
        warmup = lib.dn_get_default_warmup(model._pointer, traces)
        solve = job.create_options("dn_solve_options", warmup_sample_count=warmup)
        predicted, simulated = create_cleared("dn_traces"), job.keep(create_cleared("dn_cycles"))
        job.run(lib.dn_solve_model, model._pointer, traces, solve, predicted)
        predicted.signals = traces.signals
        job.run(lib.dn_measure_cycles, predicted, ffi.addressof(measured[0], "options"), simulated)
        result.simulated = decode_struct("dn_cycles", simulated, simulated)
        for name in result.list_features():
            result.distances[name] = _compute_distance(measured, simulated, name)
    return result._set_report(job, lib.dn_report_add_cycles, measured, simulated)
