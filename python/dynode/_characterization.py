"""Standard device measurements."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _plotting, structs
from ._decoding import decode_struct
from ._job import Job
from ._library import create_cleared, lib
from ._progress import Progress
from ._record import create_dataframe
from ._report import Reportable

if TYPE_CHECKING:
    from ._arrays import Array
    from ._model import Model


@dataclass(eq=False, repr=False)
class MeasurementTable(structs.MeasurementTable):
    """values[row, column] in the units of `columns`. NaN is an undefined value."""

    def __getitem__(self, name: str) -> Array:
        """Returns the column with this name, such as "frequency"."""
        indices = {label.name: index for index, label in enumerate(self.columns)}
        return np.asarray(self.values[:, indices[name]])

    def to_dataframe(self) -> Any:
        """Returns the table as a pandas DataFrame, with units in its column names."""
        return create_dataframe(dict(zip(map(str, self.columns), self.values.T)))


def _plot_table(axes: Any, table: MeasurementTable, x_index: int) -> None:
    """Plots the column after `x_index`, grouped by column 0 unless that is `x_index`."""
    groups = table.values[:, 0] if x_index else np.zeros(table.row_count)
    for group in np.unique(groups):
        rows = table.values[groups == group]
        axes.plot(
            rows[:, x_index], rows[:, x_index + 1], label=f"{group:.3g} {table.columns[0].unit}"
        )
    axes.set_title(table.name.replace("_", " "))
    _plotting.label_axes(axes, table.columns[x_index], table.columns[x_index + 1])


@dataclass(eq=False, repr=False)
class Characteristics(structs.Characteristics, Reportable):
    """A model's hysteresis, steady state, pulse responses and harmonics.

    tables: a MeasurementTable for each measurement, by name, such as "hysteresis".
    """

    tables: Mapping[str, MeasurementTable]

    def to_dataframe(self, table: str = "hysteresis") -> Any:
        """Returns one of `tables` as a pandas DataFrame."""
        return self.tables[table].to_dataframe()

    def plot(self) -> Any:
        """Plots the loops, the steady state and the pulse trains. Returns the Figure."""
        figure, axes = _plotting.create_figure(3)
        tables = self.tables
        _plot_table(axes[0], tables["loops"], 2)
        _plot_table(axes[1], tables["steady_state"], 0)
        _plot_table(axes[2], tables["pulse_trains"], 1)
        return figure


def characterize(model: Model, *, progress: Progress = None, **options: Any) -> Characteristics:
    """Simulates standard measurements of the model's output 0 under its input 0."""
    job = Job(options, progress, "Characterising")
    characterize_options = job.create_options("dn_characterize_options")
    tables = create_cleared("dn_characteristics")
    job.keep(model)
    job.run(lib.dn_characterize_model, model._pointer, characterize_options, tables)
    result: Characteristics = decode_struct("dn_characteristics", tables, tables)
    return result._set_report(job, lib.dn_report_add_characteristics, model._pointer, tables)
