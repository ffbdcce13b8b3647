"""Signals over time, as NumPy arrays with names and units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _plotting, structs
from ._arrays import convert_to_array, get_dtype_kind
from ._encoding import encode_text
from ._library import ArgumentError, DataError, decode_text, ffi, lib
from ._record import Record, create_dataframe
from ._tables import get_heading, is_table, list_columns

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._arrays import Array


# The members of dn_trace that describe how it was measured.
SETTINGS = {
    member.name: member
    for member in structs.MEMBERS["dn_trace"]
    if member.name not in ("length", "time", "inputs", "outputs", "source")
    and not member.name.startswith("has_")
}


@dataclass(repr=False)
class Label(structs.Label):
    """The name of a signal, and its SI unit without a prefix, or "" if that is unknown."""

    def __str__(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else str(self.name)


def convert_to_si(heading: str, values: Array) -> tuple[Label, Array]:
    label = ffi.new("dn_label *")
    factor = lib.dn_parse_label(encode_text(heading), label)
    scaled = values if factor == 1 else values * factor
    return Label(decode_text(label.name), decode_text(label.unit)), scaled


def _convert_signals(
    role: str, values: Any, names: Sequence[str] | str | None
) -> tuple[list[Label], list[Array]]:
    """Returns the labels, or no labels for unnamed arrays, and the columns in SI units."""
    if values is None:
        return [], []
    if is_table(values):
        table = list_columns(values, with_index=False)
        headings, columns = list(table), list(table.values())
    else:
        array = convert_to_array(role, values)
        if array.ndim not in (1, 2):
            raise ArgumentError(
                f"{role} must have the shape [sample] or [sample, signal]; got {array.shape}"
            )
        heading = get_heading(values) if array.ndim == 1 else ""
        headings, columns = [heading] * bool(heading), [array] if array.ndim == 1 else [*array.T]
    if len(columns) > lib.DN_MAX_SIGNALS:
        raise ArgumentError(
            f"{role} has {len(columns)} signals, and the maximum is {lib.DN_MAX_SIGNALS}; "
            "its shape must be [sample, signal]"
        )
    if names is not None:
        headings = [names] if isinstance(names, str) else list(names)
        if len(headings) != len(columns):
            raise ArgumentError(f"{role} has {len(columns)} signals, but {len(headings)} names")
    converted = [convert_to_si(heading, column) for heading, column in zip(headings, columns)]
    return [label for label, _ in converted], [column for _, column in converted] or columns


def _create_default_labels(role: str, count: int, single: Label) -> list[Label]:
    return [single] if count == 1 else [Label(f"{role} {i + 1}", "") for i in range(count)]


def stack_columns(columns: Sequence[Array], length: int) -> Array:
    """Returns [sample] for one column, without a copy, and otherwise [sample, column]."""
    return columns[0] if len(columns) == 1 else np.reshape(columns, (len(columns), length)).T


@dataclass(eq=False, repr=False, init=False)
class Trace(Record):
    """One continuous recording. It refers to float64 arrays without copying them.

    time: [sample], increasing, in seconds; None for a sweep without a time axis.
    inputs, outputs: [sample] or [sample, signal] in SI units, or a dict or DataFrame of columns.
        NaN is a missing sample.
    input_names, output_names: headings such as "Current (mA)". Values are converted from the unit
        in a heading, in a pandas name or in a `units` attribute. A single unnamed input is a
        voltage in V, and a single unnamed output a current in A.
    source: identifies the trace in messages.
    settings: further fields of structs.Trace, such as kind="pulses", pulse_widths in seconds,
        and read_voltage or drain_bias in volts.
    """

    time: Array | None
    input_columns: list[Array]
    output_columns: list[Array]
    input_labels: list[Label]
    output_labels: list[Label]
    source: str
    settings: dict[str, Any]
    unnamed_roles: tuple[str, ...]  # "inputs" and "outputs", if their labels are the defaults

    def __init__(
        self,
        time: ArrayLike | None,
        inputs: Any,
        outputs: Any = None,
        *,
        input_names: Sequence[str] | str | None = None,
        output_names: Sequence[str] | str | None = None,
        source: str = "trace",
        **settings: Any,
    ) -> None:
        self.time = None if time is None else convert_time(time)
        input_labels, self.input_columns = _convert_signals("inputs", inputs, input_names)
        output_labels, self.output_columns = _convert_signals("outputs", outputs, output_names)
        self.unnamed_roles = ("inputs",) * (not input_labels) + ("outputs",) * (not output_labels)
        self.input_labels = input_labels or _create_default_labels(
            "input", len(self.input_columns), Label("voltage", "V")
        )
        self.output_labels = output_labels or _create_default_labels(
            "output", len(self.output_columns), Label("current", "A")
        )
        self.source, self.settings = source, settings
        for name in settings.keys() - SETTINGS.keys():
            raise ArgumentError(f"'{name}' is not one of a trace's settings: {', '.join(SETTINGS)}")
        check_shapes(self)

    def __len__(self) -> int:
        return len(next(iter(self.get_columns().values())))

    def __getitem__(self, name: str) -> Array:
        """Returns the signal with this name, such as "current"."""
        labels = self.input_labels + self.output_labels
        columns = self.input_columns + self.output_columns
        return {label.name: column for label, column in zip(labels, columns)}[name]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} samples: {', '.join(self.get_columns())}>"

    @property
    def inputs(self) -> Array:
        """[sample] for one input, and otherwise [sample, input]."""
        return stack_columns(self.input_columns, len(self))

    @property
    def outputs(self) -> Array:
        """[sample] for one output, and otherwise [sample, output]."""
        return stack_columns(self.output_columns, len(self))

    def get_columns(self) -> dict[str, Array]:
        """Returns the time, inputs and outputs under headings such as "current (A)"."""
        labels = self.input_labels + self.output_labels
        columns = dict(zip(map(str, labels), self.input_columns + self.output_columns))
        return columns if self.time is None else {"time (s)": self.time} | columns

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each sample, and units in its column names."""
        return create_dataframe(self.get_columns())

    def plot(self) -> Any:
        """Plots the signals over time and the output over the input. Returns the Figure."""
        return _plotting.plot_traces([self])


def convert_time(time: ArrayLike) -> Array:
    seconds = convert_to_array("time", time)
    if get_dtype_kind(time) in ("m", "M"):
        return seconds
    label, seconds = convert_to_si(get_heading(time), seconds)
    if label.unit not in ("", "s"):
        raise ArgumentError(f"time must be in seconds; got the column '{label}'")
    return seconds


def check_shapes(trace: Trace) -> None:
    arrays = ([] if trace.time is None else [trace.time]) + trace.input_columns
    arrays += trace.output_columns
    shapes = [np.shape(array) for array in arrays]
    if len(set(shapes)) != 1 or len(shapes[0]) != 1 or shapes[0] == (0,):
        raise ArgumentError(
            f"{trace.source}: time and every signal must have the same, nonzero number of "
            f"samples; got the shapes {', '.join(map(str, shapes))}"
        )


def check_values(trace: Trace) -> None:
    """Checks what the library's readers guarantee. The arrays may have changed since __init__."""
    check_shapes(trace)
    if trace.time is not None:
        check_time(trace.source, trace.time)
    labels = trace.input_labels + trace.output_labels
    for label, column in zip(labels, trace.input_columns + trace.output_columns):
        if np.isinf(column).any():
            index = np.isinf(column).argmax()
            raise DataError(f"{trace.source}: '{label.name}' is infinite at index {index}")


def check_time(source: str, time: Array) -> None:
    if (time[1:] > time[:-1]).all() and np.isfinite(time[[0, -1]]).all():
        return
    index = (np.isfinite(time) & np.r_[True, time[1:] > time[:-1]]).argmin()
    raise DataError(f"{source}: time must be finite and increasing; time[{index}]={time[index]}")
