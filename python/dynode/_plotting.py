"""Figures, drawn with matplotlib."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._record import import_optional

if TYPE_CHECKING:
    from ._trace import Trace

_MAX_LEGEND_ENTRIES = 10


def create_figure(panel_count: int) -> tuple[Any, list[Any]]:
    """Returns a figure and its axes, in rows of up to three."""
    row_count = -(-panel_count // 3)
    column_count = -(-panel_count // row_count)
    figure = import_optional("matplotlib.pyplot").figure(
        figsize=(4.2 * column_count, 3.2 * row_count), constrained_layout=True
    )
    axes = [figure.add_subplot(row_count, column_count, i + 1) for i in range(panel_count)]
    return figure, axes


def escape_text(text: Any) -> str:
    """Keeps matplotlib from reading a signal's name as mathematics."""
    return str(text).replace("$", r"\$")


def label_axes(axes: Any, x_label: Any, y_label: Any) -> None:
    axes.set(xlabel=escape_text(x_label), ylabel=escape_text(y_label))
    axes.ticklabel_format(scilimits=(-3, 4))
    if 1 < len(axes.get_legend_handles_labels()[1]) <= _MAX_LEGEND_ENTRIES:
        axes.legend(fontsize="small")


def plot_series(axes: Any, x: Any, series: Mapping[str, Any], x_label: Any, y_label: Any) -> None:
    for name, y in series.items():
        axes.plot(x, y, label=escape_text(name))
    label_axes(axes, x_label, y_label)


def plot_traces(traces: Sequence[Trace], predicted: Sequence[Trace] = ()) -> Any:
    """Draws each signal over time, and the first output over the first input."""
    first = traces[0]
    labels = first.input_labels + first.output_labels
    input_count = len(first.input_labels)
    has_loop = bool(first.input_labels and first.output_labels)
    figure, axes = create_figure(len(labels) + has_loop)
    for name, color, group in (("measured", "C0", traces), ("model", "C1", predicted)):
        for index, trace in enumerate(group):
            style = {"color": color, "linewidth": 1, "label": None if index else name}
            time = np.arange(len(trace)) if trace.time is None else trace.time
            for panel, column in enumerate(trace.input_columns + trace.output_columns):
                if group is traces or panel >= input_count:
                    axes[panel].plot(time, column, **style)
            if has_loop:
                axes[-1].plot(trace.input_columns[0], trace.output_columns[0], **style)
            if getattr(trace, "lower_bound", None) is not None:
                bounds = vars(trace)["lower_bound"], vars(trace)["upper_bound"]
                axes[input_count].fill_between(time, *bounds, color=color, alpha=0.25, linewidth=0)
    for panel_axes, label in zip(axes, labels):
        label_axes(panel_axes, "sample" if first.time is None else "time (s)", label)
    if has_loop:
        label_axes(axes[-1], labels[0], labels[input_count])
    return figure
