"""Traces from files, tables and arrays."""

import gc
import pickle

import dynode
import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

TIME = np.arange(20) * 1e-3
VOLTAGE = np.sin(300 * TIME)
CURRENT = 1e-3 * VOLTAGE**3
COLUMNS = {"Current (mA)": 1e3 * CURRENT, "Time (ms)": 1e3 * TIME, "Voltage (V)": VOLTAGE}


def create_hdf5_group():
    group = h5py.File("device.h5", "w").create_group("device")
    for name, unit, values in (("t", "s", TIME), ("V", "V", VOLTAGE), ("I", "uA", 1e6 * CURRENT)):
        group.create_dataset(name, data=values).attrs["units"] = unit
    return group


def create_dataset():
    variables = {"V": ("t", VOLTAGE, {"units": "V"}), "I": ("t", 1e9 * CURRENT, {"units": "nA"})}
    return xr.Dataset(variables, {"t": ("t", 1e3 * TIME, {"units": "ms"})})


def create_dated_frame():
    index = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(np.arange(20), "ms")
    return pd.DataFrame(COLUMNS, index).drop(columns="Time (ms)")


def assert_signals(trace):
    assert_allclose(trace.time, TIME, 1e-12)
    assert_allclose(trace.inputs, VOLTAGE, 1e-12)
    assert_allclose(trace.outputs, CURRENT, 1e-12)
    assert trace.output_labels[0].unit == "A"


@pytest.mark.parametrize(
    "create_table",
    [
        lambda: COLUMNS,
        lambda: pd.DataFrame(COLUMNS).assign(operator="A"),
        lambda: pd.DataFrame(COLUMNS).set_index("Time (ms)"),
        lambda: pd.DataFrame(COLUMNS).astype("Float64"),
        lambda: pd.DataFrame(COLUMNS).to_records(index=False),
        create_dated_frame,
        create_dataset,
        create_hdf5_group,
    ],
)
def test_tables_are_converted_to_si(create_table):
    (trace,) = dynode.read(create_table())
    assert_signals(trace)


def test_named_arrays_are_converted_to_si():
    frame, dataset, group = pd.DataFrame(COLUMNS), create_dataset(), create_hdf5_group()
    assert_signals(dynode.Trace(frame["Time (ms)"], frame["Voltage (V)"], frame["Current (mA)"]))
    assert_signals(dynode.Trace(dataset["t"], dataset["V"], dataset["I"]))
    assert_signals(dynode.Trace(group["t"], group["V"], group["I"]))
    assert_signals(dynode.Trace(TIME, VOLTAGE, 1e3 * CURRENT, output_names="I (mA)"))
    assert_signals(dynode.Trace(create_dated_frame().index, VOLTAGE, CURRENT))


def test_a_condition_that_differs_between_tables_is_an_input():
    traces = dynode.read([COLUMNS | {"Temperature (K)": kelvin} for kelvin in (250, 350)])
    assert [trace["Temperature"][0] for trace in traces] == [250, 350]
    with pytest.raises(dynode.DataError, match="table 1 has the columns"):
        dynode.read([COLUMNS, COLUMNS | {"Temperature (K)": 300}])


@pytest.mark.parametrize("path", ["trace.csv", "trace.h5"])
def test_files_round_trip_and_arrays_outlive_their_trace(path):
    dynode.write(path, dynode.Trace(TIME, VOLTAGE, CURRENT))
    current = dynode.read(path)[0].outputs
    gc.collect()
    dynode.read(path, decimation_factor=2)
    assert_array_equal(current, CURRENT)
    assert list(dynode.read(path)[0].to_dataframe()) == ["time (s)", "voltage (V)", "current (A)"]


def test_pulse_settings_round_trip():
    amplitudes = np.linspace(1, 2, 20)
    settings = {"kind": "pulses", "pulse_widths": 1e-6, "read_voltage": 0.2}
    dynode.write("pulses.csv", dynode.Trace(None, amplitudes, 1e-6 * amplitudes**2, **settings))
    (trace,) = pickle.loads(pickle.dumps(dynode.read("pulses.csv")))
    assert (trace.settings["kind"], trace.settings["read_voltage"]) == ("pulses", 0.2)
    assert_array_equal(trace.settings["pulse_widths"], np.full(20, 1e-6))


def test_a_trace_does_not_copy_its_arrays():
    assert np.shares_memory(dynode.Trace(TIME, VOLTAGE, CURRENT).outputs, CURRENT)


def test_masked_samples_are_missing():
    trace = dynode.Trace(TIME, VOLTAGE, np.ma.masked_less(CURRENT, 0))
    assert_array_equal(np.isnan(trace.outputs), CURRENT < 0)


def test_warnings_point_at_the_caller():
    with pytest.warns(dynode.DynodeWarning, match="dt is ignored") as caught:
        dynode.read(COLUMNS, dt=1)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("data", [None, [], (TIME, VOLTAGE, CURRENT), np.ones((5, 3)), {}, "a\0"])
def test_other_objects_are_not_data(data):
    with pytest.raises(dynode.ArgumentError):
        dynode.fit(data)


def test_failures_are_exceptions():
    with pytest.raises(OSError, match="missing.csv"):
        dynode.read("missing.csv")
    with pytest.raises(dynode.DataError, match=r"time\[3\]=0.0"):
        dynode.fit(dynode.Trace(np.where(TIME[3] == TIME, 0, TIME), VOLTAGE, CURRENT))
    with pytest.raises(dynode.DataError, match="'current' is infinite at index 0"):
        dynode.fit(dynode.Trace(TIME, VOLTAGE, np.full(20, np.inf)))
    trace = dynode.Trace(TIME, VOLTAGE, CURRENT)
    trace.output_columns[0] = CURRENT[:3]
    with pytest.raises(dynode.ArgumentError, match="same, nonzero number of samples"):
        dynode.fit(trace)
