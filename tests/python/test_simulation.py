"""Simulation, the stepper and the right-hand side, against the command and SciPy."""

import dynode
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp


def read_csv(path):
    return pd.read_csv(path, float_precision="round_trip")


@pytest.mark.filterwarnings("ignore:.*outside the trained range")
def test_simulation_equals_the_command(model, model_path, trace, trace_path, run_command):
    run_command(f"simulate {model_path} --drive {trace_path} --band --gain 2 -o out.csv")
    expected = read_csv("out.csv")
    actual = model.simulate(trace_path, interval=True, gain=2).to_dataframe()
    pd.testing.assert_frame_equal(actual[list(expected)], expected, False, check_exact=True)
    assert_array_equal(model.simulate(trace, gain=2), expected["current (A)"])


def test_waveform_simulation_equals_the_command(run_command):
    wave = "random:0V,2V,100ms"
    run_command(f"simulate sefet --wave {wave} --duration 2 --states --noise 1% --seed 3 -o o.csv")
    expected = read_csv("o.csv")
    result = dynode.load("sefet").simulate(wave=wave, duration=2, states=True, noise="1%", seed=3)
    assert_array_equal(result.to_dataframe()[list(expected)], expected)
    assert_array_equal(dynode.sample_wave(wave, duration=2, seed=3).inputs, result.inputs)


def test_any_layout_and_type_gives_the_same_outputs(model, trace):
    time, voltage = trace.time, np.round(trace.inputs / 2)
    expected = model.simulate(time, voltage)
    unaligned = np.frombuffer(b"\0" + voltage.tobytes(), offset=1)
    for variant in (
        np.repeat(voltage, 2)[::2],
        voltage[::-1].copy()[::-1],
        voltage.astype(">f8"),
        voltage.astype(np.int8),
        voltage.astype(np.float32),
        voltage[:, None],
        unaligned,
        list(voltage),
        pd.Series(voltage),
        {"V (mV)": 1e3 * voltage},
    ):
        assert_array_equal(model.simulate(time, variant), expected)


def test_a_batch_equals_its_drives(model, trace):
    drives = np.outer([0.2, 0.5, 0.9], trace.inputs)
    expected = [model.simulate(trace.time, drive) for drive in drives]
    assert_array_equal(model.simulate(trace.time, np.asfortranarray(drives)), expected)
    assert_array_equal(model.simulate(np.tile(trace.time, (3, 1)), drives[..., None]), expected)


def test_a_large_batch_agrees_with_its_drives(model, trace):
    drives = np.outer(np.linspace(0.1, 1, 40), trace.inputs)
    outputs = model.simulate(trace.time, drives[::-1], gain=2)[::-1]
    for index in (0, 20, 39):
        expected = model.simulate(trace.time, drives[index], gain=2)
        assert_allclose(outputs[index], expected, atol=1e-3 * np.abs(expected).max())
    with pytest.warns(dynode.DynodeWarning, match="outside the trained range"):
        model.simulate(trace.time, drives, offset=1)


@pytest.mark.parametrize(
    ("time", "inputs"),
    [
        ([0, 1, 2], [1, 2]),
        ([], []),
        ([0, 1], ["a", "b"]),
        ([0, 1], [1j, 2]),
        ([0, 1], [[1, 2], [3]]),
        ([0, 1], np.ones((1, 1, 2, 1))),
        ([0, 1], np.ones((2, 2, 2))),
        ([0, 1], np.ones((0, 2))),
        ([0, 1], np.ones((9, 3))),
        ([1, 0], np.ones((9, 2))),
        ([0, 1], [[1, 2]] * 8 + [[1, np.inf]]),
        ([0, 1], [np.nan, np.nan]),
        ([0, np.nan], [1, 2]),
        ([1, 0], [1, 2]),
        ([[0, 1]], [1, 2]),
        (0.1, [1, 2]),
        (None, [1, 2]),
        ([0, 1], {"I (A)": [1, 2]}),
        ([0, 1], None),
    ],
)
def test_invalid_arrays_are_exceptions(model, time, inputs):
    with pytest.raises(dynode.Error):
        model.simulate(time, inputs)


def test_extrapolation_is_a_warning(model, trace):
    with pytest.warns(dynode.DynodeWarning, match="'voltage' reaches .* outside the trained"):
        model.simulate(trace.time, 2 * trace.inputs)
    with pytest.warns(dynode.DynodeWarning, match="samples lie outside the trained range"):
        result = model.simulate(trace.time, 2 * trace.inputs, flags=True)
    assert result.flags[trace.inputs.argmax()] & 1


def test_the_initial_state_must_have_the_model_length(model, trace):
    with pytest.raises(dynode.ArgumentError, match="initial_state.*state_count"):
        model.simulate(trace, initial_state=np.zeros(model.info.state_count + 1))


def test_stepper_follows_simulate(model, trace):
    stepper = model.create_stepper(trace.inputs[0])
    outputs = [stepper.outputs, *map(stepper.step, trace.inputs[1:], np.diff(trace.time))]
    expected = model.simulate(trace.time, trace.inputs)
    assert_allclose(outputs, expected, atol=1e-3 * np.abs(expected).max())
    assert stepper.reset(trace.inputs[0]) == outputs[0]
    assert_array_equal(stepper.state, model.initial_state)


def test_stepper_instances_are_independent():
    model, gains, voltages = dynode.load("sefet"), [1, 2, 3], [0.5, 1, 2]
    instances = model.create_stepper(instance_count=3, gain=gains)
    outputs = instances.step(voltages, 0.5)
    for index in range(3):
        single = model.create_stepper(gain=gains[index])
        assert single.step(voltages[index], 0.5) == pytest.approx(outputs[index], rel=1e-3)
        assert_allclose(instances.state[index], single.state, 1e-3)
    instances.state = [0.25, 0.5]
    assert_array_equal(instances.state, [[0.25, 0.5]] * 3)


@pytest.mark.parametrize(
    ("inputs", "dt"),
    [(1, -1), (1, np.nan), (1, "1"), (np.nan, 1), ([1, 2], 1), ("1", 1), (None, 1)],
)
def test_an_invalid_step_leaves_the_state(model, inputs, dt):
    stepper = model.create_stepper()
    with pytest.raises(dynode.ArgumentError):
        stepper.step(inputs, dt)
    assert_array_equal(stepper.state, model.initial_state)


@pytest.mark.filterwarnings("ignore:.*outside the trained range")
@pytest.mark.parametrize("name", ["sefet", "fitted"])
def test_solve_ivp_reproduces_simulate(model, name):
    model = model if name == "fitted" else dynode.load(name)
    time = np.linspace(0, 5, 501)

    def drive(t):
        return 2 * np.sin(0.6 * t)

    arguments = {"args": (drive,), "jac": model.jacobian, "rtol": 1e-7, "atol": 1e-9}
    solution = solve_ivp(model.rhs, (0, 5), model.initial_state, "LSODA", time, **arguments)
    expected = model.simulate(time, drive(time), states=True, solver="adaptive")
    assert_allclose(solution.y.T, expected.states, atol=1e-3)
    output = model.compute_outputs(5, solution.y[:, -1], drive, 1.2 * np.cos(3))
    assert output == pytest.approx(expected.outputs[-1], rel=1e-2)


def test_jacobian_matches_finite_differences():
    model, state = dynode.load("sefet"), np.array([0.3, 0.1])
    steps = 1e-6 * np.eye(2)
    columns = [model.rhs(0, state + step, 1) - model.rhs(0, state - step, 1) for step in steps]
    assert_allclose(model.jacobian(0, state, 1), np.transpose(columns) / 2e-6, 1e-6, 1e-9)
    with pytest.raises(dynode.ArgumentError, match="state must have 2 values"):
        model.rhs(0, [1.0], 1.0)


def test_a_delay_model_evaluates_earlier_inputs(trace, fit_quickly):
    model = fit_quickly(trace, structure="delay", delay_count=3)
    time = trace.time[:60]

    def drive(t):
        return np.interp(t, trace.time, trace.inputs)

    solution = solve_ivp(model.rhs, time[[0, -1]], model.initial_state, args=(drive,), rtol=1e-6)
    stepper = model.create_stepper(drive(0), input_interpolation="linear")
    for t in time[1:]:
        stepper.step(drive(t), 0.1)
    assert_allclose(solution.y[:, -1], stepper.state, atol=0.01)


def test_a_progress_callback_cancels_a_long_simulation():
    model = dynode.load("sefet")
    with pytest.raises(dynode.CancelledError):
        model.simulate(wave="sine:1V,1Hz", dt=0.01, duration=1e3, progress=lambda *_: False)
