"""Reading and writing traces, and their conversion to and from the library's trace sets."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Union

import numpy as np

from ._arrays import convert_to_vector, get_pointer, view_array
from ._decoding import DECODERS, decode_member, decode_struct
from ._encoding import (
    document_options,
    encode_number,
    encode_text,
    find_presence_flag,
    list_options,
)
from ._job import Job
from ._library import ArgumentError, DataError, create_cleared, decode_text, ffi, lib
from ._tables import is_table, list_columns
from ._trace import SETTINGS, Label, Trace, check_values

if TYPE_CHECKING:
    from ._arrays import Array

Path = Union[str, "os.PathLike[str]"]
# A path, a table (DataFrame, xarray Dataset, h5py Group, dict or structured array), a Trace, or a
# list of them.
Data = Any


def is_path(value: Any) -> bool:
    return isinstance(value, (str, bytes, os.PathLike))


def _decode_settings(source: Any, owner: Any) -> dict[str, Any]:
    return {
        name: decode_member(member, getattr(source, name), owner, {"length": source.length})
        for name, member in SETTINGS.items()
        if getattr(source, find_presence_flag("dn_trace", name) or name)
    }


def _encode_settings(job: Job, target: Any, settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        if not SETTINGS[name].shape:
            job.set_option("dn_trace", target, name, value)
            continue
        if np.ndim(value) == 0:
            value = np.full(target.length, encode_number(name, value))
        setattr(target, name, job.keep(get_pointer(convert_to_vector(name, value, target.length))))


def decode_traces(trace_set: Any, owner: Any, trace_class: type[Trace] = Trace) -> list[Any]:
    """Returns views of the traces in a dn_traces, which keep `owner` alive."""
    signals = decode_struct("dn_signals", trace_set.signals, owner)
    traces = []
    for index in range(trace_set.count):
        source = trace_set.traces[index]
        shape = (source.length,)
        trace = trace_class.__new__(trace_class)
        trace.time = view_array(source.time, shape, owner) if source.time else None
        trace.input_labels, trace.output_labels = list(signals.inputs), list(signals.outputs)
        trace.input_columns, trace.output_columns = (
            [view_array(pointer, shape, owner) for pointer in pointers[0:count]]
            for pointers, count in (
                (source.inputs, signals.input_count),
                (source.outputs, signals.output_count),
            )
        )
        trace.source, trace.unnamed_roles = decode_text(source.source), ()
        trace.settings = _decode_settings(source, owner)
        traces.append(trace)
    return traces


DECODERS["dn_traces"] = decode_traces


def _truncate_text(text: str, size: int) -> bytes:
    return encode_text(text)[: size - 1].decode(errors="ignore").encode()


def _match_columns(
    trace: Trace, role: str, labels: list[Label], columns: list[Array], expected: Sequence[Label]
) -> list[Array]:
    """Orders `columns` as `expected` if they have the same names, and checks their units."""
    if len(columns) != len(expected) or len(labels) != len(columns):
        raise DataError(
            f"{trace.source}: has {len(columns)} {role}, but {len(expected)} are expected: "
            + ", ".join(map(str, expected))
        )
    names = [label.name.lower() for label in labels]
    expected_names = [label.name.lower() for label in expected]
    is_permutation = len(set(names)) == len(names) and set(names) == set(expected_names)
    order = list(map(names.index, expected_names)) if is_permutation else range(len(names))
    for index, other in zip(order, expected):
        label = labels[index]
        if role not in trace.unnamed_roles and label.unit and other.unit not in ("", label.unit):
            raise DataError(f"{trace.source}: has '{label}' where '{other}' is expected")
    return [columns[index] for index in order]


def encode_traces(
    job: Job,
    traces: Sequence[Trace],
    inputs: Sequence[Label] | None = None,
    outputs: Sequence[Label] | None = None,
) -> Any:
    """Returns a dn_traces that points into `traces`, whose signals default to the first one's."""
    inputs = traces[0].input_labels if inputs is None else inputs
    outputs = traces[0].output_labels if outputs is None else outputs
    trace_set = job.keep(ffi.new("dn_traces *"))
    trace_set.traces = job.keep(ffi.new("dn_trace[]", len(traces)))
    trace_set.count = len(traces)
    signals = trace_set.signals
    signals.input_count, signals.output_count = len(inputs), len(outputs)
    for targets, labels in ((signals.inputs, inputs), (signals.outputs, outputs)):
        for index, label in enumerate(labels):
            targets[index].name = _truncate_text(label.name, lib.DN_NAME_SIZE)
            targets[index].unit = _truncate_text(label.unit, lib.DN_UNIT_SIZE)
    for target, trace in zip(trace_set.traces[0 : len(traces)], traces):
        check_values(trace)
        target.length = len(trace)
        target.source = _truncate_text(trace.source, lib.DN_SOURCE_SIZE)
        _encode_settings(job, target, trace.settings)
        if trace.time is not None:
            target.time = job.keep(get_pointer(trace.time))
        columns = _match_columns(trace, "inputs", trace.input_labels, trace.input_columns, inputs)
        target.inputs = [job.keep(get_pointer(column)) for column in columns]
        if outputs:
            labels, columns = trace.output_labels, trace.output_columns
            columns = _match_columns(trace, "outputs", labels, columns, outputs)
            target.outputs = [job.keep(get_pointer(column)) for column in columns]
    return trace_set


def _read_tables(job: Job, tables: list[Any], read_options: Any) -> Any:
    structs = job.keep(ffi.new("dn_memory_table[]", len(tables)))
    first_headings = None
    for index, columns in enumerate(map(list_columns, tables)):
        first_headings = first_headings or list(columns)
        if set(columns) != set(first_headings):
            raise DataError(
                f"table {index} has the columns {list(columns)}, but table 0 has {first_headings}"
            )
        pointers = [job.keep(get_pointer(columns[heading])) for heading in first_headings]
        structs[index].column_count, structs[index].row_count = len(pointers), len(pointers[0])
        structs[index].headings = job.create_strings(first_headings)
        structs[index].columns = job.keep(ffi.new("double *[]", pointers))
    trace_set, source = create_cleared("dn_traces"), encode_text(type(tables[0]).__name__)
    job.run(lib.dn_traces_read_memory, source, structs, len(tables), read_options, trace_set)
    return trace_set


def _list_items(data: Data) -> list[Any]:
    is_single = is_path(data) or is_table(data) or isinstance(data, Trace)
    is_iterable = isinstance(data, (list, tuple)) or hasattr(data, "__next__")
    items = list(data) if is_iterable and not is_single else [data]
    for item in items or [items]:
        if not (is_path(item) or is_table(item) or isinstance(item, Trace)):
            raise ArgumentError(
                "data must be a path, a DataFrame, a dynode.Trace(time, inputs, outputs) or a "
                f"nonempty list of them; got {type(item).__name__}"
            )
    return items


def _has_outputs(trace: Trace, expected: Sequence[Label]) -> bool:
    try:
        _match_columns(trace, "outputs", trace.output_labels, trace.output_columns, expected)
    except DataError:
        return False
    return True


def load_traces(job: Job, data: Data, read_options: Any) -> Any:
    """Returns `data` as a dn_traces, which is valid as long as `job` and the result are."""
    items = _list_items(data)
    if all(map(is_path, items)):
        trace_set = create_cleared("dn_traces")
        paths = job.create_strings(items)
        job.run(lib.dn_traces_read_all, paths, len(items), read_options, trace_set)
        return job.keep(trace_set)
    if all(map(is_table, items)):
        return job.keep(_read_tables(job, items, read_options))
    traces = []
    for item in items:
        if isinstance(item, Trace):
            traces.append(item)
        else:
            trace_set = load_traces(job, item, read_options)
            traces += decode_traces(trace_set, trace_set)
    if all(isinstance(item, Trace) for item in items):
        for name in job.options.keys() & list_options("dn_read_options").keys():
            raise ArgumentError(f"{name} applies to files and tables, not to a dynode.Trace")
    if not read_options.expected_signals:
        return encode_traces(job, traces)
    signals = decode_struct("dn_signals", read_options.expected_signals, None)
    if read_options.output_optional and not all(_has_outputs(x, signals.outputs) for x in traces):
        return encode_traces(job, traces, signals.inputs, [])
    return encode_traces(job, traces, signals.inputs, signals.outputs)


@document_options("dn_read_options")
def read(data: Data, **options: Any) -> list[Trace]:
    """Reads trace files or tables, and returns their traces in SI units.

    data: a path, a table (DataFrame, xarray Dataset, h5py Group, dict or structured array), or a
        list of them. The roles and units of the columns are inferred from their names.
    """
    job = Job(options)
    read_options = job.create_options("dn_read_options", time_optional=True, output_optional=True)
    trace_set = load_traces(job, data, read_options)
    lib.dn_traces_check_quality(trace_set, job.logger)
    job.emit_warnings()
    return decode_traces(trace_set, job)


def write(path: Path, data: Data) -> None:
    """Writes traces atomically: as HDF5 if `path` ends in .h5 or .hdf5, and otherwise as CSV."""
    job = Job()
    read_options = job.create_options("dn_read_options", time_optional=True, output_optional=True)
    job.run(lib.dn_traces_write, encode_text(path), load_traces(job, data, read_options), False)
