"""Named columns of DataFrames, xarray and h5py objects, dicts and structured arrays."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import convert_to_array, get_dtype_kind
from ._library import ArgumentError

if TYPE_CHECKING:
    from ._arrays import Array


def is_table(data: Any) -> bool:
    has_fields = getattr(getattr(data, "dtype", None), "names", None)
    return isinstance(data, Mapping) or hasattr(data, "columns") or bool(has_fields)


def get_heading(column: Any, name: Any = None) -> str:
    """Returns the name of `column` with the unit of its attributes, or "" if it has neither."""
    if name is None:
        name = getattr(column, "name", None)
        name = name if isinstance(name, str) else ""
        name = posixpath.basename(name) if name.startswith("/") else name  # an HDF5 path
    attributes = getattr(column, "attrs", {})
    unit = attributes.get("units", attributes.get("unit", ""))
    unit = unit.decode(errors="replace") if isinstance(unit, bytes) else unit

    return f"{name or 'signal'} ({unit})" if unit else str(name)


def list_columns(table: Any, with_index: bool = True) -> dict[str, Array]:
    """Returns the numeric columns by heading. A named or temporal index is a column too."""
    if hasattr(table, "columns"):
        items = [(name, table[name]) for name in table.columns]
        index: Any = getattr(table, "index", None)
        if with_index and hasattr(index, "nlevels"):
            levels = map(index.get_level_values, range(index.nlevels))
            items[:0] = [
                (level.name or "time", level)
                for level in levels
                if (level.name or _is_temporal(level)) and level.name not in table.columns
            ]
    elif isinstance(table, Mapping):
        coordinates = getattr(table, "coords", {}) if with_index else {}
        items = [*coordinates.items(), *table.items()]
    else:
        items = [(name, table[name]) for name in table.dtype.names]
    columns = {}
    for name, column in items:
        if _is_numeric(column):
            heading = f"{name} (s)" if _is_temporal(column) else get_heading(column, name)
            columns[heading] = convert_to_array(f"column '{name}'", column)
    shapes = {column.shape for column in columns.values() if column.ndim}
    if len(shapes) != 1 or len(min(shapes)) != 1:
        found = ", ".join(f"'{heading}' {column.shape}" for heading, column in columns.items())
        raise ArgumentError(
            f"a table must have numeric, one-dimensional columns of one length; got {found or 0}"
        )
    (shape,) = shapes
    return {heading: np.broadcast_to(column, shape) for heading, column in columns.items()}


def _is_temporal(column: Any) -> bool:
    return get_dtype_kind(column) in ("m", "M")


def _is_numeric(column: Any) -> bool:
    """Text columns and HDF5 subgroups are not signals."""
    kind = get_dtype_kind(column) or np.asarray(column).dtype.kind
    return kind not in "OSUTV"
